"""Whether a box overlaps the world, and what it meets first on a straight path."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.arguments import Mask
from voxelcollide.kernels.core.rotation import to_local
from voxelcollide.kernels.core.tolerances import MAX_BODY_SIZE, OVERLAP, SKIN, TOUCH
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Cell,
    Vec3,
    absolute,
    dot,
    grown,
    length,
    maximum,
    middle,
    with_y,
    within,
)
from voxelcollide.kernels.geometry.rays import greatest_unit
from voxelcollide.kernels.runtime import Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.cast import FLUSH, cast
from voxelcollide.kernels.scene.contacts import contact_point
from voxelcollide.kernels.scene.filters import QueryFilter, seeing
from voxelcollide.kernels.scene.gathering import FIRST_PIECE, NO_PIECE, gather_piece
from voxelcollide.kernels.scene.land import touches_unloaded
from voxelcollide.kernels.scene.nearby import Nearby, begin_query
from voxelcollide.kernels.scene.records import AIR, NO_CELL, NO_SOLID, NO_SOURCE, Scene, Source, cell_of, find_pose
from voxelcollide.kernels.scene.separating_axes import overlap_at, tightest_gap

# A box with no thickness would slip through the seam between two blocks, so a sweep gives it this half-size.
THINNEST = 1.5 * TOUCH
# What is wider may span more chunks than exist.
LARGE_QUERY = MAX_BODY_SIZE / 4


class HitRow(NamedTuple):
    distance: float  # infinity for a miss
    fraction: float
    point: Vec3
    normal: Vec3
    adjacent_cell: Cell
    source: Source


NO_HIT = HitRow(math.inf, math.inf, ZERO, ZERO, NO_CELL, NO_SOURCE)


@inline
def hit_of(fraction: float, distance: float, point: Vec3, normal: Vec3, source: Source) -> HitRow:
    adjacent = cell_of(point + normal * (4 * SKIN)) if source.block == AIR else _cell_before(source.cell, normal)
    return HitRow(distance, fraction, point, normal + ZERO, adjacent, source)


@inline
def _cell_before(cell: Cell, normal: Vec3) -> Cell:
    axis = greatest_unit(absolute(normal))
    step = cell_of(axis * (2 * (dot(normal, axis) > 0.0) - 1))
    return Cell(cell.x + step.x, cell.y + step.y, cell.z + step.z)


@inline
def hit_in(scene: Scene, fraction: float, distance: float, point: Vec3, normal: Vec3, source: Source) -> HitRow:
    """`hit_of` for what may be a ship, whose cells are its own."""
    if source.solid == NO_SOLID or source.block == AIR:
        return hit_of(fraction, distance, point, normal, source)
    own_normal = to_local(scene.poses[find_pose(scene.poses, source.solid)].basis, normal)
    return HitRow(distance, fraction, point, normal + ZERO, _cell_before(source.cell, own_normal), source)


@helper
def begin_box_query(near: Nearby, box: Box, least_half: float, query_filter: QueryFilter) -> None:
    half = maximum((box.high - box.low) * 0.5, Vec3(least_half, least_half, least_half))
    feet = with_y(middle(box), min(box.low.y, middle(box).y - least_half))
    begin_query(near, feet, Box(with_y(-half, 0.0), with_y(half, 2 * half.y)), query_filter)


@helper
def _overlaps(near: Nearby, box: Box, query_filter: QueryFilter) -> bool:
    begin_box_query(near, box, 0.0, query_filter)
    is_small = within(box.high - box.low, LARGE_QUERY)
    return overlap_at(near, ZERO) > OVERLAP if is_small else _large_box_overlaps(near, box)


@helper
def overlap_one(scene: Scene, mask: int, excluded: Table[int], box: Box) -> bool:
    near = local(Nearby)
    near.scene = scene
    return _overlaps(near, box, seeing(mask, excluded))


@kernel
def overlap_all(
    scene: Scene, mask: Mask, excluded: Table[int], lows: Table[Vec3], highs: Table[Vec3], results: Table[bool]
) -> None:
    near = local(Nearby)
    near.scene = scene
    for index in range(len(lows)):
        results[index] = _overlaps(near, Box(lows[index], highs[index]), seeing(mask, excluded))


@helper
def _large_box_overlaps(near: Nearby, box: Box) -> bool:
    size = box.high - box.low
    if touches_unloaded(near.scene, grown(box, -min(OVERLAP, size.x / 2, size.z / 2))):
        return True
    piece = FIRST_PIECE
    while piece.chunk != NO_PIECE.chunk:
        piece = gather_piece(near, piece)
        if overlap_at(near, ZERO) > OVERLAP:
            return True
    return False


@helper
def sweep(near: Nearby, box: Box, motion: Vec3, query_filter: QueryFilter) -> HitRow:
    begin_box_query(near, box, THINNEST, query_filter)
    gap, obstacle = tightest_gap(near, ZERO)
    fraction = 0.0
    normal = gap.normal
    if gap.size >= -OVERLAP:
        fraction, normal, obstacle = cast(near, ZERO, motion, FLUSH)
    if obstacle < 0:
        return NO_HIT
    point = contact_point(near, near.obstacles[obstacle], motion * fraction)
    return hit_in(near.scene, fraction, fraction * length(motion), point, normal, near.obstacles[obstacle].source)


@helper
def sweep_one(scene: Scene, mask: int, excluded: Table[int], box: Box, motion: Vec3) -> HitRow:
    near = local(Nearby)
    near.scene = scene
    return sweep(near, box, motion, seeing(mask, excluded))


@kernel
def sweep_all(
    scene: Scene,
    mask: Mask,
    excluded: Table[int],
    lows: Table[Vec3],
    highs: Table[Vec3],
    motions: Table[Vec3],
    hits: Table[HitRow],
) -> None:
    near = local(Nearby)
    near.scene = scene
    for index in range(len(lows)):
        hits[index] = sweep(near, Box(lows[index], highs[index]), motions[index], seeing(mask, excluded))
