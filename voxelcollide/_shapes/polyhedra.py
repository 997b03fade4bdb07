"""Shapes with flat faces: oriented boxes, triangles, camera frustums and hulls."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide._shapes import rotations, surfaces
from voxelcollide._shapes.convex import ConvexShape, new_record
from voxelcollide._shapes.hull import hull_faces
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, VectorLike
from voxelcollide.kernels.core.rotation import Basis, to_local, to_world
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.core.vector import Box, Vec3, absolute, cross, least, length, middle, normalized
from voxelcollide.kernels.geometry.convex.shape import HULL, ORIENTED, Convex, signed_like

# The sine of the least angle between a camera's `forward` and `up`. Below it, rounding would choose the roll.
LEAST_TILT = 1e-9


class OBB(ConvexShape):
    """A box turned by `rotation`, a 3x3 matrix whose columns are the box's axes."""

    __slots__ = ("_basis", "_center", "_half", "_rotation")
    _ARGUMENTS = ("center", "half_extents", "rotation")
    _POSITIONS = 1

    def __init__(
        self, center: VectorLike, half_extents: VectorLike, rotation: ArrayLike = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    ) -> None:
        self._center, self._half = checks.point(center, "center"), checks.point(half_extents, "half_extents")
        if least(self._half) < 0.0:
            raise ValueError(f"half_extents must not be negative, not {tuple(self._half)}")
        self._rotation = rotations.rotation_rows(rotation)
        self._basis = rotations.basis_of(self._rotation)
        self._record = None

    @classmethod
    def from_euler(cls, center: VectorLike, half_extents: VectorLike, angles: VectorLike) -> Self:
        """A box turned by three right-handed `angles` in degrees: about the world's X axis, then its Y, then its Z."""
        return cls(center, half_extents, rotations.euler_rotation(checks.vector(angles, "angles")))

    @property
    def center(self) -> Vec3:
        """The middle of the box."""
        return self._center

    @property
    def half_extents(self) -> Vec3:
        """Half its size along each of its own axes."""
        return self._half

    @property
    def rotation(self) -> Floats:
        """A copy of the matrix."""
        return np.array(self._rotation)

    def _values(self) -> tuple[Any, ...]:
        return self._center, self._half, self._rotation

    def _box(self) -> Box:
        reach = to_world(Basis(*map(absolute, self._basis)), self._half)
        return Box(self._center - reach, self._center + reach)

    def _support(self, direction: Vec3) -> Vec3:
        return self._center + to_world(self._basis, signed_like(self._half, to_local(self._basis, direction)))

    def _make_record(self) -> Convex:
        return new_record(ORIENTED, self._box(), self._center, self._half, basis=self._basis)

    def _triangles(self, resolution: int) -> Floats:
        corners = [to_world(self._basis, Vec3(*corner)) for corner in surfaces.CORNER_SIGNS * self._half]
        return surfaces.hexahedron(np.array(corners) + self._center)


class _Hull(ConvexShape):
    """The hull of some points."""

    __slots__ = ("_bounds", "_centered", "_points")

    def __init__(self, points: Floats) -> None:
        points.flags.writeable = False
        self._points = points
        self._record = None
        self._bounds = Box(Vec3(*points.min(axis=0).tolist()), Vec3(*points.max(axis=0).tolist()))
        self._centered = points - middle(self._bounds)

    def _corner(self, index: int) -> Vec3:
        return Vec3(*self._points[index].tolist())

    def _box(self) -> Box:
        return self._bounds

    def _support(self, direction: Vec3) -> Vec3:
        return self._corner(int((self._centered * direction).sum(axis=1).argmax()))

    def _make_record(self) -> Convex:
        box = self._bounds
        return new_record(HULL, box, middle(box), (box.high - box.low) * 0.5, points=self._centered)


class Triangle(_Hull):
    """A flat triangle, solid from both sides."""

    __slots__ = ()
    _ARGUMENTS = ("a", "b", "c")
    _POSITIONS = 3

    def __init__(self, a: VectorLike, b: VectorLike, c: VectorLike) -> None:
        super().__init__(np.array([checks.point(a, "a"), checks.point(b, "b"), checks.point(c, "c")]))

    @property
    def a(self) -> Vec3:
        """The first corner."""
        return self._corner(0)

    @property
    def b(self) -> Vec3:
        """The second corner."""
        return self._corner(1)

    @property
    def c(self) -> Vec3:
        """The third corner."""
        return self._corner(2)

    def _triangles(self, resolution: int) -> Floats:
        return np.array([self._points, self._points[::-1]])


