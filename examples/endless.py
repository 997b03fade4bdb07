"""Endless terrain: chunks load and drop around the player, and what is left in a dropped one is frozen."""

import itertools

import numpy as np

import voxelcollide as vc
from voxelcollide.world import MINECRAFT, Character, Entities, Input, World

SIDE, BOTTOM, TOP = 16, -8, 7  # a column of the map
REACH = 2  # columns this near the player are loaded
ITEM = vc.AABB((-0.125, 0, -0.125), (0.125, 0.25, 0.125))

world = World()
entities = Entities(world)
loaded = set()
stored = {}  # the blocks of dropped columns, with the player's edits. A game would keep them on disk


def corners(column):
    x, z = np.multiply(column, SIDE)
    return (x, BOTTOM, z), (x + SIDE - 1, TOP, z + SIDE - 1)


def load(column):
    low, _ = corners(column)
    if column in stored:
        world.set_blocks(low, *stored.pop(column))
        return
    x, y, z = np.indices((SIDE, TOP - BOTTOM + 1, SIDE)) + np.reshape(low, (3, 1, 1, 1))
    world.set_blocks(low, y < 2 * np.sin(x / 7) + 2 * np.cos(z / 9), ["air", "grass_block"])
    middle = (low[0] + SIDE / 2, TOP, low[2] + SIDE / 2)
    entities.create(middle, collider=ITEM, dynamic=True, bounce=0.3)
    mob = entities.create(middle, profile=MINECRAFT)
    entities.set_inputs(mob, forward=0.5, yaw=47 * mob % 360, jump=True)


def drop(column):
    stored[column] = world.get_blocks(*corners(column))
    world.fill(*corners(column), "air")


def follow(position):
    """Only entities within the ring of the outermost columns run, so none can step off the edge."""
    x, z = int(position.x // SIDE), int(position.z // SIDE)
    wanted = set(itertools.product(range(x - REACH, x + REACH + 1), range(z - REACH, z + REACH + 1)))
    for column in sorted(wanted - loaded):
        load(column)
    for column in loaded - wanted:
        drop(column)
    loaded.clear()
    loaded.update(wanted)
    columns = entities.get_positions(entities.ids)[:, ::2] // SIDE
    entities.configure(entities.ids, frozen=np.abs(columns - (x, z)).max(axis=1) >= REACH)


player = Character(world, (0.5, TOP, 0.5))
follow(player.position)
world.set_block((3, TOP, 3), "gold_block")
most_chunks, farthest = 0, 0.0
for yaw in [0] * 600 + [180] * 600:
    follow(player.position)
    player.tick(Input(forward=1, sprint=True, jump=True, yaw=yaw))
    entities.step()
    most_chunks, farthest = max(most_chunks, len(world.chunks())), max(farthest, player.position.z)
follow(vc.Vec3(0, 0, 0))

fallen = (entities.get_positions(entities.ids)[:, 1] < BOTTOM).sum()
print(f"The player went {farthest:.0f} blocks and turned back, with at most {most_chunks} chunks loaded.")
print(f"{fallen} of {len(entities)} entities fell through, and the {world.get_block((3, TOP, 3))} is still there.")
