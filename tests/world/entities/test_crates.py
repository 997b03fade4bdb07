"""Crates among moving solids, each other and walkers; and dynamic entities aboard."""

import copy
import gc
import math
import threading

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.files.game_files import everything
from tests.support.scenes import CRATE, CUBE, FAR, ITEM, floor_world, quad, run_steps, strip
from voxelcollide.world import MINECRAFT, Character, Entities, Input, World, load_game, save_game

ORIGIN = (0, 0, 0)
FALLING = {"collider": ITEM, "dynamic": True}
EAST = {"forward": 1, "yaw": -90}
HEAD = float(np.float32(1.8))
each_order = pytest.mark.parametrize("order", [1, -1])


def created(entities, places, order, **components):
    """Ids in the order of the places. `order` is 1, -1, or the seed of a shuffle."""
    count = len(places)
    turns = np.arange(count)[::order] if order in (1, -1) else np.random.default_rng(order).permutation(count)
    ids = np.zeros(count, np.int64)
    ids[turns] = entities.create_many(np.array(places, float)[turns], **components)
    return ids


def overlaps(entities, ids):
    """How deep each pair of boxes is in each other."""
    low, high = entities.get_bounds(ids)
    depths = np.minimum(high[:, None] - low, high - low[:, None]).min(axis=2)
    np.fill_diagonal(depths, 0)
    return depths


def cabin(world, room, kind):
    """Closed, around the origin. `room` is half of its inside."""
    room = np.array(room)
    if kind == "ship":
        blocks = World()
        blocks.fill(-room - 1, room, "stone")
        blocks.fill(-room, room - 1, "air")
        return [world.add_blocks(blocks, ORIGIN)]
    if kind == "mesh":
        return [world.add_mesh(vc.AABB(-room, room).to_triangles())]
    outside = room + 0.1
    lows = [np.where(axis, room, -outside) for axis in np.eye(3, dtype=bool)]
    return [world.add_box(vc.AABB(*box)) for low in lows for box in ((low, outside), (-outside, -low))]


def voyage(entities, parts, velocity, axis, degrees, ticks):
    """Yields after each step a function from the world's coordinates to the cabin's."""
    for tick in range(1, ticks + 1):
        position, rotation = np.multiply(velocity, tick), vc.rotation_matrix(axis, degrees * tick)
        for part in parts:
            entities.world.place_solid(part, position=position, rotation=rotation)
        entities.step()
        yield lambda places, position=position, rotation=rotation: (places - position) @ rotation


def centres(entities, ids):
    return np.mean(entities.get_bounds(ids), axis=0)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["boxes", "mesh", "ship"])
@pytest.mark.parametrize(
    ("velocity", "axis", "degrees"),
    [(ORIGIN, (0, 1, 0), 1), ((0.3, 0, 0.2), (1, 0, 0), 1), ((1, -0.5, 2), (1, 2, 3), 7), (ORIGIN, (0, 0, 1), -20)],
)
@pytest.mark.parametrize(("room", "side", "layers"), [((3, 2, 3), 3, 1), ((2, 1, 2), 4, 2), ((1, 1, 1), 2, 1)])
def test_nothing_leaves_a_closed_cabin(kind, velocity, axis, degrees, room, side, layers):
    """The second is full to the brim, but for a gap over one crate, where the items are."""
    entities = Entities(World())
    parts = cabin(entities.world, room, kind)
    places = np.indices((side, layers, side)).reshape(3, -1).T + (0.5, 0, 0.5) - room
    crates = entities.create_many(places[:-1], **CRATE)
    items = entities.create_many(places[-1] + [(-0.3, 0, 0), (0.3, 0.5, 0.3)], bounce=0.5, **FALLING)
    for own in voyage(entities, parts, velocity, axis, degrees, 120):
        assert (np.abs(own(centres(entities, [*crates, *items]))) < room).all()
        is_free = ~entities.get_status(crates).crushed
        assert overlaps(entities, crates)[np.ix_(is_free, is_free)].max(initial=0) < 1e-6


