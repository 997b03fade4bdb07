"""Vectors, boxes and triangles: the values that every kernel works with."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple, overload

from voxelcollide.kernels.runtime import check, helper, inline, native


class Vec3(NamedTuple):
    """An immutable vector of `x`, `y` and `z`. It is a tuple, so it unpacks, hashes and compares like one.

    `+` and `-` take any three numbers; `*` and `/` take one.
    """

    x: float
    y: float
    z: float

    @native
    def __add__(self, other: Iterable[float]) -> Vec3:  # type: ignore[override]
        if not isinstance(other, tuple) and _is_matrix(other):
            return NotImplemented  # numpy adds it to every row
        x, y, z = _operand(other, "other")
        return Vec3(self.x + x, self.y + y, self.z + z)

    @native
    def __radd__(self, other: Iterable[float]) -> Vec3:
        if not isinstance(other, tuple) and _is_matrix(other):
            return NotImplemented
        return self + _operand(other, "other")

    @native
    def __sub__(self, other: Iterable[float]) -> Vec3:
        if not isinstance(other, tuple) and _is_matrix(other):
            return NotImplemented
        x, y, z = _operand(other, "other")
        return Vec3(self.x - x, self.y - y, self.z - z)

    @native
    def __rsub__(self, other: Iterable[float]) -> Vec3:
        if not isinstance(other, tuple) and _is_matrix(other):
            return NotImplemented
        return -self + _operand(other, "other")

    @native
    def __mul__(self, factor: float) -> Vec3:  # type: ignore[override]
        by = _factor(factor, "multiplied")
        return Vec3(self.x * by, self.y * by, self.z * by)

    @native
    def __rmul__(self, factor: float) -> Vec3:  # type: ignore[override]
        return self * _factor(factor, "multiplied")

    @native
    def __truediv__(self, divisor: float) -> Vec3:
        by = _factor(divisor, "divided")
        if by == 0.0:
            raise ZeroDivisionError("float division by zero")
        return Vec3(self.x / by, self.y / by, self.z / by)

    def __neg__(self) -> Vec3:  # not native, since that would turn integers into floats
        return Vec3(-self.x, -self.y, -self.z)

    @native
    def dot(self, other: Iterable[float]) -> float:
        """The dot product."""
        return dot(self, _operand(other, "other"))

    @native
    def cross(self, other: Iterable[float]) -> Vec3:
        """The right-handed cross product."""
        return cross(self, _operand(other, "other"))

    @native
    def length(self) -> float:
        """The Euclidean length."""
        return length(self)

    @native
    def normalized(self) -> Vec3:
        """The same direction with length 1. The zero vector stays zero."""
        return normalized(self)


def _is_matrix(value: object) -> bool:
    return bool(getattr(value, "ndim", 1) > 1)


@check()
def _operand(value: Iterable[float], name: str) -> Vec3:
    x, y, z = map(float, value)
    return Vec3(x, y, z)


@check()
def _factor(value: float, verb: str) -> float:
    if getattr(value, "ndim", hasattr(value, "__len__")):
        raise TypeError(f"a Vec3 is {verb} by one number, not by {value!r}; see dot() and cross()")
    return float(value)  # a numpy float32 would round the result


Vec3.__module__ = "voxelcollide"  # its public home, for reprs and pickles

ZERO = Vec3(0.0, 0.0, 0.0)
UP = Vec3(0.0, 1.0, 0.0)


class Cell(NamedTuple):
    """A cell of the grid: the whole numbers `x`, `y` and `z` of its lowest corner. It is a tuple, and equals one.

    `+` and `-` take three numbers, and `*` takes one. With integers they give a `Cell`, and otherwise a `Vec3`.
    `cell // 16` is its chunk, and `cell % 16` its place there.
    """

    x: int
    y: int
    z: int

    @overload  # type: ignore[override]
    def __add__(self, other: Iterable[int]) -> Cell: ...
    @overload
    def __add__(self, other: Iterable[float]) -> Vec3: ...
    def __add__(self, other: Iterable[float]) -> Cell | Vec3:
        if getattr(other, "ndim", 1) > 1:
            return NotImplemented
        x, y, z = map(_plain, other)
        return _cell_if_whole(self.x + x, self.y + y, self.z + z)

    @overload
    def __sub__(self, other: Iterable[int]) -> Cell: ...
    @overload
    def __sub__(self, other: Iterable[float]) -> Vec3: ...
    def __sub__(self, other: Iterable[float]) -> Cell | Vec3:
        if getattr(other, "ndim", 1) > 1:
            return NotImplemented
        x, y, z = map(_plain, other)
        return _cell_if_whole(self.x - x, self.y - y, self.z - z)

    @overload  # type: ignore[override]
    def __mul__(self, factor: int) -> Cell: ...
    @overload
    def __mul__(self, factor: float) -> Vec3: ...
    def __mul__(self, factor: float) -> Cell | Vec3:
        factor = _plain(factor)
        return _cell_if_whole(self.x * factor, self.y * factor, self.z * factor)

    def __str__(self) -> str:
        """As a plain tuple, so that a cell makes the same key or message however it was got."""
        return str(tuple(self))

    def __radd__(self, other: Iterable[int]) -> Cell:
        return self + other

    def __rmul__(self, factor: int) -> Cell:  # type: ignore[override]
        return self * factor

    def __rsub__(self, other: Iterable[int]) -> Cell:
        return -self + other

    def __floordiv__(self, size: int) -> Cell:
        size = operator.index(size)
        return Cell(self.x // size, self.y // size, self.z // size)

    def __mod__(self, size: int) -> Cell:
        return self - self // size * size

    def __neg__(self) -> Cell:
        return Cell(-self.x, -self.y, -self.z)


Cell.__module__ = "voxelcollide"


def _plain(number: Any) -> Any:
    """numpy's narrow numbers would round or overflow."""
    return int(number) if isinstance(number, Integral) else float(number)


