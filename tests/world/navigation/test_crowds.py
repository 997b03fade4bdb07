import math

import numpy as np
import pytest

from tests.support.scenes import SAMPLES, floor_world
from voxelcollide.world import MINECRAFT, Entities, Navigator, World, load

pytestmark = pytest.mark.slow

GOAL = (5.5, 0, 0.5)


def run(entities, seconds, each_tick=lambda tick: None):
    for tick in range(round(seconds * entities.rate)):
        each_tick(tick)
        entities.step()


@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("count", [2, 10, 150])
def test_a_crowd_comes_to_rest_around_its_goal(count, rate):
    world = floor_world(reach=24)
    entities = Entities(world, rate=rate)
    ids = entities.create_many([(-18.5 + k // 15, 0, k % 15 - 7) for k in range(count)], profile=MINECRAFT)
    entities.follow(ids, Navigator(world).flow_field(GOAL))
    run(entities, 25)
    before = [(each.position, each.input.yaw) for each in map(entities.get, ids)]
    run(entities, 2)
    assert [(each.position, each.input.yaw) for each in map(entities.get, ids)] == before
    assert entities.get_status(ids).arrived.all()
    assert np.linalg.norm(entities.get_positions(ids) - GOAL, axis=1).max() < 1.2 * math.sqrt(count)


def test_those_behind_move_up_when_the_first_is_gone_and_a_new_goal_ends_the_rest():
    world = World()
    world.fill((-9, -1, 0), (9, -1, 0), "stone")
    entities, navigator = Entities(world), Navigator(world)
    first, *others = entities.create_many([(-x - 0.5, 0, 0.5) for x in range(4)], profile=MINECRAFT)
    entities.follow(entities.ids, navigator.flow_field(GOAL))
    run(entities, 6)
    entities.follow(entities.ids, navigator.flow_field(GOAL))
    entities.step()
    assert entities.get_status(entities.ids).arrived.all()
    entities.destroy(first)
    run(entities, 3)
    assert math.dist(entities.get(others[0]).position, GOAL) < 0.01
    entities.follow(others, navigator.flow_field((-8.5, 0, 0.5)))
    run(entities, 1, lambda tick: None if not entities.get_status(others).arrived.any() else pytest.fail(str(tick)))
    run(entities, 6)
    assert (entities.get_positions(others)[:, 0] < -6).all()


@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize("kind", ["field", "paths"])
def test_chasers_do_not_shove_the_player(kind, count):
    world, zombie = floor_world(reach=20), MINECRAFT.replace(speed=0.07)
    entities, navigator = Entities(world), Navigator(world, zombie)
    hero = entities.create((0, 0, 0), profile=MINECRAFT)
    zombies = entities.create_many([(k % 5 - 0.5, 0, -6 - k // 5) for k in range(count)], profile=zombie)

    def chase(tick):
        target = entities.get(hero).position
        if tick % 10 == 0 and kind == "field":
            entities.follow(zombies, navigator.flow_field(target, max_distance=16))
        elif tick % 10 == 0:
            for each in zombies:
                entities.follow(each, navigator.find_path(entities.get(each).position, target))

    run(entities, 15, chase)
    assert entities.get(hero).position.length() < 0.3
    assert entities.get_status(zombies).arrived.all()
    assert hero in entities.collisions()


def test_a_follower_gets_past_a_walker_in_a_corridor_and_does_not_drive_it_along():
    world = floor_world(reach=12)
    for z in -1, 1:
        world.fill((-12, 0, z), (12, 2, z), "stone")
    entities, slow = Entities(world), MINECRAFT.replace(speed=0.03)
    idler, mob = entities.create((0.5, 0, 0.5), profile=MINECRAFT), entities.create((-5.5, 0, 0.5), profile=slow)
    entities.follow(mob, Navigator(world, slow).find_path((-5.5, 0, 0.5), GOAL))
    run(entities, 12)
    assert entities.get_status(mob).arrived
    assert abs(entities.get(idler).position.x - 0.5) < 0.1


@pytest.mark.parametrize("hurdle", ["gap", "ladder", "bridge over lava"])
@pytest.mark.parametrize("rate", [20, 60])
def test_a_crowd_takes_turns_and_none_is_pushed_to_its_death(hurdle, rate):
    world, height = World(), 8 * (hurdle == "ladder")
    world.fill((-9, -1, -3), (0, -1, 3), "stone")
    world.fill((3, -1, -4), (16, height - 1, 4), "stone")
    if hurdle == "bridge over lava":
        world.fill((1, -1, -4), (2, -1, 4), "lava")
    if hurdle != "gap":
        world.fill((1, -1, 0), (2, -1, 0), "stone")
    if hurdle == "ladder":
        world.fill((2, 0, 0), (2, 7, 0), "ladder[facing=west]")
    entities, closest = Entities(world, rate=rate), [math.inf]
    ids = entities.create_many([(-2.5 - k // 5, 0, k % 5 - 1.5) for k in range(20)], profile=MINECRAFT)
    entities.follow(ids, Navigator(world, max_gap=3).flow_field((13.5, height, 0.5)))

    def watch(_):
        status, positions = entities.get_status(ids), entities.get_positions(ids)
        assert positions[:, 1].min() >= 0
        assert status.landed_fall.max() < 1.3
        heights = np.sort(positions[status.climbing & (positions[:, 1] > 2.5), 1])
        closest.append(np.diff(heights).min(initial=math.inf))

    run(entities, 60, watch)
    assert entities.get_status(ids).arrived.all()
    assert entities.get_positions(ids)[:, 0].min() > 3
    assert min(closest) > 1.2


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample files are absent")
@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("file", ["litematic/island.litematic", "obj/nav_test.obj", "glb/level.glb"])
def test_the_followers_of_a_field_cross_a_real_level(file, rate):
    world = load(SAMPLES / file)
    navigator, entities = Navigator(world, MINECRAFT.at_rate(rate)), Entities(world, rate=rate)
    field, falls = navigator.flow_field(navigator.snap(world.spawn)), []
    ids = entities.create_many(np.random.default_rng(0).permutation(field.points)[:200], profile=MINECRAFT, mask=0)
    entities.follow(ids, field)
    run(entities, 60, lambda _: falls.append(entities.get_status(ids).landed_fall))
    assert (entities.get_status(ids).arrived & (np.max(falls, axis=0) < 3.01)).all()


def test_a_way_of_another_world_and_a_sprint_without_one_change_nothing():
    entities, other = Entities(floor_world(reach=6)), floor_world(reach=6)
    mob = entities.create((0.5, 0, 0.5), profile=MINECRAFT)
    entities.follow(mob, Navigator(entities.world).flow_field(GOAL))
    with pytest.raises(ValueError, match="another world"):
        entities.follow(mob, Navigator(other).flow_field((-4.5, 0, 0.5)))
    with pytest.raises(ValueError, match="sprint has no effect"):
        entities.follow(mob, None, sprint=True)
    run(entities, 3)
    assert math.dist(entities.get(mob).position, GOAL) < 0.01
