"""All pairs against scipy's k-d tree, a large crowd against character controllers, and budgets.

The budgets are for two threads, for queries and for snapshots. Queries ask at the same places in crowds of one density,
after the grid is built. Those against one tick depend on the machine.

By `perf`, the crowd's step is the walkers' ticks 77%. Most of the rest finds pairs, pushes and copies rows.
"""

import itertools
import tracemalloc

import numpy as np
from scipy.spatial import cKDTree

import voxelcollide as vc
from benchmarks import rapier
from benchmarks.hills import block_hills
from benchmarks.measure import Budget, Row, median_times
from benchmarks.movement import STEPS, WALKERS, their_walks
from voxelcollide.world import MINECRAFT, TICK_SECONDS, Entities, World

SIZE = np.array([0.6, 1.8, 0.6])
CROWD = 100_000
PLACES = 200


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
    times = median_times(ours, theirs, calls=max(30_000 // count, 1), rounds=9 if count < 10**6 else 3)
    return Row(f"all pairs, {count:,} boxes", *times, "cKDTree", target, f"{found:,} pairs, {peak / count:.0f} B a box")


def crowd_rows():
    size, rng = 1024, np.random.default_rng(0)
    entities = Entities(block_hills(size))
    ids = entities.create_many(rng.uniform((40, 5, 40), (size - 40, 5, size - 40), (CROWD, 3)), profile=MINECRAFT)
    entities.set_inputs(ids, forward=1, yaw=rng.uniform(0, 360, CROWD), jump=rng.random(CROWD) < 0.5)
    for _ in range(25):
        entities.step(threads=2)
    peers = their_walks(block_hills())
    replays = [replay for replay, _ in peers.values()]
    one, two, *theirs = median_times(entities.step, lambda: entities.step(threads=2), *replays, rounds=15)
    name, note = f"a walker's share of a step of {CROWD:,}", "against a bare controller call"
    return [
        *(
            Row(name, one / CROWD, time / (WALKERS * STEPS), peer, {rapier.NAME: 55}.get(peer), note)
            for peer, time in zip(peers, theirs, strict=True)
        ),
        Budget(f"step of {CROWD:,} walkers, 2 threads", two, TICK_SECONDS, "one tick", 1, "pushing included"),
        Budget(f"step of {CROWD:,} walkers, 2 threads, gain", two, one, "1 thread", 1 / 1.6),
    ]


def queries_among(count):
    """Each query asks at the same 200 places, in crowds of one density."""
    rng, entities = np.random.default_rng(0), Entities()
    side = (8 * SIZE.prod()) ** (1 / 3)
    entities.create_many(rng.uniform(0, side * count ** (1 / 3), (count, 3)), collider=vc.AABB(-SIZE / 2, SIZE / 2))
    places = rng.uniform(0, side * 8, (PLACES, 3)).tolist()
    balls = [vc.Sphere(place, 1) for place in places]
    return {
        "overlapping": lambda: [entities.overlapping(ball) for ball in balls],
        "raycast": lambda: [entities.raycast(place, (1, 0.2, 0.5), 5) for place in places],
        "sweep": lambda: [entities.sweep(ball, (2, 0, 1)) for ball in balls],
        "nearest": lambda: [entities.nearest(place, 5) for place in places],
    }


def query_rows():
    many, few = queries_among(CROWD), queries_among(1000)
    return [
        Budget(f"{name} among {CROWD:,}", *(t / PLACES for t in median_times(many[name], few[name])), "among 1,000", 3)
        for name in many
    ]


def snapshot_row():
    world, blocks = World(), itertools.cycle(["stone", "air"])
    world.fill((0, 0, 0), (1599, 0, 1599), "stone")

    def tick():
        world.set_block((5, 1, 5), next(blocks))
        return world.snapshot()

    def rollback():
        world.set_block((5, 2, 5), "stone")
        world.restore(saved)

    saved = tick()
    edit, back = median_times(tick, rollback, calls=20)
    note = f"an edit and a restore take {back * 1000:.2g} ms"
    return Budget(
        f"an edit and World.snapshot, {len(world.chunks()):,} chunks", edit, TICK_SECONDS, "one tick", 1, note
    )


def rows():
    pairs = [pair_row(10_000, 10), pair_row(100_000, 25), pair_row(1_000_000, 15)]
    return [*pairs, *crowd_rows(), *query_rows(), snapshot_row()]
