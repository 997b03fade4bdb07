"""Random machines for the soak: lifts, pushers, turntables, seesaws, thin arms, vehicles and ships."""

from typing import NamedTuple

import numpy as np

import voxelcollide as vc
from tests.support.scenes import height_field
from voxelcollide.world import World

X, Y, Z = np.eye(3)
FAST = 4, 10  # blocks and degrees a tick
DECKS = "oak_planks", "oak_planks", "ice", "slime_block", "oak_slab[type=top]"
FITTINGS = "stone", "oak_slab", "oak_stairs[facing=east]", "oak_fence[east=true]", "ladder[facing=north]", "poppy"


class Plan(NamedTuple):
    """Boxes that move together. They go to and fro along `way`, and turn about `axis`: round and round, or swinging."""

    boxes: list
    home: np.ndarray
    way: np.ndarray = np.zeros(3)
    axis: np.ndarray | None = None
    swing: float = 0.0  # in degrees
    blocks: World | None = None


def _place(rng, height):
    return np.array([rng.uniform(-8, 8), height, rng.uniform(-8, 8)])


def _heading(rng):
    return [X, Z, vc.rotation_matrix(Y, rng.uniform(0, 360)) @ X][rng.integers(3)]


def lift(rng):
    """Tiles side by side. Coming down, it is a press."""
    size, thickness = rng.choice([1, 2.5]), rng.choice([0.02, 0.5])
    tiles = [((x, -thickness, z), (x + size, 0, z + size)) for x in (-size, 0) for z in (-size, 0)]
    return Plan(tiles, _place(rng, rng.choice([0, 0.5, 2])), Y * rng.uniform(2, 8))


def pusher(rng):
    thickness, bottom, way = rng.choice([0.02, 1]), rng.choice([0, 0, 0.3, 1]), _heading(rng)
    top = bottom + rng.choice([0.4, 3, 3])
    box = ((-2, bottom, 0), (2, top, thickness)) if way[2] > 0.7 else ((0, bottom, -2), (thickness, top, 2))
    return Plan([box], _place(rng, 0) - 4 * way, way * rng.uniform(4, 12))


def turntable(rng):
    radius = rng.uniform(1.5, 4)
    boxes = [((-radius, -0.3, -radius), (radius, 0, radius)), ((0.5, 0, -0.1), (radius, 2, 0.1))]
    return Plan(boxes[: rng.integers(1, 3)], _place(rng, rng.choice([0, 0.3, 1.5])), axis=Y)


def seesaw(rng):
    plank = (-4, -0.2, -1.5), (4, 0, 1.5)
    return Plan([plank], _place(rng, rng.uniform(0.5, 2.5)), axis=Z, swing=rng.uniform(10, 60))


def arm(rng):
    """A sweeper, a windmill's sails, or something between."""
    reach, height = rng.uniform(2, 6), rng.choice([0.05, 1, 3])
    axis = [Y, Y, X, Z, rng.normal(0, 1, 3)][rng.integers(5)]
    return Plan([((-reach, 0, -0.01), (reach, height, 0.01))], _place(rng, rng.choice([0, 0.1, 1])), axis=axis)


def vehicle(rng):
    """A floor of tiles, with walls, a seat and perhaps a roof. It may climb, steer and pitch."""
    height, wall = rng.choice([1, 2.2]), rng.choice([0.02, 0.25])
    boxes = [((x, -0.2, -1.5), (x + 1, 0, 1.5)) for x in range(-2, 2)] + [((-1, 0, -1.5), (-0.5, 0.4, 0))]
    boxes += [((x, 0, -1.5), (x + wall, height, 1.5)) for x in (-2 - wall, 2)]
    boxes += [((-2, 0, z), (2, height, z + wall)) for z in (-1.5 - wall, 1.5) if rng.random() < 0.7]
    boxes += [((-2, height, -1.5), (2, height + wall, 1.5))] * rng.integers(2)
    return _driven(rng, boxes)


def _driven(rng, boxes, blocks=None):
    way = _heading(rng) * rng.uniform(4, 12) + Y * rng.choice([0, 0, 2])
    axis, swing = [(None, 0), (None, 0), (Y, 0), (Z, 20)][rng.integers(4)]
    return Plan(boxes, _place(rng, rng.choice([0.2, 1, 4])) - way * (0.5, 0, 0.5), way, axis, swing, blocks)


def fit_out(blocks, rng, low, high, count):
    """Put so many fittings in the cells from `low` to `high`."""
    for cell in rng.integers(low, np.add(high, 1), (count, 3)):
        blocks.set_block(cell, rng.choice(FITTINGS))


