"""Many things that move and collide. This class checks arguments; the table keeps the data, and systems do the work."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import ConvexShape, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers, VectorLike
from voxelcollide._support.journal import Step
from voxelcollide._support.threads import MAX_THREADS
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.core.tolerances import ALL_LAYERS
from voxelcollide.kernels.entities.crowd import (
    ALIVE,
    ASLEEP,
    DRIVEN,
    DYNAMIC,
    FOLLOWING,
    FROZEN,
    LANDED,
    NONE,
    SOLID,
    WALKER,
    scatter,
)
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.records import SolidTree
from voxelcollide.world._character.character import Character, character_over
from voxelcollide.world._character.input import MAX_PITCH
from voxelcollide.world._character.knockback import HIT_STRENGTH, knocked_back
from voxelcollide.world._entities import collisions, probes
from voxelcollide.world._entities.character_view import RowMemory
from voxelcollide.world._entities.components import (
    CollisionEvents,
    Components,
    Entity,
    EntityContacts,
    Impact,
    WalkerStatus,
)
from voxelcollide.world._entities.configuring import (
    DEFAULTS,
    assign,
    check_together,
    checked,
    read,
    set_followed,
    status,
)
from voxelcollide.world._entities.solids import sync_solids
from voxelcollide.world._entities.step import step
from voxelcollide.world._entities.table import Columns, Contents, EntityTable, imported, words
from voxelcollide.world._navigation.guides import FlowField, Path, guide_of
from voxelcollide.world._queries.batches import checked_distances, checked_rays, explain_rays
from voxelcollide.world._queries.results import Hit, Hits
from voxelcollide.world._storage.storage import Storage
from voxelcollide.world._world import World, storage_of

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_NO_ROWS = np.zeros(0, np.int64)
_NO_SOLIDS = SolidTree()
_empty_world = functools.cache(Storage)  # for entities that have none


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

    _contents: Contents = field(repr=False)


class Entities:
    """Many things that move and collide, held as integer ids with their components in arrays.

    The world is optional; walkers and solid entities need one. Wherever `ids` is a parameter, it takes one id or many.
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

        They are collider, profile, velocity, layer, mask, world_mask, trigger, projectile, owner, gravity, drag,
        dynamic, bounce, friction, buoyancy, solid, pushable, frozen and effects.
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
        columns.followed[rows] = NONE
        assign(columns, rows, values)
        self._watch(columns, rows)()
        show = partial(setattr, columns, "count", rows.stop)
        table.change(
            show,
            *self._syncing(np.arange(rows.start, rows.stop) if values.get("solid") else _NO_ROWS, are_solid=True),
            columns=columns,
            next_id=table.next_id + len(places),
            alive=table.alive + len(places),
        )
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
            steps.append(partial(self._forget_ground, rows))
        if components.keys() & {"profile", "dynamic", "frozen"}:  # those that were not riding have seen nothing
            flags = columns.flags[rows]
            steps.append(self._watch(columns, rows[(flags & (WALKER | DYNAMIC) == 0) | (flags & FROZEN != 0)]))
        self._table.change(*steps, *self._syncing(rows, bool(components.get("solid"))))
        self._table.tidy()

    @_locked
    def destroy(self, ids: ArrayLike) -> None:
        """Remove entities. Their ids raise when used again."""
        table = self._table
        rows = np.unique(self._columns.rows_of(ids))
        table.change(
            partial(self._take_back, rows),
            partial(table.columns.flags.put, rows, 0),
            *self._syncing(rows),
            alive=table.alive - len(rows),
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
        self._table.change(put, partial(self._displaced, rows), *self._syncing(rows))

    @_locked
    def get_velocities(self, ids: ArrayLike) -> Floats:
        """A copy of the velocities, in blocks per tick: (N, 3), or (3,) for one id."""
        return _shaped_like(ids, self._columns.velocities.take(self._columns.rows_of(ids), axis=0))

    @_locked
    def set_velocities(self, ids: ArrayLike, velocities: ArrayLike) -> None:
        """Give entities (N, 3) velocities, or all the same one. A projectile that has landed flies again."""
        rows = self._columns.rows_of(ids)
        values = {"velocity": checks.motions(velocities, "velocities", len(rows))}
        self._table.change_keeping_caches(partial(assign, self._columns, rows, values))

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
        pitch: ArrayLike | None = None,
        use_item: ArrayLike | None = None,
    ) -> None:
        """Set fields of the walkers' `Input`, each to one value for all or one for each. Each holds until set again."""
        rows = self._columns.walker_rows(ids)
        values = {}
        numbers = ("forward", forward, 1), ("left", left, 1), ("yaw", yaw, np.inf), ("pitch", pitch, MAX_PITCH)
        for name, value, limit in numbers:
            if value is not None:
                values[name] = checks.column(value, name, len(rows), -limit, limit)
        for name, value in ("jump", jump), ("sprint", sprint), ("sneak", sneak), ("use_item", use_item):
            if value is not None:
                values[name] = checks.flags(value, name, len(rows))
        steps = [partial(self._columns.keys[name].__setitem__, rows, column) for name, column in values.items()]
        if (self._columns.flags[rows] & FOLLOWING).any():
            steps.insert(0, partial(set_followed, self._columns, rows, NONE))
        self._table.change_keeping_caches(*steps, partial(self._take_back, rows))

    @_locked
    def follow(self, ids: ArrayLike, way: Path | FlowField | None) -> None:
        """Have `step` steer walkers along a path or a flow field, until `set_inputs` or `follow(ids, None)`."""
        table = self._table
        columns = table.columns
        rows = columns.walker_rows(ids)
        guide = NONE if way is None else columns.guides.index_of(guide_of(way, "way"))
        table.change_keeping_caches(partial(set_followed, columns, rows, guide), partial(self._take_back, rows))
        table.tidy()

    @_locked
    def knock_back(self, ids: ArrayLike, directions: ArrayLike, strength: ArrayLike = HIT_STRENGTH) -> None:
        """`Character.knock_back` for walkers, along (N, 3) directions. One direction or strength may stand for all."""
        columns = self._columns
        rows = columns.walker_rows(ids)
        velocities = knocked_back(
            columns.velocities[rows],
            columns.walkers["on_ground"][rows],
            np.frombuffer(columns.tunings.rows.memory, dtype_of(Tuning))["tick_length"][columns.profiles[rows]],
            checks.points(directions, "directions", len(rows), limit=np.inf),
            strength,
        )
        self._table.change_keeping_caches(partial(assign, columns, rows, {"velocity": velocities}))

    @_locked
    def get_status(self, ids: ArrayLike) -> WalkerStatus:
        """What the last step did to walkers: `on_ground`, `hit_wall` and the like, as arrays."""
        return status(self._columns, self._columns.walker_rows(ids))

    @_locked
    def step(self, *, threads: int = 1) -> list[Impact]:
        """Move on by one tick, and return what projectiles hit, by ascending id.

        Walkers that overlap push each other, then walk like a `Character`. Dynamic entities fall, bounce and slide.
        Other entities move by their velocity.
        """
        return step(
            self._table,
            _empty_world() if self._world is None else storage_of(self._world),
            checks.integer(threads, "threads", 1, MAX_THREADS),
        )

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
            collisions.overlapping_rows(self._table) if method == "grid" else collisions.find_pairs(self._table, method)
        )
        return self._columns.ids_of(rows)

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
        return probes.overlapping(
            probes.wanted(self._table, mask, exclude), checks.instance(shape, ConvexShape, "shape")
        )

    @_locked
    def overlapping_many(
        self, mins: ArrayLike, maxs: ArrayLike, *, mask: int = ALL_LAYERS, exclude: ArrayLike | None = None
    ) -> Integers:
        """`overlapping` for boxes given by (N, 3) corners. Returns sorted (K, 2) rows: a box's index, and an entity."""
        return probes.overlapping_many(probes.wanted(self._table, mask, exclude), *checks.boxes(mins, maxs))

    @_locked
    def nearest(
        self, points: ArrayLike, max_distance: ArrayLike, *, mask: int = ALL_LAYERS, exclude: ArrayLike | None = None
    ) -> Integers:
        """For each of (N, 3) points, the entity whose position is nearest and within `max_distance`; 0 if none is.

        One point gives one id. An entity needs no collider to be found, and the lower id wins a tie.
        """
        is_one = checks.numbers(points, "points").shape == (3,)
        places = checks.points(points, "points", 1 if is_one else None)
        found = probes.nearest(
            probes.wanted(self._table, mask, exclude), places, checked_distances(max_distance, len(places))
        )
        return found[0] if is_one else found

    @_locked
    def raycast(
        self,
        origin: VectorLike,
        direction: VectorLike,
        max_distance: float,
        *,
        mask: int = ALL_LAYERS,
        exclude: ArrayLike | None = None,
        with_world: bool = False,
    ) -> Hit | None:
        """The first entity that a ray meets. With `with_world`, the block or solid that it meets, if that is nearer."""
        start, heading = checks.point(origin, "origin"), checks.direction(direction)
        reach = checks.distance(max_distance, "max_distance")
        among = probes.wanted(self._table, mask, exclude)
        return probes.raycast(among, self._blocking(with_world, among), start, heading, reach)

    @_locked
    def raycast_many(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike,
        *,
        mask: int = ALL_LAYERS,
        exclude: ArrayLike | None = None,
        with_world: bool = False,
    ) -> Hits:
        """`raycast` for (N, 3) origins and directions. One origin, direction or distance may stand for all."""
        starts, headings, reach = checked_rays(origins, directions, max_distance)
        explain_rays(starts, headings)
        among = probes.wanted(self._table, mask, exclude)
        return probes.raycast_many(among, self._blocking(with_world, among), starts, headings, reach)

    @_locked
    def sweep(
        self,
        shape: ConvexShape,
        motion: VectorLike,
        *,
        mask: int = ALL_LAYERS,
        exclude: ArrayLike | None = None,
        with_world: bool = False,
    ) -> Hit | None:
        """The first entity that a shape meets on a straight path. With `with_world`, blocks and solids count too."""
        moving, path = checks.instance(shape, ConvexShape, "shape"), checks.motion(motion)
        among = probes.wanted(self._table, mask, exclude)
        return probes.sweep(among, self._blocking(with_world, among), moving, path)

    @_locked
    def snapshot(self) -> EntitiesState:
        """A copy of every entity, for `restore`. The world is not part of it, but the solids of solid entities are."""
        return EntitiesState(_contents=self._table.contents())

    @_locked
    def restore(self, state: EntitiesState) -> None:
        """Go back to a snapshot. Ids go back too, so that a replay creates the same ones."""
        rows, next_id, polled, clocks = checks.instance(state, EntitiesState, "state")._contents
        columns = imported(rows)
        if self._world is None and (columns.flags & (WALKER | SOLID)).any():
            raise ValueError("state has walkers or solid entities, which need a world: use Entities(world)")
        self._table.change(
            *([] if self._world is None else [partial(sync_solids, self._table, storage_of(self._world))]),
            columns=columns,
            alive=columns.count,
            next_id=next_id,
            polled=polled,
            clocks=dict(clocks),
            seen_revision=-1,
        )

    def __repr__(self) -> str:
        return f"<Entities: {len(self):,}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_table": (self._table.token, self.snapshot())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _table=EntityTable())
        self._table.token, saved = state["_table"]
        self.restore(saved)

    @property
    def _columns(self) -> Columns:
        return self._table.columns

    def _blocking(self, with_world: bool, among: probes.Wanted) -> probes.Blocking | None:
        if not checks.flag(with_world, "with_world") or self._world is None:
            return None
        return probes.Blocking(storage_of(self._world).view(), probes.hidden_solids(self._table, among))

    def _syncing(self, rows: Integers, are_solid: bool = False) -> list[Step]:
        """The step that brings the world's solids up to date after a change to these rows, if any is needed."""
        if self._world is None:
            return []
        solid = rows if are_solid else rows[self._columns.flags[rows] & SOLID != 0]
        return [partial(sync_solids, self._table, storage_of(self._world), np.unique(solid))] if len(solid) else []

    def _row_of(self, entity: int) -> int:
        return int(self._columns.rows_of(checks.integer(entity, "entity", -(2**63), 2**63 - 1), "entity")[0])

    def _checked(self, rows: Integers, components: Components, count: int) -> dict[str, Any]:
        values = checked(components, count)
        if values.get("profile") and self._world is None:
            raise ValueError("a profile makes a walker, which needs a world: use Entities(world)")
        if values.get("solid") and self._world is None:
            raise ValueError("a solid entity needs a world: use Entities(world)")
        check_together(self._columns, rows, values)
        return values

    def _take_back(self, rows: Integers) -> None:
        """Have `step` move these walkers again, if their views were driving them."""
        columns = self._columns
        for row in rows[columns.flags[rows] & DRIVEN != 0]:
            self._table.clocks.pop(int(columns.ids[row]), None)
            columns.flags[row] &= ~DRIVEN

    def _displaced(self, rows: Integers) -> None:
        """What was put somewhere else wakes, and has let go of what it stood on or stuck in."""
        columns = self._columns
        kinds = np.bitwise_or.reduce(
            columns.flags[: columns.count] if len(rows) > columns.count // 8 else columns.flags[rows]
        )
        if kinds & ASLEEP:
            columns.wake(rows)
        if kinds & LANDED:
            words(columns.anchors)[rows] = 0
        self._forget_ground(rows)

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


def table_of(entities: Entities) -> EntityTable:
    return entities._table


def entities_from(world: World, contents: Contents) -> Entities:
    """New entities from outside. It checks that their components go together; the caller has checked the rest."""
    columns = imported(contents.rows)
    check_together(columns, np.arange(columns.count), {})
    entities = Entities(world)
    entities.restore(EntitiesState(_contents=contents))
    return entities


def _row_memory(entities: Entities, entity: int) -> RowMemory:
    return RowMemory(entities._table, entity, recipe=(_row_memory, (entities, entity)))


def _shaped_like(ids: Any, rows: Floats) -> Floats:
    return rows[0] if isinstance(ids, (int, np.integer)) else rows
