"""A world's chunks, the hash table by which kernels find them, and changes to both.

An array of cells may serve many chunks, snapshots and running queries, so edits replace arrays. Only writes of single
cells are made in place, and only into an array that such a write made since the scene's generation last changed.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide._support.journal import Step
from voxelcollide.kernels.core import vector
from voxelcollide.kernels.core.vector import NOWHERE, Box, Vec3, encloses, union
from voxelcollide.kernels.runtime import Int32, Table, UInt16, dtype_of, size_of
from voxelcollide.kernels.scene.blocks import BlockKind
from voxelcollide.kernels.scene.editing import clear_slots, place_chunk, rehash, summarize
from voxelcollide.kernels.scene.records import AIR, CHUNK_BITS, CHUNK_SIZE, ChunkSlot, Scene
from voxelcollide.kernels.scene.scattered import Group, plan_writes, write_in_place, write_to_copy
from voxelcollide.world._storage.cells import SHAPE, Cells, CellTuple, ChunkMap, windows

_SHARED = 0  # the generation of an array that is never written
_GROUP_BYTES = size_of(Group)
_COLUMNS_SHAPE = CHUNK_SIZE, CHUNK_SIZE
_NO_COLUMNS = Table(Int32, np.zeros(_COLUMNS_SHAPE, np.int32))


class Pin:
    """While one is alive, someone is reading the chunks without the lock, and an edit leaves them a copy."""


class _Content(NamedTuple):
    """The fields of a `ChunkSlot` that follow from its cells."""

    cells: Table[int]
    columns: Table[int]
    layers: int
    overhangs: int


class Chunks:
    """`arrays` owns the cells that the slots of the scene's hash table point at, and `columns` their bit masks."""

    pinned: Callable[[], Pin | None]

    def __init__(self, scene: Scene) -> None:
        self.arrays: dict[CellTuple, Cells] = {}
        self.columns: dict[CellTuple, Table[int]] = {}
        self.pinned = _unpinned
        self._scene = scene
        self._slots = _empty_table(0)
        self._taken = 0  # no fewer than the slots that hold a key
        self._bounds = NOWHERE
        self._frozen: ChunkMap | None = None
        self._uniform: dict[int, Cells] = {}  # the one array of each chunk of a single block
        self._revisions: dict[CellTuple, int] = {}  # empty until someone asks
        self._listed_revision = 0  # up to which `_revisions` is right
        scene.assign(chunks=self._slots, block_bounds=NOWHERE, generation=_SHARED + 1)

    def pin(self) -> Pin:
        pin = self.pinned() or Pin()
        self.pinned = weakref.ref(pin)
        return pin

    def frozen(self) -> ChunkMap:
        """The chunks as they are now, for good. Until the next edit, each call gives the same mapping."""
        if self._frozen is None:
            self._scene.generation += 1
            self._frozen = self.arrays.copy()
        return self._frozen

    def revisions(self) -> dict[CellTuple, int]:
        if not self._revisions:
            self._listed_revision = -1
            self._revisions = dict.fromkeys(self.arrays, 0)
        slots = self._slots.memory
        written = slots[(slots["revision"] > self._listed_revision) & (slots["layers"] > 0)]
        self._revisions.update(zip(map(tuple, written["key"].tolist()), written["revision"].tolist(), strict=True))
        self._listed_revision = self._scene.revision
        return self._revisions.copy()

    def compact(self, cells: Cells) -> Cells | None:
        """None for a chunk of air, and the shared array for a chunk of any one block."""
        first = cells.item(0)
        if first != cells.item(-1) or (cells != first).any():
            return cells
        return None if first == AIR else self._uniform.setdefault(first, cells.view())

    def plan(self, edit: ChunkEdit, kinds: Table[BlockKind], revision: int) -> Step:
        added = [key for key in edit.changed if key not in self.arrays]
        arrays, columns = self.arrays, self.columns
        slots = self._slots
        taken = self._taken + len(added)
        generation = self._scene.generation
        if is_pinned := self.pinned() is not None:
            arrays, columns = arrays.copy(), columns.copy()
            generation += 1
        if is_pinned or 2 * taken > len(slots):
            taken = len(arrays) + len(added)
            slots = _empty_table(taken)
            rehash(self._slots, slots)
        bounds = _extended(self._bounds, added)
        distinct = {id(cells): cells for cells in edit.changed.values()}
        masks = _empty_masks(len(distinct))
        contents = {key: _content(cells, masks[index], kinds) for index, (key, cells) in enumerate(distinct.items())}

        def apply() -> None:
            if slots is not self._slots or bounds is not self._bounds:
                self._scene.assign(chunks=slots, block_bounds=bounds, generation=generation)
            self.arrays, self.columns = arrays, columns
            self._slots = slots
            self._taken = taken
            self._bounds = bounds
            self.pinned = _unpinned
            self._frozen = None
            for key, cells in edit.changed.items():
                owner = generation if cells is edit.own_arrays.get(key) else _SHARED
                content = contents[id(cells)]
                place_chunk(slots, vector.Cell(*key), *content, revision, owner)
                if cells is None:
                    arrays.pop(key, None)
                    columns.pop(key, None)
                    self._revisions.pop(key, None)
                else:
                    arrays[key], columns[key] = cells, content.columns
                    if self._revisions:
                        self._revisions[key] = revision

        return apply


