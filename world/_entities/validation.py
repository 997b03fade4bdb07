"""Which components go together, and which would have no effect."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide import ConvexShape
from voxelcollide._support import checks
from voxelcollide._support.checks import Integers
from voxelcollide._support.fields import settings_of
from voxelcollide.kernels.core.tolerances import MIN_BODY_SIZE
from voxelcollide.kernels.core.vector import greatest, least
from voxelcollide.kernels.entities.fields import (
    ANY_SORT,
    ATTACHED,
    BY_RULE,
    DYNAMIC,
    KINEMATIC,
    LOOSE,
    PADDLES,
    PROJECTILE,
    PUSHABLE,
    RAILS,
    SOLID,
    TRIGGER,
    WALKER,
)
from voxelcollide.world._character.profile import Profile
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.components import COMPONENTS
from voxelcollide.world._entities.defaults import default_of
from voxelcollide.world._queries.body import check_swept_size
from voxelcollide.world._storage.storage import Storage

_EXCLUSIVE = [
    *itertools.combinations((WALKER, PROJECTILE, DYNAMIC), 2),
    *itertools.combinations((LOOSE, RAILS, PADDLES), 2),
    *[(SOLID, other) for other in (WALKER, PROJECTILE, TRIGGER, RAILS)],
]
_PHRASES = {
    WALKER: "have a profile",
    PROJECTILE: "be a projectile",
    DYNAMIC: "be dynamic",
    SOLID: "be solid",
    TRIGGER: "be a trigger",
    LOOSE: "be loose",
    RAILS: "follow rails",
    PADDLES: "have paddles",
}
SORTS = {
    WALKER: "a walker",
    DYNAMIC: "a dynamic entity",
    PROJECTILE: "a projectile",
    KINEMATIC: "a kinematic entity",
}
_CURES = {WALKER: "a profile", DYNAMIC: "dynamic=True", PROJECTILE: "projectile=True"}
_CHECKED_FLAGS = ANY_SORT | SOLID | TRIGGER | PUSHABLE | BY_RULE | ATTACHED
SOLID_CHILD = "a child cannot be solid: make it the parent, or leave it unattached and move it by set_positions"


def check_solids_allowed(storage: Storage | None, flags: Integers) -> None:
    if storage is not None and storage.host is not None and (flags & SOLID).any():
        raise ValueError("a ship holds no solids, so these entities cannot be solid: use those of the world it is in")


def check_together(columns: Columns, flags: Integers, colliders: Integers) -> None:
    """Refuse entities with these flags and these indices of colliders, if any of them makes no sense."""
    both = colliders << _CHECKED_FLAGS.bit_length() | flags & _CHECKED_FLAGS
    for each in (np.unique(both) if (both != both[:1]).any() else both[:1]).tolist():
        collider = columns.shapes.values.get(each >> _CHECKED_FLAGS.bit_length())
        _check_one(each & _CHECKED_FLAGS, collider if isinstance(collider, ConvexShape) else None)


def _check_one(flags: int, collider: ConvexShape | None) -> None:
    for first, second in _EXCLUSIVE:
        if flags & first and flags & second:
            raise ValueError(
                f"an entity cannot both {_PHRASES[first]} and {_PHRASES[second]}: drop one, or make two entities"
            )
    if flags & SOLID and flags & ATTACHED:
        raise ValueError(SOLID_CHILD)
    if flags & PUSHABLE and not (flags & DYNAMIC and flags & SOLID):
        raise ValueError("a pushable entity must also be dynamic and solid")
    if collider is None:
        if flags & (SOLID | DYNAMIC):
            raise ValueError(f"a {'solid' if flags & SOLID else 'dynamic'} entity needs a collider")
        return
    if flags & SOLID:
        checks.points([collider.bounds.min, collider.bounds.max], "the bounds of a solid entity's collider")
    if flags & (PROJECTILE | DYNAMIC):
        size = collider.bounds.max - collider.bounds.min
        check_swept_size(greatest(size), f"{SORTS[flags & ANY_SORT]}'s collider")
        if flags & DYNAMIC and least(size) < MIN_BODY_SIZE:
            raise ValueError(
                f"a dynamic entity's collider must be at least {MIN_BODY_SIZE:g} wide on every axis; "
                "give it a thicker one, or dynamic=False"
            )


def check_effect(
    name: str, values: NDArray[Any], flags: Integers, kinds: Integers, has_world: bool, tick_length: float
) -> None:
    """Refuse a component that was given to entities on which it has no effect.

    Its default may be given to any, except that a walker's profile would overrule it: `gravity=0` would not float it.
    """
    declared = COMPONENTS[name].field
    lacks_world = declared.needs_world and not has_world
    is_idle = (flags & (declared.applies or ANY_SORT) == 0) | lacks_world
    if not is_idle.any():
        return
    in_profile = next((each for each in settings_of(Profile) if each.endswith(name)), None)
    if not (in_profile and is_idle.all()):
        is_idle &= (values != declared.default) & (values != default_of(name, flags, kinds, tick_length))
    if not is_idle.any():
        return
    if lacks_world:
        raise ValueError(f"an entity that is given {name} needs a world: use Entities(world)")
    sort = int(flags[is_idle.argmax()]) & ANY_SORT
    cure = f"give it {' or '.join(text for bit, text in _CURES.items() if bit & declared.applies)}, or leave {name} out"
    if sort == WALKER and in_profile:
        cure = f"give it profile.replace({in_profile}=...)"
    elif sort != KINEMATIC:
        cure = f"leave it out, or use {' or '.join(SORTS[bit] for bit in _CURES if bit & declared.applies)}"
    raise ValueError(f"{name} has no effect on {SORTS[sort]}: {cure}")
