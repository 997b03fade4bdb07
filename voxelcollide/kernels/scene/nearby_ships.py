"""Adding the blocks of a ship to the obstacles around a body.

The query moves into the ship's coordinates and gathers there as in any world. Then only what it found is turned back.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.core.rotation import (
    IDENTITY,
    Basis,
    half_axes_of,
    inverse,
    keeps_boxes_aligned,
    same_basis,
    turned_bounds,
    turned_triangle,
)
from voxelcollide.kernels.core.tolerances import TOUCH
from voxelcollide.kernels.core.vector import Box, grown, intersection, shifted, touches, triangle_bounds
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.filters import FIRM_POWDER, NO_IDS, NO_POSES, QueryFilter, of_query
from voxelcollide.kernels.scene.nearby import Nearby, is_underfoot
from voxelcollide.kernels.scene.nearby_blocks import gather_blocks
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, SolidPose, Source
from voxelcollide.kernels.scene.ships import mask_aboard, own_point


@inline
def filter_aboard(base: QueryFilter, one_way_depth: float) -> QueryFilter:
    """What a query sees of a ship's blocks. Their liquids are dry."""
    layers = of_query(mask_aboard(base.layers.world_mask))
    return QueryFilter(layers, NO_IDS, one_way_depth, NO_SOLID, NO_POSES, base.picks_passable, False, base.powder)


@helper
def gather_ship(near: Nearby, blocks: Scene, pose: SolidPose, part: Box) -> None:
    """Only what touches `part`, a box in the ship's own coordinates."""
    scene, origin, region, query_filter = near.scene, near.origin, near.region, near.filter
    is_turned, own_origin = not same_basis(pose.basis, IDENTITY), own_point(pose, origin)
    own_region = grown(turned_bounds(inverse(pose.basis), region), TOUCH) if is_turned else region
    if not touches(own_region, shifted(part, -own_origin)):
        return
    first, triangle_count = len(near.obstacles), near.triangle_count
    near.scene, near.origin, near.region = blocks, own_origin, intersection(own_region, shifted(part, -own_origin))
    near.filter = filter_aboard(query_filter, math.inf if is_turned else query_filter.one_way_depth)
    gather_blocks(near)
    near.scene, near.origin, near.region, near.filter = scene, origin, region, query_filter
    for index in range(first, len(near.obstacles)):
        source = near.obstacles[index].source
        near.obstacles[index].source = Source(source.cell, source.block, pose.id)
    if is_turned:
        near.triangle_count = triangle_count
        _turn_back(near, blocks, pose.basis, first)


@inline
def _turn_back(near: Nearby, blocks: Scene, basis: Basis, first: int) -> None:
    """Turn the obstacles from `first` on into the world, and drop those that are out of reach there."""
    kept, is_oblique = first, not keeps_boxes_aligned(basis)
    for index in range(first, len(near.obstacles)):
        own = near.obstacles[index]
        source, is_box = own.source, not own.is_triangle
        kind = blocks.kinds[source.block]
        one_way = is_box and (kind.one_way or (kind.powder and near.filter.powder == FIRM_POWDER))
        shape = half_axes_of(basis, own.bounds) if is_box else turned_triangle(basis, own.triangle)
        bounds = turned_bounds(basis, own.bounds) if is_box else triangle_bounds(shape)
        is_general = is_oblique or not is_box
        is_met = not one_way or (near.filter.one_way_depth >= 0.0 if is_general else is_underfoot(near, bounds))
        if is_met and touches(bounds, near.region):
            obstacle = near.obstacles[kept]
            obstacle.bounds, obstacle.source, obstacle.is_triangle = bounds, source, is_general
            obstacle.triangle, obstacle.is_turned_box, obstacle.one_way = shape, is_box, one_way
            near.triangle_count += is_general
            kept += 1
    near.obstacles.truncate(kept)
