"""What questions about shapes report.

A result wraps the values that its kernel returned. Making a frozen dataclass would take as long as the query did.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from voxelcollide.kernels.core.vector import Vec3


class _ShapeResult:
    """A number and two vectors. It is immutable, and compares, hashes and pickles by value."""

    __slots__ = ("_values",)

    _FIELDS: ClassVar[tuple[str, str, str]]

    def __init__(self, values: tuple[float, Vec3, Vec3]) -> None:
        self._values = values

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._values == other._values

    def __hash__(self) -> int:
        return hash(self._values)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)}' for name in self._FIELDS)})"


class ClosestPoints(_ShapeResult):
    """The nearest point of each of two shapes. It unpacks as `point_a, point_b`."""

    __slots__ = ()
    _FIELDS = "distance", "point_a", "point_b"

    @property
    def distance(self) -> float:
        """Between the two points; 0 if the shapes meet."""
        return self._values[0]

    @property
    def point_a(self) -> Vec3:
        """The point of the first shape."""
        return self._values[1]

    @property
    def point_b(self) -> Vec3:
        """The point of the second shape."""
        return self._values[2]

    def __iter__(self) -> Iterator[Vec3]:
        return iter((self.point_a, self.point_b))


class _ContactResult(_ShapeResult):
    __slots__ = ()

    @property
    def normal(self) -> Vec3:
        """The contact's unit normal. It points out of `b`, or out of the surface that a ray meets."""
        return self._values[1]

    @property
    def point(self) -> Vec3:
        """Where the contact is."""
        return self._values[2]


class Penetration(_ContactResult):
    """Moving `a` by `normal * depth` leaves it touching `b`. `point` is halfway between their deepest points."""

    __slots__ = ()
    _FIELDS = "depth", "normal", "point"

    @property
    def depth(self) -> float:
        """The length of the shortest move that separates the shapes; 0 if they only touch."""
        return self._values[0]


class CastHit(_ContactResult):
    """After `fraction` of its motion, `a` touches `b` at `point`. `normal` points from `b` toward `a`."""

    __slots__ = ()
    _FIELDS = "fraction", "normal", "point"

    @property
    def fraction(self) -> float:
        """The share of the motion before the contact, from 0 to 1."""
        return self._values[0]


class RayHit(_ContactResult):
    """Where a ray meets a surface, and the surface's normal there."""

    __slots__ = ()
    _FIELDS = "distance", "normal", "point"

    @property
    def distance(self) -> float:
        """From the ray's origin, in blocks."""
        return self._values[0]
