"""What a click does to the blocks of the land or of a ship. Nothing is built into the player, a walker or a vehicle."""

from __future__ import annotations

import voxelcollide.world
from voxelcollide import AABB, Vec3
from voxelcollide.viewer._render.interpolation import Interpolator
from voxelcollide.viewer._render.limits import clipped_box, moved_box
from voxelcollide.world import Character, Entities, Hit, World

_REACH = 4.0  # from the surface that was clicked, past every shape that the click can change


def blocks_of(world: World, hit: Hit) -> World:
    """Where the hit's cell is, and where its block is defined."""
    return (hit.solid and hit.solid.blocks) or world


def place_block(player: Character, block: str, against: Hit, yaw: float, bodies: list[AABB]) -> bool:
    """Open or close what was clicked, or else put a block against it. Returns whether anything changed.

    A sneaking player builds against a door too.
    """
    world = blocks_of(player.world, against)
    if against.cell and player.pose != "crouching" and voxelcollide.world.toggle_block(world, against.cell):
        return True
    if against.adjacent_cell is None:
        return False
    return bool(voxelcollide.world.place_block(world, against.adjacent_cell, block, yaw=yaw, hit=against, avoid=bodies))


def bodies_near(player: Character, entities: Entities, interpolator: Interpolator, hit: Hit) -> list[AABB]:
    """The boxes that a click must not build into. On a ship, they are where the ship is about to carry them."""
    ship = interpolator.tracked(hit.solid) if hit.solid and hit.cell else None
    point = hit.point - ship.next_ride(hit.point) if ship else hit.point
    near = map(entities.get, entities.overlapping(clipped_box(point, point, _REACH)).tolist())
    bodies = [(player.aabb, player.position)]
    for entity in near:
        if entity.profile:
            bodies.append((entities.character(entity.id).aabb, entity.position))
        elif entity.collider and entity.seat_height is not None:
            bodies.append((moved_box(entity.collider.bounds, entity.position), entity.position))
    return [moved_box(box, ship.next_ride(feet) if ship else Vec3(0, 0, 0)) for box, feet in bodies]
