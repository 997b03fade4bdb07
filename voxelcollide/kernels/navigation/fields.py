"""Flow fields: a search backward from the goals, and a waypoint for each node that it settles."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.fields import Walker
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.core.vector import Vec3, cross, dot, horizontal, length, within
from voxelcollide.kernels.navigation.agent import (
    FORBIDDEN,
    SMOOTH,
    STANDING,
    Agent,
    Rules,
    begin_agent,
    column_of,
    setting_of,
)
from voxelcollide.kernels.navigation.doors import DoorList
from voxelcollide.kernels.navigation.ends import SAME_POINT, End, snap
from voxelcollide.kernels.navigation.field_rehearsal import Failures, ban_failures
from voxelcollide.kernels.navigation.graph import NONE, Graph, list_nodes
from voxelcollide.kernels.navigation.guide import (
    ON_LAND,
    STRAIGHT_ON,
    Waypoint,
    goal_waypoint,
    is_walk_or_step,
    veered,
    waypoint_before,
)
from voxelcollide.kernels.navigation.passages import straight_passage
from voxelcollide.kernels.navigation.search import (
    Frontier,
    add_origin,
    begin_search,
    end_search,
    is_past_limit,
    maneuver_at,
    search_backward,
)
from voxelcollide.kernels.navigation.segments import EXPOSED, JUMP, OPEN, SHELTERED, WALK
from voxelcollide.kernels.runtime import Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import Scene

PAST_LIMIT = -1
ATTEMPTS = 5  # searches for one field, each without the links that failed their rehearsal before it
LOOK_AHEAD = 8  # how many nodes ahead memory is prefetched
# The sines of 45 and 22.5 degrees.
DIAGONAL, HALF_DIAGONAL = math.sqrt(0.5), 0.3827


@kernel
def find_flow(
    scene: Scene,
    opened: Scene,
    tuning: Tuning,
    rules: Rules,
    graph: Graph,
    goals: Table[Vec3],
    radius: float,
    max_length: float,
    waypoints: Table[Waypoint],
) -> int:
    """Write the waypoints of the goals, and then one for each node. Returns their number, or PAST_LIMIT."""
    agent, frontier = local(Agent), local(Frontier)
    begin_agent(agent, local(Nearby), local(Walker), scene, opened, tuning, rules)
    failures, count, frontier.kept_shut = local(Failures), 0, local(DoorList)
    for attempt in range(ATTEMPTS):
        known = len(failures.bans)
        frontier.bans = failures.bans.part(0, known)
        first, count = _search(frontier, agent, graph, goals, radius, max_length, waypoints)
        if count != PAST_LIMIT and not graph.is_paused and attempt < ATTEMPTS - 1:
            ban_failures(agent, graph, waypoints.part(0, count), first, failures)
        end_search(frontier, graph)
        if len(failures.bans) == known or graph.is_paused:
            break
    return count


@inline
def _search(
    frontier: Frontier,
    agent: Agent,
    graph: Graph,
    goals: Table[Vec3],
    radius: float,
    max_length: float,
    waypoints: Table[Waypoint],
) -> tuple[int, int]:
    """Write the waypoints. Returns how many of them are goals, and how many there are or PAST_LIMIT."""
    rules = agent.rules
    begin_search(frontier, rules, max_length)
    first = 0
    for point in goals:
        if is_past_limit(frontier):
            break
        if radius == 0.0 or not _begin_around(frontier, agent, graph, point, radius):
            goal = snap(frontier, agent, graph, point, True)
            if goal.node != NONE:
                _begin_at_goal(frontier, agent, graph, goal, first)
                waypoints[first] = goal_waypoint(goal.place.position, first)
                first += 1
    search_backward(frontier, agent, graph)
    count = PAST_LIMIT if is_past_limit(frontier) else first + frontier.settled_count
    for index in range(first, first if graph.is_paused else count):
        node = graph.settled[index - first]
        graph.link_maneuvers.prefetch(graph.visits[graph.settled[min(index + LOOK_AHEAD, count - 1) - first]].link)
        visit = graph.visits[node]
        if visit.previous != NONE:
            waypoint = settled_waypoint(waypoints, rules, graph, node, first)
            waypoints[index] = (
                _straightened(waypoints, graph, node, first, waypoint) if visit.setting == OPEN else waypoint
            )
        elif visit.link == NONE:
            waypoints[index] = goal_waypoint(visit.position, index)
        else:
            setting = _setting_by_goal(graph, node, waypoints[visit.link].position)
            waypoints[index] = waypoint_before(waypoints, visit.position, visit.link, WALK, graph.costs[node], setting)
    return first, count


@helper
def _begin_around(frontier: Frontier, agent: Agent, graph: Graph, point: Vec3, radius: float) -> bool:
    """Make a goal of each node within the radius. Returns whether there is any."""
    rules, nodes = agent.rules, agent.candidates_of_end
    columns = math.ceil(radius / rules.spacing) + 1
    list_nodes(agent, graph, column_of(rules, point), columns, point.y - radius, point.y + radius, nodes)
    frontier.weight += ((2 * columns + 1) * (2 * columns + 1) * math.ceil(radius / 8) + 4 * len(nodes)) // 16
    has_any = False
    for node in nodes:
        place = graph.nodes[node].place
        if length(place.position - point) < radius and not place.traits & FORBIDDEN:
            add_origin(frontier, graph, node, 0.0, 0.0, NONE)
            has_any = True
    return has_any


@helper
def _begin_at_goal(frontier: Frontier, agent: Agent, graph: Graph, goal: End, waypoint: int) -> None:
    """Begin a search at each node that is a step from the goal. Each notes the goal's waypoint."""
    work, point, own = agent.work, goal.place.position, graph.nodes[goal.node].place
    way = length(point - own.position)
    add_origin(frontier, graph, goal.node, way * own.cost, way, waypoint)
    is_open = True
    for node in agent.candidates_of_end:
        place = graph.nodes[node].place
        is_open &= place.traits & SMOOTH != 0 or not within(point - place.position, 2.0 * agent.rules.spacing)
    for node in agent.candidates_of_end:
        place = graph.nodes[node].place
        reach = agent.rules.spacing * (2.0 if is_open and place.traits & SMOOTH else 1.0) - SAME_POINT
        is_near = within(point - place.position, reach) and not place.traits & FORBIDDEN
        if place.kind == own.kind == STANDING and is_near:
            passage = straight_passage(agent, place, point, 0.0)
            if passage.is_sure:
                add_origin(frontier, graph, node, passage.cost, length(point - place.position), waypoint)
    agent.work = work


