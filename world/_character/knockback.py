"""What a hit does to the velocity of a character, by Minecraft's rule."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide._support import checks
from voxelcollide._support.checks import Flags, Floats

HIT_STRENGTH = 0.4
MAX_STRENGTH = 100
_HIGHEST_HOP = 0.4


def knocked_back(
    velocities: Floats, on_ground: Flags, tick_lengths: Floats, directions: Floats, strength: ArrayLike
) -> Floats:
    """The (N, 3) velocities after a hit on each. One of no strength changes nothing."""
    push = checks.column(strength, "strength", len(velocities), 0, MAX_STRENGTH) * tick_lengths
    sideways = directions[:, ::2]
    largest = np.abs(sideways).max(axis=1, keepdims=True)
    if not largest.all():
        raise ValueError("a direction of knockback must have a horizontal part")
    sideways = sideways / largest  # so that squaring neither overflows nor underflows
    after = velocities / 2
    after[:, ::2] += sideways * (push / np.sqrt((sideways * sideways).sum(axis=1)))[:, None]
    after[:, 1] = np.where(on_ground, np.minimum(after[:, 1] + push, _HIGHEST_HOP * tick_lengths), velocities[:, 1])
    return np.where(push[:, None] > 0, after, velocities)
