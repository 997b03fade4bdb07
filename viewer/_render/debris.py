"""Crumbs that fly from a broken block or a burst ball."""

from __future__ import annotations

import numpy as np

from voxelcollide import AABB, Vec3
from voxelcollide.viewer._render.arrays import Array, Color
from voxelcollide.viewer._render.interpolation import Batch
from voxelcollide.viewer._render.models import INSTANCE, shape_model
from voxelcollide.world import Body, World

_SIZE, _COUNT, _GRAVITY = 0.11, 14, 0.04
_BODY = Body(width=_SIZE, height=_SIZE, step_height=0, snap_down=0)
_CUBE = AABB((-_SIZE / 2, 0, -_SIZE / 2), (_SIZE / 2, _SIZE, _SIZE / 2))
_FADING_TICKS = 5
_CRUMB = np.dtype(
    [("position", np.float64, 3), ("motion", np.float64, 3), ("ticks_left", np.int64), ("tint", np.uint8, 4)]
)


class Debris:
    def __init__(self, world: World) -> None:
        self._world, self._crumbs = world, np.zeros(0, _CRUMB)
        self._chance = np.random.default_rng(0)

    def burst(self, center: Vec3, color: Color, spread: float = 0.35) -> None:
        crumbs, outward = np.zeros(_COUNT, _CRUMB), self._chance.uniform(-1, 1, (_COUNT, 3))
        crumbs["position"], crumbs["motion"] = outward * spread + center, outward * 0.09 + (0, 0.12, 0)
        crumbs["ticks_left"] = self._chance.integers(8, 18, _COUNT)
        crumbs["tint"] = 255
        crumbs["tint"][:, :3] = self._chance.uniform(0.75, 1, (_COUNT, 1)) * color[:3]
        self._crumbs = np.concatenate([self._crumbs, crumbs])

    def tick(self) -> None:
        if len(self._crumbs):
            crumbs = self._crumbs = self._crumbs[self._crumbs["ticks_left"] > 0]
            moves = self._world.move_many(_BODY, crumbs["position"], crumbs["motion"] * 0.92 - (0, _GRAVITY, 0))
            crumbs["position"], crumbs["motion"] = moves.position, moves.motion
            crumbs["ticks_left"] -= 1

    def batches(self, anchor: Array, share: float) -> list[Batch]:
        crumbs = self._crumbs
        if not len(crumbs):
            return []
        instances = np.zeros(len(crumbs), INSTANCE)
        instances["offset"] = crumbs["position"] - crumbs["motion"] * (1 - share) - anchor
        instances["pose"][:, 2] = np.minimum((crumbs["ticks_left"] + 1 - share) / _FADING_TICKS, 1)
        instances["tint"] = crumbs["tint"]
        return [Batch(shape_model(_CUBE), instances)]
