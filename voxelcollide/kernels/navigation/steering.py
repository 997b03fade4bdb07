"""The keys that take a character along a leg. They depend only on its present state, so any tick can be the first."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.controls import KEY_STRENGTH
from voxelcollide.kernels.character.fields import Keys
from voxelcollide.kernels.character.footing import FRICTION_DEPTH
from voxelcollide.kernels.character.liquids import WATER_PUSH, immersion
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.surroundings import ground_speed, kind_below
from voxelcollide.kernels.character.travel.motion import land_acceleration
from voxelcollide.kernels.character.travel.swimming import acceleration_and_drag
from voxelcollide.kernels.core.vector import ZERO, Vec3, dot, horizontal, is_zero, length, shifted, within
from voxelcollide.kernels.navigation.legs import JUMP, SPRINT_JUMP, WALK, Leg, action_of, takeoff_of
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.blocks import WATER

DEGREE = math.pi / 180
AHEAD = Vec3(0.0, 0.0, 1.0)
BRAKING_SHARE = 0.6  # of its acceleration. The rest is kept for corrections
STILL = 0.002  # it does not move for less than this
# This far from a straight leg, it heads for the line and not along it.
LANE = 0.7
LOOK_AHEAD = 0.5
BACKING_OFF = 0.02
TAKEOFF_ZONE = 0.4
LEDGE = 0.3  # a smaller rise needs no jump
JUMP_REACH = 1.5
ROUGH_GROUND = 0.99  # the height of its normal
# In a liquid, a body coasts for about this many ticks.
COASTING = 4.0
# On a ladder or in a liquid it keeps this far above a ledge that it is heading for.
CLEARANCE = 0.15


class Grip(NamedTuple):
    """What the keys can add to the velocity in 1/20 s, and the share of the velocity that is then kept."""

    acceleration: float
    drag: float
    tick_length: float


@helper
def keys_along(player: Player, leg: Leg, idle_facing: Vec3) -> Keys:
    """It faces `idle_facing` where the leg gives no direction."""
    across = horizontal(leg.end - leg.start)
    span = length(across)
    direction = across / span if span > STILL else ZERO
    progress = dot(player.position - leg.start, direction)
    action = action_of(leg.maneuver)
    grip = _grip(player, player.walker.on_ground)
    if action == WALK and span > STILL:
        facing, wanted = _along_line(player, leg, grip, direction, span, progress)
    else:
        facing, wanted = _toward_end(player, leg, grip, direction, progress)
    facing = idle_facing if is_zero(facing) else facing
    forward, left = _keys_for(player, grip, facing, wanted)
    if player.walker.sprinting and player.walker.on_ground and action != SPRINT_JUMP:
        forward = min(forward, 0.0)  # only letting go ends a sprint
    height = leg.end.y
    if action == WALK and span > STILL:
        height = leg.start.y + (leg.end.y - leg.start.y) * min(max(progress + LOOK_AHEAD, 0.0) / span, 1.0)
    jump, sneak = _vertical_keys(player, leg, progress, height)
    return Keys(
        forward, left, _yaw_of(facing), jump, action == SPRINT_JUMP and player.walker.on_ground, sneak, 0.0, False
    )


@inline
def _grip(player: Player, on_ground: bool) -> Grip:
    walker, tuning = player.walker, player.tuning
    if walker.in_water or walker.in_lava:
        acceleration, drag = acceleration_and_drag(player)
        return Grip(acceleration * KEY_STRENGTH, drag, tuning.tick_length)
    slipperiness = kind_below(player, FRICTION_DEPTH).slipperiness if on_ground else 1.0
    acceleration = land_acceleration(
        player.tuning, player.walker.sprinting, ground_speed(player), slipperiness, on_ground
    )
    return Grip(acceleration * KEY_STRENGTH, slipperiness * tuning.horizontal_drag, tuning.tick_length)


@inline
def _braking_speed(grip: Grip, distance: float) -> float:
    """The speed from which it can still stop within a distance.

    To lose the share k of its speed v in each tick, it needs k <= 1 - drag + braking / v. It then stops in v / k.
    """
    coasting = distance * max(1.0 - grip.drag, 0.0)
    speed = (coasting + math.sqrt(coasting * coasting + 4.0 * BRAKING_SHARE * grip.acceleration * distance)) / 2
    return min(speed, distance / max(grip.tick_length * grip.tick_length, 1.0)) if distance > STILL else 0.0


@inline
def _along_line(
    player: Player, leg: Leg, grip: Grip, direction: Vec3, span: float, progress: float
) -> tuple[Vec3, Vec3]:
    """The way to face, and the velocity that closes in on the leg's line while following it."""
    on_line = min(max(progress, 0.0), span + leg.runout)
    back = horizontal(leg.start + direction * on_line - player.position)
    stray = length(back)
    top_speed = grip.acceleration / max(1.0 - grip.drag, 0.01)
    onward = min(_braking_speed(grip, span + leg.runout - on_line), 1.5 * top_speed) * max(1.0 - stray / LANE, 0.0)
    # The line is clear, and pressing on could wedge it behind a corner.
    if player.walker.hit_wall and stray > BACKING_OFF:
        onward = -BACKING_OFF if progress > 0.0 else 0.0
    wanted = direction * onward + (back * (_braking_speed(grip, stray) / stray) if stray > STILL else ZERO)
    return back / stray if stray > LANE else direction, wanted


