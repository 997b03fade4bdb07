"""The keys that take a character along a segment. They depend only on its present state."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.controls import facing_of, radians, was_held
from voxelcollide.kernels.character.effects import has_gear
from voxelcollide.kernels.character.fields import FLYING, JUMP_KEY, MAY_FLY, Keys
from voxelcollide.kernels.character.footing import FRICTION_DEPTH
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.surroundings import is_in_scaffolding, kind_below
from voxelcollide.kernels.character.travel.flying import FLIGHT_VERTICAL_DRAG
from voxelcollide.kernels.character.travel.motion import FLIGHT_LIFT, WATER_DRAG
from voxelcollide.kernels.character.travel.swimming import SWIM_STROKE
from voxelcollide.kernels.core.rotation import yaw_along
from voxelcollide.kernels.core.tolerances import PROGRESS
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Vec3,
    cross,
    dot,
    grown,
    horizontal,
    is_zero,
    length,
    normalized,
    swept,
    touches,
    with_y,
    within,
)
from voxelcollide.kernels.navigation.grip import (
    BRAKING_SHARE,
    STILL,
    Grip,
    braking_speed,
    grip_of,
    has_room_to_sprint,
    keys_for,
    top_speed,
)
from voxelcollide.kernels.navigation.segments import (
    ARRIVAL,
    FREE,
    IN_CURRENT,
    JUMP,
    ON_LADDER,
    SPRINT_JUMP,
    WALK,
    Segment,
    action_of,
    needs_lining_up,
    share_of,
    takeoff_of,
)
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.records import kind_met

AHEAD = Vec3(0.0, 0.0, 1.0)
# This far from a straight segment, it heads for the line and not along it.
LANE = 0.7
LOOK_AHEAD = 0.5
BACKING_OFF = 0.02
# At a tight place it first comes within LINED_UP of the start, unless it has already gone LINING_UP past it.
LINED_UP, LINING_UP = 0.04, 0.15
LEAST_BOUNCE = 0.15  # a slower landing does no harm
TAKEOFF_ZONE, BOUNCE_LENGTH = 0.4, 0.15
LEDGE = 0.3  # a smaller rise needs no jump
JUMP_REACH = 1.5
ROUGH_GROUND = 0.99  # ground is rough if the Y of its normal is less
# In a liquid, a body coasts for about this many ticks.
COASTING = 4.0
# On a ladder or in a liquid it keeps this far above a ledge that it is heading for.
CLEARANCE = 0.15


class _Approach(NamedTuple):
    facing: Vec3  # zero if any way will do
    velocity: Vec3  # that it wants


class _VerticalKeys(NamedTuple):
    jump: bool
    sneak: bool


_NEITHER_KEY = _VerticalKeys(False, False)


@inline
def keys_along(player: Player, segment: Segment, idle_facing: Vec3, sprints: bool) -> Keys:
    """It faces `idle_facing` where the segment gives no direction."""
    if segment.is_spatial:
        return _keys_in_space(player, segment, idle_facing, sprints)
    return _keys_on_land(player, segment, idle_facing, sprints)


@helper
def keys_at_rest(player: Player, yaw: float, height: float, creep: Vec3) -> Keys:
    """It brakes to the velocity `creep`, holds on to a ladder, and in water keeps to a height."""
    walker = player.walker
    forward, left = keys_for(player, grip_of(player, walker.on_ground), facing_of(radians(yaw)), creep)
    is_afloat = (walker.in_water or walker.in_lava) and not walker.on_ground and walker.mode != FLYING
    rises = is_afloat and player.position.y + player.velocity.y * COASTING < height
    return Keys(forward, left, yaw, rises, False, holds_by_sneaking(player), 0.0, False)


@helper
def _keys_on_land(player: Player, segment: Segment, idle_facing: Vec3, sprints: bool) -> Keys:
    walker = player.walker
    across = horizontal(segment.end - segment.start)
    span = length(across)
    direction = across * (1.0 / span) if span > STILL else ZERO
    progress = dot(player.position - segment.start, direction)
    action = action_of(segment.maneuver)
    grip = grip_of(player, walker.on_ground)
    height, runs = segment.end.y, action == SPRINT_JUMP
    if action == WALK and span > STILL:
        facing, wanted = _along_line(player, segment, grip, direction, span, progress)
        height = segment.start.y + (height - segment.start.y) * min(max(progress + LOOK_AHEAD, 0.0) / span, 1.0)
        runs = sprints and not (walker.in_water or walker.in_lava or walker.climbing)
        runs = runs and has_room_to_sprint(player, grip, span + segment.runout - progress)
    else:
        facing, wanted = _toward_end(player, segment, grip, direction, progress)
        if segment.setting == ON_LADDER and span > LEDGE and height > segment.start.y - LOOK_AHEAD:
            height = max(height, segment.start.y)  # it leaves the ladder no lower than it was tried
    facing = idle_facing if is_zero(facing) else facing
    forward, left = keys_for(player, grip, facing, wanted)
    if walker.sprinting and walker.on_ground and not runs:
        forward = min(forward, 0.0)  # only letting go ends a sprint
    jump, sneak = _vertical_keys(player, segment, progress, height)
    sneak = sneak or (player.scene.has_bounces and not walker.on_ground and _is_about_to_bounce(player))
    return Keys(forward, left, yaw_along(facing), jump, runs and walker.on_ground, sneak, 0.0, False)


@helper
def _keys_in_space(player: Player, segment: Segment, idle_facing: Vec3, sprints: bool) -> Keys:
    """Keys only switch a lift on or off, so it presses the one that brings its velocity nearest to what it wants."""
    walker, tuning = player.walker, player.tuning
    is_flying = walker.mode == FLYING
    if not is_flying and has_gear(walker, MAY_FLY) and not walker.in_water:  # it has landed, and takes off again
        return Keys(0.0, 0.0, yaw_along(idle_facing), not was_held(walker, JUMP_KEY), False, False, 0.0, False)
    grip = grip_of(player, walker.on_ground)
    lift = tuning.fly_acceleration * FLIGHT_LIFT if is_flying else SWIM_STROKE
    damping = 1.0 - (FLIGHT_VERTICAL_DRAG if is_flying else WATER_DRAG)
    line = segment.end - segment.start
    span, direction = length(line), normalized(line)
    done = span * share_of(line, player.position - segment.start)
    if segment.runout == 0.0 and within(segment.end - player.position, ARRIVAL):
        done = span  # it may hover a little off the end's height, and must not slide along the line for that
    back = segment.start + direction * done - player.position
    ahead, stray = span + segment.runout - done, length(horizontal(back))
    onward = min(braking_speed(grip, ahead), 1.5 * top_speed(grip))
    if abs(direction.y) > STILL:
        onward = min(onward, BRAKING_SHARE * lift / damping / abs(direction.y), ahead * damping)
    onward *= max(1.0 - length(back) / LANE, 0.0)
    wanted = direction * onward + (horizontal(back) * (braking_speed(grip, stray) / stray) if stray > STILL else ZERO)
    is_level = not within(horizontal(line), STILL)
    # Against a wall it aims for the very height in the next tick, or it could hover beside an opening for ever.
    climb = 0.0 if walker.hit_wall and is_level and back.y * direction.y < 0.0 else direction.y * onward
    rise = climb + back.y * (1.0 / max(tuning.tick_length, 1.0) if walker.hit_wall else damping)
    change, pulse = rise - player.velocity.y, lift * tuning.tick_length * (0.5 if walker.hit_wall else 0.55)
    if walker.hit_wall and is_flying and abs(player.velocity.y) < STILL and abs(back.y) > PROGRESS:
        change = lift * (1.0 if back.y > 0.0 else -1.0)  # it hangs a hair too low or too high
    facing = normalized(horizontal(back if stray > LANE else line)) if is_level or stray > LANE else idle_facing
    forward, left = keys_for(player, grip, facing, horizontal(wanted))
    runs = sprints and is_level and (is_flying or walker.eyes_in_water) and has_room_to_sprint(player, grip, ahead)
    forward = min(forward, 0.0) if walker.sprinting and not runs else forward
    sinks = change < -pulse and (is_flying or not walker.on_ground)  # on the ground, sneaking would guard its edge
    pitch = -yaw_along(Vec3(-direction.y, 0.0, length(horizontal(direction)))) if runs and not is_flying else 0.0
    return Keys(forward, left, yaw_along(facing), change > pulse, runs, sinks, pitch + 0.0, False)


@helper
def _is_about_to_bounce(player: Player) -> bool:
    """Whether it is about to land on something that bounces, which sneaking prevents."""
    if player.velocity.y >= -LEAST_BOUNCE:
        return False
    near, motion = player.probe, player.velocity * player.tuning.tick_length
    begin_query(near, player.position, player.body, player.filter)
    under = grown(swept(Box(player.body.low, with_y(player.body.high, 0.0)), motion), player.tuning.gravity)
    ensure_gathered(near, under)
    for obstacle in near.obstacles:
        if kind_met(player.scene, obstacle.source).bounce > 0.0 and touches(under, obstacle.bounds):
            return True
    return False


@inline
def _along_line(
    player: Player, segment: Segment, grip: Grip, direction: Vec3, span: float, progress: float
) -> _Approach:
    """Close in on the segment's line while following it."""
    on_line = min(max(progress, 0.0), span + segment.runout)
    back = horizontal(segment.start + direction * on_line - player.position)
    stray = length(back)
    onward = min(braking_speed(grip, span + segment.runout - on_line), 1.5 * top_speed(grip))
    onward *= max(1.0 - stray / LANE, 0.0)
    # The line is clear, and pressing on could wedge it behind a corner.
    if player.walker.hit_wall and stray > BACKING_OFF:
        onward = -BACKING_OFF if progress > 0.0 else 0.0
    wanted = direction * onward + (back * (braking_speed(grip, stray) / stray) if stray > STILL else ZERO)
    return _Approach(back / stray if stray > LANE else direction, wanted)


