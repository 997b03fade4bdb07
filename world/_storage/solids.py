"""The solids of a world, the tree that finds them, and changes to both."""

from __future__ import annotations

import itertools
import os
from typing import NamedTuple, TypeAlias

import numpy as np

from voxelcollide import Vec3
from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support import checks
from voxelcollide._support.journal import Step
from voxelcollide.kernels.core.rotation import IDENTITY, Basis, keeps_boxes_aligned
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.runtime import Table, dtype_of, size_of
from voxelcollide.kernels.scene.editing import bound_items
from voxelcollide.kernels.scene.records import Scene, SolidPose, SolidRow, SolidTree
from voxelcollide.world._storage.palette import features_of
from voxelcollide.world._storage.solid import (
    Placement,
    Solid,
    check_placement,
    driver_of,
    placement_of,
    row_of,
    set_placement,
    write_poses,
)

# Moves only stretch the tree. After about this many for each solid it is built anew.
_MOVES_PER_BUILD = 16


_Tables: TypeAlias = tuple[Table[SolidPose], Table[bvh.Item], Table[bvh.Node]]


class SolidIndex(NamedTuple):
    """The solids at one moment, as kernels see them. It never changes, and `by_id` owns what its rows point at."""

    by_id: dict[int, Solid]
    row_numbers: dict[int, int]  # by id; a mesh of no triangles has no row
    rows: Table[SolidRow]
    tree: SolidTree
    tables: _Tables  # that `tree` owns
    moves: int  # since the tree was built


