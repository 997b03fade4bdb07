"""The broad phase: all touching pairs among many boxes, by a spatial hash grid.

Boxes near the median size, called usual here, go into a uniform grid whose cells are as large as the largest of them.
Each is stored under the cell of its lowest corner, so it can touch only boxes in the 27 cells around. The rest go into
a bounding volume hierarchy. The pairs are those that brute force finds, each reported once.
"""

from __future__ import annotations

import math
from typing import Annotated

from voxelcollide.kernels.core.vector import Box, Cell, Vec3, maximum, not_above, touches
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Item, Node, Search
from voxelcollide.kernels.runtime import Int32, Record, Table, helper, inline, kernel, local

MAX_PAIRS = 1 << 24
INDEX_BITS = 32  # a pair is one integer, so that pairs sort quickly: the lower index above, the higher below
INDEX_MASK = (1 << INDEX_BITS) - 1
UNUSUAL = -1

# Cells map to buckets by x + A y + B z, wrapped. The three cells of a row are then neighbours in memory, and each row
# around a cell lies at a fixed distance. These shares of the table (the R2 sequence) keep those rows far apart.
Y_SHARE, Z_SHARE = 0.7548776662466927, 0.5698402909980532
MIN_BUCKETS = 64
# A cell is a little larger than its boxes: against rounding, and so that boxes on a lattice drift across buckets.
CELL_GROWTH = 1.0137
CELL_MARGIN = 1e-6
BATCH = 512


class Grid(Record):
    """Scratch space for one search. Python provides the tables, and the record owns them."""

    buckets: Table[Int32]  # of each box, or UNUSUAL
    starts: Table[Int32]  # where each bucket begins in `boxes`: a power of two of them, and four to wrap around
    boxes: Table[Box]  # the usual boxes, by bucket
    numbers: Table[Int32]  # their indices
    sorted_buckets: Table[Int32]
    count: int
    scale: Vec3  # cells per block
    y_stride: int
    z_stride: int


class _Candidates(Record):
    """Pairs to test. Listing them first, and testing them after, leaves almost no branch to mispredict."""

    count: int
    found: int
    pairs: Table[int]
    waiting: Annotated[Table[int], BATCH + 8]


@inline
def _pair(a: int, b: int) -> int:
    return min(a, b) << INDEX_BITS | max(a, b)


@inline
def cell_in(grid: Grid, point: Vec3) -> Cell:
    scale = grid.scale
    return Cell(math.floor(point.x * scale.x), math.floor(point.y * scale.y), math.floor(point.z * scale.z))


@inline
def bucket_of(grid: Grid, cell: Cell) -> int:
    mask = len(grid.starts) - 5
    return (cell.x + (cell.y & mask) * grid.y_stride + (cell.z & mask) * grid.z_stride) & mask


@kernel
def file_boxes(grid: Grid, boxes: Table[Box], smallest: Vec3, largest: Vec3, least_cell: float) -> int:
    """Sort the boxes of the usual size into buckets, and return how many there are."""
    cell = Vec3(least_cell, least_cell, least_cell)
    buckets = grid.buckets
    starts = grid.starts
    size = len(grid.starts) - 4
    for index in range(len(boxes)):
        extent = boxes[index].high - boxes[index].low
        is_usual = not_above(smallest, extent) & not_above(extent, largest)
        buckets[index] = 0 if is_usual else UNUSUAL
        cell = maximum(cell, extent) if is_usual else cell
    cell = cell * CELL_GROWTH + Vec3(CELL_MARGIN, CELL_MARGIN, CELL_MARGIN)
    grid.scale = Vec3(1.0 / cell.x, 1.0 / cell.y, 1.0 / cell.z)
    grid.y_stride, grid.z_stride = int(size * Y_SHARE) | 1, int(size * Z_SHARE) | 1
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for index in range(len(boxes)):
        if buckets[index] != UNUSUAL:
            buckets[index] = bucket_of(grid, cell_in(grid, boxes[index].low))
    _sort_by_bucket(grid, boxes)
    return grid.count


