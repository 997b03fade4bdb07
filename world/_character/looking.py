"""Between a yaw with a pitch and the direction that they look in, for one or for many."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, VectorLike
from voxelcollide.kernels.core.limits import is_finite_vector
from voxelcollide.kernels.core.rotation import of_degrees
from voxelcollide.kernels.core.vector import absolute, greatest, horizontal, length
from voxelcollide.kernels.runtime import Table, check, inline, kernel, native

_DEGREES_PER_RADIAN = math.degrees(1)
_MANY = Vec3(math.inf, 0.0, 0.0)  # in place of one direction
# Beyond these a square would overflow or vanish. Scaling by a power of two rounds nothing.
_HUGE, _TINY, _SCALE = 2.0**500, 2.0**-500, 2.0**600


@overload
def look_direction(yaw: float, pitch: float) -> Vec3: ...
@overload
def look_direction(yaw: NDArray[Any] | Sequence[float], pitch: ArrayLike) -> Floats: ...
@overload
def look_direction(yaw: float, pitch: NDArray[Any] | Sequence[float]) -> Floats: ...
@native
def look_direction(yaw: ArrayLike, pitch: ArrayLike) -> Any:
    """The unit vector for angles in degrees: yaw 0 faces +Z, yaw 90 faces -X, and positive pitch looks down.

    N yaws or pitches give an (N, 3) array, and one of the other may stand for all.
    """
    if not (_is_number(yaw) and _is_number(pitch)) and _has_many(yaw, pitch):
        return _directions(yaw, pitch)
    return _direction(checks.number(cast(Any, yaw), "yaw"), checks.number(cast(Any, pitch), "pitch"))


@overload
def look_angles(direction: Sequence[float]) -> tuple[float, float]: ...
@overload
def look_angles(direction: ArrayLike | VectorLike) -> tuple[Any, Any]: ...
@native
def look_angles(direction: ArrayLike | VectorLike) -> tuple[Any, Any]:
    """The yaw, from -180 to 180, and the pitch that look along `direction`. With no horizontal part, the yaw is 0.

    (N, 3) directions give two arrays.
    """
    heading = _one_direction(direction, "direction", math.inf)
    if heading.x == _MANY.x:
        return _all_angles(direction)
    return cast(Any, yaw_of(heading)), cast(Any, _pitch_of(heading))


@inline
def yaw_of(direction: Vec3) -> float:
    return math.atan2(0.0 - direction.x, direction.z + 0.0) * _DEGREES_PER_RADIAN


@inline
def _pitch_of(direction: Vec3) -> float:
    size = greatest(absolute(direction))
    scaled = direction * (1.0 / _SCALE if size > _HUGE else _SCALE if size < _TINY else 1.0)
    return math.atan2(0.0 - scaled.y, length(horizontal(scaled))) * _DEGREES_PER_RADIAN


@inline
def _direction(yaw: float, pitch: float) -> Vec3:
    sin_yaw, cos_yaw = of_degrees(yaw)
    sin_pitch, cos_pitch = of_degrees(pitch)
    return Vec3(0.0 - sin_yaw * cos_pitch, 0.0 - sin_pitch, 0.0 + cos_yaw * cos_pitch)


@inline
def _is_number(value: object) -> bool:
    return isinstance(value, float) or isinstance(value, int)  # noqa: SIM101 - compiled code takes one class


def _is_array(value: object) -> bool:
    return isinstance(value, (list, tuple, range)) or bool(getattr(value, "ndim", 0))


def _has_many(yaw: object, pitch: object) -> bool:
    return _is_array(yaw) or _is_array(pitch)


def _has_rows(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return not value or _is_array(value[0])
    return bool(getattr(value, "ndim", 1) > 1)


@check(is_finite_vector)
def _one_direction(value: Any, name: str, limit: float) -> Vec3:
    return _MANY if _has_rows(value) else checks.vector(value, name, limit)


def _directions(yaw: ArrayLike, pitch: ArrayLike) -> Floats:
    yaws, pitches = checks.numbers(yaw, "yaw"), checks.numbers(pitch, "pitch")
    for angles, name in (yaws, "yaw"), (pitches, "pitch"):
        if angles.ndim > 1:
            raise ValueError(f"{name} must be one angle or a flat list of them, not an array of shape {angles.shape}")
    count = len(yaws if yaws.ndim else pitches)
    directions = np.empty((count, 3))
    _fill_directions(
        checks.number_table(yaws, "yaw", count, -math.inf, math.inf),
        checks.number_table(pitches, "pitch", count, -math.inf, math.inf),
        Table(Vec3, directions),
    )
    return directions


@kernel
def _fill_directions(yaws: Table[float], pitches: Table[float], directions: Table[Vec3]) -> None:
    for index in range(len(directions)):
        directions[index] = _direction(yaws[index], pitches[index])


def _all_angles(direction: Any) -> tuple[Any, Any]:
    directions = checks.point_table(direction, "direction", checks.ANY_COUNT, math.inf)
    yaws, pitches = np.empty(len(directions)), np.empty(len(directions))
    _fill_angles(directions, Table(float, yaws), Table(float, pitches))
    return yaws, pitches


@kernel
def _fill_angles(directions: Table[Vec3], yaws: Table[float], pitches: Table[float]) -> None:
    for index in range(len(directions)):
        yaws[index], pitches[index] = yaw_of(directions[index]), _pitch_of(directions[index])
