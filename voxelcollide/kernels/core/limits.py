"""The limits that arguments must obey. Results are kept within them too, so that any can be passed back in."""

from __future__ import annotations

import sys

from voxelcollide.kernels.core.tolerances import ALL_LAYERS, MAX_CELL, MAX_COORDINATE, MAX_MOTION
from voxelcollide.kernels.core.vector import ZERO, Box, Cell, Vec3, clamped, dot, grown, is_zero, length, within
from voxelcollide.kernels.runtime import inline

WHOLE_WORLD = grown(Box(ZERO, ZERO), MAX_COORDINATE)
_EXACT = 2.0**53  # below this, a float holds any whole number


@inline
def kept_in_world(position: Vec3) -> Vec3:
    return clamped(position, WHOLE_WORLD)


@inline
def is_valid_point(point: Vec3) -> bool:
    return within(point, MAX_COORDINATE)


@inline
def is_finite_vector(vector: Vec3, limit: float) -> bool:
    return within(vector, min(limit, sys.float_info.max))


@inline
def is_in_range(value: float, low: float, high: float) -> bool:
    return low <= value <= high and abs(value) <= sys.float_info.max


@inline
def is_whole_in_range(value: int, low: float, high: float) -> bool:
    return low <= float(value) <= high and abs(float(value)) < _EXACT


@inline
def is_valid_cell(cell: Cell) -> bool:
    return min(cell.x, cell.y, cell.z) >= -MAX_CELL and max(cell.x, cell.y, cell.z) < MAX_CELL


@inline
def is_valid_direction(direction: Vec3) -> bool:
    return within(direction, sys.float_info.max) and not is_zero(direction)


@inline
def is_valid_distance(distance: float) -> bool:
    return 0.0 <= distance <= MAX_MOTION


@inline
def is_valid_layers(bits: int) -> bool:
    return 0 <= bits <= ALL_LAYERS


@inline
def is_valid_motion(motion: Vec3) -> bool:
    return dot(motion, motion) <= MAX_MOTION * MAX_MOTION


@inline
def kept_to_speed(velocity: Vec3) -> Vec3:
    return velocity if is_valid_motion(velocity) else velocity * ((MAX_MOTION - 1.0) / length(velocity))
