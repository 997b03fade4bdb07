"""Solids that turn, and vehicles of many parts."""

import copy
import math
import pickle

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import BODY, FAR, floor_world, quad
from voxelcollide.world import MINECRAFT, Character, Entities, Input, World, look_direction

each_kind = pytest.mark.parametrize("as_mesh", [False, True], ids=["box", "mesh"])
Y = (0, 1, 0)
CART = [
    ((-2, -0.1, -2), (0, 0, 2)),
    ((0, -0.1, -2), (2, 0, 2)),
    ((-2.1, 0, -2), (-2, 4, 2)),
    ((2, 0, -2), (2.1, 4, 2)),
    ((-2, 0, -2.1), (2, 4, -2)),
    ((-2, 0, 2), (2, 4, 2.1)),
    ((-2, 4, -2), (2, 4.1, 2)),
]


def add(world, low, high, as_mesh, position=(0, 0, 0), **options):
    box = vc.AABB(low, high)
    return (
        world.add_shape(box, position, **options)
        if not as_mesh
        else world.add_mesh(box.to_triangles(), position, **options)
    )


def settled(world, position, **options):
    player = Character(world, position, **options)
    player.tick()
    player.tick()
    return player


def cart_ride(parts, height, velocity, degrees):
    """The rider's path in the cart's own coordinates. Each part has its origin at its own centre."""
    world, boxes = World(), [vc.AABB(*part) for part in CART]
    if parts == "one mesh":
        solids = [(world.add_mesh(np.concatenate([box.to_triangles() for box in boxes])), np.zeros(3))]
    else:
        halves = [(-box.half_extents, box.half_extents, parts == "meshes", box.center) for box in boxes]
        solids = [(add(world, *half), np.array(half[3])) for half in halves]
    player = settled(world, (0.3, 0, 0.2), profile=MINECRAFT.replace(height=height, width=min(height, 0.6)))
    path = []
    for tick in range(1, 61):
        turn, place = vc.rotation_matrix(Y, degrees * tick), np.multiply(velocity, tick)
        for solid, origin in solids:
            world.place_solid(solid, position=place + turn @ origin, rotation=turn)
        player.tick(Input(forward=1, yaw=130 if tick < 40 else 300, jump=20 < tick < 30))
        assert not player.crushed
        path.append(turn.T @ (player.position - place))
    return np.array(path)


@pytest.mark.slow
@pytest.mark.parametrize("height", [0.25, 0.9, 2])
@pytest.mark.parametrize("speed", [0.01, 0.2, 1.5, 4])
@pytest.mark.parametrize("degrees", [0, 3])
def test_a_vehicle_of_many_solids_is_as_one_mesh(height, speed, degrees):
    velocity = np.array([0.8, 0.02, 0.6]) * speed
    one, meshes, boxes = (cart_ride(parts, height, velocity, degrees) for parts in ("one mesh", "meshes", "boxes"))
    assert meshes == pytest.approx(one, abs=1e-4)
    assert boxes == pytest.approx(one, abs=1e-4)
    assert np.abs(one[:, ::2]).max() < 2
    assert -1e-6 < one[:, 1].min() <= one[:, 1].max() < 4


@each_kind
@pytest.mark.parametrize("speed", [0.05, 0.9, 4])
def test_a_lift_of_many_tiles_carries(as_mesh, speed):
    world = World()
    tiles = [
        add(world, (0, -0.1, 0), (0.2, 0, 0.2), as_mesh, (x / 5, 0, z / 5)) for x in range(-3, 3) for z in range(-3, 3)
    ]
    player = settled(world, (0.05, 0, 0.05))
    for _ in range(5):
        for tile in tiles:
            world.move_solid(tile, (0, speed, 0))
        player.tick()
    assert player.position == pytest.approx((0.05, 5 * speed, 0.05), abs=1e-6)
    assert player.ground_velocity == pytest.approx((0, speed, 0))


def test_how_often_a_solid_was_moved_makes_no_difference():
    states = []
    for detours in [], [(0, 9, 0), (-5, 0, 2)]:
        world = World()
        lift = add(world, (-1, -1, -1), (1, 0, 1), as_mesh=False)
        player = settled(world, (0, 0, 0))
        for position in *detours, (0.5, 0.25, 0):
            world.place_solid(lift, position=position)
        player.tick()
        states.append(player.state)
    assert states[0] == states[1]
    assert states[0].position == (0.5, 0.25, 0)


@each_kind
@pytest.mark.parametrize("shift", [0, FAR])
@pytest.mark.parametrize("degrees", [-10, 1, 45])
def test_a_turntable_carries(as_mesh, shift, degrees):
    world, center = World(), vc.Vec3(shift, 0, shift)
    table = add(world, (-4, -1, -4), (4, 0, 4), as_mesh, center)
    player, yaw = settled(world, center + (0, 0, 3)), 0.0
    for tick in range(1, 21):
        world.place_solid(table, rotation=vc.rotation_matrix(Y, degrees * tick))
        player.tick()
        yaw += player.ground_turn
        assert player.on_ground
    angle = math.radians(20 * degrees)
    assert player.position - center == pytest.approx((3 * math.sin(angle), 0, 3 * math.cos(angle)), abs=1e-5)
    assert look_direction(yaw, 0) * 3 == pytest.approx(player.position - center, abs=1e-5), "it still faces outward"
    player.tick()
    assert (player.ground_turn, player.ground_velocity) == (0, (0, 0, 0))