@pytest.mark.parametrize("kind", ["boxes", "mesh"])
@pytest.mark.parametrize("axis", [(0, 1, 0), (1, 0, 0), (1, 1, 1)])
@pytest.mark.parametrize("components", [CRATE, {"collider": CUBE, "dynamic": True}], ids=["crate", "item"])
def test_what_a_turning_cabin_wedges_is_crushed_and_stays_in_until_it_fits_again(kind, axis, components):
    entities, room = Entities(World()), (0.6, 0.6, 0.6)
    parts = cabin(entities.world, room, kind)
    thing = entities.create((0, -0.6, 0), **components)
    crushes = []
    for own in voyage(entities, parts, (0.2, 0.1, 0), axis, 4, 90):
        assert (np.abs(own(centres(entities, thing))) < 0.45).all()
        crushes.append(entities.get_status(thing).crushed)
    run_steps(entities, 1)
    assert crushes[10]
    assert not entities.get_status(thing).crushed
    assert entities.get(thing).position.y == pytest.approx(9 - 0.6, abs=1e-5)


def test_a_crate_on_the_axis_of_a_cabin_presses_no_item_through_the_wall():
    entities, room = Entities(World()), (0.85, 0.55, 0.85)
    parts = cabin(entities.world, room, "boxes")
    crate = entities.create((0, -0.55, 0), **CRATE)
    plank = vc.AABB((-0.17, 0, -0.8), (0.17, 0.25, 0.8))
    items = entities.create_many([(x, -0.55, 0) for x in (-0.675, 0.675)], collider=plank, dynamic=True)
    crushes = 0
    for own in voyage(entities, parts, ORIGIN, (0, 1, 0), 3, 60):
        assert (np.abs(own(centres(entities, items))) < room).all()
        crushes += entities.get_status(items).crushed.sum()
    assert crushes > 0
    assert entities.get(crate).position == pytest.approx((0, -0.55, 0))


def test_a_piston_aboard_pushes_no_crate_through_the_wall():
    entities = Entities(world := World())
    parts, piston = cabin(world, (3, 0.55, 0.55), "boxes"), world.add_box(CUBE, (-2.5, -0.55, 0))
    crates = entities.create_many([(x, -0.55, 0) for x in (0, 1, 2)], **CRATE)
    for own in voyage(entities, parts, (0.3, 0, 0.1), (0, 1, 0), 0, 60):
        world.move_solid(piston, (0.4, 0, 0.1))
        assert (np.abs(own(centres(entities, crates))) < (2.501, 0.55, 0.55)).all()


@pytest.mark.parametrize("order", [1, -1, 7])
@pytest.mark.parametrize("velocity", [(0.2, 0, 0), (-0.2, 0, 0.07), (0.03, 0.3, -0.9), (3, -2, 1)])
@pytest.mark.parametrize(("rate", "shift"), [(20, 0), (60, FAR)])
def test_a_block_of_crates_rides_a_raft_exactly(order, velocity, rate, shift):
    entities = Entities(world := World(), rate=rate)
    raft = world.add_box(vc.AABB((-0.5, -0.2, -0.5), (5.5, 0, 7.5)), (shift, 0, 0))
    places = np.indices((6, 3, 8 if rate == 60 else 2)).reshape(3, -1).T + (shift, 0, 0)
    ids = created(entities, places, order, **CRATE)
    for tick in range(1, 16):
        world.move_solid(raft, velocity)
        entities.step()
        assert entities.get_positions(ids) - places == pytest.approx(np.outer(ids > 0, velocity) * tick, abs=1e-6)
        assert entities.get_status(ids).ground_velocity == pytest.approx(np.outer(ids > 0, velocity), abs=1e-6)


@each_order
@pytest.mark.parametrize("way", [1, -1])
def test_a_post_on_land_holds_back_a_row_on_a_raft(order, way):
    entities = Entities(world := World())
    raft = world.add_box(vc.AABB((-30, -1, -1), (30, 0, 1)))
    world.add_box(CUBE, (5 * way, 0.1, 0))
    ids = created(entities, [(x * 1.1 * way, 0, 0) for x in range(4)], order, **CRATE)
    for _ in range(20):
        world.move_solid(raft, (0.3 * way, 0, 0))
        entities.step()
    assert entities.get_positions(ids)[:, 0] * way == pytest.approx([1, 2, 3, 4], abs=1e-6)
    assert not entities.get_status(ids).crushed.any()


