"""Solids that move: they carry a player that stands on them, and push one that is in their way.

A player remembers where the nearest solids were, so the world keeps no history and a restored state replays exactly.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.axes import overlap_at, tightest_gap
from voxelcollide.kernels.box_path import LOOK
from voxelcollide.kernels.cast import KEEP_SKIN, cast
from voxelcollide.kernels.escape import nearest_free
from voxelcollide.kernels.move import ESCAPE_BUDGET, UNGUARDED, Rules, move
from voxelcollide.kernels.nearby import find_solids, forget, gather_solid, look_from
from voxelcollide.kernels.player.state import CRAWLING, SIGHTINGS, Player, Sighting, fits, take_size
from voxelcollide.kernels.runtime import helper
from voxelcollide.kernels.scene import NO_SOLID, Solid, slot_of_solid
from voxelcollide.kernels.tolerances import MAX_MOTION, OVERLAP, SHALLOW, SUPPORT_PROBE
from voxelcollide.kernels.vector import UP, ZERO, Vec3, gaps, greatest, grown, is_zero, shifted, swept, within

# A solid this near is watched, so it may move this far in one tick and still push rather than pass.
WATCH_DISTANCE = 8.0


@helper
def watch_solids(player: Player) -> None:
    """Remember the nearest solids, those that have ever moved first."""
    sightings, body = player.walker.sightings, shifted(player.body, player.position)
    find_solids(player, grown(body, WATCH_DISTANCE))
    for index in range(SIGHTINGS):
        best, lowest = -1, math.inf
        for place in range(len(player.solid_slots)):
            if player.solid_slots[place] >= 0:
                solid = player.scene.solids[player.solid_slots[place]]
                distance = max(greatest(gaps(body, shifted(solid.bounds, solid.position))), 0.0)
                rank = distance if solid.has_moved else distance + 2 * WATCH_DISTANCE
                if rank < lowest:
                    best, lowest = place, rank
        sightings[index] = Sighting(NO_SOLID, ZERO)
        if best >= 0:
            solid = player.scene.solids[player.solid_slots[best]]
            sightings[index], player.solid_slots[best] = Sighting(solid.id, solid.position), -1


@helper
def follow_solids(player: Player) -> bool:
    """Apply what the solids have done since the last tick. Returns whether one pressed on the player."""
    pressed = carried = False
    for sighting in player.walker.sightings:
        slot = slot_of_solid(player.scene, sighting.solid) if sighting.solid != NO_SOLID else -1
        if slot >= 0:
            solid = player.scene.solids[slot]
            travel = solid.position - sighting.position
            if not is_zero(travel) and within(travel, MAX_MOTION / 2) and _was_clear(player, solid, travel):
                # Standing across two solids that move together, the player is carried once.
                rides = not carried and _stood_on(player, solid, travel)
                pressed |= _give_way(player, solid, travel, rides)
                carried |= rides
    return pressed or _leave_unwatched_solid(player)


@helper
def _see_only(player: Player, solid: Solid, travel: Vec3) -> None:
    """Gather one solid along the path that the player took as seen from it: from `travel` to zero."""
    look_from(player, player.position, player.body)
    forget(player, grown(swept(player.body, travel), 2 * SUPPORT_PROBE))
    gather_solid(player, solid)


@helper
def _was_clear(player: Player, solid: Solid, travel: Vec3) -> bool:
    """A solid that the player is already inside would drag it along as it withdraws."""
    _see_only(player, solid, travel)
    return overlap_at(player, travel) <= SHALLOW


@helper
def _stood_on(player: Player, solid: Solid, travel: Vec3) -> bool:
    _see_only(player, solid, travel)
    impact = cast(player, travel, UP * -SUPPORT_PROBE, KEEP_SKIN)
    return impact.obstacle >= 0 and (player.walker.on_ground or impact.normal.y >= player.gait.min_ground_y)


@helper
def _give_way(player: Player, solid: Solid, travel: Vec3, rides: bool) -> bool:
    """Go with the solid, ducking if that makes room. Returns whether it moved the player at all."""
    start = player.position
    for pose in range(player.walker.pose, CRAWLING + 1):
        take_size(player, pose)
        _see_only(player, solid, travel)
        push = travel if rides else travel * (1.0 - cast(player, travel, -travel, KEEP_SKIN).fraction)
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
    look_from(player, player.position, player.body)
    if not is_zero(push):
        player.ignored_solid = solid_id
        player.position += move(player, push, Rules(LOOK, UNGUARDED))[0].at
        player.ignored_solid = NO_SOLID
        look_from(player, player.position, player.body)


@helper
def _leave_unwatched_solid(player: Player) -> bool:
    """A solid that came from afar, or is new, has no known path. Leave it by the shortest way."""
    look_from(player, player.position, player.body)
    gap, index = tightest_gap(player, ZERO)
    if gap.size >= -OVERLAP or player.obstacles[index].source.solid == NO_SOLID or player.walker.crushed:
        return False
    solid = player.scene.solids[slot_of_solid(player.scene, player.obstacles[index].source.solid)]
    if solid.has_moved:
        _push(player, solid.id, nearest_free(player, player.body.high.y, math.inf, ESCAPE_BUDGET)[1])
    return solid.has_moved
