"""Gilbert, Johnson and Keerthi's distance: the point of the Minkowski difference that is nearest to the origin."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.vector import UP, ZERO, Vec3, cross, dot, is_zero, least, length
from voxelcollide.kernels.geometry.convex.pair import NEGLIGIBLE, Pair, Separation, SupportPoint, support, tolerance_of
from voxelcollide.kernels.runtime import helper, inline

MAX_STEPS = 64

# A triangle with an angle whose sine is below this has no normal worth the name, and is treated as its edges.
COLLINEAR = 1e-14


class Simplex(NamedTuple):
    """The first `size` corners, newest first, and their point nearest to the origin. Four corners enclose it."""

    nearest: SupportPoint
    size: int
    a: SupportPoint
    b: SupportPoint
    c: SupportPoint
    d: SupportPoint


class GjkResult(NamedTuple):
    contact: Separation
    simplex: Simplex


@inline
def area_normal(a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    """A triangle's normal, as long as twice its area; zero if it is collinear.

    It is crossed from the two shorter edges. Curved shapes give needles, whose long edges would cancel.
    """
    first, second, third = b - a, c - b, a - c
    if dot(first, first) > dot(third, third):
        first, second, third = second, third, first
    if dot(second, second) > dot(third, third):
        first, second = third, first
    normal = cross(first, second)
    least_area = COLLINEAR * COLLINEAR * dot(first, first) * dot(second, second)
    return normal if dot(normal, normal) > least_area + NEGLIGIBLE * NEGLIGIBLE * NEGLIGIBLE * NEGLIGIBLE else ZERO


@inline
def _is_nearer(first: Simplex, second: Simplex) -> bool:
    return dot(first.nearest.point, first.nearest.point) < dot(second.nearest.point, second.nearest.point)


@helper
def _on_segment(a: SupportPoint, b: SupportPoint) -> Simplex:
    edge = b.point - a.point
    progress, squared = -dot(a.point, edge), dot(edge, edge)
    if progress <= 0.0 or squared == 0.0:
        return Simplex(a, 1, a, a, a, a)
    if progress >= squared:
        return Simplex(b, 1, b, b, b, b)
    # Cross products keep the point at right angles to the edge however near the origin is; a blend would not.
    point = cross(edge, cross(a.point, edge)) / squared
    return Simplex(SupportPoint(point, a.on_b + (b.on_b - a.on_b) * (progress / squared)), 2, a, b, b, b)


@helper
def barycentric_weights(a: Vec3, b: Vec3, c: Vec3, normal: Vec3) -> Vec3:
    """Each corner's share in the origin's shadow on a triangle, not yet scaled to add up to 1."""
    return Vec3(dot(normal, cross(b, c - b)), dot(normal, cross(c, a - c)), dot(normal, cross(a, b - a)))


@inline
def blend(a: SupportPoint, b: SupportPoint, c: SupportPoint, weights: Vec3) -> Vec3:
    total = weights.x + weights.y + weights.z
    return a.on_b + ((b.on_b - a.on_b) * weights.y + (c.on_b - a.on_b) * weights.z) / total if total > 0.0 else a.on_b


@helper
def _on_triangle(a: SupportPoint, b: SupportPoint, c: SupportPoint) -> Simplex:
    """The nearest part of a triangle, leaving out the edge `bc`: GJK has just improved on that."""
    normal = area_normal(a.point, b.point, c.point)
    weights = barycentric_weights(a.point, b.point, c.point, normal)
    if least(weights) >= 0.0 and not is_zero(weights):
        point = normal * (dot(normal, a.point) / dot(normal, normal))
        return Simplex(SupportPoint(point, blend(a, b, c, weights)), 3, a, b, c, c)
    first, second = _on_segment(a, b), _on_segment(a, c)
    # Where the origin is beyond one edge only, that edge is the answer, though rounding may call it a tie.
    if weights.z < 0.0 <= weights.y and first.size == 2:
        return first
    if weights.y < 0.0 <= weights.z and second.size == 2:
        return second
    return first if _is_nearer(first, second) else second


@inline
def _enclosed(a: SupportPoint, b: SupportPoint, c: SupportPoint, d: SupportPoint, base: Vec3) -> Vec3:
    """The point of the second shape that belongs to the origin, found where the line from `a` through it meets `bcd`.

    Weights by volume would be mostly rounding in the flat tetrahedra of shapes that barely overlap.
    """
    beyond = max(-dot(base, b.point), 0.0) / dot(base, a.point)
    foot = a.point * -beyond
    at_foot = blend(b, c, d, barycentric_weights(b.point - foot, c.point - foot, d.point - foot, base))
    return (at_foot + a.on_b * beyond) / (1.0 + beyond)


@helper
def _on_tetrahedron(a: SupportPoint, b: SupportPoint, c: SupportPoint, d: SupportPoint) -> Simplex:
    """The nearest part of a tetrahedron, given that the origin is on a's side of `bcd`."""
    base = area_normal(b.point, c.point, d.point)
    if dot(base, a.point - b.point) < 0.0:
        c, d, base = d, c, -base
    # The volume between the origin and the face opposite each corner: negative if the origin is outside that face.
    of_b = dot(area_normal(a.point, c.point, d.point), a.point)
    of_c = dot(area_normal(a.point, d.point, b.point), a.point)
    of_d = dot(area_normal(a.point, b.point, c.point), a.point)
    if min(of_b, of_c, of_d) > 0.0 and dot(base, a.point) > 0.0:
        return Simplex(SupportPoint(ZERO, _enclosed(a, b, c, d, base)), 4, a, b, c, d)
    best = Simplex(SupportPoint(Vec3(math.inf, 0.0, 0.0), ZERO), 0, a, b, c, d)
    for _ in range(3):
        if of_d <= 0.0:
            face = _on_triangle(a, b, c)
            # The inside of a face that looks toward the origin cannot be beaten.
            if face.size == 3 and of_d < 0.0:
                return face
            if _is_nearer(face, best):
                best = face
        b, c, d, of_b, of_c, of_d = c, d, b, of_c, of_d, of_b
    return best


