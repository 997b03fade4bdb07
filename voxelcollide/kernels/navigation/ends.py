"""Where a way begins and ends: from a point that a user gives to a node of the graph."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import Walker
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.core.vector import UP, Cell, Vec3, horizontal, length, shifted, within
from voxelcollide.kernels.movement.box_path import AIRBORNE
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, move
from voxelcollide.kernels.navigation.agent import (
    COARSE,
    FOOT_SHARE,
    FORBIDDEN,
    HOVERING,
    NOWHERE_TO_STAY,
    STANDING,
    Agent,
    Place,
    Rules,
    bare_place,
    begin_agent,
    column_of,
    fits_at,
    go_to,
    in_order,
    liquid_at,
    stands_firmly,
)
from voxelcollide.kernels.navigation.area_costs import is_forbidden, priced
from voxelcollide.kernels.navigation.doors import DoorList, list_hatches_under
from voxelcollide.kernels.navigation.graph import NONE, Graph, list_nodes
from voxelcollide.kernels.navigation.guide import BRICK_REACH, IN_AIR, ON_LAND
from voxelcollide.kernels.navigation.search import Frontier, is_banned
from voxelcollide.kernels.navigation.segments import FREE, WALK
from voxelcollide.kernels.navigation.survey import resting_place
from voxelcollide.kernels.navigation.trials import can_go_straight
from voxelcollide.kernels.runtime import helper, inline, kernel, local
from voxelcollide.kernels.scene.blocks import RISING_BUBBLES, WATER
from voxelcollide.kernels.scene.nearby import Nearby, felt_kind
from voxelcollide.kernels.scene.records import Scene, cell_of

# A point snaps to a place that is this far beside its body, above it or below it.
SNAP_ACROSS, SNAP_UP, SNAP_DOWN = 1.0, 2.0, 3.0
SAME_POINT = 1e-3


class End(NamedTuple):
    """A start or a goal."""

    node: int  # or NONE
    place: Place  # at the node or near it
    maneuver: int  # between the two


@kernel
def snap_point(
    scene: Scene, opened: Scene, tuning: Tuning, rules: Rules, graph: Graph, point: Vec3
) -> tuple[bool, Vec3]:
    agent = local(Agent)
    begin_agent(agent, local(Nearby), local(Walker), scene, opened, tuning, rules)
    frontier = local(Frontier)
    frontier.kept_shut = local(DoorList)
    end = snap(frontier, agent, graph, point, True)
    return end.node != NONE, end.place.position


@helper
def snap(frontier: Frontier, agent: Agent, graph: Graph, point: Vec3, is_goal: bool) -> End:
    """The node nearest to where the body would stay at a point. Those that a straight line leads to are preferred.

    It leaves the nodes around the point in `agent.candidates_of_end`, and keeps a hatch under a goal shut.
    """
    rules = agent.rules
    across = SNAP_ACROSS + rules.body.high.x
    reach = across if rules.travel == ON_LAND else max(across, BRICK_REACH)
    up = SNAP_UP if rules.travel == ON_LAND else SNAP_DOWN
    around, columns = column_of(rules, point), math.ceil(reach / rules.spacing)
    list_nodes(agent, graph, around, columns, point.y - SNAP_DOWN - 1.0, point.y + up, agent.candidates_of_end)
    work = agent.work
    own = _own_place(agent, point, is_goal)
    has_own, drop = own.position.y < math.inf, point.y - own.position.y
    is_escape = not is_goal and (own.traits & FORBIDDEN != 0 if has_own else is_forbidden(agent, point, 0.0))
    best, least = End(NONE, bare_place(point, STANDING, 0), WALK), math.inf
    for node in agent.candidates_of_end:
        place = graph.nodes[node].place
        may_join = has_own and place.kind == own.kind
        distance = length(place.position - own.position) + drop / 2 if may_join else length(place.position - point)
        is_near = within(horizontal(place.position - point), reach if place.traits & COARSE else across)
        if distance >= least or not is_near or (place.traits & FORBIDDEN and not is_escape):
            continue
        if is_goal and _has_bubbles(agent, place.position):
            continue
        start, end = in_order(place, own, is_goal)
        is_refused = has_own and is_banned(frontier, start.position, end.position)
        is_joined = may_join and not is_refused and can_go_straight(agent, start, end)
        # A follower must get from its start to the node somehow. The rehearsal shows whether it can.
        must_scramble = not (is_goal or is_joined) and has_own and (may_join or drop < SAME_POINT)
        distance += SNAP_ACROSS * BRICK_REACH if place.kind == HOVERING and not is_joined else 0.0
        distance += SNAP_ACROSS if place.kind == STANDING and not is_joined else 0.0
        if distance < least and not (must_scramble and is_refused):
            least = distance
            maneuver = FREE if must_scramble and rules.travel == ON_LAND else WALK
            best = End(node, own if is_joined or must_scramble else place, maneuver)
    if is_goal and rules.has_doors and best.node != NONE and best.place.kind == STANDING:
        list_hatches_under(agent, best.place.position, frontier.kept_shut)
    agent.work = work  # it would be done again after a pause, so it must not cause one
    return best


@inline
def _own_place(agent: Agent, point: Vec3, is_goal: bool) -> Place:
    """Where a body that is put at the point stays. Its position is NOWHERE_TO_STAY if there is no such place."""
    travel = agent.rules.travel
    position = _ground_under(agent, point, is_goal) if travel == ON_LAND else point
    if travel != ON_LAND:
        is_in_its_element = fits_at(agent, point) and (travel == IN_AIR or liquid_at(agent, point) == WATER)
        position = point if is_in_its_element else NOWHERE_TO_STAY
    place = bare_place(position, STANDING if travel == ON_LAND else HOVERING, 0)
    place = priced(agent, place) if position.y < math.inf else place
    is_unfit = position.y == math.inf or place.traits & FORBIDDEN != 0 or _has_bubbles(agent, position)
    return bare_place(NOWHERE_TO_STAY, STANDING, 0) if is_goal and is_unfit else place


@helper
def _has_bubbles(agent: Agent, position: Vec3) -> bool:
    """Whether rising bubbles would carry the body away. They do not carry one that flies."""
    if agent.rules.travel == IN_AIR or not agent.scene.has_bubbles or position.y == math.inf:
        return False
    body = shifted(agent.rules.body, position)
    low, high = cell_of(body.low), cell_of(body.high)
    for x in range(low.x, high.x + 1):
        for y in range(low.y, high.y + 1):
            for z in range(low.z, high.z + 1):
                if felt_kind(agent, Cell(x, y, z)).bubbles == RISING_BUBBLES:
                    return True
    return False


@helper
def _ground_under(agent: Agent, point: Vec3, is_goal: bool) -> Vec3:
    """Where a body that is let go there stands, or NOWHERE_TO_STAY. A goal on the very edge is moved in."""
    go_to(agent, point, agent.rules.body)
    fall = move(agent, UP * -SNAP_DOWN, MoveRules(AIRBORNE, UNGUARDED))[0]
    ground = point + fall.at
    if not (fall.on_ground and fits_at(agent, ground)):
        return NOWHERE_TO_STAY
    if not is_goal or stands_firmly(agent, ground):
        return ground
    for x in (0, -1, 1):
        for z in (0, -1, 1):
            rest = resting_place(agent, ground + Vec3(x, 0.0, z) * (agent.rules.body.high.x * FOOT_SHARE))
            if abs(rest.y - ground.y) <= agent.settings.step_height:
                return rest
    return ground
