"""Streamed worlds for tests."""

import itertools

from voxelcollide.world import World


def streamed_floor(*loaded):
    """A floor whose top is y = 0, from -48 to 48. Only some columns are loaded: by default, (0, 0)."""
    world = World(streamed=True)
    world.fill((-48, -1, -48), (47, -1, 47), "stone")
    world.set_loaded(loaded or (0, 0))
    return world


def load_all(world):
    world.set_loaded(itertools.product(range(-3, 3), repeat=2))
