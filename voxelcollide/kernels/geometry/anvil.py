"""AnvilLib's box-against-triangle queries: a bounding-box prefilter, then the separating axis test (SAT).

The 13 axes are those of Akenine-Möller's triangle-box test (2001): the triangle's normal, the box's three axes, and the
nine cross products of their edges. A sweep intersects the time intervals of overlap on all of them, so it finds the
first contact however long the motion is. Touching counts as overlap.
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.arguments import Distance, Motion, Point
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Interval,
    Triangle3,
    Vec3,
    absolute,
    along,
    component,
    dot,
    edge,
    face_normal,
    grown,
    is_zero,
    length,
    maximum,
    middle,
    minimum,
    not_above,
    projection,
    swept,
    touches,
    triangle_bounds,
    triangle_shifted,
)
from voxelcollide.kernels.geometry import bvh, mesh_tree
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.geometry.mesh_tree import MeshTree, WideSearch
from voxelcollide.kernels.runtime import Float32, Record, Table, helper, inline, kernel, local, quick_kernel

OVERLAP, PER_AXIS, SWEPT = range(3)

# A graze is a contact: a sweep may leave on one axis this much before it enters on another.
GRAZE = 1e-12
# Widens the prefilter, so that its rounding never hides a triangle from the exact test.
PREFILTER_MARGIN = 1e-7
BLOCK = 128  # triangles that are prefiltered together; they fit the first-level cache
NEVER = Interval(math.inf, -math.inf)


class Answer(NamedTuple):
    motion: Vec3
    overlapping: bool


class Query(Record):
    """The arguments of one query, and its result so far."""

    kind: int
    box: Box
    motion: Vec3
    epsilon: float
    overlapping: bool
    fractions: Vec3  # the share of the motion that is free, on each axis


class _Block(Record):
    widened: Annotated[Table[float], 9 * BLOCK]
    survivors: Annotated[Table[int], BLOCK]


@inline
def _window(window: Interval, triangle: Triangle3, axis: Vec3, size: Vec3, motion: Vec3, epsilon: float) -> Interval:
    """Intersect a time interval with the times at which the projections of box and triangle on `axis` overlap.

    A zero axis needs no special case: all projections on it overlap.
    """
    margin = epsilon * length(axis) if epsilon > 0.0 else 0.0
    cast = projection(triangle, axis)
    speed = 0.0 if is_zero(motion) else dot(axis, motion)  # so that a test of overlap compiles to no division
    low = cast.low - dot(maximum(axis, ZERO), size) - margin
    high = cast.high - dot(minimum(axis, ZERO), size) + margin
    if speed == 0.0:
        return window if low <= 0.0 <= high else NEVER
    first, last = (low / speed, high / speed) if speed > 0.0 else (high / speed, low / speed)
    return Interval(max(window.low, first), min(window.high, last))


@inline
def _is_closed(window: Interval) -> bool:
    # The slack is for grazes on the way. A triangle that was left behind before the start gets none.
    return window.low > window.high + GRAZE or window.high < 0.0


@inline
def _first_contact(triangle: Triangle3, size: Vec3, motion: Vec3, epsilon: float) -> float:
    """When a box from the origin to `size` first meets the triangle, from 0 to 1; infinity if it does not.

    The box's own axes come last, since the prefilter has left them little to separate.
    """
    window = _window(Interval(0.0, 1.0), triangle, face_normal(triangle), size, motion, epsilon)
    for index in range(3):
        if _is_closed(window):
            return math.inf
        side = edge(triangle, index)
        window = _window(window, triangle, Vec3(0.0, side.z, -side.y), size, motion, epsilon)
        window = _window(window, triangle, Vec3(-side.z, 0.0, side.x), size, motion, epsilon)
        window = _window(window, triangle, Vec3(side.y, -side.x, 0.0), size, motion, epsilon)
    for index in range(3):
        if _is_closed(window):
            return math.inf
        window = _window(window, triangle, along(index, 1.0), size, motion, epsilon)
    return math.inf if _is_closed(window) else window.low


@inline
def _reach(query: Query, motion: Vec3) -> Box:
    return grown(swept(query.box, motion), query.epsilon + PREFILTER_MARGIN)


@inline
def _contact(query: Query, triangle: Triangle3, motion: Vec3) -> float:
    # Measured from a corner, a triangle on either face touches exactly. From the centre, rounding would decide.
    low, high = query.box
    return _first_contact(triangle_shifted(triangle, -low), high - low, motion, query.epsilon)


@helper
def _overlaps(query: Query, triangle: Triangle3) -> bool:
    return touches(triangle_bounds(triangle), _reach(query, ZERO)) and _contact(query, triangle, ZERO) == 0.0


@helper
def _free_share(query: Query, triangle: Triangle3, motion: Vec3) -> float:
    return _contact(query, triangle, motion) if touches(triangle_bounds(triangle), _reach(query, motion)) else math.inf


@helper
def _visit(query: Query, triangle: Triangle3) -> None:
    """Let one triangle that passed the prefilter shorten the answer."""
    contact = _free_share(query, triangle, query.motion) if query.kind == SWEPT else 0.0
    if contact == 0.0 and _overlaps(query, triangle):
        query.overlapping = True
    elif query.kind == SWEPT:
        free = min(query.fractions.x, contact)
        query.fractions = Vec3(free, free, free)
    elif query.kind == PER_AXIS:
        query.fractions = Vec3(_free_on(query, triangle, 0), _free_on(query, triangle, 1), _free_on(query, triangle, 2))


@helper
def _free_on(query: Query, triangle: Triangle3, axis: int) -> float:
    motion = along(axis, component(query.motion, axis))
    return min(component(query.fractions, axis), _free_share(query, triangle, motion))


@inline
def _spans(coordinates: Table[float], first: int, low: float, high: float) -> bool:
    a, b, c = coordinates[first], coordinates[first + 3], coordinates[first + 6]
    return (min(a, b, c) <= high) & (max(a, b, c) >= low)


@helper
def _scan(query: Query, block: _Block, coordinates: Table[float]) -> None:
    """Visit a block of triangles. The prefilter keeps survivors axis by axis, with no branch to mispredict."""
    region = _reach(query, query.motion)
    survivors = block.survivors
    kept = 0
    for first in range(0, len(coordinates), 9):
        survivors[kept] = first
        kept += _spans(coordinates, first, region.low.x, region.high.x)
    candidates = survivors.part(0, kept)
    kept = 0
    for first in candidates:
        survivors[kept] = first
        kept += _spans(coordinates, first + 1, region.low.y, region.high.y) & _spans(
            coordinates, first + 2, region.low.z, region.high.z
        )
    for first in survivors.part(0, kept):
        _visit(query, _triangle(coordinates, first))


@inline
def _triangle(coordinates: Table[float], first: int) -> Triangle3:
    return Triangle3(_vertex(coordinates, first), _vertex(coordinates, first + 3), _vertex(coordinates, first + 6))


@inline
def _vertex(coordinates: Table[float], first: int) -> Vec3:
    return Vec3(coordinates[first], coordinates[first + 1], coordinates[first + 2])


@helper
def _all_in_range(coordinates: Table[float]) -> bool:
    valid = 0  # a count stays in vector registers as it is, where flags would have to be packed
    for index in range(len(coordinates)):
        valid += abs(coordinates[index]) <= MAX_COORDINATE
    return valid == len(coordinates)


@helper
def _scan_array(query: Query, wide: Table[float], narrow: Table[Float32], validate: bool) -> bool:
    """Visit the triangles of whichever array is not empty. False if a coordinate is out of range."""
    block = local(_Block)
    total = len(wide) + len(narrow)
    for start in range(0, total, 9 * BLOCK):
        count = min(9 * BLOCK, total - start)
        coordinates = wide.part(start, count) if len(wide) > 0 else block.widened.part(0, count)
        for index in range(count if len(narrow) > 0 else 0):
            coordinates[index] = narrow[start + index]
        if validate and not _all_in_range(coordinates):
            return False
        if _is_open(query):
            _scan(query, block, coordinates)
    return True


@helper
def _search_mesh(query: Query, tree: MeshTree) -> None:
    search = local(WideSearch)
    region = _reach(query, query.motion)
    size = region.high - region.low - absolute(query.motion)
    if query.kind == SWEPT and not not_above(absolute(query.motion), size):
        _follow_path(query, tree, region, size)
        return
    mesh_tree.begin(search, tree)
    while search.waiting > 0 and _is_open(query):
        leaf = mesh_tree.next_in_box(search, tree, region)
        _visit_leaf(query, tree.triangles.part(leaf.first, leaf.size), region)


@helper
def _follow_path(query: Query, tree: MeshTree, region: Box, size: Vec3) -> None:
    """For a long sweep, whose bounding box could hold the whole mesh."""
    search = local(Search)
    path = bvh.swept_box(middle(query.box), query.motion, size * 0.5)
    bvh.begin(search, tree.nodes)
    while search.waiting > 0 and _is_open(query):
        leaf = bvh.next_on_path(search, tree.nodes, path, query.fractions.x)
        _visit_leaf(query, tree.triangles.part(leaf.first, leaf.size), region)


@inline
def _visit_leaf(query: Query, triangles: Table[Triangle3], region: Box) -> None:
    for triangle in triangles:
        if touches(triangle_bounds(triangle), region):
            _visit(query, triangle)


@inline
def _is_open(query: Query) -> bool:
    """Whether a triangle could still change the answer. An inverted box is empty, and meets nothing."""
    return not query.overlapping and not_above(query.box.low, query.box.high)


@inline
def _begin(query: Query, kind: int, box: Box, motion: Vec3, epsilon: float) -> None:
    query.kind = kind
    query.box = box
    query.motion = motion
    query.epsilon = epsilon
    query.overlapping = False
    query.fractions = Vec3(1.0, 1.0, 1.0)


@inline
def _answer(query: Query) -> Answer:
    motion = query.motion
    free = ZERO if query.overlapping else query.fractions
    allowed = Vec3(motion.x * free.x, motion.y * free.y, motion.z * free.z)
    return Answer(allowed + ZERO, query.overlapping)  # adding zero clears a negative zero


@quick_kernel
def overlaps_mesh(box_min: Point, box_max: Point, epsilon: Distance, tree: MeshTree) -> bool:
    query = local(Query)
    _begin(query, OVERLAP, Box(Vec3(*box_min), Vec3(*box_max)), ZERO, epsilon)
    _search_mesh(query, tree)
    return query.overlapping


@quick_kernel
def sweep_on_mesh(kind: int, box_min: Point, box_max: Point, motion: Motion, epsilon: Distance, tree: MeshTree) -> Vec3:
    query = local(Query)
    _begin(query, kind, Box(Vec3(*box_min), Vec3(*box_max)), Vec3(*motion), epsilon)
    _search_mesh(query, tree)
    return _answer(query).motion


@kernel
def ask_array(
    kind: int,
    box_min: Point,
    box_max: Point,
    motion: Motion,
    epsilon: Distance,
    wide: Table[float],
    narrow: Table[Float32],
) -> tuple[Vec3, bool, bool]:
    """The fields of an `Answer`, and whether the triangles are valid."""
    query = local(Query)
    _begin(query, kind, Box(Vec3(*box_min), Vec3(*box_max)), Vec3(*motion), epsilon)
    is_valid = _scan_array(query, wide, narrow, validate=True)
    return _answer(query).motion, query.overlapping, is_valid


@kernel
def ask_all(
    kind: int,
    lows: Table[Vec3],
    highs: Table[Vec3],
    motions: Table[Vec3],
    epsilon: float,
    wide: Table[float],
    narrow: Table[Float32],
    tree: MeshTree,
    answers: Table[Answer],
) -> None:
    """The triangles are in one of `wide`, `narrow` and `tree`, and have been validated."""
    query = local(Query)
    for index in range(len(lows)):
        _begin(query, kind, Box(lows[index], highs[index]), motions[index], epsilon)
        if len(tree.triangles) > 0:
            _search_mesh(query, tree)
        else:
            _scan_array(query, wide, narrow, validate=False)
        answers[index] = _answer(query)
