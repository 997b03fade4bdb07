"""Depenetration: the nearest place where an overlapping body is free, by a best-first (branch and bound) search.

To leave an obstacle, the body must cross one of its separating planes. So a candidate that still overlaps something
branches into one candidate for each of those planes. Candidates are tried nearest first, and branching never brings one
nearer, so the first free candidate is the nearest free place.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import FLOAT32_SPACING, OVERLAP, PROGRESS, SHALLOW, TOUCH
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, cross, dot, is_zero, shifted
from voxelcollide.kernels.movement.mover import Candidate, HalfSpace, Mover
from voxelcollide.kernels.runtime import List, helper, inline, kernel, local
from voxelcollide.kernels.scene.cast import LEAVING, cast
from voxelcollide.kernels.scene.filters import NO_IDS, seeing
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import Obstacle, begin_query
from voxelcollide.kernels.scene.records import AIR, Scene, find_pose
from voxelcollide.kernels.scene.separating_axes import all_slabs, close_gap

FOUND, NO_ROOM, GAVE_UP = range(3)

# Planes that are closer to parallel than this meet too far away to matter.
SINGULAR = 1e-12
# How far rounding may leave a solution outside a half-space that it was not solved for.
SLACK = TOUCH / 16

# The budget counts work, in tests against a box.
TRIANGLE_COST, STEP_COST = 10, 100
# Limits the search for a way out of a shallow overlap. If it runs out, in a dense mesh, the overlap is left.
ESCAPE_BUDGET = 4_000_000
# Enough for a body buried in solid blocks at the longest reach: some seconds.
FREE_PLACE_BUDGET = 400_000_000

ANYWHERE = HalfSpace(ZERO, 0.0)
IMPOSSIBLE = Candidate(Vec3(1e100, 0.0, 0.0), ANYWHERE, ANYWHERE, ANYWHERE)


class WayOut(NamedTuple):
    status: int  # FOUND, NO_ROOM or GAVE_UP
    offset: Vec3  # zero unless it was found


@helper
def nearest_free_offset(mover: Mover, reach: float, ignored_depth: float, budget: int, leaves_solids: bool) -> WayOut:
    """Search from the origin out to `reach`, passing over obstacles that are deeper than `ignored_depth` there.

    With `leaves_solids`, no solid that has moved is passed over, and a place must be reachable in a straight line.
    """
    heap = mover.candidates
    previous = IMPOSSIBLE.offset
    heap.truncate(0)
    heap.append(Candidate(ZERO, ANYWHERE, ANYWHERE, ANYWHERE))
    while budget > 0:
        if len(heap) == 0:
            return WayOut(NO_ROOM, ZERO)
        nearest = _pop(heap)
        if is_zero(nearest.offset - previous):  # reached again by another order of the same planes
            continue
        previous = nearest.offset
        blocker = _deepest(mover, nearest.offset, ignored_depth, leaves_solids)
        budget -= len(mover.obstacles) + TRIANGLE_COST * mover.triangle_count + STEP_COST
        if blocker < 0:
            if leaves_solids and cast(mover, ZERO, nearest.offset, LEAVING).obstacle >= 0:
                continue
            return WayOut(FOUND, nearest.offset)
        first, end = all_slabs(mover, mover.obstacles[blocker])
        for side in range(2 * first, 2 * end):
            slab = mover.slabs[side // 2]
            outside = HalfSpace(slab.normal, slab.high) if side % 2 else HalfSpace(-slab.normal, -slab.low)
            branch = _beyond(nearest, outside)
            if dot(branch.offset, branch.offset) <= reach * reach:
                _push(heap, branch)
    return WayOut(GAVE_UP, ZERO)


@helper
def leave_moved_solids(mover: Mover, reach: float) -> WayOut:
    """The shortest way out of the solids that have moved into the body. It is zero if there are none."""
    ensure_gathered(mover, mover.body)
    for index in range(len(mover.obstacles)):
        if (
            _has_moved(mover.scene, mover.obstacles[index])
            and close_gap(mover, mover.obstacles[index], ZERO).size < -OVERLAP
        ):
            return nearest_free_offset(mover, reach, SHALLOW, ESCAPE_BUDGET, True)
    return WayOut(FOUND, ZERO)


@inline
def _has_moved(scene: Scene, obstacle: Obstacle) -> bool:
    slot = find_pose(scene.poses, obstacle.source.solid)
    return slot >= 0 and scene.poses[slot].has_moved


@helper
def _deepest(mover: Mover, at: Vec3, ignored_depth: float, leaves_solids: bool) -> int:
    ensure_gathered(mover, shifted(mover.body, at))
    deepest = -TOUCH / 2
    found = -1
    for index in range(len(mover.obstacles)):
        obstacle = mover.obstacles[index]
        gap = close_gap(mover, obstacle, at).size
        if gap < deepest and (
            ignored_depth == math.inf
            or _is_shallow(mover, obstacle, ignored_depth)
            or (leaves_solids and _has_moved(mover.scene, obstacle))
        ):
            deepest, found = gap, index
    return found


@inline
def _is_shallow(mover: Mover, obstacle: Obstacle, depth: float) -> bool:
    """Whether an overlap at the origin is to be undone. One that rounding can explain always is, or walls leak."""
    gap = close_gap(mover, obstacle, ZERO)
    if mover.stays_in_blocks and obstacle.source.block != AIR and not obstacle.is_triangle and gap.normal.y == 0.0:
        return gap.size >= -min(depth, PROGRESS + abs(dot(mover.origin, gap.normal)) * FLOAT32_SPACING)
    return gap.size >= -depth


@helper
def _beyond(known: Candidate, plane: HalfSpace) -> Candidate:
    """Add a half-space that the known solution lies outside. The new one lies on it, and on up to two of the old."""
    best = IMPOSSIBLE
    for subset in range(7):
        second = known.first if subset & 1 else known.second if subset & 2 else ANYWHERE
        third = known.third if subset & 4 else known.second if subset == 3 else ANYWHERE
        if subset == 4:
            second, third = third, second
        offset = _nearest_on(plane, second, third)
        allowed = _holds(known.first, offset) and _holds(known.second, offset) and _holds(known.third, offset)
        if allowed and dot(offset, offset) < dot(best.offset, best.offset):
            best = Candidate(offset, plane, second, third)
    return best


@inline
def _holds(plane: HalfSpace, point: Vec3) -> bool:
    return dot(plane.normal, point) >= plane.offset - SLACK


@helper
def _nearest_on(a: HalfSpace, b: HalfSpace, c: HalfSpace) -> Vec3:
    """The point nearest the origin that lies on one, two or three planes."""
    if is_zero(b.normal):
        return a.normal * a.offset
    third = HalfSpace(cross(a.normal, b.normal), 0.0) if is_zero(c.normal) else c
    bc, ca, ab = cross(b.normal, third.normal), cross(third.normal, a.normal), cross(a.normal, b.normal)
    volume = dot(a.normal, bc)
    return (bc * a.offset + ca * b.offset + ab * third.offset) / volume if abs(volume) > SINGULAR else IMPOSSIBLE.offset


@helper
def _precedes(a: Vec3, b: Vec3) -> bool:
    """Nearer first, then higher. The rest only brings equal offsets together."""
    if dot(a, a) != dot(b, b):
        return dot(a, a) < dot(b, b)
    return a.y > b.y if a.y != b.y else a.x > b.x if a.x != b.x else a.z > b.z


@helper
def _push(heap: List[Candidate], candidate: Candidate) -> None:
    place = len(heap)
    heap.append(candidate)
    while place > 0 and _precedes(candidate.offset, heap[(place - 1) // 2].offset):
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = candidate


@helper
def _pop(heap: List[Candidate]) -> Candidate:
    count = len(heap) - 1
    place = 0
    nearest, last = heap[0], heap[count]
    while 2 * place + 1 < count:
        child = 2 * place + 1
        child += child + 1 < count and _precedes(heap[child + 1].offset, heap[child].offset)
        if not _precedes(heap[child].offset, last.offset):
            break
        heap[place] = heap[child]
        place = child
    heap[place] = last
    heap.truncate(count)
    return nearest


@kernel
def free_place(scene: Scene, position: Vec3, body: Box, mask: int, reach: float) -> tuple[int, Vec3]:
    mover = local(Mover)
    mover.scene = scene
    begin_query(mover, position, body, seeing(mask, NO_IDS))
    status, offset = nearest_free_offset(mover, reach, math.inf, FREE_PLACE_BUDGET, False)
    return status, position + offset
