"""Which links a node may have, by the look of its neighbours. A search proves only those that it needs."""

from __future__ import annotations

import math
from typing import Annotated

from voxelcollide.kernels.core.vector import Cell, horizontal, within
from voxelcollide.kernels.navigation.agent import (
    BY_HAZARD,
    FLOATING,
    FORBIDDEN,
    LEVEL,
    ON_CUBES,
    ON_TRIANGLES,
    PLAIN,
    PUSHED,
    STANDING,
    WET,
    Agent,
    Link,
    Place,
    in_order,
    is_regular,
)
from voxelcollide.kernels.navigation.dives import list_dives
from voxelcollide.kernels.navigation.graph import (
    ITSELF,
    NONE,
    Graph,
    GraphNode,
    column_of_node,
    direction_of,
    list_nodes,
    should_pause,
    store_links,
)
from voxelcollide.kernels.navigation.guide import ON_LAND
from voxelcollide.kernels.navigation.proofs import (
    LEAP,
    PENALTY,
    ROUNDING,
    SCRAMBLE_PENALTY,
    SLIDE,
    UNTRIED,
    WALK_ONLY,
    estimate,
    highest_rise,
    may_lead,
    may_walk,
)
from voxelcollide.kernels.navigation.segments import EXPOSED, OPEN, SHELTERED, WALK
from voxelcollide.kernels.navigation.smooth import share_floor
from voxelcollide.kernels.navigation.volume_links import list_in_volume
from voxelcollide.kernels.runtime import Record, Table, helper, inline, local
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.records import side_of

LONGEST_SLIDE = 4  # columns
ALL_AROUND = 0b111101111  # a bit for the `direction_of` each neighbouring column
# The highest step beside a sheltered node. It may be walked off at any angle.
SHELTERED_STEP = 1.01


class _Neighbourhood(Record):
    """What lies around a node. Each integer has a bit for each direction."""

    level: int  # there is a place that might be walked to
    taken: int  # there is a place that a step would lead to
    safe: int  # and no harm would come of that step; or there is a wall
    smooth: int  # there is a place on the same smooth floor
    ring: Annotated[Table[int], 9]  # the nodes of those places


@inline
def links_of(agent: Agent, graph: Graph, node: int, is_forward: bool) -> tuple[int, int]:
    """The first row and the number of the links from a node, or to it. There are none while the graph is paused.

    The first eight of an OPEN node are its neighbours, in the order of their directions.
    """
    visit = graph.visits[node]
    if (visit.exit_count if is_forward else visit.entry_count) == NONE:
        _list_links(agent, graph, node, is_forward)
    return visit.first_exit if is_forward else visit.first_entry, visit.exit_count if is_forward else visit.entry_count


@helper
def _list_links(agent: Agent, graph: Graph, node: int, is_forward: bool) -> None:
    if should_pause(agent, graph):
        return
    agent.links.truncate(0)
    agent.work += 1
    if agent.rules.travel == ON_LAND:
        _list_on_land(agent, graph, node, is_forward)
    else:
        list_in_volume(agent, graph, node, is_forward)
    visit = graph.visits[node]
    if is_forward:
        visit.first_exit, visit.exit_count = store_links(graph, agent.links)
    else:
        visit.first_entry, visit.entry_count = store_links(graph, agent.links)


@inline
def _direction_toward(x: int, z: int) -> int:
    """That of the neighbouring column which lies most nearly toward a farther one."""
    longer = max(abs(x), abs(z))
    return direction_of((2 * x > longer) - (2 * x < -longer), (2 * z > longer) - (2 * z < -longer))


