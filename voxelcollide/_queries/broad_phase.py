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
    if count > MAX_PAIRS:
        raise ValueError(
            f"more than {MAX_PAIRS:,} pairs of boxes overlap, which is the limit; are they piled on one spot?"
        )
    if count >= len(pairs):
        pairs = np.empty(count + 1, np.int64)
        search(Table(int, pairs))
    pairs[:count].sort()
    return pairs[:count]


def _grid_search(boxes: Floats) -> Callable[[Table[int]], int]:
    """File the boxes, and return a function that writes their pairs and counts them."""
    count, sample = len(boxes), boxes[:: len(boxes) // _SAMPLES | 1]
    median = np.sort(sample[:, 1] - sample[:, 0], axis=0)[len(sample) // 2]
    starts = np.empty(max(1 << (_BUCKETS_PER_BOX * count - 1).bit_length(), MIN_BUCKETS) + 4, np.int32)
    buckets, numbers, sorted_buckets = np.empty((3, count), np.int32)
    grid, table = Grid(), Table(Box, boxes)
    grid.buckets, grid.starts, grid.boxes = (
        Table(Int32, buckets),
        Table(Int32, starts),
        Table(Box, np.empty_like(boxes)),
    )
    grid.numbers, grid.sorted_buckets = Table(Int32, numbers), Table(Int32, sorted_buckets)
    usual = broad_phase.file_boxes(grid, table, Vec3(*median * _SMALLEST), Vec3(*median * _LARGEST))
    if usual == count:
        return partial(broad_phase.pairs_in_grid, grid)
    unusual = np.flatnonzero(buckets == UNUSUAL)
    items, nodes = build_tree(boxes[unusual, 0], boxes[unusual, 1])
    items.memory["number"] = unusual[items.memory["number"]]
    return lambda pairs: broad_phase.pairs_in_tree(
        table, grid.buckets, items, nodes, pairs, broad_phase.pairs_in_grid(grid, pairs)
    )
