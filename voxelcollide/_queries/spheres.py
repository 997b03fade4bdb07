"""A sphere among rotated boxes."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable
from typing import Literal

from voxelcollide._shapes import AABB, OBB, rotations
from voxelcollide._shapes.convex import record_of
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.geometry.convex.spheres import resolve, slide
from voxelcollide.kernels.runtime import Table

MAX_PASSES = 10_000  # bounds the time that a sphere with no way out can take


def resolve_sphere(
    center: VectorLike,
    radius: float,
    obbs: Iterable[OBB | AABB],
    *,
    method: Literal["closest", "planar"] = "closest",
    max_passes: int = 8,
) -> Vec3:
    """The center of a sphere after it is pushed out of each box in turn, until nothing moves it or the passes run out.

    "closest" takes the shortest way out of each box. "planar" pushes a circle out of the box's XY, XZ and ZY rectangles
    in turn: it goes too far at edges and corners, and leaves alone a center that is inside the box.
    """
    start, size, boxes = checks.point(center, "center"), rotations.size(radius, "radius"), _rows(obbs)
    if not isinstance(method, str) or method not in ("closest", "planar"):
        raise ValueError(f"method must be 'closest' or 'planar', not {reprlib.repr(method)}")
    return resolve(start, size, boxes, method == "planar", checks.integer(max_passes, "max_passes", 0, MAX_PASSES))


def slide_sphere(center: VectorLike, radius: float, motion: VectorLike, obbs: Iterable[OBB | AABB]) -> Vec3:
    """The center of a sphere after it moves by `motion`, sliding along the boxes that it meets. It never tunnels.

    A sphere that starts in overlap is first pushed out, as by `resolve_sphere`.
    """
    start, size = checks.point(center, "center"), rotations.size(radius, "radius")
    return slide(start, size, checks.motion(motion), _rows(obbs))


def _rows(obbs: Iterable[OBB | AABB]) -> Table[Convex]:
    if not isinstance(obbs, Iterable):
        raise TypeError(f"obbs must be a list of boxes, not {reprlib.repr(obbs)}")
    rows = []
    for index, box in enumerate(obbs):
        if not isinstance(box, (OBB, AABB)):
            raise TypeError(f"obbs[{index}] must be an OBB or an AABB, not {reprlib.repr(box)}")
        rows.append(record_of(box).memory)
    return Table(Convex, b"".join(rows))
