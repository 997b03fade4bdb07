"""Cells, chunks of 16 x 16 x 16 of them, and reading them. A chunk is an array of block numbers, indexed [x, y, z]."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support.checks import Integers
from voxelcollide.kernels.scene.records import AIR, CHUNK_BITS, CHUNK_SIZE
from voxelcollide.world._blocks.block_type import BlockType

CellTuple: TypeAlias = tuple[int, int, int]  # quicker to make than the `Cell` that users get
CellLike: TypeAlias = Iterable[float]
Cells: TypeAlias = NDArray[np.uint16]
ChunkMap: TypeAlias = Mapping[CellTuple, Cells]  # only chunks that have a block
Window: TypeAlias = tuple[slice, ...]

SHAPE = (CHUNK_SIZE,) * 3
# The largest region of one fill: its bookkeeping takes about half a gigabyte and some seconds.
MAX_FILL_CHUNKS = 1 << 20
# One cell costs a whole chunk, so these take 2 gigabytes.
MAX_SCATTERED_CHUNKS = 1 << 18


def ordered(a: CellTuple, b: CellTuple) -> tuple[CellTuple, CellTuple]:
    return (min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2])), (max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2]))


def size_between(low: CellTuple, high: CellTuple) -> CellTuple:
    return high[0] - low[0] + 1, high[1] - low[1] + 1, high[2] - low[2] + 1


def check_fill_size(low: CellTuple, high: CellTuple) -> None:
    count = math.prod(map(len, _spans(low, high)))
    if count > MAX_FILL_CHUNKS:
        size = " x ".join(f"{side:,}" for side in size_between(low, high))
        raise ValueError(f"a region of {size} cells is too large: it meets {count:,} chunks, over {MAX_FILL_CHUNKS:,}")


def check_scatter_size(count: int) -> None:
    if count > MAX_SCATTERED_CHUNKS:
        raise ValueError(f"cells lie in {count:,} chunks, over the limit of {MAX_SCATTERED_CHUNKS:,} for one call")


def windows(
    low: CellTuple, high: CellTuple, among: ChunkMap | None = None
) -> Iterator[tuple[CellTuple, Window, Window]]:
    """Each chunk that a region meets, with their common part as slices of the chunk and of the region."""
    spans = _spans(low, high)
    keys: Iterable[Any]
    if among is not None and math.prod(map(len, spans)) > len(among):
        keys = [key for key in among if all(map(operator.contains, spans, key))]
    else:
        keys = itertools.product(*spans)
    cuts: list[dict[int, tuple[slice, slice]]] = [{}, {}, {}]
    for key in keys:
        if among is None or key in among:
            for axis, k in enumerate(key):
                if k not in cuts[axis]:
                    cuts[axis][k] = _cut(k * CHUNK_SIZE, low[axis], high[axis])
            inside, outside = zip(cuts[0][key[0]], cuts[1][key[1]], cuts[2][key[2]], strict=True)
            yield key, inside, outside


def read_region(
    chunks: ChunkMap, types: Sequence[BlockType], low: CellTuple, high: CellTuple
) -> tuple[Cells, list[str]]:
    """The cells as indices into a list of the names that occur: air, then the others in order."""
    pieces = [(chunks[key][inside], outside) for key, inside, outside in windows(low, high, among=chunks)]
    used = np.zeros(len(types), np.bool_)
    for piece, _ in pieces:
        used[piece.ravel().astype(np.intp)] = True
    numbers = [AIR, *sorted((np.flatnonzero(used[1:]) + 1).tolist(), key=lambda number: types[number].name)]
    indices = np.zeros(len(used), np.uint16)
    indices[numbers] = np.arange(len(numbers))
    ids = np.zeros(size_between(low, high), np.uint16)
    for piece, outside in pieces:
        ids[outside] = indices.take(piece)
    return ids, [types[number].name for number in numbers]


def count_blocks(chunks: ChunkMap, type_count: int) -> Integers:
    """How many cells hold each number. Air counts as none."""
    total = np.zeros(type_count, np.int64)
    by_array: dict[int, list[Cells]] = {}
    for cells in chunks.values():
        by_array.setdefault(id(cells), []).append(cells)
    for sharers in by_array.values():
        total += len(sharers) * np.bincount(sharers[0].ravel(), minlength=type_count)
    total[AIR] = 0
    return total


def occupied_cells(chunks: ChunkMap) -> Integers:
    found = [np.argwhere(chunks[key]) + np.multiply(key, CHUNK_SIZE) for key in sorted(chunks)]
    return np.concatenate([np.zeros((0, 3), np.int64), *found])


def extent(chunks: ChunkMap) -> tuple[list[int], list[int]]:
    """The lowest and the highest corner around all blocks, of which there must be one."""
    low: list[int] = []
    high: list[int] = []
    for axis in range(3):
        others = tuple({0, 1, 2} - {axis})
        for pick, corner, end in (min, low, 0), (max, high, 1):
            layer = pick(key[axis] for key in chunks)
            arrays = {id(cells): cells for key, cells in chunks.items() if key[axis] == layer}
            filled = np.flatnonzero(np.any([cells.any(axis=others) for cells in arrays.values()], axis=0))
            corner.append(layer * CHUNK_SIZE + int(pick(filled)) + end)
    return low, high


def _spans(low: CellTuple, high: CellTuple) -> list[range]:
    return [range(first >> CHUNK_BITS, (last >> CHUNK_BITS) + 1) for first, last in zip(low, high, strict=True)]


def _cut(start: int, low: int, high: int) -> tuple[slice, slice]:
    first = max(start, low)
    end = min(start + CHUNK_SIZE, high + 1)
    return slice(first - start, end - start), slice(first - low, end - low)
