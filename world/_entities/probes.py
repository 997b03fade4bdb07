"""What a shape, a ray or a point finds among the entities."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, cast

import numpy as np

from voxelcollide import Vec3
from voxelcollide._queries.broad_phase import (
    PlainBoxes,
    check_pair_count,
    grid_of,
    median_size,
    numbers_of,
    tree_of_unusual,
)
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers
from voxelcollide.kernels.core.tolerances import ALL_LAYERS
from voxelcollide.kernels.core.vector import NOWHERE, ZERO, Box, greatest, length
from voxelcollide.kernels.entities import probes
from voxelcollide.kernels.entities.crowd import row_of
from voxelcollide.kernels.entities.fields import NONE, SOLID, TRIGGER, Crowd
from voxelcollide.kernels.entities.probes import CrowdIndex, EntityHit, Match, ProbeFilter
from voxelcollide.kernels.geometry.broad_phase import Grid
from voxelcollide.kernels.geometry.convex.shape import Convex, set_sphere
from voxelcollide.kernels.runtime import (
    Native,
    Table,
    dtype_of,
    helper,
    inline,
    local,
    made,
    quick_kernel,
    released,
    scratch,
)
from voxelcollide.kernels.scene.filters import NO_IDS, OUTSIDER, Layers
from voxelcollide.kernels.scene.queries import NO_HIT, HitRow
from voxelcollide.kernels.scene.ray_packets import raycast_all
from voxelcollide.kernels.scene.raycast import raycast_one
from voxelcollide.kernels.scene.records import NO_CELL, NO_SOURCE
from voxelcollide.kernels.scene.shapes import sweep_world
from voxelcollide.world._character.roster import crowd_of
from voxelcollide.world._entities.ids import Ids, id_table
from voxelcollide.world._entities.table import EntityTable
from voxelcollide.world._queries.batches import SMALL_BATCH
from voxelcollide.world._queries.body import check_swept_size
from voxelcollide.world._queries.results import Hit, Hits, read_hit
from voxelcollide.world._storage.storage import Lookup, scene_of

_LARGEST = 2.0  # times the median size; larger colliders would coarsen the grid, and go into the tree
_SAMPLES = 256
# A query among this many rows takes no longer than one in the grid. Building that costs as much as going through
# every row _SCANS times, and _START rows more.
_FEW, _SCANS, _START = 32, 12, 20_000
_NO_LOOKUP = Lookup([], {})
_INTEGER = np.dtype(np.int64)


class Index(Native):
    __slots__ = ()

    crowd_index: CrowdIndex
    grid: Grid


_NO_INDEX = made(Index, CrowdIndex(), Grid())


class Wanted(NamedTuple):
    """Which entities a probe finds, and whether the world stops it."""

    choice: ProbeFilter
    excluded: Table[int]  # ascending
    with_world: bool
    world_mask: int


@inline
def wanted(mask: object, exclude: Ids | None) -> Wanted:
    choice = ProbeFilter(checks.layers(cast(Any, mask), "mask"), 0)
    excluded = NO_IDS if exclude is None else id_table(exclude, "exclude")
    return Wanted(choice, _sorted(bytes(excluded)) if len(excluded) > 1 else excluded, False, ALL_LAYERS)


def _sorted(ids: bytes) -> Table[int]:
    return Table(int, np.sort(np.frombuffer(ids, np.int64)))


@helper
def in_the_way(table: EntityTable, among: Wanted, with_world: Any, triggers: Any, world_mask: Any) -> Wanted:
    """For rays and sweeps."""
    choice = ProbeFilter(among.choice.mask, 0 if checks.flag(triggers, "triggers") else TRIGGER)
    layers, meets_world = checks.layers(world_mask, "world_mask"), checks.flag(with_world, "with_world")
    if not meets_world and layers != ALL_LAYERS:
        raise ValueError("world_mask has no effect unless the world is met: pass with_world=True")
    if meets_world and table.storage is None:
        raise ValueError("with_world needs a world: use Entities(world)")
    return Wanted(choice, among.excluded, meets_world, layers)


@quick_kernel
def _index_for(table: EntityTable, queries: int) -> Index:
    """The grid is built once the queries since the last change have cost as much as building it does."""
    count = crowd_of(table).count
    if table.index is None:
        table.scanned += count * queries
        if count <= _FEW or table.alive == 0 or table.scanned <= _SCANS * count + _START:
            return _NO_INDEX
        table.index = _indexed(table)
    return cast(Index, table.index)


def _indexed(table: EntityTable) -> Index:
    scratch = table.index_scratch
    index = CrowdIndex().assign(rows=Table(int, scratch.array("rows", table.alive)), bounds=NOWHERE, is_built=True)
    boxes = scratch.array("boxes", 6 * table.alive, np.float64).reshape(-1, 2, 3)
    probes.list_boxes(table.columns.crowd(), index, Table(Box, boxes))
    cell = max(_LARGEST * greatest(median_size(PlainBoxes(boxes))), _spacing(boxes))
    grid = grid_of(PlainBoxes(boxes), ZERO, Vec3(cell, cell, cell), scratch, least_cell=cell / 2, buckets_per_box=4)
    by_place = scratch.array("boxes by place", 6 * grid.count, np.float64).reshape(-1, 2, 3)
    index.boxes = Table(Box, boxes.take(numbers_of(grid)[: grid.count], axis=0, out=by_place, mode="clip"))
    index.items, index.nodes = tree_of_unusual(grid, boxes)
    return made(Index, index, grid)


def _spacing(boxes: Floats) -> float:
    """The side of a cell that would hold about one of the boxes, whether they fill a volume, a plane or a line."""
    corners = np.sort(boxes[:: len(boxes) // _SAMPLES | 1, 0], axis=0)
    spans = np.sort(2 * (corners[len(corners) * 3 // 4] - corners[len(corners) // 4]))[::-1].tolist()
    return float(max(*[(math.prod(spans[:n]) / len(boxes)) ** (1 / n) for n in (1, 2, 3)], 1e-3))


@inline
def overlapping(table: EntityTable, among: Wanted, shape: Convex) -> Integers:
    with table.lock:
        index = _index_for(table, 1)
        rows = probes.overlap_crowd(crowd_of(table), index.crowd_index, index.grid, among.choice, among.excluded, shape)
    matches = Table(Match, rows)
    found = np.empty(len(matches), _INTEGER)
    ids, is_sorted = Table(int, found), True
    for number in range(len(ids)):
        ids[number] = matches[number].entity
        is_sorted &= number == 0 or ids[number - 1] < ids[number]
    if not is_sorted:
        np.ndarray.sort(found)
    return found


def _probe(table: EntityTable, among: Wanted, queries: int) -> tuple[Crowd, CrowdIndex, Grid, ProbeFilter, Table[int]]:
    """The first arguments of a batch's kernel."""
    index = _index_for(table, queries)
    return table.crowd, index.crowd_index, index.grid, among.choice, among.excluded


