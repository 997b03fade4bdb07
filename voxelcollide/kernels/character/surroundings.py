"""How the blocks around a player act on it: liquids, the block underfoot, and ladders."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.effects import changed_speed, has_gear, plain_speed
from voxelcollide.kernels.character.fields import FLYING, SOME_BLOCK, SOUL_SPEED
from voxelcollide.kernels.character.footing import (
    FRICTION_DEPTH,
    kind_under,
    slipperiness_at,
    speed_factor_at,
    support_probe,
    treading_factor,
)
from voxelcollide.kernels.character.liquids import LIQUID_INSET, immersion, push_of, surface_in, unit_flow
from voxelcollide.kernels.character.state import Player, as_support, stance_of
from voxelcollide.kernels.core.rotation import to_world
from voxelcollide.kernels.core.tolerances import SUPPORT_PROBE, TOUCH, WALL_REACH
from voxelcollide.kernels.core.vector import UP, Box, Cell, Vec3, clamped, dot, gaps, grown, is_zero, length, shifted
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.blocks import LAVA, WATER, BlockKind
from voxelcollide.kernels.scene.cubes import IN_DOUBT, ONE_CUBE, cube_underfoot, cubes_cover, is_known_clear
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import Nearby, begin_query, felt_kind
from voxelcollide.kernels.scene.records import (
    AIR,
    NO_SOLID,
    NO_SOURCE,
    Scene,
    Source,
    cell_of,
    center_of,
    find_pose,
    kind_in_mask,
    material_of,
)
from voxelcollide.kernels.scene.separating_axes import face_slab, widest_gap
from voxelcollide.kernels.scene.ships import (
    NO_SHIP,
    GridFrame,
    feet_cell,
    felt_in,
    first_ship,
    kind_aboard,
    mask_aboard,
    next_ship,
    own_cell,
    own_point,
    ship_frame,
    world_frame,
)

NO_LADDER = -1
# A current pushes a player that is at rest by at least so much, or it would be stopped again at once.
STILL_SPEED, LEAST_PUSH = 0.003, 0.0045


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


@inline
def is_on_ladder(player: Player) -> bool:
    return (body_may_feel(player) or player.scene.has_materials) and ladder_owner(player) != NO_LADDER


@helper
def ladder_owner(player: Player) -> int:
    """The id of the solid that it climbs; NO_SOLID for a block of the world, or else NO_LADDER."""
    scene, mask, feet = player.scene, player.filter.layers.world_mask, Box(player.position, player.position)
    slot = first_ship(scene, mask, feet)
    while slot != NO_SHIP:
        if _is_in_ladder(player, ship_frame(player, slot, player.position)):
            return scene.poses[slot].id
        slot = next_ship(scene, mask, feet, slot)
    if _is_in_ladder(player, world_frame(player, player.position)):
        return NO_SOLID
    wall = touched_wall(player, sticky=False) if scene.has_materials else NO_SOLID
    return NO_LADDER if wall == NO_SOLID else wall


@inline
def _is_in_ladder(player: Player, frame: GridFrame) -> bool:
    feet = feet_cell(frame)
    kind = felt_in(player, frame, feet)
    return kind.climbable or (
        kind.hatch_facing != 0
        and felt_in(player, frame, Cell(feet.x, feet.y - 1, feet.z)).ladder_facing == kind.hatch_facing
    )


@helper
def is_in_scaffolding(player: Player) -> bool:
    """Whether its feet are in a one-way block, where nothing holds on."""
    aboard = kind_aboard(player.scene, player.position, player.filter.layers.world_mask)
    return aboard.one_way or felt_kind(player, cell_of(player.position)).one_way


@helper
def touched_wall(player: Player, sticky: bool) -> int:
    """The solid, if any, against whose steep face the player is, and whose material is sticky, or else climbable."""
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
                return obstacle.source.solid
    return NO_SOLID


@helper
def box_underfoot(near: Nearby, position: Vec3, offset: Vec3) -> Source:
    """Of the boxes right under the shifted body, the one whose cell is nearest. A tie goes to the last gathered."""
    at = position - near.origin
    probe = support_probe(shifted(near.body, at + offset))
    if cubes_cover(near, probe):
        answer, cell = cube_underfoot(near.cubes, probe, at)
        if answer != IN_DOUBT:
            return Source(cell, SOME_BLOCK, NO_SOLID) if answer == ONE_CUBE else NO_SOURCE
    ensure_gathered(near, probe)
    nearest = math.inf
    found = NO_SOURCE
    for obstacle in near.obstacles:
        apart = gaps(probe, obstacle.bounds)
        if not obstacle.is_triangle and max(apart.x, apart.z) < -TOUCH and apart.y < 0.0:
            source = as_support(obstacle.source)
            center = _center_of(near.scene, source, near.origin)
            away = at - (center if source.block != AIR else clamped(at, obstacle.bounds) - UP * 0.5)
            if dot(away, away) <= nearest:
                nearest = dot(away, away)
                found = source
    return found


@inline
def _center_of(scene: Scene, source: Source, origin: Vec3) -> Vec3:
    if source.solid == NO_SOLID or source.block == AIR:
        return center_of(source.cell) - origin
    pose = scene.poses[find_pose(scene.poses, source.solid)]
    return to_world(pose.basis, center_of(source.cell) - own_point(pose, origin))


@helper
def deck_underfoot(near: Nearby, position: Vec3, ground: Source) -> Source:
    """Of the blocks of a turned ship that hold a body alike, the one under its centre counts, if that is one."""
    slot = find_pose(near.scene.poses, ground.solid)
    blocks, under = near.scene.solids[slot].blocks[0], own_cell(near.scene.poses[slot], position)
    cell = Cell(under.x, ground.cell.y, under.z)
    kind = kind_in_mask(blocks, cell, mask_aboard(near.filter.layers.world_mask))
    is_alike = kind.heights.high == blocks.kinds[ground.block].heights.high
    return Source(cell, ground.block, ground.solid) if is_alike else ground


@inline
def kind_below(player: Player, depth: float) -> BlockKind:
    return kind_under(player.scene, stance_of(player), depth)


@inline
def slipperiness_underfoot(player: Player) -> float:
    return slipperiness_at(player.scene, stance_of(player)) if player.walker.on_ground else 1.0


@inline
def ground_speed(player: Player) -> float:
    """Its acceleration on ordinary ground, with its effects."""
    if player.walker.potions | player.walker.gear == 0:
        return plain_speed(player)
    return changed_speed(player, _has_soul_speed(player))


@inline
def _has_soul_speed(player: Player) -> bool:
    return has_gear(player.walker, SOUL_SPEED) and kind_below(player, FRICTION_DEPTH).soul


@helper
def speed_factor(player: Player) -> float:
    return 1.0 if _has_soul_speed(player) else speed_factor_at(player.scene, stance_of(player))


@inline
def spring_factor(player: Player, rise: float) -> float:
    is_treading = player.scene.has_springs and player.walker.on_ground and not player.keys.sneak
    return treading_factor(player.scene, stance_of(player), rise) if is_treading else 1.0
