"""Minecarts."""

import itertools

import numpy as np
import pytest

from tests.support.kinds import ON_RAIL, RATES, circuit, is_asleep, launched, lay, run
from tests.support.scenes import CUBE, FAR, floor_world, strip
from tests.support.ships import TURNS
from voxelcollide import AABB, rotation_matrix
from voxelcollide.world import Entities, World, look_direction


def line(length=40, **options):
    world = World()
    world.fill((-length, -1, -9), (length, -1, 9), "stone")
    lay(world, (-length, 0, 0), (length, 0, 0), "east_west", **options)
    return world


def cart_on(world, x=0.5, speed=0.0, rate=20, **components):
    return launched(world, "minecart", (x, ON_RAIL, 0.5), (speed, 0, 0), rate, **components)


def test_figures_from_the_recordings():
    """From Schem-at/Nucleation."""
    assert run(cart_on(line(), 2.5, 0.35), 1, 4)[-1, 0] == pytest.approx(10.916030584731546, abs=1e-9)
    entities = cart_on(line(), 2.5, 0.3)
    entities.create_many([(8.5, ON_RAIL, 0.5), (9.48, ON_RAIL, 0.5)], kind="minecart")
    ends = run(entities, entities.ids, 4)[-1, :, 0]
    assert ends == pytest.approx([7.4477208389078395, 9.8149736761687, 12.531996677341516], abs=1e-9)


@pytest.mark.parametrize("rate", RATES)
def test_it_coasts_to_sleep(rate):
    entities = cart_on(line(), speed=0.3, rate=rate)
    assert run(entities, 1, 16)[-1] == pytest.approx((0.5 + 0.3 / 0.04, ON_RAIL, 0.5), abs=1e-3)
    assert is_asleep(entities, 1)
    status = entities.get_status(1)
    assert (status.on_rail, status.on_ground, status.ground_cell) == (True, True, (7, 0, 0))


@pytest.mark.parametrize("rate", RATES)
def test_with_a_rider_it_rolls_far_and_its_keys_set_it_going(rate):
    entities = cart_on(line(), speed=0.2, rate=rate)
    entities.attach(entities.create((0, 0, 0), kind="player"), 1)
    end = run(entities, [1, 2], 5)[-1]
    assert end[0, 0] - 0.5 == pytest.approx(0.75 * 0.2 * (1 - 0.997**100) / 0.003, rel=2e-3)
    assert end[1] - end[0] == pytest.approx((0, 0.1875 - 0.6, 0))
    entities.set_velocities(1, (0, 0, 0))
    run(entities, 1, 1)
    entities.set_inputs(1, forward=1, yaw=90)
    run(entities, 1, 10)
    assert entities.get(1).velocity.x * rate / 20 == pytest.approx(-0.1, abs=2e-3)


@pytest.mark.parametrize("rate", RATES)
def test_powered_rails_launch_boost_and_brake(rate):
    world = line(block="powered_rail", powered="false")
    world.set_block((-1, 0, 0), "stone")
    entities = cart_on(world, rate=rate)
    assert run(entities, 1, 1)[-1, 0] == 0.5
    lay(world, (0, 0, 0), (19, 0, 0), "east_west", "powered_rail", powered="true")
    places = run(entities, 1, 6)[:, 0]
    assert np.diff(places).max() * rate == pytest.approx(8)
    assert 20 < places[-1] < 21.5
    assert is_asleep(entities, 1)


def hill(uphill, height=4):
    """A slope that starts at the origin, with level track at both ends."""
    world, (dx, dz) = floor_world(), uphill
    level = "east_west" if dx else "north_south"
    name = {(1, 0): "east", (-1, 0): "west", (0, 1): "south", (0, -1): "north"}[uphill]
    for step in range(-30, 30):
        cell = step * dx, min(max(step, 0), height), step * dz
        world.fill((cell[0], -1, cell[2]), cell, "stone")
        lay(world, cell, cell, f"ascending_{name}" if 0 <= step < height else level)
    return world


