"""AnvilLib's box-against-triangle queries: a bounding-box prefilter, then the 13 separating axes."""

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
    cross,
    dot,
    edge,
    face_normal,
    grown,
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
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Node, Search
from voxelcollide.kernels.runtime import Float32, Record, Table, helper, inline, kernel, local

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
    """One question, and its answer so far."""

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
    """Narrow the times at which box and triangle may meet to those at which they meet on `axis`.

    A zero axis needs no special case: everything meets on it.
    """
    margin = epsilon * length(axis) if epsilon > 0.0 else 0.0
    cast, speed = projection(triangle, axis), dot(axis, motion)
    low = cast.low - dot(maximum(axis, ZERO), size) - margin
    high = cast.high - dot(minimum(axis, ZERO), size) + margin
    if speed == 0.0:
        return window if low <= 0.0 <= high else NEVER
    first, last = (low / speed, high / speed) if speed > 0.0 else (high / speed, low / speed)
    return Interval(max(window.low, first), min(window.high, last))


@inline
def _axis(triangle: Triangle3, index: int) -> Vec3:
    if index == 0:
        return face_normal(triangle)
    if index < 4:
        return along(index - 1, 1.0)
    return cross(edge(triangle, (index - 4) // 3), along((index - 4) % 3, 1.0))


@helper
def _first_contact(triangle: Triangle3, size: Vec3, motion: Vec3, epsilon: float) -> float:
    """When a box from the origin to `size` first meets the triangle, from 0 to 1; infinity if it does not."""
    window = Interval(0.0, 1.0)
    for index in range(13):
        window = _window(window, triangle, _axis(triangle, index), size, motion, epsilon)
        # The slack is for grazes on the way. A triangle that was left behind before the start gets none.
        if window.low > window.high + GRAZE or window.high < 0.0:
            return math.inf
    return window.low


@inline
def _reach(query: Query, motion: Vec3) -> Box:
    return grown(swept(query.box, motion), query.epsilon + PREFILTER_MARGIN)


@helper
def _contact(query: Query, triangle: Triangle3, motion: Vec3) -> float:
    bounds, box = triangle_bounds(triangle), query.box
    if not touches(bounds, _reach(query, motion)):
        return math.inf
    # Measured from a corner, a triangle on either face touches exactly. From the centre, rounding would decide.
    return _first_contact(triangle_shifted(triangle, -box.low), box.high - box.low, motion, query.epsilon)


@helper
def _visit(query: Query, triangle: Triangle3) -> None:
    """Let one triangle that passed the prefilter shorten the answer."""
    if _contact(query, triangle, ZERO) == 0.0:
        query.overlapping = True
    elif query.kind == SWEPT:
        free = min(query.fractions.x, _contact(query, triangle, query.motion))
        query.fractions = Vec3(free, free, free)
    elif query.kind == PER_AXIS:
        query.fractions = Vec3(_free_on(query, triangle, 0), _free_on(query, triangle, 1), _free_on(query, triangle, 2))


@helper
def _free_on(query: Query, triangle: Triangle3, axis: int) -> float:
    motion = along(axis, component(query.motion, axis))
    return min(component(query.fractions, axis), _contact(query, triangle, motion))


@inline
def _spans(coordinates: Table[float], first: int, low: float, high: float) -> bool:
    a, b, c = coordinates[first], coordinates[first + 3], coordinates[first + 6]
    return (min(a, b, c) <= high) & (max(a, b, c) >= low)


@helper
def _scan(query: Query, block: _Block, coordinates: Table[float]) -> None:
    """Visit a block of triangles. The prefilter keeps survivors axis by axis, with no branch to mispredict."""
    region, survivors, kept = _reach(query, query.motion), block.survivors, 0
    for first in range(0, len(coordinates), 9):
        survivors[kept] = first
        kept += _spans(coordinates, first, region.low.x, region.high.x)
    candidates, kept = survivors.part(0, kept), 0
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
    block, total = local(_Block), len(wide) + len(narrow)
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
def _search_mesh(query: Query, coordinates: Table[float], nodes: Table[Node]) -> None:
    search, region = local(Search), _reach(query, query.motion)
    # A long sweep follows its path, whose bounding box could hold the whole mesh.
    size = region.high - region.low - absolute(query.motion)
    follow_path = query.kind == SWEPT and not not_above(absolute(query.motion), size)
    path = bvh.swept_box(middle(query.box), query.motion, size * 0.5)
    bvh.begin(search, nodes)
    while search.waiting > 0 and _is_open(query):
        if follow_path:
            leaf = bvh.next_on_path(search, nodes, path, query.fractions.x)
        else:
            leaf = bvh.next_in_box(search, nodes, region)
        for index in range(leaf.first, leaf.first + leaf.size):
            triangle = _triangle(coordinates, 9 * index)
            if touches(triangle_bounds(triangle), region):
                _visit(query, triangle)


@inline
def _is_open(query: Query) -> bool:
    """Whether a triangle could still change the answer. An inverted box is empty, and meets nothing."""
    return not query.overlapping and not_above(query.box.low, query.box.high)


@inline
def _begin(query: Query, kind: int, box: Box, motion: Vec3, epsilon: float) -> None:
    query.kind, query.box, query.motion, query.epsilon = kind, box, motion, epsilon
    query.overlapping, query.fractions = False, Vec3(1.0, 1.0, 1.0)


@inline
def _answer(query: Query) -> Answer:
    motion, free = query.motion, ZERO if query.overlapping else query.fractions
    allowed = Vec3(motion.x * free.x, motion.y * free.y, motion.z * free.z)
    return Answer(allowed + ZERO, query.overlapping)  # adding zero clears a negative zero


@helper
def _search(query: Query, wide: Table[float], narrow: Table[Float32], nodes: Table[Node], validate: bool) -> bool:
    """The triangles are in `wide` or in `narrow`; with `nodes`, they are a mesh that has been validated."""
    if len(nodes) == 0:
        return _scan_array(query, wide, narrow, validate)
    _search_mesh(query, wide, nodes)
    return True


@kernel
def ask_one(
    kind: int,
    box_min: Point,
    box_max: Point,
    motion: Motion,
    epsilon: Distance,
    wide: Table[float],
    narrow: Table[Float32],
    nodes: Table[Node],
) -> tuple[Vec3, bool, bool]:
    """The fields of an `Answer`, and whether the triangles are valid."""
    query = local(Query)
    _begin(query, kind, Box(Vec3(*box_min), Vec3(*box_max)), Vec3(*motion), epsilon)
    is_valid = _search(query, wide, narrow, nodes, validate=True)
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
    nodes: Table[Node],
    answers: Table[Answer],
) -> None:
    query = local(Query)
    for index in range(len(lows)):
        _begin(query, kind, Box(lows[index], highs[index]), motions[index], epsilon)
        _search(query, wide, narrow, nodes, validate=False)
        answers[index] = _answer(query)
