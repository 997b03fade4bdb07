"""Waking the sleepers that a change of the world has come near."""

from __future__ import annotations

from voxelcollide.kernels.core.vector import Box
from voxelcollide.kernels.entities import sleep
from voxelcollide.kernels.runtime import Table
from voxelcollide.kernels.scene.records import Scene
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.table import EntityTable
from voxelcollide.world._storage.storage import View


def wake_near_changes(table: EntityTable, world: View) -> bool:
    """Returns whether any woke."""
    columns, memory, scene = table.columns, table.memory, world.scene
    regions = b"" if memory.tree is world.solids.tree else sleep.changed_regions(memory.tree, memory.solids, scene)
    return wake(scene, columns, columns, table.seen_edits, regions)


def wake(scene: Scene, before: Columns, after: Columns, seen_edits: int, regions: bytes) -> bool:
    if seen_edits == scene.edit_count and not regions:
        return False
    return sleep.wake_near(scene, before.crowd(), after.crowd(), seen_edits, Table(Box, regions))
