"""When a player changes its mode of travel, and which rules then move it."""

from __future__ import annotations

from voxelcollide.kernels.character.controls import DOUBLE_TAP_TICKS, own_ticks, was_held
from voxelcollide.kernels.character.effects import felt_gravity, has_gear, has_potion
from voxelcollide.kernels.character.fields import (
    FLYING,
    GLIDING,
    JUMP_KEY,
    LEVITATION,
    MAY_FLY,
    ON_FOOT,
    SLOW_FALLING,
    SWIMMING,
)
from voxelcollide.kernels.character.inside_blocks import feel_blocks
from voxelcollide.kernels.character.liquids import SHALLOW_DEPTH
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.surroundings import spring_factor
from voxelcollide.kernels.character.travel.charging import charge_jump
from voxelcollide.kernels.character.travel.flying import fly
from voxelcollide.kernels.character.travel.gliding import can_glide, glide
from voxelcollide.kernels.character.travel.motion import add_thrust, come_to_rest, slow_down
from voxelcollide.kernels.character.travel.swimming import SWIM_STROKE, steer, swim
from voxelcollide.kernels.character.travel.walking import cooled_down, jump, walk
from voxelcollide.kernels.core.vector import UP
from voxelcollide.kernels.runtime import helper, inline


@inline
def travel(player: Player) -> None:
    walker = player.walker
    walker.jump_cooldown = cooled_down(walker, player.keys)
    if walker.gear != 0 or walker.mode == GLIDING or walker.jump_tap > 0:
        _take_off(player)
    if walker.mode == FLYING:
        fly(player)
    else:
        _travel_under_gravity(player)
    if walker.on_ground and (walker.mode == GLIDING or (walker.mode == FLYING and has_gear(walker, MAY_FLY))):
        walker.mode = ON_FOOT


@helper
def _take_off(player: Player) -> None:
    """Two presses of jump start or end flight, and one in mid-air starts a glide."""
    walker = player.walker
    walker.jump_tap = max(walker.jump_tap - 1, 0)
    is_pressed = player.keys.jump and not was_held(walker, JUMP_KEY)
    if is_pressed and has_gear(walker, MAY_FLY):
        if walker.jump_tap == 0:
            walker.jump_tap = own_ticks(player.tuning, DOUBLE_TAP_TICKS)
        elif walker.mode != SWIMMING:
            walker.mode = ON_FOOT if walker.mode == FLYING else FLYING
            walker.jump_tap = 0
            return
    if walker.mode == GLIDING or (walker.mode == ON_FOOT and is_pressed and not walker.in_water):
        walker.mode = GLIDING if can_glide(player) else ON_FOOT


@inline
def _travel_under_gravity(player: Player) -> None:
    walker, keys = player.walker, player.keys
    start = player.position
    if walker.in_water and keys.sneak:
        add_thrust(player, UP * -SWIM_STROKE)
    come_to_rest(player)
    if keys.jump:
        _rise(player)
    if player.tuning.charges_jump:
        charge_jump(player)
    if walker.mode == SWIMMING:
        steer(player)
    if has_potion(walker, SLOW_FALLING | LEVITATION):
        walker.fall_distance = 0.0
    player.gravity = felt_gravity(player)
    if walker.in_water or walker.in_lava:
        swim(player)
    elif walker.mode == GLIDING:
        glide(player)
    else:
        walk(player)
    if player.tuning.tick_length == 1.0:
        slow_down(player, spring_factor(player, player.velocity.y), 1.0)
    feel_blocks(player, player.position - start)


@inline
def _rise(player: Player) -> None:
    walker = player.walker
    depth = player.lava_depth if walker.in_lava else player.water_depth
    if depth >= 0.0 and (not walker.on_ground or depth > SHALLOW_DEPTH):
        add_thrust(player, UP * SWIM_STROKE)
    elif walker.on_ground and walker.jump_cooldown == 0 and not player.tuning.charges_jump:
        jump(player, 1.0)
