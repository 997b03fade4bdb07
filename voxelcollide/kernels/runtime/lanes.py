"""Eight float32 values that one instruction works on at once. The translator's prelude has their compiled meaning.

Lanes live only in local variables. They can be subtracted from a float or multiplied by one, which is first rounded to
float32. A set of lanes is an integer with a bit for each.

A quad is the same for four float64 values. Quads add, subtract and multiply, and a float can be the right side of the
last two. Each lane gets the bits that floats would.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxelcollide.kernels.runtime.memory import Float32, Table

LANES = 8
Lanes: TypeAlias = NDArray[np.float32]
Quad: TypeAlias = NDArray[np.float64]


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


def numbered(lanes: Lanes) -> Lanes:
    """Each value with its lane's number in its three lowest bits, so that no two are equal."""
    return (lanes.view(np.int32) & ~7 | np.arange(LANES, dtype=np.int32)).view(np.float32)


def number_of_first(lanes: Lanes) -> int:
    """The number that `numbered` gave to the value that is now in the first lane. That of infinity is 0."""
    return int(lanes.view(np.int32)[0]) & 7


def only_up_to(a: Lanes, b: Lanes | float) -> Lanes:
    """`a` where `a <= b`, and infinity elsewhere."""
    return np.where(a <= np.float32(b), a, np.float32(np.inf))


def only_above(a: Lanes, b: Lanes) -> Lanes:
    """`a` where `a > b`, and infinity elsewhere."""
    return np.where(a > b, a, np.float32(np.inf))


def least_in_all(lanes: Lanes) -> Lanes:
    """The least value, in every lane. None may be NaN."""
    return np.full(LANES, lanes.min())


def quad_of(a: float, b: float, c: float, d: float) -> Quad:
    return np.array([a, b, c, d])


def quad_at(quad: Quad, lane: int) -> float:
    return float(quad[lane])


def quad_sqrt(quad: Quad) -> Quad:
    return np.sqrt(quad)


def quad_divided(a: Quad, b: Quad) -> Quad:
    """`a / b`, and 0 where `b` is 0."""
    quotient: Quad = np.divide(a, b, out=np.zeros(4), where=b != 0)
    return quotient


def quad_larger_size(a: Quad, b: Quad) -> Quad:
    """`max(abs(a), abs(b))` in each lane."""
    return np.where(abs(b) > abs(a), abs(b), abs(a))


def quads_of_one_sign(a: Quad, b: Quad, c: Quad) -> int:
    """The set of lanes in which none of the three is negative, or none is positive."""
    agree = ((a >= 0) & (b >= 0) & (c >= 0)) | ((a <= 0) & (b <= 0) & (c <= 0))
    return int(np.packbits(agree, bitorder="little")[0])


def lowest_bit(bits: int) -> int:
    """Its index, such as the first lane of a set. `bits` must not be 0."""
    return (bits & -bits).bit_length() - 1
