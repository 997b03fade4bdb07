"""What the keys ask for: a heading, a line of sight, and a sprint."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.effects import has_gear, has_potion, sneak_factor
from voxelcollide.kernels.character.fields import (
    BLINDNESS,
    DOUBLE_TAP_SPRINT,
    FLYING,
    FORWARD_KEY,
    JUMP_KEY,
    SNEAK_KEY,
    SWIMMING,
    Keys,
    Walker,
)
from voxelcollide.kernels.character.sines import sine_and_cosine
from voxelcollide.kernels.character.state import Player, Tuning
from voxelcollide.kernels.core.vector import Vec3, dot, length
from voxelcollide.kernels.runtime import float32, helper, inline

# Minecraft's figures. Those wrapped in float32 are floats there.
RADIANS_PER_DEGREE = float32(0.017453292)
KEY_STRENGTH = float32(0.98)
ITEM_FACTOR = float32(0.2)
DOUBLE_TAP_TICKS = 7
# Beyond this a float32 yaw grows coarse, so whole turns are taken off first.
LARGEST_YAW = 36_000.0
# The square of a weaker key would vanish in float32.
FAINTEST_KEY = 1e-15


@inline
def held_keys(keys: Keys) -> int:
    return SNEAK_KEY * keys.sneak + JUMP_KEY * keys.jump + FORWARD_KEY * (keys.forward > 0.0)


@inline
def was_held(walker: Walker, key: int) -> bool:
    return walker.held & key != 0


@inline
def own_ticks(tuning: Tuning, ticks: int) -> int:
    """The number of its ticks that lasts as long as that many of Minecraft's."""
    return int(ticks / tuning.tick_length + 0.5)


@inline
def radians(degrees: float) -> float:
    return float32(float32(degrees if abs(degrees) <= LARGEST_YAW else degrees % 360.0) * RADIANS_PER_DEGREE)


@helper
def line_of_sight(keys: Keys) -> Vec3:
    sin_yaw, cos_yaw = sine_and_cosine(-radians(keys.yaw))
    sin_pitch, cos_pitch = sine_and_cosine(radians(keys.pitch))
    return Vec3(float32(sin_yaw * cos_pitch), -sin_pitch, float32(cos_yaw * cos_pitch))


@inline
def facing_of(angle: float) -> Vec3:
    """For a yaw in `radians`."""
    sine, cosine = sine_and_cosine(angle)
    return Vec3(-sine, 0.0, cosine)


@inline
def read_keys(player: Player, is_slow: bool) -> None:
    keys = player.keys
    left, _, forward = heading_of(keys, sneak_factor(player) if is_slow else 1.0)
    back_factor = player.tuning.back_factor if forward < 0.0 else 1.0
    player.heading = Vec3(left * player.tuning.strafe_factor, 0.0, forward * back_factor)
    player.key_strength = KEY_STRENGTH * (player.tuning.sneak_factor if is_slow else 1.0)
    player.facing = facing_of(radians(keys.yaw))


@inline
def heading_of(keys: Keys, factor: float) -> Vec3:
    """Where the keys lead, as (left, 0, forward). `factor` is that of a sneak, or 1."""
    if (keys.forward == 1.0) & (keys.left == 0.0) & (factor == 1.0) and not keys.use_item:
        return STRAIGHT_AHEAD
    return _heading_of(keys.left, keys.forward, keys.use_item, factor)


@helper
def _heading_of(left: float, forward: float, uses_item: bool, factor: float) -> Vec3:
    heading = Vec3(float32(left), 0.0, float32(forward))
    is_diagonal = min(abs(heading.x), abs(heading.z)) > FAINTEST_KEY
    heading = _scaled(_onto_circle(heading) if is_diagonal else heading, KEY_STRENGTH)
    if uses_item:
        heading = _scaled(heading, ITEM_FACTOR)
    heading = _scaled(heading, factor)
    if is_diagonal:
        heading = _onto_square(heading)
    elif abs(heading.x + heading.z) > FAINTEST_KEY:  # what `_onto_square` comes to along one axis
        size = abs(heading.x + heading.z)
        heading = _scaled(_scaled(heading, float32(1.0 / size)), size)
    return heading / length(heading) if dot(heading, heading) > 1.0 else heading


@inline
def _scaled(keys: Vec3, factor: float) -> Vec3:
    return Vec3(float32(keys.x * factor), 0.0, float32(keys.z * factor))


@inline
def _size(keys: Vec3) -> float:
    return float32(math.sqrt(float32(float32(keys.x * keys.x) + float32(keys.z * keys.z))))


@inline
def _onto_circle(keys: Vec3) -> Vec3:
    """Minecraft normalises its keys. A stick that is pushed part of the way keeps that share."""
    size = _size(keys)
    return _scaled(Vec3(float32(keys.x / size), 0.0, float32(keys.z / size)), max(abs(keys.x), abs(keys.z)))


@inline
def _onto_square(keys: Vec3) -> Vec3:
    """Stretch the circle back into a square, up to a length of 1."""
    size = _size(keys)
    if size <= FAINTEST_KEY:
        return keys
    unit = _scaled(keys, float32(1.0 / size))
    ratio = float32(min(abs(unit.x), abs(unit.z)) / max(abs(unit.x), abs(unit.z)))
    return _scaled(unit, min(float32(size * _size(Vec3(1.0, 0.0, ratio))), 1.0))


# The commonest keys, whose heading is a long chain of roundings.
STRAIGHT_AHEAD = _heading_of(0.0, 1.0, False, 1.0)


@inline
def update_sprint(player: Player, is_slow: bool) -> None:
    walker, keys = player.walker, player.keys
    counts_taps = has_gear(walker, DOUBLE_TAP_SPRINT)
    if walker.sprint_tap > 0:
        is_cancelled = was_held(walker, SNEAK_KEY) or keys.use_item or keys.forward < 0.0
        walker.sprint_tap = 0 if is_cancelled else walker.sprint_tap - 1
    if not (walker.sprinting or keys.sprint or counts_taps):
        return
    is_wading = walker.in_water and not player.is_submerged and walker.mode != FLYING
    can_run = keys.forward > 0.0 and not (is_wading or player.tuning.mob or has_potion(walker, BLINDNESS))
    if can_run and not walker.sprinting and not keys.use_item and (player.is_submerged or not is_slow):
        is_tap = counts_taps and not was_held(walker, FORWARD_KEY)
        walker.sprinting = keys.sprint or (is_tap and walker.sprint_tap > 0)
        if is_tap and walker.sprint_tap == 0:
            walker.sprint_tap = own_ticks(player.tuning, DOUBLE_TAP_TICKS)
    if walker.mode == SWIMMING:
        walker.sprinting &= (keys.forward > 0.0 or walker.on_ground or keys.sneak) and not has_potion(walker, BLINDNESS)
    else:
        walker.sprinting &= can_run and not walker.ran_into_wall
