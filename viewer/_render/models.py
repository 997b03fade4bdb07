"""Models of whatever is not a block: solids, colliders, vehicles and the creatures that stand in for walkers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from voxelcollide import AABB, ConvexShape, Vec3
from voxelcollide._support.forks import cached_property
from voxelcollide.viewer._render.arrays import Array, Box, Color, rgba

FIGURE_VERTEX = np.dtype(
    [
        ("position", "<f4", 3),
        ("normal", "<f4", 3),
        ("paint", "u1", 4),  # a color, and how far the instance's own color multiplies it
        ("swing", "<f4"),  # how far it moves forward in a full stride
        ("opacity", "<f4"),
    ]
)
INSTANCE = np.dtype(
    [
        ("offset", "<f4", 3),  # from the camera's anchor
        ("pose", "<f4", 3),  # the yaw in radians, the stride from -1 to 1, and the scale
        ("tint", "u1", 4),
    ]
)
UNTINTED = rgba("ffffff")
_NO_FLOW = Vec3(0, 0, 0)
_UNTURNED = np.eye(3)
_OWN = rgba("ffffffff")
_SHADED = rgba("c8bcbcff")
_DARK = rgba("20202800")
_PALE = rgba("f8f8f800")
_SKIN = rgba("e0ac8400")
_HAIR = rgba("54381f00")
_TROUSERS = rgba("39406b00")

# Boxes in sixteenths of a body's width and height, facing +Z. Those in the second list of each are mirrored too.
# Each has a paint and a swing, which is greatest at its bottom.
_Part = tuple[Box, Color, float]
_Figure = tuple[list[_Part], list[_Part]]
_QUADRUPED: _Figure = (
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
_BIPED: _Figure = (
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
_HORSE: _Figure = (
    [
        ((-3, 7.5, -8, 3, 13.5, 7), _OWN, 0),
        ((-3.2, 11, -3, 3.2, 14.2, 2.5), _DARK, 0),
        ((-1.3, 11, 5, 1.3, 19, 8.5), _OWN, 0),
        ((-1.6, 16, 7, 1.6, 19.2, 13), _SHADED, 0),
        ((-0.5, 13.5, 4, 0.5, 19.8, 7), _HAIR, 0),
        ((-0.8, 5, -9.5, 0.8, 13, -8), _HAIR, 0),
    ],
    [
        ((0.9, 0, -7.6, 2.8, 7.5, -5.4), _SHADED, 4),
        ((0.9, 0, 4.4, 2.8, 7.5, 6.6), _SHADED, -4),
        ((0.6, 19, 7, 1.4, 20.8, 7.8), _OWN, 0),
        ((1.6, 17.6, 9, 1.7, 18.4, 10), _DARK, 0),
    ],
)
# These are in sixteenths of a block. A boat's floor is above the water.
_KINDS: dict[str | None, _Figure] = {
    "minecart": (
        [
            ((-5, 2, -8, 5, 4, 8), _SHADED, 0),
            ((-6.5, 2, 8, 6.5, 11, 9.5), _OWN, 0),
            ((-6.5, 2, -9.5, 6.5, 11, -8), _OWN, 0),
            ((-5.6, 0, 3, 5.6, 3, 7), _DARK, 0),
            ((-5.6, 0, -7, 5.6, 3, -3), _DARK, 0),
        ],
        [((5, 2, -8, 6.5, 11, 8), _OWN, 0)],
    ),
    "boat": (
        [
            ((-7, 0, -11, 7, 6.5, 9), _SHADED, 0),
            ((-7, 1, -12.5, 7, 10, -11), _OWN, 0),
            ((-7, 1, 9, 7, 10, 12), _OWN, 0),
            ((-4, 3, 12, 4, 11, 15), _OWN, 0),
        ],
        [((7, 1, -12.5, 8.5, 10, 9), _OWN, 0), ((5, 10, 1, 15, 11, 2), _HAIR, 0), ((15, 7, 1, 19, 11, 2), _HAIR, 0)],
    ),
    "arrow": ([((-0.3, -0.3, -11, 0.3, 0.3, 1), _OWN, 0)], [((0.3, -0.15, -11, 1.2, 0.15, -8), _PALE, 0)]),
}


@dataclass(frozen=True, eq=False)
class Model:
    """Three vertices for each triangle.

    Attributes:
        has_grid: It is drawn with a grid of 1 x 1 blocks, which makes slopes easier to judge.
        by_slope: Floors, slopes and whatever is too steep for a player each have a color of their own.
        flow: How fast the grid moves over it, in blocks a second.
        is_painted: It has colors of its own, which an entity's default color must not tint.
    """

    vertices: Array
    has_grid: bool = False
    by_slope: bool = False
    flow: Vec3 = _NO_FLOW
    is_painted: bool = False

    @cached_property
    def radius(self) -> float:
        return float(np.linalg.norm(self.vertices["position"], axis=1).max(initial=0))

    @cached_property
    def is_opaque(self) -> bool:
        return bool((self.vertices["opacity"] == 1).all())


class Batch(NamedTuple):
    """A model, an array of INSTANCE for the places where it is drawn, and a matrix that turns it in all of them."""

    model: Model
    instances: Array
    rotation: Array = _UNTURNED


def see_through(batches: Iterable[Batch], eye: Vec3) -> list[Batch]:
    """The instances that have anything to blend, farthest first. `eye` is relative to the camera's anchor."""
    found = []
    for batch in batches:
        instances = batch.instances[batch.instances["tint"][:, 3] < 255] if batch.model.is_opaque else batch.instances
        if len(instances):
            distances = np.linalg.norm(instances["offset"] - eye, axis=1)
            found.append((distances.mean(), batch._replace(instances=instances[np.argsort(-distances)])))
    return [batch for _, batch in sorted(found, key=lambda pair: -pair[0])]


