"""The ground of the movement benchmarks: y = 2 sin(x/7) + 2 cos(z/9), as blocks and as triangles."""

import numpy as np

from tests.support.scenes import height_field
from voxelcollide._cli.collision_surface import collision_surface
from voxelcollide.world import World

SIZE = 256
BOTTOM, SHORE = -8, -2


def heights(size):
    x, z = np.indices((size, size))
    return 2 * np.sin(x / 7) + 2 * np.cos(z / 9)


def block_hills(size=SIZE):
    world, solid = World(), np.arange(BOTTOM, 5)[None, :, None] < np.rint(heights(size))[:, None, :]
    world.set_blocks((0, BOTTOM, 0), solid, ["air", "stone"])
    return world


def wild_hills(size=SIZE):
    """The block hills with lakes in the valleys, plants, slabs on some slopes, and fences with gaps."""
    rng, world, height = np.random.default_rng(0), block_hills(size), heights(size)
    ground, (x, z) = np.rint(height), np.indices(height.shape)
    covers = {
        "air": ground < SHORE,
        "oak_fence[east=true,west=true]": (z % 32 == 0) & (x % 16 < 10),
        "stone_slab": (height - ground > 0.25) & (rng.random(height.shape) < 0.5),
        "short_grass": rng.random(height.shape) < 0.2,
        "poppy": rng.random(height.shape) < 0.03,
    }
    y, ground = np.arange(BOTTOM, 5)[None, :, None], ground[:, None, :]
    cover = np.select(list(covers.values()), range(len(covers)))[:, None, :]
    cells = np.select([(ground <= y) & (y < SHORE), y == ground], [len(covers), cover])
    world.set_blocks((0, BOTTOM, 0), cells, [*covers, "water"], skip_air=True)
    return world


def mesh_hills(size=SIZE):
    world = World()
    world.add_mesh(height_field(heights(size + 1)))
    return world


def surface(world):
    """The hills as triangles. A peer that has no voxel shape gets the faces of the blocks that can be touched."""
    return np.concatenate(list(collision_surface(world))) if world.chunks() else world.triangles()
