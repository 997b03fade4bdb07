"""Smooth ground: one unbroken floor under all of a column, with nothing else within reach of a body anywhere on it.

Most ground is like that. The body can walk between two such columns that share their floor, so their link needs no
proof.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.core.tolerances import PROGRESS
from voxelcollide.kernels.core.vector import UP, Box, Triangle3, Vec3, dot, face_normal, gaps, greatest, with_y
from voxelcollide.kernels.movement.stride import ground_within
from voxelcollide.kernels.navigation.agent import NOWHERE_TO_STAY, SMOOTH, Agent, Place, go_to
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.gathering import gather_unless_crowded
from voxelcollide.kernels.scene.nearby import Obstacle

GREATEST_UNEVENNESS = 0.5
# The floor must lie under three by three points this share of a column apart. No body falls between them.
SAMPLE_SPACING = 0.49
ALL_SAMPLES = 0b111111111


@inline
def plane_of(triangle: Triangle3) -> Vec3:
    """Its gradient along X, its height at the origin, and its gradient along Z. It must not be upright."""
    normal = face_normal(triangle)
    return Vec3(-normal.x, dot(normal, triangle.a), -normal.z) / normal.y


@inline
def is_gentle(agent: Agent, triangle: Triangle3) -> bool:
    normal, least = face_normal(triangle), max(agent.settings.min_ground_y, 1e-3)
    return normal.y * normal.y > least * least * dot(normal, normal)


@inline
def _unevenness(agent: Agent) -> float:
    """How far apart the pieces of one floor may lie in height."""
    return min(0.9 * agent.settings.step_height, GREATEST_UNEVENNESS, agent.rules.body.high.y / 2) + PROGRESS


@helper
def smooth_rest(agent: Agent, point: Vec3, gradient: Vec3) -> tuple[Vec3, bool]:
    """Where the body rests over the middle of a column if its floor is smooth, and whether that is of triangles."""
    body, spacing, tolerance = agent.rules.body, agent.rules.spacing, _unevenness(agent)
    reach = spacing / 2 + body.high.x
    rise = reach * (abs(gradient.x) + abs(gradient.z))
    region = Box(Vec3(-reach, -rise - tolerance, -reach), Vec3(reach, rise + body.high.y, reach))
    go_to(agent, point, body)
    if not gather_unless_crowded(agent, region):
        return NOWHERE_TO_STAY, False
    lowest = highest = 0.0
    covered, has_triangles = 0, False
    for obstacle in agent.obstacles:
        if greatest(gaps(region, obstacle.bounds)) < -PROGRESS:
            low, high = _deviation(agent, obstacle, gradient, reach)
            lowest, highest = min(lowest, low), max(highest, high)
            if highest - lowest > tolerance:
                return NOWHERE_TO_STAY, False
            covered |= _samples_under(obstacle, SAMPLE_SPACING * spacing)
            has_triangles |= obstacle.is_triangle
    if covered != ALL_SAMPLES:
        return NOWHERE_TO_STAY, False
    if highest == lowest and not has_triangles:
        return point, False
    lift = body.high.x * (abs(gradient.x) + abs(gradient.z)) + highest + 2.0 * PROGRESS
    ground = ground_within(agent, UP * lift, lift - lowest + 2.0 * PROGRESS)
    headroom = with_y(region.high, region.high.y + highest)
    if highest > PROGRESS and _has_ceiling(agent, Box(with_y(region.low, region.high.y - PROGRESS), headroom)):
        return NOWHERE_TO_STAY, False
    return point + ground.at if ground.stopped else NOWHERE_TO_STAY, has_triangles


@inline
def _has_ceiling(agent: Agent, region: Box) -> bool:
    has_ceiling = not gather_unless_crowded(agent, region)
    for obstacle in agent.obstacles:
        has_ceiling |= greatest(gaps(region, obstacle.bounds)) < 0.0
    return has_ceiling


@inline
def _deviation(agent: Agent, obstacle: Obstacle, gradient: Vec3, reach: float) -> tuple[float, float]:
    """The least and the most by which an obstacle's top lies above the floor's plane. A wall's are infinite."""
    if not obstacle.is_triangle:
        tilt = reach * (abs(gradient.x) + abs(gradient.z))
        return obstacle.bounds.high.y - tilt, obstacle.bounds.high.y + tilt
    if obstacle.is_turned_box or not is_gentle(agent, obstacle.triangle):
        return -math.inf, math.inf
    a, b, c = obstacle.triangle
    apart = plane_of(obstacle.triangle) - gradient
    tilt = reach * (abs(apart.x) + abs(apart.z))
    at_a, at_b, at_c = a.y - dot(a, gradient), b.y - dot(b, gradient), c.y - dot(c, gradient)
    return max(apart.y - tilt, min(at_a, at_b, at_c)), min(apart.y + tilt, max(at_a, at_b, at_c))


@inline
def _samples_under(obstacle: Obstacle, apart: float) -> int:
    """A bit for each sample that an obstacle's outline holds."""
    low, high = obstacle.bounds
    across = along = 0
    for step in range(3):
        across |= (0b111 << 3 * step) * ((low.x <= (step - 1) * apart) & ((step - 1) * apart <= high.x))
        along |= (0b001001001 << step) * ((low.z <= (step - 1) * apart) & ((step - 1) * apart <= high.z))
    samples = across & along
    if obstacle.is_triangle and samples != 0:
        a, b, c = obstacle.triangle
        side = 1.0 if face_normal(obstacle.triangle).y > 0.0 else -1.0
        samples &= _samples_beside(a, b, side, apart) & _samples_beside(b, c, side, apart)
        samples &= _samples_beside(c, a, side, apart)
    return samples


@inline
def _samples_beside(start: Vec3, end: Vec3, side: float, apart: float) -> int:
    edge = (end - start) * side
    samples = 0
    for index in range(9):
        sample = Vec3((index // 3 - 1) * apart, 0.0, (index % 3 - 1) * apart) - start
        samples |= (edge.z * sample.x - edge.x * sample.z >= -PROGRESS) << index
    return samples


@inline
def share_floor(agent: Agent, a: Place, b: Place) -> bool:
    """Whether the places of two neighbouring columns are on the same smooth floor."""
    offset = b.position - a.position
    rise = ((a.gradient_x + b.gradient_x) * offset.x + (a.gradient_z + b.gradient_z) * offset.z) / 2
    return (a.traits & b.traits & SMOOTH != 0) & (abs(offset.y - rise) <= _unevenness(agent))
