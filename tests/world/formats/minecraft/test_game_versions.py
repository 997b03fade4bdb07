"""Files from older and newer games than the table of blocks, and from mods."""

import numpy as np
import pytest

from tests.support.files import file_builders as build
from tests.support.files.file_builders import (
    blocks_of,
    column,
    legacy_section,
    nbt,
    old_column,
    old_section,
    region,
    section,
)
from voxelcollide.world import UnknownBlockWarning, World
from voxelcollide.world._blocks.minecraft import _table

pytestmark = pytest.mark.filterwarnings("error")

V1_12, V1_13, V1_15, V1_16, V1_17 = 1343, 1631, 2230, 2586, 2730
STONE = section(0, ["stone"])


@pytest.fixture
def load(tmp_path):
    return build.loader(tmp_path)


@pytest.mark.parametrize("version", [V1_13, V1_15, 2528, 2529, V1_16, V1_17])
@pytest.mark.parametrize("count", [2, 17, 33, 70])
def test_indices_straddle_longs_only_before_1_16(load, version, count):
    notes = [f"note_block[instrument={i},note={n}]" for i in ("bell", "bass", "hat") for n in range(1, 25)]
    palette = ["air", *notes][:count]
    ids = np.random.default_rng(count).integers(0, count, (16, 16, 16))
    parts = {"Y": build.byte(-1), "SkyLight": bytes(2048)}, old_section(2, palette, ids, version)
    world = load(region(old_column(-1, 33, *parts, version=version, status="full")), into=World())
    found, names = world.get_blocks((-16, 32, 528), (-1, 47, 543))
    assert np.array_equal(np.array(names)[found], np.array(palette)[ids])


def test_before_1_16_the_length_tells_the_bits(load):
    ids = np.indices((16, 16, 16))[1] % 2
    wide = old_section(0, ["air", "stone"], ids, V1_13) | {"BlockStates": build.straddling_longs(ids, 6)}
    world = load(region(old_column(0, 0, wide, version=V1_13, status="postprocessed")))
    assert np.array_equal(world.get_blocks((0, 0, 0), (15, 15, 15))[0], ids)


def test_numeric_ids_with_their_data_and_high_bits(load):
    cells = {(0, 0, 0): (35, 14), (1, 0, 0): (44, 11), (2, 3, 4): (513, 3), (3, 3, 4): (2, 0), (15, 15, 15): (80, 0)}
    with pytest.warns(UnknownBlockWarning, match="legacy:513"):
        world = load(region(old_column(-1, 2, legacy_section(3, cells))))
    assert blocks_of(world) == {
        (-16, 48, 32): "red_wool",
        (-15, 48, 32): "cobblestone_slab[type=top]",
        (-14, 51, 36): "legacy:513[data=3]",
        (-13, 51, 36): "grass_block",
        (-1, 63, 47): "snow_block",
    }


@pytest.mark.parametrize("offset", [(0, 0, 0), (5, -3, 9)])
def test_old_shapes_follow_neighbours_across_sections_chunks_files_and_versions(tmp_path, offset):
    below = legacy_section(0, {(15, 0, 0): (85, 0), (15, 0, 5): (85, 0), (4, 15, 4): (64, 5), (15, 0, 9): (53, 0)})
    above = legacy_section(1, {(4, 0, 4): (64, 8)})
    ids = np.zeros((16, 16, 16), int)
    ids[0, 0, 0], ids[0, 0, 5], ids[0, 0, 9] = 1, 2, 3
    newer = section(0, ["air", "stone", "oak_fence", "oak_stairs[facing=north]"], ids)
    files = {"r.-1.0.mca": region(old_column(-1, 0, below, above)), "r.0.0.mca": region(column(0, 0, newer))}
    world = build.load(build.write_files(tmp_path, files), offset=offset)
    assert {tuple(np.subtract(cell, offset)): name for cell, name in blocks_of(world).items()} == {
        (-1, 0, 0): "oak_fence[east=true]",
        (0, 0, 0): "stone",
        (-1, 0, 5): "oak_fence[east=true]",
        (0, 0, 5): "oak_fence",  # a newer chunk holds its own shapes
        (-1, 0, 9): "oak_stairs[facing=east,shape=outer_left]",
        (0, 0, 9): "oak_stairs",
        (-12, 15, 4): "oak_door[facing=south,open=true]",
        (-12, 16, 4): "oak_door[facing=south,half=upper,open=true]",
    }


