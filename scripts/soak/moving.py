"""The part of the soak in which crowds and characters walk among moving solids."""

import sys

import numpy as np

import voxelcollide as vc
from scripts.soak import judge, machines, moving_judge
from tests.support.scenes import FAR, height_field
from voxelcollide.kernels.character.crush_report import first_crush
from voxelcollide.kernels.runtime import Table
from voxelcollide.kernels.scene.filters import NO_ENTITY
from voxelcollide.kernels.scene.records import SolidPose
from voxelcollide.world import MINECRAFT, Character, Entities, Input, World
from voxelcollide.world._character.profile import tuning_of
from voxelcollide.world._character.state import data_of
from voxelcollide.world._world import storage_of

PROFILES = [
    MINECRAFT,
    MINECRAFT,
    MINECRAFT.replace(width=1, height=2, step_height=1),
    MINECRAFT.replace(width=0.25, height=0.25, step_height=0, crouch_scale=1, crawl_scale=1),
    MINECRAFT.replace(width=0.4, height=0.9, step_height=0.3, crouch_scale=1, crawl_scale=1),
]
WALKERS, CHARACTERS, TICKS = 1500, 6, 40
SIZE, TOP = 12, 9  # of the cage
OWN_GAIN = 0.5  # the most that keys and a jump add to a velocity
BLOCKS = "stone", "stone", "oak_slab", "oak_stairs[facing=east]", "oak_fence[east=true]"


def clutter(rng):
    """A cage of things that stand still. Returns the world and its centre."""
    world, center = World(), rng.choice([0, 0, FAR, -FAR]) * np.array([1, 0, 1])
    world.fill(center + (-SIZE - 1, -1, -SIZE - 1), center + (SIZE, TOP, SIZE), "stone")
    world.fill(center + (-SIZE, 0, -SIZE), center + (SIZE - 1, TOP - 1, SIZE - 1), "air")
    for cell in rng.integers((-SIZE, 0, -SIZE), (SIZE, 4, SIZE), (rng.choice([0, 30, 120]), 3)):
        world.set_block(center + cell, rng.choice(BLOCKS))
    for place in rng.uniform((-SIZE, 0, -SIZE), (SIZE, 3, SIZE), (rng.choice([0, 10]), 3)):
        half, turn = 10 ** rng.uniform(-1.5, 0.3, 3), vc.rotation_matrix(rng.normal(0, 1, 3), rng.choice([0, 20, 45]))
        world.add_box(vc.AABB(-half, half), center + place, rotation=turn)
    count = rng.choice([0, 0, 30])
    loose = rng.uniform((-SIZE, 0, -SIZE), (SIZE, 4, SIZE), (count, 1, 3)) + rng.normal(0, 1.5, (count, 3, 3))
    world.add_mesh(loose, center)
    if rng.random() < 0.2:
        world.add_mesh(height_field(rng.normal(0.3, 0.2, (2 * SIZE + 1,) * 2)), center - (SIZE, 0, SIZE))
    return world, center


class Referee:
    """Judges one tick after another. `index` holds what stands still, and `solids` may move."""

    def __init__(self, world, center, index, solids, profile):
        self.world, self.center, self.index, self.solids, self.profile = world, center, index, solids, profile
        self.shapes, self.poses = moving_judge.shapes_of(solids), moving_judge.poses_of(solids, center)
        scales = np.array([1, profile.crouch_scale, profile.crawl_scale])
        self.heights = (profile.height * scales).astype(np.float32).astype(float)  # as Minecraft rounds them
        self.width = float(np.float32(profile.width))

    def watch(self):
        """Take note of where the solids have gone."""
        old, self.poses = self.poses, moving_judge.poses_of(self.solids, self.center)
        self.screws = moving_judge.screws_between(self.shapes, old, self.poses)

    def verdicts(self, before, after, own_speeds, crushed, state_before):
        """`before` and `after` are the bodies' feet and heights. `state_before` gives the state of one of them."""
        (starts, start_heights), (ends, end_heights) = before, after
        starts, ends = starts - self.center, ends - self.center
        size = self.width, self.heights[-1], float(self.profile.step_height)
        paths = starts, self._exact(start_heights), ends, self._exact(end_heights)
        found, began_clear = moving_judge.verdicts(
            self.index, self.shapes, self.screws, size, *paths, own_speeds, crushed
        )
        for row in np.flatnonzero(crushed & began_clear & (found == judge.FINE)):
            if self.is_false_crush(state_before(row)):
                found[row] = judge.FALSELY_CRUSHED
        return found

    def is_false_crush(self, state):
        """The library says when and where the body had no room, and the referee looks."""
        storage = storage_of(self.world)
        data = data_of(self.profile, NO_ENTITY, state)
        with storage.lock:
            body = tuning_of(self.profile), data.walker.copy(), data.position
            _, time, place = first_crush(storage.scene(), Table(SolidPose, data.seen), *body)
        scene, size = (self.index, self.shapes, self.screws), (self.width, self.heights[-1])
        return time > 1 or not moving_judge.is_crushed(*scene, time, np.array(place) - self.center, *size)

    def _exact(self, heights):
        return self.heights[np.abs(heights[:, None] - self.heights).argmin(axis=1)]


