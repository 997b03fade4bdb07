"""Creative flight. Walls stop it, but no liquid, ladder or other block acts on it."""

from __future__ import annotations

from voxelcollide.kernels.character.rates import Dynamics, advance
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.travel.motion import (
    FLIGHT_DRAG,
    FLIGHT_LIFT,
    accelerate,
    add_thrust,
    aim_for,
    come_to_rest,
    move_freely,
    slow_down,
)
from voxelcollide.kernels.core.vector import UP, with_y
from voxelcollide.kernels.runtime import float32, helper

# Minecraft's figures.
FLIGHT_SPRINT = 2.0
FLIGHT_VERTICAL_DRAG = 0.6


@helper
def fly(player: Player) -> None:
    walker, keys, tuning = player.walker, player.keys, player.tuning
    add_thrust(player, UP * (float32(tuning.fly_acceleration * FLIGHT_LIFT) * (keys.jump - keys.sneak)))
    come_to_rest(player)
    accelerate(player, tuning.fly_acceleration * (FLIGHT_SPRINT if walker.sprinting else 1.0))
    wish = player.velocity
    if tuning.tick_length != 1.0:
        dynamics = Dynamics(player.thrust, FLIGHT_DRAG, FLIGHT_VERTICAL_DRAG, 0.0)
        progress = advance(wish - player.thrust, dynamics, tuning.tick_length, tuning.tick_length)
        aim_for(player, progress.velocity, dynamics)
        wish = progress.motion
    rise = player.velocity.y  # no floor or ceiling takes it away
    move_freely(player, wish)
    player.velocity = with_y(player.velocity, rise)
    slow_down(player, FLIGHT_DRAG, FLIGHT_VERTICAL_DRAG)
    walker.jump_time = walker.fall_distance = 0.0
    walker.climbing = walker.in_powder_snow = False
