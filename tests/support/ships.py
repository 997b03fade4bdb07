"""Blocks to make ships of, and the same ship as free boxes, which serves as a reference."""

import numpy as np

from voxelcollide import AABB, rotation_matrix
from voxelcollide.world import World

CLUTTER = [
    "stone",
    "stone",
    "oak_slab",
    "oak_stairs[facing=east]",
    "oak_fence[north=true]",
    "glass_pane",
    "poppy",
    "water",
]
TURNS = {
    "unturned": np.eye(3),
    "a quarter": rotation_matrix((0, 1, 0), 90),
    "yawed": rotation_matrix((0, 1, 0), 33),
    "on its side": rotation_matrix((1, 0, 0), 90),
    "tilted": rotation_matrix((1, 3, 0.5), 25),
}


def deck(reach=6, block="oak_planks"):
    blocks = World()
    blocks.fill((-reach, -1, -reach), (reach, -1, reach), block)
    return blocks


def cluttered(seed, reach=4, count=45, clutter=CLUTTER):
    rng, blocks = np.random.default_rng(seed), deck(reach)
    for cell in rng.integers((-reach, 0, -reach), (reach, 3, reach), (count, 3)):
        blocks.set_block(cell, rng.choice(clutter))
    return blocks


def as_boxes(ship):
    """A world with a free box for each box of the ship, and the cell and the block of each by its id."""
    world, owners = World(), {}
    for cell in ship.blocks.occupied_cells():
        name = ship.blocks.get_block(cell)
        for box in ship.blocks.block_type(name).boxes:
            solid = world.add_box(AABB(cell + box[:3], cell + box[3:]), ship.position, rotation=ship.rotation)
            owners[solid.id] = tuple(cell), name
    return world, owners


def yaw_aboard(ship, yaw):
    """The yaw in the world that faces as this one does on the ship."""
    x, _, z = ship.rotation @ (-np.sin(np.radians(yaw)), 0, np.cos(np.radians(yaw)))
    return np.degrees(np.arctan2(-x, z))
