"""The names under which entities are saved, and the place of each in memory. docs/vcw.md describes them.

A saved name, its type and its default never change; its place may. A new name needs a default with which older games
go on as they did.
"""

from __future__ import annotations

import math
from typing import Any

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
from voxelcollide.kernels.character.effects import level
from voxelcollide.kernels.character.state import (
    CRAWLING,
    CROUCHING,
    FLYING,
    FORWARD_KEY,
    GLIDING,
    JUMP_KEY,
    SNEAK_KEY,
    STANDING,
    SWIMMING,
)
from voxelcollide.kernels.core.tolerances import ALL_LAYERS, MAX_COORDINATE, MAX_MOTION
from voxelcollide.kernels.entities import crowd
from voxelcollide.world._character import effects
from voxelcollide.world._character.input import MAX_PITCH
from voxelcollide.world._entities.configuring import MAX_BUOYANCY
from voxelcollide.world._formats.vcw.fields import SavedField

MAX_ID = 1 << 53
MAX_ENTITIES = 1 << 22
MAX_SOLID_ENTITIES = 1 << 20
MAX_PASTS = 1 << 20
MAX_POSES = 1 << 23
MAX_PAIRS = 1 << 24
MAX_WAYPOINTS = 1 << 24
MAX_WAY_LENGTH = 1 << 25  # of all legs together, in columns

_FAR = 16 * MAX_COORDINATE  # beyond the distance between any two points of any two things
_UNIT = 1.001


def _flag(*place: Any) -> SavedField:
    return SavedField(place, "uint8", 0, 1)


def _bit(bit: int) -> SavedField:
    return SavedField(("flags",), "uint8", 0, 1, bit=bit)


def _walker_bits(word: str, mask: int) -> SavedField:
    most = level(mask, mask)
    return SavedField(("walkers", word), "uint8" if most < 256 else "int64", 0, most, bit=mask)


def _floats(*place: Any, limit: float = math.inf, default: float | None = 0) -> SavedField:
    return SavedField(place, "float64", -limit, limit, default)


def _id(*place: Any) -> SavedField:
    """Of an entity or a solid, which need not exist any more; 0 for none."""
    return SavedField(place, "int64", 0, MAX_ID)


def _layers(*place: Any, default: int) -> SavedField:
    return SavedField(place, "int64", 0, ALL_LAYERS, default)


