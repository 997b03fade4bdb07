"""The tick itself, in Minecraft's order."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.collision import move_by
from voxelcollide.kernels.character.controls import held_keys, read_keys, update_sprint, was_held
from voxelcollide.kernels.character.effects import has_gear
from voxelcollide.kernels.character.fields import (
    CRAWLING,
    CROUCHING,
    FLYING,
    GLIDING,
    LEATHER_BOOTS,
    NO_KEYS,
    ON_FOOT,
    ROCKET,
    SNEAK_KEY,
    STANDING,
    SWIMMING,
    Keys,
    Walker,
)
from voxelcollide.kernels.character.inside_blocks import feel_blocks
from voxelcollide.kernels.character.plain_tick import tick_plainly
from voxelcollide.kernels.character.pressing import effort_of_keys, press
from voxelcollide.kernels.character.push_out import push_out
from voxelcollide.kernels.character.riding import follow_ground
from voxelcollide.kernels.character.sailing import tick_plainly_aboard
from voxelcollide.kernels.character.state import Player, RideTime, Tuning, cling_to, fits, set_up, take_size, waits
from voxelcollide.kernels.character.surroundings import (
    body_may_feel,
    enter_liquid,
    eyes_are_wet,
    is_on_ladder,
    ladder_owner,
)
from voxelcollide.kernels.character.travel.gliding import fire_rocket
from voxelcollide.kernels.character.travel.modes import travel
from voxelcollide.kernels.character.travel.swimming import update_swimming
from voxelcollide.kernels.core.limits import kept_to_speed
from voxelcollide.kernels.core.tolerances import LEG
from voxelcollide.kernels.core.vector import ZERO, Vec3, grown, horizontal, with_y, within
from voxelcollide.kernels.movement.cube_path import is_among_cubes
from voxelcollide.kernels.movement.move import MoveResult, expected_region
from voxelcollide.kernels.movement.riding import watch
from voxelcollide.kernels.runtime import Table, helper, inline, local
from voxelcollide.kernels.scene.blocks import LAVA, WATER
from voxelcollide.kernels.scene.filters import (
    FIRM_POWDER,
    NO_IDS,
    OUTSIDER,
    PACKED_POWDER,
    SOFT_POWDER,
    Layers,
    meeting,
    with_one_way_depth,
    with_powder,
)
from voxelcollide.kernels.scene.gathering import FIRST_MARGIN, LATER_MARGIN, gather_unless_crowded, postpone_gather
from voxelcollide.kernels.scene.nearby import Nearby, begin_query, upright_box
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, SolidPose

# After a longer fall, powder snow stops a player.
POWDER_FALL = 2.5


@inline
def tick_one(
    scene: Scene,
    seen: Table[SolidPose],
    tuning: Tuning,
    layers: Layers,
    keys: Keys,
    walker: Walker,
    position: Vec3,
    velocity: Vec3,
    time: RideTime,
) -> tuple[Vec3, Vec3, bytes]:
    """Changes the walker. Returns its new position and velocity, and the rows of what it has now seen."""
    player = set_up(local(Player), local(Nearby), scene)
    if not waits(scene, tuning, walker, position):
        begin_tick(player, tuning, layers, keys, walker, position, velocity)
        player.ride_ticks, player.earlier_ticks = float(time.ticks), float(time.earlier_ticks)
        position, velocity = run_tick(player, seen)
    watch(player, position, tuning.size)
    return position, velocity, bytes(player.seen)


@helper
def move_character(
    scene: Scene,
    seen: Table[SolidPose],
    tuning: Tuning,
    layers: Layers,
    walker: Walker,
    position: Vec3,
    motion: Vec3,
) -> tuple[MoveResult, bytes, bytes]:
    """A tick that moves by `motion`, with no keys, gravity or drag. Returns it, its contacts and what it saw."""
    player = set_up(local(Player), local(Nearby), scene)
    begin_tick(player, tuning, layers, NO_KEYS, walker, position, ZERO)
    moved = ZERO if waits(scene, tuning, walker, position) else _move_without_keys(player, seen, motion)
    result = MoveResult(
        position=player.position,
        motion=moved,
        ground_normal=walker.ground_normal,
        on_ground=walker.on_ground,
        hit_wall=walker.hit_wall,
        hit_ceiling=walker.hit_ceiling,
        embedded=player.embedded,
        hit_unloaded=walker.hit_unloaded,
    )
    watch(player, player.position, tuning.size)
    return result, bytes(player.contacts), bytes(player.seen)


@inline
def _move_without_keys(player: Player, seen: Table[SolidPose], motion: Vec3) -> Vec3:
    walker = player.walker
    is_crushed = follow_ground(player, seen)
    start = player.position
    _look_around(player, is_crushed)
    player.trusts_support = player.records_contacts = True
    outcome = move_by(player, motion, keeps_tiny_moves=True)
    press(player, horizontal(motion))
    walker.climbing = is_on_ladder(player)
    walker.in_water = enter_liquid(player, WATER) >= 0.0
    walker.sprinting = False
    if walker.mode != FLYING:
        walker.mode = ON_FOOT
        feel_blocks(player, player.position - start)
    _end_tick(player, is_crushed)
    return outcome.at + ZERO


@inline
def begin_tick(
    player: Player, tuning: Tuning, layers: Layers, keys: Keys, walker: Walker, position: Vec3, velocity: Vec3
) -> None:
    player.tuning, player.keys, player.walker = tuning, keys, walker
    player.position = position
    player.velocity = velocity if tuning.tick_length == 1.0 else velocity / tuning.tick_length
    player.thrust, player.ride_ticks, player.earlier_ticks = ZERO, 1.0, 0.0
    player.settings = tuning.settings
    player.has_felt_bubbles = player.stays_in_blocks = False
    powder = FIRM_POWDER if has_gear(walker, LEATHER_BOOTS) else SOFT_POWDER
    powder = PACKED_POWDER if walker.fall_distance > POWDER_FALL else powder
    mask = layers.mask & tuning.mask if layers.layer == OUTSIDER else layers.mask
    own_filter = with_powder(meeting(Layers(layers.layer, mask, layers.world_mask & tuning.mask), NO_IDS), powder)
    player.own_filter = own_filter
    begin_query(player, position, upright_box(tuning.half_width, tuning.poses[walker.pose].height), own_filter)


@helper
def run_tick(player: Player, seen: Table[SolidPose]) -> tuple[Vec3, Vec3]:
    """Returns the new position and velocity."""
    is_crushed = follow_ground(player, seen)
    if is_crushed or not (tick_plainly(player) or (player.scene.has_ships and tick_plainly_aboard(player))):
        _tick_in_general(player, is_crushed)
    return player.position, kept_to_speed(player.velocity * player.tuning.tick_length) + ZERO


@helper
def _tick_in_general(player: Player, is_crushed: bool) -> None:
    walker = player.walker
    _look_around(player, is_crushed)
    if walker.mode != FLYING:
        update_swimming(player)
    can_stand = fits(player, STANDING)
    is_slow = _is_slow(player, can_stand)
    if not can_stand:
        push_out(player)
    player.stays_in_blocks = True
    update_sprint(player, is_slow)
    read_keys(player, is_slow)
    travel(player)
    press(player, effort_of_keys(player))
    _end_tick(player, is_crushed)
    if walker.mode == GLIDING and has_gear(walker, ROCKET):
        fire_rocket(player)


@inline
def _look_around(player: Player, is_crushed: bool) -> None:
    walker = player.walker
    if player.keys.sneak:
        begin_query(player, player.origin, player.body, with_one_way_depth(player.own_filter, -math.inf))
    _gather_ahead(player)
    player.is_pinned = player.trusts_support = (is_crushed or walker.crushed) and not fits(player, walker.pose)
    player.water_depth = player.lava_depth = -1.0
    if body_may_feel(player):
        before = player.velocity
        player.water_depth = enter_liquid(player, WATER)
        if player.scene.has_lava:
            player.lava_depth = enter_liquid(player, LAVA)
        player.thrust = player.velocity - before
    walker.in_water = player.water_depth >= 0.0
    walker.in_lava = player.lava_depth >= 0.0
    player.is_submerged = walker.eyes_in_water
    walker.eyes_in_water = walker.in_water and eyes_are_wet(player)


@inline
def _end_tick(player: Player, is_crushed: bool) -> None:
    walker = player.walker
    has_room = _update_pose(player)
    walker.crushed = is_crushed or (walker.crushed and not has_room)
    walker.held = held_keys(player.keys)
    if walker.climbing and (walker.deck != NO_SOLID or len(player.scene.poses) > 0):
        cling_to(walker, max(ladder_owner(player), NO_SOLID))


@inline
def _gather_ahead(player: Player) -> None:
    """Gather once for the whole tick. The keys will about double the velocity before the move, so allow for that."""
    rise = player.tuning.jump_speed if player.keys.jump and player.walker.on_ground else player.velocity.y
    wish = with_y(player.velocity * 2.0, rise) * player.tuning.tick_length
    region = expected_region(player, wish, player.scene.has_triangles)
    # Gathering from solids is slow, and slides among triangles stray. A sneaking player hardly moves.
    # Among triangles, what is listed decides which path a move tries first, so there no distant solid may decide this.
    is_wide = (player.scene.has_triangles or len(player.scene.solids) > 0) and not player.keys.sneak
    wanted = grown(region, LATER_MARGIN - FIRST_MARGIN) if is_wide else region
    if is_among_cubes(player, wish if within(wish, LEG) else ZERO):
        postpone_gather(player, wanted)
    else:
        gather_unless_crowded(player, wanted)


@inline
def _is_slow(player: Player, can_stand: bool) -> bool:
    walker = player.walker
    if walker.mode != ON_FOOT or player.tuning.mob:
        return False
    is_slow = (was_held(walker, SNEAK_KEY) or not can_stand) and fits(player, CROUCHING)
    return is_slow or (walker.pose == CRAWLING and not walker.in_water)


@inline
def _update_pose(player: Player) -> bool:
    """Take the tallest pose that is wanted and fits. With no room for any, keep the old one and return False."""
    mode = player.walker.mode
    wanted = CROUCHING if player.keys.sneak and mode == ON_FOOT and not player.tuning.mob else STANDING
    for pose in range(CRAWLING if mode & (SWIMMING | GLIDING) else wanted, CRAWLING + 1):
        if fits(player, pose):
            player.walker.pose = pose
            take_size(player, pose)
            return True
    return False
