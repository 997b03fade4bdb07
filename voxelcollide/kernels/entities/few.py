"""The pairs among so few entities that testing them all is quicker than making a grid."""

from __future__ import annotations

from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, touches
from voxelcollide.kernels.entities.fields import TRIGGER, WALKER, Crowd
from voxelcollide.kernels.entities.pairs import list_colliders, narrow, read_loose_bounds, sum_pushes
from voxelcollide.kernels.geometry.broad_phase import IndexPair, packed, unpacked
from voxelcollide.kernels.runtime import Table, helper, quick_kernel, scratch


@helper
def _find_pairs(crowd: Crowd, wanted: int, unwanted: int) -> Table[IndexPair]:
    rows = scratch(int, crowd.count)
    count, are_alike = list_colliders(crowd, wanted, unwanted, rows)
    boxes = scratch(Box, count)
    read_loose_bounds(crowd, rows.part(0, count), boxes)
    candidates, found = scratch(int, count * (count - 1) // 2), 0
    for first in range(count):
        box = boxes[first]
        for second in range(first + 1, count):
            candidates[found] = packed(first, second)
            found += touches(box, boxes[second])
    kept = narrow(crowd, rows.part(0, count), are_alike, candidates.part(0, found))[0]
    pairs = scratch(IndexPair, kept)
    for index in range(kept):
        pairs[index] = unpacked(candidates[index])
    return pairs


@quick_kernel
def pairs_among_few(crowd: Crowd, wanted: int, unwanted: int) -> bytes:
    """The sorted rows of the entities that have the wanted flags, lack the others, and overlap."""
    return bytes(_find_pairs(crowd, wanted, unwanted))


@helper
def pushes_among_few(crowd: Crowd) -> bytes:
    """A push for each row, or none at all."""
    pairs = _find_pairs(crowd, WALKER, TRIGGER)
    pushes = scratch(Vec3, crowd.count if len(pairs) > 0 else 0)
    for row in range(len(pushes)):
        pushes[row] = ZERO
    sum_pushes(crowd, pairs, pushes)
    return bytes(pushes)
