"""The Minecraft files that are one NBT tree: Sponge, Litematica, structures and legacy schematics."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

import numpy as np

from voxelcollide._support.checks import Integers
from voxelcollide.world._blocks.states import BlockState
from voxelcollide.world._formats.draft import Draft, NumberOf
from voxelcollide.world._formats.minecraft.flattening import FIRST_FLAT_VERSION, flattened, is_only_legacy
from voxelcollide.world._formats.minecraft.legacy import read_legacy
from voxelcollide.world._formats.minecraft.legacy_shapes import resolve_shapes_in
from voxelcollide.world._formats.minecraft.nbt import BYTE_ARRAY, COMPOUND, INT, MAX_TAGS, Tag, read_nbt_file
from voxelcollide.world._formats.minecraft.packing import unpack_stream, unpack_varints
from voxelcollide.world._formats.minecraft.states import States, checked_state
from voxelcollide.world._formats.problems import MAX_VOLUME, BadFile, check_limit, quoted

_NEWEST_SPONGE = 3
_BLOCKS_AT_ONCE = 1 << 18


def open_schematic(data: bytes) -> tuple[str, Tag]:
    """The name of its format, and the tag that holds it."""
    root = read_nbt_file(data)
    if root.holds("Schematic", COMPOUND):
        root = root["Schematic"]
    if "Regions" in root:
        return "litematic", root
    if root.holds("Blocks", BYTE_ARRAY):
        return "schematic", root
    if "Width" in root:
        return "schem", root
    if "size" in root and "blocks" in root:
        return "structure", root
    if root.holds("Data", COMPOUND):
        raise BadFile("it holds a save's settings, not its blocks; load the folder that it is in")
    raise BadFile(f"it is NBT, but no schematic or structure; its tags are {quoted(', '.join(root.names()))}")


def read_schematic(data: bytes, draft: Draft, states: States) -> None:
    kind, root = open_schematic(data)
    if kind == "schematic":
        read_legacy(root, _shape(root), draft, states)
        return
    palettes = _Palettes(root, states)
    {"litematic": _read_litematic, "schem": _read_sponge, "structure": _read_structure}[kind](root, draft, palettes)
    if palettes.is_legacy:
        resolve_shapes_in(draft, states, draft.chunk_origins())


class _Palettes:
    """Reads a file's palettes by the names of its version. An entry that no cell uses may be malformed."""

    def __init__(self, root: Tag, states: States) -> None:
        self._states = states
        stated = (root[name].integer() for name in ("DataVersion", "MinecraftDataVersion") if root.holds(name, INT))
        self._version = next(stated, 0)
        self.is_legacy = 0 < self._version < FIRST_FLAT_VERSION

    def of_tags(self, entries: Sequence[Tag]) -> NumberOf:
        return self.of(range(len(entries)), lambda index: self._states.state_of(entries[index]))

    def of(self, indices: Iterable[int], state_at: Callable[[int], BlockState]) -> NumberOf:
        if self._version <= 0:  # the oldest files state none, and nor do those of some new tools
            self.is_legacy = self.is_legacy or any(map(partial(_is_legacy_entry, state_at), indices))
        if self.is_legacy:
            return lambda index: self._states.number_of(flattened(state_at(index)))
        return lambda index: self._states.number_of(state_at(index))


def _is_legacy_entry(state_at: Callable[[int], BlockState], index: int) -> bool:
    with contextlib.suppress(BadFile):
        return is_only_legacy(state_at(index))
    return False


def _shape(root: Tag) -> tuple[int, int, int]:
    """Of the array of cells, which is indexed [y, z, x]."""
    height, length, width = (root[side].integer() for side in ("Height", "Length", "Width"))
    if not all(-0x8000 <= side <= 0xFFFF for side in (height, length, width)):
        raise BadFile(f"its size, {width} x {height} x {length}, is out of range")
    shape = height & 0xFFFF, length & 0xFFFF, width & 0xFFFF
    check_limit(math.prod(shape), MAX_VOLUME, "cells")
    return shape


def _read_sponge(root: Tag, draft: Draft, palettes: _Palettes) -> None:
    version = root["Version"].integer() if "Version" in root else 0
    shape = _shape(root)
    if version > _NEWEST_SPONGE:
        raise BadFile(f"it is a Sponge schematic of version {version}, and the newest known is {_NEWEST_SPONGE}")
    if "Blocks" in root:
        blocks = root["Blocks"]
        palette, data = blocks["Palette"], blocks["Data"].byte_array()
    elif version == _NEWEST_SPONGE and "BlockData" not in root:
        return  # it holds only entities or biomes
    else:
        palette, data = root["Palette"], root["BlockData"].byte_array()
    names = {palette[name].integer(): name for name in palette.names()}
    if len(names) < len(palette.names()) or not all(0 <= index < MAX_TAGS for index in names):
        raise BadFile("its palette repeats an index, or has one that is out of range")

    @cache
    def state_at(index: int) -> BlockState:
        if index not in names:
            raise BadFile(f"palette index {index} is not in its palette")
        return checked_state(names[index])

    ids = unpack_varints(data, math.prod(shape)).reshape(shape)
    draft.write_layers((0, 0, 0), ids, max(names, default=-1) + 1, palettes.of(names, state_at))


def _read_litematic(root: Tag, draft: Draft, palettes: _Palettes) -> None:
    listed = root["Regions"]
    regions = [listed[name] for name in listed.names()]
    check_limit(sum(abs(math.prod(region["Size"].triple())) for region in regions), MAX_VOLUME, "cells")
    for region in regions:
        size = region["Size"].triple()
        palette = region["BlockStatePalette"].items()
        if 0 in size:
            continue
        position = region["Position"].triple()
        corner = [at + side + 1 if side < 0 else at for at, side in zip(position, size, strict=True)]
        width, height, length = map(abs, size)
        bits = max(2, (len(palette) - 1).bit_length())
        ids = unpack_stream(region["BlockStates"].long_array(), bits, width * height * length)
        draft.write_layers(corner, ids.reshape(height, length, width), len(palette), palettes.of_tags(palette))


def _read_structure(root: Tag, draft: Draft, palettes: _Palettes) -> None:
    if "palettes" in root and "palette" not in root:
        alternatives = root["palettes"].items()
        if not alternatives:
            raise BadFile("its list of palettes is empty")
        palette = alternatives[0].items()
    else:
        palette = root["palette"].items()
    if "author" in root and "DataVersion" not in root and root.holds("version", INT):  # as 1.9 and 1.10 wrote
        palettes.is_legacy = True
    size = root["size"].triple()
    number_of = palettes.of_tags(palette)
    for rows in _joined(root["blocks"].structure_blocks()):
        outside = ((rows[:, :3] < 0) | (rows[:, :3] >= size)).any(axis=1)
        if outside.any():
            raise BadFile(f"its block at {rows[outside.argmax(), :3].tolist()} lies outside its size, {list(size)}")
        draft.scatter(rows[:, :3], rows[:, 3], len(palette), number_of)


def _joined(runs: Iterable[Integers]) -> Iterator[Integers]:
    """Short runs of rows, joined into pieces that are worth a call."""
    pending = []
    count = 0
    for run in runs:
        pending.append(run)
        count += len(run)
        if count >= _BLOCKS_AT_ONCE:
            yield np.concatenate(pending, dtype=np.int64)
            pending, count = [], 0
    if pending:
        yield np.concatenate(pending, dtype=np.int64)
