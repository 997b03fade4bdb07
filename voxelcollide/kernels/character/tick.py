"""The tick itself, in Minecraft's order."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.riding import follow_solids, watch_solids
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
    BOUNCE_DEPTH,
    eyes_are_wet,
    feel_blocks,
    jump_factor,
    kind_below,
    liquid_depth,
)
from voxelcollide.kernels.character.travel import SHALLOW_DEPTH, add_lift, travel
from voxelcollide.kernels.core.limits import kept_to_speed
from voxelcollide.kernels.core.vector import ZERO, Vec3, dot, horizontal, length, with_y
from voxelcollide.kernels.movement.move import expected_region
from voxelcollide.kernels.runtime import float32, helper, inline, local, quick_kernel
from voxelcollide.kernels.scene.nearby import (
    EVERYTHING,
    Nearby,
    begin_query,
    gather_unless_crowded,
    upright_box,
    with_platform_level,
)
from voxelcollide.kernels.scene.records import LAVA, WATER, Scene

# Minecraft's figures. Those wrapped in float32 are floats there.
RADIANS_PER_DEGREE = float32(0.017453292)
SINE_STEPS_PER_RADIAN = 10430.378350470453  # its sine is a table of 65,536 steps
KEY_STRENGTH = float32(0.98)
SWIM_STROKE = float32(0.04)
REST_SPEED, REST_SPEED_SQUARED = 0.003, 9e-6
JUMP_COOLDOWN = 10
# Beyond this a float32 yaw grows coarse, so whole turns are taken off first.
LARGEST_YAW = 36_000.0


@quick_kernel
def tick_one(
    scene: Scene, tuning: Tuning, keys: Keys, walker: Walker, position: Vec3, velocity: Vec3, only_watch: bool
) -> tuple[Vec3, Vec3]:
    """Changes the walker, and returns its new position and velocity."""
    player = local(Player)
    player.probe = local(Nearby)
    player.scene = player.probe.scene = scene
    player.tuning, player.walker, player.keys = tuning, walker, keys
    return run_tick(player, position, velocity, only_watch)


@helper
def run_tick(player: Player, position: Vec3, velocity: Vec3, only_watch: bool) -> tuple[Vec3, Vec3]:
    player.position = position
    player.velocity = velocity
    player.settings = player.tuning.settings
    height = player.tuning.poses[player.walker.pose].height
    begin_query(player, player.position, upright_box(player.tuning.half_width, height), EVERYTHING)
    if not only_watch:
        _tick(player)
        position = player.position
        velocity = kept_to_speed(player.velocity) + ZERO
    if len(player.scene.solids) > 0:
        watch_solids(player)
    return position, velocity


@helper
def _tick(player: Player) -> None:
    walker, keys = player.walker, player.keys
    pressed = len(player.scene.solids) > 0 and follow_solids(player)
    start = player.position
    if keys.sneak:
        begin_query(player, player.origin, player.body, with_platform_level(EVERYTHING, -math.inf))
    _gather_ahead(player)
    player.water_depth, player.lava_depth = liquid_depth(player, WATER), liquid_depth(player, LAVA)
    walker.in_water = player.water_depth >= 0.0
    walker.in_lava = player.lava_depth >= 0.0
    is_slow = _is_slow(player)
    _update_sprint(player, is_slow)
    if walker.in_water and keys.sneak and not walker.flying:
        add_lift(player, -SWIM_STROKE)
    _come_to_rest(player)
    _read_keys(player, is_slow)
    _jump(player)
    travel(player)
    if not walker.flying:
        _sink_into_springs(player)
        feel_blocks(player, player.position - start)
    has_room = _update_pose(player)
    walker.crushed = (pressed or walker.crushed) and not has_room
    walker.was_sneaking = keys.sneak


@inline
def _gather_ahead(player: Player) -> None:
    """Gather once for the whole tick. The keys will about double the velocity before the move, so allow for that."""
    rise = player.tuning.jump_speed if player.keys.jump and player.walker.on_ground else player.velocity.y
    gather_unless_crowded(player, expected_region(player, with_y(player.velocity * 2.0, rise)))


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
    player.velocity = with_y(
        ZERO if dot(across, across) < REST_SPEED_SQUARED else across, 0.0 if abs(up) < REST_SPEED else up
    )


@helper
def _table_sine(steps: float) -> float:
    return float32(math.sin((int(steps) & 65535) / SINE_STEPS_PER_RADIAN))


@inline
def _read_keys(player: Player, is_slow: bool) -> None:
    keys = player.keys
    factor = player.tuning.sneak_factor if is_slow else 1.0
    left = float32(float32(float32(keys.left) * KEY_STRENGTH) * factor)
    forward = float32(float32(float32(keys.forward) * KEY_STRENGTH) * factor)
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
        add_lift(player, SWIM_STROKE)
    elif walker.on_ground and walker.jump_cooldown == 0:
        speed = float32(player.tuning.jump_speed * jump_factor(player))
        walker.jump_cooldown = JUMP_COOLDOWN
        if speed > 0.0:
            boost = player.facing * (player.tuning.sprint_jump_boost if walker.sprinting else 0.0)
            player.velocity = with_y(player.velocity + boost, max(player.velocity.y, speed))


@inline
def _sink_into_springs(player: Player) -> None:
    velocity = player.velocity
    is_treading = player.walker.on_ground and not player.keys.sneak and abs(velocity.y) < 0.1
    if is_treading and player.scene.has_springs and kind_below(player, BOUNCE_DEPTH).springy:
        player.velocity = with_y(velocity * (0.4 + 0.2 * abs(velocity.y)), velocity.y)


@inline
def _update_pose(player: Player) -> bool:
    """Take the tallest pose that is wanted and fits. With no room for any, keep the old one and return False."""
    for pose in range(CROUCHING if player.keys.sneak and not player.walker.flying else STANDING, CRAWLING + 1):
        if fits(player, pose):
            player.walker.pose = pose
            take_size(player, pose)
            return True
    return False
