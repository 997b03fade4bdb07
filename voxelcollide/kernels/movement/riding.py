"""Moving solids carry a body that stands on them, and push one that is in their way.

The method is substepping with depenetration. All solids that have moved near the body go from their old poses to their
new ones together. In each substep the body goes with the solid under it, and then moves to the nearest free place.
Substeps are so short, and that search so near, that no surface can reach the body's centre, so it passes through
nothing. If there is no free place, the body is crushed: it stays where it last was free, and the solid goes on.

The caller remembers the old poses, so the world keeps no history and a restored state replays exactly.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.rotation import IDENTITY, Basis, chord_between, rotation_between, same_basis
from voxelcollide.kernels.core.tolerances import LEG, OVERLAP, PROGRESS, SKIN, SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    UP,
    ZERO,
    Box,
    Vec3,
    dot,
    gaps,
    greatest,
    grown,
    horizontal,
    is_zero,
    least,
    length,
    middle,
    shifted,
    swept,
    touches,
    union,
)
from voxelcollide.kernels.movement.depenetration import (
    ESCAPE_BUDGET,
    FOUND,
    WayOut,
    leave_moved_solids,
    nearest_free_offset,
)
from voxelcollide.kernels.movement.mover import Mover
from voxelcollide.kernels.movement.solid_motion import (
    SolidMotion,
    displacement,
    has_travelled,
    motion_between,
    move_together,
    pose_at,
)
from voxelcollide.kernels.movement.stride import ground_within
from voxelcollide.kernels.runtime import List, Table, helper, inline, local, quick_kernel
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.filters import QueryFilter, sees_solid, with_one_way_depth, with_poses
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.nearby_solids import find_solids, touches_solid
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, SolidPose, find_pose, is_ship
from voxelcollide.kernels.scene.separating_axes import overlap_at

# A solid this near is watched, so it may move this far in one tick and still push rather than pass.
WATCH_DISTANCE = 8.0
# In one substep, anything moves past the body by at most this share of its smallest side, and pushes it by twice that.
# Together they are less than half of the side.
SUBSTEP_SHARE = 1 / 8
# A wedge pushes a body much farther than it moves itself, so substeps get this much shorter before a crush is declared.
REFINEMENT = 32.0
MAX_SUBSTEPS = 50_000
NONE = -1


class Rider(Mover):
    """A mover that solids carry and push. Its lists are by ascending id; the last three have the same solids."""

    own_filter: QueryFilter  # what the body sees when the solids are where the scene has them
    seen: List[SolidPose]  # the solids near it, as it remembers them
    motions: List[SolidMotion]
    poses: List[SolidPose]  # at the start of the substep; one that has no bounds is ignored for the rest of the tick
    next_poses: List[SolidPose]  # at its end


class Crush(NamedTuple):
    """The first substep that left a body no room, in shares of the tick, and where the body stood."""

    start: float
    end: float
    place: Vec3


NO_CRUSH = Crush(math.inf, math.inf, ZERO)


class Footing(NamedTuple):
    """How a body sets out on a ride."""

    support: int  # the solid that it last stood on, if any
    is_grounded: bool
    held_by: int  # a solid that carries it although it does not stand there, as by a ladder
    drift: Vec3  # how far it goes meanwhile, if nothing carries it


class Ride(NamedTuple):
    position: Vec3
    crush: Crush
    is_whole: bool  # every solid held the body from start to end
    carrier: int  # the id of the solid that carried it, if any
    drift: Vec3  # that of its footing, or less if something has stopped the body
    ground_velocity: Vec3
    ground_turn: Vec3  # where the ground has turned +Z to, about Y, at any length; zero if it has not turned


@inline
def watched_region(center: Vec3, size: float) -> Box:
    return grown(Box(center, center), WATCH_DISTANCE + size)


@inline
def remember(rider: Rider, pose: SolidPose) -> None:
    """Equal poses must have equal bytes, since states are compared by them."""
    rider.seen.append(SolidPose(pose.id, pose.position + ZERO, pose.basis, False, pose.teleports, pose.bounds))


@inline
def watch(rider: Rider, center: Vec3, size: float) -> None:
    """List in `seen` all that a body of this size must remember of the solids as they are now."""
    rider.seen.truncate(0)
    find_solids(rider, rider.scene, watched_region(center, size))
    for slot in rider.solid_slots:
        remember(rider, rider.scene.poses[slot])


@quick_kernel
def watched_poses(scene: Scene, center: Vec3, size: float) -> bytes:
    rider = local(Rider)
    rider.scene = scene
    watch(rider, center, size)
    return bytes(rider.seen)


@helper
def find_motions(rider: Rider, seen: Table[SolidPose]) -> bool:
    """List the solids that have moved since they were seen, and return whether there are any."""
    scene = rider.scene
    rider.motions.truncate(0)
    for old in seen:
        slot = find_pose(scene.poses, old.id)
        if slot >= 0 and sees_solid(rider.own_filter, old.id, scene.solids[slot]):
            new = scene.poses[slot]
            if has_travelled(old, new):
                rider.motions.append(motion_between(old, new, scene.solids[slot].bounds))
    return len(rider.motions) > 0


@helper
def ride(rider: Rider, start: Vec3, footing: Footing) -> Ride:
    """Carry and push the body through the motions that `find_motions` has listed. There may be none."""
    position, stride = start, least(rider.body.high - rider.body.low) * SUBSTEP_SHARE
    carrier = _set_out(rider, position, stride, footing)
    drift = footing.drift if carrier == NONE else ZERO
    velocity = ZERO
    turn = IDENTITY
    if carrier != NONE:
        motion = rider.motions[carrier]
        velocity = displacement(motion.old, motion.new, position)
        if not same_basis(motion.old.basis, motion.new.basis):
            turn = rotation_between(motion.old.basis, motion.new.basis)
    position, crush, is_whole = _play(rider, position, stride, carrier, drift, footing.is_grounded or carrier != NONE)
    for pose in rider.poses:
        is_whole &= not _is_ignored(pose)
    begin_query(rider, position, rider.body, rider.own_filter)
    # The body does not tilt with its ground, so a seesaw that levels out would leave it hanging by an edge's height.
    tilt = length(turn.y - UP)
    if tilt > 0.0 and crush.start == math.inf:
        position += ground_within(rider, ZERO, tilt * 2.0 * length(horizontal(rider.body.high)) + PROGRESS).at
    return Ride(
        position=position,
        crush=crush,
        is_whole=is_whole,
        carrier=NO_SOLID if carrier == NONE else rider.motions[carrier].old.id,
        drift=position - start if length(position - start) < length(drift) - PROGRESS else drift,
        ground_velocity=velocity + ZERO,
        ground_turn=turn_about_y(turn),
    )


@inline
def turn_about_y(turn: Basis) -> Vec3:
    """A rotation as a `ground_turn`."""
    has_turned = turn.z.x != turn.x.z or turn.z.z < 0.0
    return Vec3(turn.z.x - turn.x.z, 0.0, turn.x.x + turn.z.z) if has_turned else ZERO


@helper
def leave_unwatched_solids(rider: Rider, position: Vec3) -> tuple[Vec3, bool]:
    """Leave a solid that came from afar by the shortest way. Returns the position, and whether there was no way."""
    begin_query(rider, position, rider.body, rider.own_filter)
    if not touches_solid(rider.scene, shifted(rider.body, position)) or overlap_at(rider, ZERO) <= OVERLAP:
        return position, False
    status, offset = leave_moved_solids(rider, rider.body.high.y - rider.body.low.y)
    return position + offset, status != FOUND


@inline
def _look_ahead(rider: Rider, position: Vec3, closing: float, only_solid: int) -> None:
    """See the solids where the substep ends. A one-way surface that has risen into the feet in it still holds them."""
    _look(rider, position, rider.next_poses, only_solid)
    begin_query(rider, position, rider.body, with_one_way_depth(rider.filter, SUPPORT_PROBE + closing))


@inline
def _look(rider: Rider, position: Vec3, poses: List[SolidPose], only_solid: int) -> None:
    begin_query(rider, position, rider.body, with_poses(rider.own_filter, poses.part(0, len(poses)), only_solid))


@inline
def _is_ignored(pose: SolidPose) -> bool:
    return pose.bounds.low.x > pose.bounds.high.x


@inline
def has_passed_into(rider: Rider, index: int) -> bool:
    """Whether the solid of a motion went on through the body in the last ride."""
    return _is_ignored(rider.poses[index])


@inline
def is_crate(scene: Scene, solid_id: int) -> bool:
    """Whether a solid is that of a dynamic entity."""
    slot = find_pose(scene.poses, solid_id)
    return slot >= 0 and scene.solids[slot].is_dynamic


@inline
def _ignored(pose: SolidPose) -> SolidPose:
    return SolidPose(pose.id, pose.position, pose.basis, True, pose.teleports, NOWHERE)


@inline
def _ignore(rider: Rider, index: int) -> None:
    rider.poses[index] = rider.next_poses[index] = _ignored(rider.poses[index])


@helper
def _set_out(rider: Rider, position: Vec3, stride: float, footing: Footing) -> int:
    """Put the solids at their old poses, and return the index of the one that carries the body, or NONE."""
    rider.poses.truncate(0)
    rider.next_poses.truncate(0)
    for motion in rider.motions:
        rider.poses.append(motion.old)
        rider.next_poses.append(motion.old)
    carrier = NONE
    for index in range(len(rider.poses)):
        old = rider.poses[index]
        if old.id == footing.held_by:
            carrier = index
        elif touches(old.bounds, grown(shifted(rider.body, position), SUPPORT_PROBE)):
            _look(rider, position, rider.poses, old.id)
            # A solid that the body is deep in is ignored, or it would drag a crushed body along as it withdraws.
            # But a ship still carries a passenger that one of its doors has closed on.
            if overlap_at(rider, ZERO) > stride / 2 and not (
                old.id == footing.support and is_ship(rider.scene, old.id)
            ):
                _ignore(rider, index)
            elif carrier == NONE or _is_better_carrier(rider, index, carrier, footing):
                below = cast(rider, ZERO, UP * -SUPPORT_PROBE, KEEP_SKIN)
                if below.obstacle >= 0 and (footing.is_grounded or below.normal.y >= rider.settings.min_ground_y):
                    carrier = index
    return carrier


@helper
def _is_better_carrier(rider: Rider, index: int, carrier: int, footing: Footing) -> bool:
    """The solid that the body last stood on wins. Between two crates their places decide, so that ids never do."""
    pose, known = rider.motions[index].old, rider.motions[carrier].old
    if is_crate(rider.scene, pose.id) and is_crate(rider.scene, known.id):
        return comes_first(pose.bounds.low, known.bounds.low)
    return pose.id == footing.support


@inline
def comes_first(a: Vec3, b: Vec3) -> bool:
    """The order of crates: by height, then along X, then along Z."""
    return a.y < b.y if a.y != b.y else a.x < b.x if a.x != b.x else a.z < b.z


@helper
def _play(
    rider: Rider, position: Vec3, stride: float, carrier: int, drift: Vec3, can_step: bool
) -> tuple[Vec3, Crush, bool]:
    """Returns where the body ends, its first crush, and False if it was stuck in something that does not move."""
    time, step = 0.0, 1.0
    crush = NO_CRUSH
    for _ in range(MAX_SUBSTEPS):
        end = min(time + step, 1.0)
        for index in range(len(rider.poses)):
            if not _is_ignored(rider.poses[index]):
                rider.next_poses[index] = pose_at(rider.motions[index], end)
        carry = drift * (end - time)
        if carrier != NONE:
            carry = displacement(rider.poses[carrier], rider.next_poses[carrier], position)
        closing = _closing_distance(rider, position, carry, stride)
        if closing > stride:
            step = (end - time) / 2
            continue
        is_free, offset = _resolve(rider, position + carry, closing, stride, can_step)
        is_shortest = max(closing, min(length(carry), stride)) <= stride / REFINEMENT
        if is_shortest and not is_free and not is_zero(carry):  # its ground slips away under a body that is held
            closing, carry = closing + length(carry), ZERO
            is_free, offset = _resolve(rider, position, closing, stride, can_step)
        if is_free:
            position += carry + offset
            if end == 1.0:
                break
            for index in range(len(rider.poses)):
                rider.poses[index] = rider.next_poses[index]
            time, step = end, 2 * (end - time)
        elif not is_shortest:
            step = (end - time) / 2
        else:
            crusher = _crusher(rider, position, closing, stride, carrier)
            if crusher == NONE:  # the body was stuck in something else to begin with
                return position, crush, False
            if crush.start == math.inf:
                crush = Crush(time, end, position)
            _ignore(rider, crusher)
            carrier = NONE if crusher == carrier else carrier
    return position, crush, True


@helper
def _closing_distance(rider: Rider, position: Vec3, carry: Vec3, stride: float) -> float:
    """The farthest that any surface near the body moves past it in this substep."""
    if length(carry) > LEG:
        return math.inf
    body = shifted(rider.body, position)
    path = swept(body, carry)
    radius = length(body.high - body.low) / 2 + stride
    farthest = 0.0
    for index in range(len(rider.poses)):
        old, new = rider.poses[index], rider.next_poses[index]
        if not _is_ignored(old):
            turn = chord_between(old.basis, new.basis)
            passed = union(old.bounds, new.bounds)
            if touches(grown(passed, stride + turn * length(passed.high - passed.low)), path):
                farthest = max(farthest, length(displacement(old, new, middle(body)) - carry) + turn * radius)
    if farthest < min(length(carry), stride + TOUCH) and _passes_still_things(rider, position, carry):
        return length(carry)
    return farthest


@helper
def _passes_still_things(rider: Rider, position: Vec3, carry: Vec3) -> bool:
    _look(rider, position, rider.poses, NO_SOLID)
    path = swept(rider.body, carry)
    ensure_gathered(rider, path)
    passes = False
    for obstacle in rider.obstacles:
        passes |= (
            greatest(gaps(path, obstacle.bounds)) < -TOUCH / 2
            and find_pose(rider.filter.poses, obstacle.source.solid) < 0
        )
    return passes


@helper
def _resolve(rider: Rider, position: Vec3, closing: float, stride: float, can_step: bool) -> tuple[bool, Vec3]:
    """The way out of whatever the substep has moved into the body, as a walking body would take it."""
    _look_ahead(rider, position, closing, NO_SOLID)
    status, offset = _nearest_free(rider, stride)
    if status == FOUND and is_zero(horizontal(offset)):
        return True, offset
    if status == FOUND and offset.y >= rider.settings.min_ground_y * length(offset):
        lift = UP * (dot(offset, offset) / offset.y)  # a gentle slope lifts the body, and does not push it aside
        if lift.y <= 2 * stride and overlap_at(rider, lift) <= TOUCH / 2:
            return True, lift
    if can_step and rider.settings.step_height > 0.0:
        stepped, way = _step_up(rider, stride)
        if stepped and (status != FOUND or length(horizontal(way)) < length(horizontal(offset)) - TOUCH):
            return True, way
    return status == FOUND, offset


@inline
def _nearest_free(mover: Mover, stride: float) -> WayOut:
    """What overlaps the body by more than one substep could have caused was there before, and is ignored."""
    return nearest_free_offset(mover, 2 * stride, 1.5 * stride + TOUCH, ESCAPE_BUDGET, False)


@helper
def _step_up(mover: Mover, stride: float) -> tuple[bool, Vec3]:
    """Up, out of what is still in the way, and down onto gentle ground."""
    origin, query_filter = mover.origin, mover.filter
    lift = UP * (mover.settings.step_height + 2 * SKIN)
    lift *= cast(mover, ZERO, lift, KEEP_SKIN).fraction
    begin_query(mover, origin + lift, mover.body, query_filter)
    status, aside = _nearest_free(mover, stride)
    landing = cast(mover, aside, -lift, KEEP_SKIN)
    way = aside + lift * (1.0 - landing.fraction)
    is_step = landing.normal.y >= mover.settings.min_ground_y and way.y <= mover.settings.step_height + PROGRESS
    return status == FOUND and is_step, way


@helper
def _crusher(rider: Rider, position: Vec3, closing: float, stride: float, carrier: int) -> int:
    """Which of the moving solids in the body must go on through it, or NONE if none is in it.

    Best is a crate, which must push nothing through a wall. Then comes one without which there is room, so that the
    rest still hold the body; then one that is not its ground, and does not move with that; and then the deepest.
    """
    found, best_rank, deepest = NONE, -1, 0.0
    for index in range(len(rider.poses)):
        pose = rider.next_poses[index]
        if not touches(pose.bounds, shifted(rider.body, position)):
            continue
        _look_ahead(rider, position, closing, pose.id)
        depth = overlap_at(rider, ZERO)
        if depth > TOUCH / 2:
            rider.next_poses[index] = _ignored(pose)
            rank = 8 * int(is_crate(rider.scene, pose.id) and index != carrier)
            rank += 4 * int(_resolve(rider, position, closing, stride, False)[0]) + int(index != carrier)
            rank += 2 * int(
                carrier != NONE and not move_together(rider.motions[carrier], rider.motions[index], position)
            )
            rider.next_poses[index] = pose
            if rank > best_rank or (rank == best_rank and depth > deepest):
                found, best_rank, deepest = index, rank, depth
    return found
