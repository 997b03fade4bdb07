"""Reading entities back: their components, their status, and where to draw them."""

from __future__ import annotations

from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.entities.fields import PUT, WALKER, Crowd
from voxelcollide.kernels.entities.status import StatusRow, fill_report, find_wetness
from voxelcollide.kernels.runtime import Table, helper, inline, local, made, scratch
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.world._character.roster import crowd_of, living_row
from voxelcollide.world._entities.components import Entity, copy_row
from voxelcollide.world._entities.table import EntityTable
from voxelcollide.world._storage.storage import scene_of


@inline
def read(table: EntityTable, entity: int) -> Entity:
    result = made(Entity)
    with table.lock:
        crowd = crowd_of(table)
        copy_row(result, table.columns, crowd, living_row(crowd, entity, "entity"))
    return result


@inline
def smooth_position(crowd: Crowd, row: int, share: float) -> Vec3:
    """What was put somewhere since the last step is drawn there at once."""
    start, end = crowd.tracks[row].earlier, crowd.tracks[row].latest
    return crowd.positions[row] if crowd.flags[row] & PUT else end - (end - start) * (1 - share) if share else start


@helper
def reports(table: EntityTable, crowd: Crowd, rows: Table[int]) -> bytes:
    found, storage, near = scratch(StatusRow, len(rows)), table.storage, local(Nearby)
    for index in range(len(rows)):
        row, report = rows[index], found[index]
        fill_report(report, crowd, row)
        if storage is not None and not report.flags & WALKER:
            with storage.lock:
                near.scene = scene_of(storage)
                find_wetness(near, crowd, row, report)
    return bytes(found)
