"""Where the picture is taken from."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from voxelcollide import Vec3
from voxelcollide._support.forks import cached_property
from voxelcollide.viewer._render.arrays import Array
from voxelcollide.world import look_direction

NEAR = 0.05


@dataclass(frozen=True, kw_only=True)
class Camera:
    """Angles are in degrees; `fov` is the vertical one. Nothing further than `reach` is seen."""

    eye: Vec3
    yaw: float = 0.0
    pitch: float = 0.0
    fov: float = 70.0
    aspect: float = 16 / 9
    reach: float = 128.0

    @cached_property
    def anchor(self) -> Array:
        """A cell corner near the eye. GL works in float32, so far worlds would shake unless drawn relative to it."""
        corner: Array = np.floor(self.eye)
        return corner

    @cached_property
    def axes(self) -> Array:
        """The rows are the unit vectors to the right, upward and ahead."""
        right, ahead = look_direction(self.yaw + 90, 0), look_direction(self.yaw, self.pitch)
        return np.array([right, right.cross(ahead), ahead])

    @cached_property
    def slopes(self) -> tuple[float, float]:
        """Half the width and half the height of the picture, one block ahead."""
        slope = math.tan(math.radians(self.fov) / 2)
        return slope * self.aspect, slope

    def matrix(self) -> Array:
        """From coordinates relative to `anchor` to GL's clip space."""
        right, up, ahead = self.axes
        stretch = (self.reach + NEAR) / (self.reach - NEAR)
        rows = np.array([right / self.slopes[0], up / self.slopes[1], ahead * stretch, ahead])
        shift = rows @ (self.anchor - self.eye) - (0, 0, NEAR * (1 + stretch), 0)
        return np.column_stack([rows, shift])

    def sees(self, centers: Array, half_extents: Array) -> Array:
        """Which boxes may be in the picture. A few just outside its corners pass too."""
        right, up, ahead = self.axes
        across, upward = ahead * self.slopes[0], ahead * self.slopes[1]
        inward = np.array([across + right, across - right, upward + up, upward - up, ahead]).T
        offsets = centers - self.eye
        gaps = np.maximum(np.abs(offsets) - half_extents, 0)
        is_within = (offsets @ inward + half_extents @ np.abs(inward) >= 0).all(axis=1)
        seen: Array = is_within & (np.einsum("ij,ij->i", gaps, gaps) <= self.reach**2)
        return seen
