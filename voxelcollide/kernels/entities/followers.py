"""Steering the walkers that follow a way."""

from __future__ import annotations

from voxelcollide.kernels.character.footing import Stance
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.core.rotation import to_local, to_world
from voxelcollide.kernels.core.vector import Box, Vec3, is_zero, touches
from voxelcollide.kernels.entities.bracing import is_taken_in_turns, yielded
from voxelcollide.kernels.entities.bystanders import Bystanders, begin_follower, has_elbow_room
from voxelcollide.kernels.entities.fields import (
    ARRIVED,
    CROSSING,
    FOLLOWING,
    HELD_UP,
    PROGRESS_FLAGS,
    SPRINTS,
    WAITING,
    Crowd,
)
from voxelcollide.kernels.entities.holdups import LEFT, RIGHT, UNHINDERED, find_holdup, keys_behind
from voxelcollide.kernels.entities.past import Past
from voxelcollide.kernels.navigation.aboard import is_aboard, keys_ashore
from voxelcollide.kernels.navigation.following import (
    cruising_keys,
    keys_aboard,
    keys_by_guide,
    may_cruise,
    sheltered_segment,
)
from voxelcollide.kernels.navigation.guide import NO_SEGMENT, Guide, bucket_of, column_at, is_at_goal
from voxelcollide.kernels.navigation.segments import WALK
from voxelcollide.kernels.runtime import Table, helper, inline
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, find_pose
from voxelcollide.kernels.scene.ships import own_point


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
def steer_follower(player: Player, crowd: Crowd, past: Past, row: int, push: Vec3, bystanders: Bystanders) -> int:
    """Push it if that is safe, and set its keys and its flags. Returns its segment, if that may end at its goal."""
    guide, position, walker = crowd.guides[crowd.followed[row]], crowd.positions[row], crowd.walkers[row]
    index, tuning = sheltered_segment(guide, position), crowd.tunings[crowd.profiles[row]]
    is_alone = not touches(bystanders.bounds, Box(position, position))
    if index != NO_SEGMENT and crowd.flags[row] & (SPRINTS | PROGRESS_FLAGS) | guide.ship == 0:
        stance = Stance(position, walker.support, crowd.physics[row].world_mask & tuning.mask)
        if may_cruise(guide, index, player.scene, tuning, walker, stance) and (
            is_alone or has_elbow_room(crowd, row, bystanders)
        ):
            crowd.velocities[row] += push * (walker.on_ground | (guide.waypoints[index].maneuver == WALK))
            crowd.keys[row] = cruising_keys(guide, index, walker, position)
            return NO_SEGMENT
    return _steer_with_care(player, crowd, past, row, push, bystanders, is_alone)


@helper
def _steer_with_care(
    player: Player, crowd: Crowd, past: Past, row: int, push: Vec3, bystanders: Bystanders, is_alone: bool
) -> int:
    guide, flags = crowd.guides[crowd.followed[row]], crowd.flags[row]
    scene = player.scene
    index, ashore = begin_follower(player, crowd, past, row)
    ship = ashore.pose
    is_crossing = index != NO_SEGMENT and is_taken_in_turns(guide.waypoints[index])
    holdup = UNHINDERED
    if not is_alone and index != NO_SEGMENT:
        holdup = find_holdup(player, crowd, row, index, bystanders, ship)
    waits, holds_goal = holdup.sides == LEFT | RIGHT, flags & ARRIVED != 0 and holdup.sides == 0
    if not (is_zero(push) or holds_goal or is_crossing):
        own = to_local(ship.basis, push)
        taken = own if index == NO_SEGMENT else yielded(player, guide, index, own, holdup.sides != 0, waits)
        crowd.velocities[row] += to_world(ship.basis, taken)
        player.velocity += taken / crowd.tick_length
    if holdup.sides == 0 and ship.id != NO_SOLID:
        keys = keys_aboard(guide, player, scene, ashore, index, player.keys.yaw, flags & SPRINTS != 0)
    elif holdup.sides == 0:
        keys = keys_by_guide(guide, player, index, player.keys.yaw, flags & SPRINTS != 0)
    else:
        keys = keys_behind(player, guide, index, holdup)
    crowd.keys[row] = keys_ashore(player, scene, ashore, keys)
    state = WAITING * waits | ARRIVED * (waits and holdup.has_arrived) | CROSSING * (is_crossing and not waits)
    # When the one ahead has gone on, it closes up and tries to go round afresh, or a chase would string out.
    is_released = flags & WAITING != 0 and not holdup.is_near and player.walker.on_ground
    is_released = is_released and index != NO_SEGMENT and not is_at_goal(guide, index, player.position)
    held_up = (flags & HELD_UP) * ((holdup.is_in_crowd or holds_goal) and not is_released)
    held_up = min(held_up + (HELD_UP & -HELD_UP) * (holdup.is_near or holds_goal), HELD_UP)
    crowd.flags[row] = flags & ~PROGRESS_FLAGS | state | held_up
    return index


@inline
def note_arrival(scene: Scene, crowd: Crowd, row: int, index: int) -> None:
    """After its tick. One at its goal is marked as waiting, so that others stop behind it."""
    guide, position = crowd.guides[crowd.followed[row]], crowd.positions[row]
    if is_aboard(scene, guide):
        position = own_point(scene.poses[find_pose(scene.poses, guide.ship)], position)
    if is_at_goal(guide, index, position):
        crowd.flags[row] |= ARRIVED | WAITING