class Solids:
    """Edits only take notes. While `is_stale`, `plan_refresh` must bring the index up to date before a query."""

    def __init__(self, scene: Scene) -> None:
        self.by_id: dict[int, Solid] = {}
        self.driven: dict[tuple[int, int], Solid] = {}  # by the token of their `Entities`, and their entity
        self.last_id = 0
        self.is_stale = False
        self._scene = scene
        self._rows: dict[int, bytes] = {}
        self._moved: dict[int, Solid] = {}  # since the last refresh
        self._revisions: dict[int, int] = {}  # at which each last changed, in that order
        self._is_regrouped = False  # a solid was added or removed
        self.index = self._built()

    def member(self, solid: Solid, name: str) -> Solid:
        if self.by_id.get(checks.instance(solid, Solid, name).id) is not solid:
            raise ValueError(f"{name}: solid {solid.id} is not in this world: it was removed, or belongs to another")
        return solid

    def plan(self, edit: SolidEdit, revision: int) -> Step:
        rows = {solid.id: bytes(row_of(solid)) for solid in edit.added if solid.mesh is None or len(solid.mesh)}
        placed = {solid: placement_of(solid) for solid in edit.added} | edit.placements
        features = {name: True for solid, placement in placed.items() for name in _features_of(solid, placement)}

        def apply() -> None:
            self.is_stale = True
            self.last_id = edit.last_id
            self._is_regrouped |= bool(edit.added or edit.removed)
            for solid in edit.removed:
                self.by_id.pop(solid.id, None)
                self._rows.pop(solid.id, None)
                self._revisions.pop(solid.id, None)
                if driver := driver_of(solid):
                    self.driven.pop(driver[:2], None)
            for solid in edit.added:
                self.by_id[solid.id] = solid
                if driver := driver_of(solid):
                    self.driven[driver[:2]] = solid
            self._rows.update(rows)
            self._scene.assign(**features)
            for solid, placement in edit.placements.items():
                set_placement(solid, placement)
                self._moved[solid.id] = solid
            for solid in placed:
                self._revisions.pop(solid.id, None)
                self._revisions[solid.id] = revision

        return apply

    def poses_since(self, revision: int) -> bytes:
        """Those of the solids that have come or moved since then. It needs no index, and no look at the others."""
        recent = itertools.takewhile(lambda id: self._revisions[id] > revision, reversed(self._revisions))
        ids = sorted(id for id in recent if id in self._rows)
        poses = Table(SolidPose, bytearray(len(ids) * size_of(SolidPose)))
        write_poses(poses, enumerate(map(self.by_id.__getitem__, ids)))
        return bytes(poses.memory)

    def plan_refresh(self) -> Step:
        is_stretched = self.index.moves + len(self._moved) > _MOVES_PER_BUILD * (len(self._rows) + 64)
        index = self._built() if self._is_regrouped or is_stretched else self._refitted()

        def apply() -> None:
            self._scene.solids = index.rows
            self._scene.take_over(index.tree)
            self.index = index
            self._moved = {}
            self.is_stale = self._is_regrouped = False

        return apply

    def _built(self) -> SolidIndex:
        ids = sorted(self._rows)
        rows = Table(SolidRow, b"".join(map(self._rows.__getitem__, ids)))
        poses = Table(SolidPose, np.zeros(len(ids), dtype_of(SolidPose)))
        numbers = {solid_id: number for number, solid_id in enumerate(ids)}
        write_poses(poses, enumerate(map(self.by_id.__getitem__, ids)))
        bounds = poses.memory["bounds"]
        tables = poses, *build_tree(bounds[:, 0], bounds[:, 1])
        return SolidIndex(dict(sorted(self.by_id.items())), numbers, rows, _tree_of(tables), tables, 0)

    def _refitted(self) -> SolidIndex:
        old = self.index
        poses, items, nodes = tables = _copied(old.tables)
        moved = {old.row_numbers[id]: solid for id, solid in self._moved.items() if id in old.row_numbers}
        write_poses(poses, moved.items())
        bound_items(poses, items)
        bvh.refit(items, nodes)
        return old._replace(tree=_tree_of(tables), tables=tables, moves=old.moves + len(moved))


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
        self.removed.append(self._own(solid))

    def move(self, solid: Solid, offset: Vec3) -> None:
        self.place(solid, self._own(solid).position + offset, None, "offset")

    def place(
        self, solid: Solid, position: Vec3 | None, basis: Basis | None, name: str, teleports: bool = False
    ) -> None:
        """What is None stays as it is. `name` is the argument to blame if the solid would lie out of range."""
        old = placement_of(self._own(solid))
        new = Placement(position or old.position, basis or old.basis, True, old.teleports + teleports)
        check_placement(solid, new, name)
        self.placements[solid] = new if teleports or new[:2] != old[:2] else old

    def driven(self, token: int, entity: int) -> Solid | None:
        return self._solids.driven.get((token, entity))

    def driven_by(self, *tokens: int) -> list[Solid]:
        return [solid for (owner, _), solid in self._solids.driven.items() if owner in tokens]

    def free_id(self, wanted: int = 0) -> int:
        """`wanted`, unless that is 0 or taken; otherwise a new id."""
        holder = self._solids.by_id.get(wanted)
        is_free = wanted and (holder is None or holder in self.removed) and wanted not in self._added_ids
        return wanted if is_free else self.last_id + 1

    def _own(self, solid: Solid) -> Solid:
        if self._solids.member(solid, "solid").entity is not None:
            raise ValueError(f"solid {solid.id} belongs to entity {solid.entity}: move or destroy that instead")
        return solid


def new_tree() -> SolidTree:
    """An empty one. Its stamp is random, so that it differs even from that of a tree from another process."""
    return SolidTree().assign(stamp=int.from_bytes(os.urandom(7)))


def working_tree(index: SolidIndex) -> SolidTree:
    """A copy of where the solids are, which kernels may change."""
    return _tree_of(_copied(index.tables))


def _copied(tables: _Tables) -> _Tables:
    return tables[0].copy(), tables[1].copy(), tables[2].copy()


def _features_of(solid: Solid, placement: Placement) -> list[str]:
    """The flags of the scene that this solid sets."""
    flags = {
        "has_triangles": solid.mesh is not None
        or not (placement.basis is IDENTITY or keeps_boxes_aligned(placement.basis)),
        "has_moved_solids": placement.has_moved,
        "has_driven_solids": solid.entity is not None,
        "has_materials": solid.material is not None,
    }
    of_material = features_of(solid.material, row_of(solid).material[0]) if solid.material else []
    return [name for name, is_set in flags.items() if is_set] + of_material


def _tree_of(tables: _Tables) -> SolidTree:
    poses, items, nodes = tables
    return new_tree().assign(poses=poses, solid_items=items, solid_nodes=nodes)
