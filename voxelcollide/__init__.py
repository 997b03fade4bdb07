"""Collision for boxes that move through blocks and triangles.

This package holds geometry without a world. Worlds, characters and entities are in `voxelcollide.world`.
"""

import os as _os

from voxelcollide._anvil import (
    AnvilLibCollision,
    intersects_aabb_triangle,
    intersects_aabb_triangle_many,
    overlap_on_axis,
    per_axis_collision_aabb_triangle,
    per_axis_collision_aabb_triangle_many,
    swept_collision_aabb_triangle,
    swept_collision_aabb_triangle_many,
)
from voxelcollide._errors import FormatError
from voxelcollide._mesh import TriangleMesh
from voxelcollide._shapes import AABB
from voxelcollide._warm_up import warm_up
from voxelcollide.kernels.vector import Vec3

__version__ = "1.0.0"

__all__ = [
    "AABB",
    "AnvilLibCollision",
    "FormatError",
    "TriangleMesh",
    "Vec3",
    "intersects_aabb_triangle",
    "intersects_aabb_triangle_many",
    "overlap_on_axis",
    "per_axis_collision_aabb_triangle",
    "per_axis_collision_aabb_triangle_many",
    "swept_collision_aabb_triangle",
    "swept_collision_aabb_triangle_many",
    "warm_up",
]

# In a checkout, world/ and viewer/ lie beside this package; a wheel holds them inside it.
_root = _os.path.dirname(_os.path.dirname(_os.path.abspath(__file__)))
if _os.path.isfile(_os.path.join(_root, "pyproject.toml")) and not _os.path.isdir(_os.path.join(__path__[0], "world")):
    __path__.append(_root)
