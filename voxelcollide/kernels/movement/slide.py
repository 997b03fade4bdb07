"""Collide and slide, as in Quake's `PM_SlideMove`, split into a vertical sweep and a horizontal one.

A sweep casts the body, remembers the plane that it hit, and goes on in the direction nearest to the wanted one that
leads into none of the remembered planes. It works on triangles and boxes together, and never ends in overlap.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import PARALLEL, PROGRESS
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Vec3,
    cross,
    dot,
    horizontal,
    is_zero,
    length,
    normalized,
    onto_plane,
    with_y,
)
from voxelcollide.kernels.movement.mover import MAX_PLANES, Mover, record_contact
from voxelcollide.kernels.runtime import Table, helper, inline
from voxelcollide.kernels.scene.cast import KEEP_SKIN, ObstacleHit, cast
from voxelcollide.kernels.scene.records import NO_SOURCE, Source

# A slide over a finely divided surface meets a new plane at every triangle, so its casts grow with its length.
BASE_CASTS = 32
CASTS_PER_BLOCK = 16
# A floor and a ceiling that are closer to parallel than this do not close in.
NO_WEDGE = 1e-12


class VerticalSweep(NamedTuple):
    """The end of a vertical sweep, up or down."""

    at: Vec3
    stopped: bool  # by the ground, or by a ceiling
    normal: Vec3  # of what stopped it; else of the last steep face that it slid on, if any
    on_triangle: bool
    source: Source


@inline
def _cast_limit(distance: float) -> int:
    return BASE_CASTS + int(CASTS_PER_BLOCK * distance)


@helper
def _remember(mover: Mover, impact: ObstacleHit, at: Vec3, motion: Vec3) -> None:
    if mover.records_contacts:
        record_contact(mover, mover.obstacles[impact.obstacle], at, impact.normal)
    if length(motion) * impact.fraction > PROGRESS:
        mover.plane_count = 0
    mover.planes[mover.plane_count] = impact.normal
    mover.plane_count += 1


@helper
def _better(best: Vec3, candidate: Vec3, planes: Table[Vec3]) -> Vec3:
    """The candidate, if it is longer than the best so far and leads into no plane."""
    if dot(candidate, candidate) <= dot(best, best):
        return best
    for normal in planes:
        if dot(candidate, normal) < -PARALLEL / 16:
            return best
    return candidate


@helper
def _along_planes(heading: Vec3, planes: Table[Vec3]) -> Vec3:
    """The longest of a unit heading, its projections on the planes, and zero, that all planes allow."""
    best = _better(ZERO, heading, planes)
    for normal in planes:
        best = _better(best, onto_plane(heading, normal), planes)
    return best


@helper
def _along_planes_or_creases(heading: Vec3, planes: Table[Vec3]) -> Vec3:
    best = _along_planes(heading, planes)
    for index in range(len(planes)):
        for other in planes.part(0, index):
            crease = normalized(cross(planes[index], other))
            best = _better(best, crease * dot(heading, crease), planes)
    return best


@helper
def sweep_vertically(mover: Mover, at: Vec3, distance: float) -> VerticalSweep:
    """Fall or rise. A gentle plane stops the body without drift; it slides along steep ones until they hold it."""
    heading = UP if distance > 0.0 else -UP
    remaining = abs(distance)
    course = heading
    drop = VerticalSweep(at, False, ZERO, False, NO_SOURCE)
    mover.plane_count = 0
    for _ in range(_cast_limit(remaining)):
        motion = course * remaining
        impact = cast(mover, at, motion, KEEP_SKIN)
        at += motion * impact.fraction
        if impact.obstacle < 0:
            break
        obstacle = mover.obstacles[impact.obstacle]
        drop = VerticalSweep(at, False, impact.normal, obstacle.is_triangle, obstacle.source)
        _remember(mover, impact, at, motion)
        if -dot(impact.normal, heading) >= mover.settings.min_ground_y:
            return VerticalSweep(at, True, impact.normal, drop.on_triangle, drop.source)
        planes = mover.planes.part(0, mover.plane_count)
        course = _along_planes_or_creases(heading, planes)
        remaining *= 1.0 - impact.fraction
        is_gentle = length(horizontal(course)) >= mover.settings.min_ground_y * length(course)
        if is_gentle or dot(course, heading) < PARALLEL or len(planes) == MAX_PLANES:
            return VerticalSweep(at, True, _mean_normal(planes, heading), drop.on_triangle, drop.source)
    return VerticalSweep(at, False, drop.normal, drop.on_triangle, drop.source)


@helper
def _mean_normal(planes: Table[Vec3], heading: Vec3) -> Vec3:
    total = ZERO
    for normal in planes:
        total += normal
    return normalized(total) if dot(total, heading) < 0.0 else ZERO - heading


@helper
def sweep_horizontally(mover: Mover, at: Vec3, wish: Vec3) -> Vec3:
    """Walk: along walls and steep faces, up gentle floors and down gentle ceilings at full horizontal speed."""
    remaining = length(wish)
    if remaining == 0.0:
        return at
    heading = wish / remaining
    motion = wish
    mover.plane_count = 0
    for _ in range(_cast_limit(remaining)):
        impact = cast(mover, at, motion, KEEP_SKIN)
        at += motion * impact.fraction
        if impact.obstacle < 0:
            break
        _remember(mover, impact, at, motion)
        if mover.plane_count == MAX_PLANES:
            break
        remaining *= 1.0 - impact.fraction
        course = _along_planes(heading, _walls(mover))
        if is_zero(course) and mover.plane_count > 1:
            course = _past_inner_edge(mover, at, heading, remaining)
        motion = _over_slopes(mover, course) * remaining
    return at


@helper
def _past_inner_edge(mover: Mover, at: Vec3, heading: Vec3, remaining: float) -> Vec3:
    """The way along the last plane alone, if that is open. Otherwise zero.

    A body whose corner lies exactly on an edge inside a wall can take that edge for a second wall.
    """
    normal = mover.planes[mover.plane_count - 1]
    course = onto_plane(heading, normal)
    if (
        normal.y != 0.0
        or length(course) * remaining * cast(mover, at, course * remaining, KEEP_SKIN).fraction <= PROGRESS
    ):
        return ZERO
    mover.planes[0] = normal
    mover.plane_count = 1
    return course


@helper
def _walls(mover: Mover) -> Table[Vec3]:
    """The upright walls that the remembered planes amount to."""
    planes = mover.planes.part(0, mover.plane_count)
    gentle = mover.settings.min_ground_y
    count = 0
    for floor in planes:
        if abs(floor.y) < gentle:
            mover.walls[count] = normalized(horizontal(floor))
            count += 1
        for ceiling in planes:
            # Where a floor and a ceiling close in on the body, the line on which they wedge it is a wall too.
            if floor.y > 0.0 > ceiling.y and max(floor.y, -ceiling.y) >= gentle:
                wedge = horizontal(ceiling * floor.y - floor * ceiling.y)
                if length(wedge) > NO_WEDGE:
                    mover.walls[count] = normalized(wedge)
                    count += 1
    return mover.walls.part(0, count)


@helper
def _over_slopes(mover: Mover, course: Vec3) -> Vec3:
    """Add the rise that gentle floors need, or the dip that gentle ceilings need."""
    lowest, highest = -math.inf, math.inf
    for normal in mover.planes.part(0, mover.plane_count):
        if normal.y >= mover.settings.min_ground_y:
            lowest = max(lowest, -dot(normal, course) / normal.y)
        elif -normal.y >= mover.settings.min_ground_y:
            highest = min(highest, -dot(normal, course) / normal.y)
    return with_y(course, max(lowest, min(highest, 0.0)))