@inline
def _toward_end(player: Player, leg: Leg, grip: Grip, direction: Vec3, progress: float) -> tuple[Vec3, Vec3]:
    """The way to face, and the velocity that brings it to rest, or to the ground, at the leg's end."""
    walker = player.walker
    takeoff = takeoff_of(leg.maneuver)
    if takeoff > 0.0 and progress < takeoff and not walker.on_ground and player.velocity.y <= 0.0:
        return direction, ZERO  # it must land before it can jump a gap
    ahead = horizontal(leg.end + direction * min(leg.runout, LOOK_AHEAD) - player.position)
    distance = length(ahead)
    if distance <= STILL:
        return direction, ZERO
    is_falling_leg = leg.end.y < player.position.y - LEDGE and not walker.climbing
    speed = _braking_speed(_grip(player, False) if is_falling_leg else grip, distance)
    if walker.on_ground and action_of(leg.maneuver) >= JUMP and progress < takeoff + TAKEOFF_ZONE:
        speed = distance  # the run-up
    elif not (walker.on_ground or walker.in_water or walker.in_lava or walker.climbing):
        speed = max(speed, distance / max(_time_to_fall(player, leg.end.y), 2.0))
    return ahead / distance if distance > LOOK_AHEAD else direction, ahead * (speed / distance)


@inline
def _time_to_fall(player: Player, height: float) -> float:
    rise, gravity = player.velocity.y, player.tuning.gravity
    landing_speed_squared = rise * rise + 2.0 * gravity * (player.position.y - height)
    return (rise + math.sqrt(max(landing_speed_squared, 0.0))) / gravity if gravity > 0.0 else math.inf


@helper
def _current(player: Player) -> Vec3:
    """What the water will add to its velocity."""
    return immersion(player, shifted(player.body, player.position), WATER, True).flow * WATER_PUSH


@inline
def _keys_for(player: Player, grip: Grip, facing: Vec3, wanted: Vec3) -> tuple[float, float]:
    """Forward and left. Sideways errors come first, since they are what takes a body over an edge."""
    current = _current(player) if player.walker.in_water else ZERO
    if grip.acceleration <= 0.0 or (
        is_zero(wanted) and is_zero(current) and within(horizontal(player.velocity), STILL)
    ):
        return 0.0, 0.0
    # A longer tick than 1/20 s moves farther, and its keys do more.
    ticks = max(player.tuning.tick_length, 1.0)
    change = ((wanted - player.velocity) / ticks - current) / grip.acceleration
    if not is_zero(current):  # or each correction would let it be swept back
        change /= max(length(horizontal(change)), 1.0)
    left = min(max(change.x * facing.z - change.z * facing.x, -1.0), 1.0)
    spare = math.sqrt(1.0 - left * left)
    return min(max(change.x * facing.x + change.z * facing.z, -spare), spare) + 0.0, left + 0.0


@inline
def _vertical_keys(player: Player, leg: Leg, progress: float, height: float) -> tuple[bool, bool]:
    """Jump and sneak, for a body that is to be at `height` soon."""
    walker = player.walker
    rise = height - player.position.y
    rest = horizontal(leg.end - player.position)
    is_over_end = dot(rest, rest) < LEDGE * LEDGE
    if walker.on_ground and is_over_end and rise < -LEDGE and leg.maneuver != WALK:
        return False, kind_below(player, FRICTION_DEPTH).one_way or _is_straight_down(leg)
    if walker.in_water or walker.in_lava or walker.climbing:
        if walker.on_ground and rise < LEDGE and action_of(leg.maneuver) < JUMP and not walker.hit_wall:
            return False, False
        rise += 0.0 if is_over_end else CLEARANCE
        if walker.in_water or walker.in_lava:
            rise -= player.velocity.y * COASTING
            return rise > 0.0, rise < -2.0 * LEDGE and not walker.on_ground
        return rise > CLEARANCE / 2, abs(rise) <= CLEARANCE / 2 and not walker.on_ground  # sneaking holds a ladder
    if not walker.on_ground:
        return False, False
    if action_of(leg.maneuver) < JUMP:
        # It has been pushed off its way, or has snagged on rough ground.
        return walker.hit_wall and (LEDGE < rise < JUMP_REACH or walker.ground_normal.y < ROUGH_GROUND), False
    past_takeoff = progress - takeoff_of(leg.maneuver)
    is_below = rise > max(LEDGE, (leg.end.y - leg.start.y) / 2)
    is_due = past_takeoff >= 0.0 or (takeoff_of(leg.maneuver) == 0.0 and past_takeoff > -LEDGE)
    return walker.hit_wall or (is_due and (past_takeoff < TAKEOFF_ZONE or is_below)), False


@inline
def _is_straight_down(leg: Leg) -> bool:
    """Such a leg sinks through a one-way surface."""
    across = horizontal(leg.end - leg.start)
    return dot(across, across) < STILL


@helper
def _yaw_of(facing: Vec3) -> float:
    """In degrees. The arctangent is formula 4.4.47 of Abramowitz and Stegun, which gives the same bits everywhere."""
    x, z = abs(facing.x), abs(facing.z)
    ratio = min(x, z) / max(x, z)
    squared = ratio * ratio
    angle = ratio * (
        0.999866 + squared * (-0.3302995 + squared * (0.180141 + squared * (-0.085133 + squared * 0.0208351)))
    )
    degrees = angle / DEGREE
    degrees = 90.0 - degrees if x > z else degrees
    degrees = 180.0 - degrees if facing.z < 0.0 else degrees
    return -degrees if facing.x > 0.0 else degrees