class ChunkEdit:
    """New arrays for some chunks. Nothing else is touched. Each change builds on those before it."""

    def __init__(self, chunks: Chunks, scene: Scene) -> None:
        self.changed: dict[CellTuple, Cells | None] = {}
        self.own_arrays: dict[CellTuple, Cells] = {}  # which may later be written in place
        self.in_place: Callable[[int, int], None] | None = None  # more writes, for a revision and an `edit_count`
        self._chunks, self._scene = chunks, scene

    def set(self, cell: CellTuple, number: int) -> None:
        """For one cell, it is quicker than `scatter`."""
        x, y, z = cell
        key = x >> CHUNK_BITS, y >> CHUNK_BITS, z >> CHUNK_BITS
        cells = self.own_arrays[key] = self.copy_of(key)
        cells[x % CHUNK_SIZE, y % CHUNK_SIZE, z % CHUNK_SIZE] = number
        self.put(key, cells)

    def scatter(self, places: ArrayLike, numbers: Cells, check_count: Callable[[int], None]) -> None:
        """Write (N, 3) cells in order. `check_count` is given the number of chunks that need a new array.

        It must be the only change of its edit.
        """
        writes, is_pinned = Table(Int32, np.empty(len(numbers), np.int32)), self._chunks.pinned() is not None
        table = Table(vector.Cell, np.ascontiguousarray(places, np.int64))
        in_place, to_copy = plan_writes(self._scene, table, Table(UInt16, numbers), is_pinned, writes)
        if in_place:
            self.in_place = partial(write_in_place, self._scene, Table(Group, in_place), writes)
        check_count(len(to_copy) // _GROUP_BYTES)
        for (x, y, z), start, end in Table(Group, to_copy) if to_copy else ():
            cells = self.own_arrays[x, y, z] = self.copy_of((x, y, z))
            write_to_copy(writes, start, end, Table(UInt16, cells))
            self.put((x, y, z), cells)

    def fill(self, low: CellTuple, high: CellTuple, number: int) -> None:
        """Chunks that start alike and are cut alike end up sharing their cells, so a large flat fill is cheap.

        It must be the first change of its edit.
        """
        made: dict[Any, Cells | None] = {}
        for key, inside, _ in windows(low, high, among=self._chunks.arrays if number == AIR else None):
            old = self._chunks.arrays.get(key)
            recipe = (id(old), *[(part.start, part.stop) for part in inside])
            if recipe not in made:
                cells = self.copy_of(key)
                cells[inside] = number
                made[recipe] = self._settled(old, cells)
            if made[recipe] is not old:
                self.changed[key] = made[recipe]

    def write(self, low: CellTuple, ids: NDArray[Any], numbers: Cells, skip_air: bool) -> None:
        high = low[0] + ids.shape[0] - 1, low[1] + ids.shape[1] - 1, low[2] + ids.shape[2] - 1
        for key, inside, outside in windows(low, high):
            incoming = numbers.take(ids[outside])
            if self.exists(key) or incoming.any():
                cells = self.copy_of(key)
                np.copyto(cells[inside], incoming, where=incoming != AIR if skip_air else True)
                self.put(key, cells)

    def replace_all(self, chunks: ChunkMap) -> None:
        old = self._chunks.arrays
        self.changed = dict.fromkeys(old.keys() - chunks.keys())
        self.changed.update((key, cells) for key, cells in chunks.items() if old.get(key) is not cells)

    def exists(self, key: CellTuple) -> bool:
        return self.cells_of(key) is not None

    def cells_of(self, key: CellTuple) -> Cells | None:
        """With the changes so far. The caller must not write to the array."""
        return self.changed[key] if key in self.changed else self._chunks.arrays.get(key)

    def copy_of(self, key: CellTuple) -> Cells:
        cells = self.cells_of(key)
        return np.zeros(SHAPE, np.uint16) if cells is None else cells.copy()

    def put(self, key: CellTuple, cells: Cells) -> None:
        """Replace a chunk's cells. The caller must not write to the array afterwards."""
        old = self._chunks.arrays.get(key)
        if (new := self._settled(old, cells)) is old:
            self.changed.pop(key, None)
        else:
            self.changed[key] = new

    def _settled(self, old: Cells | None, cells: Cells) -> Cells | None:
        """What the chunk is to hold: `old` itself, if nothing changes."""
        return old if old is not None and np.array_equal(old, cells) else self._chunks.compact(cells)


def _unpinned() -> None:
    return None


def _empty_table(chunk_count: int) -> Table[ChunkSlot]:
    slots = Table(ChunkSlot, np.zeros(1 << (3 * chunk_count + 15).bit_length(), dtype_of(ChunkSlot)))
    clear_slots(slots, _NO_COLUMNS)
    return slots


def _empty_masks(count: int) -> NDArray[np.int32]:
    """In one piece, with each row along Z in one cache line. A crowd reads them all over the world."""
    memory = np.empty((count * CHUNK_SIZE + 1) * CHUNK_SIZE, np.int32)
    start = -memory.ctypes.data // memory.itemsize % CHUNK_SIZE
    return memory[start : start - CHUNK_SIZE].reshape(count, *_COLUMNS_SHAPE)


def box_around(keys: Iterable[CellTuple]) -> Box:
    """The box around one chunk or more."""
    axes = list(zip(*keys, strict=True))
    low, high = (Vec3(*map(pick, axes)) * CHUNK_SIZE for pick in (min, max))
    return Box(low, high + (CHUNK_SIZE,) * 3)


def _extended(bounds: Box, keys: list[CellTuple]) -> Box:
    if not keys:
        return bounds
    added = box_around(keys)
    return bounds if encloses(bounds, added) else union(bounds, added)


def _content(cells: Cells | None, masks: NDArray[np.int32], kinds: Table[BlockKind]) -> _Content:
    if cells is None:
        return _Content(Table(UInt16), _NO_COLUMNS, 0, 0)
    table, columns = Table(UInt16, cells), Table(Int32, masks)
    return _Content(table, columns, *summarize(kinds, table, columns))
