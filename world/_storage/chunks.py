"""Sparse storage of block numbers, in chunks of 16 x 16 x 16 cells."""

from __future__ import annotations

import itertools
import math
import operator
import reprlib
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.core.vector import NOWHERE
from voxelcollide.kernels.runtime import Table, UInt16, dtype_of
from voxelcollide.kernels.scene.records import AIR, CHUNK_BITS, CHUNK_SIZE, ChunkSlot, Scene, place_chunk
from voxelcollide.kernels.scene.records import Cell as KernelCell
from voxelcollide.world._storage.palette import Palette

Cell: TypeAlias = tuple[int, int, int]
CellLike: TypeAlias = Iterable[float]
Cells: TypeAlias = NDArray[np.uint16]
Window: TypeAlias = tuple[slice, ...]

SHAPE = (CHUNK_SIZE,) * 3
# The largest region of one fill: its bookkeeping takes about half a gigabyte and some seconds.
MAX_FILL_CHUNKS = 1 << 20
_LIMIT = int(MAX_COORDINATE)
_MASK = CHUNK_SIZE - 1


def check_cell(value: Any, name: str) -> Cell:
    """Three whole numbers. Floats are accepted if they are whole, since other libraries' vectors hold floats."""
    try:
        x, y, z = value
        if not (type(x) is type(y) is type(z) is int):
            x, y, z = map(_whole, (x, y, z))
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        advice = "math.floor finds the cell of a point"
        raise kind(f"{name} must be three whole numbers, not {reprlib.repr(value)}; {advice}") from None
    if not (-_LIMIT <= x < _LIMIT and -_LIMIT <= y < _LIMIT and -_LIMIT <= z < _LIMIT):
        raise ValueError(f"{name} must lie within ±{_LIMIT:,}, not {(x, y, z)}")
    return x, y, z


def _whole(value: Any) -> int:
    if math.floor(value) != value:
        raise ValueError(value)
    return int(value)


def ordered(a: Cell, b: Cell) -> tuple[Cell, Cell]:
    return (min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2])), (max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2]))


def size_between(low: Cell, high: Cell) -> Cell:
    return high[0] - low[0] + 1, high[1] - low[1] + 1, high[2] - low[2] + 1


