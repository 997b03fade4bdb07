"""Finding a spawn: on the ground, on the floor of a building, and where the caller asks."""

import numpy as np
import pytest

from tests.support.scenes import BODY, FAR, floor_world, mesh_world, strip
from voxelcollide import AABB, rotation_matrix
from voxelcollide.world import Body, World, find_spawn

MATERIALS = ["blocks", "boxes", "mesh"]


def assert_stands(world, spot, body=BODY):
    move = world.move(body, spot, (0, -0.5, 0))
    assert not world.overlaps(body.aabb(spot))
    assert move.on_ground
    assert move.position == pytest.approx(spot, rel=0, abs=1e-5)


def built_of(material, *boxes):
    """A world of boxes, each given by two corners in whole numbers."""
    world = World()
    for low, high in boxes:
        if material == "blocks":
            world.fill(low, np.subtract(high, 1), "stone")
        elif material == "boxes":
            world.add_box(AABB(low, high))
        else:
            world.add_mesh(AABB(low, high).to_triangles())
    return world


def slab(top, reach, thickness=1):
    return (-reach, top - thickness, -reach), (reach, top, reach)


def sheet(y, reach=6, winding=1):
    return np.array(strip((-reach, y), (reach, y), half_width=reach))[:, ::winding]


def height_of(spot):
    return round(spot.y, 3)


def test_nowhere_to_stand():
    assert find_spawn(World()) is None
    assert find_spawn(floor_world("water", reach=1)) is None
    assert find_spawn(mesh_world(strip((0, 0), (1, 5), half_width=1))) is None


@pytest.mark.parametrize("degrees", [0, 12, 45])
@pytest.mark.parametrize("position", [(0, 0, 0), (FAR, 0, -FAR)])
@pytest.mark.parametrize("winding", [1, -1])
@pytest.mark.slow
def test_a_spawn_on_a_slope(degrees, position, winding):
    world = mesh_world(np.array(strip((0, 0), (20, 20 * np.tan(np.radians(degrees)))))[:, ::winding], position)
    assert_stands(world, find_spawn(world))


def test_a_spawn_avoids_water_treetops_and_caves():
    world = World()
    world.fill((-12, -9, -12), (12, -1, 12), "stone")
    world.fill((-11, -7, -11), (11, -5, 11), "air")
    world.fill((-12, -1, -12), (0, -1, 12), "water")
    world.fill((1, 4, -12), (6, 4, 12), "oak_leaves")
    spot = find_spawn(world)
    assert (spot.y, spot.x > 7) == (0, True)
    assert find_spawn(world, near=(9, 30, -8.2)).z == -8.5


@pytest.mark.slow
def test_a_spawn_prefers_a_room_to_a_pitched_roof():
    world = floor_world(reach=5)
    for x in range(-5, 6):
        world.fill((x, 9 - abs(x), -5), (x, 9 - abs(x), 5), "bricks")
    assert find_spawn(world).y == 0


@pytest.mark.slow
def test_a_wide_body_is_moved_aside_until_it_fits():
    world, body = World(), Body(width=1.9, height=1)
    world.add_box(AABB((0, -1, 0), (3, 0, 3)))
    world.add_mesh([[(2, -1, 1.5), (3, -1, 1.5), (2.4, 30, 1.5)]])
    assert_stands(world, find_spawn(world, body), body)


@pytest.mark.slow
@pytest.mark.parametrize("thickness", [1, 2, 3])
def test_a_spawn_prefers_a_narrow_room_to_the_ridge_of_its_roof(thickness):
    world = World()
    world.fill((-2, -1, -8), (2, 2 + thickness, 8), "bricks")
    world.fill((-1, 0, -7), (1, 2, 7), "air")
    world.fill((-2, 0, -8), (-2, 9, 8), "air")
    assert find_spawn(world).y == 0
    assert find_spawn(world, near=(0, 3 + thickness, 0)).y == 3 + thickness


@pytest.mark.slow
def test_a_spawn_prefers_a_yard_to_a_room_and_a_room_to_its_flat_roof():
    world = World()
    world.fill((-8, -1, -8), (8, 3, 8), "bricks")
    world.fill((-7, 0, -7), (7, 2, 7), "air")
    assert find_spawn(world).y == 0
    world.fill((9, -1, -3), (15, -1, 3), "grass_block")
    spot = find_spawn(world)
    assert (spot.y, spot.x > 9) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [20, 90, 110, 180, 200])
def test_a_spawn_is_on_the_upper_face_of_a_turned_box(degrees):
    world = World()
    world.add_box(AABB((-15, -15, -15), (15, 15, 15)), (100, 0, 0), rotation=rotation_matrix((0, 0, 1), degrees))
    spot = find_spawn(world)
    sine, cosine = np.sin(np.radians(degrees % 90)), np.cos(np.radians(degrees % 90))
    uphill_edge = spot.x - 100 + BODY.width / 2
    assert spot.y * cosine - uphill_edge * sine == pytest.approx(15, abs=1e-4)
    assert_stands(world, spot)


