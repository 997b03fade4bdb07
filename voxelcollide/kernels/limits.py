"""Keeping results within the limits that arguments must obey, so that any result can be passed back in."""

from __future__ import annotations

from voxelcollide.kernels.runtime import inline
from voxelcollide.kernels.tolerances import MAX_COORDINATE, MAX_MOTION
from voxelcollide.kernels.vector import ZERO, Box, Vec3, clamped, dot, grown, length

WHOLE_WORLD = grown(Box(ZERO, ZERO), MAX_COORDINATE)


@inline
def kept_in_world(position: Vec3) -> Vec3:
    return clamped(position, WHOLE_WORLD)


@inline
def is_valid_motion(motion: Vec3) -> bool:
    return dot(motion, motion) <= MAX_MOTION**2


@inline
def kept_to_speed(velocity: Vec3) -> Vec3:
    return velocity if is_valid_motion(velocity) else velocity * ((MAX_MOTION - 1.0) / length(velocity))
