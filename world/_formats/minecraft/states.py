"""From the block states that Minecraft files of any version name, to block types."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from voxelcollide.world._blocks.block_type import MAX_NAME_LENGTH, BlockType
from voxelcollide.world._blocks.minecraft import minecraft_block, property_values
from voxelcollide.world._formats.draft import Draft, NumberOf
from voxelcollide.world._formats.minecraft.nbt import Compound
from voxelcollide.world._formats.problems import BadFile, printable, quoted

State: TypeAlias = tuple[str, dict[str, str]]

_RENAMED = {
    "grass": "short_grass",
    "grass_path": "dirt_path",
    "sign": "oak_sign",
    "wall_sign": "oak_wall_sign",
    "chain": "iron_chain",
}
_OLD_WALL_SIDES = {"true": "low", "false": "none"}
_NAMES_SHOWN = 8


class States:
    """Adds block types to a draft, and remembers the unknown ones. `defined` are the user's own, which come first."""

    def __init__(self, draft: Draft, defined: dict[str, BlockType]) -> None:
        self._draft, self._defined = draft, defined
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._unknown_blocks: set[str] = set()
        self._unknown_values: set[str] = set()

    def number_of(self, state: State) -> int:
        key = (state[0], *state[1].items())
        if key not in self._numbers:
            self._numbers[key] = self._add(*state)
        return self._numbers[key]

    def lookup(self, palette: Sequence[Any]) -> NumberOf:
        """For a palette of NBT values, which are read only if a cell uses them."""
        return lambda index: self.number_of(state_of(palette[index]))

    def complaint(self) -> str:
        kinds = (
            (self._unknown_blocks, "unknown blocks became full cubes"),
            (self._unknown_values, "unknown property values became the default"),
        )
        return "; ".join(f"{what}: {_some_of(names)}" for names, what in kinds if names)

    def _add(self, name: str, properties: dict[str, str]) -> int:
        name = printable(name.strip()).removeprefix("minecraft:")
        if not name.strip():
            raise BadFile("one of its blocks has no name")
        block = self._known(name, properties)
        if block is not None:
            return self._draft.number_of(self._defined.get(block.name, block), custom=block.name in self._defined)
        full = printable(_spelled(name, properties))
        if len(full) > MAX_NAME_LENGTH:
            raise BadFile(f"the name of block {quoted(full)} is over {MAX_NAME_LENGTH} characters long")
        block = self._defined.get(full)
        if block is None and name in self._defined:
            block = self._defined[name].replace(name=full)
        if block is None:
            self._unknown_blocks.add(name)
        return self._draft.number_of(block or BlockType(full), custom=True)

    def _known(self, name: str, properties: dict[str, str]) -> BlockType | None:
        name = name.lower().removeprefix("minecraft:")
        name = _RENAMED.get(name, name)
        choices = property_values(name)
        if choices is None:
            return None
        valid = {}
        for key, given in properties.items():
            value = given.lower()
            if "tall" in choices.get(key, ()):
                value = _OLD_WALL_SIDES.get(value, value)
            if value in choices.get(key, ()):
                valid[key] = value
            elif key in choices:
                self._unknown_values.add(printable(f"{name}[{key}={given[:40]}]"))
        return minecraft_block(_spelled(name, valid))


def split_state(text: str) -> State:
    """From text like "minecraft:oak_stairs[facing=east,half=top]"."""
    name, bracket, rest = text.strip().partition("[")
    pairs = [pair.partition("=") for pair in rest.removesuffix("]").split(",") if pair.strip()]
    if bracket and not (rest.endswith("]") and all(sign for _, sign, _ in pairs)):
        raise BadFile(f"the block state {quoted(text)} is malformed")
    return name, {key.strip(): value.strip() for key, _, value in pairs}


def state_of(entry: Any) -> State:
    """From a palette entry: a compound with `Name` and `Properties`, or one of the shorter forms of newer games."""
    if isinstance(entry, str):
        return split_state(entry)
    if not isinstance(entry, dict):
        raise BadFile("its palette holds something other than block states")
    tag = Compound(entry)
    name, properties = split_state(tag.text(next((key for key in ("id", "") if key in tag), "Name")))
    for key in "Properties", "properties":
        if key in tag:
            listed = tag.compound(key)
            properties |= {each: listed.text(each) for each in listed.names()}
    return name, properties


def _spelled(name: str, properties: dict[str, str]) -> str:
    listed = ",".join(f"{key}={value}" for key, value in sorted(properties.items()))
    return f"{name}[{listed}]" if listed else name


def _some_of(names: set[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(name[:80] for name in sorted(names)[:_NAMES_SHOWN]) + more
