"""Saving worlds, and opening those that earlier releases saved."""

import dataclasses
import gzip
import json
import os
import struct
import subprocess
import sys

import pytest

from tests.support.files import file_builders as build
from tests.support.files.file_builders import snapshot
from tests.support.files.game_files import GameFile
from tests.support.files.saved_world import named_blocks_world, version_1_world, version_4_world
from tests.support.scenes import DATA
from voxelcollide import AABB
from voxelcollide.world import BlockType, FormatError, World, load, save_game

FIXTURE = DATA / "version-1.vcw"


def edited(change=lambda index: None, arrays=lambda rest: rest):
    index, rest = build.vcw_parts(FIXTURE.read_bytes())
    change(index)
    text = json.dumps(index).encode()
    return FIXTURE.read_bytes()[:12] + gzip.compress(struct.pack("<I", len(text)) + text + arrays(rest))


def entry(index, name):
    return next(block for block in index["blocks"] if block["name"] == name)


@pytest.mark.parametrize("fresh", [False, True], ids=["the version 1 file", "a new file"])
def test_everything_comes_back_exactly(tmp_path, fresh):
    original = version_1_world()
    original.save(tmp_path / "new")
    world = load(tmp_path / "new" if fresh else FIXTURE)
    assert snapshot(world) == snapshot(original)
    assert world.block_type("never placed") == original.block_type("never placed")
    assert world.solids[0].mesh is world.solids[2].mesh
    assert [solid.id for solid in world.solids] == [2, 3, 4]
    assert world.add_box(AABB((0, 0, 0), (1, 1, 1))).id == 6
    assert world.overlaps(AABB((10.4, 1.2, 3.4), (10.6, 1.4, 3.6))), "the fence reaches into the cell above"


def test_the_version_4_file_opens_whole():
    world, original = load(DATA / "version-4.vcw"), version_4_world()
    assert snapshot(world) == snapshot(original)
    assert [world.block_type(name) for name in original.block_counts()] == [
        original.block_type(name) for name in original.block_counts()
    ]
    assert world.solids[0].material == original.block_type("ember")


def test_blocks_of_version_3_keep_what_their_names_gave_them_and_built_in_ones_are_todays():
    world, original = load(DATA / "version-3-names.vcw"), named_blocks_world()
    gained = {
        "ladder[facing=east]": {"ladder_facing": "east"},
        "steel_trapdoor[facing=east,open=true]": {"hatch_facing": "east"},
        "ice": {"guides_falls": False},
        "cactus": {"hurts": True},
    }
    for name in *gained, "kerb", "window", "soul_sand", "oak_slab", "magma_block", "ladder":
        assert world.block_type(name) == original.block_type(name).replace(**gained.get(name, {}))
    assert [world.block_type(name).suffocates for name in ("kerb", "window", "soul_sand")] == [False, False, True]
    assert world.solids[0].material == original.block_type("magma_block")


def test_a_file_lists_every_behaviour_and_holds_those_in_use(tmp_path):
    world = World()
    world.define_block("spring", bounce=0.5, suffocates=False)
    world.save(tmp_path / "a")
    index = build.vcw_parts((tmp_path / "a").read_bytes())[0]
    shape = {"name", "boxes", "triangles", "color"}
    assert {*index["behaviours"], *shape} == {field.name for field in dataclasses.fields(BlockType)}
    assert index["blocks"][0].keys() == {*shape, "built_in", "bounce", "suffocates"}


def test_a_behaviour_needs_no_new_version(tmp_path):
    """A later release's file opens unless it uses one, and an earlier one's built-in blocks gain it."""
    world, path = World(), tmp_path / "a.vcw"
    world.set_block((0, 0, 0), "soul_sand")
    world.save(path)
    file = GameFile(path.read_bytes())
    file.index["behaviours"] = [*({*file.index["behaviours"]} - {"soul"}), "magnetic"]
    del file.index["blocks"][0]["soul"]
    path.write_bytes(file.to_bytes())
    assert load(path).block_type("soul_sand").soul
    file.index["blocks"][0]["magnetic"] = True
    path.write_bytes(file.to_bytes())
    with pytest.raises(FormatError, match=r"magnetic.*upgrade voxelcollide"):
        load(path)


def test_saving_what_was_loaded_gives_the_same_bytes(tmp_path):
    load(FIXTURE).save(tmp_path / "a")
    load(tmp_path / "a").save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_an_empty_world(tmp_path):
    World().save(tmp_path / "a")
    assert snapshot(load(tmp_path / "a")) == snapshot(World())