class Chunks:
    """Holds only chunks that have a block. A read-only array may serve many chunks, and is copied before a write."""

    def __init__(self, scene: Scene, palette: Palette) -> None:
        self.cells: dict[Cell, Cells] = {}
        self.revisions: dict[Cell, int] = {}
        self.revision = 0
        self._scene, self._palette = scene, palette
        self._uniform: dict[int, Cells] = {}
        self._low, self._high = list(NOWHERE.low), list(NOWHERE.high)  # the keys of all chunks there have been
        scene.block_bounds = NOWHERE
        self._make_table()

    def get(self, cell: Cell) -> int:
        x, y, z = cell
        cells = self.cells.get((x >> CHUNK_BITS, y >> CHUNK_BITS, z >> CHUNK_BITS))
        return AIR if cells is None else cells.item(x & _MASK, y & _MASK, z & _MASK)

    def set(self, cell: Cell, number: int) -> None:
        if self.get(cell) == number:
            return
        x, y, z = cell
        key = x >> CHUNK_BITS, y >> CHUNK_BITS, z >> CHUNK_BITS
        old = self.cells.get(key)
        cells = old if old is not None and old.flags.writeable else self._copy_of(key)
        cells[x & _MASK, y & _MASK, z & _MASK] = number
        if cells is not old or self._palette.overhangs[number] or (number == AIR and not np.count_nonzero(cells)):
            self.put(key, cells)
        else:
            self._revise(key)

    def fill(self, low: Cell, high: Cell, number: int) -> None:
        """Chunks that start alike and are cut alike end up sharing their cells, so a large flat fill is cheap."""
        made: dict[Any, tuple[Cells | None, Cells | None, bool]] = {}
        for key, inside, _ in self._windows(low, high, existing_only=number == AIR):
            old = self.cells.get(key)
            recipe = (id(old), *[(part.start, part.stop) for part in inside])
            if recipe not in made:
                cells = self._copy_of(key)
                cells[inside] = number
                cells.flags.writeable = False
                shared = old is None or not old.flags.writeable
                outcome = (
                    old,
                    self._compact(cells),
                    self._has_overhang(cells),
                )  # `old` is kept so its id stays its own
                if not shared:
                    self._put_if_changed(key, *outcome)
                    continue
                made[recipe] = outcome
            self._put_if_changed(key, *made[recipe])

    def write(self, low: Cell, ids: NDArray[Any], numbers: Cells, skip_air: bool) -> None:
        high = low[0] + ids.shape[0] - 1, low[1] + ids.shape[1] - 1, low[2] + ids.shape[2] - 1
        for key, inside, outside in self._windows(low, high, existing_only=False):
            old, incoming = self.cells.get(key), numbers.take(ids[outside])
            if old is not None or incoming.any():
                cells = self._copy_of(key)
                np.copyto(cells[inside], incoming, where=incoming != AIR if skip_air else True)
                self._put_if_changed(key, old, self._compact(cells), self._has_overhang(cells))

    def read(self, low: Cell, high: Cell) -> tuple[Cells, list[str]]:
        """The cells as indices into a list of the names that occur: air, then the others in order."""
        pieces = [(self.cells[key][inside], out) for key, inside, out in self._windows(low, high, existing_only=True)]
        types = self._palette.types
        used, indices = np.zeros(len(types), np.bool_), np.zeros(len(types), np.uint16)
        for piece, _ in pieces:
            used[piece.ravel().astype(np.intp)] = True
        numbers = [AIR, *sorted((np.flatnonzero(used[1:]) + 1).tolist(), key=lambda number: types[number].name)]
        indices[numbers] = np.arange(len(numbers))
        ids = np.zeros(size_between(low, high), np.uint16)
        for piece, outside in pieces:
            ids[outside] = indices.take(piece)
        return ids, [types[number].name for number in numbers]

    def counts(self) -> NDArray[np.int64]:
        """How many cells hold each number. Air counts as none."""
        total = np.zeros(len(self._palette.types), np.int64)
        by_array: dict[int, list[Cells]] = {}
        for cells in self.cells.values():
            by_array.setdefault(id(cells), []).append(cells)
        for sharers in by_array.values():
            total += len(sharers) * np.bincount(sharers[0].ravel(), minlength=len(total))
        total[AIR] = 0
        return total

    def occupied(self, keys: Iterable[Cell]) -> NDArray[np.int64]:
        found = [np.argwhere(self.cells[key]) + np.multiply(key, CHUNK_SIZE) for key in keys]
        return np.concatenate([np.zeros((0, 3), np.int64), *found])

    def extent(self) -> tuple[list[int], list[int]]:
        """The lowest and the highest corner around all blocks, of which there must be one."""
        low: list[int] = []
        high: list[int] = []
        for axis in range(3):
            others = tuple({0, 1, 2} - {axis})
            for pick, corner, end in (min, low, 0), (max, high, 1):
                layer = pick(key[axis] for key in self.cells)
                arrays = {id(cells): cells for key, cells in self.cells.items() if key[axis] == layer}
                filled = np.flatnonzero(np.any([cells.any(axis=others) for cells in arrays.values()], axis=0))
                corner.append(layer * CHUNK_SIZE + int(pick(filled)) + end)
        return low, high

    def put(self, key: Cell, cells: Cells) -> None:
        """Replace a chunk's cells, taking the array over."""
        self._place(key, self._compact(cells), self._has_overhang(cells))

    def _put_if_changed(self, key: Cell, old: Cells | None, cells: Cells | None, overhangs: bool) -> None:
        if old is not cells and (old is None or cells is None or not np.array_equal(old, cells)):
            self._place(key, cells, overhangs)

    def _place(self, key: Cell, cells: Cells | None, overhangs: bool) -> None:
        old = self.cells.get(key)  # held until the table no longer points at it, even if Ctrl-C comes between
        self._retired = old
        if cells is not None:
            self.cells[key] = cells
            self._extend_bounds(key)
        self._taken += place_chunk(
            Table(ChunkSlot, self._table), KernelCell(*key), Table(UInt16, b"" if cells is None else cells), overhangs
        )
        self._revise(key)
        if cells is None:
            self.cells.pop(key, None)
            del self.revisions[key]
        if 2 * self._taken > len(self._table):
            self._make_table()

    def _revise(self, key: Cell) -> None:
        self.revision += 1
        self.revisions[key] = self.revision

    def _extend_bounds(self, key: Cell) -> None:
        if any(map(operator.lt, key, self._low)) or any(map(operator.gt, key, self._high)):
            self._low, self._high = list(map(min, key, self._low)), list(map(max, key, self._high))
            corners: Any = [k * CHUNK_SIZE for k in self._low], [(k + 1) * CHUNK_SIZE for k in self._high]
            self._scene.block_bounds = corners

    def _make_table(self) -> None:
        """Size the hash table afresh, which also frees the slots of emptied chunks."""
        table = np.zeros(1 << (3 * len(self.cells) + 15).bit_length(), dtype_of(ChunkSlot))
        if self.cells:
            overhanging = set(map(tuple, self._table["key"][self._table["overhangs"]].tolist()))
            for key, cells in self.cells.items():
                place_chunk(Table(ChunkSlot, table), KernelCell(*key), Table(UInt16, cells), key in overhanging)
        self._scene.chunks = Table(ChunkSlot, table)
        self._table: NDArray[Any] = table
        self._taken = len(self.cells)

    def _copy_of(self, key: Cell) -> Cells:
        return self.cells[key].copy() if key in self.cells else np.zeros(SHAPE, np.uint16)

    def _compact(self, cells: Cells) -> Cells | None:
        """None for a chunk of air, and the shared array for a chunk of any one block."""
        first = cells.item(0)
        if first != cells.item(-1) or (cells != first).any():
            return cells
        if first != AIR and first not in self._uniform:
            cells.flags.writeable = False
            self._uniform[first] = cells
        return self._uniform.get(first)

    def _has_overhang(self, cells: Cells) -> bool:
        return self._scene.has_overhangs and bool(self._palette.overhangs.take(cells).any())

    def _windows(self, low: Cell, high: Cell, existing_only: bool) -> Iterator[tuple[Cell, Window, Window]]:
        """Each chunk that a region meets, with their common part as slices of the chunk and of the region."""
        spans = _spans(low, high)
        keys: Iterable[Any]
        if existing_only and math.prod(map(len, spans)) > len(self.cells):
            keys = [key for key in self.cells if all(map(operator.contains, spans, key))]
        else:
            keys = itertools.product(*spans)
        cuts: list[dict[int, tuple[slice, slice]]] = [{}, {}, {}]
        for key in keys:
            if key in self.cells or not existing_only:
                for axis, k in enumerate(key):
                    if k not in cuts[axis]:
                        cuts[axis][k] = _cut(k * CHUNK_SIZE, low[axis], high[axis])
                inside, outside = zip(cuts[0][key[0]], cuts[1][key[1]], cuts[2][key[2]], strict=True)
                yield key, inside, outside


def check_fill_size(low: Cell, high: Cell) -> None:
    count = math.prod(map(len, _spans(low, high)))
    if count > MAX_FILL_CHUNKS:
        size = " x ".join(f"{side:,}" for side in size_between(low, high))
        raise ValueError(f"a region of {size} cells is too large: it meets {count:,} chunks, over {MAX_FILL_CHUNKS:,}")


def _spans(low: Cell, high: Cell) -> list[range]:
    return [range(first >> CHUNK_BITS, (last >> CHUNK_BITS) + 1) for first, last in zip(low, high, strict=True)]


def _cut(start: int, low: int, high: int) -> tuple[slice, slice]:
    first, end = max(start, low), min(start + CHUNK_SIZE, high + 1)
    return slice(first - start, end - start), slice(first - low, end - low)
