"""Small worlds for tests."""

import itertools
import json
import os
from pathlib import Path

import numpy as np

import voxelcollide as vc
from voxelcollide import AABB
from voxelcollide.world import Body, World

DATA = Path(__file__).parent.parent / "data"
SAMPLES = Path(os.environ.get("VOXELCOLLIDE_SAMPLES") or DATA / "samples")  # real worlds, which are not distributed
BODY = Body()
FAR = 29_000_000


def read_json(name):
    return json.loads((DATA / name).read_text())


def quad(a, b, c, d):
    return [(a, b, c), (a, c, d)]


def strip(*profile, half_width=50):
    """Triangles that extend a line of (x, y) points along Z."""
    spans = itertools.pairwise(profile)
    w = half_width
    return [t for (x0, y0), (x1, y1) in spans for t in quad((x0, y0, -w), (x0, y0, w), (x1, y1, w), (x1, y1, -w))]


def wall(start, end, bottom=-1, top=5):
    """An upright wall between two (x, z) points."""
    (x0, z0), (x1, z1) = start, end
    return quad((x0, bottom, z0), (x1, bottom, z1), (x1, top, z1), (x0, top, z0))


def floor_world(block="stone", reach=40):
    """A floor whose top is y = 0."""
    world = World()
    world.fill((-reach, -1, -reach), (reach, -1, reach), block)
    return world


def mesh_world(triangles, position=(0, 0, 0)):
    world = World()
    world.add_mesh(triangles, position)
    return world


def walk(world, start, motion, count, body=BODY, **options):
    """Every move of a walk, checking that none ends in overlap."""
    moves = []
    for _ in range(count):
        moves.append(world.move(body, moves[-1].position if moves else start, motion, **options))
        assert not world.overlaps(body.aabb(moves[-1].position)), moves[-1]
    return moves


def case_world(case, shift):
    """The world of one entry of movement-cases.json."""
    world, shift = World(), np.array(shift)
    for index, fill in enumerate(case["fills"]):
        world.define_block(f"shape{index}", boxes=fill["boxes"])
        world.fill(shift + fill["from"], shift + fill["to"], f"shape{index}")
    if case["triangles"]:
        world.add_mesh(np.array(case["triangles"]) + shift)
    for box in case["solids"]:
        world.add_box(AABB(shift + box[:3], shift + box[3:]))
    return world


def height_field(heights):
    """Two triangles for each square of a grid of heights indexed [x, z], one unit apart."""
    x, z = np.indices(heights.shape)
    p = np.stack([x, heights, z], axis=-1)
    halves = [np.stack(corners, axis=2) for corners in quad(p[:-1, :-1], p[:-1, 1:], p[1:, 1:], p[1:, :-1])]
    return np.stack(halves, axis=2).reshape(-1, 3, 3)


ITEM = vc.AABB((-0.125, 0, -0.125), (0.125, 0.25, 0.125))
CUBE = vc.AABB((-0.5, 0, -0.5), (0.5, 1, 0.5))
CRATE = {"collider": CUBE, "dynamic": True, "solid": True, "pushable": True}


def run_steps(entities, seconds):
    for _ in range(round(seconds * entities.rate)):
        entities.step()
