"""The expanding polytope algorithm: the shallowest way out of an overlap.

A polytope grows inside the Minkowski difference, always at its face nearest to the origin. That face bounds the depth
from below, and every support point bounds it from above. The answer is the best upper bound, so it always separates.
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.vector import UP, ZERO, Vec3, dot, is_zero, least, length, normalized
from voxelcollide.kernels.geometry.convex.gjk import Simplex, area_normal, barycentric_weights, blend, gjk
from voxelcollide.kernels.geometry.convex.pair import Pair, Separation, SupportPoint, support, tolerance_of
from voxelcollide.kernels.geometry.convex.shape import perpendicular
from voxelcollide.kernels.runtime import Record, Table, UInt16, helper, inline, local

# Only curved shapes that are nearly concentric use them all, and there every direction is nearly as good.
MAX_CORNERS = 128
MAX_FACES = 2 * MAX_CORNERS

# The bounds must agree to this many of GJK's tolerances, well clear of the one by which a corner must see a face.
AGREEMENT = 100.0

# Or to this share of the depth. On a curved surface each further digit takes two to four more corners.
DEPTH_ERROR = 1e-8

# How far apart the shapes are held to refine the answer, as a share of their size: enough for GJK to aim well.
CLEAR = 1e-6
MAX_REFINEMENTS = 16


class Face(NamedTuple):
    normal: Vec3  # of unit length, outward
    a: int
    b: int
    c: int


NO_FACE = Face(ZERO, 0, 0, 0)


class Edge(NamedTuple):
    start: int
    end: int


class Exit(NamedTuple):
    """The difference ends `depth` from the origin, in a unit `direction`."""

    depth: float
    direction: Vec3


class Polytope(Record):
    corner_count: int
    face_count: int
    best: Exit
    corners: Annotated[Table[SupportPoint], MAX_CORNERS]
    faces: Annotated[Table[Face], MAX_FACES]
    distances: Annotated[Table[float], MAX_FACES]  # of each face from the origin; infinite while it is being replaced
    owners: Annotated[Table[UInt16], MAX_CORNERS * MAX_CORNERS]  # the face with an edge from one corner to another
    seen: Annotated[Table[int], MAX_FACES]
    horizon: Annotated[Table[Edge], 3 * MAX_FACES]


@helper
def _probe(polytope: Polytope, pair: Pair, direction: Vec3) -> SupportPoint:
    corner = support(pair, direction)
    if dot(corner.point, direction) < polytope.best.depth:
        polytope.best = Exit(dot(corner.point, direction), direction)
    return corner


@inline
def _add_corner(polytope: Polytope, corner: SupportPoint) -> None:
    polytope.corners[polytope.corner_count] = corner
    polytope.corner_count += 1


@helper
def _set_face(polytope: Polytope, index: int, a: int, b: int, c: int) -> bool:
    corners, owners = polytope.corners, polytope.owners
    normal = area_normal(corners[a].point, corners[b].point, corners[c].point)
    if is_zero(normal):
        return False
    unit = normal * (1.0 / length(normal))
    polytope.faces[index], polytope.distances[index] = Face(unit, a, b, c), dot(unit, corners[a].point)
    owners[a * MAX_CORNERS + b] = owners[b * MAX_CORNERS + c] = owners[c * MAX_CORNERS + a] = index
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
        if polytope.best.depth <= 2.0 * tolerance:
            return False
        _add_corner(polytope, ahead if dot(ahead.point + behind.point, across) >= 0.0 else behind)
    base = area_normal(corners[0].point, corners[1].point, corners[2].point)
    if dot(base, corners[3].point - corners[0].point) > 0.0:
        corners[1], corners[2] = corners[2], corners[1]
    polytope.face_count = 4
    whole = _set_face(polytope, 3, 0, 1, 2)
    for side in range(3):
        whole &= _set_face(polytope, side, (side + 1) % 3, side, 3)
    if not whole:
        _probe(polytope, pair, UP)
    return whole


@inline
def _expand(polytope: Polytope, nearest: int, corner: SupportPoint, tolerance: float) -> bool:
    """Replace the faces that `corner` sees by a fan around it. False if rounding has broken the polytope."""
    faces, seen, horizon, distances = polytope.faces, polytope.seen, polytope.horizon, polytope.distances
    seen[0], distances[nearest] = nearest, math.inf
    seen_count, edge_count = 1, 0
    for visited in range(MAX_FACES):
        if visited == seen_count:
            break
        face = faces[seen[visited]]
        start, end, opposite = face.a, face.b, face.c
        for _ in range(3):
            neighbor = polytope.owners[end * MAX_CORNERS + start]
            if dot(faces[neighbor].normal, corner.point) - distances[neighbor] > tolerance:
                seen[seen_count], distances[neighbor] = neighbor, math.inf
                seen_count += 1
            elif distances[neighbor] < math.inf:
                horizon[edge_count] = Edge(start, end)
                edge_count += 1
            start, end, opposite = end, opposite, start
    # A patch of n faces with no corner inside it has n + 2 edges around it. The fan takes its rows, and two more.
    if edge_count != seen_count + 2:
        return False
    seen[seen_count], seen[seen_count + 1] = polytope.face_count, polytope.face_count + 1
    polytope.face_count += 2
    _add_corner(polytope, corner)
    whole = True
    for index in range(edge_count):
        whole &= _set_face(polytope, seen[index], horizon[index].start, horizon[index].end, polytope.corner_count - 1)
    return whole


@inline
def _nearest_face(polytope: Polytope) -> int:
    """Faces come in twos, and comparing each two first halves the chain of comparisons that wait on each other."""
    distances, best, nearest = polytope.distances, 0, math.inf
    for index in range(0, polytope.face_count, 2):
        first, second = distances[index], distances[index + 1]
        if min(first, second) < nearest:
            best, nearest = index, min(first, second)
    return best + (distances[best + 1] < distances[best])


@helper
def _settle(polytope: Polytope, pair: Pair, simplex: Simplex, shallow: float, deep: float) -> Face:
    """Expand the simplex that GJK ended with, and return the face that reached the surface, or NO_FACE.

    Gives up once the depth is known to be at most `shallow`, or above `deep`.
    """
    tolerance = tolerance_of(pair)
    polytope.best = Exit(math.inf, UP)
    if _start(polytope, pair, simplex, tolerance):
        for _ in range(MAX_CORNERS - 4):
            nearest = _nearest_face(polytope)
            face, distance = polytope.faces[nearest], polytope.distances[nearest]
            corner = _probe(polytope, pair, face.normal)
            height = dot(corner.point, face.normal)
            if height - distance <= max(AGREEMENT * tolerance, DEPTH_ERROR * height):
                polytope.best = Exit(height, face.normal)
                return face
            if height <= shallow or distance > deep or not _expand(polytope, nearest, corner, tolerance):
                break
    return NO_FACE


@helper
def is_deeper(pair: Pair, simplex: Simplex, depth: float) -> bool:
    """Whether cores that meet overlap by more than `depth`."""
    polytope = local(Polytope)
    _settle(polytope, pair, simplex, depth, depth)
    return polytope.best.depth > depth


@inline
def _contact(way: Exit, on_b: Vec3) -> Separation:
    return Separation(-way.depth, -way.depth, -way.direction, on_b + way.direction * way.depth, on_b)


@helper
def _refined(pair: Pair, way: Exit) -> Separation:
    """Let GJK find the points of a contact, with the shapes moved just clear along a way out.

    Its direction is never a worse way. Where a whole ring of ways is equally good, as around the axis of a cone, it
    finishes what no polytope could.
    """
    offset, on_b, tolerance = pair.offset, ZERO, tolerance_of(pair)
    for _ in range(MAX_REFINEMENTS):
        lift = way.direction * (way.depth + CLEAR * pair.size)
        pair.offset = offset - lift
        apart = gjk(pair, 0.0, math.inf).contact
        on_b, depth = apart.on_b, -apart.clearance - dot(lift, apart.normal)
        if depth >= way.depth - AGREEMENT * tolerance:
            break
        way = Exit(depth, -apart.normal)
    pair.offset = offset
    return _contact(way, on_b)


@helper
def epa(pair: Pair, simplex: Simplex) -> Separation:
    """The contact of cores that meet."""
    polytope = local(Polytope)
    face = _settle(polytope, pair, simplex, -math.inf, math.inf)
    if not is_zero(face.normal):
        a, b, c = polytope.corners[face.a], polytope.corners[face.b], polytope.corners[face.c]
        weights = barycentric_weights(a.point, b.point, c.point, face.normal)
        # A flat side is several faces in one plane, and the nearest point may lie in another of them.
        if least(weights) >= 0.0:
            return _contact(polytope.best, blend(a, b, c, weights))
    return _refined(pair, polytope.best)
