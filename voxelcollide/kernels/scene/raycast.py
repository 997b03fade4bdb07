"""Rays against a world: the slab test for boxes, and the watertight test of `geometry/rays.py` for triangles.

A ray reports the first surface that it enters, and cannot slip through the seam between two blocks or two triangles.
"""

from __future__ import annotations

import math
from typing import NamedTuple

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
    Interval,
    Vec3,
    along,
    component,
    dot,
    grown,
    normalized,
    shifted,
    swept,
    touches,
)
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Search, SweptBox
from voxelcollide.kernels.geometry.mesh_rays import nearest_triangle
from voxelcollide.kernels.geometry.rays import Ray, TriangleHit, hit_triangle, ray_of
from voxelcollide.kernels.runtime import Record, Table, helper, inline, local
from voxelcollide.kernels.scene.filters import NO_POSES, SOFT_POWDER, Layers, QueryFilter, sees_solid
from voxelcollide.kernels.scene.grid_walk import Arrival, RayPoint, Walk, cross_empty_parts, first_stop, walk_of
from voxelcollide.kernels.scene.land import touches_unloaded
from voxelcollide.kernels.scene.nearby import Nearby, begin_query, clear_obstacles
from voxelcollide.kernels.scene.nearby_blocks import gather_blocks, gather_unloaded
from voxelcollide.kernels.scene.nearby_ships import filter_aboard
from voxelcollide.kernels.scene.occupancy import may_overhang
from voxelcollide.kernels.scene.queries import NO_HIT, HitRow, hit_in, hit_of
from voxelcollide.kernels.scene.records import (
    AIR,
    CHUNK_SIZE,
    NO_CELL,
    NO_SOLID,
    NO_SOURCE,
    UNLOADED,
    Scene,
    SolidPose,
    SolidRow,
    Source,
    is_one_way,
)

# A ray gathers blocks in legs of this length. Longer ones hold more cells that it never enters.
RAY_LEG = 2.0
# A walk starts this far before its leg. Any odd length keeps a ray from a whole-number origin off the faces of cells.
HEAD_START = 0.3
# It ends this far beyond the ray, whose last leg may gather a triangle there that the end of the ray touches.
OVERRUN = 2 * RAY_LEG
TURNING_ERROR = 1e-15
NEVER = Interval(math.inf, -math.inf)
NO_SLOT = -1
IN_DOUBT = NO_HIT._replace(distance=-1.0)


class _Intersection(NamedTuple):
    """A ray's best hit so far."""

    distance: float  # negative when it starts inside
    faces: int  # how many faces it enters at once: more than one on an edge or a corner
    normal: Vec3
    source: Source


NO_INTERSECTION = _Intersection(math.inf, 0, ZERO, NO_SOURCE)


class RayState(Record):
    """A ray, and what has been worked out before it is cast. A batch does that for a packet of rays at a time."""

    ray: Ray
    max_distance: float
    idle_axes: int  # a bit for each axis on which it does not move
    inverse: Vec3  # of its direction
    among_blocks: Interval
    can_walk: bool
    arrival: Arrival  # of its walk, at the first blocks
    searched_mesh: int  # the slot of a solid, or NO_SLOT
    mesh_hit: TriangleHit  # on that solid, in its own coordinates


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
    is_leaving = False
    for axis in range(3):
        speed, low, high = component(direction, axis), component(box.low, axis), component(box.high, axis)
        if speed == 0.0:
            side = -TOUCH if sides >> axis & 1 else TOUCH
            if not low < side < high:
                return NO_INTERSECTION
            continue
        first, last = (low / speed, high / speed) if speed > 0.0 else (high / speed, low / speed)
        is_leaving |= (high if speed > 0.0 else -low) <= TOUCH
        faces = 1 if first > enter else faces + (first == enter)
        if first > enter:
            enter = first
            normal = along(axis, -1.0 if speed > 0.0 else 1.0)
        leave = min(leave, last)
    # It is let out through a face that it starts on. But one that runs along a seam must meet a box on one side of it.
    if enter > leave or (is_leaving and enter <= SKIN):
        return NO_INTERSECTION
    return (
        _Intersection(-1.0, 0, -direction, source)
        if enter < -TOUCH
        else _Intersection(max(enter, 0.0), faces, normal, source)
    )


