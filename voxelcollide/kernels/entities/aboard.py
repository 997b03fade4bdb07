"""Dynamic entities on moving solids.

Their velocity is relative to their deck, and in the air they keep the deck's (`character/decks.py`). When one there
meets something that moves otherwise, that becomes its deck, and the difference goes into its velocity. So it bounces
and slides as it would on land, and gains no energy in the deck's frame.

Where a ride leaves it no room, walls come first: it overlaps crates rather than pass one. And since it does not turn,
the walls of a cabin that does can wedge it: then only its core rides, which fits however the cabin is turned.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.character.collision import turned
from voxelcollide.kernels.character.decks import has_deck_moved, has_landed_elsewhere, leave_deck, note_ride
from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.rotation import same_basis
from voxelcollide.kernels.core.tolerances import TOUCH
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Vec3,
    greatest,
    grown,
    is_zero,
    least,
    middle,
    normalized,
    shifted,
    touches,
    with_y,
    within,
)
from voxelcollide.kernels.entities.faller import Faller, begin_at
from voxelcollide.kernels.entities.fields import Crowd
from voxelcollide.kernels.entities.past import recall_moved, seen_by
from voxelcollide.kernels.entities.sleep import reach_at_rest
from voxelcollide.kernels.movement.riding import Footing, Ride, find_motions, has_passed_into, is_crate, ride
from voxelcollide.kernels.movement.solid_motion import displacement, move_together, region_passed
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.cast import FLUSH, cast
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.records import NO_SOLID

# The core is a cube, of this share of the box's shortest side. So even its diagonal is shorter than that side.
CORE_SHARE = 0.5


@inline
def list_motions(faller: Faller, crowd: Crowd) -> bool:
    """List how the solids have moved since it saw them. Returns whether any has passed within its reach."""
    box, position = faller.bounds, crowd.positions[faller.row]
    faller.motions.truncate(0)
    recall_moved(faller, faller.past, crowd, faller.row, max(greatest(box.high), greatest(-box.low)))
    if len(faller.seen) == 0:
        return False
    begin_at(faller, position)
    return find_motions(faller, seen_by(faller)) and _passes_through(faller, reach_at_rest(shifted(box, position)))


@helper
def _passes_through(faller: Faller, region: Box) -> bool:
    passes = False
    for motion in faller.motions:
        passes |= touches(region_passed(motion.old, motion.new), region)
    return passes


@inline
def follow_solids(faller: Faller, stays_aboard: bool) -> bool:
    """Let it drift, and solids carry and push it. Returns False if it has no drift and none came near.

    With `stays_aboard`, it keeps its deck whatever it stands on.
    """
    status = faller.status
    status.ground_velocity = status.ground_turn = faller.pushed = ZERO
    status.crushed = faller.is_carried = False
    is_near = list_motions(faller, faller.crowd)
    if not stays_aboard and has_landed_elsewhere(
        faller.scene, status, len(faller.motions) > 0 and has_deck_moved(faller, status)
    ):
        leave_deck(status)
    if not is_near and is_zero(status.deck_velocity):
        return False
    _follow(faller)
    return True


@helper
def _follow(faller: Faller) -> None:
    crowd, row, status = faller.crowd, faller.row, faller.status
    position, drift = crowd.positions[row], status.deck_velocity
    begin_at(faller, position)
    start = faller.origin
    ridden = ride(faller, start, Footing(NO_SOLID, False, NO_SOLID, drift))
    status.crushed = ridden.crush.start < math.inf
    if not ridden.is_whole:
        start, ridden = _ride_in_jam(faller, position, ridden)
    moved = ridden.position - start
    crowd.positions[row] = kept_in_world(position + moved)
    status.ground_velocity, status.ground_turn = ridden.ground_velocity, ridden.ground_turn
    note_ride(status, ridden, 1.0)
    faller.is_carried, faller.pushed = ridden.carrier != NO_SOLID, moved - status.deck_velocity
    if not is_zero(ridden.ground_turn):  # its velocity is relative to the deck, and so turns with that
        own, turn = crowd.velocities[row], normalized(ridden.ground_turn)
        crowd.velocities[row] = kept_to_speed(with_y(turned(own, turn), own.y))
    if faller.is_carried and not status.on_ground and status.fall_distance > 0.0:  # it has landed without a hit
        crowd.velocities[row] = kept_to_speed(crowd.velocities[row] + drift - status.deck_velocity)


@helper
def _ride_in_jam(faller: Faller, position: Vec3, ridden: Ride) -> tuple[Vec3, Ride]:
    """Ride again without crates and, if a wall wedges it, as its core. Returns the last ride's start, and that ride."""
    status, own_count, start = faller.status, len(faller.ignored), position + faller.feet
    deck = status.deck if ridden.carrier == NO_SOLID else ridden.carrier
    _ignore_crates(faller, position)
    if len(faller.ignored) > own_count:
        find_motions(faller, seen_by(faller))
        drift = status.deck_velocity if ridden.carrier == NO_SOLID else ridden.ground_velocity
        ridden = ride(faller, start, Footing(NO_SOLID, False, NO_SOLID, drift))
    wall = _wedging_wall(faller, deck if ridden.carrier == NO_SOLID else ridden.carrier)
    if wall != NO_SOLID:
        center, side = start + middle(faller.body), least(faller.body.high - faller.body.low) * CORE_SHARE
        begin_query(faller, center, grown(Box(ZERO, ZERO), side / 2), faller.own_filter)
        wedged = ride(faller, center, Footing(NO_SOLID, False, wall, ZERO))
        if not _meets_still_things(faller, position, wedged.position - center, own_count):
            start, ridden, status.crushed = center, wedged, True
    faller.ignored.truncate(own_count)
    begin_at(faller, position)
    find_motions(faller, seen_by(faller))
    return start, ridden


