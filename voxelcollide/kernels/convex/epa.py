"""The expanding polytope algorithm: the shallowest way out of an overlap.

A polytope grows inside the Minkowski difference, always at its face nearest to the origin. That face bounds the depth
from below, and every support point bounds it from above. The answer is the best upper bound, so it always separates.
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.convex.gjk import Simplex, area_normal, on_triangle
from voxelcollide.kernels.convex.pair import Contact, Corner, Pair, support, tolerance_of
from voxelcollide.kernels.convex.shape import perpendicular
from voxelcollide.kernels.runtime import Record, Table, helper, inline, local
from voxelcollide.kernels.vector import UP, Vec3, dot, is_zero, length, normalized

# Only curved shapes that are nearly concentric use them all, and there every direction is nearly as good.
MAX_CORNERS = 192
MAX_FACES = 2 * MAX_CORNERS

# The bounds must agree to this many of GJK's tolerances. A face that a new corner clears by one is replaced.
AGREEMENT = 100.0


class Face(NamedTuple):
    normal: Vec3  # of unit length, outward
    distance: float
    a: int
    b: int
    c: int


class Edge(NamedTuple):
    start: int
    end: int


class Polytope(Record):
    corner_count: int
    face_count: int
    edge_count: int
    depth: float  # the best upper bound so far,
    way_out: Vec3  # and the direction that gave it
    corners: Annotated[Table[Corner], MAX_CORNERS]
    faces: Annotated[Table[Face], MAX_FACES]
    horizon: Annotated[Table[Edge], 3 * MAX_FACES]


@helper
def _probe(polytope: Polytope, pair: Pair, direction: Vec3) -> Corner:
    corner = support(pair, direction)
    if dot(corner.point, direction) < polytope.depth:
        polytope.depth, polytope.way_out = dot(corner.point, direction), direction
    return corner


@inline
def _add_corner(polytope: Polytope, corner: Corner) -> None:
    polytope.corners[polytope.corner_count] = corner
    polytope.corner_count += 1


@helper
def _add_face(polytope: Polytope, a: int, b: int, c: int) -> bool:
    corners = polytope.corners
    normal = area_normal(corners[a].point, corners[b].point, corners[c].point)
    if is_zero(normal) or polytope.face_count == MAX_FACES:
        return False
    unit = normal / length(normal)
    polytope.faces[polytope.face_count] = Face(unit, dot(unit, corners[a].point), a, b, c)
    polytope.face_count += 1
    return True


@helper
def _start(polytope: Polytope, pair: Pair, simplex: Simplex, tolerance: float) -> bool:
    """Grow GJK's simplex into a tetrahedron. False if the way out turns up first: the cores touch, or are flat."""
    corners = polytope.corners
    corners[0], corners[1], corners[2], corners[3] = simplex.a, simplex.b, simplex.c, simplex.d
    polytope.corner_count = simplex.size
    for count in range(simplex.size, 4):
        across = UP
        if count > 1:
            across = perpendicular(corners[1].point - corners[0].point)
        if count > 2:
            normal = area_normal(corners[0].point, corners[1].point, corners[2].point)
            across = across if is_zero(normal) else normalized(normal)
        ahead, behind = _probe(polytope, pair, across), _probe(polytope, pair, -across)
        if polytope.depth <= 2.0 * tolerance:
            return False
        _add_corner(polytope, ahead if dot(ahead.point + behind.point, across) >= 0.0 else behind)
    base = area_normal(corners[0].point, corners[1].point, corners[2].point)
    if dot(base, corners[3].point - corners[0].point) > 0.0:
        corners[1], corners[2] = corners[2], corners[1]
    whole = _add_face(polytope, 0, 1, 2)
    for side in range(3):
        whole &= _add_face(polytope, (side + 1) % 3, side, 3)
    if not whole:
        _probe(polytope, pair, UP)
    return whole


@helper
def _open_edge(polytope: Polytope, start: int, end: int) -> None:
    """Note an edge of a removed face. One that two removed faces share is not on the horizon."""
    horizon, count = polytope.horizon, polytope.edge_count
    for index in range(count):
        if horizon[index].start == end and horizon[index].end == start:
            horizon[index] = horizon[count - 1]
            polytope.edge_count = count - 1
            return
    horizon[count] = Edge(start, end)
    polytope.edge_count = count + 1


@helper
def _expand(polytope: Polytope, corner: Corner, tolerance: float) -> bool:
    """Replace the faces that `corner` sees by a fan around it. False if rounding has broken the polytope."""
    faces = polytope.faces
    polytope.edge_count = 0
    for index in range(polytope.face_count - 1, -1, -1):
        face = faces[index]
        if dot(face.normal, corner.point) - face.distance > tolerance:
            _open_edge(polytope, face.a, face.b)
            _open_edge(polytope, face.b, face.c)
            _open_edge(polytope, face.c, face.a)
            polytope.face_count -= 1
            faces[index] = faces[polytope.face_count]
    _add_corner(polytope, corner)
    whole = polytope.edge_count > 0
    for index in range(polytope.edge_count):
        edge = polytope.horizon[index]
        whole &= _add_face(polytope, edge.start, edge.end, polytope.corner_count - 1)
    return whole


@inline
def _nearest_face(polytope: Polytope) -> Face:
    faces, best, least = polytope.faces, 0, math.inf
    for index in range(polytope.face_count):
        distance = faces[index].distance
        if distance < least:
            best, least = index, distance
    return faces[best]


@inline
def _seen_from(corner: Corner, viewpoint: Vec3) -> Corner:
    return Corner(corner.point - viewpoint, corner.on_b)


@helper
def _witness(polytope: Polytope, fallback: Vec3, tolerance: float) -> Vec3:
    """The point of `b` where the way out leaves the polytope.

    The nearest face will not do: a flat side is several faces in one plane, and only one of them holds the point.
    """
    target, corners = polytope.way_out * polytope.depth, polytope.corners
    best, least = fallback, math.inf
    if polytope.face_count > 0:
        first = _nearest_face(polytope)
        for index in range(-1, polytope.face_count):
            face = first if index < 0 else polytope.faces[index]
            if abs(dot(face.normal, target) - face.distance) >= least - tolerance:
                continue
            a, b = _seen_from(corners[face.a], target), _seen_from(corners[face.b], target)
            c = _seen_from(corners[face.c], target)
            for _ in range(2):
                nearest = on_triangle(a, b, c).nearest
                if length(nearest.point) < least:
                    best, least = nearest.on_b, length(nearest.point)
                a, b, c = b, c, a
    return best


@helper
def epa(pair: Pair, simplex: Simplex, shallow: float, deep: float) -> Contact:
    """The contact of cores that meet, from the simplex that GJK ended with.

    Stops early once the depth is known to be at most `shallow`, or more than `deep`.
    """
    polytope, tolerance = local(Polytope), tolerance_of(pair)
    polytope.depth, polytope.way_out = math.inf, UP
    if _start(polytope, pair, simplex, tolerance):
        for _ in range(MAX_CORNERS - 4):
            face = _nearest_face(polytope)
            corner = _probe(polytope, pair, face.normal)
            if polytope.depth <= max(face.distance + AGREEMENT * tolerance, shallow) or face.distance > deep:
                break
            if not _expand(polytope, corner, tolerance):
                break
    on_b = _witness(polytope, simplex.nearest.on_b, tolerance)
    return Contact(-polytope.depth, -polytope.depth, -polytope.way_out, on_b + polytope.way_out * polytope.depth, on_b)
