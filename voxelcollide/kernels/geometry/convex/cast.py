"""One shape moving in a straight line against another.

The shape advances to the plane that separates the two, again and again. That is Newton's method on their distance: it
never passes the first contact, lands exactly on flat faces, and closes on curved ones in a few steps.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Vec3,
    along,
    component,
    dot,
    length,
    swept,
)
from voxelcollide.kernels.geometry.convex.closed_forms import closed_form
from voxelcollide.kernels.geometry.convex.contact import deeper_than, depth_inside, separation, signed_contact
from voxelcollide.kernels.geometry.convex.pair import ROUNDING, Pair, has_closed_form, meeting_box, place, tolerance_of
from voxelcollide.kernels.geometry.convex.shape import Convex, are_boxes
from voxelcollide.kernels.runtime import helper, inline, local

# A graze converges slowest, halving its distance to the contact in each step.
MAX_ADVANCES = 64

# Passed as a margin: touching is a hit.
TOUCH_COUNTS = -1.0


class TimeOfImpact(NamedTuple):
    """When `a` meets `b`, in multiples of its motion; b's normal there, and the point on b."""

    fraction: float
    normal: Vec3
    point: Vec3


MISS = TimeOfImpact(math.inf, ZERO, ZERO)


@helper
def _enter_box(box: Box, motion: Vec3, limit: float, slack: float) -> TimeOfImpact:
    """When a point that leaves the origin enters the box, and by which face. The normal is zero if it starts within."""
    enter, normal, earliest, latest = 0.0, ZERO, 0.0, limit
    for axis in range(3):
        speed, low, high = component(motion, axis), component(box.low, axis), component(box.high, axis)
        sign = 1.0 if speed >= 0.0 else -1.0
        if speed < 0.0:
            speed, low, high = -speed, -high, -low
        if high < -slack or low - slack > speed * limit:
            return MISS
        if speed > 0.0:
            earliest, latest = max(earliest, (low - slack) / speed), min(latest, (high + slack) / speed)
            if low > slack and low / speed > enter:
                enter, normal = low / speed, along(axis, -sign)
    return TimeOfImpact(min(max(enter, earliest), latest), normal, ZERO) if earliest <= latest else MISS


@helper
def _advance(pair: Pair, motion: Vec3, limit: float, entry: TimeOfImpact) -> TimeOfImpact:
    """Carry on from where the bounds meet to where the shapes do. The pair is left there."""
    time, normal = entry.fraction, entry.normal
    pair.offset += motion * time
    exact, boxes = has_closed_form(pair), time > 0.0 and are_boxes(pair.a, pair.b)
    point = ZERO
    for _ in range(MAX_ADVANCES):
        found = separation(pair, -math.inf, math.inf)
        point, closing = found.on_b, -dot(found.normal, motion)
        if boxes:
            break
        if found.clearance <= tolerance_of(pair):
            # Between cores that touch GJK finds no direction, and the plane that led here is the best there is.
            if closing > 0.0 and (exact or found.clearance + pair.radius > pair.slack):
                normal = found.normal
            break
        if found.clearance > max(closing, 0.0) * (limit - time) + pair.slack:
            return MISS
        if closing <= 0.0 or time >= limit or (found.clearance <= pair.slack and found.clearance > closing * limit):
            break
        step = min(found.clearance / closing, limit - time)
        time, normal = min(time + step, limit), found.normal
        pair.offset += motion * step
    return TimeOfImpact(time, normal + ZERO, pair.origin + point)


@helper
def _goes_in(pair: Pair, behind: Vec3, ahead: Vec3, normal: Vec3, margin: float) -> bool:
    """Whether `a`, which touches `b`, overlaps it by more than `margin` once smeared from `behind` to `ahead`.

    Smearing, unlike the depth at any one moment, also catches a ray that pierces a flat shape.
    """
    start, descent = pair.offset, -dot(normal, ahead)
    if descent <= 0.0:
        return False
    if has_closed_form(pair):
        pair.offset = start + ahead * min(4.0 * margin / descent, 1.0)
        if closed_form(pair).gap - pair.radius < -margin:
            return True
    pair.offset, pair.sweep = start + behind, ahead - behind
    return deeper_than(pair, margin)


@inline
def _at_most(motion: Vec3, time: float, reach: float) -> Vec3:
    """The motion over `time`, cut off at the length `reach`, so that a long path costs no precision."""
    speed = length(motion)
    return motion * (time if speed * time <= reach else reach / speed if speed > 0.0 else 0.0)


@helper
def first_impact(
    a: Convex, at_a: Vec3, motion: Vec3, limit: float, b: Convex, at_b: Vec3, margin: float
) -> TimeOfImpact:
    """`cast`, over `limit` times the motion."""
    bounds = meeting_box(a, at_a, b, at_b)
    if margin >= 0.0 and depth_inside(swept(bounds, motion * (-2.0 * limit))) <= margin:
        return MISS
    pair = local(Pair)
    place(pair, a, at_a, b, at_b)
    pair.slack += ROUNDING * length(pair.offset)
    entry = _enter_box(bounds, motion, limit, pair.slack)
    if entry.fraction == math.inf:
        return MISS
    reach = 2.0 * pair.size + 8.0 * abs(margin)
    if depth_inside(bounds) >= -pair.slack:
        start = signed_contact(pair, pair.slack)
        if start.clearance <= pair.slack:
            hit = TimeOfImpact(0.0, start.normal + ZERO, pair.origin + start.on_b)
            if margin < 0.0 or start.gap < -margin:
                return hit
            return hit if _goes_in(pair, ZERO, _at_most(motion, limit, reach), hit.normal, margin) else MISS
        entry = TimeOfImpact(0.0, start.normal, ZERO)
    hit = _advance(pair, motion, limit, entry)
    if margin < 0.0 or hit.fraction == math.inf:
        return hit
    behind, ahead = -_at_most(motion, hit.fraction, reach), _at_most(motion, 2.0 * limit - hit.fraction, reach)
    return hit if _goes_in(pair, behind, ahead, hit.normal, margin) else MISS


@helper
def cast(a: Convex, at_a: Vec3, motion: Vec3, b: Convex, at_b: Vec3, margin: float) -> TimeOfImpact:
    """Where `a` first touches `b` on its way, or MISS. If they start in overlap, the normal is the shallowest way out.

    Given TOUCH_COUNTS, any touch is a hit. Given a positive `margin`, it is one only if the path leads deeper,
    so shapes that only touch are free to move along or apart. A path that ends flush against `b` hits at 1.
    """
    return first_impact(a, at_a, motion, 1.0, b, at_b, margin)
