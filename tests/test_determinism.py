"""The same inputs give the same bits: single or batch, on any number of threads, compiled or not."""

import _thread
import hashlib
import pickle
import random
import threading
from types import SimpleNamespace

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import BODY, floor_world, height_field, strip
from voxelcollide.world import Character, Input

MOVES_HASH = "797354e0bc0a8582"
TICKS_HASH = "79a6935f864d9fc4"
WALKERS = 12


def uniform(chance, low, high, shape):
    """From Python's generator, whose stream never changes."""
    return low + (high - low) * np.array([chance.random() for _ in range(np.prod(shape))]).reshape(shape)


def scene():
    chance, world = random.Random(1), floor_world(reach=30)
    for index, (x, z) in enumerate(uniform(chance, -6, 6, (40, 2)) // 1):
        world.set_block((x, 0, z), ("stone", "oak_slab", "oak_fence", "water")[index % 4])
    world.add_mesh(height_field(uniform(chance, -0.5, 1, (7, 7))))
    world.add_mesh(uniform(chance, -6, 6, (6, 3, 3)))
    return world, uniform(chance, -5, 5, (WALKERS, 3)) * (1, 0, 1) + (0, 2, 0), uniform(chance, -0.3, 0.3, (WALKERS, 3))


def one_by_one(world, positions, motions):
    return np.array([world.move(BODY, *row).position for row in zip(positions, motions, strict=True)])


def batched(threads, copies=1):
    def move(world, positions, motions):
        ends = world.move_many(BODY, np.tile(positions, (copies, 1)), np.tile(motions, (copies, 1)), threads=threads)
        return np.array(ends.position[-WALKERS:])

    return move


@pytest.mark.parametrize(
    "move",
    [one_by_one, batched(1), pytest.param(batched(2, copies=100), marks=pytest.mark.slow)],
    ids=["single", "batch", "two threads"],
)
@pytest.mark.parametrize("pickled", [False, True])
def test_the_pinned_trajectory(move, pickled):
    world, positions, motions = pickle.loads(pickle.dumps(scene())) if pickled else scene()
    motions[:, 1], digest = -0.25, hashlib.sha256()
    for tick in range(40):
        positions = move(world, positions, motions * (-1 if tick % 20 > 15 else 1))
        digest.update(positions.tobytes())
    assert digest.hexdigest()[:16] == MOVES_HASH


def test_the_pinned_player():
    (world, starts, _), digest = scene(), hashlib.sha256()
    for start in starts[:4]:
        player = Character(world, start)
        for tick in range(80):
            player.tick(Input(forward=1, yaw=tick * 7, jump=tick % 25 == 0, sprint=tick > 20, sneak=50 < tick < 60))
            digest.update(np.array([player.position, player.velocity]).tobytes())
    assert digest.hexdigest()[:16] == TICKS_HASH


@pytest.mark.slow
def test_queries_from_several_threads_see_whole_edits():
    world, stop, heights = floor_world(), threading.Event(), []
    starts = np.random.default_rng(0).uniform((-30, 9, -30), (30, 9, 30), (2000, 3))

    def query(batch):
        while not stop.is_set():
            if batch:
                heights.append(set(world.move_many(BODY, starts, (0, -20, 0), threads=2).position[:, 1]))
            else:
                heights.append({world.move(BODY, starts[0], (0, -20, 0)).position.y})

    readers = [threading.Thread(target=query, args=(batch,)) for batch in (True, True, False)]
    world.move(BODY, starts[0], (0, 0, 0))
    for reader in readers:
        reader.start()
    try:
        for round_ in range(25):
            world.define_block(f"slab{round_}", boxes=[(0, 0, 0, 1, 1, 1)])
            world.fill((-40, 0, -40), (40, 0, 40), f"slab{round_}")
            world.fill((500 * round_, 0, 100), (500 * round_ + 400, 0, 130), "stone")
            roof = world.add_mesh(vc.TriangleMesh(strip((-50, 2), (50, 2))))
            world.move_solid(roof, (0, 1, 0))
            world.remove_solid(roof)
            world.fill((-40, 0, -40), (40, 0, 40), "air")
    finally:
        stop.set()
        for reader in readers:
            reader.join()
    assert all(seen in ({0}, {1}, {2}, {3}) for seen in heights)
    assert len(heights) > 25


def test_a_hit_names_its_solid_although_another_thread_removes_it(monkeypatch):
    """The race is forced: the removal starts inside the batch, just before the rays are handed to its threads."""
    world = floor_world()
    roof = world.add_box(vc.AABB((0, 2, 0), (20, 3, 20)))
    is_removing = threading.Event()

    def remove():
        is_removing.set()
        world.remove_solid(roof)

    remover = threading.Thread(target=remove)

    start = _thread.start_new_thread

    def start_after_removal(*arguments):
        remover.start()
        assert is_removing.wait(60)
        remover.join(60)
        assert world.solids == ()
        return start(*arguments)

    monkeypatch.setattr("voxelcollide._support.threads._thread", SimpleNamespace(start_new_thread=start_after_removal))
    hits = world.raycast_many(np.full((512, 3), 9.0), (0, -1, 0), 20, threads=2)
    assert is_removing.is_set(), "the batch started no thread, so there was no race"
    remover.join()
    assert {(hits[row].distance, hits[row].solid) for row in (0, 511)} == {(6, roof)}
    assert world.raycast((9, 9, 9), (0, -1, 0), 20).distance == 9
