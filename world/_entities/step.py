"""One tick of all entities. It is worked out in a draft of the columns, which then takes their place."""

from __future__ import annotations

from functools import partial

import numpy as np

from voxelcollide import Vec3
from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support.checks import Integers
from voxelcollide._support.threads import in_parts
from voxelcollide.kernels.entities import crowd, dynamics, pairs, projectiles, solids, walkers
from voxelcollide.kernels.entities.crowd import (
    ALIVE,
    ASLEEP,
    DRIVEN,
    DYNAMIC,
    FROZEN,
    LANDED,
    PROJECTILE,
    SOLID,
    WALKER,
)
from voxelcollide.kernels.entities.projectiles import Shot
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.records import Scene, SolidTree
from voxelcollide.world._entities.collisions import overlapping_rows
from voxelcollide.world._entities.components import Impact
from voxelcollide.world._entities.solids import sync_solids
from voxelcollide.world._entities.table import Columns, EntityTable
from voxelcollide.world._queries.results import entity_hit, read_hit
from voxelcollide.world._storage.solids import working_tree
from voxelcollide.world._storage.storage import Lookup, Storage

_NO_ROWS = np.zeros(0, np.int64)


def step(table: EntityTable, storage: Storage, threads: int) -> list[Impact]:
    """The order is: pushes, drifting entities, solid ones, walkers, dynamic ones, and projectiles."""
    table.tidy()
    if storage.restores != table.seen_restores:
        table.change(partial(table.columns.wake, slice(0, table.columns.count)), partial(sync_solids, table, storage))
    world, before = storage.view(), table.columns
    scene, tree = world.scene, world.solids.tree
    has_changed = scene.revision != table.seen_revision
    flags = before.flags[: before.count]
    kinds = int(np.bitwise_or.reduce(flags))
    if kinds & ASLEEP and not has_changed and not (flags & (ALIVE | ASLEEP | FROZEN) == ALIVE).any():
        return []  # nothing is awake
    after = table.draft(kinds)
    if kinds & WALKER and len(before.rows_with(WALKER)) > 1:
        pairs.push_apart(
            after.crowd(), Table(pairs.RowPair, overlapping_rows(table)), Table(Vec3, np.zeros((after.count, 3)))
        )
    crowd.drift(after.crowd())
    moved = _NO_ROWS
    if kinds & SOLID and len(rows := _restless_solids(before, after, kinds, has_changed)):
        scene, tree = scene.copy(), working_tree(world.solids)
        scene.take_over(tree)
        _step_solids(after, scene, tree, rows)
        moved = rows[(after.positions[rows] != before.positions[rows]).any(axis=1)]
        has_changed |= len(moved) > 0
    present = after.pasts.index_of(tree)
    record = after.crowd()
    if kinds & WALKER:
        ticked = before.rows_with(WALKER, without=DRIVEN | FROZEN)
        in_parts(lambda part: walkers.tick_all(scene, record, Table(int, ticked[part]), present), len(ticked), threads)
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
    table.change(*steps, columns=after, spare=before, seen_revision=world.scene.revision)
    return impacts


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


def _step_solids(columns: Columns, scene: Scene, tree: SolidTree, rows: Integers) -> None:
    lowest_first = rows[np.argsort(columns.bounds_of(rows)[:, 0, 1], kind="stable")]
    present = columns.pasts.index_of(tree)
    waiting = Table(int, np.zeros(len(tree.poses), np.int64))
    solids.step_solids(scene, columns.crowd(), Table(int, lowest_first), waiting, present)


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
