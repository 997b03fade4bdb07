"""One chunk of a region file, in the forms of every game version from 1.2 on.

Each chunk keeps the form of the version that last saved it, so one file may hold several.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxelcollide.world._blocks.states import BlockState
from voxelcollide.world._formats.draft import used_indices
from voxelcollide.world._formats.minecraft.legacy import legacy_palette
from voxelcollide.world._formats.minecraft.nbt import Tag
from voxelcollide.world._formats.minecraft.packing import check_cell_count, unpack_nibbles, unpack_padded, unpack_stream
from voxelcollide.world._formats.minecraft.states import States
from voxelcollide.world._formats.problems import BadFile, check_limit, quoted

BEFORE_ANVIL = "it is from before Minecraft 1.2; open the world in a newer game, which converts it"

_CELLS = 4096
_MAX_SECTIONS = 256  # each has its own height, which is a byte
_FIRST_PADDED_VERSION = 2529  # a snapshot of 1.16. Before it, indices straddle longs
# No block changes once mobs are spawned. An upgraded chunk stays at that stage until a player comes near.
_FINISHED = {"mobs_spawned", "finalized", "fullchunk", "postprocessed", "spawn", "heightmaps", "full"}
_UNFINISHED = {
    *("empty", "base", "carved", "liquid_carved", "decorated", "lighted"),  # 1.13
    *("structure_starts", "structure_references", "biomes", "noise", "surface", "carvers", "liquid_carvers"),
    *("terrain", "features", "initialize_light", "light"),
}


class Section(NamedTuple):
    """16 x 16 x 16 cells."""

    y: int
    ids: NDArray[Any]  # in the file's order: y, then z, then x
    states: dict[int, BlockState]  # for each of the ids that is used
    lacks_shapes: bool  # those that depend on neighbours, which games before 1.13 did not store


class StoredChunk:
    """A chunk's tags. Its methods raise `BadFile` for damage and for a form that is unknown."""

    def __init__(self, root: Tag) -> None:
        self._version = root["DataVersion"].integer() if "DataVersion" in root else 0
        self._level = root.first_of("Level") or root
        # "Optimize World" converts an old chunk, and leaves the game to work out its shapes at the first visit.
        upgrade = self._level.first_of("UpgradeData")
        self._awaits_shapes = upgrade is not None and "Indices" in upgrade and bool(upgrade["Indices"].names())
        # The first mark goes when the game saves the chunk again, as it does for those just out of a player's sight.
        self._is_converted = "hasLegacyStructureData" in self._level or (upgrade is not None and "Sides" in upgrade)

    def position(self) -> tuple[int, int]:
        return self._level["xPos"].integer(), self._level["zPos"].integer()

    def is_finished(self) -> bool:
        if self._is_converted:  # from before 1.13. Its status tells only whether it had been lit and decorated
            return True
        if "below_zero_retrogen" in self._level:  # upgraded from before 1.18, and whole but for the new depths
            target = self._level["below_zero_retrogen"]["target_status"].text()
            if target.removeprefix("minecraft:") in _FINISHED:
                return True
        tag = self._level.first_of("Status", "status")
        status = tag.text().removeprefix("minecraft:") if tag else "full"  # there was none before 1.13
        if status not in _FINISHED and status not in _UNFINISHED:
            raise BadFile(f"its status, {quoted(status)}, is unknown")
        return status in _FINISHED

    def sections(self, states: States) -> list[Section]:
        """Those that hold more than air."""
        tag = self._level.first_of("sections", "Sections")
        if tag is None:
            raise BadFile(
                BEFORE_ANVIL
                if "Blocks" in self._level
                else "it has no sections of terrain; the files in entities/ and poi/ never do"
            )
        listed = tag.items()
        check_limit(len(listed), _MAX_SECTIONS, "sections")
        found = {section.y: section for each in listed if (section := self._section(each, states))}
        if not found:
            _check_only_light(listed)
        if not all(-128 <= y < 128 for y in found):
            raise BadFile("the height of one of its sections is out of range")
        return [section for section in found.values() if any(s.name != "air" for s in section.states.values())]

    def _section(self, section: Tag, states: States) -> Section | None:
        if "block_states" in section:
            blocks, palette_name, data_name = section["block_states"], "palette", "data"
        elif "Palette" in section:
            blocks, palette_name, data_name = section, "Palette", "BlockStates"
        elif "Blocks" in section:
            ids, legacy = legacy_palette(_legacy_codes(section), {})
            return Section(section["Y"].integer(), ids, dict(enumerate(legacy)), lacks_shapes=True)
        else:
            return None
        palette = blocks[palette_name].items()
        if len(palette) == 1:
            ids, used = np.zeros(_CELLS, np.uint8), [0]
        else:
            ids = self._unpacked(blocks[data_name].long_array(), len(palette))
            used = used_indices(ids, len(palette))
        found = {index: states.state_of(palette[index]) for index in used}
        return Section(section["Y"].integer(), ids, found, self._awaits_shapes)

    def _unpacked(self, longs: NDArray[np.uint64], palette_size: int) -> NDArray[Any]:
        bits, rest = divmod(64 * len(longs), _CELLS)
        if self._version < _FIRST_PADDED_VERSION and 0 < bits <= 16 and not rest:
            return unpack_stream(longs, bits, _CELLS)  # those versions went by the length, not by the palette
        return unpack_padded(longs, max(4, (palette_size - 1).bit_length()), _CELLS)


def _legacy_codes(section: Tag) -> NDArray[Any]:
    """For each cell, twelve bits of id and four of data."""
    codes = section["Blocks"].byte_array().astype(np.uint16) << 4
    check_cell_count(len(codes), _CELLS)
    for name, shift in ("Data", 0), ("Add", 12):
        if name == "Data" or name in section:
            packed = section[name].byte_array()
            check_cell_count(2 * len(packed), _CELLS)
            codes |= unpack_nibbles(packed, low_first=True).astype(np.uint16) << shift
    return codes


def _check_only_light(sections: list[Tag]) -> None:
    """A chunk without blocks is ordinary in a void, unless it has tags that may be blocks in a form that is unknown."""
    for section in sections:
        for name in section.names():
            if name != "Y" and not any(word in name.lower() for word in ("light", "biomes")):
                raise BadFile(f"its sections are in a form that is unknown, with the tag {quoted(name)}")
