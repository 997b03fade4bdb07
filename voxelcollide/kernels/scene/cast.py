"""A shape cast by swept separating axes: the body moves in a straight line until it meets an obstacle.

On each axis the gap changes linearly with time, so the time of impact is the latest time at which a gap closes. The
cast is exact at any speed. It never deepens an overlap, and never stops a body that moves along or away from a surface.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import LEG, PARALLEL, SKIN, TOUCH
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, dot, gaps, greatest, grown, length, shifted, signs, swept
from voxelcollide.kernels.runtime import Table, helper, inline
from voxelcollide.kernels.runtime.lanes import lowest_bit
from voxelcollide.kernels.scene.gathering import gather_unless_crowded, gather_up_to
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle, Slab
from voxelcollide.kernels.scene.separating_axes import (
    Gap,
    all_slabs,
    gap_on,
    lets_through,
    separating,
    widest_gap,
    witness_slab,
)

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


class _StopTime(NamedTuple):
    """When the body must stop for one obstacle."""

    time: float
    apart: int  # a bit for each of its slabs that separates then


_NEVER = _StopTime(math.inf, 0)
CLEAR = ObstacleHit(1.0, ZERO, -1)


@helper
def cast(near: Nearby, at: Vec3, motion: Vec3, mode: int) -> ObstacleHit:
    """How far the body gets from `at`. What it touches does not hold it back from moving along or away."""
    distance = length(motion)
    skin_share = 0.0 if (mode == FLUSH) | (mode == LEAVING) else 1.0
    if 0.0 < distance <= LEG:
        return _cast_leg(near, _Sweep(at, motion, PARALLEL * distance, skin_share), mode)
    legs = math.ceil(distance / LEG)
    for leg in range(legs):
        step = motion / legs
        impact = _cast_leg(near, _Sweep(at + step * leg, step, PARALLEL * distance / legs, skin_share), mode)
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
    lead = signs(sweep.motion) * SKIN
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
def _first_hit(near: Nearby, sweep: _Sweep, path: Box, mode: int) -> ObstacleHit:
    """Of two hits at one time, that of the lower index. The obstacle that was hit last is tried first."""
    first = _NEVER
    found = -1
    likeliest = near.last_hit
    for turn in range(len(near.obstacles)):
        index = likeliest if turn == 0 else turn - (turn <= likeliest)
        if first.time == 0.0 and index > found:
            break
        obstacle = near.obstacles[index]
        if greatest(gaps(path, obstacle.bounds)) >= 0.0 or (mode == TRIANGLES_ONLY and not obstacle.is_triangle):
            continue
        if obstacle.is_triangle:
            gap = gap_on(witness_slab(near, obstacle), sweep.start)
            if (gap.size >= -TOUCH) & (not _precedes(_closing_time(gap, sweep), index, first.time, found)):
                continue
        stop = _stop_for(near, obstacle, sweep)
        if _precedes(stop.time, index, first.time, found) and not _passes(near, obstacle, sweep, stop, mode):
            first, found = stop, index
            path = swept(shifted(near.body, sweep.start), sweep.motion * min(stop.time + LATER, 1.0))
    if found < 0:
        return CLEAR
    near.last_hit = found
    return ObstacleHit(first.time, _normal_at(near, near.obstacles[found], sweep, first), found)


@inline
def _precedes(time: float, index: int, other_time: float, other_index: int) -> bool:
    return (time < other_time) | ((time == other_time) & (index < other_index))


@inline
def _passes(near: Nearby, obstacle: Obstacle, sweep: _Sweep, stop: _StopTime, mode: int) -> bool:
    """Whether the body goes through an obstacle that would stop it."""
    if mode == LEAVING and widest_gap(near, obstacle, ZERO).size < -TOUCH / 2:
        return True
    if not (obstacle.is_triangle and obstacle.one_way):
        return False
    depth = min(widest_gap(near, obstacle, sweep.start).size, 0.0)
    return lets_through(near, obstacle, Gap(depth, _normal_at(near, obstacle, sweep, stop), 0.0))


@inline
def _closing_time(gap: Gap, sweep: _Sweep) -> float:
    """When a gap that separates is down to the skin, or infinity."""
    rate, skin = dot(gap.normal, sweep.motion), gap.skin * sweep.skin_share
    stays_clear = (rate >= -sweep.parallel) | (gap.size + rate >= skin / 2)
    return math.inf if stays_clear else max(0.0, (gap.size - skin) / -rate)


@inline
def _slabs_of(near: Nearby, obstacle: Obstacle) -> Table[Slab]:
    first, end = all_slabs(near, obstacle)
    return near.slabs.part(first, end - first)


@inline
def _stop_for(near: Nearby, obstacle: Obstacle, sweep: _Sweep) -> _StopTime:
    slabs = _slabs_of(near, obstacle)
    at_start = apart = separating(slabs, sweep.start)
    if apart == 0:  # the overlap may not deepen
        deepens = dot(widest_gap(near, obstacle, sweep.start).normal, sweep.motion) < -sweep.parallel
        return _StopTime(0.0, 0) if deepens else _NEVER
    time, last = 0.0, lowest_bit(apart)
    while apart:
        closing = _closing_time(gap_on(slabs[lowest_bit(apart)], sweep.start), sweep)
        time, last = max(time, closing), lowest_bit(apart) if closing > time else last
        apart &= apart - 1
    obstacle.witness = obstacle.first_slab + last
    if not 0.0 < time < math.inf:
        return _StopTime(time, at_start)
    # The body misses if by then it has left on another axis.
    place = sweep.start + sweep.motion * time
    at_stop = apart = separating(slabs, place)
    while apart:
        if dot(gap_on(slabs[lowest_bit(apart)], place).normal, sweep.motion) > 0.0:
            return _NEVER
        apart &= apart - 1
    return _StopTime(time, at_stop)


@inline
def _normal_at(near: Nearby, obstacle: Obstacle, sweep: _Sweep, stop: _StopTime) -> Vec3:
    """Of the axes that separate at the stop, the one that opposes the motion least.

    Any other could belong to an edge inside a flat surface, and would snag a body that slides over it.
    """
    slabs = _slabs_of(near, obstacle)
    place = sweep.start + sweep.motion * stop.time
    apart = stop.apart
    normal = ZERO
    mildest = -math.inf
    while apart:
        gap = gap_on(slabs[lowest_bit(apart)], place)
        apart &= apart - 1
        rate = dot(gap.normal, sweep.motion)
        if mildest < rate < -sweep.parallel:
            normal = gap.normal
            mildest = rate
    return (normal if mildest > -math.inf else widest_gap(near, obstacle, place).normal) + ZERO
