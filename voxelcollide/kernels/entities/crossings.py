"""Which entities have crossed a trigger in a step, however fast, and which points lie in one.

The path of an entity in a step is a line with bends, and is swept one straight stretch at a time.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.fields import MAX_ID, field
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE, OVERLAP
from voxelcollide.kernels.core.vector import ZERO, Box, Interval, Vec3, dot, is_zero, shifted, touches, union
from voxelcollide.kernels.entities.crowd import are_related, collider_of, has_collider, interact, own_bounds_of
from voxelcollide.kernels.entities.fields import ALIVE, NEW, TRIGGER, Crowd
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.broad_phase import MAX_PAIRS, IndexPair
from voxelcollide.kernels.geometry.bvh import Item, Search
from voxelcollide.kernels.geometry.convex.cast import cast
from voxelcollide.kernels.geometry.convex.contact import overlap_exceeds
from voxelcollide.kernels.geometry.convex.shape import Convex, set_box
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, kernel, local, scratch

# Groups of stretches, as masks. A stretch is in those that have the bit `is_active + 2 * is_trigger`.
_ACTIVE, _TRIGGERS = 0b1010, 0b1100


class Bend(NamedTuple):
    entity: int = field("Its id.", 1, MAX_ID, default=None)
    time: float = field("The share of the step that had passed.", 0, 1)
    position: Vec3 = field("Where it was.", -MAX_COORDINATE, MAX_COORDINATE, default=None)


class Stretch(NamedTuple):
    bounds: Box
    row: int
    is_trigger: bool
    is_active: bool  # two that are not are left to the search for collisions
    times: Interval
    start: Vec3
    end: Vec3


class _Meetings(Record):
    pairs: List[IndexPair]


@inline
def _stretch(crowd: Crowd, row: int, times: Interval, start: Vec3, end: Vec3, is_active: bool) -> Stretch:
    box = own_bounds_of(crowd, row)
    bounds = union(shifted(box, start), shifted(box, end))
    return Stretch(bounds, row, crowd.flags[row] & TRIGGER != 0, is_active, times, start, end)


@kernel
def list_paths(
    crowd: Crowd, bends: Table[Bend], is_last_step: bool, with_points: bool, stretches: Table[Stretch]
) -> int:
    """List the stretches of the last step, or else those that lead to where the entities are now. Returns their number.

    `bends` are by entity and time. What moves is active. Given `with_points`, so is what has no collider.
    """
    count = index = 0
    for row in range(crowd.count):
        if crowd.flags[row] & (ALIVE | NEW * is_last_step) == ALIVE:
            start = end = crowd.positions[row]
            if is_last_step:
                start, end = crowd.tracks[row].earlier, crowd.tracks[row].latest
            time = 0.0
            while index < len(bends) and bends[index].entity <= crowd.ids[row]:
                bend = bends[index]
                index += 1
                if bend.entity == crowd.ids[row]:
                    stretches[count] = _stretch(crowd, row, Interval(time, bend.time), start, bend.position, True)
                    count += bend.time > time
                    start, time = bend.position, bend.time
            is_active = not is_zero(end - start) or (with_points and not has_collider(crowd, row))
            stretches[count] = _stretch(crowd, row, Interval(time, 1.0), start, end, is_active)
            count += time < 1.0
    return count


@kernel
def find_meetings(crowd: Crowd, stretches: Table[Stretch]) -> bytes:
    """Pairs of ids that meet, the smaller first. Each has a trigger and an active stretch. It stops past MAX_PAIRS."""
    found = local(_Meetings)
    _add_meetings(found, crowd, stretches, _ACTIVE, _TRIGGERS)
    _add_meetings(found, crowd, stretches, _ACTIVE & _TRIGGERS, ~(_ACTIVE | _TRIGGERS))
    return bytes(found.pairs)


@inline
def _is_in(stretch: Stretch, group: int) -> bool:
    return group >> (stretch.is_active + 2 * stretch.is_trigger) & 1 != 0


@helper
def _add_meetings(found: _Meetings, crowd: Crowd, stretches: Table[Stretch], first: int, second: int) -> None:
    """Between two groups. The smaller goes into a tree."""
    first_size = second_size = 0
    for stretch in stretches:
        first_size += _is_in(stretch, first)
        second_size += _is_in(stretch, second)
    few, many = (first, second) if first_size <= second_size else (second, first)
    items, count = scratch(Item, min(first_size, second_size)), 0
    if len(items) == 0:
        return
    for number in range(len(stretches)):
        if _is_in(stretches[number], few):
            items[count] = Item(stretches[number].bounds, number)
            count += 1
    search, point, nodes = local(Search), local(Convex), bvh.nodes_over(items)
    set_box(point, Box(ZERO, ZERO))
    for own in stretches:
        if _is_in(own, many):
            bvh.begin(search, nodes)
            while search.waiting > 0 and len(found.pairs) <= MAX_PAIRS:
                leaf = bvh.next_in_box(search, nodes, own.bounds)
                for item in items.part(leaf.first, leaf.size):
                    if touches(item.bounds, own.bounds) and _meet(crowd, own, stretches[item.number], point):
                        a, b = crowd.ids[own.row], crowd.ids[stretches[item.number].row]
                        found.pairs.append(IndexPair(min(a, b), max(a, b)))


@helper
def _meet(crowd: Crowd, a: Stretch, b: Stretch, point: Convex) -> bool:
    first, last = max(a.times.low, b.times.low), min(a.times.high, b.times.high)
    has_a, has_b = has_collider(crowd, a.row), has_collider(crowd, b.row)
    if (
        a.row == b.row
        or first >= last
        or not (has_a or has_b)
        or not interact(crowd.filters[a.row], crowd.filters[b.row])
        or are_related(crowd, a.row, b.row)
    ):
        return False
    shape_a, shape_b = collider_of(crowd, a.row) if has_a else point, collider_of(crowd, b.row) if has_b else point
    at_a, at_b = _place_at(a, first), _place_at(b, first)
    if overlap_exceeds(shape_a, at_a, shape_b, at_b, OVERLAP):
        return True
    motion = (_place_at(a, last) - at_a) - (_place_at(b, last) - at_b)
    met = cast(shape_a, at_a, motion, shape_b, at_b, OVERLAP)
    # To stop right at a trigger, as on a floor with one under it, is no crossing.
    return met.fraction < math.inf and (met.fraction - 1.0) * dot(motion, met.normal) > OVERLAP


@inline
def _place_at(stretch: Stretch, time: float) -> Vec3:
    share = (time - stretch.times.low) / (stretch.times.high - stretch.times.low)
    return stretch.start + (stretch.end - stretch.start) * share
