"""What a query sees of the world."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import ALL_LAYERS, SUPPORT_PROBE
from voxelcollide.kernels.runtime import Table, inline
from voxelcollide.kernels.scene.records import NO_SOLID, SolidPose, SolidRow

# Soft powder snow lets a body through. Firm holds one in boots from above. Packed is a lower box, met after a fall.
SOFT_POWDER, FIRM_POWDER, PACKED_POWDER = range(3)


# The layer of a query that is no entity. The solid of every entity accepts it.
OUTSIDER = ALL_LAYERS + 1


class Layers(NamedTuple):
    """An entity meets the solid of another by the rule for entities, and all else in the world by `world_mask`."""

    layer: int
    mask: int
    world_mask: int


NO_ENTITY = Layers(OUTSIDER, ALL_LAYERS, ALL_LAYERS)


class QueryFilter(NamedTuple):
    """A value that is given when a query begins, and holds until the next begins."""

    layers: Layers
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
def of_query(mask: int) -> Layers:
    return Layers(OUTSIDER, mask, mask)


@inline
def seeing(mask: int, excluded: Table[int]) -> QueryFilter:
    return meeting(of_query(mask), excluded)


@inline
def meeting(layers: Layers, excluded: Table[int]) -> QueryFilter:
    return QueryFilter(layers, excluded, SUPPORT_PROBE, NO_SOLID, NO_POSES, False, False, SOFT_POWDER)


@inline
def with_one_way_depth(base: QueryFilter, depth: float) -> QueryFilter:
    return QueryFilter(base.layers, base.excluded, depth, base.only_solid, base.poses, False, False, base.powder)


@inline
def with_poses(base: QueryFilter, poses: Table[SolidPose], only_solid: int) -> QueryFilter:
    return QueryFilter(base.layers, base.excluded, base.one_way_depth, only_solid, poses, False, False, base.powder)


@inline
def with_powder(base: QueryFilter, powder: int) -> QueryFilter:
    return QueryFilter(
        base.layers, base.excluded, base.one_way_depth, base.only_solid, base.poses, False, False, powder
    )


@inline
def with_excluded(base: QueryFilter, excluded: Table[int]) -> QueryFilter:
    return QueryFilter(
        base.layers, excluded, base.one_way_depth, base.only_solid, base.poses, False, False, base.powder
    )


@inline
def with_passable(base: QueryFilter, picks: bool) -> QueryFilter:
    return QueryFilter(
        base.layers, base.excluded, base.one_way_depth, base.only_solid, base.poses, picks, False, base.powder
    )


@inline
def sees_solid(query_filter: QueryFilter, solid_id: int, solid: SolidRow) -> bool:
    only, layers = query_filter.only_solid, query_filter.layers
    is_seen = solid.layer & layers.world_mask != 0
    if solid.is_driven:
        is_seen = (solid.layer & layers.mask != 0) & (layers.layer & (solid.mask | OUTSIDER) != 0)
    is_seen &= (only == NO_SOLID) | (only == solid_id)
    for excluded in query_filter.excluded:
        is_seen &= excluded != solid_id
    return is_seen