@helper
def _ignore_crates(faller: Faller, position: Vec3) -> None:
    """Ignore all the crates that it has seen, and begin a query."""
    for pose in faller.seen:
        if is_crate(faller.scene, pose.id):
            faller.ignored.append(pose.id)
    begin_at(faller, position)


@helper
def _meets_still_things(faller: Faller, position: Vec3, motion: Vec3, own_count: int) -> bool:
    """Whether anything still, apart from crates, is in the way of its whole box. It changes what is ignored."""
    faller.ignored.truncate(own_count)
    for moved in faller.motions:
        faller.ignored.append(moved.old.id)
    _ignore_crates(faller, position)
    return cast(faller, ZERO, motion, FLUSH).obstacle >= 0


@helper
def _wedging_wall(faller: Faller, deck: int) -> int:
    """A solid that the ride left in it, which moves with its deck or, unless it is ashore, turns; or NO_SOLID."""
    status, found = faller.status, NO_SOLID
    is_ashore = status.on_ground and deck == NO_SOLID and not is_crate(faller.scene, status.support.solid)
    for index in range(len(faller.motions)):
        wall = faller.motions[index]
        if has_passed_into(faller, index) and not is_crate(faller.scene, wall.old.id):
            for motion in faller.motions:
                if motion.old.id == deck and move_together(motion, wall, faller.origin):
                    return wall.old.id
            if found == NO_SOLID and not is_ashore and not same_basis(wall.old.basis, wall.new.basis):
                found = wall.old.id
    return found


@helper
def board(faller: Faller, solid: int, at: Vec3) -> Vec3:
    """Take what it has hit for its deck. Returns what that adds to its velocity, which is relative to the deck."""
    status = faller.status
    deck, velocity = NO_SOLID, ZERO
    for motion in faller.motions:
        if motion.old.id == solid:
            deck, velocity = solid, kept_to_speed(displacement(motion.old, motion.new, faller.origin + at)) + ZERO
    if faller.is_carried:
        status.deck = status.deck if deck == NO_SOLID else deck
        return ZERO
    change = status.deck_velocity - velocity
    status.deck, status.deck_velocity = deck, velocity
    return ZERO if within(change, TOUCH) else change
