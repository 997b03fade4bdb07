"""The components that an entity can have, and what `Entities` reports about them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide import ConvexShape, Vec3
from voxelcollide._support.checks import Flags, Floats, Integers
from voxelcollide.world._character.effects import Effects
from voxelcollide.world._character.input import Input
from voxelcollide.world._character.profile import Profile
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
    dynamic: bool
    bounce: ArrayLike
    friction: ArrayLike
    buoyancy: ArrayLike
    solid: bool
    pushable: bool
    frozen: ArrayLike
    world_mask: ArrayLike
    effects: Effects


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
        landed: The projectile has hit something, and moves with it until that is gone, or it is given a velocity.
        gravity: Taken from the upward velocity after each step, or before it if dynamic. Walkers use their profile's.
        drag: The share of velocity that is kept after each step. Walkers use their profile's.
        owner: The entity that a projectile passes through, or None.
        dynamic: It falls, bounces, slides, floats and rides through the world, as its collider's bounding box.
        bounce: The share of its speed into a surface that comes back.
        friction: The share of its speed along ordinary ground that it loses in a tick. On ice it loses less.
        buoyancy: How many times its weight a liquid lifts when it is wholly under. Above 1, it floats.
        solid: It is a solid of the world too: others stand on it, ride it and are stopped by it.
        pushable: Walkers shove it. It must be dynamic and solid.
        frozen: `step` leaves it alone. Others still meet it.
        world_mask: The layers of blocks and solids that it meets.
        effects: A walker's potion effects, enchantments and abilities; None for other entities.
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
    dynamic: bool
    bounce: float
    friction: float
    buoyancy: float
    solid: bool
    pushable: bool
    frozen: bool
    world_mask: int
    effects: Effects | None


@dataclass(frozen=True, kw_only=True)
class Impact:
    """A projectile, by id, and what it hit during a step: `hit.entity`, `hit.cell` or `hit.solid`.

    `velocity` is what it had just before.
    """

    projectile: int
    hit: Hit
    velocity: Vec3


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
    """What `Character` reports under the same names, with one row for each walker.

    `ground_cell` is zero unless `on_block`, and `ground_solid_id` holds `Solid.id`, or 0.
    """

    on_ground: Flags
    hit_wall: Flags
    hit_ceiling: Flags
    in_water: Flags
    in_lava: Flags
    climbing: Flags
    crushed: Flags
    fall_distance: Floats
    landed_fall: Floats
    sprinting: Flags
    flying: Flags
    ground_normal: Floats
    ground_velocity: Floats
    ground_turn: Floats
    on_block: Flags
    ground_cell: Integers
    ground_solid_id: Integers
    pose: NDArray[np.str_]
    eye_height: Floats
    swimming: Flags
    gliding: Flags
    in_powder_snow: Flags
