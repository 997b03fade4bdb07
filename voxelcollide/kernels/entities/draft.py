"""Bringing rows over into the draft in which a step is worked out.

The draft is the memory that the entities had a step ago. A row that is asleep both there and now has not changed since,
and is not copied.
"""

from __future__ import annotations

from voxelcollide.kernels.entities.crowd import (
    ALIVE,
    ASLEEP,
    DYNAMIC,
    FOLLOWING,
    FROZEN,
    PROJECTILE,
    WALKER,
    WALKER_WORDS,
    Crowd,
    coast,
)
from voxelcollide.kernels.runtime import inline, kernel

# The columns that a step writes, if any entity has one of these flags. The draft shares the others.
STEPPED = {
    "flags": ALIVE,
    "positions": ALIVE,
    "velocities": ALIVE,
    "walkers": WALKER,
    "keys": FOLLOWING,
    "watches": WALKER | DYNAMIC,
    "signatures": DYNAMIC,
    "anchors": PROJECTILE,
}


@inline
def copy_row(before: Crowd, after: Crowd, row: int, kinds: int) -> None:
    """Copy the STEPPED columns. `kinds` holds the flags of all entities."""
    after.flags[row] = before.flags[row]
    after.positions[row] = before.positions[row]
    after.velocities[row] = before.velocities[row]
    if kinds & WALKER:
        source = before.walker_words.part(row * WALKER_WORDS, WALKER_WORDS)
        target = after.walker_words.part(row * WALKER_WORDS, WALKER_WORDS)
        for word in range(WALKER_WORDS):
            target[word] = source[word]
    if kinds & FOLLOWING:
        after.keys[row] = before.keys[row]
    if kinds & (WALKER | DYNAMIC):
        after.watches[row] = before.watches[row]
    if kinds & DYNAMIC:
        after.signatures[row] = before.signatures[row]
    if kinds & PROJECTILE:
        after.anchors[row] = before.anchors[row]


@kernel
def copy_and_drift(before: Crowd, after: Crowd, kinds: int, first: int, end: int) -> None:
    """Copy a range of rows, and move whatever is no walker, projectile or dynamic entity. Nothing stops that.

    Walkers are left to `tick_all`, where the wait for their memory overlaps with work.
    """
    flags, old_flags = before.flags, after.flags
    for row in range(first, end):
        if not flags[row] & (WALKER | old_flags[row] & ASLEEP):  # no walker, and not asleep in both
            copy_row(before, after, row, kinds)
            if flags[row] & (ALIVE | PROJECTILE | DYNAMIC | FROZEN) == ALIVE:
                coast(after, row)
