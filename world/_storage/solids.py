"""Meshes and free boxes in a world, and the tree that finds them."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxelcollide import AABB, TriangleMesh, Vec3
from voxelcollide._shapes.mesh import build_tree, tree_of
from voxelcollide._support import checks
from voxelcollide._support.journal import Step
from voxelcollide.kernels.core.vector import ZERO, Box, shifted
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.editing import bound_solids
from voxelcollide.kernels.scene.records import Scene, SolidRow
from voxelcollide.world._blocks.colors import Color

# Moves only stretch the tree. After about this many for each solid it is built anew.
_MOVES_PER_BUILD = 16


class Placement(NamedTuple):
    """All about a solid that can change."""

    position: Vec3
    has_moved: bool = False


class Solid:
    """A mesh or a box in a world, as returned by `World.add_mesh`, `add_box` and `add_shape`."""

    def __init__(self, id: int, shape: TriangleMesh | AABB, placement: Placement, color: Color | None) -> None:
        self._id = id
        self._shape = shape
        self._placement = placement
        self._color = color
        bounds = shape.bounds if isinstance(shape, TriangleMesh) else shape
        self._local_bounds = Box(bounds.min, bounds.max) if bounds else Box(ZERO, ZERO)

    @property
    def id(self) -> int:
        """A positive number that ascends within a world and is never reused. Batch results give solids by it."""
        return self._id

    @property
    def mesh(self) -> TriangleMesh | None:
        """Its triangles, relative to `position`; None for a box."""
        return self._shape if isinstance(self._shape, TriangleMesh) else None

    @property
    def box(self) -> AABB | None:
        """Its box, relative to `position`; None for a mesh."""
        return self._shape if isinstance(self._shape, AABB) else None

    @property
    def position(self) -> Vec3:
        """Where its own origin is. `World.move_solid` changes it."""
        return self._placement.position

    @property
    def bounds(self) -> AABB:
        """The box around it, in world coordinates."""
        return AABB(*shifted(self._local_bounds, self._placement.position))

    @property
    def color(self) -> Color | None:
        """Red, green, blue and alpha from 0 to 255, for a renderer; None if it was given none."""
        return self._color

    def __repr__(self) -> str:
        return f"<Solid {self._id}: {self._shape!r} at {tuple(self._placement.position)}>"


class SolidIndex(NamedTuple):
    """The solids at one moment, as kernels see them. It never changes, and `by_id` owns what its rows point at."""

    by_id: dict[int, Solid]
    row_numbers: dict[int, int]  # by id; a mesh of no triangles has no row
    rows: Table[SolidRow]
    items: Table[bvh.Item]
    nodes: Table[bvh.Node]
    moves: int  # since the tree was built


class Solids:
    """Edits only take notes. While `is_stale`, `plan_refresh` must bring the index up to date before a query."""

    def __init__(self, scene: Scene) -> None:
        self.by_id: dict[int, Solid] = {}
        self.last_id = 0
        self.is_stale = False
        self._scene = scene
        self._rows: dict[int, bytes] = {}  # of each solid, but for its placement
        self._moved: dict[int, Solid] = {}  # since the last refresh
        self._is_regrouped = False  # a solid was added or removed
        self.index = self._built()

    def plan(self, edit: SolidEdit) -> Step:
        rows = {solid.id: _row_of(solid) for solid in edit.added if solid.mesh is None or len(solid.mesh)}

        def apply() -> None:
            self.is_stale = True
            self.last_id = edit.last_id
            self._is_regrouped |= bool(edit.added or edit.removed)
            for solid in edit.removed:
                self.by_id.pop(solid.id, None)
                self._rows.pop(solid.id, None)
            for solid in edit.added:
                self.by_id[solid.id] = solid
                self._scene.has_triangles |= solid.mesh is not None
            self._rows.update(rows)
            for solid, placement in edit.placements.items():
                solid._placement = placement
                self._moved[solid.id] = solid

        return apply

    def plan_refresh(self) -> Step:
        is_stretched = self.index.moves + len(self._moved) > _MOVES_PER_BUILD * (len(self._rows) + 64)
        index = self._built() if self._is_regrouped or is_stretched else self._refitted()

        def apply() -> None:
            self._scene.assign(solids=index.rows, solid_items=index.items, solid_nodes=index.nodes)
            self.index = index
            self._moved = {}
            self.is_stale = self._is_regrouped = False

        return apply

    def _built(self) -> SolidIndex:
        ids = sorted(self._rows)
        rows = np.frombuffer(bytearray().join(map(self._rows.__getitem__, ids)), dtype_of(SolidRow))
        _place_rows(rows, slice(None), [self.by_id[solid_id] for solid_id in ids])
        bounds = rows["bounds"] + rows["position"][:, None]
        numbers = {solid_id: number for number, solid_id in enumerate(ids)}
        return SolidIndex(self.by_id.copy(), numbers, Table(SolidRow, rows), *build_tree(bounds[:, 0], bounds[:, 1]), 0)

    def _refitted(self) -> SolidIndex:
        old = self.index
        rows = old.rows.copy()
        items = old.items.copy()
        nodes = old.nodes.copy()
        moved = [solid for solid in self._moved.values() if solid.id in old.row_numbers]
        _place_rows(rows.memory, [old.row_numbers[solid.id] for solid in moved], moved)
        bound_solids(rows, items)
        bvh.refit(items, nodes)
        return SolidIndex(old.by_id, old.row_numbers, rows, items, nodes, old.moves + len(moved))


class SolidEdit:
    """Solids to add, remove and place. Nothing else is touched."""

    def __init__(self, solids: Solids) -> None:
        self.added: list[Solid] = []
        self.removed: list[Solid] = []
        self.placements: dict[Solid, Placement] = {}
        self.last_id = solids.last_id
        self._solids = solids

    def add(self, solid: Solid) -> Solid:
        _check_place(solid, solid._placement, "position")
        self.added.append(solid)
        self.last_id = max(self.last_id, solid.id)
        return solid

    def remove(self, solid: Solid) -> None:
        self.removed.append(self._member(solid))

    def move(self, solid: Solid, offset: Vec3) -> None:
        placement = Placement(self._member(solid).position + offset, has_moved=True)
        _check_place(solid, placement, "offset")
        self.placements[solid] = placement

    def _member(self, solid: Solid) -> Solid:
        if self._solids.by_id.get(checks.instance(solid, Solid, "solid").id) is not solid:
            raise ValueError(f"solid {solid.id} is not in this world: it was removed, or belongs to another")
        return solid


def renumbered(solid: Solid, id: int) -> Solid:
    """A copy, for another world."""
    twin = copy.copy(solid)
    twin._id = id
    return twin


def _row_of(solid: Solid) -> bytes:
    row = SolidRow().assign(id=solid.id, bounds=solid._local_bounds)
    if solid.mesh is not None:
        tree = tree_of(solid.mesh)
        row.assign(triangles=tree.triangles, nodes=tree.nodes)
    return bytes(row)


def _place_rows(rows: NDArray[Any], numbers: slice | list[int], solids: list[Solid]) -> None:
    if solids:
        for name, column in zip(
            Placement._fields, zip(*[solid._placement for solid in solids], strict=True), strict=True
        ):
            rows[name][numbers] = column


def _check_place(solid: Solid, placement: Placement, name: str) -> None:
    for corner in shifted(solid._local_bounds, placement.position):
        checks.point(corner, f"with this {name}, the solid")
