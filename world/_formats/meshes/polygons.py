"""Polygon triangulation: a fan for a convex polygon, and ear clipping for a concave one.

A fan would cover the notch of a concave polygon, such as an L-shaped floor. The triangles of a flat polygon that does
not cross itself cover exactly that polygon.
"""

from __future__ import annotations

import numpy as np

from voxelcollide._support.checks import Floats, Integers
from voxelcollide.world._formats.problems import check_limit

MAX_CONCAVE_CORNERS = 4096
_STRAIGHT = 1e-9  # a turn this small, against the polygon's area, is rounding


def triangulate(vertices: Floats, corners: Integers, sizes: Integers) -> Floats:
    """The triangles, in order, of polygons whose vertex indices follow one another in `corners`."""
    first_corner = np.cumsum(sizes) - sizes
    first_triangle = np.cumsum(sizes - 2) - (sizes - 2)
    triangles = np.empty((int((sizes - 2).sum()), 3, 3))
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
                triangles[first_triangle[chosen[row]] + steps] = polygons[row][_clip_ears(local[row], normals[row])]
    return triangles


def _clip_ears(polygon: Floats, normal: Floats) -> Integers:
    check_limit(len(polygon), MAX_CONCAVE_CORNERS, "corners in one concave face")
    axis = int(np.abs(normal).argmax())
    # As complex numbers in the polygon's plane, counterclockwise.
    points = polygon[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * polygon[:, (axis + 2) % 3]
    ring = list(range(len(points)))
    ears = []
    at = 0
    tries_left = 16 * len(ring) + 1024
    while len(ring) > 3 and tries_left:
        at %= len(ring)
        tries_left -= 1
        ear = [ring[at - 1], ring[at], ring[(at + 1) % len(ring)]]
        a, b, c = points[ear]
        turn = ((b - a).conjugate() * (c - b)).imag
        covered = (points != a) & (points != b) & (points != c)
        for start, end in (a, b), (b, c), (c, a):
            covered &= ((end - start).conjugate() * (points - start)).imag >= 0
        if turn == 0 or (turn > 0 and not covered.any()):
            ears.append(ear)
            points[ring.pop(at)] = a  # so that it blocks no other ear
            at -= 1
        else:
            at += 1
    # A polygon that crosses itself runs out of ears, and has no right answer.
    return np.array(ears + [[ring[0], ring[i], ring[i + 1]] for i in range(1, len(ring) - 1)])
