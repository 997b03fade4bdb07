"""A way that was found among a ship's own blocks moves with the ship. Its follower is steered in those coordinates."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.character.fields import Keys
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.core.rotation import IDENTITY, to_local, to_world
from voxelcollide.kernels.core.vector import NOWHERE, ZERO, Vec3, horizontal, is_zero
from voxelcollide.kernels.navigation.grip import yaw_of
from voxelcollide.kernels.navigation.guide import Guide
from voxelcollide.kernels.runtime import Table, helper, inline
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.nearby_ships import filter_aboard
from voxelcollide.kernels.scene.records import NO_SOLID, NO_SOURCE, Scene, SolidPose, Source, blocks_in, find_pose
from voxelcollide.kernels.scene.ships import own_point


class Ashore(NamedTuple):
    """What `go_aboard` has set aside."""

    pose: SolidPose
    support: Source


NOT_ABOARD = Ashore(SolidPose(NO_SOLID, ZERO, IDENTITY, False, 0, NOWHERE), NO_SOURCE)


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
    walker, support = player.walker, player.walker.support
    walker.support = Source(support.cell, support.block, NO_SOLID) if support.solid == pose.id else NO_SOURCE
    player.scene = player.probe.scene = blocks_in(player.scene, pose.id)
    player.position = own_point(pose, player.position)
    player.velocity = to_local(pose.basis, player.velocity)
    player.keys = _turned(player.keys, -_heading_of(pose))
    player.own_filter = filter_aboard(player.own_filter, player.own_filter.one_way_depth)
    begin_query(player, player.position, player.body, player.own_filter)
    return Ashore(pose, support)


@inline
def go_ashore(player: Player, scene: Scene, ashore: Ashore) -> None:
    if ashore.pose.id != NO_SOLID:
        player.scene = player.probe.scene = scene
        player.walker.support = ashore.support


@inline
def _heading_of(pose: SolidPose) -> float:
    """As a yaw. One that stands on end has none."""
    return 0.0 if is_zero(horizontal(pose.basis.z)) else yaw_of(pose.basis.z)


@inline
def _turned(keys: Keys, degrees: float) -> Keys:
    return Keys(
        keys.forward, keys.left, keys.yaw + degrees, keys.jump, keys.sprint, keys.sneak, keys.pitch, keys.use_item
    )


@inline
def keys_ashore(pose: SolidPose, keys: Keys) -> Keys:
    return keys if pose.id == NO_SOLID else _turned(keys, _heading_of(pose))


@inline
def point_ashore(pose: SolidPose, point: Vec3) -> Vec3:
    return point if pose.id == NO_SOLID else pose.position + to_world(pose.basis, point)
