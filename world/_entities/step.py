"""One tick of all entities. It is worked out in a draft of the columns, which then takes their place."""

from __future__ import annotations

from functools import partial

import numpy as np

from voxelcollide import Vec3
from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support.checks import Integers
from voxelcollide._support.threads import LIGHT_SHARE, in_parts
from voxelcollide.kernels.entities import crowd, draft, dynamics, projectiles, solids, walkers
from voxelcollide.kernels.entities.crowd import (
    ASLEEP,
    DYNAMIC,
    FROZEN,
    LANDED,
    PROJECTILE,
    SOLID,
    WALKER,
)
from voxelcollide.kernels.entities.projectiles import Shot
from voxelcollide.kernels.entities.walkers import StepFacts
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.records import Scene, SolidTree
from voxelcollide.world._entities.collisions import pushes_of
from voxelcollide.world._entities.components import Impact
from voxelcollide.world._entities.solids import sync_solids
from voxelcollide.world._entities.table import Columns, EntityTable
from voxelcollide.world._queries.results import entity_hit, read_hit
from voxelcollide.world._storage.solids import working_tree
from voxelcollide.world._storage.storage import Lookup, Storage

_NO_ROWS = np.zeros(0, np.int64)


def step(table: EntityTable, storage: Storage, threads: int) -> list[Impact]:
    """The order is: drifting entities, solid ones, walkers and their pushes, dynamic ones, and projectiles."""
    table.tidy()
    before = table.columns
    with storage.lock:  # kernels rely on the view to hold a solid for each solid entity
        if storage.solid_epoch != table.seen_epoch:
            table.change(partial(before.wake, slice(0, before.count)), partial(sync_solids, table, storage))
        world = storage.view()
    scene, tree = world.scene, world.solids.tree
    has_changed = scene.revision != table.seen_revision
    kinds, is_any_awake = crowd.combine_flags(before.crowd())
    if not kinds or (kinds & ASLEEP and not has_changed and not is_any_awake):
        return []
    after = table.draft(kinds)
    copy = partial(draft.copy_and_drift, before.crowd(), after.crowd(), kinds)
    in_parts(lambda part: copy(part.start, part.stop), after.count, threads, LIGHT_SHARE)
    moved = restless = _restless_solids(before, after, kinds, has_changed) if kinds & SOLID else _NO_ROWS
    if len(restless):
        scene, tree = scene.copy(), working_tree(world.solids)
        scene.take_over(tree)
        _step_solids(before, after, scene, tree, restless)
        moved = restless[(after.positions[restless] != before.positions[restless]).any(axis=1)]
        has_changed |= len(moved) > 0
    present = after.pasts.index_of(tree)
    record = after.crowd()
    if kinds & WALKER:
        _step_walkers(table, after, scene, StepFacts(kinds, present), threads)
    if kinds & DYNAMIC:
        in_parts(
            lambda part: dynamics.step_dynamics(scene, record, part.start, part.stop, present, has_changed),
            after.count,
            threads,
        )
    impacts = []
    if kinds & LANDED:
        projectiles.follow_anchors(scene, record, has_changed)
    if kinds & PROJECTILE and len(flying := after.rows_with(PROJECTILE, without=LANDED | FROZEN)):
        impacts = _shoot(before, after, scene, world.lookup, flying, threads)
    steps = [partial(sync_solids, table, storage, moved)] if len(moved) else []
    if kinds & ASLEEP and (has_changed or len(restless)):  # sleepers were stepped, so the next draft must copy them
        steps.append(partial(before.wake, slice(0, before.count)))
    table.change(*steps, columns=after, spare=before, seen_revision=world.scene.revision)
    return impacts


def _step_walkers(table: EntityTable, after: Columns, scene: Scene, facts: StepFacts, threads: int) -> None:
    rows = table.columns.rows_with(WALKER)
    pushes = pushes_of(table, threads) if len(rows) > 1 else Table(Vec3)
    old, new = table.columns.crowd(), after.crowd()
    in_parts(lambda part: walkers.tick_all(scene, old, new, Table(int, rows[part]), pushes, facts), len(rows), threads)


def _restless_solids(before: Columns, after: Columns, kinds: int, has_changed: bool) -> Integers:
    """All solid entities that are not frozen, or none if nothing can move any of them."""
    rows = before.rows_with(SOLID, without=FROZEN)
    is_restless = (
        has_changed
        or (before.flags[rows] & (DYNAMIC | ASLEEP) == DYNAMIC).any()
        or (after.positions[rows] != before.positions[rows]).any()
        or (kinds & WALKER and before.walkers["pressed_solid"][: before.count].any())
    )
    return rows if is_restless else _NO_ROWS


def _step_solids(before: Columns, after: Columns, scene: Scene, tree: SolidTree, rows: Integers) -> None:
    lowest_first = rows[np.argsort(after.bounds_of(rows)[:, 0, 1], kind="stable")]
    present = after.pasts.index_of(tree)
    waiting = Table(int, np.zeros(len(tree.poses), np.int64))
    solids.step_solids(scene, before.crowd(), after.crowd(), Table(int, lowest_first), waiting, present)


def _shoot(before: Columns, after: Columns, scene: Scene, lookup: Lookup, rows: Integers, threads: int) -> list[Impact]:
    record = after.crowd()
    shots = np.zeros(len(rows), dtype_of(Shot))
    shots["row"] = rows
    shots["velocity"] = motions = after.velocities[rows]
    in_parts(lambda part: projectiles.shoot_at_world(scene, record, Table(Shot, shots[part])), len(rows), threads)
    boxes = after.bounds_of(rows)
    tree = build_tree(boxes[:, 0] + np.minimum(motions, 0), boxes[:, 1] + np.maximum(motions, 0))
    projectiles.shoot_at_entities(record, Table(Vec3, before.positions), Table(Shot, shots), *tree)
    projectiles.land(scene, record, Table(Vec3, before.positions), Table(Shot, shots))
    landed = Table(Shot, shots[shots["hit"]["fraction"] < np.inf])
    return [_impact(int(after.ids[shot.row]), shot, lookup) for shot in landed]


def _impact(projectile: int, shot: Shot, lookup: Lookup) -> Impact:
    row = shot.hit
    hit = None if shot.entity else read_hit(row, lookup)
    hit = hit or entity_hit(shot.entity, row.distance, row.fraction, row.point, row.normal)
    return Impact(projectile=projectile, hit=hit, velocity=shot.velocity)