@inline
def _with_corner(simplex: Simplex, corner: SupportPoint) -> Simplex:
    if simplex.size == 1:
        return _on_segment(corner, simplex.a)
    if simplex.size == 2:
        return _on_triangle(corner, simplex.a, simplex.b)
    return _on_tetrahedron(corner, simplex.a, simplex.b, simplex.c)


@helper
def gjk(pair: Pair, near: float, far: float) -> GjkResult:
    """The contact of the cores, whose gap is 0 if they meet: then its normal means nothing.

    Stops early once they are known to be within `near`, or beyond `far`.
    """
    tolerance, apart = tolerance_of(pair), length(pair.offset)
    normal = pair.offset / apart if apart > tolerance else UP
    corner = support(pair, -normal)
    simplex = Simplex(corner, 1, corner, corner, corner, corner)
    distance, clearance = length(corner.point), dot(corner.point, normal)
    for _ in range(MAX_STEPS):
        if distance <= max(near, tolerance) or clearance > far:
            break
        direction = simplex.nearest.point / distance
        corner = support(pair, -direction)
        height = dot(corner.point, direction)
        # The last direction is kept even if an earlier one was as good: only it runs through the nearest points.
        arrived = distance - height <= tolerance
        if arrived or height > clearance:
            clearance, normal = height, direction
        if arrived:
            break
        closer = _with_corner(simplex, corner)
        # A step that gains nothing measurable still turns the direction. One that loses is rounding's work.
        if length(closer.nearest.point) > distance + tolerance:
            break
        simplex, distance = closer, length(closer.nearest.point)
    nearest = simplex.nearest
    gap = distance if distance > tolerance and (clearance > 0.0 or distance <= near) else 0.0
    return GjkResult(Separation(gap, clearance, normal, nearest.on_b + nearest.point, nearest.on_b), simplex)
