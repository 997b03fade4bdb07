"""The .schematic format of MCEdit, WorldEdit and Schematica, with the numeric block ids used before Minecraft 1.13."""

from __future__ import annotations

import gzip
import json
import math
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide.world._blocks.joining import connect
from voxelcollide.world._formats.draft import Draft
from voxelcollide.world._formats.identify import BEDROCK_REFUSAL
from voxelcollide.world._formats.minecraft.nbt import Compound
from voxelcollide.world._formats.minecraft.packing import check_cell_count
from voxelcollide.world._formats.minecraft.states import State, States, split_state
from voxelcollide.world._formats.problems import BadFile, quoted
from voxelcollide.world._storage.chunks import Cells


@cache
def _table() -> Any:
    return json.loads(gzip.decompress((Path(__file__).parents[2] / "data" / "legacy-blocks.json.gz").read_bytes()))


def read_legacy(root: Compound, shape: tuple[int, int, int], draft: Draft, states: States) -> None:
    materials = root.text("Materials") if "Materials" in root else "Alpha"
    if materials != "Alpha":
        raise BadFile(BEDROCK_REFUSAL if materials == "Pocket" else f"it uses the block ids of {quoted(materials)}")
    ids = _codes(root, math.prod(shape)).reshape(shape)
    used = np.zeros(1 << 16, np.bool_)
    used[ids] = used[0] = True
    names = _names_by_id(root)
    palette = [_state(code >> 4, code & 15, names) for code in np.flatnonzero(used).tolist()]
    ids = (used.cumsum() - 1).astype(np.uint16)[ids]
    connect(ids, palette)
    draft.write_layers((0, 0, 0), ids, len(palette), lambda index: states.number_of(palette[index]))


def _codes(root: Compound, count: int) -> Cells:
    """For each cell, twelve bits of id and four of data."""
    blocks, data = root.byte_array("Blocks"), root.byte_array("Data")
    check_cell_count(len(blocks), count)
    check_cell_count(len(data), count)
    codes = blocks.astype(np.uint16)
    codes <<= 4
    codes |= data & 15
    if "AddBlocks" in root:
        codes |= _high_bits(root, count).astype(np.uint16) << 12
    return codes


def _high_bits(root: Compound, count: int) -> NDArray[np.uint8]:
    packed = root.byte_array("AddBlocks")
    if len(packed) not in ((count + 1) // 2, count // 2 + 1):
        check_cell_count(2 * len(packed), count)
    # WorldEdit, known by its own tags, gives even cells the low half of a byte. The other tools give them the high.
    by_worldedit = any(name.startswith(("WEOrigin", "WEOffset")) for name in root.names())
    return np.stack([packed & 15, packed >> 4][:: 1 if by_worldedit else -1], axis=1).ravel()[:count]


def _names_by_id(root: Compound) -> dict[int, str]:
    """Mods take whichever ids are free, so some tools list the name of each."""
    if "SchematicaMapping" in root:
        mapping = root.compound("SchematicaMapping")
        return {mapping.integer(name): name for name in mapping.names()}
    if "BlockIDs" in root:
        mapping = root.compound("BlockIDs")
        return {int(key): mapping.text(key) for key in mapping.names() if key.isdecimal() and len(key) < 5}
    return {}


def _state(block: int, data: int, names: dict[int, str]) -> State:
    name = names.get(block, "").removeprefix("minecraft:")
    variants = None if ":" in name else _table()["states"].get(str(_table()["ids"].get(name, block)))
    if variants is None:
        return name or f"legacy:{block}", {"data": str(data)} if data else {}
    return split_state(variants[data])
