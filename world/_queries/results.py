"""What moves, sweeps and rays report."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass, field, fields
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide import Cell, Vec3
from voxelcollide._support.checks import Flags, Floats, Integers
from voxelcollide.kernels.movement import move, mover
from voxelcollide.kernels.runtime import Table, constructor, dtype_of
from voxelcollide.kernels.scene import queries
from voxelcollide.kernels.scene.records import AIR, Source
from voxelcollide.world._storage.solid import Solid
from voxelcollide.world._storage.storage import Lookup


@dataclass(frozen=True, kw_only=True)
class Contact:
    """A surface that a move ran into.

    Attributes:
        point: Where, on the surface.
        normal: The unit direction in which it pushed the body.
        cell: The block's cell, or None for a solid.
        block: The block's name, or None for a solid.
        solid: The solid, or None for a block.
    """

    point: Vec3
    normal: Vec3
    cell: Cell | None
    block: str | None
    solid: Solid | None


class Move:
    """The result of `World.move`."""

    __slots__ = ("_contacts", "_lookup", "_result")

    _lookup: Lookup
    _result: move.MoveResult
    _contacts: bytes

    @property
    def position(self) -> Vec3:
        """Where the feet are now."""
        return self._result.position

    @property
    def motion(self) -> Vec3:
        """How far they went."""
        return self._result.motion

    @property
    def on_ground(self) -> bool:
        """Whether the body ends supported, after a motion that was not upward."""
        return self._result.on_ground

    @property
    def hit_wall(self) -> bool:
        """Whether something shortened or turned the horizontal motion."""
        return self._result.hit_wall

    @property
    def hit_ceiling(self) -> bool:
        """Whether something stopped an upward motion."""
        return self._result.hit_ceiling

    @property
    def embedded(self) -> bool:
        """Whether the body started in overlap."""
        return self._result.embedded

    @property
    def ground_normal(self) -> Vec3:
        """The unit normal of the ground, or zero when not `on_ground`."""
        return self._result.ground_normal

    @property
    def contacts(self) -> tuple[Contact, ...]:
        """What the body ran into, in order."""
        rows = Table(mover.ContactRow, self._contacts)
        return tuple(Contact(point=row.point, normal=row.normal, **_source(self._lookup, row.source)) for row in rows)

    def _values(self) -> move.MoveResult:
        return move.MoveResult(*[getattr(self._result, name) for name in move.MoveResult._fields])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Move) and self._values() == other._values() and self.contacts == other.contacts

    def __hash__(self) -> int:
        return hash(self._values())

    def __reduce__(self) -> tuple[Any, ...]:
        lookup = _narrowed(self._lookup, self._contacts, mover.ContactRow)
        return _unpickled_move, (lookup, self._values(), self._contacts)

    def __repr__(self) -> str:
        flags = "".join(
            f", {name}" for name in ("on_ground", "hit_wall", "hit_ceiling", "embedded") if getattr(self, name)
        )
        return f"<Move to {tuple(self.position)}{flags}>"


@dataclass(frozen=True, kw_only=True, eq=False)
class Moves:
    """The result of `World.move_many`: the fields of `Move`, one row for each body."""

    position: Floats
    motion: Floats
    on_ground: Flags
    hit_wall: Flags
    hit_ceiling: Flags
    embedded: Flags
    ground_normal: Floats

    def __len__(self) -> int:
        return len(self.position)

    def __repr__(self) -> str:
        return f"<Moves of {len(self):,} bodies, {self.on_ground.sum():,} on the ground>"


class _Found:
    """Where a `Hit` keeps the kernel's result. Making all of its fields at once would take longer than the ray did."""

    __slots__ = ("_lookup", "_row")

    _lookup: Lookup
    _row: queries.HitRow

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in ("distance", "fraction", "point", "normal", "adjacent_cell"):
                return getattr(self._row, name)
            if name in ("cell", "block", "solid"):
                return _source(self._lookup, self._row.source)[name]
            if name == "entity":
                return self.solid and self.solid.entity
            raise AttributeError(f"'Hit' object has no attribute {name!r}")


