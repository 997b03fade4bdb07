"""What a server would tell a player: its potion effects, enchantments and abilities."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from voxelcollide._support.fields import checked_value, description, document, like_constructor
from voxelcollide.kernels.character.effects import level
from voxelcollide.kernels.character.fields import GEAR, POTIONS

# The word of a walker that holds each field, its bits there, and its declaration.
_FIELDS = {
    name: (word, *each) for word, bits in (("potions", POTIONS), ("gear", GEAR)) for name, each in bits.fields.items()
}


@dataclass(frozen=True, kw_only=True)
class Effects:
    """What changes a character's movement for a while. Your game sets them and ends them: none runs out by itself.

    A level is a whole number, and 0 is none. Speed II is `speed=2`.
    """

    speed: int = 0
    slowness: int = 0
    jump_boost: int = 0
    slow_falling: int = 0
    levitation: int = 0
    dolphins_grace: int = 0
    blindness: int = 0
    depth_strider: int = 0
    swift_sneak: int = 0
    soul_speed: int = 0
    frozen_ticks: int = 0
    leather_boots: bool = False
    elytra: bool = False
    rocket: bool = False
    may_fly: bool = False
    double_tap_sprint: bool = False

    def __post_init__(self) -> None:
        for name, (_, mask, declared) in _FIELDS.items():
            vars(self)[name] = checked_value(
                declared, bool if level(mask, mask) == 1 else int, getattr(self, name), name
            )

    @like_constructor
    def replace(self, **changes: Any) -> Effects:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)


document(Effects, {name: description(declared) for name, (*_, declared) in _FIELDS.items()})
NO_EFFECTS = Effects()


def words_of(active: Effects) -> dict[str, int]:
    """The fields of a walker that has these effects."""
    words = {"potions": 0, "gear": 0}
    for name, (word, mask, _) in _FIELDS.items():
        words[word] |= getattr(active, name) * (mask & -mask)
    return words


@lru_cache(maxsize=256)
def effects_from(potions: int, gear: int) -> Effects:
    words = {"potions": potions, "gear": gear}
    levels: dict[str, Any] = {name: level(words[word], mask) for name, (word, mask, _) in _FIELDS.items()}
    return Effects(**levels)
