"""The one owner of the entities' memory: an array for each component, with a row for each entity, by ascending id."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide import AABB, ConvexShape
from voxelcollide._queries.broad_phase import Scratch
from voxelcollide._shapes.convex import record_of
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers
from voxelcollide._support.journal import Journal, Step
from voxelcollide.kernels.character.state import CRAWLING, Keys, Tuning, Walker
from voxelcollide.kernels.core.vector import Box, Vec3
from voxelcollide.kernels.entities.crowd import (
    ALIVE,
    ASLEEP,
    FOLLOWING,
    NONE,
    WALKER,
    Anchor,
    Crowd,
    Filter,
    Flight,
    Physics,
    Watch,
    find_rows,
    gather,
    list_rows,
    read_bounds,
)
from voxelcollide.kernels.entities.draft import STEPPED
from voxelcollide.kernels.entities.probes import CrowdIndex
from voxelcollide.kernels.geometry.broad_phase import Grid
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.navigation.guide import Guide
from voxelcollide.kernels.runtime import Table, dtype_of, size_of
from voxelcollide.kernels.scene.records import SolidTree
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._character.profile import Profile, body_box, tuning_of

Value = TypeVar("Value", bound=Hashable)

ROW_TYPES: dict[str, Any] = {
    "ids": int,
    "flags": int,
    "positions": Vec3,
    "velocities": Vec3,
    "colliders": int,
    "filters": Filter,
    "flights": Flight,
    "walkers": Walker,
    "keys": Keys,
    "profiles": int,
    "physics": Physics,
    "anchors": Anchor,
    "signatures": int,
    "watches": Watch,
    "followed": int,
}
NO_PAIRS = np.zeros((0, 2), np.int64)
# How many may go unused. Each step adds a past while solids move. A flow field is large, and games make many.
_SPARE_PASTS, _SPARE_GUIDES = 32, 2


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

    def renumbered(self, column: Integers, values: dict[int, Value]) -> Integers:
        """A column of indices into `values`, as indices into this catalog."""
        used, inverse = np.unique(column, return_inverse=True)
        indices = np.array([NONE if old == NONE else self.index_of(values[old]) for old in used.tolist()], np.int64)
        return indices[inverse]


class Catalogs(NamedTuple):
    shapes: Catalog[ConvexShape | Profile]
    tunings: Catalog[Profile]
    pasts: Catalog[SolidTree]
    guides: Catalog[Guide]


class Rows(NamedTuple):
    """A copy of the living rows, and the values that they refer to."""

    arrays: dict[str, NDArray[Any]]
    shapes: dict[int, ConvexShape | Profile]
    profiles: dict[int, Profile]
    pasts: dict[int, SolidTree]
    guides: dict[int, Guide]


class Contents(NamedTuple):
    """A copy of all that a table holds, apart from its caches."""

    rows: Rows
    next_id: int
    polled: Integers
    clocks: dict[int, Clock]


class Columns:
    """The arrays. Destroying an entity only clears its flags, and the rows from `count` on mean nothing."""

    ids: Integers
    flags: Integers
    positions: Floats
    velocities: Floats
    colliders: Integers
    filters: Integers
    flights: NDArray[Any]
    walkers: NDArray[Any]
    keys: NDArray[Any]
    profiles: Integers
    physics: NDArray[Any]
    anchors: NDArray[Any]
    signatures: Integers
    watches: NDArray[Any]
    followed: Integers

    def __init__(self, arrays: dict[str, NDArray[Any]], count: int, catalogs: Catalogs) -> None:
        vars(self).update(arrays)
        self.arrays = arrays
        self.count = count
        self.catalogs = catalogs
        self.shapes, self.tunings, self.pasts, self.guides = catalogs
        self._crowd = Crowd().assign(**{name: Table(ROW_TYPES[name], array) for name, array in arrays.items()})
        self._crowd.walker_words = Table(int, words(self.walkers))
        self._shown: tuple[object, ...] = ()

    def crowd(self) -> Crowd:
        """The columns as kernels see them."""
        shown = self.count, self.shapes.rows, self.tunings.rows, self.pasts.rows, self.guides.rows
        if shown != self._shown:
            count, shapes, tunings, pasts, guides = shown
            self._crowd.assign(count=count, shapes=shapes, tunings=tunings, pasts=pasts, guides=guides)
            self._shown = shown
        return self._crowd

    def rows_of(self, ids: ArrayLike, name: str = "ids") -> Integers:
        wanted = id_array(ids, name)
        rows = np.empty(len(wanted), np.int64)
        missing = find_rows(self.crowd(), Table(int, wanted), Table(int, rows))
        if missing != NONE:
            raise ValueError(f"{name}: there is no entity {wanted[missing]}; it was destroyed, or never created")
        return rows

    def walker_rows(self, ids: ArrayLike) -> Integers:
        rows = self.rows_of(ids)
        others = rows[self.flags[rows] & WALKER == 0]
        if len(others):
            raise ValueError(f"entity {self.ids[others[0]]} is no walker: give it a profile")
        return rows

    def walker_row(self, entity: int) -> int:
        """`walker_rows` for one id, which needs no checking as an argument."""
        row = int(self.ids[: self.count].searchsorted(entity))
        is_found = row < self.count and self.ids[row] == entity and self.flags[row] & WALKER
        return row if is_found else int(self.walker_rows(entity)[0])  # which raises

    def ids_of(self, rows: Integers) -> Integers:
        ids = np.empty_like(rows)
        gather(Table(int, self.ids), Table(int, rows), Table(int, ids))
        return ids

    def rows_with(self, flags: int, without: int = 0) -> Integers:
        rows = np.empty(self.count, np.int64)
        return rows[: list_rows(self.crowd(), flags, without, Table(int, rows))]

    def bounds_of(self, rows: Integers) -> Floats:
        boxes = np.empty((len(rows), 2, 3))
        read_bounds(self.crowd(), Table(int, rows), Table(Box, boxes))
        return boxes

    def wake(self, rows: Integers | slice) -> None:
        self.flags[rows] &= ~ASLEEP

    def with_room(self, added: int) -> Columns:
        """These columns, or larger ones, with `added` rows of zeros after the last."""
        if self.count + added > len(self.ids):
            used = {name: array[: self.count] for name, array in self.arrays.items()}
            return Columns(_allocated(used, 2 * self.count + added), self.count, self.catalogs)
        for array in self.arrays.values():
            words(array)[self.count : self.count + added] = 0
        return self

    def adopt(self, pasts: dict[int, SolidTree], guides: dict[int, Guide]) -> None:
        """The rows refer to these pasts and guides. Have them refer to this catalog's, which gains those in use."""
        watched, followed = self.watches["past"][: self.count], self.followed[: self.count]
        watched[:] = self.pasts.renumbered(watched, pasts)
        followed[:] = self.guides.renumbered(np.where(self.flags[: self.count] & FOLLOWING, followed, NONE), guides)

    def export(self) -> Rows:
        rows = self.rows_with(ALIVE)
        arrays = {
            name: words(array)[rows].view(array.dtype).reshape(len(rows), *array.shape[1:])
            for name, array in self.arrays.items()
        }
        guides = (
            {index: self.guides.values[index] for index in set(arrays["followed"].tolist()) - {NONE}}
            if self.guides.values
            else {}
        )
        return Rows(arrays, dict(self.shapes.values), dict(self.tunings.values), dict(self.pasts.values), guides)


