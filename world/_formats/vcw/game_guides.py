"""The paths and flow fields that walkers follow, as an entry of the index and a table, and back."""

from __future__ import annotations

from typing import Any

import numpy as np

from voxelcollide._support import checks
from voxelcollide.kernels.core.fields import MAX_ID
from voxelcollide.kernels.core.tolerances import MAX_BODY_SIZE
from voxelcollide.kernels.navigation.guide import TRAVELS, Guide, Waypoint
from voxelcollide.world._formats.vcw.fields import packed_rows, unpacked_rows
from voxelcollide.world._formats.vcw.game_checks import check_count
from voxelcollide.world._formats.vcw.game_layout import MAX_GUIDES, MAX_WAY_LENGTH, MAX_WAYPOINTS
from voxelcollide.world._formats.vcw.tables import SavedTable
from voxelcollide.world._navigation.guides import new_guide, waypoints_of


def saved_guides(guides: list[Guide]) -> tuple[list[dict[str, Any]], SavedTable]:
    check_count(len(guides), MAX_GUIDES, "guides")
    entries = [
        {
            "waypoints": len(guide.waypoints),
            "preferred": guide.preferred,
            "spacing": guide.spacing,
            "width": guide.width,
            "phase": guide.phase,
            "travel": guide.travel,
        }
        | ({"ship": guide.ship} if guide.ship else {})
        for guide in guides
    ]
    check_count(sum(len(guide.waypoints) for guide in guides), MAX_WAYPOINTS, "waypoints")
    check_count(sum(_length(waypoints_of(guide), guide.spacing) for guide in guides), MAX_WAY_LENGTH, "columns of way")
    waypoints = np.concatenate([waypoints_of(guide) for guide in guides])
    return entries, packed_rows(waypoints, Waypoint)


def guides_from(entries: Any, table: SavedTable) -> list[Guide]:
    check_count(len(entries), MAX_GUIDES, "guides")
    sizes = [checks.integer(entry["waypoints"], "the waypoints of a guide", 0, table.rows) for entry in entries]
    if sum(sizes) != table.rows:
        raise ValueError(f"the guides have {sum(sizes):,} waypoints, but their table has {table.rows:,}")
    rows = unpacked_rows(table, Waypoint)
    guides = []
    length = 0
    for entry, waypoints in zip(entries, np.split(rows, np.cumsum(sizes)[:-1]), strict=True):
        if (waypoints["following"] > np.arange(len(waypoints))).any():
            raise ValueError("a waypoint leads to a later one")
        preferred = checks.integer(entry["preferred"], "the preferred waypoints of a guide", 0, len(waypoints))
        spacing = checks.number(entry["spacing"], "the spacing of a guide", 0.25, 1)
        width = checks.number(entry["width"], "the width of a guide", 0, MAX_BODY_SIZE)
        length += _length(waypoints, spacing)
        check_count(length, MAX_WAY_LENGTH, "columns of way")
        phase = checks.number(entry.get("phase", 0), "the phase of a guide", 0, 0.5)
        travel = checks.integer(entry.get("travel", 0), "the travel of a guide", 0, len(TRAVELS) - 1)
        ship = checks.integer(entry.get("ship", 0), "the ship of a guide", 0, MAX_ID)
        guides.append(
            new_guide(
                waypoints, preferred=preferred, travel=travel, ship=ship, spacing=spacing, phase=phase, width=width
            )
        )
    return guides


def _length(waypoints: Any, spacing: float) -> int:
    """It decides how much memory the guide's grid takes."""
    positions = waypoints["position"]
    return int(np.abs(positions[waypoints["following"]] - positions).max(axis=1, initial=0).sum() / spacing)
