"""A rehearsal: a character follows a whole path, just as a user's would. Every path has passed one."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import FLYING, NO_KEYS, Walker
from voxelcollide.kernels.character.state import Tuning, waits
from voxelcollide.kernels.character.tick import begin_tick, run_tick
from voxelcollide.kernels.character.travel.flying import FLIGHT_VERTICAL_DRAG
from voxelcollide.kernels.character.travel.motion import FLIGHT_LIFT
from voxelcollide.kernels.core.vector import ZERO, Vec3, gaps, greatest, length, shifted, with_y
from voxelcollide.kernels.navigation.agent import Agent, Rules, begin_agent, set_doors
from voxelcollide.kernels.navigation.area_costs import touches_forbidden
from voxelcollide.kernels.navigation.doors import DOOR_REACH, DoorList, has_cell, list_doors_ahead
from voxelcollide.kernels.navigation.following import keys_by_guide, segment_to_follow
from voxelcollide.kernels.navigation.guide import IN_AIR, NO_SEGMENT, Guide, remaining_from
from voxelcollide.kernels.navigation.segments import IN_HAZARD
from voxelcollide.kernels.navigation.steering import holds_by_sneaking
from voxelcollide.kernels.navigation.trials import is_unharmed
from voxelcollide.kernels.runtime import helper, inline, kernel, local
from voxelcollide.kernels.scene.filters import NO_ENTITY, NO_POSES
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.nearby_blocks import UNIT_CUBE
from voxelcollide.kernels.scene.records import Scene, corner_of

# It has failed when it has got no nearer for this many ticks of 1/20 s.
PATIENCE = 200.0
STUMBLE_TIME = 10.0  # it has lost the path when it has been set back for this long
LEAST_PROGRESS = 0.02
MOST_TICKS = 1_000_000  # one that is still getting on after these has passed
AT_GOAL, AFLOAT_AT_GOAL = 0.3, 0.6
AT_REST = 0.0125  # blocks in 1/20 s


class RehearsalResult(NamedTuple):
    has_arrived: bool
    trouble: int  # the segment at which the character first lost the path, or else failed; NO_SEGMENT if neither


@kernel
def rehearse(scene: Scene, opened: Scene, tuning: Tuning, rules: Rules, guide: Guide) -> RehearsalResult:
    agent, walker, doors = local(Agent), local(Walker), local(DoorList)
    begin_agent(agent, local(Nearby), walker, scene, opened, tuning, rules)
    walker.mode = FLYING * (rules.travel == IN_AIR)
    reached = guide.preferred - 1
    position, velocity = guide.waypoints[reached].position, ZERO
    is_escaping = guide.waypoints[reached].setting == IN_HAZARD
    if waits(scene, tuning, walker, position) or (not is_escaping and touches_forbidden(agent, position)):
        return RehearsalResult(False, reached)
    stumble, least, idle = NO_SEGMENT, math.inf, 0.0
    for _ in range(MOST_TICKS):
        before = position
        index, position, velocity = follow_for_a_tick(agent, guide, walker, position, velocity, doors)
        is_escaping = is_escaping and (touches_forbidden(agent, position) or not (walker.on_ground or walker.in_water))
        if stumble == NO_SEGMENT and index > reached and walker.on_ground and idle > STUMBLE_TIME:
            stumble = reached
        reached = min(reached, index)
        if not is_unharmed(agent, position, is_escaping):
            return RehearsalResult(False, reached if stumble == NO_SEGMENT else stumble)
        if _has_arrived(agent, guide.waypoints[0].position - position, position - before):
            return RehearsalResult(True, stumble)
        remaining = remaining_from(guide, index, position)
        idle += tuning.tick_length
        if remaining < least - LEAST_PROGRESS:
            least, idle = remaining, 0.0
        if idle > PATIENCE:
            return RehearsalResult(False, reached if stumble == NO_SEGMENT else stumble)
    return RehearsalResult(True, stumble)


@helper
def follow_for_a_tick(
    agent: Agent, guide: Guide, walker: Walker, position: Vec3, velocity: Vec3, doors: DoorList
) -> tuple[int, Vec3, Vec3]:
    """The segment that it took, and its new position and velocity."""
    begin_tick(agent, agent.tuning, NO_ENTITY, NO_KEYS, walker, position, velocity)
    if agent.rules.has_doors:
        _open_doors(agent, guide, doors)
    index = segment_to_follow(guide, agent)
    agent.keys = keys_by_guide(guide, agent, index, 0.0, False)
    position, velocity = run_tick(agent, NO_POSES)
    return index, position, velocity


@helper
def _open_doors(agent: Agent, guide: Guide, doors: DoorList) -> None:
    """A game would open one door. Here all are open while the agent is near one that it has asked for."""
    ahead = local(DoorList)
    list_doors_ahead(agent, guide, agent.position, ahead)
    for cell in ahead.cells:
        if not has_cell(doors, cell):
            doors.cells.append(cell)
    body, is_near = shifted(agent.body, agent.position), len(ahead.cells) > 0
    for cell in doors.cells:
        is_near |= greatest(gaps(body, shifted(UNIT_CUBE, corner_of(cell)))) < DOOR_REACH / 2
    set_doors(agent, is_near)


@inline
def _has_arrived(agent: Agent, away: Vec3, moved: Vec3) -> bool:
    walker, tuning = agent.walker, agent.tuning
    if (walker.in_water or walker.in_lava) and not walker.on_ground:
        return length(away) < AFLOAT_AT_GOAL
    is_still = length(moved) < AT_REST * tuning.tick_length
    if walker.mode == FLYING:  # one press of a key moves it this far, so it cannot rest at just any height
        pulse = (
            tuning.fly_acceleration * FLIGHT_LIFT / (1.0 - FLIGHT_VERTICAL_DRAG) * tuning.tick_length + LEAST_PROGRESS
        )
        return is_still and length(with_y(away, away.y * min(AT_GOAL / (0.6 * pulse), 1.0))) < AT_GOAL
    return length(away) < AT_GOAL and (is_still or (walker.climbing and not holds_by_sneaking(agent)))
