"""Textured quads in a cell's own coordinates, and the faces of boxes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from voxelcollide import Vec3
from voxelcollide.viewer._render.arrays import Box, Color

# A side is 2 * axis, plus 1 if it faces the negative way; so `side ^ 1` is its opposite.
SIDES = range(6)
TOP, BOTTOM = 2, 3
NORMALS = [Vec3(1, 0, 0), Vec3(-1, 0, 0), Vec3(0, 1, 0), Vec3(0, -1, 0), Vec3(0, 0, 1), Vec3(0, 0, -1)]
# The axes along which a tile runs, rightward and upward, on the faces across each axis.
TILE_AXES = ((2, 1), (0, 2), (0, 1))
_CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))


class Effect(IntEnum):
    """What the shader does beyond lighting."""

    NONE = 0
    WATER = 1
    GLOW = 2
    FOLIAGE = 3
    SWAY = 4


class Paint(NamedTuple):
    tile: str
    color: Color
    effect: Effect = Effect.NONE
    drift: tuple[float, float] = (0.0, 0.0)  # of the tile, rightward and upward, in blocks a second


class Quad(NamedTuple):
    """Corners run counterclockwise, seen from the front. A triangle repeats its last one."""

    corners: tuple[Vec3, ...]
    uvs: tuple[tuple[float, float], ...]
    normal: Vec3
    paint: Paint
    side: int | None = None  # for a face of a box
    cull_group: str = ""  # a neighbor in the same group hides it even if see-through, as glass does glass
    is_shifted: bool = False  # by its block's `offset_at`

    @property
    def on_border(self) -> bool:
        """Whether it lies within a side of its cell, where a neighbor can hide it."""
        if self.side is None or self.is_shifted or self.corners[0][self.side // 2] != 1 - self.side % 2:
            return False
        return all(0 <= value <= 1 for corner in self.corners for value in corner)

    def reversed(self) -> Quad:
        """Its back, which is lit like its front."""
        return self._replace(corners=self.corners[::-1], uvs=self.uvs[::-1])


def box_faces(boxes: Sequence[Box], paints: Sequence[Paint], cull_group: str = "") -> Iterator[Quad]:
    """The faces of boxes, with a paint for each side. Those that another of the boxes covers are left out."""
    for box in boxes:
        for side in SIDES:
            if not any(_covers(other, box, side) for other in boxes):
                yield face(box, side, paints[side], cull_group)


def face(box: Box, side: int, paint: Paint, cull_group: str = "") -> Quad:
    axis = side // 2
    u, v = TILE_AXES[axis]
    across, upward = _tile_span(box[u], box[u + 3]), _tile_span(box[v], box[v + 3])
    corners = []
    for i, j in _CORNERS:
        place = {axis: _level(box, side), u: box[u + 3 * i], v: box[v + 3 * j]}
        corners.append(Vec3(place[0], place[1], place[2]))
    quad = Quad(
        tuple(corners), tuple((across[i], upward[j]) for i, j in _CORNERS), NORMALS[side], paint, side, cull_group
    )
    is_counterclockwise = NORMALS[2 * u].cross(NORMALS[2 * v]) == NORMALS[side]
    return quad if is_counterclockwise else quad.reversed()


def both_sides(quad: Quad) -> list[Quad]:
    return [quad, quad.reversed()]


def crossed(paint: Paint) -> list[Quad]:
    """Two upright sheets on the diagonals, lit like the ground that they stand on."""
    near, far = 0.12, 0.88
    quads = []
    for depths in (near, far), (far, near):
        corners = tuple(Vec3((near, far)[i], j, depths[i]) for i, j in _CORNERS)
        quads += both_sides(Quad(corners, _CORNERS, NORMALS[TOP], paint))
    return quads


def triangle_faces(triangle: tuple[Vec3, Vec3, Vec3], paint: Paint) -> list[Quad]:
    a, b, c = triangle
    normal = (b - a).cross(c - a).normalized()
    if not any(normal):  # it has no area
        return []
    u, v = TILE_AXES[max(range(3), key=lambda axis: abs(normal[axis]))]
    uvs = tuple((min(max(p[u], 0), 1), min(max(p[v], 0), 1)) for p in (a, b, c, c))
    front = Quad((a, b, c, c), uvs, normal, paint)
    return [front, front.reversed()._replace(normal=-normal)]


def _level(box: Box, side: int) -> float:
    return box[side // 2 + (0 if side % 2 else 3)]


def _covers(other: Box, box: Box, side: int) -> bool:
    axis = side // 2
    level = _level(box, side)
    low, high = other[axis], other[axis + 3]
    lies_in_front = low < level <= high if side % 2 else low <= level < high
    return lies_in_front and all(other[a] <= box[a] and box[a + 3] <= other[a + 3] for a in TILE_AXES[axis])


def _tile_span(low: float, high: float) -> tuple[float, float]:
    """The part of a tile that a face shows. One that reaches out of its cell gets the whole tile, stretched."""
    return (low, high) if low >= 0 and high <= 1 else (0.0, 1.0)
