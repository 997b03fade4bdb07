"""What a hit does to the velocity of a character, by Minecraft's rule."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide._support import checks
from voxelcollide._support.checks import Flags, Floats, Integers

HIT_STRENGTH = 0.4
MAX_STRENGTH = 100
_HIGHEST_HOP = 0.4


def knocked_back(
    velocities: Floats, on_ground: Flags, tick_length: float, victims: Integers, directions: Floats, strength: ArrayLike
) -> Floats:
    """The (N, 3) velocities after hits, which are taken in turn. `victims` has the index of the one that each hits."""
    pushes = checks.column(strength, "strength", len(victims), 0, MAX_STRENGTH) * tick_length
    sideways = directions[:, ::2]
    largest = np.abs(sideways).max(axis=1, keepdims=True)
    if not largest.all():
        raise ValueError("a direction of knockback must have a horizontal part")
    sideways = sideways / largest  # so that squaring neither overflows nor underflows
    throws = sideways * (pushes / np.sqrt((sideways * sideways).sum(axis=1)))[:, None]
    after = velocities.copy()
    for hits in _rounds(victims, np.flatnonzero(pushes)):
        struck = victims[hits]
        after[struck, ::2] = after[struck, ::2] / 2 + throws[hits]
        hop = np.minimum(after[struck, 1] / 2 + pushes[hits], _HIGHEST_HOP * tick_length)
        after[struck, 1] = np.where(on_ground[struck], hop, after[struck, 1])
    return after


def _rounds(victims: Integers, hits: Integers) -> list[Integers]:
    """The hits in groups: each victim's first, then each one's second, and so on."""
    hits = hits[victims[hits].argsort(kind="stable")]
    turns = np.arange(len(hits)) - victims[hits].searchsorted(victims[hits])
    return np.split(hits[turns.argsort()], np.bincount(turns).cumsum()[:-1])
