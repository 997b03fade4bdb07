"""The stage of a step in which the solid entities move. `kernels/entities/solids.py` has the method."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from voxelcollide._support.checks import Integers
from voxelcollide.kernels.entities import sleep, solids
from voxelcollide.kernels.entities.cargo import CargoBody
from voxelcollide.kernels.entities.fields import ASLEEP, FROZEN, SOLID, TRIGGER
from voxelcollide.kernels.entities.parting import CargoOrders
from voxelcollide.kernels.entities.past import Past
from voxelcollide.kernels.entities.solids import CargoEntry
from voxelcollide.kernels.geometry.bvh import Item, Node
from voxelcollide.kernels.runtime import Table, dtype_of, size_of
from voxelcollide.kernels.scene.records import Scene, SolidPose, SolidRow, SolidTree
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.waking import wake
from voxelcollide.world._storage.solids import SolidIndex, working_tree

_LISTED, _BODY = dtype_of(CargoEntry), dtype_of(CargoBody)


class MovedSolids(NamedTuple):
    scene: Scene  # with solid entities where they have moved to
    tree: SolidTree  # likewise
    bends: bytes
    rows: Integers | None  # of those that have moved, if any


def move_solids(
    scene: Scene, index: SolidIndex, before: Columns, after: Columns, past: Past, present: int
) -> MovedSolids:
    listed = np.frombuffer(solids.list_cargo(scene, before.crowd(), after.crowd()), _LISTED)
    listed = listed[np.lexsort((listed["low"][:, 2], listed["low"][:, 0], listed["low"][:, 1]))]
    along_x, along_z = (Table(int, listed["low"][:, axis].argsort(kind="stable")) for axis in (0, 2))
    scene, tree = scene.copy(), working_tree(index)
    scene.take_over(tree)
    bends = solids.step_solids(
        scene,
        _stage(scene, index, int(np.count_nonzero(listed["is_walker"]))),
        before.crowd(),
        after.crowd(),
        _with_own_tree(past),
        Table(CargoEntry, listed),
        CargoOrders(along_x, along_z),
        Table(CargoBody, np.zeros(len(listed), _BODY)),
        bool(present & TRIGGER),
    )
    awake = before.rows_with(SOLID, without=FROZEN | ASLEEP)
    moved = awake[(after.positions[awake] != before.positions[awake]).any(axis=1)]
    if len(moved) and present & ASLEEP:
        wake(scene, before, after, scene.edit_count, sleep.changed_regions(index.tree, index.rows, scene))
    return MovedSolids(scene, tree, bends, moved if len(moved) else None)


def _stage(scene: Scene, index: SolidIndex, walkers: int) -> Scene:
    """A copy of the scene, with room for a solid for each of some walkers."""
    stage = scene.copy()
    stage.take_over(working_tree(index))
    if walkers:
        stage.poses = Table(SolidPose, bytearray(index.tables.poses.memory) + bytes(walkers * size_of(SolidPose)))
        stage.solids = Table(SolidRow, bytearray(index.rows.memory) + bytes(walkers * size_of(SolidRow)))
    return stage


def _with_own_tree(past: Past) -> Past:
    items, nodes = bytearray(past.solid_items.memory), bytearray(past.solid_nodes.memory)
    return past.copy().assign(solid_items=Table(Item, items), solid_nodes=Table(Node, nodes))
