"""Gliding with elytra, and the rockets that drive it."""

from __future__ import annotations

from voxelcollide.kernels.character.controls import line_of_sight, radians
from voxelcollide.kernels.character.effects import has_gear, has_potion
from voxelcollide.kernels.character.fields import ELYTRA, LEVITATION
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.surroundings import is_on_ladder
from voxelcollide.kernels.character.travel.motion import move_freely
from voxelcollide.kernels.core.vector import UP, Vec3, horizontal, length
from voxelcollide.kernels.runtime import float32, helper, inline

# Minecraft's figures. Those wrapped in float32 are floats there.
WING_LIFT = 0.75  # the share of gravity that level wings carry
DIVE_GAIN = 0.1  # the share of a fall that becomes forward speed
CLIMB_COST, CLIMB_GAIN = 0.04, 3.2
TURNING = 0.1
GLIDE_DRAG, GLIDE_VERTICAL_DRAG = float32(0.99), float32(0.98)
GENTLE_FALL, GENTLE_FALL_DISTANCE = -0.5, 1.0
ROCKET_PUSH, ROCKET_SPEED, ROCKET_RESPONSE = 0.1, 1.5, 0.5
COSINE_TERMS = 12


@helper
def can_glide(player: Player) -> bool:
    has_wings = has_gear(player.walker, ELYTRA) and not has_potion(player.walker, LEVITATION)
    return has_wings and not player.walker.on_ground and not is_on_ladder(player)


@helper
def glide(player: Player) -> None:
    walker = player.walker
    ticks = player.tuning.tick_length
    if player.velocity.y > GENTLE_FALL:
        walker.fall_distance = min(walker.fall_distance, GENTLE_FALL_DISTANCE)
    after = _glided(player)
    # What a tick of another length leaves undone of this change, or overdoes. Its motion takes the mean of the two.
    rest = (after - player.velocity) * (1.0 - ticks)
    player.velocity = after - rest
    walker.jump_time = 0.0
    move_freely(player, (after - rest * 0.5) * ticks)
    walker.climbing = is_on_ladder(player)


@inline
def _glided(player: Player) -> Vec3:
    """The velocity after 1/20 s."""
    sight = line_of_sight(player.keys)
    cosine = _cosine(radians(player.keys.pitch))
    spread = cosine * cosine
    speed = length(horizontal(player.velocity))
    velocity = player.velocity + UP * (player.gravity * (WING_LIFT * spread - 1.0))
    reach = length(horizontal(sight))
    if reach > 0.0:
        ahead = horizontal(sight) / reach
        velocity += (ahead + UP) * (max(-velocity.y, 0.0) * DIVE_GAIN * spread)
        velocity += (UP * CLIMB_GAIN - ahead) * (max(sight.y, 0.0) * speed * CLIMB_COST)
        velocity += (ahead * speed - horizontal(velocity)) * TURNING
    return Vec3(velocity.x * GLIDE_DRAG, velocity.y * GLIDE_VERTICAL_DRAG, velocity.z * GLIDE_DRAG)


@inline
def _cosine(angle: float) -> float:
    """Of up to a right angle, by its Taylor series. The C library's differs between platforms in the last bit."""
    total = 1.0
    for term in range(2 * COSINE_TERMS, 0, -2):
        total = 1.0 - total * angle * angle / (term * (term - 1))
    return total


@helper
def fire_rocket(player: Player) -> None:
    sight = line_of_sight(player.keys)
    push = sight * ROCKET_PUSH + (sight * ROCKET_SPEED - player.velocity) * ROCKET_RESPONSE
    player.velocity += push * player.tuning.tick_length
