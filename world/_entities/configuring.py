"""Checking components, writing them into the columns, and reading them back."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np

from voxelcollide import ConvexShape, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers
from voxelcollide.kernels.character.state import FLYING, GLIDING, SWIMMING
from voxelcollide.kernels.core.tolerances import ALL_LAYERS, MAX_MOTION
from voxelcollide.kernels.core.vector import greatest, least
from voxelcollide.kernels.entities.crowd import (
    ASLEEP,
    DYNAMIC,
    FOLLOWING,
    FROZEN,
    LANDED,
    NONE,
    POSED,
    PROJECTILE,
    PUSHABLE,
    SOLID,
    TRIGGER,
    WALKER,
)
from voxelcollide.world._character.character import POSES
from voxelcollide.world._character.effects import Effects, effects_from, words_of
from voxelcollide.world._character.input import Input
from voxelcollide.world._character.profile import Profile, eye_height_of
from voxelcollide.world._entities.components import Components, Entity, WalkerStatus
from voxelcollide.world._entities.table import Columns
from voxelcollide.world._queries.body import MIN_BODY_SIZE, check_swept_size

DEFAULTS: Components = {
    "collider": None,
    "profile": None,
    "layer": 1,
    "mask": ALL_LAYERS,
    "drag": 1.0,
    "friction": 0.6,
    "world_mask": ALL_LAYERS,
}
FLAGS = {
    "trigger": TRIGGER,
    "projectile": PROJECTILE,
    "dynamic": DYNAMIC,
    "solid": SOLID,
    "pushable": PUSHABLE,
    "frozen": FROZEN,
}
MAX_BUOYANCY = 100
_PHRASES = {
    "profile": "have a profile",
    "projectile": "be a projectile",
    "dynamic": "be dynamic",
    "solid": "be solid",
    "trigger": "be a trigger",
}
_EXCLUSIVE = [
    *itertools.combinations(("profile", "projectile", "dynamic"), 2),
    *[("solid", other) for other in ("profile", "projectile", "trigger")],
]


def checked(components: Components, count: int) -> dict[str, Any]:
    """The components in the form that `assign` takes."""
    by_name: dict[str, Callable[[Any, str], Any]] = {
        "collider": lambda value, name: None if value is None else checks.instance(value, ConvexShape, name),
        "profile": lambda value, name: None if value is None else checks.instance(value, Profile, name),
        "effects": lambda value, name: words_of(checks.instance(value, Effects, name)),
        "velocity": lambda value, name: checks.motions(value, name, count),
        "layer": lambda value, name: checks.column(value, name, count, 0, ALL_LAYERS, "iu"),
        "mask": lambda value, name: checks.column(value, name, count, 0, ALL_LAYERS, "iu"),
        "world_mask": lambda value, name: checks.column(value, name, count, 0, ALL_LAYERS, "iu"),
        **dict.fromkeys(FLAGS, checks.flag),
        "frozen": lambda value, name: checks.flags(value, name, count),
        "bounce": lambda value, name: checks.column(value, name, count, 0, 1),
        "friction": lambda value, name: checks.column(value, name, count, 0, 1),
        "buoyancy": lambda value, name: checks.column(value, name, count, 0, MAX_BUOYANCY),
        "gravity": lambda value, name: checks.column(value, name, count, -MAX_MOTION, MAX_MOTION),
        "drag": lambda value, name: checks.column(value, name, count, 0, 1),
        "owner": lambda value, name: checks.column(0 if value is None else value, name, count, 0, 2**62, "iu"),
    }
    for name in components.keys() - by_name.keys():
        raise TypeError(f"an entity has no component {name!r}; choose from {', '.join(by_name)}")
    return {name: by_name[name](value, name) for name, value in components.items()}


def check_together(columns: Columns, rows: Integers, values: dict[str, Any]) -> None:
    """Refuse components that make no sense with each other, or with those that `rows` keep. No rows: new entities."""
    flags = columns.flags[rows] if len(rows) else np.zeros(1, np.int64)
    colliders = columns.colliders[rows] if len(rows) else np.array([NONE])
    for old_flags, index in _distinct(flags, colliders):
        has = {name: bool(values.get(name, old_flags & bit)) for name, bit in FLAGS.items() if name != "frozen"}
        has["profile"] = values["profile"] is not None if "profile" in values else bool(old_flags & WALKER)
        if "effects" in values and not has["profile"]:
            raise ValueError("only a walker can have effects: give it a profile")
        collider = values.get("collider", columns.shapes.values.get(index))
        _check_one(has, collider if isinstance(collider, ConvexShape) else None)


def _distinct(flags: Integers, colliders: Integers) -> set[tuple[int, int]]:
    return {(both & 0xFFFF, both >> 16) for both in np.unique(colliders << 16 | flags).tolist()}


def _check_one(has: dict[str, bool], collider: ConvexShape | None) -> None:
    for first, second in _EXCLUSIVE:
        if has[first] and has[second]:
            raise ValueError(f"an entity cannot both {_PHRASES[first]} and {_PHRASES[second]}")
    if has["pushable"] and not (has["dynamic"] and has["solid"]):
        raise ValueError("a pushable entity must also be dynamic and solid")
    for kind in "solid", "dynamic":
        if has[kind] and collider is None:
            raise ValueError(f"a {kind} entity needs a collider")
    if collider is not None and has["solid"]:
        checks.points([collider.bounds.min, collider.bounds.max], "the bounds of a solid entity's collider")
    if collider is not None and (has["projectile"] or has["dynamic"]):
        size = collider.bounds.max - collider.bounds.min
        check_swept_size(
            greatest(size), "a projectile's collider" if has["projectile"] else "a dynamic entity's collider"
        )
        if has["dynamic"] and least(size) < MIN_BODY_SIZE:
            raise ValueError(f"a dynamic entity's collider must be at least {MIN_BODY_SIZE:g} wide on every axis")


def assign(columns: Columns, rows: Integers | slice, values: dict[str, Any]) -> None:
    """Doing this twice does what doing it once does, so it can be a step of a journal."""
    plain = {
        "velocity": columns.velocities,
        "layer": columns.filters[:, 0],
        "mask": columns.filters[:, 1],
        **{name: columns.flights[name] for name in ("gravity", "drag", "owner")},
        **{name: columns.physics[name] for name in ("bounce", "friction", "buoyancy", "world_mask")},
    }
    for name in values.keys() & plain.keys():
        plain[name][rows] = values[name]
    for name, bit in FLAGS.items():
        if name in values:
            _set_flag(columns, rows, bit, values[name])
    _set_flag(columns, rows, ASLEEP | LANDED * ("velocity" in values or "projectile" in values), False)
    if "collider" in values:
        columns.colliders[rows] = NONE if values["collider"] is None else columns.shapes.index_of(values["collider"])
        _set_flag(columns, rows, POSED, False)
    if "profile" in values:
        _assign_profile(columns, rows, values["profile"])
    for word, bits in values.get("effects", {}).items():
        columns.walkers[word][rows] = bits
    if "collider" in values or "profile" in values:
        _give_bodies(columns, np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows)


def set_followed(columns: Columns, rows: Integers, guide: int) -> None:
    """Have walkers follow a guide, or NONE. One that stops following lets go of its keys, and keeps its yaw."""
    if guide == NONE and len(stopped := rows[columns.flags[rows] & FOLLOWING != 0]):
        keys = np.zeros(len(stopped), columns.keys.dtype)
        keys["yaw"] = columns.keys["yaw"][stopped]
        columns.keys[stopped] = keys
    columns.followed[rows] = guide
    _set_flag(columns, rows, FOLLOWING, guide != NONE)


def read(columns: Columns, row: int) -> Entity:
    flags = int(columns.flags[row])
    gravity, drag, owner = columns.flights[row].item()
    bounce, friction, buoyancy, world_mask, _ = columns.physics[row].item()
    collider = columns.shapes.values.get(int(columns.colliders[row]))
    keys, walker = columns.keys[row], columns.walkers[row]
    return Entity(
        id=int(columns.ids[row]),
        position=Vec3(*columns.positions[row].tolist()),
        velocity=Vec3(*columns.velocities[row].tolist()),
        collider=collider if isinstance(collider, ConvexShape) else None,
        profile=columns.tunings.values.get(int(columns.profiles[row])),
        input=Input(**dict(zip(keys.dtype.names, keys.item(), strict=True))) if flags & WALKER else None,
        layer=int(columns.filters[row, 0]),
        mask=int(columns.filters[row, 1]),
        **{name: bool(flags & bit) for name, bit in FLAGS.items()},
        landed=bool(flags & LANDED),
        gravity=gravity,
        drag=drag,
        owner=owner or None,
        bounce=bounce,
        friction=friction,
        buoyancy=buoyancy,
        world_mask=world_mask,
        effects=effects_from(int(walker["potions"]), int(walker["gear"])) if flags & WALKER else None,
    )


def status(columns: Columns, rows: Integers) -> WalkerStatus:
    walkers = columns.walkers
    support, turn, poses = walkers["support"][rows], walkers["ground_turn"][rows], walkers["pose"][rows]
    modes = walkers["mode"][rows]
    own: dict[str, Any] = {
        "flying": modes == FLYING,
        "swimming": modes == SWIMMING,
        "gliding": modes == GLIDING,
        "ground_turn": np.degrees(np.arctan2(0.0 - turn[:, 0], turn[:, 2])),
        "on_block": support["block"] != 0,
        "ground_cell": support["cell"],
        "ground_solid_id": support["solid"],
        "pose": np.array(POSES)[poses],
        "eye_height": _eye_heights(columns)[columns.profiles[rows], poses],
    }
    return WalkerStatus(
        **{each.name: own[each.name] if each.name in own else walkers[each.name][rows] for each in fields(WalkerStatus)}
    )


def _eye_heights(columns: Columns) -> Floats:
    """Of each profile in each pose."""
    heights = np.zeros((max(columns.tunings.values, default=0) + 1, len(POSES)))
    for index, profile in columns.tunings.values.items():
        heights[index] = [eye_height_of(profile, pose) for pose in range(len(POSES))]
    return heights


def _set_flag(columns: Columns, rows: Integers | slice, bit: int, value: bool) -> None:
    columns.flags[rows] = columns.flags[rows] & ~bit | bit * value


def _assign_profile(columns: Columns, rows: Integers | slice, profile: Profile | None) -> None:
    if profile is None and (columns.flags[rows] & WALKER).any():  # so that it starts afresh if it ever walks again
        columns.followed[rows] = NONE
        _set_flag(columns, rows, FOLLOWING, False)
        columns.walkers[rows] = np.zeros((), columns.walkers.dtype)
        columns.keys[rows] = np.zeros((), columns.keys.dtype)
    columns.profiles[rows] = NONE if profile is None else columns.tunings.index_of(profile)
    _set_flag(columns, rows, WALKER, profile is not None)


def _give_bodies(columns: Columns, rows: Integers) -> None:
    """A walker with no collider of its own collides as the body of its profile."""
    bare = rows[(columns.colliders[rows] == NONE) | (columns.flags[rows] & POSED != 0)]
    for index in np.unique(columns.profiles[bare]).tolist():
        alike = bare[columns.profiles[bare] == index]
        columns.colliders[alike] = NONE if index == NONE else columns.shapes.index_of(columns.tunings.values[index])
        _set_flag(columns, alike, POSED, index != NONE)