@each_order
@pytest.mark.parametrize("speed", [0.1, 0.7, 3.5, -3.5])
def test_a_piston_gathers_a_row_with_gaps_and_its_load(order, speed):
    entities, way = Entities(world := floor_world()), np.sign(speed)
    piston = world.add_box(vc.AABB((-0.5, 0, -0.5), (0.5, 0.5, 0.5)), (-way, 0, 0))
    ids = created(entities, [(1.5 * x * way, y, 0) for x in range(5) for y in (0, 1)], order, **CRATE)
    run_steps(entities, 0.2)
    for _ in range(round(7 / abs(speed))):
        world.move_solid(piston, (speed, 0, 0))
        entities.step()
    expected = [((7 + x) * way, y, 0) for x in range(5) for y in (0, 1)]
    assert entities.get_positions(ids) == pytest.approx(np.array(expected), abs=1e-6)


@each_order
@pytest.mark.parametrize("speed", [0.1, -0.1])
def test_a_row_on_a_conveyor_goes_as_one_crate_does(order, speed):
    world = World()
    world.define_block("belt", surface_velocity=(speed, 0, 0))
    world.fill((-20, -1, -1), (20, -1, 5), "belt")
    entities = Entities(world)
    ids, lone = created(entities, [(x, 0, 0) for x in range(6)], order, **CRATE), entities.create((0, 0, 4), **CRATE)
    run_steps(entities, 2)
    assert abs(entities.get(lone).position.x) > 3
    assert entities.get_positions(ids)[:, 0] - range(6) == pytest.approx([entities.get(lone).position.x] * 6)


def busy_cabin(seed, order):
    rng, entities = np.random.default_rng(seed), Entities(World())
    parts = cabin(entities.world, (3, 2, 3), ["boxes", "ship"][seed % 2])
    places = np.indices((4, 2, 4)).reshape(3, -1).T * 1.2 - (1.8, 2, 1.8) + rng.uniform(0, 0.1, (32, 3))
    ids = created(entities, places, order, bounce=0.3, **CRATE)
    entities.set_velocities(ids, rng.normal(0, 0.2, (32, 3)))
    return entities, ids, parts, (rng.normal(0, 0.3, 3), rng.normal(0, 1, 3), 3)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_bit_depends_on_the_order_of_creation(seed):
    ends = []
    for order in 1, -1, 5:
        entities, ids, parts, motion = busy_cabin(seed, order)
        list(voyage(entities, parts, *motion, 60))
        ends.append((entities.get_positions(ids).tobytes(), entities.get_velocities(ids).tobytes()))
    assert ends[0] == ends[1] == ends[2]


@each_order
def test_an_item_that_lands_on_two_crates_at_once_goes_with_the_same_one(order):
    entities = Entities(world := floor_world())
    piston = world.add_box(CUBE, (1, 0, -1))
    created(entities, [ORIGIN, (1, 0, 0)], order, **CRATE)
    item = entities.create((0.5, 1.3, 0), bounce=0.5, **FALLING)
    for _ in range(4):
        world.move_solid(piston, (0, 0, 0.02))
        entities.step()
    assert entities.get_status(item).on_ground
    assert entities.get(item).velocity.z == 0


@pytest.mark.slow
def test_a_jam_goes_on_alike_after_a_save_and_on_threads(tmp_path):
    entities, _, parts, (velocity, axis, degrees) = busy_cabin(0, 1)
    entities.create_many(np.random.default_rng(0).uniform(-1.5, 1.5, (150, 3)), bounce=0.6, **FALLING)
    entities.create((0, 1, 0), profile=MINECRAFT.replace(height=0.9))
    list(voyage(entities, parts, velocity, axis, degrees, 20))
    save_game(tmp_path / "a.vcw", entities.world, entities=entities)
    twin = load_game(tmp_path / "a.vcw").entities
    for threads, each in enumerate((entities, twin), 1):
        for tick in range(21, 40):
            for part in each.world.solids[: len(parts)]:
                rotation = vc.rotation_matrix(axis, degrees * tick)
                each.world.place_solid(part, position=velocity * tick, rotation=rotation)
            each.step(threads=threads)
    assert everything(twin) == everything(entities)


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, 20, 90])
def test_crates_on_one_spot_are_crushed_until_each_has_a_place(count):
    entities = Entities(floor_world())
    ids = entities.create_many([ORIGIN] * count, **CRATE)
    for _ in range(count + 60):
        entities.step()
        is_free = ~entities.get_status(ids).crushed
        assert overlaps(entities, ids)[np.ix_(is_free, is_free)].max() < 1e-6
    assert is_free.all()
    assert (entities.get_positions(ids)[:, 1] >= 0).all()


