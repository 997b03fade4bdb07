"""A ray against one triangle.

The test follows the watertight ray-triangle intersection of Woop, Benthin and Wald (2013): no ray passes between two
triangles that share an edge. Triangles are hit from both sides.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import OVERLAP, PARALLEL, TOUCH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Triangle3,
    Vec3,
    absolute,
    cross,
    dot,
    face_normal,
    normalized,
    projection,
)
from voxelcollide.kernels.runtime import Table, inline
from voxelcollide.kernels.runtime.lanes import (
    quad_at,
    quad_divided,
    quad_larger_size,
    quad_of,
    quad_sqrt,
    quads_of_one_sign,
)

# A ray that starts on a triangle runs along it if it dips by less than this per unit of length.
SKIMMING = 1e-9


class Ray(NamedTuple):
    """`direction` has length 1. `right` and `up` are perpendicular to it, and complete the basis of ray space."""

    origin: Vec3
    direction: Vec3
    right: Vec3
    up: Vec3
    vertical: Vec3  # the world's Y, which differs in the coordinates of a turned mesh
    tops_only: bool  # it passes through faces that do not look upward


class TriangleHit(NamedTuple):
    distance: float
    normal: Vec3


MISS = TriangleHit(math.inf, ZERO)


@inline
def greatest_unit(v: Vec3) -> Vec3:
    """`along(greatest_axis(v), 1.0)` without branches, which rays in random directions would mispredict."""
    is_x = (v.x >= v.y) & (v.x >= v.z)
    is_y = (v.y >= v.z) & (not is_x)
    return Vec3(float(is_x), float(is_y), float(1 - is_x - is_y))


@inline
def normalize_all(vectors: Table[Vec3]) -> None:
    """`normalized` for each, to the bit. Its six divisions take as long for four vectors as for one."""
    for first in range(0, len(vectors) - 3, 4):
        p, q, r, s = vectors[first], vectors[first + 1], vectors[first + 2], vectors[first + 3]
        x, y, z = quad_of(p.x, q.x, r.x, s.x), quad_of(p.y, q.y, r.y, s.y), quad_of(p.z, q.z, r.z, s.z)
        size = quad_larger_size(quad_larger_size(x, y), z)
        x, y, z = quad_divided(x, size), quad_divided(y, size), quad_divided(z, size)
        size = quad_sqrt(x * x + y * y + z * z)
        x, y, z = quad_divided(x, size), quad_divided(y, size), quad_divided(z, size)
        for lane in range(4):
            vectors[first + lane] = Vec3(quad_at(x, lane), quad_at(y, lane), quad_at(z, lane))
    for index in range(len(vectors) & -4, len(vectors)):
        vectors[index] = normalized(vectors[index])


@inline
def ray_of(origin: Vec3, unit_direction: Vec3) -> Ray:
    right = cross(unit_direction, greatest_unit(-absolute(unit_direction)))
    return Ray(origin, unit_direction, right, cross(right, unit_direction), UP, False)


@inline
def _in_ray_space(ray: Ray, vertex: Vec3) -> Vec3:
    return Vec3(dot(vertex, ray.right), dot(vertex, ray.up), dot(vertex, ray.direction))


@inline
def is_in_line(ray: Ray, triangle: Triangle3) -> bool:
    """Whether the ray's whole line passes through a triangle given relative to its origin.

    Each vertex is projected on its own, so neighbouring triangles compute the same value for their shared edge.
    """
    a, b, c = _in_ray_space(ray, triangle.a), _in_ray_space(ray, triangle.b), _in_ray_space(ray, triangle.c)
    u, v, w = b.x * c.y - b.y * c.x, c.x * a.y - c.y * a.x, a.x * b.y - a.y * b.x
    return (min(u, v, w) >= 0.0) | (max(u, v, w) <= 0.0)


@inline
def those_in_line(ray: Ray, triangles: Table[Triangle3]) -> int:
    """`is_in_line` for one to four triangles at once, to the bit, as a set. They are not relative to the origin."""
    origin, right, up, last = ray.origin, ray.right, ray.up, len(triangles) - 1
    p, q, r, s = triangles[0], triangles[min(1, last)], triangles[min(2, last)], triangles[last]
    x = quad_of(p.a.x, q.a.x, r.a.x, s.a.x) - origin.x
    y = quad_of(p.a.y, q.a.y, r.a.y, s.a.y) - origin.y
    z = quad_of(p.a.z, q.a.z, r.a.z, s.a.z) - origin.z
    ax, ay = x * right.x + y * right.y + z * right.z, x * up.x + y * up.y + z * up.z
    x = quad_of(p.b.x, q.b.x, r.b.x, s.b.x) - origin.x
    y = quad_of(p.b.y, q.b.y, r.b.y, s.b.y) - origin.y
    z = quad_of(p.b.z, q.b.z, r.b.z, s.b.z) - origin.z
    bx, by = x * right.x + y * right.y + z * right.z, x * up.x + y * up.y + z * up.z
    x = quad_of(p.c.x, q.c.x, r.c.x, s.c.x) - origin.x
    y = quad_of(p.c.y, q.c.y, r.c.y, s.c.y) - origin.y
    z = quad_of(p.c.z, q.c.z, r.c.z, s.c.z) - origin.z
    cx, cy = x * right.x + y * right.y + z * right.z, x * up.x + y * up.y + z * up.z
    return quads_of_one_sign(bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx) & (2 << (last & 3)) - 1


@inline
def hit_triangle(ray: Ray, triangle: Triangle3, max_distance: float) -> TriangleHit:
    """Where the ray meets a triangle given relative to its origin. The normal faces the ray."""
    if not is_in_line(ray, triangle):
        return MISS
    return hit_in_line(ray, triangle, normalized(face_normal(triangle)), max_distance)


@inline
def hit_in_line(ray: Ray, triangle: Triangle3, unit_normal: Vec3, max_distance: float) -> TriangleHit:
    ascent = dot(unit_normal, ray.direction)
    normal = unit_normal * (-1.0 if ascent > 0.0 else 1.0)
    height, descent = -dot(normal, triangle.a), abs(ascent)
    if descent == 0.0 or height < -TOUCH or (ray.tops_only and dot(normal, ray.vertical) <= PARALLEL):
        return MISS
    # A ray that starts on a triangle is treated as starting just above it: it hits only if it points down into it.
    if height <= TOUCH and (dot(normal, ray.vertical) <= SKIMMING or descent <= SKIMMING):
        return MISS
    # A ray that ends touching counts as a hit. Otherwise a ray that continues it would start on the surface and pass.
    if height - descent * max_distance > OVERLAP:
        return MISS
    span = projection(triangle, ray.direction)
    distance = min(max(height / descent, span.low), span.high)
    if distance < 0.0 and distance < -TOUCH / descent:
        return MISS
    return TriangleHit(max(distance, 0.0), normal + ZERO)
