"""A guide is what a path or a flow field leaves for steering: a tree of waypoints, and a grid that finds their legs.

It refers to no graph and never changes, so any number of walkers and threads can share it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import NO_KEYS, Keys, Walker
from voxelcollide.kernels.character.state import Player, Tuning, set_up
from voxelcollide.kernels.character.tick import begin_tick
from voxelcollide.kernels.core.fields import FAR, field
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.core.vector import (
    Vec3,
    absolute,
    cross,
    dot,
    greatest,
    horizontal,
    length,
    normalized,
    within,
)
from voxelcollide.kernels.navigation.legs import ARRIVAL, HEIGHT_SLACK, JUMP, Leg, action_of, distance_to, takeoff_of
from voxelcollide.kernels.navigation.steering import AHEAD, STILL, keys_along
from voxelcollide.kernels.runtime import Int32, Record, Table, helper, inline, kernel, local, quick_kernel
from voxelcollide.kernels.scene.filters import Layers
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import Scene

NO_LEG = -1
LADDER_LEGS = 64
# A walker looks half a column around. So it sees an entry this far along a leg from before its start to near its end.
ENTRY_SHARE = 0.3
# It prefers a path's own legs within this share of its width, which is too little for a wall to be between.
PREFERENCE = 0.75
SEARCH_RADIUS = 3.0  # blocks
# Jumps may cross in mid-air. A leg counts as this many ticks of the walker's sideways motion farther away.
DRIFT_TICKS = 2.0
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


class Guide(Record):
    waypoints: Table[Waypoint]
    preferred: int  # the first so many are a path, and the rest lead back to it; 0 in a flow field
    spacing: float  # of the grid's columns
    width: float  # of the body
    # The grid wraps around. Each bucket is a linked list of entries, and a long leg has several.
    side_bits: int
    buckets: Table[Int32]
    next_entries: Table[Int32]
    entry_legs: Table[Int32]


class _LegChoice(NamedTuple):
    leg: int
    distance: float
    remaining: float


@inline
def leg_of(waypoints: Table[Waypoint], index: int) -> Leg:
    waypoint = waypoints[index]
    return Leg(waypoint.position, waypoints[waypoint.following].position, waypoint.maneuver, waypoint.runout)


@inline
def _remaining(guide: Guide, index: int, share: float) -> float:
    waypoint = guide.waypoints[index]
    return waypoint.remaining + (guide.waypoints[waypoint.following].remaining - waypoint.remaining) * share


@inline
def _bucket(guide: Guide, x: int, z: int) -> int:
    mask = (1 << guide.side_bits) - 1
    return (x & mask) << guide.side_bits | z & mask


@inline
def _column_range(guide: Guide, coordinate: float, radius: float) -> tuple[int, int]:
    first = math.floor((coordinate - radius) / guide.spacing)
    return first, first + min(math.floor(2.0 * radius / guide.spacing + 1.5), 1 << guide.side_bits)


@kernel
def index_legs(guide: Guide) -> int:
    """Fill the grid, as far as there is room for entries. Returns how many it needs."""
    waypoints, scale = guide.waypoints, 1.0 / guide.spacing
    count = 0
    for index in range(len(waypoints)):
        leg = leg_of(waypoints, index)
        start, across = leg.start * scale, horizontal(leg.end - leg.start) * scale
        columns = greatest(absolute(across))
        if columns <= 1.0:
            _add_entry(guide, count, index, start + across * ENTRY_SHARE)
            count += 1
            continue
        pieces = math.ceil(2.0 * columns)
        for piece in range(pieces):
            _add_entry(guide, count + piece, index, start + across * ((piece + ENTRY_SHARE) / pieces))
        count += pieces
    return count


@inline
def _add_entry(guide: Guide, entry: int, leg: int, place: Vec3) -> None:
    if entry < len(guide.entry_legs):
        bucket = _bucket(guide, math.floor(place.x), math.floor(place.z))
        guide.entry_legs[entry], guide.next_entries[entry] = leg, guide.buckets[bucket]
        guide.buckets[bucket] = entry


@inline
def _better(guide: Guide, player: Player, index: int, best: _LegChoice) -> _LegChoice:
    """The nearer leg. Of two that the walker is on, the one that is nearer to the goal."""
    leg = leg_of(guide.waypoints, index)
    distance, share = distance_to(leg, player, player.position, guide.spacing)
    if distance > best.distance + 1e-6 and index >= guide.preferred:
        return best
    if action_of(leg.maneuver) >= JUMP and takeoff_of(leg.maneuver) > 0.0 and not player.walker.on_ground:
        across = horizontal(leg.end - leg.start)
        distance += DRIFT_TICKS * abs(cross(across, player.velocity).y) / max(length(across), 1.0)
    is_preferred = index < guide.preferred and distance < PREFERENCE * guide.width
    distance = max(distance, ARRIVAL * guide.spacing) - (guide.width + 1.0 if is_preferred else 0.0)
    if within(leg.end - leg.start, 0.0):
        distance += 1e-3  # the leg that ends there has a direction to face
    remaining = _remaining(guide, index, share)
    is_tie = abs(distance - best.distance) < 1e-6
    is_ahead = index < best.leg if abs(remaining - best.remaining) < 1e-6 else remaining < best.remaining
    is_better = is_ahead if is_tie else distance < best.distance
    return _LegChoice(index, distance, remaining) if is_better else best


@helper
def _best_within(guide: Guide, player: Player, radius: float) -> _LegChoice:
    best = _LegChoice(NO_LEG, math.inf, math.inf)
    first_x, end_x = _column_range(guide, player.position.x, radius)
    first_z, end_z = _column_range(guide, player.position.z, radius)
    for x in range(first_x, end_x):
        for z in range(first_z, end_z):
            entry = guide.buckets[_bucket(guide, x, z)]
            while entry != NO_LEG:
                best = _better(guide, player, guide.entry_legs[entry], best)
                entry = guide.next_entries[entry]
    return best


@helper
def _best_far_away(guide: Guide, player: Player) -> int:
    """A walker heads for a path from any distance, and for a flow field from nearby."""
    best = _best_within(guide, player, SEARCH_RADIUS)
    if best.distance <= SEARCH_RADIUS:
        return best.leg
    best = _LegChoice(NO_LEG, math.inf, math.inf)
    for index in range(guide.preferred):
        best = _better(guide, player, index, best)
    return best.leg


@inline
def prefetch_legs(guide: Guide, position: Vec3, ends: bool) -> None:
    """Start fetching the starts or, once those have come, the ends of the legs around a walker."""
    first_x, end_x = _column_range(guide, position.x, guide.spacing / 2)
    first_z, end_z = _column_range(guide, position.z, guide.spacing / 2)
    for x in range(first_x, end_x):
        for z in range(first_z, end_z):
            entry = guide.buckets[_bucket(guide, x, z)]
            if entry != NO_LEG:
                index = guide.entry_legs[entry]
                guide.waypoints.prefetch(guide.waypoints[index].following if ends else index)


@helper
def leg_to_follow(guide: Guide, player: Player) -> int:
    best = _best_within(guide, player, guide.spacing / 2)
    return best.leg if best.distance <= guide.spacing else _best_far_away(guide, player)


@helper
def keys_by_guide(guide: Guide, player: Player, index: int, yaw: float) -> Keys:
    """With no leg to follow, it only keeps afloat, and faces `yaw`."""
    if index == NO_LEG:
        return Keys(0.0, 0.0, yaw, player.walker.in_water, False, False, 0.0, False)
    leg = leg_of(guide.waypoints, index)
    return keys_along(player, leg, _facing_from(guide, index) if _is_upright(leg) else AHEAD)


@inline
def is_at_goal(guide: Guide, index: int, position: Vec3) -> bool:
    """Whether a leg ends at a goal, and a body at this position stands over that."""
    if index == NO_LEG:
        return False
    end = guide.waypoints[index].following
    away = guide.waypoints[end].position - position
    is_near = within(horizontal(away), max(guide.width / 2, ARRIVAL * guide.spacing)) and abs(away.y) <= HEIGHT_SLACK
    return is_near and guide.waypoints[end].following == end


@inline
def _is_upright(leg: Leg) -> bool:
    return within(horizontal(leg.end - leg.start), STILL)


@helper
def _facing_from(guide: Guide, index: int) -> Vec3:
    """The direction of the first leg that has one. On a ladder, that is the way off it."""
    for _ in range(LADDER_LEGS):
        leg = leg_of(guide.waypoints, index)
        if not _is_upright(leg):
            return normalized(horizontal(leg.end - leg.start))
        index = guide.waypoints[index].following
    return AHEAD


@quick_kernel
def steer_one(
    guide: Guide, scene: Scene, tuning: Tuning, layers: Layers, walker: Walker, position: Vec3, velocity: Vec3
) -> Keys:
    player = set_up(local(Player), local(Nearby), scene)
    begin_tick(player, tuning, layers, NO_KEYS, walker, position, velocity)
    return keys_by_guide(guide, player, leg_to_follow(guide, player), 0.0)


@kernel
def measure_distances(guide: Guide, positions: Table[Vec3], distances: Table[float]) -> None:
    for index in range(len(positions)):
        distances[index] = _distance_from(guide, positions[index])


@helper
def _distance_from(guide: Guide, position: Vec3) -> float:
    """By the nearest leg, if that is so near that no wall can be between."""
    reach = (guide.spacing + guide.width) / 2 + 1e-6
    nearest, distance = math.inf, math.inf
    first_x, end_x = _column_range(guide, position.x, reach + guide.spacing)
    first_z, end_z = _column_range(guide, position.z, reach + guide.spacing)
    for x in range(first_x, end_x):
        for z in range(first_z, end_z):
            entry = guide.buckets[_bucket(guide, x, z)]
            while entry != NO_LEG:
                waypoint = guide.waypoints[guide.entry_legs[entry]]
                offset = position - waypoint.position
                is_near = (
                    greatest(absolute(horizontal(offset))) <= reach and -BELOW - reach <= offset.y <= ABOVE + reach
                )
                if is_near and dot(offset, offset) < nearest:
                    nearest = dot(offset, offset)
                    onward = guide.waypoints[waypoint.following]
                    saving = length(horizontal(onward.position - waypoint.position)) - length(
                        horizontal(onward.position - position)
                    )
                    distance = max(waypoint.remaining - saving, 0.0)
                entry = guide.next_entries[entry]
    return distance