@pytest.mark.parametrize("rate", [20, 144])
@pytest.mark.parametrize("state", ["plain", "frozen", "driven"])
@pytest.mark.parametrize(("height", "speed"), [(2, 0), (30, 0), (30, 50)])
def test_a_falling_crate_rests_on_a_head_and_falls_when_that_is_gone(rate, state, height, speed):
    entities = Entities(floor_world(), rate=rate)
    walker = entities.create(ORIGIN, profile=MINECRAFT, frozen=state == "frozen")
    crate, player = entities.create((0.2, height, 0), velocity=(0, -speed, 0), **CRATE), entities.character(walker)
    for _ in range(3 * rate):
        state == "driven" and player.tick()
        entities.step()
        assert (player.pose, player.crushed) == ("standing", False)
    assert entities.get(crate).position == pytest.approx((0.2, HEAD, 0), abs=1e-6)
    assert (entities.get_status(crate).on_ground, entities.get_status(crate).ground_solid_id) == (True, 0)
    entities.set_positions(walker, (5, 0, 0))
    run_steps(entities, 1)
    assert entities.get(crate).position.y == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("velocity", [(0.4, 0, 0), (0, 0.5, 0), (0.1, -0.5, 0.3)])
def test_a_crate_rides_on_the_head_of_a_walker_that_rides(velocity):
    entities = Entities(World())
    raft = entities.create(ORIGIN, collider=vc.AABB((-2, -1, -2), (2, 0, 2)), solid=True)
    walker, crate = entities.create(ORIGIN, profile=MINECRAFT), entities.create((0, 2, 0), **CRATE)
    run_steps(entities, 0.5)
    entities.set_velocities(raft, velocity)
    run_steps(entities, 1)
    places = entities.get_positions([walker, crate]) - entities.get_positions(raft)
    assert places == pytest.approx(np.array([ORIGIN, (0, HEAD, 0)]), abs=1e-6)
    assert entities.character(walker).pose == "standing"


def test_a_crate_passes_the_walkers_that_it_does_not_meet():
    entities = Entities(floor_world())
    stranger, owner, rider = entities.create_many([ORIGIN, (3, 0, 0), (9, 0, 0)], profile=MINECRAFT, mask=[2, 1, 1])
    entities.attach(rider, entities.create((6, 0, 0)), offset=ORIGIN)
    crates = entities.create_many([(x, 3, 0) for x in (0, 3, 6)], **CRATE)
    entities.configure(crates[1], owner=owner)
    run_steps(entities, 1)
    assert entities.get_positions(crates)[:, 1] == pytest.approx([0, 0, 0], abs=1e-9)
    assert entities.get(stranger).position == ORIGIN


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("cause", ["throw", "walker", "piston"])
def test_a_crate_stops_at_a_walker_with_its_back_to_a_wall(way, cause):
    entities = Entities(world := floor_world())
    world.add_box(vc.AABB((-0.5, 0, -3), (0.5, 3, 3)), (3.5 * way, 0, 0))
    victim = entities.character(entities.create((2.7 * way, 0, 0), profile=MINECRAFT))
    crate = entities.create(ORIGIN, velocity=(5 * way * (cause == "throw"), 0, 0), **CRATE)
    piston = world.add_box(CUBE, (-way, 0, 9 * (cause != "piston")))
    if cause == "walker":
        entities.set_inputs(entities.create((-way, 0, 0), profile=MINECRAFT), forward=1, yaw=-90 * way)
    farthest = 0
    for tick in range(60):
        world.move_solid(piston, (0.1 * way * (tick < 23), 0, 0))
        entities.step()
        farthest = max(farthest, entities.get(crate).position.x * way)
        assert not victim.crushed
        assert not world.overlaps(victim.aabb)
    assert farthest == pytest.approx(1.9, abs=1e-6)


def test_a_piston_pushes_a_walker_along_with_a_crate():
    entities = Entities(world := floor_world())
    piston = world.add_box(CUBE, (-1, 0, 0))
    ids = [entities.create(ORIGIN, **CRATE), entities.create((1, 0, 0), profile=MINECRAFT)]
    for _ in range(20):
        world.move_solid(piston, (0.2, 0, 0))
        entities.step()
    assert entities.get_positions(ids)[:, 0] == pytest.approx([4, 4.8])


