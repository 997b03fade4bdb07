"""One convex shape as kernels see it: a core, grown all round by a radius.

A sphere is a box of no size with a radius, and a capsule a box of no width. Queries work on the cores and add the radii
afterwards, which makes round shapes exact.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.core.rotation import IDENTITY, Basis, to_local, to_world
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Vec3,
    absolute,
    along,
    cross,
    dot,
    greatest_axis,
    grown,
    is_zero,
    middle,
    normalized,
)
from voxelcollide.kernels.runtime import Record, Table, helper, inline, quick_kernel

# ALIGNED:  a box with half extents `half`.
# ORIENTED: the same, turned by `basis`.
# TAPERED:  two disks, at -half.y and +half.y along basis.y, whose radii are half.x and half.z.
# HULL:     the hull of `points`.
# CUSTOM:   a Python object. `points` holds the cached directions, each followed by its point, and one spare row.
ALIGNED, ORIENTED, TAPERED, HULL, CUSTOM = range(5)


class Convex(Record):
    """The core is measured from `center`, so that it is as precise far from the origin as near it."""

    kind: int
    bounds: Box  # of the whole shape, radius included
    center: Vec3
    half: Vec3  # zero only if the core is a point
    radius: float
    basis: Basis
    points: Table[Vec3]


@quick_kernel
def set_fields(shape: Convex, kind: int, bounds: Box, center: Vec3, half: Vec3, radius: float, basis: Basis) -> None:
    """Fill the record in one call: assigning its fields from Python takes as long as ten queries."""
    shape.kind = kind
    shape.bounds = bounds
    shape.center = center
    shape.half = half
    shape.radius = radius
    shape.basis = basis


@helper
def set_box(shape: Convex, box: Box) -> None:
    shape.kind = ALIGNED
    shape.bounds = box
    shape.center = middle(box)
    shape.half = (box.high - box.low) * 0.5
    shape.radius = 0.0
    shape.basis = IDENTITY


@helper
def set_sphere(shape: Convex, center: Vec3, radius: float) -> None:
    set_box(shape, Box(center, center))
    shape.bounds = grown(shape.bounds, radius)
    shape.radius = radius


@inline
def are_boxes(a: Convex, b: Convex) -> bool:
    """Whether both shapes are their own bounds."""
    return a.kind == ALIGNED and b.kind == ALIGNED and a.radius + b.radius == 0.0


@helper
def perpendicular(v: Vec3) -> Vec3:
    """Some unit vector at right angles to `v`, which is not zero."""
    return normalized(cross(v, along(greatest_axis(-absolute(v)), 1.0)))


@inline
def signed_like(size: Vec3, signs: Vec3) -> Vec3:
    return Vec3(
        size.x if signs.x >= 0.0 else -size.x,
        size.y if signs.y >= 0.0 else -size.y,
        size.z if signs.z >= 0.0 else -size.z,
    )


@helper
def outward(v: Vec3) -> Vec3:
    """The unit vector from the Y axis toward `v`; any such vector, if `v` lies on the axis."""
    squared = v.x * v.x + v.z * v.z
    if squared < 1e-300:
        return Vec3(1.0, 0.0, 0.0)
    return Vec3(v.x, 0.0, v.z) / math.sqrt(squared)


@inline
def _tapered_support(half: Vec3, direction: Vec3) -> Vec3:
    radial = outward(direction)
    bottom, top = radial * half.x - Vec3(0.0, half.y, 0.0), radial * half.z + Vec3(0.0, half.y, 0.0)
    return top if dot(top - bottom, direction) >= 0.0 else bottom


@inline
def _hull_support(points: Table[Vec3], direction: Vec3) -> Vec3:
    best, best_height = ZERO, -math.inf
    for point in points:
        height = dot(point, direction)
        if height > best_height:
            best, best_height = point, height
    return best


@inline
def _custom_support(cache: Table[Vec3], direction: Vec3) -> Vec3:
    """Look up a cached support point. The first miss is recorded in the spare row, and invalidates the query.

    Python then adds that point and reruns the query, which takes the same steps and gets one further.
    """
    spare = len(cache) - 1
    for index in range(0, spare, 2):
        if is_zero(cache[index] - direction):
            return cache[index + 1]
    if is_zero(cache[spare]):
        cache[spare] = direction
    return cache[1]


@helper
def core_support(shape: Convex, direction: Vec3) -> Vec3:
    """The point of the core that is farthest along a unit direction, measured from the shape's center."""
    kind = shape.kind
    if kind == ALIGNED:
        return signed_like(shape.half, direction)
    if kind == HULL:
        return _hull_support(shape.points, direction)
    if kind == CUSTOM:
        return _custom_support(shape.points, direction)
    basis = shape.basis
    turned = to_local(basis, direction)
    if kind == ORIENTED:
        return to_world(basis, signed_like(shape.half, turned))
    return to_world(basis, _tapered_support(shape.half, turned))
