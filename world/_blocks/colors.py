"""Colors: reading one from the user, and guessing a plausible one from a block's name."""

from __future__ import annotations

import colorsys
import re
import zlib
from collections.abc import Iterable
from typing import TypeAlias

from voxelcollide._support import checks

Color: TypeAlias = tuple[int, int, int, int]
ColorLike: TypeAlias = str | Iterable[int]

# The first rule with a word in the name gives the color, so the more specific come first.
_RULES = """
    water bubble_column:3f76e4a0  lava magma fire campfire:e8641b  tinted_glass:3a3040c8  barrier light_block:ffffff20
    slime:6fc05ac8  honey:f5a623c8  packed_ice blue_ice:8db4f0  ice:9cc3f5c0  cobweb:e8e8e8  snow:f2f7fa
    red_sand red_sandstone:be6621  soul_sand soul_soil:51402f  nether_brick nether_bricks nether_wart:3b1b20
    red_mushroom:c8302c  brown_mushroom:97704f  cherry_leaves:eaa9c8  spruce_leaves:3d6340  birch_leaves:6b9447
    leaves vine vines azalea moss lily_pad dripleaf:4a8a32  cactus kelp seagrass sea_pickle melon:4e8f2f
    birch_log birch_wood:d6d3c8  oak_log oak_wood:6d5533  spruce_log spruce_wood cherry_log:45301b
    dark_oak:4a3018  pale_oak:e3d9d5  oak:b08d55  spruce:745534  birch:cdbb80  jungle:a87853  acacia:ad5d32
    mangrove:763631  cherry:e2b2ac  bamboo:c2b04f  crimson:7e3a56  warped:2b7a70
    light_blue:3aafd9  light_gray:8e8e86  white:e9ecec  orange:f07613  magenta:bd44b3  yellow:f8c627  lime:70b919
    pink:ed8dac  gray:3e4447  cyan:158991  purple:792aac  blue:35399d  brown:724728  green:546d1b  red:a12722
    black:1d1d21  glass:c8e4ec50  grass fern bush sugar_cane sapling:6aa84a  wheat hay:c9a93a  pumpkin lantern:d98a2b
    dirt_path:987e46  dirt farmland podzol mycelium:866043  mud:4d4340  clay:a0a6b3  gravel:857f7c
    sand sandstone end_stone sponge:dbcf9c  oxidized:52a385  weathered:6c996e  copper:c06c50
    coal_ore:63636a  iron_ore:99897e  gold_ore:a1966b  diamond_ore:7a9a9b  redstone_ore:8f6c6c  lapis_ore:66728f
    gold bell:f3d03e  diamond:62e0d8  emerald:2acb57  lapis:1f4390  redstone tnt poppy rose:b5231a
    iron anvil cauldron hopper rail:c4c4c4  coal obsidian netherite sculk:1b1824  amethyst purpur chorus:9a72b8
    prismarine:5fa396  quartz calcite diorite bone:e4e0d8  granite terracotta dripstone:986650  netherrack:6f3533
    deepslate basalt:4f4f54  blackstone bedrock:37343a  tuff:6c6d66  mossy:6e7a5e
    cobblestone:777777  stone andesite furnace dispenser dropper observer piston:858585  brick bricks:966153
    torch glowstone shroomlight froglight dandelion sunflower candle:f7d774
    chest barrel bookshelf table ladder scaffolding composter lectern loom jukebox note beehive:a27d43
"""
_WORDS = [(f"_{word}_", code) for words, code in re.findall(r"([a-z_ ]+):(\w+)", _RULES) for word in words.split()]
_GLASS_ALPHA = 130


def color_of(value: ColorLike, name: str = "color") -> Color:
    """Red, green, blue and alpha from 0 to 255, from three or four such integers or from "#rrggbb[aa]"."""
    if isinstance(value, str):
        if not re.fullmatch(r"#([0-9a-fA-F]{2}){3,4}", value):
            raise ValueError(f'{name} must look like "#rrggbb" or "#rrggbbaa", not {value!r}')
        value = bytes.fromhex(value[1:])
    if not isinstance(value, Iterable):
        raise TypeError(f'{name} must be three or four integers from 0 to 255, or "#rrggbb", not {value!r}')
    channels = [checks.integer(channel, f"each channel of {name}", 0, 255) for channel in value]
    if len(channels) not in (3, 4):
        raise ValueError(f"{name} must have three or four channels, not {len(channels)}")
    return channels[0], channels[1], channels[2], channels[3] if len(channels) == 4 else 255


def guess_color(block_name: str) -> Color:
    """The color of the material that the name mentions, or else a muted one that depends only on the name."""
    base = block_name.partition("[")[0].rpartition(":")[2]
    padded = "_light_block_" if base in ("light", "structure_void") else f"_{base}_"
    for word, code in _WORDS:
        if word in padded:
            red, green, blue, alpha = color_of(f"#{code}")
            return red, green, blue, _GLASS_ALPHA if "_stained_glass_" in padded else alpha
    hue = zlib.crc32(base.encode(errors="replace")) % 360 / 360
    return color_of([round(255 * channel) for channel in colorsys.hsv_to_rgb(hue, 0.4, 0.7)])
