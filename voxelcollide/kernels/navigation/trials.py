"""Trials: a character is steered along one link, tick by tick, to see whether it gets to the end unharmed."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.effects import PLAYER_SPEED
from voxelcollide.kernels.character.fields import FLYING, NO_KEYS, Walker
from voxelcollide.kernels.character.tick import begin_tick, run_tick
from voxelcollide.kernels.core.vector import UP, ZERO, Vec3, horizontal, is_zero, length, normalized, within
from voxelcollide.kernels.navigation.agent import (
    CLIMBING,
    FLOATING,
    FORBIDDEN,
    HOVERING,
    PUSHED,
    STANDING,
    WET,
    Agent,
    Place,
    fits_at,
    is_regular,
    liquid_at,
    setting_of,
)
from voxelcollide.kernels.navigation.area_costs import touches_forbidden
from voxelcollide.kernels.navigation.guide import IN_AIR, IN_WATER, ON_LAND
from voxelcollide.kernels.navigation.passages import move_from, straight_passage
from voxelcollide.kernels.navigation.segments import (
    ARRIVAL,
    EXPOSED,
    HEIGHT_SLACK,
    JUMP,
    SIDE_SLACK,
    WALK,
    Segment,
    action_of,
    distance_to,
    maneuver_of,
    needs_lining_up,
    takeoff_of,
)
from voxelcollide.kernels.navigation.steering import AHEAD, LINED_UP, keys_along
from voxelcollide.kernels.runtime import helper, inline, local
from voxelcollide.kernels.scene.blocks import DRY
from voxelcollide.kernels.scene.filters import NO_ENTITY, NO_POSES

# A trial fails when the body leaves its segment, where a follower might take another, or gets no nearer for a second.
PATIENCE, TIME_LIMIT = 20.0, 600.0  # in ticks of 1/20 s
STALL = 4.0  # it also fails when the body has stood against a wall for this long, or come down against it twice
LEAST_PROGRESS = 0.02
AT_REST = 0.05
# A follower takes off up to a tick's run later than the segment says. A jump must succeed with that much less, too.
TAKEOFF_ERROR = 0.25
START_ERROR = 0.18  # columns
LADDER_ERROR = 0.16  # a tick's climb; on a fine grid, less, so as to be on the segment
RESIDUAL_SPEED = 0.6  # for each block by which a start is wrong
FALL_ROUNDING = 1e-3


@helper
def can_travel(agent: Agent, start: Place, end: Place, maneuver: int) -> bool:
    """Whether a character that starts at rest and is steered along a link gets to its end, with room for error."""
    if not _arrives(agent, start, end, maneuver, start.position):
        return False
    takeoff = takeoff_of(maneuver)
    early = maneuver_of(action_of(maneuver), max(takeoff - TAKEOFF_ERROR, 0.0))
    if takeoff > 0.0 and not _arrives(agent, start, end, early, start.position):
        return False
    # A follower takes up a segment as soon as it is near its start. That can decide the outcome.
    spacing = agent.rules.spacing
    if start.kind == CLIMBING:
        for side in (-1, 1):
            position = start.position + UP * (side * min(LADDER_ERROR, 0.95 * ARRIVAL * spacing))
            if fits_at(agent, position) and not _arrives(agent, start, end, maneuver, position):
                return False
    if start.kind != STANDING or (is_regular(start) and is_regular(end) and takeoff == 0.0):
        return True
    # At a tight place it lines up first, so little error is left.
    is_tight = needs_lining_up(setting_of(start, maneuver), maneuver)
    ahead = normalized(horizontal(end.position - start.position))
    left = Vec3(ahead.z, 0.0, -ahead.x)
    error = left * (START_ERROR * spacing)
    # Where only two opposite corners are tried, the mirror image of a link must get the mirror images of those.
    left *= -1.0 if ahead.x * ahead.z < 0.0 else 1.0
    for turn in range(2 if is_tight and takeoff == 0.0 and ahead.x * ahead.z != 0.0 else 4):
        sign = 1 - 2 * (turn & 1)
        corner = (left * (1.0 + (takeoff > 0.0)) + ahead * (1 - (turn & 2))) * (sign * LINED_UP * 0.9)
        outcome = move_from(agent, start.position, corner if is_tight else error, may_step=True)
        error = Vec3(error.z, 0.0, -error.x)
        is_near = outcome.on_ground and length(outcome.at) < ARRIVAL * spacing
        if is_near and not _arrives(agent, start, end, maneuver, start.position + outcome.at):
            return False
    return True


@helper
def can_go_straight(agent: Agent, start: Place, end: Place) -> bool:
    passage = straight_passage(agent, start, end.position, 0.0)
    return passage.is_sure or (passage.is_straight and _arrives(agent, start, end, WALK, start.position))


@inline
def is_unharmed(agent: Agent, position: Vec3, may_be_forbidden: bool) -> bool:
    """Whether the tick that has just brought the agent there kept to the navigator's rules."""
    walker, rules = agent.walker, agent.rules
    if walker.landed_fall > rules.max_drop + FALL_ROUNDING or (rules.travel == IN_WATER and not walker.in_water):
        return False
    return may_be_forbidden or not touches_forbidden(agent, position)


