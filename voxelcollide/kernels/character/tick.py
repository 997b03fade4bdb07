"""The tick itself, in Minecraft's order."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.collision import move_by
from voxelcollide.kernels.character.riding import follow_ground
from voxelcollide.kernels.character.state import (
    CRAWLING,
    CROUCHING,
    STANDING,
    Keys,
    Player,
    Tuning,
    Walker,
    fits,
    take_size,
)
from voxelcollide.kernels.character.surroundings import (
    eyes_are_wet,
    feel_blocks,
    is_on_ladder,
    jump_factor,
    liquid_depth,
    spring_factor,
)
from voxelcollide.kernels.character.travel import SHALLOW_DEPTH, add_lift, keys_are_weak, pull_is_weak, travel
from voxelcollide.kernels.core.arguments import Motion
from voxelcollide.kernels.core.limits import kept_to_speed
from voxelcollide.kernels.core.vector import UP, ZERO, Vec3, dot, grown, horizontal, length, with_y
from voxelcollide.kernels.movement.move import MoveResult, expected_region
from voxelcollide.kernels.runtime import Lazy, float32, helper, inline, local, quick_kernel
from voxelcollide.kernels.scene.filters import NO_IDS, seeing, with_one_way_depth
from voxelcollide.kernels.scene.nearby import (
    FIRST_MARGIN,
    LATER_MARGIN,
    Nearby,
    begin_query,
    gather_unless_crowded,
    upright_box,
)
from voxelcollide.kernels.scene.records import LAVA, WATER, Scene, SolidTree

# Minecraft's figures. Those wrapped in float32 are floats there.
RADIANS_PER_DEGREE = float32(0.017453292)
SINE_STEPS_PER_RADIAN = 10430.378350470453  # its sine is a table of 65,536 steps
KEY_STRENGTH = float32(0.98)
SWIM_STROKE = float32(0.04)
JUMP_COOLDOWN = 10
# Beyond this a float32 yaw grows coarse, so whole turns are taken off first.
LARGEST_YAW = 36_000.0
JUST_JUMPED = 1e-9
NO_KEYS = Keys(0.0, 0.0, 0.0, False, False, False)


@quick_kernel
def tick_one(
    scene: Scene,
    past: SolidTree,
    watched_from: Vec3,
    tuning: Tuning,
    mask: int,
    keys: Keys,
    walker: Walker,
    position: Vec3,
    velocity: Vec3,
) -> tuple[Vec3, Vec3]:
    """Changes the walker, and returns its new position and velocity. It last saw the solids as in `past`."""
    player = local(Player)
    player.probe = local(Nearby)
    player.scene = player.probe.scene = scene
    begin_tick(player, tuning, mask, keys, walker, position, velocity)
    return run_tick(player, past, watched_from)


@quick_kernel
def move_character(
    scene: Scene,
    past: SolidTree,
    watched_from: Vec3,
    tuning: Tuning,
    mask: int,
    walker: Walker,
    position: Vec3,
    motion: Motion,
) -> tuple[Lazy[MoveResult], bytes]:
    """A tick that moves by `motion`, with no keys, gravity or drag. Returns the result and its contacts' rows."""
    player = local(Player)
    player.probe = local(Nearby)
    player.scene = player.probe.scene = scene
    begin_tick(player, tuning, mask, NO_KEYS, walker, position, ZERO)
    is_crushed = follow_ground(player, past, watched_from)
    start = player.position
    _look_around(player, is_crushed)
    player.trusts_support = player.records_contacts = True
    outcome = move_by(player, Vec3(*motion), keeps_tiny_moves=True)
    walker.climbing = is_on_ladder(player)
    walker.in_water = liquid_depth(player, WATER) >= 0.0
    walker.sprinting = False
    _end_tick(player, start, is_crushed)
    result = MoveResult(
        position=player.position,
        motion=outcome.at + ZERO,
        ground_normal=walker.ground_normal,
        on_ground=walker.on_ground,
        hit_wall=walker.hit_wall,
        hit_ceiling=walker.hit_ceiling,
        embedded=player.embedded,
    )
    return result, bytes(player.contacts)


@inline
def begin_tick(
    player: Player, tuning: Tuning, mask: int, keys: Keys, walker: Walker, position: Vec3, velocity: Vec3
) -> None:
    player.tuning, player.keys, player.walker = tuning, keys, walker
    player.position = position
    player.velocity = velocity / tuning.tick_length
    player.thrust = ZERO
    player.settings = tuning.settings
    player.own_filter = seeing(tuning.mask & mask, NO_IDS)
    begin_query(player, position, upright_box(tuning.half_width, tuning.poses[walker.pose].height), player.own_filter)


@helper
def run_tick(player: Player, past: SolidTree, watched_from: Vec3) -> tuple[Vec3, Vec3]:
    walker = player.walker
    is_crushed = follow_ground(player, past, watched_from)
    start = player.position
    _look_around(player, is_crushed)
    is_slow = _is_slow(player)
    _update_sprint(player, is_slow)
    _read_keys(player, is_slow)
    if walker.in_water and player.keys.sneak and not walker.flying:
        _stroke(player, -SWIM_STROKE)
    _come_to_rest(player)
    _jump(player)
    travel(player)
    if not walker.flying and player.tuning.tick_length == 1.0:
        player.velocity = with_y(player.velocity * spring_factor(player, player.velocity.y), player.velocity.y)
    _end_tick(player, start, is_crushed)
    return player.position, kept_to_speed(player.velocity * player.tuning.tick_length) + ZERO