@inline
def prepare_ray(
    state: RayState, scene: Scene, origin: Vec3, direction: Vec3, heading: Vec3, max_distance: float
) -> None:
    state.ray, state.max_distance = ray_of(origin, heading), max_distance
    state.idle_axes = (direction.x == 0.0) + 2 * (direction.y == 0.0) + 4 * (direction.z == 0.0)
    state.searched_mesh = NO_SLOT
    path = bvh.swept_box(origin, state.ray.direction, ZERO)
    state.inverse = path.inverse_velocity
    bounds = grown(scene.block_bounds, 2.0)
    state.among_blocks = bvh.times_in(path, bounds, max_distance) if bounds.low.x <= bounds.high.x else NEVER


@inline
def walk_along(state: RayState) -> Walk:
    return walk_of(state.ray.origin, state.ray.direction, state.inverse)


@inline
def _arrival_from(scene: Scene, state: RayState, leg: int) -> Arrival:
    start = RayPoint(max(leg * RAY_LEG - HEAD_START, 0.0), 0)
    return cross_empty_parts(scene, walk_along(state), start, state.among_blocks.high + OVERRUN)


@inline
def approach_blocks(scene: Scene, state: RayState) -> None:
    """Decide whether the ray can walk, and if so cross the empty space before the first blocks."""
    enter, leave = state.among_blocks
    state.can_walk = enter <= leave
    if state.can_walk and scene.has_overhangs:
        start = state.ray.origin + state.ray.direction * enter
        stretch = swept(Box(start, start), state.ray.direction * (leave - enter))
        state.can_walk = not may_overhang(scene, grown(stretch, RAY_LEG + 1.5))  # all that the legs could gather
    if state.can_walk:
        state.arrival = _arrival_from(scene, state, int(enter / RAY_LEG))


@inline
def _intersect_blocks(near: Nearby, state: RayState, reach: float, sides: int) -> _Intersection:
    """Walk the stretch of the ray that lies among any blocks. Where the walk is in doubt, gather them leg by leg."""
    best = NO_INTERSECTION
    enter, leave = state.among_blocks.low, min(state.among_blocks.high, reach)
    if enter > leave:
        return best
    leg = first_leg = int(enter / RAY_LEG)
    last_leg = int(leave / RAY_LEG)
    while leg <= last_leg:
        if best.distance == math.inf and state.can_walk:
            arrival = state.arrival if leg == first_leg else _arrival_from(near.scene, state, leg)
            stop = first_stop(near.scene, near.filter, walk_along(state), arrival, leave + OVERRUN)
            if stop.source.block != AIR and stop.distance < reach:
                return _Intersection(stop.distance, 1, stop.normal, stop.source)
            # The leg before may already gather what lies there, and the order of gathering decides a tie.
            leg = max(leg, int(stop.distance / RAY_LEG) - 1)
        if leg <= last_leg:
            best = _intersect_leg(near, state.ray, leg, reach, sides, best)
        leg += 1
        if best.distance <= leg * RAY_LEG:
            break
    return best


@helper
def _intersect_leg(
    near: Nearby, ray: Ray, leg: int, max_distance: float, sides: int, best: _Intersection
) -> _Intersection:
    start = ray.direction * (leg * RAY_LEG)
    clear_obstacles(near, grown(swept(Box(start, start), ray.direction * RAY_LEG), SKIN))
    gather_blocks(near)
    for obstacle in near.obstacles:
        if obstacle.is_triangle:
            hit = hit_triangle(ray, obstacle.triangle, max_distance)
            best = _earlier(best, _intersection_of(hit, max_distance, obstacle.source))
        else:
            best = _earlier(best, _intersect_box(ray.direction, obstacle.bounds, sides, obstacle.source))
    return best


@helper
def _unless_unloaded(near: Nearby, ray: Ray, max_distance: float, sides: int, found: _Intersection) -> _Intersection:
    """The edge of the loaded land, if the ray gets to that no later than to what it has found."""
    reach, edge = min(max(found.distance, 0.0), max_distance), NO_INTERSECTION
    if not touches_unloaded(near.scene, grown(swept(Box(ray.origin, ray.origin), ray.direction * reach), SKIN)):
        return found
    for leg in range(int(reach / CHUNK_SIZE) + 1):
        start = ray.direction * float(leg * CHUNK_SIZE)
        clear_obstacles(near, grown(swept(Box(start, start), ray.direction * CHUNK_SIZE), SKIN))
        gather_unloaded(near)
        for obstacle in near.obstacles:
            edge = _earlier(edge, _intersect_box(ray.direction, obstacle.bounds, sides, UNLOADED))
        if edge.distance <= (leg + 1) * CHUNK_SIZE:
            break
    return edge if edge.distance <= found.distance else found