@helper
def _sort_by_bucket(grid: Grid, boxes: Table[Box]) -> None:
    """A counting sort."""
    buckets = grid.buckets
    starts = grid.starts
    size = len(grid.starts) - 4
    total = 0
    numbers = grid.numbers
    sorted_buckets = grid.sorted_buckets
    sorted_boxes = grid.boxes
    for bucket in buckets:
        starts[bucket if bucket != UNUSUAL else size] += 1
    for bucket in range(size):
        total += starts[bucket]
        starts[bucket] = total
    for index in range(len(boxes)):
        if buckets[index] != UNUSUAL:
            starts[buckets[index]] -= 1
            numbers[starts[buckets[index]]] = index
    for place in range(total):
        sorted_boxes[place] = boxes[numbers[place]]
        sorted_buckets[place] = buckets[numbers[place]]
    for bucket in range(4):
        starts[size + bucket] = total + starts[bucket]
    grid.count = total


@kernel
def pairs_in_grid(grid: Grid, pairs: Table[int]) -> int:
    """Count the touching pairs, stopping soon after MAX_PAIRS. Those that do not fit overwrite the last slot."""
    candidates = local(_Candidates)
    starts = grid.starts
    mask = len(grid.starts) - 5
    candidates.pairs = pairs
    y = grid.y_stride
    z = grid.z_stride
    buckets = grid.sorted_buckets
    for place in range(grid.count):
        # Half of the neighbours are enough: the other half find this box in their turn.
        bucket = buckets[place]
        _list_run(grid, candidates, place, place + 1, starts[bucket + 2])
        for row in (y, z - y, z, z + y):
            first = (bucket + row - 1) & mask
            _list_run(grid, candidates, place, starts[first], starts[first + 3])
        if candidates.found > MAX_PAIRS:
            break
    _test(grid, candidates)
    return candidates.found


@inline
def _list_run(grid: Grid, candidates: _Candidates, place: int, first: int, end: int) -> None:
    """Pair a box with those from `first` to `end`. Writing four at a time avoids a branch, as few runs are longer."""
    while True:
        waiting = candidates.waiting
        count = candidates.count
        for step in range(4):
            waiting[count + step] = (place << INDEX_BITS) + first + step
        candidates.count = count + min(end - first, 4)
        if candidates.count >= BATCH:
            _test(grid, candidates)
        first += 4
        if first >= end:
            return


@helper
def _test(grid: Grid, candidates: _Candidates) -> None:
    boxes = grid.boxes
    numbers = grid.numbers
    pairs = candidates.pairs
    found = candidates.found
    count = grid.count
    waiting = candidates.waiting
    kept = 0
    for candidate in waiting.part(0, candidates.count):
        a, b = candidate >> INDEX_BITS, candidate & INDEX_MASK
        b -= count if b >= count else 0  # a run may wrap around the end
        waiting[kept] = a << INDEX_BITS | b
        kept += touches(boxes[a], boxes[b])
    for candidate in waiting.part(0, kept):
        pairs[min(found, len(pairs) - 1)] = _pair(numbers[candidate >> INDEX_BITS], numbers[candidate & INDEX_MASK])
        found += 1
    candidates.count = 0
    candidates.found = found


@kernel
def pairs_in_tree(
    boxes: Table[Box], buckets: Table[Int32], items: Table[Item], nodes: Table[Node], pairs: Table[int], found: int
) -> int:
    """Append the pairs that have an unusual box to the `found` pairs so far. The tree holds the unusual boxes."""
    search = local(Search)
    for index in range(len(boxes)):
        box = boxes[index]
        is_unusual = buckets[index] == UNUSUAL
        bvh.begin(search, nodes)
        while search.waiting > 0 and found <= MAX_PAIRS:
            leaf = bvh.next_in_box(search, nodes, box)
            for item in items.part(leaf.first, leaf.size):
                pairs[min(found, len(pairs) - 1)] = _pair(index, item.number)
                found += touches(box, item.bounds) & (item.number > index or not is_unusual)
    return found


@kernel
def pairs_by_brute_force(boxes: Table[Box], pairs: Table[int]) -> int:
    found = 0
    for a in range(len(boxes)):
        for b in range(a + 1, len(boxes) if found <= MAX_PAIRS else 0):
            pairs[min(found, len(pairs) - 1)] = _pair(a, b)
            found += touches(boxes[a], boxes[b])
    return found
