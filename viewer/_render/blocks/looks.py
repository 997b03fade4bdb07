"""How a block looks: its collision shape, in a pattern that its name suggests.

Blocks without a collision shape get a stand-in, and Minecraft's fences and walls, which are half a block taller to
a body than to the eye, are drawn as the eye expects.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from voxelcollide.viewer._render.arrays import Box, rgba
from voxelcollide.viewer._render.blocks.quads import (
    BOTTOM,
    SIDES,
    TOP,
    Effect,
    Paint,
    Quad,
    both_sides,
    box_faces,
    crossed,
    face,
    triangle_faces,
)
from voxelcollide.viewer._render.blocks.rails import rail_outline, rail_quads
from voxelcollide.viewer._render.blocks.textures import NEUTRAL, ORES
from voxelcollide.world import TICK_SECONDS, BlockType, World
from voxelcollide.world._blocks.states import state_or_name

_CUBE: Box = (0, 0, 0, 1, 1, 1)
_COMPASS = {"east": 0, "west": 1, "up": TOP, "down": BOTTOM, "south": 4, "north": 5}
_WOOD = rgba("8a6a3c")
_STEM = rgba("4c9238")
_FOAM = rgba("f0faff")
_BUBBLE_SPEED, _WATERFALL_SPEED = 1.5, 2.0  # blocks a second

# In each table, the first rule with a word in the block's name applies.
_SOLID_TILES = """
    glass:glass  ice:ice  slime honey:jelly  leaves azalea:leaves  ladder scaffolding:ladder
    glowstone shroomlight magma froglight lantern lamp campfire:embers  cobblestone cobbled blackstone:cobbles
    stone_brick stone_bricks deepslate_bricks deepslate_brick prismarine tiles tile sandstone purpur:ashlar
    brick bricks:bricks  log wood stem hyphae cactus hay pumpkin melon pillar:bark
    polished smooth cut chiseled iron gold diamond emerald copper quartz chest barrel table furnace:panel
    planks bookshelf oak spruce birch jungle acacia mangrove cherry bamboo crimson warped:planks
    gravel bedrock netherrack soul:gravel  dirt farmland podzol mycelium mud:dirt  grass moss:turf
    sand snow powder clay terracotta concrete:sand  wool carpet bed:cloth
    stone deepslate andesite diorite granite tuff calcite basalt obsidian dripstone ore:stone
"""
_PLANT_TILES = """
    cobweb:web  mushroom fungus:mushroom  sapling propagule:leaves  poppy rose red_tulip:red_flower
    dandelion sunflower orange_tulip torchflower:yellow_flower  cornflower orchid:blue_flower
    daisy bluet lily white_tulip eyeblossom:white_flower  allium lilac peony pink_tulip flower blossom:pink_flower
    tall large cane kelp wheat vines fire hanging:stalks
    grass seagrass fern bush roots sprouts carrots potatoes beetroots wart stem coral crop plant dripleaf:tuft
