"""Materials on solids, conveyors and layers. A solid of a material must feel like blocks of it."""

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import BODY, floor_world, height_field, strip, wall
from voxelcollide.world import MINECRAFT, BlockType, Character, Input, World

each_kind = pytest.mark.parametrize("kind", ["box", "mesh", "turned box"])
ONE_WAY = BlockType("grating", one_way=True)


def add_slab(world, kind, top, depth=1, **options):
    box = vc.AABB((-40, top - depth, -40), (40, top, 40))
    if kind == "mesh":
        return world.add_mesh(box.to_triangles(), **options)
    return world.add_box(box, rotation=vc.rotation_matrix((0, 1, 0), 30 * (kind != "box")), **options)


def path(world, start, keys, ticks, profile=MINECRAFT):
    player, places = Character(world, start, profile=profile), []
    for _ in range(ticks):
        player.tick(keys)
        places.append(player.position)
    return np.array(places)


@each_kind
@pytest.mark.parametrize("material", ["ice", "slime_block", "blue_ice", "stone"])
@pytest.mark.parametrize("keys", [Input(forward=1), Input(forward=1, sprint=True, jump=True)], ids=["walk", "leap"])
def test_a_solid_feels_like_blocks_of_its_material(kind, material, keys):
    world = World()
    assert add_slab(world, kind, 0, material=material).material == world.block_type(material)
    expected = path(floor_world(material), (0.5, 2, 0.5), keys, 40)
    assert path(world, (0.5, 2, 0.5), keys, 40) == pytest.approx(expected, abs=1e-4)


@each_kind
def test_speed_and_jump_factors(kind):
    blocks, world = World(), World()
    mud = blocks.define_block("mud", speed_factor=0.5, jump_factor=0.7)
    blocks.fill((-9, -1, -9), (9, -1, 9), mud)
    add_slab(world, kind, 0, material=mud)
    for keys in Input(forward=1), Input(jump=True):
        steps = [np.diff(path(each, (0.5, 0, 0.5), keys, 25)[-12:], axis=0) for each in (world, blocks)]
        assert steps[0] == pytest.approx(steps[1], abs=1e-4)


@pytest.mark.parametrize(("material", "top"), [("ladder", 4), (None, 0)])
def test_a_climbable_wall_is_climbed_and_its_top_is_walked_on(material, top):
    world = floor_world()
    world.add_mesh(strip((1, 0), (1.2, 4), (9, 4)), material=material)
    places = path(world, (0, 0, 0), Input(forward=1, yaw=-90), 65)
    assert places[-1, 1] == pytest.approx(top, abs=1e-3)
    if material:
        assert np.median(np.diff(places[10:30, 1])) == pytest.approx(0.1176, abs=0.01)
        assert path(world, (5, 4, 0), Input(jump=True), 20)[:, 1].max() == pytest.approx(5.2522, abs=1e-3)


def test_a_sticky_wall_slows_a_fall():
    world = World()
    world.add_mesh(wall((0.31, -5), (0.31, 5), bottom=-50), material="honey_block")
    assert np.diff(path(world, (0, 0, 0), Input(), 30)[-2:, 1]) == pytest.approx(-0.13 * 0.98)


@each_kind
def test_a_one_way_solid_holds_only_from_above(kind):
    world = floor_world()
    add_slab(world, kind, 1, depth=0.25, material=ONE_WAY)
    assert path(world, (0, 0, 0), Input(forward=1), 10)[-1] == pytest.approx(
        path(floor_world(), (0, 0, 0), Input(forward=1), 10)[-1]
    )
    player = Character(world, (0, 0, 0))
    for tick in range(30):
        player.tick(Input(jump=tick == 2))
    assert (player.position.y, player.on_ground) == (1, True)
    for _ in range(30):
        player.tick(Input(sneak=True))
    assert player.position.y == 0


def test_one_way_hills_are_walked_like_solid_ones():
    hills = height_field(np.random.default_rng(0).uniform(0, 0.6, (12, 12)))
    paths = []
    for material in None, ONE_WAY:
        world = World()
        world.add_mesh(hills, material=material)
        paths.append(path(world, (1, 1, 1), Input(forward=1, yaw=-40), 50))
    assert paths[1] == pytest.approx(paths[0], abs=1e-3)


def test_a_rising_one_way_solid_catches_a_falling_player():
    world = World()
    lift, player = add_slab(world, "mesh", -3, material=ONE_WAY), Character(world, (0, 0, 0))
    for _ in range(10):
        world.move_solid(lift, (0, 0.7, 0))
        player.tick()
    assert player.position.y == pytest.approx(4)


