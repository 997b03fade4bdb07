"""What a shape, a ray or a point finds among the entities."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from voxelcollide import ConvexShape, Sphere, Vec3
from voxelcollide._queries.broad_phase import (
    PlainBoxes,
    check_pair_count,
    grid_of,
    median_size,
    numbers_of,
    tree_of_unusual,
)
from voxelcollide._shapes.convex import record_of
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers
from voxelcollide.kernels.core.tolerances import ALL_LAYERS
from voxelcollide.kernels.core.vector import NOWHERE, ZERO, Box, greatest
from voxelcollide.kernels.entities import probes
from voxelcollide.kernels.entities.fields import SOLID, TRIGGER, Crowd
from voxelcollide.kernels.entities.probes import CrowdIndex, EntityHit, ProbeFilter
from voxelcollide.kernels.geometry.broad_phase import Grid
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.filters import OUTSIDER, Layers
from voxelcollide.kernels.scene.queries import HitRow
from voxelcollide.kernels.scene.raycast import raycast_all, raycast_meeting
from voxelcollide.kernels.scene.shapes import sweep_world
from voxelcollide.world._entities.columns import Ids, id_array
from voxelcollide.world._entities.table import EntityTable
from voxelcollide.world._queries.body import check_swept_size
from voxelcollide.world._queries.results import Hit, Hits, entity_hit, read_hit, read_hits
from voxelcollide.world._storage.storage import Lookup, View

_LARGEST = 2.0  # times the median size; larger colliders would coarsen the grid, and go into the tree
_SAMPLES = 256


class Wanted(NamedTuple):
    """The first arguments of every probe."""

    crowd: Crowd
    crowd_index: CrowdIndex
    grid: Grid
    choice: ProbeFilter
    excluded: Table[int]


class Blocking(NamedTuple):
    """The world, for a probe that it can stop."""

    view: View
    layers: Layers
    hidden_solids: Table[int]


def wanted(table: EntityTable, mask: int, exclude: Ids | None, triggers: bool = True) -> Wanted:
    """The grid is built by the first query after a change."""
    layers, excluded = checks.layers(mask, "mask"), np.sort(id_array(() if exclude is None else exclude, "exclude"))
    choice = ProbeFilter(layers, 0 if checks.flag(triggers, "triggers") else TRIGGER)
    if table.index is None:
        table.index = _indexed(table)
    return Wanted(table.columns.crowd(), *table.index, choice, Table(int, excluded))


def _indexed(table: EntityTable) -> tuple[CrowdIndex, Grid]:
    scratch = table.index_scratch
    index = CrowdIndex().assign(rows=Table(int, scratch.array("rows", table.alive)), bounds=NOWHERE)
    if not table.alive:
        return index, Grid().assign(scale=(1, 1, 1))
    boxes = scratch.array("boxes", 6 * table.alive, np.float64).reshape(-1, 2, 3)
    probes.list_boxes(table.columns.crowd(), index, Table(Box, boxes))
    cell = max(_LARGEST * greatest(median_size(PlainBoxes(boxes))), _spacing(boxes))
    grid = grid_of(PlainBoxes(boxes), ZERO, Vec3(cell, cell, cell), scratch, least_cell=cell / 2, buckets_per_box=4)
    by_place = scratch.array("boxes by place", 6 * grid.count, np.float64).reshape(-1, 2, 3)
    index.boxes = Table(Box, boxes.take(numbers_of(grid)[: grid.count], axis=0, out=by_place, mode="clip"))
    index.items, index.nodes = tree_of_unusual(grid, boxes)
    return index, grid


def _spacing(boxes: Floats) -> float:
    """The side of a cell that would hold about one of the boxes, whether they fill a volume, a plane or a line."""
    corners = np.sort(boxes[:: len(boxes) // _SAMPLES | 1, 0], axis=0)
    spans = np.sort(2 * (corners[len(corners) * 3 // 4] - corners[len(corners) // 4]))[::-1].tolist()
    return float(max(*[(math.prod(spans[:n]) / len(boxes)) ** (1 / n) for n in (1, 2, 3)], 1e-3))


def overlapping(among: Wanted, shape: ConvexShape) -> Integers:
    return np.sort(np.frombuffer(probes.overlap_crowd(*among, record_of(shape)), np.int64)[1::2])


def overlapping_many(among: Wanted, lows: Floats, highs: Floats) -> Integers:
    found = np.frombuffer(probes.overlap_boxes(*among, Table(Box, np.stack([lows, highs], axis=1))), np.int64).reshape(
        -1, 2
    )
    check_pair_count(len(found))
    return found[np.lexsort(found.T[::-1])]


def nearest(among: Wanted, points: Floats, max_distances: Floats) -> Integers:
    found = np.empty(len(points), np.int64)
    probes.find_nearest(*among, Table(Vec3, points), Table(float, max_distances), Table(int, found))
    return found


def sweep(among: Wanted, world: Blocking | None, shape: ConvexShape, motion: Vec3) -> Hit | None:
    hit = _first_entity(among, shape, motion)
    if world is None:
        return hit
    check_swept_size(greatest(shape.bounds.max - shape.bounds.min), "shape")
    row = sweep_world(world.view.scene, world.layers, world.hidden_solids, record_of(shape), motion)
    return _nearer(hit, read_hit(row, world.view.lookup))


def raycast(among: Wanted, world: Blocking | None, origin: Vec3, heading: Vec3, reach: float) -> Hit | None:
    hit = _first_entity(among, Sphere(origin, 0.0), heading * reach)
    if world is None:
        return hit
    row = raycast_meeting(world.view.scene, world.layers, world.hidden_solids, origin, heading, reach)
    return _nearer(hit, read_hit(row, world.view.lookup))


def _first_entity(among: Wanted, shape: ConvexShape, motion: Vec3) -> Hit | None:
    entity, (fraction, normal, point) = probes.sweep_crowd(*among, record_of(shape), motion)
    return entity_hit(entity, fraction * motion.length(), fraction, point, normal) if entity else None


def _nearer(of_entity: Hit | None, of_world: Hit | None) -> Hit | None:
    """The world wins a tie."""
    return of_entity if of_world is None or (of_entity and of_entity.distance < of_world.distance) else of_world


def raycast_many(among: Wanted, world: Blocking | None, origins: Floats, directions: Floats, reach: Floats) -> Hits:
    rays = Table(Vec3, origins), Table(Vec3, directions), Table(float, reach)
    found, rows = np.empty(len(reach), dtype_of(EntityHit)), np.zeros(len(reach), dtype_of(HitRow))
    probes.cast_rays(*among, *rays, Table(EntityHit, found))
    rows["distance"] = rows["fraction"] = np.inf
    if world is not None:
        raycast_all(world.view.scene, world.layers, world.hidden_solids, *rays, False, False, Table(HitRow, rows))
    chosen = np.flatnonzero(found["entity"])
    chosen = chosen[found["impact"]["fraction"][chosen] * reach[chosen] < rows["distance"][chosen]]
    entities = np.zeros(len(reach), np.int64)
    entities[chosen] = found["entity"][chosen]
    rows[chosen] = np.zeros((), rows.dtype)
    for name in "fraction", "point", "normal":
        rows[name][chosen] = found["impact"][name][chosen]
    rows["distance"][chosen] = rows["fraction"][chosen] * reach[chosen]
    return read_hits(Lookup([], {}) if world is None else world.view.lookup, rows, entities)


def blocking(table: EntityTable, among: Wanted, with_world: bool, world_mask: int) -> Blocking | None:
    layers = Layers(OUTSIDER, among.choice.mask, checks.layers(world_mask, "world_mask"))
    if not checks.flag(with_world, "with_world"):
        if layers.world_mask != ALL_LAYERS:
            raise ValueError("world_mask has no effect unless the world is met: pass with_world=True")
        return None
    if table.storage is None:
        raise ValueError("with_world needs a world: use Entities(world)")
    return Blocking(table.storage.view(), layers, _hidden_solids(table, among))


def _hidden_solids(table: EntityTable, among: Wanted) -> Table[int]:
    """The solids of the excluded entities, which the world's part of a query must pass through too."""
    columns, excluded = table.columns, among.excluded.memory
    rows = np.minimum(np.searchsorted(columns.ids[: columns.count], excluded), max(columns.count - 1, 0))
    rows = rows[(columns.ids[rows] == excluded) & (columns.flags[rows] & SOLID != 0)]
    return Table(int, columns.physics["solid"][rows])
