"""The components that an entity can have, and what `Entities` reports about them."""

from __future__ import annotations

import typing
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from voxelcollide import ConvexShape, Vec3
from voxelcollide._support.checks import Flags, Floats, Integers
from voxelcollide._support.fields import description, document
from voxelcollide.kernels.core.fields import SETTING
from voxelcollide.world._character.effects import Effects
from voxelcollide.world._character.input import Input
from voxelcollide.world._character.profile import Profile
from voxelcollide.world._entities.columns import PLACES
from voxelcollide.world._queries.results import Hit

Switches: TypeAlias = bool | Sequence[bool] | np.bool_ | NDArray[Any]
Wholes: TypeAlias = int | Sequence[int] | np.integer[Any] | NDArray[Any]
Numbers: TypeAlias = float | Sequence[float] | np.number[Any] | NDArray[Any]
Vectors: TypeAlias = Sequence[float] | Sequence[Sequence[float]] | NDArray[Any]

if TYPE_CHECKING:  # Python has defaults for type variables only from 3.13 on
    from typing_extensions import TypeVar

    Flag = TypeVar("Flag", default=Flags)
    Number = TypeVar("Number", default=Floats)
    Whole = TypeVar("Whole", default=Integers)
    Cells = TypeVar("Cells", default=Integers)
    Name = TypeVar("Name", default=NDArray[np.str_])
else:
    Flag, Number, Whole, Cells, Name = map(typing.TypeVar, ("Flag", "Number", "Whole", "Cells", "Name"))

COMPONENTS = {name: place for name, place in PLACES.items() if place.field.role == SETTING}
# The components that are objects, or that a step changes.
OTHER_COMPONENTS = {
    "collider": "Any built-in shape, relative to its position. Without one it is a point, or a walker's body.",
    "profile": "Makes it a walker, which moves like a `Character`. Its gravity and drag are the profile's.",
    "effects": "A walker's potion effects, enchantments and abilities.",
    "velocity": PLACES["velocity"].field.meaning,
}


class Components(TypedDict, total=False):
    """The keyword arguments of `Entities.create`, `create_many` and `configure`, which `Entity` documents.

    Each is one value for all of the entities, or a list or an array with one for each.
    """

    collider: ConvexShape | Iterable[ConvexShape | None] | None
    profile: Profile | Iterable[Profile | None] | None
    velocity: Vectors
    layer: Wholes
    mask: Wholes
    trigger: Switches
    projectile: Switches
    gravity: Numbers
    drag: Numbers
    owner: Wholes | Sequence[int | None] | None
    dynamic: Switches
    bounce: Numbers
    friction: Numbers
    buoyancy: Numbers
    solid: Switches
    pushable: Switches
    frozen: Switches
    world_mask: Wholes
    effects: Effects | Iterable[Effects | None] | None


@dataclass(frozen=True, kw_only=True)
class Entity:
    """A copy of one entity's components, from `Entities.get`. Its figures are per tick of its `Entities`."""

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


document(
    Entity,
    {name: PLACES[name].field.meaning for name in ("id", "position", "landed")}
    | {"input": "The keys that a walker holds, or None."}
    | OTHER_COMPONENTS
    | {name: description(place.field) for name, place in COMPONENTS.items()},
)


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
class WalkerStatus(Generic[Flag, Number, Whole, Cells, Name]):
    """What `Character` reports under the same names, for any entities. For many ids, each is an array.

    What does not apply to an entity's kind is false or zero.
    """

    on_ground: Flag
    hit_wall: Flag
    hit_ceiling: Flag
    in_water: Flag
    in_lava: Flag
    climbing: Flag
    crushed: Flag
    fall_distance: Number
    landed_fall: Number
    sprinting: Flag
    flying: Flag
    ground_normal: Floats
    ground_velocity: Floats
    ground_turn: Number
    on_block: Flag
    ground_cell: Cells
    ground_solid_id: Whole
    pose: Name
    eye_height: Number
    swimming: Flag
    gliding: Flag
    in_powder_snow: Flag
    driven: Flag
    following: Flag
    arrived: Flag


# Where the attributes of the status lie. Only `eye_height` has no place.
REPORTED = {
    name: place
    for name in WalkerStatus.__annotations__
    if (place := PLACES.get(f"walker.{name.removesuffix('_id')}") or PLACES.get(name))
}

document(
    WalkerStatus,
    {name: place.field.meaning for name, place in REPORTED.items()}
    | {
        "ground_turn": "How far its ground turned in the last tick, in degrees to add to a camera's yaw.",
        "pose": 'One of "standing", "crouching" and "crawling".',
        "eye_height": "How far its eyes are above its feet.",
    },
)
