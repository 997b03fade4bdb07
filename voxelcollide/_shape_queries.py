"""Questions about two convex shapes. Touching counts as meeting; docs/shapes.md has the details."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from voxelcollide import _checks
from voxelcollide._checks import VectorLike
from voxelcollide._convex import ConvexShape
from voxelcollide._custom_shapes import Shape, run
from voxelcollide.kernels.convex.queries import first_touch, nearest, touch, way_out
from voxelcollide.kernels.vector import ZERO, Vec3

_new = tuple.__new__  # makes a Vec3 of a slice in half the time that its constructor takes


@dataclass(slots=True)
class ClosestPoints:
    """The nearest point of each of two shapes. It unpacks as `point_a, point_b`."""

    __module__ = "voxelcollide"

    distance: float
    point_a: Vec3
    point_b: Vec3

    def __iter__(self) -> Iterator[Vec3]:
        return iter((self.point_a, self.point_b))


@dataclass(slots=True)
class Penetration:
    """Moving `a` by `normal * depth` leaves it touching `b`. `point` is halfway between their deepest points."""

    __module__ = "voxelcollide"

    depth: float
    normal: Vec3
    point: Vec3


@dataclass(slots=True)
class CastHit:
    """After `fraction` of its motion, `a` touches `b` at `point`. `normal` points from `b` toward `a`."""

    __module__ = "voxelcollide"

    fraction: float
    normal: Vec3
    point: Vec3


def intersects(a: Shape, b: Shape) -> bool:
    """Whether two convex shapes overlap or touch."""
    if isinstance(a, ConvexShape) and isinstance(b, ConvexShape):
        return touch(a._row or a._packed, b._row or b._packed)
    return run(touch, a, b)


def distance(a: Shape, b: Shape) -> float:
    """The distance between two convex shapes: 0 when they meet."""
    return _nearest(a, b)[0]


def closest_points(a: Shape, b: Shape) -> ClosestPoints:
    """The point of each shape that is nearest to the other. If they meet, both are one point that they share."""
    found = _nearest(a, b)
    return ClosestPoints(found[0], _new(Vec3, found[1:4]), _new(Vec3, found[4:]))


def penetration(a: Shape, b: Shape) -> Penetration | None:
    """The shortest move of `a` that ends its overlap with `b`, or None if they do not meet. Touching has depth 0."""
    if isinstance(a, ConvexShape) and isinstance(b, ConvexShape):
        found = way_out(a._row or a._packed, b._row or b._packed)
    else:
        found = run(way_out, a, b)
    return None if found[0] < 0.0 else Penetration(found[0], _new(Vec3, found[1:4]), _new(Vec3, found[4:]))


def shape_cast(a: Shape, motion: VectorLike, b: Shape) -> CastHit | None:
    """Where `a` first touches `b` as it moves by `motion`, or None.

    Shapes that meet at the start hit at fraction 0, whichever way `a` moves, with the normal of their `penetration`.
    """
    found = run(first_touch, a, b, ZERO, _checks.motion(motion), 1.0)
    return None if found[0] == math.inf else CastHit(found[0], _new(Vec3, found[1:4]), _new(Vec3, found[4:]))


def _nearest(a: Shape, b: Shape) -> tuple[float, ...]:
    if isinstance(a, ConvexShape) and isinstance(b, ConvexShape):
        return nearest(a._row or a._packed, b._row or b._packed)
    return run(nearest, a, b)
