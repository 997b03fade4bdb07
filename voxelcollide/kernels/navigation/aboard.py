"""A way that was found among a ship's own blocks moves with the ship. Its follower is steered in those coordinates."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.character.fields import Keys
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.core.rotation import IDENTITY, keeps_boxes_aligned, to_local, to_world, yaw_along
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import NOWHERE, ZERO, Box, Vec3, horizontal, is_zero, length, normalized, with_y
from voxelcollide.kernels.navigation.guide import NO_SEGMENT, Guide, segment_of
from voxelcollide.kernels.navigation.segments import WALK, share_of
from voxelcollide.kernels.runtime import Table, helper, inline
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.filters import NO_IDS, QueryFilter, seeing
from voxelcollide.kernels.scene.nearby import Nearby, begin_query
from voxelcollide.kernels.scene.nearby_ships import filter_aboard
from voxelcollide.kernels.scene.records import NO_SOLID, NO_SOURCE, Scene, SolidPose, Source, blocks_in, find_pose
from voxelcollide.kernels.scene.separating_axes import overlap_at
from voxelcollide.kernels.scene.ships import own_point

LOOK_AHEAD = 0.75
SHIFTS = 16  # how many sideways shifts of the line are tried to either side


class Ashore(NamedTuple):
    """What `go_aboard` has set aside."""

    pose: SolidPose
    support: Source
    own_filter: QueryFilter


NOT_ABOARD = Ashore(SolidPose(NO_SOLID, ZERO, IDENTITY, False, 0, NOWHERE), NO_SOURCE, seeing(0, NO_IDS))


@inline
def is_aboard(scene: Scene, guide: Guide) -> bool:
    """Whether the guide is in other coordinates than the scene. Among the ship's own blocks it is not."""
    return guide.ship != NO_SOLID and not scene.is_of_ship


@helper
def pose_as_seen(scene: Scene, seen: Table[SolidPose], ship: int) -> SolidPose:
    """Where the ship was when a walker last moved, which has yet to ride from there. It must be in the scene."""
    pose, index = scene.poses[find_pose(scene.poses, ship)], find_pose(seen, ship)
    return seen[index] if index >= 0 and seen[index].teleports == pose.teleports else pose


@helper
def go_aboard(player: Player, pose: SolidPose) -> Ashore:
    """Put a player that has begun its tick into the ship's blocks. `go_ashore` must follow."""
    walker, support, own_filter = player.walker, player.walker.support, player.own_filter
    walker.support = Source(support.cell, support.block, NO_SOLID) if support.solid == pose.id else NO_SOURCE
    player.scene = player.probe.scene = blocks_in(player.scene, pose.id)
    player.position = own_point(pose, player.position)
    player.velocity = to_local(pose.basis, player.velocity)
    player.keys = _turned(player.keys, -yaw_along(pose.basis.z))
    player.own_filter = filter_aboard(player.own_filter, player.own_filter.one_way_depth)
    begin_query(player, player.position, player.body, player.own_filter)
    return Ashore(pose, support, own_filter)


@inline
def go_ashore(player: Player, scene: Scene, ashore: Ashore) -> None:
    if ashore.pose.id != NO_SOLID:
        player.scene = player.probe.scene = scene
        player.walker.support = ashore.support


@inline
def _turned(keys: Keys, degrees: float) -> Keys:
    return Keys(
        keys.forward, keys.left, keys.yaw + degrees, keys.jump, keys.sprint, keys.sneak, keys.pitch, keys.use_item
    )


@inline
def keys_ashore(player: Player, scene: Scene, ashore: Ashore, keys: Keys) -> Keys:
    """`go_ashore`, with the keys that were found aboard."""
    go_ashore(player, scene, ashore)
    return keys if ashore.pose.id == NO_SOLID else _turned(keys, yaw_along(ashore.pose.basis.z))


@helper
def allow_for_turn(player: Player, scene: Scene, ashore: Ashore, guide: Guide, index: int) -> bool:
    """On a turned ship the body is wider than its way was made for. Where it would catch, the line is moved aside.

    Returns whether the line was moved. The follower must then keep to it.
    """
    if index == NO_SEGMENT or keeps_boxes_aligned(ashore.pose.basis):
        return False
    segment, near, pose = segment_of(guide, index), player.probe, scene.poses[find_pose(scene.poses, ashore.pose.id)]
    line = horizontal(segment.end - segment.start)
    if segment.maneuver != WALK or is_zero(line):
        return False
    start = with_y(segment.start + line * share_of(line, player.position - segment.start), player.position.y)
    ahead = to_world(
        pose.basis, normalized(line) * min(LOOK_AHEAD, length(horizontal(segment.end - start)) + segment.runout)
    )
    right, near.scene = normalized(Vec3(-line.z, 0.0, line.x)), scene
    body = Box(with_y(player.body.low, min(player.settings.step_height, player.body.high.y / 2)), player.body.high)
    begin_query(near, point_ashore(pose, start), body, ashore.own_filter)
    shift = right * _shift_to_pass(near, to_world(pose.basis, right), ahead)
    near.scene, player.position = player.scene, player.position - shift
    begin_query(player, player.position, player.body, player.own_filter)
    return not is_zero(shift)


@helper
def _shift_to_pass(near: Nearby, right: Vec3, ahead: Vec3) -> float:
    """The least shift to either side from which the body can go ahead, or at least some of the way; else 0."""
    for parts in (1, 3, 9):
        for attempt in range(2 * SHIFTS):
            shift = (attempt + 1) // 2 * (1 - attempt % 2 * 2) * near.body.high.x / 2 / SHIFTS
            if (
                overlap_at(near, right * shift) <= OVERLAP
                and cast(near, right * shift, ahead / parts, KEEP_SKIN).obstacle < 0
            ):
                return shift
    return 0.0


@inline
def point_ashore(pose: SolidPose, point: Vec3) -> Vec3:
    return point if pose.id == NO_SOLID else pose.position + to_world(pose.basis, point)
