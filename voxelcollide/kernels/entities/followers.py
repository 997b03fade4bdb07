"""Steering the walkers that follow a way, and how they behave in a crowd.

A follower stops behind one that has stopped on the way to the same goal, or that is taking a jump or a ladder. Each is
held up only by one that is nearer to the goal, so none waits for ever. No push takes it where it could come to harm.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import FLYING, Keys
from voxelcollide.kernels.character.footing import Stance
from voxelcollide.kernels.character.state import Player, set_up
from voxelcollide.kernels.character.tick import begin_tick
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    ZERO,
    Box,
    Vec3,
    cross,
    dot,
    gaps,
    greatest,
    grown,
    horizontal,
    is_zero,
    length,
    normalized,
    touches,
    union,
    within,
)
from voxelcollide.kernels.entities.crowd import bounds_of, entity_layers, has_collider, interact, time_held_up
from voxelcollide.kernels.entities.fields import (
    ARRIVED,
    CROSSING,
    FOLLOWING,
    HELD_UP,
    NONE,
    PROGRESS_FLAGS,
    SPRINTS,
    TRIGGER,
    WAITING,
    WALKER,
    Crowd,
)
from voxelcollide.kernels.entities.pairs import CONTACT
from voxelcollide.kernels.navigation.following import (
    cruising_keys,
    keys_by_guide,
    may_cruise,
    segment_to_follow,
    sheltered_segment,
)
from voxelcollide.kernels.navigation.guide import (
    NO_SEGMENT,
    ON_LAND,
    Guide,
    Waypoint,
    bucket_of,
    column_at,
    is_at_goal,
    is_sheltered,
    segment_of,
    waypoint_near,
    waypoint_under,
)
from voxelcollide.kernels.navigation.segments import (
    IN_HAZARD,
    ON_LADDER,
    OPEN,
    TIGHT,
    WALK,
    Segment,
    share_of,
    takeoff_of,
)
from voxelcollide.kernels.navigation.steering import holds_by_sneaking, keys_along, keys_at_rest
from voxelcollide.kernels.runtime import Int32, List, Record, Table, helper, inline, kernel, local, scratch
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import Scene

# The gaps between two bodies at which one stops behind the other, stays stopped, and waits its turn.
STOPPING_GAP, STAYING_GAP, TURN_GAP = 0.05, 0.6, 1.0
SAME_GOAL = 1.5  # blocks, beyond the width of a body
COMMITTED = 0.2  # a follower that cannot stop within this of a jump's start takes it
STOPPING_TICKS = 1.0  # it goes on for about so long when it brakes
# A follower goes round one that has stopped, by so much along its way for each block aside.
SIDESTEP = 0.3
PATIENCE = 40.0  # ticks of 1/20 s, after which it stops where it is
PUSH_LOOK_AHEAD = 0.6  # columns
SAME_LEVEL = 0.65
LEEWAY = 0.2
CREEPING_GAP, CREEPING_SPEED = 0.35, 0.04
LEFT, RIGHT = 1, 2


class Bystander(NamedTuple):
    """A walker that may hold up a follower."""

    row: int
    flags: int
    bounds: Box
    goal: Vec3  # of one that follows no way: where it is
    remaining: float
    following: int  # in its bucket


class Bystanders(NamedTuple):
    """A grid of them, by the lowest corners of their bounds."""

    buckets: Table[Int32]
    rows: Table[Bystander]
    width: float  # of the widest
    bounds: Box  # of the feet of a follower that one of them could hold up


class _Gathering(Record):
    rows: List[Bystander]


class _Holdup(NamedTuple):
    sides: int  # on which it is held up; both if it cannot go round
    has_arrived: bool
    is_near: bool  # to one that may hold it up
    creep: Vec3  # towards a walker that stands at its goal, which a game will want it to touch


_UNHINDERED = _Holdup(0, False, False, ZERO)


@inline
def _begin(player: Player, crowd: Crowd, row: int) -> None:
    tuning, layers = crowd.tunings[crowd.profiles[row]], entity_layers(crowd, row)
    begin_tick(player, tuning, layers, crowd.keys[row], crowd.walkers[row], crowd.positions[row], crowd.velocities[row])


@inline
def _remaining(guide: Guide, index: int, position: Vec3) -> float:
    onward = guide.waypoints[guide.waypoints[index].following]
    return onward.remaining + length(onward.position - position)


@inline
def _grid_cell(coordinate: float, width: float) -> int:
    return math.floor(coordinate * (1.0 / (width + STAYING_GAP)))


@inline
def _bucket(x: int, z: int, count: int) -> int:
    """The grid wraps around, so that neighbouring cells never share one."""
    return (x * ((1 << count.bit_length() // 2) + 1) + z) & count - 1


@kernel
def find_bystanders(scene: Scene, crowd: Crowd) -> tuple[bytes, bytes, float, Box]:
    """The fields of `Bystanders`."""
    player, found = set_up(local(Player), local(Nearby), scene), local(_Gathering)
    width, size, around = 0.0, 0.0, NOWHERE
    for row in range(crowd.count):
        flags = crowd.flags[row]
        size = max(size, crowd.tunings[crowd.profiles[row]].size if flags & FOLLOWING else 0.0)
        is_passing = flags & (FOLLOWING | PROGRESS_FLAGS) == FOLLOWING
        if flags & (WALKER | TRIGGER) != WALKER or is_passing or not has_collider(crowd, row):
            continue
        goal, remaining = crowd.positions[row], 0.0
        if flags & FOLLOWING:
            guide = crowd.guides[crowd.followed[row]]
            _begin(player, crowd, row)
            index = segment_to_follow(guide, player)
            if index == NO_SEGMENT:
                continue
            goal, remaining = guide.waypoints[guide.goals[index]].position, _remaining(guide, index, player.position)
        bounds = bounds_of(crowd, row)
        width = max(width, greatest(horizontal(bounds.high - bounds.low)))
        around = union(around, bounds)
        found.rows.append(Bystander(row, flags, bounds, goal, remaining, NONE))
    buckets = scratch(Int32, max(4 << len(found.rows).bit_length(), 256) if len(found.rows) > 0 else 0)
    for bucket in range(len(buckets)):
        buckets[bucket] = NONE
    for index in range(len(found.rows)):
        row, flags, bounds, goal, remaining, _ = found.rows[index]
        bucket = _bucket(_grid_cell(bounds.low.x, width), _grid_cell(bounds.low.z, width), len(buckets))
        found.rows[index], buckets[bucket] = Bystander(row, flags, bounds, goal, remaining, buckets[bucket]), index
    return bytes(buckets), bytes(found.rows), width, grown(around, size + TURN_GAP)


@helper
def prefetch_guides(crowd: Crowd, rows: Table[int], slots: Table[int]) -> None:
    """Start fetching the followers' buckets; once those have come, their waypoints; and then the next ones."""
    for stage in range(3):
        for index in range(len(rows)):
            row = rows[index]
            if crowd.flags[row] & FOLLOWING:
                guide, position = crowd.guides[crowd.followed[row]], crowd.positions[row]
                if stage == 0:
                    slots[index] = bucket_of(guide, column_at(guide, position.x), column_at(guide, position.z))
                    guide.buckets.prefetch(slots[index])
                elif stage == 1:
                    slots[index] = guide.buckets[slots[index]]
                    guide.next_entries.prefetch(slots[index])
                    _prefetch_waypoint(guide, slots[index])
                elif 0 <= slots[index] < len(guide.waypoints):
                    _prefetch_waypoint(guide, guide.waypoints[slots[index]].following)


