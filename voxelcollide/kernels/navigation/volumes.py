"""The places of a body that flies, or that stays in water.

There is one in each cell of a column where it fits. In open space, one stands for a whole brick of such cells.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.core.vector import UP, ZERO, Box, Cell, Vec3, along, gaps, greatest, shifted, within
from voxelcollide.kernels.navigation.agent import (
    COARSE,
    HOVERING,
    NOWHERE_TO_STAY,
    PLAIN,
    Agent,
    Rules,
    bare_place,
    exit_distance,
    fits_at,
    go_to,
    liquid_at,
    middle_of,
)
from voxelcollide.kernels.navigation.area_costs import cost_of_box, priced
from voxelcollide.kernels.navigation.guide import IN_WATER
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.blocks import WATER
from voxelcollide.kernels.scene.gathering import gather_up_to
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.records import CHUNK_SIZE, cell_of

BRICK_BITS = 2
BRICK = 1 << BRICK_BITS  # columns wide, and blocks high
NUDGE = 0.02  # how far a body that had to be moved out of something keeps from it
LONGEST_NUDGE = 0.5


@inline
def hover_height(rules: Rules) -> float:
    """Above the bottom of its cell, so that the body has as much room over it as under it."""
    return (math.ceil(rules.body.high.y) - rules.body.high.y) / 2


@inline
def voxel_of(column: Cell, position: Vec3) -> Cell:
    """The column and the height of the cell that a place was made for."""
    return Cell(column.x, math.floor(position.y), column.z)


@inline
def anchor_of(voxel: Cell) -> Cell:
    """The voxel of a brick that holds its place, if it has only one."""
    low = ~(BRICK - 1)
    return Cell((voxel.x & low) + BRICK // 2, (voxel.y & low) + BRICK // 2, (voxel.z & low) + BRICK // 2)


@helper
def survey_volume(agent: Agent, column: Cell) -> None:
    rules = agent.rules
    bottom = middle_of(rules, column) + UP * hover_height(rules)
    for base in range(0, CHUNK_SIZE, BRICK):
        anchor = anchor_of(Cell(column.x, base, column.z))
        center = bottom + Vec3((anchor.x - column.x) * rules.spacing, anchor.y, (anchor.z - column.z) * rules.spacing)
        if not _is_open(agent, center):
            for y in range(base, base + BRICK):
                _add(agent, _room_near(agent, bottom + UP * y), PLAIN)
        elif anchor.x == column.x and anchor.z == column.z:
            _add(agent, center, PLAIN | COARSE)


@helper
def _is_open(agent: Agent, center: Vec3) -> bool:
    """Whether the body meets nothing in any voxel of a brick, nor in those around it."""
    rules = agent.rules
    step = Vec3(rules.spacing, 1.0, rules.spacing)
    region = Box(rules.body.low - step * (BRICK // 2 + 1), rules.body.high + step * (BRICK // 2))
    go_to(agent, center, rules.body)
    if rules.travel == IN_WATER and not _is_all_water(agent, shifted(region, center)):
        return False
    if not gather_up_to(agent, region, 0):
        return False
    for obstacle in agent.obstacles:
        if obstacle.is_triangle or greatest(gaps(region, obstacle.bounds)) < 0.0:
            return False
    around = cost_of_box(agent, center, region)
    return not around.pushes and around.factor == cost_of_box(agent, center, rules.body).factor < math.inf


@inline
def _is_all_water(agent: Agent, region: Box) -> bool:
    low, high = cell_of(region.low), cell_of(region.high)
    for y in range(high.y, low.y - 1, -1):
        for x in range(low.x, high.x + 1):
            for z in range(low.z, high.z + 1):
                if felt_kind(agent, Cell(x, y, z)).liquid != WATER:
                    return False
    return True


@helper
def _room_near(agent: Agent, point: Vec3) -> Vec3:
    """The point, or the nearest along an axis and within its voxel at which the body fits."""
    is_buried = agent.rules.phase == 0.0 and felt_kind(agent, cell_of(point)).is_cube
    if is_buried or (agent.rules.travel == IN_WATER and liquid_at(agent, point) != WATER):
        return NOWHERE_TO_STAY
    if fits_at(agent, point):
        return point
    nearest, found = math.inf, NOWHERE_TO_STAY
    for side in range(6):
        direction = along(side >> 1, 1.0 if side & 1 else -1.0)
        go_to(agent, point, agent.rules.body)
        distance = exit_distance(agent, ZERO, direction, 1.0 if side >> 1 == 1 else agent.rules.spacing * LONGEST_NUDGE)
        if distance < nearest:
            moved = point + direction * (distance + NUDGE)
            if math.floor(moved.y) == math.floor(point.y) and fits_at(agent, moved):
                nearest, found = distance, moved
    return found


@inline
def _add(agent: Agent, position: Vec3, traits: int) -> None:
    """A voxel has one place at most."""
    if not within(position, MAX_COORDINATE):
        return
    for known in agent.places:
        if math.floor(known.position.y) == math.floor(position.y):
            return
    agent.places.append(priced(agent, bare_place(position, HOVERING, traits)))