@inline
def _toward_end(player: Player, segment: Segment, grip: Grip, direction: Vec3, progress: float) -> _Approach:
    """Come to rest, or to the ground, at the segment's end."""
    walker = player.walker
    takeoff = takeoff_of(segment.maneuver)
    if _must_return(player, segment, direction, progress):
        back = horizontal(segment.start - player.position)
        return _Approach(direction, normalized(back) * braking_speed(grip, length(back)))
    ahead = horizontal(segment.end + direction * min(segment.runout, LOOK_AHEAD) - player.position)
    distance = length(ahead)
    if distance <= STILL:
        return _Approach(direction, ZERO)
    is_falling_segment = segment.end.y < player.position.y - LEDGE and not walker.climbing
    speed = braking_speed(grip_of(player, False) if is_falling_segment else grip, distance)
    if walker.on_ground and action_of(segment.maneuver) >= JUMP and progress < takeoff + TAKEOFF_ZONE:
        speed = distance  # the run-up
    elif not (walker.on_ground or walker.in_water or walker.in_lava or walker.climbing):
        speed = max(speed, distance / max(_time_to_fall(player, segment.end.y), 2.0))
    return _Approach(ahead / distance if distance > LOOK_AHEAD else direction, ahead * (speed / distance))


@inline
def _must_return(player: Player, segment: Segment, direction: Vec3, progress: float) -> bool:
    """Whether it must first go to the segment's start, so as to set out as the trial of that link did."""
    walker = player.walker
    if not walker.on_ground:
        takeoff = takeoff_of(segment.maneuver)
        if takeoff > 0.0:  # it must land before it can jump a gap
            return (
                progress < max(takeoff, LOOK_AHEAD)
                and player.velocity.y <= 0.0
                and not walker.in_water
                and player.position.y > segment.start.y + LINED_UP
            )
        # Beside a waterfall there is nothing to swim in, so it rises first.
        is_too_low = walker.in_water and segment.end.y - max(player.position.y, segment.start.y) > JUMP_REACH
        return segment.maneuver == FREE and progress < LOOK_AHEAD and (is_too_low or _is_too_high(player, segment))
    if (
        LINING_UP < progress < takeoff_of(segment.maneuver)
        and dot(direction, player.velocity) < STILL
        and not walker.hit_wall
    ):
        return is_zero(walker.ground_velocity)  # it has no run-up
    if (
        not needs_lining_up(segment.setting, segment.maneuver)
        or progress > LINING_UP
        or walker.hit_wall
        or not is_zero(walker.ground_velocity)
    ):
        return False
    aside, drift = cross(direction, player.position - segment.start).y, cross(direction, player.velocity).y
    speed = dot(direction, player.velocity)
    excess = speed - max(progress, 0.0)  # over a run-up from rest
    return max(abs(aside), abs(drift), -speed, excess) > LINED_UP and abs(player.position.y - segment.start.y) < LEDGE


