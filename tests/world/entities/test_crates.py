"""Crates among moving solids, each other and walkers."""

import math

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.cargo import EAST, FALLING, ORIGIN, cabin, created, each_order, voyage
from tests.support.files.game_files import everything
from tests.support.scenes import CRATE, CUBE, FAR, floor_world, quad, run_steps, strip
from voxelcollide.world import MINECRAFT, Entities, World, load_game, save_game

HEAD = float(np.float32(1.8))


def overlaps(entities, ids):
    """How deep each pair of boxes is in each other."""
    low, high = entities.get_bounds(ids)
    depths = np.minimum(high[:, None] - low, high - low[:, None]).min(axis=2)
    np.fill_diagonal(depths, 0)
    return depths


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
