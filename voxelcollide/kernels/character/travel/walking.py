"""Walking, jumping, falling and climbing."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.collision import turned
from voxelcollide.kernels.character.controls import own_ticks
from voxelcollide.kernels.character.effects import boosted_jump, has_gear, has_potion, level
from voxelcollide.kernels.character.fields import LEATHER_BOOTS, LEVITATION, Keys, Walker
from voxelcollide.kernels.character.footing import jump_factor_at
from voxelcollide.kernels.character.rates import Dynamics, advance
from voxelcollide.kernels.character.state import Player, Tuning, stance_of
from voxelcollide.kernels.character.surroundings import (
    ground_speed,
    is_in_scaffolding,
    is_on_ladder,
    slipperiness_underfoot,
    speed_factor,
)
from voxelcollide.kernels.character.travel.motion import (
    accelerate,
    add_lift,
    aim_for,
    land_acceleration,
    motion_at_rate,
    move_over_ground,
    slow_down,
)
from voxelcollide.kernels.core.vector import Box, Vec3, clamped, with_y
from voxelcollide.kernels.runtime import float32, helper, inline

# Minecraft's figures. Those wrapped in float32 are floats there.
LADDER_SPEED = float32(0.15)
JUMP_COOLDOWN = 10
LEVITATION_SPEED, LEVITATION_RESPONSE = 0.05, 0.2

JUST_JUMPED = 1e-9  # the first `jump_time`, since 0 means that it is in no jump


@inline
def cooled_down(walker: Walker, keys: Keys) -> int:
    """The `jump_cooldown` that this tick begins with."""
    return max(walker.jump_cooldown - 1, 0) * keys.jump


@inline
def jumped(tuning: Tuning, velocity: Vec3, facing: Vec3, sprinting: bool, speed: float) -> Vec3:
    return with_y(velocity + facing * (tuning.sprint_jump_boost if sprinting else 0.0), max(velocity.y, speed))


@inline
def jump(player: Player, power: float) -> None:
    walker, strength = player.walker, float32(player.tuning.jump_speed * power)
    speed = boosted_jump(walker, float32(strength * jump_factor_at(player.scene, stance_of(player))))
    walker.jump_cooldown = own_ticks(player.tuning, JUMP_COOLDOWN)
    if speed > 0.0:
        player.velocity = jumped(player.tuning, player.velocity, player.facing, walker.sprinting, speed)
        walker.jump_time = 0.0 if player.tuning.tick_length == 1.0 else JUST_JUMPED


@helper
def walk(player: Player) -> None:
    walker, tuning = player.walker, player.tuning
    slipperiness = slipperiness_underfoot(player)
    drag = float32(slipperiness * tuning.horizontal_drag)
    accelerate(
        player, land_acceleration(tuning, walker.sprinting, ground_speed(player), slipperiness, walker.on_ground)
    )
    is_held = is_on_ladder(player)
    if is_held:
        _hold_ladder(player)
    move_over_ground(
        player, player.velocity if tuning.tick_length == 1.0 else _walk_at_rate(player, slipperiness, drag, is_held)
    )
    walker.climbing = is_on_ladder(player)
    can_climb = walker.climbing or (walker.in_powder_snow and has_gear(walker, LEATHER_BOOTS))
    if can_climb and (walker.hit_wall or player.keys.jump):
        player.velocity = with_y(player.velocity, tuning.climb_speed)
    add_lift(player, _lift(player, player.velocity.y))
    slow_down(player, drag, tuning.vertical_drag)


@inline
def _lift(player: Player, rise: float) -> float:
    """Gravity, or the levitation that takes its place."""
    if has_potion(player.walker, LEVITATION):
        return (LEVITATION_SPEED * level(player.walker.potions, LEVITATION) - rise) * LEVITATION_RESPONSE
    return -player.gravity


@helper
def _hold_ladder(player: Player) -> None:
    holds_on = player.keys.sneak and not is_in_scaffolding(player)
    slowest = Vec3(-LADDER_SPEED, 0.0 if holds_on else -LADDER_SPEED, -LADDER_SPEED)
    player.velocity = clamped(player.velocity, Box(slowest, Vec3(LADDER_SPEED, math.inf, LADDER_SPEED)))
    player.walker.fall_distance = 0.0


@helper
def _walk_at_rate(player: Player, slipperiness: float, drag: float, is_held: bool) -> Vec3:
    """`motion_at_rate` on land. As at 20 ticks a second, a jump keeps its grip on the ground for its first 1/20 s."""
    walker, tuning = player.walker, player.tuning
    ticks = tuning.tick_length
    dynamics = _in_air(player, player.thrust, drag)
    if is_held or walker.jump_time == 0.0:
        walker.jump_time = 0.0
        return motion_at_rate(player, dynamics, is_held)
    if walker.on_ground:
        walker.jump_slipperiness = slipperiness
    gripping = min(max(1.0 - walker.jump_time, 0.0), ticks)
    pace = tuning.jump_pace if walker.jump_time < tuning.jump_length else 1.0
    walker.jump_time += ticks
    gripped = advance(player.velocity - player.thrust, _on_land(player, walker.jump_slipperiness, True), gripping, 0.0)
    flown = advance(gripped.velocity, _on_land(player, 1.0, False), ticks - gripping, ticks * pace)
    aim_for(player, flown.velocity, dynamics)
    return gripped.motion + flown.motion


@helper
def _on_land(player: Player, slipperiness: float, on_ground: bool) -> Dynamics:
    acceleration = land_acceleration(
        player.tuning, player.walker.sprinting, ground_speed(player), slipperiness, on_ground
    )
    drag = slipperiness * player.tuning.horizontal_drag * speed_factor(player)
    return _in_air(player, turned(player.heading * acceleration, player.facing), drag)


@helper
def _in_air(player: Player, thrust: Vec3, drag: float) -> Dynamics:
    upward = player.tuning.vertical_drag
    kept = 1.0 - LEVITATION_RESPONSE if has_potion(player.walker, LEVITATION) else 1.0
    return Dynamics(thrust, drag, upward * kept, _lift(player, 0.0) * upward)
