"""What a hit does to the velocity of a character, by Minecraft's rule."""

from __future__ import annotations

from voxelcollide.kernels.core.vector import Vec3, absolute, greatest, horizontal, is_zero, length, with_y
from voxelcollide.kernels.runtime import helper, inline

HIT_STRENGTH = 0.4
MAX_STRENGTH = 100
_HIGHEST_HOP = 0.4


@inline
def check_direction(direction: Vec3) -> None:
    if is_zero(horizontal(direction)):
        raise ValueError("a direction of knockback must have a horizontal part")


@helper
def knocked_back(velocity: Vec3, on_ground: bool, tick_length: float, direction: Vec3, strength: float) -> Vec3:
    push = strength * tick_length
    if push == 0.0:
        return velocity
    sideways = horizontal(direction)
    sideways /= greatest(absolute(sideways))  # so that squaring neither overflows nor underflows
    hop = min(velocity.y / 2 + push, _HIGHEST_HOP * tick_length) if on_ground else velocity.y
    return with_y(velocity / 2 + sideways * (push / length(sideways)), hop)
