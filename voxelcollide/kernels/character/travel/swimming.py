"""Moving through water and lava, upright or in a sprinting swim."""

from __future__ import annotations

from voxelcollide.kernels.character.controls import line_of_sight
from voxelcollide.kernels.character.effects import has_potion, level
from voxelcollide.kernels.character.fields import DEPTH_STRIDER, DOLPHINS_GRACE, ON_FOOT, SWIMMING
from voxelcollide.kernels.character.inside_blocks import bubble_lift
from voxelcollide.kernels.character.liquids import SHALLOW_DEPTH
from voxelcollide.kernels.character.rates import Dynamics
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.surroundings import ground_speed, is_dry, is_on_ladder
from voxelcollide.kernels.character.travel.motion import (
    WATER_DRAG,
    accelerate,
    add_lift,
    add_thrust,
    motion_at_rate,
    move_over_ground,
    slow_down,
)
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import UP, ZERO, with_y
from voxelcollide.kernels.runtime import float32, helper, inline
from voxelcollide.kernels.scene.blocks import DRY, WATER
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.records import cell_of
from voxelcollide.kernels.scene.separating_axes import overlap_at

# Minecraft's figures. Those wrapped in float32 are floats there.
SWIM_STROKE = float32(0.04)
SPRINT_WATER_DRAG, DOLPHIN_DRAG, STRIDER_DRAG = float32(0.9), float32(0.96), float32(0.54600006)
BEST_STRIDER = 3
LAVA_DRAG = 0.5
BANK_HEIGHT, BANK_HOP = float32(0.6), float32(0.3)
STEERING, DIVE_STEERING, DIVE_SLOPE = 0.06, 0.085, -0.2
SURFACE_PROBE = 0.9


@inline
def update_swimming(player: Player) -> None:
    """Start or end a sprinting swim, by whether it sprinted in the last tick."""
    walker = player.walker
    if walker.mode == SWIMMING:
        walker.mode = SWIMMING if walker.sprinting and walker.in_water else ON_FOOT
    elif player.is_submerged and walker.sprinting and felt_kind(player, cell_of(player.position)).liquid == WATER:
        walker.mode = SWIMMING


@helper
def steer(player: Player) -> None:
    """A swimmer follows its line of sight, but leaves the surface only by jumping."""
    slope = line_of_sight(player.keys).y
    if (
        slope <= 0.0
        or player.keys.jump
        or felt_kind(player, cell_of(player.position + UP * SURFACE_PROBE)).liquid != DRY
    ):
        add_thrust(player, UP * ((slope - player.velocity.y) * (DIVE_STEERING if slope < DIVE_SLOPE else STEERING)))


@helper
def swim(player: Player) -> None:
    walker = player.walker
    start = player.position.y
    in_water = walker.in_water
    acceleration, sideways = acceleration_and_drag(player)
    accelerate(player, acceleration)
    is_thin = in_water or player.lava_depth <= SHALLOW_DEPTH
    upward = WATER_DRAG if is_thin else LAVA_DRAG
    pull = -player.gravity / 16 if is_thin and not walker.sprinting else 0.0
    lava_pull = 0.0 if in_water else -player.gravity / 4
    walker.jump_time = 0.0
    wish = player.velocity
    if player.tuning.tick_length != 1.0:
        # Bubbles act after the move. Here they are part of the pull.
        pull += bubble_lift(player, ZERO, wish.y * upward + pull + lava_pull)
        player.has_felt_bubbles = True
        wish = motion_at_rate(player, Dynamics(player.thrust, sideways, upward, pull + lava_pull), False)
    move_over_ground(player, wish)
    walker.climbing = is_on_ladder(player)
    if in_water and walker.hit_wall and walker.climbing:
        player.velocity = with_y(player.velocity, player.tuning.climb_speed)
    slow_down(player, sideways, upward)
    add_lift(player, pull)
    add_lift(player, lava_pull)
    if walker.hit_wall:
        ahead = with_y(player.velocity, player.velocity.y + BANK_HEIGHT - player.position.y + start)
        if overlap_at(player, player.position - player.origin + ahead) <= OVERLAP and is_dry(player, ahead):
            player.velocity = with_y(player.velocity, BANK_HOP)


@inline
def acceleration_and_drag(player: Player) -> tuple[float, float]:
    """Sideways. In water, depth strider takes both towards those on land."""
    walker = player.walker
    acceleration = player.tuning.swim_acceleration
    if not walker.in_water:
        return acceleration, LAVA_DRAG
    drag = SPRINT_WATER_DRAG if walker.sprinting else WATER_DRAG
    strider = min(level(walker.gear, DEPTH_STRIDER), BEST_STRIDER)
    if strider > 0:
        share = float32(strider / BEST_STRIDER) * (1.0 if walker.on_ground else 0.5)
        acceleration, drag = _towards(acceleration, ground_speed(player), share), _towards(drag, STRIDER_DRAG, share)
    return acceleration, DOLPHIN_DRAG if has_potion(walker, DOLPHINS_GRACE) else drag


@inline
def _towards(start: float, end: float, share: float) -> float:
    return float32(start + float32(float32(end - start) * share))
