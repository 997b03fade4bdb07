"""A shape cast by swept separating axes: the body moves in a straight line until it meets an obstacle.

On each axis the gap changes linearly with time, so the time of impact is the latest time at which a gap closes. The
cast is exact at any speed. It never deepens an overlap, and never stops a body that moves along or away from a surface.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import LEG, PARALLEL, SKIN, TOUCH
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, dot, gaps, greatest, grown, length, shifted, swept
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle, gather_unless_crowded, gather_up_to
from voxelcollide.kernels.scene.separating_axes import Gap, all_slabs, face_slab, gap_on, lets_through, widest_gap

# The modes of a cast.
KEEP_SKIN = 0  # stop a skin's width short of oblique surfaces
FLUSH = 1  # stop against them
TRIANGLES_ONLY = 2  # keep the skin, and ignore boxes
LEAVING = 3  # stop flush, and ignore what the body overlaps at the origin
# How many triangles of a crowd a cast tries first.
FIRST_SAMPLE = 32
# What the body would reach this much of its path after a known hit cannot come first, however the times round.
LATER = 2.0**-10


class ObstacleHit(NamedTuple):
    fraction: float
    normal: Vec3
    obstacle: int  # an index that holds until the next gather; -1 when the way is clear


class _Sweep(NamedTuple):
    start: Vec3
    motion: Vec3
    parallel: float  # an approach slower than this is none
    skin_share: float


CLEAR = ObstacleHit(1.0, ZERO, -1)


@helper
def cast(near: Nearby, at: Vec3, motion: Vec3, mode: int) -> ObstacleHit:
    """How far the body gets from `at`. What it touches does not hold it back from moving along or away."""
    distance = length(motion)
    legs = math.ceil(distance / LEG)
    for leg in range(legs):
        step = motion if legs == 1 else motion / legs
        sweep = _Sweep(
            at + step * leg, step, PARALLEL * distance / legs, 0.0 if (mode == FLUSH) | (mode == LEAVING) else 1.0
        )
        impact = _cast_leg(near, sweep, mode)
        if impact.obstacle >= 0:
            return ObstacleHit((leg + impact.fraction) / legs, impact.normal, impact.obstacle)
    return CLEAR


@inline
def _cast_leg(near: Nearby, sweep: _Sweep, mode: int) -> ObstacleHit:
    path = swept(shifted(near.body, sweep.start), sweep.motion)
    if near.is_crowded or not gather_unless_crowded(near, path):
        return _cast_in_crowd(near, sweep, path, mode)
    return _first_hit(near, sweep, path, mode)


@helper
def _cast_in_crowd(near: Nearby, sweep: _Sweep, path: Box, mode: int) -> ObstacleHit:
    """Branch and bound: a hit among a sample of the triangles shortens the path, which then touches far fewer.

    The sample grows until it holds all that the path touches, so the result is that of testing every triangle.
    """
    # What only touches the body's sides or back cannot stop it. What touches its front can.
    inner = grown(shifted(near.body, sweep.start), -TOUCH / 2)
    lead = Vec3(_sign(sweep.motion.x), _sign(sweep.motion.y), _sign(sweep.motion.z)) * SKIN
    impact = CLEAR
    deadline = 1.0
    sample = FIRST_SAMPLE
    is_settled = False
    while not is_settled:
        is_whole = gather_up_to(near, swept(inner, sweep.motion * deadline + lead), sample)
        impact = _first_hit(near, sweep, path, mode)
        is_settled = is_whole or impact.fraction == 0.0
        deadline = min(deadline, impact.fraction)
        sample *= 4
    return impact


@inline
def _sign(value: float) -> float:
    return float((value > 0.0) - (value < 0.0))


@inline
def _first_hit(near: Nearby, sweep: _Sweep, path: Box, mode: int) -> ObstacleHit:
    first = math.inf
    found = -1
    for index in range(len(near.obstacles)):
        obstacle = near.obstacles[index]
        if greatest(gaps(path, obstacle.bounds)) >= 0.0 or (mode == TRIANGLES_ONLY and not obstacle.is_triangle):
            continue
        if obstacle.is_triangle and _stays_clear(gap_on(face_slab(near, obstacle), sweep.start), sweep):
            continue
        stop = _stop_time(near, obstacle, sweep)
        if stop < first and not _passes(near, obstacle, sweep, stop, mode):
            first, found = stop, index
            if stop == 0.0:
                break
            path = swept(shifted(near.body, sweep.start), sweep.motion * min(stop + LATER, 1.0))
    return CLEAR if found < 0 else ObstacleHit(first, _normal_at(near, near.obstacles[found], sweep, first), found)


@inline
def _passes(near: Nearby, obstacle: Obstacle, sweep: _Sweep, time: float, mode: int) -> bool:
    """Whether the body goes through an obstacle that it meets at `time`."""
    if mode == LEAVING and widest_gap(near, obstacle, ZERO).size < -TOUCH / 2:
        return True
    if not (obstacle.is_triangle and obstacle.one_way):
        return False
    depth = min(widest_gap(near, obstacle, sweep.start).size, 0.0)
    return lets_through(near, obstacle, Gap(depth, _normal_at(near, obstacle, sweep, time), 0.0))


@inline
def _stays_clear(gap: Gap, sweep: _Sweep) -> bool:
    rate = dot(gap.normal, sweep.motion)
    return (gap.size >= -TOUCH) & ((rate >= -sweep.parallel) | (gap.size + rate >= gap.skin * sweep.skin_share / 2))


@inline
def _stop_time(near: Nearby, obstacle: Obstacle, sweep: _Sweep) -> float:
    """When the body must stop for this obstacle, or infinity."""
    first, end = all_slabs(near, obstacle)
    stop = -1.0
    for index in range(first, end):
        gap = gap_on(near.slabs[index], sweep.start)
        if _stays_clear(gap, sweep):
            return math.inf
        if gap.size >= -TOUCH:
            stop = max(stop, 0.0, (gap.size - gap.skin * sweep.skin_share) / -dot(gap.normal, sweep.motion))
    if stop < 0.0:  # no axis separates: the overlap may not deepen
        return 0.0 if dot(widest_gap(near, obstacle, sweep.start).normal, sweep.motion) < -sweep.parallel else math.inf
    # The body misses if by then it has left on another axis.
    place = sweep.start + sweep.motion * stop
    for index in range(first, end):
        gap = gap_on(near.slabs[index], place)
        if gap.size >= -TOUCH and dot(gap.normal, sweep.motion) > 0.0:
            return math.inf
    return stop


@inline
def _normal_at(near: Nearby, obstacle: Obstacle, sweep: _Sweep, time: float) -> Vec3:
    """Of the axes that separate at `time`, the one that opposes the motion least.

    Any other could belong to an edge inside a flat surface, and would snag a body that slides over it.
    """
    first, end = all_slabs(near, obstacle)
    place = sweep.start + sweep.motion * time
    normal = ZERO
    mildest = -math.inf
    for index in range(first, end):
        gap = gap_on(near.slabs[index], place)
        rate = dot(gap.normal, sweep.motion)
        if gap.size >= -TOUCH and mildest < rate < -sweep.parallel:
            normal = gap.normal
            mildest = rate
    return (normal if mildest > -math.inf else widest_gap(near, obstacle, place).normal) + ZERO