def test_a_crate_that_jumps_lifts_a_walker_only_up_to_the_ceiling():
    entities = Entities(world := floor_world())
    world.fill((-1, 4, -1), (1, 4, 1), "stone")
    crate, walker = entities.create(ORIGIN, **CRATE), entities.create((0, 1, 0), profile=MINECRAFT)
    run_steps(entities, 0.2)
    entities.set_velocities(crate, (0, 2, 0))
    entities.step()
    assert entities.get_positions([crate, walker])[:, 1] == pytest.approx([3 - HEAD, 4 - HEAD], abs=0.09)
    assert entities.character(walker).pose == "standing"


def ramp(degrees, rate=20):
    world = floor_world()
    world.add_mesh(strip((3, 0), (43, 40 * math.tan(math.radians(degrees))), half_width=3))
    return Entities(world, rate=rate)


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [2, 5, 11, 20, 30, 40])
@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("places", [[(2, 0, 0)], [(2, 0, 0), (2, 1, 0)], [(1, 0, 0), (2, 0, 0)]])
def test_crates_are_shoved_up_a_slope_and_stay_there(degrees, rate, places):
    entities = ramp(degrees, rate)
    ids, walker = entities.create_many(places, **CRATE), entities.create(ORIGIN, profile=MINECRAFT)
    entities.set_inputs(walker, **EAST)
    run_steps(entities, 12)
    entities.set_inputs(walker, forward=0)
    run_steps(entities, 1)
    ends = entities.get_positions(ids)
    flat = math.cos(math.radians(degrees)) ** 2  # of its speed on the level, 0.98 a second
    assert ends[0, 0] == pytest.approx(2.5 + (places[0][0] + 11.6 - 2.5) * flat, abs=0.7)
    assert ends[0, 1] == pytest.approx((ends[0, 0] - 2.5) * math.tan(math.radians(degrees)), abs=1e-4)
    assert ends[-1, 0] - ends[0, 0] == pytest.approx(places[-1][0] - places[0][0], abs=0.06)
    run_steps(entities, 1)
    assert (entities.get_positions(ids) == ends).all()


def test_a_piston_pushes_a_row_up_a_slope():
    entities = ramp(11)
    piston = entities.world.add_box(vc.AABB((-2, 0, -1), (-1.5, 9, 1)))
    ids = entities.create_many([(x, 0, 0) for x in (-1, 0, 1, 2)], **CRATE)
    for _ in range(50):
        entities.world.move_solid(piston, (0.2, 0, 0))
        entities.step()
    expected = [(x, (x - 2.5) * math.tan(math.radians(11)), 0) for x in (9, 10, 11, 12)]
    assert entities.get_positions(ids) == pytest.approx(np.array(expected), abs=1e-4)


def holed(kind):
    """The hole is from 5 to 6 along X, and from 0 to 1 along Z."""
    world = World()
    world.fill((-4, -2, -4), (20, -2, 4), "stone")
    if kind == "mesh":
        for x0, z0, x1, z1 in (-4, -4, 5, 4), (6, -4, 20, 4), (5, -4, 6, 0), (5, 1, 6, 4):
            world.add_mesh(quad((x0, 0, z0), (x0, 0, z1), (x1, 0, z1), (x1, 0, z0)))
        return world
    blocks = World() if kind == "ship" else world
    blocks.fill((-4, -1, -4), (20, -1, 4), "ice" if kind == "ice" else "stone")
    blocks.set_block((5, -1, 0), "air")
    if kind == "ship":
        world.add_blocks(blocks, ORIGIN)
    return world


@pytest.mark.parametrize("kind", ["blocks", "ice", "mesh", "ship"])
@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("start", [3, 3.007, 3.5, 3.531])
def test_a_crate_drops_into_a_hole_of_its_size_and_the_next_slides_over_it(kind, rate, start):
    entities = Entities(holed(kind), rate=rate)
    ids = entities.create_many([(start, 0, 0.5), (start - 1, 0, 0.5)], **CRATE)
    entities.set_inputs(entities.create((1, 0, 0.5), profile=MINECRAFT), **EAST)
    run_steps(entities, 7)
    assert entities.get(ids[0]).position == pytest.approx((5.5, -1, 0.5), abs=1e-5)
    assert entities.get(ids[1]).position.x > 6.5
    assert entities.get(ids[1]).position.y == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(("width", "z", "drops"), [(1, 0.5, True), (1.001, 0.5, False), (1, 0.501, False)])