@inline
def _list_on_land(agent: Agent, graph: Graph, index: int, is_forward: bool) -> None:
    node, around = graph.nodes[index], local(_Neighbourhood)
    place, reach = node.place, agent.rules.height_reach
    low, high = place.position.y - reach, place.position.y + reach
    list_nodes(agent, graph, column_of_node(node), 1, low, high, agent.neighbours)
    can_walk = agent.tuning.walk_speed > 0.0
    for other in agent.neighbours:
        _look_at(agent, around, node, graph.nodes[other], other)
    around.smooth *= can_walk
    for direction in range(9):
        if around.smooth >> direction & 1:
            other = around.ring[direction]
            agent.links.append(Link(other, estimate(agent.rules, place, graph.nodes[other].place), WALK))
    for other in agent.neighbours:
        direction = direction_of(graph.nodes[other].x - node.x, graph.nodes[other].z - node.z)
        if other != index and not (around.smooth >> direction & 1 and around.ring[direction] == other):
            _add_near(agent, graph, index if is_forward else other, other if is_forward else index, other)
    for direction in range(9 if place.traits & ON_CUBES and around.safe != ALL_AROUND else 0):
        if not (around.safe | around.taken | 1 << ITSELF) >> direction & 1:
            around.safe |= _is_wall(agent, node, direction) << direction
    setting = OPEN if around.smooth == ALL_AROUND else SHELTERED if around.safe == ALL_AROUND else EXPOSED
    graph.visits[index].setting = EXPOSED if place.traits & WET else setting
    if around.level != ALL_AROUND or place.traits & WET:
        _list_far(agent, graph, index, around.level, is_forward)


@inline
def _is_wall(agent: Agent, node: GraphNode, direction: int) -> bool:
    x, z, feet = node.x + direction // 3 - 1, node.z + direction % 3 - 1, math.floor(node.place.position.y)
    head = feet + math.ceil(agent.rules.body.high.y) - 1
    return felt_kind(agent, Cell(x, feet, z)).is_cube or felt_kind(agent, Cell(x, head, z)).is_cube


@inline
def _look_at(agent: Agent, around: _Neighbourhood, node: GraphNode, other: GraphNode, index: int) -> None:
    here, there, rules = node.place, other.place, agent.rules
    direction = direction_of(other.x - node.x, other.z - node.z)
    if direction == ITSELF or here.kind != STANDING or there.kind != STANDING:
        return
    bit, traits = 1 << direction, here.traits | there.traits
    if share_floor(agent, here, there):
        around.level, around.smooth, around.ring[direction] = around.level | bit, around.smooth | bit, index
        around.safe |= bit
        return
    around.taken |= bit * (abs(there.position.y - here.position.y) <= SHELTERED_STEP)
    if there.traits & FORBIDDEN:
        return
    rise, step = abs(there.position.y - here.position.y), agent.settings.step_height
    around.level |= bit * (rise <= step + ROUNDING)
    may_step = rules.jump_height >= SHELTERED_STEP and SHELTERED_STEP + rules.jump_height <= rules.max_drop
    is_regular_pair = is_regular(here) and is_regular(there) and not traits & (PUSHED | WET | FORBIDDEN | BY_HAZARD)
    around.safe |= bit * (is_regular_pair and rise <= SHELTERED_STEP * may_step and here.cost == there.cost)


@helper
def _add_near(agent: Agent, graph: Graph, source: int, target: int, other: int) -> None:
    """A link between neighbouring columns, or within one, unless it is plainly impossible or needless."""
    rules, start, end = agent.rules, graph.nodes[source].place, graph.nodes[target].place
    if not may_lead(agent, start, end):
        return
    offset = end.position - start.position
    is_walkable = start.kind == end.kind == STANDING and may_walk(agent.settings, start, end)
    if start.traits & end.traits & ON_CUBES and offset.y == 0.0 and offset.x * offset.z == 0.0:
        agent.links.append(Link(other, estimate(rules, start, end), WALK))
        return
    is_held = start.kind != STANDING and within(horizontal(offset), rules.spacing / 2 - ROUNDING)
    is_too_deep = offset.y < -rules.max_drop - ROUNDING and not (is_held or end.traits & WET)
    may_try = not is_too_deep and offset.y <= highest_rise(agent, start, end)
    may_try = may_try and not _has_detour(agent, graph, graph.nodes[source], graph.nodes[target])
    may_be_straight = is_walkable or start.kind == end.kind == FLOATING
    if (may_try or may_be_straight) and not _is_hidden(agent, graph, start, end):
        agent.links.append(Link(other, estimate(rules, start, end), UNTRIED if may_try else WALK_ONLY))


@inline
def _is_hidden(agent: Agent, graph: Graph, start: Place, end: Place) -> bool:
    """Whether the way to a neighbour leads through another place right above or below that."""
    first, last = start.position, end.position
    for index in agent.neighbours:
        between = graph.nodes[index].place
        apart = between.position - last
        if within(horizontal(apart), ROUNDING) and abs(apart.y) > LEVEL and not within(between.position - first, 0.0):
            if last.y < between.position.y <= first.y + LEVEL:
                return True
            if first.y - LEVEL <= between.position.y < last.y and between.kind != STANDING:
                return True
    return False


