"""Particles that fly from a broken block or a burst ball."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import AABB, Vec3
from voxelcollide._support.checks import MAX_CELL
from voxelcollide.viewer._render.arrays import Array, Color
from voxelcollide.viewer._render.models import INSTANCE, Batch, shape_model
from voxelcollide.world import Body, World

_SIZE = 0.11
_COUNT = 14
_GRAVITY = 0.04
_DRAG = 0.92
_BODY = Body(width=_SIZE, height=_SIZE, step_height=0, snap_down=0)
_CUBE = AABB((-_SIZE / 2, 0, -_SIZE / 2), (_SIZE / 2, _SIZE, _SIZE / 2))
_FADING_TICKS = 5
_PARTICLE = np.dtype(
    [
        ("position", np.float64, 3),
        ("velocity", np.float64, 3),
        ("drift", np.float64, 3),  # the velocity of the ship that it came from
        ("ticks_left", np.float64),
        ("tint", np.uint8, 4),
    ]
)


class Debris:
    """Its speeds and times are in ticks of 1/20 s. The game's own ticks last `tick_length` of those."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._particles = np.zeros(0, _PARTICLE)
        self._tick_length = 1.0
        self._rng = np.random.default_rng(0)

    def burst(self, center: Vec3, color: Color, spread: float = 0.35, drift: ArrayLike = 0) -> None:
        particles = np.zeros(_COUNT, _PARTICLE)
        outward = self._rng.uniform(-1, 1, (_COUNT, 3))
        particles["position"] = outward * spread + center
        particles["velocity"] = outward * 0.09 + (0, 0.12, 0)
        particles["drift"] = drift
        particles["ticks_left"] = self._rng.integers(8, 18, _COUNT)
        particles["tint"] = 255
        particles["tint"][:, :3] = self._rng.uniform(0.75, 1, (_COUNT, 1)) * color[:3]
        self._particles = np.concatenate([self._particles, particles])

    def tick(self, tick_length: float) -> None:
        self._tick_length = tick_length
        if len(self._particles):
            particles = self._particles = self._particles[self._particles["ticks_left"] > 0]
            velocities = particles["velocity"] * _DRAG**tick_length - (0, _GRAVITY * tick_length, 0)
            starts = particles["position"] + particles["drift"] * tick_length
            moves = self._world.move_many(_BODY, starts.clip(-MAX_CELL, MAX_CELL), velocities * tick_length)
            particles["position"] = moves.position
            particles["velocity"] = moves.motion / tick_length
            particles["ticks_left"] -= tick_length

    def batches(self, anchor: Array, tick_fraction: float) -> list[Batch]:
        particles = self._particles
        if not len(particles):
            return []
        early = (1 - tick_fraction) * self._tick_length
        instances = np.zeros(len(particles), INSTANCE)
        instances["offset"] = particles["position"] - (particles["velocity"] + particles["drift"]) * early - anchor
        instances["pose"][:, 2] = np.clip((particles["ticks_left"] + early) / _FADING_TICKS, 0, 1)
        instances["tint"] = particles["tint"]
        return [Batch(shape_model(_CUBE), instances)]
