"""Crates in any order of creation, and cabins that carry them."""

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import ITEM
from voxelcollide.world import World

ORIGIN = (0, 0, 0)
FALLING = {"collider": ITEM, "dynamic": True}
EAST = {"forward": 1, "yaw": -90}
each_order = pytest.mark.parametrize("order", [1, -1])


def created(entities, places, order, **components):
    """Ids in the order of the places. `order` is 1, -1, or the seed of a shuffle."""
    count = len(places)
    turns = np.arange(count)[::order] if order in (1, -1) else np.random.default_rng(order).permutation(count)
    ids = np.zeros(count, np.int64)
    ids[turns] = entities.create_many(np.array(places, float)[turns], **components)
    return ids


def cabin(world, room, kind):
    """Closed, around the origin. `room` is half of its inside."""
    room = np.array(room)
    if kind == "ship":
        blocks = World()
        blocks.fill(-room - 1, room, "stone")
        blocks.fill(-room, room - 1, "air")
        return [world.add_blocks(blocks, ORIGIN)]
    if kind == "mesh":
        return [world.add_mesh(vc.AABB(-room, room).to_triangles())]
    outside = room + 0.1
    lows = [np.where(axis, room, -outside) for axis in np.eye(3, dtype=bool)]
    return [world.add_box(vc.AABB(*box)) for low in lows for box in ((low, outside), (-outside, -low))]


def voyage(entities, parts, velocity, axis, degrees, ticks):
    """Yields after each step a function from the world's coordinates to the cabin's."""
    for tick in range(1, ticks + 1):
        position, rotation = np.multiply(velocity, tick), vc.rotation_matrix(axis, degrees * tick)
        for part in parts:
            entities.world.place_solid(part, position=position, rotation=rotation)
        entities.step()
        yield lambda places, position=position, rotation=rotation: (places - position) @ rotation
