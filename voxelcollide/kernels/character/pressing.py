"""A player presses on a crate, which the next step of the entities may then shove.

It shoves at a speed that its keys alone decide, which is the same at any rate of ticks. It begins by touching, and goes
on while the solid is no farther than it moves in 1/20 s, so the shove does not come in jerks.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.character.collision import turned
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.core.tolerances import OVERLAP, SKIN, SUPPORT_PROBE
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    ZERO,
    Box,
    Vec3,
    along,
    component,
    gaps,
    greatest,
    grown,
    intersection,
    length,
    normalized,
    swept,
)
from voxelcollide.kernels.movement.riding import is_crate
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.records import NO_SOLID

# The speed of a shove is the acceleration of a walk times this: for a player, a block a second.
SHOVE_SHARE = 0.5


class _PushCandidate(NamedTuple):
    """How it could press on one crate."""

    speed: float
    is_touching: bool
    patch: Box  # the part of the crate that is just ahead of it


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
    best = _PushCandidate(SKIN, False, NOWHERE)
    for obstacle in near.obstacles:
        solid = obstacle.source.solid
        if not obstacle.is_triangle and is_crate(scene, solid):
            apart = greatest(gaps(player.body, obstacle.bounds))
            for axis in (0, 2):
                push = along(axis, component(effort, axis))
                ahead = swept(player.body, normalized(push) * (reach if solid == last else SUPPORT_PROBE))
                found = _PushCandidate(length(push), apart <= SUPPORT_PROBE, intersection(ahead, obstacle.bounds))
                is_in_the_way = greatest(gaps(ahead, obstacle.bounds)) < -OVERLAP <= apart
                if is_in_the_way and found.speed > SKIN and _is_better(found, best, 2 - axis):
                    best, walker.pressed_solid, walker.pressing = found, solid, push


@helper
def _is_better(a: _PushCandidate, b: _PushCandidate, across: int) -> bool:
    """The harder push; then a crate that it touches, the lowest, and the one that it has more of."""
    if a.speed != b.speed or a.is_touching != b.is_touching:
        return a.speed > b.speed if a.speed != b.speed else a.is_touching
    if abs(a.patch.low.y - b.patch.low.y) > SUPPORT_PROBE:
        return a.patch.low.y < b.patch.low.y
    wider = component((a.patch.high - a.patch.low) - (b.patch.high - b.patch.low), across)
    return wider > 0.0 if abs(wider) > OVERLAP else component(a.patch.low - b.patch.low, across) < 0.0
