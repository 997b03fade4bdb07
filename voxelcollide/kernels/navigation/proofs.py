"""Proving a link, in two stages.

The first is quick, and is made as soon as the link would shorten a way. What it leaves in doubt is put off until the
search has found nothing cheaper, and then gets trials. Either result depends on the world alone.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.vector import UP, ZERO, Vec3, absolute, greatest, horizontal, length, normalized, with_y
from voxelcollide.kernels.movement.mover import StepSettings
from voxelcollide.kernels.navigation.agent import (
    BY_DOOR,
    BY_HAZARD,
    CLIMBING,
    FLOATING,
    FORBIDDEN,
    HOVERING,
    LEVEL,
    ON_CUBES,
    ON_TRIANGLES,
    PLAIN,
    STANDING,
    WET,
    Agent,
    Place,
    Rules,
    exit_distance,
    fits_at,
    go_to,
    is_regular,
    is_shut_door,
    set_doors,
    slope_rise,
)
from voxelcollide.kernels.navigation.area_costs import touches_forbidden
from voxelcollide.kernels.navigation.doors import DoorList, list_doors_of_link
from voxelcollide.kernels.navigation.liquids import SWIM_SPACING
from voxelcollide.kernels.navigation.passages import NO_PASSAGE, Passage, straight_passage
from voxelcollide.kernels.navigation.segments import (
    ARRIVAL,
    FREE,
    HEIGHT_SLACK,
    JUMP,
    SIDE_SLACK,
    SPRINT_JUMP,
    WALK,
    maneuver_of,
)
from voxelcollide.kernels.navigation.trials import can_travel
from voxelcollide.kernels.runtime import helper, inline, local
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.nearby import upright_box

# What a link holds in place of its maneuver. The first two await the first stage, and the next three the second.
UNTRIED, WALK_ONLY, DOUBTFUL, SLIDE, LEAP, BLOCKED = range(-1, -7, -1)
PUT_OFF = 1 << 20  # added to a maneuver that the second stage has proved

ROUNDING = 0.01
# A leap or a door counts as this much longer, and a scramble among irregular walls more, so that a way goes a step
# or two around them.
PENALTY, SCRAMBLE_PENALTY = 1.0, 2.0
# In columns. Two columns can each have a place at one point, but every link must be longer than a search's bucket.
SHORTEST_LINK = 1 / 16
# A scramble through a door counts as this much longer. So does a link that an open leaf would block, since the next
# link may open that door.
LEAF_PENALTY = 8.0
EDGE_DEPTH = 0.05


class _Proof(NamedTuple):
    maneuver: int
    cost: float


_REFUTED = _Proof(BLOCKED, math.inf)


@inline
def estimate(rules: Rules, start: Place, end: Place) -> float:
    """The least that a link between two places can cost."""
    return max(length(end.position - start.position), SHORTEST_LINK * rules.spacing) * (start.cost + end.cost) / 2


@inline
def may_lead(agent: Agent, start: Place, end: Place) -> bool:
    can_move = start.kind != STANDING or agent.tuning.walk_speed > 0.0
    return can_move and end.traits & ~start.traits & FORBIDDEN == 0


@inline
def may_walk(settings: StepSettings, start: Place, end: Place) -> bool:
    offset = end.position - start.position
    distance = length(horizontal(offset))
    traits = start.traits & end.traits
    if traits & PLAIN and not (start.traits | end.traits) & ON_TRIANGLES:
        return abs(offset.y) <= settings.step_height * (1.0 if traits & ON_CUBES else 2.0) + ROUNDING
    steps = 1.0 if traits & PLAIN else 1.0 + 2.0 * distance  # the risers of a steep stair count as walls
    return abs(offset.y) <= slope_rise(settings, distance) + settings.step_height * steps


@inline
def highest_rise(agent: Agent, start: Place, end: Place) -> float:
    if start.kind == FLOATING or end.kind == FLOATING:
        return SWIM_SPACING + 1.0
    is_on_ladder = end.kind == CLIMBING or start.kind == CLIMBING
    return max(agent.rules.jump_height, 1.0 if is_on_ladder else 0.0) + agent.settings.step_height


@helper
def first_stage(agent: Agent, start: Place, end: Place, state: int) -> _Proof:
    cost = estimate(agent.rules, start, end)
    if _cuts_corner_of_hazard(agent, start, end):
        return _REFUTED
    if (start.traits | end.traits) & BY_DOOR:
        if _must_open(agent, start, end):
            set_doors(agent, True)
            is_straight = _passage(agent, start, end).is_sure
            set_doors(agent, False)
            return _Proof(DOUBTFUL, cost + (PENALTY if is_straight else LEAF_PENALTY))
        if not (fits_at(agent, start.position) and fits_at(agent, end.position)):
            return _REFUTED
        cost += LEAF_PENALTY * is_blocked_if_open(agent, start.position, end.position)
    passage = _passage(agent, start, end)
    if passage.is_sure:
        return _Proof(WALK, max(cost, passage.cost))
    if passage.cost < math.inf:
        return _Proof(DOUBTFUL, max(cost, passage.cost))
    if state == WALK_ONLY or start.kind == HOVERING:
        return _REFUTED
    offset = end.position - start.position
    if is_regular(start) and is_regular(end) and offset.x * offset.z == 0.0:
        maneuver = _try_near(agent, start, end)
        return _Proof(maneuver, cost) if maneuver != BLOCKED else _REFUTED
    return _Proof(DOUBTFUL, cost + (SCRAMBLE_PENALTY if start.kind == end.kind == STANDING else 0.0))


@helper
def second_stage(agent: Agent, start: Place, end: Place, state: int) -> int:
    """The maneuver, or BLOCKED."""
    is_by_door = (start.traits | end.traits) & BY_DOOR != 0
    set_doors(agent, is_by_door and _must_open(agent, start, end))
    maneuver = BLOCKED
    if not is_by_door or (fits_at(agent, start.position) and fits_at(agent, end.position)):
        if state == LEAP:
            maneuver = _leap(agent, start, end)
        elif state != SLIDE or not _is_gap(agent, start.position, end.position):
            maneuver = _walk_or_try(agent, start, end)
    set_doors(agent, False)
    return maneuver


@inline
def _cuts_corner_of_hazard(agent: Agent, start: Place, end: Place) -> bool:
    """A low block may lift the body over it, and yet leave a rim bare that strides and ticks can miss."""
    offset, traits = end.position - start.position, start.traits | end.traits
    is_level_diagonal = offset.y == 0.0 and offset.x * offset.z != 0.0 and start.kind == end.kind == STANDING
    is_beside = traits & (BY_HAZARD | FORBIDDEN) == BY_HAZARD
    return is_level_diagonal and is_beside and touches_forbidden(agent, start.position + offset * 0.5)


@helper
def _must_open(agent: Agent, start: Place, end: Place) -> bool:
    doors = local(DoorList)
    list_doors_of_link(agent, start, end, doors)
    return len(doors.cells) > 0 or not fits_at(agent, start.position)  # it has opened that to get there


@helper
def is_blocked_if_open(agent: Agent, start: Vec3, end: Vec3) -> bool:
    set_doors(agent, True)
    is_blocked = not (fits_at(agent, end) and fits_at(agent, start))
    if not is_blocked:
        hit = cast(agent, ZERO, end - start, KEEP_SKIN).obstacle
        is_blocked = hit >= 0 and is_shut_door(agent.rules, agent.obstacles[hit].source)
    set_doors(agent, False)
    return is_blocked


@inline
def _is_gap(agent: Agent, start: Vec3, end: Vec3) -> bool:
    """Whether the body would fall between two places. Only a leap may cross there."""
    return fits_at(agent, with_y((start + end) * 0.5, min(start.y, end.y) - LEVEL))


@inline
def _passage(agent: Agent, start: Place, end: Place) -> Passage:
    if start.kind != end.kind or (start.kind == STANDING and not may_walk(agent.settings, start, end)):
        return NO_PASSAGE
    is_bank = start.kind == STANDING and start.traits & (WET | ON_TRIANGLES) == WET
    if is_bank and end.position.y - start.position.y > HEIGHT_SLACK:
        return NO_PASSAGE  # water throws a body onto it before it can step up
    return straight_passage(agent, start, end.position, 0.0)


@helper
def _walk_or_try(agent: Agent, start: Place, end: Place) -> int:
    passage = _passage(agent, start, end)
    if passage.cost < math.inf:
        maneuver = WALK if passage.is_straight else FREE
        if passage.is_sure or can_travel(agent, start, end, maneuver):
            return maneuver
    return BLOCKED if start.kind == HOVERING else _try_near(agent, start, end)


@helper
def _try_near(agent: Agent, start: Place, end: Place) -> int:
    offset = end.position - start.position
    if offset.y > highest_rise(agent, start, end) or _is_walled_off(agent, start, end):
        return BLOCKED
    is_dry = start.kind == end.kind == STANDING
    is_square = is_regular(start) and is_regular(end) and offset.x * offset.z == 0.0
    may_scramble = not is_square and length(horizontal(offset)) > ROUNDING
    if (offset.y < -LEVEL or not is_dry or may_scramble) and can_travel(agent, start, end, FREE):
        return FREE
    may_jump = start.kind == STANDING and not agent.tuning.charges_jump and offset.y >= -agent.rules.jump_height
    return JUMP if may_jump and can_travel(agent, start, end, JUMP) else BLOCKED


@helper
def _is_walled_off(agent: Agent, start: Place, end: Place) -> bool:
    """Whether a wall that is too high to jump stands across all that a trial may stray into."""
    across = horizontal(end.position - start.position)
    if start.kind != STANDING or end.kind != STANDING or start.traits & end.traits & ON_CUBES or length(across) < LEVEL:
        return False
    rules, left = agent.rules, normalized(Vec3(across.z, 0.0, -across.x))
    low = max(end.position.y - start.position.y, 0.0) + rules.body.high.y * 0.9
    go_to(agent, start.position, upright_box(ROUNDING, ROUNDING))
    for side in (0, -1, 1):
        for jumps in range(1 + (rules.jump_height + LEVEL > low)):
            height = rules.jump_height + LEVEL if jumps else low
            at = left * (side * (ARRIVAL + SIDE_SLACK) * rules.spacing) + UP * height
            if cast(agent, at, across, KEEP_SKIN).obstacle < 0:
                return False
    return True


@helper
def _leap(agent: Agent, start: Place, end: Place) -> int:
    rules = agent.rules
    across = horizontal(end.position - start.position)
    distance = length(across)
    if distance == 0.0 or agent.tuning.charges_jump:
        return BLOCKED
    direction = across / distance
    takeoff = _distance_to_edge(agent, start.position, direction)
    if takeoff == math.inf:
        return BLOCKED
    flight = distance - takeoff - (_distance_to_edge(agent, end.position, -direction) if end.kind == STANDING else 0.0)
    gap = flight * greatest(absolute(direction)) + 2.0 * rules.body.high.x
    if flight <= 0.0 or gap > rules.max_gap + 2 * ROUNDING:
        return BLOCKED
    for attempt in range(3):
        action = SPRINT_JUMP if attempt == 1 else JUMP
        maneuver = maneuver_of(action, max(takeoff - (0.5 if attempt == 2 else 0.05), 0.05))
        if can_travel(agent, start, end, maneuver):
            return maneuver
    return BLOCKED


@helper
def _distance_to_edge(agent: Agent, position: Vec3, direction: Vec3) -> float:
    """How far the body goes until nothing is under it; infinity if another place is nearer to that edge."""
    go_to(agent, position, agent.rules.body)
    limit = (agent.rules.spacing + agent.rules.body.high.x) / greatest(absolute(direction)) - ROUNDING
    return exit_distance(agent, UP * -EDGE_DEPTH, direction, limit)
