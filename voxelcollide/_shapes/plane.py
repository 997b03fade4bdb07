"""Planes: not convex shapes, since they have no end, but something to sort shapes by and to cast rays at."""

from __future__ import annotations

from typing import Any

from voxelcollide._shapes import rotations
from voxelcollide._shapes.support_maps import Shape, support_of
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide.kernels.core.vector import Vec3, absolute, dot, maximum
from voxelcollide.kernels.geometry.convex.pair import ROUNDING


class Plane:
    """The plane through `point` whose front faces along `normal`, which may have any length but zero."""

    __slots__ = ("_normal", "_point")

    def __init__(self, point: VectorLike, normal: VectorLike) -> None:
        self._point = checks.point(point, "point")
        self._normal = rotations.unit(normal, "normal")

    @property
    def point(self) -> Vec3:
        """The point that it was made with."""
        return self._point

    @property
    def normal(self) -> Vec3:
        """The normal, with length 1."""
        return self._normal

    def signed_distance(self, point: VectorLike) -> float:
        """How far a point is in front of the plane: negative behind it."""
        return dot(checks.point(point, "point") - self._point, self._normal)

    def side(self, shape: Shape) -> int:
        """1 if a convex shape is wholly in front, -1 if it is wholly behind, and 0 if it touches or crosses."""
        support = support_of(shape, "shape")
        if height_over(self, support(-self._normal)) > 0.0:
            return 1
        return -1 if height_over(self, support(self._normal)) < 0.0 else 0

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Plane):
            return NotImplemented
        return (self._point, self._normal) == (other._point, other._normal)

    def __hash__(self) -> int:
        return hash((self._point, self._normal))

    def __repr__(self) -> str:
        return f"Plane(point={tuple(self._point)}, normal={tuple(self._normal)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Plane, (self._point, self._normal)


def height_over(plane: Plane, point: Vec3) -> float:
    """The signed distance, or 0 if rounding could account for it."""
    height = dot(point - plane.point, plane.normal)
    error = ROUNDING * dot(maximum(absolute(point), absolute(plane.point)), absolute(plane.normal))
    return height if abs(height) > error else 0.0
