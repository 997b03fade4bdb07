"""Many things that move and collide. This class checks arguments; the table keeps the data, and systems do the work."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import ConvexShape, Sphere, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers, VectorLike
from voxelcollide._support.journal import Step
from voxelcollide._support.threads import MAX_THREADS
from voxelcollide.kernels.core.tolerances import ALL_LAYERS, MAX_MOTION
from voxelcollide.kernels.entities.crowd import ALIVE, DRIVEN, WALKER, scatter
from voxelcollide.kernels.runtime import Table
from voxelcollide.kernels.scene.records import SolidTree
from voxelcollide.world._character.character import Character, character_over
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._entities import collisions
from voxelcollide.world._entities.character_view import RowMemory
from voxelcollide.world._entities.components import (
    DEFAULTS,
    CollisionEvents,
    Components,
    Entity,
    EntityContacts,
    Impact,
    WalkerStatus,
    assign,
    check_together,
    checked,
    read,
)
from voxelcollide.world._entities.step import step
from voxelcollide.world._entities.table import Columns, EntityTable, Rows, imported
from voxelcollide.world._queries.results import Hit
from voxelcollide.world._storage.storage import View
from voxelcollide.world._world import World, storage_of

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_NO_ROWS = np.zeros(0, np.int64)
_NO_SOLIDS = SolidTree()


def _locked(
    method: Callable[Concatenate[Entities, Parameters], Result],
) -> Callable[Concatenate[Entities, Parameters], Result]:
    """Kernels read the columns without the GIL, so one call at a time may use them."""

    @functools.wraps(method)
    def call(self: Entities, /, *arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        with self._table.lock:
            self._table.recover()
            return method(self, *arguments, **options)

    return call


@dataclass(frozen=True, kw_only=True, eq=False)
class EntitiesState:
    """A copy of all entities, from `Entities.snapshot`. It is for rollback, not for saved games."""

    _rows: Rows = field(repr=False)
    _next_id: int = field(repr=False)
    _polled: Integers = field(repr=False)
    _clocks: dict[int, Clock] = field(repr=False)


class Entities:
    """Many things that move and collide, held as integer ids with their components in arrays.

    The world is optional; walkers need one. Wherever `ids` is a parameter, it takes one id or many.
    """

    def __init__(self, world: World | None = None) -> None:
        self._world = None if world is None else checks.instance(world, World, "world")
        self._table = EntityTable()

    @property
    def world(self) -> World | None:
        """The world that walkers walk in and projectiles hit."""
        return self._world

    @property
    @_locked
    def ids(self) -> Integers:
        """The id of every living entity, ascending."""
        return self._columns.ids[self._columns.rows_with(ALIVE)]

    @_locked
    def __len__(self) -> int:
        return self._table.alive

    def __iter__(self) -> Iterator[int]:
        return map(int, self.ids)

    @_locked
    def __contains__(self, entity: Any) -> bool:
        try:
            self._row_of(entity)
        except (TypeError, ValueError):
            return False
        return True

    def create(self, position: VectorLike, **components: Unpack[Components]) -> int:
        """Add an entity and return its id. `Entity` documents the components.

        They are collider, profile, velocity, layer, mask, trigger, projectile, gravity, drag and owner.
        """
        return int(self.create_many([checks.point(position, "position")], **components)[0])

    @_locked
    def create_many(self, positions: ArrayLike, **components: Unpack[Components]) -> Integers:
        """Add an entity at each of (N, 3) positions. Numbers and velocities may be one for all, or one for each."""
        table = self._table
        places = checks.points(positions, "positions")
        values = self._checked(_NO_ROWS, DEFAULTS | components, len(places))
        ids = np.arange(table.next_id, table.next_id + len(places), dtype=np.int64)
        columns = table.columns.with_room(len(places))
        rows = slice(columns.count, columns.count + len(places))  # which mean nothing until the count includes them
        columns.ids[rows] = ids
        columns.flags[rows] = ALIVE
        columns.positions[rows] = places
        assign(columns, rows, values)
        self._watch(columns, rows)()
        show = partial(setattr, columns, "count", rows.stop)
        table.change(show, columns=columns, next_id=table.next_id + len(places), alive=table.alive + len(places))
        return ids

    @_locked
    def configure(self, ids: ArrayLike, **components: Unpack[Components]) -> None:
        """Attach or change components of living entities. None removes a collider, a profile or an owner."""
        columns = self._columns
        rows = columns.rows_of(ids)
        steps: list[Step] = [partial(assign, columns, rows, self._checked(rows, components, len(rows)))]
        if components.get("profile", True) is None:
            steps.append(partial(self._take_back, rows))
        if "profile" in components:
            steps += [partial(self._forget_ground, rows), self._watch(columns, rows[columns.flags[rows] & WALKER == 0])]
        self._table.change(*steps)
        self._table.tidy()

    @_locked
    def destroy(self, ids: ArrayLike) -> None:
        """Remove entities. Their ids raise when used again."""
        table = self._table
        rows = np.unique(self._columns.rows_of(ids))
        table.change(
            partial(self._take_back, rows), partial(table.columns.flags.put, rows, 0), alive=table.alive - len(rows)
        )
        table.tidy()

    @_locked
    def get(self, entity: int) -> Entity:
        """A copy of one entity's components."""
        return read(self._columns, self._row_of(entity))

    @_locked
    def get_positions(self, ids: ArrayLike) -> Floats:
        """A copy of the positions: (N, 3), or (3,) for one id."""
        return _shaped_like(ids, self._columns.positions.take(self._columns.rows_of(ids), axis=0))

    @_locked
    def set_positions(self, ids: ArrayLike, positions: ArrayLike) -> None:
        """Put entities at (N, 3) positions, or all at one."""
        columns = self._columns
        rows = columns.rows_of(ids)
        places = Table(Vec3, checks.points(positions, "positions", len(rows)))
        put = partial(scatter, Table(Vec3, columns.positions), Table(int, rows), places)
        self._table.change(put, partial(self._forget_ground, rows))

    @_locked
    def get_velocities(self, ids: ArrayLike) -> Floats:
        """A copy of the velocities, in blocks per tick: (N, 3), or (3,) for one id."""
        return _shaped_like(ids, self._columns.velocities.take(self._columns.rows_of(ids), axis=0))

    @_locked
    def set_velocities(self, ids: ArrayLike, velocities: ArrayLike) -> None:
        """Give entities (N, 3) velocities, or all the same one. A projectile that has landed flies again."""
        table = self._table
        rows = self._columns.rows_of(ids)
        values = {"velocity": checks.motions(velocities, "velocities", len(rows))}
        table.change(partial(assign, table.columns, rows, values), pairs=table.pairs)

    @_locked
    def get_bounds(self, ids: ArrayLike) -> tuple[Floats, Floats]:
        """The lowest and highest corners of their colliders, in the world. With no collider, both are the position."""
        boxes = self._columns.bounds_of(self._columns.rows_of(ids))
        return _shaped_like(ids, boxes[:, 0]), _shaped_like(ids, boxes[:, 1])

    @_locked
    def set_inputs(
        self,
        ids: ArrayLike,
        *,
        forward: ArrayLike | None = None,
        left: ArrayLike | None = None,
        yaw: ArrayLike | None = None,
        jump: ArrayLike | None = None,
        sprint: ArrayLike | None = None,
        sneak: ArrayLike | None = None,
    ) -> None:
        """Set fields of the walkers' `Input`, each to one value for all or one for each. Each holds until set again."""
        rows = self._columns.walker_rows(ids)
        values = {}
        for name, value, limit in ("forward", forward, 1), ("left", left, 1), ("yaw", yaw, np.inf):
            if value is not None:
                values[name] = checks.column(value, name, len(rows), -limit, limit)
        for name, value in ("jump", jump), ("sprint", sprint), ("sneak", sneak):
            if value is not None:
                values[name] = checks.flags(value, name, len(rows))
        steps = [partial(self._columns.keys[name].__setitem__, rows, column) for name, column in values.items()]
        self._table.change(*steps, partial(self._take_back, rows), pairs=self._table.pairs)

    @_locked
    def get_status(self, ids: ArrayLike) -> WalkerStatus:
        """What the last step did to walkers: `on_ground`, `hit_wall` and the like, as arrays."""
        rows = self._columns.walker_rows(ids)
        return WalkerStatus(**{each.name: self._columns.walkers[each.name][rows] for each in fields(WalkerStatus)})

    @_locked
    def step(self, *, threads: int = 1) -> list[Impact]:
        """Move on by one tick, and return what projectiles hit, by ascending id.

        Walkers that overlap push each other, then walk like a `Character`. Other entities move by their velocity.
        """
        return step(self._table, self._view(), checks.integer(threads, "threads", 1, MAX_THREADS))

    @_locked
    def character(self, entity: int) -> Character:
        """A live view of a walker, with all that `Character` has.

        Once you call its `tick` or `advance`, `step` leaves moving this walker to you, until its next `set_inputs`.
        """
        (row,) = self._columns.walker_rows(checks.integer(entity, "entity"))
        assert self._world is not None  # a walker cannot be made without one
        return character_over(Character, self._world, _row_memory(self, int(self._columns.ids[row])))

    @_locked
    def collisions(self, *, method: str = "grid") -> Integers:
        """The (K, 2) ids of entities that really overlap: each pair once, the smaller id first, sorted.

        `method="brute_force"` tests every pair, as a reference. More than 16,777,216 overlapping bounds are refused.
        """
        rows = (
            collisions.overlapping_rows(self._table)
            if method == "grid"
            else collisions.find_pairs(self._columns, method)
        )
        return self._columns.ids.take(rows)

    @_locked
    def contacts(self) -> EntityContacts:
        """The pairs of `collisions`, each with its depth, normal and point."""
        return collisions.contacts(self._table)

    @_locked
    def poll_events(self) -> CollisionEvents:
        """The collisions that began and ended since this was last called. Destroying an entity ends its collisions."""
        before = self._table.polled
        now = self.collisions()
        events = CollisionEvents(began=collisions.without(now, before), ended=collisions.without(before, now))
        self._table.polled = now
        return events

    @_locked
    def overlapping(self, shape: ConvexShape, *, mask: int = ALL_LAYERS, exclude: ArrayLike | None = None) -> Integers:
        """The ids, ascending, of entities that really overlap a shape given in world coordinates.

        Only entities whose layer shares a bit with `mask` count, and none whose id is in `exclude`.
        """
        return collisions.overlapping(self._columns, checks.instance(shape, ConvexShape, "shape"), mask, exclude)

    @_locked
    def raycast(
        self,
        origin: VectorLike,
        direction: VectorLike,
        max_distance: float,
        *,
        mask: int = ALL_LAYERS,
        exclude: ArrayLike | None = None,
    ) -> Hit | None:
        """The first entity that a ray meets. The world does not block it: pass the distance of the world's own hit."""
        motion = checks.direction(direction) * checks.number(max_distance, "max_distance", 0, MAX_MOTION)
        return collisions.first_hit(self._columns, Sphere(checks.point(origin, "origin"), 0.0), motion, mask, exclude)

    @_locked
    def sweep(
        self, shape: ConvexShape, motion: VectorLike, *, mask: int = ALL_LAYERS, exclude: ArrayLike | None = None
    ) -> Hit | None:
        """The first entity that a shape meets on a straight path. The world does not block it."""
        moving = checks.instance(shape, ConvexShape, "shape")
        return collisions.first_hit(self._columns, moving, checks.motion(motion), mask, exclude)

    @_locked
    def snapshot(self) -> EntitiesState:
        """A copy of every entity, for `restore`. The world is not part of it."""
        table = self._table
        return EntitiesState(
            _rows=table.columns.export(), _next_id=table.next_id, _polled=table.polled, _clocks=dict(table.clocks)
        )

    @_locked
    def restore(self, state: EntitiesState) -> None:
        """Go back to a snapshot. Ids go back too, so that a replay creates the same ones."""
        columns = imported(checks.instance(state, EntitiesState, "state")._rows)
        if self._world is None and len(columns.rows_with(WALKER)):
            raise ValueError("state has walkers, which need a world: use Entities(world)")
        self._table.change(
            columns=columns,
            alive=columns.count,
            next_id=state._next_id,
            polled=state._polled,
            clocks=dict(state._clocks),
        )

    def __repr__(self) -> str:
        return f"<Entities: {len(self):,}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_table": self.snapshot()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _table=EntityTable())
        self.restore(state["_table"])

    @property
    def _columns(self) -> Columns:
        return self._table.columns

    def _view(self) -> View | None:
        return None if self._world is None else storage_of(self._world).view()

    def _row_of(self, entity: int) -> int:
        return int(self._columns.rows_of(checks.integer(entity, "entity", -(2**63), 2**63 - 1), "entity")[0])

    def _checked(self, rows: Integers, components: Components, count: int) -> dict[str, Any]:
        values = checked(components, count)
        if values.get("profile") and self._world is None:
            raise ValueError("a profile makes a walker, which needs a world: use Entities(world)")
        check_together(self._columns, rows, values)
        return values

    def _take_back(self, rows: Integers) -> None:
        """Have `step` move these walkers again, if their views were driving them."""
        columns = self._columns
        for row in rows[columns.flags[rows] & DRIVEN != 0]:
            self._table.clocks.pop(int(columns.ids[row]), None)
            columns.flags[row] &= ~DRIVEN

    def _forget_ground(self, rows: Integers) -> None:
        if self._columns.tunings.values:
            self._columns.walkers["support"][rows] = 0

    def _watch(self, columns: Columns, rows: Integers | slice) -> Step:
        """The step that lets entities see the solids as they are now, so that only later moves carry them."""
        past = columns.pasts.index_of(_NO_SOLIDS if self._world is None else storage_of(self._world).solid_tree())

        def apply() -> None:
            columns.watches["past"][rows] = past
            columns.watches["center"][rows] = columns.positions[rows]

        return apply


def _row_memory(entities: Entities, entity: int) -> RowMemory:
    return RowMemory(entities._table, entity, recipe=(_row_memory, (entities, entity)))


def _shaped_like(ids: Any, rows: Floats) -> Floats:
    return rows[0] if isinstance(ids, (int, np.integer)) else rows
