"""What a player does to blocks. Each action reads the world and makes one edit, all under one lock."""

from __future__ import annotations

from collections.abc import Iterable

from voxelcollide import AABB
from voxelcollide._support import checks
from voxelcollide.kernels.core.vector import Cell
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.joining import DOWN, UP
from voxelcollide.world._building import aboard
from voxelcollide.world._building.aboard import Click
from voxelcollide.world._building.orientation import oriented
from voxelcollide.world._building.site import Site, beside
from voxelcollide.world._queries.results import Hit
from voxelcollide.world._storage.cells import CellLike, CellTuple
from voxelcollide.world._variants.track import laid
from voxelcollide.world._variants.variant import Variant, remembered
from voxelcollide.world._world import World


def place_block(
    world: World,
    cell: CellLike,
    block: str | BlockType,
    *,
    yaw: float | None = None,
    hit: Hit | None = None,
    avoid: Iterable[AABB] = (),
) -> list[Cell]:
    """Place a block as a player does: turned, joined to its neighbours, and with both halves if it has two.

    It replaces whatever has no collision shape, but only a rail replaces a rail. A slab doubles one of its kind.
    Returns the cells that changed, the block's own first. If there is no room, nothing changes and the list is empty.

    If `hit` is on a ship, or `world` is a ship's `blocks`, it builds there. Then `cell` is one of the ship's, while
    `yaw`, `hit` and `avoid` stay in the world's coordinates.

    Args:
        yaw: Where the player looks, in degrees. Without it, the block faces as its name says.
        hit: The surface that was clicked. It decides the half of a slab, the axis of a log and the wall of a ladder.
            If `cell` is its `adjacent_cell`, a plant that it hit is replaced, and a slab that it hit is doubled.
        avoid: Boxes that the block may not overlap, such as `[player.aabb]`. No neighbour grows into them either.
    """
    target = checks.cell(cell, "cell")
    yaw = None if yaw is None else checks.number(yaw, "yaw")
    site = _site_of(world, hit, avoid)
    if (ship := site.ship) is None or ship.blocks is None:
        return _place(site, target, block, yaw, hit)
    aboard.bring_aboard(ship.blocks, block)
    own_yaw = None if yaw is None else aboard.yaw_on(ship, yaw)
    return _place(site, target, block, own_yaw, None if hit is None else aboard.click_on(ship, hit))


def _site_of(world: World, hit: Hit | None, avoid: Iterable[AABB]) -> Site:
    ship = aboard.ship_to_build_on(world, None if hit is None else checks.instance(hit, Hit, "hit"))
    return Site(world, avoid) if ship is None or ship.blocks is None else Site(ship.blocks, avoid, ship)


def _place(site: Site, target: Cell, block: str | BlockType, yaw: float | None, hit: Hit | Click | None) -> list[Cell]:
    with site.lock:
        site.begin()
        chosen = site.find(block)
        clicked = hit.cell if hit is not None and target == hit.adjacent_cell else None
        if hit is not None and clicked and _goes_into(site[clicked], chosen, hit):
            target = clicked
        old = site[target]
        if _doubles(old, chosen):
            return _build(site, {target: old.replace(type="double", waterlogged="false")})
        turned = oriented(site, target, _first_half(chosen), yaw, hit)
        parts = {}
        for each, part in _with_other_half(target, site.fitted(target, turned)).items():
            if (in_place := _in_place_of(site[each], part)) is None:
                return []
            parts[each] = in_place
        if turned.type.rail:
            parts |= laid(target, parts[target], site.__getitem__)
        return _build(site, parts)


def break_block(world: World, cell: CellLike, *, hit: Hit | None = None, avoid: Iterable[AABB] = ()) -> list[Cell]:
    """Remove a block as a player does: with its other half, and with the arms that its neighbours held out to it.

    A waterlogged block leaves its water. Returns the cells that changed, `cell` first, or none if it was empty.

    Args:
        hit: What was clicked. If that is on a ship, `cell` is one of the ship's.
        avoid: Boxes that no neighbour may grow into, as stairs do when they cease to be an outer corner.
    """
    site = _site_of(world, hit, avoid)
    target = checks.cell(cell, "cell")
    with site.lock:
        site.begin()
        if site[target].name == "air":
            return []
        for half in _halves(site, target):
            _clear(site, half)
        site.fit_neighbors()
        return site.commit()


