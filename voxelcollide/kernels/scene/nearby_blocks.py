"""Adding the boxes and triangles of blocks, and the edge of the loaded land, to the obstacles around a body."""

from __future__ import annotations

from voxelcollide.kernels.core.tolerances import MAX_BODY_SIZE
from voxelcollide.kernels.core.vector import ZERO, Box, Cell, Vec3, grown, shifted, touches, triangle_shifted, with_y
from voxelcollide.kernels.runtime import float32, helper, inline
from voxelcollide.kernels.runtime.lanes import lowest_bit
from voxelcollide.kernels.scene.blocks import DRY, OTHERWISE, UPWARD, BlockKind, has_shape
from voxelcollide.kernels.scene.filters import FIRM_POWDER, PACKED_POWDER
from voxelcollide.kernels.scene.land import is_loaded, touches_unloaded
from voxelcollide.kernels.scene.nearby import Nearby, add_box, add_triangle, is_underfoot
from voxelcollide.kernels.scene.records import (
    AIR,
    CHUNK_SIZE,
    NO_SOLID,
    UNLOADED,
    ChunkSlot,
    Source,
    bits_below,
    cell_of,
    chunk_key,
    column_in,
    corner_of,
    find_chunk,
    index_in_chunk,
    layers_between,
    offset_in,
    overhanging,
)
from voxelcollide.kernels.scene.window import (
    COLUMN,
    COLUMN_BITS,
    EACH_COLUMN,
    CellWindow,
    Stack,
    cell_of_bit,
    first_gathered,
    is_in_one_stack,
    is_small,
    noticed_in,
    window_of,
)

UNIT_CUBE = Box(ZERO, Vec3(1.0, 1.0, 1.0))
PACKED_POWDER_BOX = Box(ZERO, Vec3(1.0, float32(0.9), 1.0))
# The box of an unloaded column reaches this far above and below a region, so that no way out of it leads up or down.
EDGE_HEIGHT = 4 * MAX_BODY_SIZE


@helper
def gather_blocks(near: Nearby) -> None:
    scene = near.scene
    region = shifted(near.region, near.origin)
    window = window_of(scene, region)
    is_plain = not (scene.has_other_overhangs | near.filter.picks_passable | scene.shuns_shortcuts)
    if touches_unloaded(scene, region):
        gather_unloaded(near)
        _gather_chunks(near, region)
    elif is_plain & is_small(window) & is_in_one_stack(window):
        _gather_window(near, window)
    else:
        _gather_chunks(near, region)


@helper
def gather_unloaded(near: Nearby) -> None:
    """Each unloaded column is one box, on every layer. Its blocks are not seen."""
    region = shifted(near.region, near.origin)
    first, last = chunk_key(cell_of(region.low)), chunk_key(cell_of(region.high))
    for x in range(first.x, last.x + 1):
        for z in range(first.z, last.z + 1):
            if not is_loaded(near.scene, Cell(x, 0, z)):
                add_unloaded(near, Cell(x, 0, z), Cell(x, 0, z))


@inline
def add_unloaded(near: Nearby, first: Cell, last: Cell) -> None:
    """The columns from that of one chunk to that of another."""
    low = corner_of(first) * CHUNK_SIZE - near.origin
    high = corner_of(Cell(last.x + 1, 0, last.z + 1)) * CHUNK_SIZE - near.origin
    box = Box(with_y(low, near.region.low.y - EDGE_HEIGHT), with_y(high, near.region.high.y + EDGE_HEIGHT))
    add_box(near, box, UNLOADED)


