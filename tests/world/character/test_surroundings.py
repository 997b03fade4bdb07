"""Currents, bubbles, powder snow, push-out and shifted plants, for what the recordings do not pin."""

import ctypes
import itertools
import math

import numpy as np
import pytest

from tests.support.scenes import BODY, FAR, floor_world, strip, wall
from voxelcollide import AABB
from voxelcollide.world import MINECRAFT, BlockType, Character, Effects, Entities, Input, World

ITEM = AABB((-0.125, 0, -0.125), (0.125, 0.25, 0.125))


def after(player, ticks, **keys):
    for _ in range(ticks):
        player.tick(Input(**keys))
    return player.position


def first_push(world, position=(0.5, 0, 0.5)):
    """What a current adds to the first move of a weightless player."""
    player = Character(world, position, profile=MINECRAFT.replace(gravity=0))
    return after(player, 1) - position


def stream(world):
    for z in range(8):
        world.fill((-2, 0, z), (2, 0, z), f"water[level={z}]")
    return world


# Currents and bubble columns


@pytest.mark.parametrize(
    ("here", "ahead", "push"),
    [
        ("water", "water", 0),
        ("water", "water[level=1]", 0.014),
        ("water[level=1]", "water", -0.014),
        ("water[level=5]", "water[level=6]", 0.014 * (3 / 9 - 0.001)),
        ("water[level=7]", "water[level=6]", -0.0045),
        ("water", "lava[level=2]", 0),
        ("lava", "lava[level=2]", 0.0045),
        ("oil", "thin oil", 0.014),
    ],
)
def test_a_current_runs_down_the_surface(here, ahead, push):
    world = floor_world()
    world.define_block("oil", liquid="water")
    world.define_block("thin oil", liquid="water", liquid_height=0.5)
    world.set_blocks((0, 0, 15), [[[0, 1]]], [here, ahead])
    assert first_push(world, (0.5, 0, 15.5)) == pytest.approx((0, 0, push), abs=1e-8)


def test_lava_pushes_a_moving_player_by_a_sixth_as_much():
    world = floor_world()
    world.set_blocks((0, 0, 0), [[[0, 1]]], ["lava", "lava[level=2]"])
    assert after(Character(world, (0.5, 0, 0.5), velocity=(0.01, 0, 0)), 1).z == pytest.approx(0.5 + 0.014 / 6)


@pytest.mark.parametrize(("ahead", "push"), [("air", 0.014), ("torch", 0.014), ("stone", 0)])
def test_a_current_runs_over_a_ledge(ahead, push):
    world = floor_world()
    world.set_blocks((0, -1, 0), [[[0, 1], [1, 2]]], ["stone", "water", ahead])
    assert first_push(world) == pytest.approx((0, 0, push))


@pytest.mark.parametrize("liquid", ["water[level=8]", "cascade"])
@pytest.mark.parametrize(("side", "push"), [("stone", -0.014), ("packed_ice", -0.014), ("ice", 0), ("oak_fence", 0)])
def test_a_waterfall_pulls_down_along_a_wall(liquid, side, push):
    world = World()
    world.define_block("cascade", liquid="water", falling=True)
    world.fill((0, -3, 0), (0, 5, 0), liquid)
    world.fill((1, -3, 0), (1, 5, 0), side)
    assert first_push(world) == pytest.approx((0, push, 0))


@pytest.mark.parametrize(
    ("bubbles", "top", "before", "cap"),
    [("up", 9, 2, 0.7), ("up", 0, 3, 1.8), ("down", 9, -1, -0.3), ("down", 0, -2, -0.9)],
)
def test_the_top_speeds_in_a_bubble_column(bubbles, top, before, cap):
    world = World()
    world.define_block("jet", liquid="water", bubbles=bubbles)
    world.fill((0, -9 * bool(top), 0), (0, top, 0), "jet")
    player = Character(world, (0.5, 0.5, 0.5), velocity=(0, before, 0))
    player.tick()
    assert player.velocity.y == pytest.approx(cap)


