"""Particles that fly from a broken block or a burst ball."""

from __future__ import annotations

import numpy as np

from voxelcollide import AABB, Vec3
from voxelcollide.viewer._render.arrays import Array, Color
from voxelcollide.viewer._render.interpolation import Batch
from voxelcollide.viewer._render.models import INSTANCE, shape_model
from voxelcollide.world import Body, World

_SIZE = 0.11
_COUNT = 14
_GRAVITY = 0.04
_BODY = Body(width=_SIZE, height=_SIZE, step_height=0, snap_down=0)
_CUBE = AABB((-_SIZE / 2, 0, -_SIZE / 2), (_SIZE / 2, _SIZE, _SIZE / 2))
_FADING_TICKS = 5
_PARTICLE = np.dtype(
    [("position", np.float64, 3), ("motion", np.float64, 3), ("ticks_left", np.int64), ("tint", np.uint8, 4)]
)


class Debris:
    def __init__(self, world: World) -> None:
        self._world = world
        self._particles = np.zeros(0, _PARTICLE)
        self._rng = np.random.default_rng(0)

    def burst(self, center: Vec3, color: Color, spread: float = 0.35) -> None:
        particles = np.zeros(_COUNT, _PARTICLE)
        outward = self._rng.uniform(-1, 1, (_COUNT, 3))
        particles["position"] = outward * spread + center
        particles["motion"] = outward * 0.09 + (0, 0.12, 0)
        particles["ticks_left"] = self._rng.integers(8, 18, _COUNT)
        particles["tint"] = 255
        particles["tint"][:, :3] = self._rng.uniform(0.75, 1, (_COUNT, 1)) * color[:3]
        self._particles = np.concatenate([self._particles, particles])

    def tick(self) -> None:
        if len(self._particles):
            particles = self._particles = self._particles[self._particles["ticks_left"] > 0]
            moves = self._world.move_many(_BODY, particles["position"], particles["motion"] * 0.92 - (0, _GRAVITY, 0))
            particles["position"] = moves.position
            particles["motion"] = moves.motion
            particles["ticks_left"] -= 1

    def batches(self, anchor: Array, tick_fraction: float) -> list[Batch]:
        particles = self._particles
        if not len(particles):
            return []
        instances = np.zeros(len(particles), INSTANCE)
        instances["offset"] = particles["position"] - particles["motion"] * (1 - tick_fraction) - anchor
        instances["pose"][:, 2] = np.minimum((particles["ticks_left"] + 1 - tick_fraction) / _FADING_TICKS, 1)
        instances["tint"] = particles["tint"]
        return [Batch(shape_model(_CUBE), instances)]