@inline
def _prefetch_waypoint(guide: Guide, index: int) -> None:
    """It lies across two cache lines."""
    guide.waypoints.prefetch(index)
    guide.waypoints.prefetch(index + 1)


@inline
def steer_follower(player: Player, crowd: Crowd, row: int, push: Vec3, bystanders: Bystanders) -> int:
    """Push it if that is safe, and set its keys and its flags. Returns its segment, if that may end at its goal."""
    guide, position, walker = crowd.guides[crowd.followed[row]], crowd.positions[row], crowd.walkers[row]
    index, tuning = sheltered_segment(guide, position), crowd.tunings[crowd.profiles[row]]
    is_alone = not touches(bystanders.bounds, Box(position, position))
    if index != NO_SEGMENT and crowd.flags[row] & (SPRINTS | PROGRESS_FLAGS) == 0:
        stance = Stance(position, walker.support, crowd.physics[row].world_mask & tuning.mask)
        if may_cruise(guide, index, player.scene, tuning, walker, stance) and (
            is_alone or _has_elbow_room(crowd, row, bystanders)
        ):
            crowd.velocities[row] += push * (walker.on_ground | (guide.waypoints[index].maneuver == WALK))
            crowd.keys[row] = cruising_keys(guide, index, walker, position)
            return NO_SEGMENT
    return _steer_with_care(player, crowd, row, push, bystanders, is_alone)


