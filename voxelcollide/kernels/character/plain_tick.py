"""A shortcut for the commonest tick: upright and on foot among whole cubes, with no effects, at Minecraft's rate.

It applies the rules of `tick.py` in their order, and leaves out those that could do nothing there: liquids, ladders,
poses and the blocks that act on a body. So the result is the same to the bit. It writes nothing until it is sure.

It comes in two halves, so that a crowd can fetch the blocks of many walkers between them.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.character.collision import (
    count_fall,
    is_dropped,
    is_glancing,
    lost_to_walls,
    stopped_by_walls,
    turned,
)
from voxelcollide.kernels.character.controls import KEY_STRENGTH, facing_of, heading_of, held_keys, radians
from voxelcollide.kernels.character.fields import SNEAK_KEY, SOME_BLOCK, STANDING, Keys, Walker
from voxelcollide.kernels.character.footing import (
    BOUNCE_DEPTH,
    ORDINARY_GRIP,
    Stance,
    jump_factor_at,
    kind_under,
    slipperiness_at,
    speed_factor_at,
    support_probe,
)
from voxelcollide.kernels.character.state import Player, Tuning, stance_of
from voxelcollide.kernels.character.travel.motion import (
    TINY_MOVE,
    is_creeping,
    is_hovering,
    is_weak,
    land_acceleration,
    without_creep,
)
from voxelcollide.kernels.character.travel.walking import JUMP_COOLDOWN, cooled_down, jumped
from voxelcollide.kernels.core.limits import kept_to_speed
from voxelcollide.kernels.core.tolerances import LEG, MAX_COORDINATE
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Vec3,
    absolute,
    greatest,
    horizontal,
    is_zero,
    shifted,
    swept,
    with_y,
    within,
)
from voxelcollide.kernels.movement.box_path import AIRBORNE, GROUNDED
from voxelcollide.kernels.movement.cube_path import route_among_cubes
from voxelcollide.kernels.movement.move import box_outcome, hits_ceiling
from voxelcollide.kernels.movement.stride import with_slopes
from voxelcollide.kernels.runtime import Record, float32, inline, local
from voxelcollide.kernels.scene.cubes import (
    IN_DOUBT,
    NO_CUBE,
    ONE_CUBE,
    cube_underfoot,
    cubes_of,
    is_clear,
    is_intruded,
    window_around,
)
from voxelcollide.kernels.scene.nearby import Cubes, upright_box
from voxelcollide.kernels.scene.records import CUBE_LAYER, NO_SOLID, NO_SOURCE, Scene, Source
from voxelcollide.kernels.scene.window import NOT_CUBES, CellWindow, Stack, is_small, read_window, stack_of

# What came of the shortcut. After NOT_AMONG_CUBES, the general tick need not try the cube path either.
TICKED, NOT_AMONG_CUBES, DECLINED = range(3)


class Foothold(NamedTuple):
    slipperiness: float
    jump_factor: float


class Intent(Record):
    """The first half: what the keys make of a tick."""

    is_plain: bool  # as far as this half can tell
    wish: Vec3
    window: CellWindow  # around the move
    stack: Stack  # `stack_of` that, which the caller looks up between the halves
    heading: Vec3
    facing: Vec3  # which the caller gives
    drag: float
    sprinting: bool
    jump_cooldown: int
    has_jumped: bool
    moved: Vec3  # by the second half


class PlainResult(NamedTuple):
    answer: int
    position: Vec3  # these two are zero unless it has TICKED
    velocity: Vec3


ORDINARY_GROUND = Foothold(ORDINARY_GRIP, 1.0)


@inline
def tick_plainly(player: Player) -> bool:
    """Returns whether it could."""
    scene, tuning, walker, keys = player.scene, player.tuning, player.walker, player.keys
    mask = player.filter.layers.world_mask
    if player.shuns_cubes or not is_plain(scene, tuning, walker, keys, mask):
        return False
    foothold = foothold_at(scene, stance_of(player), keys) if walker.on_ground else ORDINARY_GROUND
    intent = local(Intent)
    intent.facing = facing_of(radians(keys.yaw))
    intend(intent, scene, tuning, walker, keys, foothold, player.position, player.velocity)
    if not intent.is_plain:
        return False
    intent.stack = stack_of(scene, intent.window)
    answer, position, velocity = carry_out(intent, scene, tuning, walker, keys, mask, player.position)
    player.shuns_cubes = answer == NOT_AMONG_CUBES
    if answer == TICKED:
        player.position, player.velocity = position, velocity
    return answer == TICKED


@inline
def is_plain(scene: Scene, tuning: Tuning, walker: Walker, keys: Keys, world_mask: int) -> bool:
    """Whether nothing in a walker rules the shortcut out."""
    is_upright = walker.mode | walker.pose | walker.held & SNEAK_KEY | keys.sneak == 0
    has_effects = walker.potions | walker.gear | walker.sprint_tap | walker.jump_tap != 0
    is_held = walker.in_water | walker.in_lava | walker.climbing | walker.entangled | walker.crushed
    is_on_solid = walker.support.solid | walker.pressed_solid != NO_SOLID
    if not is_upright or has_effects | is_held | is_on_solid | scene.shuns_shortcuts:
        return False
    return tuning.may_tick_plainly and world_mask & CUBE_LAYER != 0


@inline
def foothold_at(scene: Scene, stance: Stance, keys: Keys) -> Foothold:
    return Foothold(
        slipperiness_at(scene, stance), jump_factor_at(scene, stance) if scene.has_jump_factors and keys.jump else 1.0
    )


@inline
def intend(
    intent: Intent,
    scene: Scene,
    tuning: Tuning,
    walker: Walker,
    keys: Keys,
    foothold: Foothold,
    position: Vec3,
    velocity: Vec3,
) -> None:
    on_ground, heading, facing = walker.on_ground, heading_of(keys, 1.0), intent.facing
    starts_sprint = keys.sprint & (not keys.use_item)
    sprinting = (walker.sprinting | starts_sprint) & (keys.forward > 0.0) & (not walker.ran_into_wall | tuning.mob)
    speed = tuning.sprint_speed if sprinting else tuning.walk_speed
    slipperiness = foothold.slipperiness if on_ground else 1.0
    acceleration = land_acceleration(tuning, sprinting, speed, slipperiness, on_ground)
    is_feeble = False  # a force is weaker than `rest_speed`, which only the general tick allows for
    if is_creeping(tuning, velocity):
        velocity = without_creep(tuning, velocity)
        is_feeble = is_weak(tuning, acceleration * slipperiness * tuning.horizontal_drag * KEY_STRENGTH)
    if is_hovering(tuning, velocity):
        velocity = horizontal(velocity)
        is_feeble |= is_weak(tuning, tuning.gravity * tuning.vertical_drag)
    cooldown, has_jumped = cooled_down(walker, keys), False
    if cooldown + (not keys.jump) + (not on_ground) == 0:
        rise, cooldown = float32(tuning.jump_speed * foothold.jump_factor), JUMP_COOLDOWN
        has_jumped = rise > 0.0
        velocity = jumped(tuning, velocity, facing, sprinting, rise) if has_jumped else velocity
    wish = velocity + turned(heading * acceleration, facing)
    needed = swept(_body_of(tuning), wish)
    if scene.has_triangle_blocks:
        needed = with_slopes(tuning.settings, needed, wish)
    window = window_around(scene, shifted(needed, position))
    is_short = is_small(window) & (abs(wish.y) <= LEG) & (greatest(absolute(position)) <= MAX_COORDINATE - LEG)
    intent.is_plain, intent.wish, intent.window, intent.heading = is_short & (not is_feeble), wish, window, heading
    intent.drag = float32(slipperiness * tuning.horizontal_drag)
    intent.sprinting, intent.jump_cooldown, intent.has_jumped = sprinting, cooldown, has_jumped


@inline
def _body_of(tuning: Tuning) -> Box:
    return upright_box(tuning.half_width, tuning.poses[STANDING].height)


@inline
def carry_out(
    intent: Intent, scene: Scene, tuning: Tuning, walker: Walker, keys: Keys, world_mask: int, start: Vec3
) -> PlainResult:
    """The second half. It changes the walker only if it answers TICKED."""
    body, wish, window, stack = _body_of(tuning), intent.wish, intent.window, intent.stack
    bits = NOT_CUBES if is_intruded(scene, window, tuning.settings.snap_down) else read_window(scene, window, stack)
    cubes = cubes_of(window, bits, start)
    if bits == NOT_CUBES or not is_clear(cubes, body):
        return PlainResult(NOT_AMONG_CUBES, ZERO, ZERO)
    history = GROUNDED if walker.on_ground else AIRBORNE
    is_known, offset = route_among_cubes(cubes, body, tuning.settings.step_height, wish, history)
    if not is_known:
        return PlainResult(DECLINED, ZERO, ZERO)
    outcome = box_outcome(ZERO, wish, offset, False)
    moved = outcome.at
    intent.moved = moved
    if is_dropped(wish, moved):
        if within(horizontal(wish), TINY_MOVE) and not is_zero(intent.heading):  # weak keys would keep it
            return PlainResult(DECLINED, ZERO, ZERO)
        intent.moved = ZERO
    position = start + intent.moved
    on_ground, support = outcome.stopped_vertically & (wish.y < 0.0), NO_SOURCE
    if on_ground:
        is_known, support = _support_of(cubes, body, position - start, moved)
        if not is_known or _is_elastic(scene, Stance(position, support, world_mask)):
            return PlainResult(DECLINED, ZERO, ZERO)

    velocity, was_on_ground = with_y(wish, 0.0 if outcome.stopped_vertically else wish.y), walker.on_ground
    walker.hit_wall = walker.ran_into_wall = walker.hit_unloaded = False
    if outcome.hit_wall and not is_zero(lost_to_walls(wish, moved)):
        walker.hit_wall = True
        walker.ran_into_wall = not is_glancing(turned(intent.heading, intent.facing), horizontal(moved))
        velocity = stopped_by_walls(velocity, lost_to_walls(wish, moved))
    walker.on_ground, walker.support, walker.ground_normal = on_ground, support, UP if on_ground else ZERO
    walker.hit_ceiling = hits_ceiling(outcome, wish)
    count_fall(walker, moved, was_on_ground)
    walker.jump_time = 0.0 if on_ground | intent.has_jumped else walker.jump_time
    walker.sprinting, walker.jump_cooldown, walker.held = intent.sprinting, intent.jump_cooldown, held_keys(keys)
    walker.eyes_in_water = walker.in_powder_snow = False
    walker.pressing = ZERO
    across = horizontal(velocity) * speed_factor_at(scene, Stance(position, support, world_mask)) * intent.drag
    rise = (velocity.y - tuning.gravity) * tuning.vertical_drag
    return PlainResult(TICKED, position, kept_to_speed(with_y(across, rise)) + ZERO)


@inline
def _support_of(cubes: Cubes, body: Box, at: Vec3, moved: Vec3) -> tuple[bool, Source]:
    """Whether the cubes can tell what a body has landed on, and that."""
    answer, cell = cube_underfoot(cubes, support_probe(shifted(body, at)), at)
    if answer == NO_CUBE:
        answer, cell = cube_underfoot(cubes, support_probe(shifted(body, at - horizontal(moved))), at)
    return answer != IN_DOUBT, Source(cell, SOME_BLOCK, NO_SOLID) if answer == ONE_CUBE else NO_SOURCE


@inline
def _is_elastic(scene: Scene, stance: Stance) -> bool:
    if not (scene.has_bounces | scene.has_springs):
        return False
    kind = kind_under(scene, stance, BOUNCE_DEPTH)
    return kind.bounce != 0.0 or kind.springy
