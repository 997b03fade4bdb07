"""Accelerating and moving: on land, in water, in lava and in flight."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.collision import move_by, turned
from voxelcollide.kernels.character.rates import Dynamics, advance, power
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.surroundings import (
    FRICTION_DEPTH,
    felt_kind,
    is_dry,
    is_on_ladder,
    kind_below,
    speed_factor,
    spring_factor,
)
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import (
    UP,
    Box,
    Vec3,
    clamped,
    horizontal,
    is_zero,
    with_y,
    within,
)
from voxelcollide.kernels.runtime import float32, helper, inline
from voxelcollide.kernels.scene.records import cell_of
from voxelcollide.kernels.scene.separating_axes import overlap_at

# Minecraft's figures. Those wrapped in float32 are floats there.
TRACTION = float32(0.21600002)  # 0.6 cubed, so that ordinary ground multiplies speed by one
LADDER_SPEED = float32(0.15)
WATER_DRAG = float32(0.8)
SPRINT_WATER_DRAG = float32(0.9)
LAVA_DRAG = 0.5
SHALLOW_DEPTH = 0.4
BANK_HEIGHT, BANK_HOP = float32(0.6), float32(0.3)
TINY_MOVE = 1e-3

# Flight is our own: each tick closes this share of the gap to the wanted velocity.
FLIGHT_RESPONSE = 0.4
FLIGHT_SPRINT = 2.0
FLIGHT_CLIMB = 0.7


@inline
def _slow_down(player: Player, sideways: float, upward: float) -> None:
    velocity = player.velocity
    player.velocity = Vec3(velocity.x * sideways, velocity.y * upward, velocity.z * sideways)


@inline
def add_lift(player: Player, amount: float) -> None:
    player.velocity = with_y(player.velocity, player.velocity.y + amount)


@inline
def travel(player: Player) -> None:
    walker = player.walker
    if walker.flying:
        _fly(player)
    elif walker.in_water or walker.in_lava:
        _swim(player)
    else:
        _walk(player)


@helper
def _walk(player: Player) -> None:
    walker, tuning = player.walker, player.tuning
    slipperiness = kind_below(player, FRICTION_DEPTH).slipperiness if walker.on_ground else 1.0
    drag = float32(slipperiness * tuning.horizontal_drag)
    _accelerate(player, _land_acceleration(player, slipperiness, walker.on_ground))
    is_held = is_on_ladder(player)
    if is_held:
        _hold_ladder(player)
    _move(player, player.velocity if tuning.tick_length == 1.0 else _walk_at_rate(player, slipperiness, drag, is_held))
    walker.climbing = is_on_ladder(player)
    if walker.climbing and (walker.hit_wall or player.keys.jump):
        player.velocity = with_y(player.velocity, tuning.climb_speed)
    add_lift(player, -tuning.gravity)
    _slow_down(player, drag, tuning.vertical_drag)


@helper
def _walk_at_rate(player: Player, slipperiness: float, drag: float, is_held: bool) -> Vec3:
    """`_at_rate` on land. As at 20 ticks a second, a jump keeps its grip on the ground for its first 1/20 s."""
    walker, tuning = player.walker, player.tuning
    ticks = tuning.tick_length
    pull = -tuning.gravity * tuning.vertical_drag
    dynamics = Dynamics(player.thrust, drag, tuning.vertical_drag, pull)
    if is_held or walker.jump_time == 0.0:
        walker.jump_time = 0.0
        return _at_rate(player, dynamics, is_held)
    if walker.on_ground:
        walker.jump_slipperiness = slipperiness
    gripping = min(max(1.0 - walker.jump_time, 0.0), ticks)
    pace = tuning.jump_pace if walker.jump_time < tuning.jump_length else 1.0
    walker.jump_time += ticks
    gripped = advance(player.velocity - player.thrust, _on_land(player, walker.jump_slipperiness, True), gripping, 0.0)
    flown = advance(gripped.velocity, _on_land(player, 1.0, False), ticks - gripping, ticks * pace)
    _aim_for(player, flown.velocity, dynamics)
    return gripped.motion + flown.motion


@helper
def _on_land(player: Player, slipperiness: float, on_ground: bool) -> Dynamics:
    tuning = player.tuning
    thrust = turned(player.heading * _land_acceleration(player, slipperiness, on_ground), player.facing)
    drag = slipperiness * tuning.horizontal_drag * speed_factor(player)
    return Dynamics(thrust, drag, tuning.vertical_drag, -tuning.gravity * tuning.vertical_drag)


@helper
def _at_rate(player: Player, dynamics: Dynamics, is_held: bool) -> Vec3:
    """The motion of a tick of another length than Minecraft's. A ladder or a cobweb holds it to a steady speed."""
    ticks = player.tuning.tick_length
    steady = player.velocity * ticks
    if player.walker.entangled:
        return steady
    # Blocks slow a player after its move. Here their factors are part of the drag.
    factor = speed_factor(player) * spring_factor(player, dynamics.pull)
    slowed = Dynamics(dynamics.thrust, dynamics.horizontal_drag * factor, dynamics.vertical_drag, dynamics.pull)
    progress = advance(player.velocity - dynamics.thrust, slowed, ticks, ticks)
    _aim_for(player, progress.velocity, dynamics)
    return steady if is_held else progress.motion


