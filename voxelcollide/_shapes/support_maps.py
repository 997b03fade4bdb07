"""Convex shapes in general: any object with a `support_map`, built in or not."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from typing import Protocol

from voxelcollide._shapes.convex import ConvexShape
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide.kernels.core.vector import Vec3


class Shape(Protocol):
    """Any convex shape."""

    def support_map(self, direction: Vec3, /) -> VectorLike: ...


def is_shape(value: object) -> bool:
    return callable(getattr(value, "support_map", None))


def support_of(shape: Shape, name: str) -> Callable[[Vec3], Vec3]:
    """The shape's `support_map`, with its answers checked."""
    if isinstance(shape, ConvexShape):
        return shape.support_map
    if not is_shape(shape):
        raise TypeError(f"{name} must be a convex shape, with a support_map method, not {reprlib.repr(shape)}")
    return lambda direction: checks.point(shape.support_map(direction), f"the result of {name}.support_map")
