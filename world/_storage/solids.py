"""Meshes and free boxes in a world, and the tree that finds them."""

from __future__ import annotations

from typing import Any

import numpy as np

from voxelcollide import AABB, TriangleMesh, Vec3
from voxelcollide._shapes.mesh import build_tree, tree_of
from voxelcollide._support import checks
from voxelcollide.kernels.core.vector import ZERO, Box, shifted
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.records import Scene, SolidRow, place_solids
from voxelcollide.world._blocks.colors import Color

# Moves only stretch the tree. After about this many for each solid it is built anew.
_MOVES_PER_BUILD = 16


class Solid:
    """A mesh or a box in a world, as returned by `World.add_mesh`, `add_box` and `add_shape`."""

    def __init__(self, id: int, shape: TriangleMesh | AABB, position: Vec3, color: Color | None) -> None:
        self._id, self._shape, self._position, self._color = id, shape, position, color
        self._has_moved = False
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
        return self._position

    @property
    def bounds(self) -> AABB:
        """The box around it, in world coordinates."""
        return AABB(*shifted(self._local_bounds, self._position))

    @property
    def color(self) -> Color | None:
        """Red, green, blue and alpha from 0 to 255, for a renderer; None if it was given none."""
        return self._color

    def __repr__(self) -> str:
        return f"<Solid {self._id}: {self._shape!r} at {tuple(self._position)}>"


class Solids:
    """Edits only take notes. `refresh` brings the scene up to date, and must precede a query while `stale` is set."""

    def __init__(self, scene: Scene) -> None:
        self.by_id: dict[int, Solid] = {}
        self.last_id = 0
        self.revision = 0
        self.stale = False
        self._scene = scene
        self._records: dict[int, SolidRow] = {}
        self._slots: dict[int, int] = {}  # empty while the tree has to be built anew
        self._rows: Any = None
        self._tree: Any = None
        self._moves = 0

    def add(self, solid: Solid) -> Solid:
        _check_place(solid, solid.position, "position")
        record = SolidRow().assign(id=solid.id, bounds=solid._local_bounds)
        if solid.mesh is not None:
            record.assign(triangles=tree_of(solid.mesh).triangles, nodes=tree_of(solid.mesh).nodes)
            self._scene.has_triangles = True
        self._changed(rebuild=True)
        if solid.mesh is None or len(solid.mesh):
            self._records[solid.id] = record
        self.by_id[solid.id] = solid
        self.last_id = max(self.last_id, solid.id)
        return solid

    def remove(self, solid: Solid) -> None:
        self._check_member(solid)
        self._changed(rebuild=True)
        self._records.pop(solid.id, None)
        del self.by_id[solid.id]

    def move(self, solid: Solid, offset: Vec3) -> None:
        self._check_member(solid)
        position = solid.position + offset
        _check_place(solid, position, "offset")
        self._moves += 1
        self._changed(rebuild=self._moves > _MOVES_PER_BUILD * (len(self._records) + 64))
        solid._position, solid._has_moved = position, True
        if solid.id in self._slots:
            row = self._rows[self._slots[solid.id]]
            row["position"], row["has_moved"] = position, True

    def refresh(self) -> None:
        if self._slots:
            place_solids(Table(SolidRow, self._rows), self._tree[0])
            bvh.refit(*self._tree)
        else:
            self._build()
        self.stale = False

    def _build(self) -> None:
        solids = [self.by_id[solid_id] for solid_id in self._records]
        rows = np.frombuffer(bytearray().join(r.memory for r in self._records.values()), dtype_of(SolidRow))
        if solids:
            rows["position"], rows["has_moved"] = [s._position for s in solids], [s._has_moved for s in solids]
        bounds = rows["bounds"] + rows["position"][:, None]
        self._rows, self._tree, self._moves = rows, build_tree(bounds[:, 0], bounds[:, 1]), 0
        self._scene.assign(
            solids=Table(SolidRow, rows),
            solid_items=self._tree[0],
            solid_nodes=self._tree[1],
        )
        self._slots = {solid_id: slot for slot, solid_id in enumerate(self._records)}

    def _changed(self, rebuild: bool) -> None:
        self.revision += 1
        self.stale = True
        if rebuild:
            self._slots = {}

    def _check_member(self, solid: Solid) -> None:
        if self.by_id.get(checks.instance(solid, Solid, "solid").id) is not solid:
            raise ValueError(f"solid {solid.id} is not in this world: it was removed, or belongs to another")


def _check_place(solid: Solid, position: Vec3, name: str) -> None:
    for corner in shifted(solid._local_bounds, position):
        checks.point(corner, f"with this {name}, the solid")
