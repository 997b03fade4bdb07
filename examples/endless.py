"""Endless terrain: columns arrive late and drop behind the player. What is left in a dropped one waits there."""

import itertools

import numpy as np

import voxelcollide as vc
from voxelcollide.world import MINECRAFT, Character, Entities, Input, World

SIDE, BOTTOM, TOP = 16, -8, 7  # a column of the map
REACH = 2  # columns this near the player are wanted
DELAY = 10  # ticks that each takes to arrive: the player is faster
ITEM = vc.AABB((-0.125, 0, -0.125), (0.125, 0.25, 0.125))

world = World(streamed=True)
entities = Entities(world)
stored = {}  # the blocks of dropped columns, with the player's edits. A game would keep them on disk


def corners(column):
    x, z = np.multiply(column, SIDE)
    return (x, BOTTOM, z), (x + SIDE - 1, TOP, z + SIDE - 1)


def generate(low):
    x, y, z = np.indices((SIDE, TOP - BOTTOM + 1, SIDE)) + np.reshape(low, (3, 1, 1, 1))
    middle = (low[0] + SIDE / 2, TOP, low[2] + SIDE / 2)
    entities.create(middle, collider=ITEM, dynamic=True, bounce=0.3)
    mob = entities.create(middle, profile=MINECRAFT)
    entities.set_inputs(mob, forward=0.5, yaw=47 * mob % 360, jump=True)
    return y < 2 * np.sin(x / 7) + 2 * np.cos(z / 9), ["air", "grass_block"]


def load(column):
    low, _ = corners(column)
    world.set_blocks(low, *(stored.pop(column) if column in stored else generate(low)))
    world.set_loaded(column)


def drop(column):
    stored[column] = world.get_blocks(*corners(column))
    world.set_loaded(column, loaded=False)
    world.fill(*corners(column), "air")


def follow(position):
    """Drop the columns that are too far, and load one that is missing."""
    i, k = int(position.x // SIDE), int(position.z // SIDE)
    wanted = set(itertools.product(range(i - REACH, i + REACH + 1), range(k - REACH, k + REACH + 1)))
    loaded = set(map(tuple, world.loaded_columns().tolist()))
    for column in loaded - wanted:
        drop(column)
    if wanted - loaded:
        load(min(wanted - loaded))


player = Character(world, (8.5, TOP, 8.5))
load((0, 0))
world.set_block((3, TOP, 3), "gold_block")
most_chunks, farthest, held_up = 0, 0.0, 0
for tick, yaw in enumerate([0] * 800 + [180] * 800):
    if tick % DELAY == 0:
        follow(player.position)
    player.tick(Input(forward=1, sprint=True, jump=True, yaw=yaw))
    entities.step()
    most_chunks, farthest = max(most_chunks, len(world.chunks())), max(farthest, player.position.z)
    held_up += player.hit_unloaded
if not world.is_loaded((3, TOP, 3)):
    load((0, 0))

fallen = (entities.get_positions(entities.ids)[:, 1] < BOTTOM).sum()
print(f"The player went {farthest:.0f} blocks and turned back, with at most {most_chunks} chunks loaded.")
print(f"The edge of the land held it up for {held_up} ticks.")
print(f"{fallen} of {len(entities)} entities fell through, and the {world.get_block((3, TOP, 3))} is still there.")
