"""Easing a player out of a block that it overlaps. As in Minecraft, only its velocity changes."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.core.vector import Cell, Vec3
from voxelcollide.kernels.movement.move import shallow_depth
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.records import cell_of, side_of

# Minecraft's figures.
PROBE_REACH = 0.35  # as a share of the width
PUSH_OUT_SPEED = 0.1


@helper
def push_out(player: Player) -> None:
    reach = 2.0 * player.tuning.half_width * PROBE_REACH
    _push_from(player, player.position + Vec3(-reach, 0.0, reach))
    _push_from(player, player.position + Vec3(-reach, 0.0, -reach))
    _push_from(player, player.position + Vec3(reach, 0.0, -reach))
    _push_from(player, player.position + Vec3(reach, 0.0, reach))


@helper
def _push_from(player: Player, point: Vec3) -> None:
    """If the point's column is blocked, head for the nearest of its neighbours that is not."""
    cell = cell_of(point)
    if not _is_blocked(player, cell.x, cell.z):
        return
    nearest = math.inf
    way = Cell(0, 0, 0)
    for side in range(4):
        step = side_of(side)
        inside = point.x - cell.x if step.x != 0 else point.z - cell.z
        distance = 1.0 - inside if step.x + step.z > 0 else inside
        if distance < nearest and not _is_blocked(player, cell.x + step.x, cell.z + step.z):
            nearest, way = distance, step
    x, y, z = player.velocity
    player.velocity = Vec3(way.x * PUSH_OUT_SPEED if way.x != 0 else x, y, way.z * PUSH_OUT_SPEED if way.z != 0 else z)


@inline
def _is_blocked(player: Player, x: int, z: int) -> bool:
    """A floor or a ceiling that it is barely in does not count, since the move undoes that overlap."""
    inset = shallow_depth(player.body)
    low, high = player.position.y + inset, player.position.y + player.body.high.y - inset
    for y in range(math.floor(low), math.ceil(high)):
        kind = felt_kind(player, Cell(x, y, z))
        if kind.suffocates and y + kind.heights.low < high and y + kind.heights.high > low:
            return True
    return False
