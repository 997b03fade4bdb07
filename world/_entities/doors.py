"""The shut doors in the way of followers. A way that was loaded has no navigator, so they have some of their own."""

from __future__ import annotations

from typing import Any

import numpy as np

from voxelcollide import Cell
from voxelcollide._support.checks import Integers
from voxelcollide.kernels.entities.fields import FOLLOWING
from voxelcollide.kernels.navigation.guide import TRAVELS
from voxelcollide.kernels.scene.records import NO_SOLID
from voxelcollide.world._character.profile import Profile
from voxelcollide.world._entities.table import EntityTable
from voxelcollide.world._navigation.navigator import Navigator, doors_ahead
from voxelcollide.world._world import World

_MOST_NAVIGATORS = 64


def find_doors(table: EntityTable, world: World, rows: Integers) -> list[tuple[World, Cell]]:
    """Those of the land come first, and then each ship's."""
    columns, found = table.columns, dict[tuple[int, Cell], World]()
    rows = rows[columns.flags[rows] & FOLLOWING != 0]
    guides, profiles = columns.followed[rows], columns.profiles[rows]
    for number, profile in set(zip(guides.tolist(), profiles.tolist(), strict=True)):
        guide = columns.guides.values[number]
        ship = world.get_solid(guide.ship)
        blocks = world if guide.ship == NO_SOLID else None if ship is None else ship.blocks
        if blocks is not None:
            navigator = _navigator(table, blocks, columns.tunings.values[profile], TRAVELS[guide.travel])
            positions = np.ascontiguousarray(columns.positions[rows[(guides == number) & (profiles == profile)]])
            found |= {(guide.ship, cell): blocks for cell in doors_ahead(navigator, guide, positions)}
    return [(found[key], key[1]) for key in sorted(found)]


def _navigator(table: EntityTable, blocks: World, profile: Profile, travel: Any) -> Navigator:
    key, known = (blocks, profile, travel), table.door_navigators
    if key not in known:
        if len(known) == _MOST_NAVIGATORS:
            known.clear()
        known[key] = Navigator(blocks, profile, travel=travel, doors=True)
    return known[key]