class Crowd:
    """Walkers that do not push each other, and a few plain characters. Half of those move by `Character.move`."""

    def __init__(self, world, feet, profile, rng):
        self.rng, self.entities, self.earlier = rng, Entities(world), Entities(world)
        self.characters = [Character(world, place, profile=profile) for place in feet[:CHARACTERS]]
        self.ids = self.entities.create_many(feet[CHARACTERS:], profile=profile, mask=0)
        self.yaw, self.forward = rng.uniform(0, 360, len(feet)), rng.choice([0, 0, 0.3, 1, 1], len(feet))
        self.sneak, self.sprint = rng.random((2, len(feet))) < 0.2

    def bodies(self):
        low, high = self.entities.get_bounds(self.ids)
        feet = np.vstack([*(each.position for each in self.characters), self.entities.get_positions(self.ids)])
        return feet, np.append([each.aabb.max.y - each.aabb.min.y for each in self.characters], (high - low)[:, 1])

    def remember(self):
        """Call this before the solids move."""
        self.states, self.snapshot = [each.state for each in self.characters], self.entities.snapshot()

    def state_before(self, row):
        if row < CHARACTERS:
            return self.states[row]
        if self.snapshot is not None:
            self.earlier.restore(self.snapshot)
            self.snapshot = None
        return self.earlier.character(int(self.ids[row - CHARACTERS])).state

    def tick(self):
        """Returns how far each may have gone by itself, and which are crushed."""
        rng, count = self.rng, len(self.yaw)
        self.yaw += rng.normal(0, 60, count) * (rng.random(count) < 0.1)
        self.sneak ^= rng.random(count) < np.where(self.sneak, 0.08, 0.02)
        jump = rng.random(count) < 0.05 * self.forward
        keys = {"forward": self.forward, "yaw": self.yaw, "jump": jump, "sprint": self.sprint, "sneak": self.sneak}
        velocities = np.vstack([*(each.velocity for each in self.characters), self.entities.get_velocities(self.ids)])
        for row, character in enumerate(self.characters):
            if row % 2:
                velocities[row] = rng.normal(0, 0.2, 3) - (0, 0.15, 0)
                character.move(velocities[row])
            else:
                character.tick(Input(**{name: values[row].item() for name, values in keys.items()}))
        self.entities.set_inputs(self.ids, **{name: values[CHARACTERS:] for name, values in keys.items()})
        self.entities.step()
        crushed = np.append([each.crushed for each in self.characters], self.entities.get_status(self.ids).crushed)
        return np.linalg.norm(velocities, axis=1) + OWN_GAIN, crushed


def places_around(solids, center, rng, count):
    """Up to so many places in the cage, in and around the solids. They are relative to the centre."""
    bounds = np.array([[solid.bounds.min, solid.bounds.max] for solid in solids]) - center
    chosen = bounds[rng.integers(len(bounds), size=count)]
    feet = rng.uniform(chosen[:, 0] - (1.5, 0.5, 1.5), chosen[:, 1] + (1.5, 1, 1.5))
    return feet[((feet > (-SIZE, 0, -SIZE)) & (feet < (SIZE, TOP, SIZE))).all(axis=1)]


def _free_places(referee, rng, count):
    world, center, profile = referee.world, referee.center, referee.profile
    feet = places_around(referee.solids, center, rng, 8 * count)
    size = profile.width + 1e-4, profile.height + 1e-4
    is_clear = moving_judge.are_clear(referee.index, referee.shapes, referee.poses, *size, feet)
    return feet[is_clear & ~judge.are_in_boxes(world, center, feet)][:count] + center


def soak_solids(seed, walkers=WALKERS, ticks=TICKS):
    """Let a crowd loose among a few machines, and count the verdicts on its ticks."""
    rng, counts = np.random.default_rng(seed), np.zeros(1 + len(judge.FAULTS), np.int64)
    world, center = clutter(rng)
    index, profile = judge.index_world(world, center), PROFILES[rng.integers(len(PROFILES))]
    works = [machines.Machine(world, center, rng, plan) for plan in rng.choice(machines.PLANS, rng.integers(1, 6))]
    referee = Referee(world, center, index, [solid for machine in works for solid in machine.solids], profile)
    feet = _free_places(referee, rng, walkers)
    if len(feet) <= CHARACTERS:
        return counts
    crowd = Crowd(world, feet, profile, rng)
    after, is_judged = crowd.bodies(), np.ones(len(feet), bool)
    for tick in range(ticks):
        crowd.remember()
        for machine in works:
            machine.advance()
        referee.watch()
        own_speeds, crushed = crowd.tick()
        before, after = after, crowd.bodies()
        found = referee.verdicts(before, after, own_speeds, crushed, crowd.state_before)
        for row in np.flatnonzero(found * is_judged)[:2]:
            path = f"from {(before[0][row] - center).tolist()} to {(after[0][row] - center).tolist()}"
            state = f"tick {tick}, body {row}, crushed={crushed[row]}"
            print(f"{judge.FAULTS[found[row] - 1]}: {state}, {path}", file=sys.stderr)
        counts += np.bincount(found[is_judged], minlength=len(counts))
        is_judged &= found == judge.FINE  # a fault counts once, however long the body stays in the wall
    return counts