@inline
def _look_around(player: Player, is_crushed: bool) -> None:
    walker = player.walker
    if player.keys.sneak:
        begin_query(player, player.origin, player.body, with_one_way_depth(player.own_filter, -math.inf))
    _gather_ahead(player)
    player.is_pinned = player.trusts_support = (is_crushed or walker.crushed) and not fits(player, walker.pose)
    player.water_depth, player.lava_depth = liquid_depth(player, WATER), liquid_depth(player, LAVA)
    walker.in_water = player.water_depth >= 0.0
    walker.in_lava = player.lava_depth >= 0.0


@inline
def _end_tick(player: Player, start: Vec3, is_crushed: bool) -> None:
    walker = player.walker
    if not walker.flying:
        feel_blocks(player, player.position - start)
    has_room = _update_pose(player)
    walker.crushed = is_crushed or (walker.crushed and not has_room)
    walker.was_sneaking = player.keys.sneak


@inline
def _gather_ahead(player: Player) -> None:
    """Gather once for the whole tick. The keys will about double the velocity before the move, so allow for that."""
    rise = player.tuning.jump_speed if player.keys.jump and player.walker.on_ground else player.velocity.y
    region = expected_region(player, with_y(player.velocity * 2.0, rise) * player.tuning.tick_length)
    # Gathering from solids is slow, and slides among them stray. A sneaking player hardly moves.
    is_wide = len(player.scene.solids) > 0 and not player.keys.sneak
    gather_unless_crowded(player, grown(region, LATER_MARGIN - FIRST_MARGIN) if is_wide else region)


@inline
def _stroke(player: Player, amount: float) -> None:
    add_lift(player, amount)
    player.thrust += UP * amount


@inline
def _is_slow(player: Player) -> bool:
    walker = player.walker
    if walker.flying:
        return False
    is_slow = (walker.was_sneaking or not fits(player, STANDING)) and fits(player, CROUCHING)
    return is_slow or (walker.pose == CRAWLING and not walker.in_water)


@inline
def _update_sprint(player: Player, is_slow: bool) -> None:
    walker, keys = player.walker, player.keys
    if walker.sprinting or (keys.sprint and not is_slow):
        is_wading = walker.in_water and not walker.flying and not eyes_are_wet(player)
        walker.sprinting = keys.forward > 0.0 and not walker.ran_into_wall and not is_wading


@inline
def _come_to_rest(player: Player) -> None:
    across = horizontal(player.velocity)
    up = player.velocity.y
    if 0.0 < dot(across, across) < player.tuning.rest_speed_squared and not keys_are_weak(player):
        across = ZERO
    if 0.0 < abs(up) < player.tuning.rest_speed and not pull_is_weak(player):
        up = 0.0
    player.velocity = with_y(across, up)


@helper
def _table_sine(steps: float) -> float:
    return float32(math.sin((int(steps) & 65535) / SINE_STEPS_PER_RADIAN))


@inline
def _read_keys(player: Player, is_slow: bool) -> None:
    keys = player.keys
    factor = player.tuning.sneak_factor if is_slow else 1.0
    left = float32(float32(float32(keys.left) * KEY_STRENGTH) * factor)
    forward = float32(float32(float32(keys.forward) * KEY_STRENGTH) * factor)
    player.key_strength = KEY_STRENGTH * factor
    heading = Vec3(left, 0.0, forward)
    player.heading = heading / length(heading) if dot(heading, heading) > 1.0 else heading
    yaw = keys.yaw if abs(keys.yaw) <= LARGEST_YAW else keys.yaw % 360.0
    steps = float32(float32(yaw) * RADIANS_PER_DEGREE) * SINE_STEPS_PER_RADIAN
    player.facing = Vec3(-_table_sine(steps), 0.0, _table_sine(steps + 16384.0))


@inline
def _jump(player: Player) -> None:
    walker = player.walker
    walker.jump_cooldown = max(walker.jump_cooldown - 1, 0) if player.keys.jump else 0
    if not player.keys.jump or walker.flying:
        return
    depth = player.lava_depth if walker.in_lava else player.water_depth
    if depth >= 0.0 and (not walker.on_ground or depth > SHALLOW_DEPTH):
        _stroke(player, SWIM_STROKE)
    elif walker.on_ground and walker.jump_cooldown == 0:
        speed = float32(player.tuning.jump_speed * jump_factor(player))
        walker.jump_cooldown = int(JUMP_COOLDOWN / player.tuning.tick_length + 0.5)
        if speed > 0.0:
            boost = player.facing * (player.tuning.sprint_jump_boost if walker.sprinting else 0.0)
            player.velocity = with_y(player.velocity + boost, max(player.velocity.y, speed))
            walker.jump_time = 0.0 if player.tuning.tick_length == 1.0 else JUST_JUMPED


@inline
def _update_pose(player: Player) -> bool:
    """Take the tallest pose that is wanted and fits. With no room for any, keep the old one and return False."""
    for pose in range(CROUCHING if player.keys.sneak and not player.walker.flying else STANDING, CRAWLING + 1):
        if fits(player, pose):
            player.walker.pose = pose
            take_size(player, pose)
            return True
    return False
