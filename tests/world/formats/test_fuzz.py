"""Damaged copies of good files either load or raise FormatError. Damage goes under the checksums as well as over."""

import gzip
import json
import random
import struct
import warnings
from functools import partial

import numpy as np
import pytest

from tests.support.compiled.kernel_mode import INTERPRETED
from tests.support.files import file_builders as build
from tests.support.files.damage import ODD_JSON, damaged, with_odd_value
from tests.support.scenes import DATA
from voxelcollide.world import FormatError, LoadWarning, file_format

ROUNDS = 4 if INTERPRETED else 150
IDS = np.arange(12).reshape(2, 3, 2) % 3
PALETTE = ["air", "oak_slab[type=top]", "mod:pipe[a=b]"]
SAVED = (DATA / "version-1.vcw").read_bytes()
DOCUMENT, BINARY = build.gltf(build.FLOOR, range(6))
DOCUMENT["nodes"] = [{"children": [1], "translation": [1, 2, 3]}, {"mesh": 0, "rotation": [0, 0, 0, 1]}]
COLUMN = build.column(0, 0, build.section(0, PALETTE, np.pad(IDS, [(0, 14), (0, 13), (0, 14)])))
OLD_PALETTE = ["stone_slab[half=top,variant=brick]", "fence[east=true]", "mod:fir_stairs[half=top]"]
COLUMNS = {
    "1.18": COLUMN,
    "1.13": build.old_column(
        0,
        0,
        build.old_section(0, PALETTE * 6, np.pad(IDS, [(0, 14), (0, 13), (0, 14)]), 1631),
        version=1631,
        status="full",
    ),
    "1.12": build.old_column(
        0, 0, build.legacy_section(0, {(0, 0, 0): (85, 0), (1, 0, 0): (53, 2), (2, 0, 0): (513, 1)})
    ),
}
SAVE = {"a/region/r.0.0.mca": build.region(COLUMN), "a/level.dat": build.nbt({"Data": {"spawn": {"pos": [0, 2, 0]}}})}
TREES = {
    "sponge": build.sponge(IDS, PALETTE, 3),
    "litematic": build.litematic(build.litematic_region(IDS, PALETTE, signs=(1, -1, 1))),
    "structure": build.structure({(0, 0, 0): 1, (1, 0, 2): 2}, PALETTE),
    "old structure": build.structure({(0, 0, 0): 0, (1, 0, 0): 1, (2, 0, 0): 2}, OLD_PALETTE) | {"DataVersion": 1343},
    "add schematic": build.legacy({(0, 0, 0): (85, 0), (1, 0, 0): (1, 2)}, Add=b"\0\2"),
    "legacy": build.legacy(
        {(0, 0, 0): (85, 0), (1, 0, 0): (53, 2), (1, 1, 0): (64, 8)},
        AddBlocks=b"\0\0",
        SchematicaMapping={"minecraft:fence": 85},
    ),
}
VOX_NODES = build.vox_transform(0, 1, _r="17", _t="1 2 3"), build.vox_group(1, 2, 2), build.vox_shape(2, 0)
FILES = {name: build.nbt(root, packed=False) for name, root in TREES.items()} | {
    "gzip": build.nbt(TREES["sponge"]),
    "vox": build.vox(build.vox_model((2, 2, 2), [(0, 0, 0, 1), (1, 1, 1, 9)]), *VOX_NODES),
    "obj": b"v 0 0 0\nv 4 0 2\nv 8 0 0\nv 4 0 8\nf 1/1 2/1 3/1 -1/1\n",
    "binary stl": build.binary_stl(build.FLOOR),
    "text stl": build.text_stl(build.FLOOR),
    "glb": build.glb(DOCUMENT, BINARY),
    "region": build.region(COLUMN),
    "mixed region": build.region(*COLUMNS.values(), slots=[(0, 0), (1, 0), (0, 1)]),
    "zipped save": build.zipped(SAVE),
    "members of schem": b"".join(
        gzip.compress(build.nbt(TREES["sponge"], packed=False)[part], mtime=0) for part in (slice(50), slice(50, None))
    ),
    "vcw": SAVED,
}
ODD_TAGS = [0, -1, 2**31 - 1, -(2**31), "", "[", "a\nb", b"", b"\xff", [], [1], [[1]], ["x"], {}, {"x": 1}]
ODD_TAGS += [build.longs([]), build.Tag(4, b"\x7f" * 8), build.Tag(4, b"\x80" * 8), build.Tag(6, b"\xff" * 8)]


def vcw_with_odd_index(chance):
    index, rest = build.vcw_parts(SAVED)
    index["blocks"] = [with_odd_value(b, ODD_JSON, chance) if chance.random() < 0.03 else b for b in index["blocks"]]
    others = with_odd_value(index | {"blocks": None}, ODD_JSON, chance)
    text = json.dumps(others | {"blocks": index["blocks"]}).encode()
    return SAVED[:12] + gzip.compress(struct.pack("<I", len(text)) + text + rest, 1)


def region_with_odd_tag(root, chance):
    return build.region(with_odd_value(root, ODD_TAGS, chance), method=3, pack=bytes, slots=[(0, 0)])


MAKERS = {f"bytes of {name}": lambda c, data=data: damaged(data, c) for name, data in FILES.items()}
MAKERS |= {f"tags of {name}": lambda c, t=t: build.nbt(with_odd_value(t, ODD_TAGS, c)) for name, t in TREES.items()}
MAKERS |= {f"tags of a chunk of {name}": partial(region_with_odd_tag, root) for name, root in COLUMNS.items()}
MAKERS |= {
    "files in a zip": lambda c: build.zipped({name: damaged(data, c) for name, data in SAVE.items()}),
    "lz4": lambda c: build.region(COLUMN, method=4, pack=lambda data: damaged(build.lz4_stream(data), c)),
    "json of glb": lambda c: build.glb(with_odd_value(DOCUMENT, ODD_JSON, c), BINARY),
    "index of vcw": vcw_with_odd_index,
}


@pytest.mark.parametrize("name", MAKERS)
def test_nothing_but_format_error_comes_out(tmp_path, name):
    load, chance, messages = build.loader(tmp_path), random.Random(name), []
    for _ in range(ROUNDS):
        with warnings.catch_warnings(record=True, action="error") as caught:
            warnings.simplefilter("always", LoadWarning)
            try:
                load(MAKERS[name](chance))
            except FormatError as error:
                messages.append(str(error))
        messages += [str(warning.message) for warning in caught]
    assert messages
    assert all(message.isprintable() and message.startswith(str(tmp_path)) for message in messages)


@pytest.mark.parametrize("name", sorted(FILES.keys() - {"obj", "region", "mixed region"}))
def test_a_file_that_is_cut_anywhere_is_refused(tmp_path, name):
    data = FILES[name].removesuffix(b" level\n")
    for size in range(0, len(data), 1 + len(data) // 100):
        with pytest.raises(FormatError):
            build.loader(tmp_path)(data[:size])


FORMAT_NAMES = {"sponge": "schem", "gzip": "schem", "legacy": "schematic", "glb": "gltf"}


@pytest.mark.parametrize("name", FILES)
def test_each_undamaged_file_is_named_by_its_content(tmp_path, name):
    (tmp_path / "level.txt").write_bytes(FILES[name])
    assert file_format(tmp_path / "level.txt") == FORMAT_NAMES.get(name, name.split()[-1])
