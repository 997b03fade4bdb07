"""Whether any convex shape overlaps the world, and what it meets first on a straight path."""

from __future__ import annotations

import math
from typing import Annotated

from voxelcollide.kernels.core.arguments import Mask, Motion
from voxelcollide.kernels.core.tolerances import LEG, OVERLAP, SKIN, SUPPORT_PROBE
from voxelcollide.kernels.core.vector import ZERO, Vec3, is_zero, length, shifted, swept, touches, within
from voxelcollide.kernels.geometry.convex.cast import MISS, TimeOfImpact, cast
from voxelcollide.kernels.geometry.convex.contact import overlap_exceeds
from voxelcollide.kernels.geometry.convex.shape import HULL, Convex, are_boxes, set_box
from voxelcollide.kernels.runtime import Lazy, Record, Table, helper, inline, local, quick_kernel
from voxelcollide.kernels.scene.filters import Layers, QueryFilter, meeting, seeing, with_one_way_depth
from voxelcollide.kernels.scene.nearby import (
    Nearby,
    Obstacle,
    begin_query,
    clear_obstacles,
    ensure_gathered,
    gather_chunk,
    gather_solids,
)
from voxelcollide.kernels.scene.queries import LARGE_QUERY, NO_HIT, HitRow, hit_of, sweep
from voxelcollide.kernels.scene.records import Scene


class _Corners(Record):
    points: Annotated[Table[Vec3], 8]


@inline
def _is_box(shape: Convex) -> bool:
    """A point counts too. A ray would not know which side of a triangle it had landed on."""
    return is_zero(shape.bounds.high - shape.bounds.low) or are_boxes(shape, shape)


@helper
def _shape_of(obstacle: Obstacle, target: Convex, corners: Table[Vec3]) -> None:
    set_box(target, obstacle.bounds)
    if obstacle.is_triangle and obstacle.is_turned_box:
        a, b, c = obstacle.triangle
        for index in range(8):
            corners[index] = (a if index & 1 else -a) + (b if index & 2 else -b) + (c if index & 4 else -c)
        target.kind = HULL
        target.points = corners
    elif obstacle.is_triangle:
        triangle = obstacle.triangle
        center = target.center
        corners[0], corners[1], corners[2] = triangle.a - center, triangle.b - center, triangle.c - center
        target.kind = HULL
        target.points = corners.part(0, 3)


@helper
def sweep_shape(near: Nearby, shape: Convex, position: Vec3, motion: Vec3, query_filter: QueryFilter) -> HitRow:
    if _is_box(shape):
        return sweep(near, shifted(shape.bounds, position), motion, query_filter)
    begin_query(near, position, shape.bounds, query_filter)
    legs = max(math.ceil(length(motion) / LEG), 1)
    best = NO_HIT
    for leg in range(legs):
        path = swept(shifted(shape.bounds, motion * (leg / legs)), motion / legs)
        ensure_gathered(near, path)
        for obstacle in near.obstacles:
            if touches(path, obstacle.bounds):
                impact = _impact_on(shape, motion, obstacle)
                if impact.fraction < best.fraction:
                    distance = impact.fraction * length(motion)
                    best = hit_of(impact.fraction, distance, position + impact.point, impact.normal, obstacle.source)
        if best.fraction <= (leg + 1) / legs:
            break
    return best


@helper
def _impact_on(shape: Convex, motion: Vec3, obstacle: Obstacle) -> TimeOfImpact:
    target = local(Convex)
    _shape_of(obstacle, target, local(_Corners).points)
    impact = cast(shape, ZERO, motion, target, ZERO, OVERLAP)
    if obstacle.is_triangle and obstacle.one_way:
        is_inside = impact.fraction == 0.0 and overlap_exceeds(shape, ZERO, target, ZERO, SUPPORT_PROBE)
        return MISS if is_inside or impact.normal.y <= SKIN else impact
    return impact


@quick_kernel
def sweep_world(scene: Scene, layers: Layers, excluded: Table[int], shape: Convex, motion: Motion) -> Lazy[HitRow]:
    near = local(Nearby)
    near.scene = scene
    return sweep_shape(near, shape, ZERO, Vec3(*motion), meeting(layers, excluded))


@quick_kernel
def overlap_world(scene: Scene, mask: Mask, excluded: Table[int], shape: Convex) -> bool:
    """One-way surfaces overlap nothing. A large shape is tested against one chunk at a time."""
    near = local(Nearby)
    near.scene = scene
    begin_query(near, ZERO, shape.bounds, with_one_way_depth(seeing(mask, excluded), -math.inf))
    if within(shape.bounds.high - shape.bounds.low, LARGE_QUERY):
        ensure_gathered(near, shape.bounds)
        return _overlaps_any(near, shape)
    for chunk in scene.chunks:
        clear_obstacles(near, shape.bounds)
        gather_chunk(near, chunk, shape.bounds)
        if _overlaps_any(near, shape):
            return True
    clear_obstacles(near, shape.bounds)
    gather_solids(near)
    return _overlaps_any(near, shape)


@helper
def _overlaps_any(near: Nearby, shape: Convex) -> bool:
    target, corners = local(Convex), local(_Corners).points
    for obstacle in near.obstacles:
        _shape_of(obstacle, target, corners)
        if overlap_exceeds(shape, ZERO, target, ZERO, OVERLAP):
            return True
    return False
