"""Mobs and the horse."""

import numpy as np
import pytest

from tests.support.kinds import RATES, launched, run
from tests.support.scenes import floor_world
from voxelcollide.world import MINECRAFT, Character, Effects, Input, Navigator, World, generate_terrain, profile_of

MOBS = {
    "zombie": (0.6, 1.95, 0.23),
    "husk": (0.6, 1.95, 0.23),
    "drowned": (0.6, 1.95, 0.23),
    "skeleton": (0.6, 1.99, 0.25),
    "creeper": (0.6, 1.7, 0.25),
    "spider": (1.4, 0.9, 0.3),
    "enderman": (0.6, 2.9, 0.3),
    "cow": (0.9, 1.4, 0.2),
    "pig": (0.9, 0.9, 0.25),
    "sheep": (0.9, 1.3, 0.23),
    "chicken": (0.4, 0.7, 0.25),
    "wolf": (0.6, 0.85, 0.3),
    "villager": (0.6, 1.95, 0.25),
}


@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("kind", MOBS)
def test_size_and_speed_whatever_the_keys(kind, rate):
    width, height, speed = MOBS[kind]
    for keys in {}, {"sprint": True}, {"sneak": True}:
        entities = launched(floor_world(), kind, (0, 0, 0), rate=rate)
        entities.set_inputs(1, forward=1, **keys)
        assert np.diff(run(entities, 1, 2)[-2:, 2]) * rate / 20 == pytest.approx(speed**2 / 0.454, rel=1e-5)
        assert np.ptp(entities.get_bounds(1), axis=0) == pytest.approx((width, height, width))
        assert (entities.get_status(1).pose, entities.get_status(1).sprinting) == ("standing", False)


def test_a_player_is_the_default_profile():
    assert launched(World(), "player", (0, 0, 0)).get(1).profile == profile_of("player") == MINECRAFT
    with pytest.raises(ValueError, match="'boat' does not walk"):
        profile_of("boat")


def test_a_mob_goes_round_water_that_a_player_crosses():
    world = floor_world()
    world.fill((-5, -1, 3), (5, -1, 7), "water")
    paths = [Navigator(world, profile_of(kind)).find_path((0.5, 0, 0.5), (0.5, 0, 10.5)) for kind in ("cow", "player")]
    assert [np.abs(path.points[:, 0]).max() > 5 for path in paths] == [True, False]


def test_a_mob_swims_along_a_diagonal():
    world = World()
    world.fill((-1, -3, -1), (9, 3, 9), "water")
    entities = launched(world, "drowned", (0.5, 0, 0.5))
    entities.follow(1, Navigator(world, profile_of("drowned"), travel="swim").find_path((0.5, 0, 0.5), (6.5, 0, 6.5)))
    run(entities, 1, 25)
    assert entities.get_status(1).arrived


@pytest.mark.parametrize("ground", ["stone", "stone_slab[type=top]"])
def test_each_axis_of_a_mob_comes_to_rest_by_itself(ground):
    slides = [run(launched(floor_world(ground), kind, (0, 0, 0), (0.0029, 0, 0.2)), 1, 1) for kind in ("cow", "player")]
    assert slides[0][-1, 0] == 0 < slides[1][-1, 0]


def test_a_mob_guards_no_edge():
    entities = launched(floor_world(reach=1), "zombie", (0, 0, 0))
    entities.set_inputs(1, forward=1, sneak=True)
    assert run(entities, 1, 2)[-1, 1] < -1


@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("kind", [*MOBS, "horse"])
def test_it_follows_a_path_over_a_step_at_its_own_speed(kind, rate):
    world = floor_world()
    world.fill((-9, 0, 25), (9, 0, 32), "stone")
    entities = launched(world, kind, (0.5, 0, 0.5), rate=rate)
    entities.follow(1, Navigator(world, entities.get(1).profile).find_path((0.5, 0, 0.5), (0.5, 1, 29.5)), sprint=True)
    places = run(entities, 1, 22)
    top = 0.225 * 0.98 if kind == "horse" else MOBS[kind][2] ** 2
    assert np.diff(places[:, 2]).max() * rate / 20 == pytest.approx(top / 0.454, rel=0.01)
    assert entities.get_status(1).arrived


