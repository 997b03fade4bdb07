"""Questions from outside the crowd: what overlaps a shape, and what a moving shape meets first."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.tolerances import OVERLAP, SKIN
from voxelcollide.kernels.core.vector import ZERO, Vec3, grown, middle, touches
from voxelcollide.kernels.entities.crowd import NONE, Crowd, bounds_of, collider_of, has_collider
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.convex.cast import MISS, TimeOfImpact, cast
from voxelcollide.kernels.geometry.convex.contact import overlap_exceeds
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.runtime import Table, inline, kernel


@inline
def _is_wanted(crowd: Crowd, row: int, mask: int, excluded: Table[int]) -> bool:
    wanted = crowd.filters[row].layer & mask != 0
    for entity in excluded:
        wanted &= entity != crowd.ids[row]
    return wanted


@kernel
def find_overlapping(crowd: Crowd, shape: Convex, mask: int, excluded: Table[int], found: Table[int]) -> int:
    count = 0
    for row in range(crowd.count):
        is_near = has_collider(crowd, row) and touches(bounds_of(crowd, row), shape.bounds)
        if is_near and _is_wanted(crowd, row, mask, excluded):
            found[count] = crowd.ids[row]
            count += overlap_exceeds(shape, ZERO, collider_of(crowd, row), crowd.positions[row], OVERLAP)
    return count


@kernel
def find_first(crowd: Crowd, shape: Convex, motion: Vec3, mask: int, excluded: Table[int]) -> tuple[int, TimeOfImpact]:
    """The id of the first entity that the shape meets, or NONE. The lower id wins a tie."""
    reach = grown(shape.bounds, SKIN)
    path = bvh.swept_box(middle(reach), motion, (reach.high - reach.low) * 0.5)
    best = MISS
    entity = NONE
    for row in range(crowd.count):
        is_near = has_collider(crowd, row) and bvh.entry_time(path, bounds_of(crowd, row), 1.0) < math.inf
        if is_near and _is_wanted(crowd, row, mask, excluded):
            impact = cast(shape, ZERO, motion, collider_of(crowd, row), crowd.positions[row], OVERLAP)
            if impact.fraction < best.fraction:
                best = impact
                entity = crowd.ids[row]
    return entity, best
