"""Items, TNT and falling blocks."""

import numpy as np
import pytest

from tests.support.kinds import RATES, is_asleep, lake, launched, run
from tests.support.scenes import CUBE, floor_world, mesh_world, strip
from tests.support.ships import TURNS, deck
from voxelcollide.world import Entities, World


def test_figures_from_the_recordings():
    """From Schem-at/Nucleation."""
    assert run(launched(floor_world(), "item", (0.5, 2, 0.5)), 1, 0.5)[8:, 1] == pytest.approx([0.29271922587557, 0])
    slide = run(launched(floor_world("blue_ice"), "item", (1.5, 0, 0.5), (0.25, 0, 0)), 1, 5)
    assert slide[-1, 0] == pytest.approx(9.265790614716769, abs=1e-9)
    webbed = floor_world()
    webbed.set_block((0, 1, 0), "cobweb")
    assert run(launched(webbed, "item", (0.5, 4, 0.5)), 1, 4)[-1, 1] == pytest.approx(1.768937939655544, abs=1e-9)
    floated = run(launched(lake(depth=2), "item", (0.5, -2, 0.5)), 1, 6)
    assert floated[-1, 1] + 3 == pytest.approx(2.7262554659126295, abs=1e-6)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(
    ("kind", "ground", "kept"),
    [
        ("item", "stone", 0.98 * 0.6),
        ("item", "ice", 0.98 * 0.98),
        ("item", "soul_sand", 0.98 * 0.6 * 0.4),
        ("item", "slime_block", 0.98 * 0.8 * 0.4),
        ("tnt", "ice", 0.98 * 0.7),
        ("falling_block", "stone", 0.98 * 0.7),
    ],
)
def test_a_slide_is_a_geometric_series_and_ends_in_sleep(kind, ground, kept, rate):
    entities = launched(floor_world(ground), kind, (0, -0.125 * (ground == "soul_sand"), 0), (0.3, 0, -0.4), rate)
    end = run(entities, 1, 20)[-1]
    assert end[::2] == pytest.approx(np.array([0.3, -0.4]) / (1 - kept), abs=0.01)
    assert is_asleep(entities, 1)


@pytest.mark.parametrize("rate", RATES)
def test_a_throw_takes_the_same_arc_at_any_rate(rate):
    usual, other = (run(launched(World(), "item", (0, 0, 0), (0.3, 0.5, 0), each), 1, 1.5) for each in (20, rate))
    assert other[-1] == pytest.approx(usual[-1], abs=0.02 * np.linalg.norm(np.diff(usual, axis=0), axis=1).sum())


@pytest.mark.parametrize("height", [3, 20, 21, 22, 23, 200])
def test_no_fall_is_too_fast_for_a_cobweb(height):
    world = floor_world()
    world.set_block((0, -1, 0), "air")
    world.set_block((0, 0, 0), "cobweb")
    entities = launched(world, "item", (0.5, height, 0.5))
    while entities.get(1).position.y > 1:
        entities.step()
    assert run(entities, 1, 0.15)[-1, 1] > -2.5
    assert entities.get(1).velocity.y > -0.12


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("kind", ["item", "boat"])
def test_slime_throws_it_back_ever_lower(kind, rate):
    entities = launched(floor_world("slime_block"), kind, (0, 5, 0), rate=rate)
    heights = run(entities, 1, 25)[:, 1]
    assert 1.7 < heights[np.argmin(heights[: int(1.5 * rate)]) :].max() < 5 * 0.8**2 + 0.2
    assert heights[-1] == pytest.approx(0, abs=1e-9)
    assert is_asleep(entities, 1)


@pytest.mark.parametrize("rate", RATES)
def test_tnt_stays_on_slime(rate):
    entities = launched(floor_world("slime_block"), "tnt", (0, 5, 0), rate=rate)
    assert np.diff(run(entities, 1, 3)[:, 1]).max() == 0
    assert is_asleep(entities, 1)


@pytest.mark.parametrize("liquid", ["water", "lava"])
def test_an_item_floats_and_tnt_sinks_as_in_air(liquid):
    assert -0.5 < run(launched(lake(liquid=liquid), "item", (0, -3, 0)), 1, 20)[-100:, 1].mean() < -0.1
    wet, dry = (run(launched(world, "tnt", (0, -1, 0), (0.1, 0, 0)), 1, 0.4) for world in (lake(3, 9, liquid), World()))
    assert np.array_equal(wet, dry)


def test_a_current_pushes_an_item_twice_tnt_once_and_a_falling_block_never():
    world = floor_world()
    for level in range(1, 8):
        world.fill((level, 0, -3), (level, 0, 3), f"water[level={level}]")
    entities = Entities(world)
    ids = entities.create_many([(3.5, 0.1, 0.5)] * 3, kind=["item", "tnt", "falling_block"])
    entities.step()
    assert entities.get_velocities(ids)[:, 0] == pytest.approx([0.014 * 0.99 * 0.98 + 0.014, 0.014, 0])


