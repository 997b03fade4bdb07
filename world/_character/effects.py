"""What a server would tell a player: its potion effects, enchantments and abilities."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from voxelcollide._support import checks
from voxelcollide.kernels.character import effects

# The word of a walker that holds each field, and its bits there.
PLACES = {
    "speed": ("potions", effects.SPEED),
    "slowness": ("potions", effects.SLOWNESS),
    "jump_boost": ("potions", effects.JUMP_BOOST),
    "slow_falling": ("potions", effects.SLOW_FALLING),
    "levitation": ("potions", effects.LEVITATION),
    "dolphins_grace": ("potions", effects.DOLPHINS_GRACE),
    "blindness": ("potions", effects.BLINDNESS),
    "depth_strider": ("gear", effects.DEPTH_STRIDER),
    "swift_sneak": ("gear", effects.SWIFT_SNEAK),
    "soul_speed": ("gear", effects.SOUL_SPEED),
    "frozen_ticks": ("gear", effects.FROZEN_TICKS),
    "leather_boots": ("gear", effects.LEATHER_BOOTS),
    "elytra": ("gear", effects.ELYTRA),
    "rocket": ("gear", effects.ROCKET),
    "may_fly": ("gear", effects.MAY_FLY),
    "double_tap_sprint": ("gear", effects.DOUBLE_TAP_SPRINT),
}


@dataclass(frozen=True, kw_only=True)
class Effects:
    """What changes a character's movement for a while. Your game sets them and ends them: none runs out by itself.

    A level is a whole number from 0, for none, to 255. Speed II is `speed=2`.

    Attributes:
        speed, slowness: Each level adds 20% to the speed on the ground, or takes 15% from it.
        jump_boost: Each level adds 0.1 to the speed of a jump.
        slow_falling: It falls under a gravity of 0.01.
        levitation: It rises by about 0.9 blocks a second for each level.
        dolphins_grace: It keeps much more of its speed in water.
        blindness: It cannot sprint.
        depth_strider: Each level, up to 3, brings its speed in water nearer to that on land.
        swift_sneak: Each level adds 15% of the walking speed to a sneak.
        soul_speed: Soul sand and soul soil speed it up.
        frozen_ticks: Frost slows it, to half at 140. Minecraft adds 1 for each tick `in_powder_snow`, and else takes 2.
        leather_boots: It walks on powder snow, and climbs in it.
        elytra: Pressing jump in mid-air starts a glide.
        rocket: A firework drives its glide.
        may_fly: Pressing jump twice starts or ends flight, and landing ends it.
        double_tap_sprint: Pressing forward twice starts a sprint.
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
        for name, (_, mask) in PLACES.items():
            value, most = getattr(self, name), effects.level(mask, mask)
            vars(self)[name] = checks.flag(value, name) if most == 1 else checks.integer(value, name, 0, most)

    def replace(self, **changes: Any) -> Effects:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)


NO_EFFECTS = Effects()


def words_of(active: Effects) -> dict[str, int]:
    """The fields of a walker that has these effects."""
    words = {"potions": 0, "gear": 0}
    for name, (word, mask) in PLACES.items():
        words[word] |= getattr(active, name) * (mask & -mask)
    return words


@lru_cache(maxsize=256)
def effects_from(potions: int, gear: int) -> Effects:
    words = {"potions": potions, "gear": gear}
    levels: dict[str, Any] = {name: effects.level(words[word], mask) for name, (word, mask) in PLACES.items()}
    return Effects(**levels)
