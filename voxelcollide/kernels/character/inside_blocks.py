"""The blocks that act on a player after its move: cobwebs, powder snow, honey and bubble columns.

As in Minecraft, they are sought along the way that the move took: along Y, then along X and Z one after the other.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.liquids import bubbled
from voxelcollide.kernels.character.state import Player, cling_to
from voxelcollide.kernels.character.surroundings import may_feel, touched_wall
from voxelcollide.kernels.core.rotation import inverse, to_local, turned_bounds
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
from voxelcollide.kernels.scene.blocks import BlockKind
from voxelcollide.kernels.scene.nearby_blocks import UNIT_CUBE
from voxelcollide.kernels.scene.records import NO_SOLID, cell_of, corner_of
from voxelcollide.kernels.scene.ships import (
    NO_SHIP,
    GridFrame,
    feet_cell,
    felt_in,
    first_ship,
    next_ship,
    ship_frame,
    world_frame,
)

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
    if player.scene.has_materials and not player.walker.on_ground and touched_wall(player, sticky=True) != NO_SOLID:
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
            _feel_grid(player, world_frame(player, player.position), region, part)
            mask, world_region = player.filter.layers.world_mask, shifted(region, player.position)
            slot = first_ship(player.scene, mask, world_region)
            while slot != NO_SHIP:
                frame = ship_frame(player, slot, player.position)
                own_part = _MovePart(to_local(frame.basis, part.end), to_local(frame.basis, part.motion), True)
                _feel_grid(player, frame, turned_bounds(inverse(frame.basis), region), own_part)
                slot = next_ship(player.scene, mask, world_region, slot)


@helper
def _feel_grid(player: Player, frame: GridFrame, region: Box, part: _MovePart) -> None:
    low, high = cell_of(region.low + frame.feet), cell_of(region.high + frame.feet)
    for x in range(low.x, high.x + 1):
        for y in range(low.y, high.y + 1):
            for z in range(low.z, high.z + 1):
                kind = felt_in(player, frame, Cell(x, y, z))
                if kind.acts_in_passing:
                    _feel_block(player, frame, kind, corner_of(Cell(x, y, z)) - frame.feet, part)


@helper
def _feel_block(player: Player, frame: GridFrame, kind: BlockKind, corner: Vec3, part: _MovePart) -> None:
    walker, body = player.walker, frame.body
    # A body cannot get into the cell of a full cube, so there touching is enough.
    space = grown(shifted(UNIT_CUBE, corner), TOUCH_INSET if kind.is_cube else -TOUCH_INSET)
    path = bvh.swept_box(middle(body) + part.end - part.motion, part.motion, (body.high - body.low) * 0.5)
    is_inside = greatest(gaps(body, space)) < 0.0
    is_touched = is_inside or bvh.entry_time(path, space, 1.0) < math.inf
    walker.in_powder_snow |= kind.powder and is_touched
    if kind.entangles and is_touched and (not kind.powder or felt_in(player, frame, feet_cell(frame)).powder):
        walker.entangled, walker.drag = True, kind.drag
        walker.fall_distance = walker.landed_fall = 0.0
        cling_to(walker, frame.solid)
    if kind.sticky_sides and is_inside and len(kind.boxes) > 0 and not walker.on_ground:
        block = shifted(kind.boxes[0], corner)
        apart = gaps(body, block)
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
