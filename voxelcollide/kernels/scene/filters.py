"""What a query sees of the world."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import SUPPORT_PROBE
from voxelcollide.kernels.runtime import Table, inline
from voxelcollide.kernels.scene.records import NO_SOLID, SolidPose

# Soft powder snow lets a body through. Firm holds one in boots from above. Packed is a lower box, met after a fall.
SOFT_POWDER, FIRM_POWDER, PACKED_POWDER = range(3)


class QueryFilter(NamedTuple):
    """A value that is given when a query begins, and holds until the next begins."""

    mask: int  # of the layers that it meets
    excluded: Table[int]  # the ids of solids that it ignores
    one_way_depth: float  # a one-way surface holds a body whose feet start no deeper than this under it
    only_solid: int  # if set, nothing else is seen
    poses: Table[SolidPose]  # by ascending id: where some solids are, in place of where the scene has them
    picks_passable: bool  # these two make such blocks count as cubes, for rays
    picks_liquids: bool
    powder: int


NO_IDS = Table(int)
NO_POSES = Table(SolidPose)


@inline
def seeing(mask: int, excluded: Table[int]) -> QueryFilter:
    return QueryFilter(mask, excluded, SUPPORT_PROBE, NO_SOLID, NO_POSES, False, False, SOFT_POWDER)


@inline
def with_one_way_depth(base: QueryFilter, depth: float) -> QueryFilter:
    return QueryFilter(base.mask, base.excluded, depth, base.only_solid, base.poses, False, False, base.powder)


@inline
def with_poses(base: QueryFilter, poses: Table[SolidPose], only_solid: int) -> QueryFilter:
    return QueryFilter(base.mask, base.excluded, base.one_way_depth, only_solid, poses, False, False, base.powder)


@inline
def with_powder(base: QueryFilter, powder: int) -> QueryFilter:
    return QueryFilter(base.mask, base.excluded, base.one_way_depth, base.only_solid, base.poses, False, False, powder)


@inline
def sees_solid(query_filter: QueryFilter, solid_id: int, layer: int) -> bool:
    only = query_filter.only_solid
    is_seen = layer & query_filter.mask != 0 and (only == NO_SOLID) | (only == solid_id)
    for excluded in query_filter.excluded:
        is_seen &= excluded != solid_id
    return is_seen