# The places are in the columns of `Entities`. `check_walkers` narrows the ranges of a walker's fields.
ENTITY_FIELDS = {
    "id": SavedField(("ids",), "int64", 1, MAX_ID, None),
    "position": _floats("positions", limit=MAX_COORDINATE, default=None),
    "velocity": _floats("velocities", limit=2 * MAX_MOTION),  # pushes add to the fastest that can be set
    "collider": SavedField(("colliders",), "int64", -1, MAX_ENTITIES, -1),
    "profile": SavedField(("profiles",), "int64", -1, MAX_ENTITIES, -1),
    "layer": _layers("filters", 0, default=1),
    "mask": _layers("filters", 1, default=ALL_LAYERS),
    "world_mask": _layers("physics", "world_mask", default=ALL_LAYERS),
    "trigger": _bit(crowd.TRIGGER),
    "projectile": _bit(crowd.PROJECTILE),
    "landed": _bit(crowd.LANDED),
    "driven": _bit(crowd.DRIVEN),
    "dynamic": _bit(crowd.DYNAMIC),
    "solid": _bit(crowd.SOLID),
    "pushable": _bit(crowd.PUSHABLE),
    "frozen": _bit(crowd.FROZEN),
    "gravity": _floats("flights", "gravity", limit=MAX_MOTION),
    "drag": SavedField(("flights", "drag"), "float64", 0, 1, 1),
    "owner": SavedField(("flights", "owner"), "int64", 0, 1 << 62),
    "bounce": SavedField(("physics", "bounce"), "float64", 0, 1),
    "friction": SavedField(("physics", "friction"), "float64", 0, 1, 0.6),
    "buoyancy": SavedField(("physics", "buoyancy"), "float64", 0, MAX_BUOYANCY),
    "solid_id": _id("physics", "solid"),
    "anchor.solid": _id("anchors", "solid"),
    "anchor.entity": _id("anchors", "entity"),
    "anchor.offset": _floats("anchors", "offset", limit=_FAR),
    "anchor.normal": _floats("anchors", "normal", limit=_UNIT),
    "watch.past": SavedField(("watches", "past"), "int64", 0, MAX_PASTS),
    "watch.center": _floats("watches", "center", limit=MAX_COORDINATE),
    "guide": SavedField(("followed",), "int64", -1, MAX_ENTITIES, -1),
    "input.forward": _floats("keys", "forward", limit=1),
    "input.left": _floats("keys", "left", limit=1),
    "input.yaw": _floats("keys", "yaw"),
    "input.jump": _flag("keys", "jump"),
    "input.sprint": _flag("keys", "sprint"),
    "input.sneak": _flag("keys", "sneak"),
    "input.pitch": _floats("keys", "pitch", limit=MAX_PITCH),
    "input.use_item": _flag("keys", "use_item"),
    **{f"effects.{name}": _walker_bits(*place) for name, place in effects.PLACES.items()},
    "walker.on_ground": _flag("walkers", "on_ground"),
    "walker.hit_wall": _flag("walkers", "hit_wall"),
    "walker.hit_ceiling": _flag("walkers", "hit_ceiling"),
    "walker.ran_into_wall": _flag("walkers", "ran_into_wall"),
    "walker.sprinting": _flag("walkers", "sprinting"),
    "walker.was_sneaking": _walker_bits("held", SNEAK_KEY),
    "walker.was_jumping": _walker_bits("held", JUMP_KEY),
    "walker.was_advancing": _walker_bits("held", FORWARD_KEY),
    "walker.flying": _walker_bits("mode", FLYING),
    "walker.swimming": _walker_bits("mode", SWIMMING),
    "walker.gliding": _walker_bits("mode", GLIDING),
    "walker.in_water": _flag("walkers", "in_water"),
    "walker.in_lava": _flag("walkers", "in_lava"),
    "walker.in_powder_snow": _flag("walkers", "in_powder_snow"),
    "walker.eyes_in_water": _flag("walkers", "eyes_in_water"),
    "walker.climbing": _flag("walkers", "climbing"),
    "walker.crushed": _flag("walkers", "crushed"),
    "walker.entangled": _flag("walkers", "entangled"),
    "walker.drag": _floats("walkers", "drag"),
    "walker.pose": SavedField(("walkers", "pose"), "uint8", 0, 2, codes=(STANDING, CROUCHING, CRAWLING)),
    "walker.jump_cooldown": SavedField(("walkers", "jump_cooldown"), "int64", 0, math.inf),
    "walker.sprint_tap": SavedField(("walkers", "sprint_tap"), "int64", 0, math.inf),
    "walker.jump_tap": SavedField(("walkers", "jump_tap"), "int64", 0, math.inf),
    "walker.fall_distance": _floats("walkers", "fall_distance"),
    "walker.landed_fall": _floats("walkers", "landed_fall"),
    "walker.on_block": _flag("walkers", "support", "block"),
    "walker.ground_cell": SavedField(("walkers", "support", "cell"), "int64", -_FAR, _FAR),
    "walker.ground_solid": _id("walkers", "support", "solid"),
    "walker.ground_normal": _floats("walkers", "ground_normal", limit=_UNIT),
    "walker.ground_velocity": _floats("walkers", "ground_velocity", limit=_FAR),
    "walker.ground_turn": _floats("walkers", "ground_turn", limit=_FAR),
    "walker.pressed_solid": _id("walkers", "pressed_solid"),
    "walker.pressing": _floats("walkers", "pressing"),
    "walker.jump_time": _floats("walkers", "jump_time"),
    "walker.jump_slipperiness": _floats("walkers", "jump_slipperiness"),
}
# Not saved. Every saved entity is alive, and the others follow from `profile`, `collider` and `guide`.
IMPLIED_FLAGS = crowd.ALIVE | crowd.WALKER | crowd.POSED | crowd.FOLLOWING
# Not saved either, since no result depends on them.
CACHE_FLAGS = crowd.ASLEEP
CACHE_COLUMNS = ("signatures",)

# The places are in an array of `SolidPose`. `check_poses` narrows the ranges.
POSE_FIELDS = {
    "solid": SavedField(("poses", "id"), "int64", 1, MAX_ID, None),
    "position": _floats("poses", "position", default=None),
    "axes": _floats("poses", "basis", default=None),
    "bounds": _floats("poses", "bounds", default=None),
    "has_moved": _flag("poses", "has_moved"),
}
WAYPOINT_FIELDS = {
    "position": _floats("waypoints", "position", limit=MAX_COORDINATE, default=None),
    "next": SavedField(("waypoints", "following"), "int64", 0, MAX_WAYPOINTS),
    "maneuver": SavedField(("waypoints", "maneuver"), "int64", 0, 1 << 20),
    "remaining": SavedField(("waypoints", "remaining"), "float64", 0, 1e18),
    "runout": SavedField(("waypoints", "runout"), "float64", 0, _FAR),
}
PAIR_FIELDS = {"pair": SavedField(("pairs",), "int64", 1, MAX_ID, None)}

# Each saved name with the attribute that it stands for. One that is missing has the default of its class.
PROFILE_FIELDS = {
    name: name
    for name in (
        "width",
        "height",
        "step_height",
        "max_slope",
        "snap_down",
        "eye_scale",
        "crouch_scale",
        "crawl_scale",
        "speed",
        "sprint_factor",
        "sneak_factor",
        "air_acceleration",
        "swim_acceleration",
        "jump_speed",
        "sprint_jump_boost",
        "gravity",
        "horizontal_drag",
        "vertical_drag",
        "climb_speed",
        "fly_speed",
        "rest_speed",
        "tick_seconds",
        "mask",
    )
}
INPUT_FIELDS = {name: name for name in ("forward", "left", "yaw", "jump", "sprint", "sneak", "pitch", "use_item")}
CLOCK_FIELDS = {name: name for name in ("share", "held", "tapped", "lag", "earlier")}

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
