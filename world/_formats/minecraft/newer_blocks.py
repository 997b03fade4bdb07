"""The blocks of Minecraft 26.3 that are shaped like no block of the table."""

from __future__ import annotations

from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.joining import SIDES
from voxelcollide.world._blocks.states import BlockState

# Each block's bounce, the property that picks its shape, and the shapes, with the default first.
# The boxes are in sixteenths, for a block that faces north.
_BLOCKS = {
    "shelf_mushroom": (
        0.75,
        "age",
        {
            "0": [(3, 9, 9, 13, 11, 16), (5, 8, 12, 11, 9, 16)],
            "1": [(1, 8, 6, 15, 11, 16), (4, 6, 10, 12, 8, 16)],
        },
    ),
    "straw_bed": (
        0.0,
        "part",
        {
            "foot": [(0, 0, 0, 16, 4, 16)],
            "head": [(0, 0, 0, 16, 4, 16), (0, 4, 0, 16, 5, 8)],
        },
    ),
}


def newer_block(state: BlockState, full_name: str) -> BlockType | None:
    """None for any other block, and for a value that the game does not have."""
    if state.name not in _BLOCKS:
        return None
    bounce, key, shapes = _BLOCKS[state.name]
    boxes = shapes.get(state.properties.get(key, next(iter(shapes))))
    facing = state.properties.get("facing", "north")
    if boxes is None or facing not in SIDES:
        return None
    for _ in range(SIDES.index(facing)):  # a quarter turn clockwise
        boxes = [(16 - z1, y0, x0, 16 - z0, y1, x1) for x0, y0, z0, x1, y1, z1 in boxes]
    return BlockType(full_name, boxes=[[side / 16 for side in box] for box in boxes], bounce=bounce)
