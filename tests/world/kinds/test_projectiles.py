"""Arrows, snowballs and pearls."""

import numpy as np
import pytest

from tests.support.kinds import RATES, lake, launched, run
from tests.support.scenes import floor_world, mesh_world, strip
from tests.support.ships import TURNS, deck
from voxelcollide.world import Entities, World

AIR, BACK = float(np.float32(0.99)), float(np.float32(0.05))


@pytest.mark.parametrize("kind", ["arrow", "snowball", "ender_pearl"])
def test_a_flight_into_water_follows_the_rule(kind):
    position, velocity, expected = np.array([0, 3.0, 0]), np.array([1.5, -0.3, 0.2]), []
    for _ in range(30):
        kept = AIR if position[1] > -1 / 9 else float(np.float32(0.6 if kind == "arrow" else 0.8))
        if kind == "arrow":
            position, velocity = position + velocity, velocity * kept - (0, 0.05, 0)
        else:
            velocity = (velocity - (0, 0.03, 0)) * kept
            position = position + velocity
        expected.append(position)
    flown = run(launched(lake(depth=20), kind, (0, 3, 0), (1.5, -0.3, 0.2)), 1, 1.5)
    assert flown == pytest.approx(np.array(expected), abs=1e-12)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(("kind", "reach"), [("arrow", 7.5), ("snowball", 12)])
def test_its_range_under_water(kind, reach, rate):
    flown = run(launched(lake(depth=30), kind, (0, -3, 0), (3, 0, 0), rate), 1, 4)
    assert flown[-1, 0] == pytest.approx(reach, rel=1e-5 if kind == "arrow" else 0.04)


def test_any_projectile_may_have_a_liquid_drag_and_others_ignore_liquids():
    entities = Entities(lake(60))
    ids = entities.create_many(
        [(0, -2, 0)] * 2, velocity=(3, 0, 0), projectile=True, drag=0.99, liquid_drag=[0.6, None]
    )
    assert run(entities, ids, 1)[-1, :, 0] == pytest.approx([7.5, 300 * (1 - 0.99**20)], abs=1e-3)


def test_a_current_pushes_it_after_its_move():
    world = floor_world()
    for level in range(1, 8):
        world.fill((level, 0, -3), (level, 0, 3), f"water[level={level}]")
    entities = launched(world, "arrow", (2.5, 0.5, 0.5))
    entities.step()
    assert (*entities.get(1).position, *entities.get(1).velocity) == pytest.approx((2.5, 0.5, 0.5, 0.014, -0.05, 0))


def test_it_backs_out_of_a_block_and_falls_when_that_goes():
    world = floor_world()
    world.set_block((3, 2, 0), "stone")
    entities = launched(world, "arrow", (1, 2.9, 0.5), (4, -0.8, 0))
    (impact,) = entities.step()
    assert impact.hit.point == pytest.approx((3, 2.5, 0.5), abs=1e-6)
    world.set_block((9, 9, 9), "stone")
    assert run(entities, 1, 1)[-1] == pytest.approx((3 - BACK, 2.5 + BACK, 0.5), abs=1e-6)
    world.set_block((3, 2, 0), "air")
    assert run(entities, 1, 1)[-1] == pytest.approx((3 - BACK, BACK, 0.5), abs=1e-6)


def test_it_never_backs_into_another_block():
    world = floor_world()
    world.set_block((3, 0, 0), "stone")
    entities = launched(world, "arrow", (1, 0.01, 0.5), (4, 0.02, 0))
    assert run(entities, 1, 1)[-1] == pytest.approx((2.98, 0, 0.5), abs=1e-6)
    assert entities.get(1).landed


def test_it_passes_a_slit_that_its_box_would_not():
    world = World()
    world.set_block((3, 0, 0), "stone_slab[type=top]")
    world.set_block((3, -1, 0), "stone")
    assert not launched(world, "arrow", (0, 0.25, 0.5), (5, 0, 0)).step()
    assert launched(world, "arrow", (0, 0.25, 0.5), (5, 0, 0), pointlike=False).step()


@pytest.mark.parametrize(
    ("target", "is_hit"), [({"kind": "item"}, False), ({"kind": "item", "solid": True}, True), ({"kind": "boat"}, True)]
)
def test_it_passes_through_a_dropped_item(target, is_hit):
    entities = launched(floor_world(), "arrow", (0, 0.2, 0), (3, 0, 0))
    entities.create((2, 0, 0), **target)
    assert bool(entities.step()) == is_hit


def test_it_stays_out_of_a_mesh():
    entities = launched(mesh_world(strip((-9, -9), (9, 9))), "arrow", (-3, 0, 0), (2, 0.1, 0))
    x, y, _ = run(entities, 1, 1)[-1]
    assert 0.04 < y - x < 0.11


@pytest.mark.parametrize("turn", TURNS)
def test_it_sticks_in_a_sailing_ship_until_its_block_goes(turn):
    world = World()
    ship = world.add_blocks(deck(), (0, 0, 0), rotation=TURNS[turn])
    entities = launched(world, "arrow", ship.to_world((0.5, 2, 0.5)), ship.rotation @ (0.1, -3, 0))
    (impact,) = entities.step()
    stuck = ship.to_local(entities.get(1).position)
    assert 0.04 < stuck.y < 0.09
    for _ in range(5):
        world.move_solid(ship, (0.5, 0, 0.2))
        entities.step()
    assert ship.to_local(entities.get(1).position) == pytest.approx(stuck)
    ship.blocks.set_block(impact.hit.cell, "air")
    entities.step()
    assert not entities.get(1).landed


@pytest.mark.parametrize("kind", ["arrow", "snowball"])
def test_waiting_for_land_does_not_change_its_course(kind):
    whole, streamed = World(), World(streamed=True)
    for world in whole, streamed:
        world.fill((15, -30, 0), (30, 5, 5), "water")
    streamed.set_loaded((0, 0))
    waiting = launched(streamed, kind, (10, 3, 2), (2.3, 0, 0))
    assert run(waiting, 1, 1)[-1, 0] == pytest.approx(16)
    streamed.set_loaded((1, 0))
    assert run(waiting, 1, 0.4)[-1] == pytest.approx(run(launched(whole, kind, (10, 3, 2), (2.3, 0, 0)), 1, 0.5)[-1])
