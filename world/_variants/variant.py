"""The variants of a block: the block types that differ from it only in their properties."""

from __future__ import annotations

from dataclasses import fields

from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.joining import Neighbor, as_neighbor
from voxelcollide.world._blocks.minecraft import minecraft_block, property_values
from voxelcollide.world._blocks.states import BlockState, base_name, state_or_name
from voxelcollide.world._storage.palette import Palette, PaletteEdit

# What a user's block means by leaving a property out. These are Minecraft's defaults.
_DEFAULT_VALUES = {"north", "bottom", "lower", "foot", "left", "straight", "y", "none", "false"}


class Variant:
    """A block type, which can look up the other states of its block.

    Attributes:
        name: Without its properties.
        properties: As its name lists them, so those with their default value may be missing.
    """

    def __init__(self, palette: Palette, block: BlockType, *, is_derived: bool = False) -> None:
        self.type = block
        self.name, self.properties = state_or_name(block.name)
        self._palette = palette
        self._is_derived = is_derived

    @property
    def is_defined(self) -> bool:
        """Whether the world holds it as a block of the user's."""
        return self.type.name in self._palette.custom

    def has(self, key: str, value: str) -> bool:
        """Whether its name lists this value. A default value may be left out of a name, so do not ask for one."""
        return self.properties.get(key) == value

    def allows(self, key: str, value: str) -> bool:
        """Whether one of its variants `has` this value."""
        return self.replace(**{key: value}).has(key, value)

    def as_neighbor(self) -> Neighbor:
        state = BlockState(self.name.rpartition(":")[2], self.properties)
        return as_neighbor(state, is_full_cube=self.type.is_full_cube)

    def replace(self, **changes: str) -> Variant:
        """Properties that the block lacks are ignored. If the world has no such variant, the result is this one."""
        choices = self._minecrafts_choices()
        usual = {key: value for key, value in changes.items() if value in choices.get(key, ())}
        rest = {key: value for key, value in changes.items() if key not in usual}
        found = self._find_minecraft(usual) if choices else self
        return Variant(self._palette, found._find_custom(rest)) if found.is_defined and rest else found

    def number_in(self, edit: PaletteEdit) -> int:
        """Its number in the world, which gains it if need be."""
        return edit.add(self.type, custom=self._is_derived)

    def _minecrafts_choices(self) -> dict[str, list[str]]:
        """The game's values of each property. A user's block keeps them if it keeps the game's name and shape."""
        choices = property_values(self.name) or {}
        if not (choices and self.is_defined):
            return choices
        is_valid = all(value in choices.get(key, ()) for key, value in self.properties.items())
        original = minecraft_block(self.type.name) if is_valid else None
        return choices if original and original.name == self.type.name and self._passed_on() is not None else {}

    def _passed_on(self) -> dict[str, object] | None:
        """The fields that a user's definition of the plain name changes; None if it has a shape of its own."""
        own, original = self._palette.custom.get(self.name), minecraft_block(self.name)
        values = {field.name: getattr(own, field.name) for field in fields(own)} if own else {}
        changed = {key: value for key, value in values.items() if value != getattr(original, key)}
        return None if changed.keys() & {"boxes", "triangles"} else changed

    def _find_minecraft(self, changes: dict[str, str]) -> Variant:
        """A state that the world has neither used nor defined is derived: it takes on what the user has changed."""
        block = self._palette.find(str(BlockState(self.name, self.properties | changes)))
        changed = None if block.name in self._palette.numbers else self._passed_on()
        return Variant(self._palette, block.replace(**changed) if changed else block, is_derived=bool(changed))

    def _find_custom(self, changes: dict[str, str]) -> BlockType:
        defined = [
            (block, state_or_name(name).properties)
            for name, block in self._palette.custom.items()
            if base_name(name).strip() == self.name
        ]
        keys = {key for _, properties in defined for key in properties}
        wanted = _without_defaults(self.properties | {key: value for key, value in changes.items() if key in keys})
        if wanted == _without_defaults(self.properties):
            return self.type
        return next((block for block, properties in defined if _without_defaults(properties) == wanted), self.type)


def _without_defaults(properties: dict[str, str]) -> dict[str, str]:
    """A wall has its post, `up`, unless it says otherwise."""
    return {
        key: value for key, value in properties.items() if value not in (("true",) if key == "up" else _DEFAULT_VALUES)
    }
