"""Paths: a search from the start, the straightening of what it finds, and the ways that lead back to that."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import Walker
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.core.vector import Vec3, dot, length
from voxelcollide.kernels.navigation.agent import FORBIDDEN, Agent, Place, Rules, begin_agent, setting_of
from voxelcollide.kernels.navigation.doors import DoorList
from voxelcollide.kernels.navigation.ends import SAME_POINT, End, snap
from voxelcollide.kernels.navigation.fields import setting_at, settled_waypoint, without_runout
from voxelcollide.kernels.navigation.graph import NONE, Graph
from voxelcollide.kernels.navigation.guide import ON_LAND, Waypoint, goal_waypoint, waypoint_before
from voxelcollide.kernels.navigation.passages import straight_passage
from voxelcollide.kernels.navigation.proofs import is_blocked_if_open
from voxelcollide.kernels.navigation.search import (
    SEARCH_LIMIT,
    Ban,
    Frontier,
    add_origin,
    begin_search,
    end_search,
    is_banned,
    is_past_limit,
    maneuver_at,
    search_backward,
    search_forward,
)
from voxelcollide.kernels.navigation.segments import WALK
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import Scene

NO_PATH, PARTIAL, COMPLETE, TOO_LARGE = range(4)
# A shortcut keeps this far from costly blocks, since a follower is never exactly on its line.
COST_MARGIN = 0.15
# A follower that is pushed off a path finds its way back from this far. In space it can mostly head straight for it.
CORRIDOR, SPATIAL_CORRIDOR = 5.0, 2.0
# The sky and the sea are too large to rule out, so a search for a partial path there takes the nearest place by then.
SPATIAL_PARTIAL_LIMIT = SEARCH_LIMIT // 4


class PathRequest(NamedTuple):
    start: Vec3
    goal: Vec3
    radius: float
    max_length: float
    partial: bool


class _Corner(NamedTuple):
    """A point of a path, and how it is reached from the one before."""

    place: Place
    maneuver: int
    cost: float  # from the start


class _Itinerary(Record):
    nodes: List[int]  # from the last to the first
    maneuvers: List[int]  # that lead to each
    corners: List[_Corner]  # from the first to the last
    waypoints: List[Waypoint]


@kernel
def find_route(
    scene: Scene, opened: Scene, tuning: Tuning, rules: Rules, graph: Graph, request: PathRequest, bans: Table[Ban]
) -> tuple[int, bytes, int]:
    """What was found, its waypoints, and how many of them are the path's own.

    Its own come first, from its end to its start. The rest lead back to it. The path takes no banned segment. A ban
    from a point to itself means that the path must come to that point carefully: by no shortcut, and with no runout.
    """
    agent, frontier, route = local(Agent), local(Frontier), local(_Itinerary)
    begin_agent(agent, local(Nearby), local(Walker), scene, opened, tuning, rules)
    frontier.bans, frontier.kept_shut = bans, local(DoorList)
    first, last = snap(frontier, agent, graph, request.start, False), snap(frontier, agent, graph, request.goal, True)
    begin_search(frontier, rules, request.max_length)
    may_give_up = request.partial and rules.travel != ON_LAND
    frontier.most_weight = SPATIAL_PARTIAL_LIMIT if may_give_up else SEARCH_LIMIT
    if first.node != NONE and (last.node != NONE or request.partial or request.radius > 0.0):
        frontier.must_arrive, frontier.goal, frontier.radius = not request.partial, request.goal, request.radius
        is_exact = last.node != NONE and length(graph.visits[last.node].position - request.goal) >= request.radius
        frontier.aim = graph.visits[last.node].position if is_exact else request.goal
        frontier.aim_node = last.node if is_exact else NONE
        frontier.aim_weight = rules.least_cost
        add_origin(frontier, graph, first.node, 0.0, 0.0, NONE)
        search_forward(frontier, agent, graph)
    node = _nearest_settled(frontier, graph) if frontier.found == NONE and request.partial else frontier.found
    found = COMPLETE if frontier.found != NONE else PARTIAL * (node != NONE)
    found = TOO_LARGE if is_past_limit(frontier) and not may_give_up else found
    has_path = node != NONE and found != TOO_LARGE and not graph.is_paused
    if has_path:
        _trace(route, graph, first, last if node == frontier.aim_node else End(node, graph.nodes[node].place, WALK))
        if length(first.place.position - request.goal) < request.radius and not first.place.traits & FORBIDDEN:
            route.corners.truncate(1)
    end_search(frontier, graph)
    own = 0
    if has_path:
        work = agent.work
        _straighten(route, frontier, agent)
        agent.work, own = work, len(route.waypoints)
        _add_corridor(route, frontier, agent, graph)
    return found, bytes(route.waypoints), own


@helper
def _nearest_settled(frontier: Frontier, graph: Graph) -> int:
    best, least = NONE, math.inf
    for node in graph.settled.part(0, frontier.settled_count):
        away = graph.visits[node].position - frontier.goal
        if dot(away, away) < least and not graph.nodes[node].place.traits & FORBIDDEN:
            best, least = node, dot(away, away)
    return best


@helper
def _trace(route: _Itinerary, graph: Graph, first: End, last: End) -> None:
    """List the nodes and the corners of the way that the search found."""
    node = last.node
    while node != NONE:
        route.nodes.append(node)
        link = graph.visits[node].link
        route.maneuvers.append(first.maneuver if link == NONE else maneuver_at(graph, link))
        node = graph.visits[node].previous
    start, final = graph.nodes[first.node].place, graph.nodes[last.node].place
    lead = length(start.position - first.place.position)
    if lead > SAME_POINT:
        route.corners.append(_Corner(first.place, WALK, -lead * start.cost))
    for index in range(len(route.nodes) - 1, -1, -1):
        node = route.nodes[index]
        route.corners.append(_Corner(graph.nodes[node].place, route.maneuvers[index], graph.costs[node]))
    tail = length(final.position - last.place.position)
    if tail > SAME_POINT:
        route.corners.append(_Corner(last.place, WALK, graph.costs[last.node] + tail * final.cost))


@inline
def _is_shortcut(frontier: Frontier, agent: Agent, start: _Corner, end: _Corner) -> bool:
    first, last = start.place.position, end.place.position
    if is_banned(frontier, first, last) or is_banned(frontier, last, last) or start.place.traits & FORBIDDEN:
        return False
    passage = straight_passage(agent, start.place, last, COST_MARGIN)
    is_shorter = passage.is_sure and passage.cost <= (end.cost - start.cost) * 1.001
    return is_shorter and not (agent.rules.has_doors and is_blocked_if_open(agent, first, last))


@inline
def _add_waypoint(route: _Itinerary, position: Vec3, following: int, maneuver: int, setting: int, stops: bool) -> None:
    waypoints = route.waypoints.part(0, len(route.waypoints))
    cost = length(waypoints[following].position - position)
    waypoint = waypoint_before(waypoints, position, following, maneuver, cost, setting)
    route.waypoints.append(without_runout(waypoint) if stops else waypoint)


@helper
def _straighten(route: _Itinerary, frontier: Frontier, agent: Agent) -> None:
    """From the end backward, join each corner to the earliest from which the body can go straight to it."""
    corners = route.corners
    end = len(corners) - 1
    route.waypoints.append(goal_waypoint(corners[end].place.position, 0))
    while end > 0:
        start = end - 1
        earliest = start
        while earliest > 0 and corners[earliest + 1].maneuver == WALK and corners[earliest].maneuver == WALK:
            earliest -= 1
        # Doubling and then halving finds the start with few walks, none much longer than the result.
        step = 2
        is_growing = True
        while step > 0 and start > earliest:
            tried = max(start - step, earliest)
            if _is_shortcut(frontier, agent, corners[tried], corners[end]):
                start = tried
            else:
                earliest, is_growing = tried + 1, False
            step = step * 4 if is_growing else (start - earliest + 1) // 2
        place, maneuver, last = corners[start].place, corners[end].maneuver, corners[end].place.position
        stops = is_banned(frontier, last, last) or agent.rules.travel != ON_LAND
        _add_waypoint(route, place.position, len(route.waypoints) - 1, maneuver, setting_of(place, maneuver), stops)
        end = start


@helper
def _add_corridor(route: _Itinerary, frontier: Frontier, agent: Agent, graph: Graph) -> None:
    """Add a flow field that leads to the path's nodes, and along them."""
    begin_search(frontier, agent.rules, CORRIDOR if agent.rules.travel == ON_LAND else SPATIAL_CORRIDOR)
    for index in range(len(route.nodes) - 1, -1, -1):  # so they are settled first, from the path's end to its start
        add_origin(frontier, graph, route.nodes[index], 0.0, 0.0, NONE)
    search_backward(frontier, agent, graph)
    waypoints = route.waypoints
    first = len(waypoints)
    for order in range(0 if graph.is_paused else frontier.settled_count):
        node = graph.settled[order]
        if graph.visits[node].previous != NONE:
            waypoints.append(settled_waypoint(waypoints.part(0, len(waypoints)), agent.rules, graph, node, first))
        else:
            following, maneuver = (len(waypoints) - 1, route.maneuvers[order - 1]) if order > 0 else (0, WALK)
            setting = setting_at(graph, node, waypoints[following].position, maneuver)
            _add_waypoint(
                route, graph.visits[node].position, following, maneuver, setting, agent.rules.travel != ON_LAND
            )
    end_search(frontier, graph)
