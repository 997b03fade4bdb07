"""A ray against one convex shape, mesh or plane."""

from __future__ import annotations

import math
import reprlib

from voxelcollide import _checks
from voxelcollide._checks import VectorLike
from voxelcollide._custom_shapes import Shape, is_shape, run
from voxelcollide._mesh import TriangleMesh
from voxelcollide._plane import Plane
from voxelcollide._results import RayHit
from voxelcollide._shapes import Sphere
from voxelcollide.kernels.convex.queries import first_touch, ray_on_mesh
from voxelcollide.kernels.tolerances import MAX_MOTION
from voxelcollide.kernels.vector import ZERO, Vec3, dot

_POINT = Sphere(ZERO, 0.0)


def raycast(
    origin: VectorLike, direction: VectorLike, shape: Shape | TriangleMesh | Plane, max_distance: float = MAX_MOTION
) -> RayHit | None:
    """The first point of `shape` on a ray, or None. Distances are in blocks, whatever the length of `direction`.

    A ray that starts in or on a convex shape hits it at distance 0, with the normal of the nearest surface. Meshes and
    planes are hit from both sides, and their normal faces the ray.
    """
    start, heading = _checks.point(origin, "origin"), _checks.direction(direction)
    limit = _checks.number(max_distance, "max_distance", 0.0, MAX_MOTION)
    if isinstance(shape, Plane):
        distance, *normal = _on_plane(start, heading, shape)
    elif isinstance(shape, TriangleMesh):
        distance, *normal = ray_on_mesh(start, heading, shape._leaves, shape._nodes, limit)
    elif is_shape(shape):
        distance, *normal = run(first_touch, _POINT, shape, start, heading, limit, names=("origin", "shape"))[:4]
    else:
        raise TypeError(f"shape must be a convex shape, a TriangleMesh or a Plane, not {reprlib.repr(shape)}")
    return RayHit((distance, *normal, *(start + heading * distance))) if distance <= limit else None


def _on_plane(start: Vec3, heading: Vec3, plane: Plane) -> tuple[float, float, float, float]:
    height, descent = plane._height(start), -dot(heading, plane.normal)
    facing = plane.normal if descent >= 0.0 else ZERO - plane.normal
    if height == 0.0:
        return 0.0, *facing
    return height / descent if height * descent > 0.0 else math.inf, *facing
