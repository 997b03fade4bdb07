"""The entry points for two shapes, and for rays. Each shape is where its own coordinates put it."""

from __future__ import annotations

import math

from voxelcollide.kernels.bvh import Node
from voxelcollide.kernels.convex.cast import TOUCH_COUNTS, first_impact
from voxelcollide.kernels.convex.contact import penetration, separation
from voxelcollide.kernels.convex.pair import Contact, Pair, place
from voxelcollide.kernels.convex.shape import Convex
from voxelcollide.kernels.rays import nearest_triangle, ray_of
from voxelcollide.kernels.runtime import Table, inline, kernel, local
from voxelcollide.kernels.vector import ZERO, Box, Triangle, Vec3, intersection, is_zero, middle

# A number and two vectors. A flat tuple reaches Python several times sooner than a named one.
Answer = tuple[float, float, float, float, float, float, float]


@inline
def _answer(number: float, first: Vec3, second: Vec3) -> Answer:
    return number, first.x, first.y, first.z, second.x, second.y, second.z


@inline
def _shared_point(pair: Pair, found: Contact) -> Vec3:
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


@kernel
def touch(a: Convex, b: Convex) -> bool:
    pair = local(Pair)
    place(pair, a, ZERO, b, ZERO)
    return _touches(pair)


@kernel
def nearest(a: Convex, b: Convex) -> Answer:
    """The distance, and the nearest point of each shape. Shapes that meet give a point that they share, twice."""
    pair = local(Pair)
    place(pair, a, ZERO, b, ZERO)
    found = separation(pair, -math.inf, math.inf)
    # Within a tolerance of the slack, ask just as `touch` does, so that the two never disagree.
    if found.clearance > pair.slack or (found.gap > pair.slack and not _touches(pair)):
        return _answer(found.gap, pair.origin + found.on_a, pair.origin + found.on_b)
    shared = _shared_point(pair, found)
    return _answer(0.0, pair.origin + shared, pair.origin + shared)


@kernel
def way_out(a: Convex, b: Convex) -> Answer:
    """The depth, normal and point of an overlap. The depth is negative if there is none."""
    found = penetration(a, ZERO, b, ZERO)
    return _answer(found.depth, found.normal, found.point)


@kernel
def first_touch(a: Convex, b: Convex, start: Vec3, velocity: Vec3, limit: float) -> Answer:
    """The time, normal and point at which `a`, leaving `start` at `velocity`, touches `b`. A miss is infinite."""
    found = first_impact(a, start, velocity, limit, b, ZERO, TOUCH_COUNTS)
    return _answer(found.fraction, found.normal, found.point)


@kernel
def ray_on_mesh(
    origin: Vec3, direction: Vec3, triangles: Table[Triangle], nodes: Table[Node], limit: float
) -> tuple[float, float, float, float]:
    """The distance and the normal of the first hit. A miss is infinite."""
    distance, normal = nearest_triangle(ray_of(origin, direction), triangles, nodes, limit)
    return distance if distance <= limit else math.inf, normal.x, normal.y, normal.z
