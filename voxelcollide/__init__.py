"""Collision for boxes that move through blocks and triangles.

This package holds geometry without a world. Worlds, characters and entities are in `voxelcollide.world`.
"""

import os as _os

from voxelcollide._queries.anvil import (
    AnvilLibCollision,
    intersects_aabb_triangle,
    intersects_aabb_triangle_many,
    overlap_on_axis,
    per_axis_collision_aabb_triangle,
    per_axis_collision_aabb_triangle_many,
    swept_collision_aabb_triangle,
    swept_collision_aabb_triangle_many,
)
from voxelcollide._queries.broad_phase import overlapping_pairs
from voxelcollide._queries.convex import closest_points, distance, intersects, penetration, shape_cast
from voxelcollide._queries.raycast import raycast
from voxelcollide._queries.results import CastHit, ClosestPoints, Penetration, RayHit
from voxelcollide._queries.spheres import resolve_sphere, slide_sphere
from voxelcollide._shapes import (
    AABB,
    OBB,
    Capsule,
    Cone,
    ConvexHull,
    ConvexShape,
    Cylinder,
    Frustum,
    LineSegment,
    Sphere,
    Triangle,
)
from voxelcollide._shapes.mesh import TriangleMesh
from voxelcollide._shapes.plane import Plane
from voxelcollide._shapes.rotations import rotation_matrix
from voxelcollide._support.errors import FormatError
from voxelcollide.kernels.core.vector import Cell, Vec3

__version__ = "2.0.0"

__all__ = [
    "AABB",
    "OBB",
    "AnvilLibCollision",
    "Capsule",
    "CastHit",
    "Cell",
    "ClosestPoints",
    "Cone",
    "ConvexHull",
    "ConvexShape",
    "Cylinder",
    "FormatError",
    "Frustum",
    "LineSegment",
    "Penetration",
    "Plane",
    "RayHit",
    "Sphere",
    "Triangle",
    "TriangleMesh",
    "Vec3",
    "closest_points",
    "distance",
    "intersects",
    "intersects_aabb_triangle",
    "intersects_aabb_triangle_many",
    "overlap_on_axis",
    "overlapping_pairs",
    "penetration",
    "per_axis_collision_aabb_triangle",
    "per_axis_collision_aabb_triangle_many",
    "raycast",
    "resolve_sphere",
    "rotation_matrix",
    "shape_cast",
    "slide_sphere",
    "swept_collision_aabb_triangle",
    "swept_collision_aabb_triangle_many",
]

# In a checkout, world/ and viewer/ lie beside this package; a wheel holds them inside it.
_root = _os.path.dirname(_os.path.dirname(_os.path.abspath(__file__)))
if _os.path.isfile(_os.path.join(_root, "pyproject.toml")) and not _os.path.isdir(_os.path.join(__path__[0], "world")):
    __path__.append(_root)