@inline
def _setting_by_goal(graph: Graph, node: int, goal: Vec3) -> int:
    is_open = graph.visits[node].setting == OPEN and not within(goal - graph.visits[node].position, SAME_POINT)
    return OPEN if is_open else setting_of(graph.nodes[node].place, WALK)


@inline
def setting_at(graph: Graph, node: int, end: Vec3, maneuver: int) -> int:
    """The setting of a segment from a node whose links have been listed."""
    visit = graph.visits[node]
    is_sheltered = visit.setting != EXPOSED and is_walk_or_step(end - visit.position, maneuver)
    return visit.setting if is_sheltered else setting_of(graph.nodes[node].place, maneuver)


@inline
def settled_waypoint(waypoints: Table[Waypoint], rules: Rules, graph: Graph, node: int, first: int) -> Waypoint:
    """The waypoint of a node in a backward search, whose first node has the waypoint `first`."""
    visit = graph.visits[node]
    following, cost = first + graph.visits[visit.previous].order, graph.costs[node] - graph.costs[visit.previous]
    maneuver = maneuver_at(graph, visit.link)
    setting = setting_at(graph, node, graph.visits[visit.previous].position, maneuver)
    if maneuver == JUMP and setting == SHELTERED and waypoints[following].following < first:
        setting = EXPOSED  # a goal may jut out over this column, so a follower must not go by the column alone
    waypoint = waypoint_before(waypoints, visit.position, following, maneuver, cost, setting)
    return waypoint if rules.travel == ON_LAND else without_runout(waypoint)


@inline
def without_runout(waypoint: Waypoint) -> Waypoint:
    position, following, maneuver, remaining, _, setting, veer = waypoint
    return Waypoint(position, following, maneuver, remaining, 0.0, setting, veer)


@inline
def _remaining_at(waypoints: Table[Waypoint], graph: Graph, node: int, link: int, first: int) -> float:
    """The cost of the way from a neighbour; infinity if that has no waypoint yet."""
    order = graph.visits[graph.link_nodes[link]].order
    return waypoints[first + order].remaining if 0 <= order < graph.visits[node].order else math.inf


@helper
def _straightened(waypoints: Table[Waypoint], graph: Graph, node: int, first: int, by_link: Waypoint) -> Waypoint:
    """In the open the way may lead between two links. This is the update of fast marching, on eight triangles.

    The node's first links lead to -X -Z, -X, -X +Z, -Z, +Z, +X -Z, +X and +X +Z.
    """
    links = graph.visits[node].first_entry
    side, at_side = 0, math.inf
    for slot in (1, 3, 4, 6):
        remaining = _remaining_at(waypoints, graph, node, links + slot, first)
        if remaining < at_side:
            side, at_side = slot, remaining
    if at_side == math.inf or by_link.maneuver != WALK:
        return by_link
    one = 0 if side <= 3 else 2 if side == 4 else 5
    other = 2 if side == 1 else 5 if side == 3 else 7
    at_one = _remaining_at(waypoints, graph, node, links + one, first)
    at_other = _remaining_at(waypoints, graph, node, links + other, first)
    corner, at_corner = one if at_one <= at_other else other, min(at_one, at_other)
    step = graph.link_costs[links + side]
    sine = (at_side - at_corner) / step
    following, remaining, veer = by_link.following, by_link.remaining, 0.0
    if 0.0 < sine < DIAGONAL and at_side + step * math.sqrt(1.0 - sine * sine) < remaining:
        cosine = math.sqrt(1.0 - sine * sine)
        to_side = graph.visits[graph.link_nodes[links + side]].position - by_link.position
        to_corner = graph.visits[graph.link_nodes[links + corner]].position - by_link.position
        heading = horizontal(to_side * cosine + (to_corner - to_side) * sine)
        slot, line = side if sine < HALF_DIAGONAL else corner, to_side if sine < HALF_DIAGONAL else to_corner
        following, remaining = first + graph.visits[graph.link_nodes[links + slot]].order, at_side + step * cosine
        veer = cross(line, heading).y / dot(line, heading)
    onward = waypoints[following]
    here = veered(onward.position - by_link.position, veer)
    after = veered(waypoints[onward.following].position - onward.position, onward.veer)
    alike = dot(here, after)
    is_straight_on = alike * abs(alike) > STRAIGHT_ON * dot(here, here) * dot(after, after) and onward.maneuver == WALK
    return Waypoint(
        by_link.position, following, WALK, remaining, (onward.runout + length(after)) * is_straight_on, OPEN, veer
    )
