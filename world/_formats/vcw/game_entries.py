"""Shapes, profiles and clocks as entries of the index, and back."""

from __future__ import annotations

from typing import Any

import numpy as np

from voxelcollide import ConvexShape
from voxelcollide._support import checks
from voxelcollide._support.fields import checked_value, settings_of
from voxelcollide.kernels.character.fields import Keys
from voxelcollide.kernels.core.fields import Parts, declared_in
from voxelcollide.world._character.clock import AT_REST, Clock
from voxelcollide.world._character.profile import MINECRAFT, Profile
from voxelcollide.world._formats.vcw.game_layout import SHAPES
from voxelcollide.world._formats.vcw.game_versions import in_minecraft_units
from voxelcollide.world._formats.vcw.layout import check_known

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
    # A reader refuses a field that it does not know, so one that is not in use must be left out.
    values = {name: getattr(profile, name) for name in settings_of(Profile)}
    return {name: value for name, value in values.items() if value != getattr(MINECRAFT, name)}


def profile_from(entry: Any, version: int) -> Profile:
    declared = settings_of(Profile)
    check_known(checks.instance(entry, dict, "a profile"), declared, "a profile", version)
    own = {name: value for name, value in entry.items() if name in declared}
    return Profile(**own if version >= 5 else in_minecraft_units(own))


def clock_entry(clock: Clock) -> dict[str, Any]:
    return {name: value._asdict() if isinstance(value, Keys) else value for name, value in clock._asdict().items()}


def clock_from(entry: Any) -> Clock:
    """A missing field is as at rest. Before version 5 a clock did not say whether it was running."""
    clock: Clock = _tuple_from(entry, AT_REST)
    return clock if "is_running" in entry else clock._replace(is_running=clock != AT_REST)


def _tuple_from(entry: Any, default: Any) -> Any:
    kind, values = type(default), {}
    for name, declared in declared_in(kind).items():
        if name in checks.instance(entry, dict, "a clock"):
            own = getattr(default, name)
            is_nested = isinstance(declared, Parts)
            values[name] = (
                _tuple_from(entry[name], own)
                if is_nested
                else checked_value(declared, type(own), entry[name], f"the {name} of a clock")
            )
    return default._replace(**values)
