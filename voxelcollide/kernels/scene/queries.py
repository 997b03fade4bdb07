"""Questions about a world that move nothing: overlaps, sweeps, rays and free places."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.arguments import Direction, Distance, Flag, Motion, Point
from voxelcollide.kernels.core.limits import is_valid_direction, is_valid_distance, is_valid_point
from voxelcollide.kernels.core.tolerances import MAX_BODY_SIZE, OVERLAP, SKIN, TOUCH
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Vec3,
    absolute,
    along,
    component,
    greatest_axis,
    grown,
    length,
    maximum,
    middle,
    normalized,
    shifted,
    swept,
    with_y,
    within,
)
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.geometry.rays import Ray, RayHit, hit_triangle, nearest_triangle, ray_of
from voxelcollide.kernels.movement.depenetration import nearest_free
from voxelcollide.kernels.movement.mover import Mover
from voxelcollide.kernels.runtime import Lazy, Table, helper, inline, kernel, local, quick_kernel
from voxelcollide.kernels.scene.cast import FLUSH, cast
from voxelcollide.kernels.scene.contacts import contact_point
from voxelcollide.kernels.scene.nearby import Nearby, forget, gather_blocks, gather_chunk, gather_solids, look_from
from voxelcollide.kernels.scene.records import AIR, NO_CELL, NO_SOLID, NO_SOURCE, Cell, Scene, Source, cell_of
from voxelcollide.kernels.scene.separating_axes import overlap_at, tightest_gap

# A ray gathers blocks in legs of this length. Longer ones hold more cells that it never enters.
RAY_LEG = 2.0
# A box with no thickness would slip through the seam between two blocks, so a sweep gives it this half-size.
THINNEST = 1.5 * TOUCH
# Enough for a body buried in solid blocks at the longest reach: some seconds.
FREE_PLACE_BUDGET = 400_000_000


class Hit(NamedTuple):
    distance: float  # infinity for a miss
    fraction: float
    point: Vec3
    normal: Vec3
    adjacent_cell: Cell
    source: Source


class _Strike(NamedTuple):
    """A ray's best hit so far."""

    distance: float  # negative when it starts inside
    faces: int  # how many faces it enters at once: more than one on an edge or a corner
    normal: Vec3
    source: Source


NO_HIT = Hit(math.inf, math.inf, ZERO, ZERO, NO_CELL, NO_SOURCE)
NO_STRIKE = _Strike(math.inf, 0, ZERO, NO_SOURCE)


@helper
def hit_of(fraction: float, distance: float, point: Vec3, normal: Vec3, source: Source) -> Hit:
    axis = greatest_axis(absolute(normal))
    step = cell_of(along(axis, 1.0 if component(normal, axis) > 0.0 else -1.0))
    beside = Cell(source.cell.x + step.x, source.cell.y + step.y, source.cell.z + step.z)
    adjacent = cell_of(point + normal * (4 * SKIN)) if source.block == AIR else beside
    return Hit(distance, fraction, point, normal + ZERO, adjacent, source)


@helper
def look_as_box(near: Nearby, box: Box, least_half: float) -> None:
    half = maximum((box.high - box.low) * 0.5, Vec3(least_half, least_half, least_half))
    feet = with_y(middle(box), min(box.low.y, middle(box).y - least_half))
    look_from(near, feet, Box(with_y(-half, 0.0), with_y(half, 2 * half.y)))


@helper
def _overlaps(near: Nearby, box: Box) -> bool:
    look_as_box(near, box, 0.0)
    is_small = within(box.high - box.low, MAX_BODY_SIZE / 4)
    return overlap_at(near, ZERO) > OVERLAP if is_small else _large_box_overlaps(near, box)


@quick_kernel
def overlap_one(scene: Scene, box: Box) -> bool:
    near = local(Nearby)
    near.scene = scene
    return _overlaps(near, box)


@kernel
def overlap_all(scene: Scene, lows: Table[Vec3], highs: Table[Vec3], results: Table[bool]) -> None:
    near = local(Nearby)
    near.scene = scene
    for index in range(len(lows)):
        results[index] = _overlaps(near, Box(lows[index], highs[index]))


