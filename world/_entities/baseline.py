"""What entities have before a call gives them components: their own, or those of the kind that they take."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from voxelcollide import ConvexShape
from voxelcollide._support.checks import Flags, Integers
from voxelcollide.kernels.entities.fields import IMPLIED, NONE, POSED
from voxelcollide.world._character.profile import Profile
from voxelcollide.world._entities.columns import PLACES, Columns
from voxelcollide.world._entities.defaults import VARYING
from voxelcollide.world._entities.kinds import BY_NUMBER, GOVERNED, NO_KIND, used_in
from voxelcollide.world._entities.rate import adapted

# `default_of` gives a kind's figures for the components that vary, so those are only marked as not given.
_IMPLIED_BY_KINDS = sum(mask for name, (mask, _) in IMPLIED.fields.items() if name in GOVERNED)
_SET_BY_KINDS = [name for name in GOVERNED if name not in VARYING]


class Baseline(NamedTuple):
    flags: Integers
    implied: Integers
    values: dict[str, Any]


def baseline_of(columns: Columns, rows: Integers | slice, kinds: Integers | None) -> Baseline:
    """Taking or dropping a kind resets every component that any kind sets."""
    old = columns.flags[rows]
    flags, implied = old, columns.physics["implied"][rows]
    values = {
        "profile": columns.profiles[rows].copy(),
        "collider": np.where(old & POSED, NONE, columns.colliders[rows]),
        "kind": columns.physics["kind"][rows],
    }
    if kinds is None:
        return Baseline(flags, implied, values)
    is_reset, values["kind"] = (kinds | values["kind"]) != NO_KIND, kinds
    implied, used = implied | is_reset * _IMPLIED_BY_KINDS, used_in(kinds)
    for name in _SET_BY_KINDS:
        place, taken = PLACES[name], np.zeros(len(BY_NUMBER), np.int64 if name in values else np.float64)
        for number in used:
            own = BY_NUMBER[number].get(name)
            taken[number] = place.field.default if own is None else stored(columns, own)
        if place.mask:
            flags = np.where(is_reset, with_bit(flags, place.mask, taken[kinds] != 0), flags)
        else:
            values[name] = np.where(is_reset, taken[kinds], values.get(name, place.read(columns.arrays, rows)))
    return Baseline(flags, implied, values)


def stored(columns: Columns, value: Profile | ConvexShape | float) -> Any:
    """What a column holds for a value: for a shape or a profile, its index in the catalog."""
    if isinstance(value, Profile):
        return columns.tunings.index_of(adapted(value, columns.tick_seconds))
    return columns.shapes.index_of(value) if isinstance(value, ConvexShape) else value


def with_bit(flags: Integers, bit: int, is_set: Flags) -> Integers:
    return flags & ~bit | is_set * bit
