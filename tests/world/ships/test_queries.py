"""A ship answers every query as its blocks do as free boxes."""

import pickle

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import BODY, CRATE, floor_world, height_field
from tests.support.ships import TURNS, as_boxes, cluttered, deck
from voxelcollide.world import Entities, World, find_spawn

pytestmark = pytest.mark.slow
PLACE = np.array([100.3, 20.7, -50.1])
turns = pytest.mark.parametrize("turn", TURNS.values(), ids=TURNS)


def ship_and_boxes(turn):
    world = World()
    ship = world.add_blocks(cluttered(1), PLACE, rotation=turn)
    return world, ship, *as_boxes(ship)


@turns
def test_rays_meet_the_same_surfaces_and_name_the_ships_cells(turn):
    (world, ship, boxes, owners), rng = ship_and_boxes(turn), np.random.default_rng(0)
    origins, directions = PLACE + rng.uniform(-7, 7, (1500, 3)), rng.normal(size=(1500, 3))
    hits, expected = world.raycast_many(origins, directions, 9), boxes.raycast_many(origins, directions, 9)
    assert hits.distance == pytest.approx(expected.distance, abs=1e-9)
    outside = np.flatnonzero(hits.hit & (hits.distance > 0))
    assert len(outside) > 200
    for index in outside:
        hit = hits[index]
        assert hit == world.raycast(origins[index], directions[index], 9)
        assert (hit.solid, hit.cell, hit.block) == (ship, *owners[expected.solid_id[index]])
        assert hits.block[index] == hit.block
        assert hit.normal == pytest.approx(expected.normal[index], abs=1e-9)
        assert hit.adjacent_cell == hit.cell + tuple(np.rint(hit.normal @ turn).astype(int).tolist())


@turns
def test_boxes_and_shapes_overlap_and_sweep_alike(turn):
    (world, ship, boxes, _), rng = ship_and_boxes(turn), np.random.default_rng(1)
    lows = PLACE + rng.uniform(-6, 5, (800, 3))
    highs, motions = lows + rng.uniform(0.1, 1.5, lows.shape), rng.normal(size=lows.shape) * 3
    overlaps = world.overlaps_many(lows, highs)
    assert 50 < overlaps.sum() < 700
    assert (overlaps == boxes.overlaps_many(lows, highs)).all()
    hits = world.sweep_many(lows, highs, motions)
    assert hits.distance == pytest.approx(boxes.sweep_many(lows, highs, motions).distance, abs=1e-9)
    for index in np.flatnonzero(hits.hit):
        assert (hits[index].solid, hits[index].block) == (ship, ship.blocks.get_block(hits.cell[index]))
    for low, motion in zip(lows[:150], motions, strict=False):
        ball = vc.Sphere(low, 0.4)
        ours, theirs = world.sweep(ball, motion), boxes.sweep(ball, motion)
        assert world.overlaps(ball) == boxes.overlaps(ball)
        assert (ours and ours.distance) == pytest.approx(theirs and theirs.distance, abs=1e-6)


@turns
def test_a_huge_box_finds_the_one_block_that_it_overlaps(turn):
    blocks, world = World(), World()
    blocks.set_block((40, 0, 0), "stone")
    blocks.set_block((-40, 0, 0), "stone")
    bounds = world.add_blocks(blocks, rotation=turn).bounds
    for gap in (0.01, -0.01):
        box = vc.AABB((-1e6, bounds.max.y + gap, -1e6), (1e6, 1e6, 1e6))
        assert world.overlaps(box) == (gap < 0)
        assert world.overlaps(vc.Sphere(box.center, 1e5)) is False
    assert world.overlaps(vc.Sphere((0, 0, 0), 1000))


@turns
def test_a_body_never_ends_in_a_ship_and_its_contacts_name_the_blocks(turn):
    (world, ship, boxes, _), rng = ship_and_boxes(turn), np.random.default_rng(2)
    met = 0
    for start in PLACE + rng.uniform(-4, 4, (60, 3)):
        position = world.free_position(BODY, start)
        for motion in rng.normal(size=(8, 3)) - (0, 0.5, 0):
            move = world.move(BODY, position, motion)
            position = move.position
            assert not boxes.overlaps(BODY.aabb(position))
            for contact in move.contacts:
                assert (contact.solid, contact.block) == (ship, ship.blocks.get_block(contact.cell))
                met += 1
    assert met > 100


def test_flowers_are_picked_only_on_request_and_liquids_never():
    blocks, world = deck(), World()
    blocks.set_block((0, 0, 0), "poppy")
    blocks.set_block((0, 1, 0), "water")
    world.add_blocks(blocks, PLACE, rotation=TURNS["yawed"])
    down = world.solids[0].to_world((0.5, 4, 0.5)), (0, -1, 0), 9
    assert world.raycast(*down, liquids=True).block == "oak_planks"
    assert world.raycast(*down, passable=True, liquids=True).block == "poppy"


def test_a_ship_is_on_its_layer_and_a_block_on_another_needs_that_too():
    blocks, world = deck(), World()
    blocks.define_block("ghost", layer=4)
    blocks.set_block((0, 0, 0), "ghost")
    ship = world.add_blocks(blocks, layer=2)
    found = {mask: world.raycast((0.5, 4, 0.5), (0, -1, 0), 9, mask=mask) for mask in (1, 2, 4, 6)}
    assert {mask: hit and hit.block for mask, hit in found.items()} == {1: None, 2: "oak_planks", 4: None, 6: "ghost"}
    assert world.raycast((0.5, 4, 0.5), (0, -1, 0), 9, exclude=ship) is None


