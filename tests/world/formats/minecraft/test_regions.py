"""Region files and save folders: where chunks go, and what happens to damaged ones."""

import base64
import gzip
import struct
import warnings
import zlib

import numpy as np
import pytest

from tests.support.files import file_builders as build
from tests.support.files.damage import peak_memory
from tests.support.files.file_builders import column, nbt, region, section, write_files
from voxelcollide.world import FormatError, LoadWarning, NoFloorWarning, World, load

pytestmark = pytest.mark.filterwarnings("error")

STONE, DIRT = section(0, ["stone"]), section(0, ["dirt"])
GOOD = region(column(0, 0, STONE))


@pytest.mark.parametrize(
    ("method", "pack"), [(1, gzip.compress), (2, zlib.compress), (3, bytes), (4, build.lz4_stream)]
)
@pytest.mark.parametrize("count", [3, 17])
def test_sections_at_their_own_coordinates(tmp_path, method, pack, count):
    palette = ["air", *(f"note_block[note={note}]" for note in range(1, count))]
    ids = np.random.default_rng(count).integers(0, count, (16, 16, 16))
    ids[:, 6:] = 0
    parts = section(-4, ["bedrock"]), section(-3, palette, ids), section(5, ["air"]), {"Y": build.byte(-5)}
    unfinished = column(-2, 33, STONE, status="minecraft:carvers")
    world = build.loader(tmp_path)(region(column(-1, 33, *parts), unfinished, method=method, pack=pack))
    found, names = world.get_blocks((-16, -48, 528), (-1, -33, 543))
    assert np.array_equal(np.array(names)[found], np.array(palette)[ids])
    assert set(world.chunks()) == {(-1, -4, 33), (-1, -3, 33)}


# A chunk of stone in three blocks of 128 bytes, written by LZ4BlockOutputStream of lz4-java 1.8.0.
FROM_LZ4_JAVA = base64.b64decode(
    "TFo0QmxvY2sgfAAAAIAAAACqiQQJ8A8KAAADAAtEYXRhVmVyc2lvbgAAD3MDAAR4UG9zAAAdACMEegsA8TgIAAZTdGF0dXMADm1pbmVjcmFmdDpm"
    "dWxsCQAIc2VjdGlvbnMKAAAAAQEAAVkACgAMYmxvY2tfc3RhdGVzCQAHcGFsZXR0ZSMAkAgABE5hbWUAD0xaNEJsb2NrICgAAACAAAAASfyMDP8O"
    "bWluZWNyYWZ0OnN0b25lAAAABwADcGFkAAAAyAABAEtQAAAAAABMWjRCbG9jayALAAAAZQAAAK6+FgcfAAEATFAAAAAAAExaNEJsb2NrEAAAAAAA"
    "AAAAAAAAAA=="
)


def test_lz4_as_the_games_library_writes_it_with_its_checksums(tmp_path):
    load_bytes = build.loader(tmp_path)
    assert load_bytes(region(FROM_LZ4_JAVA, method=4, slots=[(0, 0)])).block_counts() == {"stone": 4096}
    with pytest.raises(FormatError, match="LZ4 data is truncated or damaged"):
        load_bytes(region(FROM_LZ4_JAVA.replace(b"stone", b"glass"), method=4, slots=[(0, 0)]))


def test_a_chunk_in_a_file_of_its_own(tmp_path):
    root = column(-31, 2, STONE, status="full")
    write_files(tmp_path, {"r.-1.0.mca": region(root, method=130, pack=lambda _: b"")})
    with pytest.raises(FormatError, match=r"c\.-31\.2\.mcc, which is missing"):
        load(tmp_path / "r.-1.0.mca")
    write_files(tmp_path, {"c.-31.2.mcc": zlib.compress(nbt(root, packed=False))})
    assert set(load(tmp_path / "r.-1.0.mca").chunks()) == set(load(tmp_path).chunks()) == {(-31, 0, 2)}


def test_a_chunk_of_more_than_255_sectors_has_its_own_length(tmp_path):
    data = region(column(0, 0, STONE) | {"chests": bytes(300 * 4096)}, column(1, 0, DIRT), method=3, pack=bytes)
    assert data[3] == 255
    assert build.loader(tmp_path)(data).block_counts() == {"stone": 4096, "dirt": 4096}


def test_a_length_that_leaves_out_the_method_and_a_last_sector_that_is_not_padded(tmp_path):
    (size,) = struct.unpack_from(">I", GOOD, 8192)
    data = GOOD[:8192] + struct.pack(">I", size - 1) + GOOD[8196 : 8196 + size]
    assert build.loader(tmp_path)(data).block_counts() == {"stone": 4096}