def imported(rows: Rows) -> Columns:
    """New columns that hold a copy of what `export` gave."""
    count = len(rows.arrays.get("ids", ()))
    shapes = Catalog(Convex, _pack_collider)
    tunings = Catalog[Profile](Tuning, lambda profile: bytes(tuning_of(profile)))
    catalogs = Catalogs(shapes, tunings, Catalog(SolidTree, bytes), Catalog(Guide, bytes))
    columns = Columns(_allocated(rows.arrays, 2 * count + 16), count, catalogs)
    columns.adopt(rows.pasts, rows.guides)
    columns.wake(slice(0, count))
    columns.colliders[:count] = shapes.renumbered(columns.colliders[:count], rows.shapes)
    columns.profiles[:count] = tunings.renumbered(columns.profiles[:count], rows.profiles)
    return columns


class EntityTable(Journal):
    """Hold `lock` and `recover` before using it, and make every change through `change`."""

    def __init__(self) -> None:
        super().__init__()
        self.columns = imported(Rows({}, {}, {}, {}, {}))
        self.alive = 0
        self.next_id = 1
        self.polled = NO_PAIRS
        self.clocks: dict[int, Clock] = {}  # of the walkers whose `Character` views have been advanced
        self.pairs: Integers | None = None  # a cache of the overlapping rows
        self.index: tuple[CrowdIndex, Grid] | None = None  # a cache for queries
        self.token = int.from_bytes(os.urandom(7))  # marks its solids in the world
        self.seen_revision = -1  # of the world, at the last step
        self.seen_epoch = 0  # the world's `solid_epoch` when all its solids last agreed with it
        self.spare: Columns | None = None  # memory for the next `draft`
        self.scratch = Scratch()  # for finding pairs
        self.index_scratch = Scratch()  # the memory of `index`
        self.revision = 0  # counts the changes
        self._past_limit = _SPARE_PASTS
        self._guide_limit = _SPARE_GUIDES

    def change(self, *steps: Step, **attributes: Any) -> None:
        """Set the attributes and run the steps, as one change. Caches are dropped unless they are given."""
        defaults = {"pairs": None, "index": None, "revision": self.revision + 1}
        self.commit(partial(vars(self).update, defaults | attributes), *steps)

    def change_keeping_caches(self, *steps: Step) -> None:
        """A `change` that moves no entity, and alters no collider or filter."""
        self.change(*steps, pairs=self.pairs, index=self.index)

    def contents(self) -> Contents:
        return Contents(self.columns.export(), self.next_id, self.polled, dict(self.clocks))

    def draft(self, kinds: int) -> Columns:
        """Columns in which to prepare a step. They have their own memory for what it writes, and share the rest.

        The step itself copies the rows into them.
        """
        current = self.columns
        draft = self.spare
        self.spare = None
        own = [name for name, flags in STEPPED.items() if kinds & flags]
        if draft is None or any((draft.arrays[n] is a) == (n in own) for n, a in current.arrays.items()):
            arrays = current.arrays | {name: np.zeros(len(current.ids), dtype_of(ROW_TYPES[name])) for name in own}
            draft = Columns(arrays, current.count, current.catalogs)
        draft.count = current.count
        return draft

    def tidy(self) -> None:
        """Pack the rows together once half of them, or of the values in a catalog, are dead."""
        columns = self.columns
        if max(columns.count, len(columns.shapes.values), len(columns.tunings.values)) > 2 * self.alive + 64:
            self.change(columns=imported(columns.export()), spare=None)
        elif len(columns.pasts.values) > self._past_limit or len(columns.guides.values) > self._guide_limit:
            arrays = columns.arrays | {"watches": columns.watches.copy(), "followed": columns.followed.copy()}
            catalogs = columns.catalogs._replace(pasts=Catalog(SolidTree, bytes), guides=Catalog(Guide, bytes))
            tidied = Columns(arrays, columns.count, catalogs)
            tidied.adopt(columns.pasts.values, columns.guides.values)
            self.change(
                columns=tidied,
                spare=None,
                pairs=self.pairs,
                _past_limit=2 * len(tidied.pasts.values) + _SPARE_PASTS,
                _guide_limit=2 * len(tidied.guides.values) + _SPARE_GUIDES,
            )


