"""The half of `Entities` that keeps them: creating, changing, destroying and restoring."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers, VectorLike
from voxelcollide.kernels.character.state import Keys, Tuning, Walker
from voxelcollide.kernels.character.tick import tick_all
from voxelcollide.kernels.core.vector import Box, Vec3
from voxelcollide.kernels.entities import crowd
from voxelcollide.kernels.entities.crowd import ALIVE, DRIVEN, WALKER
from voxelcollide.kernels.runtime import Table
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._entities import components as _components
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.components import Components, Entity, WalkerStatus
from voxelcollide.world._world import World

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Store = TypeVar("Store", bound="EntityStore")

NO_ROWS = np.zeros(0, np.int64)
NO_PAIRS = np.zeros((0, 2), np.int64)


def locked(
    method: Callable[Concatenate[Store, Parameters], Result],
) -> Callable[Concatenate[Store, Parameters], Result]:
    """Kernels read the columns without the GIL, so one call at a time may use them."""

    @functools.wraps(method)
    def call(store: Store, /, *arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        with store._lock:
            return method(store, *arguments, **options)

    return call


@dataclass(frozen=True, kw_only=True, eq=False)
class EntitiesState:
    """A copy of all entities, from `Entities.snapshot`. It is for rollback, not for saved games."""

    _columns: tuple[Any, ...] = field(repr=False)
    _next_id: int = field(repr=False)
    _polled: Integers = field(repr=False)
    _frames: dict[int, Clock] = field(repr=False)


class EntityStore:
    """The base of `Entities`. Wherever `ids` is a parameter, it takes one id or many."""

    def __init__(self, world: World | None = None) -> None:
        self._world = None if world is None else checks.instance(world, World, "world")
        self._lock = threading.RLock()
        self._columns = Columns({}, {}, {})
        self._next_id = 1
        self._pairs: Integers | None = None  # the overlapping rows, until something changes
        self._polled = NO_PAIRS
        self._frames: dict[int, Clock] = {}  # of the walkers whose `Character` views have been advanced

    @property
    def world(self) -> World | None:
        """The world that walkers walk in and projectiles hit."""
        return self._world

    @property
    @locked
    def ids(self) -> Integers:
        """The id of every living entity, ascending."""
        return self._columns.ids[self._columns.rows_with(ALIVE)]

    def __len__(self) -> int:
        return self._columns.alive

    def __iter__(self) -> Iterator[int]:
        return map(int, self.ids)

    @locked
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

    @locked
    def create_many(self, positions: ArrayLike, **components: Unpack[Components]) -> Integers:
        """Add an entity at each of (N, 3) positions. Numbers and velocities may be one for all, or one for each."""
        places, columns = checks.points(positions, "positions"), self._columns
        values = self._checked(NO_ROWS, _components.DEFAULTS | components, len(places))
        rows = columns.append(self._next_id, len(places))
        self._next_id += len(places)
        columns.flags[rows], columns.positions[rows] = ALIVE, places
        _components.assign(columns, rows, values)
        self._moved(np.arange(rows.start, rows.stop))
        return columns.ids[rows].copy()

    @locked
    def configure(self, ids: ArrayLike, **components: Unpack[Components]) -> None:
        """Attach or change components of living entities. None removes a collider, a profile or an owner."""
        rows = self._columns.rows_of(ids)
        _components.assign(self._columns, rows, self._checked(rows, components, len(rows)))
        if components.get("profile", True) is None:
            self._take_back(rows)
        if "profile" in components:
            self._moved(rows)
        self._tidy()

    @locked
    def destroy(self, ids: ArrayLike) -> None:
        """Remove entities. Their ids raise when used again."""
        rows = np.unique(self._columns.rows_of(ids))
        self._take_back(rows)
        self._columns.flags[rows] = 0
        self._columns.alive -= len(rows)
        self._tidy()

    @locked
    def get(self, entity: int) -> Entity:
        """A copy of one entity's components."""
        return _components.read(self._columns, self._row_of(entity))

    @locked
    def get_positions(self, ids: ArrayLike) -> Floats:
        """A copy of the positions: (N, 3), or (3,) for one id."""
        return _shaped_like(ids, self._columns.positions.take(self._columns.rows_of(ids), axis=0))

    @locked
    def set_positions(self, ids: ArrayLike, positions: ArrayLike) -> None:
        """Put entities at (N, 3) positions, or all at one."""
        rows = self._columns.rows_of(ids)
        places = Table(Vec3, checks.points(positions, "positions", len(rows)))
        crowd.scatter(Table(Vec3, self._columns.positions), Table(int, rows), places)
        self._moved(rows)

    @locked
    def get_velocities(self, ids: ArrayLike) -> Floats:
        """A copy of the velocities, in blocks per tick: (N, 3), or (3,) for one id."""
        return _shaped_like(ids, self._columns.velocities.take(self._columns.rows_of(ids), axis=0))

    @locked
    def set_velocities(self, ids: ArrayLike, velocities: ArrayLike) -> None:
        """Give entities (N, 3) velocities, or all the same one. A projectile that has landed flies again."""
        rows = self._columns.rows_of(ids)
        _components.assign(self._columns, rows, {"velocity": checks.motions(velocities, "velocities", len(rows))})

    @locked
    def get_bounds(self, ids: ArrayLike) -> tuple[Floats, Floats]:
        """The lowest and highest corners of their colliders, in the world. With no collider, both are the position."""
        boxes = self._bounds_of(self._columns.rows_of(ids))
        return _shaped_like(ids, boxes[:, 0]), _shaped_like(ids, boxes[:, 1])

    @locked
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
        rows, values = self._walker_rows(ids), {}
        for name, value, limit in ("forward", forward, 1), ("left", left, 1), ("yaw", yaw, np.inf):
            if value is not None:
                values[name] = checks.column(value, name, len(rows), -limit, limit)
        for name, value in ("jump", jump), ("sprint", sprint), ("sneak", sneak):
            if value is not None:
                values[name] = checks.flags(value, name, len(rows))
        for name, column in values.items():
            self._columns.keys[name][rows] = column
        self._take_back(rows)

    @locked
    def get_status(self, ids: ArrayLike) -> WalkerStatus:
        """What the last step did to walkers: `on_ground`, `hit_wall` and the like, as arrays."""
        rows = self._walker_rows(ids)
        return WalkerStatus(**{each.name: self._columns.walkers[each.name][rows] for each in fields(WalkerStatus)})

    @locked
    def snapshot(self) -> EntitiesState:
        """A copy of every entity, for `restore`. The world is not part of it."""
        return EntitiesState(
            _columns=self._columns.export(), _next_id=self._next_id, _polled=self._polled, _frames=dict(self._frames)
        )

    @locked
    def restore(self, state: EntitiesState) -> None:
        """Go back to a snapshot. Ids go back too, so that a replay creates the same ones."""
        columns = Columns(*checks.instance(state, EntitiesState, "state")._columns)
        if self._world is None and len(columns.rows_with(WALKER)):
            raise ValueError("state has walkers, which need a world: use Entities(world)")
        self._columns, self._next_id, self._polled, self._pairs = columns, state._next_id, state._polled, None
        self._frames = dict(state._frames)

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = vars(EntityStore())
        return {k: v for k, v in vars(self).items() if k not in rebuilt} | {"": (self._world, self.snapshot())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        world, snapshot = state.pop("")
        EntityStore.__init__(self, world)
        self.restore(snapshot)
        vars(self).update(state)

    def _row_of(self, entity: int) -> int:
        return int(self._columns.rows_of(checks.integer(entity, "entity", -(2**63), 2**63 - 1), "entity")[0])

    def _walker_rows(self, ids: ArrayLike) -> Integers:
        rows = self._columns.rows_of(ids)
        others = rows[self._columns.flags[rows] & WALKER == 0]
        if len(others):
            raise ValueError(f"entity {self._columns.ids[others[0]]} is no walker: give it a profile")
        return rows

    def _bounds_of(self, rows: Integers) -> Floats:
        boxes = np.empty((len(rows), 2, 3))
        crowd.read_bounds(self._columns.crowd, Table(int, rows), Table(Box, boxes))
        return boxes

    def _checked(self, rows: Integers, components: Components, count: int) -> dict[str, Any]:
        values = _components.checked(components, count)
        if values.get("profile") and self._world is None:
            raise ValueError("a profile makes a walker, which needs a world: use Entities(world)")
        _components.check_together(self._columns, rows, values)
        return values

    def _take_back(self, rows: Integers) -> None:
        """Have `step` move these walkers again, if their views were driving them."""
        for row in rows[self._columns.flags[rows] & DRIVEN != 0]:
            self._columns.flags[row] &= ~DRIVEN
            self._frames.pop(int(self._columns.ids[row]), None)

    def _moved(self, rows: Integers) -> None:
        """Walkers that were put somewhere else forget what they stood on, and look at the solids around them."""
        self._pairs = None
        if self._columns.tunings.values:
            walkers = rows[self._columns.flags[rows] & WALKER != 0]
            self._columns.walkers["support"][walkers] = 0
            if self._world is not None and self._world._solids.by_id:
                self._tick(walkers, threads=1, only_watch=True)

    def _tick(self, rows: Integers, threads: int, only_watch: bool) -> None:
        c = self._columns
        tables = (
            Table(Tuning, c.tunings.rows),
            Table(int, c.profiles),
            Table(Keys, c.keys),
            Table(Walker, c.walkers),
            Table(Vec3, c.positions),
            Table(Vec3, c.velocities),
        )
        if self._world is not None and len(rows):
            self._world._run_batch(
                lambda scene, part: tick_all(scene, Table(int, rows[part]), *tables, only_watch), len(rows), threads
            )

    def _tidy(self) -> None:
        self._pairs = None
        if self._columns.is_wasteful:
            self._columns = Columns(*self._columns.export())


def _shaped_like(ids: Any, rows: Floats) -> Floats:
    return rows[0] if isinstance(ids, (int, np.integer)) else rows
