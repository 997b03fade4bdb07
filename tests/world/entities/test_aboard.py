"""Dynamic entities that fall, bounce and slide on a moving deck."""

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.cargo import FALLING, ORIGIN, cabin, voyage
from tests.support.scenes import CRATE, floor_world, run_steps
from voxelcollide.world import Entities, World


def paths_on_deck(velocity, rate, kind, throw, components):
    """Of a thing that is thrown from a shelf between walls, in the deck's coordinates."""
    entities, scale = Entities(world := World(), rate=rate), 20 / rate
    parts = [*cabin(world, (4, 3, 4), kind), world.add_box(vc.AABB((-1, 0, -1), (1, 0.1, 1)))]
    thing, path = entities.create((0, 0.1, 0), **components), []
    for tick, own in enumerate(voyage(entities, parts, np.multiply(velocity, scale), (0, 1, 0), 0, 4 * rate)):
        if tick == 2:
            entities.set_velocities(thing, np.multiply(throw, scale))
        path.append(own(entities.get_positions(thing)))
    return np.array(path)


@pytest.mark.parametrize("velocity", [(0.3, 0, 0.1), (-2, 0.4, 1), (0, -0.7, 0)])
@pytest.mark.parametrize(("rate", "kind"), [(20, "boxes"), (20, "ship"), (60, "mesh")])
@pytest.mark.parametrize("throw", [(0, 0.413, 0), (0.51, 0.13, 0.23)])
@pytest.mark.parametrize("components", [FALLING | {"bounce": 0.7}, CRATE | {"bounce": 0.4, "drag": 0.98}, FALLING])
def test_aboard_it_falls_and_bounces_as_on_land(velocity, rate, kind, throw, components):
    on_land = paths_on_deck(ORIGIN, rate, kind, throw, components)
    assert np.ptp(on_land[:, 1]) > 1
    assert paths_on_deck(velocity, rate, kind, throw, components) == pytest.approx(on_land, abs=1e-5)


@pytest.mark.parametrize("velocity", [(0.3, 0, 0), (0, 0.3, 0), (0.2, -0.3, 0)])
@pytest.mark.parametrize("share", [0, 1])
@pytest.mark.parametrize("components", [FALLING | {"bounce": 1, "friction": 0}, FALLING, CRATE | {"bounce": 0.8}])
def test_what_comes_aboard_gains_no_energy_in_the_decks_frame(velocity, share, components):
    """It starts at rest in the world, or with the velocity of the deck. Its speed is judged by how far it goes."""
    entities = Entities(world := World())
    deck = world.add_box(vc.AABB((-40, -1, -40), (40, 0, 40)))
    thing = entities.create((0, 3, 0), velocity=np.multiply(velocity, share), **components)
    path = np.array(
        [own(entities.get_positions(thing)) for own in voyage(entities, [deck], velocity, (0, 1, 0), 0, 90)]
    )
    relative = np.multiply(velocity, share - 1)
    assert (np.abs(np.diff(path[:, 0])) <= abs(relative[0]) + 1e-9).all()
    assert 0 <= path[:, 1].min() + 1e-6 < 0.3
    assert path[:, 1].max() <= 3 + relative[1] ** 2 / 0.08 + 1e-6


@pytest.mark.parametrize("components", [FALLING, CRATE])
def test_on_a_turning_deck_it_slides_as_on_land(components):
    ends = []
    for degrees in 0, 5:
        entities = Entities(world := World())
        deck = world.add_box(vc.AABB((-9, -1, -9), (9, 0, 9)))
        thing = entities.create((1, 0, 0), velocity=(0.2, 0, 0.1), friction=0.05, **components)
        *_, own = voyage(entities, [deck], ORIGIN, (0, 1, 0), degrees, 30)
        ends.append(own(entities.get_positions(thing)))
    assert ends[0][0] > 4
    assert ends[1] == pytest.approx(ends[0], abs=1e-5)


def test_what_falls_overboard_keeps_the_decks_velocity_and_then_sleeps():
    entities = Entities(world := floor_world())
    deck = world.add_box(vc.AABB((-1, 4, -1), (1, 5, 1)))
    item = entities.create((0, 5, 0), **FALLING)
    for tick in range(12):
        world.move_solid(deck, (0.5, 0, 0))
        entities.step()
        tick == 1 and entities.set_velocities(item, (0, 0.1, 0.6))
    world.remove_solid(deck)
    entities.step()
    assert entities.get(item).position.x == pytest.approx(6.5)
    run_steps(entities, 3)
    revision, rest = entities.revision, entities.get(item)
    run_steps(entities, 1)
    assert (rest.position.y, rest.velocity) == (pytest.approx(0, abs=1e-9), ORIGIN)
    assert (entities.revision, entities.get(item)) == (revision, rest)


def test_a_weightless_item_adrift_does_not_fall_asleep():
    entities = Entities(world := World())
    deck = world.add_box(vc.AABB((-1, -1, -1), (1, 0, 1)))
    item = entities.create(ORIGIN, gravity=0, **FALLING)
    world.move_solid(deck, (0.5, 0, 0))
    entities.step()
    world.remove_solid(deck)
    run_steps(entities, 1)
    assert entities.get(item).position == (10.5, 0, 0)
