"""Lines in the world. Core OpenGL draws none wider than a pixel, so each becomes a ribbon that faces the camera."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import Vec3
from voxelcollide.viewer._render.arrays import Array, Color
from voxelcollide.viewer._render.camera import Camera

LINE_VERTEX = np.dtype([("position", "<f4", 3), ("color", "u1", 4)])

_CORNERS = list(itertools.product((0, 1), repeat=3))
_EDGES = np.array([pair for pair in itertools.combinations(_CORNERS, 2) if np.abs(np.subtract(*pair)).sum() == 1])
_HALF_WIDTH = 1 / 720  # of half the picture's height, for each unit of `Lines.width`
# Ribbons are pulled toward the eye along its rays: they look the same, but do not z-fight with the faces below.
_PULL = 0.985
_PATH_LIFT = (0, 0.05, 0)
_PATH_POST = (0, 0.2, 0)


class Lines(NamedTuple):
    ends: Array  # (N, 2, 3), in world coordinates
    color: Color
    width: float = 2.0


def box_edges(boxes: ArrayLike) -> Array:
    """The edges of boxes that are given as two corners each."""
    corners = np.asarray(boxes, np.float64).reshape(-1, 2, 3)
    edges: Array = corners[:, _EDGES, np.arange(3)].reshape(-1, 2, 3)
    return edges


def arrow(start: Vec3, motion: Vec3) -> Array:
    tip = start + motion
    across = motion.cross((0, 1, 0) if abs(motion.y) < 0.9 * motion.length() else (1, 0, 0)).normalized() * 0.07
    back = motion.normalized() * -0.16
    above = motion.normalized().cross(across)
    return np.array([(start, tip), *((tip, tip + back + barb) for barb in (across, -across, above, -above))])


def path_edges(points: Array) -> Array:
    """A line through (N, 3) points, just above the ground, with a post at each."""
    lifted = points + _PATH_LIFT
    return np.concatenate(
        [np.stack([lifted[:-1], lifted[1:]], axis=1), np.stack([lifted, lifted + _PATH_POST], axis=1)]
    )


def ribbons(groups: list[Lines], camera: Camera) -> Array:
    """Six of LINE_VERTEX for each line, relative to the camera's anchor."""
    if not groups:
        return np.zeros(0, LINE_VERTEX)
    counts = [len(group.ends) for group in groups]
    ends = (np.concatenate([group.ends for group in groups]) - camera.eye) * _PULL
    across = np.cross(ends[:, 0], ends[:, 1])
    widths = np.repeat([group.width for group in groups], counts) * _HALF_WIDTH * camera.slopes[1]
    across *= (widths / np.maximum(np.linalg.norm(across, axis=1), 1e-12))[:, None]
    sideways = across[:, None] * (ends @ camera.axes[2])[..., None]
    corners = np.concatenate([ends - sideways, ends + sideways], axis=1)
    vertices = np.empty((len(ends), 6), LINE_VERTEX)
    vertices["position"] = corners[:, [0, 1, 3, 0, 3, 2]] + (camera.eye - camera.anchor.tolist())
    vertices["color"] = np.repeat([group.color for group in groups], counts, axis=0)[:, None]
    return vertices.ravel()