@pytest.mark.parametrize(("indices", "expected"), [({"0": [0, 1]}, "oak_fence[east=true]"), ({}, "oak_fence")])
def test_a_chunk_that_was_converted_but_never_visited_gets_its_shapes(load, indices, expected):
    ids = np.zeros((16, 16, 16), int)
    ids[:2, 0, 0] = 1
    root = column(0, 0, section(0, ["air", "oak_fence"], ids)) | {"UpgradeData": {"Indices": indices}}
    assert load(region(root)).get_block((0, 0, 0)) == expected


def test_a_region_gives_what_a_schematic_of_the_same_cells_does(load):
    kinds = [0, 0, 1, 53, 67, 85, 107, 102, 139, 64, 44]
    chance = np.random.default_rng(4)
    cells = {
        (x, y, z): (int(chance.choice(kinds)), int(chance.integers(12)))
        for x, y, z in np.ndindex(32, 32, 32)
        if max(abs(x - 16), abs(y - 16), abs(z - 16)) < 5
    }

    def part(*key):
        return legacy_section(
            key[1], {tuple(np.mod(c, 16)): v for c, v in cells.items() if tuple(np.floor_divide(c, 16)) == key}
        )

    columns = [old_column(x, z, part(x, 0, z), part(x, 1, z)) for x, z in np.ndindex(2, 2)]
    assert blocks_of(load(region(*columns), into=World())) == blocks_of(load(nbt(build.legacy(cells)), into=World()))


def test_one_file_with_every_form_of_chunk_and_status(load):
    full = np.ones((16, 16, 16), int)

    def old(x, version, status):
        return old_column(x, 0, old_section(0, ["air", "stone"], full, version), version=version, status=status)

    def without_status(x):
        return {name: tag for name, tag in column(x, 0, STONE).items() if name != "Status"}

    finished = [
        old_column(0, 0, legacy_section(0, dict.fromkeys(np.ndindex(16, 16, 16), (1, 0)))),
        old(1, V1_13, "fullchunk"),
        old(2, V1_13, "postprocessed"),
        old(3, V1_17, "full"),
        old_column(4, 0, STONE, version=2836, status="full"),  # a snapshot of 1.18
        column(5, 0, STONE, status="empty") | {"below_zero_retrogen": {"target_status": "heightmaps"}},
        without_status(6) | {"status": "minecraft:full"},
        without_status(7),
    ]
    empty = [
        old(8, V1_13, "decorated"),
        old(9, V1_17, "liquid_carvers"),
        without_status(10) | {"status": "minecraft:terrain"},
        old_column(11, 0, version=V1_17, status="structure_starts"),
        old_column(12, 0, {"Y": 0, "SkyLight": b"", "starlight.skylight_state": 1}, version=V1_17, status="full"),
    ]
    world = load(region(*finished, *empty))
    assert (world.block_counts(), set(world.chunks())) == ({"stone": 8 * 4096}, {(x, 0, 0) for x in range(8)})


def stone_column(x, version, status, tags):
    if version > V1_17:
        return column(x, 0, STONE, status=f"minecraft:{status}") | tags
    stone = old_section(0, ["air", "stone"], np.ones((16, 16, 16), int), version)
    root = old_column(x, 0, stone, version=version, status=status)
    return root | {"Level": root["Level"] | tags}


@pytest.mark.parametrize(
    ("version", "whole", "partial"),
    [
        (V1_13, ["mobs_spawned", "finalized"], ["empty", "carved", "decorated"]),
        (V1_17, ["spawn", "heightmaps"], ["empty", "carvers", "features"]),
        (3955, ["spawn"], ["empty", "noise", "liquid_carvers", "features"]),
    ],
)
def test_an_optimized_world_keeps_the_chunks_that_nobody_has_visited_since(load, version, whole, partial):
    """The game gives an old chunk one of the partial statuses too, if it had not been lit or decorated."""
    marks = [{"hasLegacyStructureData": build.byte(1)}, {"UpgradeData": {"Sides": build.byte(-1), "Indices": {}}}]
    kept = [(status, {}) for status in whole] + [(status, mark) for status in whole + partial for mark in marks]
    unfinished = [(status, tags) for status in partial for tags in ({}, {"UpgradeData": {"neighbor_block_ticks": []}})]
    world = load(region(*(stone_column(x, version, *each) for x, each in enumerate(kept + unfinished))))
    assert set(world.chunks()) == {(x, 0, 0) for x in range(len(kept))}