@inline
def _gather_window(near: Nearby, window: CellWindow) -> None:
    """The same list for the usual region, by one loop over bits. Nested loops would mispredict their ends."""
    scene, first = near.scene, window.first
    lower = find_chunk(scene.chunks, chunk_key(first))
    upper = find_chunk(scene.chunks, chunk_key(Cell(first.x, window.last.y, first.z)))
    left = noticed_in(scene, window, Stack(lower.columns, upper.columns))
    in_lower = (bits_below(CHUNK_SIZE - first.y % CHUNK_SIZE) & COLUMN) * EACH_COLUMN
    while left:
        cells = lower.cells if left & in_lower else upper.cells
        bit = first_gathered(left & in_lower if left & in_lower else left)
        left ^= 1 << bit
        cell = cell_of_bit(first, bit // COLUMN_BITS, bit % COLUMN_BITS)
        block = cells[index_in_chunk(cell)]
        _add_block(near, scene.kinds[block], Source(cell, block, NO_SOLID))


@helper
def _gather_chunks(near: Nearby, region: Box) -> None:
    scene = near.scene
    reach = _reach_of(region, UPWARD * scene.has_overhangs | OTHERWISE * scene.has_other_overhangs)
    if not touches(reach, scene.block_bounds):
        return
    first, last = chunk_key(cell_of(reach.low)), chunk_key(cell_of(reach.high))
    for x in range(first.x, last.x + 1):
        for y in range(first.y, last.y + 1):
            for z in range(first.z, last.z + 1):
                gather_chunk(near, find_chunk(scene.chunks, Cell(x, y, z)), region)


@inline
def _reach_of(region: Box, overhangs: int) -> Box:
    """Where the cells lie whose shapes could touch a region."""
    if overhangs & OTHERWISE:
        return grown(region, 1.0)
    return Box(with_y(region.low, region.low.y - (1.0 if overhangs else 0.0)), region.high)


@inline
def gather_chunk(near: Nearby, chunk: ChunkSlot, world_region: Box) -> None:
    cells, kinds, key = chunk.cells, near.scene.kinds, chunk.key
    if len(cells) == 0 or not is_loaded(near.scene, key):
        return
    reach = grown(world_region, 1.0) if chunk.overhangs & OTHERWISE else world_region
    low, high = cell_of(reach.low), cell_of(reach.high)
    inside, under = layers_between(chunk, low.y, high.y), layers_between(chunk, low.y - 1, low.y - 1)
    unmasked = inside & bits_below(chunk.layers) if near.filter.picks_passable else 0
    first_z, end_z = max(low.z, key.z * CHUNK_SIZE), min(high.z + 1, (key.z + 1) * CHUNK_SIZE)
    for x in range(max(low.x, key.x * CHUNK_SIZE), min(high.x + 1, (key.x + 1) * CHUNK_SIZE)):
        layers = unmasked
        for z in range(first_z, end_z):
            column = column_in(chunk, x, z)
            layers |= (column.cubes | column.others) & inside | overhanging(column) & under
        while layers:
            y = key.y * CHUNK_SIZE + lowest_bit(layers)
            layers &= layers - 1
            for z in range(first_z, end_z):
                block = cells[index_in_chunk(Cell(x, y, z))]
                if block != AIR:
                    _add_block(near, kinds[block], Source(Cell(x, y, z), block, NO_SOLID))


@inline
def _add_block(near: Nearby, kind: BlockKind, source: Source) -> None:
    if kind.layer & near.filter.layers.world_mask == 0:
        return
    near.has_effects |= kind.has_effect
    if kind.is_cube:
        add_box(near, in_cell(near, UNIT_CUBE, source.cell), source)
    else:
        _add_shape(near, kind, source)


@inline
def in_cell(near: Nearby, box: Box, cell: Cell) -> Box:
    # Two shifts, so that neighbouring cells round their shared face alike.
    return shifted(shifted(box, corner_of(cell)), -near.origin)


@helper
def _add_shape(near: Nearby, kind: BlockKind, source: Source) -> None:
    corner = corner_of(source.cell)
    if kind.max_offset > 0.0:
        corner += offset_in(source.cell, kind.max_offset)
    for box in kind.boxes:
        placed = shifted(shifted(box, corner), -near.origin)
        if not kind.one_way or is_underfoot(near, placed):
            add_box(near, placed, source)
    for triangle in kind.triangles:
        add_triangle(near, triangle_shifted(triangle_shifted(triangle, corner), -near.origin), source, False)
    if kind.powder:
        _add_powder(near, source)
    is_liquid = kind.liquid != DRY and not kind.waterlogged
    if not has_shape(kind) and (near.filter.picks_liquids if is_liquid else near.filter.picks_passable):
        add_box(near, in_cell(near, UNIT_CUBE, source.cell), source)


@helper
def _add_powder(near: Nearby, source: Source) -> None:
    cube = in_cell(near, UNIT_CUBE, source.cell)
    if near.filter.powder == PACKED_POWDER:
        add_box(near, in_cell(near, PACKED_POWDER_BOX, source.cell), source)
    elif near.filter.powder == FIRM_POWDER and is_underfoot(near, cube):
        add_box(near, cube, source)
