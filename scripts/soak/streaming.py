"""`python -m scripts.soak.streaming`, which `make soak` runs: every sort of entity, on land that comes and goes.

The referee keeps its own set of loaded columns, and a whole world in which each step is taken a second time.
"""

import argparse
import itertools
import sys
from collections import Counter

import numpy as np
from tqdm import tqdm

import voxelcollide as vc
from voxelcollide.world import MINECRAFT, Entities, Navigator, World

SIDE = 5  # columns
BOTTOM, TOP = -8, 9
TICKS, OF_EACH_KIND = 200, 12
SLACK = 1e-6
FAR_FROM_EDGE = 9  # blocks, beyond its own speed
ITEM, CUBE = vc.AABB((-0.125, 0, -0.125), (0.125, 0.25, 0.125)), vc.AABB((-0.5, 0, -0.5), (0.5, 1, 0.5))
BLOCKS = ["air", "stone", "water", "oak_fence", "stone_slab", "ice", "slime_block", "ladder", "cobweb", "belt"]
KINDS = {
    "walker": {"profile": MINECRAFT},
    "giant": {"profile": MINECRAFT.replace(width=2.2)},
    "flyer": {"profile": MINECRAFT, "flying": True},
    "follower": {"profile": MINECRAFT},
    "driven": {"profile": MINECRAFT},
    "item": {"collider": ITEM, "dynamic": True, "bounce": 0.6, "buoyancy": 2},
    "crate": {"collider": CUBE, "dynamic": True, "solid": True, "pushable": True},
    "arrow": {"projectile": True, "gravity": 0.03, "drag": 0.99, "mask": 0},
    "ball": {"projectile": True, "collider": vc.Sphere((0, 0, 0), 0.3), "gravity": 0.01, "mask": 0},
    "ghost": {"collider": CUBE},
    "ram": {"collider": CUBE, "solid": True},
}
WALKERS, GHOSTS = ["walker", "giant", "flyer"], ["ghost", "ram"]
THROWN = {"item": 1.5, "crate": 0.8, "arrow": 12, "ball": 3, "ghost": 4, "ram": 0.2, "walker": 3}  # the top speeds
FAULTS = ("entered unloaded land", "moved while waiting", "fell out", "in a block", "differs far from the edge")


