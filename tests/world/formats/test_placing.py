"""The arguments of `load`, and placing files into a world."""

import warnings

import numpy as np
import pytest

from tests.support.files import file_builders as build
from tests.support.files.file_builders import FLOOR, blocks_of, row_of, snapshot
from tests.support.files.saved_world import version_1_world
from tests.support.scenes import DATA, floor_world
from voxelcollide import AABB
from voxelcollide.world import FormatError, UnknownBlockWarning, World

SAVED = (DATA / "version-1.vcw").read_bytes()
WHITE_DOT = build.vox(build.vox_model((1, 1, 1), [(0, 0, 0, 1)]))


@pytest.fixture
def load(tmp_path):
    return build.loader(tmp_path)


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
