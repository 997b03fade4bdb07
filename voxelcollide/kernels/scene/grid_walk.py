"""A ray's walk through the grid of blocks (Amanatides and Woo, 1987), which crosses the empty part of a chunk at once.

It is a shortcut, and stops wherever it is in doubt: at any shape but a cube, and near an edge of a cell.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import SKIN
from voxelcollide.kernels.core.vector import ZERO, Cell, Vec3, absolute, dot, least, maximum
from voxelcollide.kernels.geometry.bvh import SLOWEST
from voxelcollide.kernels.runtime import Table, UInt16, inline
from voxelcollide.kernels.scene.blocks import BlockKind, has_shape
from voxelcollide.kernels.scene.filters import QueryFilter
from voxelcollide.kernels.scene.records import (
    AIR,
    CHUNK_SIZE,
    NO_CELL,
    NO_SOLID,
    NO_SOURCE,
    Scene,
    Source,
    cell_of,
    chunk_key,
    corner_of,
    find_chunk,
    index_in_chunk,
)

# A ray this near to an edge of a cell may touch a shape in a cell that it does not enter.
EDGE_MARGIN = 4 * SKIN
PREFETCH_SPACING = 1.5
NO_CELLS = Table(UInt16)


class Walk(NamedTuple):
    origin: Vec3
    direction: Vec3
    inverse: Vec3  # the ray's length per unit on each axis
    forward: Cell  # 1 on the axes where the ray leaves a cell by its high face, else 0


class RayPoint(NamedTuple):
    distance: float
    faces: int  # of cells, that the ray should be crossing there: none where a walk starts, and later one


class Arrival(NamedTuple):
    """Where empty space ends: among the layers of a chunk that hold blocks, in doubt, or at the end of the walk."""

    place: RayPoint
    cell: Cell
    step: Cell  # by which the ray entered it
    cells: Table[UInt16]  # of that chunk
    layers: int  # of that chunk, or 0 if the walk stops here


class WalkEnd(NamedTuple):
    """The ray meets no block before `distance`. There it enters the cube of `source`, if that is set."""

    distance: float
    normal: Vec3
    source: Source
    is_final: bool  # or else it has only left the layers of one chunk


@inline
def walk_of(origin: Vec3, direction: Vec3, inverse: Vec3) -> Walk:
    return Walk(origin, direction, inverse, Cell(int(inverse.x > 0.0), int(inverse.y > 0.0), int(inverse.z > 0.0)))


@inline
def first_stop(scene: Scene, query_filter: QueryFilter, walk: Walk, arrival: Arrival, end: float) -> WalkEnd:
    """Walk on to about `end`. No shape near the way may overhang its cell."""
    while arrival.layers > 0:
        stop = _cross_cells(scene, query_filter, walk, arrival)
        if stop.is_final:
            return stop
        arrival = cross_empty_parts(scene, walk, RayPoint(stop.distance, 1), end)
    return WalkEnd(arrival.place.distance, ZERO, NO_SOURCE, True)


@inline
def cross_empty_parts(scene: Scene, walk: Walk, place: RayPoint, end: float) -> Arrival:
    nudge = (corner_of(walk.forward) - Vec3(0.5, 0.5, 0.5)) * (2 * EDGE_MARGIN)
    while place.distance < end:
        point = walk.origin + walk.direction * place.distance
        before, cell = cell_of(point - nudge), cell_of(point + nudge)
        step = Cell(cell.x - before.x, cell.y - before.y, cell.z - before.z)
        if (step.x & 1) + (step.y & 1) + (step.z & 1) != place.faces:
            break
        key = chunk_key(cell)
        chunk = find_chunk(scene.chunks, key)
        layers = chunk.layers if len(chunk.cells) > 0 else 0
        if cell.y & CHUNK_SIZE - 1 < layers:
            return Arrival(place, cell, step, chunk.cells, layers)
        place = RayPoint(_end_of_empty_part(walk, key, layers), 1)
    return Arrival(place, NO_CELL, NO_CELL, NO_CELLS, 0)


@inline
def prefetch_ahead(scene: Scene, walk: Walk, arrival: Arrival) -> None:
    """Start to fetch the cells of the next few blocks, as if each half of that stretch lay in one chunk."""
    if arrival.layers > 0:
        start = walk.origin + walk.direction * arrival.place.distance
        _prefetch_stretch(arrival.cells, start, walk.direction)
        later = find_chunk(scene.chunks, chunk_key(cell_of(start + walk.direction * (4.5 * PREFETCH_SPACING))))
        _prefetch_stretch(later.cells, start + walk.direction * (3 * PREFETCH_SPACING), walk.direction)


@inline
def _prefetch_stretch(cells: Table[UInt16], start: Vec3, direction: Vec3) -> None:
    for step in range(3):
        cells.prefetch(index_in_chunk(cell_of(start + direction * ((step + 0.5) * PREFETCH_SPACING))))


@inline
def _times(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.x * b.x, a.y * b.y, a.z * b.z)


@inline
def _distances_to(walk: Walk, planes: Cell) -> Vec3:
    return _times(corner_of(planes) - walk.origin, walk.inverse)


@inline
def _end_of_empty_part(walk: Walk, key: Cell, layers: int) -> float:
    x, y, z = walk.forward
    height = key.y * CHUNK_SIZE + max(y * CHUNK_SIZE, layers)
    return least(_distances_to(walk, Cell((key.x + x) * CHUNK_SIZE, height, (key.z + z) * CHUNK_SIZE)))


@inline
def _cross_cells(scene: Scene, query_filter: QueryFilter, walk: Walk, arrival: Arrival) -> WalkEnd:
    """Go from cell to cell, until the ray leaves the layers of the chunk that hold blocks."""
    distance, cell, step = arrival.place.distance, arrival.cell, arrival.step
    key = chunk_key(cell)
    x, y, z = walk.forward
    exits = _distances_to(walk, Cell(cell.x + x, cell.y + y, cell.z + z))
    spacing = absolute(walk.inverse)
    speed = maximum(absolute(walk.direction), Vec3(SLOWEST, SLOWEST, SLOWEST))
    while _is_among_layers(key, arrival.layers, cell):
        block = arrival.cells[index_in_chunk(cell)]
        if block != AIR and not _lets_through(scene.kinds[block], query_filter):
            if scene.kinds[block].is_cube and step.x | step.y | step.z != 0:
                return _cube_entered(walk, Source(cell, block, NO_SOLID), step)
            return WalkEnd(distance, ZERO, NO_SOURCE, True)
        distance = least(exits)
        gaps = _times(exits - Vec3(distance, distance, distance), speed)
        on_x, on_y, on_z = _is_at_face(gaps.x), _is_at_face(gaps.y), _is_at_face(gaps.z)
        if on_x + on_y + on_z != 1:
            return WalkEnd(distance, ZERO, NO_SOURCE, True)
        step = Cell(on_x * (2 * x - 1), on_y * (2 * y - 1), on_z * (2 * z - 1))
        cell = Cell(cell.x + step.x, cell.y + step.y, cell.z + step.z)
        exits += Vec3(
            spacing.x if exits.x <= distance else 0.0,
            spacing.y if exits.y <= distance else 0.0,
            spacing.z if exits.z <= distance else 0.0,
        )
    return WalkEnd(distance, ZERO, NO_SOURCE, False)


@inline
def _is_among_layers(key: Cell, layers: int, cell: Cell) -> bool:
    x, y, z = cell.x - key.x * CHUNK_SIZE, cell.y - key.y * CHUNK_SIZE, cell.z - key.z * CHUNK_SIZE
    return (x | y | z | layers - 1 - y) & -CHUNK_SIZE == 0  # all four are from 0 to 15


@inline
def _is_at_face(gap: float) -> bool:
    """`gap` is the way to the next face on one axis, so the last one is `1 - gap` behind."""
    return abs(gap - 0.5) > 0.5 - EDGE_MARGIN


@inline
def _lets_through(kind: BlockKind, query_filter: QueryFilter) -> bool:
    is_picked = query_filter.picks_liquids or query_filter.picks_passable
    may_stop = kind.is_cube or has_shape(kind) or kind.powder
    return kind.layer & query_filter.layers.world_mask == 0 or not (may_stop or is_picked)


@inline
def _cube_entered(walk: Walk, source: Source, step: Cell) -> WalkEnd:
    """The distance is one subtraction and one division, so it has the same bits as the slab test's."""
    cell, heading = source.cell, corner_of(step)
    x, y, z = walk.forward
    faces = corner_of(Cell(cell.x + 1 - x, cell.y + 1 - y, cell.z + 1 - z))
    return WalkEnd(dot(faces - walk.origin, heading) / dot(walk.direction, heading), -heading, source, True)
