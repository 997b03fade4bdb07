"""A crate that slides over level ground drops into a hole that it only just fits, even if no tick ends over it."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.tolerances import PARALLEL, SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import UP, Interval, Vec3, dot, length, shifted, swept
from voxelcollide.kernels.runtime import helper
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle
from voxelcollide.kernels.scene.separating_axes import all_slabs, gap_on


@helper
def far_side_of_hole(near: Nearby, at: Vec3, motion: Vec3) -> float:
    """The share of a level motion at which the body, with nothing under it, reaches ground again; or infinity."""
    lowered = at - UP * SUPPORT_PROBE
    ensure_gathered(near, swept(shifted(near.body, lowered), motion))
    slack, held = TOUCH / 2 / length(motion), 0.0
    while held < 1.0 + slack:
        farthest, far_side = held, math.inf
        for obstacle in near.obstacles:
            if abs(obstacle.bounds.high.y - at.y) < SUPPORT_PROBE:
                enter, leave = _time_over(near, obstacle, lowered, motion)
                if leave > max(held + slack, enter) and enter < held - slack:
                    farthest = max(farthest, leave)
                elif leave > max(held + slack, enter):
                    far_side = min(far_side, enter)
        if farthest == held:
            return max(far_side, 0.0) if far_side < 1.0 else math.inf
        held = farthest
    return math.inf


@helper
def _time_over(near: Nearby, obstacle: Obstacle, at: Vec3, motion: Vec3) -> Interval:
    """When the body overlaps the obstacle. The interval is inverted if it never does."""
    enter, leave = -math.inf, math.inf
    first, end = all_slabs(near, obstacle)
    for slab in near.slabs.part(first, end - first):
        place, rate = dot(slab.normal, at), dot(slab.normal, motion)
        if abs(rate) > PARALLEL:
            low, high = (slab.low - place) / rate, (slab.high - place) / rate
            enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
        elif gap_on(slab, at).size >= -TOUCH:
            return Interval(math.inf, -math.inf)
    return Interval(enter, leave)
