"""The grid broad phase."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers
from voxelcollide.kernels.core.vector import Box, Vec3
from voxelcollide.kernels.geometry import broad_phase
from voxelcollide.kernels.geometry.broad_phase import INDEX_BITS, INDEX_MASK, MAX_PAIRS, MIN_BUCKETS, UNUSUAL, Grid
from voxelcollide.kernels.geometry.bvh import Item, Node
from voxelcollide.kernels.runtime import Int32, Table

METHODS = ("grid", "brute_force")
_SAMPLES = 128
# The usual boxes are within these multiples of the median size. Larger ones would coarsen the grid, and far smaller
# ones could crowd a cell without touching.
_SMALLEST, _LARGEST = 1 / 8, 2.0
_BUCKETS_PER_BOX = 4


def overlapping_pairs(mins: ArrayLike, maxs: ArrayLike, *, method: str = "grid") -> Integers:
    """The (K, 2) indices of the boxes that overlap or touch: each pair once, the lower index first, sorted.

    `mins` and `maxs` are (N, 3) corners. `method="brute_force"` tests every pair, as a reference. More than 16,777,216
    pairs are refused.
    """
    packed = packed_pairs(np.stack(checks.boxes(mins, maxs), axis=1), method)
    return np.stack([packed >> INDEX_BITS, packed & INDEX_MASK], axis=1)


def packed_pairs(boxes: Floats, method: str) -> Integers:
    """The sorted pairs among (N, 2, 3) boxes, each as one integer."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}")
    if len(boxes) < 2:
        return np.zeros(0, np.int64)
    search = _grid_search(boxes) if method == "grid" else partial(broad_phase.pairs_by_brute_force, Table(Box, boxes))
    pairs = np.empty(2 * len(boxes), np.int64)
    count = search(Table(int, pairs))
    check_pair_count(count)
    if count >= len(pairs):
        pairs = np.empty(count + 1, np.int64)
        search(Table(int, pairs))
    pairs[:count].sort()
    return pairs[:count]


def check_pair_count(count: int) -> None:
    if count > MAX_PAIRS:
        raise ValueError(
            f"more than {MAX_PAIRS:,} pairs of boxes overlap, which is the limit; are they piled on one spot?"
        )


def median_size(boxes: Floats) -> Vec3:
    sample = boxes[:: len(boxes) // _SAMPLES | 1]
    return Vec3(*np.sort(sample[:, 1] - sample[:, 0], axis=0)[len(sample) // 2].tolist())


def binned(boxes: Floats, smallest: Vec3, largest: Vec3, least_cell: float) -> tuple[Grid, Table[Item], Table[Node]]:
    """A grid of the boxes between two sizes, and a tree of the others."""
    count = len(boxes)
    starts = np.empty(max(1 << (_BUCKETS_PER_BOX * count - 1).bit_length(), MIN_BUCKETS) + 4, np.int32)
    buckets, numbers, sorted_buckets = np.empty((3, count), np.int32)
    grid = Grid()
    grid.buckets = Table(Int32, buckets)
    grid.starts = Table(Int32, starts)
    grid.boxes = Table(Box, np.empty_like(boxes))
    grid.numbers = Table(Int32, numbers)
    grid.sorted_buckets = Table(Int32, sorted_buckets)
    if broad_phase.file_boxes(grid, Table(Box, boxes), smallest, largest, least_cell) == count:
        return grid, Table(Item), Table(Node)
    unusual = np.flatnonzero(buckets == UNUSUAL)
    items, nodes = build_tree(boxes[unusual, 0], boxes[unusual, 1])
    items.memory["number"] = unusual[items.memory["number"]]
    return grid, items, nodes


def _grid_search(boxes: Floats) -> Callable[[Table[int]], int]:
    """Bin the boxes, and return a function that writes their pairs and counts them."""
    median = median_size(boxes)
    grid, items, nodes = binned(boxes, median * _SMALLEST, median * _LARGEST, least_cell=0.0)
    if not len(items.memory):
        return partial(broad_phase.pairs_in_grid, grid)
    return lambda pairs: broad_phase.pairs_in_tree(
        Table(Box, boxes), grid.buckets, items, nodes, pairs, broad_phase.pairs_in_grid(grid, pairs)
    )