@pytest.mark.parametrize(("name", "first"), [("r.2.-1.mca", (64, -32)), ("renamed", (0, 0))])
def test_a_chunk_goes_where_its_slot_says(tmp_path, name, first):
    data = region(column(0, 0, STONE), column(0, 0, DIRT), slots=[(0, 0), (1, 5)])
    world, (x, z) = build.loader(tmp_path)(data, name=name), first
    assert set(world.chunks()) == {(x, 0, z), (x + 1, 0, z + 5)}
    assert [world.get_block((16 * x, 0, 16 * z)), world.get_block((16 * x + 16, 0, 16 * z + 80))] == ["stone", "dirt"]


def test_of_two_sections_at_one_height_the_later_counts(tmp_path):
    data = region(column(0, 0, STONE, section(1, ["stone"]), DIRT, section(1, ["air"])))
    assert build.loader(tmp_path)(data).block_counts() == {"dirt": 4096}


@pytest.mark.parametrize("place", ["region/", "dimensions/minecraft/overworld/region/", ""])
def test_a_save_folder_starts_near_its_own_spawn(tmp_path, place):
    files = {
        f"{place}r.0.0.mca": region(column(0, 0, STONE), column(1, 0, STONE)),
        f"{place}r.-1.0.mca": region(column(-1, 0, STONE)),
        f"{place}r.5.5.mca": b"",
        "entities/r.0.0.mca": region({"xPos": 0, "zPos": 0}),
        "level.dat": nbt({"Data": {"SpawnX": -9, "SpawnY": 16, "SpawnZ": 4}}),
    }
    world = load(write_files(tmp_path, files))
    assert (world.block_counts(), world.spawn) == ({"stone": 3 * 4096}, (-8.5, 16, 4.5))


def test_an_area_leaves_other_chunks_unread(tmp_path):
    files = {
        "r.-1.0.mca": region(column(-1, 0, STONE), b"damaged", slots=[(-1, 0), (-3, 0)]),
        "r.0.0.mca": GOOD,
        "r.1.0.mca": b"x",
    }
    assert load(write_files(tmp_path, files), area=((-2, 0), (0, 1))).block_counts() == {"stone": 3 * 16 * 2}
    assert load(tmp_path / "r.-1.0.mca", area=((-2, 0), (0, 1))).block_counts() == {"stone": 2 * 16 * 2}
    with pytest.warns(NoFloorWarning, match="no blocks in that area"):
        load(tmp_path, area=((0, 900), (1, 901)))
    with pytest.raises(FormatError, match=r"r\.1\.0\.mca: it is truncated"):
        load(tmp_path, area=((512, 0), (513, 1)))


