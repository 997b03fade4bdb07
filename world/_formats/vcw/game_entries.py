"""Shapes, profiles and clocks as entries of the index, and back."""

from __future__ import annotations

from typing import Any

import numpy as np

from voxelcollide import ConvexShape
from voxelcollide._support import checks
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._character.input import NO_INPUT, Input
from voxelcollide.world._character.profile import Profile
from voxelcollide.world._formats.vcw.game_layout import CLOCK_FIELDS, INPUT_FIELDS, PROFILE_FIELDS, SHAPES

_SHAPE_NAMES = {kind: name for name, (kind, _) in SHAPES.items()}


def shape_entry(shape: ConvexShape) -> dict[str, Any]:
    if type(shape) not in _SHAPE_NAMES:
        raise TypeError(f"a collider of type {type(shape).__name__} cannot be saved: use a built-in shape itself")
    name = _SHAPE_NAMES[type(shape)]
    values = {argument: getattr(shape, argument) for argument in SHAPES[name][1]}
    return {"type": name} | {
        key: each.tolist() if isinstance(each, np.ndarray) else each for key, each in values.items()
    }


def shape_from(entry: Any) -> ConvexShape:
    if entry["type"] not in SHAPES:
        raise ValueError(f"a collider has the unknown type {entry['type']!r}")
    kind, arguments = SHAPES[entry["type"]]
    return kind(*[entry[argument] for argument in arguments])


def profile_entry(profile: Profile) -> dict[str, Any]:
    if type(profile) is not Profile:
        raise TypeError(f"a profile of type {type(profile).__name__} cannot be saved: use Profile itself")
    return _entry(profile, PROFILE_FIELDS)


def profile_from(entry: Any) -> Profile:
    return Profile(**_arguments(entry, PROFILE_FIELDS, "a profile"))


def clock_entry(clock: Clock) -> dict[str, Any]:
    entry = _entry(clock, CLOCK_FIELDS)
    return entry | {name: _entry(value, INPUT_FIELDS) for name, value in entry.items() if isinstance(value, Input)}


def clock_from(entry: Any) -> Clock:
    saved = Clock(**_arguments(entry, CLOCK_FIELDS, "a clock"))
    return Clock(
        share=checks.number(saved.share, "the share of a clock", -1, 1),
        held=_input_from(saved.held),
        tapped=_input_from(saved.tapped),
        lag=checks.number(saved.lag, "the lag of a clock"),
        earlier=checks.vector(saved.earlier, "the earlier place of a clock"),
    )


def _input_from(entry: Any) -> Input:
    return NO_INPUT if entry is NO_INPUT else Input(**_arguments(entry, INPUT_FIELDS, "an input"))


def _entry(value: object, fields: dict[str, str]) -> dict[str, Any]:
    return {name: getattr(value, attribute) for name, attribute in fields.items()}


def _arguments(entry: Any, fields: dict[str, str], what: str) -> dict[str, Any]:
    checks.instance(entry, dict, what)
    return {attribute: entry[name] for name, attribute in fields.items() if name in entry}
