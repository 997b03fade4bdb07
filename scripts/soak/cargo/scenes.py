"""The three kinds of scene: a yard full of machines, a closed cabin, and a deck in steady motion."""

import numpy as np

import voxelcollide as vc
from scripts.soak import judge, machines, moving, moving_judge
from scripts.soak.cargo import load
from scripts.soak.cargo.load import CRATE, WALKER, Load
from scripts.soak.machines import Machine, Plan, X, Y, Z
from tests.support.scenes import FAR
from voxelcollide.world import Entities, World

RATES = 20, 20, 20, 30, 60, 144
FEW, WILD = 128, 0.1  # fast machines take long, so only this share of the larger loads meets them
SLOW = 0.6, 3  # blocks and degrees in 1/20 s
GAP = 0.01  # between a new entity and all else


class EntityMachine(Machine):
    """A machine of solid entities. Those do not turn."""

    def __init__(self, entities, center, rng, make_plan, limits):
        self.entities = entities
        super().__init__(entities.world, center, rng, make_plan, limits=limits)

    def pose(self):
        return super().pose()[0], np.eye(3)

    def _add(self, shape, position, rotation):
        box = shape if isinstance(shape, vc.AABB) else vc.AABB(np.min(shape, (0, 1)), np.max(shape, (0, 1)))
        entity = self.entities.create(position, collider=box, solid=True)
        return next(solid for solid in self.world.solids if solid.entity == entity)

    def _place(self, solid, position, rotation):
        self.entities.set_positions(solid.entity, position)


