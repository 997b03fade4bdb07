"""Following a guide: which of its segments a character is on, and the keys for that."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import NO_KEYS, Keys, Walker
from voxelcollide.kernels.character.footing import ORDINARY_GRIP, Stance, slipperiness_at
from voxelcollide.kernels.character.state import Player, Tuning, set_up, stance_of
from voxelcollide.kernels.character.tick import begin_tick
from voxelcollide.kernels.core.rotation import yaw_along
from voxelcollide.kernels.core.vector import Vec3, cross, dot, horizontal, is_zero, length, normalized, within
from voxelcollide.kernels.navigation.aboard import (
    Ashore,
    allow_for_turn,
    go_aboard,
    is_aboard,
    keys_ashore,
    pose_as_seen,
)
from voxelcollide.kernels.navigation.grip import STILL
from voxelcollide.kernels.navigation.guide import (
    NO_SEGMENT,
    ON_LAND,
    Guide,
    bucket_of,
    column_range,
    is_sheltered,
    segment_at,
    segment_of,
    veered,
    waypoint_under,
)
from voxelcollide.kernels.navigation.segments import (
    ARRIVAL,
    HEIGHT_SLACK,
    JUMP,
    ON_LADDER,
    OPEN,
    WALK,
    Segment,
    distance_to,
    needs_lining_up,
    takeoff_of,
)
from voxelcollide.kernels.navigation.steering import AHEAD, keys_along
from voxelcollide.kernels.runtime import Table, helper, inline, local, quick_kernel
from voxelcollide.kernels.scene.filters import Layers
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import Scene, SolidPose, is_ship

LADDER_SEGMENTS = 64
# A follower prefers a path's own segments within this share of its width, which is too little for a wall to be between.
PREFERENCE = 0.75
# In blocks. In open space the segments lie a brick apart.
SEARCH_RADIUS, SPATIAL_SEARCH_RADIUS = 3.0, 4.5
# Jumps may cross in mid-air. A segment counts as this many ticks of the walker's sideways motion farther away.
DRIFT_TICKS = 2.0
TIGHT_ARRIVAL = 0.04
TIE = 1e-4
MOST_MISALIGNMENT = 0.15
RUN_UP_SPEED = 0.03
CRUISING_SPEED = 0.17  # a profile with a higher `walk_speed` never cruises
MOST_ADVANCES = 4


class _Nearest(NamedTuple):
    segment: int
    distance: float


_NONE_NEAR = _Nearest(NO_SEGMENT, math.inf)


@inline
def _distance(player: Player, segment: Segment) -> float:
    """How far the walker is from the segment, with penalties for a state that no body on it would be in."""
    walker, height = player.walker, player.position.y
    distance, share = distance_to(segment, player, player.position, 0.0)
    is_hanging = walker.climbing and not walker.on_ground
    if is_hanging and segment.setting != ON_LADDER and share < 0.5 and not segment.is_spatial:
        is_sinking = segment.end.y < segment.start.y and takeoff_of(segment.maneuver) == 0.0
        distance += max(segment.start.y - height, 0.0) * (not is_sinking)  # it has yet to get onto the ground there
    if segment.maneuver == WALK:
        return distance + TIE * 10 * is_zero(segment.end - segment.start)  # the one that ends there has a direction
    distance += TIE * 10 * share * is_zero(horizontal(player.velocity))  # one at rest is not in the middle of a jump
    is_between = min(abs(height - segment.start.y), abs(height - segment.end.y)) > HEIGHT_SLACK / 2
    if walker.on_ground and is_between and height < max(segment.start.y, segment.end.y):
        return distance + ARRIVAL  # it stands on something that the segment passes by
    if takeoff_of(segment.maneuver) == 0.0:
        return distance
    across = horizontal(segment.end - segment.start)
    drift = DRIFT_TICKS * abs(cross(across, player.velocity).y) / max(length(across), 1.0)
    if walker.on_ground or share < 0.5:  # on a run-up, and after it, it would have some speed
        drift += DRIFT_TICKS * 2.0 * max(RUN_UP_SPEED - dot(across, player.velocity) / max(length(across), 1.0), 0.0)
    return (
        distance + drift * (share > 0.1) + max(segment.start.y - height, 0.0) * (share < 0.25) * (not walker.on_ground)
    )


@inline
def _misalignment(player: Player, segment: Segment) -> float:
    """A walker's velocity tells which segment it has been on, so that it keeps to that where another crosses it."""
    across, velocity = horizontal(segment.end - segment.start), horizontal(player.velocity)
    squared = dot(across, across)
    if squared < STILL:
        return min(length(velocity), MOST_MISALIGNMENT)
    return min(DRIFT_TICKS * length(velocity - across * (max(dot(velocity, across), 0.0) / squared)), MOST_MISALIGNMENT)


