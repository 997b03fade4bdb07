"""Doors, flight, swimming, radii, sprints and `snap`."""

import math
import pickle

import numpy as np
import pytest

from scripts.soak.navigation.referee import Referee
from tests.support.scenes import floor_world, mesh_world, strip
from voxelcollide.world import (
    MINECRAFT,
    Character,
    Effects,
    Entities,
    Navigator,
    World,
    load_game,
    place_block,
    save_game,
    toggle_block,
)

pytestmark = pytest.mark.slow

START, GOAL = (0.5, 0, 0.5), (8.5, 0, 0.5)
BAT = MINECRAFT.replace(width=0.5, height=0.9)


def fates(world, start, goal, profile=MINECRAFT, **options):
    """Of a path's follower and of a field's."""
    options = {"travel": "walk", "doors": False} | options
    navigator, referee = Navigator(world, profile, **options), Referee(world, profile, options)
    ways = navigator.find_path(start, goal), navigator.flow_field(goal, max_distance=32)
    return [referee.fate(way, start, goal) if way else "no way" for way in ways]


def divided(block, **placing):
    world = floor_world(reach=9)
    world.fill((4, 0, -9), (4, 3, 9), "stone")
    world.fill((4, 0, 3), (4, 1, 3), "air")
    place_block(world, (4, 0, 3), block, **placing)
    return world


@pytest.mark.parametrize("block", ["oak_door", "oak_door[hinge=right]", "iron_door", "oak_fence_gate"])
@pytest.mark.parametrize("yaw", [90, -90])
def test_a_way_leads_through_a_shut_door_only_if_it_may_be_opened(block, yaw):
    world = divided(block, yaw=yaw)
    assert Navigator(world).find_path(START, GOAL) is None
    assert fates(world, START, GOAL, doors=True) == [None, None]
    assert Navigator(world, doors=True, costs={block.partition("[")[0]: math.inf}).find_path(START, GOAL) is None


def test_a_door_is_named_once_when_a_follower_is_near_and_again_when_it_has_been_shut():
    world = divided("oak_door", yaw=-90)
    path, near = Navigator(world, doors=True).find_path(START, GOAL), (3.4, 0, 3.5)
    assert path.doors(START) == path.doors(GOAL) == path.doors((5.5, 0, 3.5)) == []
    assert path.doors([near, near, START]) == [(4, 0, 3)]
    toggle_block(world, (4, 0, 3))
    later = Navigator(world, doors=True).find_path(START, GOAL)
    assert path.doors(near) == Navigator(world).find_path(START, GOAL).doors(near) == []
    toggle_block(world, (4, 0, 3))
    assert (later.doors(near), later.is_valid) == ([(4, 0, 3)], True)


def cellar(*ladders, half="top"):
    """It has a ladder and a hatch at each of these Z."""
    world = floor_world(reach=6)
    world.fill((-6, 4, -6), (6, 4, 6), "stone")
    for z in ladders:
        world.fill((4, 0, z), (4, 3, z), "stone")
        world.fill((3, 0, z), (3, 3, z), "ladder[facing=west]")
        world.set_block((3, 4, z), f"oak_trapdoor[facing=west,half={half}]")
    return world


@pytest.mark.parametrize("half", ["top", "bottom"])
def test_a_hatch_is_opened_from_either_side_and_a_floor_of_trapdoors_is_not(half):
    world = cellar(0, half=half)
    world.fill((-2, 4, -6), (-1, 4, 6), "oak_trapdoor[half=top]")
    above = (-4.5, 5, 0.5)
    assert fates(world, START, above, doors=True) == fates(world, above, START, doors=True) == [None, None]


@pytest.mark.parametrize("width", [0.6, 0.9])
def test_a_goal_may_jut_out_over_the_corner_of_a_block(width):
    world, profile = floor_world(reach=6), MINECRAFT.replace(width=width)
    world.fill((2, 0, 2), (3, 0, 2), "stone")
    offsets = np.arange(-3, 4) * width / 8
    snap = Navigator(world, profile).snap
    for goal in (snap((x + dx, 1, 3 + dz)) for x in (3, 4) for dx in offsets for dz in offsets):
        for start in START, (5.5, 0, 0.5):
            assert fates(world, start, goal, profile) == [None, None], goal


def test_a_hatch_under_the_goal_stays_shut():
    world = cellar(0, 4)
    assert fates(world, START, (3.5, 5, 0.5), doors=True) == [None, None]