@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("speed", [0.25, 1.5])
def test_slopes_are_alike_in_all_four_directions(speed, rate):
    courses = []
    for dx, dz in (1, 0), (-1, 0), (0, 1), (0, -1):
        start, heading = np.array([0.5, ON_RAIL, 0.5]), np.array([dx, 0, dz])
        places = run(launched(hill((dx, dz)), "minecart", start - heading, heading * speed, rate), 1, 8)
        onward = (places - start) @ heading
        assert places[:, 1] - ON_RAIL == pytest.approx(np.clip(onward + 0.5, 0, 4))
        courses.append(onward)
    assert np.ptp(courses, axis=0).max() < 1e-9
    assert courses[0][-1] > 10 if speed > 1 else courses[0][-1] < -1 < 0 < courses[0].max()


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("way", [1, -1])
def test_it_laps_a_circuit_and_faces_its_way(way, rate):
    entities = launched(circuit(floor_world()), "minecart", (6.5, ON_RAIL, 6.5), (way * 0.2, 0, 0), rate)
    angles = []
    for _ in range(20 * rate):
        entities.step()
        cart = entities.get(1)
        assert entities.get_status(1).on_rail
        angles.append(np.arctan2(cart.position.z - 3.5, cart.position.x - 6.5))
        if 2.5 < cart.position.z < 4.5:
            assert cart.yaw in (0, 180, -180)
        assert min(cart.yaw % 45, -cart.yaw % 45) < 0.01
        assert look_direction(cart.yaw, 0).dot(cart.velocity) > 0
    assert -way * (np.unwrap(angles)[-1] - angles[0]) / (2 * np.pi) == pytest.approx(4.6, abs=0.25)


@pytest.mark.parametrize("turn", ["unturned", "a quarter", "yawed", "tilted"])
def test_on_a_ship_it_laps_as_on_land(turn):
    blocks, world = circuit(floor_world(reach=14)), World()
    blocks.fill((1, 0, 1), (11, 1, 5), "stone")
    ship = world.add_blocks(blocks, (3, 4, 5), rotation=TURNS[turn])
    ashore = run(launched(blocks, "minecart", (6.5, ON_RAIL, 6.5), (0.21, 0, 0)), 1, 6)
    entities = launched(world, "minecart", ship.to_world((6.5, ON_RAIL, 6.5)), ship.rotation @ (0.21, 0, 0))
    for expected in ashore:
        world.place_solid(
            ship, position=ship.position + (1, 0.2, 0), rotation=rotation_matrix((0, 1, 0), 1) @ ship.rotation
        )
        entities.step()
        assert ship.to_local(entities.get(1).position) == pytest.approx(expected, abs=1e-6)
    assert ashore[:, 1].max() > 1


def test_off_the_end_of_a_ship_it_keeps_that_velocity():
    blocks, world = World(), World()
    lay(blocks, (0, 0, 0), (3, 0, 0), "east_west")
    ship = world.add_blocks(blocks, (0, 0, 0))
    entities = cart_on(world, speed=0.4)
    for _ in range(30):
        world.move_solid(ship, (0, 0, 0.5))
        entities.step()
    assert entities.get(1).position.z == pytest.approx(15.5)
    assert entities.get(1).position.y < -3


def test_it_jumps_a_gap_and_takes_the_rails_beyond():
    world = line()
    world.fill((-9, 2, 0), (0, 2, 0), "stone")
    lay(world, (-9, 3, 0), (0, 3, 0), "east_west")
    entities = launched(world, "minecart", (0.5, 3 + ON_RAIL, 0.5), (0.4, 0, 0))
    states = [entities.step() or entities.get_status(1) for _ in range(40)]
    assert [is_on for is_on, _ in itertools.groupby(each.on_rail for each in states)] == [True, False, True]
    assert sum(each.landed_fall for each in states) == pytest.approx(3, abs=0.1)


def test_a_floor_keeps_it_from_the_rail_below():
    world = line()
    world.set_block((0, 1, 0), "stone_slab")
    assert run(launched(world, "minecart", (0.5, 3, 0.5)), 1, 2)[-1, 1] == 1.5