class ConvexHull(_Hull):
    """The smallest convex shape around (N, 3) `points`. They may repeat, lie inside, or all lie in a plane or line."""

    __slots__ = ()
    _ARGUMENTS = ("points",)

    def __init__(self, points: ArrayLike) -> None:
        own = np.array(checks.points(points, "points"))
        if len(own) == 0:
            raise ValueError("points must not be empty")
        super().__init__(own)

    @property
    def points(self) -> Floats:
        """The points as given, in a read-only (N, 3) array."""
        return self._points.view()

    def __repr__(self) -> str:
        return super().__repr__() if len(self._points) <= 8 else f"<ConvexHull of {len(self._points):,} points>"

    def _values(self) -> tuple[Any, ...]:
        return (tuple(map(tuple, self._points.tolist())),)

    def _moved_values(self, by: Vec3) -> tuple[Any, ...]:
        return (self._points + by,)

    def _triangles(self, resolution: int) -> Floats:
        return self._points.take(hull_faces(self._points), axis=0)


class Frustum(_Hull):
    """What a perspective camera sees between its `near` and `far` planes."""

    __slots__ = ("_camera",)
    _ARGUMENTS = ("position", "forward", "up", "fov_y_radians", "aspect", "near", "far")
    _POSITIONS = 1

    def __init__(
        self,
        position: VectorLike,
        forward: VectorLike,
        up: VectorLike,
        fov_y_radians: float,
        aspect: float,
        near: float,
        far: float,
    ) -> None:
        eye = checks.point(position, "position")
        ahead = rotations.unit(forward, "forward")
        above = rotations.unit(up, "up")
        if length(cross(above, ahead)) < LEAST_TILT:
            raise ValueError(f"up {tuple(above)} must not be parallel to forward {tuple(ahead)}")
        angle = checks.number(fov_y_radians, "fov_y_radians")
        aspect = checks.number(aspect, "aspect")
        if not 0.0 < angle < math.pi:
            raise ValueError(f"fov_y_radians must be above 0 and below pi, not {angle}")
        if aspect <= 0.0:
            raise ValueError(f"aspect must be above 0, not {aspect}")
        near = rotations.size(near, "near")
        far = checks.number(far, "far", near, MAX_COORDINATE)
        slope = math.tan(angle / 2.0)
        if far * slope * max(aspect, 1.0) > MAX_COORDINATE:
            raise ValueError(
                f"far, fov_y_radians and aspect give a far plane that reaches beyond ±{MAX_COORDINATE:,.0f}"
            )
        left = normalized(cross(above, ahead))
        basis = Basis(left, cross(ahead, left), ahead)
        corners = [
            eye + to_world(basis, Vec3(x * slope * aspect, y * slope, 1.0)) * (far if z > 0 else near)
            for x, y, z in surfaces.CORNER_SIGNS.tolist()
        ]
        self._camera = eye, ahead, above, angle, aspect, near, far
        super().__init__(np.array(corners))

    @classmethod
    def from_camera(
        cls,
        position: VectorLike,
        forward: VectorLike,
        up: VectorLike,
        fov_y_radians: float,
        aspect: float,
        near: float,
        far: float,
    ) -> Self:
        """`fov_y_radians` is the whole vertical angle, and `aspect` is width over height. `up` may lean."""
        return cls(position, forward, up, fov_y_radians, aspect, near, far)

    @property
    def position(self) -> Vec3:
        """Where the camera is."""
        return self._camera[0]

    @property
    def forward(self) -> Vec3:
        """With length 1."""
        return self._camera[1]

    @property
    def up(self) -> Vec3:
        """As given, but with length 1."""
        return self._camera[2]

    @property
    def fov_y_radians(self) -> float:
        """The whole vertical field of view."""
        return self._camera[3]

    @property
    def aspect(self) -> float:
        """Its width over its height."""
        return self._camera[4]

    @property
    def near(self) -> float:
        """The distance from the camera to the near plane."""
        return self._camera[5]

    @property
    def far(self) -> float:
        """The distance from the camera to the far plane."""
        return self._camera[6]

    @property
    def corners(self) -> Floats:
        """The eight corners, in a read-only (8, 3) array."""
        return self._points.view()

    def _triangles(self, resolution: int) -> Floats:
        return surfaces.hexahedron(self._points)
