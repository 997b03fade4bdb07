"""A game that makes every native call, with arguments in all their forms, right and wrong."""

import dataclasses
import math
import random
from fractions import Fraction

import numpy as np

import voxelcollide as vc
from voxelcollide.world import MINECRAFT, Body, Character, Entities, Input, World, look_angles, look_direction

BOX = vc.AABB((-0.3, 0, -0.3), (0.3, 0.6, 0.3))
KINDS = [
    {"profile": MINECRAFT},
    {"profile": MINECRAFT.replace(width=0.9), "layer": 2},
    {"collider": BOX, "dynamic": True, "bounce": 0.5},
    {"collider": BOX, "dynamic": True, "solid": True, "pushable": True},
    {"collider": vc.Sphere((0, 0, 0), 1.5), "trigger": True},
    {"projectile": True, "gravity": 0.03},
    {},
]
WRONG = [None, "1", math.nan, math.inf, -1e9, 2**70, True, (1, 2), [], (0, math.nan, 0), np.zeros((2, 2)), 1j, {}]


def shown(value):
    """Text that has every bit and type of a result."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.tolist()}"
    if dataclasses.is_dataclass(value) and not isinstance(value, Body):
        return {name: shown(each) for name, each in vars(value).items() if not name.startswith("_")}
    return [type(value).__name__, *map(shown, value)] if isinstance(value, (list, tuple)) else repr(value)


class Caller:
    def __init__(self, seed, mistakes):
        self.chance, self.mistakes = random.Random(seed), mistakes
        self.world = World()
        self.world.fill((-9, -1, -9), (9, -1, 9), "stone")
        self.world.fill((3, 0, 3), (5, 0, 5), "water")
        self.lift = self.world.add_box(vc.AABB((-1, 0, -1), (1, 0.4, 1)), (-2, 0, 0))
        self.entities, self.player = Entities(self.world), Character(self.world, (0, 0, 0))
        self.walkers = self.entities.create_many([(0, 0, 0), (-2, 1, 0), (0.3, 0, 0)], profile=MINECRAFT).tolist()
        self.saved = self.entities.snapshot()

    def form(self, value, *forms):
        if self.chance.random() < self.mistakes:
            return self.chance.choice(WRONG)
        return self.chance.choice((lambda same: same, *forms))(value)

    def number(self, low=0, high=1):
        return self.form(self.chance.uniform(low, high), round, np.float32, np.float64, np.array, Fraction)

    def flag(self):
        return self.form(self.chance.random() < 0.3, int, np.bool_, float)

    def vector(self, size=4.0, lowest=-1.0):
        values = tuple(self.chance.uniform(low, 1) * size for low in (-1, lowest, -1))
        strided = lambda v: np.repeat(v, 2)[::2]  # noqa: E731
        return self.form(values, list, np.array, np.float32, vc.Vec3._make, strided, lambda v: [round(x) for x in v])

    def place(self):
        return self.vector(lowest=0)

    def one(self, among=None):
        return self.form(self.chance.choice(among or self.entities.ids.tolist()), np.int64, np.int32, np.array)

    def ids(self, among=None):
        listed = self.chance.choices(among or self.entities.ids.tolist(), k=2)
        return self.one(among) if self.chance.random() < 0.6 else self.form(listed, tuple, np.array, np.int32)

    def each(self, make):
        return make() if self.chance.random() < 0.8 else self.chance.choice((list, np.array))([make(), make()])

    def keys(self):
        return Input(forward=self.number(-1), yaw=self.number(0, 360), jump=self.flag(), sneak=self.flag())

    def character(self):
        return self.player if self.chance.random() < 0.4 else self.entities.character(self.one(self.walkers))

    def calls(self):
        world, entities, vector, place, ids = self.world, self.entities, self.vector, self.place, self.ids
        others = sorted({*entities} - {*self.walkers}) or [0]
        turn = lambda: self.form(vc.rotation_matrix((0, 1, 0), self.chance.uniform(0, 9)), np.float32)  # noqa: E731
        asking = lambda: {"exclude": ids(), "mask": self.form(3, np.uint8)}  # noqa: E731
        block = self.chance.choice(["air", "ice"])
        reports = "position velocity eye smooth_position aabb on_ground pose ground_cell ground_turn tick_share state"
        return [
            lambda: [vc.Vec3(1.0, 2.0, 3.0) + vector(), vc.Vec3(1.0, 2.0, 3.0) - vector()],
            lambda: vc.Vec3(1.0, 2.0, 3.0) * self.number(),
            lambda: (look_angles(vector()), look_direction(self.number(0, 360), self.number())),
            lambda: vc.AABB(vector(1), place()),
            lambda: world.move(Body(), place(), vector(), edge_guard=self.flag()).contacts,
            lambda: world.move_many(Body(), [place(), place()], self.each(vector)),
            lambda: world.raycast(place(), vector(), self.number(0, 9), liquids=self.flag()),
            lambda: world.raycast_many(self.each(place), self.each(vector), self.number(0, 9)),
            lambda: world.sweep(self.form(BOX, lambda _: KINDS[4]["collider"]), vector()),
            lambda: world.overlaps(self.form(BOX), exclude=self.form(self.lift)),
            lambda: world.set_block(self.form((1, 0, 2), list, np.array), self.form(block)),
            lambda: world.get_block(self.form((1, 0, 2), np.float64)),
            lambda: world.move_solid(self.form(self.lift), vector(0.1)),
            lambda: world.place_solid(self.lift, position=vector(1), teleport=self.flag()),
            lambda: world.place_solid(self.lift, rotation=turn()),
            lambda: self.character().tick(self.form(self.keys())),
            lambda: self.character().advance(self.number(0, 0.2), self.keys(), max_ticks=self.form(3)),
            lambda: self.character().move(vector(0.3)).position,
            lambda: self.character().knock_back(vector(), self.number()),
            lambda: self.character().teleport(place()),
            lambda: setattr(self.character(), self.chance.choice(["velocity", "position"]), vector(0.3)),
            lambda: [getattr(each, name) for each in [self.character()] for name in reports.split()],
            lambda: entities.create(place(), velocity=vector(0.4), **self.chance.choice(KINDS)),
            lambda: entities.create(place(), projectile=self.form(True), owner=self.one(), layer=self.form(1, float)),
            lambda: entities.destroy(ids(others)),
            lambda: (entities.get(self.one()), self.one() in entities, len(entities)),
            lambda: (entities.get_positions(ids(), share=self.number()), entities.get_velocities(ids())),
            lambda: (entities.get_bounds(ids()), entities.get_status(ids())),
            lambda: entities.set_positions(ids(), self.each(place)),
            lambda: entities.set_velocities(ids(), self.each(lambda: vector(0.4))),
            lambda: entities.teleport(ids(), self.each(place)),
            lambda: entities.copy_states(self.one(self.walkers), ids(self.walkers)),
            lambda: entities.set_inputs(ids(self.walkers), self.each(self.keys), left=self.each(self.number)),
            lambda: entities.set_inputs(ids(), yaw=self.number(0, 360), jump=self.each(self.flag)),
            lambda: entities.knock_back(ids(self.walkers), self.each(vector), self.each(self.number)),
            lambda: entities.overlapping(KINDS[4]["collider"], **asking()),
            lambda: entities.nearest(self.each(place), self.number(0, 9), **asking()),
            lambda: entities.raycast(place(), vector(), 9, with_world=self.flag(), triggers=self.flag(), **asking()),
            lambda: entities.sweep(BOX, vector(), with_world=self.flag(), **asking()),
            lambda: (entities.poll_events(), entities.collisions()),
            lambda: setattr(self, "saved", entities.snapshot()),
            lambda: entities.restore(self.saved) if self.chance.random() < 0.3 else None,
            *[entities.step] * 5,
        ]

    def play(self, count):
        for _ in range(count):
            calls = self.calls()
            number = self.chance.randrange(len(calls))
            try:
                yield f"{number} {shown(calls[number]())}"
            except (TypeError, ValueError, OverflowError) as error:
                yield f"{number} {error!r}"
