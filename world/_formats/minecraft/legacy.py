"""The numeric block ids used before Minecraft 1.13, and the .schematic format of MCEdit, WorldEdit and Schematica."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide.world._blocks.states import BlockState
from voxelcollide.world._formats.draft import Draft
from voxelcollide.world._formats.minecraft.flattening import legacy_id, legacy_state
from voxelcollide.world._formats.minecraft.legacy_shapes import resolve_shapes
from voxelcollide.world._formats.minecraft.nbt import Tag
from voxelcollide.world._formats.minecraft.packing import check_cell_count, unpack_nibbles
from voxelcollide.world._formats.minecraft.states import States
from voxelcollide.world._formats.problems import BEDROCK_REFUSAL, BadFile, check_limit, quoted
from voxelcollide.world._storage.cells import Cells
from voxelcollide.world._storage.palette import MAX_BLOCK_TYPES


def read_legacy(root: Tag, shape: tuple[int, int, int], draft: Draft, states: States) -> None:
    materials = root["Materials"].text() if "Materials" in root else "Alpha"
    if materials != "Alpha":
        raise BadFile(BEDROCK_REFUSAL if materials == "Pocket" else f"it uses the block ids of {quoted(materials)}")
    ids, palette = legacy_palette(_codes(root, math.prod(shape)).reshape(shape), _names_by_id(root))
    resolve_shapes(ids, palette)
    # Only a mod knows what its data values mean, so its blocks borrow no shape.
    draft.write_layers((0, 0, 0), ids, len(palette), lambda index: states.number_of(palette[index], borrow=False))


def legacy_palette(codes: NDArray[Any], names: dict[int, str]) -> tuple[Cells, list[BlockState]]:
    """Indices into a palette that starts with air. A code is an id, followed by four bits of data."""
    used = np.zeros(int(codes.max(initial=0)) + 1, np.bool_)
    used[codes] = used[0] = True
    distinct = np.flatnonzero(used)
    check_limit(len(distinct), MAX_BLOCK_TYPES, "block types")
    indices = np.zeros(len(used), np.uint16)
    indices[distinct] = np.arange(len(distinct))
    return indices[codes], [_state(code >> 4, code & 15, names) for code in distinct.tolist()]


def _codes(root: Tag, count: int) -> NDArray[Any]:
    blocks = root["Blocks"].byte_array()
    data = root["Data"].byte_array()
    check_cell_count(len(blocks), count)
    check_cell_count(len(data), count)
    high = _high_bits(root, count)
    codes: NDArray[Any] = blocks.astype(np.uint16 if high.max(initial=0) < 16 else np.uint32)
    codes[: len(high)] |= high.astype(codes.dtype) << 8
    codes <<= 4
    codes |= data & 15
    return codes


def _high_bits(root: Tag, count: int) -> NDArray[np.uint8]:
    """Each id's bits above the eighth. They may stop short of the last cells, which then have none."""
    if "AddBlocks" in root:
        # WorldEdit, known by its own tags, gives even cells the low half of a byte. The other tools give them the high.
        by_worldedit = any(name.startswith(("WEOrigin", "WEOffset")) for name in root.names())
        high = unpack_nibbles(root["AddBlocks"].byte_array(), low_first=by_worldedit)
    else:  # early Schematica has a byte for each cell
        high = root["Add"].byte_array() if "Add" in root else np.zeros(0, np.uint8)
    if len(high) > count + 2:
        check_cell_count(len(high), count)
    return high[:count]


def _names_by_id(root: Tag) -> dict[int, str]:
    """Mods take whichever ids are free, so some tools list the name of each."""
    if "SchematicaMapping" in root:
        mapping = root["SchematicaMapping"]
        return {mapping[name].integer(): name for name in mapping.names()}
    if "BlockIDs" in root:
        mapping = root["BlockIDs"]
        return {int(key): mapping[key].text() for key in mapping.names() if key.isdecimal() and len(key) < 6}
    return {}


def _state(block: int, data: int, names: dict[int, str]) -> BlockState:
    name = names.get(block, "").removeprefix("minecraft:")
    known = legacy_id(name)
    state = None if ":" in name else legacy_state(block if known is None else known, data)
    return state or BlockState(name or f"legacy:{block}", {"data": str(data)} if data else {})
