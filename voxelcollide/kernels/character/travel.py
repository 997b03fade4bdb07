"""Accelerating and moving: on land, in water, in lava and in flight."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.surroundings import (
    BOUNCE_DEPTH,
    FRICTION_DEPTH,
    box_underfoot,
    is_dry,
    is_on_ladder,
    kind_below,
    liquid_depth,
    speed_factor,
)
from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Vec3,
    clamped,
    dot,
    horizontal,
    is_zero,
    normalized,
    onto_plane,
    with_y,
)
from voxelcollide.kernels.movement.box_path import AIRBORNE, GROUNDED
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, hits_ceiling, move
from voxelcollide.kernels.movement.mover import MoveOutcome
from voxelcollide.kernels.runtime import float32, helper, inline
from voxelcollide.kernels.scene.records import AIR, NO_SOLID, NO_SOURCE, WATER, cell_of, kind_at
from voxelcollide.kernels.scene.separating_axes import overlap_at

# Minecraft's figures. Those wrapped in float32 are floats there.
TRACTION = float32(0.21600002)  # 0.6 cubed, so that ordinary ground multiplies speed by one
LADDER_SPEED = float32(0.15)
WATER_DRAG = float32(0.8)
SPRINT_WATER_DRAG = float32(0.9)
LAVA_DRAG = 0.5
SHALLOW_DEPTH = 0.4
BANK_HEIGHT, BANK_HOP = float32(0.6), float32(0.3)
SMALLEST_MOVE_SQUARED = 1e-7
WALL_LOSS = float32(1e-5)
GLANCING_COSINE = math.cos(math.radians(8.0))

# Flight is our own: each tick closes this share of the gap to the wanted velocity.
FLIGHT_RESPONSE = 0.4
FLIGHT_SPRINT = 2.0
FLIGHT_CLIMB = 0.7


@inline
def _slow_down(player: Player, sideways: float, upward: float) -> None:
    velocity = player.velocity
    player.velocity = Vec3(velocity.x * sideways, velocity.y * upward, velocity.z * sideways)


@inline
def add_lift(player: Player, amount: float) -> None:
    player.velocity = with_y(player.velocity, player.velocity.y + amount)


@inline
def travel(player: Player) -> None:
    walker = player.walker
    if walker.flying:
        _fly(player)
    elif walker.in_water or walker.in_lava:
        _swim(player)
    else:
        _walk(player)


@helper
def _walk(player: Player) -> None:
    walker, tuning = player.walker, player.tuning
    slipperiness = kind_below(player, FRICTION_DEPTH).slipperiness if walker.on_ground else 1.0
    _accelerate(player, _land_acceleration(player, slipperiness))
    if is_on_ladder(player):
        _hold_ladder(player)
    _move(player)
    walker.climbing = is_on_ladder(player)
    if walker.climbing and (walker.hit_wall or player.keys.jump):
        player.velocity = with_y(player.velocity, tuning.climb_speed)
    add_lift(player, -tuning.gravity)
    _slow_down(player, float32(slipperiness * tuning.horizontal_drag), tuning.vertical_drag)


@inline
def _land_acceleration(player: Player, slipperiness: float) -> float:
    tuning = player.tuning
    sprinting = player.walker.sprinting
    if not player.walker.on_ground:
        return tuning.sprint_air_acceleration if sprinting else tuning.air_acceleration
    cubed = float32(float32(slipperiness * slipperiness) * slipperiness)
    return float32((tuning.sprint_speed if sprinting else tuning.walk_speed) * float32(TRACTION / cubed))


@inline
def _accelerate(player: Player, amount: float) -> None:
    player.velocity += _turned(player.heading * amount, player.facing)


@inline
def _turned(keys: Vec3, facing: Vec3) -> Vec3:
    """From (left, 0, forward) to world axes."""
    return Vec3(keys.x * facing.z + keys.z * facing.x, 0.0, keys.z * facing.z - keys.x * facing.x)


@helper
def _hold_ladder(player: Player) -> None:
    holds_on = player.keys.sneak and not kind_at(player.scene, cell_of(player.position)).one_way
    slowest = Vec3(-LADDER_SPEED, 0.0 if holds_on else -LADDER_SPEED, -LADDER_SPEED)
    player.velocity = clamped(player.velocity, Box(slowest, Vec3(LADDER_SPEED, math.inf, LADDER_SPEED)))
    player.walker.fall_distance = 0.0


@helper
def _swim(player: Player) -> None:
    walker = player.walker
    gravity = player.tuning.gravity
    start = player.position.y
    in_water = player.walker.in_water
    _accelerate(player, player.tuning.swim_acceleration)
    _move(player)
    walker.climbing = is_on_ladder(player)
    if in_water:
        if walker.hit_wall and walker.climbing:
            player.velocity = with_y(player.velocity, player.tuning.climb_speed)
        _slow_down(player, SPRINT_WATER_DRAG if walker.sprinting else WATER_DRAG, WATER_DRAG)
    else:
        _slow_down(player, LAVA_DRAG, LAVA_DRAG if player.lava_depth > SHALLOW_DEPTH else WATER_DRAG)
    if not walker.sprinting and (in_water or player.lava_depth <= SHALLOW_DEPTH):
        add_lift(player, -gravity / 16)
    if not in_water:
        add_lift(player, -gravity / 4)
    if walker.hit_wall:
        ahead = with_y(player.velocity, player.velocity.y + BANK_HEIGHT - player.position.y + start)
        if overlap_at(player, player.position - player.origin + ahead) <= OVERLAP and is_dry(player, ahead):
            player.velocity = with_y(player.velocity, BANK_HOP)


@helper
def _fly(player: Player) -> None:
    keys = player.keys
    speed = player.tuning.fly_speed
    across = _turned(player.heading, player.facing) * (FLIGHT_SPRINT if player.walker.sprinting else 1.0)
    wanted = (across + UP * ((keys.jump - keys.sneak) * FLIGHT_CLIMB)) * speed
    player.velocity += (wanted - player.velocity) * FLIGHT_RESPONSE
    _move(player)
    player.walker.fall_distance, player.walker.climbing = 0.0, False


@helper
def _move(player: Player) -> None:
    """Move by the velocity, and take in what happened."""
    walker, wish = player.walker, player.velocity
    if walker.entangled:
        wish = Vec3(wish.x * walker.drag.x, wish.y * walker.drag.y, wish.z * walker.drag.z)
        player.velocity, walker.entangled, walker.drag = ZERO, False, ZERO
    outcome, wish = move(player, wish, MoveRules(GROUNDED if walker.on_ground else AIRBORNE, _guard_depth(player)))
    moved = outcome.at - player.start
    # Minecraft drops a move that was cut down to almost nothing.
    is_dropped = dot(moved, moved) <= SMALLEST_MOVE_SQUARED <= dot(wish, wish) - dot(moved, moved)
    offset = player.start if is_dropped and not outcome.on_triangles else outcome.at
    player.position = kept_in_world(player.position + offset)
    _meet_walls(player, outcome, wish, moved)
    _meet_ground(player, outcome, wish, moved)
    if not walker.flying:
        _slow_down(player, speed_factor(player), 1.0)


@inline
def _guard_depth(player: Player) -> float:
    walker = player.walker
    if not player.keys.sneak or walker.flying or _stands_on_platform(player):
        return UNGUARDED
    remainder = player.settings.step_height - walker.fall_distance
    return math.inf if walker.on_ground else remainder if remainder > 0.0 else UNGUARDED


@helper
def _stands_on_platform(player: Player) -> bool:
    """A sneaking player is about to sink through it, so the guard would find no ground and freeze it."""
    return kind_below(player, BOUNCE_DEPTH).one_way


@inline
def _meet_walls(player: Player, outcome: MoveOutcome, wish: Vec3, moved: Vec3) -> None:
    lost = horizontal(wish - moved)
    velocity = player.velocity
    lost = Vec3(lost.x if abs(lost.x) >= WALL_LOSS else 0.0, 0.0, lost.z if abs(lost.z) >= WALL_LOSS else 0.0)
    player.walker.hit_wall = outcome.hit_wall and not is_zero(lost)
    player.walker.ran_into_wall = player.walker.hit_wall and not _is_glancing(player, horizontal(moved))
    if player.walker.hit_wall and outcome.on_triangles:  # the wall can stand at any angle
        player.velocity = onto_plane(velocity, normalized(lost))
    elif player.walker.hit_wall:
        player.velocity = Vec3(velocity.x if lost.x == 0.0 else 0.0, velocity.y, velocity.z if lost.z == 0.0 else 0.0)


@helper
def _is_glancing(player: Player, moved: Vec3) -> bool:
    heading = _turned(player.heading, player.facing)
    if min(dot(heading, heading), dot(moved, moved)) < WALL_LOSS:
        return False
    return dot(normalized(heading), normalized(moved)) > GLANCING_COSINE


@inline
def _meet_ground(player: Player, outcome: MoveOutcome, wish: Vec3, moved: Vec3) -> None:
    walker = player.walker
    support = NO_SOURCE
    was_on_ground = player.walker.on_ground
    walker.on_ground = outcome.stopped_vertically and wish.y < 0.0
    walker.hit_ceiling = hits_ceiling(outcome, wish)
    if walker.on_ground:
        support = player.ground if outcome.on_triangles else box_underfoot(player, ZERO)
        if support.block == AIR and support.solid == NO_SOLID:
            support = box_underfoot(player, -horizontal(moved))
    walker.support = support
    if not walker.in_water:
        walker.in_water = liquid_depth(player, WATER) >= 0.0
    fallen = 0.0 if walker.in_water else walker.fall_distance + max(-moved.y, 0.0)
    walker.landed_fall = fallen if walker.on_ground and not was_on_ground else 0.0
    walker.fall_distance = 0.0 if walker.on_ground else fallen
    if outcome.stopped_vertically:
        may_bounce = player.velocity.y < 0.0 and not player.keys.sneak and not walker.flying
        bounce = kind_below(player, BOUNCE_DEPTH).bounce if may_bounce else 0.0
        player.velocity = with_y(player.velocity, -player.velocity.y * bounce + 0.0)
