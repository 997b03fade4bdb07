import copy
import itertools
import math
import pickle
import random
from collections import deque

import numpy as np
import pytest

from scripts.wandering import BODIES, follow, sample_files, try_world, walks
from tests.support.interrupts import fail_at
from tests.support.scenes import SAMPLES, floor_world
from voxelcollide import AABB, rotation_matrix
from voxelcollide.world import MINECRAFT, Character, Navigator, World, generate_terrain, load
from voxelcollide.world._navigation import graph
from voxelcollide.world._navigation.guides import guide_of, waypoints_of
from voxelcollide.world._navigation.navigator import cache_of

START, GOAL = (0.5, 0, 0.5), (8.5, 0, 0.5)
slow = pytest.mark.slow


def maze(seed, size=21):
    """A world whose corridors are one block wide and have loops, and the steps from (1, 1) to each open cell."""
    chance, is_open, trail = random.Random(seed), {(1, 1)}, [(1, 1)]
    while trail:
        x, z = trail[-1]
        ways = [(a, b) for a, b in ((2, 0), (-2, 0), (0, 2), (0, -2)) if 0 < x + a < size and 0 < z + b < size]
        ways = [(a, b) for a, b in ways if (x + a, z + b) not in is_open or chance.random() < 0.02]
        if ways:
            a, b = chance.choice(ways)
            is_open |= {(x + a // 2, z + b // 2), (x + a, z + b)}
            trail.append((x + a, z + b))
        else:
            trail.pop()
    world = World()
    world.fill((0, -1, 0), (size - 1, 2, size - 1), "stone")
    for x, z in is_open:
        world.fill((x, 0, z), (x, 2, z), "air")
    steps, waiting = {(1, 1): 0}, deque([(1, 1)])
    while waiting:
        x, z = cell = waiting.popleft()
        for neighbour in {(x + 1, z), (x - 1, z), (x, z + 1), (x, z - 1)} & is_open - steps.keys():
            steps[neighbour] = steps[cell] + 1
            waiting.append(neighbour)
    return world, steps


@slow
@pytest.mark.parametrize("seed", range(3))
def test_a_maze_is_solved_as_by_breadth_first_search(seed):
    world, steps = maze(seed)
    navigator, entrance = Navigator(world), (1.5, 0, 1.5)
    field = navigator.flow_field(entrance, max_distance=500)
    places = [(x + 0.5, 0, z + 0.5) for x, z in steps]
    assert field.distances(places).tolist() == pytest.approx(list(steps.values()))
    path = navigator.find_path(entrance, places[-1], max_distance=500)
    assert path.length == pytest.approx(max(steps.values()))
    assert walks(world, path)
    assert follow(field, Character(world, places[-1]), entrance, path.length / 2)
    assert navigator.find_path(entrance, places[-1], max_distance=path.length - 0.5) is None
    assert np.isinf(navigator.flow_field(entrance, max_distance=10).distances(places)).tolist() == [
        count > 10 for count in steps.values()
    ]


def test_a_short_path_leads_round_a_wall():
    world = floor_world(reach=2)
    world.fill((0, 0, -2), (0, 1, 0), "stone")
    path = Navigator(world).find_path((-0.5, 0, -0.5), (1.5, 0, -0.5))
    assert path.points.tolist() == [[-0.5, 0, -0.5], [-0.5, 0, 1.5], [1.5, 0, 1.5], [1.5, 0, -0.5]]
    assert (path.length, path.complete, path.is_valid) == (6, True, True)
    assert walks(world, path)


@slow
def test_a_field_leads_to_the_nearest_of_several_goals():
    world, goals = floor_world(reach=20), [(-10.5, 0, 0.5), (12.2, 0, 0.5), (0, 500, 0)]
    world.fill((-3, 0, 9), (3, 3, 15), "stone")
    world.fill((-2, 0, 10), (2, 3, 14), "air")
    field = Navigator(world).flow_field(goals)
    places = [(-6.5, 0, 0.5), (5.3, 0, 0.5), (-7.5, 0.9, 3.5), (0.5, 0, 10.5), (50, 0, 0), (0, 30, 0)]
    assert field.distances(places) == pytest.approx([4, 6.9, 3 * math.sqrt(2), math.inf, math.inf, math.inf], abs=0.01)
    assert follow(field, Character(world, (-1, 0, 4)), goals[0], 10)
    assert follow(field, Character(world, (3, 0, 4)), goals[1], 10)
    assert field.steer(Character(world, (0, 30, 0))).forward == 0
    assert np.isinf(Navigator(world).flow_field([]).distances([START])).all()


@slow
@pytest.mark.parametrize("offset", [(0, 1.5, 0), (0, -0.4, 0), (0.4, 0, 0), (1, 0, 0), (0.6, 1, 0)])
def test_a_point_in_the_air_or_in_a_wall_snaps_to_the_nearest_place(offset):
    world = floor_world(reach=12)
    world.fill((9, 0, -12), (12, 6, 12), "stone")
    navigator, point = Navigator(world), np.add(GOAL, offset)
    assert math.dist(navigator.find_path(START, point).points[-1], GOAL) < 0.25
    assert math.dist(navigator.find_path(point, START).points[0], GOAL) < 0.25


@slow
def test_a_goal_does_not_snap_through_a_thin_wall():
    world = floor_world(reach=6)
    world.add_box(AABB((3.05, 0, -9), (3.1, 3, 9)))
    navigator = Navigator(world)
    assert navigator.find_path(START, (2.74, 0, 0.5)).points[-1].tolist() == pytest.approx([2.74, 0, 0.5])
    assert navigator.find_path(START, (3.41, 0, 0.5)) is None


@slow
def test_a_goal_out_of_reach_costs_no_more_than_max_distance_allows():
    world = floor_world(reach=2000)
    world.fill((8, 0, 0), (8, 4, 0), "stone")
    navigator, top = Navigator(world), (8.5, 5, 0.5)
    assert navigator.find_path(START, top, max_distance=20) is None
    assert navigator.find_path(START, (0, 100, 0)) is None
    assert navigator.find_path((0, 100, 0), START, partial=True) is None
    path = navigator.find_path(START, (1000.5, 0, 0.5), max_distance=6, partial=True)
    assert (path.complete, path.points[-1].tolist()) == (False, [6.5, 0, 0.5])
    assert math.dist(navigator.find_path(START, top, max_distance=20, partial=True).points[-1], GOAL) == 1
    assert cache_of(navigator).graph.node_count < math.pi * 24**2


@slow
@pytest.mark.parametrize("block", ["lava", "magma_block", "campfire", "cactus"])
def test_what_hurts_is_avoided_unless_it_is_given_a_cost(block):
    world = floor_world(reach=10)
    world.fill((-10, -2, -10), (10, -2, 10), "stone")
    world.fill((4, -1, -10), (4, -1, 3), block)
    path, player = Navigator(world).find_path(START, GOAL), Character(world, START)
    trail = []
    assert follow(path, player, GOAL, 10, lambda _: trail.append(player.aabb))
    assert all(box.min.y == 0 for box in trail)
    if block != "lava":  # which lies lower than its bank, so that a body may overhang it
        assert all(box.min.z > 4 for box in trail if box.max.x > 4 and box.min.x < 5)
    assert Navigator(world, costs={block: 1}).find_path(START, GOAL).points[:, 2].max() == 0.5


@slow
def test_costs_multiply_the_length_on_blocks_and_on_solids():
    world = floor_world(reach=12)
    world.fill((2, -1, -2), (6, -1, 2), "oak_log[axis=x]")
    world.add_box(AABB((2, 0, 8), (7, 0.01, 12)), material="gravel")
    world.fill((-12, -1, -6), (12, -1, -6), "gold_block")

    def detour(start, goal, **costs):
        return np.abs(Navigator(world, costs=costs).find_path(start, goal).points[:, 2] - start[2]).max()

    assert detour(START, GOAL, oak_log=1.1) == 0
    assert detour(START, GOAL, oak_log=3) >= 3
    assert detour(START, GOAL, **{"oak_log": 3, "oak_log[axis=x]": 1}) == 0
    assert detour(START, GOAL, **{"oak_log[axis=y]": 3}) == 0
    assert detour((0.5, 0, 10.5), (8.5, 0, 10.5), gravel=math.inf) >= 2
    assert detour((-11.5, 0, -3.5), (11.5, 0, -3.5), gold_block=0.2) == 2
    field = Navigator(world, costs={"stone": 2}).flow_field((0.5, 0, -3.5))
    assert field.distances([(-5.5, 0, -3.5)]) == pytest.approx([12])
    assert field.distances((-5.5, 0, -3.5)).tolist() == 12


@slow
def test_a_bridge_that_is_removed_mid_walk_makes_the_path_invalid():
    world = floor_world(reach=10)
    world.fill((3, -1, -10), (6, -1, 10), "air")
    for z in 0, 7:
        world.fill((3, -1, z), (6, -1, z), "oak_planks")
    navigator, player = Navigator(world), Character(world, START)
    path = navigator.find_path(START, GOAL)
    for _ in range(8):
        player.tick(path.steer(player))
    world.set_block((2, 0, 2), "stone")
    assert path.is_valid
    world.set_block((5, -1, 0), "air")
    assert not path.is_valid
    detour = navigator.find_path(player.position, GOAL)
    assert follow(detour, player, GOAL, 10)
    world.set_block((5, -1, 7), "air")
    assert (navigator.find_path(START, GOAL), detour.is_valid) == (None, False)
    raft = world.add_box(AABB((5, -0.2, 0), (6, 0, 1)))
    assert path.is_valid
    assert navigator.find_path(START, GOAL).length == 8
    world.set_block((1, 0, 0), "fire")
    assert not path.is_valid
    world.move_solid(raft, (0, 0, 3))
    assert navigator.find_path(START, GOAL) is None


@slow
@pytest.mark.parametrize(("body", "max_gap"), [("player", 0), ("player", 2), ("wide", 1)])
def test_a_graph_that_has_followed_edits_equals_a_new_one(body, max_gap):
    chance, world = random.Random(1), World()
    world.fill((-12, 13, -12), (12, 14, 12), "stone")
    options = {"profile": BODIES[body], "max_gap": max_gap, "max_drop": 5}
    navigator, saved = Navigator(world, **options), world.snapshot()
    blocks = ["air", "air", "stone", "oak_slab", "oak_fence", "water", "ladder", "lava", "oak_stairs", "ice"]
    goals = [(0.5, 15, 0.5), (-9.5, 15, 9.5), (9.5, 15, -9.5)]

    def point():
        return np.array([chance.uniform(-8, 8), chance.uniform(13, 19), chance.uniform(-8, 8)])

    for turn in range(24):
        if turn == 22:
            world.restore(saved)
        elif turn % 7 == 1:
            world.add_box(AABB((-1, 0, -0.4), (1, 0.7, 0.4)), point() - (0, 1, 0))
        elif turn % 7 == 4 and world.solids:
            world.place_solid(chance.choice(world.solids), position=point(), rotation=rotation_matrix((0, 1, 1), turn))
        elif turn % 14 == 6 and world.solids:
            world.remove_solid(world.solids[0])
        else:
            cell = np.floor(point()).astype(int)
            world.fill(cell, cell + [chance.randrange(3) for _ in range(3)], chance.choice(blocks))
        ours, fresh = navigator.flow_field(goals), Navigator(world, **options).flow_field(goals)
        assert np.array_equal(ours.points, fresh.points), turn
        assert np.array_equal(ours.distances(ours.points), fresh.distances(ours.points)), turn


@slow
def test_an_edit_rebuilds_only_what_is_near_it():
    world = floor_world(reach=40)
    navigator = Navigator(world, MINECRAFT.replace(mask=1))
    navigator.flow_field(START)
    before = cache_of(navigator).graph.node_count
    world.set_block((16, 0, 16), "stone")
    world.add_box(AABB((-30, 0, -30), (30, 1, 30)), layer=2)
    navigator.flow_field(START)
    assert before > 6000
    assert 0 < cache_of(navigator).graph.node_count - before < 100


@slow
@pytest.mark.parametrize("rows", [1, 7, 50, 333])
def test_a_search_goes_on_wherever_a_table_fills_up(rows, monkeypatch):
    world = generate_terrain(3, size=24)
    expected = Navigator(world).flow_field(world.spawn).points
    monkeypatch.setattr(graph, "_FIRST_ROWS", dict.fromkeys(graph._FIRST_ROWS, rows))
    assert np.array_equal(Navigator(world).flow_field(world.spawn).points, expected)


@slow
def test_a_search_past_the_limit_is_refused_and_its_memory_freed():
    navigator = Navigator(floor_world(reach=600))
    with pytest.raises(ValueError, match="lower max_distance"):
        navigator.flow_field(START, max_distance=4096)
    assert cache_of(navigator).used_bytes() == 0
    assert navigator.find_path(START, GOAL).length == 8
    with pytest.raises(ValueError, match="lower max_distance"):
        Navigator(World(), travel="fly").flow_field(START, max_distance=4096)


@slow
def test_memory_is_bounded_in_an_endless_world(monkeypatch):
    monkeypatch.setattr(graph, "MEMORY_BUDGET", 2 << 20)
    world = World()
    world.fill((0, -1, -8), (6000, -1, 8), "stone")
    navigator, used = Navigator(world), []
    for x in range(0, 6000, 30):
        assert navigator.find_path((x + 0.5, 0, 0.5), (x + 30.5, 0, 0.5)).length == 30
        used.append(cache_of(navigator).used_bytes())
    assert max(used) < 3 << 20 < sum(np.maximum(np.diff(used), 0)) / 4


@slow
def test_a_search_that_is_cut_short_leaves_its_navigator_usable():
    world = floor_world(reach=6)
    navigator, cells = Navigator(world), itertools.cycle([(3, 0, 0), (3, 0, 1)])

    def edit_and_search(point):
        world.fill((3, 0, 0), (3, 1, 1), "air")
        world.set_block(next(cells), "oak_fence")
        return fail_at(point, lambda: navigator.find_path(START, (5.5, 0, 0.5)))

    for point in range(1, edit_and_search(0), 3):
        edit_and_search(point)
        ours, fresh = (each.find_path(START, (5.5, 0, 0.5)) for each in (navigator, Navigator(world)))
        assert np.array_equal(ours.points, fresh.points)


@slow
def test_navigators_paths_and_fields_are_pickled_and_copied():
    world = floor_world(reach=10)
    navigator = Navigator(world)
    things = world, navigator, navigator.find_path(START, GOAL), navigator.flow_field(GOAL)
    for twin_world, twin, path, field in pickle.loads(pickle.dumps(things)), copy.deepcopy(things):
        assert walks(twin_world, path)
        assert field.distances([START]).tolist() == [8]
        twin_world.fill((4, 0, -10), (4, 2, 10), "stone")
        assert (path.is_valid, twin.find_path(START, GOAL), things[2].is_valid) == (False, None, True)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda world: Navigator(None), TypeError, "world"),
        (lambda world: Navigator(world, MINECRAFT.body), TypeError, "profile"),
        (lambda world: Navigator(world, max_drop=math.inf), ValueError, "max_drop"),
        (lambda world: Navigator(world, travel="drive"), ValueError, "travel must be one of 'walk', 'fly', 'swim'"),
        (lambda world: Navigator(world, travel=None), TypeError, "travel"),
        (lambda world: Navigator(world, travel="fly", max_gap=2), ValueError, "no effect"),
        (lambda world: Navigator(world, doors="yes"), TypeError, "doors"),
        (lambda world: Navigator(world).snap((0, math.nan, 0)), ValueError, "position"),
        (lambda world: Navigator(world).find_path(START, GOAL, radius=-1), ValueError, "radius"),
        (lambda world: Navigator(world).flow_field(GOAL, radius=-1), ValueError, "radius"),
        (lambda world: Navigator(world).flow_field([]).doors([(0, 0)]), ValueError, "positions"),
        (lambda world: Navigator(world).flow_field([]).steer(Character(world, GOAL), sprint="y"), TypeError, "sprint"),
        (lambda world: Navigator(world).flow_field([]).steer(Character(World(), START)), ValueError, "another world"),
        (
            lambda world: Navigator(world, travel="fly").flow_field([]).steer(Character(world, START)),
            ValueError,
            "flying",
        ),
        (lambda world: Navigator(world, max_gap=17), ValueError, "max_gap"),
        (lambda world: Navigator(world, costs=["water"]), TypeError, "costs"),
        (lambda world: Navigator(world, costs={"watter": 2}), ValueError, "did you mean 'water'"),
        (lambda world: Navigator(world, costs={"water": 0}), ValueError, "costs"),
        (lambda world: Navigator(world, costs={"water": math.nan}), ValueError, "costs"),
        (lambda world: Navigator(world).find_path((math.nan, 0, 0), GOAL), ValueError, "start"),
        (lambda world: Navigator(world).find_path(START, (1e9, 0, 0)), ValueError, "goal"),
        (lambda world: Navigator(world).find_path(START, GOAL, max_distance=1e6), ValueError, "max_distance"),
        (lambda world: Navigator(world).find_path(START, GOAL, partial="yes"), TypeError, "partial"),
        (lambda world: Navigator(world).flow_field([START, (0, math.inf, 0)]), ValueError, r"goals\[1\]"),
        (lambda world: Navigator(world).flow_field(GOAL, max_distance=-1), ValueError, "max_distance"),
        (lambda world: Navigator(world).flow_field([]).distances([(0, 0)]), ValueError, "positions"),
        (lambda world: Navigator(world).flow_field([]).steer(START), TypeError, "character"),
    ],
)
def test_bad_input_is_refused_by_name(call, error, words):
    with pytest.raises(error, match=words):
        call(World())


