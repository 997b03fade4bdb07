"""Convex shapes."""

from __future__ import annotations

from voxelcollide import _checks
from voxelcollide._checks import VectorLike
from voxelcollide.kernels.vector import Vec3, not_above


class AABB:
    """An axis-aligned box, from its lowest corner to its highest."""

    __module__ = "voxelcollide"
    __slots__ = ("_max", "_min")

    def __init__(self, min: VectorLike, max: VectorLike) -> None:
        self._min, self._max = _checks.point(min, "min"), _checks.point(max, "max")
        if not not_above(self._min, self._max):
            raise ValueError(f"min {tuple(self._min)} must not exceed max {tuple(self._max)} on any axis")

    @property
    def min(self) -> Vec3:
        return self._min

    @property
    def max(self) -> Vec3:
        return self._max
