"""Solids of revolution: spheres, segments, capsules, cylinders and cones."""

from __future__ import annotations

from typing import Self

import numpy as np

from voxelcollide._shapes import rotations, surfaces
from voxelcollide._shapes.convex import ConvexShape, new_record
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, VectorLike
from voxelcollide.kernels.core.rotation import IDENTITY, Basis, to_local, to_world
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, dot, grown, length, maximum, minimum
from voxelcollide.kernels.geometry.convex.shape import ALIGNED, ORIENTED, TAPERED, Convex, outward


def _rim_point(center: Vec3, radius: float, basis: Basis, direction: Vec3) -> Vec3:
    return center + to_world(basis, outward(to_local(basis, direction))) * radius


class Sphere(ConvexShape):
    """All points within `radius` of `center`."""

    __slots__ = ("_center", "_radius")
    _ARGUMENTS = ("center", "radius")
    _POSITIONS = 1

    def __init__(self, center: VectorLike, radius: float) -> None:
        self._center = checks.point(center, "center")
        self._radius = rotations.size(radius, "radius")
        self._record = None

    @property
    def center(self) -> Vec3:
        """The middle of the sphere."""
        return self._center

    @property
    def radius(self) -> float:
        """How far its surface is from the center."""
        return self._radius

    def _box(self) -> Box:
        return grown(Box(self._center, self._center), self._radius)

    def _support(self, direction: Vec3) -> Vec3:
        return self._center + direction * self._radius

    def _make_record(self) -> Convex:
        return new_record(ALIGNED, self._box(), self._center, ZERO, self._radius)

    def _triangles(self, resolution: int) -> Floats:
        return surfaces.capsule(self._center, self._center, self._radius, IDENTITY, resolution)


class _SegmentShape(ConvexShape):
    """A shape around the segment from `a` to `b`."""

    __slots__ = ("_a", "_b", "_radius")
    _POSITIONS = 2

    def __init__(self, a: VectorLike, b: VectorLike, radius: float) -> None:
        self._a, self._b = checks.point(a, "a"), checks.point(b, "b")
        self._radius = rotations.size(radius, "radius")
        self._record = None

    @property
    def a(self) -> Vec3:
        """One end of its segment."""
        return self._a

    @property
    def b(self) -> Vec3:
        """The other end of its segment."""
        return self._b

    def _basis(self) -> Basis:
        return rotations.basis_along(self._b - self._a)

    def _end(self, direction: Vec3) -> Vec3:
        return self._b if dot(self._b - self._a, direction) >= 0.0 else self._a

    def _box(self) -> Box:
        return grown(Box(minimum(self._a, self._b), maximum(self._a, self._b)), self._radius)

    def _support(self, direction: Vec3) -> Vec3:
        return self._end(direction) + direction * self._radius

    def _make_record(self) -> Convex:
        half = Vec3(0.0, length(self._b - self._a) * 0.5, 0.0)
        return new_record(ORIENTED, self._box(), (self._a + self._b) * 0.5, half, self._radius, self._basis())


class LineSegment(_SegmentShape):
    """The points from `a` to `b`."""

    __slots__ = ()
    _ARGUMENTS = ("a", "b")

    def __init__(self, a: VectorLike, b: VectorLike) -> None:
        super().__init__(a, b, 0.0)

    def _triangles(self, resolution: int) -> Floats:
        return np.array([[self._a, self._b, self._b]])


class Capsule(_SegmentShape):
    """All points within `radius` of the segment from `a` to `b`."""

    __slots__ = ()
    _ARGUMENTS = ("a", "b", "radius")

    @property
    def radius(self) -> float:
        """How far its surface is from the segment."""
        return self._radius

    def _triangles(self, resolution: int) -> Floats:
        return surfaces.capsule(self._a, self._b, self._radius, self._basis(), resolution)


class Cylinder(_SegmentShape):
    """A cylinder whose flat ends are centered on `a` and `b`. If those are one point, it is a level disk."""

    __slots__ = ()
    _ARGUMENTS = ("a", "b", "radius")

    @property
    def radius(self) -> float:
        """The radius of both ends."""
        return self._radius

    def _box(self) -> Box:
        reach = _disk_reach(self._basis(), self._radius)
        return Box(minimum(self._a, self._b) - reach, maximum(self._a, self._b) + reach)

    def _support(self, direction: Vec3) -> Vec3:
        return _rim_point(self._end(direction), self._radius, self._basis(), direction)

    def _make_record(self) -> Convex:
        half = Vec3(self._radius, length(self._b - self._a) * 0.5, self._radius)
        return new_record(TAPERED, self._box(), (self._a + self._b) * 0.5, half, basis=self._basis())

    def _triangles(self, resolution: int) -> Floats:
        rings = [(self._a, self._radius), (self._b, self._radius)]
        return surfaces.lathe(self._a, rings, self._b, self._basis(), resolution)


class Cone(ConvexShape):
    """A cone whose base lies `height` from its `apex`, in the direction `axis_direction`."""

    __slots__ = ("_apex", "_axis", "_height", "_radius")
    _ARGUMENTS = ("apex", "axis_direction", "height", "base_radius")
    _POSITIONS = 1

    def __init__(self, apex: VectorLike, axis_direction: VectorLike, height: float, base_radius: float) -> None:
        self._apex = checks.point(apex, "apex")
        self._axis = rotations.unit(axis_direction, "axis_direction")
        self._height = rotations.size(height, "height")
        self._radius = rotations.size(base_radius, "base_radius")
        self._record = None

    @classmethod
    def from_axis_direction(
        cls, apex: VectorLike, axis_direction: VectorLike, height: float, base_radius: float
    ) -> Self:
        """The cone that opens from `apex` along `axis_direction`, which may have any length but zero."""
        return cls(apex, axis_direction, height, base_radius)

    @property
    def apex(self) -> Vec3:
        """Its tip."""
        return self._apex

    @property
    def axis_direction(self) -> Vec3:
        """The unit vector from the apex toward the base."""
        return self._axis

    @property
    def height(self) -> float:
        """From the apex to the base."""
        return self._height

    @property
    def base_radius(self) -> float:
        """The radius of its flat end."""
        return self._radius

    @property
    def base_center(self) -> Vec3:
        """The center of its flat end."""
        return self._apex + self._axis * self._height

    def _basis(self) -> Basis:
        return rotations.basis_along(-self._axis)

    def _box(self) -> Box:
        base = self.base_center
        reach = _disk_reach(self._basis(), self._radius)
        return Box(minimum(self._apex, base - reach), maximum(self._apex, base + reach))

    def _support(self, direction: Vec3) -> Vec3:
        to_rim = _rim_point(self._axis * self._height, self._radius, self._basis(), direction)
        return self._apex + to_rim if dot(to_rim, direction) > 0.0 else self._apex

    def _make_record(self) -> Convex:
        half = Vec3(self._radius, self._height * 0.5, 0.0)
        return new_record(TAPERED, self._box(), self._apex + self._axis * half.y, half, basis=self._basis())

    def _triangles(self, resolution: int) -> Floats:
        base = self.base_center
        return surfaces.lathe(base, [(base, self._radius)], self._apex, self._basis(), resolution)


def _disk_reach(basis: Basis, radius: float) -> Vec3:
    """How far a disk across the frame's Y reaches along each world axis."""
    return Vec3(*[radius * length(Vec3(x, 0.0, z)) for x, z in zip(basis.x, basis.z, strict=True)])
