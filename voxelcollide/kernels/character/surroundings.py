"""How the blocks around a player act on it: liquids, the block underfoot, ladders, cobwebs and honey."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.state import Player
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
    length,
    middle,
    shifted,
    swept,
    with_y,
)
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.runtime import float32, helper, inline
from voxelcollide.kernels.scene.nearby import Nearby, begin_query, ensure_gathered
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
    kind_at,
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
# A body cannot be inside a solid as it is in a ladder's cell, so one that is this near counts as touching it.
WALL_REACH = 1 / 16
HALF_CELL = Vec3(0.5, 0.5, 0.5)


@inline
def _may_feel(player: Player, region: Box) -> bool:
    """Whether any cell of a region, relative to the player, could act on it. Most ticks learn that none does."""
    ensure_gathered(player, shifted(region, player.position - player.origin))
    return player.has_effects


@helper
def felt_kind(near: Nearby, cell: Cell) -> BlockKind:
    """The block in a cell; air if it is on a layer that the query does not meet."""
    kind = kind_at(near.scene, cell)
    return kind if kind.layer & near.filter.mask else near.scene.kinds[AIR]


@helper
def _surface(near: Nearby, cell: Cell, liquid: int) -> float:
    """The height of a liquid in a cell, or minus infinity."""
    kind = felt_kind(near, cell)
    if kind.liquid != liquid:
        return -math.inf
    return cell.y + (1.0 if felt_kind(near, Cell(cell.x, cell.y + 1, cell.z)).liquid == liquid else kind.liquid_height)


@helper
def highest_surface(near: Nearby, box: Box, liquid: int) -> float:
    low = cell_of(box.low)
    end = cell_of(-box.high)
    highest = -math.inf
    for x in range(low.x, -end.x):
        for y in range(low.y, -end.y):
            for z in range(low.z, -end.z):
                highest = max(highest, _surface(near, Cell(x, y, z), liquid))
    return highest


@helper
def liquid_depth(player: Player, liquid: int) -> float:
    """How deep the player stands in a liquid; negative when it does not."""
    if not _may_feel(player, player.body):
        return -1.0
    box = grown(shifted(player.body, player.position), -min(LIQUID_INSET, player.tuning.half_width / 2))
    return highest_surface(player, box, liquid) - box.low.y


@helper
def eyes_are_wet(player: Player) -> bool:
    eye = player.position + UP * player.tuning.poses[player.walker.pose].eye_height
    return _surface(player, cell_of(eye), WATER) > eye.y


@helper
def is_dry(player: Player, offset: Vec3) -> bool:
    """Whether the body, shifted, would meet no cell that holds liquid."""
    box = shifted(player.body, player.position + offset)
    return max(highest_surface(player, box, WATER), highest_surface(player, box, LAVA)) == -math.inf


@helper
def is_on_ladder(player: Player) -> bool:
    if not (_may_feel(player, player.body) or player.scene.has_materials):
        return False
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
    ensure_gathered(player, probe)
    nearest = math.inf
    found = NO_SOURCE
    for obstacle in player.obstacles:
        apart = gaps(probe, obstacle.bounds)
        if not obstacle.is_triangle and max(apart.x, apart.z) < -TOUCH and apart.y < 0.0:
            source = obstacle.source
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


@helper
def speed_factor(player: Player) -> float:
    if not player.scene.has_speed_factors:
        return 1.0
    feet = felt_kind(player, cell_of(player.position))
    if feet.speed_factor != 1.0 or (feet.liquid == WATER and not feet.waterlogged):
        return feet.speed_factor
    return kind_below(player, FRICTION_DEPTH).speed_factor


@helper
def jump_factor(player: Player) -> float:
    factor = felt_kind(player, cell_of(player.position)).jump_factor
    return factor if factor != 1.0 else kind_below(player, FRICTION_DEPTH).jump_factor


@helper
def feel_blocks(player: Player, moved: Vec3) -> None:
    """Let every cell act that the body entered during its move, or is in at the end."""
    legs = max(math.ceil(length(moved) / LEG), 1)
    for leg in range(legs):
        step = moved / legs
        start = moved * (leg / legs - 1.0)
        region = grown(swept(shifted(player.body, start), step), TOUCH_INSET)
        if _may_feel(player, region):
            low, high = cell_of(region.low + player.position), cell_of(region.high + player.position)
            for x in range(low.x, high.x + 1):
                for y in range(low.y, high.y + 1):
                    for z in range(low.z, high.z + 1):
                        _feel_cell(player, Cell(x, y, z), moved)
    if player.scene.has_materials and not player.walker.on_ground and _touches_wall(player, sticky=True):
        _slide_down(player)


@helper
def _feel_cell(player: Player, cell: Cell, moved: Vec3) -> None:
    kind = felt_kind(player, cell)
    if not (kind.entangles or kind.sticky_sides):
        return
    # A body cannot get into the cell of a full cube, so there touching is enough.
    corner = corner_of(cell) - player.position
    space = grown(Box(corner, corner + HALF_CELL * 2), TOUCH_INSET if kind.is_cube else -TOUCH_INSET)
    path = bvh.swept_box(middle(player.body) - moved, moved, (player.body.high - player.body.low) * 0.5)
    is_inside = greatest(gaps(player.body, space)) < 0.0
    if kind.entangles and (is_inside or 0.0 < bvh.entry_time(path, space, 1.0) < math.inf):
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
