"""Polygon triangulation: a fan for a convex polygon, and Mapbox's earcut for a concave one.

A fan would cover the notch of a concave polygon, such as an L-shaped floor. The triangles of a flat polygon that does
not cross itself cover exactly that polygon.
"""

from __future__ import annotations

import numpy as np
from mapbox_earcut import triangulate_float64

from voxelcollide._support.checks import Floats, Integers
from voxelcollide.world._formats.problems import check_limit

MAX_CONCAVE_CORNERS = 4096  # ear clipping takes quadratic time at worst
_STRAIGHT = 1e-9  # a turn this small, against the polygon's area, is rounding


def triangulate(vertices: Floats, corners: Integers, sizes: Integers) -> Floats:
    """The triangles, in order, of polygons whose vertex indices follow one another in `corners`."""
    first_corner = np.cumsum(sizes) - sizes
    first_triangle = np.cumsum(sizes - 2) - (sizes - 2)
    triangles = np.empty((int((sizes - 2).sum()), 3, 3))
    is_used = np.ones(len(triangles), np.bool_)
    for size in np.unique(sizes).tolist():
        chosen = np.flatnonzero(sizes == size)
        steps = np.arange(size - 2)
        polygons = vertices[corners[first_corner[chosen, None] + np.arange(size)]]
        fan = np.stack([np.zeros_like(steps), steps + 1, steps + 2], axis=1)
        triangles[first_triangle[chosen, None] + steps] = polygons[:, fan]
        if size > 3:
            local = polygons - polygons[:, :1]
            edges = np.roll(local, -1, axis=1) - local
            normals = np.cross(local, edges).sum(axis=1)
            turns = (np.cross(edges, np.roll(edges, -1, axis=1)) * normals[:, None]).sum(axis=2)
            for row in np.flatnonzero(turns.min(axis=1) < -_STRAIGHT * (normals**2).sum(axis=1)):
                ears = _clip_ears(local[row], normals[row])
                slots = first_triangle[chosen[row]] + steps
                triangles[slots[: len(ears)]] = polygons[row][ears]
                is_used[slots[len(ears) :]] = False  # a corner that is repeated, or on a straight edge, may need none
    return triangles if is_used.all() else triangles[is_used]


def _clip_ears(polygon: Floats, normal: Floats) -> Integers:
    check_limit(len(polygon), MAX_CONCAVE_CORNERS, "corners in one concave face")
    axis = int(np.abs(normal).argmax())
    # Seen from the front, since earcut's triangles run counterclockwise whichever way the polygon does.
    points = polygon[:, [(axis + 1) % 3, (axis + 2) % 3]] * (1, np.sign(normal[axis]))
    ears = triangulate_float64(np.ascontiguousarray(points), np.array([len(points)], np.uint32))
    return ears.astype(np.int64).reshape(-1, 3)
