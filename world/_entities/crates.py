"""The stage of a step in which the solid entities move. `kernels/entities/solids.py` has the method."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from voxelcollide._support.checks import Integers
from voxelcollide.kernels.entities import sleep, solids
from voxelcollide.kernels.entities.fields import ASLEEP, FROZEN, SOLID, TRIGGER
from voxelcollide.kernels.entities.past import Past
from voxelcollide.kernels.entities.solids import SolidTurn
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.records import Scene, SolidTree
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.waking import wake
from voxelcollide.world._storage.solids import SolidIndex, working_tree


class MovedSolids(NamedTuple):
    scene: Scene  # with solid entities where they have moved to
    tree: SolidTree  # likewise
    bends: bytes
    rows: Integers | None  # of those that have moved, if any


def move_solids(
    scene: Scene, index: SolidIndex, before: Columns, after: Columns, past: Past, kinds: int
) -> MovedSolids:
    rows = before.rows_with(SOLID, without=FROZEN)
    lowest_first = Table(int, rows[np.argsort(after.bounds_of(rows)[:, 0, 1], kind="stable")])
    scene, tree = scene.copy(), working_tree(index)
    scene.take_over(tree)
    turns = Table(SolidTurn, np.zeros(len(tree.poses), dtype_of(SolidTurn)))
    bends = solids.step_solids(scene, before.crowd(), after.crowd(), past, lowest_first, turns, bool(kinds & TRIGGER))
    awake = before.rows_with(SOLID, without=FROZEN | ASLEEP)
    moved = awake[(after.positions[awake] != before.positions[awake]).any(axis=1)]
    if len(moved) and kinds & ASLEEP:
        wake(scene, before, after, scene.edit_count, sleep.changed_regions(index.tree, index.rows, scene))
    return MovedSolids(scene, tree, bends, moved if len(moved) else None)