def ship(rng):
    """A deck of blocks with fittings, and perhaps a railing, and a mast with a ladder and a roof."""
    blocks, (x, z) = World(), rng.integers(2, 5, 2)
    blocks.fill((-x, -1, -z), (x, -1, z), rng.choice(DECKS))
    if rng.random() < 0.6:
        blocks.fill((-x, 0, -z), (x, 0, z), rng.choice(["oak_fence", "glass_pane", "stone"]))
        blocks.fill((1 - x, 0, 1 - z), (x - 1, 0, z - 1), "air")
    fit_out(blocks, rng, (-x, 0, -z), (x, 1, z), rng.choice([0, 4, 12]))
    if rng.random() < 0.5:
        blocks.fill((-1, 2, -1), (1, 2, 0), "oak_slab")
        blocks.fill((0, 0, 0), (0, 3, 0), "oak_log")
        blocks.fill((0, 0, 1), (0, 3, 1), "ladder[facing=south]")
    return _driven(rng, [], blocks)


def raft(rng):
    """Flat or rough, and tumbling as it goes."""
    plate = (-2, 0, -2), (2, 0.1, 2)
    return Plan([plate], _place(rng, 1), rng.normal(0, 3, 3), rng.normal(0, 1, 3), rng.choice([0, 30]))


PLANS = lift, pusher, turntable, seesaw, arm, vehicle, vehicle, raft, ship, ship


def _to_and_fro(distance, span):
    return span - abs(distance % (2 * span) - span) if span else 0.0


class Machine:
    """A plan built of boxes, meshes or both, at 0.01 to 4 blocks and 0.1 to 10 degrees a tick. It pauses at random.

    A plan with blocks is built as a ship.
    """

    def __init__(self, world, center, rng, make_plan, material=None, limits=FAST):
        self.plan = plan = make_plan(rng)
        self.world, self.center, self.rng, self.time = world, center, rng, rng.uniform(0, 1000)
        self.speed = min(10 ** rng.uniform(-2, 0.8), limits[0])
        self.degrees = min(10 ** rng.uniform(-1, 1.3), limits[1]) * rng.choice([-1, 1])
        self.tilt = vc.rotation_matrix(Y, rng.uniform(0, 360)) if rng.random() < 0.3 else np.eye(3)
        self.solids, self.offsets, self.material = [], [], material
        mesh_share = rng.choice([0, 0.5, 1])
        for low, high in np.array(plan.boxes, float):
            offset = (low + high) / 2 * rng.integers(2)  # its origin is its own centre, or the machine's
            box, is_mesh = vc.AABB(low - offset, high - offset), rng.random() < mesh_share
            shape = box.to_triangles() if is_mesh else box
            if is_mesh and make_plan is raft:
                shape = height_field(rng.normal(0, 0.2, (5, 5))) - (2, 0, 2)
            self._build(shape, offset)
        if plan.blocks is not None:
            self._build(plan.blocks, np.zeros(3))

    def advance(self, ticks=1, pauses=0.1):
        """`ticks` is the time that passes, in 1/20 s, and `pauses` the chance that it stays where it is."""
        if self.rng.random() < 1 - pauses:
            self.time += ticks
            position, rotation = self.pose()
            for solid, offset in zip(self.solids, self.offsets, strict=True):
                self._place(solid, position + rotation @ offset, rotation)

    def pose(self):
        plan, span = self.plan, np.linalg.norm(self.plan.way)
        position = self.center + plan.home + plan.way * _to_and_fro(self.time * self.speed, span) / (span or 1)
        angle = self.time * self.degrees
        angle = _to_and_fro(angle, 2 * plan.swing) - plan.swing if plan.swing else angle
        return position, self.tilt if plan.axis is None else self.tilt @ vc.rotation_matrix(plan.axis, angle)

    def _build(self, shape, offset):
        position, rotation = self.pose()
        self.solids.append(self._add(shape, position + rotation @ offset, rotation))
        self.offsets.append(offset)

    def _add(self, shape, position, rotation):
        if isinstance(shape, World):
            return self.world.add_blocks(shape, position, rotation=rotation)
        add = self.world.add_box if isinstance(shape, vc.AABB) else self.world.add_mesh
        return add(shape, position, rotation=rotation, material=self.material)

    def _place(self, solid, position, rotation):
        self.world.place_solid(solid, position=position, rotation=rotation)
