"""Budgets for walkers on ground that is not all cubes, beside our own walk on the bare block hills.

The ground is the hills with lakes, plants, slabs and fences, and two sample builds. In those, walkers start anywhere
that they can stand, indoors too.
"""

import numpy as np

from benchmarks.hills import block_hills, wild_hills
from benchmarks.measure import Budget, median_times
from benchmarks.movement import BODY, STEPS, WALKERS, batches, our_walk, starts_on_hills, walk_from
from tests.support.scenes import SAMPLES
from voxelcollide.world import MINECRAFT, Entities, load

CROWD = 2000
LEAST_PROGRESS_INDOORS = 0.25


def standing_places(world):
    """Anywhere on top of a block, with room for the body."""
    above = np.random.default_rng(0).permutation(world.occupied_cells()) + (0.5, 1.01, 0.5)
    half = np.array([BODY.width / 2, 0, BODY.width / 2])
    free = above[~world.overlaps_many(above - half, above + half + (0, BODY.height, 0))]
    landings = world.move_many(BODY, free, (0, -1, 0))
    return landings.position[landings.on_ground][:WALKERS]


def move_row(name, world, walk, on_cubes):
    steps, progress = walk
    times = (time / (WALKERS * STEPS) for time in median_times(batches(world, steps), on_cubes, rounds=15))
    return Budget(f"move_many, {name}", *times, "cubes", 2.2, f"walkers cover {progress:.0%} of their way")


def distant_mesh_row(name, make):
    plain, mixed = make(), make()
    mixed.add_mesh([[(1000, 0, 0), (1001, 0, 0), (1000, 0, 1)]])
    steps, _ = our_walk(plain)
    times = (time / (WALKERS * STEPS) for time in median_times(batches(mixed, steps), batches(plain, steps), rounds=15))
    return Budget(f"move_many, {name}, one distant mesh", *times, "no mesh", 1.1)


def crowd_on(world):
    rng, entities = np.random.default_rng(0), Entities(world)
    ids = entities.create_many(starts_on_hills(world, walkers=CROWD), profile=MINECRAFT)
    entities.set_inputs(ids, forward=1, yaw=rng.uniform(0, 360, CROWD), jump=rng.random(CROWD) < 0.5)
    return entities


def rows():
    cubes, wild = block_hills(), wild_hills()
    on_cubes = batches(cubes, our_walk(cubes)[0])
    found = [move_row("water, plants, slabs and fences", wild, our_walk(wild), on_cubes)]
    for name in ("island", "mansion") if SAMPLES.is_dir() else ():
        world = load(SAMPLES / f"litematic/{name}.litematic")
        walk = walk_from(world, standing_places(world), LEAST_PROGRESS_INDOORS)
        found.append(move_row(f"the sample {name}", world, walk, on_cubes))
    found += [distant_mesh_row("cubes", block_hills), distant_mesh_row("water, plants and so on", wild_hills)]
    shares = (time / CROWD for time in median_times(crowd_on(wild).step, crowd_on(cubes).step, calls=5, rounds=15))
    return [*found, Budget(f"a walker's share of a step of {CROWD:,}, water, plants and so on", *shares, "cubes")]
