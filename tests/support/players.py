"""A player on the ground, the keys that it holds, and a pool for it."""

import numpy as np

from tests.support.scenes import floor_world
from voxelcollide.world import Character, Input

WALK, SPRINT, SNEAK = Input(forward=1), Input(forward=1, sprint=True), Input(forward=1, sneak=True)
JUMP = Input(jump=True)


def standing(world, position=(0.5, 0, 0.5), **options):
    player = Character(world, position, **options)
    hold(player, Input(), 3)
    return player


def hold(player, keys, ticks):
    """The position after each tick."""
    return np.array([player.tick(keys) or player.position for _ in range(ticks)])


def pool(liquid="water", depth=6):
    world = floor_world()
    world.define_block("oil", liquid="water")
    world.fill((-9, 0, -9), (9, depth - 1, 30), liquid)
    return world
