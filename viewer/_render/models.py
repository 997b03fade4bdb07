"""Models of whatever is not a block: solids, colliders and the creatures that stand in for walkers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from voxelcollide import AABB, ConvexShape
from voxelcollide.viewer._render.arrays import Array, Box, Color, rgba
from voxelcollide.world import MINECRAFT

FIGURE_VERTEX = np.dtype(
    [
        ("position", "<f4", 3),
        ("normal", "<f4", 3),
        ("paint", "u1", 4),  # a color, and how far the instance's own color multiplies it
        ("swing", "<f4"),  # how far it moves forward in a full stride
    ]
)
INSTANCE = np.dtype(
    [
        ("offset", "<f4", 3),  # from the camera's anchor
        ("pose", "<f4", 3),  # the yaw in radians, the stride from -1 to 1, and the scale
        ("tint", "u1", 4),
    ]
)
_OWN, _SHADED, _DARK, _PALE = rgba("ffffffff"), rgba("c8bcbcff"), rgba("20202800"), rgba("f8f8f800")
_FLOOR, _SLOPE, _WALL = rgba("9cc48400"), rgba("e0c88400"), rgba("a4aabb00")
_SKIN, _HAIR, _TROUSERS = rgba("e0ac8400"), rgba("54381f00"), rgba("39406b00")

# Boxes in sixteenths of a body's width and height, facing +Z. Those in the second list of each are mirrored too.
# Each has a paint and a swing, which is greatest at its bottom.
_Part = tuple[Box, Color, float]
_QUADRUPED: tuple[list[_Part], list[_Part]] = (
    [
        ((-5.5, 4.5, -8, 5.5, 13, 4), _OWN, 0),
        ((-4.5, 7.5, 2, 4.5, 15, 9), _OWN, 0),
        ((-2, 8.3, 9, 2, 11, 10), _SHADED, 0),
    ],
    [
        ((1.5, 0, -7.5, 5, 4.5, -4), _SHADED, 3),
        ((1.5, 0, 0, 5, 4.5, 3.5), _SHADED, -3),
        ((2.5, 15, 4, 4.3, 16.5, 5.2), _SHADED, 0),
        ((2.9, 11.5, 9, 4, 13, 9.15), _DARK, 0),
        ((1.8, 11.5, 9, 2.9, 13, 9.15), _PALE, 0),
    ],
)
_BIPED: tuple[list[_Part], list[_Part]] = (
    [
        ((-6, 6, -3, 6, 12, 3), _OWN, 0),
        ((-5.5, 12, -5.5, 5.5, 15.2, 5.5), _SKIN, 0),
        ((-5.8, 15.2, -5.8, 5.8, 16, 5.8), _HAIR, 0),
        ((-5.8, 13, -5.8, 5.8, 15.2, -1), _HAIR, 0),
    ],
    [
        ((0.2, 0, -2.8, 5.8, 6, 2.8), _TROUSERS, 10),
        ((6, 6.3, -2.4, 10, 11.9, 2.4), _SHADED, -8),
        ((1.4, 13.7, 5.5, 2.8, 14.3, 5.7), _DARK, 0),
        ((2.8, 13.7, 5.5, 4.2, 14.3, 5.7), _PALE, 0),
    ],
)


@dataclass(frozen=True, eq=False)
class Model:
    """Three vertices for each triangle. A `ruled` model is drawn with a grid of one block, to judge slopes by."""

    vertices: Array
    ruled: bool = False

    @cached_property
    def radius(self) -> float:
        return float(np.linalg.norm(self.vertices["position"], axis=1).max(initial=0))


def solid_model(triangles: Array, *, by_slope: bool) -> Model:
    """With `by_slope`, floors, slopes and whatever is too steep for a player each have a color of their own."""
    vertices = _vertices(triangles)
    if by_slope:
        slopes = np.degrees(np.arccos(np.minimum(np.abs(vertices["normal"][:, 1:2]), 1)))
        gentle = np.array(_FLOOR) + np.subtract(_SLOPE, _FLOOR) * slopes / MINECRAFT.max_slope
        vertices["paint"] = np.where(slopes <= MINECRAFT.max_slope, gentle, _WALL)
    return Model(vertices, ruled=True)


@lru_cache(maxsize=1024)
def shape_model(shape: ConvexShape) -> Model:
    return Model(_vertices(shape.to_triangles()))


@lru_cache(maxsize=1024)
def creature(width: float, height: float) -> Model:
    """A figure that fills a body: on two legs if it is tall, or else on four."""
    single, paired = _BIPED if height > 1.8 * width else _QUADRUPED
    mirrored: Iterable[_Part] = (((-b[3], b[1], b[2], -b[0], b[4], b[5]), paint, -swing) for b, paint, swing in paired)
    parts = []
    for box, paint, swing in [*single, *paired, *mirrored]:
        triangles = AABB(box[:3], box[3:]).to_triangles()
        vertices = _vertices(triangles * (width, height, width) / 16)
        vertices["paint"], vertices["swing"] = paint, (triangles[..., 1].ravel() < box[4]) * swing * width / 16
        parts.append(vertices)
    return Model(np.concatenate(parts))


def _vertices(triangles: Array) -> Array:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    vertices = np.zeros((len(triangles), 3), FIGURE_VERTEX)
    vertices["position"], vertices["paint"] = triangles, _OWN
    vertices["normal"] = (normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300))[:, None]
    return vertices.ravel()