OLD_NAMES = {
    "grass[snowy=false]": "grass_block",
    "snow": "snow_block",
    "snow_layer[layers=3]": "snow[layers=3]",
    "tallgrass[type=fern]": "fern",
    "tallgrass[type=tall_grass]": "short_grass",
    "stone[variant=smooth_diorite]": "polished_diorite",
    "stone_slab[half=top,variant=cobblestone]": "cobblestone_slab[type=top]",
    "stone_slab2[half=bottom,variant=red_sandstone]": "red_sandstone_slab",
    "wooden_slab[half=top,variant=dark_oak]": "dark_oak_slab[type=top]",
    "purpur_slab[half=top,variant=default]": "purpur_slab[type=top]",
    "purpur_double_slab[variant=default]": "purpur_slab[type=double]",
    "double_stone_slab[seamless=false,variant=brick]": "brick_slab[type=double]",
    "double_stone_slab[seamless=true,variant=quartz]": "smooth_quartz",
    "carpet[color=silver]": "light_gray_carpet",
    "silver_shulker_box[facing=up]": "light_gray_shulker_box",
    "log[axis=x,variant=birch]": "birch_log[axis=x]",
    "log2[axis=none,variant=dark_oak]": "dark_oak_wood",
    "stone_stairs[facing=west,half=top,shape=straight]": "cobblestone_stairs[facing=west,half=top]",
    "trapdoor[facing=east,half=top,open=true]": "oak_trapdoor[facing=east,half=top,open=true]",
    "fence_gate[facing=east,in_wall=false,open=true]": "oak_fence_gate[facing=east,open=true]",
    "torch[facing=up]": "torch",
    "torch[facing=west]": "wall_torch[facing=west]",
    "skull[facing=south,nodrop=false]": "skeleton_wall_skull[facing=south]",
    "anvil[damage=2,facing=east]": "damaged_anvil[facing=east]",
    "bed[facing=west,occupied=false,part=head]": "red_bed[facing=west,part=head]",
    "pumpkin[facing=east]": "carved_pumpkin[facing=east]",
    "quartz_block[variant=lines_z]": "quartz_pillar[axis=z]",
    "red_flower[type=oxeye_daisy]": "oxeye_daisy",
    "double_plant[half=upper,variant=double_rose]": "rose_bush[half=upper]",
    "flowing_water[level=3]": "water[level=3]",
    "web": "cobweb",
    "waterlily": "lily_pad",
    "slime": "slime_block",
}


def named_file(kind, names, version):
    """The blocks along X, with a cell of air after each."""
    ids = np.zeros((2 * len(names), 1, 1), int)
    ids[::2, 0, 0] = np.arange(len(names)) + 1
    palette = ["air", *names]
    roots = {
        "structure": build.structure({(2 * n, 0, 0): n + 1 for n in range(len(names))}, palette, ids.shape),
        "sponge": build.sponge(ids, [f"minecraft:{name}" for name in palette], 1),
        "litematic": build.litematic(build.litematic_region(ids, palette)),
    }
    key = "MinecraftDataVersion" if kind == "litematic" else "DataVersion"
    return roots[kind] | ({key: version} if version else {})


def names_in(world):
    return [name for _, name in sorted(blocks_of(world).items())]


@pytest.mark.parametrize("kind", ["structure", "sponge", "litematic"])
@pytest.mark.parametrize("version", [V1_12, None])
def test_the_names_of_1_12(load, kind, version):
    assert names_in(load(nbt(named_file(kind, OLD_NAMES, version)))) == list(OLD_NAMES.values())


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"DataVersion": V1_12}, ["grass_block", "snow_block", "dirt_path"]),
        ({"author": "?", "version": 1}, ["grass_block", "snow_block", "dirt_path"]),
        ({"DataVersion": V1_13}, ["short_grass", "snow", "dirt_path"]),
        ({}, ["short_grass", "snow", "dirt_path"]),
    ],
)
def test_the_version_decides_what_a_name_of_both_ages_means(load, tags, expected):
    root = named_file("structure", ["grass", "snow", "grass_path"], None) | tags
    assert names_in(load(nbt(root), into=World())) == expected


