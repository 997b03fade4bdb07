"""Closed surfaces of triangles, counterclockwise from outside. Neighbors share their vertices bit for bit."""

from __future__ import annotations

import itertools
import math

import numpy as np

from voxelcollide._support.checks import Floats
from voxelcollide.kernels.core.rotation import Basis
from voxelcollide.kernels.core.vector import Vec3

CORNER_SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))

_QUADS = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_BOX_FACES = _QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(12, 3)


def hexahedron(corners: Floats) -> Floats:
    """A box or a frustum, from its corners in the order of CORNER_SIGNS."""
    return corners.take(_BOX_FACES, axis=0)


def lathe(bottom: Vec3, rings: list[tuple[Vec3, float]], top: Vec3, basis: Basis, resolution: int) -> Floats:
    """The surface from one pole to the other over rings, each a center and a radius, in the order of the frame's Y."""
    angles = np.arange(resolution) * (2.0 * math.pi / resolution)
    circle = np.outer(np.cos(angles), basis.z) + np.outer(np.sin(angles), basis.x)
    here = np.array([circle * radius + center for center, radius in [(bottom, 0.0), *rings, (top, 0.0)]])
    beside = np.roll(here, -1, axis=1)
    # Each band is two triangles a segment, less those that a pole would flatten.
    lower = np.stack([here[1:-1], beside[1:-1], beside[2:]], axis=2)
    upper = np.stack([here[:-2], beside[1:-1], here[1:-1]], axis=2)
    return np.concatenate([lower, upper]).reshape(-1, 3, 3)


def capsule(a: Vec3, b: Vec3, radius: float, basis: Basis, resolution: int) -> Floats:
    steps = math.ceil(resolution / 4)
    latitudes = [step * math.pi / (2 * steps) for step in range(steps)]
    cap = [(basis.y * (radius * math.sin(angle)), radius * math.cos(angle)) for angle in latitudes]
    lower = [(a - rise, width) for rise, width in reversed(cap)]
    upper = [(b + rise, width) for rise, width in (cap[1:] if a == b else cap)]
    return lathe(a - basis.y * radius, lower + upper, b + basis.y * radius, basis, resolution)
