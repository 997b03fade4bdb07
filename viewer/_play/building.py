"""What a click does to blocks. Nothing is built into the player or a walker."""

from __future__ import annotations

import voxelcollide.world
from voxelcollide import AABB, Vec3
from voxelcollide.viewer._render.arrays import Cell
from voxelcollide.world import Character, Entities, Hit

_REACH = Vec3(4, 4, 4)  # from the surface that was clicked, past every shape that the click can change


def break_block(player: Character, entities: Entities, cell: Cell) -> None:
    voxelcollide.world.break_block(player.world, cell, avoid=_bodies_near(player, entities, Vec3(*cell)))


def place_block(player: Character, entities: Entities, block: str, against: Hit, yaw: float) -> bool:
    """Open or close what was clicked, or else put a block against it. Returns whether anything changed.

    A sneaking player builds against a door too.
    """
    world = player.world
    if against.cell and player.pose != "crouching" and voxelcollide.world.toggle_block(world, against.cell):
        return True
    if against.adjacent_cell is None:
        return False
    bodies = _bodies_near(player, entities, against.point)
    return bool(voxelcollide.world.place_block(world, against.adjacent_cell, block, yaw=yaw, hit=against, avoid=bodies))


def _bodies_near(player: Character, entities: Entities, point: Vec3) -> list[AABB]:
    near = entities.overlapping(AABB(point - _REACH, point + _REACH)).tolist()
    return [player.aabb, *(entities.character(entity).aabb for entity in near if entities.get(entity).profile)]
