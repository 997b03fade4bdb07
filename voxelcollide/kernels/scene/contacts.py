"""Contact points: a triangle is clipped to the body (Sutherland-Hodgman), and the corners are averaged."""

from __future__ import annotations

from typing import Annotated

from voxelcollide.kernels.core.tolerances import SKIN
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Triangle3,
    Vec3,
    clamped,
    component,
    grown,
    intersection,
    middle,
    shifted,
)
from voxelcollide.kernels.runtime import Record, Table, helper, inline, local
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle

# Each of a box's six faces adds at most one corner to a triangle. The rest is room for rounding.
MAX_CORNERS = 16


class _Polygons(Record):
    corners: Annotated[Table[Vec3], MAX_CORNERS]
    spare: Annotated[Table[Vec3], MAX_CORNERS]


@helper
def contact_point(near: Nearby, obstacle: Obstacle, at: Vec3) -> Vec3:
    """The middle of the patch that the body shares with the obstacle, in world coordinates."""
    body = shifted(near.body, at)
    if not obstacle.is_triangle:
        return point_on_box(near, obstacle.bounds, body)
    box = grown(body, 2 * SKIN)
    if obstacle.is_turned_box:
        total, count = _box_corners_inside(middle(obstacle.bounds), obstacle.triangle, box)
        return near.origin + (total / count if count > 0 else middle(body))
    total, count = _corners_inside(obstacle.triangle, box)
    return near.origin + (total / count if count > 0 else clamped(obstacle.triangle.a, box))


@inline
def point_on_box(near: Nearby, box: Box, body: Box) -> Vec3:
    return near.origin + clamped(middle(intersection(body, box)), box)


@helper
def _box_corners_inside(center: Vec3, half_axes: Triangle3, box: Box) -> tuple[Vec3, int]:
    """`_corners_inside` for the 12 triangles of a turned box."""
    a, b, c = half_axes
    total, count = ZERO, 0
    for _ in range(3):
        for part in range(4):
            face = center + (a if part & 1 else -a)
            sum_here, count_here = _corners_inside(
                Triangle3(face + b + c, face - b - c, face + (b - c if part & 2 else c - b)), box
            )
            total += sum_here
            count += count_here
        a, b, c = b, c, a
    return total, count


@helper
def _corners_inside(triangle: Triangle3, box: Box) -> tuple[Vec3, int]:
    """The sum and the number of the corners that a triangle has, once it is clipped to a box."""
    polygons = local(_Polygons)
    corners, spare = polygons.corners, polygons.spare
    corners[0], corners[1], corners[2] = triangle.a, triangle.b, triangle.c
    count = 3
    for axis in range(3):
        count = _clip(corners.part(0, count), spare, axis, component(box.low, axis), 1.0)
        count = _clip(spare.part(0, count), corners, axis, component(box.high, axis), -1.0)
    total = ZERO
    for corner in corners.part(0, count):
        total += corner
    return total, count


@helper
def _clip(corners: Table[Vec3], kept: Table[Vec3], axis: int, limit: float, side: float) -> int:
    """Keep the part of a polygon on one side of a plane, and return its number of corners."""
    count = 0
    for index in range(len(corners)):
        a, b = corners[index], corners[(index + 1) % len(corners)]
        height_a, height_b = (component(a, axis) - limit) * side, (component(b, axis) - limit) * side
        if height_a >= 0.0 and count < len(kept):
            kept[count] = a
            count += 1
        if (height_a >= 0.0) != (height_b >= 0.0) and count < len(kept):
            kept[count] = a + (b - a) * (height_a / (height_a - height_b))
            count += 1
    return count