@inline
def _is_too_high(player: Player, segment: Segment) -> bool:
    """Whether it would fall farther than the trial of a link did, unless it first came down to its start."""
    walker, rise = player.walker, max(player.velocity.y, 0.0)
    peak = player.position.y + walker.fall_distance + rise * rise / max(2.0 * player.tuning.gravity, 1e-3)
    if segment.setting == IN_CURRENT:
        return peak > segment.end.y + JUMP_REACH and player.position.y > segment.start.y - 1.0
    # Pressing against a wall would make a climber rise.
    is_deep = segment.end.y < segment.start.y - (LEDGE if walker.climbing else 1.0) and not walker.in_water
    return is_deep and player.position.y > segment.start.y + STILL


@inline
def _time_to_fall(player: Player, height: float) -> float:
    rise, gravity = player.velocity.y, player.tuning.gravity
    landing_speed_squared = rise * rise + 2.0 * gravity * (player.position.y - height)
    return (rise + math.sqrt(max(landing_speed_squared, 0.0))) / gravity if gravity > 0.0 else math.inf


@inline
def _vertical_keys(player: Player, segment: Segment, progress: float, height: float) -> _VerticalKeys:
    """For a body that is to be at `height` soon."""
    walker = player.walker
    rise = height - player.position.y
    rest = horizontal(segment.end - player.position)
    if walker.on_ground and _is_over_end(rest) and rise < -LEDGE and segment.maneuver != WALK:
        sinks = kind_below(player, FRICTION_DEPTH).one_way or (_is_vertical(segment) and within(rest, LINED_UP))
        return _VerticalKeys(False, sinks)
    if walker.in_water or walker.in_lava or walker.climbing:
        return _swim_or_climb(player, segment, rise, rest)
    return _VerticalKeys(_should_jump(player, segment, progress, rise), False)