def test_equal_chunks_are_stored_once_and_edited_apart(tmp_path):
    world = World()
    world.fill((0, 0, 0), (159, 20, 159), "stone")
    world.save(tmp_path / "a")
    assert build.vcw_parts((tmp_path / "a").read_bytes())[0]["arrays"] == 2
    loaded = load(tmp_path / "a")
    loaded.set_block((0, 20, 0), "dirt")
    assert loaded.block_counts() == {"stone": 160 * 21 * 160 - 1, "dirt": 1}


def test_a_built_in_block_keeps_the_shape_that_it_was_saved_with(tmp_path):
    def as_if_from_another_release(index):
        entry(index, "stone").update(boxes=[[0, 0, 0, 1, 0.9, 1]])
        entry(index, "ice").update(name="retired_block")
        entry(index, "oak_fence").update(color=[0, 0, 0, 0])

    world = build.loader(tmp_path)(edited(as_if_from_another_release))
    assert world.block_type("stone").boxes == ((0, 0, 0, 1, 0.9, 1),)
    assert world.block_type("retired_block").slipperiness == 0.98
    assert world.block_type("oak_fence") == World().block_type("oak_fence")


GOOD = FIXTURE.read_bytes()
REFUSALS = {
    "version 6, and this release reads up to 5": lambda: GOOD[:8] + b"\6" + GOOD[9:],
    "truncated": lambda: GOOD[:-1],
    "compressed data is damaged": lambda: GOOD[:-8] + bytes(8),
    "copied as text": lambda: GOOD.replace(b"\r\n", b"\n"),
    "less than its index": lambda: edited(arrays=lambda rest: rest[:-1]),
    "more than its index": lambda: edited(arrays=lambda rest: rest + b"\0"),
    "listed twice": lambda: edited(arrays=lambda rest: rest[:16] * 2 + rest[32:]),
    "too large": lambda: edited(lambda index: index.update(meshes=[10**9])),
    "out of range for its 7": lambda: edited(lambda index: index.update(blocks=index["blocks"][:7])),
    "defined twice": lambda: edited(lambda index: entry(index, "wedge").update(name="dirt")),
    "lacks 'spawn'": lambda: edited(lambda index: index.pop("spawn")),
    "bounce must be": lambda: edited(lambda index: entry(index, "wedge").update(bounce=-1)),
    "id of a solid": lambda: edited(lambda index: index["solids"][1].update(id=2)),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_files_are_refused_by_name_and_cause(tmp_path, cause):
    with pytest.raises(FormatError, match=rf"bad\.vcw: .*{cause}"):
        build.loader(tmp_path)(REFUSALS[cause](), name="bad.vcw")


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, error):
    def fail(_):
        raise error

    (tmp_path / "a").write_bytes(GOOD)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(error)):
        version_1_world().save(tmp_path / "a")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("a", GOOD)]


@pytest.mark.slow
def test_a_process_that_dies_while_saving_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_bytes(GOOD)
    code = "import os, sys, voxelcollide.world as w; os.fsync = lambda _: os._exit(9); w.World().save(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "a"]).returncode == 9
    assert (tmp_path / "a").read_bytes() == GOOD


@pytest.mark.skipif(os.name != "posix", reason="needs links and file modes")
def test_saving_keeps_a_link_and_the_mode(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    version_1_world().save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
    assert load(tmp_path / "real").spawn == version_1_world().spawn


SAVERS = [lambda path: World().save(path), lambda path: save_game(path, World())]


@pytest.mark.parametrize("save", SAVERS)
@pytest.mark.parametrize("name", ["level.dat", "castle", "castle.vcw", "link.vcw"])
def test_saving_replaces_no_file_of_another_format(tmp_path, save, name):
    original = build.row_of("stone")
    if name == "link.vcw":
        if os.name != "posix":
            pytest.skip("needs links")
        (tmp_path / name).symlink_to("castle.schem")
    (tmp_path / name).write_bytes(original)
    with pytest.raises(ValueError, match=rf"{name}' is no \.vcw file"):
        save(tmp_path / name)
    assert {file.read_bytes() for file in tmp_path.iterdir()} == {original}


@pytest.mark.parametrize("save", SAVERS)
@pytest.mark.parametrize("old", [GOOD, GOOD[:20], b""], ids=["whole", "cut", "empty"])
def test_saving_replaces_a_vcw_of_any_name_or_an_empty_file(tmp_path, save, old):
    (tmp_path / "world.dat").write_bytes(old)
    save(tmp_path / "world.dat")
    assert snapshot(load(tmp_path / "world.dat")) == snapshot(World())


def test_bad_paths_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere.a\.vcw"):
        World().save(tmp_path / "nowhere" / "a.vcw")
    with pytest.raises(IsADirectoryError):
        World().save(tmp_path)
    with pytest.raises(ValueError, match=r"only the \.vcw format"):
        World().save(tmp_path / "house.schem")
    with pytest.raises(TypeError, match="path"):
        World().save(3)
    assert not list(tmp_path.iterdir())