def test_a_spawn_is_on_a_turned_mesh():
    world = World()
    world.add_mesh([[(0, 0, 0), (9, 0, 0), (0, 9, 0)]], (0, 5, 0), rotation=rotation_matrix((1, 0, 0), -90))
    x, y, z = find_spawn(world)
    assert (y, x > 0, z < 0, x - z < 9) == (pytest.approx(5, abs=1e-4), True, True, True)


@pytest.mark.parametrize("cover", ["blocks", "box", "mesh"])
def test_a_spawn_is_under_what_the_body_does_not_meet(cover):
    world, body = World(), Body(mask=1)
    world.fill((-8, -1, -8), (8, -1, 8), "stone")
    slab = AABB((-99, 0, -99), (99, 9, 99))
    if cover == "blocks":
        world.define_block("mist", layer=2)
        world.fill((-8, 0, -8), (8, 8, 8), "mist")
    elif cover == "box":
        world.add_box(slab, layer=2)
    else:
        world.add_mesh(slab.to_triangles(), layer=2)
    assert find_spawn(world, body, near=(0, 9, 0)).y == pytest.approx(0, abs=1e-4)
    assert find_spawn(world, near=(0, 9, 0)).y == pytest.approx(9, abs=1e-4)


@pytest.mark.parametrize("material", MATERIALS)
@pytest.mark.parametrize("near", [(0.3, 0, -1.7), (4.9, 0, 4.9), (1.25, 5, 0), (0, 71, 2.5)])
def test_a_place_where_the_body_stands_is_kept(material, near):
    world = built_of(material, slab(0, 5), slab(5, 5), slab(71, 5), ((9, -1, -9), (30, 0, 9)))
    assert find_spawn(world, near=near) == pytest.approx(near, abs=1e-4)


@pytest.mark.parametrize(("block", "height"), [("white_carpet", 1 / 16), ("oak_slab", 0.5), ("water", 0), ("air", 0)])
def test_a_saved_cell_is_kept_whatever_lies_in_it(block, height):
    world = built_of("blocks", slab(0, 6), slab(5, 6))
    world.set_block((4, 0, 4), block)
    assert find_spawn(world, near=(4.5, 0, 4.5)) == (4.5, height, 4.5)


def test_a_hint_in_the_air_of_a_cave_drops_to_its_floor():
    assert find_spawn(built_of("blocks", slab(0, 6), slab(20, 6, thickness=10)), near=(2, 6, 1)) == (2, 0, 1)


@pytest.mark.slow
@pytest.mark.parametrize("material", ["blocks", "boxes"])
@pytest.mark.parametrize("storey", [0, 5, 10])
def test_a_hint_inside_a_pillar_keeps_its_storey(material, storey):
    world = built_of(material, slab(0, 7), slab(5, 7), slab(10, 7), slab(14, 1, thickness=14))
    assert height_of(find_spawn(world, near=(0, storey, 0))) == storey


@pytest.mark.slow
@pytest.mark.parametrize("material", MATERIALS)
@pytest.mark.parametrize(
    "covers",
    [[slab(4, 5)], [slab(71, 5)], [slab(6, 5, thickness=3)], [slab(4, 9)], [slab(4, 5), slab(8, 6), slab(12, 6)]],
    ids=["ceiling", "high lid", "thick roof", "wide eaves", "three storeys"],
)
def test_a_floor_beats_what_is_over_it(material, covers):
    world = built_of(material, slab(0, 5, thickness=3), *covers)
    spot = find_spawn(world)
    assert height_of(spot) == 0
    assert_stands(world, spot)


@pytest.mark.slow
@pytest.mark.parametrize("windings", [(1, 1), (1, -1), (-1, -1)])
def test_a_floor_beats_a_ceiling_of_one_sheet(windings):
    assert height_of(find_spawn(mesh_world([*sheet(0, 6, windings[0]), *sheet(5, 6, windings[1])]))) == 0


@pytest.mark.slow
def test_a_floor_of_blocks_beats_a_roof_of_triangles():
    world = built_of("blocks", slab(0, 6))
    world.add_mesh(sheet(5))
    assert find_spawn(world).y == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("top", "rest", "height"), [("bricks", "bricks", 0), ("bedrock", "netherrack", 0), ("dirt", "stone", 12)]
)
def test_a_thick_cover_is_a_roof_unless_it_is_earth(top, rest, height):
    world = built_of("blocks", slab(0, 5))
    world.fill((-5, 4, -5), (4, 10, 4), rest)
    world.fill((-5, 11, -5), (4, 11, 4), top)
    assert find_spawn(world).y == height


@pytest.mark.slow
@pytest.mark.parametrize("material", MATERIALS)
def test_a_cramped_ground_floor_beats_a_roomy_attic(material):
    walls = ((-6, 0, -6), (-1, 3, 6)), ((1, 0, -6), (6, 3, 6))
    spot = find_spawn(built_of(material, slab(0, 6), *walls, slab(4, 6), slab(9, 6)))
    assert (height_of(spot), abs(spot.x) < 1) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize(("cell", "block"), [((0, 0, 4), "oak_door"), ((5, -1, 0), "grass_block")])