@pytest.mark.parametrize("kind", ["box", "mesh", "turned box", "blocks"])
@pytest.mark.parametrize(("start", "direction", "distance"), [(3, -1, 2), (-3, 1, None), (0.9, 1, None)])
def test_rays_agree_with_sweeps_about_one_way_surfaces(kind, start, direction, distance):
    world, point = World(), (0.5, start, 0.5)
    world.fill((0, 0, 0), (0, 0, 0), "scaffolding") if kind == "blocks" else add_slab(world, kind, 1, material=ONE_WAY)
    hits = world.raycast(point, (0, direction, 0), 9), world.sweep(vc.AABB(point, point), (0, 9 * direction, 0))
    assert [hit and round(hit.distance, 5) for hit in hits] == [distance, distance]
    assert world.raycast(point, (0, direction, 0), 9, passable=True) is not None


@pytest.mark.parametrize("rate", [20, 60])
def test_a_conveyor_carries_and_turns_with_its_solid(rate):
    world = World()
    belt = world.define_block("belt", surface_velocity=(0.1, 0, 0))
    world.fill((-5, -1, -5), (5, -1, 5), "belt")
    world.add_box(vc.AABB((-5, 9, -5), (5, 10, 5)), material=belt, rotation=vc.rotation_matrix((0, 1, 0), 90))
    for height, way in (0, vc.Vec3(2, 0, 0)), (10, vc.Vec3(0, 0, -2)):
        player = Character(world, (0, height, 0), profile=MINECRAFT.at_rate(rate))
        while not player.on_ground:
            player.tick()
        for _ in range(rate):
            player.position = player.position
            player.tick()
        assert player.position == pytest.approx(way + (0, height, 0))
        assert player.ground_velocity == pytest.approx(way / rate)


def test_masks_choose_among_layers():
    world = floor_world()
    world.define_block("mist", liquid="water", layer=4)
    world.define_block("gate", layer=2)
    world.fill((-2, 0, -2), (2, 2, 2), "mist")
    world.fill((3, 0, -2), (3, 2, 2), "gate")
    screen = world.add_box(vc.AABB((6, 0, -2), (7, 3, 2)), layer=8)
    start, box = (0, 0, 0), BODY.aabb((0, 0, 0))
    for mask, reach in (15, 2.7), (9, 5.7), (1, 10):
        assert world.move(BODY.replace(mask=mask), start, (10, -1, 0)).position == pytest.approx((reach, 0, 0))
        assert world.move_many(BODY.replace(mask=mask), [start], (10, -1, 0)).position[0, 0] == pytest.approx(reach)
        assert min(world.sweep_many([box.min], [box.max], (10, 0, 0), mask=mask).distance[0], 10) == pytest.approx(
            reach
        )
        assert min(world.raycast_many((0.3, 1, 0), (1, 0, 0), 20, mask=mask).distance[0], 10) == pytest.approx(reach)
        player = Character(world, start, profile=MINECRAFT.replace(mask=mask))
        player.tick()
        assert player.in_water == (mask == 15)
    assert world.raycast((5, 1, 0), (1, 0, 0), 9, mask=7) is world.sweep(box, (9, 0, 0), mask=5) is None
    assert [world.overlaps(screen.bounds, mask=mask) for mask in (7, 8)] == [False, True]
    assert world.free_position(BODY.replace(mask=1), (3.5, 0, 0)) == (3.5, 0, 0)
    ghost = Character(world, (5, 0, 0), profile=MINECRAFT.replace(mask=1))
    world.move_solid(screen, (-1.5, 0, 0))
    ghost.tick()
    assert ghost.position == (5, 0, 0)


def test_exclude_takes_one_solid_or_several():
    world = World()
    near, far = (world.add_box(vc.AABB((x, -1, -1), (x + 1, 3, 1))) for x in (2, 5))
    box = BODY.aabb((0, 0, 0))
    for exclude, reach, first in (None, 1.7, near), (near, 4.7, far), ({near, far}, 9, None):
        assert world.move(BODY, (0, 0, 0), (9, 0, 0), exclude=exclude).position.x == pytest.approx(reach)
        assert world.move_many(BODY, [(0, 0, 0)], (9, 0, 0), exclude=exclude).position[0, 0] == pytest.approx(reach)
        hits = [
            world.raycast((0, 0, 0), (1, 0, 0), 9, exclude=exclude),
            world.raycast_many((0, 0, 0), (1, 0, 0), 9, exclude=exclude)[0],
            world.sweep(box, (9, 0, 0), exclude=exclude),
            world.sweep_many([box.min], [box.max], (9, 0, 0), exclude=exclude)[0],
        ]
        assert [hit and hit.solid for hit in hits] == [first] * 4
        is_there = first is near
        assert world.overlaps(near.bounds, exclude=exclude) == is_there
        assert world.overlaps_many([near.bounds.min], [near.bounds.max], exclude=exclude)[0] == is_there
