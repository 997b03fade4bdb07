"""Keeping a ship and its host in step: what an edit of the ship's blocks does to the host, and a view of both."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from voxelcollide._support.journal import Step
from voxelcollide.kernels.core.vector import Box, encloses, intersection, union
from voxelcollide.kernels.runtime import Table
from voxelcollide.kernels.scene.editing import edited_since, note_ship_edit
from voxelcollide.kernels.scene.records import Scene, SolidRow
from voxelcollide.world._storage.cells import Cells, CellTuple, ChunkMap
from voxelcollide.world._storage.hulls import hull_after
from voxelcollide.world._storage.solid import (
    Solid,
    check_bounds,
    home_of,
    own_bounds_of,
    placement_of,
    pose_of,
    set_own_bounds,
)
from voxelcollide.world._storage.solids import SolidIndex, Solids, features_aboard

if TYPE_CHECKING:
    from voxelcollide.world._storage.storage import View


def checked_hull(ship: Solid, chunks: ChunkMap, changed: Mapping[CellTuple, Cells | None], *, is_rollback: bool) -> Box:
    """The ship's own bounds after an edit, which may not make it reach beyond the limits of the world."""
    old = own_bounds_of(ship)
    hull = hull_after(old, chunks, changed)
    if not (is_rollback or encloses(old, hull)):
        check_bounds(hull, placement_of(ship), "block")
    return hull


def plan_report(host: Scene, solids: Solids, ship: Solid, blocks: Scene, hull: Box) -> Step:
    """The last step of an edit of a ship's blocks: its host learns what has changed, and the new bounds."""
    edit_count = blocks.edit_count

    def report() -> None:
        old = own_bounds_of(ship)
        if hull != old:
            set_own_bounds(ship, hull)
        host.assign(**dict.fromkeys(features_aboard(blocks), True))
        if home_of(ship) and edit_count != blocks.edit_count:
            note_ship_edit(host, pose_of(ship), intersection(edited_since(blocks, edit_count), union(old, hull)))
            solids.resize(ship)

    return report


def with_ship_views(scene: Scene, index: SolidIndex, ships: dict[int, View]) -> Scene:
    """A copy of a scene whose ships point at views of their blocks, so that later edits do not show in it."""
    rows = Table(SolidRow, bytearray(index.rows.memory))
    for id, blocks in ships.items():
        rows[index.row_numbers[id]].blocks = Table(Scene, blocks.scene.memory)
    twin = scene.copy().assign(solids=rows)
    vars(twin)["ships"] = ships  # it owns what it points at
    return twin
