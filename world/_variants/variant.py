"""The variants of a block: the block types that differ from it only in their properties.

A state of a block has one `Variant` until its world defines another block, which may change what any name means. So a
rule that depends only on variants can be `remembered` by their identity, and is never stale.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import lru_cache, partial

from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.joining import Family, as_neighbor
from voxelcollide.world._blocks.minecraft import changes_to, minecraft_block, property_values
from voxelcollide.world._blocks.states import BlockState, base_name, state_or_name
from voxelcollide.world._storage.palette import Palette

# What a user's block means by leaving a property out. These are Minecraft's defaults.
_DEFAULT_VALUES = {"north", "bottom", "lower", "foot", "left", "straight", "north_south", "y", "none", "false"}
_NEVER_FITTED = (Family.NONE, Family.DOOR, Family.GATE)

remembered = lru_cache(maxsize=4096)


def variants_of(palette: Palette) -> Callable[[str], Variant]:
    """`Palette.find` for variants. It serves until a block is defined."""
    return partial(_variant, weakref.ref(palette), len(palette.custom))


@remembered
def _variant(palette: weakref.ref[Palette], definitions: int, name: str) -> Variant:
    """The reference is weak so that the caches keep no world alive."""
    return Variant(weakref.proxy(palette()), partial(_variant, palette, definitions), name)


class Variant:
    """A block type, which can look up the other states of its block.

    Attributes:
        name: Without its properties.
        properties: As its name lists them, so those with their default value may be missing.
        as_neighbor: What the joining rules know of it.
        follows_neighbors: Whether those rules can change it.
    """

    def __init__(self, palette: Palette, find: Callable[[str], Variant], name: str) -> None:
        self.type = palette.find(name)
        self.name, self.properties = state_or_name(self.type.name)
        state = BlockState(self.name.rpartition(":")[2], self.properties)
        self.as_neighbor = as_neighbor(state, is_full_cube=self.type.is_full_cube)
        self.follows_neighbors = self.as_neighbor.family not in _NEVER_FITTED
        self._palette, self._find = palette, find

    @property
    def is_custom(self) -> bool:
        return self.type.name in self._palette.custom

    def has(self, key: str, value: str) -> bool:
        """Whether its name lists this value. A default value may be left out of a name, so do not ask for one."""
        return self.properties.get(key) == value

    def allows(self, key: str, value: str) -> bool:
        """Whether one of its variants `has` this value."""
        return self.replace(**{key: value}).has(key, value)

    @remembered
    def replace(self, **changes: str) -> Variant:
        """Properties that the block lacks are ignored. If the world has no such variant, the result is this one."""
        choices = self._minecrafts_choices()
        usual = {key: value for key, value in changes.items() if value in choices.get(key, ())}
        rest = {key: value for key, value in changes.items() if key not in usual}
        found = self._find_minecraft(usual) if choices else self
        return self._find(found._find_custom(rest).name) if found.is_custom and rest else found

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
        return self._find(self._palette.find(str(BlockState(self.name, self.properties | changes))).name)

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
