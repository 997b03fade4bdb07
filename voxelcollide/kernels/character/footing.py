"""The blocks at a character's feet, which set its grip, its speed and its jump."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.vector import UP, Box, Cell, Vec3, with_y
from voxelcollide.kernels.runtime import float32, helper, inline
from voxelcollide.kernels.scene.blocks import ORDINARY_SLIPPERINESS, WATER, BlockKind
from voxelcollide.kernels.scene.records import (
    AIR,
    NO_SOLID,
    Scene,
    Source,
    cell_of,
    find_pose,
    kind_in_mask,
    kind_met,
    material_of,
)
from voxelcollide.kernels.scene.ships import block_aboard, kind_aboard, mask_aboard, own_cell

# How far below the feet Minecraft looks for the block that sets friction and speed, and for the one that bounces.
FRICTION_DEPTH = float32(0.500001)
BOUNCE_DEPTH = float32(0.2)
SUPPORT_DEPTH = 1e-6
LEVEL_ENOUGH = 0.9  # the cosine of a ship's tilt
ORDINARY_GRIP = float32(ORDINARY_SLIPPERINESS)


class Stance(NamedTuple):
    position: Vec3
    support: Source
    world_mask: int


@inline
def support_probe(body: Box) -> Box:
    """What supports a body lies in this."""
    return Box(body.low - UP * SUPPORT_DEPTH, with_y(body.high, body.low.y))


@helper
def kind_under(scene: Scene, stance: Stance, depth: float) -> BlockKind:
    """The block at `depth` under the feet, in the column that supports them."""
    support, mask = stance.support, stance.world_mask
    if support.solid != NO_SOLID:
        return material_of(scene, support.solid) if support.block == AIR else _kind_of_deck(scene, stance, depth)
    cell = cell_of(stance.position - UP * depth)
    if support.block != AIR:
        return _kind_in_column(scene, support.cell, cell.y, mask)
    aboard = block_aboard(scene, stance.position - UP * depth, mask)
    return kind_in_mask(scene, cell, mask) if aboard.block == AIR else kind_met(scene, aboard)


@inline
def _kind_in_column(grid: Scene, support: Cell, y: int, mask: int) -> BlockKind:
    kind = kind_in_mask(grid, support, mask)
    if y == support.y or kind.overhangs or len(kind.triangles) > 0:
        return kind
    return kind_in_mask(grid, Cell(support.x, y, support.z), mask)


@helper
def _kind_of_deck(scene: Scene, stance: Stance, depth: float) -> BlockKind:
    """A ship that lies on its side has no columns to look down."""
    support, slot = stance.support, find_pose(scene.poses, stance.support.solid)
    if slot < 0 or len(scene.solids[slot].blocks) == 0:
        return scene.kinds[AIR]
    pose = scene.poses[slot]
    y = own_cell(pose, stance.position - UP * depth).y if pose.basis.y.y > LEVEL_ENOUGH else support.cell.y
    return _kind_in_column(
        scene.solids[slot].blocks[0], support.cell, min(y, support.cell.y), mask_aboard(stance.world_mask)
    )


@inline
def slipperiness_at(scene: Scene, stance: Stance) -> float:
    return kind_under(scene, stance, FRICTION_DEPTH).slipperiness if scene.has_slipperiness else ORDINARY_GRIP


@inline
def speed_factor_at(scene: Scene, stance: Stance) -> float:
    if not scene.has_speed_factors:
        return 1.0
    feet = kind_in_mask(scene, cell_of(stance.position), stance.world_mask)
    if feet.speed_factor != 1.0 or (feet.liquid == WATER and not feet.waterlogged):
        return feet.speed_factor
    factor = kind_aboard(scene, stance.position, stance.world_mask).speed_factor if scene.has_ships else 1.0
    return factor if factor != 1.0 else kind_under(scene, stance, FRICTION_DEPTH).speed_factor


@inline
def treading_factor(scene: Scene, stance: Stance, rise: float) -> float:
    """What a springy block leaves of the speed of a body that is on it."""
    return 0.4 + 0.2 * abs(rise) if abs(rise) < 0.1 and kind_under(scene, stance, BOUNCE_DEPTH).springy else 1.0


@inline
def jump_factor_at(scene: Scene, stance: Stance) -> float:
    if not scene.has_jump_factors:
        return 1.0
    factor = kind_in_mask(scene, cell_of(stance.position), stance.world_mask).jump_factor
    if factor == 1.0 and scene.has_ships:
        factor = kind_aboard(scene, stance.position, stance.world_mask).jump_factor
    return factor if factor != 1.0 else kind_under(scene, stance, FRICTION_DEPTH).jump_factor