@helper
def _large_box_overlaps(near: Nearby, box: Box) -> bool:
    """Visit the chunks that exist, one at a time: the box may span billions that do not."""
    for chunk in near.scene.chunks:
        forget(near, near.body)
        gather_chunk(near, chunk, box)
        if overlap_at(near, ZERO) > OVERLAP:
            return True
    forget(near, near.body)
    gather_solids(near)
    return overlap_at(near, ZERO) > OVERLAP


@helper
def sweep(near: Nearby, box: Box, motion: Vec3) -> Hit:
    look_as_box(near, box, THINNEST)
    gap, obstacle = tightest_gap(near, ZERO)
    fraction, normal = 0.0, gap.normal
    if gap.size >= -OVERLAP:
        fraction, normal, obstacle = cast(near, ZERO, motion, FLUSH)
    if obstacle < 0:
        return NO_HIT
    point = contact_point(near, near.obstacles[obstacle], motion * fraction)
    return hit_of(fraction, fraction * length(motion), point, normal, near.obstacles[obstacle].source)


@quick_kernel
def sweep_one(scene: Scene, box: Box, motion: Motion) -> Lazy[Hit]:
    near = local(Nearby)
    near.scene = scene
    return sweep(near, box, Vec3(*motion))


@kernel
def sweep_all(scene: Scene, lows: Table[Vec3], highs: Table[Vec3], motions: Table[Vec3], hits: Table[Hit]) -> None:
    near = local(Nearby)
    near.scene = scene
    for index in range(len(lows)):
        hits[index] = sweep(near, Box(lows[index], highs[index]), motions[index])


@kernel
def free_place(scene: Scene, position: Vec3, body: Box, reach: float) -> tuple[int, Vec3]:
    mover = local(Mover)
    mover.scene = scene
    look_from(mover, position, body)
    status, offset = nearest_free(mover, reach, math.inf, FREE_PLACE_BUDGET)
    return status, position + offset


@inline
def _earlier(a: _Strike, b: _Strike) -> _Strike:
    # On a seam one box is entered through an edge and its neighbour through a face. Only the face is exposed.
    return b if b.distance < a.distance or (b.distance == a.distance and b.faces < a.faces) else a


@inline
def _strike_of(hit: RayHit, max_distance: float, source: Source) -> _Strike:
    return _Strike(min(hit.distance, max_distance), 1, hit.normal, source) if hit.distance < math.inf else NO_STRIKE


@helper
def _strike_box(direction: Vec3, box: Box, sides: int, source: Source) -> _Strike:
    """A ray from the origin against a box. In the plane of a face, it runs on the side given by that axis's bit."""
    enter, leave, faces, normal = -math.inf, math.inf, 0, ZERO
    for axis in range(3):
        speed, low, high = component(direction, axis), component(box.low, axis), component(box.high, axis)
        if speed == 0.0:
            side = -TOUCH if sides >> axis & 1 else TOUCH
            if not low < side < high:
                return NO_STRIKE
            continue
        first, last = (low / speed, high / speed) if speed > 0.0 else (high / speed, low / speed)
        if (high if speed > 0.0 else -low) <= TOUCH:  # on its way out from the start
            return NO_STRIKE
        faces = 1 if first > enter else faces + (first == enter)
        if first > enter:
            enter, normal = first, along(axis, -1.0 if speed > 0.0 else 1.0)
        leave = min(leave, last)
    if enter > leave:
        return NO_STRIKE
    return _Strike(-1.0, 0, -direction, source) if enter < -TOUCH else _Strike(max(enter, 0.0), faces, normal, source)