@inline
def _has_elbow_room(crowd: Crowd, row: int, bystanders: Bystanders) -> bool:
    """Whether no bystander is so near that the follower might have to stop."""
    bounds, width = grown(bounds_of(crowd, row), STAYING_GAP), bystanders.width
    for x in range(_grid_cell(bounds.low.x - width, width), _grid_cell(bounds.high.x, width) + 1):
        for z in range(_grid_cell(bounds.low.z - width, width), _grid_cell(bounds.high.z, width) + 1):
            if bystanders.buckets[_bucket(x, z, len(bystanders.buckets))] != NONE:
                return False
    return True


@helper
def _steer_with_care(player: Player, crowd: Crowd, row: int, push: Vec3, bystanders: Bystanders, is_alone: bool) -> int:
    guide, flags = crowd.guides[crowd.followed[row]], crowd.flags[row]
    _begin(player, crowd, row)
    index = segment_to_follow(guide, player)
    is_crossing = index != NO_SEGMENT and _is_crossing(guide.waypoints[index])
    holdup = _UNHINDERED
    if not is_alone and index != NO_SEGMENT:
        holdup = _find_holdup(player, crowd, row, index, bystanders)
    if holdup.sides == 0 and index != NO_SEGMENT and not is_zero(push):  # a weak one could never get past another
        ahead = normalized(horizontal(segment_of(guide, index).end - player.position))
        push -= (
            ahead * min(dot(push, ahead), 0.0) * (not is_sheltered(guide.waypoints[index]) or guide.travel != ON_LAND)
        )
    holds_goal = flags & ARRIVED != 0 and holdup.sides == 0
    if not (is_zero(push) or holds_goal or is_crossing) and (
        index == NO_SEGMENT or _may_yield(player, guide, index, push, holdup.sides == LEFT | RIGHT)
    ):
        crowd.velocities[row] += push
        player.velocity += push / crowd.tick_length
    if holdup.sides == 0:
        crowd.keys[row] = keys_by_guide(guide, player, index, player.keys.yaw, flags & SPRINTS != 0)
    else:
        crowd.keys[row] = _keys_behind(player, guide, index, holdup)
    waits = holdup.sides == LEFT | RIGHT
    state = WAITING * waits | ARRIVED * (waits and holdup.has_arrived) | CROSSING * (is_crossing and not waits)
    held_up = min((flags & HELD_UP) + (HELD_UP & -HELD_UP), HELD_UP) * (holdup.is_near or holds_goal)
    crowd.flags[row] = flags & ~PROGRESS_FLAGS | state | held_up
    return index


@inline
def note_arrival(crowd: Crowd, row: int, index: int) -> None:
    """After its tick. One that is at its goal waits there, in that others stop behind it."""
    if is_at_goal(crowd.guides[crowd.followed[row]], index, crowd.positions[row]):
        crowd.flags[row] |= ARRIVED | WAITING


@inline
def _is_crossing(waypoint: Waypoint) -> bool:
    return (waypoint.setting == ON_LADDER) | (takeoff_of(waypoint.maneuver) > 0.0)


@inline
def _may_yield(player: Player, guide: Guide, index: int, push: Vec3, waits: bool) -> bool:
    waypoint = guide.waypoints[index]
    if (
        is_sheltered(waypoint)
        and guide.travel == ON_LAND
        and within(horizontal(waypoint.position - player.position), guide.spacing)
    ):
        return (player.walker.on_ground | (waypoint.maneuver == WALK)) and not _is_crossing(
            guide.waypoints[waypoint.following]
        )
    return _has_room_to_yield(player, guide, index, push, waits)


