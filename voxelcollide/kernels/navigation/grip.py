"""What a character's keys can do where it is, and the keys that give it a velocity."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.controls import KEY_STRENGTH
from voxelcollide.kernels.character.fields import FLYING
from voxelcollide.kernels.character.footing import slipperiness_at
from voxelcollide.kernels.character.liquids import WATER_PUSH, immersion, is_still
from voxelcollide.kernels.character.state import Player, stance_of
from voxelcollide.kernels.character.surroundings import ground_speed
from voxelcollide.kernels.character.travel.flying import FLIGHT_SPRINT
from voxelcollide.kernels.character.travel.motion import FLIGHT_DRAG, land_acceleration
from voxelcollide.kernels.character.travel.swimming import acceleration_and_drag
from voxelcollide.kernels.core.vector import (
    ZERO,
    Vec3,
    dot,
    horizontal,
    is_zero,
    length,
    shifted,
    within,
)
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.blocks import WATER
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.records import cell_of

BRAKING_SHARE = 0.6  # of its acceleration. The rest is kept for corrections
STILL = 0.002  # it does not move for less than this
SPRINT_ROOM = 1.0  # a sprint ends this far before the body must brake


class Grip(NamedTuple):
    """What the keys can add to the velocity in 1/20 s, and the share of the velocity that is then kept."""

    acceleration: float
    drag: float
    tick_length: float
    back_factor: float


@inline
def grip_of(player: Player, on_ground: bool) -> Grip:
    walker, tuning = player.walker, player.tuning
    if walker.mode == FLYING:
        acceleration = tuning.fly_acceleration * (FLIGHT_SPRINT if walker.sprinting else 1.0)
        return Grip(acceleration * KEY_STRENGTH, FLIGHT_DRAG, tuning.tick_length, tuning.back_factor)
    if walker.in_water or walker.in_lava:
        acceleration, drag = acceleration_and_drag(player)
        return Grip(acceleration * KEY_STRENGTH, drag, tuning.tick_length, tuning.back_factor)
    slipperiness = slipperiness_at(player.scene, stance_of(player)) if on_ground else 1.0
    acceleration = land_acceleration(tuning, walker.sprinting, ground_speed(player), slipperiness, on_ground)
    return Grip(
        acceleration * KEY_STRENGTH, slipperiness * tuning.horizontal_drag, tuning.tick_length, tuning.back_factor
    )


@inline
def top_speed(grip: Grip) -> float:
    return grip.acceleration / max(1.0 - grip.drag, 0.01)


@inline
def braking_speed(grip: Grip, distance: float) -> float:
    """The speed from which it can still stop within a distance.

    To lose the share k of its speed v in each tick, it needs k <= 1 - drag + braking / v. It then stops in v / k.
    """
    coasting = distance * max(1.0 - grip.drag, 0.0)
    braking = BRAKING_SHARE * grip.acceleration * grip.back_factor
    speed = (coasting + math.sqrt(coasting * coasting + 4.0 * braking * distance)) / 2
    return min(speed, distance / max(grip.tick_length * grip.tick_length, 1.0)) if distance > STILL else 0.0


@inline
def has_room_to_sprint(player: Player, grip: Grip, ahead: float) -> bool:
    """A sprint needs more room to begin than to go on, so that it does not flicker."""
    room = ahead - (SPRINT_ROOM if player.walker.sprinting else 2.0 * SPRINT_ROOM)
    return braking_speed(grip, max(room, 0.0)) > top_speed(grip) * BRAKING_SHARE


@helper
def _current(player: Player) -> Vec3:
    """What the water will add to its velocity."""
    feet = cell_of(player.position)
    if felt_kind(player, feet).liquid == WATER and is_still(player.scene, feet):
        return ZERO
    return immersion(player, shifted(player.body, player.position), WATER, True).flow * WATER_PUSH


@helper
def _against_current(change: Vec3, holding: Vec3) -> Vec3:
    """The keys that hold the body in place, and as much of a change as there is strength left for."""
    spare, squared, along = 1.0 - dot(holding, holding), dot(change, change), dot(change, holding)
    if spare <= 0.0 or squared == 0.0:
        return (holding + change) / max(length(holding + change), 1.0)
    return holding + change * min((math.sqrt(along * along + squared * spare) - along) / squared, 1.0)


@inline
def keys_for(player: Player, grip: Grip, facing: Vec3, wanted: Vec3) -> tuple[float, float]:
    """Forward and left. Sideways errors come first, since they are what takes a body over an edge."""
    current = _current(player) if player.walker.in_water else ZERO
    if grip.acceleration <= 0.0 or (
        is_zero(wanted) and is_zero(current) and within(horizontal(player.velocity), STILL)
    ):
        return 0.0, 0.0
    # A longer tick than 1/20 s moves farther, and its keys do more.
    ticks = max(player.tuning.tick_length, 1.0)
    change = horizontal(wanted - player.velocity) / (ticks * grip.acceleration)
    if not is_zero(current):
        change = _against_current(change, horizontal(current) / -grip.acceleration)
    left = min(max((change.x * facing.z - change.z * facing.x) / player.tuning.strafe_factor, -1.0), 1.0)
    forward, spare = change.x * facing.x + change.z * facing.z, math.sqrt(1.0 - left * left)
    return min(max(forward / grip.back_factor if forward < 0.0 else forward, -spare), spare) + 0.0, left + 0.0