"""
_TALL_FLOWERS = "sunflower lilac rose_bush peony"
_GLOWING = "glowstone shroomlight magma froglight lantern fire campfire portal"


class _BlockName(NamedTuple):
    base: str
    properties: dict[str, str]  # a block's name leaves out those that have their default value

    @classmethod
    def of(cls, block: BlockType) -> _BlockName:
        name, properties = state_or_name(block.name)
        return cls(name.rpartition(":")[2], properties)

    def has(self, words: str) -> bool:
        return any(f"_{word}_" in f"_{self.base}_" for word in words.split())

    def tile(self, rules: str) -> str | None:
        return next((tile for words, tile in re.findall(r"([a-z_ ]+):(\w+)", rules) if self.has(words)), None)

    @property
    def back(self) -> int:
        """The side on which a thing such as a wall torch is fixed."""
        return _COMPASS.get(self.properties.get("facing", ""), _COMPASS["north"]) ^ 1


def quads_of(block: BlockType, *, submerged: bool = False) -> list[Quad]:
    """Everything to draw for a block. `submerged` means that more of its liquid is above it."""
    name = _BlockName.of(block)
    quads = []
    if block.is_solid:
        quads += _solid(block, name)
    elif block.color[3] and not block.rail and (block.waterlogged or not block.liquid):
        quads += _placeholder(block, name)
    if block.color[3] and block.rail:
        quads += rail_quads(block.rail, block.rail_power, block.color)
    if block.max_offset:
        quads = [quad._replace(is_shifted=True) for quad in quads]
    if block.bubbles:
        quads += crossed(Paint("bubbles", _FOAM, drift=(0, _BUBBLE_SPEED * (1 if block.bubbles == "up" else -1))))
    if block.liquid and not (block.is_full_cube and block.color[3] == 255):
        quads += _liquid(block, 1.0 if submerged else block.liquid_height)
    return quads


def outline_of(block: BlockType) -> Sequence[Box]:
    """The boxes to outline when the block is aimed at."""
    if block.boxes:
        return _visible_boxes(block, _BlockName.of(block))
    if block.rail:
        return [rail_outline(block.rail)]
    corners = [corner for quad in quads_of(block) for corner in quad.corners]
    if not corners:
        return [_CUBE]
    xs, ys, zs = zip(*corners, strict=True)
    return [(min(xs), min(ys), min(zs), max(xs), max(ys), max(zs))]


def _solid(block: BlockType, name: _BlockName) -> list[Quad]:
    paints = _paints(block, name)
    if any(block.surface_velocity):
        x, _, z = block.surface_velocity / TICK_SECONDS
        paints[TOP] = paints[TOP]._replace(tile=name.tile(_SOLID_TILES) or "panel", drift=(x, z))
    tile = paints[0].tile
    if name.base == "ladder" and _is_minecraft(block):
        return _sheet(name.back, paints[0])
    cull_group = "leaves" if tile == "leaves" else name.base if block.color[3] < 255 else ""
    quads = list(box_faces(_visible_boxes(block, name), paints, cull_group))
    if tile in ("leaves", "ladder"):
        quads += [quad.reversed() for quad in quads]
    return quads + [quad for triangle in block.triangles for quad in triangle_faces(triangle, paints[TOP])]


def _paints(block: BlockType, name: _BlockName) -> list[Paint]:
    tile = name.tile(_SOLID_TILES) or "plain"
    effect = Effect.GLOW if name.has(_GLOWING) else Effect.FOLIAGE if tile in ("leaves", "turf") else Effect.NONE
    paint = Paint(tile, block.color, effect)
    if tile == "bark":
        axis = {"x": 0, "z": 2}.get(name.properties.get("axis", ""), 1)
        lengthwise = [axis == 1 or (axis == 2 and side // 2 == 1) for side in SIDES]
        tiles = ["rings" if s // 2 == axis else "bark" if lengthwise[s] else "bark_across" for s in SIDES]
        return [paint._replace(tile=tile) for tile in tiles]
    if name.base == "grass_block" and _is_minecraft(block):
        edge = Paint("grass_side", NEUTRAL)
        return [edge, edge, paint, Paint("dirt", rgba("866043")), edge, edge]
    if ore := next((ore for ore in ORES if name.has(f"{ore}_ore") and _is_minecraft(block)), None):
        paint = Paint(f"{ore}_ore", (90, 90, 96, 255) if name.has("deepslate") else NEUTRAL)
    return [paint] * 6


def _visible_boxes(block: BlockType, name: _BlockName) -> Sequence[Box]:
    if not (name.has("fence wall") and _is_minecraft(block) and any(box[4] > 1 for box in block.boxes)):
        return block.boxes
    if name.has("wall"):
        return [(x0, y0, z0, x1, 1.0, z1) for x0, y0, z0, x1, _, z1 in block.boxes]
    boxes: list[Box] = [(6 / 16, 0, 6 / 16, 10 / 16, 1, 10 / 16)]
    west, north = min(box[0] for box in block.boxes), min(box[2] for box in block.boxes)
    east, south = max(box[3] for box in block.boxes), max(box[5] for box in block.boxes)
    for low, high in (6 / 16, 9 / 16), (12 / 16, 15 / 16):
        boxes += [(west, low, 7 / 16, east, high, 9 / 16)] if east - west > 0.5 else []
        boxes += [(7 / 16, low, north, 9 / 16, high, south)] if south - north > 0.5 else []
    return boxes


def _placeholder(block: BlockType, name: _BlockName) -> list[Quad]:
    color = block.color
    paint = Paint("plain", color, Effect.GLOW if name.has(_GLOWING) else Effect.NONE)
    if name.has("torch"):
        return _torch(name, Paint("blank", color, Effect.GLOW))
    if name.has("vine lichen vein clump"):
        sides = [side for word, side in _COMPASS.items() if name.properties.get(word) == "true"]
        return [quad for side in sides or [BOTTOM] for quad in _sheet(side, Paint("vines", color))]
    if name.has("wire tripwire petals wildflowers litter frogspawn"):
        return _sheet(BOTTOM, Paint("litter", color))
    if boxes := _fixture(name):
        return list(box_faces(boxes, [paint._replace(tile=name.tile(_SOLID_TILES) or "plain")] * 6))
    if name.has(_TALL_FLOWERS) and name.properties.get("half") != "upper":
        return crossed(Paint("stalks", _STEM, Effect.SWAY))
    if tile := name.tile(_PLANT_TILES):
        effect = paint.effect or (Effect.NONE if tile in ("web", "mushroom") else Effect.SWAY)
        return crossed(Paint(tile, NEUTRAL if tile.endswith("_flower") else color, effect))
    ghost = paint._replace(color=(*color[:3], min(color[3], 140)))
    return list(box_faces([_CUBE], [ghost] * 6, name.base))


def _fixture(name: _BlockName) -> list[Box]:
    """Boxes for things that are built, not grown."""
    if name.base == "powder_snow":
        return [_CUBE]
    if name.base == "snow":
        return [(0, 0, 0, 1, 2 / 16, 1)]
    if name.has("plate"):
        return [(1 / 16, 0, 1 / 16, 15 / 16, 1 / 16, 15 / 16)]
    if name.has("button lever hook"):
        side = {"floor": BOTTOM, "ceiling": TOP}.get(name.properties.get("face", ""), name.back)
        return [_against(side, (5 / 16, 6 / 16, 5 / 16, 11 / 16, 10 / 16, 11 / 16), 2 / 16)]
    if name.has("wall_sign wall_banner"):
        return [_against(name.back, (1 / 16, 4 / 16, 1 / 16, 15 / 16, 13 / 16, 15 / 16), 1.5 / 16)]
    if name.has("sign banner"):
        return [(7 / 16, 0, 7 / 16, 9 / 16, 0.5, 9 / 16), (0, 0.5, 7 / 16, 1, 1, 9 / 16)]
    if name.has("gate"):
        post: Box = (7 / 16, 5 / 16, 7 / 16, 9 / 16, 1, 9 / 16)
        return [_against(side, post, 2 / 16) for side in ((0, 1) if name.back // 2 == 2 else (4, 5))]
    return []


def _torch(name: _BlockName, flame: Paint) -> list[Quad]:
    lift = 3 / 16 if name.has("wall") else 0.0
    parts = [((7 / 16, lift + low, 7 / 16, 9 / 16, lift + high, 9 / 16)) for low, high in ((0, 0.5), (0.5, 11 / 16))]
    stick, tip = (_against(name.back, part, 2 / 16) if lift else part for part in parts)
    return [*box_faces([stick], [Paint("bark", _WOOD)] * 6), *box_faces([tip], [flame] * 6)]


def _liquid(block: BlockType, height: float) -> list[Quad]:
    assert block.liquid
    color = _minecraft().block_type(block.liquid).color if block.waterlogged or _is_minecraft(block) else block.color
    paint = Paint("ripples", color, Effect.WATER) if block.liquid == "water" else Paint("embers", color, Effect.GLOW)
    wall = paint._replace(drift=(0, -_WATERFALL_SPEED)) if block.falling else paint
    quads = [
        face((0, 0, 0, 1, height, 1), side, paint if side in (TOP, BOTTOM) else wall, block.liquid) for side in SIDES
    ]
    return [*quads, quads[TOP].reversed()]


def _sheet(side: int, paint: Paint) -> list[Quad]:
    """A flat picture just in front of one side of the cell."""
    return both_sides(face(_against(side, _CUBE, 1 / 16), side ^ 1, paint))


def _against(side: int, box: Box, thickness: float) -> Box:
    """The box, flattened against a side of its cell."""
    values = list(box)
    values[side // 2 :: 3] = (0, thickness) if side % 2 else (1 - thickness, 1)
    x0, y0, z0, x1, y1, z1 = values
    return x0, y0, z0, x1, y1, z1


@cache
def _minecraft() -> World:
    return World()


@cache
def _is_minecraft(block: BlockType) -> bool:
    """A block that a user defined keeps its own shape and color, whatever it is called."""
    try:
        return _minecraft().block_type(block.name) == block
    except ValueError:
        return False