@helper
def _has_room_to_yield(player: Player, guide: Guide, index: int, push: Vec3, waits: bool) -> bool:
    """A body that is about to jump or drop must go just as its link was proved. One on its way stays near the line."""
    segment, onward = segment_of(guide, index), guide.waypoints[guide.waypoints[index].following]
    if (
        segment.maneuver != WALK
        or segment.setting == TIGHT
        or (onward.maneuver != WALK and _is_near_end(player, guide, index))
    ):
        return False
    line, offset = horizontal(segment.end - segment.start), horizontal(player.position - segment.start)
    aside = offset - line * share_of(line, offset)
    is_hindered = player.walker.hit_wall or (length(aside) > LEEWAY and dot(aside, push) > 0.0)
    return (waits or not is_hindered) and _is_safe(guide, player.position, normalized(push))


@inline
def _is_near_end(player: Player, guide: Guide, index: int) -> bool:
    return within(segment_of(guide, index).end - player.position, 1.5 * guide.spacing)


@helper
def _is_safe(guide: Guide, position: Vec3, direction: Vec3) -> bool:
    """Whether the guide has a place on the same level, a little farther along X, along Z, and along both."""
    reach = PUSH_LOOK_AHEAD * guide.spacing
    step = Vec3(reach * _sign(direction.x), 0.0, reach * _sign(direction.z))
    for axes in (1, 2, 3):
        target = position + Vec3(step.x * (axes & 1), 0.0, step.z * (axes >> 1))
        index = waypoint_under(guide, target)[0]
        if index != NO_SEGMENT and abs(guide.waypoints[index].position.y - position.y) <= SAME_LEVEL:
            setting = guide.waypoints[index].setting
            if setting > OPEN:
                return False
        else:
            index = waypoint_near(guide, target) if guide.travel != ON_LAND else NO_SEGMENT
            if index == NO_SEGMENT or guide.waypoints[index].setting != OPEN:
                return False
    return True


@inline
def _sign(value: float) -> int:
    return (value > 1e-3) - (value < -1e-3)


@inline
def _can_stop(player: Player, waypoint: Waypoint) -> bool:
    walker = player.walker
    is_held = walker.on_ground or walker.in_water or holds_by_sneaking(player)
    is_bouncing = waypoint.maneuver == WALK and not walker.climbing and abs(player.velocity.y) < STOPPING_GAP * 4
    return (is_held or is_bouncing or walker.mode == FLYING) and waypoint.setting != IN_HAZARD


@helper
def _find_holdup(player: Player, crowd: Crowd, row: int, index: int, bystanders: Bystanders) -> _Holdup:
    guide, bounds, flags = crowd.guides[crowd.followed[row]], bounds_of(crowd, row), crowd.flags[row]
    waypoint, width = guide.waypoints[index], bystanders.width
    touch = STAYING_GAP if flags & WAITING else STOPPING_GAP + length(horizontal(player.velocity)) * STOPPING_TICKS
    is_next = _is_crossing(waypoint) or _is_crossing(guide.waypoints[waypoint.following])
    reach = TURN_GAP if is_next else STAYING_GAP if flags & HELD_UP else min(touch, STAYING_GAP)
    holdup, is_touching = _UNHINDERED, False
    for x in range(_grid_cell(bounds.low.x - width - reach, width), _grid_cell(bounds.high.x + reach, width) + 1):
        for z in range(_grid_cell(bounds.low.z - width - reach, width), _grid_cell(bounds.high.z + reach, width) + 1):
            entry = bystanders.buckets[_bucket(x, z, len(bystanders.buckets))]
            while entry != NONE:
                other = bystanders.rows[entry]
                gap = greatest(gaps(bounds, other.bounds))
                if (gap < reach) & (other.row != row) and interact(crowd.filters[row], crowd.filters[other.row]):
                    sides = _sides_held(player, crowd, row, index, other, gap)
                    is_touching |= sides != 0 and (gap < touch or other.flags & CROSSING != 0)
                    holdup = _with(holdup, other, sides, _creep(player, other, gap)) if sides != 0 else holdup
                entry = other.following
    may_stop = is_touching and _can_stop(player, waypoint) and not _is_committed(player, segment_of(guide, index))
    return holdup if may_stop else _Holdup(0, False, holdup.is_near, ZERO)


