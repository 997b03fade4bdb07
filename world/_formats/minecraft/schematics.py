"""The Minecraft files that are one NBT tree: Sponge, Litematica, structures and legacy schematics."""

from __future__ import annotations

import math

import numpy as np

from voxelcollide.world._formats.draft import Draft
from voxelcollide.world._formats.minecraft.legacy import read_legacy
from voxelcollide.world._formats.minecraft.nbt import MAX_TAGS, Compound, read_nbt_file
from voxelcollide.world._formats.minecraft.packing import unpack_stream, unpack_varints
from voxelcollide.world._formats.minecraft.states import States, split_state
from voxelcollide.world._formats.problems import MAX_VOLUME, BadFile, check_limit, quoted

_NEWEST_SPONGE = 3


def open_schematic(data: bytes) -> tuple[str, Compound]:
    """The name of its format, and the tag that holds it."""
    root = read_nbt_file(data)
    if root.holds("Schematic", dict):
        root = root.compound("Schematic")
    if "Regions" in root:
        return "litematic", root
    if root.holds("Blocks", bytearray):
        return "schematic", root
    if "Width" in root:
        return "schem", root
    if "size" in root and "blocks" in root:
        return "structure", root
    if root.holds("Data", dict):
        raise BadFile("it holds a save's settings, not its blocks; load the folder that it is in")
    raise BadFile(f"it is NBT, but no schematic or structure; its tags are {quoted(', '.join(root.names()))}")


def read_schematic(data: bytes, draft: Draft, states: States) -> None:
    kind, root = open_schematic(data)
    if kind == "litematic":
        _read_litematic(root.compound("Regions"), draft, states)
    elif kind == "schematic":
        read_legacy(root, _shape(root), draft, states)
    elif kind == "schem":
        _read_sponge(root, draft, states)
    else:
        _read_structure(root, draft, states)


def _shape(root: Compound) -> tuple[int, int, int]:
    """Of the array of cells, which is indexed [y, z, x]."""
    height, length, width = (root.integer(side) for side in ("Height", "Length", "Width"))
    if not all(-0x8000 <= side <= 0xFFFF for side in (height, length, width)):
        raise BadFile(f"its size, {width} x {height} x {length}, is out of range")
    shape = height & 0xFFFF, length & 0xFFFF, width & 0xFFFF
    check_limit(math.prod(shape), MAX_VOLUME, "cells")
    return shape


def _read_sponge(root: Compound, draft: Draft, states: States) -> None:
    version, shape = root.integer("Version") if "Version" in root else 0, _shape(root)
    if version > _NEWEST_SPONGE:
        raise BadFile(f"it is a Sponge schematic of version {version}, and the newest known is {_NEWEST_SPONGE}")
    if "Blocks" in root:
        palette, data = root.compound("Blocks").compound("Palette"), root.compound("Blocks").byte_array("Data")
    elif version == _NEWEST_SPONGE and "BlockData" not in root:
        return  # it holds only entities or biomes
    else:
        palette, data = root.compound("Palette"), root.byte_array("BlockData")
    names = {palette.integer(name): name for name in palette.names()}
    if len(names) < len(palette.names()) or not all(0 <= index < MAX_TAGS for index in names):
        raise BadFile("its palette repeats an index, or has one that is out of range")

    def number_of(index: int) -> int:
        if index not in names:
            raise BadFile(f"palette index {index} is not in its palette")
        return states.number_of(split_state(names[index]))

    ids = unpack_varints(data, math.prod(shape)).reshape(shape)
    draft.write_layers((0, 0, 0), ids, max(names, default=-1) + 1, number_of)


def _read_litematic(listed: Compound, draft: Draft, states: States) -> None:
    regions = [listed.compound(name) for name in listed.names()]
    check_limit(sum(abs(math.prod(region.triple("Size"))) for region in regions), MAX_VOLUME, "cells")
    for region in regions:
        size, palette = region.triple("Size"), region.items("BlockStatePalette")
        if 0 in size:
            continue
        corner = [at + side + 1 if side < 0 else at for at, side in zip(region.triple("Position"), size, strict=True)]
        width, height, length = map(abs, size)
        bits = max(2, (len(palette) - 1).bit_length())
        ids = unpack_stream(region.long_array("BlockStates"), bits, width * height * length)
        draft.write_layers(corner, ids.reshape(height, length, width), len(palette), states.lookup(palette))


def _read_structure(root: Compound, draft: Draft, states: States) -> None:
    if "palettes" in root and "palette" not in root:
        first = next(iter(root.items("palettes")), None)
        if not isinstance(first, list):
            raise BadFile("its tag 'palettes' is not a list of palettes")
        palette = [tag.value for tag in first]
    else:
        palette = root.items("palette")
    size, blocks = root.triple("size"), root.compounds("blocks")
    rows = np.array([(*block.triple("pos"), block.integer("state")) for block in blocks], np.int64).reshape(-1, 4)
    outside = ((rows[:, :3] < 0) | (rows[:, :3] >= size)).any(axis=1)
    if outside.any():
        raise BadFile(f"its block at {rows[outside.argmax(), :3].tolist()} lies outside its size, {list(size)}")
    draft.scatter(rows[:, :3], rows[:, 3], len(palette), states.lookup(palette))