def cells_as_each_axis_ends(start, end, wish):
    """Of a standing player's box, shrunk a little. An axis along which it did not move has no part."""
    place, cells = list(start), set()
    for axis in (1, 2, 0) if abs(wish[0]) < abs(wish[2]) else (1, 0, 2):
        if place[axis] != end[axis]:
            place[axis] = end[axis]
            low, high = np.add(place, (-0.3, 0, -0.3)) + 1e-5, np.add(place, (0.3, 1.8, 0.3)) - 1e-5
            cells.update(itertools.product(*map(range, np.floor(low).astype(int), np.ceil(high).astype(int))))
    return cells


@pytest.mark.parametrize("has_floor", [False, True])
def test_a_bubble_column_acts_once_from_each_cell_that_the_box_is_in_after_an_axis_of_its_move(has_floor):
    """A twin in still water makes the same move, so the two differ by just what the bubbles add."""
    rng, still, bubbling = np.random.default_rng(0), World(), World()
    columns = {(x, y, z) for x, z in [(0, 0), (1, 1), (-1, 1)] for y in range(-3, 9)}
    for world in still, bubbling:
        world.fill((-4, -3, -4), (4, 9, 4), "water")
        world.fill((-4, -4 + 3 * has_floor, -4), (4, -4 + 3 * has_floor, 4), "stone")
    for cell in columns:
        if bubbling.get_block(cell) == "water":
            bubbling.set_block(cell, "bubble_column[drag=false]")
    counts = set()
    for _ in range(150):
        start = rng.uniform((-1.5, 0, -0.7), (2.5, 1 - has_floor, 2.7))
        wish = rng.uniform((-0.6, -0.2, -0.6), (0.6, -0.01, 0.6))
        twin, player = (Character(world, start, velocity=wish) for world in (still, bubbling))
        assert after(twin, 1) == after(player, 1)
        count = len(columns & cells_as_each_axis_ends(start, player.position, wish))
        assert player.velocity.y - twin.velocity.y == pytest.approx(0.06 * count, abs=1e-12)
        counts.add(count)
    assert {0, 2, 4} <= counts


@pytest.mark.parametrize(("web", "is_caught"), [((6, 0, 0), True), ((3, 0, 2), False), ((0, 0, 4), False)])
def test_a_cobweb_catches_a_fast_player_on_the_way_that_it_really_took(web, is_caught):
    """Among blocks that is along X and then along Z, not along the diagonal."""
    world = floor_world()
    world.set_block(web, "cobweb")
    player = Character(world, (0.5, 0, 0.5))
    assert player.move((6, 0, 4)).position == (6.5, 0, 4.5)
    assert player.move((0, 0, 1)).motion.z == (0.25 if is_caught else 1)


@pytest.mark.parametrize("rate", [20, 60])
def test_a_stream_carries_a_player_over_a_mesh_as_over_blocks(rate):
    on_mesh = stream(World())
    on_mesh.add_mesh(strip((-9, 0), (9, 0)))
    drift = after(Character(on_mesh, (0.5, 0, 0.5), profile=MINECRAFT.at_rate(rate)), 2 * rate)
    assert drift == pytest.approx(after(Character(stream(floor_world()), (0.5, 0, 0.5)), 40), abs=0.05)
    assert drift.z > 2.5


@pytest.mark.parametrize("options", [{}, {"buoyancy": 2}, {"solid": True}])
def test_a_current_wakes_an_item_and_carries_it_to_the_end_of_the_stream(options):
    entities = Entities(floor_world())
    item = entities.create((0.5, 0, 0.5), collider=ITEM, dynamic=True, gravity=0.04, **options)
    for tick in range(900):
        if tick == 5:
            stream(entities.world)
        entities.step()
    assert entities.get(item).position == pytest.approx((0.5, 0, 8.15), abs=0.05)
    assert entities.get(item).velocity == (0, 0, 0)


