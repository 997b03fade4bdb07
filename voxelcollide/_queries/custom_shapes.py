"""Queries on any object with a `support_map`.

A kernel cannot call Python, so it reads support points from a cache and records the first direction that is missing.
Python adds that point and reruns the kernel, until nothing is missing. Custom shapes therefore go through the same
compiled code as built-in ones.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from voxelcollide._shapes.convex import ConvexShape, bounds_from_support, new_record, record_of
from voxelcollide._shapes.support_maps import Shape, support_of
from voxelcollide.kernels.core.vector import UP, ZERO, Vec3, is_zero, middle
from voxelcollide.kernels.geometry.convex.shape import CUSTOM, Convex

Result = TypeVar("Result")


class _SupportCache:
    """The support points of one object in one query: rows of direction and point, then a row for a cache miss."""

    def __init__(self, shape: Shape, name: str) -> None:
        self._support = support_of(shape, name)
        self._bounds = bounds_from_support(self._support)
        self._center, self._half = middle(self._bounds), (self._bounds.high - self._bounds.low) * 0.5
        self._rows = np.array([UP])
        self.fill_miss()

    def fill_miss(self) -> bool:
        """Add the point that the kernel missed, and update `record`. False if it missed none."""
        direction = Vec3(*self._rows[-1].tolist())
        if is_zero(direction):
            return False
        self._rows = np.concatenate([self._rows, [self._support(direction) - self._center, ZERO]])
        self.record = new_record(CUSTOM, self._bounds, self._center, self._half, points=self._rows)
        return True


def run(query: Callable[[Convex, Convex], Result], a: Shape, b: Shape, names: tuple[str, str] = ("a", "b")) -> Result:
    """Run a kernel on two shapes of any kind."""
    if isinstance(a, ConvexShape) and isinstance(b, ConvexShape):
        return query(record_of(a), record_of(b))
    shapes = [
        s if isinstance(s, ConvexShape) else _SupportCache(s, name) for s, name in zip((a, b), names, strict=True)
    ]
    caches = [shape for shape in shapes if isinstance(shape, _SupportCache)]
    while True:  # each run adds a support point, and a kernel's iterations are bounded
        result = query(*[shape.record if isinstance(shape, _SupportCache) else record_of(shape) for shape in shapes])
        if not any([cache.fill_miss() for cache in caches]):  # noqa: C419 - fill both
            return result
