"""A mesh, a free box or a ship in a world: the handle that users hold."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from voxelcollide import AABB, ConvexShape, TriangleMesh, Vec3
from voxelcollide._shapes.convex import unchecked_aabb
from voxelcollide._shapes.mesh import tree_of
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, VectorLike
from voxelcollide.kernels.core.limits import is_valid_point
from voxelcollide.kernels.core.rotation import IDENTITY, Basis, to_local, to_world, turned_bounds
from voxelcollide.kernels.core.vector import ZERO, Box, Triangle3, shifted
from voxelcollide.kernels.runtime import Native, Table, inline, native, quick_kernel
from voxelcollide.kernels.scene.blocks import BlockKind
from voxelcollide.kernels.scene.records import Scene, SolidPose, SolidRow
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.colors import Color
from voxelcollide.world._storage.hulls import cell_bounds, hull_of
from voxelcollide.world._storage.palette import kind_of

if TYPE_CHECKING:
    from voxelcollide.world._storage.storage import Storage
    from voxelcollide.world._world import World


class ShipBlocks(NamedTuple):
    """The shape of a ship. `World` lies a layer above this module, so `storage_of` is passed in and not imported."""

    world: World
    storage_of: Callable[[World], Storage]

    @property
    def storage(self) -> Storage:
        return self.storage_of(self.world)


class Placement(NamedTuple):
    """All about a solid that can change."""

    position: Vec3
    basis: Basis = IDENTITY
    has_moved: bool = False
    teleports: int = 0


class Driver(NamedTuple):
    """The entity that a solid stands for."""

    token: int  # of its `Entities`
    entity: int
    collider: ConvexShape
    is_dynamic: bool
    layer: int
    mask: int


class Surface(NamedTuple):
    color: Color | None = None
    material: BlockType | None = None
    layer: int = 1
    driver: Driver | None = None


class Solid(Native):
    """A mesh, a box or a ship in a world, as returned by `World.add_mesh`, `add_box`, `add_shape` and `add_blocks`.

    Its own point `q` lies at `position + rotation @ q`.
    """

    _id: int
    _placement: Placement
    _own_bounds: Box
    _home: int  # the token of the `Solids` through which users may move it, or 0
    _revision: int  # of its world, when it was last added or moved
    _is_recent: bool  # it is listed among those that were added or moved since the last `poses_since`

    def __init__(
        self, id: int, shape: TriangleMesh | AABB | ShipBlocks, placement: Placement, surface: Surface
    ) -> None:
        self._id, self._home, self._revision, self._is_recent = id, 0, 0, False
        self._shape = shape
        self._placement = placement
        self._surface = surface
        self._row: SolidRow | None = None
        if isinstance(shape, ShipBlocks):
            self._own_bounds = hull_of(shape.storage.view().chunks)
        else:
            bounds = shape.bounds if isinstance(shape, TriangleMesh) else shape
            self._own_bounds = Box(bounds.min, bounds.max) if bounds else Box(ZERO, ZERO)

    @property
    def id(self) -> int:
        """A positive number that ascends within a world; only `World.restore` frees one. Batch results use it."""
        return self._id

    @property
    def mesh(self) -> TriangleMesh | None:
        """Its triangles, in its own coordinates; None for a box or a ship."""
        return self._shape if isinstance(self._shape, TriangleMesh) else None

    @property
    def box(self) -> AABB | None:
        """Its box, in its own coordinates; None for a mesh or a ship."""
        return self._shape if isinstance(self._shape, AABB) else None

    @property
    def blocks(self) -> World | None:
        """The blocks of a ship, in its own coordinates; otherwise None. Edit them, and the ship follows."""
        return self._shape.world if isinstance(self._shape, ShipBlocks) else None

    @property
    @native
    def position(self) -> Vec3:
        """Where its own origin is. `World.move_solid` and `place_solid` change it."""
        return self._placement.position

    @property
    def rotation(self) -> Floats:
        """A copy of the 3x3 matrix that turns it about its own origin. `World.place_solid` changes it."""
        return np.array(self._placement.basis).T.copy()

    @property
    def bounds(self) -> AABB:
        """The smallest box around it, in world coordinates. A turned mesh or ship takes a look at all its parts."""
        position, basis, *_ = self._placement
        if isinstance(self._shape, ShipBlocks):
            view = self._shape.storage.view()  # which keeps edits out of its chunks
            return unchecked_aabb(shifted(cell_bounds(view.chunks, basis), position))
        if basis == IDENTITY or not self.mesh:
            return unchecked_aabb(shifted(turned_bounds(basis, self._own_bounds), position))
        corners = world_triangles(self)
        return AABB(corners.min(axis=(0, 1)), corners.max(axis=(0, 1)))

    @property
    def material(self) -> BlockType | None:
        """The block whose behaviour its surface has; None for an ordinary surface."""
        return self._surface.material

    @property
    def layer(self) -> int:
        """A bit set. A body or a query meets the solid only if its mask shares a bit with it."""
        return self._surface.layer

    @property
    def color(self) -> Color | None:
        """Red, green, blue and alpha from 0 to 255, for a renderer; None if it was given none."""
        return self._surface.color

    @property
    def entity(self) -> int | None:
        """The id of the solid entity that it stands for, which alone moves and removes it; otherwise None."""
        return self._surface.driver.entity if self._surface.driver else None

    @native
    def to_local(self, point: VectorLike) -> Vec3:
        """A point of the world, in its own coordinates."""
        return to_local(self._placement.basis, checks.vector(point, "point") - self._placement.position) + ZERO

    @native
    def to_world(self, point: VectorLike) -> Vec3:
        """A point in its own coordinates, in those of the world."""
        return self._placement.position + to_world(self._placement.basis, checks.vector(point, "point"))

    def __repr__(self) -> str:
        shape = self._shape.world if isinstance(self._shape, ShipBlocks) else self._shape
        return f"<Solid {self._id}: {shape!r} at {tuple(self._placement.position)}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_id": self._id, "_placement": self._placement}

    def __setstate__(self, state: dict[str, Any]) -> None:
        own = dict(state)
        Solid.__init__(self, own.pop("_id"), own.pop("_shape"), own.pop("_placement"), own.pop("_surface"))
        vars(self).update(own, _row=None)


@inline
def placement_of(solid: Solid) -> Placement:
    return solid._placement


def driver_of(solid: Solid) -> Driver | None:
    return solid._surface.driver


def ship_blocks_of(solid: Solid) -> ShipBlocks | None:
    return solid._shape if isinstance(solid._shape, ShipBlocks) else None


@inline
def pose_of(solid: Solid) -> SolidPose:
    position, basis, has_moved, teleports = solid._placement
    bounds = shifted(turned_bounds(basis, solid._own_bounds), position)
    return SolidPose(solid._id, position, basis, has_moved, teleports, bounds)


@quick_kernel
def write_pose(poses: Table[SolidPose], slot: int, solid: Solid) -> None:
    poses[slot] = pose_of(solid)


@quick_kernel
def check_placement(solid: Solid, placement: Placement, name: str) -> None:
    check_bounds(solid._own_bounds, placement, name)


@quick_kernel
def check_bounds(own_bounds: Box, placement: Placement, name: str) -> None:
    bounds = shifted(turned_bounds(placement.basis, own_bounds), placement.position)
    if not (is_valid_point(bounds.low) and is_valid_point(bounds.high)):
        _refuse(bounds, name)


def _refuse(bounds: Box, name: str) -> None:
    for corner in bounds:
        checks.point(corner, f"with this {name}, the solid")


# The rest of these are for the world's storage alone, which also tells the kernels.


@inline
def set_placement(solid: Solid, placement: Placement, revision: int) -> None:
    solid._placement, solid._revision = placement, revision


def own_bounds_of(solid: Solid) -> Box:
    return solid._own_bounds


def set_own_bounds(solid: Solid, bounds: Box) -> None:
    solid._own_bounds, solid._row = bounds, None


def revision_of(solid: Solid) -> int:
    return solid._revision


@inline
def is_recent(solid: Solid) -> bool:
    return solid._is_recent


def set_recent(solid: Solid, is_recent: bool) -> None:
    solid._is_recent = is_recent


@inline
def home_of(solid: Solid) -> int:
    return solid._home


def set_home(solid: Solid, token: int) -> None:
    solid._home = token


def world_triangles(solid: Solid) -> Floats:
    """The triangles of a mesh, in the world's coordinates."""
    assert solid.mesh is not None
    position, basis, *_ = solid._placement
    triangles = solid.mesh.triangles
    placed: Floats = (triangles if basis == IDENTITY else triangles @ np.array(basis)) + np.array(position)
    return placed


def row_of(solid: Solid) -> SolidRow:
    """The solid as kernels see it. The solid owns what the row points at."""
    if solid._row is None:
        driver = driver_of(solid)
        row = SolidRow().assign(
            bounds=solid._own_bounds,
            layer=solid.layer,
            is_driven=driver is not None,
            is_dynamic=driver is not None and driver.is_dynamic,
            mask=driver.mask if driver else 0,
            serial=int.from_bytes(os.urandom(6)),
        )
        if solid.mesh is not None:
            row.take_over(tree_of(solid.mesh))
        if grid := ship_blocks_of(solid):
            row.blocks = Table(Scene, grid.storage.own_scene.memory)
        if solid.material is not None:
            kind = kind_of(solid.material).assign(boxes=Table(Box), triangles=Table(Triangle3))
            row.material = Table(BlockKind, bytes(kind))
        solid._row = row
    return solid._row


def renumbered(solid: Solid, id: int) -> Solid:
    """A copy, for another world."""
    twin = copy.copy(solid)
    twin._id = id
    if grid := ship_blocks_of(solid):
        twin._shape = grid._replace(world=copy.copy(grid.world))
    return twin
