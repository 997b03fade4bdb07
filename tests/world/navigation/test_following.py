import gc
import math
import pickle
import random
import weakref

import numpy as np
import pytest

from scripts.wandering import follow
from tests.support.scenes import floor_world
from voxelcollide.kernels.navigation.segments import FREE, JUMP, WALK
from voxelcollide.world import (
    MINECRAFT,
    Character,
    Effects,
    Entities,
    Input,
    Navigator,
    World,
    generate_terrain,
    load_game,
    save_game,
)
from voxelcollide.world._navigation.guides import guide_of, waypoints_of

pytestmark = pytest.mark.slow

START, GOAL = (0.5, 0, 0.5), (12.5, 0, 0.5)


def walled():
    world = floor_world(reach=14)
    world.fill((4, 0, -14), (4, 2, 3), "stone")
    world.fill((8, 0, -3), (8, 2, 14), "stone")
    world.fill((6, 0, -1), (7, 0, 1), "stone")
    return world


def crowd(count=600):
    world = generate_terrain(2, size=64)
    navigator, entities = Navigator(world), Entities(world)
    field = navigator.flow_field(world.spawn)
    places = np.random.default_rng(0).permutation(field.points)[:count]
    ids = entities.create_many(places, profile=MINECRAFT)
    entities.follow(ids, field)
    entities.follow(ids[0], navigator.find_path(places[0], world.spawn))
    return entities, ids, field


def stepped(entities, ticks, threads=1):
    for _ in range(ticks):
        entities.step(threads=threads)
    return entities.get_positions(entities.ids).tobytes()


@pytest.mark.parametrize("kind", ["path", "field"])
def test_a_follower_moves_exactly_as_a_steered_character_and_stops_at_the_goal(kind):
    world = walled()
    navigator, entities, player = Navigator(world), Entities(world), Character(world, START)
    way = navigator.find_path(START, GOAL) if kind == "path" else navigator.flow_field(GOAL)
    mob = entities.create(START, profile=MINECRAFT)
    entities.follow(mob, way)
    for _ in range(250):
        keys = way.steer(player)
        player.tick(keys)
        entities.step()
        assert (entities.get(mob).position, entities.get(mob).input) == (player.position, keys)
    assert math.dist(player.position, GOAL) < 0.01
    assert (player.velocity.x, player.velocity.z, keys.forward, keys.left) == (0, 0, 0, 0)


@pytest.mark.parametrize("angle", range(0, 360, 45))
@pytest.mark.parametrize("when", [10, 35, 60])
def test_a_follower_recovers_from_a_push(angle, when):
    world = walled()
    path, player = Navigator(world).find_path(START, GOAL), Character(world, START)

    def push(tick):
        if tick == when:
            player.knock_back((math.cos(math.radians(angle)), 0, math.sin(math.radians(angle))), 0.8)

    assert follow(path, player, GOAL, 20, push)


def test_a_follower_that_is_pushed_off_a_ledge_takes_the_way_back_up():
    world = floor_world(reach=14)
    world.fill((0, 0, 0), (12, 1, 0), "stone")
    world.set_block((3, 0, 1), "stone")
    path = Navigator(world).find_path((0.5, 2, 0.5), (12.5, 2, 0.5))
    assert follow(path, Character(world, (6.5, 0, 1.5)), (12.5, 2, 0.5), 10)


@pytest.mark.parametrize(
    "effects", [Effects(speed=4), Effects(slowness=3), Effects(jump_boost=2), Effects(double_tap_sprint=True)]
)
def test_steering_allows_for_effects(effects):
    world = walled()
    player = Character(world, START)
    player.effects = effects
    assert follow(Navigator(world).find_path(START, GOAL), player, GOAL, 30)


def test_a_crowd_gathers_at_its_goal():
    entities, ids, field = crowd(100)
    assert np.median(field.distances(entities.get_positions(ids))) > 20
    stepped(entities, 900)
    assert field.distances(entities.get_positions(ids)).max() < 10  # a hundred bodies take up room


def test_every_place_of_a_field_leads_to_its_goal():
    entities, ids, field = crowd(3000)
    entities.configure(ids, mask=0)
    stepped(entities, 900)
    assert np.linalg.norm(entities.get_positions(ids) - field.points[0], axis=1).max() < 0.05


