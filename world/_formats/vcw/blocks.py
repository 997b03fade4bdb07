"""Block types as each version of .vcw holds them."""

from __future__ import annotations

from typing import Any

from voxelcollide._support import checks
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.minecraft import facings_and_hazards, minecraft_block, minecraft_state
from voxelcollide.world._blocks.states import BlockState
from voxelcollide.world._formats.vcw.layout import BLOCK_FIELDS, VERSION

# The fields that each version added. Version 4 also let `suffocates` act on shapes other than a full cube.
_ADDED = {
    2: ("surface_velocity", "layer"),
    3: ("falling", "bubbles", "powder", "soul", "max_offset"),
    4: ("suffocates", "ladder_facing", "hatch_facing", "guides_falls", "hurts"),
}


def entry_of(block: BlockType) -> dict[str, Any]:
    return {name: getattr(block, name) for name in BLOCK_FIELDS}


def read_block(entry: Any, version: int) -> tuple[BlockType, bool]:
    """The type, and whether it is custom. A built-in block that this release defines otherwise stays as saved."""
    saved = _as_saved(entry, version)
    current = _built_in(saved, version) if checks.flag(entry["built_in"], "built_in") else None
    return current or saved, current is None


def read_material(entry: Any, version: int) -> BlockType:
    saved = _as_saved(entry, version)
    current = _built_in(saved, version) if version < VERSION else None
    return current.replace(color=saved.color) if current else saved


def _fields_in(version: int) -> list[str]:
    later = {name for since, names in _ADDED.items() if since > version for name in names}
    return [name for name in BLOCK_FIELDS if name not in later]


def _as_saved(entry: Any, version: int) -> BlockType:
    """It behaves as it did in the release that wrote it. Before version 4, some behaviour came with a block's name."""
    block = BlockType(**{name: entry[name] for name in _fields_in(version)})
    if version >= 4:
        return block
    suffocates = block.suffocates and (version < 3 or checks.flag(entry["suffocates"], "suffocates"))
    state = minecraft_state(block.name) or BlockState("", {})
    return block.replace(suffocates=suffocates, **facings_and_hazards(state))


def _built_in(saved: BlockType, version: int) -> BlockType | None:
    """This release's block of that name, if the two are alike in all that the file says, apart from the color."""
    try:
        current = minecraft_block(saved.name)
    except ValueError:  # it has lost a property
        return None
    said = set(_fields_in(version)) - {"color"}
    return current if current and all(getattr(current, name) == getattr(saved, name) for name in said) else None
