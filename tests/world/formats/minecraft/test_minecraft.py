"""Sponge, Litematica, structure and legacy files, and the block states in them."""

import gzip
import struct
import sys
import warnings

import numpy as np
import pytest

from tests.support.files import file_builders as build
from tests.support.files.damage import peak_memory
from tests.support.files.file_builders import blocks_of, nbt
from voxelcollide.world import FormatError, NoFloorWarning, UnknownBlockWarning, World

NORTH, SOUTH, WEST, EAST = 3, 2, 1, 0  # the data values of legacy stairs


@pytest.fixture
def load(tmp_path):
    return build.loader(tmp_path)


def many_states(count):
    """Distinct states, with air somewhere other than first."""
    names = [f"note_block[instrument={i},note={n}]" for i in ("bell", "bass", "hat") for n in range(1, 25)]
    names += [name[:-1] + ",powered=true]" for name in names]
    return ["stone", "air", "dirt", *names][:count]


def assert_holds(world, origin, ids, palette):
    found, names = world.get_blocks(origin, np.add(origin, ids.shape) - 1)
    assert np.array_equal(np.array(names)[found], np.array(palette)[ids])
    assert sum(world.block_counts().values()) == (np.array(palette)[ids] != "air").sum()


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("packed", [True, False])
def test_sponge(load, version, packed):
    palette = many_states(140)
    ids = np.random.default_rng(1).integers(0, 140, (5, 18, 3))
    world = load(nbt(build.sponge(ids, palette, version), packed=packed), name="HOUSE.OBJ", offset=(-2, -5, 15))
    assert_holds(world, (-2, -5, 15), ids, palette)


@pytest.mark.slow
def test_arrays_longer_than_one_piece(load):
    palette = many_states(140)
    ids = np.random.default_rng(2).integers(0, 140, (61, 47, 53))
    for root in build.sponge(ids, palette), build.litematic(build.litematic_region(ids, palette)):
        assert_holds(load(nbt(root)), (0, 0, 0), ids, palette)


def test_sponge_palettes_may_have_gaps_and_unused_unknown_entries(load):
    root = build.sponge([[[70000, 3, 300]]], {"minecraft:dirt": 300, "mod:unused": 9, "stone": 70000, "cave_air": 3})
    del root["Version"]
    with warnings.catch_warnings(action="error"):
        assert blocks_of(load(nbt(root))) == {(0, 0, 0): "stone", (0, 0, 2): "dirt"}


def test_sponge_sizes_are_unsigned(load):
    ids = np.zeros((40000, 1, 1), int)
    ids[-1] = 1
    assert blocks_of(load(nbt(build.sponge(ids, ["air", "stone"])))) == {(39999, 0, 0): "stone"}


def test_sponge_3_without_blocks_is_an_empty_world(load):
    with pytest.warns(NoFloorWarning, match="no blocks"):
        assert load(nbt({"Schematic": {"Version": 3, **build.sizes([[[0]]])}})).bounds is None


@pytest.mark.parametrize("count", [2, 5, 17, 70, 140])
def test_litematic_with_negative_sizes_is_not_mirrored(load, count):
    palette = many_states(count)
    ids = np.random.default_rng(count).integers(0, count, (5, 3, 7))
    world = load(nbt(build.litematic(build.litematic_region(ids, palette, (1, 10, -2), (-1, 1, -1)))))
    assert_holds(world, (-3, 10, -8), ids, palette)


def test_overlapping_litematic_regions_keep_blocks_over_air(load):
    first = build.litematic_region([[[1, 1]]], ["air", "stone"])
    second = build.litematic_region([[[0, 1, 1]]], ["air", "dirt"])
    found = blocks_of(load(nbt(build.litematic(first, second))))
    assert found == {(0, 0, 0): "stone", (0, 0, 1): "dirt", (0, 0, 2): "dirt"}


def test_structures_and_their_palette_forms(load):
    root = build.structure({(3, 0, 1): 1, (0, 2, 0): 0, (1, 1, 1): 2}, ["oak_slab[type=top]", "stone", "air"])
    expected = {(3, 0, 1): "stone", (0, 2, 0): "oak_slab[type=top]"}
    assert blocks_of(load(nbt(root))) == expected
    newer = [{"id": "minecraft:oak_slab", "properties": {"type": "top"}}, {"": "minecraft:stone"}, {"id": "air"}]
    assert blocks_of(load(nbt(root | {"palette": newer}))) == expected
    assert blocks_of(load(nbt(root | {"palette": ["oak_slab[type=top]", "minecraft:stone", "air"]}))) == expected
    root["palettes"] = [root.pop("palette"), [build.state("dirt")] * 3]
    assert blocks_of(load(nbt(root))) == expected


