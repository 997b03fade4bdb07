"""Questions about two shapes at rest, answered by a closed form where there is one, and else by GJK and EPA."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, least, minimum
from voxelcollide.kernels.geometry.convex.closed_forms import closed_form
from voxelcollide.kernels.geometry.convex.epa import epa, is_deeper
from voxelcollide.kernels.geometry.convex.gjk import gjk
from voxelcollide.kernels.geometry.convex.pair import Pair, Separation, has_closed_form, meeting_box, place, with_radii
from voxelcollide.kernels.geometry.convex.shape import Convex, are_boxes
from voxelcollide.kernels.runtime import helper, inline, local


class Overlap(NamedTuple):
    """Moving `a` by `normal * depth` leaves it touching `b`. `point` is halfway between their deepest points."""

    depth: float
    normal: Vec3
    point: Vec3


APART = Overlap(-math.inf, ZERO, ZERO)


@inline
def depth_inside(box: Box) -> float:
    """How deep the origin lies in a box: negative outside."""
    return least(minimum(-box.low, box.high))


@helper
def separation(pair: Pair, near: float, far: float) -> Separation:
    """The contact of shapes whose cores are apart; of others, only that `clearance` is within the slack.

    It is rough if they are within `near`, or beyond `far`.
    """
    if has_closed_form(pair):
        return with_radii(pair, closed_form(pair))
    return with_radii(pair, gjk(pair, near + pair.radius, far + pair.radius).contact)


@helper
def signed_contact(pair: Pair, far: float) -> Separation:
    """The contact of two shapes, however deep. It is rough if they are beyond `far`."""
    if has_closed_form(pair):
        return with_radii(pair, closed_form(pair))
    cores, simplex = gjk(pair, 0.0, far + pair.radius)
    return with_radii(pair, cores if cores.gap > 0.0 else epa(pair, simplex))


@helper
def deeper_than(pair: Pair, margin: float) -> bool:
    limit = pair.radius - margin  # the gap between the cores, below which the answer is yes
    if has_closed_form(pair):
        return closed_form(pair).gap < limit
    cores, simplex = gjk(pair, limit, limit)
    if limit > 0.0 or cores.clearance > limit:
        return cores.clearance <= limit and cores.gap < limit
    return is_deeper(pair, simplex, -limit)


@helper
def overlap_exceeds(a: Convex, at_a: Vec3, b: Convex, at_b: Vec3, margin: float) -> bool:
    """Whether the shortest move that separates the shapes is longer than `margin`, which is positive."""
    if depth_inside(meeting_box(a, at_a, b, at_b)) <= margin:
        return False
    if are_boxes(a, b):
        return True
    pair = local(Pair)
    place(pair, a, at_a, b, at_b)
    return deeper_than(pair, margin)


@helper
def penetration(a: Convex, at_a: Vec3, b: Convex, at_b: Vec3) -> Overlap:
    """The shallowest way out of `b` for `a`. The depth is 0 if they only touch, and negative if they do not."""
    pair = local(Pair)
    place(pair, a, at_a, b, at_b)
    found = signed_contact(pair, pair.slack)
    if found.clearance > pair.slack:
        return APART
    # Adding zero turns -0.0 into 0.0.
    return Overlap(max(0.0, -found.gap), found.normal + ZERO, pair.origin + (found.on_a + found.on_b) * 0.5)