@inline
def _with(holdup: _Holdup, other: Bystander, sides: int, creep: Vec3) -> _Holdup:
    has_arrived = holdup.has_arrived or other.flags & (FOLLOWING | ARRIVED) != FOLLOWING
    return _Holdup(holdup.sides | sides, has_arrived, True, creep if is_zero(holdup.creep) else holdup.creep)


@inline
def _creep(player: Player, other: Bystander, gap: float) -> Vec3:
    if other.flags & FOLLOWING or not -CONTACT / 3 < gap < CREEPING_GAP:
        return ZERO
    return normalized(horizontal(other.goal - player.position)) * CREEPING_SPEED


@helper
def _sides_held(player: Player, crowd: Crowd, row: int, index: int, other: Bystander, gap: float) -> int:
    guide, position = crowd.guides[crowd.followed[row]], player.position
    has_given_up = crowd.flags[row] & WAITING != 0 or time_held_up(crowd, row) > PATIENCE
    waypoint, segment = guide.waypoints[index], segment_of(guide, index)
    if waypoint.setting == ON_LADDER and other.flags & (FOLLOWING | ARRIVED) != FOLLOWING:
        return 0  # it would hang there for ever
    is_its_turn = other.flags & CROSSING != 0
    if gap >= (TURN_GAP if is_its_turn and not player.walker.climbing else STAYING_GAP):
        return 0
    size = max(guide.width, greatest(horizontal(other.bounds.high - other.bounds.low)))
    goal = guide.waypoints[guide.goals[index]].position
    if not within(other.goal - goal, size + SAME_GOAL * (1.0 if other.flags & FOLLOWING else 0.25)):
        return 0
    # One that is much nearer to the goal is beyond a wall.
    remaining = _remaining(guide, index, position)
    cost = (waypoint.remaining - guide.waypoints[waypoint.following].remaining) / max(
        length(segment.end - segment.start), guide.spacing
    )
    lead = remaining - other.remaining
    is_ahead = lead > 0.0 or (lead == 0.0 and other.row < row) or not other.flags & FOLLOWING
    if not is_ahead or lead > (2.0 * (size + gap) + 3.0) * max(cost, 1.0):
        return 0
    line, apart = horizontal(segment.end - segment.start), crowd.positions[other.row] - position
    if has_given_up or is_its_turn or other.remaining < size / 2 or player.walker.hit_wall or is_zero(line):
        return LEFT | RIGHT
    is_left = cross(line, apart).y > 0.0
    aside = _aside(line, LEFT if is_left else RIGHT)
    if not (waypoint.maneuver == WALK or is_sheltered(waypoint)) or not _is_safe(guide, position, aside):
        return LEFT | RIGHT
    return LEFT if is_left else RIGHT


@inline
def _aside(line: Vec3, held_side: int) -> Vec3:
    """The direction in which it goes round."""
    onward = normalized(line)
    return normalized(onward * SIDESTEP + Vec3(onward.z, 0.0, -onward.x) * (-1.0 if held_side == LEFT else 1.0))


@inline
def _is_committed(player: Player, segment: Segment) -> bool:
    if takeoff_of(segment.maneuver) == 0.0:
        return False
    direction = normalized(horizontal(segment.end - segment.start))
    progress = dot(player.position + player.velocity * STOPPING_TICKS - segment.start, direction)
    return progress > COMMITTED or not player.walker.on_ground


@helper
def _keys_behind(player: Player, guide: Guide, index: int, holdup: _Holdup) -> Keys:
    sides = holdup.sides
    segment, position = segment_of(guide, index), player.position
    line = horizontal(segment.end - segment.start)
    if sides != LEFT | RIGHT:
        detour = Segment(
            position,
            position + _aside(line, sides) * (guide.spacing / 2),
            WALK,
            0.0,
            segment.setting,
            segment.is_spatial,
        )
        return keys_along(player, detour, normalized(line), False)
    is_nearer_start = abs(segment.start.y - position.y) < abs(segment.end.y - position.y)
    height = segment.start.y if is_nearer_start else segment.end.y
    return keys_at_rest(player, player.keys.yaw, height, holdup.creep * (segment.maneuver == WALK))