@pytest.mark.parametrize(("drag", "buoyancy", "low", "high"), [("false", 0, 5.5, 8), ("true", 1.5, 0, 0.01)])
def test_a_bubble_column_carries_an_item_against_its_weight(drag, buoyancy, low, high):
    entities = Entities(floor_world())
    entities.world.fill((0, 0, 0), (0, 5, 0), f"bubble_column[drag={drag}]")
    item = entities.create((0.5, 3, 0.5), collider=ITEM, dynamic=True, gravity=0.04, buoyancy=buoyancy)
    for _ in range(150):
        entities.step()
    assert low - 1e-5 <= entities.get(item).position.y <= high


# Powder snow


@pytest.mark.parametrize("block", ["powder_snow", "foam"])
@pytest.mark.parametrize(
    ("height", "boots", "sneak", "stop"),
    [(1, False, False, -3), (1, True, False, 0), (1, True, True, -3), (9, False, False, -0.1), (9, True, True, -0.1)],
)
def test_where_a_fall_into_powder_snow_first_stops(block, height, boots, sneak, stop):
    world = World()
    world.define_block("foam", powder=True, drag=(0.5, 1, 0.5))
    world.set_blocks((0, -4, 0), [[[0], [1], [1], [1]]], ["stone", block])
    player = Character(world, (0.5, height, 0.5))
    player.effects = Effects(leather_boots=boots)
    while not player.on_ground:
        player.tick(Input(sneak=sneak))
    assert (player.position.y, player.in_powder_snow) == (pytest.approx(stop), stop < 0)


@pytest.mark.parametrize(("x", "factor"), [(0.9, 1), (1.1, 0.9)])
def test_powder_snow_slows_only_feet_that_are_in_it(x, factor):
    world, free = floor_world(), Character(floor_world(), (x, 0, 0.5))
    world.fill((1, 0, 0), (1, 1, 9), "powder_snow")
    player = Character(world, (x, 0, 0.5))
    strides = [after(each, 3).z - after(each, 1, forward=1).z for each in (player, free)]
    assert (strides[0] / strides[1], player.in_powder_snow) == (pytest.approx(factor), True)


# Push-out


def pillar(block="stone"):
    world = floor_world()
    world.fill((1, 0, 0), (1, 2, 0), block)
    return world


@pytest.mark.parametrize(
    ("block", "overlap", "motion"),
    [("stone", 0.001, 0), ("stone", 0.05, 0), ("stone", 0.1, -0.1), ("glass", 0.1, 0), ("oak_leaves", 0.1, 0)],
)
def test_a_player_is_eased_out_of_a_block_by_its_velocity(block, overlap, motion):
    assert after(Character(pillar(block), (0.7 + overlap, 0, 0.5)), 1).x == pytest.approx(0.7 + overlap + motion)


@pytest.mark.parametrize("block", ["soul_sand", "mud", "farmland", "dirt_path", "quicksand"])
def test_some_low_blocks_ease_out_a_player_that_is_in_them_but_not_one_that_is_on_them(block):
    world = floor_world()
    world.define_block("quicksand", boxes=[(0, 0, 0, 1, 0.7, 1)], suffocates=True)
    world.set_block((1, 0, 0), block)
    assert after(Character(world, (0.8, 0, 0.5)), 1).x == pytest.approx(0.7)
    world.set_block((1, 2, 0), "oak_slab")  # so that it has no room to stand, and looks for a way out
    top = (1.2, world.block_type(block).boxes[0][4], 0.5)
    assert after(Character(world, top), 5) == pytest.approx(top)


def test_by_default_only_a_full_cube_suffocates_whatever_it_was_copied_from():
    stone, slab, glass, mud = map(World().block_type, ["stone", "oak_slab", "glass", "mud"])
    pushing = [stone, mud, slab.replace(boxes=stone.boxes), mud.replace(name="tar"), slab.replace(suffocates=True)]
    others = [slab, glass, stone.replace(boxes=slab.boxes), glass.replace(name="ruby"), stone.replace(one_way=True)]
    assert [block.suffocates for block in pushing + others] == [True] * 5 + [False] * 5


