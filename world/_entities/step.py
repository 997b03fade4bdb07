"""One tick of all entities. It is worked out in a draft of the columns, which then takes their place."""

from __future__ import annotations

import numpy as np

from voxelcollide import Vec3
from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support.checks import Integers
from voxelcollide._support.threads import in_parts
from voxelcollide.kernels.entities import crowd, pairs, projectiles, walkers
from voxelcollide.kernels.entities.crowd import ALIVE, DRIVEN, LANDED, PROJECTILE, WALKER
from voxelcollide.kernels.entities.projectiles import Shot
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.world._entities.collisions import overlapping_rows
from voxelcollide.world._entities.components import Impact
from voxelcollide.world._entities.table import Columns, EntityTable
from voxelcollide.world._queries.results import entity_hit, read_hit
from voxelcollide.world._storage.storage import View


def step(table: EntityTable, world: View | None, threads: int) -> list[Impact]:
    table.tidy()
    before = table.columns
    walker_count = len(before.rows_with(WALKER))
    after = table.draft(with_walkers=walker_count > 0)
    if walker_count > 1:
        pushes = Table(Vec3, np.zeros((after.count, 3)))
        pairs.push_apart(after.crowd(), Table(pairs.RowPair, overlapping_rows(table)), pushes)
    if walker_count and world is not None:
        _tick_walkers(after, world, before.rows_with(WALKER, without=DRIVEN), threads)
    if walker_count < table.alive:
        crowd.drift(after.crowd())
    flying = before.rows_with(ALIVE | PROJECTILE, without=LANDED)
    impacts = _shoot(before, after, world, flying, threads) if len(flying) else []
    table.change(columns=after, spare=before)
    return impacts


def _tick_walkers(columns: Columns, world: View, rows: Integers, threads: int) -> None:
    present = columns.pasts.index_of(world.solids.tree)
    record = columns.crowd()
    in_parts(lambda part: walkers.tick_all(world.scene, record, Table(int, rows[part]), present), len(rows), threads)


def _shoot(before: Columns, after: Columns, world: View | None, rows: Integers, threads: int) -> list[Impact]:
    record = after.crowd()
    shots = np.zeros(len(rows), dtype_of(Shot))
    shots["row"] = rows
    shots["hit"]["fraction"] = np.inf
    if world is not None:
        in_parts(
            lambda part: projectiles.shoot_at_world(world.scene, record, Table(Shot, shots[part])), len(rows), threads
        )
    boxes = after.bounds_of(rows)
    motions = after.velocities[rows]
    tree = build_tree(boxes[:, 0] + np.minimum(motions, 0), boxes[:, 1] + np.maximum(motions, 0))
    projectiles.shoot_at_entities(record, Table(Vec3, before.positions), Table(Shot, shots), *tree)
    projectiles.land(record, Table(Shot, shots))
    landed = Table(Shot, shots[shots["hit"]["fraction"] < np.inf])
    return [_impact(int(after.ids[shot.row]), shot, world) for shot in landed]


def _impact(projectile: int, shot: Shot, world: View | None) -> Impact:
    row = shot.hit
    hit = read_hit(row, world.lookup) if world is not None and not shot.entity else None
    return Impact(
        projectile=projectile, hit=hit or entity_hit(shot.entity, row.distance, row.fraction, row.point, row.normal)
    )