class Scene:
    """All of it follows from the seed, but for the order in which its load is created.

    A kind of scene makes a world, builds its machines, and gives the groups of its load. `size` is about how many.
    """

    WAIT, PAUSES = 1, 0.1  # its machines start after so many twentieths of a second, and miss this share of the ticks
    is_still = False  # whether they never start

    def __init__(self, seed, size, order, rate=None):
        self.rng = rng = np.random.default_rng(seed)
        self.world, self.center = self.make_world()
        self.entities = Entities(self.world, rate=rate or int(rng.choice(RATES)))
        self.ticks, self.machines = 20 / self.entities.rate, []
        self.time = -round(self.WAIT / self.ticks)  # in ticks since its machines started
        self.belt = np.append(rng.uniform(0.005, 0.02), (0, 0))
        self.world.define_block("belt", surface_velocity=self.belt)
        self.world.define_block("grating", one_way=True)
        self.index = judge.index_world(self.world, self.center)
        self.limits = machines.FAST if size <= FEW or rng.random() < WILD else SLOW
        self.build()
        parts = [(solid, machine.material) for machine in self.machines for solid in machine.solids]
        self.solids = [solid for solid, material in parts if material != "grating"]
        self.gratings = [solid for solid, material in parts if material == "grating"]
        self.belts = [solid for solid, material in parts if material == "belt"]
        groups = [(sort, feet) for sort, feet in self.groups(size) if len(feet)]
        generations = rng.choice([0, 1, 4]) if size and groups else 0
        groups += [(load.child(rng, self.ticks), np.zeros((size // 16, 3))) for _ in range(generations)]
        self.load = Load(self.entities, self.center, groups, rng, np.random.default_rng([seed, order]))

    def make_world(self):
        """Empty, but for one block far below."""
        world, center = World(), self.rng.choice([0, 0, FAR, -FAR]) * np.array([1, 0, 1])
        world.set_block(center - (0, 100_000, 0), "stone")
        return world, center

    def add(self, plan, materials):
        """Build a machine, of one of the materials. One that neither turns nor has blocks may be of "entities"."""
        material, design = materials[self.rng.integers(len(materials))], (self.center, self.rng, plan)
        if material == "entities":
            self.machines.append(EntityMachine(self.entities, *design, self.limits))
        else:
            self.machines.append(Machine(self.world, *design, material, self.limits))
        return self.machines[-1]

    def advance(self):
        self.time += 1
        if self.time > 0 and not self.is_still:
            for machine in self.machines:
                machine.advance(self.ticks, self.PAUSES)

    def own(self, places):
        """From the scene's coordinates to those of its first machine."""
        position, rotation = self.machines[0].pose()
        return (places - (position - self.center)) @ rotation

    def aboard(self, places):
        """The reverse of `own`."""
        position, rotation = self.machines[0].pose()
        return places @ rotation.T + (position - self.center)

    def scatter(self, size, crates, places):
        """Groups of every kind. `places` gives up to so many places for centres, of which the clear ones are taken."""
        rng, shapes = self.rng, moving_judge.shapes_of(self.solids)
        poses, taken = moving_judge.poses_of(self.solids, self.center), np.zeros((0, 6))
        makers = [load.crate] * 2 + [load.item] * 3 + [load.walker, load.arrow]
        for sort in [make(rng, self.ticks) for make in makers]:
            count = (crates + 1) // 2 if sort.kind == CRATE else size // 5
            width, height = sort.width + GAP, sort.heights[0] + GAP
            feet = places(8 * count + 1) - Y * height / 2
            feet = feet[~judge.are_in_boxes(self.world, self.center, feet)]
            feet = feet[moving_judge.are_clear(self.index, shapes, poses, width, height, feet)] if len(feet) else feet
            boxes, kept = np.hstack([feet - (X + Z) * width / 2, feet + (X + Z) * width / 2 + Y * height]), []
            for row, box in enumerate(boxes):
                if len(kept) < count and not ((box[:3] < taken[:, 3:]) & (box[3:] > taken[:, :3])).all(axis=1).any():
                    kept.append(row)
                    taken = np.vstack([taken, box]) if sort.kind == CRATE else taken
            yield sort, feet[kept] + Y * GAP / 2


class Yard(Scene):
    """The cage of the characters' soak. Its machines may also be conveyors, icy, one-way, or solid entities."""

    def make_world(self):
        return moving.clutter(self.rng)

    def build(self):
        rng = self.rng
        self.is_still = rng.random() < 0.25
        for plan in rng.choice(machines.PLANS, rng.integers(1, 5)):
            others = {machines.lift: ["entities", "grating"], machines.pusher: ["entities"]}.get(plan, [])
            self.add(plan, [None] if plan is machines.ship else [None, None, None, "belt", "ice", *others])
        if rng.random() < 0.3:
            self.add(machines.lift, ["grating"])

    def groups(self, size):
        solids = self.solids + self.gratings
        return self.scatter(
            size,
            self.rng.choice([0, 6, 20, 60]),
            lambda count: moving.places_around(solids, self.center, self.rng, count),
        )

    def stir(self):
        self.load.romp(self.load.homes)


def _voyage(rng, boxes, blocks=None, turns=True):
    """It drives, climbs, steers, rocks or tumbles."""
    way = [X, Z, rng.normal(0, 1, 3) * (1, 0, 1), rng.normal(0, 1, 3), np.zeros(3)][rng.integers(5)] * 30
    axis, swing = [(None, 0), (Y, 0), (Y, 0), (X, 0), (Z, 25), (rng.normal(0, 1, 3), 0)][rng.integers(6) * turns]
    return Plan(boxes, np.zeros(3), way, axis, swing, blocks)


class Cabin(Scene):
    """Six walls around a room. `outside` is the corner of the walls' outer faces, whose middle is the origin."""

    def build(self):
        rng = self.rng
        self.room = np.array([rng.integers(3, 6), rng.integers(2, 4), rng.integers(3, 6)])
        self.outside = self.room + rng.choice([0.02, 0.1, 0.5])
        walls = []
        for axis in np.eye(3, dtype=bool):
            low = np.where(axis, self.room, -self.outside)
            walls += [(low, self.outside), (-self.outside, -low)]
        if rng.random() < 0.35:
            blocks, self.outside = World(), self.room + 1
            blocks.fill(-self.outside, self.room, "oak_planks")
            blocks.fill(-self.room, self.room - 1, "air")
            machines.fit_out(blocks, rng, -self.room, self.room - 1, rng.choice([0, 8]))
            self.add(lambda rng: _voyage(rng, [], blocks), [None])
        elif rng.random() < 0.2:
            self.add(lambda rng: _voyage(rng, walls, turns=False), ["entities"])
        else:
            self.add(lambda rng: _voyage(rng, walls), [None, None, None, "ice", "belt"])

    def groups(self, size):
        return self.scatter(size // 2, self.rng.choice([0, 2, 4, 9, 20]), self.places)

    def places(self, count):
        return self.aboard(self.rng.uniform(0.1 - self.room, self.room - 0.1, (count, 3)))

    def stir(self):
        self.load.romp(self.places(len(self.load.ids)))


class Deck(Scene):
    """A level deck. It waits until its load has settled, and then keeps one velocity and one rate of turn.

    If it neither turns nor is a conveyor, its crates touch, are stacked and carry others, and all jump and bounce.
    """

    WAIT, PAUSES, REACH = 20, 0, 16

    def build(self):
        rng, reach = self.rng, self.REACH
        way = [X, -Z, rng.normal(0, 1, 3) * (1, 0, 1), rng.normal(0, 1, 3)][rng.integers(4)] * 1e6
        axis, side, thickness = Y if rng.random() < 0.2 else None, reach * rng.integers(1, 3), rng.choice([0.02, 1])
        corners = range(-reach, reach, side)
        tiles = [((x, -thickness, z), (x + side, 0, z + side)) for x in corners for z in corners]
        materials = [None, None, "ice", "grating", "belt"] + ["entities"] * (axis is None)
        plan = Plan(tiles, np.zeros(3), way, axis)
        if rng.random() < 0.35:
            materials, blocks = [rng.choice([*machines.DECKS, "belt"])], World()
            blocks.define_block("belt", surface_velocity=self.belt)
            blocks.fill((-reach, -1, -reach), (reach - 1, -1, reach - 1), materials[0])
            plan = plan._replace(boxes=[], blocks=blocks)
        self.limits = machines.FAST[0], SLOW[1]  # to ride is cheap at any speed
        deck = self.add(lambda _: plan, materials)
        self.belt = self.belt * (deck.material == "belt")
        self.is_plain = axis is None and deck.material != "belt"

    def groups(self, size):
        """Crates are on one side of the middle, and the rest on the other, or on the crates."""
        rng, middle = self.rng, self.aboard(np.zeros(3)) + Y * GAP
        sort = load.crate(rng, self.ticks)
        pitch = sort.width * (rng.choice([1, 1, 1.1]) if self.is_plain else 1.5)
        cells = np.argwhere(rng.random((int(6 / pitch), 1, int(6 / pitch))) < rng.choice([0.2, 0.6, 1]))[:40]
        bases = middle + cells * pitch + (2, 0, -3)
        levels, rise = rng.integers(1, 4 if self.is_plain else 2, len(bases)), Y * (sort.heights[0] + GAP)
        stacks = [base + rise * level for base, count in zip(bases, levels, strict=True) for level in range(count)]
        yield sort, np.reshape(stacks, (-1, 3))
        is_ridden = (rng.random(len(bases)) < 0.3) & self.is_plain
        self.is_lone = np.repeat((levels == 1) & ~is_ridden, levels)
        riders = [load.item(rng, self.ticks, must_settle=True) for _ in range(2)] + [load.walker(rng, self.ticks)]
        for rider in riders:
            feet = middle + rng.uniform((-8, 0, -6), (-2, 0, 6), (size // 4, 3))
            yield rider, np.vstack([feet, (bases + levels[:, None] * rise)[is_ridden & (rider.width < sort.width)]])

    def stir(self):
        cargo, frame = self.load, self.load.latest
        cargo.turn()
        may_hop = np.full(len(cargo.ids), self.is_plain and self.time > 0)
        may_hop[: len(self.is_lone)] &= self.is_lone
        cargo.press(jump=cargo.some(may_hop & cargo.are[WALKER], 0.05))
        rests = cargo.are_dynamic & frame.on_ground & ~frame.velocities.any(axis=1)
        cargo.kick(cargo.some(may_hop & rests, 0.05), self.rng.uniform(0.1, 0.6, (len(rests), 1)) * Y)


SCENES = Yard, Cabin, Deck, Yard, Cabin
