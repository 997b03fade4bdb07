"""Jolt, through culverin. That is None where it is not installed."""

import numpy as np

from benchmarks.measure import optional_peer
from benchmarks.rapier import indexed
from voxelcollide.world import TICK_SECONDS

NAME = "Jolt"
CENTER = np.array([0, 0.9, 0])  # of a character, above its feet
HIT = np.dtype({"names": ["body", "fraction"], "formats": ["u8", "f4"], "itemsize": 48})  # a row of `raycast_batch`

culverin = optional_peer("culverin")


def mesh_world(triangles, **settings):
    world, (vertices, faces) = culverin.PhysicsWorld(settings), indexed(triangles)
    world.create_mesh_body((0, 0, 0), (0, 0, 0, 1), vertices.ravel(), faces.ravel())
    world.step(0)  # which adds the body
    return world


def character(world):
    return world.create_character((0, 20, 0), height=1.8, radius=0.3, step_height=0.6, max_slope=50)


def centers(feet):
    return list(map(tuple, (feet + CENTER).tolist()))


def velocities(motions):
    return list(map(tuple, (motions / TICK_SECONDS).tolist()))
