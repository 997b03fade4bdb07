"""What moves, sweeps and rays report."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide import Cell, Vec3
from voxelcollide._support.checks import Flags, Floats, Integers
from voxelcollide._support.fields import Shown, kept
from voxelcollide.kernels.movement import move, mover
from voxelcollide.kernels.runtime import Native, Table, dtype_of, inline, made, native, show
from voxelcollide.kernels.scene import queries
from voxelcollide.kernels.scene.records import AIR, UNLOADED, Source, is_unloaded
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._storage.solid import Solid
from voxelcollide.world._storage.storage import Lookup, blocks_of


@dataclass(frozen=True, kw_only=True)
class Contact:
    """A surface that a move ran into. The edge of the loaded land has no `cell`, `block` or `solid`.

    Attributes:
        point: Where, on the surface.
        normal: The unit direction in which it pushed the body.
        cell: The block's cell, or None. On a ship, it is one of that ship's `blocks`.
        block: The block's name, or None.
        solid: The solid, or None for a block of the world.
    """

    point: Vec3
    normal: Vec3
    cell: Cell | None
    block: str | None
    solid: Solid | None


class Move(Native):
    """The result of `World.move`."""

    __slots__ = ()

    _lookup: Lookup
    _result: move.MoveResult
    _contacts: bytes

    @property
    @native
    def position(self) -> Vec3:
        """Where the feet are now."""
        return self._result.position

    @property
    @native
    def motion(self) -> Vec3:
        """How far the body went."""
        return self._result.motion

    @property
    @native
    def on_ground(self) -> bool:
        """Whether the body ends supported, after a motion that was not upward."""
        return self._result.on_ground

    @property
    @native
    def hit_wall(self) -> bool:
        """Whether something shortened or turned the horizontal motion."""
        return self._result.hit_wall

    @property
    @native
    def hit_ceiling(self) -> bool:
        """Whether something stopped an upward motion."""
        return self._result.hit_ceiling

    @property
    @native
    def embedded(self) -> bool:
        """Whether the body started in overlap."""
        return self._result.embedded

    @property
    @native
    def hit_unloaded(self) -> bool:
        """Whether the edge of the loaded land stopped the body, or it is in unloaded land and has not moved."""
        return self._result.hit_unloaded

    @property
    @native
    def ground_normal(self) -> Vec3:
        """The unit normal of the ground, or zero when not `on_ground`."""
        return self._result.ground_normal

    @property
    def contacts(self) -> tuple[Contact, ...]:
        """What the body ran into, in order."""
        rows = Table(mover.ContactRow, self._contacts)
        lookup = self._lookup
        return tuple(
            Contact(
                point=point,
                normal=normal,
                cell=cell_of_source(source),
                block=block_name(lookup, source),
                solid=_solid_of(lookup, source.solid),
            )
            for point, normal, source in rows
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Move) and self._result == other._result and self.contacts == other.contacts

    def __hash__(self) -> int:
        return hash(self._result)

    def __reduce__(self) -> tuple[Any, ...]:
        lookup = _narrowed(self._lookup, self._contacts, mover.ContactRow)
        return made, (Move, lookup, self._result, self._contacts)

    def __repr__(self) -> str:
        names = "on_ground", "hit_wall", "hit_ceiling", "embedded", "hit_unloaded"
        flags = "".join(f", {name}" for name in names if getattr(self, name))
        return f"<Move to {tuple(self.position)}{flags}>"


class _Moved(Native):
    _ends: Floats
    _details: NDArray[Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class Moves(Shown, _Moved):
    """The result of `World.move_many`: the fields of `Move`, one row for each body."""

    position: Floats
    motion: Floats
    on_ground: Flags
    hit_wall: Flags
    hit_ceiling: Flags
    embedded: Flags
    hit_unloaded: Flags
    ground_normal: Floats

    def __len__(self) -> int:
        return len(self.position)

    def __repr__(self) -> str:
        return f"<Moves of {len(self):,} bodies, {self.on_ground.sum():,} on the ground>"


show(Moves, position="self._ends")
show(Moves, **{name: f"_column_of(self, {name!r}, self._details)" for name in move.MoveDetails._fields})


class _Found(Native):
    _lookup: Lookup
    _row: queries.HitRow
    _entity: int  # that was not met as a solid, or 0


@dataclass(frozen=True, kw_only=True)
class Hit(Shown, _Found):
    """Where a ray or a sweep first meets something: a block, a solid, an entity or the edge of the loaded land.

    Attributes:
        distance: In blocks from the start; 0 if it starts inside.
        fraction: Of the motion, or of the ray's `max_distance`.
        point: Where, on the surface that was hit.
        normal: The surface's unit normal, facing the start.
        cell: The block's cell, or None. On a ship, both cells are those of that ship's `blocks`.
        adjacent_cell: Where a block would be placed against the surface; None for an entity or the edge.
        block: The block's name, or None.
        solid: The solid, or None.
        entity: The entity's id, or None. A solid entity that is met as a solid has both.
        hit_unloaded: Whether it is the edge of the loaded land, or starts beyond it.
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
    hit_unloaded: bool