def id_array(ids: Any, name: str) -> Integers:
    """One id or many, as a contiguous array."""
    is_loose = isinstance(ids, Iterable) and not isinstance(ids, (np.ndarray, Sequence))  # a set, a dict's keys, ...
    array = checks.numbers(list(ids) if is_loose else ids, name, kinds="iu")
    if array.ndim > 1:
        raise ValueError(f"{name} must be one id or a flat list of ids, not an array of shape {array.shape}")
    return np.ascontiguousarray(array, np.int64)


def words(column: NDArray[Any]) -> NDArray[np.int64]:
    """Rows as plain words. numpy copies records field by field, slowly, and leaves their padding undefined."""
    width = column.itemsize // 8 * (column.shape[1] if column.ndim > 1 else 1)
    return column.view(np.int64).reshape(len(column), width)


def _allocated(arrays: dict[str, NDArray[Any]], capacity: int) -> dict[str, NDArray[Any]]:
    fresh = {name: np.zeros(capacity, dtype_of(row)) for name, row in ROW_TYPES.items()}
    for name, array in arrays.items():
        words(fresh[name])[: len(array)] = words(array)
    return fresh


def _pack_collider(collider: ConvexShape | Profile) -> bytes:
    if isinstance(collider, ConvexShape):
        return bytes(record_of(collider))
    return b"".join(bytes(record_of(AABB(*body_box(collider, pose)))) for pose in range(CRAWLING + 1))
