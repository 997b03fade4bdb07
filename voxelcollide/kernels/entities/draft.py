"""Bringing rows over into the draft in which a step is worked out.

The draft is the memory that the entities had a step ago. A row that is asleep both there and now has not changed since,
and is not copied.
"""

from __future__ import annotations

from voxelcollide.kernels.core.vector import is_zero
from voxelcollide.kernels.entities.fields import (
    ALIVE,
    ASLEEP,
    DRIVEN,
    FROZEN,
    HALTED,
    IDLE,
    KINEMATIC,
    NEW,
    OWN_LOOK,
    PUT,
    TICKED,
    WALKER,
    Crowd,
)
from voxelcollide.kernels.entities.flight import coast, drift_to_edge
from voxelcollide.kernels.runtime import inline, kernel
from voxelcollide.kernels.scene.records import Scene

LONGEST_RUN = 64  # rows, which stay in the cache until they are moved


@inline
def copy_rows(draft: Crowd, first: int, count: int) -> None:
    for source, target, stride, width in draft.copies:
        pieces, size = (1, count * width) if width == stride else (count, width)
        for row in range(first, first + pieces):
            old, new = source.part(row * stride, size), target.part(row * stride, size)
            for word in range(size):
                new[word] = old[word]


@kernel
def copy_and_drift(scene: Scene, before: Crowd, after: Crowd, first: int, end: int) -> None:
    """Copy a range of rows, and move the kinematic entities among them.

    Walkers are left to `tick_all`, where the wait for their memory overlaps with work.
    """
    is_streamed = scene.is_streamed
    flags, old_flags = before.flags, after.flags
    start = first  # of the present run of rows to copy
    for row in range(first, end + 1):
        is_skipped = row == end or flags[row] & (WALKER | old_flags[row] & ASLEEP) != 0  # a walker, or asleep in both
        if row > start and (is_skipped or row - start == LONGEST_RUN):
            copy_rows(after, start, row - start)
            for copied in range(start, row):
                if flags[copied] & (KINEMATIC | FROZEN | ASLEEP | HALTED) == KINEMATIC and not is_streamed:
                    coast(after, copied, after.velocities[copied])
                elif flags[copied] & (KINEMATIC | FROZEN | ASLEEP) == KINEMATIC:
                    drift_to_edge(scene, after, copied)
            start = row
        start += is_skipped


@kernel
def end_rows(before: Crowd, after: Crowd, first: int, end: int) -> None:
    """Note the path of each entity that was awake, and let those sleep that nothing but a user can move."""
    for row in range(first, end):
        if before.flags[row] & (ALIVE | ASLEEP) == ALIVE:
            flags, track, position = after.flags[row], after.tracks[row], after.positions[row]
            track.earlier = before.positions[row] if flags & PUT else track.latest
            track.latest = track.center = position
            track.look = OWN_LOOK if flags & FROZEN and track.look == OWN_LOOK else 0
            track.ticks_ahead = max(track.ticks_ahead - 1, 0)
            if flags & (WALKER | FROZEN) == FROZEN or (flags & KINEMATIC and _is_still(after, row)):
                flags |= ASLEEP
            flags = flags & ~IDLE | IDLE * (flags & (DRIVEN | FROZEN) != 0 and not flags & TICKED)
            after.flags[row] = flags & ~(NEW | PUT | TICKED | (0 if is_zero(position - track.earlier) else ASLEEP))


@inline
def _is_still(crowd: Crowd, row: int) -> bool:
    return is_zero(crowd.velocities[row]) and crowd.physics[row].gravity == 0.0