def overlapping_many(table: EntityTable, among: Wanted, lows: Floats, highs: Floats) -> Integers:
    rows = probes.overlap_boxes(*_probe(table, among, len(lows)), Table(Box, np.stack([lows, highs], axis=1)))
    found = np.frombuffer(rows, np.int64).reshape(-1, 2)
    check_pair_count(len(found))
    return found[np.lexsort(found.T[::-1])]


@inline
def find_nearest(
    table: EntityTable, among: Wanted, points: Table[Vec3], max_distances: Table[float], found: Table[int]
) -> None:
    with table.lock:
        index, crowd = _index_for(table, len(points)), crowd_of(table)
        crowd_index, grid = index.crowd_index, index.grid
        with released(len(points) > SMALL_BATCH):
            probes.find_nearest(crowd, crowd_index, grid, among.choice, among.excluded, points, max_distances, found)


@inline
def sweep(table: EntityTable, among: Wanted, shape: Convex, motion: Vec3) -> Hit | None:
    if among.with_world:
        check_swept_size(greatest(shape.bounds.high - shape.bounds.low), "shape")
    storage, of_world, lookup = table.storage, NO_HIT, _NO_LOOKUP
    with table.lock:
        found = _first_entity(table, among, shape, motion)
        if among.with_world and storage is not None:
            hidden = _hidden_solids(crowd_of(table), among.excluded)
            with storage.lock:
                of_world, lookup = sweep_world(scene_of(storage), _layers(among), hidden, shape, motion), storage.lookup
    return _nearer(found, motion, of_world, lookup)


