"""The grid broad phase."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, Protocol, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers
from voxelcollide._support.threads import LIGHT_SHARE, in_parts
from voxelcollide.kernels.core.vector import Box, Vec3
from voxelcollide.kernels.geometry import broad_phase
from voxelcollide.kernels.geometry.broad_phase import EXTRA_BUCKETS, MAX_PAIRS, MIN_BUCKETS, WINDOW, Grid, IndexPair
from voxelcollide.kernels.geometry.bvh import Item, Node
from voxelcollide.kernels.runtime import Int32, Table

Method: TypeAlias = Literal["grid", "brute_force"]
METHODS = get_args(Method)
_SAMPLES = 128
# The usual boxes are within these multiples of the median size. Larger ones would coarsen the grid, and far smaller
# ones could crowd a cell without touching.
_SMALLEST, _LARGEST = 1 / 8, 2.0
_FEW = 64  # for up to this many boxes, testing every pair is quicker than making a grid
_LEAST_BATCH = 1 << 12  # candidates

_Search = Callable[[int, int, Table[int]], tuple[int, int]]


class Scratch:
    """Arrays that serve one search after another. Fresh memory would add a third to each, in page faults."""

    def __init__(self) -> None:
        self._arrays: dict[str, NDArray[Any]] = {}

    def array(self, name: str, count: int, dtype: DTypeLike = np.int64) -> NDArray[Any]:
        """An uninitialized array, which is valid until its name is asked for again."""
        if name not in self._arrays or not count <= len(self._arrays[name]) <= 4 * count + _LEAST_BATCH:
            self._arrays[name] = np.empty(count + count // 4, dtype)
        return self._arrays[name][:count]

    def zeros(self, name: str, count: int, dtype: DTypeLike) -> NDArray[Any]:
        array = self.array(name, count, dtype)
        array.view(np.uint8).fill(0)  # which is one memset
        return array


class BoxSet(Protocol):
    """Things that have boxes. The grid never needs all the boxes at once, so a crowd need not write them out."""

    def __len__(self) -> int: ...

    def boxes(self, stride: int = 1) -> Floats:
        """The (N, 2, 3) corners of every box, or of every so many."""

    def size_samples(self) -> Floats:
        """Boxes among which every size occurs."""

    def write_entries(self, grid: Grid, part: slice) -> None:
        """Write some of the grid's entries."""

    def narrow_phase(self, candidates: Integers) -> tuple[Integers, int]:
        """The wanted pairs, in the same order, and how many of the candidates touch."""


class PlainBoxes:
    """The `BoxSet` of an (N, 2, 3) array."""

    def __init__(self, corners: Floats) -> None:
        self._corners = corners

    def __len__(self) -> int:
        return len(self._corners)

    def boxes(self, stride: int = 1) -> Floats:
        return self._corners[::stride]

    def size_samples(self) -> Floats:
        return self._corners

    def write_entries(self, grid: Grid, part: slice) -> None:
        broad_phase.hash_boxes(grid, Table(Box, self._corners[part]), entries_of(grid, part))

    def narrow_phase(self, candidates: Integers) -> tuple[Integers, int]:
        count = broad_phase.keep_touching(Table(Box, self._corners), Table(int, candidates))
        return candidates[:count], count


def overlapping_pairs(mins: ArrayLike, maxs: ArrayLike, *, method: Method = "grid") -> Integers:
    """The (K, 2) indices of the boxes that overlap or touch: each pair once, the lower index first, sorted.

    `mins` and `maxs` are (N, 3) corners. `method="brute_force"` tests every pair, as a reference. More than 16,777,216
    pairs are refused.
    """
    return pairs_among(PlainBoxes(np.stack(checks.boxes(mins, maxs), axis=1)), method, Scratch())