@pytest.mark.parametrize(("drag", "step"), [("false", 0.06), ("true", -0.03)])
def test_bubbles(drag, step):
    world = World()
    world.fill((0, -20, 0), (0, 20, 0), f"bubble_column[drag={drag}]")
    entities = launched(world, "item", (0.5, 0.3, 0.5))
    entities.step()
    assert entities.get(1).velocity.y == pytest.approx((0.0005 + step) * 0.98)


@pytest.mark.parametrize("kind", ["item", "tnt", "boat", "minecart"])
def test_on_a_level_mesh_it_slides_as_on_blocks(kind):
    mesh = World()
    mesh.add_mesh(strip((-50, 0), (1, 0), (50, 0)), material="packed_ice")
    ends = [
        run(launched(each, kind, (0, 1, 0), (0.3, 0, 0.1)), 1, 30)[-1] for each in (floor_world("packed_ice"), mesh)
    ]
    assert ends[1] == pytest.approx(ends[0], abs=1e-3)


@pytest.mark.parametrize("kind", ["item", "tnt", "boat", "minecart"])
@pytest.mark.parametrize("rate", [20, 60])
def test_it_rests_on_a_gentle_slope_and_slides_off_a_steep_one(kind, rate):
    for rise, is_held in (0.5, True), (2, False):
        entities = launched(mesh_world(strip((-50, 0), (0, 0), (9, 9 * rise))), kind, (4, 13, 0), rate=rate)
        end = run(entities, 1, 10)[-1]
        assert (end[0] == pytest.approx(4, abs=0.01)) == is_held == (end[1] > 0.01)
        assert is_asleep(entities, 1)


@pytest.mark.parametrize("kind", ["item", "tnt", "boat", "minecart"])
@pytest.mark.parametrize("turn", ["unturned", "a quarter", "yawed"])
def test_on_a_sailing_ship_it_slides_as_on_land(kind, turn):
    world = World()
    ship = world.add_blocks(deck(9, "ice"), (0, 0, 0), rotation=TURNS[turn])
    entities = launched(world, kind, (0.3, 0, 0.3), (0.1, 0, 0.05))
    for _ in range(60):
        world.move_solid(ship, (0.8, 0.1, 0.3))
        entities.step()
    ashore = run(launched(floor_world("ice"), kind, (0.3, 0, 0.3), (0.1, 0, 0.05)), 1, 3)[-1]
    assert entities.get(1).position - ship.position == pytest.approx(ashore, abs=1e-3)


def test_a_cobweb_on_a_ship_holds_an_item():
    blocks, world = deck(), World()
    blocks.set_block((0, 1, 0), "cobweb")
    ship = world.add_blocks(blocks, (5, 0, 5), rotation=TURNS["yawed"])
    assert run(launched(world, "item", ship.to_world((0.5, 4, 0.5))), 1, 4)[-1, 1] == pytest.approx(1.7689379)


@pytest.mark.parametrize("rate", [20, 60])
def test_a_conveyor_carries_it(rate):
    world = World()
    world.define_block("belt", surface_velocity=(0.1, 0, 0))
    world.fill((-1, -1, -1), (20, -1, 1), "belt")
    assert run(launched(world, "item", (0, 0, 0), rate=rate), 1, 5)[-1, 0] == pytest.approx(10, abs=0.11)


def test_given_components_act():
    def end(world, **components):
        return run(launched(world, "item", (0, 0, 0), (0.2, 0, 0), **components), 1, 1)[-1]

    walled = floor_world()
    walled.set_block((1, 0, 0), "stone")
    assert end(floor_world(), friction=0, drag=1)[0] == pytest.approx(4)
    assert end(walled, friction=0, drag=1, bounce=1)[0] == pytest.approx(0.875 - 3)
    assert end(floor_world("ice"), grips_ice=True) == pytest.approx(end(floor_world()))
    assert end(lake(), buoyancy=0)[1] == -3
    assert end(World(), gravity=0)[1] == 0


def test_any_entity_may_be_loose_and_even_solid():
    world = floor_world()
    entities = Entities(world)
    ids = entities.create_many([(0, 0, 0), (0.2, 3, 0), (0.4, 6, 0)], collider=CUBE, loose=True, solid=True)
    assert run(entities, ids, 3)[-1, :, 1] == pytest.approx(np.arange(3) - CUBE.min.y)
    assert is_asleep(entities, ids)


def test_it_reports_its_fall_once():
    entities = launched(floor_world(), "item", (0.5, 7, 0.5), rate=10)
    falls = [entities.step() or entities.get_status(1).landed_fall for _ in range(20)]
    assert [fall for fall in falls if fall] == [pytest.approx(7)]
    assert entities.get_status(1).ground_cell == (0, -1, 0)
