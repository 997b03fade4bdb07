"""The components that were not given. They follow an entity's sort, its rule, its kind and the rate of ticks."""

from __future__ import annotations

import math

import numpy as np

from voxelcollide._support.checks import Floats, Integers
from voxelcollide.kernels.core.fields import UNSET
from voxelcollide.kernels.entities.fields import DYNAMIC, IMPLIED, LOOSE, PADDLES, RAILS
from voxelcollide.kernels.entities.rules.boats import BOAT_DEFAULTS
from voxelcollide.kernels.entities.rules.carts import CART_DEFAULTS
from voxelcollide.kernels.entities.rules.loose import LOOSE_DEFAULTS
from voxelcollide.world._entities.components import COMPONENTS
from voxelcollide.world._entities.kinds import BY_NUMBER

RULE_DEFAULTS = {LOOSE: LOOSE_DEFAULTS, RAILS: CART_DEFAULTS, PADDLES: BOAT_DEFAULTS}
VARYING = {name: place for name, place in COMPONENTS.items() if name in IMPLIED.fields and not place.mask}
VARYING_BY_SORT = "gravity", "friction"  # with no rule or kind, the others have one default at any rate
_OF_KINDS = {name: np.array([kind.get(name, np.nan) for kind in BY_NUMBER]) for name in VARYING}


def default_of(name: str, flags: Integers, kinds: Integers, tick_length: float) -> Floats:
    """For entities with these flags and these numbers of kinds.

    At another rate a drag takes the same share in a second, and not its root, so that a slide is just as long.
    """
    declared = COMPONENTS[name].field
    values = np.full(len(flags), float(declared.default))
    if name not in VARYING:
        return values
    present = int(np.bitwise_or.reduce(flags))
    by_rule = {DYNAMIC | rule: own[name] for rule, own in RULE_DEFAULTS.items() if name in own}
    for wanted, value in {**declared.defaults_by_sort, **by_rule}.items():
        if present & wanted == wanted:
            values[flags & wanted == wanted] = value
    if kinds.any():
        values = np.where(np.isnan(own := _OF_KINDS[name][kinds]), values, own)
    if tick_length == 1:
        return values
    scale = math.prod([tick_length] * declared.tick_power)
    scaled = 1 - (1 - values) * scale if declared.is_kept_share else values * scale
    return np.where(values == UNSET, UNSET, scaled.clip(declared.low, declared.high))
