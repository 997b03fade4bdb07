"""Saves in zip archives."""

import re
import struct
import zipfile

import pytest

from tests.support.files import file_builders as build
from tests.support.files.file_builders import column, nbt, region, section, snapshot, zipped
from voxelcollide.world import FormatError, LoadWarning, file_format

pytestmark = pytest.mark.filterwarnings("error")

STONE = region(column(0, 0, section(0, ["stone"])))
NETHER = region(column(0, 0, section(0, ["netherrack"])))
SETTINGS = nbt({"Data": {"SpawnX": 3, "SpawnY": 16, "SpawnZ": 4}})


@pytest.fixture
def load(tmp_path):
    return build.loader(tmp_path)


@pytest.mark.parametrize("top", ["", "My World/", "Downloads/Café 1.2/"])
@pytest.mark.parametrize("place", ["region/", "dimensions/minecraft/overworld/region/", ""])
@pytest.mark.parametrize("separator", ["/", "\\"])
def test_the_overworld_is_found_among_other_files(load, tmp_path, top, place, separator):
    files = {
        f"__MACOSX/{top}{place}._r.0.0.mca": b"\0\5\x16\7",
        f"{top}DIM-1/region/r.0.0.mca": NETHER,
        f"{top}backup/level.dat": SETTINGS,
        f"{top}backup/region/r.0.0.mca": NETHER,
        f"{top}dimensions/minecraft/the_nether/region/r.0.0.mca": NETHER,
        f"{top}entities/r.0.0.mca": region({"xPos": 0, "zPos": 0}),
        f"{top}level.dat": SETTINGS,
        f"{top}{place}r.0.0.mca": STONE,
        f"{top}{place}r.1.0.mca": b"",
    }
    world = load(zipped({name.replace("/", separator): data for name, data in files.items()}))
    assert (world.block_counts(), world.spawn) == ({"stone": 4096}, (3.5, 16, 4.5))
    assert file_format(tmp_path / "level") == "save"


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("options", [{}, {"area": ((-3, 0), (2, 1)), "offset": (1, 2, 3)}])
def test_an_archive_gives_what_its_folder_does(load, tmp_path, method, options):
    large = column(-1, 0, section(0, ["dirt"]))
    files = {
        "region/r.0.0.mca": STONE,
        "region/r.-1.0.mca": region(large, method=131, pack=lambda _: b""),
        "region/c.-1.0.mcc": nbt(large, packed=False),
        "level.dat": SETTINGS,
    }
    world = load(zipped(files, method), **options)
    assert world.block_counts().keys() == {"stone", "dirt"}
    assert snapshot(world) == snapshot(build.load(build.write_files(tmp_path / "save", files), **options))


def test_a_servers_dimensions_are_one_save_but_two_worlds_are_ambiguous(load):
    files = {"world/level.dat": SETTINGS, "world/region/r.0.0.mca": STONE, "nether/level.dat": SETTINGS}
    assert load(zipped(files | {"nether/DIM-1/region/r.0.0.mca": NETHER})).block_counts() == {"stone": 4096}
    assert load(zipped({"DIM-1/region/r.0.0.mca": NETHER})).block_counts() == {"netherrack": 4096}
    with pytest.raises(FormatError, match="several saves, such as 'world' and 'nether'"):
        load(zipped(files | {"nether/region/r.0.0.mca": NETHER}))


def test_a_file_whose_checksum_is_wrong_is_skipped(load):
    other = region(column(0, 0, section(0, ["glass"])), method=3, pack=bytes)
    data = zipped({"r.0.0.mca": STONE, "r.1.0.mca": other}, zipfile.ZIP_STORED).replace(b"glass", b"stone")
    with pytest.warns(LoadWarning, match=r"skipped 1 region file: r\.1\.0\.mca: its zip data"):
        assert load(data).block_counts() == {"stone": 4096}


def with_field(files, offset, code, value):
    """An archive in whose directory each entry has one field changed."""
    data = bytearray(zipped(files))
    for entry in re.finditer(b"PK\1\2", bytes(data)):
        struct.pack_into(code, data, entry.start() + offset, value)
    return bytes(data)


ONE = {"region/r.0.0.mca": STONE}
FLAGS, SIZE = 8, 24
REFUSALS = {
    "zip data is truncated or damaged": zipped(ONE)[:-30],
    "encrypted": with_field(ONE, FLAGS, "<H", 1),
    "another method than deflate": zipped(ONE, zipfile.ZIP_BZIP2),
    "too many bytes: 536,870,913": with_field(ONE, SIZE, "<I", (1 << 29) + 1),
    "too many bytes to unpack.*`area`": with_field({f"r.{x}.0.mca": STONE for x in range(9)}, SIZE, "<I", 1 << 29),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_archives_are_refused_by_name_and_cause(load, cause):
    with pytest.raises(FormatError, match=rf"bad\.zip: .*{cause}"):
        load(REFUSALS[cause], name="bad.zip")


def test_a_bedrock_world_has_no_format(tmp_path):
    (tmp_path / "a.mcworld").write_bytes(zipped({"db/CURRENT": b"x", "level.dat": b"x"}))
    with pytest.raises(FormatError, match="Bedrock"):
        file_format(tmp_path / "a.mcworld")
