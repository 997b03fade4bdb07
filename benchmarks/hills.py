"""The ground of the movement benchmarks: y = 2 sin(x/7) + 2 cos(z/9), as blocks and as triangles."""

import numpy as np

from tests.support.scenes import height_field
from voxelcollide.world import World

SIZE = 256
BOTTOM = -8


def heights(size):
    x, z = np.indices((size, size))
    return 2 * np.sin(x / 7) + 2 * np.cos(z / 9)


def block_hills(size=SIZE):
    world, solid = World(), np.arange(BOTTOM, 5)[None, :, None] < np.rint(heights(size))[:, None, :]
    world.set_blocks((0, BOTTOM, 0), solid, ["air", "stone"])
    return world


def mesh_hills(size=SIZE):
    world = World()
    world.add_mesh(height_field(heights(size + 1)))
    return world