def toggle_block(world: World, cell: CellLike, *, hit: Hit | None = None) -> bool:
    """Open or close the door, trapdoor or gate in a cell, or switch a powered rail on or off.

    Returns False, and changes nothing, for any other block. If `hit` is on a ship, `cell` is one of the ship's.
    """
    site = _site_of(world, hit, ())
    target = checks.cell(cell, "cell")
    with site.lock:
        site.begin()
        if not (_opens(site[target]) or site[target].type.rail_power):
            return False
        key = "open" if _opens(site[target]) else "powered"
        change = {key: "false" if site[target].has(key, "true") else "true"}
        for half in _halves(site, target):
            site.put(half, site[half].replace(**change))
        return bool(site.commit())


def opened(block: Variant) -> Variant | None:
    """What `toggle_block` makes of a door, trapdoor or gate that is shut."""
    return block.replace(open="true") if _opens(block) and not block.has("open", "true") else None


def one_cell_each(world: World, cells: Iterable[CellTuple]) -> list[Cell]:
    """The lowest cell of each block, in order. Toggling both halves of a door would shut it again."""
    site = Site(world)
    with site.lock:
        site.begin()
        return sorted({Cell(*min(_halves(site, cell))) for cell in cells})


def _build(site: Site, parts: dict[CellTuple, Variant]) -> list[Cell]:
    """Set these cells if all have room, and take away the other halves of what they held."""
    replaced = []
    for cell, part in parts.items():
        if not site.has_room(cell, part):
            return []
        replaced += _halves(site, cell)
    for cell, part in parts.items():
        site.put(cell, part)
    for cell in replaced:
        if cell not in parts:
            _clear(site, cell)
    site.fit_neighbors()
    return site.commit()


@remembered
def _opens(block: Variant) -> bool:
    """Minecraft's barrel has the property too, for its lid."""
    opened = block.replace(open="true")
    return opened.has("open", "true") and (block.name != "barrel" or not opened.type.is_full_cube)


@remembered
def _gives_way(old: Variant, new: Variant) -> bool:
    """An open gate and a rail have no shape, but they hold their place."""
    return not old.type.is_solid and not _opens(old) and bool(new.type.rail or not old.type.rail)


def _doubles(old: Variant, new: Variant) -> bool:
    return old.name == new.name and not old.has("type", "double") and old.allows("type", "double")


def _goes_into(clicked: Variant, block: Variant, hit: Hit | Click) -> bool:
    """Whether the block belongs in the cell that was clicked, and not in the one before it."""
    if _doubles(clicked, block):
        return hit.normal.y < -0.5 if clicked.has("type", "top") else hit.normal.y > 0.5
    is_liquid = clicked.type.liquid is not None and not clicked.type.waterlogged
    return _gives_way(clicked, block) and not is_liquid and clicked.name != "air"


@remembered
def _in_place_of(old: Variant, block: Variant) -> Variant | None:
    """None if `old` holds its place. Only a source fills a block, and a double slab has no room for water."""
    if not _gives_way(old, block):
        return None
    is_source = old.type.name == "water" or (old.type.waterlogged and old.type.liquid == "water")
    return block.replace(waterlogged=str(is_source and not block.has("type", "double")).lower())


@remembered
def _first_half(block: Variant) -> Variant:
    return block.replace(half="lower", part="foot")


@remembered
def _other_half(block: Variant) -> tuple[int, Variant] | None:
    """What belongs with half of a door, a tall plant or a bed, and on which side of it."""
    ahead = block.as_neighbor.facing
    for key, first, second, onward, back in (
        ("half", "lower", "upper", UP, DOWN),
        ("part", "foot", "head", ahead, ahead ^ 2),
    ):
        if block.has(key, second):
            other = block.replace(**{key: first})
            return None if other.has(key, second) else (back, other)
        if block.allows(key, second):
            return onward, block.replace(**{key: second})
    return None


def _with_other_half(cell: CellTuple, block: Variant) -> dict[CellTuple, Variant]:
    if (found := _other_half(block)) is None:
        return {cell: block}
    side, other = found
    return {cell: block, beside(cell, side): other}


def _halves(site: Site, cell: CellTuple) -> list[CellTuple]:
    """The cell, and then that of its block's other half, if that is really there."""
    block = site[cell]
    if found := _other_half(block):
        there = beside(cell, found[0])
        other = site[there]
        if other.name == block.name and cell in _with_other_half(there, other):
            return [cell, there]
    return [cell]


def _clear(site: Site, cell: CellTuple) -> None:
    block = site[cell].type
    site.put(cell, site.find(block.liquid if block.liquid and block.waterlogged else "air"))