def test_a_crate_that_slides_drops_only_where_it_fits(width, z, drops):
    entities = Entities(holed("ice"))
    box = vc.AABB((-width / 2, 0, -0.5), (width / 2, 1, 0.5))
    crate = entities.create((3, 0, z), velocity=(0.37, 0, 0), **CRATE | {"collider": box})
    run_steps(entities, 2)
    assert entities.get(crate).position.y == pytest.approx(-1 if drops else 0, abs=1e-9)
    assert (entities.get(crate).position.x > 6) != drops


def shoved(places, order=1, rate=20, **components):
    """How far each has gone after two seconds."""
    entities = Entities(floor_world(), rate=rate)
    ids = created(entities, places, order, **CRATE | components)
    entities.set_inputs(entities.create((-0.8, 0, 0), profile=MINECRAFT), **EAST)
    run_steps(entities, 2)
    return entities.get_positions(ids)[:, 0] - np.array(places)[:, 0]


@each_order
@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("count", range(2, 7))
def test_a_walker_shoves_a_row_of_up_to_four_with_their_loads(order, rate, count):
    alone = shoved([ORIGIN], rate=rate)[0]
    assert alone == pytest.approx(2, abs=0.15)
    gone = shoved([(x, y, 0) for x in range(count) for y in (0, 1)], order, rate)
    assert gone == pytest.approx([alone * (count <= 4)] * 2 * count, abs=1e-6)


def test_a_crate_that_is_not_pushable_stops_a_row():
    assert shoved([(x, 0, 0) for x in range(3)], pushable=[True, False, True]) == pytest.approx([0, 0, 0], abs=1e-6)


def test_a_walker_shoves_both_crates_that_it_leans_on_in_any_order():
    gone = [shoved([(0, 0, -0.45), (0, 0, 0.55)], order).tolist() for order in (1, -1)]
    assert gone[0] == gone[1]
    assert min(gone[0]) > 0.8


def test_opposite_shoves_cancel():
    entities = Entities(floor_world())
    crate = entities.create(ORIGIN, **CRATE)
    entities.set_inputs(entities.create_many([(-1, 0, 0), (1, 0, 0)], profile=MINECRAFT), forward=1, yaw=[-90, 90])
    run_steps(entities, 1)
    assert entities.get(crate).position == ORIGIN


def shove_plainly(entities, player, ticks=40, call=lambda player: player.tick(Input(**EAST))):
    for _ in range(ticks):
        call(player)
        entities.step()


@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("is_advanced", [False, True])
def test_a_plain_character_shoves_a_sleeping_crate_as_a_walker_does(rate, is_advanced):
    entities = Entities(floor_world(), rate=rate)
    crate, player = (
        entities.create(ORIGIN, **CRATE),
        Character(entities.world, (-0.8, 0, 0), profile=MINECRAFT.at_rate(rate)),
    )
    run_steps(entities, 1)
    keys = Input(**EAST)
    shove_plainly(entities, player, 2 * rate, lambda p: p.advance(1 / rate, keys) if is_advanced else p.tick(keys))
    assert entities.get(crate).position.x == pytest.approx(shoved([ORIGIN], rate=rate)[0], abs=0.06)


@pytest.mark.parametrize("components", [{"pushable": False}, {"frozen": True}])
def test_a_plain_character_leaves_other_crates_alone(components):
    entities = Entities(floor_world())
    crate, player = entities.create(ORIGIN, **CRATE | components), Character(entities.world, (-0.8, 0, 0))
    shove_plainly(entities, player)
    assert (entities.get(crate).position, entities.get(crate).velocity) == (ORIGIN, ORIGIN)


