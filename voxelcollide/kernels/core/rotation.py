"""Rotations, as the three axes that they turn X, Y and Z into, and as quaternions."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.rounding import rounded
from voxelcollide.kernels.core.vector import Box, Triangle3, Vec3, cross, dot, is_zero, maximum, minimum
from voxelcollide.kernels.runtime import helper, inline

_RADIANS_PER_DEGREE = math.radians(1)


class Basis(NamedTuple):
    """Three perpendicular unit axes: the columns of a rotation matrix."""

    x: Vec3
    y: Vec3
    z: Vec3


IDENTITY = Basis(Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0))


class Quaternion(NamedTuple):
    """A rotation. It may have any length but zero."""

    scalar: float
    vector: Vec3


@helper
def of_degrees(degrees: float) -> tuple[float, float]:
    """The sine and the cosine. They are exact at right angles, so that a turned box still has aligned faces."""
    rest = abs(degrees) % 360.0
    angle = (-rest if degrees < 0.0 else rest) * _RADIANS_PER_DEGREE
    sine, cosine = math.sin(angle), math.cos(angle)
    if rest % 90.0 == 0.0:
        return rounded(sine), rounded(cosine)
    return sine, cosine


@inline
def to_local(basis: Basis, v: Vec3) -> Vec3:
    return Vec3(dot(basis.x, v), dot(basis.y, v), dot(basis.z, v))


@inline
def to_world(basis: Basis, v: Vec3) -> Vec3:
    return basis.x * v.x + basis.y * v.y + basis.z * v.z


@inline
def inverse(basis: Basis) -> Basis:
    x, y, z = basis
    return Basis(Vec3(x.x, y.x, z.x), Vec3(x.y, y.y, z.y), Vec3(x.z, y.z, z.z))


@inline
def same_basis(a: Basis, b: Basis) -> bool:
    return is_zero(a.x - b.x) and is_zero(a.y - b.y) and is_zero(a.z - b.z)


@inline
def keeps_boxes_aligned(basis: Basis) -> bool:
    """Whether it is made of quarter turns."""
    return _is_axis(basis.x) and _is_axis(basis.y)


@inline
def _is_axis(v: Vec3) -> bool:
    return (v.x != 0.0) + (v.y != 0.0) + (v.z != 0.0) == 1


@helper
def rotation_between(old: Basis, new: Basis) -> Basis:
    """The rotation that turns `old` into `new`."""
    back = inverse(old)
    return Basis(to_world(new, back.x), to_world(new, back.y), to_world(new, back.z))


@inline
def chord_between(a: Basis, b: Basis) -> float:
    """The farthest that a point at distance 1 from the origin moves between the two: about their angle in radians."""
    return math.sqrt((dot(a.x - b.x, a.x - b.x) + dot(a.y - b.y, a.y - b.y) + dot(a.z - b.z, a.z - b.z)) / 2)


@helper
def turned_bounds(basis: Basis, box: Box) -> Box:
    """The box around a turned box, by Arvo's method. It is exact for quarter turns."""
    x0, x1 = basis.x * box.low.x, basis.x * box.high.x
    y0, y1 = basis.y * box.low.y, basis.y * box.high.y
    z0, z1 = basis.z * box.low.z, basis.z * box.high.z
    return Box(minimum(x0, x1) + minimum(y0, y1) + minimum(z0, z1), maximum(x0, x1) + maximum(y0, y1) + maximum(z0, z1))


@helper
def quaternion_of(basis: Basis) -> Quaternion:
    """The unit quaternion of the shorter way round, by Shepperd's method: start from its largest component."""
    x, y, z = basis
    twist = Vec3(y.z - z.y, z.x - x.z, x.y - y.x)
    trace = x.x + y.y + z.z
    scalar = 1.0 + trace
    vector = twist
    if x.x > trace and x.x >= max(y.y, z.z):
        scalar = twist.x
        vector = Vec3(1.0 + 2.0 * x.x - trace, x.y + y.x, x.z + z.x)
    elif y.y > trace and y.y >= z.z:
        scalar = twist.y
        vector = Vec3(x.y + y.x, 1.0 + 2.0 * y.y - trace, y.z + z.y)
    elif z.z > trace:
        scalar = twist.z
        vector = Vec3(x.z + z.x, y.z + z.y, 1.0 + 2.0 * z.z - trace)
    scale = (1.0 if scalar >= 0.0 else -1.0) / math.sqrt(scalar * scalar + dot(vector, vector))
    return Quaternion(scalar * scale, vector * scale)


@inline
def squared_norm(q: Quaternion) -> float:
    return q.scalar * q.scalar + dot(q.vector, q.vector)


@inline
def rotated(q: Quaternion, v: Vec3) -> Vec3:
    return v + cross(q.vector, cross(q.vector, v) + v * q.scalar) * (2.0 / squared_norm(q))


@inline
def turned_triangle(basis: Basis, triangle: Triangle3) -> Triangle3:
    return Triangle3(to_world(basis, triangle.a), to_world(basis, triangle.b), to_world(basis, triangle.c))


@inline
def half_axes_of(basis: Basis, box: Box) -> Triangle3:
    """The vectors from the centre of a turned box to three of its faces."""
    half = (box.high - box.low) * 0.5
    return Triangle3(basis.x * half.x, basis.y * half.y, basis.z * half.z)


@inline
def yaw_along(facing: Vec3) -> float:
    """In degrees. The arctangent is formula 4.4.47 of Abramowitz and Stegun, which gives the same bits everywhere."""
    x, z = abs(facing.x), abs(facing.z)
    ratio = min(x, z) / max(x, z) if x > 0.0 or z > 0.0 else 0.0
    squared = ratio * ratio
    angle = ratio * (
        0.999866 + squared * (-0.3302995 + squared * (0.180141 + squared * (-0.085133 + squared * 0.0208351)))
    )
    degrees = angle / _RADIANS_PER_DEGREE
    degrees = 90.0 - degrees if x > z else degrees
    degrees = 180.0 - degrees if facing.z < 0.0 else degrees
    return -degrees if facing.x > 0.0 else degrees