def pairs_among(things: BoxSet, method: Method, scratch: Scratch, threads: int = 1) -> Integers:
    """The sorted (K, 2) pairs that `things.narrow_phase` keeps."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}")
    if len(things) < 2:
        return np.zeros((0, 2), np.int64)
    batches: list[Integers] = []
    touching: list[int] = []

    def run(search: _Search, part: slice) -> None:
        first = part.start
        while first < part.stop:
            candidates = np.empty(len(things) + max(part.stop - part.start, _LEAST_BATCH), np.int64)
            first, count = search(first, part.stop, Table(int, candidates))
            candidates[:count].sort()  # which also lets the narrow phase read half of its rows in order
            kept, count = things.narrow_phase(candidates[:count])
            batches.append(kept.copy())
            touching.append(count)
            check_pair_count(sum(touching))

    for search, count in _searches(things, method, scratch, threads):
        in_parts(partial(run, search), count, threads, LIGHT_SHARE)
    packed = batches[0] if len(batches) == 1 else np.sort(np.concatenate(batches))
    pairs = np.empty((len(packed), 2), np.int64)
    broad_phase.unpack_all(Table(int, packed), Table(IndexPair, pairs))
    return pairs


def check_pair_count(count: int) -> None:
    if count > MAX_PAIRS:
        raise ValueError(
            f"more than {MAX_PAIRS:,} pairs of boxes overlap, which is the limit; are they piled on one spot?"
        )


def median_size(things: BoxSet) -> Vec3:
    sample = things.boxes(stride=len(things) // _SAMPLES | 1)
    return Vec3(*np.sort(sample[:, 1] - sample[:, 0], axis=0)[len(sample) // 2].tolist())


def grid_of(
    things: BoxSet,
    smallest: Vec3,
    largest: Vec3,
    scratch: Scratch,
    *,
    least_cell: float = 0.0,
    buckets_per_box: int = 2,
    threads: int = 1,
) -> Grid:
    """A grid of the boxes between two sizes."""
    count = len(things)
    bucket_count = max(1 << (buckets_per_box * count - 1).bit_length(), MIN_BUCKETS)
    grid = Grid().assign(
        smallest=smallest,
        largest=largest,
        entries=Table(int, scratch.array("entries", count)),
        starts=Table(Int32, scratch.zeros("starts", bucket_count + EXTRA_BUCKETS, np.int32)),
        numbers=Table(Int32, scratch.array("numbers", count, np.int32)),
        sorted_entries=Table(int, scratch.array("sorted entries", count + WINDOW)),
    )
    broad_phase.lay_out(grid, Table(Box, things.size_samples()), least_cell)
    in_parts(partial(things.write_entries, grid), count, threads, LIGHT_SHARE)
    broad_phase.sort_entries(grid)
    return grid


def entries_of(grid: Grid, part: slice) -> Table[int]:
    return Table(int, np.frombuffer(grid.entries.memory, np.int64)[part])


def numbers_of(grid: Grid) -> Integers:
    """The index of the box at each place."""
    return np.frombuffer(grid.numbers.memory, np.int32)


def tree_of_unusual(grid: Grid, boxes: Floats) -> tuple[Table[Item], Table[Node]]:
    unusual = numbers_of(grid)[grid.count :]
    if not len(unusual):
        return Table(Item), Table(Node)
    items, nodes = build_tree(boxes[unusual, 0], boxes[unusual, 1])
    items.memory["number"] = unusual[items.memory["number"]]
    return items, nodes


def _searches(things: BoxSet, method: Method, scratch: Scratch, threads: int) -> list[tuple[_Search, int]]:
    """Searches that together list every candidate, each with the number of boxes that it goes through."""
    if method == "brute_force" or len(things) <= _FEW:
        return [(partial(broad_phase.pairs_by_brute_force, Table(Box, things.boxes())), len(things))]
    median = median_size(things)
    grid = grid_of(things, median * _SMALLEST, median * _LARGEST, scratch, threads=threads)
    searches: list[tuple[_Search, int]] = [(partial(broad_phase.pairs_in_grid, grid), grid.count)]
    if grid.count < len(things):
        boxes = things.boxes()
        tree = tree_of_unusual(grid, boxes)
        searches.append((partial(broad_phase.pairs_in_tree, grid, Table(Box, boxes), *tree), len(things)))
    return searches
