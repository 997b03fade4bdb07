"""From the broad phase's pairs to real overlaps, their contacts, and the push between walkers."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.controls import facing_of, radians
from voxelcollide.kernels.character.fields import CRAWLING, CROUCHING
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    Box,
    Cell,
    Vec3,
    absolute,
    dot,
    gaps,
    greatest,
    horizontal,
    length,
    normalized,
    shifted,
    union,
)
from voxelcollide.kernels.entities.crowd import (
    POSE_WORD,
    WALKER_WORDS,
    are_related,
    bounds_of,
    collider_of,
    interact,
    time_held_up,
)
from voxelcollide.kernels.entities.fields import (
    ATTACHED,
    FOLLOWING,
    NONE,
    POSED,
    TRIGGER,
    WAITING,
    WALKER,
    Crowd,
    Filter,
)
from voxelcollide.kernels.geometry.broad_phase import (
    INDEX_MASK,
    Grid,
    IndexPair,
    entry_of,
    has_usual_size,
    layout_of_grid,
    packed,
    unpacked,
)
from voxelcollide.kernels.geometry.convex.contact import Overlap, depth_inside, overlap_exceeds, penetration
from voxelcollide.kernels.geometry.convex.pair import meeting_box
from voxelcollide.kernels.geometry.convex.shape import are_boxes
from voxelcollide.kernels.runtime import Table, helper, inline, kernel
from voxelcollide.kernels.scene.records import hash_of

# Minecraft's figures: the push of one mob on another, and the distance below which it finds no direction.
PUSH = 0.05
SAME_SPOT = 0.01
CONTACT = 0.15  # how deep a follower may rest in the walker at its goal
SETTLING_TIME = 80.0  # ticks of 1/20 s, after which two that are held up stop pushing each other
LOOK_AHEAD = 16  # pairs, for prefetching


@kernel
def list_colliders(crowd: Crowd, wanted: int, unwanted: int, rows: Table[int]) -> tuple[int, bool]:
    """List the rows of the entities that can collide and have the wanted flags, which no dead one has.

    Returns how many there are, and whether they are alike: of one shape and filter, and no children. The first can then
    stand for all.
    """
    flags, colliders, filters = crowd.flags, crowd.colliders, crowd.filters
    count = differences = shape = 0
    seen = Filter(0, 0)
    for row in range(crowd.count):
        layer, mask = filters[row]
        if flags[row] & (wanted | unwanted) == wanted and colliders[row] != NONE and layer and mask:
            if count > 0:
                differences |= (colliders[row] ^ shape) | (layer ^ seen.layer) | (mask ^ seen.mask)
            differences |= flags[row] & (POSED | ATTACHED)
            shape, seen = colliders[row], filters[row]
            rows[count] = row
            count += 1
    return count, differences == 0


@inline
def _any_pose(crowd: Crowd, row: int) -> Box:
    """The collider's bounds in whichever pose. Reading the pose itself would cost a cache miss for each walker."""
    first = crowd.colliders[row]
    box = crowd.shapes[first].bounds
    if crowd.flags[row] & POSED:
        return union(box, union(crowd.shapes[first + CROUCHING].bounds, crowd.shapes[first + CRAWLING].bounds))
    return box


@kernel
def read_loose_bounds(crowd: Crowd, rows: Table[int], boxes: Table[Box]) -> None:
    for index in range(len(rows)):
        boxes[index] = shifted(_any_pose(crowd, rows[index]), crowd.positions[rows[index]])


@kernel
def hash_colliders(grid: Grid, crowd: Crowd, rows: Table[int], are_alike: bool, entries: Table[int]) -> None:
    positions, flags, colliders = crowd.positions, crowd.flags, crowd.colliders
    layout, box, known = layout_of_grid(grid), NOWHERE, NONE
    is_usual = False
    for index in range(len(rows)):
        row = rows[index]
        shape = 0 if are_alike else 2 * colliders[row] + (flags[row] & POSED != 0)
        if shape != known:
            box, known = _any_pose(crowd, row), shape
            is_usual = has_usual_size(grid, box)
        entries[index] = entry_of(layout, is_usual, box.low + positions[row])


