"""Every built-in convex shape, under one import."""

from voxelcollide._shapes.convex import AABB, ConvexShape
from voxelcollide._shapes.polyhedra import OBB, ConvexHull, Frustum, Triangle
from voxelcollide._shapes.round_shapes import Capsule, Cone, Cylinder, LineSegment, Sphere

__all__ = [
    "AABB",
    "OBB",
    "Capsule",
    "Cone",
    "ConvexHull",
    "ConvexShape",
    "Cylinder",
    "Frustum",
    "LineSegment",
    "Sphere",
    "Triangle",
]
