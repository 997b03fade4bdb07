"""Reading the masks of two by two columns of cells into one word. North is -Z, and west is -X."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.vector import Box, Cell, Vec3
from voxelcollide.kernels.runtime import Int32, Table, helper, inline
from voxelcollide.kernels.runtime.lanes import lowest_bit
from voxelcollide.kernels.scene.records import (
    ALL_OF_COLUMN,
    CHUNK_SIZE,
    Scene,
    bits_below,
    cell_of,
    chunk_key,
    column_index,
    find_chunk,
    first_slot,
    index_in_chunk,
)

# The four columns share one word, so that one operation tests them all. Its sign bit stays clear.
COLUMN_BITS = 16
MOST_LAYERS = 14
COLUMN = (1 << MOST_LAYERS + 1) - 1
EACH_COLUMN = sum(1 << COLUMN_BITS * index for index in range(4))
NORTH, WEST = COLUMN | COLUMN << COLUMN_BITS, COLUMN | COLUMN << 2 * COLUMN_BITS
SOUTH, EAST = NORTH << 2 * COLUMN_BITS, WEST << COLUMN_BITS
NOT_CUBES = -1


class CellWindow(NamedTuple):
    """A box of cells. In a world with overhangs it begins a layer lower, from where a fence would reach up."""

    first: Cell
    last: Cell


class Stack(NamedTuple):
    """The masks of the chunks that hold the bottom and the top of one column of a window. They may be the same."""

    lower: Table[Int32]
    upper: Table[Int32]


class _Heights(NamedTuple):
    """The layers of a window."""

    skipped: int  # how many of the lower chunk's are under them
    lower: int  # their bits in each mask of the lower chunk, once those are dropped
    upper: int  # and in each of the upper


@inline
def window_of(scene: Scene, world_region: Box) -> CellWindow:
    low = cell_of(world_region.low)
    return CellWindow(Cell(low.x, low.y - scene.has_overhangs, low.z), cell_of(world_region.high))


@inline
def is_small(window: CellWindow) -> bool:
    first, last = window
    return ((last.x - first.x) | (last.z - first.z) < 2) & (last.y - first.y < MOST_LAYERS)


@inline
def stack_of(scene: Scene, window: CellWindow) -> Stack:
    """The stack of the window's north-west column."""
    return _stack_at(scene, window, window.first.x, window.first.z)


@inline
def _stack_at(scene: Scene, window: CellWindow, x: int, z: int) -> Stack:
    lower = find_chunk(scene.chunks, chunk_key(Cell(x, window.first.y, z)))
    return Stack(lower.columns, find_chunk(scene.chunks, chunk_key(Cell(x, window.last.y, z))).columns)


@inline
def is_in_one_stack(window: CellWindow) -> bool:
    return ((window.first.x ^ window.last.x) | (window.first.z ^ window.last.z)) & -CHUNK_SIZE == 0


@inline
def read_window(scene: Scene, window: CellWindow, stack: Stack) -> int:
    """The `Cubes.bits` of a small window, or NOT_CUBES if it holds anything else. `stack` is `stack_of` it."""
    if is_in_one_stack(window):
        west, east = _side(window, window.first.x, stack, stack), _side(window, window.last.x, stack, stack)
    else:
        west, east = _sides_across_chunks(scene, window, stack)
    others = (west | east) >> COLUMN_BITS & WEST
    if others != 0:
        overhangs = (west & west >> COLUMN_BITS | east & east >> COLUMN_BITS) & WEST
        if overhangs or others & ~(EACH_COLUMN * scene.has_overhangs):
            return NOT_CUBES
    return west & WEST | (east & WEST) << COLUMN_BITS


@inline
def noticed_in(scene: Scene, window: CellWindow, stack: Stack) -> int:
    """A bit for each block that a body could meet or feel in a small window that lies in one stack."""
    west, east = _side(window, window.first.x, stack, stack), _side(window, window.last.x, stack, stack)
    cubes, others = west & WEST | (east & WEST) << COLUMN_BITS, west >> COLUMN_BITS & WEST | east & EAST
    columns = (WEST | EAST * (window.last.x > window.first.x)) & (NORTH | SOUTH * (window.last.z > window.first.z))
    return ((cubes | others) & ~(EACH_COLUMN * scene.has_overhangs) | cubes & others) & columns


