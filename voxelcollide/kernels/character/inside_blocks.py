"""The blocks that act on a player after its move: cobwebs, powder snow, honey and bubble columns.

As in Minecraft, they are sought along the way that the move took: along Y, then along X and Z one after the other.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.liquids import bubbled
from voxelcollide.kernels.character.state import Player
from voxelcollide.kernels.character.surroundings import may_feel, touches_wall
from voxelcollide.kernels.core.tolerances import LEG, TOUCH
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    UP,
    ZERO,
    Box,
    Cell,
    Vec3,
    along,
    clamped,
    component,
    gaps,
    greatest,
    grown,
    horizontal,
    is_zero,
    length,
    middle,
    shifted,
    swept,
    with_y,
    within,
)
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.movement.box_path import Y
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.nearby_blocks import UNIT_CUBE
from voxelcollide.kernels.scene.records import cell_of, corner_of

# Minecraft's figures.
TOUCH_INSET = 1e-5
HONEY_FALL = 0.05


class _MovePart(NamedTuple):
    end: Vec3  # from where the whole move ended
    motion: Vec3
    is_made: bool  # one of no length is skipped, unless the player did not move at all


@inline
def _part_of(player: Player, moved: Vec3, index: int) -> _MovePart:
    """One of the three straight parts of a move."""
    across = horizontal(moved)
    if index == 0:
        return _MovePart(-across, UP * moved.y, moved.y != 0.0 or is_zero(moved))
    first = across if player.first_axis == Y else along(player.first_axis, component(moved, player.first_axis))
    end, motion = (first - across, first) if index == 1 else (ZERO, across - first)
    return _MovePart(end, motion, not is_zero(motion))


@inline
def feel_blocks(player: Player, moved: Vec3) -> None:
    """Let every cell act that the body was in during its move, from its start to its end."""
    player.walker.in_powder_snow = False
    is_among_effects = not within(moved, LEG) or may_feel(player, grown(swept(player.body, -moved), TOUCH_INSET))
    if is_among_effects:
        for index in range(3):
            _feel_part(player, _part_of(player, moved, index))
    if player.scene.has_materials and not player.walker.on_ground and touches_wall(player, sticky=True):
        _slide_down(player)
    if is_among_effects and not player.has_felt_bubbles:
        player.velocity += UP * (bubble_lift(player, moved, player.velocity.y) * player.tuning.tick_length)


@helper
def bubble_lift(player: Player, moved: Vec3, rise: float) -> float:
    """What bubble columns add to an upward velocity. Each cell acts once, if the body is in it as a part ends.

    The cells that it only passes count too in a part of a block or more.
    """
    lifted = rise
    felt = NOWHERE
    for index in range(3 if player.scene.has_bubbles else 0):
        part = _part_of(player, moved, index)
        if part.is_made:
            is_fast = length(part.motion) > 1.0 - TOUCH_INSET
            way_back = clamped(-part.motion, grown(Box(ZERO, ZERO), LEG)) if is_fast else ZERO
            box = grown(swept(shifted(player.body, player.position + part.end), way_back), -TOUCH_INSET)
            lifted = bubbled(player, box, felt, part.motion.y < 0.0, lifted)
            felt = box
    return lifted - rise


@helper
def _feel_part(player: Player, part: _MovePart) -> None:
    legs = max(math.ceil(length(part.motion) / LEG), 1) if part.is_made else 0
    for leg in range(legs):
        start = part.end + part.motion * (leg / legs - 1.0)
        region = grown(swept(shifted(player.body, start), part.motion / legs), TOUCH_INSET)
        if may_feel(player, region):
            low, high = cell_of(region.low + player.position), cell_of(region.high + player.position)
            for x in range(low.x, high.x + 1):
                for y in range(low.y, high.y + 1):
                    for z in range(low.z, high.z + 1):
                        _feel_cell(player, Cell(x, y, z), part)


@helper
def _feel_cell(player: Player, cell: Cell, part: _MovePart) -> None:
    kind = felt_kind(player, cell)
    if not kind.acts_in_passing:
        return
    # A body cannot get into the cell of a full cube, so there touching is enough.
    corner = corner_of(cell) - player.position
    space = grown(shifted(UNIT_CUBE, corner), TOUCH_INSET if kind.is_cube else -TOUCH_INSET)
    start = middle(player.body) + part.end - part.motion
    path = bvh.swept_box(start, part.motion, (player.body.high - player.body.low) * 0.5)
    is_inside = greatest(gaps(player.body, space)) < 0.0
    is_touched = is_inside or bvh.entry_time(path, space, 1.0) < math.inf
    player.walker.in_powder_snow |= kind.powder and is_touched
    if kind.entangles and is_touched and (not kind.powder or felt_kind(player, cell_of(player.position)).powder):
        player.walker.entangled = True
        player.walker.drag = kind.drag
        player.walker.fall_distance = player.walker.landed_fall = 0.0
    if kind.sticky_sides and is_inside and len(kind.boxes) > 0 and not player.walker.on_ground:
        block = shifted(kind.boxes[0], corner)
        apart = gaps(player.body, block)
        if block.high.y > TOUCH and max(apart.x, apart.z) > -TOUCH:
            _slide_down(player)


@helper
def _slide_down(player: Player) -> None:
    gravity = player.tuning.gravity
    drag = player.tuning.vertical_drag
    velocity = player.velocity
    fall = velocity.y / drag + gravity  # the speed before this tick's gravity
    if fall < -gravity:
        kept = -HONEY_FALL / fall if fall < -HONEY_FALL - gravity else 1.0
        player.velocity = with_y(horizontal(velocity) * kept, (-HONEY_FALL - gravity) * drag)
        player.walker.fall_distance = 0.0