def _cell_if_whole(*parts: Any) -> Cell | Vec3:
    return Cell(*parts) if all(type(part) is int for part in parts) else Vec3(*map(float, parts))


class Box(NamedTuple):
    low: Vec3
    high: Vec3


class Triangle3(NamedTuple):
    a: Vec3
    b: Vec3
    c: Vec3


class Interval(NamedTuple):
    low: float
    high: float


NOWHERE = Box(Vec3(math.inf, math.inf, math.inf), Vec3(-math.inf, -math.inf, -math.inf))


@inline
def dot(a: Vec3, b: Vec3) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def length(v: Vec3) -> float:
    return math.sqrt(dot(v, v))


@helper
def normalized(v: Vec3) -> Vec3:
    largest = greatest(absolute(v))
    if largest == 0.0:
        return ZERO
    scaled = v / largest  # so that squaring neither overflows nor underflows
    return scaled / length(scaled)


@inline
def absolute(v: Vec3) -> Vec3:
    return Vec3(abs(v.x), abs(v.y), abs(v.z))


@inline
def signs(v: Vec3) -> Vec3:
    return Vec3(float((v.x > 0.0) - (v.x < 0.0)), float((v.y > 0.0) - (v.y < 0.0)), float((v.z > 0.0) - (v.z < 0.0)))


@inline
def minimum(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z))