@inline
def cell_of_bit(first: Cell, column: int, layer: int) -> Cell:
    """In a window that begins at `first`."""
    return Cell(first.x + (column & 1), first.y + layer, first.z + (column >> 1))


@helper
def _sides_across_chunks(scene: Scene, window: CellWindow, stack: Stack) -> tuple[int, int]:
    first, last = window
    far = _stack_at(scene, window, last.x, last.z)
    if (first.x ^ last.x) & -CHUNK_SIZE == 0:
        return _side(window, first.x, stack, far), _side(window, last.x, stack, far)
    if (first.z ^ last.z) & -CHUNK_SIZE == 0:
        return _side(window, first.x, stack, stack), _side(window, last.x, far, far)
    west = _side(window, first.x, stack, _stack_at(scene, window, first.x, last.z))
    return west, _side(window, last.x, _stack_at(scene, window, last.x, first.z), far)


@inline
def _side(window: CellWindow, x: int, north: Stack, south: Stack) -> int:
    """Two columns in one word: the `cubes` and the `others` of the north, and then those of the south."""
    heights, here, there = _heights_of(window), column_index(x, window.first.z), column_index(x, window.last.z)
    lower = north.lower[here] & 0xFFFFFFFF | south.lower[there] << 32
    upper = north.upper[here] & 0xFFFFFFFF | south.upper[there] << 32
    return lower >> heights.skipped & heights.lower | (upper & heights.upper) << CHUNK_SIZE - heights.skipped


@inline
def _heights_of(window: CellWindow) -> _Heights:
    skipped, layers = window.first.y & (CHUNK_SIZE - 1), bits_below(window.last.y + 1 - window.first.y) & COLUMN
    return _Heights(
        skipped, (layers & ALL_OF_COLUMN >> skipped) * EACH_COLUMN, (layers >> CHUNK_SIZE - skipped) * EACH_COLUMN
    )


@inline
def layers_among(bits: int) -> int:
    bits |= bits >> 2 * COLUMN_BITS
    return (bits | bits >> COLUMN_BITS) & COLUMN


@inline
def first_gathered(bits: int) -> int:
    """Of some cells in one chunk, the bit of the one that a gather lists first: by X, then by Y, then by Z."""
    side = bits & WEST if bits & WEST else bits
    layers = layers_among(side)
    return lowest_bit(side & (layers & -layers) * EACH_COLUMN)


@inline
def prefetch_slots(scene: Scene, window: CellWindow) -> None:
    """Start fetching what `stack_of` will read. A scattered crowd would wait for memory half the time."""
    _prefetch_stack(scene, window, window.first.x, window.first.z)
    if not is_in_one_stack(window):
        _prefetch_stack(scene, window, window.last.x, window.last.z)


@inline
def _prefetch_stack(scene: Scene, window: CellWindow, x: int, z: int) -> None:
    for y in (window.first.y, window.last.y):
        slot = first_slot(scene.chunks, chunk_key(Cell(x, y, z)))
        scene.chunks.prefetch(slot)
        scene.chunks.prefetch(slot + 1)


@inline
def prefetch_masks(scene: Scene, window: CellWindow, stack: Stack) -> None:
    """Likewise for `read_window`."""
    first, last = window
    _prefetch_column(stack, first.x, first.z)
    _prefetch_column(stack, last.x, first.z)
    if not is_in_one_stack(window):
        far = _stack_at(scene, window, last.x, last.z)
        _prefetch_column(far, first.x, last.z)
        _prefetch_column(far, last.x, last.z)


@inline
def _prefetch_column(stack: Stack, x: int, z: int) -> None:
    stack.lower.prefetch(column_index(x, z))
    stack.upper.prefetch(column_index(x, z))


@inline
def prefetch_ground(scene: Scene, feet: Vec3) -> None:
    """Start fetching the cell under a body."""
    ground = cell_of(feet - Vec3(0.0, 0.5, 0.0))
    find_chunk(scene.chunks, chunk_key(ground)).cells.prefetch(index_in_chunk(ground))
