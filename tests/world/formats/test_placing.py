"""The arguments of `load`, placing files into a world, and finding a spawn."""

import warnings

import numpy as np
import pytest

from tests.support import file_builders as build
from tests.support.file_builders import FLOOR, blocks_of, row_of, snapshot
from tests.support.saved_world import version_1_world
from tests.support.scenes import BODY, DATA, FAR, floor_world, mesh_world, strip
from voxelcollide import AABB, rotation_matrix
from voxelcollide.world import Body, FormatError, UnknownBlockWarning, World, find_spawn

SAVED = (DATA / "version-1.vcw").read_bytes()
WHITE_DOT = build.vox(build.vox_model((1, 1, 1), [(0, 0, 0, 1)]))


@pytest.fixture
def load(tmp_path):
    return build.loader(tmp_path)


def assert_stands(world, spot, body=BODY):
    move = world.move(body, spot, (0, -0.5, 0))
    assert not world.overlaps(body.aabb(spot))
    assert move.on_ground
    assert move.position == pytest.approx(spot, rel=0, abs=1e-5)


def test_a_mesh_and_a_schematic_share_a_world(load):
    world = load(build.obj(FLOOR))
    spawn = world.spawn
    world.fill((20, 0, 0), (22, 0, 0), "dirt")
    assert load(row_of("oak_fence", "air", "stone"), into=world, offset=(20, 0, 0)) is world
    assert list(blocks_of(world).values()) == ["oak_fence", "dirt", "stone"]
    assert world.overlaps(AABB((20.4, 1.2, 0.4), (20.6, 1.4, 0.6)))
    assert (len(world.triangles()), world.spawn) == (2, spawn)


def test_a_missing_or_buried_spawn_is_found_anew(load):
    world = load(row_of("stone"), into=World())
    assert world.spawn == (0.5, 1, 0.5)
    assert load(row_of("stone"), into=world, offset=(0, 1, 0)).spawn == (0.5, 2, 0.5)


@pytest.mark.parametrize("offset", [(32, -16, 0), (5, -3, 17)])
def test_a_saved_world_is_placed_at_an_offset(load, offset):
    world, original = World(), version_1_world()
    world.add_box(AABB((0, 90, 0), (1, 91, 1)))
    load(SAVED, into=world, offset=offset)
    assert blocks_of(world) == {tuple(np.add(c, offset).tolist()): name for c, name in blocks_of(original).items()}
    assert np.allclose(world.triangles(), original.triangles() + offset)
    assert [solid.id for solid in world.solids] == [1, 3, 4, 5]
    assert world.block_type("dirt") == original.block_type("dirt")
    assert world.spawn == original.spawn + offset


def test_blocks_that_the_user_defined_give_minecraft_names_their_shape(load):
    world = World()
    pipe = world.define_block("mod:pipe", boxes=[(0, 0, 0, 1, 0.25, 1)])
    stone = world.define_block("stone", slipperiness=0.98)
    with warnings.catch_warnings(action="error"):
        load(row_of("mod:pipe[axis=x]", "minecraft:stone"), into=world)
    assert world.block_type(world.get_block((0, 0, 0))).boxes == pipe.boxes
    assert world.block_type(world.get_block((1, 0, 0))) == stone


def test_the_same_file_can_be_placed_twice(load):
    assert load(WHITE_DOT, into=load(WHITE_DOT), offset=(3, 0, 0)).block_counts() == {"vox:ffffff": 2}


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [
        (WHITE_DOT, ValueError, "define block 'vox:ffffff' differently"),
        (SAVED, ValueError, "define block 'dirt' differently"),
        (SAVED[:-2], FormatError, "truncated"),
        (row_of("wedge", "stone"), UnknownBlockWarning, "wedge"),
        (build.nbt(build.sponge(np.arange(40).reshape(1, -1, 1) // 39, ["sand"])), FormatError, "out of range"),
    ],
    ids=range(5),
)
def test_a_failed_load_changes_nothing(load, data, error, cause):
    world = floor_world("dirt", reach=2)
    world.define_block("vox:ffffff", boxes=[])
    before = snapshot(world), world.revision
    with warnings.catch_warnings(action="error"), pytest.raises(error, match=cause):
        load(data, into=world)
    assert (snapshot(world), world.revision) == before
    with pytest.raises(ValueError, match="unknown block"):
        world.block_type("wedge")


@pytest.mark.parametrize(
    ("is_mesh", "options", "error", "cause"),
    [
        (True, {"up": "w"}, ValueError, "up must be"),
        (True, {"scale": 0}, ValueError, "scale must be"),
        (True, {"scale": float("nan")}, ValueError, "scale must be"),
        (True, {"area": ((0, 0), (1, 1))}, ValueError, "area applies"),
        (True, {"into": "world"}, TypeError, "into"),
        (False, {"scale": 2}, ValueError, "apply to meshes"),
        (False, {"up": "z"}, ValueError, "apply to meshes"),
        (False, {"offset": (0.5, 0, 0)}, ValueError, "offset must be whole"),
        (False, {"area": (0, 0, 1, 1)}, ValueError, "area must be two corners"),
        (False, {"area": ((0, 0), (1.5, 1))}, ValueError, "area must be"),
    ],
)
def test_bad_arguments_are_named(load, is_mesh, options, error, cause):
    with pytest.raises(error, match=cause):
        load(build.obj(FLOOR) if is_mesh else row_of("stone"), **options)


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
    assert find_spawn(world, near=(9, 0, -8.2)).z == -8.5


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
def test_a_spawn_prefers_a_yard_to_a_flat_roof_but_not_the_inside_of_a_hollow_model():
    world = World()
    world.fill((-8, -1, -8), (8, 3, 8), "bricks")
    world.fill((-7, 0, -7), (7, 2, 7), "air")
    assert find_spawn(world).y == 4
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
