"""Paths and flow fields: from the points that a user gives to the waypoints of a guide."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import Walker
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import UP, ZERO, Vec3, dot, horizontal, length, within
from voxelcollide.kernels.movement.box_path import AIRBORNE
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, move
from voxelcollide.kernels.navigation.graph import NONE, Graph, list_places
from voxelcollide.kernels.navigation.guide import Waypoint, leg_of
from voxelcollide.kernels.navigation.legs import JUMP, WALK, action_of, takeoff_of
from voxelcollide.kernels.navigation.scout import (
    FOOT_SHARE,
    NO_PLACE,
    STANDING,
    SWIMMING,
    Rules,
    Scout,
    Spot,
    begin_scout,
    column_of,
    go_to,
    stands_firmly,
)
from voxelcollide.kernels.navigation.search import (
    Frontier,
    add_origin,
    begin_search,
    end_search,
    search_backward,
    search_forward,
)
from voxelcollide.kernels.navigation.survey import resting_place
from voxelcollide.kernels.navigation.trials import NO_PASSAGE, Passage, can_travel, can_walk, swim, walk
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import Scene
from voxelcollide.kernels.scene.separating_axes import overlap_at

# A point snaps to a place that is this far beside its body, above it or below it.
SNAP_ACROSS, SNAP_UP, SNAP_DOWN = 1.0, 2.0, 3.0
LOOK_AHEAD = 8  # places
SAME_POINT = 1e-3
# A shortcut keeps this far from costly blocks, since a follower is never exactly on its line.
TOLL_MARGIN = 0.15
# A walker that is pushed off a path finds its way back from this many blocks of walking.
CORRIDOR = 5.0
STRAIGHT_ON = 0.9  # the square of a cosine
RUN_ON = 0.2  # a body need not slow down for a jump that is straight ahead


class End(NamedTuple):
    """A start or a goal."""

    place: int  # or NONE
    point: Vec3  # near the place, with a straight walk between them


class Station(NamedTuple):
    """A point of a path, and how it is reached from the one before."""

    spot: Spot
    maneuver: int
    cost: float  # from the start


class Itinerary(Record):
    places: List[int]  # from the last to the first
    maneuvers: List[int]  # that lead to each
    stations: List[Station]  # from the first to the last
    waypoints: List[Waypoint]
    spots: List[Spot]  # of the path's own waypoints


@helper
def _snap(scout: Scout, graph: Graph, point: Vec3, is_goal: bool) -> End:
    """The nearest place that a straight walk joins to the ground under the point; failing that, the nearest.

    It leaves the places around the point in `scout.sources`.
    """
    rules = scout.rules
    across = SNAP_ACROSS + rules.body.high.x
    low, high = point.y - SNAP_DOWN - 1.0, point.y + SNAP_UP
    list_places(scout, graph, column_of(rules, point), math.ceil(across / rules.spacing), low, high, scout.sources)
    work = scout.work
    ground = _ground_under(scout, point, is_goal)
    best = End(NONE, point)
    least = math.inf
    for place in scout.sources:
        spot = graph.places[place].spot
        may_walk = ground.y < math.inf and spot.kind == STANDING
        distance = (
            length(spot.position - ground) + (point.y - ground.y) / 2 if may_walk else length(spot.position - point)
        )
        if distance >= least or not within(horizontal(spot.position - point), across):
            continue
        start, end = (spot.position, ground) if is_goal else (ground, spot.position)
        is_joined = may_walk and can_walk(scout, start, end)
        distance += SNAP_ACROSS if spot.kind == STANDING and not is_joined else 0.0
        if distance < least:
            best, least = End(place, ground if is_joined else spot.position), distance
    scout.work = work  # it would be done again after a pause, so it must not cause one
    return best


@helper
def _ground_under(scout: Scout, point: Vec3, is_goal: bool) -> Vec3:
    """Where a body that is let go there stands, or NO_PLACE. A goal on the very edge is moved in."""
    go_to(scout, point, scout.rules.body)
    fall = move(scout, UP * -SNAP_DOWN, MoveRules(AIRBORNE, UNGUARDED))[0]
    ground = point + fall.at
    go_to(scout, ground, scout.rules.body)
    if not fall.on_ground or overlap_at(scout, ZERO) > OVERLAP:
        return NO_PLACE
    if not is_goal or stands_firmly(scout, ground):
        return ground
    for x in (0, -1, 1):
        for z in (0, -1, 1):
            rest = resting_place(scout, ground + Vec3(x, 0.0, z) * (scout.rules.body.high.x * FOOT_SHARE))
            if abs(rest.y - ground.y) <= scout.settings.step_height:
                return rest
    return ground


@inline
def _waypoint(waypoints: Table[Waypoint], position: Vec3, following: int, maneuver: int, cost: float) -> Waypoint:
    onward = waypoints[following]
    here, after = onward.position - position, waypoints[onward.following].position - onward.position
    is_block_step = (here.x * here.z == 0.0) & (abs(here.y) == 1.0) & (takeoff_of(maneuver) == 0.0)
    here, after = horizontal(here), horizontal(after)
    alike = dot(here, after)
    is_straight_on = alike * abs(alike) > STRAIGHT_ON * dot(here, here) * dot(after, after)
    runout = math.sqrt(dot(after, after)) + onward.runout if onward.maneuver == WALK else 0.0
    if (maneuver == WALK) & (action_of(onward.maneuver) >= JUMP):
        runout = takeoff_of(onward.maneuver) + RUN_ON
    may_run_on = is_straight_on & ((maneuver == WALK) | is_block_step)
    return Waypoint(position, following, maneuver, onward.remaining + cost, runout * may_run_on)


@inline
def _add_waypoint(waypoints: List[Waypoint], position: Vec3, following: int, maneuver: int, cost: float) -> None:
    waypoints.append(_waypoint(waypoints.part(0, len(waypoints)), position, following, maneuver, cost))


@inline
def _add_goal(waypoints: List[Waypoint], position: Vec3) -> None:
    waypoints.append(Waypoint(position, len(waypoints), WALK, 0.0, 0.0))


@inline
def _settled_waypoint(waypoints: Table[Waypoint], graph: Graph, place: int, first: int) -> Waypoint:
    """Of a place in a backward search whose first place has the waypoint `first`."""
    visit = graph.visits[place]
    following = first + graph.visits[visit.previous].order
    return _waypoint(
        waypoints,
        visit.position,
        following,
        graph.link_maneuvers[visit.link],
        graph.costs[place] - graph.costs[visit.previous],
    )


@helper
def _begin_at_goal(frontier: Frontier, scout: Scout, graph: Graph, goal: End, waypoint: int) -> None:
    """Begin a search at each place that is a step from the goal. Each notes the goal's waypoint."""
    work = scout.work
    own = graph.places[goal.place].spot
    add_origin(frontier, graph, goal.place, length(goal.point - own.position) * own.cost, waypoint)
    for place in scout.sources:
        spot = graph.places[place].spot
        if spot.kind == own.kind == STANDING and within(goal.point - spot.position, scout.rules.spacing - SAME_POINT):
            passage = walk(scout, spot.position, goal.point, 0.0)
            if passage.is_sure:
                add_origin(frontier, graph, place, passage.cost, waypoint)
    scout.work = work


