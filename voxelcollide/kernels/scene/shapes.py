"""Whether any convex shape overlaps the world, and what it meets first on a straight path."""

from __future__ import annotations

import math
from typing import Annotated

from voxelcollide.kernels.core.tolerances import LEG, OVERLAP, PROGRESS, SKIN, SUPPORT_PROBE
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Cell,
    Vec3,
    along,
    is_zero,
    length,
    shifted,
    swept,
    touches,
    within,
)
from voxelcollide.kernels.geometry.convex.cast import MISS, TimeOfImpact, cast
from voxelcollide.kernels.geometry.convex.contact import overlap_exceeds
from voxelcollide.kernels.geometry.convex.shape import HULL, Convex, are_boxes, set_box
from voxelcollide.kernels.runtime import Record, Table, helper, inline, local
from voxelcollide.kernels.scene.filters import Layers, QueryFilter, meeting, seeing, with_one_way_depth
from voxelcollide.kernels.scene.gathering import FIRST_PIECE, NO_PIECE, ensure_gathered, gather_piece
from voxelcollide.kernels.scene.land import touches_unloaded
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle, begin_query, clear_obstacles
from voxelcollide.kernels.scene.nearby_blocks import add_unloaded
from voxelcollide.kernels.scene.queries import LARGE_QUERY, NO_HIT, HitRow, hit_in, sweep
from voxelcollide.kernels.scene.records import CHUNK_SIZE, Scene, cell_of, chunk_key, corner_of


class Corners(Record):
    points: Annotated[Table[Vec3], 8]


@inline
def _is_box(shape: Convex) -> bool:
    """A point counts as a box: swept as a ray, it would not know which side of a triangle it had landed on."""
    return is_zero(shape.bounds.high - shape.bounds.low) or are_boxes(shape, shape)


@helper
def shape_of(obstacle: Obstacle, target: Convex, corners: Table[Vec3]) -> None:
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
    flat = _flat_axes(swept(shape.bounds, motion))
    last = _sweep_convex(near, shape, position + _nudge(flat, 0), motion, query_filter)
    point = last.point - _nudge(flat, 0)
    for sides in range(1, 8):
        if sides & flat == sides and last.fraction < math.inf:
            hit = _sweep_convex(near, shape, position + _nudge(flat, sides), motion, query_filter)
            if hit.distance > last.distance + PROGRESS:
                last, point = hit, hit.point - _nudge(flat, sides)
    return (
        last
        if last.fraction == math.inf
        else hit_in(near.scene, last.fraction, last.distance, point, last.normal, last.source)
    )


@inline
def _flat_axes(box: Box) -> int:
    """A bit for each axis on which it has no thickness.

    In the seam between two blocks, such a shape only grazes each. So it is tried a hair to either side, and meets the
    world only if it does on both.
    """
    size = box.high - box.low
    return int(size.x <= SKIN) | int(size.y <= SKIN) << 1 | int(size.z <= SKIN) << 2


@helper
def _nudge(flat: int, sides: int) -> Vec3:
    """To the negative side on the axes in `sides`. The amounts differ, to leave the diagonals of a mesh too."""
    nudge = ZERO
    for axis in range(3):
        if flat >> axis & 1:
            nudge += along(axis, SKIN * (2 + axis) * (-1 if sides >> axis & 1 else 1))
    return nudge


@helper
def _sweep_convex(near: Nearby, shape: Convex, position: Vec3, motion: Vec3, query_filter: QueryFilter) -> HitRow:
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
                    best = hit_in(
                        near.scene, impact.fraction, distance, position + impact.point, impact.normal, obstacle.source
                    )
        if best.fraction <= (leg + 1) / legs:
            break
    return best


@helper
def _impact_on(shape: Convex, motion: Vec3, obstacle: Obstacle) -> TimeOfImpact:
    target = local(Convex)
    shape_of(obstacle, target, local(Corners).points)
    impact = cast(shape, ZERO, motion, target, ZERO, OVERLAP)
    if obstacle.is_triangle and obstacle.one_way:
        is_inside = impact.fraction == 0.0 and overlap_exceeds(shape, ZERO, target, ZERO, SUPPORT_PROBE)
        return MISS if is_inside or impact.normal.y <= SKIN else impact
    return impact


@helper
def sweep_world(scene: Scene, layers: Layers, excluded: Table[int], shape: Convex, motion: Vec3) -> HitRow:
    near = local(Nearby)
    near.scene = scene
    return sweep_shape(near, shape, ZERO, motion, meeting(layers, excluded))


@helper
def overlap_world(scene: Scene, mask: int, excluded: Table[int], shape: Convex) -> bool:
    """One-way surfaces overlap nothing."""
    near = local(Nearby)
    near.scene = scene
    flat = _flat_axes(shape.bounds)
    for sides in range(8):
        if sides & flat == sides:
            begin_query(near, _nudge(flat, sides), shape.bounds, with_one_way_depth(seeing(mask, excluded), -math.inf))
            if not _overlaps_world(near, shape):
                return False
    return True


@helper
def _overlaps_world(near: Nearby, shape: Convex) -> bool:
    """A large shape is tested against one chunk at a time."""
    if within(shape.bounds.high - shape.bounds.low, LARGE_QUERY):
        ensure_gathered(near, shape.bounds)
        return overlaps_any(near, shape)
    bounds = shifted(shape.bounds, near.origin)
    if _overlaps_unloaded(near, shape, chunk_key(cell_of(bounds.low)), chunk_key(cell_of(bounds.high))):
        return True
    piece = FIRST_PIECE
    while piece.chunk != NO_PIECE.chunk:
        piece = gather_piece(near, piece)
        if overlaps_any(near, shape):
            return True
    return False


@helper
def _overlaps_unloaded(near: Nearby, shape: Convex, first: Cell, last: Cell) -> bool:
    """By halving a range of columns, since it may hold billions."""
    if not touches_unloaded(near.scene, Box(corner_of(first) * CHUNK_SIZE, corner_of(last) * CHUNK_SIZE)):
        return False
    clear_obstacles(near, shape.bounds)
    add_unloaded(near, first, last)
    is_met = overlaps_any(near, shape)
    if not is_met or (first.x == last.x and first.z == last.z):
        return is_met
    x, z = (first.x + last.x) // 2, (first.z + last.z) // 2
    is_wide = last.x - first.x >= last.z - first.z
    end = Cell(x, 0, last.z) if is_wide else Cell(last.x, 0, z)
    start = Cell(x + 1, 0, first.z) if is_wide else Cell(first.x, 0, z + 1)
    return _overlaps_unloaded(near, shape, first, end) or _overlaps_unloaded(near, shape, start, last)


@helper
def overlaps_any(near: Nearby, shape: Convex) -> bool:
    target, corners = local(Convex), local(Corners).points
    for obstacle in near.obstacles:
        if touches(shape.bounds, obstacle.bounds):
            shape_of(obstacle, target, corners)
            if overlap_exceeds(shape, ZERO, target, ZERO, OVERLAP):
                return True
    return False