def solid_model(triangles: Array, *, by_slope: bool, flow: Vec3) -> Model:
    return Model(_vertices(triangles), has_grid=True, by_slope=by_slope, flow=flow)


@lru_cache(maxsize=1024)
def shape_model(shape: ConvexShape) -> Model:
    return Model(_vertices(shape.to_triangles()))


def own_model(triangles: Array, colors: Array | None) -> Model:
    """A game's own, with a color for each triangle or none. Equal ones are one object, and so one draw call."""
    vertices = _vertices(triangles)
    if colors is not None:
        vertices["paint"][:, :3] = np.repeat(colors[:, :3], 3, axis=0)
        vertices["opacity"] = np.repeat(colors[:, 3], 3) / 255
    return _shared(vertices.tobytes(), colors is not None)


@lru_cache(maxsize=256)
def _shared(vertices: bytes, is_painted: bool) -> Model:
    return Model(np.frombuffer(vertices, FIGURE_VERTEX), is_painted=is_painted)


@lru_cache(maxsize=1024)
def creature(width: float, height: float, *, is_horse: bool = False) -> Model:
    """A figure that fills a body: on two legs if it is tall, or else on four."""
    return _assembled(_HORSE if is_horse else _BIPED if height > 1.8 * width else _QUADRUPED, width, height)


@cache
def model_of_kind(kind: str | None) -> Model | None:
    """For a kind that is no creature, and does not look like its box."""
    return _assembled(_KINDS[kind], 1, 1) if kind in _KINDS else None


def _assembled(figure: _Figure, width: float, height: float) -> Model:
    single, paired = figure
    mirrored: Iterable[_Part] = (((-b[3], b[1], b[2], -b[0], b[4], b[5]), paint, -swing) for b, paint, swing in paired)
    parts = []
    for box, paint, swing in [*single, *paired, *mirrored]:
        triangles = AABB(box[:3], box[3:]).to_triangles()
        vertices = _vertices(triangles * (width, height, width) / 16)
        vertices["paint"] = paint
        vertices["swing"] = (triangles[..., 1].ravel() < box[4]) * swing * width / 16
        parts.append(vertices)
    return Model(np.concatenate(parts))


def _vertices(triangles: Array) -> Array:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    vertices = np.zeros((len(triangles), 3), FIGURE_VERTEX)
    vertices["position"] = triangles
    vertices["paint"] = _OWN
    vertices["opacity"] = 1
    vertices["normal"] = (normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300))[:, None]
    return vertices.ravel()
