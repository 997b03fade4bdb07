"""Scenes after the bug reports of other pathfinders. A referee that knows nothing of the graph follows each way."""

import math
import random

import numpy as np
import pytest

from scripts.soak.navigation.referee import Referee
from tests.support.scenes import floor_world, mesh_world, wall
from voxelcollide.world import MINECRAFT, Character, Input, Navigator, World
from voxelcollide.world._navigation.navigator import cache_of

pytestmark = pytest.mark.slow

START = (0.5, 0, 0.5)


def is_travelled(world, start, goal, profile=MINECRAFT, **options):
    """Whether there is a way. If so, a path and a field both lead there unharmed."""
    options = {"travel": "walk", "doors": False, "max_drop": 3} | options
    navigator, referee = Navigator(world, profile, **options), Referee(world, profile, options)
    path, field = navigator.find_path(start, goal), navigator.flow_field(goal, max_distance=300)
    if path is None:
        assert field.distances(start) == math.inf
        return False
    assert [referee.fate(way, start, goal) for way in (path, field)] == [None, None]
    return True


@pytest.mark.parametrize("rise", [0, 2e-15, 1e-9, 1e-7, 3e-7, 1e-5, 1e-3])
def test_a_floor_that_is_nearly_level_is_crossed_straight_also_beside_a_wall(rise):
    world = mesh_world([[(-9, rise, -3), (-9, rise, 3), (9, 0, 3)], [(-9, rise, -3), (9, 0, 3), (9, 0, -3)]])
    ends = (-7.5, 0, 0.5), (7.5, 0, 0.5)
    assert len(Navigator(world).find_path(*ends).points) == 2
    world.add_mesh(wall((-9, 0), (9, 0)) + wall((-9, 1), (9, 1)))
    assert is_travelled(world, *ends)


@pytest.mark.parametrize("middle", ["stone", "slime_block", "red_bed"])
def test_a_follower_does_not_bounce_off_a_stepping_stone(middle):
    world = World()
    for x, block in (0, "stone"), (2, middle), (4, "stone"):
        world.set_block((x, -1, 0), block)
    assert is_travelled(world, START, (4.5, 0, 0.5), max_gap=2)


def test_the_arm_of_a_scaffold_is_reached_without_a_fall():
    world = floor_world(reach=8)
    world.fill((0, 0, 0), (0, 9, 0), "scaffolding[distance=0]")
    for x in range(1, 6):
        world.set_block((x, 9, 0), f"scaffolding[distance={x},bottom=true]")
    assert is_travelled(world, (3.5, 0, 0.5), (5.5, 10, 0.5))


@pytest.mark.parametrize(("max_drop", "has_way"), [(3, False), (4.2, False), (4.3, True)])
def test_the_rise_of_a_jump_counts_towards_its_fall(max_drop, has_way):
    world = World()
    world.fill((-3, -1, 0), (0, -1, 0), "stone")
    world.fill((3, -4, 0), (6, -4, 0), "stone")
    assert is_travelled(world, (-1.5, 0, 0.5), (5.5, -3, 0.5), max_drop=max_drop, max_gap=2) == has_way


def test_no_gap_is_jumped_without_max_gap_even_beside_a_post():
    world = World()
    world.fill((-2, -1, 0), (4, -1, 1), "stone")
    world.fill((1, -1, 0), (1, -1, 1), "air")
    world.set_block((0, 1, 1), "oak_stairs")
    assert not is_travelled(world, START, (3.5, 0, 0.5))


def test_a_body_slides_round_an_overhang_on_a_diagonal():
    world = World()
    for step in range(3):
        world.set_block((step, -1, step), "stone")
    for step in range(2):
        world.set_block((step + 1, 1, step), "stone")
    assert is_travelled(world, START, (2.5, 0, 2.5))


@pytest.mark.parametrize("base", range(4))
@pytest.mark.parametrize("liquid", ["water", "bubble_column[drag=false]"])
def test_a_shaft_of_bubbles_is_a_lift_at_any_height(liquid, base):
    world = World()
    world.fill((-6, base - 1, -6), (6, base - 1, 6), "stone")
    world.fill((1, base, -1), (3, base + 5, 1), "glass")
    world.fill((2, base, 0), (2, base + 5, 0), liquid)
    world.fill((1, base, 0), (1, base + 1, 0), "air")
    assert is_travelled(world, (-2.5, base, 0.5), (3.5, base + 6, 0.5))


@pytest.mark.parametrize("rate", [20, 30, 60])
@pytest.mark.parametrize("block", ["magma_block", "slime_block"])
def test_a_leap_starts_from_a_block_that_burns_or_bounces(block, rate):
    world = World()
    world.set_block((0, -1, 0), block)
    world.fill((2, -1, -1), (4, -1, 1), "stone")
    assert is_travelled(world, (0.5, 0, 0.5), (3.5, 0, 0.5), MINECRAFT.at_rate(rate), max_gap=1)