@helper
def _arrives(agent: Agent, start: Place, end: Place, maneuver: int, position: Vec3) -> bool:
    """One trial, which sets out from `position`."""
    own_walker, own_filter = agent.walker, agent.own_filter
    walker = local(Walker)
    walker.on_ground, walker.climbing = start.kind == STANDING, start.kind == CLIMBING
    walker.in_water = liquid_at(agent, start.position) != DRY
    walker.mode = FLYING * (agent.rules.travel == IN_AIR)
    may_fall = takeoff_of(maneuver) > 0.0 or end.position.y < start.position.y - HEIGHT_SLACK / 2
    setting = setting_of(start, maneuver)
    if needs_lining_up(setting, maneuver) and may_fall and not is_zero(position - start.position):
        setting = EXPOSED  # it does not line up, so that a leap or a drop is proved with room to spare
    segment = Segment(start.position, end.position, maneuver, 0.0, setting, agent.rules.travel != ON_LAND)
    has_arrived = _simulate(agent, walker, segment, position, end, start.traits & FORBIDDEN != 0)
    agent.walker, agent.own_filter, agent.stays_in_blocks = own_walker, own_filter, False
    return has_arrived


@inline
def _simulate(agent: Agent, walker: Walker, segment: Segment, position: Vec3, end: Place, is_escape: bool) -> bool:
    tuning, spacing = agent.tuning, agent.rules.spacing
    arrival = ARRIVAL * spacing * (2.0 if end.kind == HOVERING else 1.0)
    must_stop = action_of(segment.maneuver) >= JUMP and takeoff_of(segment.maneuver) > 0.0
    velocity = UP * -tuning.gravity * tuning.tick_length if walker.on_ground else ZERO
    # A body that scrapes along a wall as it jumps gets there only by luck.
    may_slide = segment.end.y < segment.start.y + HEIGHT_SLACK or walker.climbing or end.traits & PUSHED != 0
    side_slack = SIDE_SLACK * spacing * may_slide
    pace = min(tuning.walk_speed / PLAYER_SPEED, 1.0)  # a slow body never has a player's speed to lose
    velocity += horizontal(position - segment.start) * (RESIDUAL_SPEED * pace * tuning.tick_length)
    nearest, has_flown = math.inf, False
    time, deadline, stalled = 0.0, PATIENCE, 0.0
    while time < min(deadline, TIME_LIMIT):
        agent.work += 2
        was_on_ground = walker.on_ground
        begin_tick(agent, tuning, NO_ENTITY, NO_KEYS, walker, position, velocity)
        agent.keys = keys_along(agent, segment, AHEAD, False)
        position, velocity = run_tick(agent, NO_POSES)
        if not is_unharmed(agent, position, is_escape):
            return False
        distance = length(segment.end - position)
        # Bubbles shoot it past the end, and so does a dive.
        is_afloat = end.kind == FLOATING or (end.traits & WET != 0 and walker.in_water)
        is_over_end = within(horizontal(segment.end - position), arrival * (2.0 if end.traits & PUSHED else 1.0))
        if is_afloat and is_over_end and distance <= arrival + abs(velocity.y) / min(tuning.tick_length, 0.8):
            return True
        if distance_to(segment, agent, position, side_slack).distance > arrival:
            return False
        has_flown = has_flown or (not walker.on_ground and abs(position.y - segment.start.y) > HEIGHT_SLACK / 2)
        is_short = not within(horizontal(segment.end - position), spacing / 2 + 2.0 * agent.rules.body.high.x)
        is_elsewhere = is_short or abs(position.y - segment.end.y) > HEIGHT_SLACK
        is_hindered = walker.hit_wall or walker.in_water
        if must_stop and has_flown and ((walker.on_ground and is_elsewhere) or (is_hindered and is_short)):
            return False  # it has met something on the way, which a follower might just miss
        if must_stop and walker.on_ground and is_short and abs(position.y - segment.start.y) > HEIGHT_SLACK / 2:
            return False  # the run-up is not level
        is_settled = not must_stop or within(horizontal(velocity), AT_REST * tuning.tick_length)
        is_held = walker.on_ground or walker.in_water or walker.in_lava or end.kind == HOVERING
        is_held |= walker.climbing and end.kind != STANDING
        if distance <= arrival and is_settled and is_held:
            return True
        time += tuning.tick_length
        if distance < nearest - LEAST_PROGRESS:
            nearest, stalled = distance, 0.0
            deadline = time + PATIENCE * max(agent.rules.jump_height, 1.0)
        elif walker.on_ground and walker.hit_wall:
            stalled += tuning.tick_length if was_on_ground else STALL / 2
        if stalled >= STALL:
            return False
    return False
