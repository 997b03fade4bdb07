"""The one owner of the entities' memory: an array for each component, with a row for each entity, by ascending id."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide import AABB, ConvexShape
from voxelcollide._shapes.convex import record_of
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers
from voxelcollide._support.journal import Journal, Step
from voxelcollide.kernels.character.state import CRAWLING, Keys, Tuning, Walker
from voxelcollide.kernels.core.vector import Box, Vec3
from voxelcollide.kernels.entities.crowd import (
    ALIVE,
    ASLEEP,
    DYNAMIC,
    NONE,
    PROJECTILE,
    WALKER,
    Anchor,
    Crowd,
    Filter,
    Flight,
    Physics,
    Watch,
    find_rows,
    read_bounds,
)
from voxelcollide.kernels.entities.probes import CrowdIndex
from voxelcollide.kernels.geometry.broad_phase import Grid
from voxelcollide.kernels.geometry.convex.shape import Convex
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
}
# The columns that a step writes, if any entity has one of these flags.
_STEPPED = {
    "flags": -1,
    "positions": -1,
    "velocities": -1,
    "walkers": WALKER,
    "watches": WALKER | DYNAMIC,
    "signatures": DYNAMIC,
    "anchors": PROJECTILE,
}
NO_PAIRS = np.zeros((0, 2), np.int64)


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


class Rows(NamedTuple):
    """A copy of the living rows, and the values that they refer to."""

    arrays: dict[str, NDArray[Any]]
    shapes: dict[int, ConvexShape | Profile]
    profiles: dict[int, Profile]
    pasts: dict[int, SolidTree]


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

    def __init__(self, arrays: dict[str, NDArray[Any]], count: int, catalogs: Catalogs) -> None:
        vars(self).update(arrays)
        self.arrays = arrays
        self.count = count
        self.catalogs = catalogs
        self.shapes, self.tunings, self.pasts = catalogs
        self._crowd = Crowd().assign(**{name: Table(ROW_TYPES[name], array) for name, array in arrays.items()})
        self._shown: tuple[object, ...] = ()

    def crowd(self) -> Crowd:
        """The columns as kernels see them."""
        count, shapes, tunings, pasts = shown = self.count, self.shapes.rows, self.tunings.rows, self.pasts.rows
        if shown != self._shown:
            self._crowd.assign(count=count, shapes=shapes, tunings=tunings, pasts=pasts)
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

    def rows_with(self, flags: int, without: int = 0) -> Integers:
        return np.flatnonzero(self.flags[: self.count] & (flags | without) == flags)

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

    def export(self) -> Rows:
        rows = self.rows_with(ALIVE)
        arrays = {
            name: words(array)[rows].view(array.dtype).reshape(len(rows), *array.shape[1:])
            for name, array in self.arrays.items()
        }
        return Rows(arrays, dict(self.shapes.values), dict(self.tunings.values), dict(self.pasts.values))


def imported(rows: Rows) -> Columns:
    """New columns that hold a copy of what `export` gave."""
    count = len(rows.arrays.get("ids", ()))
    shapes = Catalog(Convex, _pack_collider)
    tunings = Catalog[Profile](Tuning, lambda profile: bytes(tuning_of(profile)))
    pasts = Catalog[SolidTree](SolidTree, bytes)
    columns = Columns(_allocated(rows.arrays, 2 * count + 16), count, Catalogs(shapes, tunings, pasts))
    columns.watches["past"][:count] = pasts.renumbered(columns.watches["past"][:count], rows.pasts)
    columns.wake(slice(0, count))
    columns.colliders[:count] = shapes.renumbered(columns.colliders[:count], rows.shapes)
    columns.profiles[:count] = tunings.renumbered(columns.profiles[:count], rows.profiles)
    return columns


class EntityTable(Journal):
    """Hold `lock` and `recover` before using it, and make every change through `change`."""

    def __init__(self) -> None:
        super().__init__()
        self.columns = imported(Rows({}, {}, {}, {}))
        self.alive = 0
        self.next_id = 1
        self.polled = NO_PAIRS
        self.clocks: dict[int, Clock] = {}  # of the walkers whose `Character` views have been advanced
        self.pairs: Integers | None = None  # a cache of the overlapping rows
        self.index: tuple[CrowdIndex, Grid] | None = None  # a cache for queries
        self.token = int.from_bytes(os.urandom(7))  # marks its solids in the world
        self.seen_revision = -1  # of the world, at the last step
        self.seen_restores = 0
        self.spare: Columns | None = None  # memory for the next `draft`
        self._past_limit = 32

    def change(self, *steps: Step, **attributes: Any) -> None:
        """Set the attributes and run the steps, as one change. Caches are dropped unless they are given."""
        self.commit(partial(vars(self).update, {"pairs": None, "index": None} | attributes), *steps)

    def draft(self, kinds: int) -> Columns:
        """Columns in which to prepare a step. They have their own copy of what it writes, and share the rest."""
        current = self.columns
        draft = self.spare
        self.spare = None
        own = [name for name, flags in _STEPPED.items() if kinds & flags]
        if draft is None or any((draft.arrays[n] is a) == (n in own) for n, a in current.arrays.items()):
            arrays = current.arrays | {name: np.empty_like(current.arrays[name]) for name in own}
            draft = Columns(arrays, current.count, current.catalogs)
        draft.count = current.count
        for name in own:
            words(draft.arrays[name])[: draft.count] = words(current.arrays[name])[: draft.count]
        return draft

    def tidy(self) -> None:
        """Pack the rows together once half of them, or of the values in a catalog, are dead."""
        columns = self.columns
        if max(columns.count, len(columns.shapes.values), len(columns.tunings.values)) > 2 * self.alive + 64:
            self.change(columns=imported(columns.export()), spare=None)
        elif len(columns.pasts.values) > self._past_limit:  # each step adds one, while solids move
            pasts = Catalog[SolidTree](SolidTree, bytes)
            watches = columns.watches.copy()
            watches["past"][: columns.count] = pasts.renumbered(watches["past"][: columns.count], columns.pasts.values)
            tidied = Columns(
                columns.arrays | {"watches": watches}, columns.count, columns.catalogs._replace(pasts=pasts)
            )
            self.change(columns=tidied, spare=None, pairs=self.pairs, _past_limit=2 * len(pasts.values) + 32)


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
