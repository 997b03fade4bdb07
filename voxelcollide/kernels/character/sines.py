"""Minecraft's sine and cosine, which come from a table of 65,536 float32 values.

The table would crowd the cache, and the C library's sine is slow. A short series rounds to the very same values.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.core.rounding import rounded
from voxelcollide.kernels.runtime import float32, inline

TURN = 65536.0  # steps
HALF_TURN, QUARTER_TURN = TURN / 2, TURN / 4
STEPS_PER_RADIAN = 10430.378350470453
STEP = math.pi / HALF_TURN
SINE_OF_PI = 1.2246467991473532e-16  # since pi is rounded
# Of Taylor's series. With one term fewer, some entries would differ.
S3, S5, S7, S9, S11, S13, S15 = ((-1) ** term / math.factorial(2 * term + 1) for term in range(1, 8))


@inline
def sine_and_cosine(angle: float) -> tuple[float, float]:
    steps = angle * STEPS_PER_RADIAN
    return _entry(steps), _entry(steps + QUARTER_TURN)


@inline
def _entry(steps: float) -> float:
    """The one at `int(steps) % 65536`. With no integer and no branch, a loop works out several at once."""
    whole = rounded(abs(steps))
    whole -= 1.0 if whole > abs(steps) else 0.0
    whole = -whole if steps < 0.0 else whole
    index = whole - rounded(whole * (1 / TURN)) * TURN  # within half a turn of 0
    x = max(min(index, HALF_TURN - index), -HALF_TURN - index) * STEP  # within a quarter
    x += SINE_OF_PI if abs(index) == HALF_TURN else 0.0
    x2 = x * x
    x4 = x2 * x2
    # Estrin's scheme, whose parts need not wait for each other.
    low, high = (1.0 + S3 * x2) + (S5 + S7 * x2) * x4, (S9 + S11 * x2) + (S13 + S15 * x2) * x4
    return float32((low + high * (x4 * x4)) * x)
