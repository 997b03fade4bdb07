"""What moving ground does to a player before it moves itself: solids carry and push it, and conveyors carry it."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.fields import CRAWLING, Walker
from voxelcollide.kernels.character.state import Player, as_support, take_size
from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.vector import ZERO, Vec3, is_zero, normalized
from voxelcollide.kernels.movement.box_path import GROUNDED
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, move
from voxelcollide.kernels.movement.riding import find_motions, leave_unwatched_solids, ride
from voxelcollide.kernels.movement.stride import support_at
from voxelcollide.kernels.runtime import Table, helper, inline
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.records import AIR, NO_SOLID, SolidPose, find_pose, kind_at, surface_velocity_of

# A crushed player ducks only if that puts the crush off by this share of a tick, as it does under a ceiling.
DUCKING_GAIN = 1 / 64


@inline
def follow_ground(player: Player, seen: Table[SolidPose]) -> bool:
    """Returns whether a solid has crushed the player since its last tick."""
    walker, scene = player.walker, player.scene
    ridden = follow_solids(player, seen) if scene.has_moved_solids else ZERO
    if walker.carry_ticks > 0:  # a frame may hold several ticks, all before its steps
        ridden = walker.carried if is_zero(ridden) else ridden
        walker.carry_ticks = walker.carry_ticks - 1 if walker.on_ground else 0
        walker.carried = walker.carried if walker.carry_ticks > 0 else ZERO
    is_crushed = walker.was_crushed
    report_ride(walker, ridden)
    if scene.has_materials and walker.on_ground:
        _follow_conveyor(player)
    return is_crushed


@inline
def report_ride(walker: Walker, ridden: Vec3) -> None:
    walker.ground_velocity, walker.ground_turn = ridden, walker.carried_turn
    walker.carried_turn, walker.was_crushed = ZERO, False


@helper
def follow_solids(player: Player, seen: Table[SolidPose]) -> Vec3:
    """Ride from where the solids were seen. Returns how far its ground went. A turn or a crush awaits its report."""
    walker = player.walker
    is_crushed, ridden = False, ZERO
    if find_motions(player, seen):
        is_crushed, ridden = _ride_or_duck(player)
    if not (is_crushed or walker.crushed):
        player.position, is_crushed = leave_unwatched_solids(player, player.position)
    _arrive(player, player.position)
    walker.was_crushed |= is_crushed
    return ridden


@helper
def _ride_or_duck(player: Player) -> tuple[bool, Vec3]:
    """Take the tallest pose that is not crushed, or else the one that lasts longest."""
    walker = player.walker
    best = ride(player, player.position, walker.support.solid, walker.on_ground)
    for pose in range(walker.pose + 1, CRAWLING + 1):
        if best.crush.start < math.inf:
            take_size(player, pose)
            ducked = ride(player, player.position, walker.support.solid, walker.on_ground)
            if ducked.crush.start > best.crush.start + DUCKING_GAIN:
                best = ducked
                walker.pose = pose
    take_size(player, walker.pose)
    player.position = best.position
    walker.carried_turn = both_turns(walker.carried_turn, best.ground_turn)
    return best.crush.start < math.inf, best.ground_velocity


@helper
def both_turns(first: Vec3, second: Vec3) -> Vec3:
    """Each is a `ground_turn`. They multiply as complex numbers do."""
    if is_zero(first) or is_zero(second):
        return second if is_zero(first) else first
    return normalized(Vec3(first.x * second.z + first.z * second.x, 0.0, first.z * second.z - first.x * second.x))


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
