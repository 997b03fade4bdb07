"""Keeping queries within the coordinate limit. Only a body's feet stop there: its box, eyes and camera reach beyond."""

from __future__ import annotations

from collections.abc import Iterable

from voxelcollide import AABB, Vec3
from voxelcollide._support.checks import MAX_CELL


def has_cell(cell: Iterable[int]) -> bool:
    return all(-MAX_CELL <= index < MAX_CELL for index in cell)


def clipped(point: Vec3) -> Vec3:
    return Vec3(*(min(max(value, -MAX_CELL), MAX_CELL) for value in point))


def clipped_box(low: Vec3, high: Vec3, margin: float = 0.0) -> AABB:
    """The part within the limit of the box between two corners, grown by a margin."""
    return AABB(clipped(low - (margin,) * 3), clipped(high + (margin,) * 3))


def moved_box(box: AABB, offset: Vec3) -> AABB:
    return clipped_box(box.min + offset, box.max + offset)