def test_new_states_under_an_old_version_stay_what_they_are(load):
    names = ["snow[layers=3]", "stone_slab[type=top]", "oak_planks", "deepslate"]
    assert names_in(load(nbt(named_file("structure", names, V1_12)))) == names


def test_old_structures_get_the_shapes_that_depend_on_neighbours(load):
    palette = [
        "fence[east=false,west=false]",
        "wooden_door[facing=south,half=lower,hinge=left,open=true]",
        "wooden_door[facing=north,half=upper,hinge=right,open=false]",
    ]
    root = build.structure({(0, 0, 0): 0, (1, 0, 0): 0, (3, 0, 3): 1, (3, 1, 3): 2}, palette)
    assert names_in(load(nbt(root | {"DataVersion": V1_12}), offset=(15, -1, 0))) == [
        "oak_fence[east=true]",
        "oak_fence[west=true]",
        "oak_door[facing=south,hinge=right,open=true]",
        "oak_door[facing=south,half=upper,hinge=right,open=true]",
    ]


def test_the_blocks_of_26_1_are_known_and_older_states_keep_their_names(load):
    names = ["golden_dandelion", "potted_golden_dandelion", "note_block[instrument=trumpet]", "oak_sign[rotation=8]"]
    world = load(build.row_of(*names, "oak_sign[rotation=0]"))
    assert names_in(world) == [*names, "oak_sign"]
    assert not world.block_type("golden_dandelion").is_solid


RELATIVES = {
    "sulfur_slab": "oak_slab",
    "sulfur_brick_slab[type=top,waterlogged=true]": "oak_slab[type=top,waterlogged=true]",
    "cinnabar_wall[east=tall,up=true]": "cobblestone_wall[east=tall]",
    "sulfur_spike[thickness=base,vertical_direction=up]": "pointed_dripstone[thickness=base]",
    "red_wool_stairs[facing=east,shape=inner_left]": "oak_stairs[facing=east,shape=inner_left]",
    "poplar_fence[north=true]": "oak_fence[north=true]",
    "poplar_fence_gate[open=true]": "oak_fence_gate[open=true]",
    "poplar_door[hinge=right,open=true]": "oak_door[hinge=right,open=true]",
    "poplar_trapdoor[half=top]": "oak_trapdoor[half=top]",
    "poplar_wall_sign": "oak_wall_sign",
    "poplar_wall_hanging_sign[facing=east]": "oak_wall_hanging_sign[facing=east]",
    "poplar_sapling[stage=1]": "poppy",
    "potted_poplar_sapling": "flower_pot",
    "red_poplar_leaves[distance=1,waterlogged=true]": "oak_leaves[waterlogged=true]",
    "red_shrub": "poppy",
    "sulfur_spike": "pointed_dripstone",
    "poplar_shelf[facing=east]": "oak_shelf[facing=east]",
    "mod:borosilicate_glass": "glass",
    "mod:moonflower": "poppy",
    "mod:cattail[half=upper]": "poppy",
    "mod:iron_ladder[facing=west]": "ladder[facing=west]",
    "mod:tin_lantern[hanging=true]": "lantern[hanging=true]",
    "mod:fir_slab[half=top]": "oak_slab[type=top]",
    "mod:fir_double_slab": "oak_slab[type=double]",
    "mod:steps[facing=west,half=top,shape=straight]": "oak_stairs[facing=west,half=top]",
    "mod:tiles[type=top]": "oak_slab[type=top]",
    "mod:hatch[facing=north,half=top,open=false]": "oak_trapdoor[half=top]",
    "mod:hedge[east=low,north=none,south=none,up=false,west=low]": "cobblestone_wall[east=low,up=false,west=low]",
}
CUBES = ["sulfur", "mod:paper_lantern", "mod:odd_grass[snowy=false]", "mod:fir_vertical_slab", "mod:a_slab[type=north]"]


