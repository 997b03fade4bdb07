"""The entry points for two shapes, and for rays. Each shape is where its own coordinates put it."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.arguments import Direction, Distance, Motion, Point
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, intersection, is_zero, middle, normalized
from voxelcollide.kernels.geometry.convex.cast import TOUCH_COUNTS, first_impact
from voxelcollide.kernels.geometry.convex.contact import penetration, separation
from voxelcollide.kernels.geometry.convex.pair import Pair, Separation, place
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.geometry.mesh_rays import nearest_triangle
from voxelcollide.kernels.geometry.mesh_tree import MeshTree
from voxelcollide.kernels.geometry.rays import TriangleHit, ray_of
from voxelcollide.kernels.runtime import inline, local, quick_kernel

ShapeResult = tuple[float, Vec3, Vec3]


@inline
def _shared_point(pair: Pair, found: Separation) -> Vec3:
    a, b = pair.a, pair.b
    core_a, core_b = found.on_a + found.normal * a.radius, found.on_b - found.normal * b.radius
    if found.gap + pair.radius >= 0.0:
        return core_b + (core_a - core_b) * (b.radius / pair.radius if pair.radius > 0.0 else 0.0)
    # Only a closed form looks into cores that overlap: one is a point, or both are aligned boxes.
    if is_zero(a.half):
        return core_a
    if is_zero(b.half):
        return core_b
    return middle(intersection(Box(pair.offset - a.half, pair.offset + a.half), Box(-b.half, b.half)))


@inline
def _touches(pair: Pair) -> bool:
    return separation(pair, 0.0, pair.slack).clearance <= pair.slack


@quick_kernel
def intersect(a: Convex, b: Convex) -> bool:
    pair = local(Pair)
    place(pair, a, ZERO, b, ZERO)
    return _touches(pair)


@quick_kernel
def nearest(a: Convex, b: Convex) -> ShapeResult:
    """The distance, and the nearest point of each shape. Shapes that meet give a point that they share, twice."""
    pair = local(Pair)
    place(pair, a, ZERO, b, ZERO)
    found = separation(pair, -math.inf, math.inf)
    # Within a tolerance of the slack, ask just as `intersect` does, so that the two never disagree.
    if found.clearance > pair.slack or (found.gap > pair.slack and not _touches(pair)):
        return found.gap, pair.origin + found.on_a, pair.origin + found.on_b
    shared = _shared_point(pair, found)
    return 0.0, pair.origin + shared, pair.origin + shared


@quick_kernel
def penetrate(a: Convex, b: Convex) -> ShapeResult:
    """The depth, normal and point of an overlap. The depth is negative if there is none."""
    found = penetration(a, ZERO, b, ZERO)
    return found.depth, found.normal, found.point


@quick_kernel
def first_touch(a: Convex, b: Convex, motion: Motion) -> ShapeResult:
    """The fraction of its motion, the normal and the point at which `a` touches `b`. A miss is infinite."""
    found = first_impact(a, ZERO, Vec3(*motion), 1.0, b, ZERO, TOUCH_COUNTS)
    return found.fraction, found.normal, found.point


@quick_kernel
def ray_on_shape(
    point: Convex, shape: Convex, origin: Point, direction: Direction, max_distance: Distance
) -> ShapeResult:
    """The distance, the normal and the point of a hit. `point` is a shape of no size. A miss is infinite."""
    start = Vec3(*origin)
    heading = normalized(Vec3(*direction))
    found = first_impact(point, start, heading, max_distance, shape, ZERO, TOUCH_COUNTS)
    return _ray_answer(start, heading, max_distance, TriangleHit(found.fraction, found.normal))


@quick_kernel
def ray_on_mesh(tree: MeshTree, origin: Point, direction: Direction, max_distance: Distance) -> ShapeResult:
    start = Vec3(*origin)
    heading = normalized(Vec3(*direction))
    return _ray_answer(start, heading, max_distance, nearest_triangle(ray_of(start, heading), tree, max_distance))


@inline
def _ray_answer(origin: Vec3, heading: Vec3, max_distance: float, hit: TriangleHit) -> ShapeResult:
    if hit.distance > max_distance:
        return math.inf, ZERO, ZERO
    return hit.distance, hit.normal, origin + heading * hit.distance
