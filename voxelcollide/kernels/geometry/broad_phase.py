"""The broad phase: the pairs among many boxes that may touch, by a spatial hash grid.

Boxes near the median size, called usual here, go into a uniform grid whose cells are as large as the largest of them.
Each is stored under the cell of its lowest corner, so it can touch only boxes in the 27 cells around. The rest go into
a bounding volume hierarchy.

The grid holds no boxes, only one integer for each, its entry: its bucket, and its corner rounded to 30 bits. One
addition compares two entries on all three axes. So a search lists candidates: each touching pair once, and a few others
for the narrow phase to reject.

A search takes the boxes from `first` to `end`, and stops early once `pairs` has no room for all that one more box could
add. It returns where it stopped, and how many pairs it wrote.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.vector import Box, Cell, Vec3, maximum, not_above, touches
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Item, Node, Search
from voxelcollide.kernels.runtime import Int32, Record, Table, helper, inline, kernel, local

MAX_PAIRS = 1 << 24
INDEX_BITS = 32  # a pair is one integer, so that pairs sort quickly: the lower index above, the higher below
INDEX_MASK = (1 << INDEX_BITS) - 1

# Cells map to buckets by x + A y + B z, wrapped. The three cells of a row are then neighbours in memory, and each row
# around a cell lies at a fixed distance. These shares of the table (the R2 sequence) keep those rows far apart.
Y_SHARE, Z_SHARE = 0.7548776662466927, 0.5698402909980532
MIN_BUCKETS = 256
EXTRA_BUCKETS = 3  # a row of cells may end in these
CELL_MARGIN = 1e-6  # against rounding

# A rounded corner counts in steps of 1/64 of a cell, and wraps around every 16 cells.
STEP_BITS, AXIS_BITS = 6, 10
STEPS = 1 << STEP_BITS
CORNER_MASK = (1 << 3 * AXIS_BITS) - 1
EACH_AXIS = 1 | 1 << AXIS_BITS | 1 << 2 * AXIS_BITS
# The bits that are clear in a difference of entries that is under four buckets, and under two cells on each axis.
TOO_FAR = -4 << INDEX_BITS | ((1 << AXIS_BITS) - 2 * STEPS) * EACH_AXIS
NO_ENTRY = -1 << INDEX_BITS
WINDOW = 4  # entries that are compared at a time
LOOK_AHEAD = 24  # entries


class Grid(Record):
    """Python provides the tables, and the record owns them. A place is an index into those that are sorted."""

    smallest: Vec3  # these two bound the size of a usual box
    largest: Vec3
    scale: Vec3  # cells per block
    y_stride: int
    z_stride: int
    entries: Table[int]  # of each box. Those of unusual boxes have the bucket after the last
    starts: Table[Int32]  # the first place of each bucket: a power of two of them, and the EXTRA_BUCKETS
    count: int  # of the usual boxes
    numbers: Table[Int32]  # the index of the box at each place. The unusual ones follow the others
    sorted_entries: Table[int]  # of the usual boxes, and a WINDOW of NO_ENTRY


class GridLayout(NamedTuple):
    """How a grid maps points to buckets. As a value it stays in registers, while a record is read after each write."""

    scale: Vec3  # steps per block
    mask: int  # of the buckets
    y_stride: int
    z_stride: int


class IndexPair(NamedTuple):
    first: int
    second: int


class _BucketRow(NamedTuple):
    """Three buckets from `left` on, and the places in them that are to be looked at."""

    left: int
    first: int
    end: int


@inline
def packed(first: int, second: int) -> int:
    return first << INDEX_BITS | second


@inline
def unpacked(pair: int) -> IndexPair:
    return IndexPair(pair >> INDEX_BITS, pair & INDEX_MASK)


@inline
def layout_of_grid(grid: Grid) -> GridLayout:
    return GridLayout(grid.scale * STEPS, _bucket_count(grid) - 1, grid.y_stride, grid.z_stride)


@inline
def _steps_to(layout: GridLayout, point: Vec3) -> Cell:
    scale = layout.scale
    return Cell(math.floor(point.x * scale.x), math.floor(point.y * scale.y), math.floor(point.z * scale.z))


@inline
def _cell_at(steps: Cell) -> Cell:
    return Cell(steps.x >> STEP_BITS, steps.y >> STEP_BITS, steps.z >> STEP_BITS)


@inline
def cell_in(grid: Grid, point: Vec3) -> Cell:
    return _cell_at(_steps_to(layout_of_grid(grid), point))


@inline
def _bucket_count(grid: Grid) -> int:
    return len(grid.starts) - EXTRA_BUCKETS


@inline
def bucket_of(grid: Grid, cell: Cell) -> int:
    return _bucket_in(layout_of_grid(grid), cell)


@inline
def _bucket_in(layout: GridLayout, cell: Cell) -> int:
    mask = layout.mask
    return (cell.x + (cell.y & mask) * layout.y_stride + (cell.z & mask) * layout.z_stride) & mask


@inline
def _rounded(steps: Cell) -> int:
    x, y, z = steps
    return (x + ((y & CORNER_MASK) << AXIS_BITS) + ((z & CORNER_MASK) << 2 * AXIS_BITS)) & CORNER_MASK


@inline
def has_usual_size(grid: Grid, box: Box) -> bool:
    size = box.high - box.low
    return not_above(grid.smallest, size) & not_above(size, grid.largest)


@kernel
def lay_out(grid: Grid, samples: Table[Box], least_cell: float) -> None:
    """Choose the cells. Every box that will be stored has the size of one of the `samples`."""
    size = Vec3(least_cell, least_cell, least_cell)
    for box in samples:
        if has_usual_size(grid, box):
            size = maximum(size, box.high - box.low)
    # A cell is a step larger than its boxes, since rounding can move two corners a step further apart.
    cell = (size + Vec3(CELL_MARGIN, CELL_MARGIN, CELL_MARGIN)) * (STEPS / (STEPS - 1))
    grid.scale = Vec3(1.0 / cell.x, 1.0 / cell.y, 1.0 / cell.z)
    grid.y_stride = int(_bucket_count(grid) * Y_SHARE) | 1
    grid.z_stride = int(_bucket_count(grid) * Z_SHARE) | 1


@inline
def entry_of(layout: GridLayout, is_usual: bool, corner: Vec3) -> int:
    """For a box whose lowest corner is `corner`."""
    if not is_usual:
        return packed(layout.mask + 1, 0)
    steps = _steps_to(layout, corner)
    return packed(_bucket_in(layout, _cell_at(steps)), _rounded(steps))


@kernel
def hash_boxes(grid: Grid, boxes: Table[Box], entries: Table[int]) -> None:
    layout = layout_of_grid(grid)
    for index in range(len(boxes)):
        entries[index] = entry_of(layout, has_usual_size(grid, boxes[index]), boxes[index].low)


@kernel
def sort_entries(grid: Grid) -> None:
    """A counting sort by bucket. `starts` starts zeroed."""
    entries, starts, numbers, sorted_entries = grid.entries, grid.starts, grid.numbers, grid.sorted_entries
    size = _bucket_count(grid)
    last = len(entries) - 1
    for index in range(len(entries)):
        starts.prefetch(unpacked(entries[min(index + LOOK_AHEAD, last)]).first)
        starts[unpacked(entries[index]).first] += 1
    total = 0
    for bucket in range(size + 1):
        total += starts[bucket]
        starts[bucket] = total
    for index in range(len(entries)):
        starts.prefetch(unpacked(entries[min(index + 2 * LOOK_AHEAD, last)]).first)
        numbers.prefetch(starts[unpacked(entries[min(index + LOOK_AHEAD, last)]).first] - 1)
        bucket = unpacked(entries[index]).first
        place = starts[bucket] - 1
        starts[bucket] = place
        numbers[place] = index
    grid.count = starts[size]
    for place in range(grid.count):
        sorted_entries[place] = entries[numbers[place]]
    for extra in range(WINDOW):
        sorted_entries[grid.count + extra] = NO_ENTRY
    for extra in range(1, EXTRA_BUCKETS):  # a row that wraps around seems longer than a window
        starts[size + extra] = grid.count + WINDOW + 1


@kernel
def pairs_in_grid(grid: Grid, first: int, end: int, pairs: Table[int]) -> tuple[int, int]:
    """The pairs of usual boxes. Here `first` and `end` are places."""
    entries, starts, numbers = grid.sorted_entries, grid.starts, grid.numbers
    mask, room = _bucket_count(grid) - 1, len(pairs) - grid.count
    y, z = grid.y_stride, grid.z_stride
    place, found = first, 0
    while place < end and found <= room:
        bucket, corner = unpacked(entries[place])
        # Half of the neighbours are enough: the other half find this box in their turn.
        # All rows are looked up first, so that a mispredicted branch in one does not hold up the others.
        above, behind = _row_at(starts, (bucket + y - 1) & mask), _row_at(starts, (bucket + z - 1) & mask)
        behind_above = _row_at(starts, (bucket + z + y - 1) & mask)
        behind_below = _row_at(starts, (bucket + z - y - 1) & mask)
        found = _scan_row(grid, entries, place, corner, _BucketRow(bucket, place + 1, starts[bucket + 3]), pairs, found)
        found = _scan_row(grid, entries, place, corner, above, pairs, found)
        found = _scan_row(grid, entries, place, corner, behind, pairs, found)
        found = _scan_row(grid, entries, place, corner, behind_above, pairs, found)
        found = _scan_row(grid, entries, place, corner, behind_below, pairs, found)
        place += 1
    for index in range(found):
        a, b = unpacked(pairs[index])
        pairs[index] = packed(min(numbers[a], numbers[b]), max(numbers[a], numbers[b]))
    return place, found


@inline
def _row_at(starts: Table[Int32], left: int) -> _BucketRow:
    return _BucketRow(left, starts[left], starts[left + 3])


@inline
def _scan_row(
    grid: Grid, entries: Table[int], place: int, corner: int, row: _BucketRow, pairs: Table[int], found: int
) -> int:
    """Pair a place with those in a row that are near it.

    It looks at a whole window, since a branch on each row's length would be mispredicted. Few rows are longer.
    """
    for step in range(WINDOW):
        if _is_near(entries[row.first + step], row.left, corner):
            pairs[found] = packed(place, row.first + step)
            found += 1
    if row.end > row.first + WINDOW:
        return _finish_row(grid, place, row.left, row.first + WINDOW, pairs, found)
    return found


@inline
def _is_near(entry: int, left: int, corner: int) -> bool:
    """Whether an entry is in the row of buckets from `left` on, and within a cell of a rounded corner."""
    return (entry + packed(-left, CORNER_MASK + 1 + STEPS * EACH_AXIS - corner)) & TOO_FAR == 0


@helper
def _finish_row(grid: Grid, place: int, left: int, first: int, pairs: Table[int], found: int) -> int:
    entries = grid.sorted_entries
    corner = unpacked(entries[place]).second
    for other in range(first, min(grid.starts[left + 3], grid.count)):
        pairs[found] = packed(place, other)
        found += _is_near(entries[other], left, corner)
    for other in range(grid.starts[2] if left + 3 > _bucket_count(grid) else 0):
        pairs[found] = packed(place, other)
        found += _is_near(entries[other], 0, corner)
    return found


@kernel
def pairs_in_tree(
    grid: Grid, boxes: Table[Box], items: Table[Item], nodes: Table[Node], first: int, end: int, pairs: Table[int]
) -> tuple[int, int]:
    """The pairs that have an unusual box. The tree holds those."""
    search = local(Search)
    found = 0
    for index in range(first, end):
        if found + len(items) > len(pairs):
            return index, found
        box = boxes[index]
        is_usual = unpacked(grid.entries[index]).first < _bucket_count(grid)
        bvh.begin(search, nodes)
        while search.waiting > 0:
            leaf = bvh.next_in_box(search, nodes, box)
            for item in items.part(leaf.first, leaf.size):
                pairs[found] = packed(min(index, item.number), max(index, item.number))
                found += touches(box, item.bounds) & (is_usual or item.number > index)
    return end, found


@kernel
def pairs_by_brute_force(boxes: Table[Box], first: int, end: int, pairs: Table[int]) -> tuple[int, int]:
    found = 0
    for a in range(first, end):
        if found + len(boxes) > len(pairs):
            return a, found
        for b in range(a + 1, len(boxes)):
            pairs[found] = packed(a, b)
            found += touches(boxes[a], boxes[b])
    return end, found


@kernel
def keep_touching(boxes: Table[Box], pairs: Table[int]) -> int:
    """Move the pairs that touch to the front, and count them."""
    kept = 0
    for pair in pairs:
        a, b = unpacked(pair)
        pairs[kept] = pair
        kept += touches(boxes[a], boxes[b])
    return kept


@kernel
def unpack_all(pairs: Table[int], rows: Table[IndexPair]) -> None:
    for index in range(len(pairs)):
        rows[index] = unpacked(pairs[index])
