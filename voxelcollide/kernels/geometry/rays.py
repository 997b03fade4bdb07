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
from voxelcollide.kernels.runtime import inline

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
def hit_triangle(ray: Ray, triangle: Triangle3, max_distance: float) -> TriangleHit:
    """Where the ray meets a triangle given relative to its origin. The normal faces the ray."""
    return hit_in_line(ray, triangle, max_distance) if is_in_line(ray, triangle) else MISS


@inline
def hit_in_line(ray: Ray, triangle: Triangle3, max_distance: float) -> TriangleHit:
    normal = normalized(face_normal(triangle))
    if dot(normal, ray.direction) > 0.0:
        normal = -normal
    height = -dot(normal, triangle.a)
    descent = -dot(normal, ray.direction)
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
    return TriangleHit(max(distance, 0.0), normal + ZERO) if distance >= -TOUCH / descent else MISS
