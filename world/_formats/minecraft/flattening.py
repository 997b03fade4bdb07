"""From the blocks of Minecraft 1.12 and earlier to those of 1.13, which renamed most of them in "the flattening"."""

from __future__ import annotations

import gzip
import json
from functools import cache
from pathlib import Path
from typing import Any

from voxelcollide.world._blocks.minecraft import property_values
from voxelcollide.world._blocks.states import BlockState, state_or_name

FIRST_FLAT_VERSION = 1451  # the DataVersion of the first snapshot with the new names

_WOODS = "oak spruce birch jungle acacia dark_oak"
_COLORS = "white orange magenta light_blue yellow lime pink gray silver cyan purple blue brown green red black"
_STONE_SLABS = "stone sandstone wood_old cobblestone brick stone_brick nether_brick quartz"
# A property that became part of the name, and its values in the order of their data values. "-" is a gap.
_VARIANTS = {
    "stone": ("variant", "stone granite smooth_granite diorite smooth_diorite andesite smooth_andesite"),
    "dirt": ("variant", "dirt coarse_dirt podzol"),
    "sand": ("variant", "sand red_sand"),
    **dict.fromkeys(["planks", "log", "leaves", "wooden_slab", "double_wooden_slab"], ("variant", _WOODS)),
    **dict.fromkeys(["log2", "leaves2"], ("variant", "acacia dark_oak")),
    "sapling": ("type", _WOODS),
    "sponge": ("wet", "false true"),
    "sandstone": ("type", "sandstone chiseled_sandstone smooth_sandstone"),
    "red_sandstone": ("type", "red_sandstone chiseled_red_sandstone smooth_red_sandstone"),
    "tallgrass": ("type", "dead_bush tall_grass fern"),
    "red_flower": (
        "type",
        "poppy blue_orchid allium houstonia red_tulip orange_tulip white_tulip pink_tulip oxeye_daisy",
    ),
    "double_plant": ("variant", "sunflower syringa double_grass double_fern double_rose paeonia"),
    **dict.fromkeys(["stone_slab", "double_stone_slab"], ("variant", _STONE_SLABS)),
    "monster_egg": ("variant", "stone cobblestone stone_brick mossy_brick cracked_brick chiseled_brick"),
    "stonebrick": ("variant", "stonebrick mossy_stonebrick cracked_stonebrick chiseled_stonebrick"),
    "cobblestone_wall": ("variant", "cobblestone mossy_cobblestone"),
    "quartz_block": ("variant", "default chiseled lines_y lines_x lines_z"),
    "prismarine": ("variant", "prismarine prismarine_bricks dark_prismarine"),
    "anvil": ("damage", "0 - - - 1 - - - 2"),
    **dict.fromkeys(["wool", "carpet", "concrete", "concrete_powder"], ("color", _COLORS)),
    **dict.fromkeys(["stained_glass", "stained_glass_pane", "stained_hardened_clay"], ("color", _COLORS)),
    **dict.fromkeys(["torch", "redstone_torch", "unlit_redstone_torch"], ("facing", "- east west south north up")),
    **dict.fromkeys(["stone_button", "wooden_button"], ("facing", "down east west south north up")),
    "lever": ("facing", "down_x east west south north up_z up_x down_z"),
    "skull": ("facing", "down up north south west east"),
    **dict.fromkeys(
        ["brown_mushroom_block", "red_mushroom_block"],
        (
            "variant",
            "all_inside north_west north north_east west center east south_west south south_east stem - - - "
            "all_outside all_stem",
        ),
    ),
}
_BARK = 12  # added to the data value of a log with `axis=none`
_SEAMLESS = 8  # added to that of a double slab
_STILL_VALID = ("grass", "grass_path", "wall_sign")  # old names that the current table lacks, but that 1.13 has


@cache
def _table() -> Any:
    return json.loads(gzip.decompress((Path(__file__).parents[2] / "data" / "legacy-blocks.json.gz").read_bytes()))


def legacy_id(name: str) -> int | None:
    """The numeric id of a block of 1.12, from its name without "minecraft:"."""
    found: int | None = _table()["ids"].get(name.replace("silver_", "light_gray_"))
    return found


@cache
def _variants_of(block: int) -> list[BlockState]:
    return [state_or_name(text) for text in _table()["states"].get(str(block), [])]


def legacy_state(block: int, data: int) -> BlockState | None:
    """The state of 1.13 for a numeric id and data value, or None if the game had no such id."""
    variants = _variants_of(block)
    return variants[data] if variants else None


def is_only_legacy(state: BlockState) -> bool:
    """Whether a file with this state must be from before 1.13."""
    name, properties = state
    if legacy_id(name) is None:
        return False
    if name == "grass":
        return "snowy" in properties
    if name.endswith("_slab") and "half" in properties:
        return True
    return "variant" in properties or (property_values(name) is None and name not in _STILL_VALID)


def flattened(state: BlockState) -> BlockState:
    """The state of 1.13 for a named state of 1.12. One that cannot be of 1.12 is returned as it is."""
    name, properties = state.name, dict(state.properties)
    block = legacy_id(name)
    if block is None or (name == "snow" and "layers" in properties):
        return state
    data = 0
    if name in _VARIANTS:
        key, values = _VARIANTS[name]
        if properties.get(key) in values.split():
            data = values.split().index(properties.pop(key))
    if name in ("log", "log2") and properties.get("axis") == "none":
        data = data % 4 + _BARK
        del properties["axis"]
    if name.endswith(("_slab", "_slab2")):
        data += _SEAMLESS * (properties.get("seamless") == "true")
        if "half" in properties and "double" not in name:
            properties["type"] = properties.pop("half")
    new = legacy_state(block, data) or state
    return BlockState(new.name, new.properties | properties)
