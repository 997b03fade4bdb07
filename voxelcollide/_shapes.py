"""Every built-in convex shape, under one import."""

from voxelcollide._convex import AABB, ConvexShape
from voxelcollide._polyhedra import OBB, ConvexHull, Frustum, Triangle
from voxelcollide._round_shapes import Capsule, Cone, Cylinder, LineSegment, Sphere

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
