"""The solids of a world, the tree that finds them, and changes to both."""

from __future__ import annotations

import itertools
import os
from typing import NamedTuple

import numpy as np

from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support import checks
from voxelcollide._support.journal import Step
from voxelcollide.kernels.core.rotation import keeps_boxes_aligned
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.runtime import Native, Table, dtype_of, quick_kernel
from voxelcollide.kernels.scene.placing import move_in_tree
from voxelcollide.kernels.scene.records import Scene, SolidPose, SolidRow, SolidTree, find_pose
from voxelcollide.world._storage.palette import features_of
from voxelcollide.world._storage.solid import (
    Placement,
    Solid,
    check_placement,
    driver_of,
    is_recent,
    placement_of,
    pose_of,
    revision_of,
    row_of,
    set_home,
    set_placement,
    set_recent,
    ship_blocks_of,
    write_pose,
)

# Moves only refit the tree. After about this many for each solid it is built anew.
_MOVES_PER_BUILD = 16
_SHARED_FLAGS = (
    "has_triangles",
    "has_materials",
    "has_slipperiness",
    "has_speed_factors",
    "has_jump_factors",
    "has_springs",
    "has_bounces",
)
_tokens = itertools.count(1)


class _TreeTables(NamedTuple):
    poses: Table[SolidPose]
    items: Table[bvh.Item]
    nodes: Table[bvh.Node]


class SolidIndex(NamedTuple):
    """The solids at one moment, as kernels see them. `by_id` owns what its rows point at.

    A move changes its tree in place, but never once it has been shared.
    """

    by_id: dict[int, Solid]
    row_numbers: dict[int, int]  # by id; a mesh of no triangles has no row
    rows: Table[SolidRow]
    tree: SolidTree
    tables: _TreeTables  # that `tree` owns


class Solids(Native):
    """Adding and removing only take notes. While `is_stale`, `plan_refresh` must renew the index before a query."""

    token: int
    is_stale: bool
    is_shared: bool  # something may be holding the index
    moves: int  # since the tree was built

    def __init__(self, scene: Scene) -> None:
        self.by_id: dict[int, Solid] = {}
        self.driven: dict[tuple[int, int], Solid] = {}  # by the token of their `Entities`, and their entity
        self.ships: dict[int, Solid] = {}
        self.last_id = 0
        self.token = next(_tokens)
        self._scene = scene
        self._rows: dict[int, bytes] = {}
        self._recent: dict[int, Solid] = {}  # those that have come or moved since `poses_since`
        self._by_revision: dict[int, Solid] = {}  # the others, in the order in which they last did
        self._plan_index(self._built(), 0)()

    def member(self, solid: Solid, name: str) -> Solid:
        if self.by_id.get(checks.instance(solid, Solid, name).id) is not solid:
            raise ValueError(f"{name}: solid {solid.id} is not in this world: it was removed, or belongs to another")
        return solid

    def own(self, solid: Solid) -> Solid:
        """An argument that must be a solid that users may move and remove."""
        if self.member(solid, "solid").entity is not None:
            raise ValueError(f"solid {solid.id} belongs to entity {solid.entity}: move or destroy that instead")
        return solid

    def plan(self, edit: SolidEdit, revision: int) -> list[Step]:
        rows = {solid.id: bytes(row_of(solid)) for solid in edit.added if solid.mesh is None or len(solid.mesh)}
        placed = {solid: placement_of(solid) for solid in edit.added} | edit.placements
        features = {name: True for solid in edit.added for name in _features_of(solid)}
        is_regrouped = bool(edit.added or edit.removed)

        def apply() -> None:
            self.last_id = edit.last_id
            self.is_stale |= is_regrouped
            for solid in edit.removed:
                set_home(solid, 0)
                for each in self.by_id, self.ships, self._rows, self._recent, self._by_revision:
                    each.pop(solid.id, None)
                if driver := driver_of(solid):
                    self.driven.pop((driver.token, driver.entity), None)
            for solid in edit.added:
                self.by_id[solid.id] = solid
                set_home(solid, self.token if solid.entity is None else 0)
                self.note(solid)
                if ship_blocks_of(solid):
                    self.ships[solid.id] = solid
                if driver := driver_of(solid):
                    self.driven[driver.token, driver.entity] = solid
            self._rows.update(rows)
            self._scene.assign(**features)
            for solid, placement in placed.items():
                put(self, self._scene, solid, placement, revision)

        return [self.plan_copy(), apply] if self.is_shared and not (self.is_stale or is_regrouped) else [apply]

    def resize(self, ship: Solid) -> None:
        """Renew the row of a ship whose own bounds have changed."""
        if self._rows[ship.id] != (row := bytes(row_of(ship))):
            self.is_stale = True
            put(self, self._scene, ship, placement_of(ship), self._scene.revision)
            self._rows[ship.id] = row

    def note(self, solid: Solid) -> None:
        self._recent[solid.id] = solid
        set_recent(solid, True)

    def poses_since(self, revision: int) -> bytes:
        """The poses of the solids that have come or moved since a revision. It needs no index, and skips the rest."""
        for solid in sorted(self._recent.values(), key=revision_of):
            set_recent(solid, False)
            self._by_revision.pop(solid.id, None)
            self._by_revision[solid.id] = solid
        self._recent = {}
        later = itertools.takewhile(lambda solid: revision_of(solid) > revision, reversed(self._by_revision.values()))
        return bytes(self._poses_of(sorted(solid.id for solid in later if solid.id in self._rows)))

    def plan_refresh(self) -> Step:
        return self._plan_index(self._built(), 0)

    def plan_copy(self) -> Step:
        """The step that replaces a shared tree by a copy, which may be changed."""
        tables = _copied(self.index.tables)
        return self._plan_index(self.index._replace(tree=_tree_of(tables), tables=tables), self.moves)

    def _plan_index(self, index: SolidIndex, moves: int) -> Step:
        def apply() -> None:
            self._scene.solids = index.rows
            self._scene.take_over(index.tree)
            self.index, self.moves = index, moves
            self.is_stale = self.is_shared = False

        return apply

    def _poses_of(self, ids: list[int]) -> Table[SolidPose]:
        poses = Table(SolidPose, np.zeros(len(ids), dtype_of(SolidPose)))
        for slot, id in enumerate(ids):
            write_pose(poses, slot, self.by_id[id])
        return poses

    def _built(self) -> SolidIndex:
        ids = sorted(self._rows)
        rows = Table(SolidRow, b"".join(map(self._rows.__getitem__, ids)))
        poses = self._poses_of(ids)
        numbers = {solid_id: number for number, solid_id in enumerate(ids)}
        bounds = poses.memory["bounds"]
        tables = _TreeTables(poses, *build_tree(bounds[:, 0], bounds[:, 1]))
        return SolidIndex(dict(sorted(self.by_id.items())), numbers, rows, _tree_of(tables), tables)