def test_unknown_blocks_borrow_the_shape_and_behaviour_of_their_family(load, tmp_path):
    with pytest.warns(UnknownBlockWarning, match=r"borrowed the shape of their family: cinnabar_wall \(as") as caught:
        world = load(build.row_of(*RELATIVES, *CUBES))
    assert names_in(world) == [*RELATIVES, *CUBES]
    for name, relative in RELATIVES.items():
        own = world.block_type(name)
        assert own == World().block_type(relative).replace(name=name, color=own.color)
    assert all(world.block_type(name).is_full_cube for name in CUBES)
    (warning,) = caught
    assert "full cubes: mod:a_slab, mod:fir_vertical_slab, mod:odd_grass, mod:paper_lantern, sulfur" in str(
        warning.message
    )
    world.save(tmp_path / "copy.vcw")
    assert build.snapshot(build.load(tmp_path / "copy.vcw")) == build.snapshot(world)


@pytest.mark.parametrize(
    ("state", "place", "top", "bounce"),
    [
        ("shelf_mushroom", (0.5, 0.6), 11, 0.75),
        ("shelf_mushroom", (0.5, 0.5), None, 0.75),
        ("shelf_mushroom[age=1,facing=north]", (0.1, 0.4), 11, 0.75),
        ("shelf_mushroom[age=0,facing=east]", (0.4, 0.5), 11, 0.75),
        ("shelf_mushroom[age=0,facing=east]", (0.6, 0.6), None, 0.75),
        ("shelf_mushroom[age=1,facing=south]", (0.5, 0.1), 11, 0.75),
        ("shelf_mushroom[age=1,facing=west]", (0.9, 0.1), 11, 0.75),
        ("straw_bed", (0.5, 0.25), 4, 0),
        ("straw_bed[facing=north,part=head]", (0.5, 0.25), 5, 0),
        ("straw_bed[facing=east,part=head]", (0.75, 0.9), 5, 0),
        ("straw_bed[facing=east,part=head]", (0.25, 0.1), 4, 0),
    ],
)
@pytest.mark.filterwarnings("error")
def test_the_new_shapes_of_26_3(load, state, place, top, bounce):
    """A mushroom grows from the wall behind it, and a bed's pillow is at its far end. Tops are in sixteenths."""
    world = load(build.row_of(state))
    hit = world.raycast((place[0], 2, place[1]), (0, -1, 0), 2)
    assert (hit and 16 * hit.point.y, world.block_type(state).bounce) == (top, bounce)


@pytest.mark.slow
def test_minecrafts_own_blocks_get_their_true_shapes_when_a_mod_names_them(load):
    plain = World()
    true = {name: plain.block_type(name).boxes for name in _table()["blocks"]}
    with pytest.warns(UnknownBlockWarning):
        world = load(build.row_of(*(f"mod:{name}" for name in true)), into=World())
    guessed = {name: block.boxes for name in true if not (block := world.block_type(f"mod:{name}")).is_full_cube}
    assert len(guessed) > 550
    assert {name for name in guessed if guessed[name] != true[name]} == {"chorus_flower", "pitcher_crop"}


def test_a_definition_of_the_users_beats_a_borrowed_shape(load):
    world = World()
    own = world.define_block("mod:fir_slab", boxes=[(0, 0, 0, 1, 0.1, 1)])
    assert (
        load(build.row_of("mod:fir_slab[type=top]"), into=world).block_type("mod:fir_slab[type=top]").boxes == own.boxes
    )


def test_the_states_of_a_recoloured_block_in_a_file_take_on_its_color(load):
    world = World()
    red = world.define_block(world.block_type("oak_door").replace(color="#ff0000")).color
    state = "oak_door[facing=east,open=true]"
    assert load(build.row_of(state), into=world).block_type(state) == World().block_type(state).replace(color=red)


def test_a_mods_numeric_data_says_nothing_of_its_shape(load):
    root = build.legacy({(0, 0, 0): (200, 8)}, SchematicaMapping={"mod:fir_slab": build.short(200)})
    with pytest.warns(UnknownBlockWarning, match="full cubes: mod:fir_slab"):
        assert load(nbt(root)).block_type("mod:fir_slab[data=8]").is_full_cube
