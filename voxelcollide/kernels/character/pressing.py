"""A player presses on the solid of an entity, which the next step of the entities may then shove.

It shoves at a speed that its keys alone decide, which is the same at any rate of ticks. It begins by touching, and goes
on while the solid is no farther than it moves in 1/20 s, so the shove does not come in jerks.
"""

from __future__ import annotations

from voxelcollide.kernels.character.collision import turned
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.core.tolerances import OVERLAP, SKIN, SUPPORT_PROBE
from voxelcollide.kernels.core.vector import (
    ZERO,
    Vec3,
    along,
    component,
    gaps,
    greatest,
    grown,
    length,
    normalized,
    swept,
)
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.records import NO_SOLID, find_pose

# The speed of a shove, in times the acceleration of a walk: for a player, a block a second.
SHOVE_SHARE = 0.5


@inline
def effort_of_keys(player: Player) -> Vec3:
    tuning = player.tuning
    speed = tuning.sprint_speed if player.keys.sprint else tuning.walk_speed
    return turned(player.heading, player.facing) * (speed * SHOVE_SHARE * tuning.tick_length)


@inline
def press(player: Player, effort: Vec3) -> None:
    """`effort` is the horizontal motion that it asks for in this tick."""
    walker = player.walker
    last = walker.pressed_solid
    walker.pressed_solid, walker.pressing = NO_SOLID, ZERO
    if player.scene.has_driven_solids and (walker.hit_wall or last != NO_SOLID):
        _press(player, effort, last)


@helper
def _press(player: Player, effort: Vec3, last: int) -> None:
    scene, near, walker = player.scene, player.probe, player.walker
    reach = min(length(effort) / player.tuning.tick_length, 1.0) + SUPPORT_PROBE
    begin_query(near, player.position, player.body, player.filter)
    ensure_gathered(near, grown(player.body, reach))
    for obstacle in near.obstacles:
        solid = obstacle.source.solid
        slot = find_pose(scene.poses, solid)
        if slot >= 0 and scene.solids[slot].is_driven and not obstacle.is_triangle:
            for axis in (0, 2):
                push = along(axis, component(effort, axis))
                ahead = swept(player.body, normalized(push) * (reach if solid == last else SUPPORT_PROBE))
                is_in_the_way = (
                    greatest(gaps(ahead, obstacle.bounds)) < -OVERLAP <= greatest(gaps(player.body, obstacle.bounds))
                )
                if is_in_the_way and length(push) > max(length(walker.pressing), SKIN):
                    walker.pressed_solid, walker.pressing = solid, push
