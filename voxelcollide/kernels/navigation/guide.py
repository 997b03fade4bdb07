"""A guide is what a path or a flow field leaves for steering: a tree of waypoints, and a grid of its segments.

It refers to no graph and never changes, so any number of walkers and threads can share it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.fields import FAR, field
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.core.vector import Vec3, absolute, dot, greatest, horizontal, length, normalized, within
from voxelcollide.kernels.navigation.segments import (
    ARRIVAL,
    EXPOSED,
    HEIGHT_SLACK,
    IN_CURRENT,
    JUMP,
    OPEN,
    SHELTERED,
    TIGHT,
    WALK,
    Segment,
    action_of,
    takeoff_of,
)
from voxelcollide.kernels.runtime import Int32, Record, Table, helper, inline, kernel

TRAVELS = ("walk", "fly", "swim")
ON_LAND, IN_AIR, IN_WATER = range(3)

NO_SEGMENT = -1
# The grid lists a segment in the column that lies this far along it. A walker looks half a column around, so it finds
# the segment from before its start to near its end.
ENTRY_SHARE = 0.3
STRAIGHT_ON = 0.9  # the square of a cosine
RUN_ON = 0.2  # a body need not slow down for a jump that is straight ahead, unless it must line up for it
# A walker is over a waypoint from this far under it, as on a slope, to this far above, as in a jump.
UNDER, OVER = 0.45, 1.6
BRICK_REACH = 2.6  # from the waypoint of a brick of open space to its faces
# `distances` forgives a position that is this far above the ground, or below it.
ABOVE, BELOW = 1.5, 0.6


class Waypoint(NamedTuple):
    position: Vec3 = field("Where the feet are.", -MAX_COORDINATE, MAX_COORDINATE, default=None)
    following: int = field("The number of the next, which is lower; a goal has its own.", 0, 1 << 24, name="next")
    maneuver: int = field(
        "The low two bits are 0 to keep to the line to the next, 1 to head for it, 2 to jump and 3 to jump at a "
        "sprint. The rest are how far along it takes off, in 1/32 block.",
        0,
        1 << 20,
    )
    remaining: float = field("The cost of the way from here.", 0, 1e18)
    runout: float = field("How far the way goes straight on beyond the next.", 0, FAR)
    setting: int = field(
        "1 if a step any way is safe; 2 in the open, where a follower need not keep to the line; 3 on a ladder; 4 in a "
        "forbidden block; 5 where it must come to the very point; 6 in water that pushes; else 0.",
        0,
        IN_CURRENT,
    )
    veer: float = field("In the open, the tangent of the angle by which the way lies left of the line.", -1, 1)


class Guide(Record):
    waypoints: Table[Waypoint]
    preferred: int  # the first so many are a path, and the rest lead back to it; 0 in a flow field
    travel: int
    ship: int  # the id of the solid among whose own blocks it was found, if any
    spacing: float  # of the grid's columns
    scale: float  # one over that
    phase: float  # column i spans from `i * spacing - phase`
    width: float  # of the body
    goals: Table[Int32]  # for each waypoint, the one that it leads to in the end
    # The grid wraps around. Each bucket is a linked list of entries. Entry n is the first of segment n, and the
    # further entries of long segments are numbered after all of those.
    side_bits: int
    buckets: Table[Int32]
    next_entries: Table[Int32]
    entry_segments: Table[Int32]


@inline
def waypoint_before(
    waypoints: Table[Waypoint], position: Vec3, following: int, maneuver: int, cost: float, setting: int
) -> Waypoint:
    """A waypoint that leads to `waypoints[following]`."""
    onward = waypoints[following]
    here, after = onward.position - position, waypoints[onward.following].position - onward.position
    is_simple = is_walk_or_step(here, maneuver)
    here, after = horizontal(here), horizontal(after)
    alike = dot(here, after)
    is_straight_on = alike * abs(alike) > STRAIGHT_ON * dot(here, here) * dot(after, after)
    runout = math.sqrt(dot(after, after)) + onward.runout if onward.maneuver == WALK else 0.0
    if (maneuver == WALK) & (action_of(onward.maneuver) >= JUMP):
        runout = RUN_ON * (onward.setting != TIGHT)
    may_run_on = is_straight_on & is_simple
    return Waypoint(position, following, maneuver, onward.remaining + cost, runout * may_run_on, setting, 0.0)


@inline
def is_walk_or_step(line: Vec3, maneuver: int) -> bool:
    """A step is one block up or down, to the next column along X or Z."""
    is_step = (line.x * line.z == 0.0) & (abs(line.y) == 1.0) & within(line, 1.0) & (takeoff_of(maneuver) == 0.0)
    return (maneuver == WALK) | is_step


@inline
def goal_waypoint(position: Vec3, index: int) -> Waypoint:
    return Waypoint(position, index, WALK, 0.0, 0.0, EXPOSED, 0.0)


@inline
def segment_of(guide: Guide, index: int) -> Segment:
    waypoint = guide.waypoints[index]
    end = guide.waypoints[waypoint.following].position
    return Segment(
        waypoint.position, end, waypoint.maneuver, waypoint.runout, waypoint.setting, guide.travel != ON_LAND
    )


@inline
def remaining_from(guide: Guide, index: int, position: Vec3) -> float:
    onward = guide.waypoints[guide.waypoints[index].following]
    return onward.remaining + length(onward.position - position)


@inline
def veered(line: Vec3, veer: float) -> Vec3:
    return Vec3(line.x + line.z * veer, 0.0, line.z - line.x * veer)


@inline
def is_sheltered(waypoint: Waypoint) -> bool:
    return (waypoint.setting == SHELTERED) | (waypoint.setting == OPEN)


@inline
def shelters(guide: Guide, waypoint: Waypoint, position: Vec3) -> bool:
    """Whether a step any way is safe for a body there."""
    return is_sheltered(waypoint) and within(horizontal(waypoint.position - position), guide.spacing)


@inline
def column_at(guide: Guide, coordinate: float) -> int:
    return math.floor((coordinate + guide.phase) * guide.scale)


@inline
def bucket_of(guide: Guide, x: int, z: int) -> int:
    mask = (1 << guide.side_bits) - 1
    return (x & mask) << guide.side_bits | z & mask


@inline
def column_range(guide: Guide, coordinate: float, radius: float) -> tuple[int, int]:
    first = column_at(guide, coordinate - radius)
    return first, first + min(math.floor(2.0 * radius * guide.scale + 1.5), 1 << guide.side_bits)


@inline
def segment_at(guide: Guide, entry: int) -> int:
    return entry if entry < len(guide.waypoints) else guide.entry_segments[entry - len(guide.waypoints)]


@inline
def side_bits_for(waypoints: int) -> int:
    return max((2 * waypoints).bit_length() // 2, 4)


@kernel
def index_segments(guide: Guide) -> int:
    """Fill the grid, as far as there is room for entries. Returns how many it needs beyond one for each waypoint."""
    guide.scale = 1.0 / guide.spacing
    for bucket in range(len(guide.buckets)):
        guide.buckets[bucket] = NO_SEGMENT
    waypoints, scale, phase = guide.waypoints, guide.scale, Vec3(guide.phase, 0.0, guide.phase)
    extra = 0
    for index in range(len(waypoints)):
        position, following = waypoints[index].position, waypoints[index].following
        guide.goals[index] = index if following == index else guide.goals[following]
        start, across = (position + phase) * scale, horizontal(waypoints[following].position - position) * scale
        columns = greatest(absolute(across))
        pieces = 1 if columns <= 1.0 else math.ceil(2.0 * columns)
        _add_entry(guide, index, start + across * (ENTRY_SHARE / pieces))
        for piece in range(1, pieces):
            if extra < len(guide.entry_segments):
                guide.entry_segments[extra] = index
                _add_entry(guide, len(waypoints) + extra, start + across * ((piece + ENTRY_SHARE) / pieces))
            extra += 1
    return extra


@inline
def _add_entry(guide: Guide, entry: int, place: Vec3) -> None:
    bucket = bucket_of(guide, math.floor(place.x), math.floor(place.z))
    guide.next_entries[entry], guide.buckets[bucket] = guide.buckets[bucket], entry


@inline
def waypoint_under(guide: Guide, position: Vec3) -> tuple[int, bool]:
    """The highest waypoint that a position is over, or NO_SEGMENT; and whether a long jump passes through its column.

    A path's own waypoints do not count.
    """
    found, highest, is_passed = NO_SEGMENT, position.y - OVER, False
    entry = guide.buckets[bucket_of(guide, column_at(guide, position.x), column_at(guide, position.z))]
    while entry != NO_SEGMENT:
        is_passed |= entry >= len(guide.waypoints) and guide.waypoints[segment_at(guide, entry)].maneuver != WALK
        if guide.preferred <= entry < len(guide.waypoints):
            place = guide.waypoints[entry].position
            if highest <= place.y <= position.y + UNDER and within(horizontal(place - position), guide.spacing):
                found, highest = entry, place.y
        entry = guide.next_entries[entry]
    return found, is_passed


@inline
def is_at_goal(guide: Guide, index: int, position: Vec3) -> bool:
    """Whether a body at this position stands over the goal that a segment leads to."""
    away = guide.waypoints[guide.goals[index]].position - position
    return within(horizontal(away), max(guide.width / 2, ARRIVAL * guide.spacing)) and abs(away.y) <= HEIGHT_SLACK


@helper
def share_goal(one: Guide, other: Guide, position: Vec3) -> bool:
    """Whether two guides lead from a position to about the same point."""
    here, there = waypoint_near(one, position), waypoint_near(other, position)
    if here == NO_SEGMENT or there == NO_SEGMENT:
        return False
    return within(one.waypoints[one.goals[here]].position - other.waypoints[other.goals[there]].position, one.width / 2)


@kernel
def measure_distances(guide: Guide, positions: Table[Vec3], distances: Table[float]) -> None:
    for index in range(len(positions)):
        position = positions[index]
        nearest = waypoint_near(guide, position)
        distances[index] = math.inf
        if nearest != NO_SEGMENT:
            segment = segment_of(guide, nearest)
            start, end, is_spatial = segment.start, segment.end, segment.is_spatial
            line = end - start if is_spatial else horizontal(end - start)
            rest = end - position if is_spatial else horizontal(end - position)
            waypoint, saving = guide.waypoints[nearest], length(line) - length(rest)
            if waypoint.setting == OPEN and not is_spatial and waypoint.following != guide.goals[nearest]:
                saving = dot(position - start, normalized(veered(line, waypoint.veer)))
            distances[index] = max(waypoint.remaining - saving, 0.0)


@helper
def waypoint_near(guide: Guide, position: Vec3) -> int:
    """The nearest waypoint, if that is so near that no wall can be between; otherwise NO_SEGMENT."""
    reach = (guide.spacing + guide.width) / 2 + 1e-6
    brick_reach = reach if guide.travel == ON_LAND else max(reach, BRICK_REACH)
    nearest, found = math.inf, NO_SEGMENT
    first_x, end_x = column_range(guide, position.x, brick_reach + guide.spacing)
    first_z, end_z = column_range(guide, position.z, brick_reach + guide.spacing)
    for x in range(first_x, end_x):
        for z in range(first_z, end_z):
            entry = guide.buckets[bucket_of(guide, x, z)]
            while entry != NO_SEGMENT:
                index = segment_at(guide, entry)
                offset = position - guide.waypoints[index].position
                limit = brick_reach if guide.waypoints[index].setting == OPEN else reach
                is_near = within(horizontal(offset), limit) and -BELOW - limit <= offset.y <= ABOVE + limit
                if is_near and dot(offset, offset) < nearest:
                    nearest, found = dot(offset, offset), index
                entry = guide.next_entries[entry]
    return found
