"""How a rail looks: flat strips for its sleepers, its two bars and, if it has one, the lamp between them."""

from __future__ import annotations

import itertools
import math

from voxelcollide import Vec3
from voxelcollide.viewer._render.arrays import Box, Color, rgba
from voxelcollide.viewer._render.blocks.quads import Effect, Paint, Quad, both_sides

_OUTWARD = {"north": Vec3(0, 0, -1), "south": Vec3(0, 0, 1), "west": Vec3(-1, 0, 0), "east": Vec3(1, 0, 0)}
_SLEEPER = Paint("sand", rgba("7a5a34"))
_LAMPS = {"boost": Paint("blank", rgba("ff4a2a"), Effect.GLOW), "brake": Paint("blank", rgba("5a1c18"))}
_CURVE_PIECES = 4


def rail_quads(shape: str, power: str | None, color: Color) -> list[Quad]:
    # Each has its span along the rail, from 0 to 1, its span across it, its height and its paint.
    strips = [((at - 0.07, at + 0.07), (-0.44, 0.44), 1 / 32, _SLEEPER) for at in (1 / 8, 3 / 8, 5 / 8, 7 / 8)]
    for span in itertools.pairwise(piece / _CURVE_PIECES for piece in range(_CURVE_PIECES + 1)):
        strips += [(span, (at - 0.05, at + 0.05), 1 / 16, Paint("blank", color)) for at in (-0.3, 0.3)]
        strips += [(span, (-0.09, 0.09), 1 / 16, _LAMPS[power])] if power else []
    quads = []
    for (start, end), (left, right), height, paint in strips:
        places = (start, left), (start, right), (end, right), (end, left)
        corners = tuple(_point_on(shape, *place) + (0, height, 0) for place in places)
        normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalized()
        quad = Quad(corners, tuple((along, across + 0.5) for along, across in places), normal, paint)
        quads += both_sides(quad if normal.y > 0 else quad.reversed()._replace(normal=-normal))
    return quads


def rail_outline(shape: str) -> Box:
    return 0, 0, 0, 1, 1 if shape.startswith("ascending") else 1 / 8, 1


def _point_on(shape: str, along: float, across: float) -> Vec3:
    first, last = shape.split("_")
    ahead, middle = _OUTWARD[last], Vec3(0.5, 0, 0.5)
    behind = _OUTWARD.get(first, -ahead)
    if behind == -ahead:
        rise = along if first == "ascending" else 0.0
        return middle + ahead * (along - 0.5) + Vec3(ahead.z * across, rise, -ahead.x * across)
    angle = along * math.pi / 2
    return middle + (behind + ahead) / 2 - (ahead * math.cos(angle) + behind * math.sin(angle)) * (0.5 + across)
