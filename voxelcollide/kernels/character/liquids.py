"""Liquids as any box feels them: their depth, their currents, and bubble columns."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.vector import UP, ZERO, Box, Cell, Vec3, gaps, greatest, is_zero, length, shifted
from voxelcollide.kernels.runtime import float32, helper, inline
from voxelcollide.kernels.scene.blocks import DRY, NO_BUBBLES, RISING_BUBBLES, WATER, BlockKind
from voxelcollide.kernels.scene.nearby import Nearby, felt_kind
from voxelcollide.kernels.scene.nearby_blocks import UNIT_CUBE
from voxelcollide.kernels.scene.records import (
    Scene,
    block_at,
    cell_of,
    chunk_key,
    corner_of,
    find_chunk,
    index_in_chunk,
    same_cell,
    side_of,
)

# Minecraft's figures. Those wrapped in float32 are floats there.
SHALLOW_DEPTH = 0.4
LIQUID_INSET = 0.001
SOURCE_HEIGHT = float32(8 / 9)
WATER_PUSH, LAVA_PUSH = 0.014, 0.0023333333333333335
WATERFALL_PULL = 6.0
NO_FLOW = float32(1e-5)
# Minecraft rounds the height of a surface to float32. Beyond its tallest worlds that would grow coarse.
GAME_HEIGHT = 2048


class Immersion(NamedTuple):
    depth: float  # of the bottom of the box; negative when it is dry
    flow: Vec3  # the mean of the cells that it is in, at most 1 long


@helper
def surface_in(near: Nearby, cell: Cell, liquid: int) -> float:
    """The height of a liquid in a cell, or minus infinity."""
    kind = felt_kind(near, cell)
    if kind.liquid != liquid:
        return -math.inf
    surface = cell.y + (1.0 if felt_kind(near, _above(cell, 1)).liquid == liquid else kind.liquid_height)
    return float32(surface) if abs(cell.y) <= GAME_HEIGHT else surface


@helper
def immersion(near: Nearby, box: Box, liquid: int, with_flow: bool) -> Immersion:
    low = cell_of(box.low)
    end = cell_of(-box.high)
    deepest = -math.inf
    total = ZERO
    count = 0
    for x in range(low.x, -end.x):
        for y in range(low.y, -end.y):
            for z in range(low.z, -end.z):
                depth = surface_in(near, Cell(x, y, z), liquid) - box.low.y
                deepest = max(deepest, depth)
                if with_flow and depth >= 0.0:
                    count += 1
                    if not is_still(near.scene, Cell(x, y, z)):
                        total += _flow_in(near, Cell(x, y, z)) * (deepest if deepest < SHALLOW_DEPTH else 1.0)
    return Immersion(deepest, total if is_zero(total) else total / count)


@inline
def push_of(liquid: int) -> float:
    """What a full current adds to a velocity in a tick."""
    return WATER_PUSH if liquid == WATER else LAVA_PUSH


@inline
def unit_flow(flow: Vec3) -> Vec3:
    """Scaled to length 1, unless it is only what rounding has left of flows that cancel."""
    return flow / length(flow) if length(flow) >= NO_FLOW else ZERO


@inline
def is_still(scene: Scene, cell: Cell) -> bool:
    """A quick test that settles most of a lake: the four neighbours of a liquid's cell hold the same block."""
    cells = find_chunk(scene.chunks, chunk_key(cell)).cells
    block = cells[index_in_chunk(cell)]
    is_level = not scene.kinds[block].falling
    for side in range(4):
        step = side_of(side)
        beside = Cell(cell.x + step.x, cell.y, cell.z + step.z)
        is_in_chunk = same_cell(chunk_key(beside), chunk_key(cell))
        is_level &= block == (cells[index_in_chunk(beside)] if is_in_chunk else block_at(scene, beside))
    return is_level


@helper
def _flow_in(near: Nearby, cell: Cell) -> Vec3:
    """Down the slope of the surface; and in a falling liquid, down along a wall."""
    kind = felt_kind(near, cell)
    flow = ZERO
    is_waterfall = False
    for side in range(4):
        step = side_of(side)
        beside = Cell(cell.x + step.x, cell.y, cell.z + step.z)
        flow += Vec3(float(step.x), 0.0, float(step.z)) * _slope(near, kind, beside)
        if kind.falling:
            is_waterfall |= felt_kind(near, beside).guides_falls or felt_kind(near, _above(beside, 1)).guides_falls
    return unit_flow(unit_flow(flow) - UP * WATERFALL_PULL) if is_waterfall else unit_flow(flow)


@inline
def _slope(near: Nearby, kind: BlockKind, beside: Cell) -> float:
    neighbour = felt_kind(near, beside)
    if neighbour.liquid == kind.liquid:
        return float32(kind.liquid_height - neighbour.liquid_height)
    if not _is_open(neighbour):
        return 0.0
    lower = felt_kind(near, _above(beside, -1))
    if lower.liquid != kind.liquid:
        return 0.0
    return float32(kind.liquid_height - float32(lower.liquid_height - SOURCE_HEIGHT))


@helper
def bubbled(near: Nearby, box: Box, felt: Box, is_sinking: bool, rise: float) -> float:
    """An upward velocity, after each cell of a bubble column has acted on it that the box is in and `felt` is not.

    They act in the order in which it meets them, so the limit of the last one holds.
    """
    low = cell_of(box.low)
    end = cell_of(-box.high)
    for layer in range(-end.y - low.y):
        y = -end.y - 1 - layer if is_sinking else low.y + layer
        for x in range(low.x, -end.x):
            for z in range(low.z, -end.z):
                bubbles = felt_kind(near, Cell(x, y, z)).bubbles
                if bubbles != NO_BUBBLES and greatest(gaps(felt, shifted(UNIT_CUBE, corner_of(Cell(x, y, z))))) >= 0.0:
                    is_top = _is_open(felt_kind(near, Cell(x, y + 1, z)))
                    if bubbles == RISING_BUBBLES:
                        rise = min(rise + 0.1, 1.8) if is_top else min(rise + 0.06, 0.7)
                    else:
                        rise = max(rise - 0.03, -0.9 if is_top else -0.3)
    return rise


@inline
def _is_open(kind: BlockKind) -> bool:
    return kind.liquid == DRY and len(kind.boxes) + len(kind.triangles) == 0


@inline
def _above(cell: Cell, cells: int) -> Cell:
    return Cell(cell.x, cell.y + cells, cell.z)