@inline
def _aim_for(player: Player, velocity: Vec3, dynamics: Dynamics) -> None:
    """Take the velocity that the rest of the tick turns into this one, unless a collision stops it."""
    player.velocity = with_y(velocity / dynamics.horizontal_drag, (velocity.y - dynamics.pull) / dynamics.vertical_drag)


@helper
def keys_are_weak(player: Player) -> bool:
    """Whether keys are held whose push in one tick is less than the speed that counts as rest. It must act even so."""
    walker, tuning = player.walker, player.tuning
    if is_zero(player.heading) or tuning.tick_length != 1.0:
        return not is_zero(player.heading)
    push = tuning.swim_acceleration * WATER_DRAG
    if walker.flying:
        push = tuning.fly_speed * FLIGHT_RESPONSE
    elif not (walker.in_water or walker.in_lava):
        slipperiness = kind_below(player, FRICTION_DEPTH).slipperiness if walker.on_ground else 1.0
        push = _land_acceleration(player, slipperiness, walker.on_ground) * slipperiness * tuning.horizontal_drag
    return 0.0 < push * player.key_strength < tuning.rest_speed


@helper
def pull_is_weak(player: Player) -> bool:
    """The same for gravity, and for the keys that rise and sink in flight."""
    walker, tuning = player.walker, player.tuning
    pull = tuning.gravity * (1 / 16 if walker.in_water else 1 / 4 if walker.in_lava else tuning.vertical_drag)
    if walker.flying:
        pull = tuning.fly_speed * FLIGHT_RESPONSE * FLIGHT_CLIMB * (player.keys.jump != player.keys.sneak)
    return pull > 0.0 and (pull < tuning.rest_speed or tuning.tick_length != 1.0)


@inline
def _land_acceleration(player: Player, slipperiness: float, on_ground: bool) -> float:
    tuning = player.tuning
    sprinting = player.walker.sprinting
    if not on_ground:
        return tuning.sprint_air_acceleration if sprinting else tuning.air_acceleration
    cubed = float32(float32(slipperiness * slipperiness) * slipperiness)
    return float32((tuning.sprint_speed if sprinting else tuning.walk_speed) * float32(TRACTION / cubed))


@inline
def _accelerate(player: Player, amount: float) -> None:
    thrust = turned(player.heading * amount, player.facing)
    player.velocity += thrust
    player.thrust += thrust


@helper
def _hold_ladder(player: Player) -> None:
    holds_on = player.keys.sneak and not felt_kind(player, cell_of(player.position)).one_way
    slowest = Vec3(-LADDER_SPEED, 0.0 if holds_on else -LADDER_SPEED, -LADDER_SPEED)
    player.velocity = clamped(player.velocity, Box(slowest, Vec3(LADDER_SPEED, math.inf, LADDER_SPEED)))
    player.walker.fall_distance = 0.0


@helper
def _swim(player: Player) -> None:
    walker = player.walker
    gravity = player.tuning.gravity
    start = player.position.y
    in_water = player.walker.in_water
    _accelerate(player, player.tuning.swim_acceleration)
    sideways = (SPRINT_WATER_DRAG if walker.sprinting else WATER_DRAG) if in_water else LAVA_DRAG
    is_thin = in_water or player.lava_depth <= SHALLOW_DEPTH
    upward = WATER_DRAG if is_thin else LAVA_DRAG
    pull = -gravity / 16 if is_thin and not walker.sprinting else 0.0
    lava_pull = 0.0 if in_water else -gravity / 4
    dynamics = Dynamics(player.thrust, sideways, upward, pull + lava_pull)
    walker.jump_time = 0.0
    _move(player, player.velocity if player.tuning.tick_length == 1.0 else _at_rate(player, dynamics, False))
    walker.climbing = is_on_ladder(player)
    if in_water and walker.hit_wall and walker.climbing:
        player.velocity = with_y(player.velocity, player.tuning.climb_speed)
    _slow_down(player, sideways, upward)
    add_lift(player, pull)
    add_lift(player, lava_pull)
    if walker.hit_wall:
        ahead = with_y(player.velocity, player.velocity.y + BANK_HEIGHT - player.position.y + start)
        if overlap_at(player, player.position - player.origin + ahead) <= OVERLAP and is_dry(player, ahead):
            player.velocity = with_y(player.velocity, BANK_HOP)


@helper
def _fly(player: Player) -> None:
    keys = player.keys
    speed = player.tuning.fly_speed
    across = turned(player.heading, player.facing) * (FLIGHT_SPRINT if player.walker.sprinting else 1.0)
    wanted = (across + UP * ((keys.jump - keys.sneak) * FLIGHT_CLIMB)) * speed
    ticks = player.tuning.tick_length
    response = FLIGHT_RESPONSE if ticks == 1.0 else 1.0 - power(1.0 - FLIGHT_RESPONSE, ticks)
    player.velocity += (wanted - player.velocity) * response
    player.walker.jump_time = 0.0
    _move(player, player.velocity * ticks)
    player.walker.fall_distance, player.walker.climbing = 0.0, False


@inline
def _move(player: Player, wish: Vec3) -> None:
    walker = player.walker
    # Minecraft drops a move that was cut down to almost nothing. That would also stop a player whose keys are weak.
    move_by(player, wish, keeps_tiny_moves=within(horizontal(wish), TINY_MOVE) and keys_are_weak(player))
    if not walker.flying and player.tuning.tick_length == 1.0:
        _slow_down(player, speed_factor(player), 1.0)