@inline
def _is_over_end(rest: Vec3) -> bool:
    return dot(rest, rest) < LEDGE * LEDGE


@inline
def _swim_or_climb(player: Player, segment: Segment, rise: float, rest: Vec3) -> _VerticalKeys:
    """`rest` is the level way to the segment's end."""
    walker = player.walker
    if walker.on_ground and rise < LEDGE and action_of(segment.maneuver) < JUMP and not walker.hit_wall:
        return _NEITHER_KEY
    rise += 0.0 if _is_over_end(rest) or (segment.maneuver == WALK and segment.end.y <= segment.start.y) else CLEARANCE
    if walker.in_water or walker.in_lava:
        if walker.hit_wall and segment.maneuver == WALK and rise < CLEARANCE:
            return _NEITHER_KEY  # only from the bottom can it step up, or get under a low roof
        rise -= player.velocity.y * COASTING
        return _VerticalKeys(rise > 0.0, rise < -2.0 * LEDGE and not walker.on_ground)
    has_arrived = abs(rise) <= CLEARANCE / 2 and within(rest, 2.0 * LINED_UP)
    return _VerticalKeys(rise > CLEARANCE / 2, has_arrived and holds_by_sneaking(player))


@inline
def _should_jump(player: Player, segment: Segment, progress: float, rise: float) -> bool:
    walker = player.walker
    if not walker.on_ground or player.tuning.charges_jump:
        return False
    if action_of(segment.maneuver) < JUMP:
        # It has been pushed off its way, or has snagged on rough ground.
        return walker.hit_wall and (LEDGE < rise < JUMP_REACH or walker.ground_normal.y < ROUGH_GROUND)
    if rise < LEDGE and _is_vertical(segment):  # it has jumped through a one-way surface
        return False
    if rise < STILL and segment.end.y - segment.start.y > LEDGE and not walker.hit_wall:
        return False  # a slow one lands on the very edge of a step
    if _must_return(player, segment, normalized(horizontal(segment.end - segment.start)), progress):
        return False
    takeoff = takeoff_of(segment.maneuver)
    past_takeoff = progress - takeoff
    if takeoff > 0.0 and -TAKEOFF_ZONE < past_takeoff < 2.0 * TAKEOFF_ZONE and _is_past_edge(player):
        return True  # a fast one may cross the whole zone in a tick
    is_below = rise > max(LEDGE, (segment.end.y - segment.start.y) / 2)
    is_bouncing = player.velocity.y > -STILL  # as on slime, where it cannot jump in every other tick
    is_due = past_takeoff >= -BOUNCE_LENGTH * is_bouncing or (takeoff == 0.0 and past_takeoff > -LEDGE)
    return walker.hit_wall or (is_due and (past_takeoff < TAKEOFF_ZONE or is_below))


@inline
def holds_by_sneaking(player: Player) -> bool:
    """Whether sneaking keeps it in place, as on a ladder. In scaffolding it would sink."""
    walker = player.walker
    is_hanging = walker.climbing and not (walker.on_ground or walker.in_water)
    return is_hanging and not is_in_scaffolding(player)


@helper
def _is_past_edge(player: Player) -> bool:
    """Whether nothing is under it. In the first such tick it can still jump."""
    begin_query(player.probe, player.position, player.body, player.filter)
    return cast(player.probe, ZERO, UP * -LEDGE, KEEP_SKIN).obstacle < 0


@inline
def _is_vertical(segment: Segment) -> bool:
    """Such a segment climbs, or passes through a one-way surface."""
    across = horizontal(segment.end - segment.start)
    return dot(across, across) < STILL