@inline
def _intersect_solids(scene: Scene, query_filter: QueryFilter, state: RayState, sides: int) -> _Intersection:
    search = local(Search)
    best = NO_INTERSECTION
    path = SweptBox(grown(Box(state.ray.origin, state.ray.origin), SKIN), state.inverse)
    bvh.begin(search, scene.solid_nodes)
    while search.waiting > 0:
        leaf = bvh.next_on_path(search, scene.solid_nodes, path, max(min(best.distance, state.max_distance), 0.0))
        for item in scene.solid_items.part(leaf.first, leaf.size):
            solid_id = scene.poses[item.number].id
            if sees_solid(query_filter, solid_id, scene.solids[item.number]):
                found = _intersect_solid(scene, item.number, state, sides, query_filter)
                # The older solid wins a tie, whatever the order of the tree.
                is_older = best.source.solid == NO_SOLID or solid_id < best.source.solid
                best = _earlier(found, best) if is_older else _earlier(best, found)
    return best


@inline
def _intersect_solid(scene: Scene, slot: int, state: RayState, sides: int, query_filter: QueryFilter) -> _Intersection:
    solid, pose, one_way_depth = scene.solids[slot], scene.poses[slot], query_filter.one_way_depth
    if len(solid.blocks) > 0:
        return _intersect_ship(solid, pose, state, query_filter)
    if len(solid.nodes) == 0:
        return _intersect_free_box(solid, pose, state.ray, sides, one_way_depth)
    hit = state.mesh_hit
    if slot != state.searched_mesh:
        hit = nearest_triangle(own_ray(solid, pose, state.ray, one_way_depth), solid, state.max_distance)
    return _in_world(pose, _intersection_of(hit, state.max_distance, Source(NO_CELL, AIR, pose.id)))


@helper
def _intersect_ship(solid: SolidRow, pose: SolidPose, state: RayState, query_filter: QueryFilter) -> _Intersection:
    ray, own_filter = own_ray(solid, pose, state.ray, math.inf), filter_aboard(query_filter, query_filter.one_way_depth)
    hit = cast_in_general(solid.blocks[0], own_filter, ray.origin, _without_rounding(ray.direction), state.max_distance)
    if hit.distance == math.inf:
        return NO_INTERSECTION
    return _in_world(
        pose, _Intersection(hit.distance, 1, hit.normal, Source(hit.source.cell, hit.source.block, pose.id))
    )


@inline
def _without_rounding(direction: Vec3) -> Vec3:
    """A ray that runs along a ship's axis must still do so once it is turned."""
    x, y, z = direction
    return Vec3(x * (abs(x) > TURNING_ERROR), y * (abs(y) > TURNING_ERROR), z * (abs(z) > TURNING_ERROR))


@helper
def _intersect_free_box(solid: SolidRow, pose: SolidPose, ray: Ray, sides: int, one_way_depth: float) -> _Intersection:
    source = Source(NO_CELL, AIR, pose.id)
    own = own_ray(solid, pose, ray, one_way_depth)
    if keeps_boxes_aligned(pose.basis):
        box = shifted(turned_bounds(pose.basis, solid.bounds), -(ray.origin - pose.position))
        is_passed = own.tops_only and box.high.y > one_way_depth
        return NO_INTERSECTION if is_passed else _intersect_box(ray.direction, box, sides, source)
    found = _intersect_box(own.direction, shifted(solid.bounds, -own.origin), sides, source)
    is_passed = own.tops_only and (found.distance < 0.0 or dot(found.normal, own.vertical) <= PARALLEL)
    return NO_INTERSECTION if is_passed else _in_world(pose, found)


@inline
def own_ray(solid: SolidRow, pose: SolidPose, ray: Ray, one_way_depth: float) -> Ray:
    """The ray in a solid's own coordinates."""
    basis = pose.basis
    origin = ray.origin - pose.position
    one_way = is_one_way(solid) and one_way_depth < math.inf
    if same_basis(basis, IDENTITY):
        return Ray(origin, ray.direction, ray.right, ray.up, UP, one_way)
    right, up = to_local(basis, ray.right), to_local(basis, ray.up)
    return Ray(to_local(basis, origin), to_local(basis, ray.direction), right, up, to_local(basis, UP), one_way)


