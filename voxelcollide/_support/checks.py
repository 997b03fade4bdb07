"""Validation of arguments, beyond the single values that kernels check. Each returns what kernels take, or raises."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide.kernels.core.arguments import VectorLike as VectorLike
from voxelcollide.kernels.core.arguments import cell as cell
from voxelcollide.kernels.core.arguments import check_range as check_range
from voxelcollide.kernels.core.arguments import direction as direction
from voxelcollide.kernels.core.arguments import distance as distance
from voxelcollide.kernels.core.arguments import flag as flag
from voxelcollide.kernels.core.arguments import instance as instance
from voxelcollide.kernels.core.arguments import integer as integer
from voxelcollide.kernels.core.arguments import layers as layers
from voxelcollide.kernels.core.arguments import motion as motion
from voxelcollide.kernels.core.arguments import nonzero as nonzero
from voxelcollide.kernels.core.arguments import number as number
from voxelcollide.kernels.core.arguments import point as point
from voxelcollide.kernels.core.arguments import vector as vector
from voxelcollide.kernels.core.limits import is_finite_vector, is_in_range, is_valid_cell, is_valid_motion
from voxelcollide.kernels.core.tolerances import MAX_CELL as MAX_CELL
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE, MAX_MOTION
from voxelcollide.kernels.core.vector import Cell, Vec3
from voxelcollide.kernels.runtime import Table, check

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

ANY_COUNT = -1


def listed(values: Any, name: str) -> tuple[Any, ...]:
    """The items of any iterable but a string. They are not checked."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list, not {reprlib.repr(values)}")
    return tuple(values)


def reusable(value: VectorLike) -> VectorLike:
    """A vector that can be read more than once. It is not checked."""
    return tuple(value) if hasattr(value, "__next__") else value


def as_sequence(values: Any) -> Any:
    """A list in place of what numpy cannot read: a set, a dict's keys or values, a generator. It is not checked."""
    is_loose = isinstance(values, Iterable) and not (isinstance(values, Sequence) or hasattr(values, "__array__"))
    return list(values) if is_loose else values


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
    check_range(array, name, limit)
    return array


def whole_rows(values: ArrayLike, name: str, width: int, limit: int) -> Integers:
    """A contiguous (N, width) array of whole numbers from -limit up to limit. As for one cell, whole floats will do."""
    array = numbers(as_sequence(values), name)
    array = array.reshape(0, width) if array.shape == (0,) else array
    if array.shape[1:] != (width,):
        raise ValueError(f"{name} must have shape (N, {width}), not {array.shape}")
    if array.dtype.kind == "f" and (is_wrong := np.floor(array) != array).any():
        row = is_wrong.any(axis=1).argmax()
        raise ValueError(f"{name}[{row}] must be whole numbers, not {tuple(array[row].tolist())}; np.floor gives them")
    if array.size and not (array.min().item() >= -limit and array.max().item() < limit):
        row = (np.abs(array.astype(np.float64) + 0.5) > limit).any(axis=1).argmax()
        raise ValueError(f"{name}[{row}] must lie within ±{limit:,}, not {tuple(array[row].tolist())}")
    return np.ascontiguousarray(array, np.int64)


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
    """`count` values that `flag` would accept. One stands for all."""
    array = column(values, name, count, 0, 1, kinds="biuf")
    if array.dtype.kind == "f" and (array % 1).any():
        raise TypeError(f"{name} must hold True or False, not {reprlib.repr(values)}")
    return array.astype(np.bool_, copy=False)


# The same for compiled code, which reads lists and arrays by itself.


@check(is_finite_vector)
def point_table(values: ArrayLike, name: str, count: int, limit: float = MAX_COORDINATE) -> Table[Vec3]:
    return Table(Vec3, points(values, name, None if count == ANY_COUNT else count, limit))


@check(is_valid_cell)
def cell_table(values: ArrayLike, name: str, count: int) -> Table[Cell]:
    return Table(Cell, whole_rows(values, name, 3, MAX_CELL))


@check()
def row_table(values: ArrayLike, name: str, count: int) -> Table[Vec3]:
    return Table(Vec3, rows(values, name, None if count == ANY_COUNT else count))


@check(is_valid_motion)
def motion_table(values: ArrayLike, name: str, count: int) -> Table[Vec3]:
    return Table(Vec3, motions(values, name, count))


@check(is_in_range)
def number_table(values: ArrayLike, name: str, count: int, low: float, high: float) -> Table[float]:
    return Table(float, np.ascontiguousarray(column(values, name, count, low, high), np.float64))


@check()
def flag_table(values: ArrayLike, name: str, count: int) -> Table[bool]:
    return Table(bool, flags(values, name, count).astype(np.int64))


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
    check_range(array, name, MAX_COORDINATE)
    return array
