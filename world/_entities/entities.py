"""Many things that move and collide. This class checks arguments; the table keeps the data, and systems do the work."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import ConvexShape
from voxelcollide._queries.broad_phase import Method
from voxelcollide._shapes.convex import record_of
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers, VectorLike
from voxelcollide._support.threads import MAX_THREADS
from voxelcollide.kernels.core.tolerances import ALL_LAYERS, MAX_MOTION
from voxelcollide.kernels.core.vector import ZERO, Cell, Vec3, normalized
from voxelcollide.kernels.entities.crowd import bounds_of, row_of, yaw_of
from voxelcollide.kernels.entities.fields import ALIVE, ATTACHED, NONE, SOLID, WALKER
from voxelcollide.kernels.runtime import Table, check, made, native
from voxelcollide.world._character.character import Character, PoseName
from voxelcollide.world._character.input import LIMITS, Input
from voxelcollide.world._character.knockback import HIT_STRENGTH, MAX_STRENGTH, check_direction, knocked_back
from voxelcollide.world._character.profile import seconds_at
from voxelcollide.world._character.roster import crowd_of, walker_row
from voxelcollide.world._entities import (
    collisions,
    configuring,
    events,
    families,
    lifetime,
    placing,
    probes,
    reading,
    steering,
)
from voxelcollide.world._entities.character_view import RowMemory, row_memory
from voxelcollide.world._entities.columns import Columns, imported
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
from voxelcollide.world._entities.doors import find_doors
from voxelcollide.world._entities.ids import (
    Id,
    Ids,
    flags_among,
    id_table,
    is_one,
    one_id,
    rows_of,
    steered_rows,
    vectors_for,
    walker_rows,
)
from voxelcollide.world._entities.past import SolidMemory
from voxelcollide.world._entities.rate import retimed
from voxelcollide.world._entities.solids import sync_solids
from voxelcollide.world._entities.step import step
from voxelcollide.world._entities.table import Contents, EntityTable, drives_from, unsettled_crowd
from voxelcollide.world._entities.validation import check_solids_allowed, check_together
from voxelcollide.world._navigation.guides import FlowField, Path
from voxelcollide.world._queries.batches import checked_rays, explain_rays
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
            self._table.settle()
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
        rate: Ticks a second, from 10 to 1,000. Without it, that of the first walker or kind, and until then 20.
    """

    _world: World | None
    _table: EntityTable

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
        """Ticks a second. Setting it adapts walkers, kinds and defaults. All else stays per tick."""
        return round(1 / self._columns.tick_seconds, 9)

    @rate.setter
    @_locked
    def rate(self, rate: float) -> None:
        self._table.change_components(columns=retimed(self._columns, seconds_at(rate, "rate")), has_rate=True)

    @property
    @native
    def revision(self) -> int:
        """A number that grows with every change to the entities."""
        table = self._table
        with table.lock:
            crowd_of(table)
            return table.revision

    @property
    @_locked
    def component_revision(self) -> int:
        """A number that grows when `configure`, `attach` or the like may have changed a collider, profile or parent.

        Steps, inputs and new positions leave it alone, so a renderer need read colliders again only when it has grown.
        """
        return self._table.component_revision

    @property
    @_locked
    def ids(self) -> Integers:
        """The id of every living entity, ascending."""
        return self._columns.ids[self._columns.rows_with(ALIVE)]

    @native
    def __len__(self) -> int:
        table = self._table
        with table.lock:
            crowd_of(table)
            return table.alive

    def __iter__(self) -> Iterator[int]:
        return map(int, self.ids)

    @native
    def __contains__(self, entity: Any) -> bool:
        table, wanted = self._table, _id_or_zero(entity, "entity")
        with table.lock:
            return row_of(crowd_of(table), wanted) != NONE

    def create(self, position: VectorLike, **components: Unpack[Components]) -> int:
        """Add an entity and return its id. `Entity` documents the components. One that would have no effect raises."""
        return lifetime.create(self._table, position, components)

    @_locked
    def create_many(self, positions: ArrayLike, **components: Unpack[Components]) -> Integers:
        """Add an entity at each of (N, 3) positions. Each component may be one for all, or one for each."""
        return configuring.create(self._table, checks.points(positions, "positions"), components)

    @_locked
    def configure(self, ids: Ids, **components: Unpack[Components]) -> None:
        """Attach or change components of living entities. None removes a collider, a profile or an owner."""
        configuring.configure(self._table, ids, components)

    @native
    def destroy(self, ids: Ids) -> None:
        """Remove entities. Their ids raise when used again. Their children are detached."""
        table, wanted = self._table, id_table(ids, "ids")
        with table.lock:
            crowd = unsettled_crowd(table)
            lifetime.destroy(table, crowd, rows_of(crowd, wanted, "ids"))

    def attach(self, child: Ids, parent: Ids, offset: ArrayLike | None = None) -> None:
        """Have a child go where its parent goes, as a rider or a hit zone. It meets neither the world nor its family.

        Args:
            child: One id or many. One that has a parent leaves it.
            parent: One id for all, or one for each.
            offset: From the parent's position; it turns with the parent's `yaw`. Without it, the child is on the seat:
                at the parent's `seat_height`, or else on the middle of the top of its collider.

        Raises:
            ValueError: An entity is not alive, a child is solid, or it would be its own ancestor.
        """
        table = self._table
        with table.lock:
            table.recover()
            rows, parents = self._columns.rows_of(child, "child"), self._columns.rows_of(parent, "parent")
            if len(parents) not in (1, len(rows)):
                raise ValueError(f"parent must be one id or {len(rows)} of them, not {len(parents)}")
            offsets = None if offset is None else checks.motions(offset, "offset", len(rows))
            families.attach(table, rows, parents.repeat(len(rows)) if len(parents) == 1 else parents, offsets)

    def detach(self, child: Ids) -> None:
        """Put children in the nearest clear place, with the velocity that they had. They keep their own children."""
        table = self._table
        with table.lock:
            table.recover()
            families.detach(table, self._columns.rows_of(child, "child"))

    @_locked
    def get_children(self, parent: Id) -> Integers:
        """The ids, ascending, of the entities that are attached to this one."""
        rows = self._columns.rows_of(one_id(parent, "parent"), "parent")
        return self._columns.ids[np.sort(families.children_of(self._columns, rows))]

    @native
    def get(self, entity: Id) -> Entity:
        """A copy of one entity's components."""
        return reading.read(self._table, one_id(entity, "entity"))

    @native
    def get_positions(self, ids: Ids, *, share: float | None = None) -> Floats:
        """A copy of the positions: (N, 3), or (3,) for one id.

        With a `share` from 0 to 1, such as `Character.tick_share`, they lie between the last two steps, for drawing.
        """
        table, wanted = self._table, id_table(ids, "ids")
        part = 0.0 if share is None else checks.number(share, "share", 0, 1)
        result = vectors_for(ids, len(wanted))
        with table.lock:
            crowd, found = crowd_of(table), Table(Vec3, result)
            rows = rows_of(crowd, wanted, "ids")
            for index in range(len(rows)):
                row = rows[index]
                found[index] = crowd.positions[row] if share is None else reading.smooth_position(crowd, row, part)
        return result

    @native
    def set_positions(self, ids: Ids, positions: ArrayLike) -> None:
        """Put entities at (N, 3) positions, or all at one. A solid one that is not dynamic drives there, as a lift."""
        table, wanted = self._table, id_table(ids, "ids")
        places = checks.point_table(positions, "positions", len(wanted))
        with table.lock:
            crowd = crowd_of(table)
            placing.set_positions(table, crowd, rows_of(crowd, wanted, "ids"), places)

    @native
    def teleport(self, ids: Ids, positions: ArrayLike, *, velocities: ArrayLike = ZERO) -> None:
        """Start entities afresh somewhere else, as `Character.teleport` does. None sweeps anything on the way."""
        table, wanted = self._table, id_table(ids, "ids")
        places = checks.point_table(positions, "positions", len(wanted))
        speeds = checks.motion_table(velocities, "velocities", len(wanted))
        with table.lock:
            crowd = crowd_of(table)
            placing.teleport(table, crowd, rows_of(crowd, wanted, "ids"), places, speeds)

    @_locked
    def copy_states(self, sources: Ids, targets: Ids) -> None:
        """Give each target the position, velocity and all that a tick remembers of its source, or all those of one.

        It is `Character.state` for many, and for any sort. Targets keep their components and their inputs.
        """
        rows = self._columns.rows_of(targets, "targets")
        origins = self._columns.rows_of(sources, "sources")
        if len(origins) not in (1, len(rows)):
            raise ValueError(f"sources must be one id or {len(rows)} of them, not {len(origins)}")
        placing.copy_states(self._table, np.broadcast_to(origins, rows.shape), rows)

    @native
    def get_velocities(self, ids: Ids) -> Floats:
        """A copy of the velocities, in blocks per tick: (N, 3), or (3,) for one id."""
        table, wanted = self._table, id_table(ids, "ids")
        result = vectors_for(ids, len(wanted))
        with table.lock:
            crowd, found = crowd_of(table), Table(Vec3, result)
            rows = rows_of(crowd, wanted, "ids")
            for index in range(len(rows)):
                found[index] = crowd.velocities[rows[index]]
        return result

    @native
    def set_velocities(self, ids: Ids, velocities: ArrayLike) -> None:
        """Give entities (N, 3) velocities, or all the same one. A projectile that has landed flies again."""
        table, wanted = self._table, id_table(ids, "ids")
        speeds = checks.motion_table(velocities, "velocities", len(wanted))
        with table.lock:
            crowd = crowd_of(table)
            rows = rows_of(crowd, wanted, "ids")
            flags = placing.check_free(crowd, rows, "ids")
            for index in range(len(rows)):
                placing.set_velocity(crowd, rows[index], speeds[index])
            placing.carry_along(table, crowd, rows, flags)
            table.revision += 1

    @overload
    def get_yaws(self, /, ids: Id) -> float: ...
    @overload
    def get_yaws(self, /, ids: Iterable[Id]) -> Floats: ...
    @native
    def get_yaws(self, ids: Ids) -> Any:
        """A copy of the yaws, in degrees: (N,), or a number for one id."""
        table, wanted = self._table, id_table(ids, "ids")
        result = np.empty(len(wanted))
        with table.lock:
            crowd, found = crowd_of(table), Table(float, result)
            rows = rows_of(crowd, wanted, "ids")
            for index in range(len(rows)):
                found[index] = yaw_of(crowd, rows[index])
        return cast(Any, found[0]) if is_one(ids, len(wanted)) else result

    @native
    def get_bounds(self, ids: Ids) -> tuple[Floats, Floats]:
        """The lowest and highest corners of their colliders, in the world. With no collider, both are the position."""
        table, wanted = self._table, id_table(ids, "ids")
        mins, maxs = vectors_for(ids, len(wanted)), vectors_for(ids, len(wanted))
        with table.lock:
            crowd, lows, highs = crowd_of(table), Table(Vec3, mins), Table(Vec3, maxs)
            rows = rows_of(crowd, wanted, "ids")
            for index in range(len(rows)):
                lows[index], highs[index] = bounds_of(crowd, rows[index])
        return mins, maxs

    @native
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
        """Give walkers an `Input` or some of its fields: one for all, or one for each. Each holds until set again.

        Boats and carts take their rider's keys too. A boat heeds `forward` and `left`, and a cart also their `yaw`.
        """
        table, wanted = self._table, id_table(ids, "ids")
        count = len(wanted)
        keys = steering.NewKeys(
            whole=steering.inputs(input, count),
            forward=steering.numbers(forward, "forward", count, LIMITS.forward.low, LIMITS.forward.high),
            left=steering.numbers(left, "left", count, LIMITS.left.low, LIMITS.left.high),
            yaw=steering.numbers(yaw, "yaw", count, LIMITS.yaw.low, LIMITS.yaw.high),
            jump=steering.flags(jump, "jump", count),
            sprint=steering.flags(sprint, "sprint", count),
            sneak=steering.flags(sneak, "sneak", count),
            pitch=steering.numbers(pitch, "pitch", count, LIMITS.pitch.low, LIMITS.pitch.high),
            use_item=steering.flags(use_item, "use_item", count),
        )
        with table.lock:
            crowd = crowd_of(table)
            rows = steered_rows(crowd, wanted)
            steering.set_inputs(crowd, rows, keys)
            placing.carry_along(table, crowd, rows, flags_among(crowd, rows))
            table.revision += 1

    @native
    def follow(self, ids: Ids, way: Path | FlowField | None, *, sprint: bool = False) -> None:
        """Have `step` steer walkers along a path or a flow field, until `set_inputs` or `follow(ids, None)`.

        With `sprint`, they sprint wherever the way is straight for long enough.
        """
        table, wanted, sprints = self._table, id_table(ids, "ids"), checks.flag(sprint, "sprint")
        with table.lock:
            rows = walker_rows(crowd_of(table), wanted, "give it a profile")
            steering.check_followers(crowd_of(table), rows, way, table.storage, sprints)
            flags = flags_among(table.crowd, rows) if way is None else placing.check_free(table.crowd, rows, "ids")
            guide = NONE if way is None else table.guide_index(way)
            crowd = crowd_of(table)
            for row in rows:
                steering.set_followed(crowd, row, guide, sprints)
            placing.carry_along(table, crowd, rows, flags)
            table.revision += 1

    @_locked
    def doors(self, ids: Ids) -> list[tuple[World, Cell]]:
        """The shut doors, gates and trapdoors that these followers must open now, whatever way each follows.

        Each is listed once, as the arguments of `toggle_block`: the world or a ship's `blocks`, and a cell of that.
        """
        rows = self._columns.rows_of(ids)
        return [] if self._world is None else find_doors(self._table, self._world, rows)

    @native
    def knock_back(self, ids: Ids, directions: ArrayLike, strength: ArrayLike = HIT_STRENGTH) -> None:
        """`Character.knock_back` for walkers, along (N, 3) directions. One direction or strength may stand for all."""
        table, wanted = self._table, id_table(ids, "ids")
        headings = checks.point_table(directions, "directions", len(wanted), math.inf)
        strengths = checks.number_table(strength, "strength", len(wanted), 0, MAX_STRENGTH)
        with table.lock:
            crowd = crowd_of(table)
            rows = walker_rows(crowd, wanted, "throw it by set_velocities")
            flags = placing.check_free(crowd, rows, "ids")
            for heading in headings:
                check_direction(heading)
            for index in range(len(rows)):
                row = rows[index]
                velocity, on_ground = crowd.velocities[row], crowd.walkers[row].on_ground
                thrown = knocked_back(velocity, on_ground, crowd.tick_length, headings[index], strengths[index])
                placing.set_velocity(crowd, row, thrown)
            placing.carry_along(table, crowd, rows, flags)
            table.revision += 1

    @overload
    def get_status(self, /, ids: Id) -> WalkerStatus[bool, float, int, Cell, PoseName]: ...
    @overload
    def get_status(self, /, ids: Iterable[Id]) -> WalkerStatus: ...
    @native
    def get_status(self, ids: Ids) -> WalkerStatus[Any, Any, Any, Any, Any]:
        """What the last step did to entities of any sort: `on_ground`, `hit_wall` and the like."""
        table, wanted = self._table, id_table(ids, "ids")
        with table.lock:
            crowd = crowd_of(table)
            reports = reading.reports(table, crowd, rows_of(crowd, wanted, "ids"))
        return made(WalkerStatus, reports, is_one(ids, len(wanted)))

    @native
    def step(self, *, threads: int = 1) -> list[Impact]:
        """Move on by one tick, and return what projectiles hit, by ascending id.

        Walkers that overlap push each other, then walk like a `Character`. Dynamic entities fall, bounce and slide.
        Other entities move by their velocity.
        """
        table, most = self._table, checks.integer(threads, "threads", 1, MAX_THREADS)
        with table.lock:
            return step(table, most)

    @native
    def character(self, entity: Id) -> Character:
        """A live view of a walker, with all that `Character` has.

        Once you call its `tick` or `advance`, `step` leaves ticking this walker to you, until its next `set_inputs`.
        """
        table, wanted = self._table, one_id(entity, "entity")
        with table.lock:
            walker_row(crowd_of(table), wanted)
        return made(Character, self._world, _row_memory(self._world, self, wanted))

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

    @native
    def overlapping(self, shape: ConvexShape, *, mask: int = ALL_LAYERS, exclude: Ids | None = None) -> Integers:
        """The ids, ascending, of entities that really overlap a shape given in world coordinates.

        Only entities whose layer shares a bit with `mask` count, and none whose id is in `exclude`.
        """
        among = probes.wanted(mask, exclude)
        return probes.overlapping(self._table, among, record_of(checks.instance(shape, ConvexShape, "shape")))

    @_locked
    def overlapping_many(
        self, mins: ArrayLike, maxs: ArrayLike, *, mask: int = ALL_LAYERS, exclude: Ids | None = None
    ) -> Integers:
        """`overlapping` for boxes given by (N, 3) corners. Returns sorted (K, 2) rows: a box's index, and an entity."""
        return probes.overlapping_many(self._table, probes.wanted(mask, exclude), *checks.boxes(mins, maxs))

    @overload
    def nearest(
        self, /, points: Sequence[float], max_distance: float, *, mask: int = ..., exclude: Ids | None = ...
    ) -> int: ...
    @overload
    def nearest(
        self, /, points: ArrayLike, max_distance: ArrayLike, *, mask: int = ..., exclude: Ids | None = ...
    ) -> Any: ...
    @native
    def nearest(
        self, points: ArrayLike, max_distance: ArrayLike, *, mask: int = ALL_LAYERS, exclude: Ids | None = None
    ) -> Any:
        """For each of (N, 3) points, the entity whose position is nearest and within `max_distance`; 0 if none is.

        One point gives one id. An entity needs no collider to be found, and the lower id wins a tie.
        """
        is_single = _is_one_point(points)
        places = checks.point_table(points, "points", 1 if is_single else checks.ANY_COUNT)
        reach = checks.number_table(max_distance, "max_distance", len(places), 0, MAX_MOTION)
        result = np.empty(len(places), np.int64)
        found = Table(int, result)
        probes.find_nearest(self._table, probes.wanted(mask, exclude), places, reach, found)
        return cast(Any, found[0]) if is_single else result

    @native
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
        start, heading = checks.point(origin, "origin"), normalized(checks.nonzero(direction, "direction"))
        table, reach = self._table, checks.distance(max_distance, "max_distance")
        among = probes.in_the_way(table, probes.wanted(mask, exclude), with_world, triggers, world_mask)
        return probes.raycast(table, among, start, heading, reach)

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
        among = probes.in_the_way(self._table, probes.wanted(mask, exclude), with_world, triggers, world_mask)
        return probes.raycast_many(self._table, among, starts, headings, reach)

    @native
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
        table, moving, path = self._table, checks.instance(shape, ConvexShape, "shape"), checks.motion(motion)
        among = probes.in_the_way(table, probes.wanted(mask, exclude), with_world, triggers, world_mask)
        return probes.sweep(table, among, record_of(moving), path)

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
        check_solids_allowed(table.storage, columns.flags)
        table.change_components(
            partial(sync_solids, table),
            columns=columns,
            alive=columns.count,
            next_id=contents.next_id,
            has_rate=contents.has_rate,
            until_push=contents.until_push,
            memory=SolidMemory(contents.sights),
            polling=contents.polling,
            drives=drives_from(contents),
            seen_revision=-1,
            is_unsettled=bool((columns.flags & ATTACHED).any()),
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


def _row_memory(world: World | None, entities: Entities, entity: int) -> RowMemory:
    return row_memory(entities._table, entity, _row_memory, entities)


@check()
def _id_or_zero(entity: Any, name: str) -> int:
    try:
        return one_id(entity, name)
    except (TypeError, ValueError):
        return 0


def _is_one_point(points: ArrayLike) -> bool:
    return isinstance(points, Vec3) or checks.numbers(points, "points").shape == (3,)
