"""The links of a place: which neighbours are worth a trial, and by which maneuvers."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.vector import UP, Vec3, absolute, greatest, horizontal, length, within
from voxelcollide.kernels.movement.mover import StepSettings
from voxelcollide.kernels.navigation.graph import NONE, Graph, Place, Span, list_places, should_pause, store_links
from voxelcollide.kernels.navigation.legs import FREE, JUMP, SPRINT_JUMP, WALK, Leg, maneuver_of, takeoff_of
from voxelcollide.kernels.navigation.scout import (
    CLIMBING,
    LONGEST_SLIDE,
    STANDING,
    SWIMMING,
    Link,
    Scout,
    Spot,
    exit_distance,
    go_to,
    is_among_triangles,
    may_be_slid_to,
    reach_of,
    slope_rise,
)
from voxelcollide.kernels.navigation.survey import SWIM_SPACING
from voxelcollide.kernels.navigation.trials import NO_PASSAGE, can_travel, swim, walk
from voxelcollide.kernels.runtime import helper, inline

NO_LINK = Link(NONE, math.inf, WALK)
LEVEL = 0.3  # heights that differ by less count as the same
ROUNDING = 0.01
# A jump over a gap, or a scramble among irregular walls, counts as this much longer. Neither is worth a step or two.
PENALTY = 1.0
# In columns. Two columns can each have a place at one point, but every link must be longer than a search's bucket.
SHORTEST_LINK = 1 / 16
EDGE_DEPTH = 0.05
ALL_DIRECTIONS = 0b111101111  # the bits of `_direction_bit` for the eight neighbours


@inline
def exits_of(scout: Scout, graph: Graph, place: int) -> Span:
    """The links that lead from a place. There are none while the graph is paused."""
    if graph.visits[place].exits.size == NONE and not should_pause(scout, graph):
        _find_exits(scout, graph, place)
        graph.visits[place].exits = store_links(graph, scout.links)
    return graph.visits[place].exits


@inline
def entries_of(scout: Scout, graph: Graph, place: int) -> Span:
    """The links that lead to a place."""
    if graph.visits[place].entries.size == NONE and not should_pause(scout, graph):
        _find_entries(scout, graph, place)
        graph.visits[place].entries = store_links(graph, scout.links)
    return graph.visits[place].entries


@helper
def _find_entries(scout: Scout, graph: Graph, place: int) -> None:
    rules = scout.rules
    height = graph.places[place].spot.position.y
    low, high = height - rules.height_reach, height + rules.height_reach
    reach = reach_of(rules, may_be_slid_to(scout, graph.places[place].spot.position))
    list_places(scout, graph, graph.places[place].column, reach, low, high, scout.sources)
    for source in scout.sources:
        exits_of(scout, graph, source)
    scout.links.truncate(0)
    for source in scout.sources:
        first, count = graph.visits[source].exits
        for link in range(first, first + count):
            if graph.link_places[link] == place:
                scout.links.append(Link(source, graph.link_costs[link], graph.link_maneuvers[link]))


@inline
def _direction_bit(x: int, z: int) -> int:
    """Of the neighbouring column that lies most nearly in a direction."""
    longer = max(abs(x), abs(z))
    return 1 << 4 + 3 * ((2 * x > longer) - (2 * x < -longer)) + (2 * z > longer) - (2 * z < -longer)


@helper
def _find_exits(scout: Scout, graph: Graph, index: int) -> None:
    """The four sides come first, then the corners, then what is farther away. Each needs to know of those before."""
    rules = scout.rules
    place = graph.places[index]
    height = place.spot.position.y
    low, high = height - rules.height_reach, height + rules.height_reach
    scout.links.truncate(0)
    if place.spot.kind == STANDING and scout.tuning.walk_speed == 0.0:
        return
    list_places(scout, graph, place.column, 1, low, high, scout.neighbours)
    linked, walked = 0, 0
    for corners in range(2):
        for other in scout.neighbours:
            x, z = graph.places[other].column.x - place.column.x, graph.places[other].column.z - place.column.z
            if other != index and abs(x * z) == corners and not graph.is_paused:
                link = _near_link(scout, graph, place, other)
                if link.place != NONE:
                    _add_exit(scout, link)
                    linked |= _direction_bit(x, z)
                    walked |= _direction_bit(x, z) if link.maneuver == WALK else 0
    may_leap = rules.max_gap > 0.0 and walked & ALL_DIRECTIONS != ALL_DIRECTIONS
    may_slide = linked & ALL_DIRECTIONS != ALL_DIRECTIONS
    if place.spot.kind != STANDING or not (may_leap or may_slide):
        return
    among_triangles = is_among_triangles(scout, place.spot.position)
    may_slide &= among_triangles or not place.spot.is_plain
    if not (may_leap or may_slide):
        return
    slide_reach = LONGEST_SLIDE if among_triangles else 2
    list_places(scout, graph, place.column, reach_of(rules, among_triangles), low, high, scout.neighbours)
    for other in scout.neighbours:
        x, z = graph.places[other].column.x - place.column.x, graph.places[other].column.z - place.column.z
        if max(abs(x), abs(z)) < 2 or walked & _direction_bit(x, z) or graph.is_paused:
            continue
        link = NO_LINK
        # A steep bank or a thick hurdle can fill columns, and leave them without a place.
        if may_slide and max(abs(x), abs(z)) <= slide_reach and x * z == 0 and not linked & _direction_bit(x, z):
            is_lower = graph.places[other].spot.position.y < height - max(abs(x), abs(z)) * rules.spacing / 2
            link = _near_link(scout, graph, place, other) if is_lower or abs(x + z) == 2 else NO_LINK
        if may_leap and link.place == NONE and not _is_hidden(scout, graph, place, other):
            link = _leap(scout, place.spot, graph.places[other].spot, other)
        if link.place != NONE:
            _add_exit(scout, link)


@inline
def _add_exit(scout: Scout, link: Link) -> None:
    least = SHORTEST_LINK * scout.rules.spacing * scout.rules.least_cost
    scout.links.append(Link(link.place, max(link.cost, least), link.maneuver))


@helper
def _near_link(scout: Scout, graph: Graph, place: Place, other: int) -> Link:
    start, end = place.spot, graph.places[other].spot
    rise = end.position.y - start.position.y
    distance = length(horizontal(end.position - start.position))
    if _is_hidden(scout, graph, place, other):
        return NO_LINK
    passage = NO_PASSAGE
    if start.kind == SWIMMING and end.kind == SWIMMING:
        passage = swim(scout, start.position, end.position, 0.0)
    elif start.kind == STANDING and end.kind == STANDING and _may_walk(scout.settings, start, end):
        passage = walk(scout, start.position, end.position, 0.0)
    if passage.cost < math.inf:
        maneuver = WALK if passage.is_straight else FREE
        if passage.is_sure or can_travel(scout, Leg(start.position, end.position, maneuver, 0.0), start, end):
            return Link(other, passage.cost, maneuver)
        return NO_LINK
    is_plain = start.is_plain and end.is_plain
    if rise < -scout.rules.max_drop - ROUNDING and not (start.kind != STANDING and distance < scout.rules.spacing / 2):
        return NO_LINK
    if is_plain and _has_detour(scout, graph, place, graph.places[other]):
        return NO_LINK
    is_dry = start.kind == STANDING and end.kind == STANDING
    if (rise < -LEVEL or not is_dry or (not is_plain and distance > ROUNDING)) and rise <= _highest_rise(
        scout, start, end
    ):
        link = _try(scout, start, end, other, FREE)
        if link.place != NONE:
            return link
    if start.kind == STANDING and -scout.rules.jump_height <= rise <= _highest_rise(scout, start, end):
        return _try(scout, start, end, other, JUMP)
    return NO_LINK


@inline
def _may_walk(settings: StepSettings, start: Spot, end: Spot) -> bool:
    offset = end.position - start.position
    distance = length(horizontal(offset))
    return abs(offset.y) <= slope_rise(settings, distance) + settings.step_height * (1.0 + 2.0 * distance)


@inline
def _highest_rise(scout: Scout, start: Spot, end: Spot) -> float:
    if start.kind == SWIMMING or end.kind == SWIMMING:
        return SWIM_SPACING + 1.0
    return (
        max(scout.rules.jump_height, 1.0 if end.kind == CLIMBING or start.kind == CLIMBING else 0.0)
        + scout.settings.step_height
    )


@helper
def _try(scout: Scout, start: Spot, end: Spot, other: int, maneuver: int) -> Link:
    if not can_travel(scout, Leg(start.position, end.position, maneuver, 0.0), start, end):
        return NO_LINK
    is_scramble = not (start.is_plain and end.is_plain) and start.kind == end.kind == STANDING
    cost = length(end.position - start.position) * (start.cost + end.cost) / 2
    return Link(other, cost + (PENALTY if is_scramble or takeoff_of(maneuver) > 0.0 else 0.0), maneuver)


@helper
def _is_hidden(scout: Scout, graph: Graph, place: Place, other: int) -> bool:
    """Whether the way to a neighbour leads through another place right above or below that."""
    start, end = place.spot.position, graph.places[other].spot.position
    for index in scout.neighbours:
        between = graph.places[index].spot
        apart = between.position - end
        if abs(apart.y) > LEVEL and within(horizontal(apart), ROUNDING) and not within(between.position - start, 0.0):
            if end.y < between.position.y <= start.y + LEVEL:
                return True
            if start.y - LEVEL <= between.position.y < end.y and between.kind != STANDING:
                return True
    return False


@helper
def _has_detour(scout: Scout, graph: Graph, place: Place, corner: Place) -> bool:
    """Whether a corner's place can be reached by way of a side's. That is safer than a diagonal jump or drop."""
    if corner.column.x == place.column.x or corner.column.z == place.column.z:
        return False
    low = min(place.spot.position.y, corner.spot.position.y) - LEVEL
    high = max(place.spot.position.y, corner.spot.position.y) + LEVEL
    for link in scout.links:
        side = graph.places[link.place]
        is_beside = abs(side.column.x - corner.column.x) + abs(side.column.z - corner.column.z) == 1
        if (
            is_beside
            and side.spot.is_plain
            and low <= side.spot.position.y <= high
            and side.spot.cost <= corner.spot.cost
        ):
            return True
    return False


@helper
def _leap(scout: Scout, start: Spot, end: Spot, other: int) -> Link:
    rules = scout.rules
    offset = end.position - start.position
    distance = length(horizontal(offset))
    if end.kind == SWIMMING or distance == 0.0 or not -rules.max_drop - ROUNDING <= offset.y <= rules.jump_height:
        return NO_LINK
    direction = horizontal(offset) / distance
    takeoff = _distance_to_edge(scout, start.position, direction)
    if takeoff == math.inf:
        return NO_LINK
    flight = distance - takeoff - (_distance_to_edge(scout, end.position, -direction) if end.kind == STANDING else 0.0)
    gap = flight * greatest(absolute(direction)) + 2.0 * rules.body.high.x
    if flight <= 0.0 or gap > rules.max_gap + 2 * ROUNDING:
        return NO_LINK
    for attempt in range(3):
        maneuver = maneuver_of(
            SPRINT_JUMP if attempt == 1 else JUMP, max(takeoff - (0.5 if attempt == 2 else 0.05), 0.05)
        )
        link = _try(scout, start, end, other, maneuver)
        if link.place != NONE:
            return link
    return NO_LINK


@helper
def _distance_to_edge(scout: Scout, position: Vec3, direction: Vec3) -> float:
    """How far the body goes until nothing is under it; infinity if another place is nearer to that edge."""
    go_to(scout, position, scout.rules.body)
    limit = (scout.rules.spacing + scout.rules.body.high.x) / greatest(absolute(direction)) - ROUNDING
    return exit_distance(scout, UP * -EDGE_DEPTH, direction, limit)