@inline
def maximum(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(max(a.x, b.x), max(a.y, b.y), max(a.z, b.z))


@inline
def least(v: Vec3) -> float:
    return min(v.x, v.y, v.z)


@inline
def greatest(v: Vec3) -> float:
    return max(v.x, v.y, v.z)


@inline
def greatest_axis(v: Vec3) -> int:
    if v.x >= v.y and v.x >= v.z:
        return 0
    return 1 if v.y >= v.z else 2


@inline
def component(v: Vec3, axis: int) -> float:
    """`v[axis]`. A kernel can index a tuple only by a literal."""
    return v.x if axis == 0 else v.y if axis == 1 else v.z


@inline
def along(axis: int, amount: float) -> Vec3:
    return Vec3(amount if axis == 0 else 0.0, amount if axis == 1 else 0.0, amount if axis == 2 else 0.0)


@inline
def horizontal(v: Vec3) -> Vec3:
    return Vec3(v.x, 0.0, v.z)


@inline
def with_y(v: Vec3, y: float) -> Vec3:
    return Vec3(v.x, y, v.z)


@inline
def with_component(v: Vec3, axis: int, value: float) -> Vec3:
    return Vec3(value if axis == 0 else v.x, value if axis == 1 else v.y, value if axis == 2 else v.z)


@inline
def is_zero(v: Vec3) -> bool:
    return v.x == 0.0 and v.y == 0.0 and v.z == 0.0


@inline
def within(v: Vec3, limit: float) -> bool:
    """Whether every component is at most `limit` in size, and none is NaN."""
    return (abs(v.x) <= limit) & (abs(v.y) <= limit) & (abs(v.z) <= limit)


@inline
def onto_plane(v: Vec3, unit_normal: Vec3) -> Vec3:
    return v - unit_normal * dot(v, unit_normal)


@inline
def clamped(point: Vec3, box: Box) -> Vec3:
    return minimum(maximum(point, box.low), box.high)


@inline
def middle(box: Box) -> Vec3:
    return (box.low + box.high) * 0.5


@inline
def shifted(box: Box, offset: Vec3) -> Box:
    return Box(box.low + offset, box.high + offset)


@inline
def grown(box: Box, margin: float) -> Box:
    by = Vec3(margin, margin, margin)
    return Box(box.low - by, box.high + by)


@inline
def swept(box: Box, motion: Vec3) -> Box:
    return Box(box.low + minimum(motion, ZERO), box.high + maximum(motion, ZERO))


@inline
def union(a: Box, b: Box) -> Box:
    return Box(minimum(a.low, b.low), maximum(a.high, b.high))


@inline
def intersection(a: Box, b: Box) -> Box:
    return Box(maximum(a.low, b.low), minimum(a.high, b.high))


@inline
def gaps(a: Box, b: Box) -> Vec3:
    """The distance between two boxes on each axis: negative where they overlap."""
    return maximum(a.low - b.high, b.low - a.high)


@inline
def not_above(a: Vec3, b: Vec3) -> bool:
    # `&` in place of `and`: one branch predicts better than three.
    return (a.x <= b.x) & (a.y <= b.y) & (a.z <= b.z)


@inline
def touches(a: Box, b: Box) -> bool:
    return not_above(a.low, b.high) & not_above(b.low, a.high)


@inline
def encloses(outer: Box, inner: Box) -> bool:
    return not_above(outer.low, inner.low) & not_above(inner.high, outer.high)


@inline
def triangle_bounds(t: Triangle3) -> Box:
    return Box(minimum(minimum(t.a, t.b), t.c), maximum(maximum(t.a, t.b), t.c))


@inline
def triangle_shifted(t: Triangle3, offset: Vec3) -> Triangle3:
    return Triangle3(t.a + offset, t.b + offset, t.c + offset)


@inline
def face_normal(t: Triangle3) -> Vec3:
    """Perpendicular to the triangle, and as long as twice its area."""
    return cross(t.b - t.a, t.c - t.b)


@inline
def edge(t: Triangle3, index: int) -> Vec3:
    return t.b - t.a if index == 0 else t.c - t.b if index == 1 else t.a - t.c


@inline
def projection(t: Triangle3, axis: Vec3) -> Interval:
    """The triangle's projection on an axis."""
    a, b, c = dot(axis, t.a), dot(axis, t.b), dot(axis, t.c)
    return Interval(min(a, b, c), max(a, b, c))
