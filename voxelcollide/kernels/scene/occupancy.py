"""Whether a region holds any block, or any shape that overhangs its cell. The chunks' bit masks tell."""

from __future__ import annotations

from voxelcollide.kernels.core.vector import Box, Cell, grown, touches
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.blocks import OTHERWISE
from voxelcollide.kernels.scene.records import (
    CHUNK_SIZE,
    ChunkSlot,
    Scene,
    bits_below,
    cell_of,
    chunk_key,
    column_in,
    find_chunk,
    layers_between,
    overhanging,
)

# Looking for overhangs in more chunks than this would cost about as much as a ray's shortcut saves.
MOST_CHUNKS = 64


@helper
def may_overhang(scene: Scene, region: Box) -> bool:
    """Whether a cell of the region may hold a shape that overhangs it. A large region is not searched."""
    first, last = chunk_key(cell_of(region.low)), chunk_key(cell_of(region.high))
    if (last.x - first.x + 1) * (last.y - first.y + 1) * (last.z - first.z + 1) > MOST_CHUNKS:
        return True
    for x in range(first.x, last.x + 1):
        for y in range(first.y, last.y + 1):
            for z in range(first.z, last.z + 1):
                if find_chunk(scene.chunks, Cell(x, y, z)).overhangs:
                    return True
    return False


@helper
def has_blocks_near(scene: Scene, region: Box) -> bool:
    """Whether a body could meet or feel a block in a small region."""
    reach = grown(region, 1.0) if scene.has_overhangs else region
    if not touches(reach, scene.block_bounds):
        return False
    low, high = cell_of(reach.low), cell_of(reach.high)
    first, last = chunk_key(low), chunk_key(high)
    for x in range(first.x, last.x + 1):
        for y in range(first.y, last.y + 1):
            for z in range(first.z, last.z + 1):
                chunk = find_chunk(scene.chunks, Cell(x, y, z))
                if has_blocks_in(chunk, cell_of(region.low), cell_of(region.high)) or (
                    chunk.overhangs != 0 and _has_overhang_in(chunk, low, high)
                ):
                    return True
    return False


@helper
def has_blocks_in(chunk: ChunkSlot, low: Cell, high: Cell) -> bool:
    """Whether a body could meet or feel a block of one chunk between two cells, both included."""
    key, found = chunk.key, 0
    layers = layers_between(chunk, low.y, high.y) & bits_below(chunk.layers)
    for x in range(max(low.x, key.x * CHUNK_SIZE), min(high.x + 1, (key.x + 1) * CHUNK_SIZE) if layers else low.x):
        for z in range(max(low.z, key.z * CHUNK_SIZE), min(high.z + 1, (key.z + 1) * CHUNK_SIZE)):
            found |= column_in(chunk, x, z).cubes | column_in(chunk, x, z).others
    return found & layers != 0


@helper
def is_overhung_otherwise(scene: Scene, low: Cell, high: Cell) -> bool:
    """Whether a shape that overhangs sideways or downward may lie next to a box of cells, or in it."""
    low, high = Cell(low.x - 1, low.y - 1, low.z - 1), Cell(high.x + 1, high.y + 1, high.z + 1)
    first, last = chunk_key(low), chunk_key(high)
    for x in range(first.x, last.x + 1):
        for y in range(first.y, last.y + 1):
            for z in range(first.z, last.z + 1):
                chunk = find_chunk(scene.chunks, Cell(x, y, z))
                if chunk.overhangs & OTHERWISE and _has_overhang_in(chunk, low, high):
                    return True
    return False


@inline
def _has_overhang_in(chunk: ChunkSlot, low: Cell, high: Cell) -> bool:
    key, found = chunk.key, 0
    for x in range(max(low.x, key.x * CHUNK_SIZE), min(high.x + 1, (key.x + 1) * CHUNK_SIZE)):
        for z in range(max(low.z, key.z * CHUNK_SIZE), min(high.z + 1, (key.z + 1) * CHUNK_SIZE)):
            found |= overhanging(column_in(chunk, x, z))
    return found & layers_between(chunk, low.y, high.y) != 0
