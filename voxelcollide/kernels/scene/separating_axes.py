"""The separating axis test (SAT) between the body and one obstacle: 3 axes for a box, up to 13 for a triangle.

The 13 are those of Akenine-Möller's triangle-box overlap test: the face normal, the box's 3 axes, and 9 cross products
of edges. A turned box has two more faces.

Two convex shapes overlap exactly when none of their axes separates them. Each axis is computed once per
gather, and kept as a `Slab`.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import PARALLEL, SKIN, TOUCH
from voxelcollide.kernels.core.vector import (
    UP,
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
    gaps,
    greatest,
    greatest_axis,
    grown,
    middle,
    normalized,
    projection,
    shifted,
    with_component,
)
from voxelcollide.kernels.runtime import Table, helper, inline
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle, Slab

# An axis this short (squared) comes from a degenerate edge or face, and cannot be scaled to length 1.
DEGENERATE = 1e-200


class Gap(NamedTuple):
    """The room between body and obstacle along a normal that points at the body. Negative for an overlap."""

    size: float
    normal: Vec3
    skin: float


OPEN = Gap(math.inf, UP, 0.0)


@inline
def _oblique_slab(body: Box, triangle: Triangle3, axis: Vec3) -> Slab:
    normal = axis * (1.0 / math.sqrt(dot(axis, axis)))
    return _slab_of(body, normal, projection(triangle, normal))


@inline
def _slab_of(body: Box, normal: Vec3, cast: Interval) -> Slab:
    center = dot(normal, middle(body))
    radius = dot(absolute(normal), body.high - body.low) * 0.5
    return Slab(normal, cast.low - center - radius, cast.high - center + radius, SKIN)


@inline
def _is_oblique(axis: Vec3) -> bool:
    return (axis.x != 0.0) + (axis.y != 0.0) + (axis.z != 0.0) > 1 and dot(axis, axis) > DEGENERATE


@inline
def _aligned_slab(body: Box, bounds: Box, axis: int) -> Slab:
    return Slab(along(axis, 1.0), component(bounds.low - body.high, axis), component(bounds.high - body.low, axis), 0.0)


@inline
def face_slab(near: Nearby, obstacle: Obstacle) -> Slab:
    """The axis most likely to separate a triangle. It settles most tests, so the others are computed only on need."""
    if obstacle.slab_count == 0:
        _add_face(near, obstacle)
    return near.slabs[obstacle.first_slab]


@inline
def witness_slab(near: Nearby, obstacle: Obstacle) -> Slab:
    """The axis to try first: that of the face, until another has kept the body clear."""
    if obstacle.slab_count == 0:
        _add_face(near, obstacle)
    return near.slabs[obstacle.witness]


@helper
def _add_face(near: Nearby, obstacle: Obstacle) -> None:
    normal = face_normal(obstacle.triangle)
    obstacle.first_slab = obstacle.witness = len(near.slabs)
    obstacle.slab_count = 1
    if obstacle.is_turned_box:
        near.slabs.append(_aligned_slab(near.body, obstacle.bounds, 1))
    elif _is_oblique(normal):
        near.slabs.append(_oblique_slab(near.body, obstacle.triangle, normal))
    else:
        near.slabs.append(_aligned_slab(near.body, obstacle.bounds, greatest_axis(absolute(normal))))


@helper
def all_slabs(near: Nearby, obstacle: Obstacle) -> tuple[int, int]:
    """The range of `near.slabs` that holds every axis of the obstacle."""
    if obstacle.slab_count <= 1:
        if obstacle.is_triangle and obstacle.is_turned_box:
            obstacle.first_slab = len(near.slabs)
            _add_turned_box(near, middle(obstacle.bounds), obstacle.triangle)
        elif obstacle.is_triangle:
            face = face_slab(near, obstacle)
            obstacle.first_slab = len(near.slabs)
            near.slabs.append(face)
            _add_edges(near, near.body, obstacle.triangle)
        else:
            obstacle.first_slab = len(near.slabs)
        for axis in range(3):
            near.slabs.append(_aligned_slab(near.body, obstacle.bounds, axis))
        obstacle.witness = obstacle.first_slab
        obstacle.slab_count = len(near.slabs) - obstacle.first_slab
    return obstacle.first_slab, obstacle.first_slab + obstacle.slab_count


@inline
def _add_edges(near: Nearby, body: Box, triangle: Triangle3) -> None:
    for index in range(3):
        side = edge(triangle, index)
        _add_axis(near, body, triangle, Vec3(0.0, side.z, -side.y), 0)
        _add_axis(near, body, triangle, Vec3(-side.z, 0.0, side.x), 1)
        _add_axis(near, body, triangle, Vec3(side.y, -side.x, 0.0), 2)


@inline
def _add_axis(near: Nearby, body: Box, triangle: Triangle3, axis: Vec3, idle: int) -> None:
    """`_oblique_slab` for an axis whose component `idle` is zero. The compiler may not leave out products with zero."""
    square = _flat_dot(axis, axis, idle)
    if (component(axis, (idle + 1) % 3) != 0.0) & (component(axis, (idle + 2) % 3) != 0.0) & (square > DEGENERATE):
        normal = with_component(axis * (1.0 / math.sqrt(square)), idle, 0.0)
        a, b = _flat_dot(normal, triangle.a, idle), _flat_dot(normal, triangle.b, idle)
        c = _flat_dot(normal, triangle.c, idle)
        center = _flat_dot(normal, middle(body), idle)
        radius = _flat_dot(absolute(normal), body.high - body.low, idle) * 0.5
        near.slabs.append(Slab(normal, min(a, b, c) - center - radius, max(a, b, c) - center + radius, SKIN))


@inline
def _flat_dot(a: Vec3, b: Vec3, idle: int) -> float:
    u, v = (idle + 1) % 3, (idle + 2) % 3
    return component(a, u) * component(b, u) + component(a, v) * component(b, v)


@helper
def _add_turned_box(near: Nearby, center: Vec3, half_axes: Triangle3) -> None:
    a, b, c = half_axes
    for _ in range(3):
        for index in range(4):
            axis = cross(a, along(index, 1.0) if index < 3 else b)
            if _is_oblique(axis):
                normal = normalized(axis)
                reach = abs(dot(normal, a)) + abs(dot(normal, b)) + abs(dot(normal, c))
                near.slabs.append(
                    _slab_of(near.body, normal, Interval(dot(normal, center) - reach, dot(normal, center) + reach))
                )
        a, b, c = b, c, a


@inline
def lets_through(near: Nearby, obstacle: Obstacle, gap: Gap) -> bool:
    """Whether a one-way surface ignores a body that meets it so: from the side or below, or when already inside it."""
    return (
        obstacle.is_triangle
        and obstacle.one_way
        and (gap.normal.y <= PARALLEL or gap.size < -near.filter.one_way_depth)
    )


@inline
def gap_on(slab: Slab, at: Vec3) -> Gap:
    place = dot(slab.normal, at)
    above, below = place - slab.high, slab.low - place
    return Gap(max(above, below), slab.normal * (1.0 if above >= below else -1.0), slab.skin)


@inline
def separating(slabs: Table[Slab], at: Vec3) -> int:
    """A bit for each slab on which the body is apart or touching. Few are, so this pass spares most branches."""
    found = 0
    for index in range(len(slabs) - 1, -1, -1):
        found = 2 * found + (gap_on(slabs[index], at).size >= -TOUCH)
    return found


@helper
def widest_gap(near: Nearby, obstacle: Obstacle, at: Vec3) -> Gap:
    """The axis that separates best, or overlaps least."""
    first, end = all_slabs(near, obstacle)
    widest, found = -math.inf, first
    for index in range(first, end):
        size = gap_on(near.slabs[index], at).size
        widest, found = max(widest, size), index if size > widest else found
    obstacle.witness = found
    return gap_on(near.slabs[found], at)


@inline
def close_gap(near: Nearby, obstacle: Obstacle, at: Vec3) -> Gap:
    """The widest gap of an obstacle that overlaps the body by over half of TOUCH. For any other it may be OPEN."""
    if greatest(gaps(shifted(near.body, at), obstacle.bounds)) >= -TOUCH / 2:
        return OPEN
    if obstacle.is_triangle and gap_on(face_slab(near, obstacle), at).size >= -TOUCH / 2:
        return OPEN
    gap = widest_gap(near, obstacle, at)
    return OPEN if lets_through(near, obstacle, gap) else gap


@helper
def tightest_gap(near: Nearby, at: Vec3) -> tuple[Gap, int]:
    """The least `close_gap`, and the index of its obstacle; or OPEN and -1."""
    ensure_gathered(near, grown(shifted(near.body, at), -TOUCH / 4))  # a fine, flat floor touches by thousands
    tightest, found = OPEN, -1
    for index in range(len(near.obstacles)):
        gap = close_gap(near, near.obstacles[index], at)
        if gap.size < tightest.size:
            tightest, found = gap, index
    return tightest, found


@inline
def overlap_at(near: Nearby, at: Vec3) -> float:
    """How deep the body is in the obstacle that it overlaps most; zero or less when it is clear."""
    return -tightest_gap(near, at)[0].size
