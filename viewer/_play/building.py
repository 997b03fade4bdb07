"""Breaking and placing blocks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from voxelcollide import AABB, Triangle, Vec3
from voxelcollide.viewer._render.arrays import Cell
from voxelcollide.world import BlockType, Character, Entities, Hit, World, look_direction

_STEPS = {"south": (0, 0, 1), "west": (-1, 0, 0), "north": (0, 0, -1), "east": (1, 0, 0)}  # in the order of yaw
_OPPOSITE = {"south": "north", "west": "east", "north": "south", "east": "west"}


def break_block(player: Character, entities: Entities, cell: Cell) -> None:
    player.world.set_block(cell, "air")
    _join_neighbors(player, entities, cell)


def place_block(player: Character, entities: Entities, block: str, against: Hit, yaw: float) -> bool:
    """Put a block against a surface, turned as Minecraft would. False if the place is taken, by a block or a body."""
    world = player.world
    is_plant = against.block is not None and not world.block_type(against.block).is_solid
    cell = against.cell if is_plant else against.adjacent_cell
    if cell is None or world.block_type(world.get_block(cell)).is_solid:
        return False
    placed = world.block_type(_joined(world, cell, _turned(world, block, cell, against, yaw)))
    if _is_in_the_way(player, entities, placed, cell):
        return False
    world.set_block(cell, placed.name)
    _join_neighbors(player, entities, cell)
    return True


def join_fences(world: World, cells: Sequence[Cell]) -> None:
    """Connect the fences and panes in these cells to what stands beside them."""
    for cell in cells:
        world.set_block(cell, _joined(world, cell, world.get_block(cell)))


def _is_in_the_way(player: Character, entities: Entities, block: BlockType, cell: Cell) -> bool:
    boxes = [AABB(box[:3], box[3:]) for box in block.boxes] + [Triangle(*t).bounds for t in block.triangles]
    for box in (box.translated(cell) for box in boxes):
        if player.overlaps(box) or any(entities.get(e).profile for e in entities.overlapping(box).tolist()):
            return True
    return False


def _turned(world: World, block: str, cell: Cell, against: Hit, yaw: float) -> str:
    base, normal = block.partition("[")[0], against.normal
    half = "top" if normal.y < -0.5 or (normal.y < 0.5 and against.point.y - cell[1] > 0.5) else "bottom"
    ahead = look_direction(yaw, 0)
    if base.endswith("_stairs"):
        return _state(world, block, f"facing={_compass(ahead)},half={half}")
    if base.endswith("_slab"):
        return _state(world, block, f"type={half}")
    if base.endswith("_log"):
        return _state(world, block, f"axis={'xyz'[max(range(3), key=lambda axis: abs(normal[axis]))]}")
    if base == "ladder":
        return _state(world, block, f"facing={_compass(normal if abs(normal.y) < 0.5 else -ahead)}")
    return block


def _joined(world: World, cell: Cell, block: str, sides: Iterable[str] = tuple(_STEPS)) -> str:
    """A fence or a pane, with its arms on these sides fitted to its neighbors. Other blocks stay as they are."""
    family = _family(block)
    if family is None:
        return block
    properties, neighbors = dict(re.findall(r"(\w+)=(\w+)", block)), _neighbors(cell)
    for side in sides:
        other = world.get_block(neighbors[side])
        is_joined = _family(other) == family or world.block_type(other).is_full_cube
        properties[side] = str(is_joined).lower()
    return _state(world, block, ",".join(f"{name}={value}" for name, value in properties.items()))


def _join_neighbors(player: Character, entities: Entities, cell: Cell) -> None:
    """Fences grow or lose the arm toward a cell, unless it would reach into anyone.

    Their other arms stay, since a file may have joined them to a gate or to bars, which `_joined` would not.
    """
    world = player.world
    for side, neighbor in _neighbors(cell).items():
        if _family(block := world.get_block(neighbor)):
            joined = world.block_type(_joined(world, neighbor, block, [_OPPOSITE[side]]))
            if not _is_in_the_way(player, entities, joined, neighbor):
                world.set_block(neighbor, joined.name)


def _neighbors(cell: Cell) -> dict[str, Cell]:
    return {direction: (cell[0] + x, cell[1], cell[2] + z) for direction, (x, _, z) in _STEPS.items()}


def _family(block: str) -> str | None:
    return next((kind for kind in ("_fence", "_pane") if block.partition("[")[0].endswith(kind)), None)


def _compass(direction: Vec3) -> str:
    return max(_STEPS, key=lambda name: direction.dot(_STEPS[name]))


def _state(world: World, block: str, properties: str) -> str:
    """The block with other properties, or as it is if a user defined it and it has none."""
    try:
        return world.block_type(f"{block.partition('[')[0]}[{properties}]").name
    except ValueError:
        return block
