"""One best-first search, which is A* when it has a goal to aim at and Dijkstra's algorithm when it has none."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.vector import Vec3, absolute, length
from voxelcollide.kernels.navigation.graph import NONE, Graph, Span, Visit
from voxelcollide.kernels.navigation.links import SHORTEST_LINK, entries_of, exits_of
from voxelcollide.kernels.navigation.queue import END, BucketQueue, begin_queue, pop, push
from voxelcollide.kernels.navigation.scout import Rules, Scout
from voxelcollide.kernels.runtime import helper, inline

DIAGONAL_EXTRA = math.sqrt(2.0) - 1.0
# As a share of the cheapest column's cost. Every link costs more, so Dijkstra's algorithm stays exact.
BUCKET_WIDTH = SHORTEST_LINK / 2


class Frontier(BucketQueue):
    """A place is in the queue once for each time that its cost fell. Those that are settled are in `Graph.settled`."""

    settled_count: int
    max_length: float
    is_cost_length: bool  # no block has a cost of its own
    aim: Vec3
    aim_weight: float  # the least cost of a block's length; 0 for no aim
    aim_place: int  # the search ends there
    must_arrive: bool  # so ways that cannot reach the aim within `max_length` are dropped


@helper
def begin_search(frontier: Frontier, rules: Rules, max_length: float) -> None:
    """With no aim."""
    begin_queue(frontier, BUCKET_WIDTH * rules.spacing * rules.least_cost)
    frontier.max_length = max_length
    frontier.is_cost_length = rules.least_cost == rules.greatest_cost
    frontier.aim_weight, frontier.aim_place, frontier.must_arrive = 0.0, NONE, False


@inline
def _estimate(frontier: Frontier, graph: Graph, place: int) -> float:
    """The octile distance to the aim."""
    apart = absolute(frontier.aim - graph.visits[place].position)
    return (max(apart.x, apart.z) + DIAGONAL_EXTRA * min(apart.x, apart.z)) * frontier.aim_weight


@inline
def _is_near_enough(frontier: Frontier, visit: Visit, way: float) -> bool:
    """Whether a way of this length to a place is within `max_length`, with what must still follow it."""
    return way + (length(frontier.aim - visit.position) if frontier.must_arrive else 0.0) <= frontier.max_length


@helper
def add_origin(frontier: Frontier, graph: Graph, place: int, cost: float, note: int) -> None:
    """It has no previous place, and `note` takes the place of its link."""
    visit = graph.visits[place]
    way = cost if frontier.is_cost_length else 0.0
    if cost < graph.costs[place] and _is_near_enough(frontier, visit, way):
        graph.costs[place] = cost
        visit.previous, visit.link, visit.length = NONE, note, way
        push(frontier, place, cost + _estimate(frontier, graph, place))


@helper
def search_forward(frontier: Frontier, scout: Scout, graph: Graph) -> None:
    _search(frontier, scout, graph, True)


@helper
def search_backward(frontier: Frontier, scout: Scout, graph: Graph) -> None:
    """From goals, against the direction of the links, and with no aim."""
    _search(frontier, scout, graph, False)


@inline
def _search(frontier: Frontier, scout: Scout, graph: Graph, is_forward: bool) -> None:
    """Settle places in the order of their cost, until the aim is reached, none is left, or the graph pauses."""
    visits, costs, link_places, link_costs = graph.visits, graph.costs, graph.link_places, graph.link_costs
    while not graph.is_paused:
        place = pop(frontier)
        if place == END:
            return
        visit, cost = visits[place], costs[place]
        if visit.order != NONE:
            continue
        visit.order = frontier.settled_count
        graph.settled[visit.order] = place
        frontier.settled_count += 1
        if place == frontier.aim_place:
            return
        first, count = exits_of(scout, graph, place) if is_forward else entries_of(scout, graph, place)
        for link in range(first, first + count):
            other, onward = link_places[link], cost + link_costs[link]
            if onward >= costs[other] or visits[other].order != NONE:
                continue
            # A way that is too long must not displace a dearer one that is shorter.
            reached = visits[other]
            way = onward if frontier.is_cost_length else visit.length + length(reached.position - visit.position)
            if _is_near_enough(frontier, reached, way):
                costs[other] = onward
                reached.previous, reached.link, reached.length = place, link, way
                _prefetch_links(graph, reached.exits if is_forward else reached.entries)
                push(frontier, other, onward + (_estimate(frontier, graph, other) if is_forward else 0.0))


@inline
def _prefetch_links(graph: Graph, links: Span) -> None:
    graph.link_places.prefetch(links.first)
    graph.link_costs.prefetch(links.first)


@helper
def end_search(frontier: Frontier, graph: Graph) -> None:
    """Leave the graph ready for the next."""
    for place in graph.settled.part(0, frontier.settled_count):
        graph.costs[place] = math.inf
        graph.visits[place].order = NONE
    frontier.settled_count = 0
    waiting = pop(frontier)
    while waiting != END:
        graph.costs[waiting] = math.inf
        waiting = pop(frontier)
