"""What moving ground does to a player before it moves itself: solids carry and push it, and conveyors carry it."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.state import CRAWLING, Player, as_support, take_size
from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.vector import ZERO, Vec3, is_zero
from voxelcollide.kernels.movement.box_path import GROUNDED
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, move
from voxelcollide.kernels.movement.riding import find_motions, leave_unwatched_solids, ride
from voxelcollide.kernels.movement.stride import support_at
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.records import (
    AIR,
    NO_SOLID,
    SolidTree,
    find_pose,
    kind_at,
    surface_velocity_of,
)

# A crushed player ducks only if that puts the crush off by this share of a tick, as it does under a ceiling.
DUCKING_GAIN = 1 / 64


@inline
def follow_ground(player: Player, past: SolidTree, watched_from: Vec3) -> bool:
    """Returns whether a solid has crushed the player in this tick."""
    walker, scene = player.walker, player.scene
    walker.ground_velocity = walker.ground_turn = ZERO
    is_crushed = scene.has_moved_solids and _follow_solids(player, past, watched_from)
    if scene.has_materials and walker.on_ground:
        _follow_conveyor(player)
    return is_crushed


@helper
def _follow_solids(player: Player, past: SolidTree, watched_from: Vec3) -> bool:
    walker = player.walker
    is_crushed = find_motions(player, past, watched_from, player.tuning.size) and _ride_or_duck(player)
    if not (is_crushed or walker.crushed):
        player.position, is_crushed = leave_unwatched_solids(player, player.position)
    _arrive(player, player.position)
    return is_crushed


@helper
def _ride_or_duck(player: Player) -> bool:
    """Take the tallest pose that is not crushed, or else the one that lasts longest."""
    walker = player.walker
    best = ride(player, player.position, walker.support.solid, walker.on_ground)
    for pose in range(walker.pose + 1, CRAWLING + 1):
        if best.crushed_at < math.inf:
            take_size(player, pose)
            ducked = ride(player, player.position, walker.support.solid, walker.on_ground)
            if ducked.crushed_at > best.crushed_at + DUCKING_GAIN:
                best = ducked
                walker.pose = pose
    take_size(player, walker.pose)
    turn = best.ground_turn
    player.position = best.position
    walker.ground_velocity = best.ground_velocity + ZERO
    walker.ground_turn = (
        Vec3(turn.z.x - turn.x.z, 0.0, turn.x.x + turn.z.z) if turn.z.x != turn.x.z or turn.z.z < 0.0 else ZERO
    )
    return best.crushed_at < math.inf


@helper
def _follow_conveyor(player: Player) -> None:
    walker, scene = player.walker, player.scene
    support = walker.support
    if support.block == AIR and support.solid == NO_SOLID:  # its position was set
        support = as_support(support_at(player, ZERO).source)
        _arrive(player, player.position)
        slot = find_pose(scene.poses, support.solid)
        if slot >= 0 and len(scene.solids[slot].material) > 0:
            walker.support = support
    velocity = kind_at(scene, support.cell).surface_velocity if support.block != AIR else ZERO
    slot = find_pose(scene.poses, support.solid)
    if slot >= 0:
        velocity = surface_velocity_of(scene, slot)
    if not is_zero(velocity):
        velocity *= player.tuning.tick_length
        walker.ground_velocity += velocity
        _arrive(player, player.position + move(player, velocity, MoveRules(GROUNDED, UNGUARDED))[0].at)


@inline
def _arrive(player: Player, position: Vec3) -> None:
    player.position = kept_in_world(position)
    begin_query(player, player.position, player.body, player.own_filter)
