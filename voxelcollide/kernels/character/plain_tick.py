"""A shortcut for the commonest tick: upright and on foot among whole cubes, with no effects, at Minecraft's rate.

It takes the steps of `tick.py` in their order, and leaves out those that could do nothing there: liquids, ladders,
poses and the blocks that act on a body. So the result is the same to the bit.
"""

from __future__ import annotations

from voxelcollide.kernels.character.collision import end_fall, is_dropped, meet_ground, meet_walls
from voxelcollide.kernels.character.controls import held_keys, read_keys, update_sprint
from voxelcollide.kernels.character.effects import plain_speed
from voxelcollide.kernels.character.fields import SNEAK_KEY
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.surroundings import speed_factor, spring_factor
from voxelcollide.kernels.character.travel.motion import add_lift, come_to_rest, keeps_tiny_move, slow_down
from voxelcollide.kernels.character.travel.walking import cool_down, jump, may_jump, push_off
from voxelcollide.kernels.core.tolerances import LEG, MAX_COORDINATE
from voxelcollide.kernels.core.vector import ZERO, Vec3, within
from voxelcollide.kernels.movement.box_path import AIRBORNE, GROUNDED
from voxelcollide.kernels.movement.cube_path import route_among_cubes
from voxelcollide.kernels.movement.move import box_outcome
from voxelcollide.kernels.runtime import inline


@inline
def tick_plainly(player: Player) -> bool:
    """Returns whether it could. If not, the player is as it was."""
    walker = player.walker
    if not _is_plain(player):
        return False
    velocity, sprinting = player.velocity, walker.sprinting
    jump_cooldown, jump_time = walker.jump_cooldown, walker.jump_time
    update_sprint(player, False)
    read_keys(player, False)
    cool_down(player)
    come_to_rest(player)
    if player.keys.jump & may_jump(walker):
        jump(player)
    drag = push_off(player, plain_speed(player))[1]
    wish = player.velocity
    if within(wish, LEG):
        is_known, offset = route_among_cubes(player, wish, GROUNDED if walker.on_ground else AIRBORNE)
        if is_known:
            _finish(player, wish, offset, drag)
            return True
        player.shuns_cubes = not player.has_cubes
    player.velocity, player.thrust, walker.sprinting = velocity, ZERO, sprinting
    walker.jump_cooldown, walker.jump_time = jump_cooldown, jump_time
    return False


@inline
def _is_plain(player: Player) -> bool:
    walker, scene = player.walker, player.scene
    is_upright = walker.mode | walker.pose | walker.held & SNEAK_KEY | player.keys.sneak == 0
    has_effects = walker.potions | walker.gear | walker.sprint_tap | walker.jump_tap != 0
    is_held = walker.in_water | walker.in_lava | walker.climbing | walker.entangled | walker.crushed
    is_on_solid = walker.support.solid | walker.pressed_solid != 0
    is_at_rate = player.tuning.tick_length == 1.0
    if not (is_upright & is_at_rate) or has_effects | is_held | is_on_solid | scene.shuns_shortcuts:
        return False
    return scene.block_bounds.low.x < scene.block_bounds.high.x and within(player.position, MAX_COORDINATE - 2 * LEG)


@inline
def _finish(player: Player, wish: Vec3, offset: Vec3, drag: float) -> None:
    walker = player.walker
    outcome = box_outcome(ZERO, wish, offset, False)
    moved = outcome.at
    player.position += ZERO if is_dropped(wish, moved) and not keeps_tiny_move(player, wish) else moved
    meet_walls(player, outcome, wish, moved)
    was_on_ground = walker.on_ground
    meet_ground(player, outcome, wish, moved, trusts_support=False)
    end_fall(player, outcome, moved, was_on_ground)
    slow_down(player, speed_factor(player), 1.0)
    add_lift(player, -player.tuning.gravity)
    slow_down(player, drag, player.tuning.vertical_drag)
    slow_down(player, spring_factor(player, player.velocity.y), 1.0)
    walker.eyes_in_water = walker.in_powder_snow = False
    walker.pressing, walker.held = ZERO, held_keys(player.keys)