@quick_kernel
def put(solids: Solids, scene: Scene, solid: Solid, placement: Placement, revision: int) -> None:
    """Give a solid a placement. The index must be stale, or not shared."""
    if not is_recent(solid):
        solids.note(solid)
    set_placement(solid, placement, revision)
    scene.has_moved_solids |= placement.has_moved
    scene.has_triangles |= not keeps_boxes_aligned(placement.basis)
    pose = pose_of(solid)
    slot = -1 if solids.is_stale else find_pose(scene.poses, pose.id)
    if slot >= 0:
        move_in_tree(scene, slot, pose)
        solids.moves += 1
        solids.is_stale = solids.moves > _MOVES_PER_BUILD * (len(scene.poses) + 64)


class SolidEdit:
    """Solids to add, remove and place. Nothing else is touched."""

    def __init__(self, solids: Solids) -> None:
        self.added: list[Solid] = []
        self.removed: list[Solid] = []
        self.placements: dict[Solid, Placement] = {}
        self.last_id = solids.last_id
        self._solids = solids
        self._added_ids: set[int] = set()

    def add(self, solid: Solid) -> Solid:
        if solid.entity is None:  # an entity may stand at the very limit of coordinates
            check_placement(solid, placement_of(solid), "position")
        self.added.append(solid)
        self._added_ids.add(solid.id)
        self.last_id = max(self.last_id, solid.id)
        return solid

    def remove(self, solid: Solid) -> None:
        self.removed.append(self._solids.own(solid))

    def driven(self, token: int, entity: int) -> Solid | None:
        return self._solids.driven.get((token, entity))

    def driven_by(self, *tokens: int) -> list[Solid]:
        return [solid for (owner, _), solid in self._solids.driven.items() if owner in tokens]

    def free_id(self, wanted: int = 0) -> int:
        """`wanted`, unless that is 0 or taken; otherwise a new id."""
        holder = self._solids.by_id.get(wanted)
        is_free = wanted and (holder is None or holder in self.removed) and wanted not in self._added_ids
        return wanted if is_free else self.last_id + 1


def new_tree() -> SolidTree:
    """An empty tree. Its stamp is random, so that it differs even from that of a tree from another process."""
    return SolidTree().assign(stamp=int.from_bytes(os.urandom(7)))


def working_tree(index: SolidIndex) -> SolidTree:
    """A copy of where the solids are, which kernels may change."""
    return _tree_of(_copied(index.tables))


def _copied(tables: _TreeTables) -> _TreeTables:
    return _TreeTables(tables.poses.copy(), tables.items.copy(), tables.nodes.copy())


def features_aboard(blocks: Scene) -> list[str]:
    """The flags that a ship sets in its world. The rest concern only one grid, or liquids."""
    return ["has_ships", *(name for name in _SHARED_FLAGS if getattr(blocks, name))]


def _features_of(solid: Solid) -> list[str]:
    """The flags of the scene that this solid sets, wherever it is."""
    if grid := ship_blocks_of(solid):
        return features_aboard(grid.storage.own_scene)
    flags = {
        "has_triangles": solid.mesh is not None,
        "has_driven_solids": solid.entity is not None,
        "has_materials": solid.material is not None,
    }
    of_material = features_of(solid.material, row_of(solid).material[0]) if solid.material else []
    return [name for name, is_set in flags.items() if is_set] + of_material


def _tree_of(tables: _TreeTables) -> SolidTree:
    return new_tree().assign(poses=tables.poses, solid_items=tables.items, solid_nodes=tables.nodes)