def int_array(values):
    return build.Tag(11, struct.pack(f">i{len(values)}i", len(values), *values))


BLOCK_FORMS = [
    lambda pos, state: {"pos": pos, "state": state},
    lambda pos, state: {"state": state, "pos": pos},
    lambda pos, state: {"pos": int_array(pos), "state": state},
    lambda pos, state: {"state": state, "pos": int_array(pos)},
    lambda pos, state: {"nbt": {"blocks": [{"pos": [0, 0, 0], "state": 0}]}, "pos": pos, "state": state},
    lambda pos, state: {"pos": pos, "state": state, "nbt": {}},
    lambda pos, state: {"pos": list(map(build.short, pos)), "state": build.byte(state)},
]


def test_a_structure_may_mix_every_form_of_block(load):
    palette, chance = many_states(40), np.random.default_rng(3)
    ids = chance.integers(0, 40, (18, 20, 19))
    forms = [0] * 4500 + chance.integers(0, len(BLOCK_FORMS), ids.size).repeat(3).tolist()
    blocks = [BLOCK_FORMS[form](list(c), int(ids[c])) for form, c in zip(forms, np.ndindex(ids.shape), strict=False)]
    assert_holds(load(nbt(build.structure({}, palette, ids.shape) | {"blocks": blocks})), (0, 0, 0), ids, palette)


@pytest.mark.slow
@pytest.mark.parametrize("form", BLOCK_FORMS[:4])
def test_a_structure_takes_no_python_for_each_block(load, form):
    def lines_run(count):
        blocks = repeated(10, count, build.tag_of(form([1, 1, 1], 0)).payload)
        data, events = nbt(ONE_STONE | {"blocks": blocks}), []

        def trace(*_):
            events.append(None)
            return trace

        previous = sys.gettrace()
        sys.settrace(trace)
        try:
            world = load(data, into=World())
        finally:
            sys.settrace(previous)
        assert blocks_of(world) == {(1, 1, 1): "stone"}
        return len(events)

    lines_run(1)  # imports and tables
    assert lines_run(300_000) - lines_run(1) < 10_000


@pytest.mark.parametrize("padding", [b"", bytes(100), b"\n"])
def test_a_gzip_file_of_several_members(load, padding):
    data = nbt(ONE_STONE | {"noise": np.random.default_rng(0).bytes(200_000)}, packed=False)
    members = [gzip.compress(part) for part in (data[:9], b"", data[9:150_000], data[150_000:])]
    assert blocks_of(load(b"".join(members) + padding)) == {(0, 0, 0): "stone"}


@pytest.mark.slow
def test_members_too_large_to_keep_before_they_are_measured(load):
    data = nbt({"filler": bytes(17 << 20)} | ONE_STONE, packed=False)
    assert blocks_of(load(gzip.compress(data[:-9], 1) + gzip.compress(data[-9:]))) == {(0, 0, 0): "stone"}


def test_older_names_and_properties_get_their_real_shapes(load):
    renamed = {
        "minecraft:grass_path": "dirt_path",
        "grass": "short_grass",
        "chain[axis=x]": "iron_chain[axis=x]",
        "wall_sign[facing=east]": "oak_wall_sign[facing=east]",
        "cobblestone_wall[east=true,north=false,up=true]": "cobblestone_wall[east=low]",
        "jigsaw[facing=up]": "jigsaw",
    }
    with warnings.catch_warnings(action="error"):
        world = load(build.row_of(*renamed))
    assert list(blocks_of(world).values()) == list(renamed.values())


def test_unknown_blocks_are_cubes_with_their_names_and_one_warning(load):
    with pytest.warns(UnknownBlockWarning) as caught:
        world = load(build.row_of("mod:pipe[b=1,a=2]", "mod:pipe", "minecraft:novel", "m:\x1b[2J=]", "snow[layers=9]"))
    assert list(blocks_of(world).values()) == ["mod:pipe[a=2,b=1]", "mod:pipe", "novel", "m:\\x1b[2J=]", "snow"]
    assert world.block_type("mod:pipe[a=2,b=1]").is_full_cube
    (warning,) = caught
    assert "full cubes: m:\\x1b, mod:pipe, novel; unknown property values" in str(warning.message)
    assert warning.filename == build.__file__


