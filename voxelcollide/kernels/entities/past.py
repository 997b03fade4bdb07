"""Where entities last saw the solids.

A step ends with all of them seeing the same, which is look 0. One that is created or teleported before the next step
takes a later look, which adds only the solids that have changed since the look before. A walker whose view has ticked
it has its own list of the solids near it. So memory grows with the solids and their moves, and not with the entities.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.vector import touches
from voxelcollide.kernels.entities.crowd import index_in
from voxelcollide.kernels.entities.fields import NONE, OWN_LOOK, Crowd
from voxelcollide.kernels.movement.riding import Rider, remember, watched_region
from voxelcollide.kernels.runtime import Table, helper, inline, local, quick_kernel
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.records import SolidPose, SolidTree


class PoseRange(NamedTuple):
    first: int
    size: int


class Past(SolidTree):
    """`poses` are by id and then by look. An item of the tree stands for all poses of a solid, by the first."""

    looks: Table[int]  # at which each pose was seen; none if there is only look 0
    owners: Table[int]  # ascending: the entities that have lists of their own
    spans: Table[PoseRange]  # of each, in `own_poses`
    own_poses: Table[SolidPose]


@helper
def recall(rider: Rider, past: Past, crowd: Crowd, row: int, size: float) -> None:
    """List in `rider.seen` the solids that were near an entity of this size when it last saw them."""
    track = crowd.tracks[row]
    rider.seen.truncate(0)
    if track.look == OWN_LOOK:
        owner = index_in(past.owners, crowd.ids[row])
        span = PoseRange(0, 0) if owner == NONE else past.spans[owner]
        for pose in past.own_poses.part(span.first, span.size):
            remember(rider, pose)
        return
    region = watched_region(track.center, size)
    find_solids(rider, past, region)
    for first in rider.solid_slots:
        index = pose_seen(past, first, track.look)
        if index != NONE and touches(past.poses[index].bounds, region):
            remember(rider, past.poses[index])


@inline
def recall_moved(rider: Rider, past: Past, crowd: Crowd, row: int, size: float) -> None:
    """`recall`, but it may leave out what has not moved."""
    if rider.scene.has_moved_solids and (past.stamp != rider.scene.stamp or crowd.tracks[row].look != 0):
        recall(rider, past, crowd, row, size)
    else:
        rider.seen.truncate(0)


@inline
def seen_by(rider: Rider) -> Table[SolidPose]:
    return rider.seen.part(0, len(rider.seen))


@helper
def pose_seen(past: Past, first: int, look: int) -> int:
    """Of the poses of one solid, the last that was seen by a look; NONE if the solid came later."""
    if len(past.looks) == 0:
        return first
    low, high = first, len(past.poses)
    while low < high:
        half = (low + high) // 2
        is_by_then = past.poses[half].id == past.poses[first].id and past.looks[half] <= look
        low, high = (half + 1, high) if is_by_then else (low, half)
    return low - 1 if low > first else NONE


@quick_kernel
def recalled_poses(past: Past, crowd: Crowd, row: int, size: float) -> bytes:
    rider = local(Rider)
    recall(rider, past, crowd, row, size)
    return bytes(rider.seen)
