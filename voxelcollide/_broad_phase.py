"""The grid broad phase."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import _checks
from voxelcollide._checks import Floats, Integers
from voxelcollide._mesh import build_tree
from voxelcollide.kernels import broad_phase
from voxelcollide.kernels.broad_phase import INDEX_BITS, INDEX_MASK, MAX_PAIRS, MIN_BUCKETS, UNUSUAL, Grid
from voxelcollide.kernels.runtime import size_of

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
    packed = packed_pairs(np.stack(_checks.boxes(mins, maxs), axis=1), method)
    return np.stack([packed >> INDEX_BITS, packed & INDEX_MASK], axis=1)


def packed_pairs(boxes: Floats, method: str) -> Integers:
    """The sorted pairs among (N, 2, 3) boxes, each as one integer."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}")
    if len(boxes) < 2:
        return np.zeros(0, np.int64)
    search = _grid_search(boxes) if method == "grid" else lambda pairs: broad_phase.pairs_by_brute_force(boxes, pairs)
    pairs = np.empty(2 * len(boxes), np.int64)
    count = search(pairs)
    if count > MAX_PAIRS:
        raise ValueError(
            f"more than {MAX_PAIRS:,} pairs of boxes overlap, which is the limit; are they piled on one spot?"
        )
    if count >= len(pairs):
        pairs = np.empty(count + 1, np.int64)
        search(pairs)
    pairs[:count].sort()
    return pairs[:count]


def _grid_search(boxes: Floats) -> Callable[[Integers], int]:
    """File the boxes, and return a function that writes their pairs and counts them."""
    count, sample = len(boxes), boxes[:: len(boxes) // _SAMPLES | 1]
    median = np.sort(sample[:, 1] - sample[:, 0], axis=0)[len(sample) // 2]
    starts = np.empty(max(1 << (_BUCKETS_PER_BOX * count - 1).bit_length(), MIN_BUCKETS) + 4, np.int32)
    buckets, numbers, sorted_buckets = np.empty((3, count), np.int32)
    grid, tables = bytearray(size_of(Grid)), (buckets, starts, np.empty_like(boxes), numbers, sorted_buckets)
    broad_phase.set_up(grid, *tables)
    usual = broad_phase.file_boxes(grid, boxes, tuple(median * _SMALLEST), tuple(median * _LARGEST))
    tree = None
    if usual < count:
        unusual = np.flatnonzero(buckets == UNUSUAL)
        tree = build_tree(boxes[unusual, 0], boxes[unusual, 1])
        tree[0]["number"] = unusual[tree[0]["number"]]

    def search(pairs: Integers) -> int:
        found = broad_phase.pairs_in_grid(grid, pairs)
        return broad_phase.pairs_in_tree(boxes, tables[0], *tree, pairs, found) if tree else found

    return search
