"""Keeping the world's solids in step with the entities that drive them."""

from __future__ import annotations

import operator
import weakref
from functools import partial
from itertools import repeat
from typing import cast

import numpy as np

from voxelcollide import AABB, ConvexShape, TriangleMesh, Vec3
from voxelcollide._support.checks import Integers
from voxelcollide._support.journal import Step
from voxelcollide.kernels.core.limits import is_valid_point
from voxelcollide.kernels.core.vector import is_zero
from voxelcollide.kernels.entities.crowd import bounds_of
from voxelcollide.kernels.entities.fields import DYNAMIC, NONE, SOLID, Crowd
from voxelcollide.kernels.runtime import Table, quick_kernel, scratch
from voxelcollide.kernels.scene.records import NO_SOLID
from voxelcollide.world._character.roster import DRIVERS
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.table import EntityTable
from voxelcollide.world._storage.solid import Driver, Placement, Solid, Surface, driver_of, placement_of, pose_of
from voxelcollide.world._storage.storage import Edit, Storage, move_solid_to


def syncing(table: EntityTable, rows: Integers) -> list[Step]:
    """The step that brings the world up to date after a change to rows that are solid, or are about to be."""
    return [partial(sync_solids, table, np.unique(rows))] if len(rows) else []


def solid_among(columns: Columns, rows: Integers) -> Integers:
    return rows.compress(columns.flags[rows] & SOLID)


def sync_solids(table: EntityTable, rows: Integers | None = None) -> None:
    """Add, move and remove solids until they agree with these rows, or with all. It can be a step of a journal."""
    columns, storage, token = table.columns, table.storage, table.owner.token
    if storage is None:
        return

    def prepare(edit: Edit) -> dict[int, int]:
        chosen = columns.rows_with(SOLID) if rows is None else rows
        if rows is None:
            living = set(columns.ids[chosen].tolist())
            for solid in edit.solids.driven_by(token):
                if solid.entity not in living:
                    edit.solids.removed.append(solid)
        solid_ids = {row: _sync(columns, row, token, edit) for row in chosen.tolist()}
        if edit.solids.removed:  # a shallow copy of the entities shares these solids, and must put them back
            storage.solid_epoch += 1
            table.seen_epoch += 1
        return solid_ids

    with storage.lock:
        if token not in storage.drivers:
            weakref.finalize(table.owner, storage.dismiss, token).atexit = False
            storage.drivers.add(token)
        DRIVERS[token] = table
        if rows is not None and len(rows := _move_unchanged(columns, storage, token, rows)) == 0:
            return
        for row, solid_id in storage.edit(prepare).items():
            columns.physics["solid"][row] = solid_id
        if rows is None:
            table.seen_epoch = storage.solid_epoch


def _move_unchanged(columns: Columns, storage: Storage, token: int, rows: Integers) -> Integers:
    """Move the solids of which nothing else has changed, in one call. Returns the other rows."""
    flags, (layers, masks) = columns.flags[rows], columns.filters[rows].T
    wanted = zip(
        repeat(token),
        columns.ids[rows].tolist(),
        map(columns.shapes.values.get, np.where(flags & SOLID, columns.colliders[rows], NONE).tolist()),
        (flags & DYNAMIC != 0).tolist(),
        layers.tolist(),
        masks.tolist(),
    )
    storage.settle()
    find = Edit(storage).solids.driven
    alike = [solid if (solid := find(token, driver[1])) and driver_of(solid) == driver else None for driver in wanted]
    return np.frombuffer(_move_solids(storage, columns.crowd(), Table(int, rows), alike), np.int64)


@quick_kernel
def _move_solids(storage: Storage, crowd: Crowd, rows: Table[int], solids: list[Solid | None]) -> bytes:
    """Returns the rows that need more than a move."""
    left, count = scratch(int, len(rows)), 0
    for index in range(len(rows)):
        row, found = rows[index], operator.getitem(solids, index)
        is_plain = found is not None and crowd.physics[row].solid != NO_SOLID
        if is_plain:
            solid, bounds = cast(Solid, found), bounds_of(crowd, row)
            old = pose_of(solid)
            is_plain = old.id == crowd.physics[row].solid and old.teleports == crowd.physics[row].teleports
            is_plain &= is_valid_point(bounds.low) and is_valid_point(bounds.high)  # a user's solid must be
            if is_plain and not is_zero(crowd.positions[row] - old.position):
                move_solid_to(storage, solid, crowd.positions[row], old.basis, False, "position")
        left[count] = row
        count += not is_plain
    return bytes(left.part(0, count))


def _sync(columns: Columns, row: int, token: int, edit: Edit) -> int:
    """Returns the id of the row's solid, or 0."""
    entity, flags = int(columns.ids[row]), int(columns.flags[row])
    old = edit.solids.driven(token, entity)
    collider = columns.shapes.values.get(int(columns.colliders[row]))
    if not flags & SOLID or not isinstance(collider, ConvexShape):
        edit.solids.removed += [old] if old else []
        return NO_SOLID
    driver = Driver(token, entity, collider, bool(flags & DYNAMIC), *columns.filters[row].tolist())
    teleports = int(columns.physics["teleports"][row])
    placement = Placement(Vec3(*columns.positions[row].tolist()), has_moved=True, teleports=teleports)
    if old is not None and driver_of(old) == driver:
        if placement_of(old) != placement:
            edit.solids.placements[old] = placement
        return old.id
    edit.solids.removed += [old] if old else []
    wanted = old.id if old else int(columns.physics["solid"][row])
    # A dynamic entity moves as its bounding box, so others must meet that too.
    shape = (
        collider.bounds if driver.is_dynamic or isinstance(collider, AABB) else TriangleMesh(collider.to_triangles())
    )
    return edit.solids.add(
        Solid(edit.solids.free_id(wanted), shape, placement, Surface(layer=driver.layer, driver=driver))
    ).id
