"""The joining rules, applied to one cell at a time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from voxelcollide.world._blocks.joining import (
    CHORUS_STEMS,
    DOWN,
    SIDES,
    STAIR_SHAPES,
    STEPS,
    UP,
    Family,
    has_post,
    joins,
    stair_shapes,
)
from voxelcollide.world._building.site import Site, beside
from voxelcollide.world._building.variants import Variant
from voxelcollide.world._storage.cells import Cell

_ALL_SIDES = range(len(STEPS))


def fitted(site: Site, cell: Cell, block: Variant, sides: Sequence[int] = _ALL_SIDES) -> Variant:
    """The block, joined to what is on these sides of the cell. Its other arms stay as a file or a program set them."""
    family = block.as_neighbor().family
    if family in (Family.NONE, Family.DOOR, Family.GATE):
        return block
    horizontal_sides = [side for side in sides if side < len(SIDES)]
    if family == Family.STAIRS:
        return block.replace(shape=_stair_shape(site, cell, block)) if horizontal_sides else block
    arms = {SIDES[side]: joins(family, side, site[beside(cell, side)].as_neighbor()) for side in horizontal_sides}
    if family == Family.WALL:
        return _fitted_wall(site, cell, block, arms, must_check_post=UP in sides)
    if family == Family.CHORUS_PLANT:
        ends = {"up": UP, "down": DOWN}
        arms |= {name: site[beside(cell, side)].name in CHORUS_STEMS for name, side in ends.items() if side in sides}
    return block.replace(**{name: str(is_joined).lower() for name, is_joined in arms.items()})


def fit_neighbors(site: Site) -> None:
    """Join what surrounds the cells that have been set. A block that would grow into someone stays as it is."""
    for cell in site.cells:
        for side in _ALL_SIDES:
            adjacent = beside(cell, side)
            block = site[adjacent]
            joined = fitted(site, adjacent, block, [side ^ (2 if side < len(SIDES) else 1)])
            if joined.type != block.type and site.has_room(adjacent, joined):
                site[adjacent] = joined


def _fitted_wall(site: Site, cell: Cell, wall: Variant, arms: dict[str, bool], must_check_post: bool) -> Variant:
    """An arm that stays keeps its height."""
    before = {name: wall.properties.get(name, "none") != "none" for name in SIDES}
    changes = {name: "low" if is_joined else "none" for name, is_joined in arms.items() if is_joined != before[name]}
    if changes or must_check_post:
        is_covered = site[beside(cell, UP)].name != "air"
        changes["up"] = str(has_post(list((before | arms).values()), is_covered)).lower()
    return wall.replace(**changes)


def _stair_shape(site: Site, cell: Cell, stairs: Variant) -> str:
    around = [site[beside(cell, side)] for side in range(len(SIDES))]
    is_top = stairs.has("half", "top")
    are_stairs = np.array([b.as_neighbor().family == Family.STAIRS and b.has("half", "top") == is_top for b in around])
    facings = np.array([block.as_neighbor().facing for block in around])
    shapes = stair_shapes(np.array([stairs.as_neighbor().facing]), lambda side: (are_stairs[side], facings[side]))
    return STAIR_SHAPES[shapes.item()]