@inline
def raycast(table: EntityTable, among: Wanted, origin: Vec3, heading: Vec3, reach: float) -> Hit | None:
    storage, of_world, lookup, point = table.storage, NO_HIT, _NO_LOOKUP, local(Convex)
    set_sphere(point, origin, 0.0)
    with table.lock:
        found = _first_entity(table, among, point, heading * reach)
        if among.with_world and storage is not None:
            hidden = _hidden_solids(crowd_of(table), among.excluded)
            with storage.lock:
                of_world = raycast_one(scene_of(storage), _layers(among), hidden, origin, heading, reach, False, False)
                lookup = storage.lookup
    return _nearer(found, heading * reach, of_world, lookup)


@helper
def _first_entity(table: EntityTable, among: Wanted, shape: Convex, motion: Vec3) -> EntityHit:
    index, crowd = _index_for(table, 1), crowd_of(table)
    return probes.sweep_crowd(crowd, index.crowd_index, index.grid, among.choice, among.excluded, shape, motion)


@helper
def _nearer(found: EntityHit, motion: Vec3, of_world: HitRow, lookup: Lookup) -> Hit | None:
    """The world wins a tie."""
    fraction, normal, point = found.impact
    if found.entity and fraction * length(motion) < of_world.distance:
        row = HitRow(fraction * length(motion), fraction, point, normal, NO_CELL, NO_SOURCE)
        return read_hit(row, _NO_LOOKUP, found.entity)
    return read_hit(of_world, lookup, 0)


def raycast_many(table: EntityTable, among: Wanted, origins: Floats, directions: Floats, reach: Floats) -> Hits:
    rays = Table(Vec3, origins), Table(Vec3, directions), Table(float, reach)
    found, rows = np.empty(len(reach), dtype_of(EntityHit)), np.zeros(len(reach), dtype_of(HitRow))
    probes.cast_rays(*_probe(table, among, len(reach)), *rays, Table(EntityHit, found))
    rows["distance"] = rows["fraction"] = np.inf
    lookup = _NO_LOOKUP
    if among.with_world and table.storage is not None:
        view, hidden = table.storage.view(), _hidden_solids(table.crowd, among.excluded)
        raycast_all(view.scene, _layers(among), hidden, *rays, False, False, Table(HitRow, rows))
        lookup = view.lookup
    chosen = np.flatnonzero(found["entity"])
    chosen = chosen[found["impact"]["fraction"][chosen] * reach[chosen] < rows["distance"][chosen]]
    entities = np.zeros(len(reach), np.int64)
    entities[chosen] = found["entity"][chosen]
    rows[chosen] = np.zeros((), rows.dtype)
    for name in "fraction", "point", "normal":
        rows[name][chosen] = found["impact"][name][chosen]
    rows["distance"][chosen] = rows["fraction"][chosen] * reach[chosen]
    return made(Hits, lookup, rows, entities)


@inline
def _layers(among: Wanted) -> Layers:
    return Layers(OUTSIDER, among.choice.mask, among.world_mask)


@helper
def _hidden_solids(crowd: Crowd, excluded: Table[int]) -> Table[int]:
    """The solids of the excluded entities, which the world's part of a query must pass through too."""
    solids, count = scratch(int, len(excluded)), 0
    for entity in excluded:
        row = row_of(crowd, entity)
        if row != NONE and crowd.flags[row] & SOLID:
            solids[count] = crowd.physics[row].solid
            count += 1
    return solids.part(0, count)
