"""What every mode of travel does: thrust, coming to rest, the move itself, and ticks of other lengths."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.collision import move_by, turned
from voxelcollide.kernels.character.effects import has_potion, plain_speed
from voxelcollide.kernels.character.fields import FLYING, GLIDING, LEVITATION
from voxelcollide.kernels.character.rates import Dynamics, advance
from voxelcollide.kernels.character.state import Player, Tuning
from voxelcollide.kernels.character.surroundings import slipperiness_underfoot, speed_factor, spring_factor
from voxelcollide.kernels.core.limits import kept_to_speed
from voxelcollide.kernels.core.tolerances import MAX_MOTION
from voxelcollide.kernels.core.vector import Vec3, horizontal, is_zero, with_y, within
from voxelcollide.kernels.runtime import float32, helper, inline

# Minecraft's figures. Those wrapped in float32 are floats there.
TRACTION = float32(0.21600002)  # 0.6 cubed, so that ordinary ground multiplies speed by one
WATER_DRAG = float32(0.8)
FLIGHT_DRAG = float32(0.91)
FLIGHT_LIFT = 3.0  # times its acceleration
TINY_MOVE = 1e-3
DIAGONAL = math.sqrt(0.5)


@inline
def slow_down(player: Player, sideways: float, upward: float) -> None:
    velocity = player.velocity
    player.velocity = Vec3(velocity.x * sideways, velocity.y * upward, velocity.z * sideways)


@inline
def add_lift(player: Player, amount: float) -> None:
    player.velocity = with_y(player.velocity, player.velocity.y + amount)


@inline
def add_thrust(player: Player, thrust: Vec3) -> None:
    player.velocity += thrust
    player.thrust += thrust


@inline
def accelerate(player: Player, amount: float) -> None:
    add_thrust(player, turned(player.heading * amount, player.facing))


@inline
def land_acceleration(tuning: Tuning, sprinting: bool, speed: float, slipperiness: float, on_ground: bool) -> float:
    if not on_ground:
        return tuning.sprint_air_acceleration if sprinting else tuning.air_acceleration
    cubed = float32(float32(slipperiness * slipperiness) * slipperiness)
    return float32(speed * float32(TRACTION / cubed))


@inline
def is_creeping(tuning: Tuning, velocity: Vec3) -> bool:
    """Whether it moves sideways so slowly that it counts as at rest. A mob does so on either axis."""
    if tuning.mob:
        return is_weak(tuning, abs(velocity.x)) | is_weak(tuning, abs(velocity.z))
    square = velocity.x * velocity.x + velocity.z * velocity.z
    return (square if square > 0.0 else math.inf) < tuning.rest_speed_squared


@inline
def without_creep(tuning: Tuning, velocity: Vec3) -> Vec3:
    """For one that `is_creeping`."""
    x, y, z = velocity
    least = tuning.rest_speed if tuning.mob else math.inf
    return Vec3(x if abs(x) >= least else 0.0, y, z if abs(z) >= least else 0.0)


@inline
def is_hovering(tuning: Tuning, velocity: Vec3) -> bool:
    """Likewise up or down."""
    return is_weak(tuning, abs(velocity.y))


@inline
def is_weak(tuning: Tuning, push: float) -> bool:
    return push < tuning.rest_speed and push > 0.0


@inline
def come_to_rest(player: Player) -> None:
    across = horizontal(player.velocity)
    up = player.velocity.y
    if is_creeping(player.tuning, player.velocity) and not _keys_are_weak(player):
        across = without_creep(player.tuning, across)
    if is_hovering(player.tuning, player.velocity) and not _pull_is_weak(player):
        up = 0.0
    player.velocity = with_y(across, up)


@helper
def _keys_are_weak(player: Player) -> bool:
    """Whether the profile makes held keys push by less in a tick than the speed that counts as rest. They must act.

    Effects and items do not count: what they weaken comes to rest, as in Minecraft.
    """
    walker, tuning = player.walker, player.tuning
    if tuning.tick_length != 1.0:  # a short tick makes any push weak, that of a current or of wings too
        return walker.mode == GLIDING or not (is_zero(player.heading) and is_zero(horizontal(player.thrust)))
    if is_zero(player.heading):
        return False
    push = tuning.swim_acceleration * WATER_DRAG * (DIAGONAL if tuning.mob else 1.0)  # its axes rest one by one
    if walker.mode == FLYING:
        push = tuning.fly_acceleration * FLIGHT_DRAG
    elif not (walker.in_water or walker.in_lava):
        slipperiness = slipperiness_underfoot(player)
        push = land_acceleration(tuning, walker.sprinting, plain_speed(player), slipperiness, walker.on_ground)
        push = push * slipperiness * tuning.horizontal_drag
    return is_weak(tuning, push * player.key_strength)


@helper
def _pull_is_weak(player: Player) -> bool:
    """The same for gravity, and for the keys that rise and sink in flight."""
    walker, tuning = player.walker, player.tuning
    pull = tuning.gravity * (1 / 16 if walker.in_water else 1 / 4 if walker.in_lava else tuning.vertical_drag)
    if walker.mode == FLYING:
        pull = tuning.fly_acceleration * FLIGHT_LIFT * (player.keys.jump != player.keys.sneak)
    elif tuning.tick_length != 1.0 and (walker.in_water or walker.mode == GLIDING or has_potion(walker, LEVITATION)):
        return True  # these lift even a weightless player
    return pull > 0.0 and (pull < tuning.rest_speed or tuning.tick_length != 1.0)


@inline
def move_freely(player: Player, wish: Vec3) -> None:
    if not within(wish, 2 * MAX_MOTION):  # a profile, effects and slippery ground can multiply to billions of blocks
        wish = kept_to_speed(wish)
    # Minecraft drops a move that was cut down to almost nothing. That would also stop a player whose keys are weak.
    move_by(player, wish, keeps_tiny_moves=within(horizontal(wish), TINY_MOVE) and _keys_are_weak(player))


@inline
def move_over_ground(player: Player, wish: Vec3) -> None:
    """Move, and be slowed by a block such as soul sand."""
    move_freely(player, wish)
    if player.tuning.tick_length == 1.0:
        slow_down(player, speed_factor(player), 1.0)


@helper
def motion_at_rate(player: Player, dynamics: Dynamics, is_held: bool) -> Vec3:
    """The motion of a tick of another length than Minecraft's. A ladder or a cobweb holds it to a steady speed."""
    ticks = player.tuning.tick_length
    steady = player.velocity * ticks
    if player.walker.entangled:
        return steady
    # Blocks slow a player after its move. Here their factors are part of the drag.
    factor = speed_factor(player) * spring_factor(player, dynamics.pull)
    slowed = Dynamics(dynamics.thrust, dynamics.horizontal_drag * factor, dynamics.vertical_drag, dynamics.pull)
    progress = advance(player.velocity - dynamics.thrust, slowed, ticks, ticks)
    aim_for(player, progress.velocity, dynamics)
    return steady if is_held else progress.motion


@inline
def aim_for(player: Player, velocity: Vec3, dynamics: Dynamics) -> None:
    """Set the velocity so that the drag and the pull at the end of the tick turn it into this one."""
    player.velocity = with_y(velocity / dynamics.horizontal_drag, (velocity.y - dynamics.pull) / dynamics.vertical_drag)
