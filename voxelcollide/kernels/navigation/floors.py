"""Finding the floors of a column: the gentle surfaces in it, whether or not there is room on them."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Cell,
    Triangle3,
    Vec3,
    clamped,
    cross,
    dot,
    face_normal,
    horizontal,
    middle,
    with_y,
    within,
)
from voxelcollide.kernels.navigation.agent import FOOT_SHARE, Agent, Floor, slope_rise
from voxelcollide.kernels.navigation.smooth import is_gentle, plane_of
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.filters import with_one_way_depth
from voxelcollide.kernels.scene.gathering import gather_up_to
from voxelcollide.kernels.scene.nearby import NO_LIMIT, Nearby, begin_query, felt_kind
from voxelcollide.kernels.scene.records import AIR, CHUNK_SIZE, NO_SOLID, Source, find_pose, kind_in_mask, kind_met
from voxelcollide.kernels.scene.ships import mask_aboard

SAME_FLOOR = 0.25
INSET = 0.001  # keeps out what only touches the column


@helper
def find_floors(agent: Agent, bottom: Vec3) -> None:
    """List the floors on which a body could rest within the chunk, relative to the middle of the column's bottom."""
    agent.floors.truncate(0)
    agent.work += 1
    begin_query(agent, bottom, agent.rules.body, with_one_way_depth(agent.own_filter, math.inf))
    half = max(agent.rules.spacing / 2, agent.body.high.x * FOOT_SHARE) - INSET
    depth = agent.settings.step_height + slope_rise(agent.settings, agent.body.high.x)
    region = Box(Vec3(-half, -depth, -half), Vec3(half, CHUNK_SIZE + SAME_FLOOR, half))
    gather_up_to(agent, region, NO_LIMIT)
    for obstacle in agent.obstacles:
        if _is_buried(agent, obstacle.source):
            continue
        if not obstacle.is_triangle:
            top = with_y(clamped(ZERO, obstacle.bounds), obstacle.bounds.high.y)
            _add_floor(agent, region, Floor(top, UP * top.y))
        elif obstacle.is_turned_box:
            _add_turned_box(agent, region, middle(obstacle.bounds), obstacle.triangle)
        else:
            _add_triangle(agent, region, obstacle.triangle)


@inline
def _is_buried(near: Nearby, source: Source) -> bool:
    """Whether it is a cube right under another. On a tilted ship, the cell above does not cover it."""
    if source.block == AIR or not kind_met(near.scene, source).is_cube:
        return False
    above = Cell(source.cell.x, source.cell.y + 1, source.cell.z)
    if source.solid == NO_SOLID:
        return felt_kind(near, above).is_cube
    slot = find_pose(near.scene.poses, source.solid)
    blocks, mask = near.scene.solids[slot].blocks[0], mask_aboard(near.filter.layers.world_mask)
    return near.scene.poses[slot].basis.y.y == 1.0 and kind_in_mask(blocks, above, mask).is_cube


@helper
def _add_turned_box(agent: Agent, region: Box, center: Vec3, half_axes: Triangle3) -> None:
    a, b, c = half_axes
    for _ in range(3):
        face = center + (a if a.y > 0.0 else -a)
        _add_triangle(agent, region, Triangle3(face - b - c, face + b - c, face + b + c))
        _add_triangle(agent, region, Triangle3(face - b - c, face - b + c, face + b + c))
        a, b, c = b, c, a


@helper
def _add_triangle(agent: Agent, region: Box, triangle: Triangle3) -> None:
    if not is_gentle(agent, triangle):
        return
    normal, plane = face_normal(triangle), plane_of(triangle)
    a, b, c = triangle
    nearest = UP * plane.y
    if min(cross(a, b).y * normal.y, cross(b, c).y * normal.y, cross(c, a).y * normal.y) < 0.0:  # the middle misses it
        nearest = _nearer(_nearer(_nearest_on_edge(a, b), _nearest_on_edge(b, c)), _nearest_on_edge(c, a))
    _add_floor(agent, region, Floor(nearest, plane))


@inline
def _nearest_on_edge(start: Vec3, end: Vec3) -> Vec3:
    across = horizontal(end - start)
    squared = dot(across, across)
    return start + (end - start) * min(max(-dot(start, across) / squared, 0.0), 1.0) if squared > 0.0 else start


@inline
def _nearer(a: Vec3, b: Vec3) -> Vec3:
    return b if _is_nearer(b, a) else a


@inline
def _is_nearer(a: Vec3, b: Vec3) -> bool:
    return a.x * a.x + a.z * a.z < b.x * b.x + b.z * b.z


@inline
def _are_opposed(a: Vec3, b: Vec3) -> bool:
    """Whether two points are apart but equally near the middle, as the rims of a cauldron are. Both are kept."""
    return not (_is_nearer(a, b) or _is_nearer(b, a) or within(horizontal(a - b), SAME_FLOOR))


@helper
def _add_floor(agent: Agent, region: Box, floor: Floor) -> None:
    """Pieces at one level are one floor, and the piece nearest to the middle stands for it."""
    if not (
        within(horizontal(floor.point), region.high.x + 2 * INSET) and region.low.y <= floor.point.y <= region.high.y
    ):
        return
    if not within(horizontal(floor.point), agent.rules.spacing / 2):  # a wide body stands on it from the middle
        floor = Floor(UP * floor.point.y, floor.plane)
    for known in agent.floors:
        is_level = abs(known.plane.y - floor.plane.y) < SAME_FLOOR
        if is_level and not (_is_nearer(floor.point, known.point) or _are_opposed(floor.point, known.point)):
            return
    kept = 0
    for index in range(len(agent.floors)):
        known = agent.floors[index]
        agent.floors[kept] = known
        kept += abs(known.plane.y - floor.plane.y) >= SAME_FLOOR or not _is_nearer(floor.point, known.point)
    agent.floors.truncate(kept)
    agent.floors.append(floor)
