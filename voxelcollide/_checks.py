"""Validation of arguments. Each check returns the value as kernels take it, or raises naming the argument."""

from __future__ import annotations

import math
import operator
import reprlib
import struct
from collections.abc import Iterable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide.kernels.tolerances import MAX_COORDINATE, MAX_MOTION
from voxelcollide.kernels.vector import Vec3, dot, is_zero, normalized

VectorLike: TypeAlias = Iterable[float]
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Kind = TypeVar("Kind")

_THREE_FLOATS = struct.Struct("3d")

# The fast way in and out of a kernel. `pack_vector(*v)` raises one of NOT_A_VECTOR unless v is three numbers.
pack_vector = _THREE_FLOATS.pack
NOT_A_VECTOR = (TypeError, struct.error)


def unpack_vector(buffer: Any, offset: int = 0) -> Vec3:
    return tuple.__new__(Vec3, _THREE_FLOATS.unpack_from(buffer, offset))


def vector(value: VectorLike, name: str, limit: float = math.inf) -> Vec3:
    """Three finite numbers, each within ±limit."""
    try:
        x, y, z = result = unpack_vector(pack_vector(*value))
    except NOT_A_VECTOR:
        wrong_length = (isinstance(value, (tuple, list)) and len(value) != 3) or getattr(value, "shape", (3,)) != (3,)
        error = ValueError if wrong_length else TypeError
        raise error(f"{name} must be three numbers, not {reprlib.repr(value)}") from None
    if not (abs(x) < limit and abs(y) < limit and abs(z) < limit):
        _check_range(np.array(result), name, limit)
    return result


def point(value: VectorLike, name: str) -> Vec3:
    return vector(value, name, MAX_COORDINATE)


def motion(value: VectorLike, name: str = "motion") -> Vec3:
    result = vector(value, name)
    if dot(result, result) > MAX_MOTION**2:
        raise ValueError(f"{name} must be at most {MAX_MOTION:,.0f} long, not {tuple(result)}")
    return result


def direction(value: VectorLike, name: str = "direction") -> Vec3:
    """A vector that is not zero, scaled to length 1."""
    result = vector(value, name)
    if is_zero(result):
        raise ValueError(f"{name} must not be zero")
    return normalized(result)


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


def integer(value: int, name: str, low: float = -math.inf, high: float = math.inf) -> int:
    try:
        result = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {reprlib.repr(value)}") from None
    if not low <= result <= high:
        raise ValueError(f"{name} must be {_range_text(low, high)}, not {result}")
    return result


def flag(value: Any, name: str) -> bool:
    """True or False, also as the number 0 or 1, which is how input libraries report keys."""
    if isinstance(value, (int, float, np.number, np.bool_)) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{name} must be True or False, not {reprlib.repr(value)}")


def instance(value: object, kind: type[Kind], name: str) -> Kind:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be of type {kind.__name__}, not {reprlib.repr(value)}")
    return value


def numbers(values: ArrayLike, name: str, kinds: str = "fiu") -> NDArray[Any]:
    """An array of any shape whose dtype is one of numpy's `kinds`. Nothing is copied."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must be a regular array of numbers, but its rows differ in length") from None
    if array.dtype.kind not in kinds and array.size:
        wanted = "True or False" if kinds[0] == "b" else "numbers" if "f" in kinds else "integers"
        raise TypeError(f"{name} must hold {wanted}, not {reprlib.repr(values)}")
    return array


def rows(values: ArrayLike, name: str, count: int | None = None) -> Floats:
    """A contiguous (N, 3) float64 array, its values unchecked. Given `count`, one vector stands for all rows."""
    array = numbers(values, name)
    if array.shape == (0,):
        array = array.reshape(0, 3)
    if count is not None and array.shape == (3,):
        array = np.broadcast_to(array, (count, 3))
    if array.ndim != 2 or array.shape[1] != 3 or count not in (None, len(array)):
        raise ValueError(f"{name} must have shape ({'N' if count is None else count}, 3), not {array.shape}")
    return np.ascontiguousarray(array, np.float64)


def points(values: ArrayLike, name: str, count: int | None = None, limit: float = MAX_COORDINATE) -> Floats:
    array = rows(values, name, count)
    _check_range(array, name, limit)
    return array


def motions(values: ArrayLike, name: str, count: int) -> Floats:
    array = points(values, name, count, limit=MAX_MOTION)
    if array.size and max(array.max(), -array.min()) > MAX_MOTION / 2:
        longest = int(np.argmax((array * array).sum(axis=1)))
        motion(array[longest], f"{name}[{longest}]")
    return array


def boxes(mins: ArrayLike, maxs: ArrayLike) -> tuple[Floats, Floats]:
    lows = points(mins, "mins")
    highs = points(maxs, "maxs", len(lows))
    if (lows > highs).any():
        row = (lows > highs).any(axis=1).argmax()
        raise ValueError(f"mins[{row}] must not exceed maxs[{row}] on any axis")
    return lows, highs


def column(values: ArrayLike, name: str, count: int, low: float, high: float, kinds: str = "fiu") -> NDArray[Any]:
    """`count` numbers from `low` to `high`. One number stands for all."""
    array = numbers(values, name, kinds)
    if array.shape not in ((), (count,)):
        raise ValueError(f"{name} must be one value or {count} of them, not an array of shape {array.shape}")
    if array.size:
        number(array.min().item(), name, low, high)
        number(array.max().item(), name, low, high)
    return np.broadcast_to(array, (count,))


def flags(values: ArrayLike, name: str, count: int) -> Flags:
    """`count` times what `flag` accepts. One stands for all."""
    array = column(values, name, count, 0, 1, kinds="biuf")
    if array.dtype.kind == "f" and (array % 1).any():
        raise TypeError(f"{name} must hold True or False, not {reprlib.repr(values)}")
    return array.astype(np.bool_, copy=False)


def triangle_array(values: ArrayLike, name: str = "triangles") -> NDArray[Any]:
    """A contiguous (N, 3, 3) array, its values unchecked. float32 and float64 arrays are not copied."""
    array = numbers(values, name)
    if array.shape[1:] == (3,) and len(array) % 3:
        raise ValueError(f"{name} has {len(array)} vertices, which is no multiple of 3")
    if array.shape[1:] not in ((3,), (3, 3)) and array.shape != (0,):
        raise ValueError(f"{name} must have shape (N, 3, 3) or (3N, 3), not {array.shape}")
    return np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64).reshape(-1, 3, 3)


def triangles(values: ArrayLike, name: str = "triangles") -> Floats:
    array = triangle_array(values, name).astype(np.float64, copy=False)
    _check_range(array, name, MAX_COORDINATE)
    return array


def _check_range(array: Floats, name: str, limit: float) -> None:
    limit = min(limit, np.finfo(np.float64).max)
    if array.size == 0 or (array.min() >= -limit and array.max() <= limit):
        return
    index = np.unravel_index(np.argmin(np.abs(array) <= limit), array.shape)
    where = f"{name}[{index[0]}]" if array.ndim > 1 else name
    rule = f"lie within ±{limit:,.0f}" if np.isfinite(array[index]) else "be finite"
    raise ValueError(f"{where} must {rule}, but it holds {array[index]}")


def _range_text(low: float, high: float) -> str:
    return f"at least {low:,.10g}" if high == math.inf else f"from {low:,.10g} to {high:,.10g}"
