"""Laying rails. North is -Z and west is -X; yaw 0 looks south, and yaw 90 looks west."""

import itertools
import random

import pytest

from tests.support.references.joined_blocks import blocks_of
from voxelcollide import rotation_matrix
from voxelcollide.world import Navigator, World, break_block, place_block, toggle_block

HERE, NORTH, EAST, SOUTH, WEST = (0, 0, 0), (0, 0, -1), (1, 0, 0), (0, 0, 1), (-1, 0, 0)
# A loop over a hump, in the order of travel.
LOOP = {
    (0, 0, 0): "south_east",
    (1, 0, 0): "ascending_east",
    (2, 1, 0): "east_west",
    (3, 0, 0): "ascending_west",
    (4, 0, 0): "south_west",
    (4, 0, 1): "ascending_south",
    (4, 1, 2): "north_south",
    (4, 1, 3): "north_west",
    **{(x, 1, 3): "east_west" for x in (3, 2, 1)},
    (0, 1, 3): "north_east",
    (0, 1, 2): "north_south",
    (0, 0, 1): "ascending_south",
}


def shapes_of(world):
    return {cell: world.block_type(name).rail for cell, name in blocks_of(world).items()}


def track(*cells, block="rail"):
    world = World()
    for cell in cells:
        place_block(world, cell, block)
    return world


@pytest.mark.parametrize(
    ("block", "yaw", "shape"),
    [
        ("rail", 10, "north_south"),
        ("rail", 100, "east_west"),
        ("rail[shape=north_east]", 180, "north_south"),
        ("rail[shape=north_east]", None, "north_east"),
        ("detector_rail", -80, "east_west"),
    ],
)
def test_a_lone_rail_lies_along_the_view(block, yaw, shape):
    world = World()
    place_block(world, HERE, block, yaw=yaw)
    assert shapes_of(world) == {HERE: shape}


@pytest.mark.parametrize("seed", range(20))
def test_a_loop_comes_out_the_same_in_any_order_and_from_any_side(seed):
    rng, world = random.Random(seed), World()
    for cell in rng.sample(list(LOOP), len(LOOP)):
        assert place_block(world, cell, "rail", yaw=rng.uniform(0, 360))[0] == cell
    assert shapes_of(world) == LOOP


@pytest.mark.parametrize(
    ("around", "shape"),
    [
        ((NORTH, SOUTH, EAST), "south_east"),
        ((NORTH, SOUTH, WEST), "south_west"),
        ((NORTH, EAST, WEST), "north_east"),
        ((NORTH, SOUTH, EAST, WEST), "south_east"),
    ],
)
def test_a_junction_turns_south_and_east(around, shape):
    assert shapes_of(track(*around, HERE))[HERE] == shape


def test_finished_track_stays_and_a_broken_rail_frees_two_ends():
    world = track(WEST, HERE, EAST)
    assert place_block(world, SOUTH, "rail", yaw=90) == [SOUTH]
    assert set(shapes_of(world).values()) == {"east_west"}
    assert break_block(world, EAST) == [EAST]
    assert place_block(world, SOUTH, "rail", yaw=90) == [SOUTH, HERE]
    assert shapes_of(world) == {WEST: "east_west", HERE: "south_west", SOUTH: "north_south"}


def test_a_powered_rail_slopes_but_neither_curves_nor_leaves_its_neighbour():
    world = track(NORTH, HERE, EAST, (0, 1, 1), block="powered_rail[powered=true]")
    assert [shapes_of(world)[cell] for cell in (NORTH, HERE, EAST)] == ["north_south", "ascending_south", "north_south"]
    assert {world.block_type(name).rail_power for name in world.block_counts()} == {"boost"}


def test_only_a_rail_replaces_a_rail_and_water_stays_in_it():
    world = track(WEST, EAST)
    world.set_block(HERE, "water")
    place_block(world, HERE, "rail")
    assert place_block(world, HERE, "stone") == []
    assert place_block(world, HERE, "powered_rail", yaw=0) == [HERE]
    assert world.get_block(HERE) == "powered_rail[shape=east_west,waterlogged=true]"


def test_rails_of_ones_own_join_in_the_shapes_that_they_have():
    world = World()
    world.define_block("buffer", rail="east_west")
    world.define_block("tram", rail="north_south")
    for shape in "east_west", "south_west":
        world.define_block(f"tram[shape={shape}]", rail=shape)
    for cell, block in (WEST, "buffer"), (HERE, "tram"), (SOUTH, "rail"), ((-1, 0, -1), "tram[shape=east_west]"):
        place_block(world, cell, block, yaw=0)
    assert blocks_of(world) == {WEST: "buffer", HERE: "tram[shape=south_west]", SOUTH: "rail", (-1, 0, -1): "tram"}


def test_on_a_ship_a_rail_follows_the_view_and_the_ships_own_track():
    blocks = World()
    blocks.set_block((0, -1, 0), "stone")
    blocks = World().add_blocks(blocks, (20, 5, 0), rotation=rotation_matrix((0, 1, 0), 90)).blocks
    place_block(blocks, HERE, "rail", yaw=0)
    assert blocks.get_block(HERE) == "rail[shape=east_west]"
    place_block(blocks, (0, 1, -1), "rail", yaw=0)
    assert blocks.get_block(HERE) == "rail[shape=ascending_north]"


def test_a_powered_rail_is_switched_but_is_no_door():
    world = World()
    world.fill((0, -1, -3), (0, -1, 3), "stone")
    world.fill((0, 0, -3), (0, 0, 3), "powered_rail")
    world.set_block((0, 0, 2), "oak_fence_gate")
    path = Navigator(world, doors=True).find_path((0.5, 0, -2.5), (0.5, 0, 3.5))
    assert path.doors([(0.5, 0, z / 2) for z in range(-5, 7)]) == [(0, 0, 2)]
    for power in "boost", "brake":
        assert toggle_block(world, HERE)
        assert [world.block_type(world.get_block(cell)).rail_power for cell in (HERE, SOUTH)] == [power, "brake"]


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))))
def test_four_fills_make_a_loop_across_chunks(order):
    world, corners = World(), [(-2, 0, -1), (16, 0, -1), (16, 0, 3), (-2, 0, 3)]
    for side in order:
        world.fill(corners[side], corners[side - 1], "rail")
    expected = {(x, 0, z): "east_west" for x in range(-1, 16) for z in (-1, 3)}
    expected |= {(x, 0, z): "north_south" for x in (-2, 16) for z in range(3)}
    expected |= zip(corners, ["south_east", "south_west", "north_west", "north_east"], strict=True)
    assert shapes_of(world) == expected


@pytest.mark.parametrize(
    ("block", "corner", "shape"),
    [
        ("rail[shape=north_south]", (3, 0, 0), "north_south"),
        ("rail", (3, 0, 1), "east_west"),
        ("rail", (1, 0, 1), "north_south"),
    ],
)
def test_a_fill_with_a_shape_or_of_an_area_joins_nothing(block, corner, shape):
    world = track(WEST)
    world.fill(HERE, corner, block)
    shapes = shapes_of(world)
    assert (shapes.pop(WEST), set(shapes.values())) == ("north_south", {shape})
