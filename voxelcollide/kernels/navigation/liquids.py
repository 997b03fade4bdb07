"""The places of a column where a walker swims."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.vector import UP, Box, Cell, Vec3, grown
from voxelcollide.kernels.navigation.agent import FLOATING, PLAIN, Agent, bare_place, fits_at, liquid_at, wettest_cell
from voxelcollide.kernels.navigation.places import FLOAT_HEIGHT, add_place
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.blocks import DRY, NO_BUBBLES, has_shape
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.records import cell_of, may_touch_solid, side_of

SWIM_SPACING = 4  # open water has a place at its surface, and one in so many cells below


@helper
def survey_liquid(agent: Agent, column: Cell, point: Vec3) -> None:
    is_spaced = int(point.y) % SWIM_SPACING == 0 or _is_shaft(agent, cell_of(point))
    if not is_spaced and _is_open_liquid(agent, point + UP * math.ceil(agent.rules.body.high.y), point + UP):
        return
    if not fits_at(agent, point):
        return
    if not _can_swim(agent, point + UP):
        kind, floating = felt_kind(agent, wettest_cell(agent, point)), point + UP * FLOAT_HEIGHT
        is_shallow = (
            kind.liquid != DRY and kind.liquid_height < 1.5 * FLOAT_HEIGHT and liquid_at(agent, point + UP) == DRY
        )
        if not is_shallow or liquid_at(agent, point - UP) != DRY:
            position = floating if not is_shallow and _can_swim(agent, floating) else point
            add_place(agent, column, bare_place(position, FLOATING, PLAIN))
    elif is_spaced:
        add_place(agent, column, bare_place(point, FLOATING, PLAIN))


@inline
def _can_swim(agent: Agent, point: Vec3) -> bool:
    return liquid_at(agent, point) != DRY and fits_at(agent, point)


@inline
def _is_shaft(agent: Agent, cell: Cell) -> bool:
    """Whether a liquid has bubbles, or air beside it. Then each cell has a place, as a body may go in or out at any."""
    is_shaft = felt_kind(agent, cell).bubbles != NO_BUBBLES
    for side in range(4):
        kind = felt_kind(agent, Cell(cell.x + side_of(side).x, cell.y, cell.z + side_of(side).z))
        is_shaft = is_shaft or (kind.liquid == DRY and len(kind.boxes) == 0)
    return is_shaft


@inline
def _is_open_liquid(agent: Agent, head: Vec3, feet: Vec3) -> bool:
    """A quick test that a body which fits in a cell can also swim one higher."""
    is_narrow = agent.rules.body.high.x <= 0.5 and agent.rules.spacing == 1.0 and agent.rules.phase == 0.0
    if not is_narrow or felt_kind(agent, cell_of(feet)).liquid == DRY or agent.scene.has_other_overhangs:
        return False
    kind = felt_kind(agent, cell_of(head))
    under = felt_kind(agent, cell_of(head - UP))
    is_empty = not (has_shape(kind) or has_shape(under))
    return is_empty and not may_touch_solid(agent.scene, grown(Box(feet, head), 1.0))
