"""The joining rules, applied to one cell at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from voxelcollide.world._blocks.joining import (
    CHORUS_STEMS,
    DOWN,
    SIDES,
    STAIR_SHAPES,
    UP,
    Family,
    has_post,
    joins,
    stair_shapes,
)
from voxelcollide.world._variants.variant import Variant, remembered

Around: TypeAlias = Callable[[int], Variant]  # the block on one side of a cell
Sides: TypeAlias = tuple[int, ...]

_NO_MATE = -1


def fitted(block: Variant, around: Around, sides: Sides) -> Variant:
    """The block, joined to what is on these sides of it. Its other arms stay as a file or a program set them."""
    return _fitted_among(block, sides, *map(around, _sides_that_matter(block, sides)))


@remembered
def _sides_that_matter(block: Variant, sides: Sides) -> Sides:
    family, horizontal_sides = block.as_neighbor.family, tuple(side for side in sides if side < len(SIDES))
    if not block.follows_neighbors:
        return ()
    if family == Family.STAIRS:
        return tuple(range(len(SIDES))) if horizontal_sides else ()
    if family == Family.WALL:
        return (*horizontal_sides, UP)
    return sides if family == Family.CHORUS_PLANT else horizontal_sides


@remembered
def _fitted_among(block: Variant, sides: Sides, *neighbors: Variant) -> Variant:
    if not neighbors:
        return block
    family, around = block.as_neighbor.family, dict(zip(_sides_that_matter(block, sides), neighbors, strict=True))
    if family == Family.STAIRS:
        facings = (_facing_of_mate(block, other) for other in neighbors)
        return block.replace(shape=_stair_shape(block.as_neighbor.facing, *facings))
    arms = {SIDES[side]: joins(family, side, around[side].as_neighbor) for side in sides if side < len(SIDES)}
    if family == Family.WALL:
        return _fitted_wall(block, around, arms, must_check_post=UP in sides)
    if family == Family.CHORUS_PLANT:
        ends = {"up": UP, "down": DOWN}
        arms |= {name: around[side].name in CHORUS_STEMS for name, side in ends.items() if side in sides}
    return block.replace(**{name: str(is_joined).lower() for name, is_joined in arms.items()})


def _fitted_wall(wall: Variant, around: dict[int, Variant], arms: dict[str, bool], must_check_post: bool) -> Variant:
    """An arm that stays keeps its height."""
    before = {name: wall.properties.get(name, "none") != "none" for name in SIDES}
    changes = {name: "low" if is_joined else "none" for name, is_joined in arms.items() if is_joined != before[name]}
    if changes or must_check_post:
        is_covered = around[UP].name != "air"
        changes["up"] = str(has_post(list((before | arms).values()), is_covered)).lower()
    return wall.replace(**changes)


def _facing_of_mate(stairs: Variant, other: Variant) -> int:
    """That of stairs of the same half, or else _NO_MATE."""
    is_mate = other.as_neighbor.family == Family.STAIRS and other.has("half", "top") == stairs.has("half", "top")
    return other.as_neighbor.facing if is_mate else _NO_MATE


@remembered
def _stair_shape(facing: int, *facings_of_mates: int) -> str:
    mates = np.array(facings_of_mates)
    shapes = stair_shapes(np.array([facing]), lambda side: (mates[side] != _NO_MATE, mates[side] % len(SIDES)))
    return STAIR_SHAPES[shapes.item()]
