"""A sphere among rotated boxes: iterative depenetration, and collide-and-slide.

Depenetration pushes the sphere out of one box at a time, and may leave it in overlap if it is wedged. Sliding casts the
sphere, stops at the first contact, and projects the remaining motion onto the contact planes, so it never tunnels.
"""

from __future__ import annotations

import math
from typing import Annotated

from voxelcollide.kernels.core.rotation import to_local, to_world
from voxelcollide.kernels.core.tolerances import OVERLAP, PARALLEL, PROGRESS
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Vec3,
    along,
    clamped,
    cross,
    dot,
    is_zero,
    length,
    normalized,
    onto_plane,
)
from voxelcollide.kernels.geometry.convex.cast import MISS, TimeOfImpact, cast
from voxelcollide.kernels.geometry.convex.closed_forms import closed_form
from voxelcollide.kernels.geometry.convex.pair import Pair, place
from voxelcollide.kernels.geometry.convex.shape import Convex, set_sphere
from voxelcollide.kernels.runtime import Record, Table, helper, inline, kernel, local

MAX_SLIDES = 32
PASSES_BEFORE_SLIDING = 8


class _Walls(Record):
    normals: Annotated[Table[Vec3], MAX_SLIDES]


@helper
def _push(sphere: Convex, center: Vec3, box: Convex, flat_axis: int) -> Vec3:
    """The move that takes the sphere out of one box. With `flat_axis`, it is found in 2D, ignoring that axis."""
    pair = local(Pair)
    place(pair, sphere, center, box, ZERO)
    found = closed_form(pair)
    if found.gap >= sphere.radius - pair.slack:
        return ZERO
    if flat_axis < 0:
        return found.normal * (sphere.radius - found.gap)
    inside = to_local(box.basis, pair.offset)
    apart = onto_plane(inside - clamped(inside, Box(-box.half, box.half)), along(flat_axis, 1.0))
    # A center on the rectangle's outline counts as inside, whichever side rounding puts it.
    if length(apart) <= pair.slack:
        return ZERO
    return to_world(box.basis, apart * (sphere.radius / length(apart) - 1.0))


@helper
def _resolved(sphere: Convex, center: Vec3, boxes: Table[Convex], planar: bool, passes: int) -> Vec3:
    for _ in range(passes):
        moved = False
        for plane in range(3 if planar else 1):
            for box in boxes:
                # The planes XY, XZ and ZY are those seen along Z, Y and X.
                push = _push(sphere, center, box, 2 - plane if planar else -1)
                center += push
                moved |= not is_zero(push)
        if not moved:
            break
    return center


@kernel
def resolve(center: Vec3, radius: float, boxes: Table[Convex], planar: bool, passes: int) -> Vec3:
    sphere = local(Convex)
    set_sphere(sphere, ZERO, radius)
    return _resolved(sphere, center, boxes, planar, passes)


@inline
def _runs_into(motion: Vec3, normal: Vec3, wanted: Vec3) -> bool:
    return dot(motion, normal) < -PARALLEL * length(wanted)


@helper
def _nearest_allowed(wanted: Vec3, walls: Table[Vec3]) -> Vec3:
    """The motion most like `wanted` that runs into none of the walls: along one, along the crease of two, or none."""
    best = ZERO
    for first in range(len(walls)):
        for second in range(first + 1):
            crease = normalized(cross(walls[first], walls[second]))
            motion = onto_plane(wanted, walls[first]) if first == second else crease * dot(crease, wanted)
            allowed = dot(motion, motion) > dot(best, best)
            for wall in walls:
                allowed &= not _runs_into(motion, wall, wanted)
            if allowed:
                best = motion
    return best


@inline
def _first_wall(sphere: Convex, center: Vec3, motion: Vec3, wanted: Vec3, boxes: Table[Convex]) -> TimeOfImpact:
    first = MISS
    for box in boxes:
        hit = cast(sphere, center, motion, box, ZERO, OVERLAP)
        # A sphere that is wedged too tightly to be pushed out may still move wherever it gets no deeper.
        if hit.fraction < first.fraction and _runs_into(motion, hit.normal, wanted):
            first = hit
    return first


@kernel
def slide(center: Vec3, radius: float, wanted: Vec3, boxes: Table[Convex]) -> Vec3:
    sphere = local(Convex)
    normals = local(_Walls).normals
    set_sphere(sphere, ZERO, radius)
    center = _resolved(sphere, center, boxes, False, PASSES_BEFORE_SLIDING)
    motion = wanted
    count = 0
    for _ in range(MAX_SLIDES):
        hit = _first_wall(sphere, center, motion, wanted, boxes)
        if hit.fraction == math.inf:
            center += motion
            break
        center += motion * hit.fraction
        if length(motion) * hit.fraction > PROGRESS:
            count = 0
        normals[count] = hit.normal
        count += 1
        wanted *= 1.0 - hit.fraction
        motion = _nearest_allowed(wanted, normals.part(0, count))
        if is_zero(motion):
            break
    return center
