"""Two shapes placed against each other, their Minkowski difference, and the tolerances that follow from their size."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, absolute, dot, greatest, is_zero
from voxelcollide.kernels.geometry.convex.shape import ALIGNED, TAPERED, Convex, core_support
from voxelcollide.kernels.runtime import Record, helper, inline

# The error of a closed form, or of a position, as a share of the numbers in it: four to eight float64 spacings.
ROUNDING = 2.0**-50

# Where GJK stops, as a share of the shapes' size. Much less would drown in the rounding of its slivers of triangles.
PRECISION = 1e-12

# Added to every tolerance, so that a length above one can be raised to the sixth power and still be divided by.
NEGLIGIBLE = 1e-40


class Pair(Record):
    """Shape `a` against shape `b`. Every point is measured from b's center."""

    a: Convex
    b: Convex
    origin: Vec3  # where b's center is
    offset: Vec3  # where a's center is
    sweep: Vec3  # stretches `a` into all that it covers in moving this far
    radius: float  # both radii together
    size: float  # both widths together
    slack: float  # shapes that are no farther apart than this touch: the rest is rounding


class SupportPoint(NamedTuple):
    """A point of the difference `a - b` of the cores, and the point of `b` that it came from."""

    point: Vec3
    on_b: Vec3


class Separation(NamedTuple):
    """How two shapes lie. `normal` points from b to a, and distances are negative in overlap."""

    gap: float  # the best estimate of the distance
    clearance: float  # the distance along `normal`, which the true one is never less than
    normal: Vec3
    on_a: Vec3
    on_b: Vec3


@helper
def has_closed_form(pair: Pair) -> bool:
    a, b = pair.a, pair.b
    if not is_zero(pair.sweep):
        return False
    if a.kind == ALIGNED and b.kind == ALIGNED:
        return True
    return (is_zero(a.half) and b.kind <= TAPERED) or (is_zero(b.half) and a.kind <= TAPERED)


@helper
def tolerance_of(pair: Pair) -> float:
    """The error that a distance between the two may have."""
    share = ROUNDING if has_closed_form(pair) else PRECISION
    return share * pair.size + ROUNDING * greatest(absolute(pair.offset)) + NEGLIGIBLE


@helper
def place(pair: Pair, a: Convex, at_a: Vec3, b: Convex, at_b: Vec3) -> None:
    pair.a, pair.b = a, b
    pair.origin = at_b + b.center
    pair.offset = (at_a - at_b) + (a.center - b.center)
    pair.sweep = ZERO
    pair.radius = a.radius + b.radius
    pair.size = greatest(a.bounds.high - a.bounds.low) + greatest(b.bounds.high - b.bounds.low)
    pair.slack = tolerance_of(pair) + ROUNDING * greatest(absolute(pair.origin))


@helper
def meeting_box(a: Convex, at_a: Vec3, b: Convex, at_b: Vec3) -> Box:
    """The moves of `a` after which the bounds of the two meet."""
    apart, of_a, of_b = at_b - at_a, a.bounds, b.bounds
    return Box(of_b.low - of_a.high + apart, of_b.high - of_a.low + apart)


@helper
def support(pair: Pair, direction: Vec3) -> SupportPoint:
    """The point of the difference that is farthest along a unit direction."""
    on_a, on_b = core_support(pair.a, direction) + pair.offset, core_support(pair.b, -direction)
    if dot(pair.sweep, direction) > 0.0:
        on_a += pair.sweep
    return SupportPoint(on_a - on_b, on_b)


@inline
def with_radii(pair: Pair, cores: Separation) -> Separation:
    """The contact of the whole shapes, given that of their cores."""
    on_a, on_b = cores.on_a - cores.normal * pair.a.radius, cores.on_b + cores.normal * pair.b.radius
    return Separation(cores.gap - pair.radius, cores.clearance - pair.radius, cores.normal, on_a, on_b)
