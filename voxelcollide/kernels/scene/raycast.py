"""Rays against a world: the slab test for boxes, and the watertight test of `geometry/rays.py` for triangles.

A ray reports the first surface that it enters, and cannot slip through the seam between two blocks or two triangles.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.arguments import Direction, Distance, Flag, Mask, Point
from voxelcollide.kernels.core.limits import is_valid_direction, is_valid_distance, is_valid_point
from voxelcollide.kernels.core.rotation import (
    IDENTITY,
    keeps_boxes_aligned,
    same_basis,
    to_local,
    to_world,
    turned_bounds,
)
from voxelcollide.kernels.core.tolerances import PARALLEL, SKIN, SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Vec3,
    along,
    component,
    dot,
    grown,
    normalized,
    shifted,
    swept,
)
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.geometry.rays import Ray, TriangleHit, hit_triangle, nearest_triangle, ray_of
from voxelcollide.kernels.runtime import Lazy, Table, helper, inline, kernel, local, quick_kernel
from voxelcollide.kernels.scene.filters import NO_POSES, QueryFilter, sees_solid
from voxelcollide.kernels.scene.nearby import Nearby, begin_query, clear_obstacles, gather_blocks
from voxelcollide.kernels.scene.queries import NO_HIT, HitRow, hit_of
from voxelcollide.kernels.scene.records import (
    AIR,
    NO_CELL,
    NO_SOLID,
    NO_SOURCE,
    Scene,
    SolidPose,
    SolidRow,
    Source,
    is_one_way,
)

# A ray gathers blocks in legs of this length. Longer ones hold more cells that it never enters.
RAY_LEG = 2.0


class _Intersection(NamedTuple):
    """A ray's best hit so far."""

    distance: float  # negative when it starts inside
    faces: int  # how many faces it enters at once: more than one on an edge or a corner
    normal: Vec3
    source: Source


NO_INTERSECTION = _Intersection(math.inf, 0, ZERO, NO_SOURCE)


@inline
def _earlier(a: _Intersection, b: _Intersection) -> _Intersection:
    # On a seam one box is entered through an edge and its neighbour through a face. Only the face is exposed.
    return b if b.distance < a.distance or (b.distance == a.distance and b.faces < a.faces) else a


@inline
def _intersection_of(hit: TriangleHit, max_distance: float, source: Source) -> _Intersection:
    return (
        _Intersection(min(hit.distance, max_distance), 1, hit.normal, source)
        if hit.distance < math.inf
        else NO_INTERSECTION
    )


@helper
def _intersect_box(direction: Vec3, box: Box, sides: int, source: Source) -> _Intersection:
    """A ray from the origin against a box. In the plane of a face, it runs on the side given by that axis's bit."""
    enter = -math.inf
    leave = math.inf
    faces = 0
    normal = ZERO
    for axis in range(3):
        speed, low, high = component(direction, axis), component(box.low, axis), component(box.high, axis)
        if speed == 0.0:
            side = -TOUCH if sides >> axis & 1 else TOUCH
            if not low < side < high:
                return NO_INTERSECTION
            continue
        first, last = (low / speed, high / speed) if speed > 0.0 else (high / speed, low / speed)
        if (high if speed > 0.0 else -low) <= TOUCH:  # on its way out from the start
            return NO_INTERSECTION
        faces = 1 if first > enter else faces + (first == enter)
        if first > enter:
            enter = first
            normal = along(axis, -1.0 if speed > 0.0 else 1.0)
        leave = min(leave, last)
    if enter > leave:
        return NO_INTERSECTION
    return (
        _Intersection(-1.0, 0, -direction, source)
        if enter < -TOUCH
        else _Intersection(max(enter, 0.0), faces, normal, source)
    )


@helper
def _intersect_blocks(near: Nearby, ray: Ray, max_distance: float, sides: int) -> _Intersection:
    """Gather the blocks along the stretch of the ray that lies among any, leg by leg."""
    bounds = grown(near.scene.block_bounds, 2.0)
    best = NO_INTERSECTION
    if bounds.low.x > bounds.high.x:
        return best
    enter = bvh.entry_time(bvh.swept_box(ray.origin, ray.direction, ZERO), bounds, max_distance)
    if enter == math.inf:
        return best
    end = ray.origin + ray.direction * max_distance
    leave = max_distance - min(
        bvh.entry_time(bvh.swept_box(end, -ray.direction, ZERO), bounds, max_distance), max_distance
    )
    for leg in range(int(enter / RAY_LEG), int(leave / RAY_LEG) + 1):
        start = ray.direction * (leg * RAY_LEG)
        clear_obstacles(near, grown(swept(Box(start, start), ray.direction * RAY_LEG), SKIN))
        gather_blocks(near)
        for obstacle in near.obstacles:
            if obstacle.is_triangle:
                hit = hit_triangle(ray, obstacle.triangle, max_distance)
                best = _earlier(best, _intersection_of(hit, max_distance, obstacle.source))
            else:
                best = _earlier(best, _intersect_box(ray.direction, obstacle.bounds, sides, obstacle.source))
        if best.distance <= (leg + 1) * RAY_LEG:
            break
    return best