@dataclass(frozen=True, kw_only=True)
class Hit(_Found):
    """Where a ray or a sweep first meets something: a block, a solid or an entity.

    Attributes:
        distance: In blocks from the start; 0 if it starts inside.
        fraction: Of the motion, or of the ray's `max_distance`.
        point: Where, on the surface that was hit.
        normal: The surface's unit normal, facing the start.
        cell: The block's cell, or None.
        adjacent_cell: Where a block would be placed against the surface; None for an entity.
        block: The block's name, or None.
        solid: The solid, or None.
        entity: The entity's id, or None. A solid entity that is met as a solid has both.
    """

    distance: float
    fraction: float
    point: Vec3
    normal: Vec3
    cell: Cell | None
    adjacent_cell: Cell | None
    block: str | None
    solid: Solid | None
    entity: int | None

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Hit, **{each.name: getattr(self, each.name) for each in fields(self)}), ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Hits:
    """The results of a batch of rays or sweeps: the fields of `Hit`, one row for each. `hits[i]` is a `Hit` or None.

    Where `hit` is false, `distance` and `fraction` are infinite and the rest is zero. `block` holds names or None;
    `solid_id` and `entity` hold ids, or 0. The arrays are read-only.
    """

    hit: Flags
    distance: Floats
    fraction: Floats
    point: Floats
    normal: Floats
    cell: Integers
    adjacent_cell: Integers
    solid_id: Integers
    _rows: NDArray[Any] = field(repr=False)
    _lookup: Lookup = field(repr=False)
    _entities: Integers | None = field(repr=False)  # of those that were not met as solids

    @property
    def entity(self) -> Integers:
        """The id of each entity that was hit, or 0."""
        ids, inverse = np.unique(self.solid_id, return_inverse=True)
        solids = map(self._lookup.solids.get, ids.tolist())
        driving = np.array([(solid and solid.entity) or 0 for solid in solids], np.int64)[inverse]
        return driving if self._entities is None else driving + self._entities

    @property
    def block(self) -> NDArray[np.object_]:
        """The name of each block that was hit, or None."""
        names = np.array([None, *(block.name for block in self._lookup.types[1:])], dtype=object)
        return names.take(self._rows["source"]["block"])

    def __len__(self) -> int:
        return len(self.hit)

    def __getitem__(self, index: int) -> Hit | None:
        row = Table(queries.HitRow, self._rows[operator.index(index)].tobytes())[0]
        if self._entities is not None and self._entities[index]:
            return entity_hit(int(self._entities[index]), row.distance, row.fraction, row.point, row.normal)
        return read_hit(row, self._lookup)

    def __reduce__(self) -> tuple[Any, ...]:
        return read_hits, (_narrowed(self._lookup, self._rows, queries.HitRow), self._rows, self._entities)

    def __repr__(self) -> str:
        return f"<Hits: {self.hit.sum():,} of {len(self):,}>"


read_move = constructor(Move, "_lookup", "_result", "_contacts")
_found_hit = constructor(Hit, "_lookup", "_row")


def _unpickled_move(lookup: Lookup, result: move.MoveResult, contacts: bytes) -> Move:
    return read_move(lookup, result, contacts)


def read_moves(positions: Floats, rows: NDArray[Any]) -> Moves:
    return Moves(position=positions, **{name: rows[name] for name in move.MoveDetails._fields})


def read_hit(row: queries.HitRow, lookup: Lookup) -> Hit | None:
    return None if row.distance == math.inf else _found_hit(lookup, row)


def entity_hit(entity: int, distance: float, fraction: float, point: Vec3, normal: Vec3) -> Hit:
    return Hit(
        distance=distance,
        fraction=fraction,
        point=point,
        normal=normal,
        cell=None,
        adjacent_cell=None,
        block=None,
        solid=None,
        entity=entity,
    )


def read_hits(lookup: Lookup, rows: NDArray[Any], entities: Integers | None = None) -> Hits:
    hit = rows["distance"] < np.inf
    hit.flags.writeable = rows.flags.writeable = False  # `hits[i]` reads the same memory
    return Hits(
        hit=hit,
        **{name: rows[name] for name in ("distance", "fraction", "point", "normal", "adjacent_cell")},
        cell=rows["source"]["cell"],
        solid_id=rows["source"]["solid"],
        _rows=rows,
        _lookup=lookup,
        _entities=entities,
    )


def _source(lookup: Lookup, source: Source) -> dict[str, Any]:
    cell, block, solid = source
    if block == AIR:
        return {"cell": None, "block": None, "solid": lookup.solids.get(solid)}
    return {"cell": cell, "block": lookup.types[block].name, "solid": None}


def _narrowed(lookup: Lookup, rows: Any, row_type: Any) -> Lookup:
    """The lookup with only the solids that some contacts or hits name, for a pickle."""
    table = rows if isinstance(rows, np.ndarray) else np.frombuffer(rows, dtype_of(row_type))
    types, solids = lookup
    return Lookup(types, {id: solids[id] for id in set(table["source"]["solid"].tolist()) if id in solids})
