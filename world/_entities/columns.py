"""The storage of entities: one array for each component, one row for each entity, by ascending id."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide import AABB, ConvexShape
from voxelcollide._shapes.convex import record_of
from voxelcollide._support import checks
from voxelcollide._support.checks import Integers
from voxelcollide.kernels.character.state import Keys, Tuning, Walker
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.entities.crowd import ALIVE, NONE, Crowd, Filter, Flight, find_rows
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.nearby import upright_box
from voxelcollide.world._character.profile import Profile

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
}
_PYTHON_ONLY = ("keys", "profiles")  # `tick_all` takes these apart from the crowd


class Catalog(Generic[Value]):
    """Values that entities share, each stored once, as one or more kernel rows. Entities hold the first's index."""

    def __init__(self, row: Any, pack: Callable[[Value], bytes]) -> None:
        self.rows = np.zeros(0, dtype_of(row))
        self.values: dict[int, Value] = {}
        self._indices: dict[Value, int] = {}
        self._pack, self._used = pack, 0

    def index_of(self, value: Value) -> int:
        if value not in self._indices:
            packed = np.frombuffer(self._pack(value), self.rows.dtype)
            end = self._used + len(packed)
            if end > len(self.rows):
                rows, self.rows = self.rows, np.zeros(2 * end, self.rows.dtype)
                self.rows[: len(rows)] = rows
            self.rows[self._used : end] = packed
            self.values[self._used], self._indices[value], self._used = value, self._used, end
        return self._indices[value]

    def renumbered(self, column: Integers, values: dict[int, Value]) -> Integers:
        """A column of indices into `values`, as indices into this catalog."""
        used, inverse = np.unique(column, return_inverse=True)
        return np.array([NONE if old == NONE else self.index_of(values[old]) for old in used.tolist()], np.int64)[
            inverse
        ]


class Columns:
    """Destroying an entity only clears its flags. The rows are packed together once half of them are dead."""

    ids: Integers
    flags: Integers
    positions: NDArray[np.float64]
    velocities: NDArray[np.float64]
    colliders: Integers
    filters: Integers
    flights: NDArray[Any]
    walkers: NDArray[Any]
    keys: NDArray[Any]
    profiles: Integers
    _published: NDArray[Any] | None  # the rows of shapes that the crowd points at

    def __init__(self, arrays: dict[str, NDArray[Any]], shapes: dict[int, Any], profiles: dict[int, Profile]) -> None:
        """Start from copies of the arrays that `export` gave."""
        self.count = self.alive = len(arrays["ids"]) if arrays else 0
        self.shapes: Catalog[ConvexShape | Profile] = Catalog(Convex, _pack_collider)
        self.tunings: Catalog[Profile] = Catalog(Tuning, lambda profile: bytes(profile._packed))
        self.crowd = Crowd()
        self._allocate(arrays, 2 * self.count + 16)
        self.colliders[: self.count] = self.shapes.renumbered(self.colliders[: self.count], shapes)
        self.profiles[: self.count] = self.tunings.renumbered(self.profiles[: self.count], profiles)
        self.publish()

    def export(self) -> tuple[dict[str, NDArray[Any]], dict[int, Any], dict[int, Profile]]:
        """A copy of the living rows, and the values that they refer to."""
        rows = self.rows_with(ALIVE)
        arrays = {name: _raw(getattr(self, name))[rows].view(getattr(self, name).dtype) for name in ROW_TYPES}
        shaped = {name: array.reshape(len(rows), *getattr(self, name).shape[1:]) for name, array in arrays.items()}
        return shaped, dict(self.shapes.values), dict(self.tunings.values)

    @property
    def is_wasteful(self) -> bool:
        return max(self.count, len(self.shapes.values), len(self.tunings.values)) > 2 * self.alive + 64

    def append(self, first_id: int, count: int) -> slice:
        """Add rows that are zero but for their ids."""
        rows = slice(self.count, self.count + count)
        if rows.stop > len(self.ids):
            self._allocate({name: getattr(self, name)[: self.count] for name in ROW_TYPES}, rows.stop + self.count)
        self.ids[rows] = np.arange(first_id, first_id + count)
        self.count, self.alive = rows.stop, self.alive + count
        return rows

    def publish(self) -> None:
        """Show kernels the rows and the shapes that have been added."""
        self.crowd.count = self.count
        if self._published is not self.shapes.rows:
            self.crowd.shapes, self._published = Table(Convex, self.shapes.rows), self.shapes.rows

    def rows_of(self, ids: ArrayLike, name: str = "ids") -> Integers:
        wanted = id_array(ids, name)
        rows = np.empty(len(wanted), np.int64)
        missing = find_rows(self.crowd, Table(int, wanted), Table(int, rows))
        if missing != NONE:
            raise ValueError(f"{name}: there is no entity {wanted[missing]}; it was destroyed, or never created")
        return rows

    def rows_with(self, flags: int, without: int = 0) -> Integers:
        return np.flatnonzero(self.flags[: self.count] & (flags | without) == flags)

    def _allocate(self, arrays: dict[str, NDArray[Any]], capacity: int) -> None:
        fresh = {name: np.zeros(capacity, dtype_of(row)) for name, row in ROW_TYPES.items()}
        for name, array in arrays.items():
            _raw(fresh[name])[: len(array)] = _raw(array)
        self.crowd = Crowd().assign(
            count=self.count,
            **{name: Table(ROW_TYPES[name], array) for name, array in fresh.items() if name not in _PYTHON_ONLY},
        )
        vars(self).update(fresh)
        self._published = None


def id_array(ids: Any, name: str) -> Integers:
    """One id or many, as a contiguous array."""
    is_loose = isinstance(ids, Iterable) and not isinstance(ids, (np.ndarray, Sequence))  # a set, a dict's keys, ...
    array = checks.numbers(list(ids) if is_loose else ids, name, kinds="iu")
    if array.ndim > 1:
        raise ValueError(f"{name} must be one id or a flat list of ids, not an array of shape {array.shape}")
    return np.ascontiguousarray(array, np.int64)


def _raw(column: NDArray[Any]) -> NDArray[np.int64]:
    """Rows as plain words. numpy copies records field by field, slowly, and leaves their padding undefined."""
    words = column.itemsize // 8 * (column.shape[1] if column.ndim > 1 else 1)
    return column.view(np.int64).reshape(len(column), words)


def _pack_collider(collider: ConvexShape | Profile) -> bytes:
    if isinstance(collider, ConvexShape):
        return bytes(record_of(collider))
    return b"".join(bytes(record_of(AABB(*upright_box(collider._half_width, pose.height)))) for pose in collider._poses)
