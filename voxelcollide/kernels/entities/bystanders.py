"""The walkers that may hold up a follower, in a grid that is made for each step."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.state import Player, set_up
from voxelcollide.kernels.character.tick import begin_tick
from voxelcollide.kernels.core.vector import NOWHERE, Box, Vec3, greatest, grown, horizontal, middle, shifted, union
from voxelcollide.kernels.entities.crowd import bounds_of, entity_layers, has_collider
from voxelcollide.kernels.entities.fields import ATTACHED, FOLLOWING, NONE, PROGRESS_FLAGS, TRIGGER, WALKER, Crowd
from voxelcollide.kernels.entities.past import Past, recall, seen_by
from voxelcollide.kernels.navigation.aboard import (
    NOT_ABOARD,
    Ashore,
    go_aboard,
    go_ashore,
    is_aboard,
    point_ashore,
    pose_as_seen,
)
from voxelcollide.kernels.navigation.following import segment_to_follow
from voxelcollide.kernels.navigation.guide import NO_SEGMENT, remaining_from
from voxelcollide.kernels.runtime import Int32, List, Record, Table, inline, kernel, local, scratch
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, SolidPose, is_ship
from voxelcollide.kernels.scene.ships import own_point

# The gaps between two bodies within which a follower stays stopped behind another, and waits its turn.
STAYING_GAP, TURN_GAP = 0.6, 1.0


class Bystander(NamedTuple):
    """A walker that may hold up a follower."""

    row: int
    flags: int
    bounds: Box
    goal: Vec3  # its own position, if it follows no way
    remaining: float  # of its way
    next_in_bucket: int


class Bystanders(NamedTuple):
    """A grid of them, by the lowest corners of their bounds."""

    buckets: Table[Int32]
    rows: Table[Bystander]
    width: float  # of the widest
    bounds: Box  # of the feet of a follower that one of them could hold up


class _Gathering(Record):
    rows: List[Bystander]


@inline
def begin_follower(player: Player, crowd: Crowd, past: Past, row: int) -> tuple[int, Ashore]:
    """Returns its segment. If its way is a ship's, the player has gone aboard."""
    tuning, layers = crowd.tunings[crowd.profiles[row]], entity_layers(crowd, row)
    begin_tick(player, tuning, layers, crowd.keys[row], crowd.walkers[row], crowd.positions[row], crowd.velocities[row])
    guide, ashore = crowd.guides[crowd.followed[row]], NOT_ABOARD
    if is_aboard(player.scene, guide):
        if not is_ship(player.scene, guide.ship):  # it is gone
            return NO_SEGMENT, ashore
        recall(player, past, crowd, row, tuning.size)
        ashore = go_aboard(player, pose_as_seen(player.scene, seen_by(player), guide.ship))
    return segment_to_follow(guide, player), ashore


@inline
def seen_aboard(other: Bystander, pose: SolidPose) -> Bystander:
    """In the coordinates of a ship, if the pose is of one."""
    if pose.id == NO_SOLID:
        return other
    center = middle(other.bounds)
    bounds = shifted(other.bounds, own_point(pose, center) - center)
    return Bystander(other.row, other.flags, bounds, own_point(pose, other.goal), other.remaining, other.next_in_bucket)


@inline
def grid_cell(coordinate: float, width: float) -> int:
    return math.floor(coordinate * (1.0 / (width + STAYING_GAP)))


@inline
def grid_bucket(x: int, z: int, count: int) -> int:
    """The grid wraps around, so that neighbouring cells never share one."""
    return (x * ((1 << count.bit_length() // 2) + 1) + z) & count - 1


@kernel
def find_bystanders(scene: Scene, crowd: Crowd, past: Past) -> tuple[bytes, bytes, float, Box]:
    """The fields of `Bystanders`."""
    player, found = set_up(local(Player), local(Nearby), scene), local(_Gathering)
    width, size, around = 0.0, 0.0, NOWHERE
    for row in range(crowd.count):
        flags = crowd.flags[row]
        size = max(size, crowd.tunings[crowd.profiles[row]].size if flags & FOLLOWING else 0.0)
        is_passing = flags & (FOLLOWING | PROGRESS_FLAGS) == FOLLOWING
        if flags & (WALKER | TRIGGER | ATTACHED) != WALKER or is_passing or not has_collider(crowd, row):
            continue
        goal, remaining = crowd.positions[row], 0.0
        if flags & FOLLOWING:
            guide = crowd.guides[crowd.followed[row]]
            index, ashore = begin_follower(player, crowd, past, row)
            go_ashore(player, scene, ashore)
            if index == NO_SEGMENT:
                continue
            goal = point_ashore(ashore.pose, guide.waypoints[guide.goals[index]].position)
            remaining = remaining_from(guide, index, player.position)
        bounds = bounds_of(crowd, row)
        width = max(width, greatest(horizontal(bounds.high - bounds.low)))
        around = union(around, bounds)
        found.rows.append(Bystander(row, flags, bounds, goal, remaining, NONE))
    buckets = scratch(Int32, max(4 << len(found.rows).bit_length(), 256) if len(found.rows) > 0 else 0)
    for bucket in range(len(buckets)):
        buckets[bucket] = NONE
    for index in range(len(found.rows)):
        row, flags, bounds, goal, remaining, _ = found.rows[index]
        bucket = grid_bucket(grid_cell(bounds.low.x, width), grid_cell(bounds.low.z, width), len(buckets))
        found.rows[index], buckets[bucket] = Bystander(row, flags, bounds, goal, remaining, buckets[bucket]), index
    return bytes(buckets), bytes(found.rows), width, grown(around, size + TURN_GAP)


@inline
def has_elbow_room(crowd: Crowd, row: int, bystanders: Bystanders) -> bool:
    """Whether no bystander is so near that the follower might have to stop."""
    bounds, width = grown(bounds_of(crowd, row), STAYING_GAP), bystanders.width
    for x in range(grid_cell(bounds.low.x - width, width), grid_cell(bounds.high.x, width) + 1):
        for z in range(grid_cell(bounds.low.z - width, width), grid_cell(bounds.high.z, width) + 1):
            if bystanders.buckets[grid_bucket(x, z, len(bystanders.buckets))] != NONE:
                return False
    return True