@inline
def _has_detour(agent: Agent, graph: Graph, source: GraphNode, corner: GraphNode) -> bool:
    """Whether a corner's place can be reached by way of a side's. That is safer than a diagonal jump or drop."""
    start, end = source.place, corner.place
    if corner.x == source.x or corner.z == source.z or not (is_regular(start) and is_regular(end)):
        return False
    low, high = min(start.position.y, end.position.y) - LEVEL, max(start.position.y, end.position.y) + LEVEL
    for index in agent.neighbours:
        side = graph.nodes[index]
        is_beside = (side.x == corner.x and side.z == source.z) or (side.x == source.x and side.z == corner.z)
        between = side.place
        is_as_good = between.cost <= max(start.cost, end.cost) and not between.traits & FORBIDDEN
        if is_beside and is_regular(between) and is_as_good and low <= between.position.y <= high:
            return True
    return False


@helper
def _list_far(agent: Agent, graph: Graph, index: int, level: int, is_forward: bool) -> None:
    """Links that pass over columns, in the directions that have no `level` neighbour."""
    rules, node = agent.rules, graph.nodes[index]
    low, high = node.place.position.y - rules.height_reach, node.place.position.y + rules.height_reach
    for side in range(4 if node.place.kind == STANDING and not (is_forward and is_regular(node.place)) else 0):
        if not level >> direction_of(side_of(side).x, side_of(side).z) & 1:
            _list_slides(agent, graph, node, side_of(side), is_forward)
    if rules.max_gap > 0.0 and level != ALL_AROUND and node.place.kind != FLOATING:
        list_nodes(agent, graph, column_of_node(node), rules.leap_reach, low, high, agent.neighbours)
        for other in agent.neighbours:
            x, z, there = graph.nodes[other].x - node.x, graph.nodes[other].z - node.z, graph.nodes[other].place
            start, end = in_order(node.place, there, is_forward)
            rise = end.position.y - start.position.y
            is_in_reach = -rules.max_drop - ROUNDING <= rise <= rules.jump_height
            is_beyond_edge = max(abs(x), abs(z)) >= 2 and not level >> _direction_toward(x, z) & 1
            may_leap = start.kind == STANDING and not start.traits & PUSHED and end.kind != FLOATING
            if is_beyond_edge and is_in_reach and may_leap and may_lead(agent, start, end):
                irregular_ends = (start.traits & PLAIN == 0) + (end.traits & PLAIN == 0)
                cost = estimate(rules, start, end) + PENALTY + SCRAMBLE_PENALTY * irregular_ends
                agent.links.append(Link(other, cost, LEAP))
    if rules.has_water:
        list_dives(agent, graph, index, level, is_forward)


@inline
def _list_slides(agent: Agent, graph: Graph, node: GraphNode, step: Cell, is_forward: bool) -> None:
    """A steep bank or a thick hurdle can fill columns, and leave them without a place."""
    rules, here = agent.rules, node.place
    low, high = here.position.y - rules.height_reach, here.position.y + rules.height_reach
    for columns in range(1, LONGEST_SLIDE + 1):
        column = Cell(node.x + step.x * columns, node.layer, node.z + step.z * columns)
        list_nodes(agent, graph, column, 0, low, high, agent.neighbours)
        has_ended = False
        for other in agent.neighbours:
            there = graph.nodes[other].place
            start, end = in_order(here, there, is_forward)
            fall = start.position.y - end.position.y
            has_ended |= is_regular(there) and is_regular(here) and abs(fall) <= SHELTERED_STEP
            is_bank = start.traits & ON_TRIANGLES != 0 or not start.traits & PLAIN
            is_in_reach = columns == 2 or (columns > 2 and fall > columns * rules.spacing / 2)
            is_in_reach &= -highest_rise(agent, start, end) <= fall <= rules.max_drop + ROUNDING
            if is_bank and is_in_reach and start.kind == STANDING and may_lead(agent, start, end):
                agent.links.append(Link(other, estimate(rules, start, end) + PENALTY, SLIDE))
        if has_ended:
            return