class Scene:
    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.first = rng.choice([0, -2, 1_800_000], 2)  # column
        self.corner = np.array([self.first[0] * 16, 0, self.first[1] * 16])
        self.world, self.whole = World(streamed=True), World()
        self.keeps_blocks, self.is_loaded = rng.random() < 0.3, np.zeros((SIDE, SIDE), bool)
        self.cells = self._terrain()
        ramps = rng.uniform((0, -2, 0), (16 * SIDE, 2, 16 * SIDE), (30, 1, 3)) + rng.uniform(-4, 4, (30, 3, 3))
        for world in self.world, self.whole:
            world.define_block("belt", surface_velocity=(0.3, 0, -0.2))
            if seed % 2:
                world.add_mesh(ramps, self.corner)
        self.whole.set_blocks(self.corner + (0, BOTTOM, 0), self.cells, BLOCKS)
        for column in itertools.product(range(SIDE), repeat=2):
            self._set_loaded(column, True)
        self.entities, self.twins = Entities(self.world, rate=rng.choice([20, 20, 60])), Entities(self.whole)
        self.navigator = Navigator(self.world)
        self.ids = {kind: self._create(kind) for kind in KINDS}

    def _terrain(self):
        x, y, z = np.indices((16 * SIDE, TOP - BOTTOM, 16 * SIDE)) + np.reshape((0, BOTTOM, 0), (3, 1, 1, 1))
        ground = np.rint(3 * np.sin(x / 6 + self.rng.uniform(0, 6)) + 2 * np.cos(z / 5))
        odd = self.rng.integers(3, len(BLOCKS), x.shape) * (self.rng.random(x.shape) < 0.15)
        return np.select([y < ground, y < -2, y == ground], [1, 2, odd])

    def _create(self, kind):
        places = self.rng.uniform((2, TOP, 2), (16 * SIDE - 2, TOP + 3, 16 * SIDE - 2), (OF_EACH_KIND, 3))
        places[:, 1] = self.rng.uniform(0, 4, OF_EACH_KIND) if kind == "ram" else places[:, 1]
        return self.entities.create_many(places + self.corner, **KINDS[kind])

    def _set_loaded(self, column, loaded):
        x, z = np.multiply(column, 16)
        cells = self.cells[x : x + 16, :, z : z + 16]
        self.world.set_blocks(self.corner + (x, BOTTOM, z), cells * (loaded or self.keeps_blocks), BLOCKS)
        self.world.set_loaded(self.first + column, loaded)
        self.is_loaded[column] = loaded

    def play(self, tick):
        """What a game does between two steps."""
        rng, entities = self.rng, self.entities
        for _ in range(rng.poisson(0.6)):
            self._set_loaded(tuple(rng.integers(0, SIDE, 2)), rng.random() < 0.75)
        if tick % 20 == 0:
            walkers = np.concatenate([self.ids[kind] for kind in WALKERS])
            chance = rng.random((4, len(walkers)))
            keys = {"jump": chance[1] < 0.5, "sprint": chance[2] < 0.7, "sneak": chance[3] < 0.15}
            entities.set_inputs(walkers, forward=1, yaw=chance[0] * 360, **keys)
            for kind, speed in THROWN.items():
                velocities = rng.uniform(-speed, speed, (OF_EACH_KIND, 3)) * (1, 0.2 * (kind not in GHOSTS), 1)
                entities.set_velocities(self.ids[kind], velocities)
        if tick % 100 == 20:
            goal = entities.get_positions(rng.choice(self.ids["walker"]))
            entities.follow(self.ids["follower"], self.navigator.flow_field(goal, max_distance=40), sprint=True)

    def touches_unloaded(self, lows, highs):
        """For each box. All land around the scene is unloaded."""
        is_unloaded = np.pad(~self.is_loaded, 1, constant_values=True)
        first, last = (np.clip((each - self.corner)[:, ::2] // 16 + 1, 0, SIDE + 1) for each in (lows, highs))
        steps = np.arange(SIDE + 2)
        along_x, along_z = ((first[:, [axis]] <= steps) & (steps <= last[:, [axis]]) for axis in (0, 1))
        return (along_x[:, :, None] & along_z[:, None, :] & is_unloaded).any(axis=(1, 2))

    def judged_step(self):
        """For each fault and for some things that should happen, which entities it is true of."""
        entities, ids = self.entities, self.entities.ids
        before, speeds = entities.get_positions(ids), entities.get_velocities(ids)
        lows, highs = entities.get_bounds(ids)
        depth = np.minimum((highs - lows) / 4, 0.07)  # rounding may explain less
        was_in, must_wait = (
            self.touches_unloaded(lows + each, highs - each) for each in (np.minimum(depth, SLACK), depth)
        )
        reach = FAR_FROM_EDGE + np.abs(speeds).max(axis=1, keepdims=True)
        is_far = ~self.touches_unloaded(lows - reach, highs + reach) & ~entities.get_status(ids).hit_unloaded
        self.twins.restore(entities.snapshot())
        for each in entities, self.twins:
            for walker in self.ids["driven"].tolist():
                each.character(walker).move((walker % 3 - 0.9, -0.5, 0.4 - walker % 2))
            each.step()
        after, status = entities.get_positions(ids), entities.get_status(ids)
        has_changed = (after != before).any(axis=1) | (entities.get_velocities(ids) != speeds).any(axis=1)
        is_stuck = np.array([entities.get(each).landed for each in ids.tolist()])  # it goes with what it has hit
        lows, highs = entities.get_bounds(ids)
        is_box = ~np.isin(ids, [self.ids[kind] for kind in [*GHOSTS, "ball"]])
        inset = np.minimum((highs - lows) / 2, SLACK)
        differs = (after != self.twins.get_positions(ids)) | (
            entities.get_velocities(ids) != self.twins.get_velocities(ids)
        )
        others = [solid for solid in self.whole.solids if solid.entity]
        is_buried = self.whole.overlaps_many(lows + inset, np.maximum(highs - inset, lows + inset), exclude=others)
        return {
            "entered unloaded land": self.touches_unloaded(lows + inset, highs - inset) & ~was_in & ~is_stuck,
            "moved while waiting": must_wait & (has_changed | ~status.hit_unloaded) & ~is_stuck,
            "fell out": after[:, 1] < BOTTOM,
            "in a block": is_buried & is_box & ~is_stuck,
            "differs far from the edge": is_far & differs.any(axis=1),
            "entity ticks": ids > 0,
            "ticks of waiting": must_wait,
            "ticks at the edge": status.hit_unloaded & ~was_in,
            "ticks far from the edge": is_far,
        }


def soak_scene(seed):
    """The counts, and a line for each fault."""
    scene, counts, faults = Scene(seed), Counter(), []
    kinds = np.repeat(list(KINDS), OF_EACH_KIND)
    for tick in range(TICKS):
        scene.play(tick)
        for name, found in scene.judged_step().items():
            counts[name] += int(found.sum())
            faults += [
                f"tick {tick}: {kinds[row]} {row + 1} {name}" for row in np.flatnonzero(found & (name in FAULTS))
            ]
    return counts, faults


def main():
    parser = argparse.ArgumentParser(prog="python -m scripts.soak.streaming", description=__doc__)
    parser.add_argument("--scenes", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    counts = Counter()
    for seed in tqdm(range(options.seed, options.seed + options.scenes), unit="scene", disable=None):
        found, faults = soak_scene(seed)
        counts.update(found)
        for fault in faults[:3]:
            print(f"seed {seed}, {fault}", file=sys.stderr)
    print(*(f"{count:11,} {name}" for name, count in counts.items()), sep="\n")
    return int(any(counts[name] for name in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
