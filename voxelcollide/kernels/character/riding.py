"""Solids that move: they carry a player that stands on them, and push one that is in their way.

A player remembers where the nearest solids were, so the world keeps no history and a restored state replays exactly.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.character.state import CRAWLING, SIGHTINGS, Player, Sighting, fits, take_size
from voxelcollide.kernels.core.tolerances import MAX_MOTION, OVERLAP, SHALLOW, SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import UP, ZERO, Box, Vec3, gaps, greatest, grown, is_zero, shifted, within
from voxelcollide.kernels.movement.box_path import LOOK
from voxelcollide.kernels.movement.depenetration import nearest_free_offset
from voxelcollide.kernels.movement.move import ESCAPE_BUDGET, UNGUARDED, MoveRules, move
from voxelcollide.kernels.runtime import helper
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.nearby import EVERYTHING, QueryFilter, begin_query, find_solids
from voxelcollide.kernels.scene.records import NO_SOLID, SolidRow, slot_of_solid
from voxelcollide.kernels.scene.separating_axes import overlap_at, tightest_gap

# A solid this near is watched, so it may move this far in one tick and still push rather than pass.
WATCH_DISTANCE = 8.0
APART, ON_TOP, INSIDE = range(3)


@helper
def _rank(player: Player, solid: SolidRow, body: Box) -> float:
    """The solid underfoot comes first, then those that have ever moved; then the nearer, and of those the smaller."""
    if solid.id == player.walker.support.solid:
        return -1.0
    size = greatest(solid.bounds.high - solid.bounds.low)
    distance = max(greatest(gaps(body, shifted(solid.bounds, solid.position))), 0.0) + size / (size + 1.0)
    return distance if solid.has_moved else distance + 2 * WATCH_DISTANCE


@helper
def watch_solids(player: Player) -> None:
    """Remember the solids that are likeliest to matter on the next tick."""
    sightings = player.walker.sightings
    body = shifted(player.body, player.position)
    find_solids(player, grown(body, WATCH_DISTANCE))
    for index in range(SIGHTINGS):
        best = -1
        lowest = math.inf
        for place in range(len(player.solid_slots)):
            if player.solid_slots[place] >= 0:
                solid = player.scene.solids[player.solid_slots[place]]
                rank = _rank(player, solid, body)
                if rank < lowest:
                    best, lowest = place, rank
        sightings[index] = Sighting(NO_SOLID, ZERO)
        if best >= 0:
            solid = player.scene.solids[player.solid_slots[best]]
            sightings[index] = Sighting(solid.id, solid.position)
            player.solid_slots[best] = -1


@helper
def follow_solids(player: Player) -> bool:
    """Apply what the solids have done since the last tick. Returns whether one pressed on the player."""
    pressed = carried = False
    for sighting in player.walker.sightings:
        slot = slot_of_solid(player.scene, sighting.solid) if sighting.solid != NO_SOLID else -1
        if slot >= 0:
            solid = player.scene.solids[slot]
            travel = solid.position - sighting.position
            if is_zero(travel) or not within(travel, MAX_MOTION / 2):
                continue
            relation = _relation(player, solid, travel)
            if relation != INSIDE:  # or it would drag a crushed player along as it withdraws
                rides = relation == ON_TOP and not carried  # once, when standing across two that move together
                pressed |= _give_way(player, solid, travel, rides)
                carried |= rides
    return pressed or _leave_unwatched_solid(player)


@helper
def _see_only(player: Player, solid_id: int, travel: Vec3) -> None:
    """Put the player where it was, as one solid sees it, and hide everything else. NO_SOLID and zero undo that."""
    begin_query(
        player, player.position + travel, player.body, QueryFilter(SUPPORT_PROBE, NO_SOLID, solid_id, False, False)
    )


@helper
def _relation(player: Player, solid: SolidRow, travel: Vec3) -> int:
    """How the player stood to the solid before it moved."""
    _see_only(player, solid.id, travel)
    relation = INSIDE
    if overlap_at(player, ZERO) <= SHALLOW:
        below = cast(player, ZERO, UP * -SUPPORT_PROBE, KEEP_SKIN)
        is_held = player.walker.on_ground or below.normal.y >= player.settings.min_ground_y
        relation = ON_TOP if below.obstacle >= 0 and is_held else APART
    _see_only(player, NO_SOLID, ZERO)
    return relation


@helper
def _shove(player: Player, solid: SolidRow, travel: Vec3) -> Vec3:
    """Push-out by relative motion: sweep the player by -travel in the solid's frame, and return the blocked part."""
    _see_only(player, solid.id, travel)
    push = travel + move(player, -travel, MoveRules(LOOK, UNGUARDED))[0].at
    _see_only(player, NO_SOLID, ZERO)
    return ZERO if within(push, TOUCH / 16) else push


@helper
def _give_way(player: Player, solid: SolidRow, travel: Vec3, rides: bool) -> bool:
    """Go with the solid, ducking if that makes room. Returns whether it moved the player at all."""
    start = player.position
    for pose in range(player.walker.pose, CRAWLING + 1):
        take_size(player, pose)
        push = travel if rides else _shove(player, solid, travel)
        _push(player, solid.id, push)
        if is_zero(push) and pose == player.walker.pose:
            return False
        if fits(player, pose):
            player.walker.pose = pose
            break
        if pose < CRAWLING:
            player.position = start
    take_size(player, player.walker.pose)
    return True


@helper
def _push(player: Player, solid_id: int, push: Vec3) -> None:
    begin_query(player, player.position, player.body, EVERYTHING)
    if not is_zero(push):
        begin_query(player, player.position, player.body, QueryFilter(SUPPORT_PROBE, solid_id, NO_SOLID, False, False))
        player.position += move(player, push, MoveRules(LOOK, UNGUARDED))[0].at
        begin_query(player, player.position, player.body, EVERYTHING)


@helper
def _leave_unwatched_solid(player: Player) -> bool:
    """A solid that came from afar, or is new, has no known path. Leave it by the shortest way."""
    begin_query(player, player.position, player.body, EVERYTHING)
    gap, index = tightest_gap(player, ZERO)
    if gap.size >= -OVERLAP or player.obstacles[index].source.solid == NO_SOLID or player.walker.crushed:
        return False
    solid = player.scene.solids[slot_of_solid(player.scene, player.obstacles[index].source.solid)]
    if solid.has_moved:
        _push(player, solid.id, nearest_free_offset(player, player.body.high.y, math.inf, ESCAPE_BUDGET)[1])
    return solid.has_moved
