"""From the block states that Minecraft files of any version name, to block types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from voxelcollide._support.text import printable
from voxelcollide.world._blocks.block_type import MAX_NAME_LENGTH, BlockType
from voxelcollide.world._blocks.minecraft import as_redefined, minecraft_block, present_state, property_values
from voxelcollide.world._blocks.states import BlockState, parse_state
from voxelcollide.world._formats.draft import Draft, NumberOf
from voxelcollide.world._formats.minecraft.families import relative_of
from voxelcollide.world._formats.minecraft.nbt import COMPOUND, STRING, Tag
from voxelcollide.world._formats.minecraft.newer_blocks import newer_block
from voxelcollide.world._formats.problems import BadFile, quoted

_NAMES_SHOWN = 8
_MAX_REMEMBERED = 1 << 16  # palette entries, each of up to `_MAX_REMEMBERED_BYTES`
_MAX_REMEMBERED_BYTES = 1024


class States:
    """Adds block types to a draft, and remembers the unknown ones. `defined` are the user's own, which come first."""

    def __init__(self, draft: Draft, defined: dict[str, BlockType]) -> None:
        self._draft = draft
        self._defined = defined
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._entries: dict[tuple[int, bytes], BlockState] = {}
        self._borrowed: set[str] = set()
        self._cubes: set[str] = set()
        self._unknown_values: set[str] = set()

    def state_of(self, entry: Tag) -> BlockState:
        """From a palette entry. The sections of a save repeat the same few, so each is decoded once."""
        key = entry.kind, entry.payload()
        state = self._entries.get(key) or _decoded(entry)
        if len(self._entries) < _MAX_REMEMBERED and len(key[1]) <= _MAX_REMEMBERED_BYTES:
            self._entries[key] = state
        return state

    def number_of(self, state: BlockState, *, borrow: bool = True) -> int:
        """With `borrow`, an unknown block gets the shape of its family, if it shows one."""
        key = (state.name, *state.properties.items())
        if key not in self._numbers:
            self._numbers[key] = self._add(_checked(state), borrow)
        return self._numbers[key]

    def lookup(self, palette: Sequence[BlockState] | Mapping[int, BlockState]) -> NumberOf:
        return lambda index: self.number_of(palette[index])

    def warning_text(self) -> str:
        kinds = (
            (self._borrowed, "unknown blocks borrowed the shape of their family"),
            (self._cubes, "unknown blocks became full cubes"),
            (self._unknown_values, "unknown property values became the default"),
        )
        return "; ".join(f"{what}: {_some_of(names)}" for names, what in kinds if names)

    def _add(self, state: BlockState, borrow: bool) -> int:
        block, wrong_values = _known(state)
        if block is not None:
            self._unknown_values.update(wrong_values)
            own = as_redefined(block, self._defined)
            return self._draft.number_of(own, custom=own is not block)
        full = printable(str(state))
        block = self._defined.get(full)
        if block is None and state.name in self._defined:
            block = self._defined[state.name].replace(name=full)
        block = block or newer_block(state, full) or self._guess(state, full, borrow)
        return self._draft.number_of(block, custom=True)

    def _guess(self, state: BlockState, full_name: str, borrow: bool) -> BlockType:
        if borrow and (relative := relative_of(state)):
            block, wrong_values = _known(relative)
            if block is not None and not wrong_values:  # a value that the family lacks speaks against it
                self._borrowed.add(f"{state.name} (as {relative.name})")
                return block.replace(name=full_name, color=None)
        self._cubes.add(state.name)
        return BlockType(full_name)


def _known(state: BlockState) -> tuple[BlockType | None, list[str]]:
    """Minecraft's own block, if it is one, and those of the state's values that it does not have."""
    lowered = {key: value.lower() for key, value in state.properties.items()}
    name, properties = present_state(BlockState(state.name.lower().removeprefix("minecraft:"), lowered))
    choices = property_values(name)
    if choices is None:
        return None, []
    valid = {}
    wrong = []
    for key, value in properties.items():
        if value in choices.get(key, ()):
            valid[key] = value
        elif key in choices:
            wrong.append(printable(f"{name}[{key}={state.properties[key][:40]}]"))
    return minecraft_block(str(BlockState(name, valid))), wrong


def checked_state(text: str) -> BlockState:
    """`parse_state` for text from a file, which is refused if it is malformed. The name loses its "minecraft:"."""
    state = parse_state(text)
    if state is None:
        raise BadFile(f"the block state {quoted(text)} is malformed")
    return _checked(state)


def _checked(state: BlockState) -> BlockState:
    state = BlockState(printable(state.name.strip()).removeprefix("minecraft:"), state.properties)
    if not state.name.strip():
        raise BadFile("one of its blocks has no name")
    if len(full := printable(str(state))) > MAX_NAME_LENGTH and _known(state)[0] is None:
        raise BadFile(f"the name of block {quoted(full)} is over {MAX_NAME_LENGTH} characters long")
    return state


def _decoded(entry: Tag) -> BlockState:
    """A compound with `Name` and `Properties`, or one of the shorter forms of newer games."""
    if entry.kind == STRING:
        return checked_state(entry.text())
    if entry.kind != COMPOUND:
        raise BadFile("its palette holds something other than block states")
    name, properties = checked_state((entry.first_of("id", "") or entry["Name"]).text())
    if listed := entry.first_of("Properties", "properties"):
        properties |= {key: listed[key].text() for key in listed.names()}
    return _checked(BlockState(name, properties))


def _some_of(names: set[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(name[:80] for name in sorted(names)[:_NAMES_SHOWN]) + more