HALF_BAD = section(1, ["air", "stone"], np.full((16, 16, 16), 2))
NAMELESS = {"Y": build.byte(1), "block_states": {"palette": [{"Name": ""}]}}
DAMAGE = {
    "truncated or damaged": GOOD[:8194],
    "compressed data ends early": GOOD[:8220],
    "compressed data is damaged": region(b"x\x9cdamaged", slots=[(0, 0)]),
    "its length is 0": GOOD[:8192] + bytes(4096),
    "it is truncated or damaged": GOOD[:8192] + struct.pack(">I", 4093) + GOOD[8196:],
    "8,192 bytes": GOOD[:5000],
    "table of chunks is damaged": b"\0\0\1\1" + GOOD[4:],
    "compression method 9": region(column(0, 0, DIRT), method=9),
    "LZ4": region(column(0, 0, DIRT), method=4, pack=lambda data: build.lz4_stream(data)[:-30]),
    "mcc, which is missing": region(column(0, 0, DIRT), method=130),
    "index 2 is out of range": region(column(0, 0, DIRT, HALF_BAD)),
    "has no name": region(column(0, 0, DIRT, NAMELESS)),
    "lacks the tag 'data'": region(column(0, 0, DIRT, section(1, ["air", "stone"]))),
    "height of one of its sections": region(column(0, 0, DIRT, DIRT | {"Y": 1 << 30})),
    "too many sections": region(column(0, 0) | {"sections": [{}] * 257}),
    "status, 'novel', is unknown": region(column(0, 0, DIRT, status="novel")),
    "form that is unknown, with the tag 'cells'": region(column(0, 0, {"Y": 0, "cells": b"123"})),
    "entities/ and poi/": region({"Position": [0, 0], "Entities": []}, slots=[(0, 0)]),
    r"before Minecraft 1\.2": region({"Level": {"xPos": 0, "zPos": 0, "Blocks": bytes(32768)}}),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_is_skipped_whole_with_a_warning_and_refused_if_it_is_all_there_is(tmp_path, cause):
    write_files(tmp_path, {"r.1.0.mca": DAMAGE[cause]})
    for path in tmp_path, tmp_path / "r.1.0.mca":
        with pytest.raises(FormatError, match=rf"r\.1\.0\.mca[:,] .*{cause}"):
            load(path)
    with pytest.warns(LoadWarning, match=rf"skipped 1 (chunk|region file): r\.1\.0\.mca[:,] .*{cause}") as caught:
        world = load(write_files(tmp_path, {"r.0.0.mca": GOOD}))
    assert (world.block_counts(), len(caught)) == ({"stone": 4096}, 1)


def test_one_warning_counts_and_names_what_was_skipped(tmp_path):
    files = {
        "r.0.0.mca": region(b"x", column(1, 0, STONE), *[b"x"] * 6, slots=[(x, 0) for x in range(8)]),
        "r.5.5.mca": bytes(4096),
    }
    with pytest.warns(LoadWarning) as caught:
        assert set(load(write_files(tmp_path, files)).chunks()) == {(1, 0, 0)}
    (warning,) = caught
    assert (warning.category, warning.filename) == (LoadWarning, __file__)
    for part in "skipped 7 chunks and 1 region file: r.5.5.mca: it is", "r.0.0.mca, chunk (2, 0): it", "and 3 more":
        assert part in str(warning.message)
    target = World()
    with warnings.catch_warnings(action="error"), pytest.raises(LoadWarning):
        load(tmp_path, into=target)
    assert target.bounds is None


def test_data_that_two_slots_claim_goes_to_its_owner(tmp_path):
    data = region(column(1, 0, STONE))
    with pytest.warns(LoadWarning, match=r"skipped 1 chunk: chunk \(0, 0\): .*data of another chunk"):
        assert set(build.loader(tmp_path)(data[4:8] + data[4:], name="r.0.0.mca").chunks()) == {(1, 0, 0)}


def test_a_stray_region_beyond_the_edge_of_the_world_is_skipped(tmp_path):
    with pytest.warns(LoadWarning, match="out of range"):
        assert len(load(write_files(tmp_path, {"r.0.0.mca": GOOD, "r.4194303.0.mca": GOOD})).chunks()) == 1


def test_a_limit_on_the_whole_world_refuses_it_and_skips_nothing(tmp_path):
    write_files(tmp_path, {"r.0.0.mca": region(column(0, 0, STONE), column(1, 0, STONE))})
    with pytest.raises(FormatError, match="beyond ±33,554,432"):
        load(tmp_path, offset=(33_554_432 - 16, 0, 0))


def test_a_file_of_unfinished_terrain_is_refused(tmp_path):
    with pytest.raises(FormatError, match="no finished terrain"):
        build.loader(tmp_path)(region(column(0, 0, STONE, status="noise")))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("db/CURRENT", "Bedrock"), ("region/r.0.0.mcr", r"before Minecraft 1\.2"), ("a", "no region files")],
)
def test_other_folders_and_archives_are_refused(tmp_path, name, cause):
    with pytest.raises(FormatError, match=cause):
        load(write_files(tmp_path, {name: b"x"}))
    with pytest.raises(FormatError, match=cause):
        build.loader(tmp_path)(build.zipped({name: b"x"}))


def test_a_vast_save_is_refused_before_any_chunk_is_read(tmp_path):
    table = ((np.arange(1024) + 2) << 8 | 1).astype(">u4").tobytes() + bytes(4096)
    files = {f"r.{x}.0.mca": table for x in range(65)}
    with pytest.raises(FormatError, match=r"too many chunks.*`area`"):
        load(write_files(tmp_path, files))
    with pytest.raises(FormatError, match=r"too many chunks.*`area`"):
        build.loader(tmp_path)(build.zipped(files))


def one_member(megabytes):
    stream = zlib.compressobj(wbits=31)
    first, more = (stream.compress(bytes(1 << 20)) + stream.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + more * megabytes


BOMBS = {
    "a chunk": lambda: region(one_member(65), method=1, slots=[(0, 0)]),
    "a file": lambda: one_member(513),
    "many members": lambda: region(gzip.compress(bytes(1 << 20)) * 65, method=1, slots=[(0, 0)]),
    "lz4": lambda: region(b"LZ4Block" + struct.pack("<BIII", 0x26, 1, 1 << 31, 0) + b"\0", method=4, slots=[(0, 0)]),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", BOMBS)
def test_a_decompression_bomb_is_refused_in_little_memory(tmp_path, name):
    (tmp_path / "bomb").write_bytes(BOMBS[name]())

    def refuse():
        with pytest.raises(FormatError, match="decompresses to more than the limit"):
            load(tmp_path / "bomb")

    assert peak_memory(refuse) < 32 << 20
