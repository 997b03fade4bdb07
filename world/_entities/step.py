"""One tick of all entities. It is worked out in a draft, which then replaces the rows.

A step is one call of compiled code, which turns to Python for threads, solids that move, impacts and triggers.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support.checks import Integers
from voxelcollide._support.threads import LIGHT_SHARE, SHARE_OF_MOVES, in_parts
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.core.vector import NOWHERE, Box, Vec3
from voxelcollide.kernels.entities import crowd, draft, dynamics, families, projectiles, solids, walkers
from voxelcollide.kernels.entities.bystanders import Bystander, Bystanders, find_bystanders
from voxelcollide.kernels.entities.crossings import Bend
from voxelcollide.kernels.entities.few import pushes_among_few
from voxelcollide.kernels.entities.fields import (
    ASLEEP,
    ATTACHED,
    DYNAMIC,
    FOLLOWING,
    FROZEN,
    HALTED,
    KINEMATIC,
    LANDED,
    OWN_LOOK,
    PROJECTILE,
    RAILS,
    SOLID,
    TRIGGER,
    WALKER,
)
from voxelcollide.kernels.entities.past import Past
from voxelcollide.kernels.entities.projectiles import Shot
from voxelcollide.kernels.entities.rules.trains import step_carts
from voxelcollide.kernels.runtime import (
    Int32,
    Native,
    Table,
    dtype_of,
    helper,
    inline,
    made,
    quick_kernel,
    released,
    scratch,
)
from voxelcollide.kernels.scene.records import Scene, SolidTree
from voxelcollide.world._character.roster import crowd_of, note_move
from voxelcollide.world._entities.collisions import FEW, pushes_of
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.components import Impact
from voxelcollide.world._entities.crates import move_solids
from voxelcollide.world._entities.events import bends_of, crossings
from voxelcollide.world._entities.past import Sights, SolidMemory, is_only, past_of
from voxelcollide.world._entities.solids import sync_solids, syncing
from voxelcollide.world._entities.table import NO_BENDS, STEPPED_FLAGS, EntityTable, Polling, empty_world, tidy
from voxelcollide.world._entities.waking import wake_near_changes
from voxelcollide.world._queries.results import Hit
from voxelcollide.world._storage.storage import Lookup, Storage, View, scene_object

_NO_ROWS, _SHOT = np.zeros(0, np.int64), dtype_of(Shot)
_ROUNDING = 1e-9  # the lengths of ticks do not add up exactly

Stage: TypeAlias = Callable[["Tick", int, int], None]  # for a range of rows, or of shots


class Tick(Native):
    """What the stages share. They write only to `after`, apart from waking sleepers."""

    __slots__ = ()

    table: EntityTable
    storage: Storage
    view: View | None  # a small step holds the world's lock instead, and takes a view only for Python
    scene: Scene  # with solid entities where they have moved to
    tree: SolidTree | None  # likewise, if there were any to move
    past: Past
    threads: int
    present: int  # the flags of all entities together
    before: Columns
    after: Columns
    moved_solids: Integers | None
    pushes: object  # for each row, or none
    push_count: int
    bystander_buckets: object  # these four are `Bystanders`
    bystanders: object
    bystander_width: float
    bystander_bounds: Box
    until_push: float
    shots: NDArray[Any]
    impacts: list[Impact]
    bends: list[bytes]  # only triggers need them

    def world(self) -> View:
        self.view = view = self.view or self.storage.view()
        return view


@inline
def step(table: EntityTable, threads: int) -> list[Impact]:
    tidy(table)
    tick, storage = made(Tick), table.storage
    tick.storage = empty_world() if storage is None else storage
    tick.table, tick.threads, tick.impacts, tick.bends = table, threads, list(), list()  # noqa: C408
    tick.view = tick.tree = tick.moved_solids = None
    with tick.storage.lock:
        if tick.storage.solid_epoch != table.seen_epoch:
            _put_solids_back(table)
        if crowd_of(table).count <= FEW:
            tick.scene = scene_object(tick.storage)
            return _run(tick)
        tick.scene = tick.world().scene
    return _run(tick)


@helper
def _run(tick: Tick) -> list[Impact]:
    table = tick.table
    present, is_any_awake = crowd.combine_flags(crowd_of(table))
    if (
        present & ASLEEP
        and (present & DYNAMIC or tick.scene.is_streamed)
        and tick.scene.revision != table.seen_revision
    ):
        is_any_awake |= wake_near_changes(table, tick.world())
    if not is_any_awake:
        if tick.scene.revision != table.seen_revision or table.polling.has_paths:
            _rest(table, tick.world())
        return tick.impacts
    _begin(tick, present)
    count = tick.before.record.count
    _split(tick, _drift, count, LIGHT_SHARE)
    if present & SOLID and solids.has_work(tick.before.record):
        _move_solids(tick)
    if present & WALKER:
        _find_pushes(tick)
        _find_bystanders(tick)
        _split(tick, _move_walkers, count, SHARE_OF_MOVES)
    if present & DYNAMIC:
        _split(tick, _move_dynamics, count, SHARE_OF_MOVES)
    if present & RAILS:
        _move_carts(tick)
    if present & ATTACHED:
        _carry_children(tick, 0)
    if present & LANDED:
        _follow_anchors(tick)
    if present & PROJECTILE:
        _shoot(tick)
    if present & ATTACHED:
        _end_rides(tick)
    _split(tick, _note_paths, count, LIGHT_SHARE)
    _finish(tick)
    return tick.impacts


@inline
def _begin(tick: Tick, present: int) -> None:
    table, spare = tick.table, tick.table.spare
    may_halt = present & KINEMATIC != 0 and (tick.scene.is_streamed or present & HALTED != 0)
    written = present | PROJECTILE if may_halt else present  # a halt is noted in the projectiles' columns
    after = table.draft(written) if spare is None or table.spare_flags != written & STEPPED_FLAGS else spare
    tick.present, tick.before, tick.after, tick.past = present, table.columns, after, past_of(table.memory)
    tick.pushes, tick.push_count, tick.until_push = b"", 0, table.until_push
    table.spare, after.record.count = None, table.crowd.count  # a step that is cut short leaves its draft half written


@inline
def _split(tick: Tick, stage: Stage, count: int, least_share: int) -> None:
    if tick.threads == 1 or count <= FEW:
        stage(tick, 0, count)
    else:
        _over_threads(tick, stage, count, least_share)


def _over_threads(tick: Tick, stage: Stage, count: int, least_share: int) -> None:
    in_parts(lambda part: stage(tick, part.start, part.stop), count, tick.threads, least_share)


@quick_kernel
def _drift(tick: Tick, first: int, end: int) -> None:
    scene, before, after = tick.scene, tick.before.record, tick.after.record
    with released(end - first > FEW):
        draft.copy_and_drift(scene, before, after, first, end)


def _move_solids(tick: Tick) -> None:
    moved = move_solids(tick.scene, tick.world().solids, tick.before, tick.after, tick.past, tick.present)
    tick.scene, tick.tree, tick.moved_solids = moved.scene, moved.tree, moved.rows
    tick.bends.append(moved.bends)


@inline
def _find_pushes(tick: Tick) -> None:
    """Walkers push each other 20 times a second at any rate, in the nearest step. Finer pushes would end sooner."""
    before = tick.before.record
    tick.push_count = max(math.ceil(before.tick_length / 2 - tick.until_push - _ROUNDING), 0)
    tick.until_push += tick.push_count - before.tick_length
    if tick.push_count > 0 and before.count <= FEW:
        tick.pushes = pushes_among_few(before)
    elif tick.push_count > 0:
        tick.pushes = pushes_of(tick.table, tick.threads)


@inline
def _find_bystanders(tick: Tick) -> None:
    tick.bystander_buckets, tick.bystanders, tick.bystander_width, tick.bystander_bounds = b"", b"", 0.0, NOWHERE
    if tick.present & FOLLOWING:
        buckets, rows, tick.bystander_width, tick.bystander_bounds = find_bystanders(
            tick.scene, tick.before.record, tick.past
        )
        tick.bystander_buckets, tick.bystanders = buckets, rows


@quick_kernel
def _move_walkers(tick: Tick, first: int, end: int) -> None:
    scene, before, after, past = tick.scene, tick.before.record, tick.after.record, tick.past
    rows, pushes = scratch(int, end - first), Table(Vec3, tick.pushes)
    push_count, has_followers = tick.push_count, tick.present & FOLLOWING != 0
    bystanders = Bystanders(
        Table(Int32, tick.bystander_buckets),
        Table(Bystander, tick.bystanders),
        tick.bystander_width,
        tick.bystander_bounds,
    )
    with released(end - first > FEW):
        count = crowd.list_rows(before, first, end, WALKER, 0, rows)
        walkers.tick_all(scene, before, after, past, rows.part(0, count), pushes, push_count, has_followers, bystanders)


@quick_kernel
def _move_dynamics(tick: Tick, first: int, end: int) -> None:
    scene, after, past, has_triggers = tick.scene, tick.after.record, tick.past, tick.present & TRIGGER != 0
    with released(end - first > FEW):
        bends = dynamics.step_dynamics(scene, after, past, first, end, has_triggers)
    if len(bends) > 0:
        list.append(tick.bends, bends)


@helper
def _move_carts(tick: Tick) -> None:
    scene, before, after, past = tick.scene, tick.before.record, tick.after.record, tick.past
    with released(after.count > FEW):
        step_carts(scene, before, after, past)


@inline
def _carry_children(tick: Tick, root_flags: int) -> bool:
    before, after = tick.before.record, tick.after.record
    with released(after.count > FEW):
        has_any = families.carry_all(before, after, root_flags)
    return has_any


@helper
def _follow_anchors(tick: Tick) -> None:
    has_changed = tick.scene.revision != tick.table.seen_revision
    projectiles.follow_anchors(tick.scene, tick.before.record, tick.after.record, tick.past, has_changed)


@helper
def _end_rides(tick: Tick) -> None:
    """Projectiles move last, and so do their children, and what is stuck in those."""
    if tick.present & PROJECTILE and _carry_children(tick, PROJECTILE) and tick.present & LANDED:
        _follow_anchors(tick)
        _carry_children(tick, PROJECTILE)
    if tick.present & WALKER:
        families.note_rides(tick.before.record, tick.after.record)


@helper
def _shoot(tick: Tick) -> None:
    scene, before, after, past = tick.scene, tick.before.record, tick.after.record, tick.past
    rows = scratch(int, after.count)
    count = crowd.list_rows(after, 0, after.count, PROJECTILE, LANDED | FROZEN, rows)
    if count == 0:
        return
    tick.shots = np.empty(count, _SHOT)
    shots = Table(Shot, tick.shots)
    projectiles.aim(rows.part(0, count), shots)
    _split(tick, _shoot_at_world, count, SHARE_OF_MOVES)
    if tick.present & ATTACHED:
        _carry_children(tick, PROJECTILE | LANDED)
        projectiles.carry_along_shots(before, after, shots)
    with released(after.count > FEW):
        projectiles.shoot_at_entities(scene, after, past, before.positions, shots)
        has_landed = projectiles.land(scene, after, before.positions, shots)
    if has_landed:
        _note_impacts(tick)


@quick_kernel
def _shoot_at_world(tick: Tick, first: int, end: int) -> None:
    scene, after, past, shots = tick.scene, tick.after.record, tick.past, Table(Shot, tick.shots)
    with released(end - first > FEW):
        projectiles.shoot_at_world(scene, after, past, shots.part(first, end - first))


def _note_impacts(tick: Tick) -> None:
    after, landed = tick.after, tick.shots[tick.shots["has_landed"]]
    tick.impacts = [_impact(int(after.ids[shot.row]), shot, tick.world().lookup) for shot in Table(Shot, landed)]
    if tick.present & TRIGGER:
        stops = np.zeros(len(landed), dtype_of(Bend))
        stops["entity"], stops["position"] = after.ids[landed["row"]], after.positions[landed["row"]]
        stops["time"] = landed["hit"]["fraction"]
        struck = tick.before.positions[landed["row"]] + landed["motion"] * stops["time"][:, None]
        carried = landed["has_met_moving"]
        stops["position"][carried] = struck[carried].clip(-MAX_COORDINATE, MAX_COORDINATE)
        tick.bends.append(stops.tobytes())


def _impact(projectile: int, shot: Shot, lookup: Lookup) -> Impact:
    return Impact(projectile=projectile, hit=made(Hit, lookup, shot.hit, shot.entity), velocity=shot.velocity)


@quick_kernel
def _note_paths(tick: Tick, first: int, end: int) -> None:
    before, after = tick.before.record, tick.after.record
    with released(end - first > FEW):
        draft.end_rows(before, after, first, end)


@inline
def _finish(tick: Tick) -> None:
    table = tick.table
    polling = _polling_after(tick) if tick.present & TRIGGER or table.polling.has_paths else table.polling
    memory = table.memory if is_only(table.memory, tick.scene.stamp) else _memory_after(tick)
    if tick.moved_solids is None:
        _commit(tick, polling, memory)
    else:
        _commit_by_journal(tick, polling, memory, tick.moved_solids)


@quick_kernel
def _commit(tick: Tick, polling: Polling, memory: SolidMemory) -> None:
    table, own = tick.table, memory.own
    table.columns, table.spare, table.crowd = tick.after, tick.before, tick.after.record
    table.polling, table.memory, table.own_poses, table.until_push = polling, memory, own, tick.until_push
    table.seen_revision, table.seen_edits = tick.scene.revision, tick.scene.edit_count
    note_move(table)


def _commit_by_journal(tick: Tick, polling: Polling, memory: SolidMemory, moved: Integers) -> None:
    tick.table.commit(partial(_commit, tick, polling, memory), *syncing(tick.table, moved))


def _polling_after(tick: Tick) -> Polling:
    table, has_triggers, bends = tick.table, bool(tick.present & TRIGGER), NO_BENDS
    if has_triggers and (trails := table.trails()):
        tick.bends.append(bends_of(trails).tobytes())
    if any(tick.bends):
        bends = np.frombuffer(b"".join(tick.bends), dtype_of(Bend))
        bends = bends[np.argsort(bends["entity"], kind="stable")]
    return table.polling._replace(crossed=_crossed(table), has_paths=has_triggers, bends=bends)


def _crossed(table: EntityTable) -> Integers:
    return crossings(table) if table.polling.is_listening else table.polling.crossed


def _memory_after(tick: Tick) -> SolidMemory:
    memory, after, world = tick.table.memory, tick.after, tick.world()
    frozen = after.rows_with(WALKER | FROZEN) if memory.own and tick.present & FROZEN else _NO_ROWS
    own = memory.sights(after.ids[frozen[after.tracks["look"][frozen] == OWN_LOOK]].tolist()).own if len(frozen) else {}
    return SolidMemory(Sights(tick.tree or world.solids.tree, (), own), world.solids.rows, world.scene.revision)


def _put_solids_back(table: EntityTable) -> None:
    """Kernels rely on the world to hold a solid for each solid entity."""
    table.change(partial(table.columns.wake, slice(0, table.columns.count)), partial(sync_solids, table))


def _rest(table: EntityTable, world: View) -> None:
    """The step of entities that are all asleep. It only lets the time pass."""
    table.change_keeping_caches(
        memory=SolidMemory(Sights(world.solids.tree, (), {}), world.solids.rows, world.scene.revision),
        polling=table.polling._replace(crossed=_crossed(table), has_paths=False, bends=NO_BENDS),
        seen_revision=world.scene.revision,
        seen_edits=world.scene.edit_count,
        revision=table.revision,
    )
