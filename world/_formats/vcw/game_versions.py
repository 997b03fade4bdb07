"""Bringing the entities of a game from before version 5 up to date."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from voxelcollide._support.fields import EVERY_ROW, checked_value, settings_of
from voxelcollide.kernels.character.rates import power
from voxelcollide.kernels.entities.fields import DYNAMIC
from voxelcollide.world._character.profile import TICK_SECONDS, Profile
from voxelcollide.world._entities.columns import PLACES
from voxelcollide.world._entities.rate import rescale

_SPEEDS = ("jump_speed", "sprint_jump_boost", "climb_speed", "fly_speed", "rest_speed")
_ACCELERATIONS = ("speed", "air_acceleration", "swim_acceleration", "gravity")
_DRAGS = ("horizontal_drag", "vertical_drag")


def in_minecraft_units(profile: dict[str, Any]) -> dict[str, Any]:
    """A profile's figures were per tick of its own."""
    ratio = TICK_SECONDS / Profile(tick_seconds=profile.get("tick_seconds", TICK_SECONDS)).tick_seconds
    scaled = {}
    for name in profile.keys() & {*_SPEEDS, *_ACCELERATIONS, *_DRAGS}:
        declared = settings_of(Profile)[name]
        value = checked_value(declared, float, profile[name], name)
        value = power(value, ratio) if name in _DRAGS else value * ratio if name in _SPEEDS else value * ratio * ratio
        scaled[name] = min(max(value, declared.low), declared.high)
    return profile | scaled


def tick_seconds_of(profiles: list[Profile]) -> float | None:
    """Each walker had a rate of its own. All get the first that is not 20, as a profile of 20 adapts."""
    lengths = [profile.tick_seconds for profile in profiles]
    return next((each for each in lengths if each != TICK_SECONDS), TICK_SECONDS) if lengths else None


def upgrade_rows(arrays: dict[str, NDArray[Any]], profiles: list[Profile], tick_seconds: float) -> None:
    """Walkers keep their speeds in blocks a second. Every component counts as given, unless it was never in use."""
    for number, profile in enumerate(profiles):
        if profile.tick_seconds != tick_seconds:
            rescale(arrays["velocities"], arrays["profiles"] == number, tick_seconds / profile.tick_seconds)
    arrays["tracks"]["earlier"] = arrays["tracks"]["latest"] = arrays["positions"]
    is_weightless = (arrays["physics"]["gravity"] == 0) & (arrays["flags"] & DYNAMIC == 0)
    for name in "implied.gravity", "implied.dynamic":
        PLACES[name].write(arrays, EVERY_ROW, is_weightless)