@kernel
def narrow(crowd: Crowd, rows: Table[int], are_alike: bool, pairs: Table[int]) -> tuple[int, int]:
    """Turn pairs of indices into pairs of rows, and move those to the front whose filters agree and shapes overlap.

    Returns how many those are, and how many have bounds that touch.
    """
    if len(rows) < crowd.count:  # or else each index is its row
        for index in range(len(pairs)):
            a, b = unpacked(pairs[index])
            pairs[index] = packed(rows[a], rows[b])
    kept = touching = 0
    for index in range(len(pairs)):
        _prefetch(crowd, unpacked(pairs[min(index + LOOK_AHEAD, len(pairs) - 1)]), are_alike)
        a, b = unpacked(pairs[index])
        like_a, like_b = (rows[0], rows[0]) if are_alike else (a, b)
        shape_a, at_a = collider_of(crowd, like_a), crowd.positions[a]
        shape_b, at_b = collider_of(crowd, like_b), crowd.positions[b]
        depth = depth_inside(meeting_box(shape_a, at_a, shape_b, at_b))
        touching += depth >= 0.0
        if (
            depth > OVERLAP
            and interact(crowd.filters[like_a], crowd.filters[like_b])
            and (are_alike or not are_related(crowd, a, b))
        ):
            pairs[kept] = pairs[index]
            kept += are_boxes(shape_a, shape_b) or overlap_exceeds(shape_a, at_a, shape_b, at_b, OVERLAP)
    return kept, touching


@inline
def _prefetch(crowd: Crowd, pair: IndexPair, are_alike: bool) -> None:
    """The first rows come in order, so the processor fetches their small columns by itself."""
    crowd.positions.prefetch(pair.second)
    crowd.positions.prefetch(pair.second + 1)  # a vector may lie across two cache lines
    if are_alike:
        return
    crowd.flags.prefetch(pair.second)
    crowd.colliders.prefetch(pair.second)
    crowd.filters.prefetch(pair.second)
    if len(crowd.tunings) > 0:
        crowd.walker_words.prefetch(pair.first * WALKER_WORDS + POSE_WORD)
        crowd.walker_words.prefetch(pair.second * WALKER_WORDS + POSE_WORD)


@kernel
def find_contacts(crowd: Crowd, pairs: Table[IndexPair], contacts: Table[Overlap]) -> None:
    for index in range(len(pairs)):
        a, b = pairs[index]
        contacts[index] = penetration(
            collider_of(crowd, a), crowd.positions[a], collider_of(crowd, b), crowd.positions[b]
        )


@kernel
def sum_pushes(crowd: Crowd, pairs: Table[IndexPair], pushes: Table[Vec3]) -> None:
    """Add up how overlapping walkers push each other, by row. `pushes` starts zeroed."""
    for pair in pairs:
        a, b = crowd.flags[pair.first], crowd.flags[pair.second]
        if a & b & WALKER and not (a | b) & TRIGGER and not (a & b & WAITING and _have_settled(crowd, pair)):
            push = _push_on_first(crowd, pair)
            is_a_passing, is_b_passing = a & (FOLLOWING | WAITING) == FOLLOWING, b & (FOLLOWING | WAITING) == FOLLOWING
            if is_a_passing != is_b_passing:
                push = _sideways(crowd, pair.first if is_a_passing else pair.second, push)
            if (a ^ b) & FOLLOWING and (a | b) & WAITING:  # only the follower gives way, and it keeps in touch
                depth = -greatest(gaps(bounds_of(crowd, pair.first), bounds_of(crowd, pair.second)))
                pushes[pair.first if a & WAITING else pair.second] += (push if a & WAITING else -push) * (
                    depth > CONTACT
                )
            else:
                pushes[pair.first] += push
                pushes[pair.second] -= push


@inline
def _have_settled(crowd: Crowd, pair: IndexPair) -> bool:
    """Followers that have no room to part would jostle for ever."""
    return min(time_held_up(crowd, pair.first), time_held_up(crowd, pair.second)) > SETTLING_TIME


@helper
def _sideways(crowd: Crowd, follower: int, push: Vec3) -> Vec3:
    """A follower on its way shoulders a walker aside. Neither drives the other back."""
    facing = facing_of(radians(crowd.keys[follower].yaw))
    left = Vec3(facing.z, 0.0, -facing.x)
    return left * (length(push) if dot(push, left) >= 0.0 else -length(push))


@helper
def _push_on_first(crowd: Crowd, pair: IndexPair) -> Vec3:
    apart = horizontal(crowd.positions[pair.first] - crowd.positions[pair.second])
    distance = greatest(absolute(apart))
    if distance >= SAME_SPOT:
        return apart * (PUSH / max(math.sqrt(distance), distance))
    # Minecraft leaves these two on one spot. We part them in a direction that depends only on their ids.
    bits = hash_of(Cell(crowd.ids[pair.first] & INDEX_MASK >> 1, crowd.ids[pair.second] & INDEX_MASK >> 1, 0))
    return normalized(Vec3((bits & 255) - 127.5, 0.0, (bits >> 8 & 255) - 127.5)) * PUSH
