"""Until the next step, crates lag behind a deck that has moved. A character that ticks must not meet them there.

So it ticks among stand-ins, which have gone ahead to where their decks will carry them. If it is a walker, the step
then moves it only by what the crates do beyond that.
"""

from __future__ import annotations

from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.tolerances import PROGRESS
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Vec3,
    dot,
    horizontal,
    is_zero,
    middle,
    normalized,
    shifted,
    touches,
    with_y,
    within,
)
from voxelcollide.kernels.entities.fields import ASLEEP, DYNAMIC, FROZEN, NONE, PUT, SOLID, Crowd
from voxelcollide.kernels.entities.past import Past, pose_seen
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.movement.riding import is_crate
from voxelcollide.kernels.movement.solid_motion import displacement, has_travelled
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, local, quick_kernel, scratch
from voxelcollide.kernels.scene.land import must_wait
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.placing import refit_all
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, SolidPose, SolidTree, find_pose

OWN_PACE = 0.1  # in 1/20 s: more than a shove gives a crate


class _StandIns(Record):
    poses: List[SolidPose]


@helper
def has_crate_in(scene: Scene, region: Box) -> bool:
    search = local(Search)
    bvh.begin(search, scene.solid_nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, scene.solid_nodes, region)
        for item in scene.solid_items.part(leaf.first, leaf.size):
            if scene.solids[item.number].is_dynamic and touches(item.bounds, region):
                return True
    return False


@helper
def has_seen_ahead(scene: Scene, past: Past, seen: Table[SolidPose]) -> bool:
    """Whether a walker has met a stand-in since the last step, and so has ridden already."""
    for pose in seen:
        first = find_pose(past.poses, pose.id) if is_crate(scene, pose.id) else NONE
        if first >= 0 and has_travelled(pose, past.poses[first]):
            return True
    return False


@helper
def crates_ahead(scene: Scene, crowd: Crowd, past: Past, region: Box) -> bytes:
    """The poses that the next step will carry crates to; none unless a deck in the region has moved."""
    found = local(_StandIns).poses
    if _has_deck_moved_in(scene, past, region):
        rows = scratch(int, len(scene.poses))
        for slot in range(len(rows)):
            rows[slot] = NONE
        for row in range(crowd.count):
            slot = find_pose(scene.poses, crowd.physics[row].solid) if _is_loose_crate(crowd, row) else NONE
            if slot >= 0 and not must_wait(scene, scene.poses[slot].bounds):
                rows[slot] = row
        bases = _bases_of_stacks(scene, crowd, rows)
        for slot in range(len(rows)):
            pose = scene.poses[slot]
            lag = ZERO if rows[slot] == NONE else _lag_of(scene, crowd, past, rows[bases[slot]], bases[slot])
            if not is_zero(lag):
                position = kept_in_world(pose.position + lag)
                bounds = shifted(scene.solids[slot].bounds, position)
                found.append(SolidPose(pose.id, position, pose.basis, True, pose.teleports, bounds))
    return bytes(found)


@inline
def _is_loose_crate(crowd: Crowd, row: int) -> bool:
    return crowd.flags[row] & (SOLID | DYNAMIC | FROZEN) == SOLID | DYNAMIC


@helper
def _has_deck_moved_in(scene: Scene, past: Past, region: Box) -> bool:
    near = local(Nearby)
    find_solids(near, scene, region)
    for slot in near.solid_slots:
        first = NONE if scene.solids[slot].is_dynamic else find_pose(past.poses, scene.poses[slot].id)
        if first >= 0 and has_travelled(past.poses[first], scene.poses[slot]):
            return True
    return False


@inline
def _carrier_of(scene: Scene, crowd: Crowd, row: int) -> int:
    """The slot of the solid that it stands on or has left, or a negative number."""
    status = crowd.walkers[row]
    carrier = status.support.solid if status.on_ground else status.deck
    return NONE if carrier == NO_SOLID else find_pose(scene.poses, carrier)


@helper
def _bases_of_stacks(scene: Scene, crowd: Crowd, rows: Table[int]) -> Table[int]:
    """For the slot of each crate, that of the lowest crate under it. Each is visited once."""
    bases, stack = scratch(int, len(rows)), scratch(int, len(rows))
    for slot in range(len(rows)):
        bases[slot] = NONE
    for top in range(len(rows)):
        slot, height = top, 0
        while slot >= 0 and rows[slot] != NONE and bases[slot] == NONE:
            bases[slot], stack[height] = slot, slot
            slot, height = _carrier_of(scene, crowd, rows[slot]), height + 1
        for each in stack.part(0, height):
            bases[each] = bases[slot] if slot >= 0 and rows[slot] != NONE else stack[height - 1]
    return bases


@helper
def _lag_of(scene: Scene, crowd: Crowd, past: Past, row: int, slot: int) -> Vec3:
    deck, box = _carrier_of(scene, crowd, row), scene.poses[slot].bounds
    first = NONE if deck < 0 else find_pose(past.poses, scene.poses[deck].id)
    seen = NONE if first < 0 else pose_seen(past, first, crowd.tracks[row].look)
    if seen == NONE or not has_travelled(past.poses[seen], scene.poses[deck]):
        return ZERO
    lag = displacement(past.poses[seen], scene.poses[deck], with_y(middle(box), box.low.y))
    return lag - _held_back_by(crowd, row, lag)


@inline
def _held_back_by(crowd: Crowd, row: int, lag: Vec3) -> Vec3:
    """A wall that kept it from going with its deck in the last step will do so again."""
    track, status = crowd.tracks[row], crowd.walkers[row]
    moved = track.latest - track.earlier
    slip = horizontal(status.ground_velocity - moved)
    if not status.on_ground or crowd.flags[row] & (ASLEEP | PUT) or within(slip, PROGRESS):
        return ZERO
    into_wall = normalized(slip)
    has_stood = abs(dot(moved, into_wall)) < PROGRESS
    has_stopped = not within(slip, OWN_PACE * crowd.tick_length) and dot(crowd.velocities[row], slip) >= 0.0
    return into_wall * max(dot(lag, into_wall), 0.0) if has_stood or has_stopped else ZERO


@quick_kernel
def stand_in(tree: SolidTree, poses: Table[SolidPose]) -> None:
    """A solid that has been removed meanwhile is left out."""
    for pose in poses:
        slot = find_pose(tree.poses, pose.id)
        if slot >= 0:
            tree.poses[slot] = pose
    refit_all(tree)