def test_a_plain_shove_is_rolled_back_and_reaches_only_the_entities_of_its_world():
    entities = Entities(world := floor_world())
    crate, player = entities.create(ORIGIN, **CRATE), Character(world, (-0.8, 0, 0))
    apart, revision = copy.deepcopy(entities), entities.revision
    for _ in range(3):
        player.tick(Input(**EAST))
    assert entities.revision > revision
    assert (entities.get(crate).velocity.x > 0, apart.get(crate).velocity.x) == (True, 0)
    saved, ends = (world.snapshot(), entities.snapshot(), player.state), []
    for _ in range(2):
        shove_plainly(entities, player)
        ends.append((everything(entities), player.state))
        world.restore(saved[0])
        entities.restore(saved[1])
        player.state = saved[2]
    assert ends[0] == ends[1]
    del entities
    gc.collect()
    player.tick(Input(**EAST))
    assert world.solids == ()


@pytest.mark.slow
def test_a_plain_character_shoves_while_another_thread_steps():
    entities = Entities(floor_world(reach=200))
    crate, player = entities.create(ORIGIN, **CRATE), Character(entities.world, (-0.8, 0, 0))
    is_done = threading.Event()

    def press():
        while not is_done.is_set():
            player.teleport(entities.get(crate).position - (0.85, 0, 0))
            for _ in range(3):
                player.tick(Input(**EAST))

    def step():
        while entities.get(crate).position.x < 0.5:
            entities.step()
        is_done.set()

    threads = [threading.Thread(target=each, daemon=True) for each in (press, step)]
    for thread in threads:
        thread.start()
    assert is_done.wait(120)
    for thread in threads:
        thread.join()


def paths_on_deck(velocity, rate, kind, throw, components):
    """Of a thing that is thrown from a shelf between walls, in the deck's coordinates."""
    entities, scale = Entities(world := World(), rate=rate), 20 / rate
    parts = [*cabin(world, (4, 3, 4), kind), world.add_box(vc.AABB((-1, 0, -1), (1, 0.1, 1)))]
    thing, path = entities.create((0, 0.1, 0), **components), []
    for tick, own in enumerate(voyage(entities, parts, np.multiply(velocity, scale), (0, 1, 0), 0, 4 * rate)):
        if tick == 2:
            entities.set_velocities(thing, np.multiply(throw, scale))
        path.append(own(entities.get_positions(thing)))
    return np.array(path)


@pytest.mark.parametrize("velocity", [(0.3, 0, 0.1), (-2, 0.4, 1), (0, -0.7, 0)])
@pytest.mark.parametrize(("rate", "kind"), [(20, "boxes"), (20, "ship"), (60, "mesh")])
@pytest.mark.parametrize("throw", [(0, 0.413, 0), (0.51, 0.13, 0.23)])
@pytest.mark.parametrize("components", [FALLING | {"bounce": 0.7}, CRATE | {"bounce": 0.4, "drag": 0.98}, FALLING])
def test_aboard_it_falls_and_bounces_as_on_land(velocity, rate, kind, throw, components):
    on_land = paths_on_deck(ORIGIN, rate, kind, throw, components)
    assert np.ptp(on_land[:, 1]) > 1
    assert paths_on_deck(velocity, rate, kind, throw, components) == pytest.approx(on_land, abs=1e-5)


@pytest.mark.parametrize("velocity", [(0.3, 0, 0), (0, 0.3, 0), (0.2, -0.3, 0)])
@pytest.mark.parametrize("share", [0, 1])
@pytest.mark.parametrize("components", [FALLING | {"bounce": 1, "friction": 0}, FALLING, CRATE | {"bounce": 0.8}])
def test_what_comes_aboard_gains_no_energy_in_the_decks_frame(velocity, share, components):
    """It starts at rest in the world, or with the velocity of the deck. Its speed is judged by how far it goes."""
    entities = Entities(world := World())
    deck = world.add_box(vc.AABB((-40, -1, -40), (40, 0, 40)))
    thing = entities.create((0, 3, 0), velocity=np.multiply(velocity, share), **components)
    path = np.array(
        [own(entities.get_positions(thing)) for own in voyage(entities, [deck], velocity, (0, 1, 0), 0, 90)]
    )
    relative = np.multiply(velocity, share - 1)
    assert (np.abs(np.diff(path[:, 0])) <= abs(relative[0]) + 1e-9).all()
    assert 0 <= path[:, 1].min() + 1e-6 < 0.3
    assert path[:, 1].max() <= 3 + relative[1] ** 2 / 0.08 + 1e-6


