"""From the broad phase's pairs to real overlaps, their contacts, and the push between walkers."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import (
    Box,
    Cell,
    Vec3,
    absolute,
    greatest,
    horizontal,
    is_zero,
    length,
    normalized,
)
from voxelcollide.kernels.entities.crowd import (
    FROZEN,
    TRIGGER,
    WALKER,
    Crowd,
    bounds_of,
    collider_of,
    has_collider,
    interact,
)
from voxelcollide.kernels.geometry.broad_phase import INDEX_BITS, INDEX_MASK
from voxelcollide.kernels.geometry.convex.contact import Overlap, overlap_exceeds, penetration
from voxelcollide.kernels.runtime import Table, helper, kernel
from voxelcollide.kernels.scene.records import hash_of

# Minecraft's figures: the push of one mob on another, and the distance below which it finds no direction.
PUSH = 0.05
SAME_SPOT = 0.01
# Our own limit on the sum of all pushes, so that a pile spreads rather than explodes.
MAX_PUSH = 0.15


class RowPair(NamedTuple):
    first: int
    second: int


@kernel
def list_colliders(crowd: Crowd, rows: Table[int], boxes: Table[Box]) -> int:
    """The row and the bounds of every entity that can collide. Returns how many there are."""
    count = 0
    for row in range(crowd.count):
        if has_collider(crowd, row) and crowd.filters[row].layer != 0 and crowd.filters[row].mask != 0:
            rows[count] = row
            boxes[count] = bounds_of(crowd, row)
            count += 1
    return count


@kernel
def narrow(crowd: Crowd, rows: Table[int], candidates: Table[int], kept: Table[RowPair]) -> int:
    """Keep the pairs whose filters agree and whose shapes really overlap. Returns how many there are."""
    count = 0
    positions = crowd.positions
    for candidate in candidates:
        a, b = rows[candidate >> INDEX_BITS], rows[candidate & INDEX_MASK]
        if interact(crowd.filters[a], crowd.filters[b]):
            kept[count] = RowPair(a, b)
            count += overlap_exceeds(collider_of(crowd, a), positions[a], collider_of(crowd, b), positions[b], OVERLAP)
    return count


@kernel
def find_contacts(crowd: Crowd, pairs: Table[RowPair], contacts: Table[Overlap]) -> None:
    for index in range(len(pairs)):
        a, b = pairs[index]
        contacts[index] = penetration(
            collider_of(crowd, a), crowd.positions[a], collider_of(crowd, b), crowd.positions[b]
        )


@kernel
def push_apart(crowd: Crowd, pairs: Table[RowPair], pushes: Table[Vec3]) -> None:
    """Add to the velocity of overlapping walkers. Their own moves keep them out of walls. `pushes` starts zeroed."""
    for pair in pairs:
        a, b = crowd.flags[pair.first], crowd.flags[pair.second]
        if a & b & WALKER and not (a | b) & (TRIGGER | FROZEN):
            push = _push_on_first(crowd, pair)
            pushes[pair.first] += push
            pushes[pair.second] -= push
    for row in range(len(pushes)):
        if not is_zero(pushes[row]):
            ticks = crowd.tunings[crowd.profiles[row]].tick_length
            crowd.velocities[row] += pushes[row] * (MAX_PUSH / max(length(pushes[row]), MAX_PUSH) * ticks * ticks)


@helper
def _push_on_first(crowd: Crowd, pair: RowPair) -> Vec3:
    apart = horizontal(crowd.positions[pair.first] - crowd.positions[pair.second])
    distance = greatest(absolute(apart))
    if distance >= SAME_SPOT:
        return apart * (PUSH / max(math.sqrt(distance), distance))
    # Minecraft leaves these two on one spot. We part them in a direction that depends only on their ids.
    bits = hash_of(Cell(crowd.ids[pair.first] & INDEX_MASK >> 1, crowd.ids[pair.second] & INDEX_MASK >> 1, 0))
    return normalized(Vec3((bits & 255) - 127.5, 0.0, (bits >> 8 & 255) - 127.5)) * PUSH