@pytest.mark.parametrize("shape", ["east_west", "north_west", "south_west", "ascending_west", "ascending_east"])
@pytest.mark.parametrize("speed", [0.1, 0.33, 2])
def test_no_rail_leads_it_through_a_wall(shape, speed):
    world, height = floor_world(), int(shape == "ascending_west")
    world.fill((-6, 0, -2), (3, 4, 2), "stone")
    world.fill((-5, height, 0), (0, 2, 0), "air")
    lay(world, (-5, height, 0), (-1, height, 0), "east_west", "powered_rail", powered="true")
    lay(world, (0, 0, 0), (0, 0, 0), shape)
    places = run(launched(world, "minecart", (-1.5, height + ON_RAIL, 0.5), (speed, 0, 0)), 1, 10)
    assert places[:, 0].max() > 0
    assert all(not world.block_type(world.get_block(np.floor(place + (0, 0.35, 0)))).is_solid for place in places)


@pytest.mark.parametrize("rate", RATES)
def test_carts_never_pass_each_other(rate):
    entities = cart_on(line(), -8.5, 0.4, rate)
    entities.create_many([(x + 0.5, ON_RAIL, 0.5) for x in (0, 1, 2, 9)], kind="minecart")
    entities.set_velocities(5, (-8 / rate, 0, 0))
    places = run(entities, entities.ids, 30)[:, :, 0]
    assert np.diff(places).min() > 0.98 - 1e-6
    assert np.diff(places[-1]).min() > 1.17
    assert is_asleep(entities, entities.ids)


def test_layers_and_frozen_carts():
    for other, passes in ({"layer": 2, "mask": 2}, True), ({"frozen": True}, False):
        entities = cart_on(line(), speed=0.4)
        entities.create((4.5, ON_RAIL, 0.5), kind="minecart", **other)
        moving, still = run(entities, [1, 2], 5)[-1, :, 0]
        assert (moving > 4.5, still) == (passes, 4.5)


def test_one_that_rests_on_another_falls_when_that_goes():
    entities = Entities(floor_world())
    low, high = entities.create_many([(0, 0, 0), (0, 2, 0)], kind="minecart")
    assert run(entities, high, 2)[-1, 1] == pytest.approx(0.7)
    entities.destroy(low)
    assert run(entities, high, 2)[-1, 1] == pytest.approx(0)


@pytest.mark.parametrize("is_woken", [False, True])
def test_one_that_drops_onto_a_rail_pushes_a_sleeper_there(is_woken):
    entities = cart_on(line())
    run(entities, 1, 1)
    entities.create((1.6, 1.99, 0.5), kind="minecart")
    if is_woken:
        entities.set_velocities(1, (0, 0, 0))
    entities.step()
    assert entities.get_velocities([1, 2])[:, 0] == pytest.approx([-0.05 / 1.1, 0.05 / 1.1])


def test_water_halves_its_top_speed():
    world = line(block="powered_rail", powered="true", waterlogged="true")
    assert np.diff(run(cart_on(world, speed=1), 1, 3)[:, 0]) == pytest.approx(0.2)


@pytest.mark.parametrize("speed", [0.05, 0.4, 1])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_piston_pushes_it_along_the_track_off_it_or_up(axis, speed):
    world, way = line(), np.eye(3)[axis]
    entities = cart_on(world)
    run(entities, 1, 0.3)
    piston = world.add_box(AABB((-1, -0.5, -1), (1, 0.5, 1)), 0.5 - 2 * way)
    for _ in range(round(6 / speed)):
        world.move_solid(piston, way * speed)
        entities.step()
    assert entities.get(1).position[axis] == pytest.approx(5 if axis == 1 else 5.99, abs=1e-5)
    assert entities.get_status(1).on_rail == (axis == 0)


def bend():
    world = floor_world()
    lay(world, (-9, 0, 0), (-1, 0, 0), "east_west")
    lay(world, (0, 0, 0), (0, 0, 0), "south_west")
    lay(world, (0, 0, 1), (0, 0, 30), "north_south")
    return world


