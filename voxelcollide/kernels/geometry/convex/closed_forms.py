"""Contacts that need no iteration: two aligned boxes, and a point against a box, a cylinder or a cone.

With radii, that covers a sphere against all of those, a capsule or another sphere.
"""

from __future__ import annotations

from voxelcollide.kernels.core.rotation import to_local, to_world
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Vec3,
    absolute,
    along,
    clamped,
    dot,
    greatest,
    greatest_axis,
    intersection,
    is_zero,
    length,
    maximum,
    middle,
    onto_plane,
)
from voxelcollide.kernels.geometry.convex.pair import Pair, Separation, tolerance_of
from voxelcollide.kernels.geometry.convex.shape import ALIGNED, TAPERED, Convex, outward, signed_like
from voxelcollide.kernels.runtime import helper, inline


@inline
def _exact(gap: float, normal: Vec3, on_b: Vec3) -> Separation:
    return Separation(gap, gap, normal, on_b + normal * gap, on_b)


@helper
def _boxes(offset: Vec3, half_a: Vec3, half_b: Vec3, tolerance: float) -> Separation:
    gaps = absolute(offset) - (half_a + half_b)
    b = Box(-half_b, half_b)
    on_b = clamped(middle(intersection(Box(offset - half_a, offset + half_a), b)), b)
    if greatest(gaps) > tolerance:
        apart = signed_like(maximum(gaps, ZERO), offset)
        return _exact(length(apart), apart / length(apart), on_b)
    normal = signed_like(along(greatest_axis(gaps), 1.0), offset)
    return _exact(greatest(gaps), normal, onto_plane(on_b, normal) + normal * dot(absolute(normal), half_b))


@helper
def _point_and_outline(point: Vec3, half: Vec3, tolerance: float) -> Separation:
    """The 2D case: a point with x >= 0 against a cylinder's or cone's cross-section through its axis."""
    bottom, top = Vec3(half.x, -half.y, 0.0), Vec3(half.z, half.y, 0.0)
    slant = length(top - bottom)
    side = Vec3(top.y - bottom.y, bottom.x - top.x, 0.0) / slant if slant > tolerance else Vec3(1.0, 0.0, 0.0)
    below, beside, above = bottom.y - point.y, dot(point - bottom, side), point.y - top.y
    gap = max(below, beside, above)
    # The last test is for a cone of no height, whose side lies in its base and bounds nothing.
    if gap <= tolerance and point.x <= max(half.x, half.z) + tolerance:
        normal = -UP if gap == below else side if gap == beside else UP
        return _exact(gap, normal, point - normal * gap)
    if below >= 0.0 and point.x <= bottom.x:
        return _exact(below, -UP, Vec3(point.x, bottom.y, 0.0))
    if above >= 0.0 and point.x <= top.x:
        return _exact(above, UP, Vec3(point.x, top.y, 0.0))
    tangent = Vec3(-side.y, side.x, 0.0)
    progress = dot(point - bottom, tangent)
    if 0.0 < progress < slant:
        return _exact(beside, side, point - side * beside)
    rim = bottom if progress <= 0.0 else top
    distance = length(point - rim)
    return _exact(distance, (point - rim) / distance if distance > 0.0 else side, rim)


@helper
def _point_and_shape(point: Vec3, shape: Convex, tolerance: float) -> Separation:
    basis = shape.basis
    inside = to_local(basis, point)
    if shape.kind == TAPERED:
        radial = outward(inside)
        flat = _point_and_outline(Vec3(dot(inside, radial), inside.y, 0.0), shape.half, tolerance)
        found = _exact(flat.gap, radial * flat.normal.x + UP * flat.normal.y, radial * flat.on_b.x + UP * flat.on_b.y)
    else:
        found = _boxes(inside, ZERO, shape.half, tolerance)
    return _exact(found.gap, to_world(basis, found.normal), to_world(basis, found.on_b))


@helper
def closed_form(pair: Pair) -> Separation:
    """The contact of the cores of a pair that `has_closed_form`, apart or overlapping."""
    a = pair.a
    b = pair.b
    tolerance = tolerance_of(pair)
    if a.kind == ALIGNED and b.kind == ALIGNED:
        return _boxes(pair.offset, a.half, b.half, tolerance)
    if is_zero(a.half) and b.kind <= TAPERED:
        return _point_and_shape(pair.offset, b, tolerance)
    reverse = _point_and_shape(-pair.offset, a, tolerance)
    return _exact(reverse.gap, -reverse.normal, ZERO)
