"""A ray against one convex shape, mesh or plane."""

from __future__ import annotations

import math
import reprlib

from voxelcollide._queries.custom_shapes import run
from voxelcollide._queries.results import RayHit
from voxelcollide._shapes import Sphere
from voxelcollide._shapes.mesh import TriangleMesh, tree_of
from voxelcollide._shapes.plane import Plane, height_over
from voxelcollide._shapes.support_maps import Shape, is_shape
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide.kernels.core.tolerances import MAX_MOTION
from voxelcollide.kernels.core.vector import ZERO, dot
from voxelcollide.kernels.geometry.convex.queries import ShapeResult, ray_on_mesh, ray_on_shape

_POINT = Sphere(ZERO, 0.0)


def raycast(
    origin: VectorLike, direction: VectorLike, shape: Shape | TriangleMesh | Plane, max_distance: float = MAX_MOTION
) -> RayHit | None:
    """The first point of `shape` on a ray, or None. Distances are in blocks, whatever the length of `direction`.

    A ray that starts in or on a convex shape hits it at distance 0, with the normal of the nearest surface. Meshes and
    planes are hit from both sides, and their normal faces the ray.
    """
    if isinstance(shape, TriangleMesh):
        found = ray_on_mesh(tree_of(shape), origin, direction, max_distance)
    elif isinstance(shape, Plane):
        found = _on_plane(shape, origin, direction, max_distance)
    elif is_shape(shape):
        ray = checks.reusable(origin), checks.reusable(direction), max_distance
        found = run(lambda point, target: ray_on_shape(point, target, *ray), _POINT, shape, ("origin", "shape"))
    else:
        raise TypeError(f"shape must be a convex shape, a TriangleMesh or a Plane, not {reprlib.repr(shape)}")
    return None if found[0] == math.inf else RayHit(found)


def _on_plane(plane: Plane, origin: VectorLike, direction: VectorLike, max_distance: float) -> ShapeResult:
    start = checks.point(origin, "origin")
    heading = checks.direction(direction)
    limit = checks.distance(max_distance, "max_distance")
    height = height_over(plane, start)
    descent = -dot(heading, plane.normal)
    facing = plane.normal if descent >= 0.0 else ZERO - plane.normal
    distance = 0.0 if height == 0.0 else height / descent if height * descent > 0.0 else math.inf
    return (distance, facing, start + heading * distance) if distance <= limit else (math.inf, ZERO, ZERO)
