"""Boats."""

import numpy as np
import pytest

from tests.support.kinds import RATES, is_asleep, lake, launched, run
from tests.support.scenes import floor_world, mesh_world, strip
from tests.support.ships import deck
from voxelcollide import AABB, rotation_matrix
from voxelcollide.world import Entities, Input, World

AFLOAT = -1 / 9 - 0.65 * 0.5625


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("height", [-0.3, 0, 3, 60])
def test_from_any_height_it_comes_to_float_and_sleeps_until_it_is_steered(height, rate):
    entities = launched(lake(depth=9), "boat", (0, height, 0), rate=rate)
    assert run(entities, 1, 14)[-1, 1] == pytest.approx(AFLOAT, abs=1e-3)
    assert is_asleep(entities, 1)
    entities.set_inputs(1, forward=1)
    assert run(entities, 1, 0.5)[-1, 2] > 1


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(("ground", "kept"), [("water", 0.9), ("stone", 0.6), ("ice", 0.98), ("blue_ice", 0.989)])
def test_its_top_speed(ground, kept, rate):
    world = World()
    world.fill((-2, -3, -2), (2, -1, 2500), ground)
    entities = launched(world, "boat", (0.5, 0, 0.5), rate=rate)
    entities.set_inputs(1, forward=1)
    places = run(entities, 1, 30)[:, 2]
    assert (places[-1] - places[-2]) * rate / 20 == pytest.approx(0.04 / (1 - kept), rel=2e-3)


@pytest.mark.parametrize("rate", RATES)
def test_a_turn_is_alike_at_any_rate(rate):
    entities = launched(lake(), "boat", (0, AFLOAT, 0), rate=rate, yaw=10)
    entities.set_inputs(1, Input(left=1, yaw=77))
    run(entities, 1, 1)
    entities.set_inputs(1, Input())
    run(entities, 1, 12)
    assert entities.get(1).yaw == pytest.approx(10 - 20 / (1 - 0.9), abs=0.01)
    assert is_asleep(entities, 1)


def test_on_mixed_ground_it_takes_the_mean():
    world = floor_world()
    world.set_block((0, -1, 0), "ice")
    entities = launched(world, "boat", (0, 0, 0), (0.1, 0, 0))
    entities.step()
    assert entities.get(1).velocity.x == pytest.approx(0.1 * (0.98 + 3 * 0.6) / 4)


def test_under_water_it_sinks():
    entities = launched(lake(depth=9), "boat", (0, -3, 0), (0.1, 0, 0))
    entities.step()
    assert entities.get(1).velocity == pytest.approx((0.045, (0.01 * 0.04 / 0.65 - 0.04) * 0.75, 0))


def test_a_bank_stops_it():
    world = lake()
    world.fill((-9, -1, 5), (9, -1, 9), "stone")
    entities = launched(world, "boat", (0, AFLOAT, 0))
    entities.set_inputs(1, forward=1)
    assert run(entities, 1, 3)[-1, 2] == pytest.approx(5 - 1.375 / 2)
    assert entities.get_status(1).hit_wall


@pytest.mark.parametrize("rise", [0, 0.01, -0.01, -4])
def test_it_is_paddled_over_a_mesh(rise):
    entities = launched(mesh_world(strip((-50, -rise), (50, rise))), "boat", (0, 0.5, 0), yaw=-90)
    run(entities, 1, 1)
    entities.set_inputs(1, forward=1)
    assert np.diff(run(entities, 1, 3)[-2:, 0]) == pytest.approx(0.1, rel=0.01)


def test_it_turns_with_a_ship():
    world = World()
    ship = world.add_blocks(deck(), (0, 0, 0))
    entities = launched(world, "boat", (0, 0, 3))
    for degrees in range(2, 92, 2):
        world.place_solid(ship, rotation=rotation_matrix((0, 1, 0), degrees))
        entities.step()
    assert entities.get(1).position == pytest.approx((3, 0, 0), abs=1e-4)
    assert entities.get(1).yaw == pytest.approx(-90, abs=0.05)


def test_a_solid_raft_of_ones_own_floats_and_carries_a_walker():
    entities = Entities(lake())
    raft = entities.create((0, 0, 0), collider=AABB((-2, 0, -2), (2, 1, 2)), paddles=True, solid=True)
    walker = entities.create((1, 1.5, 0), kind="player")
    run(entities, raft, 5)
    entities.set_inputs(raft, forward=1)
    end = run(entities, [raft, walker], 3)[-1]
    assert end[0, 1:] == pytest.approx((-1 / 9 - 0.65, 0.4 * (60 - 9)), abs=0.02)
    assert end[1] - end[0] == pytest.approx((1, 1, 0), abs=0.02)


def test_a_copied_state_goes_on_alike():
    entities = launched(lake(), "boat", (0, 0, 0))
    twin = entities.create((9, 9, 9), kind="boat")
    entities.set_inputs([1, twin], forward=1, left=0.5)
    run(entities, 1, 0.3)
    entities.teleport(twin, (0, 0, 0))
    run(entities, 1, 1)
    entities.copy_states(1, twin)
    assert np.array_equal(*run(entities, [1, twin], 2)[-1])