def test_odd_text_and_other_tags_do_not_matter(load):
    extras = {"sign": "😀\0é" + "x" * 40000, "flags": [build.byte(-3), build.byte(0)], "b": build.byte(-1), "none": []}
    assert blocks_of(load(nbt(extras | build.sponge([[[0]]], ["stone"])))) == {(0, 0, 0): "stone"}


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        (b"caf\xc3\xa9", "café"),
        (b"\xf0\x9f\x98\x80\0", "😀\\x00"),
        (b"\xed\xa0\xbd\xed\xb8\x80\xc0\x80", r"\xed\xa0\xbd\xed\xb8\x80\xc0\x80"),
        (b"caf\xe9", r"caf\xe9"),
    ],
    ids=["either", "plain UTF-8", "modified UTF-8", "Latin-1"],
)
def test_a_name_in_any_encoding_loads(load, stored, name):
    placeholder = "#" * len(stored)
    data = nbt(build.sponge([[[0]]], [f"mod:{placeholder}"]), packed=False).replace(placeholder.encode(), stored)
    with pytest.warns(UnknownBlockWarning):
        assert blocks_of(load(data)) == {(0, 0, 0): f"mod:{name}"}


def test_legacy_ids_and_data(load):
    found = blocks_of(load(nbt(build.legacy({(0, 0, 0): (35, 14), (1, 0, 2): (44, 11), (0, 1, 1): (208, 5)}))))
    assert found == {(0, 0, 0): "red_wool", (1, 0, 2): "cobblestone_slab[type=top]", (0, 1, 1): "dirt_path"}


@pytest.mark.parametrize(("tags", "high"), [({}, 0x20), ({"WEOffsetX": 0}, 0x02)])
def test_legacy_ids_above_255(load, tags, high):
    root = build.legacy({(0, 0, 0): (1, 3), (1, 0, 0): (1, 0)}, AddBlocks=bytes([high]), **tags)
    with pytest.warns(UnknownBlockWarning, match="legacy:513"):
        assert list(blocks_of(load(nbt(root))).values()) == ["legacy:513[data=3]", "stone"]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"Add": bytes([0, 2, 0, 17])}, ["stone", "legacy:513", "stone", "legacy:4353"]),
        ({"AddBlocks": b"\x02"}, ["stone", "legacy:513", "stone", "stone"]),
        ({"AddBlocks": b"\x02", "WEOffsetX": 0}, ["legacy:513", "stone", "stone", "stone"]),
    ],
)
def test_schematicas_add_and_a_short_add_blocks(load, tags, expected):
    with pytest.warns(UnknownBlockWarning, match="legacy:513"):
        world = load(nbt(build.legacy({(x, 0, 0): (1, 0) for x in range(4)}, **tags)))
    assert list(blocks_of(world).values()) == expected


def test_schematica_names_its_ids(load):
    mapping = {"minecraft:planks": build.short(200), "Mod:stone": build.short(1)}
    root = build.legacy({(0, 0, 0): (200, 1), (1, 0, 0): (1, 0)}, SchematicaMapping=mapping)
    with pytest.warns(UnknownBlockWarning):
        assert list(blocks_of(load(nbt(root))).values()) == ["spruce_planks", "Mod:stone"]


def test_every_legacy_id_is_known(load):
    cells = {(block, 0, data): (block, data) for block in (*range(253), 255) for data in range(16)}
    with warnings.catch_warnings(action="error"):
        assert sum(load(nbt(build.legacy(cells)), into=World()).block_counts().values()) == len(cells) - 16


@pytest.mark.parametrize(
    ("middle", "around", "expected"),
    [
        ((85, 0), {"w": (188, 0), "e": (1, 0), "n": (18, 0), "s": (113, 0)}, "oak_fence[east=true,west=true]"),
        (
            (85, 0),
            {"w": (107, 0), "e": (107, 1), "n": (53, SOUTH), "s": (53, SOUTH)},
            "oak_fence[north=true,west=true]",
        ),
        ((102, 0), {"w": (101, 0), "e": (85, 0), "n": (20, 0), "s": (44, 0)}, "glass_pane[north=true,west=true]"),
        ((139, 0), {"w": (139, 1), "e": (43, 0)}, "cobblestone_wall[east=low,up=false,west=low]"),
        ((139, 0), {"w": (139, 0), "n": (139, 0)}, "cobblestone_wall[north=low,west=low]"),
        ((139, 0), {}, "cobblestone_wall"),
        ((53, NORTH), {}, "oak_stairs"),
        ((53, NORTH), {"n": (53, WEST)}, "oak_stairs[shape=outer_left]"),
        ((53, NORTH), {"n": (67, EAST)}, "oak_stairs[shape=outer_right]"),
        ((53, NORTH), {"s": (53, WEST)}, "oak_stairs[shape=inner_left]"),
        ((53, EAST), {"w": (53, SOUTH)}, "oak_stairs[facing=east,shape=inner_right]"),
        ((53, NORTH), {"n": (53, WEST), "e": (53, NORTH)}, "oak_stairs"),
        ((53, NORTH), {"s": (53, WEST), "w": (53, NORTH)}, "oak_stairs"),
        ((53, NORTH), {"n": (53, WEST + 4)}, "oak_stairs"),
    ],
)
def test_legacy_shapes_follow_their_neighbours(load, middle, around, expected):
    places = {"n": (1, 0, 0), "s": (1, 0, 2), "w": (0, 0, 1), "e": (2, 0, 1)}
    cells = {(1, 0, 1): middle} | {places[side]: block for side, block in around.items()}
    assert load(nbt(build.legacy(cells))).get_block((1, 0, 1)) == expected


