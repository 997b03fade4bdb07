"""A player who is alone with a ship that does not turn. In the ship's coordinates, nothing moves."""

from __future__ import annotations

from voxelcollide.kernels.character.controls import facing_of, radians
from voxelcollide.kernels.character.footing import Stance
from voxelcollide.kernels.character.plain_tick import (
    ORDINARY_GROUND,
    TICKED,
    Intent,
    carry_out,
    foothold_at,
    intend,
    is_plain,
)
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.core.rotation import IDENTITY, same_basis
from voxelcollide.kernels.core.tolerances import LEG, MAX_COORDINATE, SUPPORT_PROBE, TOUCH, WALL_REACH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Vec3,
    absolute,
    greatest,
    grown,
    is_zero,
    shifted,
    swept,
    touches,
    within,
)
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.movement.riding import NO_CRUSH, Footing, Ride
from voxelcollide.kernels.movement.solid_motion import region_passed
from voxelcollide.kernels.runtime import Table, helper, inline, local
from voxelcollide.kernels.scene.filters import sees_solid
from voxelcollide.kernels.scene.land import touches_unloaded
from voxelcollide.kernels.scene.occupancy import has_blocks_near
from voxelcollide.kernels.scene.records import AIR, NO_SOLID, Scene, SolidPose, Source, find_pose
from voxelcollide.kernels.scene.ships import mask_aboard
from voxelcollide.kernels.scene.window import stack_of

NO_RIDE = Ride(ZERO, NO_CRUSH, True, -1, ZERO, ZERO, ZERO)  # told by its carrier, which no real ride has


@helper
def is_alone_with(scene: Scene, slot: int, region: Box) -> bool:
    """Whether a region of the world has nothing in it but the solid in a slot."""
    if touches_unloaded(scene, region) or has_blocks_near(scene, region):
        return False
    search = local(Search)
    bvh.begin(search, scene.solid_nodes)
    while search.waiting > 0 and len(scene.poses) > 1:
        leaf = bvh.next_in_box(search, scene.solid_nodes, region)
        for item in scene.solid_items.part(leaf.first, leaf.size):
            if item.number != slot and touches(item.bounds, region):
                return False
    return True


@helper
def sail(player: Player, seen: Table[SolidPose], footing: Footing) -> Ride:
    """The ride of a player that keeps its place on its ship, and passes nothing on the way. Otherwise NO_RIDE.

    It takes one step where `ride` may take many, and does not look whether the deck is still there. So it is a rule
    and no shortcut: only what is near may decide that it applies.
    """
    scene, walker = player.scene, player.walker
    is_carried = footing.held_by != NO_SOLID or (footing.is_grounded and footing.support != NO_SOLID)
    ship = footing.held_by if footing.held_by != NO_SOLID else footing.support if is_carried else walker.deck
    slot, index = find_pose(scene.poses, ship), find_pose(seen, ship)
    if slot < 0 or index < 0 or len(scene.solids[slot].blocks) == 0 or walker.crushed:
        return NO_RIDE
    old, new = seen[index], scene.poses[slot]
    carry = new.position - old.position
    is_steady = new.has_moved and new.teleports == old.teleports and same_basis(old.basis, new.basis)
    if not is_steady or is_zero(carry) or not (is_carried or within(carry - footing.drift, TOUCH / 2)):
        return NO_RIDE
    path = grown(swept(shifted(player.body, player.position), carry), SUPPORT_PROBE)
    if not (
        within(carry, LEG)
        and sees_solid(player.own_filter, ship, scene.solids[slot])
        and is_alone_with(scene, slot, path)
    ):
        return NO_RIDE
    for pose in seen:
        other = find_pose(scene.poses, pose.id) if pose.id != ship else -1
        if other >= 0 and touches(region_passed(pose, scene.poses[other]), path):
            return NO_RIDE
    if is_carried:
        return Ride(player.position + carry, NO_CRUSH, True, ship, ZERO, carry + ZERO, ZERO)
    return Ride(player.position + carry, NO_CRUSH, True, NO_SOLID, footing.drift, ZERO, ZERO)


@helper
def tick_plainly_aboard(player: Player) -> bool:
    """The plain tick among the cubes of an unturned ship. Returns whether it could."""
    scene, walker, support = player.scene, player.walker, player.walker.support
    slot = find_pose(scene.poses, support.solid if walker.on_ground else walker.deck)
    if slot < 0 or len(scene.solids[slot].blocks) == 0 or scene.shuns_shortcuts:
        return False
    pose, solid = scene.poses[slot], scene.solids[slot]
    if not (same_basis(pose.basis, IDENTITY) and sees_solid(player.filter, pose.id, solid)):
        return False
    walker.support = Source(support.cell, support.block, NO_SOLID)
    has_ticked = _tick_among(player, slot, solid.blocks[0], player.position - pose.position)
    own = walker.support
    walker.support = Source(own.cell, own.block, NO_SOLID if own.block == AIR else pose.id) if has_ticked else support
    return has_ticked


@inline
def _tick_among(player: Player, slot: int, blocks: Scene, start: Vec3) -> bool:
    tuning, walker, keys = player.tuning, player.walker, player.keys
    mask, intent = mask_aboard(player.filter.layers.world_mask), local(Intent)
    if not is_plain(blocks, tuning, walker, keys, mask) or greatest(absolute(player.position)) > MAX_COORDINATE - LEG:
        return False
    foothold = foothold_at(blocks, Stance(start, walker.support, mask), keys) if walker.on_ground else ORDINARY_GROUND
    intent.facing = facing_of(radians(keys.yaw))
    intend(intent, blocks, tuning, walker, keys, foothold, start, player.velocity)
    reach = tuning.settings.step_height + tuning.settings.snap_down + WALL_REACH
    around = grown(swept(shifted(player.body, player.position), intent.wish), WALL_REACH)
    if not (
        intent.is_plain and is_alone_with(player.scene, slot, Box(around.low - UP * reach, around.high + UP * reach))
    ):
        return False
    intent.stack = stack_of(blocks, intent.window)
    answer, _, velocity = carry_out(intent, blocks, tuning, walker, keys, mask, start)
    if answer == TICKED:
        player.position, player.velocity = player.position + intent.moved, velocity
    return answer == TICKED
