"""How the blocks around a player act on it: liquids, the block underfoot, ladders, cobwebs, snow and honey."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.effects import SOUL_SPEED, changed_speed, has_gear, plain_speed
from voxelcollide.kernels.character.liquids import bubbled, immersion, push_of, surface_in, unit_flow
from voxelcollide.kernels.character.state import FLYING, SOME_BLOCK, Player, as_support
from voxelcollide.kernels.core.tolerances import LEG, SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import (
    UP,
    Box,
    Cell,
    Vec3,
    clamped,
    dot,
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
from voxelcollide.kernels.runtime import float32, helper, inline
from voxelcollide.kernels.scene.cubes import cube_underfoot, cubes_cover, is_known_clear
from voxelcollide.kernels.scene.nearby import begin_query, ensure_gathered, felt_kind
from voxelcollide.kernels.scene.records import (
    AIR,
    LAVA,
    NO_SOLID,
    NO_SOURCE,
    WATER,
    BlockKind,
    Source,
    cell_of,
    corner_of,
    material_of,
)
from voxelcollide.kernels.scene.separating_axes import face_slab, widest_gap

# How far below the feet Minecraft looks for the block that sets friction and speed, and for the one that bounces.
FRICTION_DEPTH = float32(0.500001)
BOUNCE_DEPTH = float32(0.2)
SUPPORT_DEPTH = 1e-6
LIQUID_INSET = 0.001
TOUCH_INSET = 1e-5
HONEY_FALL = 0.05
# A current pushes a player that is at rest by at least so much, or it would be stopped again at once.
STILL_SPEED, LEAST_PUSH = 0.003, 0.0045
# A body cannot be inside a solid as it is in a ladder's cell, so one that is this near counts as touching it.
WALL_REACH = 1 / 16
HALF_CELL = Vec3(0.5, 0.5, 0.5)


@inline
def may_feel(player: Player, region: Box) -> bool:
    """Whether any cell of a region, relative to the player, could act on it. Most ticks learn that none does."""
    needed = shifted(region, player.position - player.origin)
    if cubes_cover(player, needed):
        return False
    ensure_gathered(player, needed)
    return player.has_effects


@inline
def body_may_feel(player: Player) -> bool:
    return not is_known_clear(player, player.position) and may_feel(player, player.body)


@inline
def enter_liquid(player: Player, liquid: int) -> float:
    """Let a liquid's current push the player. Returns how deep it stands in it; negative when it does not."""
    return _enter_liquid(player, liquid) if body_may_feel(player) else -1.0


@helper
def _enter_liquid(player: Player, liquid: int) -> float:
    box = grown(shifted(player.body, player.position), -min(LIQUID_INSET, player.tuning.half_width / 2))
    depth, flow = immersion(player, box, liquid, with_flow=player.walker.mode != FLYING)
    if not is_zero(flow):
        push = flow * push_of(liquid)
        is_at_rest = max(abs(player.velocity.x), abs(player.velocity.z)) < STILL_SPEED
        player.velocity += unit_flow(push) * LEAST_PUSH if is_at_rest and length(push) < LEAST_PUSH else push
    return depth


@helper
def eyes_are_wet(player: Player) -> bool:
    eye = player.position + UP * player.tuning.poses[player.walker.pose].eye_height
    return surface_in(player, cell_of(eye), WATER) > eye.y


@helper
def is_dry(player: Player, offset: Vec3) -> bool:
    """Whether the body, shifted, would meet no cell that holds liquid."""
    box = shifted(player.body, player.position + offset)
    return max(immersion(player, box, WATER, False).depth, immersion(player, box, LAVA, False).depth) == -math.inf


@helper
def bubble_lift(player: Player, moved: Vec3, rise: float) -> float:
    """What bubble columns add to an upward velocity. Cells that it has left count only along an axis of fast motion."""
    if not player.scene.has_bubbles:
        return 0.0
    body = swept(player.body, Vec3(_way_back(moved.x), _way_back(moved.y), _way_back(moved.z)))
    if not may_feel(player, body):
        return 0.0
    return bubbled(player, grown(shifted(body, player.position), -TOUCH_INSET), rise) - rise


@inline
def _way_back(moved: float) -> float:
    return min(max(-moved, -LEG), LEG) if abs(moved) > 1.0 - TOUCH_INSET else 0.0


@inline
def is_on_ladder(player: Player) -> bool:
    return (body_may_feel(player) or player.scene.has_materials) and _is_on_ladder(player)


@helper
def _is_on_ladder(player: Player) -> bool:
    feet = cell_of(player.position)
    kind = felt_kind(player, feet)
    if (
        kind.hatch_facing != 0
        and felt_kind(player, Cell(feet.x, feet.y - 1, feet.z)).ladder_facing == kind.hatch_facing
    ):
        return True
    return kind.climbable or (player.scene.has_materials and _touches_wall(player, sticky=False))


@helper
def _touches_wall(player: Player, sticky: bool) -> bool:
    """Whether the player is against a steep face of a solid whose material is sticky, or else climbable."""
    at = player.position - player.origin
    near = player.probe
    begin_query(near, player.origin, player.body, player.filter)
    ensure_gathered(near, grown(shifted(player.body, at), WALL_REACH))
    for index in range(len(near.obstacles)):
        obstacle = near.obstacles[index]
        material = material_of(player.scene, obstacle.source.solid)
        if (material.sticky_sides if sticky else material.climbable) and obstacle.bounds.high.y > at.y + SUPPORT_PROBE:
            gap = widest_gap(near, obstacle, at)
            has_face = obstacle.is_triangle and not obstacle.is_turned_box
            normal = face_slab(near, obstacle).normal if has_face else gap.normal
            if gap.size < WALL_REACH and max(abs(normal.y), abs(gap.normal.y)) < player.settings.min_ground_y:
                return True
    return False


