"""What a player does to blocks. Each action reads the world and makes one edit, all under one lock."""

from __future__ import annotations

from collections.abc import Iterable

from voxelcollide import AABB
from voxelcollide._support import checks
from voxelcollide.kernels.core.vector import Cell
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.joining import DOWN, UP
from voxelcollide.world._building.orientation import oriented
from voxelcollide.world._building.site import Site, beside
from voxelcollide.world._queries.results import Hit
from voxelcollide.world._storage.cells import CellLike, CellTuple
from voxelcollide.world._variants.variant import Variant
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

    It replaces whatever has no collision shape, and a slab doubles one of its kind. Returns the cells that changed,
    the block's own first. If there is no room, nothing changes and the list is empty.

    Args:
        yaw: Where the player looks, in degrees. Without it, the block faces as its name says.
        hit: The surface that was clicked. It decides the half of a slab, the axis of a log and the wall of a ladder.
            If `cell` is its `adjacent_cell`, a plant that it hit is replaced, and a slab that it hit is doubled.
        avoid: Boxes that the block may not overlap, such as `[player.aabb]`. No neighbour grows into them either.
    """
    site = Site(world, avoid)
    target = checks.cell(cell, "cell")
    yaw = None if yaw is None else checks.number(yaw, "yaw")
    hit = None if hit is None else checks.instance(hit, Hit, "hit")
    with site.lock:
        chosen = site.find(block)
        if hit is not None and hit.cell and target == hit.adjacent_cell and _goes_into(site[hit.cell], chosen, hit):
            target = hit.cell
        if _doubles(site[target], chosen):
            parts = {target: site[target].replace(type="double", waterlogged="false")}
        else:
            turned = oriented(site, target, chosen.replace(half="lower", part="foot"), yaw, hit)
            parts = _with_other_half(target, site.fitted(target, turned))
            if not all(_is_replaceable(site[each]) for each in parts):
                return []
            parts = {each: _waterlogged_as(site[each], part) for each, part in parts.items()}
        if not all(site.has_room(each, part) for each, part in parts.items()):
            return []
        replaced = [half for each in parts for half in _halves(site, each) if half not in parts]
        for each, part in parts.items():
            site[each] = part
        _clear(site, replaced)
        site.fit_neighbors()
        return [Cell(*each) for each in site.commit()]


def break_block(world: World, cell: CellLike, *, avoid: Iterable[AABB] = ()) -> list[Cell]:
    """Remove a block as a player does: with its other half, and with the arms that its neighbours held out to it.

    A waterlogged block leaves its water. Returns the cells that changed, `cell` first, or none if it was empty.

    Args:
        avoid: Boxes that no neighbour may grow into, as stairs do when they cease to be an outer corner.
    """
    site = Site(world, avoid)
    target = checks.cell(cell, "cell")
    with site.lock:
        if site[target].name == "air":
            return []
        _clear(site, _halves(site, target))
        site.fit_neighbors()
        return [Cell(*each) for each in site.commit()]


def toggle_block(world: World, cell: CellLike) -> bool:
    """Open or close the door, trapdoor or gate in a cell. Returns False, and changes nothing, for any other block."""
    site = Site(world)
    target = checks.cell(cell, "cell")
    with site.lock:
        if not _opens(site[target]):
            return False
        is_open = site[target].has("open", "true")
        for half in _halves(site, target):
            site[half] = site[half].replace(open="false" if is_open else "true")
        return bool(site.commit())


def _opens(block: Variant) -> bool:
    """Minecraft's barrel has the property too, for its lid."""
    opened = block.replace(open="true")
    return opened.has("open", "true") and (block.name != "barrel" or not opened.type.is_full_cube)


def _is_replaceable(block: Variant) -> bool:
    """An open gate has no shape, but it holds its place."""
    return not block.type.is_solid and not _opens(block)


def _doubles(old: Variant, new: Variant) -> bool:
    return old.name == new.name and not old.has("type", "double") and old.allows("type", "double")


def _goes_into(clicked: Variant, block: Variant, hit: Hit) -> bool:
    """Whether the block belongs in the cell that was clicked, and not in the one before it."""
    if _doubles(clicked, block):
        return hit.normal.y < -0.5 if clicked.has("type", "top") else hit.normal.y > 0.5
    is_liquid = clicked.type.liquid is not None and not clicked.type.waterlogged
    return _is_replaceable(clicked) and not is_liquid and clicked.name != "air"


def _waterlogged_as(old: Variant, block: Variant) -> Variant:
    """Only a source fills a block, and a double slab has no room for water."""
    is_source = old.type.name == "water" or (old.type.waterlogged and old.type.liquid == "water")
    return block.replace(waterlogged=str(is_source and not block.has("type", "double")).lower())


def _with_other_half(cell: CellTuple, block: Variant) -> dict[CellTuple, Variant]:
    """The block, and then what belongs with it if it is half of a door, a tall plant or a bed."""
    ahead = block.as_neighbor().facing
    for key, first, second, onward, back in (
        ("half", "lower", "upper", UP, DOWN),
        ("part", "foot", "head", ahead, ahead ^ 2),
    ):
        if block.has(key, second):
            other = block.replace(**{key: first})
            return {cell: block} | ({} if other.has(key, second) else {beside(cell, back): other})
        if block.allows(key, second):
            return {cell: block, beside(cell, onward): block.replace(**{key: second})}
    return {cell: block}


def _halves(site: Site, cell: CellTuple) -> list[CellTuple]:
    """The cell, and then that of its block's other half, if that is really there."""
    block = site[cell]
    return [
        each
        for each in _with_other_half(cell, block)
        if site[each].name == block.name and cell in _with_other_half(each, site[each])
    ]


def _clear(site: Site, cells: list[CellTuple]) -> None:
    for cell in cells:
        block = site[cell].type
        site[cell] = site.find(block.liquid if block.liquid and block.waterlogged else "air")