@inline
def _in_world(pose: SolidPose, found: _Intersection) -> _Intersection:
    if same_basis(pose.basis, IDENTITY):
        return found
    return _Intersection(found.distance, found.faces, to_world(pose.basis, found.normal), found.source)


@inline
def ray_filter(layers: Layers, excluded: Table[int], passable: bool, liquids: bool) -> QueryFilter:
    """A ray that picks what bodies pass through also picks one-way surfaces, from any side."""
    depth = math.inf if passable else SUPPORT_PROBE
    return QueryFilter(layers, excluded, depth, NO_SOLID, NO_POSES, passable, liquids, SOFT_POWDER)


@helper
def cast_prepared(near: Nearby, state: RayState) -> HitRow:
    """A ray in the plane of a face runs on its positive side, unless that would stop it at once."""
    best = NO_INTERSECTION
    max_distance = state.max_distance
    near.origin = state.ray.origin
    for sides in range(8):
        if sides & state.idle_axes == sides:
            found = _intersect_solids(near.scene, near.filter, state, sides)
            reach = min(max(found.distance, 0.0) + RAY_LEG, max_distance)
            found = _earlier(_intersect_blocks(near, state, reach, sides), found)
            if near.scene.is_streamed:
                found = _unless_unloaded(near, state.ray, max_distance, sides, found)
            if sides == 0 or found.distance > best.distance:
                best = found
            if best.distance > 0.0:
                break
    if best.distance > max_distance:
        return NO_HIT
    distance = max(best.distance, 0.0) + 0.0
    fraction = distance / max_distance if max_distance > 0.0 else 0.0
    return hit_in(
        near.scene, fraction, distance, state.ray.origin + state.ray.direction * distance, best.normal, best.source
    )


@helper
def cast_in_general(
    scene: Scene, query_filter: QueryFilter, origin: Vec3, direction: Vec3, max_distance: float
) -> HitRow:
    near = local(Nearby)
    state = local(RayState)
    near.scene = scene
    begin_query(near, ZERO, Box(ZERO, ZERO), query_filter)
    prepare_ray(state, scene, origin, direction, normalized(direction), max_distance)
    approach_blocks(scene, state)
    return cast_prepared(near, state)


@inline
def is_one_mesh(scene: Scene, query_filter: QueryFilter) -> bool:
    """Whether the world is a mesh and nothing else, as a level from a file is, and the query sees it."""
    has_more = scene.block_bounds.low.x <= scene.block_bounds.high.x or scene.is_streamed
    if len(scene.solids) != 1 or has_more or scene.shuns_shortcuts:
        return False
    return len(scene.solids[0].nodes) > 0 and sees_solid(query_filter, scene.poses[0].id, scene.solids[0])


@inline
def hit_on_one_mesh(pose: SolidPose, origin: Vec3, heading: Vec3, max_distance: float, hit: TriangleHit) -> HitRow:
    """`cast_prepared`'s result for this hit; IN_DOUBT if that is at either end of the ray, or off the solid."""
    distance = hit.distance
    if distance == math.inf:
        return NO_HIT
    point = origin + heading * distance
    if not (distance > 0.0) & (distance <= max_distance) & touches(Box(point, point), grown(pose.bounds, SKIN / 2)):
        return IN_DOUBT
    found = _in_world(pose, _Intersection(distance, 1, hit.normal, Source(NO_CELL, AIR, pose.id)))
    return hit_of(distance / max_distance, distance, point, found.normal, found.source)


@helper
def raycast_one(
    scene: Scene,
    layers: Layers,
    excluded: Table[int],
    origin: Vec3,
    direction: Vec3,
    max_distance: float,
    passable: bool,
    liquids: bool,
) -> HitRow:
    query_filter = ray_filter(layers, excluded, passable, liquids)
    if is_one_mesh(scene, query_filter):
        solid, pose, heading = scene.solids[0], scene.poses[0], normalized(direction)
        ray = own_ray(solid, pose, ray_of(origin, heading), query_filter.one_way_depth)
        row = hit_on_one_mesh(pose, origin, heading, max_distance, nearest_triangle(ray, solid, max_distance))
        if row.distance != IN_DOUBT.distance:
            return row
    return cast_in_general(scene, query_filter, origin, direction, max_distance)
