"""Breaking and placing blocks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from voxelcollide import AABB, Triangle, Vec3
from voxelcollide.viewer._render.arrays import Cell
from voxelcollide.world import BlockType, Character, Entities, Hit, World, look_direction
from voxelcollide.world._blocks.joining import SIDE_STEPS, SIDES, Neighbor, as_neighbor, has_arms, with_arms
from voxelcollide.world._blocks.states import BlockState, base_name, state_or_name

_ALL_SIDES = range(len(SIDES))
_SIDES_BY_YAW = (2, 3, 0, 1)  # south, west, north, east: the order that breaks a tie between two directions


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
    name = base_name(block)
    normal = against.normal
    half = "top" if normal.y < -0.5 or (normal.y < 0.5 and against.point.y - cell[1] > 0.5) else "bottom"
    ahead = look_direction(yaw, 0)
    if name.endswith("_stairs"):
        properties = {"facing": _compass(ahead), "half": half}
    elif name.endswith("_slab"):
        properties = {"type": half}
    elif name.endswith("_log"):
        properties = {"axis": "xyz"[max(range(3), key=lambda axis: abs(normal[axis]))]}
    elif name == "ladder":
        properties = {"facing": _compass(normal if abs(normal.y) < 0.5 else -ahead)}
    else:
        return block
    return _block_for(world, BlockState(name, properties), fallback=block)


def _joined(world: World, cell: Cell, block: str, sides: Iterable[int] = _ALL_SIDES) -> str:
    """A fence or a pane, with its arms on these sides fitted to its neighbors. Other blocks stay as they are."""
    state = state_or_name(block)
    if not has_arms(state.name):
        return block
    neighbors = {side: _neighbor_at(world, _beside(cell, side)) for side in sides}
    return _block_for(world, with_arms(state, neighbors), fallback=block)


def _join_neighbors(player: Character, entities: Entities, cell: Cell) -> None:
    """Adjacent fences and panes grow or lose the arm toward a cell, unless it would reach into anyone.

    Their other arms stay as a file or a program set them.
    """
    world = player.world
    for side in _ALL_SIDES:
        adjacent = _beside(cell, side)
        block = world.get_block(adjacent)
        joined = _joined(world, adjacent, block, [side ^ 2])
        if joined != block and not _is_in_the_way(player, entities, world.block_type(joined), adjacent):
            world.set_block(adjacent, joined)


def _beside(cell: Cell, side: int) -> Cell:
    x, _, z = SIDE_STEPS[side]
    return cell[0] + x, cell[1], cell[2] + z


def _neighbor_at(world: World, cell: Cell) -> Neighbor:
    block = world.get_block(cell)
    return as_neighbor(state_or_name(block), is_full_cube=world.block_type(block).is_full_cube)


def _compass(direction: Vec3) -> str:
    return SIDES[max(_SIDES_BY_YAW, key=lambda side: direction.dot(SIDE_STEPS[side]))]


def _block_for(world: World, state: BlockState, fallback: str) -> str:
    """The world's name for a state, or `fallback` if it has no such state, as with a block that a user defined."""
    try:
        return world.block_type(str(state)).name
    except ValueError:
        return fallback