def test_a_door_or_turf_tells_the_ground_floor_from_the_cellar(cell, block):
    world = built_of("blocks", slab(-4, 5), slab(0, 5), slab(4, 5), slab(8, 5))
    world.set_block((0, -4, 4), "oak_trapdoor")
    assert find_spawn(world).y == -4
    world.set_block(cell, block)
    assert find_spawn(world).y == 0


@pytest.mark.slow
@pytest.mark.parametrize("material", MATERIALS)
def test_a_yard_beats_the_cellar_of_the_house_beside_it(material):
    spot = find_spawn(built_of(material, slab(-4, 4), slab(0, 10), slab(4, 4)))
    assert (height_of(spot), max(abs(spot.x), abs(spot.z)) > 4) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize("under", [[], [slab(-4, 6, 4)], [slab(-3, 6, 4)]], ids=["alone", "stacked", "overlapping"])
def test_a_closed_mesh_is_no_room(under):
    assert height_of(find_spawn(built_of("mesh", slab(0, 6, thickness=4), *under))) == 0


@pytest.mark.slow
def test_a_spawn_is_inside_a_skybox_but_outside_a_crate():
    spot = find_spawn(built_of("mesh", slab(0, 12), slab(40, 14, thickness=80), slab(4, 4, thickness=4)))
    assert (height_of(spot), max(abs(spot.x), abs(spot.z)) > 4) == (0, True)
    world = mesh_world([*sheet(0, 12), *sheet(5, 12, winding=-1), *AABB(*slab(4, 4, thickness=4)).to_triangles()])
    spot = find_spawn(world)
    assert (height_of(spot), max(abs(spot.x), abs(spot.z)) > 4) == (0, True)


GROUND, HOUSE = slab(0, 60), slab(23, 36, thickness=23)
PARAPET = [((x, 23, z), (x + w, 26, z + d)) for w, d in [(72, 1), (1, 72)] for x, z in [(-36, -36), (36 - w, 36 - d)]]
DIORAMAS = {
    "house": [GROUND, HOUSE],
    "low house": [GROUND, slab(3, 36, thickness=3)],
    "house on most of the ground": [GROUND, slab(23, 52, thickness=23)],
    "house in a corner": [GROUND, ((-60, 0, -60), (36, 23, 36))],
    "parapet": [GROUND, HOUSE, *PARAPET],
    "steps on the roof": [GROUND, slab(22, 38, thickness=22), slab(23, 37), slab(24, 36)],
    "tower on a podium": [slab(0, 100), slab(9, 60, thickness=9), slab(30, 36, thickness=21)],
    "tower on a narrow podium": [GROUND, slab(9, 37, thickness=9), slab(30, 36, thickness=21)],
    "hollow house": [GROUND, slab(6, 36)],
}


@pytest.mark.slow
@pytest.mark.parametrize("material", MATERIALS)
@pytest.mark.parametrize("scene", DIORAMAS)
def test_a_diorama_starts_on_the_open_ground(material, scene):
    world = built_of(material, *DIORAMAS[scene])
    spot = find_spawn(world)
    assert height_of(spot) == 0
    assert world.raycast(spot + (0, 1, 0), (0, 1, 0), 99) is None
    assert_stands(world, spot)


HIGH_GROUND = {
    "hill": [GROUND, *(slab(y, 46 - y) for y in range(1, 11))],
    "stairs": [GROUND, slab(10, 36, thickness=10), *(((36, y - 1, -2), (46 - y, y, 2)) for y in range(1, 10))],
    "plinth": [slab(0, 39), slab(10, 36, thickness=10)],
    "cliff": [GROUND, ((-60, 0, -60), (60, 10, 34))],
    "lower islands": [slab(10, 36), ((40, -1, -60), (60, 0, 60)), ((-60, -1, -60), (-40, 0, 60))],
}


@pytest.mark.slow
@pytest.mark.parametrize("scene", HIGH_GROUND)
def test_high_ground_is_no_roof(scene):
    assert find_spawn(built_of("blocks", *HIGH_GROUND[scene])).y == 10


@pytest.mark.slow
def test_a_lane_around_a_solid_house_beats_its_roof():
    world = floor_world(reach=10)
    world.fill((-8, 0, -8), (8, 6, 8), "bricks")
    assert find_spawn(world).y == 0


def test_a_spawn_stays_on_top_if_it_is_asked_for_or_the_ground_is_wet():
    world = built_of("blocks", GROUND, HOUSE)
    assert find_spawn(world, near=(0, 30, 0)).y == 23
    world.fill((-60, -1, -60), (59, -1, 59), "water")
    world.fill((40, -1, 40), (50, -1, 50), "sand")
    assert find_spawn(world).y == 23
