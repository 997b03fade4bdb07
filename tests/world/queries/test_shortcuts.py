"""The path among whole cubes and the other shortcuts of a world give what the general ones give."""

import copy
import itertools
import sys
import threading
from functools import partial

import numpy as np
import pytest

from voxelcollide import rotation_matrix
from voxelcollide.world import World

pytest.importorskip("numba", reason="the soak needs numba")

from scripts.soak import moves as soak
from tests.support.scenes import BODY, floor_world, strip
from voxelcollide import AABB
from voxelcollide.kernels.core.tolerances import SKIN, TOUCH
from voxelcollide.kernels.scene.records import CHUNK_SIZE
from voxelcollide.world import Body
from voxelcollide.world._world import storage_of

BOX = AABB((0, 0, 0), (1, 1, 1))
NEAR_ZERO = np.outer([-1, 1], [0, 1e-16, TOUCH / 2, TOUCH, 1.5 * TOUCH, 2 * TOUCH, SKIN, 2 * SKIN]).ravel()
BODIES = [*soak.BODIES[1:], Body(width=0.5, height=1), Body(mask=1), Body(mask=2), Body(width=0.001, height=0.001)]


def scene(seed):
    rng = np.random.default_rng(seed)
    world, center = soak.cube_scene(rng)
    if seed % 3 == 0:
        world.add_mesh(strip((-6, -1), (-2, 2), half_width=2), center)
    return rng, world, center


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(9))
def test_moves_from_the_very_edge_of_each_tolerance(seed):
    rng, world, center = scene(seed)
    count = 10_000
    for body in BODIES:
        sides = rng.choice([-0.5, 0, 0.5], (count, 3)) * body.width
        sides[:, 1] = rng.choice([0, 0, -body.height, -body.step_height], count)
        slack = np.where(
            rng.random((count, 3)) < 0.6, rng.choice(NEAR_ZERO, (count, 3)), rng.normal(0, 0.3, (count, 3))
        )
        starts = center + rng.integers((-11, -3, -11), (11, 5, 11), (count, 3)) + sides + slack
        wishes = rng.normal(0, (0.15, 0.6, 0.15), (count, 3))
        wishes = np.where(rng.random((count, 3)) < 0.2, rng.choice(NEAR_ZERO, (count, 3)), wishes)
        soak.compared_moves(world, body, starts, wishes, singles=150)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(9))
def test_ticks(seed):
    rng, world, center = scene(seed)
    soak.compare_ticks(world, center + rng.integers((-22, -4, -22), (22, 10, 22), (400, 3)) / 2, rng)


@pytest.mark.slow
@pytest.mark.parametrize("reach", [-1, -0.25, 1.5, 2])
@pytest.mark.parametrize("axis", range(3))
def test_a_block_that_overhangs_stops_bodies_as_a_free_box_of_its_shape_does(axis, reach):
    rng, blocks, boxes = np.random.default_rng(axis), World(), World()
    shape = np.array([(0.25, 0.25, 0.25), (0.75, 0.75, 0.75)])
    shape[int(reach > 0), axis] = reach
    blocks.define_block("arm", boxes=[shape.ravel()])
    cells = np.unique(rng.choice([-16, -9, -1, 0, 5, 15], (60, 3)), axis=0)  # most are at the border of a chunk
    for cell in cells:
        blocks.set_block(cell, "arm")
        boxes.add_box(AABB(*(shape + cell)))
    starts = rng.choice(cells, 20_000) + rng.uniform((-2, -3.5, -2), (3, 3, 3), (20_000, 3))
    wishes = rng.normal(0, 0.25, starts.shape)
    moves, expected = soak.compared_moves(blocks, BODY, starts, wishes), boxes.move_many(BODY, starts, wishes)
    assert expected.hit_wall.sum() > 100
    np.testing.assert_allclose(moves.position, expected.position, rtol=0, atol=1e-9)
    assert (moves.embedded == expected.embedded).all()


def test_the_bit_masks_follow_every_kind_of_edit():
    world, rng = floor_world(reach=4), np.random.default_rng(0)
    names = ["air", "stone", "poppy", "oak_slab", "water", "oak_fence"]

    def check():
        view = storage_of(world).view()
        assert view.columns.keys() == view.chunks.keys()
        for key, table in view.columns.items():
            found = np.array([block.name.split("[")[0] for block in view.palette.types])[view.chunks[key]]
            expected = np.stack([np.isin(found, ["stone", "oak_fence"]), np.isin(found, names[3:])], axis=-1)
            masks = table.memory.view(np.uint16).reshape(CHUNK_SIZE, CHUNK_SIZE, 2)
            assert (masks == (expected << np.arange(CHUNK_SIZE)[:, None, None]).sum(axis=1)).all()

    world.set_blocks((-4, -1, -4), rng.integers(len(names), size=(9, 2, 9)), names)
    state = world.snapshot()
    for _ in range(2):
        for cell in rng.integers(0, 3, (40, 3)).tolist():
            world.set_block(cell, names[rng.integers(len(names))])
        check()
        world.fill((-16, -16, -16), (-1, -1, -1), "air")
        check()
        world.restore(state)
        check()