def test_a_field_leads_round_a_hatch_that_others_open():
    world = cellar(0)
    field = Navigator(world, doors=True).flow_field((3.5, 5, 5.5))
    assert field.distances([START])[0] < math.inf
    toggle_block(world, (3, 4, 0))
    walker, heights = Character(world, (3.5, 5, -4.5)), []
    for _ in range(100):
        walker.tick(field.steer(walker))
        heights.append((walker.position.y, math.dist(walker.position, (3.5, 5, 0.5))))
    assert {height for height, _ in heights} == {5}
    assert min(distance for _, distance in heights) > 0.6
    assert math.dist(walker.position, (3.5, 5, 5.5)) < 0.01


def test_a_door_of_ones_own_that_is_a_whole_cube_opens_too():
    world = floor_world(reach=9)
    world.define_block("vault[open=false]")
    world.define_block("vault[open=true]", boxes=[])
    world.fill((4, 0, -9), (4, 3, 9), "stone")
    world.fill((4, 0, 0), (4, 1, 0), "vault[open=false]")
    assert fates(world, START, GOAL, doors=True) == [None, None]


@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("y", [0, 5, 17])
def test_a_flyer_finds_a_window_at_any_height(y, rate):
    world, bat = World(), BAT.at_rate(rate)
    world.fill((-4, -1, -5), (12, 20, 5), "stone")
    world.fill((-3, 0, -4), (11, 19, 4), "air")
    world.fill((4, 0, -4), (4, 19, 4), "stone")
    ends = (0.3, 9.2, 0.6), (8.7, 11.4, -2.2)
    assert Navigator(world, bat, travel="fly").find_path(*ends) is None
    world.set_block((4, y, 2), "air")
    assert fates(world, *ends, bat, travel="fly") == [None, None]
    assert Navigator(world, travel="fly").find_path(*ends) is None


def test_open_air_is_flown_in_a_straight_line_and_fire_is_avoided():
    world, ends = floor_world(reach=30), [(-20.2, 3, 1.1), (25.7, 31.3, -9)]
    assert Navigator(world, BAT, travel="fly").find_path(*ends).points.tolist() == [list(end) for end in ends]
    world.fill((4, 0, -3), (4, 5, 3), "fire")
    assert fates(world, (0.5, 2, 0.5), (8.5, 2, 0.5), BAT, travel="fly") == [None, None]


def test_a_flyer_whose_goal_is_shut_in_gets_as_near_as_it_can():
    world = floor_world(reach=30)
    world.fill((16, 0, -2), (20, 4, 2), "stone")
    world.fill((17, 0, -1), (19, 3, 1), "air")
    path = Navigator(world, BAT, travel="fly").find_path(START, (17.5, 1, 0.5), partial=True)
    assert (path.complete, round(math.dist(path.points[-1], (17.5, 1, 0.5)))) == (False, 2)


def test_a_swimmer_stays_in_water():
    world, ends = World(), ((0.5, 3, 0.5), (8.5, 3, 0.5))
    world.fill((-1, -1, -1), (9, 3, 1), "stone")
    for x in 0, 8:
        world.fill((x, 0, 0), (x, 3, 0), "water")
    assert Navigator(world, BAT).find_path(*ends)
    assert Navigator(world, BAT, travel="swim").find_path(*ends) is None
    world.fill((0, 0, 0), (8, 0, 0), "water")
    assert fates(world, *ends, BAT, travel="swim") == [None, None]


def test_flyers_follow_as_entities_and_through_a_saved_game(tmp_path):
    world, goal = divided("air"), (8.5, 6, 0.5)
    entities, field = Entities(world), Navigator(world, BAT, travel="fly").flow_field(goal, max_distance=24)
    bat, walker = entities.create(START, profile=BAT, flying=True), entities.create((0.5, 0, 5.5), profile=BAT)
    assert [entities.get(each).flying for each in (bat, walker)] == [True, False]
    with pytest.raises(ValueError, match="flying=True"):
        entities.follow([bat, walker], field)
    assert not entities.get_status([bat, walker]).following.any()
    entities.configure(walker, effects=Effects(may_fly=True))
    entities.follow([bat, walker], field, sprint=True)
    entities.step()
    save_game(tmp_path / "game.vcw", world, entities=entities)
    twins = entities, load_game(tmp_path / "game.vcw").entities, pickle.loads(pickle.dumps(entities))
    for each in twins * 200:
        each.step()
    assert len({each.get_positions(each.ids).tobytes() for each in twins}) == 1
    assert entities.get_status(entities.ids).arrived.all()
    entities.configure(bat, flying=False)
    assert not entities.get_status(bat).flying
    with pytest.raises(ValueError, match="only a walker"):
        entities.create(START, flying=True)