@inline
def _better(guide: Guide, player: Player, index: int, best: _Nearest) -> _Nearest:
    """The nearer segment, or else the one that is nearer to the goal."""
    segment, height = segment_of(guide, index), player.position.y
    if min(segment.start.y, segment.end.y) - height > best.distance + 1.0:
        return best
    if segment.maneuver == WALK and height - max(segment.start.y, segment.end.y) > best.distance + 1.0:
        return best
    distance = _distance(player, segment) + _misalignment(player, segment)
    is_better = index < best.segment if abs(distance - best.distance) < TIE else distance < best.distance
    return _Nearest(index, distance) if is_better else best


@inline
def _advanced(guide: Guide, player: Player, index: int) -> int:
    """A walker that has come to the end of a segment takes the next. It never takes one that only crosses its own."""
    for _ in range(MOST_ADVANCES):
        following = guide.waypoints[index].following
        segment = segment_of(guide, following)
        arrival = ARRIVAL * (1.5 if segment.is_spatial else guide.spacing)
        if following == guide.goals[index] or not within(segment.start - player.position, 2.0):
            break
        can_line_up = not (player.walker.hit_wall or player.walker.climbing)
        is_tight = needs_lining_up(segment.setting, segment.maneuver) and can_line_up
        if _distance(player, segment) > (TIGHT_ARRIVAL if is_tight else arrival):
            break
        index = following
    return index


@helper
def _best_within(guide: Guide, player: Player, radius: float, end: int) -> _Nearest:
    """The best of the segments that are numbered below `end`."""
    best = _NONE_NEAR
    first_x, end_x = column_range(guide, player.position.x, radius)
    first_z, end_z = column_range(guide, player.position.z, radius)
    for x in range(first_x, end_x):
        for z in range(first_z, end_z):
            entry = guide.buckets[bucket_of(guide, x, z)]
            while entry != NO_SEGMENT:
                index = segment_at(guide, entry)
                if index < end and index != best.segment:
                    best = _better(guide, player, index, best)
                entry = guide.next_entries[entry]
    return best


@helper
def _nearest_segment(guide: Guide, player: Player) -> int:
    """A walker heads for a path from any distance, and for a flow field from nearby."""
    if guide.preferred > 0:
        best = _best_within(guide, player, guide.spacing / 2, guide.preferred)
        if best.distance < PREFERENCE * max(guide.width, guide.spacing / 2) + MOST_MISALIGNMENT / 2:
            return best.segment
    best = _best_within(guide, player, guide.spacing / 2, len(guide.waypoints))
    if best.distance <= guide.spacing:
        return best.segment
    radius = SEARCH_RADIUS if guide.travel == ON_LAND else SPATIAL_SEARCH_RADIUS
    best = _best_within(guide, player, radius, len(guide.waypoints))
    if best.distance <= radius:
        return best.segment
    best = _NONE_NEAR
    for index in range(guide.preferred):
        best = _better(guide, player, index, best)
    return best.segment


@inline
def sheltered_segment(guide: Guide, position: Vec3) -> int:
    """On sheltered ground a field is read by the column, which is far quicker than finding the nearest segment."""
    if guide.preferred > 0 or guide.travel != ON_LAND:
        return NO_SEGMENT
    index, is_passed = waypoint_under(guide, position)
    return index if index != NO_SEGMENT and not is_passed and is_sheltered(guide.waypoints[index]) else NO_SEGMENT


@inline
def may_cruise(guide: Guide, index: int, scene: Scene, tuning: Tuning, walker: Walker, stance: Stance) -> bool:
    """Whether it can just face the way and go: nothing around needs care, and it could stop at once."""
    waypoint = guide.waypoints[index]
    is_safe = is_sheltered(waypoint) & is_sheltered(guide.waypoints[waypoint.following]) & (guide.preferred == 0)
    is_unhindered = not (walker.in_water | walker.in_lava | walker.climbing | walker.sprinting)
    is_unhindered &= (not walker.hit_wall) | (waypoint.maneuver == JUMP)
    is_ordinary = (walker.mode | walker.potions | walker.gear == 0) & (tuning.walk_speed <= CRUISING_SPEED)
    if not (is_safe & is_unhindered & is_ordinary & (guide.travel == ON_LAND)):
        return False
    return not (scene.has_slipperiness and walker.on_ground) or slipperiness_at(scene, stance) <= ORDINARY_GRIP