@pytest.mark.parametrize("kind", ["zombie", "cow", "spider", "enderman", "chicken", "villager", "horse"])
def test_it_arrives_on_rough_land(kind):
    world, rng, arrivals = generate_terrain(3, size=64), np.random.default_rng(1), []
    profile = profile_of(kind)
    navigator = Navigator(world, profile)
    for _ in range(25):
        ends = [world.raycast((x, 200, z), (0, -1, 0), 400) for x, z in rng.uniform(-15, 15, (2, 2)) + world.spawn[::2]]
        start, goal = (each and navigator.snap(each.point) for each in ends)
        if start and goal and (path := navigator.find_path(start, goal)):
            entities = launched(world, kind, start)
            entities.follow(1, path)
            run(entities, 1, 150)
            arrivals.append(entities.get_status(1).arrived)
    assert len(arrivals) > 8
    assert all(arrivals)


@pytest.mark.parametrize(
    ("held", "power"),
    [(1, 0.4), (5, 0.4 + 0.4 * 40 / 90), (10, 1), (12, 1), (13, 0.4 + 0.4 * 86 / 90), (99, 0.4 + 0.4 * 80 / 90)],
)
def test_a_horse_jumps_by_its_charge(held, power):
    world = floor_world()
    horse = Character(world, (0, 0, 0), profile=profile_of("horse"))
    for keys in [Input()] * 2 + [Input(jump=True)] * held:
        horse.tick(keys)
    assert horse.position.y == 0
    horse.tick(Input(forward=1))
    assert horse.position == pytest.approx((0, 0.7 * power, 0.4 * power + 0.225 * 0.98))


def leap(rate, later_rate=None):
    entities = launched(floor_world(), "horse", (0, 0, -30), rate=rate)
    entities.set_inputs(1, forward=1, jump=True)
    start = run(entities, 1, 0.5)[-1]
    entities.rate = later_rate or rate
    entities.set_inputs(1, jump=False)
    places = run(entities, 1, 2) - start
    return places[:, 1].max(), places[-1, 2]


@pytest.mark.parametrize("rate", RATES)
def test_its_leap_is_alike_at_any_rate(rate):
    assert leap(rate) == pytest.approx(leap(20), rel=0.03)
    assert leap(20, rate) == pytest.approx(leap(20), rel=0.03)


@pytest.mark.parametrize("kind", MOBS)
def test_it_follows_a_path_up_a_ladder(kind):
    world = floor_world(reach=9)
    world.fill((3, 0, -9), (9, 3, 9), "stone")
    world.fill((2, 0, 0), (2, 3, 0), "ladder[facing=west]")
    entities = launched(world, kind, (0, 0, 0))
    entities.follow(1, Navigator(world, profile_of(kind)).find_path((0, 0, 0), (8, 4, 0)))
    assert run(entities, 1, 15)[-1] == pytest.approx((8, 4, 0), abs=0.3)


def test_it_carries_a_rider_up_a_block_and_does_not_jump_from_the_air():
    world = floor_world()
    world.fill((-5, 0, 3), (5, 0, 40), "stone")
    entities = launched(world, "horse", (0, 9, 0))
    entities.attach(entities.create((0, 0, 0), kind="player"), 1)
    entities.set_inputs(1, jump=True)
    run(entities, 1, 0.5)
    entities.set_inputs(1, jump=False)
    assert (np.diff(run(entities, 1, 2)[:, 1]) <= 0).all()
    entities.set_inputs(1, forward=1)
    assert run(entities, [1, 2], 1)[-1, :, 1] == pytest.approx([1, 1 + 1.44375 - 0.6])


@pytest.mark.parametrize(("kind", "power"), [("zombie", 2), ("horse", 1), ("player", 1)])
@pytest.mark.parametrize(("effects", "factor"), [(Effects(speed=1), 1.2), (Effects(slowness=2), 0.7)])
def test_an_effect_counts_twice_for_a_mob_whose_speed_is_its_key_too(kind, power, effects, factor):
    speeds = []
    for each in None, effects:
        entities = launched(floor_world(), kind, (0, 0, -15))
        entities.configure(1, effects=each)
        entities.set_inputs(1, forward=1)
        speeds.append(np.diff(run(entities, 1, 2)[-2:, 2]).item())
    assert speeds[1] / speeds[0] == pytest.approx(factor**power, rel=1e-5)
