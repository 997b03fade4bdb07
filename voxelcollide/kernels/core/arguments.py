"""Single values that come from users: their checks, and the parameter types by which a kernel applies them.

Each check returns the value as kernels take it, or raises an error that names the argument.
"""

from __future__ import annotations

import math
import operator
import reprlib
import struct
from collections.abc import Iterable
from typing import Annotated, Any, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from voxelcollide.kernels.core.limits import (
    is_finite_vector,
    is_in_range,
    is_valid_cell,
    is_valid_direction,
    is_valid_distance,
    is_valid_layers,
    is_valid_motion,
    is_valid_point,
    is_whole_in_range,
)
from voxelcollide.kernels.core.tolerances import ALL_LAYERS, MAX_CELL, MAX_COORDINATE, MAX_MOTION
from voxelcollide.kernels.core.vector import Cell, Vec3, dot, is_zero, normalized
from voxelcollide.kernels.runtime import check
from voxelcollide.kernels.runtime.natives import behind_proxy, is_proxy

VectorLike: TypeAlias = Iterable[float]

Kind = TypeVar("Kind")

_THREE_FLOATS = struct.Struct("3d")


def instance(value: object, kind: type[Kind], name: str) -> Kind:
    if type(value) is kind:
        return value
    found = behind_proxy(value) if isinstance(value, kind) and is_proxy(value, kind) else value
    if not isinstance(found, kind) or is_proxy(found, kind):
        raise TypeError(f"{name} must be of type {kind.__name__}, not {reprlib.repr(value)}")
    return found


@check(is_finite_vector)
def vector(value: VectorLike, name: str, limit: float = math.inf) -> Vec3:
    """Three finite numbers, each within ±limit."""
    try:
        x, y, z = result = Vec3(*_THREE_FLOATS.unpack(_THREE_FLOATS.pack(*value)))
    except (TypeError, struct.error):
        wrong_length = (isinstance(value, (tuple, list)) and len(value) != 3) or getattr(value, "shape", (3,)) != (3,)
        error = ValueError if wrong_length else TypeError
        raise error(f"{name} must be three numbers, not {reprlib.repr(value)}") from None
    if not (abs(x) < limit and abs(y) < limit and abs(z) < limit):
        check_range(np.array(result), name, limit)
    return result


@check(is_valid_point)
def point(value: VectorLike, name: str) -> Vec3:
    return vector(value, name, MAX_COORDINATE)


@check(is_valid_motion)
def motion(value: VectorLike, name: str = "motion") -> Vec3:
    result = vector(value, name)
    if dot(result, result) > MAX_MOTION**2:
        raise ValueError(f"{name} must be at most {MAX_MOTION:,.0f} long, not {tuple(result)}")
    return result


@check(is_valid_direction)
def nonzero(value: VectorLike, name: str) -> Vec3:
    result = vector(value, name)
    if is_zero(result):
        raise ValueError(f"{name} must not be zero")
    return result


def direction(value: VectorLike, name: str = "direction") -> Vec3:
    """A vector that is not zero, scaled to length 1."""
    return normalized(nonzero(value, name))


@check(is_valid_cell)
def cell(value: Any, name: str) -> Cell:
    """Three whole numbers. Floats are accepted if they are whole, since other libraries' vectors hold floats."""
    try:
        x, y, z = value
        if not (type(x) is type(y) is type(z) is int):
            x, y, z = map(_whole, (x, y, z))
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        advice = "math.floor finds the cell of a point"
        raise kind(f"{name} must be three whole numbers, not {reprlib.repr(value)}; {advice}") from None
    if not (-MAX_CELL <= x < MAX_CELL and -MAX_CELL <= y < MAX_CELL and -MAX_CELL <= z < MAX_CELL):
        raise ValueError(f"{name} must lie within ±{MAX_CELL:,}, not {(x, y, z)}")
    return tuple.__new__(Cell, (x, y, z))


def _whole(value: Any) -> int:
    if math.floor(value) != value:
        raise ValueError(value)
    return int(value)


@check(is_in_range)
def number(value: float, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`."""
    try:
        finite = math.isfinite(value)
    except TypeError:
        raise TypeError(f"{name} must be a number, not {reprlib.repr(value)}") from None
    except OverflowError:
        finite = False
    if not finite:
        raise ValueError(f"{name} must be finite, not {reprlib.repr(value)}")
    if not low <= value <= high:
        raise ValueError(f"{name} must be {_range_text(low, high)}, not {value}")
    return float(value)


@check(is_valid_distance)
def distance(value: float, name: str) -> float:
    return number(value, name, 0.0, MAX_MOTION)


@check(is_whole_in_range)
def integer(value: SupportsIndex, name: str, low: float = -math.inf, high: float = math.inf) -> int:
    try:
        result = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {reprlib.repr(value)}") from None
    if not low <= result <= high:
        raise ValueError(f"{name} must be {_range_text(low, high)}, not {result}")
    return result


@check(is_valid_layers)
def layers(value: int, name: str) -> int:
    return integer(value, name, 0, ALL_LAYERS)


@check()
def flag(value: Any, name: str) -> bool:
    """True or False, also as the number 0 or 1, which is how input libraries report keys."""
    if isinstance(value, (int, float, np.number, np.bool_)) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{name} must be True or False, not {reprlib.repr(value)}")


def check_range(array: NDArray[np.float64], name: str, limit: float) -> None:
    limit = min(limit, np.finfo(np.float64).max)
    if array.size == 0 or (array.min() >= -limit and array.max() <= limit):
        return
    index = np.unravel_index(np.argmin(np.abs(array) <= limit), array.shape)
    where = f"{name}[{index[0]}]" if array.ndim > 1 else name
    rule = f"lie within ±{limit:,.0f}" if np.isfinite(array[index]) else "be finite"
    raise ValueError(f"{where} must {rule}, but it holds {array[index]}")


def _range_text(low: float, high: float) -> str:
    return f"at least {low:,.10g}" if high == math.inf else f"from {low:,.10g} to {high:,.10g}"


# A kernel turns such a vector into a `Vec3` by `Vec3(*position)`, which costs nothing when compiled.
Point: TypeAlias = Annotated[VectorLike, point]
Motion: TypeAlias = Annotated[VectorLike, motion]
Direction: TypeAlias = Annotated[VectorLike, nonzero]
Distance: TypeAlias = Annotated[float, distance]
Mask: TypeAlias = Annotated[int, layers]