@kernel
def find_flow(
    scene: Scene,
    tuning: Tuning,
    rules: Rules,
    graph: Graph,
    goals: Table[Vec3],
    max_length: float,
    waypoints: Table[Waypoint],
) -> int:
    """Write the waypoints of a flow field: those of the goals, and then one for each place. Returns their number."""
    scout, frontier = local(Scout), local(Frontier)
    begin_scout(scout, local(Nearby), local(Walker), scene, tuning, rules)
    begin_search(frontier, rules, max_length)
    first = 0
    for point in goals:
        goal = _snap(scout, graph, point, True)
        if goal.place != NONE:
            _begin_at_goal(frontier, scout, graph, goal, first)
            waypoints[first] = Waypoint(goal.point, first, WALK, 0.0, 0.0)
            first += 1
    search_backward(frontier, scout, graph)
    count = first + frontier.settled_count
    for index in range(first, count):
        place = graph.settled[index - first]
        graph.link_maneuvers.prefetch(graph.visits[graph.settled[min(index + LOOK_AHEAD, count - 1) - first]].link)
        visit = graph.visits[place]
        if visit.previous == NONE:
            waypoints[index] = _waypoint(waypoints, visit.position, visit.link, WALK, graph.costs[place])
        else:
            waypoints[index] = _settled_waypoint(waypoints, graph, place, first)
    end_search(frontier, graph)
    return count


