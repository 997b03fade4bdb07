"""The components that an entity can have, and what `Entities` reports about them."""

from __future__ import annotations

import typing
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from voxelcollide import Cell, ConvexShape, Vec3
from voxelcollide._support.checks import Flags, Floats, Integers
from voxelcollide._support.fields import FieldPlace, Shown, description, document, kept
from voxelcollide.kernels.character.fields import FLYING, POSES, Keys, Walker
from voxelcollide.kernels.core.fields import SETTING, UNSET
from voxelcollide.kernels.entities.crowd import yaw_of
from voxelcollide.kernels.entities.fields import STEERED, WALKER, Crowd, Filter, Physics
from voxelcollide.kernels.entities.status import StatusRow
from voxelcollide.kernels.runtime import Native, Own, Table, dtype_of, fill, inline, show
from voxelcollide.world._character.effects import Effects, effects_from
from voxelcollide.world._character.input import Input, input_of
from voxelcollide.world._character.profile import Profile
from voxelcollide.world._entities.columns import PLACES, Catalog, Columns
from voxelcollide.world._entities.kinds import ENTITY_KINDS, NO_KIND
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
    "kind": "One of `ENTITY_KINDS`, which gives it the components of Minecraft's entity of that name.",
    "collider": "Any built-in shape, relative to its position. Without one it is a point, or a walker's body.",
    "profile": "Makes it a walker, which moves like a `Character`. Its gravity and drag are the profile's.",
    "effects": "A walker's potion effects, enchantments and abilities.",
    "flying": "A walker's creative flight, as `Character.flying`.",
    "velocity": PLACES["velocity"].field.meaning,
}


class Components(TypedDict, total=False):
    """The keyword arguments of `Entities.create`, `create_many` and `configure`, which `Entity` documents.

    Each is one value for all of the entities, or a list or an array with one for each.
    """

    kind: str | Iterable[str | None] | None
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
    flying: Switches
    yaw: Numbers
    liquid_drag: Numbers | Sequence[float | None] | None
    current: Numbers
    loose: Switches
    rails: Switches
    paddles: Switches
    grips_ice: Switches
    pointlike: Switches
    thrown: Switches
    pierceable: Switches
    back_off: Numbers
    seat_height: Numbers | Sequence[float | None] | None


class _Row(Native):
    """What an `Entity` is read from. The fields have the names of their columns."""

    _ids: int
    _flags: int
    _positions: Vec3
    _velocities: Vec3
    _colliders: int
    _profiles: int
    _filters: Filter
    _physics: Own[Physics]
    _keys: Keys
    _potions: int
    _gear: int
    _is_flying: bool
    _yaws: float
    _parent: int
    _shapes: Catalog[ConvexShape | Profile]
    _tunings: Catalog[Profile]


@dataclass(frozen=True, kw_only=True)
class Entity(Shown, _Row):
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
    flying: bool
    yaw: float
    parent: int | None
    kind: str | None
    liquid_drag: float | None
    current: float
    loose: bool
    rails: bool
    paddles: bool
    grips_ice: bool
    pointlike: bool
    thrown: bool
    pierceable: bool
    back_off: float
    seat_height: float | None


@inline
def copy_row(entity: Entity, columns: Columns, crowd: Crowd, row: int) -> None:
    is_walker = crowd.flags[row] & WALKER != 0
    fill(
        entity,
        crowd.ids[row],
        crowd.flags[row],
        crowd.positions[row],
        crowd.velocities[row],
        crowd.colliders[row],
        crowd.profiles[row],
        crowd.filters[row],
        crowd.physics[row],
        crowd.keys[row],
        crowd.walkers[row].potions if is_walker else 0,
        crowd.walkers[row].gear if is_walker else 0,
        is_walker and crowd.walkers[row].mode == FLYING,
        yaw_of(crowd, row),
        crowd.links[row].parent,
        columns.shapes,
        columns.tunings,
    )


def _expression(start: str, place: FieldPlace) -> str:
    """The source text that reads a field. `start` reads the row of its column."""
    path = start + "".join(f".{key}" if isinstance(key, str) else f"[{key}]" for key in place.path[1:])
    if place.field.is_optional:
        return f"_if_set({path})"
    return f"{path} & {place.mask} != 0" if place.mask else path