@helper
def box_underfoot(player: Player, offset: Vec3) -> Source:
    """Of the boxes right under the shifted body, the one whose cell is nearest. A tie goes to the last gathered."""
    at = player.position - player.origin
    body = shifted(player.body, at + offset)
    probe = Box(body.low - UP * SUPPORT_DEPTH, with_y(body.high, body.low.y))
    if cubes_cover(player, probe):
        is_known, cell = cube_underfoot(player, probe, at)
        if is_known:
            return Source(cell, SOME_BLOCK, NO_SOLID)
    ensure_gathered(player, probe)
    nearest = math.inf
    found = NO_SOURCE
    for obstacle in player.obstacles:
        apart = gaps(probe, obstacle.bounds)
        if not obstacle.is_triangle and max(apart.x, apart.z) < -TOUCH and apart.y < 0.0:
            source = as_support(obstacle.source)
            center = corner_of(source.cell) + HALF_CELL - player.origin
            away = at - (center if source.block != AIR else clamped(at, obstacle.bounds) - UP * 0.5)
            if dot(away, away) <= nearest:
                nearest = dot(away, away)
                found = source
    return found


@helper
def kind_below(player: Player, depth: float) -> BlockKind:
    """The block at `depth` under the feet, in the column that supports the player."""
    support = player.walker.support
    scene = player.scene
    if support.solid != NO_SOLID:
        return material_of(scene, support.solid)
    cell = cell_of(player.position - UP * depth)
    if support.block == AIR:
        return felt_kind(player, cell)
    kind = felt_kind(player, support.cell)
    if cell.y == support.cell.y or kind.overhangs or len(kind.triangles) > 0:
        return kind
    return felt_kind(player, Cell(support.cell.x, cell.y, support.cell.z))


@inline
def ground_speed(player: Player) -> float:
    """Its acceleration on ordinary ground, with its effects."""
    if player.walker.potions | player.walker.gear == 0:
        return plain_speed(player)
    return changed_speed(player, _has_soul_speed(player))


@inline
def _has_soul_speed(player: Player) -> bool:
    return has_gear(player, SOUL_SPEED) and kind_below(player, FRICTION_DEPTH).soul


@helper
def speed_factor(player: Player) -> float:
    if not player.scene.has_speed_factors or _has_soul_speed(player):
        return 1.0
    feet = felt_kind(player, cell_of(player.position))
    if feet.speed_factor != 1.0 or (feet.liquid == WATER and not feet.waterlogged):
        return feet.speed_factor
    return kind_below(player, FRICTION_DEPTH).speed_factor


@helper
def jump_factor(player: Player) -> float:
    factor = felt_kind(player, cell_of(player.position)).jump_factor
    return factor if factor != 1.0 else kind_below(player, FRICTION_DEPTH).jump_factor


@inline
def feel_blocks(player: Player, moved: Vec3) -> None:
    """Let every cell act that the body was in during its move, from its start to its end."""
    player.walker.in_powder_snow = False
    if not within(moved, LEG) or may_feel(player, grown(swept(player.body, -moved), TOUCH_INSET)):
        _feel_path(player, moved)
    if player.scene.has_materials and not player.walker.on_ground and _touches_wall(player, sticky=True):
        _slide_down(player)
    if player.scene.has_bubbles and not player.has_felt_bubbles:
        player.velocity += UP * (bubble_lift(player, moved, player.velocity.y) * player.tuning.tick_length)


@helper
def _feel_path(player: Player, moved: Vec3) -> None:
    legs = max(math.ceil(length(moved) / LEG), 1)
    for leg in range(legs):
        step = moved / legs
        start = moved * (leg / legs - 1.0)
        region = grown(swept(shifted(player.body, start), step), TOUCH_INSET)
        if may_feel(player, region):
            low, high = cell_of(region.low + player.position), cell_of(region.high + player.position)
            for x in range(low.x, high.x + 1):
                for y in range(low.y, high.y + 1):
                    for z in range(low.z, high.z + 1):
                        _feel_cell(player, Cell(x, y, z), moved)


@helper
def _feel_cell(player: Player, cell: Cell, moved: Vec3) -> None:
    kind = felt_kind(player, cell)
    if not (kind.entangles or kind.sticky_sides or kind.powder):
        return
    # A body cannot get into the cell of a full cube, so there touching is enough.
    corner = corner_of(cell) - player.position
    space = grown(Box(corner, corner + HALF_CELL * 2), TOUCH_INSET if kind.is_cube else -TOUCH_INSET)
    path = bvh.swept_box(middle(player.body) - moved, moved, (player.body.high - player.body.low) * 0.5)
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


@inline
def spring_factor(player: Player, rise: float) -> float:
    """What a springy block leaves of the speed of a player that treads on it."""
    is_treading = player.walker.on_ground and not player.keys.sneak and abs(rise) < 0.1
    if is_treading and player.scene.has_springs and kind_below(player, BOUNCE_DEPTH).springy:
        return 0.4 + 0.2 * abs(rise)
    return 1.0
