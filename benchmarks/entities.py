"""All pairs among many boxes against scipy's k-d tree, and a step of a large crowd."""

import tracemalloc

import numpy as np
from scipy.spatial import cKDTree

import voxelcollide as vc
from benchmarks.hills import block_hills
from benchmarks.measure import Row, best_times
from voxelcollide.world import MINECRAFT, TICK_SECONDS, Entities

SIZE = np.array([0.6, 1.8, 0.6])
CROWD = 100_000


def pair_row(count, target):
    # Two boxes meet when their centres are within one size on every axis: 8 volumes. So each has about one overlap.
    positions = np.random.default_rng(0).uniform(0, (8 * count * SIZE.prod()) ** (1 / 3), (count, 3))
    tracemalloc.start()
    entities = Entities()
    ids = entities.create_many(positions, collider=vc.AABB(-SIZE / 2, SIZE / 2))
    entities.collisions()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    def ours():
        entities.set_positions(ids, positions)
        return entities.collisions()

    def theirs():
        tree = cKDTree(positions / SIZE, balanced_tree=False, compact_nodes=False)  # its fastest settings here
        return tree.query_pairs(1.0, p=np.inf, output_type="ndarray")

    found, expected = len(ours()), len(theirs())
    if abs(found - expected) > 2:  # the tree also counts boxes that overlap by under 2e-7
        raise RuntimeError(f"{found} pairs, but the k-d tree finds {expected}")
    times = best_times(ours, theirs, calls=max(30_000 // count, 1), rounds=9 if count < 10**6 else 2)
    return Row(f"all pairs, {count:,} boxes", *times, "cKDTree", target, f"{found:,} pairs, {peak / count:.0f} B a box")


def crowd_rows():
    size, rng = 1024, np.random.default_rng(0)
    entities = Entities(block_hills(size))
    ids = entities.create_many(rng.uniform((40, 5, 40), (size - 40, 5, size - 40), (CROWD, 3)), profile=MINECRAFT)
    entities.set_inputs(ids, forward=1, yaw=rng.uniform(0, 360, CROWD), jump=rng.random(CROWD) < 0.5)
    for _ in range(25):
        entities.step(threads=2)
    one, two = best_times(entities.step, lambda: entities.step(threads=2), rounds=15)
    return [
        Row(f"step of {CROWD:,} walkers, 2 threads", two, TICK_SECONDS, "one tick", note="pushing included"),
        Row(f"step of {CROWD:,} walkers, 2 threads, gain", two, one, "1 thread"),
    ]


def rows():
    return [pair_row(10_000, 10), pair_row(100_000, 10), pair_row(1_000_000, None), *crowd_rows()]