@slow
@pytest.mark.parametrize("body", BODIES)
def test_places_that_a_wanderer_reached_on_terrain_get_paths_that_are_walked(body):
    tally = try_world(generate_terrain(1, size=64), BODIES[body], 60)
    assert tally.places > 40
    assert tally.found >= 0.95
    assert tally.arrived >= 0.99


@slow
@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample files are absent")
@pytest.mark.parametrize("file", sample_files())
def test_places_that_a_wanderer_reached_in_a_sample_get_paths_that_are_walked(file):
    world = load(SAMPLES / file)
    for profile in BODIES.values():
        tally = try_world(world, profile, 40)
        assert tally.found >= 0.95
        assert tally.arrived >= 0.99


@slow
@pytest.mark.parametrize("seed", range(30, 45))
def test_with_costs_every_way_of_a_field_or_a_corridor_leads_to_the_goal_within_the_distance(seed):
    """The cheapest way to a place near the rim is often too long, and a dearer one must then stand."""
    chance, world = random.Random(seed), floor_world(reach=20)
    for _ in range(500):
        world.set_block((chance.randint(-20, 20), -1, chance.randint(-20, 20)), "gravel")
    navigator = Navigator(world, costs={"gravel": 3})
    field, path = navigator.flow_field(START, max_distance=16), navigator.find_path((-15.5, 0, 9.5), GOAL)
    for way, limit in (field, 16), (path, math.inf):
        waypoints, lengths = waypoints_of(guide_of(way)), [0]
        for index, waypoint in enumerate(waypoints[1:], 1):
            onward = waypoints[waypoint["following"]]
            assert waypoint["following"] < index
            assert waypoint["remaining"] >= onward["remaining"]
            lengths.append(lengths[waypoint["following"]] + math.dist(waypoint["position"], onward["position"]))
        assert 15 < max(lengths) <= limit + 1e-9