def test_a_query_sees_an_edit_that_its_own_argument_makes():
    """The same happens when another thread edits while the arguments are being read."""
    world, added = floor_world(reach=4), []

    class Meddler:
        def __float__(self):
            added.append(added[0] if added else world.add_box(BOX, (0, 1, 0)))
            return 0.5

    assert world.move(BODY, (0.5, 5, 0.5), (0, -9, 0)).position.y == 0
    assert world.move(BODY, (Meddler(), 5, 0.5), iter((0, -9, 0))).contacts[0].solid is added[0]
    world.remove_solid(added.pop(0))
    added.clear()
    assert world.raycast((0.5, 5, 0.5), (0, -1, 0), 9).solid is None
    assert world.raycast((Meddler(), 5, 0.5), (0, -1, 0), 9).solid is added[0]


@pytest.mark.slow
def test_no_query_sees_half_of_another_threads_edit():
    world, done = floor_world(reach=4), threading.Event()
    storage, states = storage_of(world), []
    for name in ("dirt", "ice"):
        world.fill((-1, -1, -1), (0, -1, 0), name)
        states.append(world.snapshot())

    def edit():
        for state in itertools.islice(itertools.cycle(states), 300):
            world.restore(state)
            with storage.lock:
                for x, z in itertools.product((-1, 0), repeat=2):
                    world.set_block((x, -1, z), "glass")
        done.set()

    interval, thread = sys.getswitchinterval(), threading.Thread(target=edit)
    sys.setswitchinterval(1e-5)
    thread.start()
    try:
        while not done.is_set():
            blocks = [contact.block for contact in world.move(BODY, (0, 0, 0), (0, -1, 0)).contacts]
            assert blocks == blocks[:1] * 4 != []
    finally:
        thread.join()
        sys.setswitchinterval(interval)


def test_a_small_batch_gives_the_rows_of_a_large_one():
    rng, world, center = scene(0)
    starts, ways = center + rng.uniform(-9, 9, (200, 3)), rng.normal(0, 1, (200, 3))
    for ask in partial(world.move_many, BODY), partial(world.raycast_many, max_distance=9):
        small, large = ask(starts[:10], ways[:10]), ask(starts, ways)
        assert {name: rows.tolist() for name, rows in vars(small).items()} == {
            name: rows[:10].tolist() for name, rows in vars(large).items()
        }


@pytest.mark.slow
def test_a_refitted_tree_finds_what_a_new_one_does_and_leaves_views_alone():
    rng, world = np.random.default_rng(0), World()
    solids = [world.add_box(BOX, place) for place in rng.integers(-3, 3, (40, 3))]
    starts, ways = rng.uniform(-9, 9, (200, 3)), rng.normal(0, 1, (200, 3))
    for turn in range(60):
        view = storage_of(world).view()
        poses = bytes(view.scene.poses)
        for number in rng.integers(len(solids), size=40):
            turned = rotation_matrix(rng.normal(size=3), rng.choice([0, 90, 17]))
            world.place_solid(solids[number], position=rng.integers(-8, 8, 3), rotation=turned if turn % 2 else None)
        assert bytes(view.scene.poses) == poses
        ours, anew = (each.raycast_many(starts, ways, 20) for each in (world, copy.deepcopy(world)))
        assert (ours.solid_id.tolist(), ours.distance.tolist()) == (anew.solid_id.tolist(), anew.distance.tolist())
        assert ours.hit.any()


@pytest.mark.parametrize("error", [0, 1e-14, 1e-13, 3e-13, 1e-12, 3e-12, 1e-6])
def test_a_rotation_means_the_same_as_an_array_and_as_a_list(error):
    rng, world = np.random.default_rng(0), World()
    solids = world.add_box(BOX), world.add_box(BOX)
    for _ in range(50):
        matrix = rotation_matrix(rng.normal(size=3), rng.uniform(0, 360)) + rng.uniform(-error, error, (3, 3))
        world.place_solid(solids[0], rotation=matrix)
        world.place_solid(solids[1], rotation=matrix.tolist())
        assert solids[0].rotation.tobytes() == solids[1].rotation.tobytes()
