"""Where a solid is drawn."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import Vec3
from voxelcollide.viewer._render.arrays import Array


class DrawnPose(NamedTuple):
    """Its own point `q` lies at `position + rotation @ q`."""

    position: Vec3
    rotation: Array

    def to_world(self, points: ArrayLike) -> Array:
        placed: Array = np.asarray(points) if self is LAND else np.asarray(points) @ self.rotation.T + self.position
        return placed

    def to_local(self, point: ArrayLike) -> Vec3:
        return Vec3(*(np.subtract(point, self.position) @ self.rotation).tolist())

    def around(self, boxes: Array) -> Array:
        """Upright boxes in the world that hold its own. Each is two corners."""
        centers = self.to_world(boxes.mean(axis=1))
        reaches = (boxes[:, 1] - boxes[:, 0]) / 2 @ np.abs(self.rotation.T)
        return np.stack([centers - reaches, centers + reaches], axis=1)


LAND = DrawnPose(Vec3(0, 0, 0), np.eye(3))  # of the world's own blocks
