"""What a saved game holds beyond the declared fields, and its limits. docs/vcw.md describes it."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide import (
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
from voxelcollide.kernels.core.fields import MAX_ID, field
from voxelcollide.kernels.entities.crossings import Bend
from voxelcollide.kernels.entities.fields import Crowd
from voxelcollide.kernels.geometry.broad_phase import IndexPair
from voxelcollide.kernels.navigation.guide import Waypoint
from voxelcollide.kernels.scene.records import SolidPose
from voxelcollide.world._formats.vcw.fields import saved_places

MAX_SOLID_ENTITIES = 1 << 20
MAX_PASTS = 1 << 22
MAX_POSES = 1 << 23
MAX_PAIRS = 1 << 24
MAX_BENDS = 1 << 25
MAX_GUIDES = 1 << 18  # each takes some kB in memory, however short it is
MAX_WAYPOINTS = 1 << 24
MAX_WAY_LENGTH = 1 << 25  # of all legs together, in columns

ENTITY_FIELDS = saved_places(Crowd)


class SavedPair(NamedTuple):
    pair: IndexPair = field("Two ids, the smaller first.", 1, MAX_ID, default=None)


# The tables other than the entities', each with the type of its rows.
TABLES = {
    "poses": SolidPose,
    "waypoints": Waypoint,
    "polled": SavedPair,
    "crossed": SavedPair,
    "bends": Bend,
    "trails": Bend,
}

# Each saved name with its class and the arguments that make one, which are its attributes too.
SHAPES: dict[str, tuple[type[ConvexShape], tuple[str, ...]]] = {
    "aabb": (AABB, ("min", "max")),
    "obb": (OBB, ("center", "half_extents", "rotation")),
    "sphere": (Sphere, ("center", "radius")),
    "segment": (LineSegment, ("a", "b")),
    "capsule": (Capsule, ("a", "b", "radius")),
    "cylinder": (Cylinder, ("a", "b", "radius")),
    "cone": (Cone, ("apex", "axis_direction", "height", "base_radius")),
    "triangle": (Triangle, ("a", "b", "c")),
    "hull": (ConvexHull, ("points",)),
    "frustum": (Frustum, ("position", "forward", "up", "fov_y_radians", "aspect", "near", "far")),
}
