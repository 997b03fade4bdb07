"""Who holds a follower up, and what it does about that.

It stops behind one that has stopped on the way to the same goal, or that is taking a jump or a ladder. Each is held up
only by one that is nearer to the goal, so none waits for ever.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import FLYING, Keys
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.core.vector import (
    ZERO,
    Vec3,
    cross,
    dot,
    gaps,
    greatest,
    horizontal,
    is_zero,
    length,
    middle,
    normalized,
    within,
)
from voxelcollide.kernels.entities.bracing import is_safe_towards, is_taken_in_turns
from voxelcollide.kernels.entities.bystanders import (
    STAYING_GAP,
    TURN_GAP,
    Bystander,
    Bystanders,
    grid_bucket,
    grid_cell,
    seen_aboard,
)
from voxelcollide.kernels.entities.crowd import bounds_of, interact, time_held_up
from voxelcollide.kernels.entities.fields import (
    ARRIVED,
    CROSSING,
    FOLLOWING,
    HELD_UP,
    NONE,
    WAITING,
    Crowd,
)
from voxelcollide.kernels.entities.pairs import CONTACT
from voxelcollide.kernels.navigation.guide import (
    Guide,
    Waypoint,
    remaining_from,
    segment_of,
    shelters,
)
from voxelcollide.kernels.navigation.segments import (
    FREE,
    HEIGHT_SLACK,
    IN_CURRENT,
    IN_HAZARD,
    ON_LADDER,
    WALK,
    Segment,
    takeoff_of,
)
from voxelcollide.kernels.navigation.steering import holds_by_sneaking, keys_along, keys_at_rest
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.records import SolidPose

STOPPING_GAP = 0.05  # between its body and that of the one that it stops behind
STOPPING_TICKS = 1.0  # it goes on for about so long when it brakes
SAME_GOAL = 1.5  # blocks, beyond the width of a body
COMMITTED = 0.2  # a follower that cannot stop within this of the start of a leap, a drop or a scramble takes it
# A follower that goes round another moves this far onward for each block aside.
SIDESTEP = 0.3
PATIENCE = 60.0  # ticks of 1/20 s, after which it stops where it is
CREEPING_GAP, CREEPING_SPEED = 0.35, 0.04
BOUNCING_SPEED = 0.2  # on slime a body is in the air half of the time
SWEEPING_SPEED = 0.15  # of bubbles
# A swimmer that waits keeps to a multiple of this height, or it would drift. So a follower stops this much nearer to
# another than it may stay.
HOVERING_STEP = 0.25
LEFT, RIGHT = 1, 2


class Holdup(NamedTuple):
    sides: int  # on which it is held up; both if it cannot go round
    has_arrived: bool
    is_near: bool  # to one that may hold it up
    is_in_crowd: bool  # so the time for which it has been held up still counts
    creep: Vec3  # towards a walker that stands at its goal, which a game will want it to touch


UNHINDERED = Holdup(0, False, False, False, ZERO)


@helper
def find_holdup(player: Player, crowd: Crowd, row: int, index: int, bystanders: Bystanders, ship: SolidPose) -> Holdup:
    guide, bounds, flags = crowd.guides[crowd.followed[row]], bounds_of(crowd, row), crowd.flags[row]
    waypoint, width = guide.waypoints[index], bystanders.width
    touch = STOPPING_GAP + length(horizontal(player.velocity)) * STOPPING_TICKS
    touch = STAYING_GAP - HOVERING_STEP * (not flags & WAITING) if _has_given_up(crowd, row) else touch
    is_next = is_taken_in_turns(waypoint) or is_taken_in_turns(guide.waypoints[waypoint.following])
    reach = TURN_GAP if is_next else STAYING_GAP if flags & HELD_UP else min(touch, STAYING_GAP)
    holdup, is_touching, is_in_crowd = UNHINDERED, False, False
    for x in range(grid_cell(bounds.low.x - width - reach, width), grid_cell(bounds.high.x + reach, width) + 1):
        for z in range(grid_cell(bounds.low.z - width - reach, width), grid_cell(bounds.high.z + reach, width) + 1):
            entry = bystanders.buckets[grid_bucket(x, z, len(bystanders.buckets))]
            while entry != NONE:
                other = bystanders.rows[entry]
                gap = greatest(gaps(bounds, other.bounds))
                if (gap < reach) & (other.row != row) and interact(crowd.filters[row], crowd.filters[other.row]):
                    other = seen_aboard(other, ship)
                    sides, is_in_crowd = _sides_held(player, crowd, row, index, other, gap), True
                    is_touching |= sides != 0 and (gap < touch or other.flags & CROSSING != 0)
                    holdup = _with(holdup, other, sides, _creep(player, other, gap)) if sides != 0 else holdup
                entry = other.next_in_bucket
    may_stop = is_touching and _can_stop(player, waypoint) and not _is_committed(player, segment_of(guide, index))
    return holdup if may_stop else Holdup(0, False, holdup.is_near, is_in_crowd, ZERO)


@inline
def _has_given_up(crowd: Crowd, row: int) -> bool:
    """Whether it no longer tries to go round."""
    return crowd.flags[row] & WAITING != 0 or time_held_up(crowd, row) > PATIENCE


@inline
def _can_stop(player: Player, waypoint: Waypoint) -> bool:
    walker = player.walker
    is_swept_along = waypoint.setting == IN_CURRENT and abs(player.velocity.y) > SWEEPING_SPEED
    is_held = walker.on_ground or (walker.in_water and not is_swept_along) or holds_by_sneaking(player)
    is_bouncing = waypoint.maneuver == WALK and not walker.climbing and abs(player.velocity.y) < BOUNCING_SPEED
    return (is_held or is_bouncing or walker.mode == FLYING) and waypoint.setting != IN_HAZARD


@inline
def _with(holdup: Holdup, other: Bystander, sides: int, creep: Vec3) -> Holdup:
    has_arrived = holdup.has_arrived or other.flags & (FOLLOWING | ARRIVED) != FOLLOWING
    return Holdup(holdup.sides | sides, has_arrived, True, True, creep if is_zero(holdup.creep) else holdup.creep)


@inline
def _creep(player: Player, other: Bystander, gap: float) -> Vec3:
    if other.flags & FOLLOWING or not -CONTACT / 3 < gap < CREEPING_GAP:
        return ZERO
    return normalized(horizontal(other.goal - player.position)) * CREEPING_SPEED


@helper
def _sides_held(player: Player, crowd: Crowd, row: int, index: int, other: Bystander, gap: float) -> int:
    guide, position = crowd.guides[crowd.followed[row]], player.position
    has_given_up = _has_given_up(crowd, row)
    waypoint, segment = guide.waypoints[index], segment_of(guide, index)
    if waypoint.setting == ON_LADDER and other.flags & (FOLLOWING | ARRIVED) != FOLLOWING:
        return 0  # it would hang there for ever
    is_its_turn = other.flags & CROSSING != 0
    if gap >= (
        TURN_GAP if is_its_turn and not player.walker.climbing else STAYING_GAP if has_given_up else CREEPING_GAP
    ):
        return 0
    size = max(guide.width, greatest(horizontal(other.bounds.high - other.bounds.low)))
    goal = guide.waypoints[guide.goals[index]].position
    if not within(other.goal - goal, size + SAME_GOAL * (1.0 if other.flags & FOLLOWING else 0.25)):
        return 0
    # One that is much nearer to the goal is beyond a wall.
    remaining = remaining_from(guide, index, position)
    span = max(length(segment.end - segment.start), guide.spacing)
    cost = (waypoint.remaining - guide.waypoints[waypoint.following].remaining) / span
    lead = remaining - other.remaining
    is_ahead = lead > 0.0 or (lead == 0.0 and other.row < row) or not other.flags & FOLLOWING
    if not is_ahead or lead > (2.0 * (size + gap) + 3.0) * max(cost, 1.0):
        return 0
    line, apart = horizontal(segment.end - segment.start), middle(other.bounds) - position
    if has_given_up or is_its_turn or other.remaining < size / 2 or player.walker.hit_wall or is_zero(line):
        return LEFT | RIGHT
    side = LEFT if cross(line, apart).y > 0.0 else RIGHT
    is_safe = shelters(guide, waypoint, position) or (
        waypoint.maneuver == WALK and is_safe_towards(guide, position, _aside(line, side))
    )
    return side if is_safe else LEFT | RIGHT


@inline
def _aside(line: Vec3, held_side: int) -> Vec3:
    """The direction in which it goes round."""
    onward = normalized(line)
    return normalized(onward * SIDESTEP + Vec3(onward.z, 0.0, -onward.x) * (-1.0 if held_side == LEFT else 1.0))


@inline
def _is_committed(player: Player, segment: Segment) -> bool:
    is_drop = segment.maneuver != WALK and segment.end.y < segment.start.y - HEIGHT_SLACK
    if takeoff_of(segment.maneuver) == 0.0 and not (player.walker.on_ground and (is_drop or segment.maneuver == FREE)):
        return False
    direction = normalized(horizontal(segment.end - segment.start))
    progress = dot(player.position + player.velocity * STOPPING_TICKS - segment.start, direction)
    return progress > COMMITTED or not player.walker.on_ground


@helper
def keys_behind(player: Player, guide: Guide, index: int, holdup: Holdup) -> Keys:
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
    is_by_bank = segment.maneuver != WALK and segment.end.y > segment.start.y  # it could not float as high as that
    height = segment.start.y if is_nearer_start or is_by_bank else segment.end.y
    if segment.is_spatial:
        height = math.floor(position.y / HOVERING_STEP + 0.5) * HOVERING_STEP
        height = max(height, min(segment.start.y, segment.end.y))  # the water may end there
    return keys_at_rest(player, player.keys.yaw, height, holdup.creep * (segment.maneuver == WALK))