@inline
def cruising_keys(guide: Guide, index: int, walker: Walker, position: Vec3) -> Keys:
    waypoint = guide.waypoints[index]
    end = guide.waypoints[waypoint.following].position
    ahead = veered(end - (waypoint.position if waypoint.setting == OPEN else position), waypoint.veer)
    jump = (waypoint.maneuver == JUMP) & walker.on_ground & (end.y - position.y > HEIGHT_SLACK) & within(ahead, 1.3)
    return Keys(1.0, 0.0, yaw_along(ahead), jump, False, False, 0.0, False)


@inline
def segment_to_follow(guide: Guide, player: Player) -> int:
    index = sheltered_segment(guide, player.position)
    if index != NO_SEGMENT:
        return index
    index = _nearest_segment(guide, player)
    return _advanced(guide, player, index) if index != NO_SEGMENT else NO_SEGMENT


@inline
def keys_by_guide(guide: Guide, player: Player, index: int, yaw: float, sprints: bool) -> Keys:
    """With no segment to follow, it only keeps afloat, and faces `yaw`."""
    if index == NO_SEGMENT:
        return Keys(0.0, 0.0, yaw, player.walker.in_water and guide.travel == ON_LAND, False, False, 0.0, False)
    cruises = not sprints and may_cruise(guide, index, player.scene, player.tuning, player.walker, stance_of(player))
    if cruises and index == sheltered_segment(guide, player.position):
        return cruising_keys(guide, index, player.walker, player.position)
    segment = segment_of(guide, index)
    if segment.setting == OPEN and guide.preferred == 0 and segment.maneuver == WALK and not segment.is_spatial:
        segment = _from_where_it_is(guide, player, index)
    return keys_along(player, segment, _facing_from(guide, index) if _is_upright(segment) else AHEAD, sprints)


@helper
def keys_aboard(
    guide: Guide, player: Player, scene: Scene, ashore: Ashore, index: int, yaw: float, sprints: bool
) -> Keys:
    """`keys_by_guide` for a player that has gone aboard."""
    if allow_for_turn(player, scene, ashore, guide, index):
        return keys_along(player, segment_of(guide, index), AHEAD, False)
    return keys_by_guide(guide, player, index, yaw, sprints)


@inline
def _from_where_it_is(guide: Guide, player: Player, index: int) -> Segment:
    """In the open, a follower need not first get onto the line."""
    segment, waypoint, position = segment_of(guide, index), guide.waypoints[index], player.position
    is_last = waypoint.following == guide.goals[index]
    end = segment.end if is_last else position + veered(segment.end - segment.start, waypoint.veer)
    is_near = within(horizontal(position - segment.start), guide.spacing * (2.0 if is_last else 0.5))
    if not is_near or player.walker.hit_wall or within(end - position, ARRIVAL):
        return segment
    return Segment(position, end, WALK, segment.runout, OPEN, False)


@inline
def _is_upright(segment: Segment) -> bool:
    return within(horizontal(segment.end - segment.start), STILL)


@helper
def _facing_from(guide: Guide, index: int) -> Vec3:
    """The direction of the first segment that has one. On a ladder, that is the way off it."""
    for _ in range(LADDER_SEGMENTS):
        segment = segment_of(guide, index)
        if not _is_upright(segment):
            return normalized(horizontal(segment.end - segment.start))
        index = guide.waypoints[index].following
    return AHEAD


@quick_kernel
def steer_one(
    guide: Guide,
    scene: Scene,
    seen: Table[SolidPose],
    tuning: Tuning,
    layers: Layers,
    walker: Walker,
    position: Vec3,
    velocity: Vec3,
    sprints: bool,
) -> Keys:
    player = set_up(local(Player), local(Nearby), scene)
    begin_tick(player, tuning, layers, NO_KEYS, walker, position, velocity)
    if not is_aboard(scene, guide):
        return keys_by_guide(guide, player, segment_to_follow(guide, player), 0.0, sprints)
    if not is_ship(scene, guide.ship):  # it is gone
        return keys_by_guide(guide, player, NO_SEGMENT, 0.0, sprints)
    ashore = go_aboard(player, pose_as_seen(scene, seen, guide.ship))
    index = segment_to_follow(guide, player)
    return keys_ashore(player, scene, ashore, keys_aboard(guide, player, scene, ashore, index, 0.0, sprints))