@kernel
def find_route(
    scene: Scene, tuning: Tuning, rules: Rules, graph: Graph, start: Vec3, goal: Vec3, max_length: float, partial: bool
) -> tuple[bytes, bytes, bool]:
    """A path's waypoints, the spots of its own, and whether it gets to the goal.

    Its own waypoints come first, from its end to its start. The rest lead back to it.
    """
    scout, frontier, route = local(Scout), local(Frontier), local(Itinerary)
    begin_scout(scout, local(Nearby), local(Walker), scene, tuning, rules)
    first, last = _snap(scout, graph, start, False), _snap(scout, graph, goal, True)
    begin_search(frontier, rules, max_length)
    if first.place != NONE and (last.place != NONE or partial):
        frontier.must_arrive = not partial
        frontier.aim = goal if last.place == NONE else graph.places[last.place].spot.position
        frontier.aim_weight, frontier.aim_place = rules.least_cost, last.place
        add_origin(frontier, graph, first.place, 0.0, NONE)
        search_forward(frontier, scout, graph)
    is_complete = last.place != NONE and graph.visits[last.place].order != NONE
    has_path = (is_complete or (partial and frontier.settled_count > 0)) and not graph.is_paused
    if has_path:
        _trace(route, graph, first.point, last if is_complete else _nearest_settled(frontier, graph, goal))
    end_search(frontier, graph)
    if has_path:
        work = scout.work
        _straighten(route, scout)
        scout.work = work
        _add_corridor(route, frontier, scout, graph)
    return bytes(route.waypoints), bytes(route.spots), is_complete


@helper
def _nearest_settled(frontier: Frontier, graph: Graph, goal: Vec3) -> End:
    best = End(NONE, goal)
    least = math.inf
    for place in graph.settled.part(0, frontier.settled_count):
        position = graph.places[place].spot.position
        if dot(position - goal, position - goal) < least:
            best, least = End(place, position), dot(position - goal, position - goal)
    return best


@helper
def _trace(route: Itinerary, graph: Graph, start: Vec3, last: End) -> None:
    """List the places and the stations of the way that the search found."""
    place = last.place
    while place != NONE:
        route.places.append(place)
        link = graph.visits[place].link
        route.maneuvers.append(WALK if link == NONE else graph.link_maneuvers[link])
        place = graph.visits[place].previous
    first, final = graph.places[route.places[len(route.places) - 1]].spot, graph.places[last.place].spot
    lead = length(first.position - start)
    if lead > SAME_POINT:
        route.stations.append(Station(Spot(start, STANDING, False, 1.0), WALK, -lead * first.cost))
    for index in range(len(route.places) - 1, -1, -1):
        spot = graph.places[route.places[index]].spot
        route.stations.append(Station(spot, route.maneuvers[index], graph.costs[route.places[index]]))
    tail = length(final.position - last.point)
    if tail > SAME_POINT:
        route.stations.append(
            Station(Spot(last.point, STANDING, False, 1.0), WALK, graph.costs[last.place] + tail * final.cost)
        )