@pytest.mark.parametrize("radius", [1.5, 3, 6])
def test_any_place_within_the_radius_will_do(radius):
    world, top = floor_world(reach=12), (8.5, 1.2, 0.5)
    world.fill((8, 0, 0), (8, 4, 0), "stone")
    navigator, start = Navigator(world), (-9.5, 0, 0.5)
    path, field = navigator.find_path(start, top, radius=radius + 0.1), navigator.flow_field(top, radius=radius + 0.1)
    assert path.complete
    assert path.length == field.distances(start) == 18 - math.floor(math.sqrt((radius + 0.1) ** 2 - 1.2**2))
    player = Character(world, start)
    for _ in range(150):
        player.tick(field.steer(player))
    assert radius - 1 < math.dist(player.position, top) < radius + 0.1
    assert navigator.find_path(start, (-9, 0, 1), radius=radius).length == 0
    assert navigator.find_path(start, (8.5, 9, 4.5), radius=radius / 2) is None


@pytest.mark.parametrize("floor", ["stone", "ice"])
@pytest.mark.parametrize("kind", ["path", "field"])
def test_a_sprint_is_quicker_and_still_stops_at_a_brink(kind, floor):
    world, goal = World(), (40.5, 0, 20.5)
    world.fill((0, -1, 0), (40, -1, 0), floor)
    world.fill((40, -1, 0), (40, -1, 20), floor)
    navigator, times = Navigator(world), []
    way = navigator.find_path(START, goal) if kind == "path" else navigator.flow_field(goal)
    for sprint in False, True:
        entities, player = Entities(world), Character(world, START)
        mob = entities.create(START, profile=MINECRAFT)
        entities.follow(mob, way, sprint=sprint)
        times.append(0)
        while math.dist(player.position, goal) > 0.05:
            player.tick(way.steer(player, sprint=sprint))
            entities.step()
            assert player.position == entities.get(mob).position
            assert player.position.y == 0
            times[-1] += 1
    assert times[1] < 0.88 * times[0]


def test_snap_gives_the_nearest_place_where_the_body_can_stay():
    world = floor_world(reach=6)
    world.fill((3, 0, -6), (6, 9, 6), "stone")
    world.set_block((-3, 0, 0), "fire")
    navigator = Navigator(world)
    assert navigator.snap((0.3, 2.5, 0.2)) == (0.3, 0, 0.2)
    assert navigator.snap((3.4, 0, 0.5)) == (2.5, 0, 0.5)
    assert math.dist(navigator.snap((-2.5, 0, 0.5)), (-2.5, 0, 0.5)) == 1
    assert navigator.snap((5.5, 3, 0.5)) is navigator.snap((0, 30, 0)) is None
    assert Navigator(world, travel="fly").snap((0.3, 30, 0.2)) == (0.3, 30, 0.2)
    assert Navigator(world, travel="swim").snap(START) is None


@pytest.mark.parametrize("ground", ["blocks", "slope"])
def test_a_fields_followers_walk_straight_on_open_ground(ground):
    world = floor_world(reach=40) if ground == "blocks" else mesh_world(strip((-40, -4), (40, 4), half_width=40))
    navigator = Navigator(world)
    goal = navigator.snap((0.3, 1, 0.4))
    field = navigator.flow_field(goal)
    for distance, angle in zip([8, 15, 30] * 12, np.radians(np.arange(0, 360, 10) + 2.5), strict=True):
        x, z = distance * np.cos(angle), distance * np.sin(angle)
        player, walked = Character(world, start := navigator.snap((x, 1 + x / 10 * (ground == "slope"), z))), 0
        for _ in range(200):
            before = player.position
            player.tick(field.steer(player))
            walked += math.dist(before, player.position)
        assert math.dist(player.position, goal) < 0.01
        assert walked < 1.02 * math.dist(start, goal)
        assert field.distances(start) == pytest.approx(math.dist(start, goal), rel=0.04)


def test_no_way_with_doors_rests_on_the_edge_of_a_leaf():
    world = floor_world(reach=3)
    place_block(world, (0, 0, 0), "oak_door")
    edge = (0.5, 2, 0.9)
    assert (Navigator(world).snap(edge).y, Navigator(world, doors=True).snap(edge).y) == (2, 0)
