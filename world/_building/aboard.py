"""A player who builds on a ship stays in the world's coordinates. This turns what the player does into the ship's."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide import AABB, OBB, Cell, Vec3, penetration
from voxelcollide.kernels.core.rotation import to_local, to_world
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import ZERO, Box, grown, intersection, length, middle, shifted, touches
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.states import base_name
from voxelcollide.world._queries.results import Hit
from voxelcollide.world._storage.solid import Solid, placement_of
from voxelcollide.world._world import World, storage_of


class Click(NamedTuple):
    """A `Hit` in a ship's coordinates."""

    point: Vec3
    normal: Vec3
    cell: Cell | None
    adjacent_cell: Cell | None


def ship_to_build_on(world: World, hit: Hit | None) -> Solid | None:
    """The ship that was hit; with no hit, the ship whose `blocks` are `world`.

    A hit that was found among a ship's own blocks is in its coordinates already, and gives None.
    """
    storage = storage_of(world)
    solid = storage.ship if hit is None else hit.solid
    if solid is None or solid.blocks is None:
        return None
    blocks = storage_of(solid.blocks)
    if storage is not blocks and storage is not blocks.host:
        raise ValueError("hit is on a ship of another world: give that world, or the ship's blocks")
    return solid


def click_on(ship: Solid, hit: Hit) -> Click:
    return Click(ship.to_local(hit.point), to_local(placement_of(ship).basis, hit.normal), hit.cell, hit.adjacent_cell)


def yaw_on(ship: Solid, yaw: float) -> float:
    angle = math.radians(yaw % 360)
    ahead = to_local(placement_of(ship).basis, Vec3(-math.sin(angle), 0.0, math.cos(angle)))
    return round(math.degrees(math.atan2(-ahead.x, ahead.z)), 9)  # or rounding would decide a diagonal


def meets_part(box: AABB, ship: Solid, part: Box) -> bool:
    """Whether a box of the world overlaps one in the ship's coordinates.

    Either may lie beyond the limits in the other's coordinates, so they are compared around the middle of the part.
    """
    placement, half = placement_of(ship), (part.high - part.low) / 2
    center = placement.position + to_world(placement.basis, middle(part))
    near, other = grown(Box(ZERO, ZERO), length(half) + 1.0), shifted(Box(box.min, box.max), -center)
    if not touches(near, other):
        return False
    found = penetration(AABB(*intersection(near, other)), OBB(ZERO, half, ship.rotation))
    return found is not None and found.depth > OVERLAP


def bring_aboard(blocks: World, block: str | BlockType) -> None:
    """Define on a ship the states of a block that only its world has defined."""
    storage, name = storage_of(blocks), block.name if isinstance(block, BlockType) else block
    if storage.host is not None and isinstance(name, str):
        known = storage.palette().numbers
        for each in list(storage.host.palette().custom.values()):
            if base_name(each.name) == base_name(name) and each.name not in known:
                blocks.define_block(each)