@helper
def _straight_passage(scout: Scout, start: Vec3, end: Vec3, kind: int, margin: float) -> Passage:
    if kind == STANDING:
        return walk(scout, start, end, margin)
    return swim(scout, start, end, margin) if kind == SWIMMING else NO_PASSAGE


@inline
def _is_shortcut(scout: Scout, start: Station, end: Station) -> bool:
    passage = _straight_passage(scout, start.spot.position, end.spot.position, start.spot.kind, TOLL_MARGIN)
    return passage.is_sure and passage.is_straight and passage.cost <= (end.cost - start.cost) * 1.001


@helper
def _straighten(route: Itinerary, scout: Scout) -> None:
    """From the end backward, join each station to the earliest from which the body can walk straight to it."""
    stations = route.stations
    end = len(stations) - 1
    _add_goal(route.waypoints, stations[end].spot.position)
    route.spots.append(stations[end].spot)
    while end > 0:
        start = end - 1
        earliest = start
        while earliest > 0 and stations[earliest + 1].maneuver == WALK and stations[earliest].maneuver == WALK:
            earliest -= 1
        # Doubling and then halving finds the start with few walks, none much longer than the result.
        step = 2
        is_growing = True
        while step > 0 and start > earliest:
            tried = max(start - step, earliest)
            if _is_shortcut(scout, stations[tried], stations[end]):
                start = tried
            else:
                earliest, is_growing = tried + 1, False
            step = step * 4 if is_growing else (start - earliest + 1) // 2
        cost = length(stations[end].spot.position - stations[start].spot.position)
        _add_waypoint(
            route.waypoints, stations[start].spot.position, len(route.waypoints) - 1, stations[end].maneuver, cost
        )
        route.spots.append(stations[start].spot)
        end = start


@helper
def _add_corridor(route: Itinerary, frontier: Frontier, scout: Scout, graph: Graph) -> None:
    """Add a flow field that leads to the path's places, and along them."""
    begin_search(frontier, scout.rules, CORRIDOR)
    for index in range(len(route.places) - 1, -1, -1):  # so they are settled first, from the path's end to its start
        add_origin(frontier, graph, route.places[index], 0.0, NONE)
    search_backward(frontier, scout, graph)
    waypoints = route.waypoints
    first = len(waypoints)
    for order in range(frontier.settled_count):
        place = graph.settled[order]
        if graph.visits[place].previous != NONE:
            waypoints.append(_settled_waypoint(waypoints.part(0, len(waypoints)), graph, place, first))
        else:
            position = graph.visits[place].position
            following, maneuver = (len(waypoints) - 1, route.maneuvers[order - 1]) if order > 0 else (0, WALK)
            _add_waypoint(waypoints, position, following, maneuver, length(waypoints[following].position - position))
    end_search(frontier, graph)


@kernel
def is_passable(scene: Scene, tuning: Tuning, rules: Rules, waypoints: Table[Waypoint], spots: Table[Spot]) -> bool:
    """Whether the body can still travel every leg of a path."""
    scout = local(Scout)
    begin_scout(scout, local(Nearby), local(Walker), scene, tuning, rules)
    for index in range(len(spots)):
        leg = leg_of(waypoints, index)
        go_to(scout, leg.start, rules.body)
        if overlap_at(scout, ZERO) > OVERLAP:
            return False
        passage = (
            _straight_passage(scout, leg.start, leg.end, spots[index].kind, 0.0) if leg.maneuver == WALK else NO_PASSAGE
        )
        if not passage.is_sure:
            is_blocked = leg.maneuver == WALK and index > 0 and passage.cost == math.inf
            if is_blocked or not can_travel(scout, leg, spots[index], spots[max(index - 1, 0)]):
                return False
    return True
