"""What a server would tell a player: its potion effects, enchantments and abilities."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from voxelcollide._support.fields import checked_value, description, document, like_constructor, places_in
from voxelcollide.kernels.character.effects import level
from voxelcollide.kernels.character.fields import Walker
from voxelcollide.kernels.core.fields import EFFECT

EFFECT_PLACES = {
    name.removeprefix("effects."): place for name, place in places_in(Walker).items() if place.field.role == EFFECT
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
        for name, place in EFFECT_PLACES.items():
            vars(self)[name] = checked_value(place.field, place.hint, getattr(self, name), name)

    @like_constructor
    def replace(self, **changes: Any) -> Effects:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)


document(Effects, {name: description(place.field) for name, place in EFFECT_PLACES.items()})
NO_EFFECTS = Effects()


def words_of(active: Effects) -> dict[str, int]:
    """The fields of a walker that has these effects."""
    words = {"potions": 0, "gear": 0}
    for name, place in EFFECT_PLACES.items():
        words[place.path[0]] |= getattr(active, name) * (place.mask & -place.mask)
    return words


@lru_cache(maxsize=256)
def effects_from(potions: int, gear: int) -> Effects:
    words = {"potions": potions, "gear": gear}
    levels: dict[str, Any] = {name: level(words[place.path[0]], place.mask) for name, place in EFFECT_PLACES.items()}
    return Effects(**levels)