def test_it_leaves_by_the_nearest_side_that_is_open():
    world = pillar()
    assert after(Character(world, (1.22, 0, 0.25)), 1) == pytest.approx((1.12, 0, 0.15))
    world.set_block((0, 1, 0), "stone")
    assert after(Character(world, (1.22, 0, 0.25)), 1) == pytest.approx((1.22, 0, 0.15))


def test_moves_meshes_and_floors_undo_a_shallow_overlap_at_once():
    meshed = floor_world()
    meshed.add_mesh(wall((1, -5), (1, 5)))
    ends = [
        pillar().move(BODY, (0.75, 0, 0.5), (0, 0, 0)).position,
        Character(pillar(), (0.75, 0, 0.5)).move((0, 0, 0)).position,
        after(Character(meshed, (0.75, 0, 0.5)), 1),
    ]
    assert np.array(ends) == pytest.approx(np.array([(0.7, 0, 0.5)] * 3), abs=1e-5)
    assert after(Character(floor_world(reach=0), (0.5, -0.05, 0.5)), 5) == pytest.approx((0.5, 0, 0.5))


@pytest.mark.parametrize("x", [1, 1000, 70_000, -500_000])
@pytest.mark.parametrize("yaw", [90, -90])
def test_a_position_that_is_rounded_to_float32_never_leaks_through_a_wall(x, yaw):
    world = World()
    world.set_blocks((x - 1, -1, 0), [[[1]] * 3, [[1], [0], [0]], [[1]] * 3], ["air", "glass"])
    player = Character(world, (x + 0.5, 0, 0.5))
    for _ in range(20):
        player.position = np.float32(after(player, 1, forward=1, sprint=True, yaw=yaw))
    assert abs(player.position.x - x - 0.5) < 0.25


# Shapes that depend on their cell


def games_offset(x, z, limit):
    seed = ctypes.c_int32(x * 3129871).value ^ z * 116129781
    seed = ctypes.c_int64(seed * seed * 42317861 + seed * 11).value >> 16
    return [np.clip(((bits & 15) / 15 - 0.5) / 2, -limit, limit) for bits in (seed, seed >> 8)]


@pytest.mark.parametrize(
    ("block", "width", "limit"), [("bamboo", 3 / 16, 0.25), ("pointed_dripstone", 6 / 16, 0.125), ("reed", 1, 0.2)]
)
def test_a_plant_stands_where_its_cell_puts_it(block, width, limit):
    world = World()
    world.define_block("reed", max_offset=0.2)
    for x, z in [(0, 0), (FAR, -FAR), *np.random.default_rng(0).integers(-9999, 9999, (12, 2)).tolist()]:
        world.set_block((x, 7, z), block)
        dx, dz = games_offset(x, z, limit)
        assert world.block_type(block).offset_at((x, 7, z)) == pytest.approx((dx, 0, dz), abs=1e-7)
        middle = np.array([x + 0.5 + dx, 7.5, z + 0.5 + dz])
        for way in np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]):
            assert world.raycast(middle - 2 * way, way, 3).distance == pytest.approx(2 - width / 2, abs=1e-6)
            edge = middle + way * (width / 2 - 0.01)
            assert world.overlaps(AABB(edge - 0.001, edge + 0.001))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"bubbles": "left"}, "bubbles must be one of"),
        ({"ladder_facing": "up"}, "ladder_facing must be one of"),
        ({"hatch_facing": 1}, "hatch_facing must be one of"),
        ({"powder": True, "boxes": [(0, 0, 0, 1, 1, 1)]}, "powder cannot have boxes"),
        ({"max_offset": math.nan}, "max_offset"),
        ({"max_offset": 0.25, "boxes": [(-0.9, 0, 0, 1, 1, 1)]}, "with their max_offset"),
    ],
)
def test_bad_behaviours_are_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        BlockType("odd", **fields)