@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("speed", [0.25, 0.33, 0.4, 0.8])
def test_a_thin_gate_a_cart_or_a_ceiling_stops_it_where_the_line_bends(speed, rate):
    gated, roofed = bend(), hill((1, 0))
    gated.add_box(AABB((-1, 0, 1), (2, 2, 1.01)))
    assert run(cart_on(gated, -1.5, speed, rate), 1, 5)[:, 2].max() < 1
    entities = cart_on(bend(), -1.5, speed, rate)
    entities.create((0.5, ON_RAIL, 1.5), kind="minecart", frozen=True)
    assert run(entities, 1, 5)[:, 2].max() < 1
    roofed.add_mesh(strip((-9, 2.2), (9, 2.2)))
    assert 1 < run(cart_on(roofed, -0.5, 2, rate), 1, 5)[:, 1].max() < 2.2


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("way", [1, -1])
def test_a_tunnel_of_its_own_width_lets_it_through(way, rate):
    world = circuit(World())
    cells = {tuple(cell) for cell in world.occupied_cells().tolist() if world.block_type(world.get_block(cell)).rail}
    for x, y, z in itertools.product(range(-1, 14), range(-1, 3), range(-1, 8)):
        if not {(x, y, z), (x, y - 1, z)} & cells:
            world.set_block((x, y, z), "stone")
    places = run(launched(world, "minecart", (6.5, ON_RAIL, 6.5), (way * 0.2, 0, 0), rate), 1, 20)
    assert abs(np.ptp(np.unwrap(np.arctan2(places[:, 2] - 3.5, places[:, 0] - 6.5)))) > 2 * 2 * np.pi


def test_a_rider_leaves_at_the_speed_that_it_had():
    entities = cart_on(line(), speed=2)
    entities.attach(entities.create((0, 0, 0), kind="player"), 1)
    entities.step()
    entities.detach(2)
    assert entities.get(2).velocity == pytest.approx((0.4, 0, 0))


@pytest.mark.parametrize(("friction", "kept"), [(0, 1), (1, 0.92)])
def test_its_friction_acts_on_rails_too(friction, kept):
    entities = cart_on(line(), speed=0.3, friction=friction)
    entities.step()
    assert entities.get(1).velocity.x == pytest.approx(0.3 * kept)


def test_own_blocks_are_rails_and_own_entities_are_carts_even_far_out():
    world = World()
    world.define_block("beam", rail="north_south")
    world.fill((FAR, 9, FAR), (FAR, 9, FAR + 20), "beam")
    entities = Entities(world)
    cart = entities.create((FAR + 0.3, 10, FAR + 0.5), collider=CUBE, rails=True, velocity=(0, 0, 0.3))
    assert run(entities, cart, 16)[-1] - (FAR, 9, FAR) == pytest.approx((0.5, ON_RAIL - CUBE.min.y, 8), abs=1e-3)
    assert is_asleep(entities, cart)
    with pytest.raises(ValueError, match="rail_power needs a rail"):
        world.define_block("odd", rail_power="boost")


@pytest.mark.parametrize("turn", [0, 30])
@pytest.mark.parametrize(("shape", "way"), [("east_west", (1, 0, 0)), ("north_south", (0, 0, 1))])
def test_one_that_was_given_no_yaw_lies_along_its_rail_and_pushes_its_neighbour(shape, way, turn):
    deck, world, way = floor_world(), World(), np.array(way)
    lay(deck, way * -8, way * 8, shape)
    ship = world.add_blocks(deck, rotation=rotation_matrix((0, 1, 0), turn))
    entities = Entities(world)
    carts = entities.create_many(
        [ship.to_world(way * along + (0.5, ON_RAIL, 0.5)) for along in (0, 1)], kind="minecart"
    )
    lamp = entities.create((0, 0, 0))
    entities.attach(lamp, carts[0], (0, 1, 0.4))  # ahead, as on any parent
    run(entities, 1, 5)
    first, second, ahead = (np.array(ship.to_local(entities.get(each).position)) for each in (*carts, lamp))
    assert (second - first) @ way > 1.5
    assert np.abs(ahead - first) == pytest.approx(way * 0.4 + (0, 1, 0), abs=1e-5)


@pytest.mark.parametrize(("waterlogged", "speed"), [("false", 0.4), ("true", 0.2)])
def test_a_rider_has_the_speed_at_which_it_really_goes(waterlogged, speed):
    entities = cart_on(line(waterlogged=waterlogged), speed=1.5)
    entities.attach(entities.create((0, 0, 0), kind="player"), 1)
    assert np.diff(run(entities, 2, 0.1)[:, 0]).item() == pytest.approx(speed) == entities.get(2).velocity.x


def test_an_item_cannot_take_the_state_of_a_cart():
    entities = cart_on(line())
    with pytest.raises(
        ValueError, match=r"entity 2, .* with `loose`, cannot take the state of entity 1, .* with `rails`"
    ):
        entities.copy_states(1, entities.create((0, 0, 5), kind="item"))