@pytest.mark.parametrize("ticks", [10, 100])  # on the way, and as the crowd gathers
def test_following_is_the_same_on_any_threads_and_after_a_rollback_a_pickle_or_a_saved_game(tmp_path, ticks):
    entities, _, _ = crowd()
    stepped(entities, ticks)
    saved, pickled = entities.snapshot(), pickle.dumps(entities)
    save_game(tmp_path / "game.vcw", entities.world, entities=entities)
    expected = stepped(entities, 40)
    entities.follow(entities.ids, None)
    entities.restore(saved)
    assert stepped(entities, 40, threads=2) == expected
    assert stepped(pickle.loads(pickled), 40) == expected
    assert stepped(load_game(tmp_path / "game.vcw").entities, 40) == expected


@pytest.mark.parametrize("release", ["follow", "set_inputs", "profile"])
def test_a_walker_that_stops_following_lets_go_of_its_keys(release):
    world = walled()
    entities = Entities(world)
    mob, other = entities.create_many([START, (0.5, 0, -5.5)], profile=MINECRAFT)
    entities.follow([mob, other], Navigator(world).flow_field(GOAL))
    stepped(entities, 5)
    yaw = entities.get(mob).input.yaw
    if release == "follow":
        entities.follow(mob, None)
    elif release == "set_inputs":
        entities.set_inputs(mob, sneak=False)
    else:
        entities.configure(mob, profile=None)
        entities.configure(mob, profile=MINECRAFT)
    stepped(entities, 300)
    assert entities.get(mob).input == Input(yaw=yaw)
    assert math.dist(entities.get(mob).position, START) < 2
    assert math.dist(entities.get(other).position, GOAL) < 0.01


def test_fields_that_no_one_follows_are_freed():
    world = walled()
    entities, navigator, guides = Entities(world), Navigator(world), []
    mobs = entities.create_many([START] * 100, profile=MINECRAFT)
    for _ in range(30):
        field = navigator.flow_field(GOAL)
        guides.append(weakref.ref(guide_of(field)))
        entities.follow(mobs, field)
        entities.step()
    gc.collect()
    assert sum(guide() is not None for guide in guides) <= 5


def test_only_walkers_follow_and_only_ways():
    entities = Entities(floor_world(reach=2))
    field = Navigator(entities.world).flow_field(START)
    mob, thing = entities.create(START, profile=MINECRAFT), entities.create(START)
    with pytest.raises(ValueError, match="no walker"):
        entities.follow([mob, thing], field)
    with pytest.raises(TypeError, match="Path, a FlowField or None"):
        entities.follow(mob, [START])


@pytest.mark.parametrize("seed", [15, 20])
def test_places_at_one_point_do_not_spoil_the_ways_back_to_a_path(seed):
    """Among thin walls, two columns can each have a place on the line between them."""
    world, chance = floor_world(reach=6), random.Random(seed)
    for _ in range(30):
        cell = chance.randint(-5, 5), 0, chance.randint(-5, 5)
        world.set_block(cell, chance.choice(["oak_fence", "glass_pane", "oak_door", "cobblestone_wall", "stone"]))
    guide = guide_of(Navigator(world).find_path((-5.5, 0, -5.5), (6.5, 0, 6.5)))
    assert set(waypoints_of(guide)["maneuver"].tolist()) <= {WALK, FREE, JUMP}


def test_steer_sees_only_the_layers_that_its_walker_meets():
    world = World()
    world.define_block("hidden_ice", slipperiness=0.98, layer=2)
    world.fill((-2, -1, -2), (6, -1, 2), "hidden_ice")
    world.fill((-2, 0, -2), (6, 0, 2), "white_carpet")
    path = Navigator(world).find_path((0.5, 0.1, 0.5), (4.5, 0.1, 0.5))
    entities = Entities(world)
    walker = entities.create((0.5, 0.1, 0.5), profile=MINECRAFT, world_mask=1)
    entities.follow(walker, path)
    for _ in range(40):
        keys = path.steer(entities.character(walker))
        entities.step()
        assert entities.get(walker).input == keys
