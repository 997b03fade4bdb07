"""Questions from outside the crowd: what overlaps a shape, what a moving shape meets first, and what is nearest.

They go through the broad phase's grid and tree, so their cost follows what is near and not the size of the crowd, or
else through every row. Of equal answers the lowest id wins, so the result is the same either way, and for any grid.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import OVERLAP, SKIN
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Cell,
    Vec3,
    greatest,
    grown,
    intersection,
    least,
    length,
    middle,
    normalized,
    shifted,
    swept,
    touches,
    union,
)
from voxelcollide.kernels.entities.crowd import bounds_of, collider_of, has_collider, index_in
from voxelcollide.kernels.entities.fields import ALIVE, NONE, Crowd
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.broad_phase import MAX_PAIRS, Grid, bucket_of, cell_in
from voxelcollide.kernels.geometry.bvh import Item, Node, Search
from voxelcollide.kernels.geometry.convex.cast import MISS, TimeOfImpact, cast
from voxelcollide.kernels.geometry.convex.contact import overlap_exceeds
from voxelcollide.kernels.geometry.convex.shape import Convex, set_box, set_sphere
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.records import same_cell


class CrowdIndex(Record):
    """Each living entity is indexed by the box around its collider and its position."""

    is_built: bool  # if not, every row is tested
    rows: Table[int]  # of each box
    bounds: Box  # around them all
    boxes: Table[Box]  # those in the grid, by place
    items: Table[Item]  # the boxes that are too large for the grid
    nodes: Table[Node]


class EntityHit(NamedTuple):
    entity: int  # 0 for a miss
    impact: TimeOfImpact


class Match(NamedTuple):
    query: int
    entity: int


class ProbeFilter(NamedTuple):
    """Which entities count, apart from those that are excluded by id."""

    mask: int
    unwanted: int  # flags


class _Probe(Record):
    crowd: Crowd
    index: CrowdIndex
    grid: Grid
    choice: ProbeFilter
    excluded: Table[int]  # ascending
    rows: List[int]  # of the wanted entities in the last region
    found: List[Match]


@inline
def _indexed_box(crowd: Crowd, row: int) -> Box:
    return union(bounds_of(crowd, row), Box(crowd.positions[row], crowd.positions[row]))


@kernel
def list_boxes(crowd: Crowd, index: CrowdIndex, boxes: Table[Box]) -> None:
    count = 0
    for row in range(crowd.count):
        if crowd.flags[row] & ALIVE:
            index.rows[count] = row
            boxes[count] = _indexed_box(crowd, row)
            index.bounds = union(index.bounds, boxes[count])
            count += 1


@inline
def _begin(
    probe: _Probe, crowd: Crowd, index: CrowdIndex, grid: Grid, choice: ProbeFilter, excluded: Table[int]
) -> None:
    probe.crowd, probe.index, probe.grid = crowd, index, grid
    probe.choice, probe.excluded = choice, excluded


@helper
def _consider(probe: _Probe, row: int) -> None:
    crowd, choice = probe.crowd, probe.choice
    is_chosen = crowd.filters[row].layer & choice.mask != 0 and not crowd.flags[row] & choice.unwanted
    if is_chosen and index_in(probe.excluded, crowd.ids[row]) == NONE:
        probe.rows.append(row)


@inline
def _cell_count(grid: Grid, region: Box) -> float:
    size = region.high - region.low
    return (size.x * grid.scale.x + 2.0) * (size.y * grid.scale.y + 2.0) * (size.z * grid.scale.z + 2.0)


@helper
def _find(probe: _Probe, wanted: Box) -> None:
    """List the wanted entities whose boxes touch a region, each once."""
    grid, index = probe.grid, probe.index
    probe.rows.truncate(0)
    for row in range(0 if index.is_built else probe.crowd.count):
        if probe.crowd.flags[row] & ALIVE and touches(_indexed_box(probe.crowd, row), wanted):
            _consider(probe, row)
    if not (index.is_built and touches(wanted, index.bounds)):
        return
    region = intersection(wanted, index.bounds)
    if _cell_count(grid, region) < grid.count:
        _find_in_cells(probe, region)
    else:
        for place in range(grid.count):
            if touches(index.boxes[place], region):
                _consider(probe, probe.index.rows[grid.numbers[place]])
    search = local(Search)
    bvh.begin(search, index.nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, index.nodes, region)
        for item in index.items.part(leaf.first, leaf.size):
            if touches(item.bounds, region):
                _consider(probe, index.rows[item.number])


@inline
def _find_in_cells(probe: _Probe, region: Box) -> None:
    """A box is stored under the cell of its lowest corner, so look one cell lower too. Cells may share a bucket."""
    grid = probe.grid
    first, last = cell_in(grid, region.low), cell_in(grid, region.high)
    for z in range(first.z - 1, last.z + 1):
        for y in range(first.y - 1, last.y + 1):
            for x in range(first.x - 1, last.x + 1):
                bucket = bucket_of(grid, Cell(x, y, z))
                for place in range(grid.starts[bucket], grid.starts[bucket + 1]):
                    box = probe.index.boxes[place]
                    if touches(box, region) and same_cell(cell_in(grid, box.low), Cell(x, y, z)):
                        _consider(probe, probe.index.rows[grid.numbers[place]])


@helper
def _overlap(probe: _Probe, shape: Convex, query: int) -> None:
    crowd = probe.crowd
    _find(probe, shape.bounds)
    for row in probe.rows:
        if has_collider(crowd, row) and overlap_exceeds(
            shape, ZERO, collider_of(crowd, row), crowd.positions[row], OVERLAP
        ):
            probe.found.append(Match(query, crowd.ids[row]))


@helper
def overlap_crowd(
    crowd: Crowd, index: CrowdIndex, grid: Grid, choice: ProbeFilter, excluded: Table[int], shape: Convex
) -> bytes:
    """Rows of `Match`, in no order."""
    probe = local(_Probe)
    _begin(probe, crowd, index, grid, choice, excluded)
    _overlap(probe, shape, 0)
    return bytes(probe.found)


@kernel
def overlap_boxes(
    crowd: Crowd, index: CrowdIndex, grid: Grid, choice: ProbeFilter, excluded: Table[int], boxes: Table[Box]
) -> bytes:
    """The same for many boxes. It stops once it has found more than MAX_PAIRS."""
    probe = local(_Probe)
    shape = local(Convex)
    _begin(probe, crowd, index, grid, choice, excluded)
    for query in range(len(boxes)):
        if len(probe.found) <= MAX_PAIRS:
            set_box(shape, boxes[query])
            _overlap(probe, shape, query)
    return bytes(probe.found)


@helper
def _first_hit(probe: _Probe, shape: Convex, motion: Vec3) -> EntityHit:
    """Search the part of the path that lies among the crowd, in legs about a cell long."""
    reach = grown(shape.bounds, SKIN)
    half = (reach.high - reach.low) * 0.5
    path = bvh.swept_box(middle(reach), motion, half)
    best = EntityHit(0, MISS)
    if not probe.index.is_built:
        _find(probe, swept(reach, motion))
        return _first_found(probe, shape, motion, path, best)
    enter = bvh.entry_time(path, probe.index.bounds, 1.0) if len(probe.index.rows) > 0 else math.inf
    if enter == math.inf:
        return best
    leave = 1.0 - min(
        bvh.entry_time(bvh.swept_box(middle(reach) + motion, -motion, half), probe.index.bounds, 1.0), 1.0 - enter
    )
    legs = math.ceil(length(motion) * (leave - enter) / max(1.0 / least(probe.grid.scale), greatest(half)) / 2) + 1
    legs = 1 if legs * _cell_count(probe.grid, reach) > len(probe.index.rows) else legs
    for leg in range(legs):
        start, end = enter + (leave - enter) * leg / legs, enter + (leave - enter) * (leg + 1) / legs
        _find(probe, swept(shifted(reach, motion * start), motion * (end - start)))
        best = _first_found(probe, shape, motion, path, best)
        if best.impact.fraction < end:
            break
    return best


@helper
def _first_found(probe: _Probe, shape: Convex, motion: Vec3, path: bvh.SweptBox, best: EntityHit) -> EntityHit:
    crowd = probe.crowd
    for row in probe.rows:
        if has_collider(crowd, row) and bvh.entry_time(path, bounds_of(crowd, row), 1.0) < math.inf:
            impact = cast(shape, ZERO, motion, collider_of(crowd, row), crowd.positions[row], OVERLAP)
            is_tie = impact.fraction == best.impact.fraction and crowd.ids[row] < best.entity
            if impact.fraction < best.impact.fraction or is_tie:
                best = EntityHit(crowd.ids[row], impact)
    return best


@helper
def sweep_crowd(
    crowd: Crowd, index: CrowdIndex, grid: Grid, choice: ProbeFilter, excluded: Table[int], shape: Convex, motion: Vec3
) -> EntityHit:
    probe = local(_Probe)
    _begin(probe, crowd, index, grid, choice, excluded)
    return _first_hit(probe, shape, motion)


@kernel
def cast_rays(
    crowd: Crowd,
    index: CrowdIndex,
    grid: Grid,
    choice: ProbeFilter,
    excluded: Table[int],
    origins: Table[Vec3],
    directions: Table[Vec3],
    max_distances: Table[float],
    hits: Table[EntityHit],
) -> None:
    probe = local(_Probe)
    point = local(Convex)
    _begin(probe, crowd, index, grid, choice, excluded)
    for ray in range(len(origins)):
        set_sphere(point, origins[ray], 0.0)
        hits[ray] = _first_hit(probe, point, normalized(directions[ray]) * max_distances[ray])


@kernel
def find_nearest(
    crowd: Crowd,
    index: CrowdIndex,
    grid: Grid,
    choice: ProbeFilter,
    excluded: Table[int],
    points: Table[Vec3],
    max_distances: Table[float],
    nearest: Table[int],
) -> None:
    """Search ever wider, until the best so far lies within the search."""
    probe = local(_Probe)
    _begin(probe, crowd, index, grid, choice, excluded)
    for query in range(len(points)):
        point, limit = points[query], max_distances[query]
        reach = 0.5 / least(grid.scale) if index.is_built else limit
        best, entity = math.inf, 0
        while True:
            reach = min(2.0 * reach, limit)
            _find(probe, grown(Box(point, point), reach + SKIN))
            for row in probe.rows:
                distance = length(crowd.positions[row] - point)
                if distance <= limit and (distance < best or (distance == best and crowd.ids[row] < entity)):
                    best, entity = distance, crowd.ids[row]
            if best <= reach or reach == limit:
                break
        nearest[query] = entity
