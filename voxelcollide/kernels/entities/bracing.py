"""Which pushes a follower yields to. None takes it where it could come to harm."""

from __future__ import annotations

from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.core.vector import Vec3, dot, horizontal, length, normalized, within
from voxelcollide.kernels.navigation.grip import grip_of
from voxelcollide.kernels.navigation.guide import (
    NO_SEGMENT,
    ON_LAND,
    Guide,
    Waypoint,
    is_sheltered,
    segment_of,
    shelters,
    waypoint_near,
    waypoint_under,
)
from voxelcollide.kernels.navigation.segments import EXPOSED, ON_LADDER, OPEN, TIGHT, WALK, share_of, takeoff_of
from voxelcollide.kernels.runtime import helper, inline

PUSH_LOOK_AHEAD = 0.6  # columns
SAME_LEVEL = 0.65  # blocks up or down
LEEWAY = 0.2  # how far it may be pushed off its line
PUSH_SHARE = 0.5  # of its acceleration


@inline
def is_taken_in_turns(waypoint: Waypoint) -> bool:
    return (waypoint.setting == ON_LADDER) | (takeoff_of(waypoint.maneuver) > 0.0)


@inline
def yielded(player: Player, guide: Guide, index: int, push: Vec3, is_held_up: bool, waits: bool) -> Vec3:
    """The part of a push that it takes."""
    waypoint = guide.waypoints[index]
    # It must have strength left to go on while it keeps to the line, and in water to stop.
    if (player.walker.in_water or not is_held_up) and waypoint.setting != OPEN:
        grip = grip_of(player, player.walker.on_ground)
        most = PUSH_SHARE * grip.acceleration * grip.tick_length * grip.tick_length
        push *= most / length(push) if length(push) > most else 1.0
    if guide.travel == ON_LAND and shelters(guide, waypoint, player.position):
        is_steady = player.walker.on_ground or waypoint.maneuver == WALK
        return push * (is_steady and not is_taken_in_turns(guide.waypoints[waypoint.following]))
    if not is_held_up:  # it is not pushed back, or a weak one could never get past another
        ahead = normalized(horizontal(segment_of(guide, index).end - player.position))
        push -= ahead * min(dot(push, ahead), 0.0)
    return push * _has_room_to_yield(player, guide, index, push, waits)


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
    return (waits or not is_hindered) and is_safe_towards(guide, player.position, normalized(push))


@inline
def _is_near_end(player: Player, guide: Guide, index: int) -> bool:
    return within(segment_of(guide, index).end - player.position, 1.5 * guide.spacing)


@helper
def is_safe_towards(guide: Guide, position: Vec3, direction: Vec3) -> bool:
    """Whether the guide has a place on the same level, a little farther along X, along Z, and along both."""
    reach = PUSH_LOOK_AHEAD * guide.spacing
    step = Vec3(reach * _sign(direction.x), 0.0, reach * _sign(direction.z))
    for axes in (1, 2, 3):
        target = position + Vec3(step.x * (axes & 1), 0.0, step.z * (axes >> 1))
        index = waypoint_under(guide, target)[0]
        if index != NO_SEGMENT and abs(guide.waypoints[index].position.y - position.y) <= SAME_LEVEL:
            place, ahead = guide.waypoints[index], target - position
            is_behind = dot(place.position - position, ahead) < dot(ahead, ahead) / 8  # as a goal on the very brink is
            if not is_sheltered(place) and (place.setting != EXPOSED or is_behind):
                return False
        else:
            index = waypoint_near(guide, target) if guide.travel != ON_LAND else NO_SEGMENT
            if index == NO_SEGMENT or guide.waypoints[index].setting != OPEN:
                return False
    return True


@inline
def _sign(value: float) -> int:
    return (value > 1e-3) - (value < -1e-3)
