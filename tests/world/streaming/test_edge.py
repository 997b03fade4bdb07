"""The edge of the loaded land stops bodies, rays and paths, just as a wall of barriers would."""

import itertools

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import BODY, FAR, strip
from tests.support.streamed import load_all, streamed_floor
from voxelcollide.world import MINECRAFT, Body, Character, Input, Navigator, World

LOADED = [(0, 0), (1, 0), (1, 1), (2, 2), (0, 2), (0, 1), (2, 0)]


def twins(origin, with_mesh):
    """A streamed world, and a plain one with barriers in place of unloaded land."""
    rng, worlds = np.random.default_rng(1), (World(streamed=True), World())
    cells = rng.integers(1, 5, (48, 2, 48)) * (rng.random((48, 2, 48)) < 0.1)
    ramps = rng.uniform((0, 0, 0), (48, 1, 48), (40, 1, 3)) + rng.uniform(-3, 3, (40, 3, 3))
    for world in worlds:
        world.fill(origin + (0, -1, 0), origin + (47, -1, 47), "stone")
        world.set_blocks(origin, cells, ["air", "stone", "oak_slab", "oak_fence", "oak_stairs"])
        if with_mesh:
            world.add_mesh(ramps, origin)
    worlds[0].set_loaded(np.add(LOADED, origin[::2] // 16))
    for i, k in set(itertools.product(range(-1, 4), repeat=2)) - set(LOADED):
        worlds[1].fill(origin + (16 * i, -64, 16 * k), origin + (16 * i + 15, 63, 16 * k + 15), "barrier")
    return worlds


def free_places(world, origin, count):
    places = np.random.default_rng(2).uniform((0, 0, 0), (48, 2.5, 48), (count, 3)) + origin
    return places[~world.overlaps_many(places - (0.31, 0, 0.31), places + (0.31, 1.8, 0.31))]


@pytest.mark.slow
@pytest.mark.parametrize("x", [0, -32, FAR])
@pytest.mark.parametrize("with_mesh", [False, True])
def test_moves_rays_and_sweeps_end_where_barriers_would_stop_them(x, with_mesh):
    origin, rng = np.array([x, 0, 0]), np.random.default_rng(3)
    streamed, walled = twins(origin, with_mesh)
    starts = free_places(walled, origin, 3000)
    motions = rng.normal(size=starts.shape) * rng.choice([0.3, 3, 12], (len(starts), 1)) * (1, 0.2, 1)
    batch = streamed.move_many(BODY, starts, motions)
    for start, motion, end, flag in zip(starts, motions, batch.position, batch.hit_unloaded, strict=True):
        ours, theirs = streamed.move(BODY, start, motion), walled.move(BODY, start, motion)
        assert ours.position == tuple(end) == pytest.approx(theirs.position, abs=1e-4 * with_mesh, rel=0)
        assert ours.hit_unloaded == flag == any(contact.block == "barrier" for contact in theirs.contacts)
    assert 100 < batch.hit_unloaded.sum() < len(starts) / 2
    whole = np.rint(starts + (0, 0.5, 0))
    for query, ties in (  # rays from whole numbers meet the edges of cells, where a floor and a wall may tie
        (lambda world: world.raycast_many(starts, motions, 50), 0),
        (lambda world: world.raycast_many(whole, np.sign(motions) * (np.abs(motions) > 0.2) + (0, 1e-9, 0), 40), 0.02),
        (lambda world: world.sweep_many(starts, starts + 0.3, motions), 0),
    ):
        ours, theirs = query(streamed), query(walled)
        assert np.array_equal(ours.distance, theirs.distance)
        assert (ours.hit_unloaded != (theirs.block == "barrier")).mean() <= ties
        assert ours.hit_unloaded.sum() > 100


@pytest.mark.slow
@pytest.mark.parametrize("with_mesh", [False, True])
def test_far_from_the_edge_queries_and_ways_have_the_bits_of_a_whole_world(with_mesh):
    origin, rng = np.zeros(3, int), np.random.default_rng(5)
    streamed, whole = twins(origin, with_mesh)
    streamed.set_loaded(itertools.product(range(3), repeat=2))
    whole.fill((-16, -64, -16), (63, 63, 63), "air")
    whole.set_blocks((0, -1, 0), *streamed.get_blocks((0, -1, 0), (47, 1, 47)))
    starts, motions = rng.uniform((16, 0, 16), (32, 3, 32), (500, 3)), rng.uniform(-4, 4, (500, 3))

    def results(world):
        yield from vars(world.move_many(BODY, starts, motions)).values()
        yield from vars(world.raycast_many(starts, motions, 10)).values()
        yield from vars(world.sweep_many(starts, starts + 0.3, motions)).values()
        navigator = Navigator(world)
        paths = [navigator.find_path(*ends, max_distance=12) for ends in starts[:60].reshape(-1, 2, 3)]
        assert sum(map(bool, paths)) > 10
        yield from (path.points if path else np.zeros(0) for path in paths)
        field = navigator.flow_field((24, 0, 24), max_distance=10)
        yield from (field.points, field.distances(starts))

    for ours, theirs in zip(results(streamed), results(whole), strict=True):
        assert ours.tobytes() == theirs.tobytes()


def test_a_hit_on_the_edge_is_on_no_block():
    world = streamed_floor()
    world.fill((16, 0, 0), (16, 9, 15), "stone")  # which is not loaded
    hits = world.raycast_many((8, 1, 8), [(1, 0, 0), (0, -1, 0), (0, 1, 0)], 100)
    assert hits.hit_unloaded.tolist() == [True, False, False]
    assert (hits.cell[0].any(), hits.adjacent_cell[0].any(), hits.solid_id[0], hits.block[0]) == (False, False, 0, None)
    shapes = vc.AABB((7, 1, 7), (8, 2, 8)), vc.Sphere((7, 2, 7), 1)
    for hit in hits[0], world.raycast((8, 1, 8), (1, 0, 0), 9, mask=0), *(world.sweep(s, (9, 0, 0)) for s in shapes):
        assert (hit.distance, hit.point.x, *hit.normal) == pytest.approx((8, 16, -1, 0, 0), abs=1e-6)
        assert (hit.hit_unloaded, hit.cell, hit.adjacent_cell, hit.block, hit.solid) == (True, None, None, None, None)
    assert world.raycast((8, 1, 8), (1, 0, 0), 7.9) is None
    assert world.raycast((20, 1, 8), (-1, 0, 0), 9).distance == 0


@pytest.mark.parametrize("height", [-3e7, 0, 3e7])
def test_the_edge_has_no_top_or_bottom_and_stops_every_layer(height):
    move = streamed_floor().move(Body(mask=0), (8, height, 8), (50_000, 50_000, 0))
    assert (move.position.x, move.motion.y, move.hit_unloaded) == (pytest.approx(15.7), 50_000, True)
    assert [(contact.block, contact.solid, contact.normal) for contact in move.contacts] == [(None, None, (-1, 0, 0))]


def test_a_world_of_one_mesh_has_an_edge_too():
    world = World(streamed=True)
    world.add_mesh(strip((-50, 0), (50, 0)))
    world.set_loaded((0, 0))
    assert world.raycast((8, 2, 8), (1, -0.1, 0), 99).hit_unloaded
    assert world.raycast_many((8, 2, 8), [(1, -0.1, 0), (1, -1, 0)], 99).hit_unloaded.tolist() == [True, False]


def test_a_shape_of_any_size_overlaps_unloaded_land_only_where_it_reaches():
    world = World(streamed=True)
    world.set_loaded([(i, k) for i in range(-9, 9) for k in range(-9, 9) if np.hypot(i + 0.5, k + 0.5) < 8])
    assert [world.overlaps(vc.Sphere((0, 0, 0), radius)) for radius in (1, 110, 130, 1e7)] == [False, False, True, True]
    assert world.overlaps(vc.AABB((-110, 0, -110), (110, 1, 110)))
    assert not world.overlaps(vc.AABB((0, -1e7, 0), (16, 1e7, 128)))


def test_a_body_in_unloaded_land_does_not_move():
    world = streamed_floor()
    for x in 15.8, 30:
        move = world.move(BODY, (x, 3, 8), (-1, -1, 0))
        assert (move.position, move.hit_unloaded, move.embedded, move.hit_wall) == ((x, 3, 8), True, False, False)
    assert world.free_position(BODY, (17, 0, 8)) == pytest.approx((15.7, 0, 8))


@pytest.mark.parametrize("i", [0, 100, 10_000])
def test_a_position_that_was_rounded_into_the_edge_can_leave(i):
    world = World(streamed=True)
    world.set_loaded((i, 0))
    for direction in 1, -1:
        end = world.move(BODY, (16 * i + 8, 0, 8), (20 * direction, 0, 0)).position
        x = float(np.nextafter(np.float32(end.x), np.float32(direction * np.inf)))
        assert world.move(BODY, (x, 0, 8), (-direction, 0, 0)).position.x == pytest.approx(end.x - direction, abs=1e-6)


def test_a_player_is_stopped_at_the_edge_and_walks_on_when_land_arrives():
    world = streamed_floor()
    player, keys = Character(world, (8, 0, 8)), Input(forward=1, sprint=True, jump=True)
    for _ in range(60):
        player.tick(keys)
    assert (player.position.z, player.hit_unloaded, player.embedded) == (pytest.approx(15.7), True, False)
    player.tick()
    assert not player.hit_unloaded
    load_all(world)
    for _ in range(20):
        player.tick(keys)
    assert player.position.z > 18
    assert not player.hit_unloaded


@pytest.mark.parametrize("travel", ["walk", "fly", "swim"])
def test_paths_go_round_unloaded_land_and_through_it_once_it_has_arrived(travel):
    world = streamed_floor((0, 0), (2, 0))
    if travel == "swim":
        world.fill((0, 0, 0), (47, 3, 31), "water")
    navigator, start, goal = Navigator(world, travel=travel), (8.5, 0.1, 8.5), (40.5, 0.1, 8.5)
    assert navigator.find_path(start, goal, max_distance=60) is None
    assert navigator.snap((24, 0, 8)) is None
    partial = navigator.find_path(start, goal, max_distance=60, partial=True)
    assert 15 < partial.points[-1, 0] <= 15.7
    assert navigator.flow_field(start, max_distance=30).points[:, 0].max() <= 15.7
    world.set_loaded([(0, 1), (1, 1), (2, 1)])
    around = navigator.find_path(start, goal)
    assert around.points[:, 2].max() >= 16.3
    world.set_loaded((1, 0))
    direct = navigator.find_path(start, goal)
    assert (direct.length, direct.is_valid) == (pytest.approx(32, abs=0.6), True)
    world.set_loaded((1, 0), loaded=False)
    assert (direct.is_valid, around.is_valid) == (False, True)
    assert np.array_equal(navigator.find_path(start, goal).points, around.points)
    stay = navigator.find_path(start, start)
    world.set_loaded((0, 0), loaded=False)
    assert (stay.is_valid, navigator.find_path(start, goal)) == (False, None)


@pytest.mark.slow
@pytest.mark.parametrize("width", [0.6, 1.9])
def test_a_navigator_that_has_seen_land_come_and_go_finds_what_a_new_one_does(width):
    world, rng, profile = twins(np.zeros(3, int), True)[0], np.random.default_rng(4), MINECRAFT.replace(width=width)
    old, found = Navigator(world, profile, max_gap=2), 0
    for _ in range(25):
        world.set_loaded(rng.integers(0, 3, 2), rng.random() < 0.7)
        start, goal = rng.uniform((0, 0, 0), (48, 0, 48), (2, 3))
        fields = [each.flow_field(goal, max_distance=25) for each in (old, Navigator(world, profile, max_gap=2))]
        assert np.array_equal(fields[0].points, fields[1].points)
        assert not world.overlaps_many(fields[0].points - width / 2, fields[0].points + width / 2, mask=0).any()
        if path := old.find_path(start, goal):
            player, found = Character(world, path.points[0], profile=profile), found + 1
            for _ in range(round(path.length * 12) + 40):
                player.tick(path.steer(player))
            assert player.position == pytest.approx(path.points[-1], abs=0.3)
    assert found >= 5
