"""The joining rules, applied to one cell at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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
from voxelcollide.world._variants.variant import Variant

Around: TypeAlias = Callable[[int], Variant]  # the block on one side of a cell


def fitted(block: Variant, around: Around, sides: Sequence[int]) -> Variant:
    """The block, joined to what is on these sides of it. Its other arms stay as a file or a program set them."""
    family = block.as_neighbor().family
    if family in (Family.NONE, Family.DOOR, Family.GATE):
        return block
    horizontal_sides = [side for side in sides if side < len(SIDES)]
    if family == Family.STAIRS:
        return block.replace(shape=_stair_shape(block, around)) if horizontal_sides else block
    arms = {SIDES[side]: joins(family, side, around(side).as_neighbor()) for side in horizontal_sides}
    if family == Family.WALL:
        return _fitted_wall(block, around, arms, must_check_post=UP in sides)
    if family == Family.CHORUS_PLANT:
        ends = {"up": UP, "down": DOWN}
        arms |= {name: around(side).name in CHORUS_STEMS for name, side in ends.items() if side in sides}
    return block.replace(**{name: str(is_joined).lower() for name, is_joined in arms.items()})


def _fitted_wall(wall: Variant, around: Around, arms: dict[str, bool], must_check_post: bool) -> Variant:
    """An arm that stays keeps its height."""
    before = {name: wall.properties.get(name, "none") != "none" for name in SIDES}
    changes = {name: "low" if is_joined else "none" for name, is_joined in arms.items() if is_joined != before[name]}
    if changes or must_check_post:
        is_covered = around(UP).name != "air"
        changes["up"] = str(has_post(list((before | arms).values()), is_covered)).lower()
    return wall.replace(**changes)


def _stair_shape(stairs: Variant, around: Around) -> str:
    others = [around(side) for side in range(len(SIDES))]
    is_top = stairs.has("half", "top")
    are_stairs = np.array([b.as_neighbor().family == Family.STAIRS and b.has("half", "top") == is_top for b in others])
    facings = np.array([block.as_neighbor().facing for block in others])
    shapes = stair_shapes(np.array([stairs.as_neighbor().facing]), lambda side: (are_stairs[side], facings[side]))
    return STAIR_SHAPES[shapes.item()]