def test_a_tall_waterfall_is_swum_up_from_its_side():
    world = floor_world(reach=6)
    world.fill((3, 0, -1), (5, 13, 1), "stone")
    world.fill((2, 0, 0), (2, 13, 0), "water[level=8]")
    assert is_travelled(world, START, (4.5, 14, 0.5), MINECRAFT.at_rate(60))


@pytest.mark.parametrize(("block", "y"), [("magma_block", -1), ("fire", 0)])
@pytest.mark.parametrize("reach", [0, 1, 3])
def test_one_who_starts_in_a_hazard_is_led_out_by_the_nearest_edge(block, y, reach):
    world, goal = floor_world(reach=12), (11.5, 0, 0.5)
    world.fill((-reach, y, -reach), (8, y, reach), block)
    assert is_travelled(world, START, goal)
    navigator, referee = Navigator(world), Referee(world, MINECRAFT, {"travel": "walk"})
    assert referee.in_hazard(navigator.find_path(START, goal).points).sum() <= reach + 1
    assert not referee.in_hazard(navigator.flow_field(goal).points).any()
    assert navigator.find_path(goal, (4.5, 0, 0.5), partial=True).points[-1].tolist() != [4.5, 0, 0.5]


def test_a_path_stays_valid_until_an_edit_would_stop_its_follower():
    world = floor_world(reach=5)
    world.fill((-5, 0, 0), (5, 0, 0), "stone")
    path = Navigator(world).find_path((0.5, 0, -3.5), (0.5, 0, 3.5))
    world.set_block((500, 0, 500), "stone")
    world.set_block((0, 0, 2), "white_carpet")
    assert path.is_valid
    world.set_block((0, 1, 0), "stone")
    assert not path.is_valid


@pytest.mark.parametrize("height", [4, 12, 40, 200])
@pytest.mark.parametrize("depth", [1, 3])
def test_a_fall_into_water_does_not_count(height, depth):
    world, top, goal = World(), (0.5, height, 0.5), (6.5, 0, 0.5)
    world.fill((-2, -4, -2), (8, -1, 2), "stone")
    world.fill((0, 0, 0), (0, height - 1, 0), "stone")
    navigator = Navigator(world)
    assert navigator.find_path(top, goal) is None
    world.fill((1, -depth, -1), (3, -1, 1), "water")
    path, player = navigator.find_path(top, goal), Character(world, top)
    for way in path, navigator.flow_field(goal, max_distance=300):
        player.teleport(top)
        assert max(player.tick(way.steer(player)) or player.landed_fall for _ in range(300)) < 2
        assert math.dist(player.position, goal) < 0.01
    world.fill((1, -depth, -1), (3, -1, 1), "stone")
    assert (navigator.find_path(top, goal), path.is_valid) == (None, False)


def test_a_first_path_proves_few_of_the_links_that_it_sees():
    chance, world = random.Random(1), floor_world(reach=16)
    for _ in range(150):
        world.set_block((chance.randint(-16, 16), 0, chance.randint(-16, 16)), "oak_fence")
    navigator = Navigator(world)
    navigator.find_path((-14.5, 0, -14.5), (14.5, 0, 14.5))
    graph = cache_of(navigator).graph
    states = vars(graph)["link_maneuvers"].memory[: graph.link_count]
    assert np.isin(states, [-1, -2, -3, -4]).mean() > 0.4


def test_an_edit_between_blocks_that_act_alike_rebuilds_nothing():
    world = floor_world(reach=8)
    navigator = Navigator(world, costs={"gravel": 2})
    navigator.flow_field(START)
    counts = [cache_of(navigator).graph.node_count]
    for block in "dirt", "gravel":
        world.set_block((3, -1, 3), block)
        navigator.flow_field(START)
        counts.append(cache_of(navigator).graph.node_count)
    assert counts[0] == counts[1] < counts[2]


def test_no_goal_touches_rising_bubbles():
    world = floor_world(reach=3)
    world.fill((0, 0, 0), (0, 3, 0), "bubble_column[drag=false]")
    character = Character(world, Navigator(world).snap((1.1, 0, 0.5)))
    for _ in range(20):
        character.tick(Input())
    assert character.position.y == 0


def test_scaffolding_has_the_same_places_at_any_height_and_none_on_its_corners():
    def places(base):
        world = World()
        world.fill((-2, base - 1, -2), (2, base - 1, 2), "stone")
        world.fill((0, base, 0), (0, base + 3, 0), "scaffolding")
        points = Navigator(world).flow_field((2.5, base, 2.5)).points - (0, base, 0)
        return sorted(point for point in points.round(6).tolist() if point[1] > 0)

    assert places(0) == places(14) == [[0.5, y, 0.5] for y in (1, 2, 3, 4)]
