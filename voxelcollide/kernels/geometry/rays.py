"""A ray against one triangle, and against a mesh."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import OVERLAP, SKIN, TOUCH
from voxelcollide.kernels.core.vector import (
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
    """`direction` has length 1. `right` and `up` are perpendicular to it: the ray's own view of the world."""

    origin: Vec3
    direction: Vec3
    right: Vec3
    up: Vec3


class TriangleHit(NamedTuple):
    distance: float
    normal: Vec3


MISS = TriangleHit(math.inf, ZERO)


@helper
def ray_of(origin: Vec3, unit_direction: Vec3) -> Ray:
    right = cross(unit_direction, along(greatest_axis(-absolute(unit_direction)), 1.0))
    return Ray(origin, unit_direction, right, cross(right, unit_direction))


@inline
def _in_ray_space(ray: Ray, vertex: Vec3) -> Vec3:
    return Vec3(dot(vertex, ray.right), dot(vertex, ray.up), dot(vertex, ray.direction))


@inline
def hit_triangle(ray: Ray, triangle: Triangle3, max_distance: float) -> TriangleHit:
    """Where the ray meets a triangle given relative to its origin. The normal faces the ray.

    Watertight, after Woop, Benthin and Wald: each vertex is projected alone, so neighbours agree on their shared edge.
    """
    a, b, c = _in_ray_space(ray, triangle.a), _in_ray_space(ray, triangle.b), _in_ray_space(ray, triangle.c)
    u, v, w = b.x * c.y - b.y * c.x, c.x * a.y - c.y * a.x, a.x * b.y - a.y * b.x
    if (min(u, v, w) < 0.0) & (max(u, v, w) > 0.0):
        return MISS
    normal = normalized(face_normal(triangle))
    if dot(normal, ray.direction) > 0.0:
        normal = -normal
    height, descent = -dot(normal, triangle.a), -dot(normal, ray.direction)
    if descent == 0.0 or height < -TOUCH:
        return MISS
    # A surface has no inside. A ray that starts on one is taken to rest on top: it hits going down, and is else free.
    if height <= TOUCH and (normal.y <= SKIMMING or descent <= SKIMMING):
        return MISS
    # So a ray that ends touching must hit, or the next one along the same line would start on the surface, and pass.
    if height - descent * max_distance > OVERLAP:
        return MISS
    distance = min(max(height / descent, min(a.z, b.z, c.z)), max(a.z, b.z, c.z))
    return TriangleHit(max(distance, 0.0), normal + ZERO) if distance >= -TOUCH / descent else MISS


@helper
def nearest_triangle(ray: Ray, triangles: Table[Triangle3], nodes: Table[Node], max_distance: float) -> TriangleHit:
    """The first hit on a mesh, or MISS. If the ray ends touching, the hit is a little beyond `max_distance`."""
    search, best = local(Search), MISS
    path = bvh.swept_box(ray.origin, ray.direction, Vec3(SKIN, SKIN, SKIN))
    bvh.begin(search, nodes)
    while search.waiting > 0:
        leaf = bvh.next_on_path(search, nodes, path, min(best.distance, max_distance))
        for triangle in triangles.part(leaf.first, leaf.size):
            hit = hit_triangle(ray, triangle_shifted(triangle, -ray.origin), max_distance)
            if hit.distance < best.distance:
                best = hit
    return best