def test_a_ship_and_its_world_may_mean_different_blocks_by_one_name():
    blocks, world = World(), World()
    blocks.define_block("thing", boxes=[(0, 0, 0, 1, 0.25, 1)])
    world.define_block("thing", boxes=[(0, 0, 0, 1, 0.75, 1)])
    world.set_block((5, 0, 0), "dirt")
    for each in blocks, world:
        each.set_block((0, 0, 0), "thing")
    world.add_blocks(blocks, (2, 0, 0))
    hits = world.raycast_many([(x + 0.5, 1, 0.5) for x in (0, 2, 5, 9)], (0, -1, 0), 9)
    for each in hits, pickle.loads(pickle.dumps(hits)):
        assert each.block.tolist() == ["thing", "thing", "dirt", None]
        assert each.distance[:2].tolist() == [0.25, 0.75]


@turns
def test_points_go_into_a_solids_coordinates_and_back(turn):
    world, point = World(), np.array([1.5, -2, 7])
    for solid in world.add_blocks(deck(), PLACE, rotation=turn), world.add_box(BODY.aabb(point), PLACE, rotation=turn):
        assert solid.to_world(point) == pytest.approx(PLACE + turn @ point)
        assert solid.to_local(PLACE + turn @ point) == pytest.approx(point)
    with pytest.raises(ValueError, match="point"):
        solid.to_local((0, np.nan, 0))


@turns
def test_its_bounds_are_those_of_its_cells(turn):
    world = World()
    ship = world.add_blocks(cluttered(3), PLACE, rotation=turn)
    corners = (ship.blocks.occupied_cells()[:, None] + np.argwhere(np.ones((2, 2, 2)))).reshape(-1, 3) @ turn.T + PLACE
    assert (*world.bounds.min, *world.bounds.max) == pytest.approx((*corners.min(axis=0), *corners.max(axis=0)))


def test_an_empty_ship_is_nowhere_until_it_is_built_on():
    world = World()
    ship = world.add_blocks(World(), (0, 5, 0))
    assert world.bounds is None
    assert not world.overlaps(ship)
    ship.blocks.set_block((100, 0, 0), "stone")
    assert world.bounds == vc.AABB((100, 5, 0), (101, 6, 1))
    assert world.raycast((100.5, 9, 0.5), (0, -1, 0), 9).solid is ship


def test_a_spawn_is_found_on_deck():
    world = World()
    ship = world.add_blocks(deck(), PLACE, rotation=TURNS["yawed"])
    assert ship.to_local(find_spawn(world)).y == pytest.approx(0, abs=1e-5)


def obstacles(kind):
    if kind == "blocks":
        return cluttered(5)
    world = World()
    if kind == "a mesh":
        world.add_mesh(height_field(np.random.default_rng(0).uniform(0, 2, (8, 8))), (-4, 0, -4))
    else:
        world.add_blocks(cluttered(6), rotation=TURNS["tilted"])
    return world


@pytest.mark.parametrize("rest", ["blocks", "a mesh", "a ship"])
@pytest.mark.parametrize("kind", ["ship", "box", "mesh"])
def test_a_solid_overlaps_the_rest_of_the_world_if_one_of_its_parts_does(kind, rest):
    world, rng, box = obstacles(rest), np.random.default_rng(0), vc.AABB((-1, 0, -0.5), (1, 0.5, 0.5))
    blocks = cluttered(7, reach=1, count=6)
    solid = {
        "ship": lambda: world.add_blocks(blocks),
        "box": lambda: world.add_box(box),
        "mesh": lambda: world.add_mesh(box.to_triangles()),
    }[kind]()

    def parts():
        if kind == "mesh":
            return [vc.Triangle(*corners) for corners in box.to_triangles() @ solid.rotation.T + solid.position]
        boxes = [box] if kind == "box" else [each.box for each in as_boxes(solid)[0].solids]
        return [vc.OBB(solid.to_world(each.center), (each.max - each.min) / 2, solid.rotation) for each in boxes]

    answers = []
    for trial in range(80):
        turn = vc.rotation_matrix(rng.normal(size=3), rng.uniform(0, 360)) if trial % 3 else np.eye(3)
        world.place_solid(solid, position=rng.uniform((-6, -3, -6), (6, 5, 6)), rotation=turn)
        answers.append(world.overlaps(solid))
        assert answers[-1] == any(world.overlaps(part, exclude=solid) for part in parts())
    assert 8 < sum(answers) < 72


@pytest.mark.parametrize("turn", ["unturned", "a quarter", "yawed"])
def test_a_ship_that_rests_on_the_ground_does_not_overlap_it(turn):
    world = floor_world()
    ship = world.add_blocks(deck(), (0.3, 1, 0.2), rotation=TURNS[turn])
    assert not world.overlaps(ship)
    world.move_solid(ship, (0, -1e-5, 0))
    assert world.overlaps(ship)
    assert not world.overlaps(ship, mask=2)


def test_water_and_cargo_do_not_stop_a_ship_but_lifts_and_unloaded_land_do():
    world = World(streamed=True)
    world.set_loaded([(x, z) for x in (-1, 0) for z in (-1, 0)])
    world.fill((-9, -3, -9), (9, 0, 9), "water")
    ship, entities = world.add_blocks(deck()), Entities(world)
    crate = entities.create((0, 0, 0), **CRATE)
    world.move_solid(ship, (0, 0.1, 0))
    assert not world.overlaps(ship)
    assert world.overlaps(world.solids[1])
    entities.configure(crate, dynamic=False, pushable=False)
    assert world.overlaps(ship)
    assert not world.overlaps(ship, exclude=world.solids[1])
    world.move_solid(ship, (9.5, 0, 0))
    assert world.overlaps(ship)
    with pytest.raises(ValueError, match="shape: solid 1 is not in this world"):
        World().overlaps(ship)
