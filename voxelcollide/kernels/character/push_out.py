"""Easing a player out of a block that it overlaps. As in Minecraft, only its velocity changes."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.core.rotation import to_local, to_world
from voxelcollide.kernels.core.vector import Cell, Vec3, shifted
from voxelcollide.kernels.movement.move import shallow_depth
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.records import cell_of, side_of
from voxelcollide.kernels.scene.ships import NO_SHIP, GridFrame, felt_in, first_ship, next_ship, ship_frame, world_frame

# Minecraft's figures.
PROBE_REACH = 0.35  # as a share of the width
PUSH_OUT_SPEED = 0.1


@helper
def push_out(player: Player) -> None:
    scene, mask, body = player.scene, player.filter.layers.world_mask, shifted(player.body, player.position)
    player.velocity = _pushed(player, world_frame(player, player.position), player.velocity)
    slot = first_ship(scene, mask, body)
    while slot != NO_SHIP:
        frame = ship_frame(player, slot, player.position)
        if frame.basis.y.y == 1.0:  # otherwise it has no columns
            own = to_local(frame.basis, player.velocity)
            player.velocity += to_world(frame.basis, _pushed(player, frame, own) - own)
        slot = next_ship(scene, mask, body, slot)


@helper
def _pushed(player: Player, frame: GridFrame, velocity: Vec3) -> Vec3:
    reach = 2.0 * player.tuning.half_width * PROBE_REACH
    velocity = _pushed_from(player, frame, frame.feet + Vec3(-reach, 0.0, reach), velocity)
    velocity = _pushed_from(player, frame, frame.feet + Vec3(-reach, 0.0, -reach), velocity)
    velocity = _pushed_from(player, frame, frame.feet + Vec3(reach, 0.0, -reach), velocity)
    return _pushed_from(player, frame, frame.feet + Vec3(reach, 0.0, reach), velocity)


@helper
def _pushed_from(player: Player, frame: GridFrame, point: Vec3, velocity: Vec3) -> Vec3:
    """If the point's column is blocked, head for the nearest of its neighbours that is not."""
    cell = cell_of(point)
    if not _is_blocked(player, frame, cell.x, cell.z):
        return velocity
    nearest = math.inf
    way = Cell(0, 0, 0)
    for side in range(4):
        step = side_of(side)
        inside = point.x - cell.x if step.x != 0 else point.z - cell.z
        distance = 1.0 - inside if step.x + step.z > 0 else inside
        if distance < nearest and not _is_blocked(player, frame, cell.x + step.x, cell.z + step.z):
            nearest, way = distance, step
    x, y, z = velocity
    return Vec3(way.x * PUSH_OUT_SPEED if way.x != 0 else x, y, way.z * PUSH_OUT_SPEED if way.z != 0 else z)


@inline
def _is_blocked(player: Player, frame: GridFrame, x: int, z: int) -> bool:
    """A floor or a ceiling that it is barely in does not count, since the move undoes that overlap."""
    inset = shallow_depth(player.body)
    low, high = frame.feet.y + inset, frame.feet.y + player.body.high.y - inset
    for y in range(math.floor(low), math.ceil(high)):
        kind = felt_in(player, frame, Cell(x, y, z))
        if kind.suffocates and y + kind.heights.low < high and y + kind.heights.high > low:
            return True
    return False