def test_legacy_rails_keep_their_shapes_and_power(load):
    shapes = ["north_south", "east_west", *(f"ascending_{side}" for side in ("east", "west", "north", "south"))]
    shapes += ["south_east", "south_west", "north_west", "north_east"]
    expected = {(66, data): (shape, None) for data, shape in enumerate(shapes)}
    for data, shape in enumerate(shapes[:6]):
        expected |= {(27, data): (shape, "brake"), (27, data + 8): (shape, "boost")}
        expected |= {(28, data + 8): (shape, None), (157, data): (shape, None)}
    world = load(nbt(build.legacy({(x, 0, 0): block for x, block in enumerate(expected)})), into=World())
    found = [world.block_type(world.get_block((x, 0, 0))) for x in range(len(expected))]
    assert [(block.rail, block.rail_power) for block in found] == list(expected.values())


def test_legacy_door_halves_agree(load):
    world = load(nbt(build.legacy({(0, 0, 0): (64, 5), (0, 1, 0): (64, 8), (2, 0, 0): (1, 0)})))
    assert world.get_block((0, 0, 0)) == "oak_door[facing=south,open=true]"
    assert world.get_block((0, 1, 0)) == "oak_door[facing=south,half=upper,open=true]"


@pytest.mark.parametrize(("data", "other"), [(2, (1, 0, 0)), (3, (1, 0, 0)), (4, (0, 0, 1)), (5, (0, 0, 1))])
@pytest.mark.parametrize(("first", "second", "is_double"), [(54, 54, True), (146, 146, True), (54, 146, False)])
def test_legacy_double_chests_have_no_gap(load, data, other, first, second, is_double):
    world = load(nbt(build.legacy({(0, 0, 0): (first, data), other: (second, data)})), into=World())
    for along in 0.47, 0.53:
        place = np.multiply(other, along) + (0.5, 2, 0.5)
        assert (world.raycast(place, (0, -1, 0), 2) is not None) == is_double


def test_legacy_chests_one_behind_the_other_stay_single(load):
    assert load(nbt(build.legacy({(0, 0, 0): (54, 2), (0, 0, 1): (54, 2)}))).block_counts() == {"chest": 2}


@pytest.mark.parametrize(("data", "name"), [(0, "sunflower"), (2, "tall_grass"), (3, "large_fern"), (5, "peony")])
def test_the_top_of_a_legacy_tall_plant_is_of_its_kind(load, data, name):
    world = load(nbt(build.legacy({(0, 0, 0): (175, data), (0, 1, 0): (175, 10)})), into=World())
    assert [world.get_block((0, y, 0)) for y in (0, 1)] == [name, f"{name}[half=upper]"]


def test_area_crops_in_the_coordinates_of_the_file(load):
    data = nbt(build.sponge(np.zeros((20, 20, 20), int), ["stone"]))
    bounds = load(data, area=((17, 30, 3), (2, 18, -9)), offset=(100, 0, 0)).bounds
    assert (bounds.min, bounds.max) == ((102, 18, 0), (118, 20, 4))
    assert load(data, area=((0, 0), (1, 2))).block_counts() == {"stone": 2 * 20 * 3}


