"""A ray against one triangle, and against a mesh.

The test follows the watertight ray-triangle intersection of Woop, Benthin and Wald (2013): no ray passes between two
triangles that share an edge. Triangles are hit from both sides.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import OVERLAP, PARALLEL, SKIN, TOUCH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Triangle3,
    Vec3,
    absolute,
    along,
    cross,
    dot,
    face_normal,
    greatest_axis,
    normalized,
    triangle_shifted,
)
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Node, Search
from voxelcollide.kernels.runtime import Table, helper, inline, local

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


@helper
def ray_of(origin: Vec3, unit_direction: Vec3) -> Ray:
    right = cross(unit_direction, along(greatest_axis(-absolute(unit_direction)), 1.0))
    return Ray(origin, unit_direction, right, cross(right, unit_direction), UP, False)


@inline
def _in_ray_space(ray: Ray, vertex: Vec3) -> Vec3:
    return Vec3(dot(vertex, ray.right), dot(vertex, ray.up), dot(vertex, ray.direction))


@inline
def hit_triangle(ray: Ray, triangle: Triangle3, max_distance: float) -> TriangleHit:
    """Where the ray meets a triangle given relative to its origin. The normal faces the ray.

    Each vertex is projected on its own, so neighbouring triangles compute the same value for their shared edge.
    """
    a, b, c = _in_ray_space(ray, triangle.a), _in_ray_space(ray, triangle.b), _in_ray_space(ray, triangle.c)
    u, v, w = b.x * c.y - b.y * c.x, c.x * a.y - c.y * a.x, a.x * b.y - a.y * b.x
    if (min(u, v, w) < 0.0) & (max(u, v, w) > 0.0):
        return MISS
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
    distance = min(max(height / descent, min(a.z, b.z, c.z)), max(a.z, b.z, c.z))
    return TriangleHit(max(distance, 0.0), normal + ZERO) if distance >= -TOUCH / descent else MISS


@helper
def nearest_triangle(ray: Ray, triangles: Table[Triangle3], nodes: Table[Node], max_distance: float) -> TriangleHit:
    """The first hit on a mesh, or MISS. If the ray ends touching, the hit is a little beyond `max_distance`."""
    search = local(Search)
    best = MISS
    path = bvh.swept_box(ray.origin, ray.direction, Vec3(SKIN, SKIN, SKIN))
    bvh.begin(search, nodes)
    while search.waiting > 0:
        leaf = bvh.next_on_path(search, nodes, path, min(best.distance, max_distance))
        for triangle in triangles.part(leaf.first, leaf.size):
            hit = hit_triangle(ray, triangle_shifted(triangle, -ray.origin), max_distance)
            if hit.distance < best.distance:
                best = hit
    return best
