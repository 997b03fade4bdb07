"""One best-first search, which is A* when it has a goal to aim at and Dijkstra's algorithm when it has none.

It proves a link only when that would shorten a way. A link that is proved already takes the same course through the
queue as one that is not, so ties break alike whatever is cached.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.vector import Vec3, absolute, dot, greatest, is_zero, least, length
from voxelcollide.kernels.navigation.agent import FORBIDDEN, Agent, Rules
from voxelcollide.kernels.navigation.doors import DoorList
from voxelcollide.kernels.navigation.graph import NONE, Graph, Visit, should_pause
from voxelcollide.kernels.navigation.guide import ON_LAND
from voxelcollide.kernels.navigation.hatches import opens_any
from voxelcollide.kernels.navigation.links import links_of
from voxelcollide.kernels.navigation.proofs import BLOCKED, PUT_OFF, SHORTEST_LINK, WALK_ONLY, first_stage, second_stage
from voxelcollide.kernels.navigation.queue import END, BucketQueue, begin_queue, pop, push
from voxelcollide.kernels.runtime import List, Table, helper, inline

DIAGONAL_EXTRA = math.sqrt(2.0) - 1.0
SPACE_DIAGONAL_EXTRA = math.sqrt(3.0) - math.sqrt(2.0)
LONGEST_OCTILE = 1.13  # times the straight line
# As a share of the cheapest column's cost. Every link costs more, so Dijkstra's algorithm stays exact.
BUCKET_WIDTH = SHORTEST_LINK / 2
SEARCH_LIMIT = 1 << 20  # the weights of the nodes that one search may settle


class Ban(NamedTuple):
    """A link that a search must not take."""

    start: Vec3  # NOWHERE_TO_STAY stands for any
    end: Vec3


class _PutOff(NamedTuple):
    node: int  # that the search came from
    link: int


class Frontier(BucketQueue):
    """A node is in the queue once for each time that its cost fell. Those that are settled are in `Graph.settled`.

    An item below END stands for a link that was put off.
    """

    settled_count: int
    weight: int  # of those
    most_weight: int
    max_length: float
    put_off: List[_PutOff]
    bans: Table[Ban]
    kept_shut: DoorList  # the hatches under the goals
    aim: Vec3
    aim_weight: float  # the least cost of a block's length; 0 for no aim
    aim_node: int  # the search ends there,
    goal: Vec3
    radius: float  # or this near to the goal
    climb_weight: float  # 1 if heights count in the distance to the aim, else 0
    must_arrive: bool  # so ways that cannot reach the aim within `max_length` are dropped
    found: int  # the node at which it has ended, or NONE


@helper
def begin_search(frontier: Frontier, rules: Rules, max_length: float) -> None:
    """The search has no aim until the caller sets one."""
    begin_queue(frontier, BUCKET_WIDTH * rules.spacing * rules.least_cost)
    frontier.put_off.truncate(0)
    frontier.most_weight = SEARCH_LIMIT
    frontier.max_length, frontier.weight, frontier.radius = max_length, 0, 0.0
    frontier.climb_weight = 0.0 if rules.travel == ON_LAND else 1.0
    frontier.aim_weight, frontier.aim_node, frontier.found, frontier.must_arrive = 0.0, NONE, NONE, False


@inline
def is_past_limit(frontier: Frontier) -> bool:
    return frontier.weight > frontier.most_weight


@inline
def _estimate(frontier: Frontier, visit: Visit) -> float:
    """The octile distance to the aim."""
    apart = absolute(frontier.aim - visit.position)
    apart = Vec3(apart.x, apart.y * frontier.climb_weight, apart.z)
    longest, shortest = greatest(apart), least(apart)
    middle = apart.x + apart.y + apart.z - longest - shortest
    distance = longest + DIAGONAL_EXTRA * middle + SPACE_DIAGONAL_EXTRA * shortest
    return max(distance - frontier.radius * LONGEST_OCTILE, 0.0) * frontier.aim_weight


@inline
def _is_near_enough(frontier: Frontier, visit: Visit, way: float) -> bool:
    """Whether a way of this length to a node is within `max_length`, with what must still follow it."""
    rest = max(length(frontier.aim - visit.position) - frontier.radius, 0.0) if frontier.must_arrive else 0.0
    return way + rest <= frontier.max_length


@inline
def is_banned(frontier: Frontier, start: Vec3, end: Vec3) -> bool:
    is_found = False
    for ban in frontier.bans:
        is_found |= (ban.start.y == math.inf or is_zero(ban.start - start)) and is_zero(ban.end - end)
    return is_found


@helper
def add_origin(frontier: Frontier, graph: Graph, node: int, cost: float, way: float, note: int) -> None:
    """Start the search at a node. That has no previous node, so its `link` holds `note` instead."""
    visit = graph.visits[node]
    if cost < graph.costs[node] and _is_near_enough(frontier, visit, way):
        graph.costs[node] = cost
        visit.previous, visit.link, visit.length = NONE, note, way
        push(frontier, node, cost + _estimate(frontier, visit))


@inline
def maneuver_at(graph: Graph, link: int) -> int:
    return graph.link_maneuvers[link] & ~PUT_OFF


@helper
def search_forward(frontier: Frontier, agent: Agent, graph: Graph) -> None:
    _search(frontier, agent, graph, True)


@helper
def search_backward(frontier: Frontier, agent: Agent, graph: Graph) -> None:
    """From goals, against the direction of the links, and with no aim."""
    _search(frontier, agent, graph, False)


@inline
def _search(frontier: Frontier, agent: Agent, graph: Graph, is_forward: bool) -> None:
    """Settle nodes in the order of their cost, until the aim is reached, none is left, or the graph pauses."""
    visits, costs, link_nodes, link_costs = graph.visits, graph.costs, graph.link_nodes, graph.link_costs
    while not (graph.is_paused or is_past_limit(frontier)):
        node = pop(frontier)
        if node == END:
            return
        if node < END:
            _take_up(frontier, agent, graph, frontier.put_off[END - 1 - node], is_forward)
            continue
        visit, cost = visits[node], costs[node]
        if visit.order != NONE:
            continue
        visit.order = frontier.settled_count
        graph.settled[visit.order] = node
        frontier.settled_count += 1
        frontier.weight += visit.weight
        if is_forward and _is_goal(frontier, graph, node):
            frontier.found = node
            return
        first, count = links_of(agent, graph, node, is_forward)
        for link in range(first, first + count):
            if cost + link_costs[link] < costs[link_nodes[link]]:
                _consider(frontier, agent, graph, node, link, is_forward)


@inline
def _is_goal(frontier: Frontier, graph: Graph, node: int) -> bool:
    away = frontier.goal - graph.visits[node].position
    is_near = dot(away, away) < frontier.radius * frontier.radius and not graph.nodes[node].place.traits & FORBIDDEN
    return node == frontier.aim_node or is_near


@inline
def _consider(frontier: Frontier, agent: Agent, graph: Graph, node: int, link: int, is_forward: bool) -> None:
    other = graph.link_nodes[link]
    visit, reached = graph.visits[node], graph.visits[other]
    # A way that is too long must not displace a dearer one that is shorter.
    way = visit.length + length(reached.position - visit.position)
    if reached.order != NONE or not _is_near_enough(frontier, reached, way):
        return
    source, target = node if is_forward else other, other if is_forward else node
    if is_banned(frontier, graph.visits[source].position, graph.visits[target].position):
        return
    if len(frontier.kept_shut.cells) > 0 and opens_any(agent, graph, source, target, frontier.kept_shut):
        return
    if WALK_ONLY <= graph.link_maneuvers[link] < 0:
        _begin_proof(agent, graph, source, target, link)
    onward = graph.costs[node] + graph.link_costs[link]
    if onward >= graph.costs[other]:
        return
    if 0 <= graph.link_maneuvers[link] < PUT_OFF:
        _relax(frontier, graph, node, link, way, is_forward)
    else:
        frontier.put_off.append(_PutOff(node, link))
        push(frontier, END - len(frontier.put_off), onward + (_estimate(frontier, reached) if is_forward else 0.0))


@helper
def _begin_proof(agent: Agent, graph: Graph, source: int, target: int, link: int) -> None:
    proof = first_stage(agent, graph.nodes[source].place, graph.nodes[target].place, graph.link_maneuvers[link])
    graph.link_maneuvers[link], graph.link_costs[link] = proof.maneuver, max(proof.cost, graph.link_costs[link])


@helper
def _take_up(frontier: Frontier, agent: Agent, graph: Graph, item: _PutOff, is_forward: bool) -> None:
    node, link = item
    other = graph.link_nodes[link]
    if graph.costs[node] + graph.link_costs[link] >= graph.costs[other] or graph.visits[other].order != NONE:
        return
    if graph.link_maneuvers[link] < 0:
        if should_pause(agent, graph):
            return
        start, end = graph.nodes[node if is_forward else other].place, graph.nodes[other if is_forward else node].place
        maneuver = second_stage(agent, start, end, graph.link_maneuvers[link])
        if maneuver == BLOCKED:
            graph.link_maneuvers[link], graph.link_costs[link] = BLOCKED, math.inf
            return
        graph.link_maneuvers[link] = maneuver | PUT_OFF
    visit = graph.visits[node]
    _relax(
        frontier, graph, node, link, visit.length + length(graph.visits[other].position - visit.position), is_forward
    )


@inline
def _relax(frontier: Frontier, graph: Graph, node: int, link: int, way: float, is_forward: bool) -> None:
    other, onward = graph.link_nodes[link], graph.costs[node] + graph.link_costs[link]
    reached = graph.visits[other]
    graph.costs[other] = onward
    reached.previous, reached.link, reached.length = node, link, way
    first = reached.first_exit if is_forward else reached.first_entry
    graph.link_nodes.prefetch(first)
    graph.link_costs.prefetch(first)
    graph.link_maneuvers.prefetch(first)
    push(frontier, other, onward + (_estimate(frontier, reached) if is_forward else 0.0))


@helper
def end_search(frontier: Frontier, graph: Graph) -> None:
    """Leave the graph ready for the next."""
    for node in graph.settled.part(0, frontier.settled_count):
        graph.costs[node] = math.inf
        graph.visits[node].order = NONE
    frontier.settled_count = 0
    waiting = pop(frontier)
    while waiting != END:
        if waiting > END:
            graph.costs[waiting] = math.inf
        waiting = pop(frontier)
