"""One tick of all entities, as a list of stages. It is worked out in a draft, which then replaces the rows."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support.checks import Integers
from voxelcollide._support.threads import LIGHT_SHARE, in_parts
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.entities import crowd, draft, dynamics, projectiles, sleep, solids, walkers
from voxelcollide.kernels.entities.crossings import Bend
from voxelcollide.kernels.entities.fields import (
    ALIVE,
    ASLEEP,
    DYNAMIC,
    FOLLOWING,
    FROZEN,
    LANDED,
    OWN_LOOK,
    PROJECTILE,
    SOLID,
    TRIGGER,
    WALKER,
)
from voxelcollide.kernels.entities.projectiles import Shot
from voxelcollide.kernels.entities.solids import SolidTurn
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.records import Scene
from voxelcollide.world._entities.collisions import pushes_of
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.components import Impact
from voxelcollide.world._entities.events import bends_of, crossings
from voxelcollide.world._entities.past import Sights, SolidMemory
from voxelcollide.world._entities.solids import sync_solids, syncing
from voxelcollide.world._entities.table import NO_BENDS, EntityTable
from voxelcollide.world._queries.results import entity_hit, read_hit
from voxelcollide.world._storage.solids import working_tree
from voxelcollide.world._storage.storage import Lookup, Storage, View

_NO_ROWS = np.zeros(0, np.int64)
_NO_PUSHES = Table(Vec3)
_ROUNDING = 1e-9  # the lengths of ticks do not add up exactly
_empty_world = functools.cache(Storage)  # for entities that have none


class Tick:
    """What the stages share. They write only to `after`, apart from waking sleepers."""

    def __init__(self, table: EntityTable, world: View, kinds: int, threads: int) -> None:
        self.table, self.world, self.threads = table, world, threads
        self.kinds = kinds  # the flags of all entities together
        self.before, self.after = table.columns, table.draft(kinds)
        self.past = table.memory.past()
        self.scene, self.tree = world.scene, world.solids.tree  # with solid entities where they have moved to
        self.walkers = self.before.rows_with(WALKER) if kinds & WALKER else _NO_ROWS
        self.moved_solids = _NO_ROWS
        self.pushes, self.push_count, self.until_push = _NO_PUSHES, 0, table.until_push
        self.impacts: list[Impact] = []
        self.has_triggers = bool(kinds & TRIGGER)
        self.bends: list[bytes] = []  # only triggers need them


def step(table: EntityTable, threads: int) -> list[Impact]:
    table.tidy()
    world = _view_with_solids(table)
    kinds, is_any_awake = _wake_near_changes(table, world)
    crossed = crossings(table) if table.polling.is_listening else table.polling.crossed
    if not is_any_awake:
        _rest(table, world, crossed)
        return []
    tick = Tick(table, world, kinds, threads)
    for stage, needed in STAGES:
        if kinds & needed:
            stage(tick)
    _commit(tick, crossed)
    return tick.impacts


def _drift(tick: Tick) -> None:
    work = partial(draft.copy_and_drift, tick.before.crowd(), tick.after.crowd())
    in_parts(lambda part: work(part.start, part.stop), tick.after.count, tick.threads, LIGHT_SHARE)


def _move_solids(tick: Tick) -> None:
    before, after = tick.before, tick.after
    awake = before.rows_with(SOLID, without=FROZEN | ASLEEP)
    if not len(awake) and not (tick.kinds & WALKER and before.walkers["pressed_solid"][: before.count].any()):
        return
    rows = before.rows_with(SOLID, without=FROZEN)
    lowest_first = Table(int, rows[np.argsort(after.bounds_of(rows)[:, 0, 1], kind="stable")])
    tick.scene, tick.tree = tick.scene.copy(), working_tree(tick.world.solids)
    tick.scene.take_over(tick.tree)
    turns = Table(SolidTurn, np.zeros(len(tick.tree.poses), dtype_of(SolidTurn)))
    tick.bends.append(
        solids.step_solids(tick.scene, before.crowd(), after.crowd(), tick.past, lowest_first, turns, tick.has_triggers)
    )
    awake = before.rows_with(SOLID, without=FROZEN | ASLEEP)
    tick.moved_solids = awake[(after.positions[awake] != before.positions[awake]).any(axis=1)]
    if len(tick.moved_solids) and tick.kinds & ASLEEP:
        index = tick.world.solids
        _wake(
            tick.scene, before, after, tick.scene.edit_count, sleep.changed_regions(index.tree, index.rows, tick.scene)
        )


def _find_pushes(tick: Tick) -> None:
    """Walkers push each other 20 times a second at any rate, in the nearest step. Finer pushes would end sooner."""
    length = tick.before.tick_length
    tick.push_count = max(math.ceil(length / 2 - tick.until_push - _ROUNDING), 0)
    tick.until_push += tick.push_count - length
    if tick.push_count > 0 and len(tick.walkers) > 1:
        tick.pushes = pushes_of(tick.table, tick.threads)


def _move_walkers(tick: Tick) -> None:
    rows = tick.walkers
    work = partial(walkers.tick_all, tick.scene, tick.before.crowd(), tick.after.crowd(), tick.past)
    has_followers = bool(tick.kinds & FOLLOWING)
    in_parts(
        lambda part: work(Table(int, rows[part]), tick.pushes, tick.push_count, has_followers), len(rows), tick.threads
    )


def _move_dynamics(tick: Tick) -> None:
    work = partial(dynamics.step_dynamics, tick.scene, tick.after.crowd(), tick.past)
    in_parts(
        lambda part: tick.bends.append(work(part.start, part.stop, tick.has_triggers)), tick.after.count, tick.threads
    )


def _follow_anchors(tick: Tick) -> None:
    has_changed = tick.scene.revision != tick.table.seen_revision
    projectiles.follow_anchors(tick.scene, tick.before.crowd(), tick.after.crowd(), tick.past, has_changed)


def _shoot(tick: Tick) -> None:
    after, scene, record = tick.after, tick.scene, tick.after.crowd()
    rows = after.rows_with(PROJECTILE, without=LANDED | FROZEN)
    if not len(rows):
        return
    shots = np.zeros(len(rows), dtype_of(Shot))
    shots["row"] = rows
    shots["velocity"] = motions = after.velocities[rows]
    in_parts(lambda part: projectiles.shoot_at_world(scene, record, Table(Shot, shots[part])), len(rows), tick.threads)
    boxes, starts = after.bounds_of(rows), Table(Vec3, tick.before.positions)
    tree = build_tree(boxes[:, 0] + np.minimum(motions, 0), boxes[:, 1] + np.maximum(motions, 0))
    projectiles.shoot_at_entities(record, starts, Table(Shot, shots), *tree)
    projectiles.land(scene, record, starts, Table(Shot, shots))
    landed = shots[shots["hit"]["fraction"] < np.inf]
    tick.impacts = [_impact(int(after.ids[shot.row]), shot, tick.world.lookup) for shot in Table(Shot, landed)]
    if tick.has_triggers:
        stops = np.zeros(len(landed), dtype_of(Bend))
        stops["entity"], stops["position"] = after.ids[landed["row"]], after.positions[landed["row"]]
        stops["time"] = landed["hit"]["fraction"]
        tick.bends.append(stops.tobytes())


def _note_paths(tick: Tick) -> None:
    work = partial(draft.end_rows, tick.before.crowd(), tick.after.crowd())
    in_parts(lambda part: work(part.start, part.stop), tick.after.count, tick.threads, LIGHT_SHARE)
    if tick.has_triggers and tick.table.trails:
        tick.bends.append(bends_of(tick.table.trails).tobytes())


# Each stage runs only if some entity has one of its flags.
STAGES: list[tuple[Callable[[Tick], None], int]] = [
    (_drift, ALIVE),
    (_move_solids, SOLID),
    (_find_pushes, WALKER),
    (_move_walkers, WALKER),
    (_move_dynamics, DYNAMIC),
    (_follow_anchors, LANDED),
    (_shoot, PROJECTILE),
    (_note_paths, ALIVE),
]


def _view_with_solids(table: EntityTable) -> View:
    """Kernels rely on the view to hold a solid for each solid entity."""
    storage = table.storage or _empty_world()
    with storage.lock:
        if storage.solid_epoch != table.seen_epoch:
            table.change(partial(table.columns.wake, slice(0, table.columns.count)), partial(sync_solids, table))
        return storage.view()


def _wake_near_changes(table: EntityTable, world: View) -> tuple[int, bool]:
    """Wake those near what has changed in the world. Returns the flags of all, and whether any is awake."""
    columns, memory, scene = table.columns, table.memory, world.scene
    kinds, is_any_awake = crowd.combine_flags(columns.crowd())
    if kinds & ASLEEP and kinds & DYNAMIC and scene.revision != table.seen_revision:
        is_same = memory.tree is world.solids.tree
        regions = b"" if is_same else sleep.changed_regions(memory.tree, memory.solids, scene)
        is_any_awake |= _wake(scene, columns, columns, table.seen_edits, regions)
    return kinds, is_any_awake


def _wake(scene: Scene, before: Columns, after: Columns, seen_edits: int, regions: bytes) -> bool:
    if seen_edits == scene.edit_count and not regions:
        return False
    boxes = np.frombuffer(regions).reshape(-1, 2, 3)
    return sleep.wake_near(scene, before.crowd(), after.crowd(), seen_edits, *build_tree(boxes[:, 0], boxes[:, 1]))


def _rest(table: EntityTable, world: View, crossed: Integers) -> None:
    """The step of entities that are all asleep. It only lets the time pass."""
    if world.scene.revision != table.seen_revision or table.polling.has_paths:
        table.change_keeping_caches(
            memory=SolidMemory(Sights(world.solids.tree, (), {}), world.solids.rows, world.scene.revision),
            polling=table.polling._replace(crossed=crossed, has_paths=False, bends=NO_BENDS),
            seen_revision=world.scene.revision,
            seen_edits=world.scene.edit_count,
            revision=table.revision,
        )


def _commit(tick: Tick, crossed: Integers) -> None:
    table, world, after = tick.table, tick.world, tick.after
    bends = NO_BENDS
    if any(tick.bends):
        bends = np.frombuffer(b"".join(tick.bends), dtype_of(Bend))
        bends = bends[np.argsort(bends["entity"], kind="stable")]
    memory = table.memory
    if not memory.is_only(tick.tree, world.solids.rows):
        frozen = tick.walkers if memory.own and tick.kinds & FROZEN else _NO_ROWS
        own = memory.sights(after.ids[frozen[after.tracks["look"][frozen] == OWN_LOOK]].tolist()).own
        memory = SolidMemory(Sights(tick.tree, (), own), world.solids.rows, world.scene.revision)
    table.change(
        *syncing(table, tick.moved_solids),
        columns=after,
        spare=tick.before,
        memory=memory,
        polling=table.polling._replace(crossed=crossed, has_paths=tick.has_triggers, bends=bends),
        trails={},
        until_push=tick.until_push,
        seen_revision=world.scene.revision,
        seen_edits=world.scene.edit_count,
    )


def _impact(projectile: int, shot: Shot, lookup: Lookup) -> Impact:
    row = shot.hit
    hit = None if shot.entity else read_hit(row, lookup)
    hit = hit or entity_hit(shot.entity, row.distance, row.fraction, row.point, row.normal)
    return Impact(projectile=projectile, hit=hit, velocity=shot.velocity)
