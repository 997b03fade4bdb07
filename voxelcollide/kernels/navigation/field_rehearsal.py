"""Rehearsing the hard links of a flow field.

A trial steers a body along one link. A follower steers by the nearest segment, so among others it may fare otherwise.
Those other segments are the link's company. A link is rehearsed once in each company, and keeps the verdicts.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import FLYING, Walker
from voxelcollide.kernels.core.sorting import sort_in_place
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, greatest, grown, horizontal, middle, union, within
from voxelcollide.kernels.navigation.agent import NOWHERE_TO_STAY, Agent, set_doors
from voxelcollide.kernels.navigation.doors import DoorList
from voxelcollide.kernels.navigation.graph import NONE, Graph, should_pause
from voxelcollide.kernels.navigation.guide import (
    IN_AIR,
    NO_SEGMENT,
    Guide,
    Waypoint,
    bucket_of,
    column_range,
    index_segments,
    is_at_goal,
    is_sheltered,
    segment_at,
    segment_of,
    side_bits_for,
)
from voxelcollide.kernels.navigation.hatches import list_lost_floors
from voxelcollide.kernels.navigation.proofs import PUT_OFF
from voxelcollide.kernels.navigation.rehearsal import follow_for_a_tick
from voxelcollide.kernels.navigation.search import Ban
from voxelcollide.kernels.navigation.segments import IN_CURRENT, IN_HAZARD, TIGHT, WALK, takeoff_of
from voxelcollide.kernels.navigation.trials import is_unharmed
from voxelcollide.kernels.runtime import Int32, List, Record, Table, helper, inline, local, scratch
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.records import cell_of

LONGEST = 200.0  # a rehearsal has failed after this many ticks of 1/20 s
STRAY = 1.5  # a body that gets this much farther than the ends from a link's middle has failed
PASSING = 0.7  # within this many columns, a body is by a segment's end
PLUNGING = 0.3  # blocks in 1/20 s. A faster body may come out under the water
HASH_STEPS = 1024.0  # in a block: positions are rounded to these before they are hashed
PRIME = (1 << 31) - 1


class Failures(Record):
    bans: List[Ban]
    nearby: List[int]  # scratch space


class _Excerpt(NamedTuple):
    """One segment, or a delicate one and one that leads to it."""

    first: int
    last: int
    first_link: int
    last_link: int


@helper
def ban_failures(agent: Agent, graph: Graph, waypoints: Table[Waypoint], first: int, failures: Failures) -> None:
    """Ban the links that fail. The graph must still hold the search, whose first node has the waypoint `first`."""
    guide, are_delicate = local(Guide), scratch(bool, len(waypoints))
    if agent.rules.has_doors:
        _ban_lost_floors(agent, graph, graph.settled.part(0, len(waypoints) - first), failures)
    for index in range(len(waypoints)):
        are_delicate[index] = False
        waypoint, node = waypoints[index], graph.settled[max(index - first, 0)]
        if waypoint.following < first:  # it leads to a goal, or is one
            continue
        link, onward = graph.visits[node].link, waypoint.following
        are_delicate[index] = _is_delicate(agent, graph, node, waypoint)
        is_hard = are_delicate[index] or (onward != index and graph.link_maneuvers[link] >= PUT_OFF)
        if not (is_hard or are_delicate[onward]):
            continue
        if len(guide.waypoints) == 0:
            _make_guide(guide, agent, waypoints)
        if is_hard and not _has_passed(agent, graph, guide, _Excerpt(index, index, link, link), failures):
            _ban(graph, node, failures)
        elif are_delicate[onward]:
            next_node = graph.settled[onward - first]
            pair = _Excerpt(index, onward, link, graph.visits[next_node].link)
            if not _has_passed(agent, graph, guide, pair, failures):
                # A leap that fails from one side is not to be trusted from another.
                _ban(graph, next_node if takeoff_of(waypoints[onward].maneuver) > 0.0 else node, failures)
        if graph.is_paused:
            return


@inline
def _ban_lost_floors(agent: Agent, graph: Graph, settled: Table[Int32], failures: Failures) -> None:
    failures.nearby.truncate(0)
    list_lost_floors(agent, graph, settled, failures.nearby)
    for node in failures.nearby:
        failures.bans.append(Ban(NOWHERE_TO_STAY, graph.visits[node].position))


@inline
def _ban(graph: Graph, node: int, failures: Failures) -> None:
    visit = graph.visits[node]
    failures.bans.append(Ban(visit.position, graph.visits[visit.previous].position))


@inline
def _is_delicate(agent: Agent, graph: Graph, node: int, waypoint: Waypoint) -> bool:
    """Whether it matters just how a body comes to a segment: at a leap or a dive, or among odd blocks."""
    previous = graph.visits[node].previous
    if previous == NONE or is_sheltered(waypoint):
        return False
    is_odd = waypoint.setting == IN_CURRENT or waypoint.setting == TIGHT
    if waypoint.maneuver != WALK:
        is_dive = waypoint.position.y - graph.visits[previous].position.y > agent.rules.max_drop
        is_odd = is_odd or is_dive or felt_kind(agent, cell_of(waypoint.position)).climbable
    return takeoff_of(waypoint.maneuver) > 0.0 or (is_odd and not _is_by_solid(agent, waypoint.position))


@helper
def _is_by_solid(agent: Agent, position: Vec3) -> bool:
    """Such a place is not rehearsed: nearly every place on a rough mesh is tight, so it would take too long."""
    find_solids(agent.probe, agent.scene, grown(Box(position, position), 1.0))
    layers = 0
    for slot in agent.probe.solid_slots:
        layers |= agent.scene.solids[slot].layer
    return layers & agent.rules.mask != 0


@helper
def _has_passed(agent: Agent, graph: Graph, guide: Guide, excerpt: _Excerpt, failures: Failures) -> bool:
    """By the verdict that its last link keeps, or else by a rehearsal."""
    company = _company_of(guide, excerpt, failures.nearby) + excerpt.first_link * PRIME
    row = graph.link_verdicts[excerpt.last_link]
    while row != NONE and graph.verdicts[row].company != company:
        row = graph.verdicts[row].earlier
    if row == NONE:
        row, graph.wanted_verdicts = graph.verdict_count, graph.verdict_count + 1
        graph.is_paused |= row == len(graph.verdicts)
        if should_pause(agent, graph):
            return False
        verdict = graph.verdicts[row]
        verdict.company, verdict.has_passed = company, _passes(agent, guide, excerpt)
        verdict.earlier, graph.link_verdicts[excerpt.last_link] = graph.link_verdicts[excerpt.last_link], row
        graph.verdict_count += 1
    return graph.verdicts[row].has_passed != 0


@helper
def _make_guide(guide: Guide, agent: Agent, waypoints: Table[Waypoint]) -> None:
    rules, count = agent.rules, len(waypoints)
    guide.waypoints, guide.goals, guide.side_bits = waypoints, scratch(Int32, count), side_bits_for(count)
    guide.travel, guide.spacing, guide.phase = rules.travel, rules.spacing, rules.phase
    guide.width, guide.buckets = 2.0 * agent.tuning.half_width, scratch(Int32, 1 << 2 * guide.side_bits)
    room, needed = -1, count // 2
    while needed > room:
        room = needed
        guide.next_entries, guide.entry_segments = scratch(Int32, count + room), scratch(Int32, room)
        needed = index_segments(guide)


@inline
def _range_of(guide: Guide, excerpt: _Excerpt) -> tuple[Vec3, float]:
    """The middle and the radius, seen from above, within which a rehearsal stays."""
    start, last = guide.waypoints[excerpt.first].position, segment_of(guide, excerpt.last)
    bounds = union(union(Box(start, start), Box(last.start, last.start)), Box(last.end, last.end))
    return middle(bounds), greatest(horizontal(bounds.high - bounds.low)) / 2 + STRAY


@helper
def _company_of(guide: Guide, excerpt: _Excerpt, nearby: List[int]) -> int:
    """A hash of the segments that a follower could take there, in their order."""
    center, radius = _range_of(guide, excerpt)
    first_x, end_x = column_range(guide, center.x, radius + guide.spacing)
    first_z, end_z = column_range(guide, center.z, radius + guide.spacing)
    nearby.truncate(0)
    for x in range(first_x, end_x):
        for z in range(first_z, end_z):
            entry = guide.buckets[bucket_of(guide, x, z)]
            while entry != NO_SEGMENT:
                nearby.append(segment_at(guide, entry))
                entry = guide.next_entries[entry]
    sort_in_place(nearby)
    mixed = 0
    for index in nearby:
        segment = segment_of(guide, index)
        if within(horizontal(segment.start - center), 4.0 * radius):  # the grid wraps around
            mixed = _mixed(_mixed(mixed, segment.start - center), segment.end - center)
            runout = 0.0 if is_sheltered(guide.waypoints[index]) else min(segment.runout, radius)
            mixed = _mixed(mixed, Vec3(segment.maneuver, segment.setting, runout))
    return mixed


@inline
def _mixed(mixed: int, part: Vec3) -> int:
    x, y, z = math.floor(part.x * HASH_STEPS), math.floor(part.y * HASH_STEPS), math.floor(part.z * HASH_STEPS)
    return (mixed * 48271 + x * 73856093 + y * 19349663 + z * 83492791) % PRIME


@helper
def _passes(agent: Agent, guide: Guide, excerpt: _Excerpt) -> bool:
    """Whether a follower that sets out on an excerpt gets safely onto a segment that is nearer to the goal."""
    own_walker, own_filter, walker, doors = agent.walker, agent.own_filter, local(Walker), local(DoorList)
    own, start = excerpt.last, guide.waypoints[excerpt.first]
    segment, following, tuning = segment_of(guide, own), guide.waypoints[own].following, agent.tuning
    center, radius = _range_of(guide, excerpt)
    walker.mode = FLYING * (guide.travel == IN_AIR)
    position, velocity, has_passed = start.position, ZERO, False
    for _ in range(int(LONGEST / tuning.tick_length)):
        agent.work += 2
        index, position, velocity = follow_for_a_tick(agent, guide, walker, position, velocity, doors)
        if not (
            is_unharmed(agent, position, start.setting == IN_HAZARD) and within(horizontal(position - center), radius)
        ):
            break
        is_afloat = (walker.in_water or walker.in_lava) and velocity.y > -PLUNGING * tuning.tick_length
        is_held = walker.on_ground or is_afloat or walker.climbing or walker.mode == FLYING
        is_by_end = within(position - segment.end, PASSING * guide.spacing)
        if (
            is_held
            and index != NO_SEGMENT
            and (index < following or (is_by_end and (index == following or is_at_goal(guide, own, position))))
        ):
            has_passed = True
            break
    set_doors(agent, False)
    agent.walker, agent.own_filter, agent.stays_in_blocks = own_walker, own_filter, False
    return has_passed
