"""The faces of a convex hull, by Quickhull.

It runs on exact integers. Level geometry is full of points in one plane, where a tolerance would leave holes.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from voxelcollide._support.checks import Floats

Point: TypeAlias = tuple[int, int, int]
Face: TypeAlias = tuple[int, int, int]


def hull_faces(coordinates: Floats) -> list[Face]:
    """Indices of points, counterclockwise from outside. A flat hull has two sides, and a line one face of no area."""
    points = _as_integers(coordinates)
    everyone = range(len(points))
    a, b = min(everyone, key=points.__getitem__), max(everyone, key=points.__getitem__)
    c = max(everyone, key=lambda index: sum(part * part for part in _normal(points[a], points[b], points[index])))
    base = _FacePlane(points, (a, b, c))
    if not any(base.normal):
        return [(a, b, b)]
    d = max(everyone, key=lambda index: abs(base.height(points[index])))
    if base.height(points[d]) != 0:
        return _quickhull(points, (a, c, b) if base.height(points[d]) > 0 else (a, b, c), d)
    # Flat: raise a pyramid over the points, and keep its floor.
    (x, y, z), (up_x, up_y, up_z), apex = points[a], base.normal, len(points)
    floor = [
        face for face in _quickhull([*points, (x + up_x, y + up_y, z + up_z)], (a, c, b), apex) if apex not in face
    ]
    return floor + [(k, j, i) for i, j, k in floor]


def _as_integers(coordinates: Floats) -> list[Point]:
    ratios = [value.as_integer_ratio() for value in coordinates.ravel().tolist()]
    common = max(denominator for _, denominator in ratios)  # all are powers of two
    whole = [numerator * (common // denominator) for numerator, denominator in ratios]
    return list(zip(whole[0::3], whole[1::3], whole[2::3], strict=True))


def _normal(a: Point, b: Point, c: Point) -> Point:
    ux, uy, uz, vx, vy, vz = b[0] - a[0], b[1] - a[1], b[2] - a[2], c[0] - a[0], c[1] - a[1], c[2] - a[2]
    return uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx


def _edges(face: Face) -> list[tuple[int, int]]:
    a, b, c = face
    return [(a, b), (b, c), (c, a)]


class _FacePlane:
    """The plane of a face, and the points above it that it is to deal with."""

    def __init__(self, points: list[Point], face: Face) -> None:
        self.normal = _normal(*[points[index] for index in face])
        self.level = sum(n * p for n, p in zip(self.normal, points[face[0]], strict=True))
        self.above: list[int] = []

    def height(self, point: Point) -> int:
        x, y, z = self.normal
        return x * point[0] + y * point[1] + z * point[2] - self.level


def _quickhull(points: list[Point], base: Face, apex: int) -> list[Face]:
    """Grow the hull from a tetrahedron, whose `base` faces away from its `apex`."""
    planes: dict[Face, _FacePlane] = {}
    owners: dict[tuple[int, int], Face] = {}
    waiting: list[Face] = []

    def add(faces: list[Face], loose: Iterable[int]) -> None:
        for face in faces:
            planes[face] = _FacePlane(points, face)
            owners.update(dict.fromkeys(_edges(face), face))
        for index in loose:
            for face in faces:
                if planes[face].height(points[index]) > 0:
                    planes[face].above.append(index)
                    break
        waiting.extend(faces)

    add([base, *[(end, start, apex) for start, end in _edges(base)]], range(len(points)))
    while waiting:  # every turn either drops a face from the list or uses up a point
        face = waiting.pop()
        if face not in planes or not planes[face].above:
            continue
        _, _, summit = max((planes[face].height(points[index]), points[index], index) for index in planes[face].above)
        seen, loose, fan = [face], planes.pop(face).above, []
        for visible in seen:
            for start, end in _edges(visible):
                neighbor = owners[end, start]
                if neighbor in planes and planes[neighbor].height(points[summit]) > 0:
                    seen.append(neighbor)
                    loose += planes.pop(neighbor).above
                elif neighbor in planes:
                    fan.append((start, end, summit))
        add(fan, loose)
    return list(planes)