show(Hit, **{name: f"self._row.{name}" for name in ("distance", "fraction", "point", "normal")})
show(
    Hit,
    cell="cell_of_source(self._row.source)",
    adjacent_cell="_adjacent_cell_of(self)",
    block="block_name(self._lookup, self._row.source)",
    solid="_solid_of(self._lookup, self._row.source.solid)",
    entity="_entity_of(self._lookup, self._row.source.solid, self._entity)",
    hit_unloaded="_is_edge(self)",
)


class _AllFound(Native):
    _lookup: Lookup
    _rows: NDArray[Any]
    _entities: Integers | None  # of those that were not met as solids


@dataclass(frozen=True, init=False, kw_only=True, eq=False)
class Hits(Shown, _AllFound):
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
    hit_unloaded: Flags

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
        blocks, solids = self._rows["source"]["block"], self.solid_id
        found = np.full(len(blocks), None)
        for solid in np.unique(solids[blocks != AIR]).tolist():
            names = np.array([None, *(block.name for block in _types_in(self._lookup, solid)[1:])], dtype=object)
            found[solids == solid] = names.take(blocks[solids == solid])
        return found

    def __len__(self) -> int:
        return len(self.hit)

    def __getitem__(self, index: int) -> Hit | None:
        row = Table(queries.HitRow, self._rows[operator.index(index)].tobytes())[0]
        return read_hit(row, self._lookup, 0 if self._entities is None else int(self._entities[index]))

    def __reduce__(self) -> tuple[Any, ...]:
        return made, (Hits, _narrowed(self._lookup, self._rows, queries.HitRow), self._rows, self._entities)

    def __repr__(self) -> str:
        return f"<Hits: {self.hit.sum():,} of {len(self):,}>"


show(Hits, **{name: f"_read_only(self, {name!r}, self._rows)" for name in Hits.__annotations__})


def _read_only(hits: Hits, name: str, rows: NDArray[Any]) -> NDArray[Any]:
    """One column of `Hits`. It is read-only because `hits[i]` reads the same memory."""
    sources = rows["source"]
    column: NDArray[Any]
    if name == "cell":
        column = sources["cell"] * (sources["block"] != AIR)[:, None]
    elif name == "adjacent_cell":
        column = rows[name] * ~hits.hit_unloaded[:, None]
    elif name == "hit_unloaded":
        column = (sources["block"] == AIR) & (sources["cell"][:, 1] == UNLOADED.cell.y)
    else:
        column = sources["solid"] if name == "solid_id" else rows["distance"] < np.inf if name == "hit" else rows[name]
    column.flags.writeable = False
    return kept(hits, name, column)


def _column_of(moves: Moves, name: str, rows: NDArray[Any]) -> NDArray[Any]:
    return kept(moves, name, rows[name])


@inline
def read_hit(row: queries.HitRow, lookup: Lookup, entity: int) -> Hit | None:
    if row.distance == math.inf:
        return None
    return made(Hit, lookup, row, entity)


@inline
def cell_of_source(source: Source) -> Cell | None:
    if source.block == AIR:
        return None
    return source.cell


@inline
def _is_edge(hit: Hit) -> bool:
    return is_unloaded(hit._row.source)


@inline
def _adjacent_cell_of(hit: Hit) -> Cell | None:
    if hit._entity or _is_edge(hit):
        return None
    return hit._row.adjacent_cell


def block_name(lookup: Lookup, source: Source) -> str | None:
    return None if source.block == AIR else _types_in(lookup, source.solid)[source.block].name


def _types_in(lookup: Lookup, solid: int) -> list[BlockType]:
    """Those of a ship, or with no solid those of the world."""
    return blocks_of(lookup.solids[solid]).lookup.types if solid else lookup.types


def _solid_of(lookup: Lookup, solid: int) -> Solid | None:
    return lookup.solids.get(solid)


def _entity_of(lookup: Lookup, solid: int, entity: int) -> int | None:
    return entity or (lookup.solids[solid].entity if solid in lookup.solids else None)


def _narrowed(lookup: Lookup, rows: Any, row_type: Any) -> Lookup:
    """The lookup with only the solids that some contacts or hits name, for a pickle."""
    table = rows if isinstance(rows, np.ndarray) else np.frombuffer(rows, dtype_of(row_type))
    types, solids = lookup
    return Lookup(types, {id: solids[id] for id in set(table["source"]["solid"].tolist()) if id in solids})
