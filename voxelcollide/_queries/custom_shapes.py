"""Queries on any object with a `support_map`.

A kernel cannot call Python, so it notes the first direction that it has no answer for. The object is asked, and the
kernel runs again from the start. Custom shapes thus go through the very machine code that built-in ones do.
"""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from voxelcollide._shapes.convex import ConvexShape, bounds_from_support, new_record, record_of
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide.kernels.core.vector import UP, ZERO, Vec3, is_zero, middle
from voxelcollide.kernels.geometry.convex.shape import CUSTOM, Convex

Result = TypeVar("Result")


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


class _SupportCache:
    """What one object has been asked in one query, and what it answered."""

    def __init__(self, shape: Shape, name: str) -> None:
        self._support = support_of(shape, name)
        self._bounds = bounds_from_support(self._support)
        self._center, self._half = middle(self._bounds), (self._bounds.high - self._bounds.low) * 0.5
        self._rows = np.array([UP])
        self.answer()

    def answer(self) -> bool:
        """Answer the open question, if there is one, and bring `record` up to date."""
        question = Vec3(*self._rows[-1].tolist())
        if is_zero(question):
            return False
        self._rows = np.concatenate([self._rows, [self._support(question) - self._center, ZERO]])
        self.record = new_record(CUSTOM, self._bounds, self._center, self._half, points=self._rows)
        return True


def run(query: Callable[[Convex, Convex], Result], a: Shape, b: Shape, names: tuple[str, str] = ("a", "b")) -> Result:
    """Run a kernel on two shapes of any kind."""
    if isinstance(a, ConvexShape) and isinstance(b, ConvexShape):
        return query(record_of(a), record_of(b))
    shapes = [
        s if isinstance(s, ConvexShape) else _SupportCache(s, name) for s, name in zip((a, b), names, strict=True)
    ]
    transcripts = [shape for shape in shapes if isinstance(shape, _SupportCache)]
    while True:  # each run gets one question further, and a kernel asks only so many
        result = query(*[shape.record if isinstance(shape, _SupportCache) else record_of(shape) for shape in shapes])
        if not any([transcript.answer() for transcript in transcripts]):  # noqa: C419 - both must answer
            return result
