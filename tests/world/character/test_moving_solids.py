"""Solids that carry, push and crush a character."""

import pytest

import voxelcollide as vc
from tests.support.scenes import floor_world, strip
from voxelcollide.world import Character, World

each_kind = pytest.mark.parametrize("as_mesh", [False, True], ids=["box", "mesh"])


def add(world, low, high, as_mesh):
    box = vc.AABB(low, high)
    return world.add_mesh(box.to_triangles()) if as_mesh else world.add_box(box)


def run(player, solid, offset, ticks):
    for _ in range(ticks):
        player.world.move_solid(solid, offset)
        player.tick()


@each_kind
@pytest.mark.parametrize("offset", [(0.1, 0, 0), (0, 0.3, 0), (0, -0.5, 0), (-2, 1, 3)], ids=str)
def test_rides_from_the_first_tick(as_mesh, offset):
    world = World()
    platform = add(world, (-1, -0.2, -1), (1, 0, 1), as_mesh)
    player = Character(world, (0, 0, 0))
    run(player, platform, offset, 20)
    assert player.position == pytest.approx(platform.position, abs=1e-6)
    assert (player.on_ground, player.crushed) == (True, False)


@each_kind
@pytest.mark.parametrize("speed", [0.01, 0.3, 3])
def test_a_thin_wall_pushes_and_never_passes(as_mesh, speed):
    world = floor_world()
    pusher = add(world, (-0.36, 0, -2), (-0.35, 3, 2), as_mesh)
    player = Character(world, (0, 0, 0))
    run(player, pusher, (speed, 0, 0), 10)
    assert player.position == pytest.approx((10 * speed - 0.05, 0, 0), abs=1e-6)
    assert not player.crushed


@each_kind
def test_is_crushed_against_a_wall_and_not_pushed_into_it(as_mesh):
    world = floor_world()
    world.fill((1, 0, -2), (1, 3, 2), "stone")
    pusher = add(world, (-3, 0, -2), (-1, 3, 2), as_mesh)
    player = Character(world, (0, 0, 0))
    run(player, pusher, (0.1, 0, 0), 13)
    assert not player.crushed
    run(player, pusher, (0.1, 0, 0), 3)
    assert player.crushed
    assert player.position == pytest.approx((0.7, 0, 0))
    run(player, pusher, (-0.5, 0, 0), 2)
    assert not player.crushed


@each_kind
def test_ducks_under_a_sinking_ceiling_before_it_is_crushed(as_mesh):
    world = floor_world()
    press = add(world, (-2, 2.05, -2), (2, 5, 2), as_mesh)
    player, seen = Character(world, (0, 0, 0)), []
    for ticks in 2, 3, 9, 2:
        run(player, press, (0, -0.1, 0), ticks)
        seen.append((player.pose, player.crushed, player.position.y))
    assert seen == [("standing", False, 0), ("crouching", False, 0), ("crawling", False, 0), ("crawling", True, 0)]


def test_a_solid_from_afar_pushes_by_the_shortest_way():
    world = floor_world()
    player = Character(world, (0, 0, 0))
    run(player, add(world, (-53, 0, -2), (-50, 3, 2), as_mesh=False), (50, 0, 0), 1)
    assert player.position == pytest.approx((0.3, 0, 0))


def test_rolling_back_the_solid_and_the_player_replays_exactly():
    world = World()
    platform = add(world, (-1, -1, -1), (1, 0, 1), as_mesh=False)
    player = Character(world, (0, 0, 0))
    start = player.state
    run(player, platform, (0.125, 0.25, 0), 8)
    end = player.state
    world.move_solid(platform, (-1, -2, 0))
    player.state = start
    run(player, platform, (0.125, 0.25, 0), 8)
    assert player.state == end


@each_kind
@pytest.mark.parametrize("offset", [(0.01, 0, 0.2), (0.01, 1, 0)], ids=str)
def test_a_wall_that_brushes_past_pushes_only_outward(as_mesh, offset):
    world = floor_world()
    pusher = add(world, (-1, -30, -30), (-0.3, 30, 30), as_mesh)
    player = Character(world, (0, 0, 0))
    run(player, pusher, offset, 20)
    assert player.position == pytest.approx((0.2, 0, 0), abs=1e-6)


def test_a_ramp_slides_under_the_player():
    world = floor_world()
    ramp = world.add_mesh(strip((-11, 2), (-1, 0)))
    player = Character(world, (0, 0, 0))
    run(player, ramp, (0.5, 0, 0), 2)
    assert player.position == pytest.approx((0, 0.06, 0), abs=1e-4)


def test_rides_a_platform_inside_a_level_of_many_meshes():
    world = World()
    for size in range(20, 26):
        add(world, (-size,) * 3, (size,) * 3, as_mesh=True)
    platform = add(world, (-1, -1, -1), (1, 0, 1), as_mesh=False)
    player = Character(world, (0, 0, 0))
    run(player, platform, (0.1, -0.3, 0), 5)
    assert player.position == pytest.approx(platform.position)
    assert (player.ground_solid, player.ground_cell) == (platform, None)
