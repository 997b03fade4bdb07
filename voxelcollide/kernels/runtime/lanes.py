"""Eight float32 values that one instruction works on at once. The translator's prelude has their compiled meaning.

Lanes live only in local variables. A float can be subtracted from them or multiply them, and is first rounded to
float32. A set of lanes is an integer with a bit for each.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxelcollide.kernels.runtime.memory import Float32, Table

LANES = 8
Lanes: TypeAlias = NDArray[np.float32]


def lanes_at(values: Table[Float32], start: int) -> Lanes:
    return np.frombuffer(values.part(start, LANES).memory, np.float32).copy()


def store_lanes(values: Table[Float32], lanes: Lanes) -> None:
    for lane in range(LANES):
        values[lane] = lanes[lane]


def lane_min(a: Lanes, b: Lanes | float) -> Lanes:
    return np.where(b < a, np.float32(b), a)


def lane_max(a: Lanes, b: Lanes | float) -> Lanes:
    return np.where(b > a, np.float32(b), a)


def lanes_not_above(a: Lanes | float, b: Lanes | float) -> int:
    """The set of lanes in which `a <= b`."""
    return int(np.packbits(np.float32(a) <= np.float32(b), bitorder="little")[0])


def lowest_bit(bits: int) -> int:
    """Its index, such as the first lane of a set. `bits` must not be 0."""
    return (bits & -bits).bit_length() - 1


def least_lane(values: Lanes, lanes: int) -> int:
    """The first lane of a set that holds its least value, which must be finite. 0 if the set is empty."""
    return min((lane for lane in range(LANES) if lanes >> lane & 1), key=values.item, default=0)