@pytest.mark.parametrize("components", [FALLING, CRATE])
def test_on_a_turning_deck_it_slides_as_on_land(components):
    ends = []
    for degrees in 0, 5:
        entities = Entities(world := World())
        deck = world.add_box(vc.AABB((-9, -1, -9), (9, 0, 9)))
        thing = entities.create((1, 0, 0), velocity=(0.2, 0, 0.1), friction=0.05, **components)
        *_, own = voyage(entities, [deck], ORIGIN, (0, 1, 0), degrees, 30)
        ends.append(own(entities.get_positions(thing)))
    assert ends[0][0] > 4
    assert ends[1] == pytest.approx(ends[0], abs=1e-5)


def test_what_falls_overboard_keeps_the_decks_velocity_and_then_sleeps():
    entities = Entities(world := floor_world())
    deck = world.add_box(vc.AABB((-1, 4, -1), (1, 5, 1)))
    item = entities.create((0, 5, 0), **FALLING)
    for tick in range(12):
        world.move_solid(deck, (0.5, 0, 0))
        entities.step()
        tick == 1 and entities.set_velocities(item, (0, 0.1, 0.6))
    world.remove_solid(deck)
    entities.step()
    assert entities.get(item).position.x == pytest.approx(6.5)
    run_steps(entities, 3)
    revision, rest = entities.revision, entities.get(item)
    run_steps(entities, 1)
    assert (rest.position.y, rest.velocity) == (pytest.approx(0, abs=1e-9), ORIGIN)
    assert (entities.revision, entities.get(item)) == (revision, rest)


def test_a_weightless_item_adrift_does_not_fall_asleep():
    entities = Entities(world := World())
    deck = world.add_box(vc.AABB((-1, -1, -1), (1, 0, 1)))
    item = entities.create(ORIGIN, gravity=0, **FALLING)
    world.move_solid(deck, (0.5, 0, 0))
    entities.step()
    world.remove_solid(deck)
    run_steps(entities, 1)
    assert entities.get(item).position == (10.5, 0, 0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_no_result_depends_on_sleep_among_heaps_walkers_and_pistons(seed):
    """The twin is restored before each step, which wakes everything."""
    rng, games = np.random.default_rng(seed), [ramp(11) for _ in range(2)]
    places = np.indices((6, 2, 2)).reshape(3, -1).T - (3, 0, 0)
    for entities in games:
        entities.world.add_box(vc.AABB((-9, 0, -2), (-4, 1.5, 2)))
        entities.create_many(places, bounce=0.4 * (seed % 2), **CRATE)
        entities.create_many([(0, 2, 0), (-1, 0, -2), (1, 0, 3)], profile=MINECRAFT)
    changes = [
        lambda entities, id, to: entities.set_positions(id, to),
        lambda entities, id, to: entities.set_positions(id, entities.get(id % 24 + 1).position + to * (0.1, 0, 0)),
        lambda entities, id, to: entities.set_positions(id, entities.get(25 + id % 3).position + (0, 2, 0)),
        lambda entities, id, to: entities.set_velocities(id, to / 4),
        lambda entities, id, to: entities.set_inputs(25 + id % 3, forward=id % 2, yaw=90 * int(to[0] * 2), jump=id < 5),
        lambda entities, id, to: entities.world.move_solid(entities.world.solids[1], (to[1] / 3, 0, 0)),
        lambda entities, id, to: entities.world.set_block(to // 1, "stone" if id % 2 else "air"),
    ]
    for _ in range(250):
        choice, id, to = rng.integers(4 * len(changes)), int(rng.integers(1, 25)), rng.uniform((-3, 0, -1), (3, 2, 2))
        games[1].restore(games[1].snapshot())
        for entities in games:
            if choice < len(changes):
                changes[choice](entities, id, to)
            entities.step()
        assert everything(games[0]) == everything(games[1])


def test_an_item_that_is_in_a_crate_and_a_wall_does_not_leave_through_the_wall():
    entities = Entities(World())
    cabin(entities.world, (0.55, 0.55, 0.55), "mesh")
    entities.create((0, -0.55, 0), **CRATE)
    item = entities.create((0.46, -0.3, 0), **FALLING)
    run_steps(entities, 0.5)
    assert (entities.get(item).position, entities.get_status(item).crushed) == ((0.46, -0.3, 0), True)
