"""Region files and save folders."""

import gzip
import struct
import tracemalloc
import zlib

import numpy as np
import pytest

from tests.support import file_builders as build
from tests.support.file_builders import column, nbt, region, section
from voxelcollide.world import FormatError, NoFloorWarning, load

STONE = section(0, ["stone"])


def lz4_stream(data):
    """Runs of one byte become matches that overlap their own output."""

    def long_form(length):
        return b"" if length < 15 else b"\xff" * ((length - 15) // 255) + bytes([(length - 15) % 255])

    block, start, at = b"", 0, 0
    while at < len(data) - 12:
        run = len(data[at:-5]) - len(data[at:-5].lstrip(data[at : at + 1]))
        if run > 4:
            literals, match = data[start : at + 1], run - 5
            block += bytes([min(len(literals), 15) << 4 | min(match, 15)]) + long_form(len(literals))
            block, start = block + literals + b"\1\0" + long_form(match), at + run
        at += run
    block += bytes([min(len(data) - start, 15) << 4]) + long_form(len(data) - start) + data[start:]
    head = struct.Struct("<8sBIII").pack
    return head(b"LZ4Block", 0x26, len(block), len(data), 0) + block + head(b"LZ4Block", 0x16, 0, 0, 0)


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@pytest.mark.parametrize(("method", "pack"), [(1, gzip.compress), (2, zlib.compress), (3, bytes), (4, lz4_stream)])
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


def test_a_chunk_in_a_file_of_its_own(tmp_path):
    root = column(-31, 2, STONE, status="full")
    write(tmp_path, {"r.-1.0.mca": region(root, method=130, pack=lambda _: b"")})
    with pytest.raises(FormatError, match=r"c\.-31\.2\.mcc, which is missing"):
        load(tmp_path / "r.-1.0.mca")
    write(tmp_path, {"c.-31.2.mcc": zlib.compress(nbt(root, packed=False))})
    assert set(load(tmp_path / "r.-1.0.mca").chunks()) == {(-31, 0, 2)}


def test_upgraded_chunks_count_as_finished(tmp_path):
    root = column(0, 0, STONE, status="empty") | {"below_zero_retrogen": {"target_status": "heightmaps"}}
    assert build.loader(tmp_path)(region(root)).block_counts() == {"stone": 4096}


@pytest.mark.parametrize("place", ["region/", "dimensions/minecraft/overworld/region/", ""])
def test_a_save_folder_starts_near_its_own_spawn(tmp_path, place):
    files = {
        f"{place}r.0.0.mca": region(column(0, 0, STONE), column(1, 0, STONE)),
        f"{place}r.-1.0.mca": region(column(-1, 0, STONE)),
        f"{place}r.5.5.mca": b"",
        "entities/r.0.0.mca": region({"xPos": 0, "zPos": 0}),
        "level.dat": nbt({"Data": {"SpawnX": -9, "SpawnY": 16, "SpawnZ": 4}}),
    }
    world = load(write(tmp_path, files))
    assert (world.block_counts(), world.spawn) == ({"stone": 3 * 4096}, (-8.5, 16, 4.5))


def test_an_area_leaves_other_chunks_unread(tmp_path):
    old = column(-3, 0) | {"Level": {}}
    files = {
        "r.-1.0.mca": region(column(-1, 0, STONE), old),
        "r.0.0.mca": region(column(0, 0, STONE)),
        "r.1.0.mca": b"x",
    }
    assert load(write(tmp_path, files), area=((-2, 0), (0, 1))).block_counts() == {"stone": 3 * 16 * 2}
    assert load(tmp_path / "r.-1.0.mca", area=((-2, 0), (0, 1))).block_counts() == {"stone": 2 * 16 * 2}
    with pytest.warns(NoFloorWarning, match="no blocks in that area"):
        load(tmp_path, area=((0, 900), (1, 901)))
    with pytest.raises(FormatError, match=r"r\.1\.0\.mca: it is truncated"):
        load(tmp_path)


GOOD = region(column(0, 0, STONE))
REFUSALS = {
    r"chunk \(1, 2\): it is from before Minecraft 1\.18": region(column(1, 2) | {"Level": {}}),
    "truncated or damaged": GOOD[:8220],
    "8,192 bytes": GOOD[:5000],
    "table of chunks is damaged": GOOD[:4] * 2 + GOOD[8:],
    "compression method 9": region(column(0, 0, STONE), method=9),
    "LZ4": region(column(0, 0, STONE), method=4, pack=lambda data: lz4_stream(data)[:-30]),
    "index 2 is out of range": region(column(0, 0, section(0, ["air", "stone"], np.full((16, 16, 16), 2)))),
    "lacks the tag 'data'": region(column(0, 0, section(0, ["air", "stone"]))),
    "no finished terrain": region(column(0, 0, STONE, status="noise")),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_regions_are_refused_by_name_and_cause(tmp_path, cause):
    with pytest.raises(FormatError, match=rf"r\.0\.0\.mca: .*{cause}"):
        build.loader(tmp_path)(REFUSALS[cause], name="r.0.0.mca")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("db/CURRENT", "Bedrock"), ("region/r.0.0.mcr", "before Minecraft 1.18"), ("a", "no region files")],
)
def test_other_folders_are_refused(tmp_path, name, cause):
    with pytest.raises(FormatError, match=cause):
        load(write(tmp_path, {name: b"x"}))


def test_a_vast_save_is_refused_before_any_chunk_is_read(tmp_path):
    table = ((np.arange(1024) + 2) << 8 | 1).astype(">u4").tobytes() + bytes(4096)
    with pytest.raises(FormatError, match=r"too many chunks.*`area`"):
        load(write(tmp_path, {f"r.{x}.0.mca": table for x in range(65)}))


@pytest.mark.slow
@pytest.mark.parametrize(("megabytes", "in_region"), [(65, True), (513, False)])
def test_a_decompression_bomb_is_refused_in_little_memory(tmp_path, megabytes, in_region):
    stream = zlib.compressobj(wbits=31)
    first, more = (stream.compress(bytes(1 << 20)) + stream.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    bomb = first + more * megabytes
    (tmp_path / "bomb").write_bytes(region(column(0, 0), method=1, pack=lambda _: bomb) if in_region else bomb)
    tracemalloc.start()
    try:
        with pytest.raises(FormatError, match="decompresses to more than the limit"):
            load(tmp_path / "bomb")
        assert tracemalloc.get_traced_memory()[1] < 32 << 20
    finally:
        tracemalloc.stop()


def test_a_chunk_with_more_sections_than_heights_is_refused(tmp_path):
    with pytest.raises(FormatError, match="too many sections"):
        build.loader(tmp_path)(build.region(build.column(0, 0) | {"sections": [{}] * 257}))
