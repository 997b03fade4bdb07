"""Questions about two convex shapes. Touching counts as meeting; docs/shapes.md has the details."""

from __future__ import annotations

import math

from voxelcollide._queries.custom_shapes import Shape, run
from voxelcollide._queries.results import CastHit, ClosestPoints, Penetration
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide.kernels.geometry.convex.queries import first_touch, intersect, nearest, penetrate


def intersects(a: Shape, b: Shape) -> bool:
    """Whether two convex shapes overlap or touch."""
    return run(intersect, a, b)


def distance(a: Shape, b: Shape) -> float:
    """The distance between two convex shapes: 0 when they meet."""
    return run(nearest, a, b)[0]


def closest_points(a: Shape, b: Shape) -> ClosestPoints:
    """The point of each shape that is nearest to the other. If they meet, both are one point that they share."""
    return ClosestPoints(run(nearest, a, b))


def penetration(a: Shape, b: Shape) -> Penetration | None:
    """The shortest move of `a` that ends its overlap with `b`, or None if they do not meet. Touching has depth 0."""
    found = run(penetrate, a, b)
    return None if found[0] < 0.0 else Penetration(found)


def shape_cast(a: Shape, motion: VectorLike, b: Shape) -> CastHit | None:
    """Where `a` first touches `b` as it moves by `motion`, or None.

    Shapes that meet at the start hit at fraction 0, whichever way `a` moves, with the normal of their `penetration`.
    """
    path = checks.reusable(motion)
    found = run(lambda first, second: first_touch(first, second, path), a, b)
    return None if found[0] == math.inf else CastHit(found)
