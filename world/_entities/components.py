"""The components that an entity can have, and what `Entities` reports about them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import ConvexShape, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Flags, Floats, Integers
from voxelcollide.kernels.core.tolerances import ALL_LAYERS, MAX_MOTION
from voxelcollide.kernels.core.vector import greatest
from voxelcollide.kernels.entities.crowd import LANDED, NONE, POSED, PROJECTILE, TRIGGER, WALKER
from voxelcollide.world._character.input import Input
from voxelcollide.world._character.profile import Profile
from voxelcollide.world._entities.table import Columns
from voxelcollide.world._queries.body import check_swept_size
from voxelcollide.world._queries.results import Hit


class Components(TypedDict, total=False):
    """The keyword arguments of `Entities.create`, `create_many` and `configure`. `Entity` documents them."""

    collider: ConvexShape | None
    profile: Profile | None
    velocity: ArrayLike
    layer: ArrayLike
    mask: ArrayLike
    trigger: bool
    projectile: bool
    gravity: ArrayLike
    drag: ArrayLike
    owner: ArrayLike | None


@dataclass(frozen=True, kw_only=True)
class Entity:
    """A copy of one entity's components, from `Entities.get`.

    Attributes:
        id: Positive; ids ascend and are never reused.
        position: Where its collider's origin is; a walker's feet.
        velocity: In blocks per tick.
        collider: Its shape, relative to `position`. Without one, a walker collides as its body, and a projectile flies
            as a point.
        profile: Makes it a walker, which moves like a `Character`.
        input: The keys that a walker holds, or None.
        layer, mask: Bit sets. Two entities meet only if the layer of each shares a bit with the mask of the other.
        trigger: It is reported in collisions, but it pushes nothing and projectiles pass through it.
        projectile: It is swept against the world and the other entities, and stops at the first that it hits.
        landed: The projectile has hit something, and rests until it is given a velocity.
        gravity: Taken from the upward velocity after each step. Walkers use their profile's.
        drag: The share of velocity that is kept after each step. Walkers use their profile's.
        owner: The entity that a projectile passes through, or None.
    """

    id: int
    position: Vec3
    velocity: Vec3
    collider: ConvexShape | None
    profile: Profile | None
    input: Input | None
    layer: int
    mask: int
    trigger: bool
    projectile: bool
    landed: bool
    gravity: float
    drag: float
    owner: int | None


@dataclass(frozen=True, kw_only=True)
class Impact:
    """A projectile, by id, and what it hit during a step: `hit.entity`, `hit.cell` or `hit.solid`."""

    projectile: int
    hit: Hit


@dataclass(frozen=True, kw_only=True, eq=False)
class CollisionEvents:
    """The (K, 2) pairs of ids that began and that ended overlapping, ordered like `Entities.collisions`."""

    began: Integers
    ended: Integers


@dataclass(frozen=True, kw_only=True, eq=False)
class EntityContacts:
    """For each of `pairs`: moving the first by `normal * depth` separates them, and `point` lies between them."""

    pairs: Integers
    depth: Floats
    normal: Floats
    point: Floats

    def __len__(self) -> int:
        return len(self.pairs)


@dataclass(frozen=True, kw_only=True, eq=False)
class WalkerStatus:
    """What `Character` reports under the same names, with one row for each walker."""

    on_ground: Flags
    hit_wall: Flags
    hit_ceiling: Flags
    in_water: Flags
    in_lava: Flags
    climbing: Flags
    crushed: Flags
    fall_distance: Floats
    landed_fall: Floats


DEFAULTS: Components = {"collider": None, "profile": None, "layer": 1, "mask": ALL_LAYERS, "drag": 1.0}


def checked(components: Components, count: int) -> dict[str, Any]:
    """The components in the form that `assign` takes."""
    by_name: dict[str, Callable[[Any, str], Any]] = {
        "collider": lambda value, name: None if value is None else checks.instance(value, ConvexShape, name),
        "profile": lambda value, name: None if value is None else checks.instance(value, Profile, name),
        "velocity": lambda value, name: checks.motions(value, name, count),
        "layer": lambda value, name: checks.column(value, name, count, 0, ALL_LAYERS, "iu"),
        "mask": lambda value, name: checks.column(value, name, count, 0, ALL_LAYERS, "iu"),
        "trigger": checks.flag,
        "projectile": checks.flag,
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
    flies = np.broadcast_to(values.get("projectile", flags & PROJECTILE != 0), flags.shape)
    walks = values["profile"] is not None if "profile" in values else flags & WALKER != 0
    if (flies & walks).any():
        raise ValueError("an entity cannot both have a profile and be a projectile")
    if flies.any():
        kept = [columns.shapes.values.get(index) for index in np.unique(columns.colliders[rows[flies[: len(rows)]]])]
        for shape in [values["collider"]] if "collider" in values else kept:
            if isinstance(shape, ConvexShape):
                check_swept_size(greatest(shape.bounds.max - shape.bounds.min), "a projectile's collider")


def assign(columns: Columns, rows: Integers | slice, values: dict[str, Any]) -> None:
    """Doing this twice does what doing it once does, so it can be a step of a journal."""
    plain = {
        "velocity": columns.velocities,
        "layer": columns.filters[:, 0],
        "mask": columns.filters[:, 1],
        **{name: columns.flights[name] for name in ("gravity", "drag", "owner")},
    }
    for name in values.keys() & plain.keys():
        plain[name][rows] = values[name]
    for name, bit in ("trigger", TRIGGER), ("projectile", PROJECTILE):
        if name in values:
            _set_flag(columns, rows, bit, values[name])
    if "velocity" in values or "projectile" in values:
        _set_flag(columns, rows, LANDED, False)
    if "collider" in values:
        columns.colliders[rows] = NONE if values["collider"] is None else columns.shapes.index_of(values["collider"])
        _set_flag(columns, rows, POSED, False)
    if "profile" in values:
        _assign_profile(columns, rows, values["profile"])
    if "collider" in values or "profile" in values:
        _give_bodies(columns, np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows)


def read(columns: Columns, row: int) -> Entity:
    flags = int(columns.flags[row])
    (gravity, drag, owner) = columns.flights[row].item()
    collider = columns.shapes.values.get(int(columns.colliders[row]))
    keys = columns.keys[row]
    return Entity(
        id=int(columns.ids[row]),
        position=Vec3(*columns.positions[row].tolist()),
        velocity=Vec3(*columns.velocities[row].tolist()),
        collider=collider if isinstance(collider, ConvexShape) else None,
        profile=columns.tunings.values.get(int(columns.profiles[row])),
        input=Input(**dict(zip(keys.dtype.names, keys.item(), strict=True))) if flags & WALKER else None,
        layer=int(columns.filters[row, 0]),
        mask=int(columns.filters[row, 1]),
        trigger=bool(flags & TRIGGER),
        projectile=bool(flags & PROJECTILE),
        landed=bool(flags & LANDED),
        gravity=gravity,
        drag=drag,
        owner=owner or None,
    )


def _set_flag(columns: Columns, rows: Integers | slice, bit: int, value: bool) -> None:
    columns.flags[rows] = columns.flags[rows] & ~bit | bit * value


def _assign_profile(columns: Columns, rows: Integers | slice, profile: Profile | None) -> None:
    if profile is None and (columns.flags[rows] & WALKER).any():  # so that it starts afresh if it ever walks again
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