@each_kind
def test_a_seesaw_keeps_its_rider_grounded(as_mesh):
    world = World()
    plank = add(world, (-5, -0.2, -1), (5, 0, 1), as_mesh)
    player = settled(world, (3.5, 0, 0))
    for tick in range(1, 81):
        turn = vc.rotation_matrix((0, 0, 1), 30 * math.sin(tick * math.pi / 20))
        world.place_solid(plank, rotation=turn)
        player.tick()
        assert player.on_ground
        assert player.ground_normal == pytest.approx(turn[:, 1], abs=1e-6)
    assert player.position == pytest.approx((3.5, 0, 0), abs=0.1)


@each_kind
@pytest.mark.parametrize("radius", [1, 3, 5])
def test_a_thin_arm_pushes_and_never_passes(as_mesh, radius):
    world = floor_world()
    arm = add(world, (0, 0.9, -0.005), (30, 1, 0.005), as_mesh)
    player = settled(world, (radius, 0, -0.5))
    for tick in range(1, 19):
        world.place_solid(arm, rotation=vc.rotation_matrix(Y, 10 * tick))
        player.tick()
        assert (arm.rotation.T @ player.position)[2] < -0.3, "it is ahead of the arm"
        assert not player.crushed
    assert player.position.x < 0


@each_kind
@pytest.mark.parametrize("speed", [0.1, 0.8, 1, 4])
def test_a_lift_crushes_its_rider_under_a_ceiling_and_holds_it(as_mesh, speed):
    world = World()
    world.add_mesh(quad((-40, 2.5, -40), (40, 2.5, -40), (40, 2.5, 40), (-40, 2.5, 40)))
    lift = add(world, (-20, -1, -20), (20, 0, 20), as_mesh)
    player = settled(world, (0, 0, 0))
    for _ in range(40):
        world.place_solid(lift, position=(0, min(lift.position.y + speed, 2.25), 0))
        player.tick(Input(forward=1))
    assert (player.crushed, player.pose) == (True, "crawling")
    assert player.position.y == pytest.approx(1.9, abs=0.01)
    for _ in range(30):
        world.move_solid(lift, (0, -0.1, 0))
        player.tick()
    assert (player.crushed, player.pose, player.ground_solid) == (False, "standing", lift)


@each_kind
def test_a_piston_that_closes_in_one_tick_crushes(as_mesh):
    world = floor_world()
    world.fill((1, 0, -9), (1, 5, 9), "stone")
    piston = add(world, (-3, 0, -8), (-1, 5, 8), as_mesh)
    player = settled(world, (0, 0, 0))
    world.move_solid(piston, (2, 0, 0))
    player.tick()
    assert player.crushed
    assert player.position == pytest.approx((0.7, 0, 0), abs=0.01)


def test_a_pusher_takes_a_player_up_a_step():
    world = floor_world()
    world.fill((1, 0, -2), (9, 0, 2), "oak_slab")
    pusher = add(world, (-1, 0, -2), (-0.5, 3, 2), as_mesh=False)
    player = settled(world, (0, 0, 0))
    for _ in range(10):
        world.move_solid(pusher, (0.3, 0, 0))
        player.tick()
        assert not player.crushed
    assert player.position == pytest.approx((2.8, 0.5, 0))


def test_setting_the_position_keeps_the_ride():
    world = World()
    lift = add(world, (-1, -1, -1), (1, 0, 1), as_mesh=False)
    entities = Entities(world)
    walker, player = entities.create((0, 0, 0), profile=MINECRAFT), Character(world, (0, 0, 0))
    for _ in range(50):
        world.move_solid(lift, (0.25, 0, 0))
        player.position = player.position
        entities.set_positions(walker, entities.get_positions(walker))
        player.tick()
        entities.step()
    assert player.position == entities.get(walker).position == (12.5, 0, 0)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
def test_a_copy_made_between_the_move_and_the_tick_rides_too(duplicate):
    world = World()
    lift = add(world, (-1, -1, -1), (1, 0, 1), as_mesh=True, material="ice")
    entities = Entities(world)
    walker, player = entities.create((0, 0, 0), profile=MINECRAFT), Character(world, (0, 0, 0))
    world.move_solid(lift, (3, 1, 0))
    entities, player = duplicate((entities, player))
    player.tick()
    entities.step()
    assert player.position == entities.get(walker).position == (3, 1, 0)


def test_a_state_from_another_world_rides_no_solid_that_never_moved():
    first, second = World(), floor_world()
    add(first, (0, -1, 0), (1, 0, 1), as_mesh=False)
    add(second, (0, -1, 0), (1, 0, 1), as_mesh=False, position=(0, 0, 50))
    second.move_solid(add(second, (0, 9, 0), (1, 10, 1), as_mesh=False), (1, 0, 0))
    player = Character(second, (9, 9, 9))
    player.state = settled(first, (0.5, 0, 0.5)).state
    player.tick()
    assert player.position == (0.5, 0, 0.5)


@each_kind
@pytest.mark.parametrize("speed", [0.1, 0.4])
def test_a_bare_move_leaves_a_solid_that_has_moved_into_it(as_mesh, speed):
    world, position = World(), (0, 0, 0)
    lift = add(world, (-3, -1, -3), (3, 0, 3), as_mesh)
    for _ in range(10):
        world.move_solid(lift, (0, speed, 0))
        position = world.move(BODY, position, (0, -0.08, 0)).position
    assert position == pytest.approx((0, 10 * speed, 0))


def test_a_bare_move_leaves_it_by_the_shortest_way_that_is_open():
    world = floor_world()
    world.add_mesh(quad((0.3, 0, -9), (0.3, 9, -9), (0.3, 9, 9), (0.3, 0, 9)))
    world.move_solid(add(world, (-3, 0, -1), (-1, 3, 5), as_mesh=False), (1, 0, 0))
    assert world.move(BODY, (0, 0, 0), (0, 0, 0)).position == pytest.approx((0, 0, -1.3))
