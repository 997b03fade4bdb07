"""One rate for all entities, and the same scene at several."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.scenes import CRATE, ITEM, floor_world, run_steps, strip
from voxelcollide.world import (
    MINECRAFT,
    Entities,
    Input,
    World,
)

ORIGIN = (0, 0, 0)
rates = st.sampled_from([25, 30, 50, 60, 75, 120, 144, 240])


def on(block, rate):
    world = World()
    world.define_block("belt", surface_velocity=(0.1, 0, 0))
    world.fill((-20, -1, -20), (40, -1, 20), block)
    return Entities(world, rate=rate)


def alike(scene, rate):
    return scene(rate) == pytest.approx(scene(20), rel=0.04)


def test_the_first_walker_decides_the_rate_and_defaults_follow():
    entities = Entities(floor_world())
    default, given = (
        entities.create(ORIGIN, collider=ITEM, dynamic=True, **own) for own in ({}, {"gravity": 0.04, "friction": 0.6})
    )
    assert entities.rate == 20
    with pytest.raises(ValueError, match="bounce"):
        entities.create(ORIGIN, profile=MINECRAFT.at_rate(30), bounce=1)
    entities.create(ORIGIN, profile=MINECRAFT.at_rate(60))
    mob = entities.create(ORIGIN, profile=MINECRAFT)
    assert (entities.rate, entities.get(mob).profile) == (60, MINECRAFT.at_rate(60))
    assert (entities.get(default).gravity, entities.get(default).friction) == pytest.approx((0.04 / 9, 0.2))
    assert (entities.get(given).gravity, entities.get(given).friction) == (0.04, 0.6)


def test_a_view_takes_the_rate_of_its_entities():
    entities = Entities(floor_world(), rate=60)
    view = entities.character(entities.create(ORIGIN, profile=MINECRAFT))
    view.profile = MINECRAFT.replace(height=1)
    with pytest.raises(ValueError, match="rate=30"):
        view.profile = MINECRAFT.at_rate(30)
    assert (view.advance(0.25), view.aabb.max.y, entities.get_bounds(1)[1][1]) == (
        15,
        pytest.approx(1, abs=0.01),
        view.aabb.max.y,
    )
    saved = entities.snapshot()
    view.velocity = (0.5, 0, 0)
    entities.rate = 120
    assert view.velocity == (0.25, 0, 0)
    assert view.advance(0.1) == 12
    entities.restore(saved)
    assert entities.rate == 60


@pytest.mark.slow
@settings(max_examples=25)
@given(
    rates,
    st.sampled_from(["stone", "ice", "slime_block", "belt"]),
    st.floats(0.1, 0.8),
    st.sampled_from([{"collider": ITEM, "dynamic": True}, CRATE]),
)
def test_things_slide_and_ride_a_conveyor_as_far(rate, block, speed, kind):
    def scene(rate):
        entities = on(block, rate)
        thing = entities.create(ORIGIN, velocity=(speed * 20 / rate, 0, 0), **kind)
        run_steps(entities, 2)
        return entities.get(thing).position.x

    assert alike(scene, rate)


@pytest.mark.slow
@settings(max_examples=25)
@given(rates, st.sampled_from(["stone", "ice"]), st.floats(0.5, 1), st.booleans(), st.sampled_from([0, 7, 60]))
def test_a_crate_is_shoved_as_far(rate, block, forward, sprint, frames):
    def scene(rate):
        entities = on(block, rate)
        walker, crate = entities.create(ORIGIN, profile=MINECRAFT), entities.create((0.8, 0, 0), **CRATE)
        keys = Input(forward=forward, yaw=-90, sprint=sprint)
        entities.set_inputs(walker, keys)
        run_steps(entities, 4 * (frames == 0))
        for _ in range(4 * frames):
            for _ in range(entities.character(walker).advance(1 / frames, keys, max_ticks=100)):
                entities.step()
        return entities.get(crate).position.x - 0.8

    assert scene(20) > 1
    assert alike(scene, rate)


def pushed_apart(rate, gap, is_frozen):
    entities = on("stone", rate)
    ids = entities.create_many([ORIGIN, (gap, 0, 0)], profile=MINECRAFT, mask=0, frozen=[False, is_frozen])
    run_steps(entities, 1)
    entities.configure(ids, mask=1)
    run_steps(entities, 2)
    return np.ptp(entities.get_positions(ids)[:, 0])


@pytest.mark.slow
@settings(max_examples=25)
@given(st.sampled_from(range(40, 241, 20)), st.floats(0.05, 0.55), st.booleans())
def test_walkers_push_each_other_as_far(rate, gap, is_frozen):
    assert pushed_apart(20, gap, is_frozen) > 0.6
    assert alike(lambda rate: pushed_apart(rate, gap, is_frozen), rate)


@pytest.mark.slow
@pytest.mark.parametrize("rate", [25, 30, 50, 75, 144])
def test_at_a_rate_that_is_no_multiple_of_20_they_do_so_on_average_and_to_one_push(rate):
    """At 20, a gap that is a hair narrower can mean one push more, which moves each of them 0.1 farther."""
    usual, found = np.array(
        [[pushed_apart(each, gap, False) for gap in np.linspace(0.02, 0.58, 29)] for each in (20, rate)]
    )
    assert found.mean() == pytest.approx(usual.mean(), rel=0.04)
    assert np.abs(found - usual).max() < 0.22


@pytest.mark.slow
@pytest.mark.parametrize("rate", [30, 60, 240])
def test_a_grenade_a_cork_and_a_slide_down_a_slope(rate):
    def scene(rate):
        entities = on("stone", rate)
        entities.world.fill((-2, 0, 8), (2, 30, 12), "water")
        entities.world.add_mesh(strip((-100, 70), (100, 130)), material="ice")
        places = [(0, 5, 0), (0.5, 9, 10.5), (0, 100.04, 0)]
        own = {"bounce": [0.5, 0, 0], "buoyancy": [0, 2, 0], "velocity": [(10 / rate, 0, 0), ORIGIN, ORIGIN]}
        ids = entities.create_many(places, collider=ITEM, dynamic=True, **own)
        run_steps(entities, 3)
        return np.linalg.norm(entities.get_positions(ids) - places, axis=1)

    assert alike(scene, rate)
