"""What all built-in convex shapes share, and the axis-aligned box that bounds each of them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from voxelcollide._shapes import surfaces
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, VectorLike
from voxelcollide.kernels.core.rotation import IDENTITY, Basis
from voxelcollide.kernels.core.vector import Box, Vec3, middle, normalized, not_above
from voxelcollide.kernels.geometry.convex.shape import ALIGNED, Convex, set_fields
from voxelcollide.kernels.runtime import Table, inline, native

MAX_RESOLUTION = 1024  # a sphere then has a million triangles


def new_record(
    kind: int,
    bounds: Box,
    center: Vec3,
    half: Vec3,
    radius: float = 0.0,
    basis: Basis = IDENTITY,
    points: Floats | None = None,
) -> Convex:
    record = Convex()
    set_fields(record, kind, bounds, center, half, radius, basis)
    if points is not None:
        record.points = Table(Vec3, points)
    return record


def bounds_from_support(support: Callable[[Vec3], Vec3]) -> Box:
    x, y, z = IDENTITY
    return Box(Vec3(support(-x).x, support(-y).y, support(-z).z), Vec3(support(x).x, support(y).y, support(z).z))


class ConvexShape:
    """The base of the built-in shapes. They are immutable, and compare, hash and pickle by value.

    A shape of your own needs no base class, only a `support_map` method.
    """

    __slots__ = ("__weakref__", "_hash", "_record")

    _ARGUMENTS: ClassVar[tuple[str, ...]] = ()  # the constructor's parameters, each of which is also a property
    _POSITIONS: ClassVar[int] = 0  # how many of the first of them are points

    _record: Convex | None  # None until a query needs it

    def __init__(self) -> None:
        raise TypeError("ConvexShape is only a base class: make an AABB, a Sphere or another shape")

    def __init_subclass__(cls) -> None:
        # Queries on built-in shapes never call support_map, so they would ignore an override in silence.
        if cls.support_map is not ConvexShape.support_map:
            raise TypeError(f"{cls.__name__} has its own support_map, so it must not derive from a built-in shape")

    def support_map(self, direction: VectorLike) -> Vec3:
        """A point of the shape that is farthest along `direction`, which may have any length, zero included."""
        return self._support(normalized(checks.vector(direction, "direction")))

    @property
    def bounds(self) -> AABB:
        """The smallest axis-aligned box around the shape."""
        return unchecked_aabb(self._box())

    def translated(self, offset: VectorLike) -> Self:
        """The same shape, moved by `offset`."""
        by = checks.vector(offset, "offset")
        make: Callable[..., Self] = type(self)
        try:
            return make(*self._moved_values(by))
        except ValueError as error:
            raise ValueError(f"offset {tuple(by)} moves the shape out of range: {error}") from None

    def to_triangles(self, resolution: int = 16) -> Floats:
        """The surface as (N, 3, 3) triangles: closed, counterclockwise from outside, with every vertex on the shape.

        A circle has `resolution` edges. A flat shape has both sides, and a segment is one triangle of no area.
        """
        return self._triangles(checks.integer(resolution, "resolution", 3, MAX_RESOLUTION))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ConvexShape):
            return NotImplemented
        return type(other) is type(self) and self._values() == other._values()

    def __hash__(self) -> int:
        if not hasattr(self, "_hash"):
            self._hash: int = hash((type(self).__name__, self._values()))
        return self._hash

    def __repr__(self) -> str:
        values = [tuple(value) if isinstance(value, Vec3) else value for value in self._values()]
        listed = ", ".join(f"{name}={value}" for name, value in zip(self._ARGUMENTS, values, strict=True))
        return f"{type(self).__name__}({listed})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._values()

    def _values(self) -> tuple[Any, ...]:
        """The constructor's arguments, in a form that hashes."""
        return tuple(getattr(self, name) for name in self._ARGUMENTS)

    def _moved_values(self, by: Vec3) -> tuple[Any, ...]:
        values = self._values()
        return *[point + by for point in values[: self._POSITIONS]], *values[self._POSITIONS :]

    def _box(self) -> Box:
        return bounds_from_support(self._support)

    def _support(self, direction: Vec3) -> Vec3:
        """`support_map` for a direction of length 1 or 0."""
        raise NotImplementedError

    def _new_record(self) -> Convex:
        self._record = record = self._make_record()
        return record

    def _make_record(self) -> Convex:
        raise NotImplementedError

    def _triangles(self, resolution: int) -> Floats:
        raise NotImplementedError


class AABB(ConvexShape):
    """An axis-aligned box, from its lowest corner to its highest."""

    __slots__ = ("_max", "_min")
    _ARGUMENTS = ("min", "max")
    _POSITIONS = 2

    _min: Vec3
    _max: Vec3

    def __init__(self, min: VectorLike, max: VectorLike) -> None:
        self._min, self._max = _corners(min, max)
        self._record = None

    @classmethod
    def from_cell(cls, point: VectorLike) -> Self:
        """The unit cube of a cell, or of the cell that holds a point."""
        low = Vec3(*(float(math.floor(part)) for part in checks.point(point, "point")))
        return cls(low, low + (1, 1, 1))

    @property
    def min(self) -> Vec3:
        """The corner with the least coordinates."""
        return self._min

    @property
    def max(self) -> Vec3:
        """The corner with the greatest coordinates."""
        return self._max

    @property
    def center(self) -> Vec3:
        """The point halfway between its corners."""
        return middle(self._box())

    @property
    def half_extents(self) -> Vec3:
        """Half its size along each axis."""
        return (self._max - self._min) * 0.5

    def _box(self) -> Box:
        return Box(self._min, self._max)

    def _support(self, direction: Vec3) -> Vec3:
        return Vec3(*[high if d >= 0.0 else low for d, low, high in zip(direction, *self._box(), strict=True)])

    def _make_record(self) -> Convex:
        return new_record(ALIGNED, self._box(), self.center, self.half_extents)

    def _triangles(self, resolution: int) -> Floats:
        return surfaces.hexahedron(np.where(surfaces.CORNER_SIGNS > 0, self._max, self._min))


@native
def _corners(low: VectorLike, high: VectorLike) -> tuple[Vec3, Vec3]:
    box = Box(checks.point(low, "min"), checks.point(high, "max"))
    if not not_above(box.low, box.high):
        raise _inside_out(box)
    return box.low, box.high


def _inside_out(box: Box) -> ValueError:
    return ValueError(f"min {tuple(box.low)} must not exceed max {tuple(box.high)} on any axis")


@inline
def record_of(shape: ConvexShape) -> Convex:
    """The shape as kernels see it."""
    record = shape._record
    if record is None:
        return shape._new_record()
    return record


@inline
def box_of(aabb: object, name: str) -> Box:
    """The corners of an argument that must be an AABB."""
    own = checks.instance(aabb, AABB, name)
    return Box(own._min, own._max)


def unchecked_aabb(box: Box) -> AABB:
    """An AABB without the range check: the bounds of an object at the limit of coordinates reach beyond it."""
    aabb = AABB.__new__(AABB)
    aabb._record = None
    aabb._min, aabb._max = box
    return aabb