@helper
def _intersect_solids(
    scene: Scene, query_filter: QueryFilter, ray: Ray, max_distance: float, sides: int
) -> _Intersection:
    search = local(Search)
    best = NO_INTERSECTION
    path = bvh.swept_box(ray.origin, ray.direction, Vec3(SKIN, SKIN, SKIN))
    bvh.begin(search, scene.solid_nodes)
    while search.waiting > 0:
        leaf = bvh.next_on_path(search, scene.solid_nodes, path, max(min(best.distance, max_distance), 0.0))
        for item in scene.solid_items.part(leaf.first, leaf.size):
            solid = scene.solids[item.number]
            pose = scene.poses[item.number]
            if sees_solid(query_filter, pose.id, solid.layer):
                found = _intersect_solid(solid, pose, ray, max_distance, sides, query_filter.one_way_depth)
                # The older solid wins a tie, whatever the order of the tree.
                is_older = best.source.solid == NO_SOLID or pose.id < best.source.solid
                best = _earlier(found, best) if is_older else _earlier(best, found)
    return best


@inline
def _intersect_solid(
    solid: SolidRow, pose: SolidPose, ray: Ray, max_distance: float, sides: int, one_way_depth: float
) -> _Intersection:
    source = Source(NO_CELL, AIR, pose.id)
    basis = pose.basis
    origin = ray.origin - pose.position
    one_way = is_one_way(solid) and one_way_depth < math.inf
    if len(solid.nodes) == 0 and keeps_boxes_aligned(basis):
        box = shifted(turned_bounds(basis, solid.bounds), -origin)
        return (
            NO_INTERSECTION
            if one_way and box.high.y > one_way_depth
            else _intersect_box(ray.direction, box, sides, source)
        )
    is_turned = not same_basis(basis, IDENTITY)
    own = Ray(origin, ray.direction, ray.right, ray.up, UP, one_way)
    if is_turned:
        heading = to_local(basis, ray.direction)
        own = Ray(
            to_local(basis, origin),
            heading,
            to_local(basis, ray.right),
            to_local(basis, ray.up),
            to_local(basis, UP),
            one_way,
        )
    if len(solid.nodes) > 0:
        found = _intersection_of(
            nearest_triangle(own, solid.triangles, solid.nodes, max_distance), max_distance, source
        )
    else:
        found = _intersect_box(own.direction, shifted(solid.bounds, -own.origin), sides, source)
        if one_way and (found.distance < 0.0 or dot(found.normal, own.vertical) <= PARALLEL):
            return NO_INTERSECTION
    return (
        _Intersection(found.distance, found.faces, to_world(basis, found.normal), found.source) if is_turned else found
    )


@inline
def _ray_filter(mask: int, excluded: Table[int], passable: bool, liquids: bool) -> QueryFilter:
    """A ray that picks what bodies pass through also picks one-way surfaces, from any side."""
    return QueryFilter(mask, excluded, math.inf if passable else SUPPORT_PROBE, NO_SOLID, NO_POSES, passable, liquids)


@helper
def raycast(near: Nearby, origin: Vec3, direction: Vec3, max_distance: float, query_filter: QueryFilter) -> HitRow:
    """A ray in the plane of a face runs on its positive side, unless that would stop it at once."""
    ray = ray_of(origin, normalized(direction))
    best = NO_INTERSECTION
    begin_query(near, origin, Box(ZERO, ZERO), query_filter)
    idle_axes = (direction.x == 0.0) + 2 * (direction.y == 0.0) + 4 * (direction.z == 0.0)
    for sides in range(8):
        if sides & idle_axes == sides:
            found = _intersect_solids(near.scene, query_filter, ray, max_distance, sides)
            reach = min(max(found.distance, 0.0) + RAY_LEG, max_distance)
            found = _earlier(_intersect_blocks(near, ray, reach, sides), found)
            if sides == 0 or found.distance > best.distance:
                best = found
            if best.distance > 0.0:
                break
    if best.distance > max_distance:
        return NO_HIT
    distance = max(best.distance, 0.0) + 0.0
    fraction = distance / max_distance if max_distance > 0.0 else 0.0
    return hit_of(fraction, distance, origin + ray.direction * distance, best.normal, best.source)


@quick_kernel
def raycast_one(
    scene: Scene,
    mask: Mask,
    excluded: Table[int],
    origin: Point,
    direction: Direction,
    max_distance: Distance,
    passable: Flag,
    liquids: Flag,
) -> Lazy[HitRow]:
    near = local(Nearby)
    near.scene = scene
    return raycast(
        near,
        Vec3(*origin),
        Vec3(*direction),
        max_distance,
        _ray_filter(mask, excluded, passable, liquids),
    )


@kernel
def raycast_all(
    scene: Scene,
    mask: Mask,
    excluded: Table[int],
    origins: Table[Vec3],
    directions: Table[Vec3],
    max_distances: Table[float],
    passable: bool,
    liquids: bool,
    hits: Table[HitRow],
) -> bool:
    """Returns whether every ray was valid."""
    near = local(Nearby)
    valid = True
    near.scene = scene
    for index in range(len(origins)):
        origin = origins[index]
        direction = directions[index]
        reach = max_distances[index]
        valid &= is_valid_point(origin) and is_valid_direction(direction) and is_valid_distance(reach)
        if valid:
            hits[index] = raycast(near, origin, direction, reach, _ray_filter(mask, excluded, passable, liquids))
    return valid
