"""The variants of a block: the block types that differ from it only in their properties."""

from __future__ import annotations

from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.joining import Neighbor, as_neighbor
from voxelcollide.world._blocks.minecraft import changes_to, minecraft_block, property_values
from voxelcollide.world._blocks.states import BlockState, base_name, state_or_name
from voxelcollide.world._storage.palette import Palette

# What a user's block means by leaving a property out. These are Minecraft's defaults.
_DEFAULT_VALUES = {"north", "bottom", "lower", "foot", "left", "straight", "y", "none", "false"}


class Variant:
    """A block type, which can look up the other states of its block.

    Attributes:
        name: Without its properties.
        properties: As its name lists them, so those with their default value may be missing.
    """

    def __init__(self, palette: Palette, block: BlockType) -> None:
        self.type = block
        self.name, self.properties = state_or_name(block.name)
        self._palette = palette

    @property
    def is_custom(self) -> bool:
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
        return Variant(self._palette, found._find_custom(rest)) if found.is_custom and rest else found

    def _minecrafts_choices(self) -> dict[str, list[str]]:
        """The game's values of each property. A user's block keeps them if it keeps the game's name and shape."""
        choices = property_values(self.name) or {}
        if not (choices and self.is_custom):
            return choices
        is_valid = all(value in choices.get(key, ()) for key, value in self.properties.items())
        original = minecraft_block(self.type.name) if is_valid else None
        is_minecrafts = original is not None and original.name == self.type.name
        return choices if is_minecrafts and changes_to(self.name, self._palette.custom) is not None else {}

    def _find_minecraft(self, changes: dict[str, str]) -> Variant:
        return Variant(self._palette, self._palette.find(str(BlockState(self.name, self.properties | changes))))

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