def _collider_of(entity: Entity) -> ConvexShape | None:
    collider = entity._shapes.values.get(entity._colliders)
    return collider if isinstance(collider, ConvexShape) else None


def _of_walker(entity: Entity, name: str) -> object:
    """None for any other, except that boats and carts have an input."""
    if not entity._flags & (WALKER | STEERED if name == "input" else WALKER):
        return None
    if name == "profile":
        return entity._tunings.values[entity._profiles]
    return input_of(entity._keys) if name == "input" else effects_from(entity._potions, entity._gear)


def _kind_name(number: int) -> str | None:
    return ENTITY_KINDS[number - 1] if number != NO_KIND else None


def _if_set(number: float) -> float | None:
    return None if number == UNSET else number


def _positive(number: int) -> int | None:
    return number or None


_SHOWN = COMPONENTS | {name: PLACES[name] for name in ("id", "position", "velocity", "landed")}
show(
    Entity,
    **{name: _expression(f"self._{place.path[0]}", place) for name, place in _SHOWN.items()}
    | {name: f"_of_walker(self, {name!r})" for name in ("profile", "input", "effects")}
    | {"collider": "_collider_of(self)", "owner": "_positive(self._physics.owner)", "flying": "self._is_flying"}
    | {"parent": "_positive(self._parent)", "kind": "_kind_name(self._physics.kind)"},
)
document(
    Entity,
    {name: PLACES[name].field.meaning for name in ("id", "position", "landed")}
    | {
        "input": "The keys that a walker, a boat or a cart holds, or None.",
        "parent": PLACES["link.parent"].field.meaning,
    }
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


class _Reports(Native):
    _reports: bytes
    _is_one: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class WalkerStatus(Shown, _Reports, Generic[Flag, Number, Whole, Cells, Name]):
    """What `Character` reports under the same names, for any entities. For many ids, each is an array.

    What does not apply to an entity is false or zero.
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
    hit_unloaded: Flag
    on_rail: Flag


# Where the attributes of the status lie. Only `eye_height` has no place.
REPORTED = {
    name: place
    for name in WalkerStatus.__annotations__
    if (place := PLACES.get(f"walker.{name.removesuffix('_id')}") or PLACES.get(name))
}


def _reported(status: WalkerStatus, name: str) -> Any:
    """Make an attribute from the reports, at its first reading."""
    reports: Any = np.frombuffer(status._reports, _REPORT)
    values: Any = reports[name].copy() if name == "eye_height" else np.array(REPORTED[name].read(reports))
    if name == "ground_turn":
        values = np.degrees(np.arctan2(0.0 - values[:, 0], values[:, 2]))
    elif name in ("on_block", "pose"):
        values = values != 0 if name == "on_block" else np.array(POSES)[values]
    if status._is_one:
        values = Cell(*values[0].tolist()) if name == "ground_cell" else values[0] if values.ndim > 1 else values.item()
    return kept(status, name, values)


@inline
def _first_report(status: WalkerStatus) -> StatusRow:
    return Table(StatusRow, status._reports)[0]


def _status_expression(name: str) -> str:
    """The plain numbers and flags of one entity need no array."""
    place, general = REPORTED.get(name), f"_reported(self, {name!r})"
    if place is None or place.hint not in (bool, float, int) or name in ("on_block", "pose"):
        return general
    start = "_first_report(self)." + ("flags" if place.path[0] == "flags" else "walkers[0]")
    return f"typing.cast(Any, {_expression(start, place)}) if self._is_one else {general}"


_REPORT = np.dtype([("flags", np.int64), ("eye_height", np.float64), ("walkers", dtype_of(Walker))])
show(WalkerStatus, **{name: _status_expression(name) for name in WalkerStatus.__annotations__})
document(
    WalkerStatus,
    {name: place.field.meaning for name, place in REPORTED.items()}
    | {
        "ground_turn": "How far its ground turned in the last tick, in degrees to add to a camera's yaw.",
        "pose": 'One of "standing", "crouching" and "crawling".',
        "eye_height": "How far its eyes are above its feet.",
    },
)