@helper
def _strike_blocks(near: Nearby, ray: Ray, max_distance: float, sides: int) -> _Strike:
    """Gather the blocks along the stretch of the ray that lies among any, leg by leg."""
    bounds, best = grown(near.scene.block_bounds, 2.0), NO_STRIKE
    if bounds.low.x > bounds.high.x:
        return best
    enter = bvh.arrival(bvh.path_of(ray.origin, ray.direction, ZERO), bounds, max_distance)
    if enter == math.inf:
        return best
    end = ray.origin + ray.direction * max_distance
    leave = max_distance - min(bvh.arrival(bvh.path_of(end, -ray.direction, ZERO), bounds, max_distance), max_distance)
    for leg in range(int(enter / RAY_LEG), int(leave / RAY_LEG) + 1):
        start = ray.direction * (leg * RAY_LEG)
        forget(near, grown(swept(Box(start, start), ray.direction * RAY_LEG), SKIN))
        gather_blocks(near)
        for obstacle in near.obstacles:
            if obstacle.is_triangle:
                hit = hit_triangle(ray, obstacle.triangle, max_distance)
                best = _earlier(best, _strike_of(hit, max_distance, obstacle.source))
            else:
                best = _earlier(best, _strike_box(ray.direction, obstacle.bounds, sides, obstacle.source))
        if best.distance <= (leg + 1) * RAY_LEG:
            break
    return best


@helper
def _strike_solids(scene: Scene, ray: Ray, max_distance: float, sides: int) -> _Strike:
    search, best = local(Search), NO_STRIKE
    path = bvh.path_of(ray.origin, ray.direction, Vec3(SKIN, SKIN, SKIN))
    bvh.begin(search, scene.solid_nodes)
    while search.waiting > 0:
        leaf = bvh.next_on_path(search, scene.solid_nodes, path, max(min(best.distance, max_distance), 0.0))
        for item in scene.solid_items.part(leaf.first, leaf.size):
            solid = scene.solids[item.number]
            source, origin = Source(NO_CELL, AIR, solid.id), ray.origin - solid.position
            if len(solid.nodes) == 0:
                strike = _strike_box(ray.direction, shifted(solid.bounds, -origin), sides, source)
            else:
                own_ray = Ray(origin, ray.direction, ray.right, ray.up)
                hit = nearest_triangle(own_ray, solid.triangles, solid.nodes, max_distance)
                strike = _strike_of(hit, max_distance, source)
            # The older solid wins a tie, whatever the order of the tree.
            is_older = best.source.solid == NO_SOLID or solid.id < best.source.solid
            best = _earlier(strike, best) if is_older else _earlier(best, strike)
    return best


@helper
def raycast(near: Nearby, origin: Vec3, direction: Vec3, max_distance: float) -> Hit:
    """A ray in the plane of a face runs on its positive side, unless that would stop it at once."""
    ray, best = ray_of(origin, normalized(direction)), NO_STRIKE
    look_from(near, origin, Box(ZERO, ZERO))
    near.platform_level = math.inf
    idle_axes = (direction.x == 0.0) + 2 * (direction.y == 0.0) + 4 * (direction.z == 0.0)
    for sides in range(8):
        if sides & idle_axes == sides:
            strike = _strike_solids(near.scene, ray, max_distance, sides)
            reach = min(max(strike.distance, 0.0) + RAY_LEG, max_distance)
            strike = _earlier(_strike_blocks(near, ray, reach, sides), strike)
            if sides == 0 or strike.distance > best.distance:
                best = strike
            if best.distance > 0.0:
                break
    if best.distance > max_distance:
        return NO_HIT
    distance = max(best.distance, 0.0) + 0.0
    fraction = distance / max_distance if max_distance > 0.0 else 0.0
    return hit_of(fraction, distance, origin + ray.direction * distance, best.normal, best.source)


@quick_kernel
def raycast_one(
    scene: Scene, origin: Point, direction: Direction, max_distance: Distance, passable: Flag, liquids: Flag
) -> Lazy[Hit]:
    near = local(Nearby)
    near.scene, near.picks_passable, near.picks_liquids = scene, passable, liquids
    return raycast(near, Vec3(*origin), Vec3(*direction), max_distance)


@kernel
def raycast_all(
    scene: Scene,
    origins: Table[Vec3],
    directions: Table[Vec3],
    max_distances: Table[float],
    passable: bool,
    liquids: bool,
    hits: Table[Hit],
) -> bool:
    """Returns whether every ray was valid."""
    near, valid = local(Nearby), True
    near.scene, near.picks_passable, near.picks_liquids = scene, passable, liquids
    for index in range(len(origins)):
        origin, direction, reach = origins[index], directions[index], max_distances[index]
        valid &= is_valid_point(origin) and is_valid_direction(direction) and is_valid_distance(reach)
        if valid:
            hits[index] = raycast(near, origin, direction, reach)
    return valid