ONE = build.sponge([[[0]]], ["stone"])
PART = build.litematic_region([[[0]]], ["stone"])
REFUSALS = {
    "compressed data ends early": nbt(ONE)[:-9],
    "compressed data is damaged": nbt(ONE)[:-8] + bytes(8),
    "NBT data ends early": nbt(ONE, packed=False)[:-2],
    "ends early$": nbt(ONE | {"x": build.Tag(7, b"\xff\xff\xff\xff")}),
    "damaged at byte": nbt({"x": build.Tag(253, b"\0")} | ONE),
    "NBT data is damaged": nbt({"x": build.Tag(9, b"\0\0\0\0\5")} | ONE),
    "too many NBT tags": nbt({"x": build.Tag(9, b"\x0a\x7f\xff\xff\xff")}),
    "nested too deeply": nbt({"x": build.Tag(10, b"\x0a\0\0" * 5000)}),
    "too many cells": nbt(ONE | {name: build.short(60000) for name in ("Width", "Height", "Length")}),
    "holds 2 cells, but its size calls for 1": nbt(ONE | {"BlockData": b"\0\0"}),
    "middle of a number": nbt(ONE | {"BlockData": b"\0\x80"}),
    "more than 5 bytes": nbt(ONE | {"BlockData": b"\x80" * 5 + b"\0"}),
    "index 1 is out of range": nbt(ONE | {"BlockData": b"\1"}),
    "index 0 is not in its palette": nbt(ONE | {"Palette": {"stone": 1}}),
    "repeats an index": nbt(ONE | {"Palette": {"stone": 0, "dirt": 0}}),
    "malformed": nbt(ONE | {"Palette": {"oak_slab[type": 0}}),
    "version 4": nbt(ONE | {"Version": 4}),
    "'Height' is not an integer": nbt(ONE | {"Height": "1"}),
    "holds 2 longs": nbt(build.litematic(PART | {"BlockStates": build.longs([0, 0])})),
    "index 3 is out of range": nbt(build.litematic(PART | {"BlockStates": build.longs([3])})),
    "beyond ±33,554,432": nbt(build.litematic(PART | {"Position": {"x": 1 << 30, "y": 0, "z": 0}})),
    "index -1 is out of range": nbt(build.structure({(0, 0, 0): -1}, ["stone"])),
    "outside its size": nbt(build.structure({(0, 4, 0): 0}, ["stone"])),
    "Bedrock": b"\x0a\0\0\x03\x0e\0format_version\1\0\0\0\0",
    "from Bedrock": nbt(build.legacy({(0, 0, 0): (1, 0)}, Materials="Pocket")),
    "load the folder": nbt({"Data": {}}),
    "no schematic or structure": nbt({"servers": []}),
    "zip data is truncated": b"PK\3\4",
    "holds 6 cells": nbt(build.legacy({(0, 0, 0): (1, 0)}, AddBlocks=bytes(3))),
    "list of palettes is empty": nbt({"size": [1, 1, 1], "blocks": [], "palettes": []}),
    "none of the formats": b"<!DOCTYPE html>",
    "is empty": b"",
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_files_are_refused_by_name_and_cause(load, cause):
    with pytest.raises(FormatError, match=rf"bad\.schem: .*{cause}"):
        load(REFUSALS[cause], name="bad.schem")


def repeated(kind, count, payload):
    return build.Tag(9, struct.pack(">bi", kind, count) + payload * count)


EMPTY_COMPOUNDS = repeated(10, 600_000, b"\0")
ONE_STONE = build.structure({(0, 0, 0): 0}, ["stone"])
FLOODS = {
    "too many NBT tags:": {"x": repeated(9, 6000, repeated(1, 1000, b"\0").payload)},
    "no schematic or structure": {"x": EMPTY_COMPOUNDS},
    "lacks the tag 'pos'": ONE_STONE | {"blocks": EMPTY_COMPOUNDS},
    "too many items in the list 'palette'": ONE_STONE | {"palette": EMPTY_COMPOUNDS},
    "lacks the tag 'state'": ONE_STONE | {"blocks": [{"pos": [0, 0, 0], "nbt": EMPTY_COMPOUNDS}]},
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", FLOODS)
def test_a_flood_of_tags_is_refused_without_being_built(load, cause):
    data = nbt(FLOODS[cause])
    load(nbt(ONE_STONE))  # imports take memory too

    def refuse():
        with pytest.raises(FormatError, match=cause):
            load(data)

    assert peak_memory(refuse) < 25_000_000


@pytest.mark.slow
def test_tags_that_hold_no_blocks_take_no_memory(load):
    data = nbt(ONE_STONE | {"entities": EMPTY_COMPOUNDS})
    assert blocks_of(load(data)) == {(0, 0, 0): "stone"}
    assert peak_memory(lambda: load(data)) < 25_000_000


def test_a_file_cut_anywhere_is_refused(load):
    extras = {"a": b"123", "b": build.longs([1]), "c": ["xy"], "d": [[1, 2]], "e": {"f": "text"}}
    data = nbt(ONE_STONE | extras, packed=False)
    for size in range(2, len(data)):
        with pytest.raises(FormatError, match="ends early"):
            load(data[:size])
