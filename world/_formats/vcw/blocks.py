"""Block types as each version of .vcw holds them."""

from __future__ import annotations

from typing import Any

from voxelcollide._support import checks
from voxelcollide.world._blocks.block_type import BEHAVIOURS, BlockType, behaviours_of
from voxelcollide.world._blocks.minecraft import facings_and_hazards, minecraft_block, minecraft_state
from voxelcollide.world._blocks.states import BlockState
from voxelcollide.world._formats.vcw.layout import check_known

_SHAPE = ("name", "boxes", "triangles", "color")
# Before version 5 a file did not list the behaviours that it knew. These are what each version added.
_ADDED = {
    1: "slipperiness speed_factor jump_factor bounce springy sticky_sides climbable one_way liquid liquid_height "
    "waterlogged drag",
    2: "surface_velocity layer",
    3: "falling bubbles powder soul max_offset",
    4: "suffocates ladder_facing hatch_facing guides_falls hurts",  # and `suffocates` acts on any shape
}


def entry_of(block: BlockType) -> dict[str, Any]:
    return {name: getattr(block, name) for name in _SHAPE} | behaviours_of(block)


class BlockReader:
    """Reads the block types of one file."""

    def __init__(self, index: Any, version: int) -> None:
        self._version = version
        added = [name for since, names in _ADDED.items() if since <= version for name in names.split()]
        known = checks.listed(index["behaviours"], "behaviours") if version >= 5 else added
        self._said = [name for name in BEHAVIOURS if name in known]

    def block(self, entry: Any) -> tuple[BlockType, bool]:
        """The type, and whether it is custom. A built-in block that this release defines otherwise stays as saved."""
        saved = self._as_saved(entry)
        current = self._built_in(saved) if checks.flag(entry["built_in"], "built_in") else None
        return current or saved, current is None

    def material(self, entry: Any) -> BlockType:
        saved = self._as_saved(entry)
        current = self._built_in(saved) if len(self._said) < len(BEHAVIOURS) else None
        return current.replace(color=saved.color) if current else saved

    def _as_saved(self, entry: Any) -> BlockType:
        """It behaves as it did in the release that wrote it. Before version 4, some behaviour came with its name."""
        check_known(
            checks.instance(entry, dict, "a block"), {*_SHAPE, *self._said, "built_in"}, "a block", self._version
        )
        behaviours = [name for name in self._said if name in entry or self._version < 5]
        block = BlockType(**{name: entry[name] for name in (*_SHAPE, *behaviours)})
        if self._version >= 4:
            return block
        suffocates = block.suffocates and (self._version < 3 or checks.flag(entry["suffocates"], "suffocates"))
        state = minecraft_state(block.name) or BlockState("", {})
        return block.replace(suffocates=suffocates, **facings_and_hazards(state))

    def _built_in(self, saved: BlockType) -> BlockType | None:
        """This release's block of that name, if the two are alike in all that the file says, apart from the color."""
        try:
            current = minecraft_block(saved.name)
        except ValueError:  # it has lost a property
            return None
        said = "name", "boxes", "triangles", *self._said
        return current if current and all(getattr(current, name) == getattr(saved, name) for name in said) else None
