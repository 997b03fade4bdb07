"""One move of a player, and what it learns from it: walls, ground, falls and bounces."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.fields import FLYING, Walker
from voxelcollide.kernels.character.footing import BOUNCE_DEPTH
from voxelcollide.kernels.character.state import Player, as_support
from voxelcollide.kernels.character.surroundings import box_underfoot, deck_underfoot, enter_liquid, kind_below
from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.vector import UP, ZERO, Vec3, dot, horizontal, is_zero, normalized, onto_plane, with_y
from voxelcollide.kernels.movement.box_path import AIRBORNE, CRUSHED, GROUNDED, Y, first_axis
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, hits_ceiling, move
from voxelcollide.kernels.movement.mover import MoveOutcome, Mover
from voxelcollide.kernels.runtime import float32, helper, inline
from voxelcollide.kernels.scene.blocks import WATER
from voxelcollide.kernels.scene.records import AIR, NO_SOLID, NO_SOURCE, Source

# Minecraft's figures.
SMALLEST_MOVE_SQUARED = 1e-7
WALL_LOSS = float32(1e-5)
GLANCING_COSINE = math.cos(math.radians(8.0))

CLOSE_CALL = 1e-9  # far more than rounding


@inline
def turned(v: Vec3, facing: Vec3) -> Vec3:
    """Its horizontal part, turned so that +Z goes to `facing`. That takes (left, 0, forward) to world axes."""
    return Vec3(v.x * facing.z + v.z * facing.x, 0.0, v.z * facing.z - v.x * facing.x)


@helper
def move_by(player: Player, wish: Vec3, keeps_tiny_moves: bool) -> MoveOutcome:
    walker = player.walker
    if walker.entangled:
        wish = Vec3(wish.x * walker.drag.x, wish.y * walker.drag.y, wish.z * walker.drag.z)
        player.velocity = walker.drag = ZERO
        walker.entangled = False
    rules = MoveRules(GROUNDED if walker.on_ground else AIRBORNE, _guard_depth(player))
    if player.is_pinned:  # it can walk out, but must not sink through the floor that holds it
        rules = MoveRules(CRUSHED, UNGUARDED)
        wish = horizontal(wish)
        player.velocity = horizontal(player.velocity)
    outcome, wish = move(player, wish, rules)
    player.first_axis = Y if outcome.on_triangles else first_axis(wish)
    moved = outcome.at - player.start
    stays = is_dropped(wish, moved) and not (outcome.on_triangles or keeps_tiny_moves)
    player.position = kept_in_world(player.position + (player.start if stays else outcome.at))
    _meet_walls(player, outcome, wish, moved)
    _meet_ground(player, outcome, wish, moved)
    return outcome


@inline
def is_dropped(wish: Vec3, moved: Vec3) -> bool:
    """Minecraft drops a move that was cut down to almost nothing."""
    return dot(moved, moved) <= SMALLEST_MOVE_SQUARED <= dot(wish, wish) - dot(moved, moved)


@inline
def _guard_depth(player: Player) -> float:
    walker = player.walker
    if not player.keys.sneak or walker.mode == FLYING or player.tuning.mob or _stands_on_platform(player):
        return UNGUARDED
    remainder = player.settings.step_height - walker.fall_distance
    return math.inf if walker.on_ground else remainder if remainder > 0.0 else UNGUARDED


@helper
def _stands_on_platform(player: Player) -> bool:
    """A sneaking player is about to sink through it, so the guard would find no ground and freeze it."""
    return kind_below(player, BOUNCE_DEPTH).one_way


@inline
def _meet_walls(player: Player, outcome: MoveOutcome, wish: Vec3, moved: Vec3) -> None:
    walker, lost = player.walker, lost_to_walls(wish, moved)
    walker.hit_wall = outcome.hit_wall and not is_zero(lost)
    walker.hit_unloaded = player.hit_unloaded
    walker.ran_into_wall = walker.hit_wall and not is_glancing(
        turned(player.heading, player.facing), horizontal(moved) / player.tuning.tick_length
    )
    if walker.hit_wall and outcome.on_triangles:  # the wall can stand at any angle
        player.velocity = onto_plane(player.velocity, normalized(lost))
    elif walker.hit_wall:
        player.velocity = stopped_by_walls(player.velocity, lost)


@inline
def lost_to_walls(wish: Vec3, moved: Vec3) -> Vec3:
    lost = wish - moved
    return Vec3(lost.x if abs(lost.x) >= WALL_LOSS else 0.0, 0.0, lost.z if abs(lost.z) >= WALL_LOSS else 0.0)


@inline
def stopped_by_walls(velocity: Vec3, lost: Vec3) -> Vec3:
    return Vec3(velocity.x if lost.x == 0.0 else 0.0, velocity.y, velocity.z if lost.z == 0.0 else 0.0)


@helper
def is_glancing(heading: Vec3, moved: Vec3) -> bool:
    if min(dot(heading, heading), dot(moved, moved)) < WALL_LOSS:
        return False
    # All but the closest cases are settled with no root and no division.
    aligned, limit = dot(heading, moved), GLANCING_COSINE * GLANCING_COSINE * dot(heading, heading) * dot(moved, moved)
    if abs(aligned * abs(aligned) - limit) > limit * CLOSE_CALL:
        return aligned * abs(aligned) > limit
    return dot(normalized(heading), normalized(moved)) > GLANCING_COSINE


@inline
def _meet_ground(player: Player, outcome: MoveOutcome, wish: Vec3, moved: Vec3) -> None:
    walker = player.walker
    support = NO_SOURCE
    was_on_ground = player.walker.on_ground
    walker.on_ground = outcome.on_ground if player.trusts_support else outcome.stopped_vertically and wish.y < 0.0
    walker.hit_ceiling = hits_ceiling(outcome, wish)
    if walker.on_ground:
        support = support_after(player, player.position, outcome, moved)
        walker.jump_time = 0.0
    walker.support = as_support(support)
    walker.ground_normal = (outcome.ground_normal + ZERO if outcome.on_ground else UP) if walker.on_ground else ZERO
    if not walker.in_water:
        walker.in_water = enter_liquid(player, WATER) >= 0.0
    count_fall(walker, moved, was_on_ground)
    if outcome.stopped_vertically:
        may_bounce = player.scene.has_bounces and player.velocity.y < 0.0 and not player.keys.sneak
        bounce = kind_below(player, BOUNCE_DEPTH).bounce if may_bounce else 0.0
        player.velocity = with_y(player.velocity, -player.velocity.y * bounce + 0.0)


@inline
def support_after(mover: Mover, position: Vec3, outcome: MoveOutcome, moved: Vec3) -> Source:
    """What a move has landed on. The body may have gone on past its edge."""
    support = mover.ground if outcome.on_triangles else box_underfoot(mover, position, ZERO)
    if support.block == AIR and support.solid == NO_SOLID:
        return box_underfoot(mover, position, -horizontal(moved))
    if outcome.on_triangles and support.block != AIR and support.solid != NO_SOLID:
        return deck_underfoot(mover, position, support)
    return support


@inline
def count_fall(walker: Walker, moved: Vec3, was_on_ground: bool) -> None:
    fallen = 0.0 if walker.in_water else walker.fall_distance + max(-moved.y, 0.0)
    walker.landed_fall = fallen if walker.on_ground and not was_on_ground else 0.0
    walker.fall_distance = 0.0 if walker.on_ground else fallen
