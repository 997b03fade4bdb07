"""The entities in memory: an array for each column, with a row for each entity, by ascending id."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from voxelcollide import AABB, ConvexShape
from voxelcollide._shapes.convex import record_of
from voxelcollide._support.checks import Floats, Integers
from voxelcollide._support.fields import places_in
from voxelcollide.kernels.character.fields import CRAWLING
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.core.vector import Box
from voxelcollide.kernels.entities.crowd import find_rows, gather, list_rows, read_bounds
from voxelcollide.kernels.entities.fields import ALIVE, ASLEEP, NONE, Crowd
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.navigation.guide import Guide
from voxelcollide.kernels.runtime import Native, Table, dtype_of, helper, inline, native, quick_kernel, scratch, size_of
from voxelcollide.kernels.runtime.memory import layout_of
from voxelcollide.world._character.profile import TICK_SECONDS, Profile, body_box, tuning_of
from voxelcollide.world._character.roster import no_entity
from voxelcollide.world._entities.ids import Ids, id_array

Value = TypeVar("Value", bound=Hashable)

PLACES = places_in(Crowd)
ROW_TYPES: dict[str, Any] = {name: layout_of(Crowd).fields[name].layout.hint for name in Crowd.declared}


class Catalog(Generic[Value]):
    """Values that entities share, each stored once, as one or more kernel rows. Entities hold the first's index.

    It only grows, and a value that no entity holds does no harm, so adding one needs no journal.
    """

    def __init__(self, row: Any, pack: Callable[[Value], bytes]) -> None:
        self.rows: Table[Any] = Table(row, bytearray())
        self.values: dict[int, Value] = {}  # which own what their rows point at
        self._indices: dict[Value, int] = {}
        self._pack = pack
        self._used = 0  # bytes

    def index_of(self, value: Value) -> int:
        if value not in self._indices:
            packed = self._pack(value)
            start = self._used
            if start + len(packed) > len(self.rows.memory):
                self.rows = Table(self.rows.row, self.rows.memory + bytes(start + len(packed)))
            self._used += len(packed)
            memoryview(self.rows.memory)[start : self._used] = packed
            index = start // size_of(self.rows.row)
            self.values[index] = value
            self._indices[value] = index
        return self._indices[value]

    def used_by(self, column: Integers) -> dict[int, Value]:
        used = np.flatnonzero(np.bincount(column - NONE)[1:]).tolist() if self.values else []
        return {index: self.values[index] for index in used}

    def renumbered(self, column: Integers, values: dict[int, Value]) -> Integers:
        """A column of indices into `values`, as indices into this catalog."""
        if not values:
            return column
        used, inverse = np.unique(column, return_inverse=True)
        indices = np.array([NONE if old == NONE else self.index_of(values[old]) for old in used.tolist()], np.int64)
        return indices[inverse]


class Catalogs(NamedTuple):
    shapes: Catalog[ConvexShape | Profile]
    tunings: Catalog[Profile]
    guides: Catalog[Guide]
    templates: dict[Any, bytes]  # by components: the words of a new row that has them


class Rows(NamedTuple):
    """A copy of the living rows, and the values that they refer to."""

    arrays: dict[str, NDArray[Any]]
    shapes: dict[int, ConvexShape | Profile]
    profiles: dict[int, Profile]
    guides: dict[int, Guide]
    tick_seconds: float


class ColumnWords(NamedTuple):
    """The memory of one column."""

    words: Table[int]
    stride: int


class Columns(Native):
    """The arrays, which `Crowd` declares. The rows from `count` on mean nothing."""

    record: Crowd  # its catalogs are as `crowd` last saw them
    shapes: Catalog[ConvexShape | Profile]
    tunings: Catalog[Profile]
    templates: dict[Any, bytes]
    _layout: bytes  # the `ColumnWords` of each column; empty until they are needed

    if TYPE_CHECKING:

        def __getattr__(self, column: str) -> NDArray[Any]: ...

    def __init__(self, arrays: dict[str, NDArray[Any]], count: int, catalogs: Catalogs, tick_seconds: float) -> None:
        vars(self).update(arrays)
        self.arrays = arrays
        self.catalogs = catalogs
        self.shapes, self.tunings, self.guides, self.templates = catalogs
        self.tick_seconds = tick_seconds
        self.tick_length = tick_seconds / TICK_SECONDS
        self.record = Crowd().assign(**{name: Table(ROW_TYPES[name], array) for name, array in arrays.items()})
        self.record.assign(walker_words=Table(int, words(self.walkers)), tick_length=self.tick_length, count=count)
        self._layout = b""
        self._shown: tuple[object, ...] = ()

    @property
    @native
    def count(self) -> int:
        return self.record.count

    @count.setter
    def count(self, count: int) -> None:
        self.record.count = count

    def crowd(self) -> Crowd:
        """The columns as kernels see them."""
        shown = self.shapes.rows, self.tunings.rows, self.guides.rows
        if shown != self._shown:
            shapes, tunings, guides = shown
            self.record.assign(shapes=shapes, tunings=tunings, guides=guides)
            self._shown = shown
        return self.record

    def with_arrays(self, arrays: dict[str, NDArray[Any]], catalogs: Catalogs | None = None) -> Columns:
        """Columns that share the other arrays with these."""
        return Columns(self.arrays | arrays, self.count, catalogs or self.catalogs, self.tick_seconds)

    def rows_of(self, ids: Ids, name: str = "ids") -> Integers:
        wanted = id_array(ids, name)
        rows = np.empty(len(wanted), np.int64)
        missing = find_rows(self.crowd(), Table(int, wanted), Table(int, rows))
        if missing != NONE:
            raise no_entity(wanted[missing], name)
        return rows

    def ids_of(self, rows: Integers) -> Integers:
        ids = np.empty_like(rows)
        gather(Table(int, self.ids), Table(int, rows), Table(int, ids))
        return ids

    def rows_with(self, flags: int, without: int = 0) -> Integers:
        rows = np.empty(self.count, np.int64)
        return rows[: list_rows(self.crowd(), 0, self.count, flags, without, Table(int, rows))]

    def bounds_of(self, rows: Integers) -> Floats:
        boxes = np.empty((len(rows), 2, 3))
        read_bounds(self.crowd(), Table(int, rows), Table(Box, boxes))
        return boxes

    def wake(self, rows: Integers | slice) -> None:
        self.flags[rows] &= ~ASLEEP

    def with_room(self, added: int) -> Columns:
        """These columns, or larger ones, with `added` rows of defaults after the last."""
        rows = slice(self.count, self.count + added)
        if rows.stop > len(self.ids):
            columns = self.with_arrays(
                _allocated({name: a[: self.count] for name, a in self.arrays.items()}, rows.stop)
            )
        else:
            columns = self
            for array in self.arrays.values():
                words(array)[rows] = 0
        for place in _PRESET:
            place.write(columns.arrays, rows, place.field.default)
        return columns

    def _lay_out(self) -> None:
        layout = Table(ColumnWords, bytearray(len(self.arrays) * size_of(ColumnWords)))
        for index, name in enumerate(ROW_TYPES):
            column = words(self.arrays[name])
            layout[index] = ColumnWords(Table(int, column), column.shape[1])
        self._layout = bytes(layout)

    def export(self) -> Rows:
        rows = self.rows_with(ALIVE)
        arrays = {
            name: words(array)[rows].view(array.dtype).reshape(len(rows), *array.shape[1:])
            for name, array in self.arrays.items()
        }
        arrays["flags"] &= ~ASLEEP
        return Rows(
            arrays,
            self.shapes.used_by(arrays["colliders"]),
            self.tunings.used_by(arrays["profiles"]),
            self.guides.used_by(arrays["followed"]),
            self.tick_seconds,
        )


@inline
def layout_in(columns: Columns) -> Table[ColumnWords]:
    if len(columns._layout) == 0:
        columns._lay_out()
    return Table(ColumnWords, columns._layout)


@quick_kernel
def read_rows(columns: Columns, rows: Table[int]) -> bytes:
    """For each, the words of all columns."""
    found, layout, place = scratch(int, len(rows) * _ROW_WORDS), layout_in(columns), 0
    for row in rows:
        for column, stride in layout:
            for word in column.part(row * stride, stride):
                found[place] = word
                place += 1
    return bytes(found)


@helper
def write_row(layout: Table[ColumnWords], row: int, given: Table[int], masks: Table[int]) -> None:
    """Write the bits of a row that are set in `masks`. Both tables are as `read_rows` gives them."""
    place = 0
    for column, stride in layout:
        words, new, chosen = column.part(row * stride, stride), given.part(place, stride), masks.part(place, stride)
        for word in range(stride):
            words[word] = words[word] & ~chosen[word] | new[word] & chosen[word]
        place += stride


@helper
def pack(columns: Columns) -> None:
    """Move the living rows together, in place."""
    layout, crowd = layout_in(columns), columns.record
    rows = scratch(int, crowd.count)
    count = list_rows(crowd, 0, crowd.count, ALIVE, 0, rows)
    for column, stride in layout:
        for row in range(count):
            for word in range(stride if rows[row] != row else 0):
                column[row * stride + word] = column[rows[row] * stride + word]
    crowd.count = count


_ROW_WORDS = sum(map(size_of, ROW_TYPES.values())) // size_of(int)
FLAGS_WORD = list(ROW_TYPES).index("flags")  # the columns before it are one word wide
NO_BITS, ALL_BITS = bytes(8 * _ROW_WORDS), b"\xff" * 8 * _ROW_WORDS
_PRESET = [place for place in PLACES.values() if place.field.default]


def bits_of(*roles: str) -> bytes:
    """The words of a row in which only the bits of the fields of these roles are set."""
    arrays = {name: np.zeros(1, dtype_of(row)) for name, row in ROW_TYPES.items()}
    for place in PLACES.values():
        if place.field.role in roles:
            part = place.part_of(arrays)
            part.view(f"i{part.itemsize}")[...] |= place.mask or -1
    return b"".join(words(array).tobytes() for array in arrays.values())


def imported(rows: Rows) -> Columns:
    """New columns that hold a copy of what `export` gave."""
    count = len(rows.arrays.get("ids", ()))
    tunings = Catalog[Profile](Tuning, lambda profile: bytes(tuning_of(profile)))
    catalogs = Catalogs(Catalog(Convex, _pack_collider), tunings, Catalog(Guide, bytes), {})
    columns = Columns(_allocated(rows.arrays, count), count, catalogs, rows.tick_seconds)
    columns.wake(slice(0, count))
    columns.colliders[:count] = columns.shapes.renumbered(columns.colliders[:count], rows.shapes)
    columns.profiles[:count] = tunings.renumbered(columns.profiles[:count], rows.profiles)
    columns.followed[:count] = columns.guides.renumbered(columns.followed[:count], rows.guides)
    return columns


def words(column: NDArray[Any]) -> NDArray[np.int64]:
    """Rows as plain words. numpy copies records field by field, slowly, and leaves their padding undefined."""
    width = column.itemsize // 8 * (column.shape[1] if column.ndim > 1 else 1)
    return column.view(np.int64).reshape(len(column), width)


def _allocated(arrays: dict[str, NDArray[Any]], count: int) -> dict[str, NDArray[Any]]:
    """With an eighth to spare. Rows are wide, so doubling would waste far more than the copies cost."""
    capacity = count + count // 8 + 16
    fresh = {name: np.zeros(capacity, dtype_of(row)) for name, row in ROW_TYPES.items()}
    for name, array in arrays.items():
        words(fresh[name])[: len(array)] = words(array)
    return fresh


def _pack_collider(collider: ConvexShape | Profile) -> bytes:
    if isinstance(collider, ConvexShape):
        return bytes(record_of(collider))
    return b"".join(bytes(record_of(AABB(*body_box(collider, pose)))) for pose in range(CRAWLING + 1))
