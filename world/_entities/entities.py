"""Many things that move and collide. This class checks arguments; the table keeps the data, and systems do the work."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import ConvexShape
from voxelcollide._queries.broad_phase import Method
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers, VectorLike
from voxelcollide._support.threads import MAX_THREADS
from voxelcollide.kernels.character.fields import Keys
from voxelcollide.kernels.core.tolerances import ALL_LAYERS
from voxelcollide.kernels.core.vector import ZERO, Cell
from voxelcollide.kernels.entities.fields import ALIVE, NONE, SOLID, WALKER
from voxelcollide.world._character.character import Character, PoseName, character_over
from voxelcollide.world._character.input import Input
from voxelcollide.world._character.knockback import HIT_STRENGTH, knocked_back
from voxelcollide.world._character.profile import seconds_at
from voxelcollide.world._entities import collisions, configuring, events, placing, probes, reading, steering
from voxelcollide.world._entities.character_view import RowMemory
from voxelcollide.world._entities.columns import Columns, Id, Ids, imported, is_one
from voxelcollide.world._entities.components import (
    CollisionEvents,
    Components,
    Entity,
    EntityContacts,
    Impact,
    Numbers,
    Switches,
    WalkerStatus,
)
from voxelcollide.world._entities.past import SolidMemory
from voxelcollide.world._entities.rate import retimed
from voxelcollide.world._entities.rules import check_together
from voxelcollide.world._entities.solids import solid_among, sync_solids, syncing
from voxelcollide.world._entities.step import step
from voxelcollide.world._entities.table import Contents, EntityTable
from voxelcollide.world._navigation.guides import FlowField, Path, guide_of
from voxelcollide.world._queries.batches import checked_distances, checked_rays, explain_rays
from voxelcollide.world._queries.results import Hit, Hits
from voxelcollide.world._world import World, storage_of

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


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

    The world is optional; walkers and solid entities need one. Wherever `ids` is a parameter, it takes one id or many,
    and one id gives one value.

    Args:
        rate: Ticks a second, from 10 to 1,000. Without it, that of the first walker's profile, and until then 20.
    """

    def __init__(self, world: World | None = None, *, rate: float | None = None) -> None:
        self._world = None if world is None else checks.instance(world, World, "world")
        self._table = self._new_table(None if rate is None else seconds_at(rate, "rate"))

    @property
    def world(self) -> World | None:
        """The world that walkers walk in and projectiles hit."""
        return self._world

    @property
    @_locked
    def rate(self) -> float:
        """Ticks a second. Setting it adapts walkers and defaults. Other velocities and components stay per tick."""
        return round(1 / self._columns.tick_seconds, 9)

    @rate.setter
    @_locked
    def rate(self, rate: float) -> None:
        self._table.change(columns=retimed(self._columns, seconds_at(rate, "rate")), has_rate=True)

    @property
    @_locked
    def revision(self) -> int:
        """A number that grows with every change to the entities."""
        return self._table.revision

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
        """Add an entity and return its id. `Entity` documents the components. One that would have no effect raises."""
        return int(self.create_many([checks.point(position, "position")], **components)[0])

    @_locked
    def create_many(self, positions: ArrayLike, **components: Unpack[Components]) -> Integers:
        """Add an entity at each of (N, 3) positions. Each component may be one for all, or one for each."""
        return configuring.create(self._table, checks.points(positions, "positions"), components)

    @_locked
    def configure(self, ids: Ids, **components: Unpack[Components]) -> None:
        """Attach or change components of living entities. None removes a collider, a profile or an owner."""
        configuring.configure(self._table, ids, components)

    @_locked
    def destroy(self, ids: Ids) -> None:
        """Remove entities. Their ids raise when used again."""
        table, columns = self._table, self._columns
        rows = np.unique(columns.rows_of(ids))
        table.change(
            partial(steering.take_back, table, rows),
            *events.ending_trails(table, rows),
            partial(columns.flags.put, rows, 0),
            *syncing(table, solid_among(columns, rows)),
            alive=table.alive - len(rows),
        )
        table.tidy()

    @_locked
    def get(self, entity: Id) -> Entity:
        """A copy of one entity's components."""
        return reading.read(self._columns, self._row_of(entity))

    @_locked
    def get_positions(self, ids: Ids, *, share: float | None = None) -> Floats:
        """A copy of the positions: (N, 3), or (3,) for one id.

        With a `share` from 0 to 1, such as `Character.tick_share`, they lie between the last two steps, for drawing.
        """
        rows = self._columns.rows_of(ids)
        if share is None:
            return _shaped_like(ids, self._columns.positions.take(rows, axis=0))
        return _shaped_like(ids, reading.smooth_positions(self._columns, rows, checks.number(share, "share", 0, 1)))

    @_locked
    def set_positions(self, ids: Ids, positions: ArrayLike) -> None:
        """Put entities at (N, 3) positions, or all at one. A solid one that is not dynamic drives there, as a lift."""
        rows = self._columns.rows_of(ids)
        placing.set_positions(self._table, rows, checks.points(positions, "positions", len(rows)))

    @_locked
    def teleport(self, ids: Ids, positions: ArrayLike, *, velocities: ArrayLike = ZERO) -> None:
        """Start entities afresh somewhere else, as `Character.teleport` does. None sweeps anything on the way."""
        rows = self._columns.rows_of(ids)
        places, speeds = (
            checks.points(positions, "positions", len(rows)),
            checks.motions(velocities, "velocities", len(rows)),
        )
        placing.teleport(self._table, rows, places, speeds)

    @_locked
    def copy_states(self, sources: Ids, targets: Ids) -> None:
        """Give each target the position, velocity and all that a tick remembers of its source, or all those of one.

        It is `Character.state` for many, and for any kind. Targets keep their components and their inputs.
        """
        rows = self._columns.rows_of(targets, "targets")
        origins = self._columns.rows_of(sources, "sources")
        if len(origins) not in (1, len(rows)):
            raise ValueError(f"sources must be one id or {len(rows)} of them, not {len(origins)}")
        placing.copy_states(self._table, np.broadcast_to(origins, rows.shape), rows)

    @_locked
    def get_velocities(self, ids: Ids) -> Floats:
        """A copy of the velocities, in blocks per tick: (N, 3), or (3,) for one id."""
        return _shaped_like(ids, self._columns.velocities.take(self._columns.rows_of(ids), axis=0))

    @_locked
    def set_velocities(self, ids: Ids, velocities: ArrayLike) -> None:
        """Give entities (N, 3) velocities, or all the same one. A projectile that has landed flies again."""
        rows = self._columns.rows_of(ids)
        placing.set_velocities(self._table, rows, checks.motions(velocities, "velocities", len(rows)))

    @_locked
    def get_bounds(self, ids: Ids) -> tuple[Floats, Floats]:
        """The lowest and highest corners of their colliders, in the world. With no collider, both are the position."""
        boxes = self._columns.bounds_of(self._columns.rows_of(ids))
        return _shaped_like(ids, boxes[:, 0]), _shaped_like(ids, boxes[:, 1])

    @_locked
    def set_inputs(
        self,
        ids: Ids,
        input: Input | Iterable[Input] | None = None,
        *,
        forward: Numbers | None = None,
        left: Numbers | None = None,
        yaw: Numbers | None = None,
        jump: Switches | None = None,
        sprint: Switches | None = None,
        sneak: Switches | None = None,
        pitch: Numbers | None = None,
        use_item: Switches | None = None,
    ) -> None:
        """Give walkers an `Input` or some of its fields: one for all, or one for each. Each holds until set again."""
        keys = forward, left, yaw, jump, sprint, sneak, pitch, use_item
        steering.set_inputs(
            self._table, self._columns.walker_rows(ids), input, dict(zip(Keys._fields, keys, strict=True))
        )

    @_locked
    def follow(self, ids: Ids, way: Path | FlowField | None) -> None:
        """Have `step` steer walkers along a path or a flow field, until `set_inputs` or `follow(ids, None)`."""
        table = self._table
        columns = table.columns
        rows = columns.walker_rows(ids)
        guide = NONE if way is None else columns.guides.index_of(guide_of(way, "way"))
        table.change_keeping_caches(
            partial(steering.set_followed, columns, rows, guide), partial(steering.take_back, table, rows)
        )
        table.tidy()

    @_locked
    def knock_back(self, ids: Ids, directions: ArrayLike, strength: ArrayLike = HIT_STRENGTH) -> None:
        """`Character.knock_back` for walkers, along (N, 3) directions. One direction or strength may stand for all."""
        columns = self._columns
        rows = columns.walker_rows(ids, cure="throw it by set_velocities")
        struck, victims = np.unique(rows, return_inverse=True)
        velocities = knocked_back(
            columns.velocities[struck],
            columns.walkers["on_ground"][struck],
            columns.tick_length,
            victims,
            checks.points(directions, "directions", len(rows), limit=np.inf),
            strength,
        )
        placing.set_velocities(self._table, struck, velocities)

    @overload
    def get_status(self, /, ids: Id) -> WalkerStatus[bool, float, int, Cell, PoseName]: ...
    @overload
    def get_status(self, /, ids: Iterable[Id]) -> WalkerStatus: ...
    @_locked
    def get_status(self, ids: Ids) -> WalkerStatus[Any, Any, Any, Any, Any]:
        """What the last step did to entities of any kind: `on_ground`, `hit_wall` and the like."""
        return reading.status(self._table, self._columns.rows_of(ids), is_one(ids))

    @_locked
    def step(self, *, threads: int = 1) -> list[Impact]:
        """Move on by one tick, and return what projectiles hit, by ascending id.

        Walkers that overlap push each other, then walk like a `Character`. Dynamic entities fall, bounce and slide.
        Other entities move by their velocity.
        """
        return step(self._table, checks.integer(threads, "threads", 1, MAX_THREADS))

    @_locked
    def character(self, entity: Id) -> Character:
        """A live view of a walker, with all that `Character` has.

        Once you call its `tick` or `advance`, `step` leaves ticking this walker to you, until its next `set_inputs`.
        """
        (row,) = self._columns.walker_rows(checks.integer(entity, "entity"))
        assert self._world is not None  # a walker cannot be made without one
        return character_over(Character, self._world, _row_memory(self, int(self._columns.ids[row])))

    @_locked
    def collisions(self, *, method: Method = "grid") -> Integers:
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
        """The collisions that began and ended since this was last called. Destroying an entity ends its collisions.

        Triggers also report points, and whatever crossed them in a step, at any speed: that has both begun and ended.
        """
        return events.poll(self._table)

    @_locked
    def overlapping(self, shape: ConvexShape, *, mask: int = ALL_LAYERS, exclude: Ids | None = None) -> Integers:
        """The ids, ascending, of entities that really overlap a shape given in world coordinates.

        Only entities whose layer shares a bit with `mask` count, and none whose id is in `exclude`.
        """
        return probes.overlapping(
            probes.wanted(self._table, mask, exclude), checks.instance(shape, ConvexShape, "shape")
        )

    @_locked
    def overlapping_many(
        self, mins: ArrayLike, maxs: ArrayLike, *, mask: int = ALL_LAYERS, exclude: Ids | None = None
    ) -> Integers:
        """`overlapping` for boxes given by (N, 3) corners. Returns sorted (K, 2) rows: a box's index, and an entity."""
        return probes.overlapping_many(probes.wanted(self._table, mask, exclude), *checks.boxes(mins, maxs))

    @overload
    def nearest(
        self, /, points: Sequence[float], max_distance: float, *, mask: int = ..., exclude: Ids | None = ...
    ) -> int: ...
    @overload
    def nearest(
        self, /, points: ArrayLike, max_distance: ArrayLike, *, mask: int = ..., exclude: Ids | None = ...
    ) -> Any: ...
    @_locked
    def nearest(
        self, points: ArrayLike, max_distance: ArrayLike, *, mask: int = ALL_LAYERS, exclude: Ids | None = None
    ) -> Any:
        """For each of (N, 3) points, the entity whose position is nearest and within `max_distance`; 0 if none is.

        One point gives one id. An entity needs no collider to be found, and the lower id wins a tie.
        """
        is_single = checks.numbers(points, "points").shape == (3,)
        places = checks.points(points, "points", 1 if is_single else None)
        found = probes.nearest(
            probes.wanted(self._table, mask, exclude), places, checked_distances(max_distance, len(places))
        )
        return int(found[0]) if is_single else found

    @_locked
    def raycast(
        self,
        origin: VectorLike,
        direction: VectorLike,
        max_distance: float,
        *,
        mask: int = ALL_LAYERS,
        exclude: Ids | None = None,
        with_world: bool = False,
        triggers: bool = False,
        world_mask: int = ALL_LAYERS,
    ) -> Hit | None:
        """The first entity that a ray meets. With `with_world`, the block or solid that it meets, if that is nearer.

        It passes through triggers unless `triggers` is set. `mask` is for entities, and `world_mask` for the rest.
        """
        start, heading = checks.point(origin, "origin"), checks.direction(direction)
        reach = checks.distance(max_distance, "max_distance")
        among = probes.wanted(self._table, mask, exclude, triggers)
        return probes.raycast(among, probes.blocking(self._table, among, with_world, world_mask), start, heading, reach)

    @_locked
    def raycast_many(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike,
        *,
        mask: int = ALL_LAYERS,
        exclude: Ids | None = None,
        with_world: bool = False,
        triggers: bool = False,
        world_mask: int = ALL_LAYERS,
    ) -> Hits:
        """`raycast` for (N, 3) origins and directions. One origin, direction or distance may stand for all."""
        starts, headings, reach = checked_rays(origins, directions, max_distance)
        explain_rays(starts, headings)
        among = probes.wanted(self._table, mask, exclude, triggers)
        return probes.raycast_many(
            among, probes.blocking(self._table, among, with_world, world_mask), starts, headings, reach
        )

    @_locked
    def sweep(
        self,
        shape: ConvexShape,
        motion: VectorLike,
        *,
        mask: int = ALL_LAYERS,
        exclude: Ids | None = None,
        with_world: bool = False,
        triggers: bool = False,
        world_mask: int = ALL_LAYERS,
    ) -> Hit | None:
        """The first entity that a shape meets on a straight path. With `with_world`, blocks and solids count too."""
        moving, path = checks.instance(shape, ConvexShape, "shape"), checks.motion(motion)
        among = probes.wanted(self._table, mask, exclude, triggers)
        return probes.sweep(among, probes.blocking(self._table, among, with_world, world_mask), moving, path)

    @_locked
    def snapshot(self) -> EntitiesState:
        """A copy of every entity, for `restore`. The world is not part of it, but the solids of solid entities are."""
        return EntitiesState(_contents=self._table.contents())

    @_locked
    def restore(self, state: EntitiesState) -> None:
        """Go back to a snapshot. Ids go back too, so that a replay creates the same ones."""
        table, contents = self._table, checks.instance(state, EntitiesState, "state")._contents
        columns = imported(contents.rows)
        if self._world is None and (columns.flags & (WALKER | SOLID)).any():
            raise ValueError("state has walkers or solid entities, which need a world: use Entities(world)")
        table.change(
            partial(sync_solids, table),
            columns=columns,
            alive=columns.count,
            next_id=contents.next_id,
            has_rate=contents.has_rate,
            until_push=contents.until_push,
            memory=SolidMemory(contents.sights),
            polling=contents.polling,
            clocks=dict(contents.clocks),
            trails=dict(contents.trails),
            seen_revision=-1,
        )

    def __repr__(self) -> str:
        return f"<Entities: {len(self):,}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_table": (self._table.owner, self.snapshot())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._table = self._new_table(None)
        self._table.owner, saved = state["_table"]
        self.restore(saved)

    @property
    def _columns(self) -> Columns:
        return self._table.columns

    def _row_of(self, entity: Id) -> int:
        return int(self._columns.rows_of(checks.integer(entity, "entity", -(2**63), 2**63 - 1), "entity")[0])

    def _new_table(self, tick_seconds: float | None) -> EntityTable:
        return EntityTable(None if self._world is None else storage_of(self._world), tick_seconds)


def table_of(entities: Entities) -> EntityTable:
    return entities._table


def entities_from(world: World, contents: Contents) -> Entities:
    """New entities from outside. It checks that their components go together; the caller has checked the rest."""
    columns = imported(contents.rows)
    check_together(columns, columns.flags[: columns.count], columns.colliders[: columns.count])
    entities = Entities(world)
    entities.restore(EntitiesState(_contents=contents))
    return entities


def _row_memory(entities: Entities, entity: int) -> RowMemory:
    return RowMemory(entities._table, entity, recipe=(_row_memory, (entities, entity)))


def _shaped_like(ids: Any, rows: Floats) -> Floats:
    return rows[0] if is_one(ids) else rows
