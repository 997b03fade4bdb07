"""Gathering the obstacles around a body. All movement sees the world through this one list.

Coordinates here are relative to `Nearby.origin`, so that they stay exact far from the world's centre.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import SUPPORT_PROBE
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    ZERO,
    Box,
    Triangle3,
    Vec3,
    encloses,
    grown,
    shifted,
    touches,
    triangle_bounds,
    triangle_shifted,
)
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.runtime import List, Record, helper, inline, local
from voxelcollide.kernels.scene.records import (
    AIR,
    CHUNK_SIZE,
    DRY,
    NO_CELL,
    NO_SOLID,
    BlockKind,
    Cell,
    ChunkSlot,
    Scene,
    SolidRow,
    Source,
    cell_of,
    chunk_key,
    corner_of,
    find_chunk,
    index_in_chunk,
)

UNIT_CUBE = Box(ZERO, Vec3(1.0, 1.0, 1.0))
# The first gather need only reach the ground underfoot. A body that leaves it is likely to stray again.
FIRST_MARGIN = 4 * SUPPORT_PROBE
LATER_MARGIN = 1 / 8


class Slab(NamedTuple):
    """One separating axis: the body meets the obstacle on it while `dot(normal, feet)` is between `low` and `high`."""

    normal: Vec3
    low: float
    high: float
    skin: float


class Obstacle(Record):
    bounds: Box
    is_triangle: bool
    first_slab: int
    slab_count: int  # of those computed so far
    source: Source
    triangle: Triangle3


class Nearby(Record):
    scene: Scene
    origin: Vec3
    body: Box  # relative to its feet
    region: Box  # everything that touches it is in `obstacles`
    obstacles: List[Obstacle]
    slabs: List[Slab]
    solid_slots: List[int]
    triangle_count: int
    has_effects: bool  # some cell of the region acts on a body inside it
    platform_level: float  # a one-way box is solid when its top is no higher than this
    ignored_solid: int
    only_solid: int  # if set, nothing else is seen
    picks_passable: bool  # these two make such blocks count as cubes, for rays
    picks_liquids: bool


@inline
def begin_query(near: Nearby, origin: Vec3, body: Box) -> None:
    """Start afresh, for a body whose feet are at `origin`."""
    near.origin, near.body, near.region, near.platform_level = origin, body, NOWHERE, SUPPORT_PROBE


@inline
def upright_box(half_width: float, height: float) -> Box:
    return Box(Vec3(-half_width, 0.0, -half_width), Vec3(half_width, height, half_width))


@inline
def ensure_gathered(near: Nearby, needed: Box) -> None:
    """Make sure that every obstacle touching `needed` has been gathered."""
    if not encloses(near.region, needed):
        _gather(near, needed)


@helper
def _gather(near: Nearby, needed: Box) -> None:
    is_first = near.region.low.x > near.region.high.x
    clear_obstacles(near, grown(needed, FIRST_MARGIN if is_first else LATER_MARGIN))
    if near.only_solid == NO_SOLID:
        gather_blocks(near)
    if len(near.scene.solid_nodes) > 0:
        gather_solids(near)


@inline
def clear_obstacles(near: Nearby, region: Box) -> None:
    near.obstacles.truncate(0)
    near.slabs.truncate(0)
    near.region, near.triangle_count, near.has_effects = region, 0, False


@helper
def gather_blocks(near: Nearby) -> None:
    scene, region = near.scene, shifted(near.region, near.origin)
    reach = grown(region, 1.0 if scene.has_overhangs else 0.0)
    if not touches(reach, scene.block_bounds):
        return
    first, last = chunk_key(cell_of(reach.low)), chunk_key(cell_of(reach.high))
    for x in range(first.x, last.x + 1):
        for y in range(first.y, last.y + 1):
            for z in range(first.z, last.z + 1):
                gather_chunk(near, find_chunk(scene.chunks, Cell(x, y, z)), region)


@inline
def gather_chunk(near: Nearby, chunk: ChunkSlot, world_region: Box) -> None:
    cells, kinds, key = chunk.cells, near.scene.kinds, chunk.key
    if len(cells) == 0:
        return
    # Only where some shape overhangs its cell are the neighbouring cells worth a look; they cost as much as the rest.
    reach = grown(world_region, 1.0 if chunk.overhangs else 0.0)
    low, high = cell_of(reach.low), cell_of(reach.high)
    for x in range(max(low.x, key.x * CHUNK_SIZE), min(high.x + 1, (key.x + 1) * CHUNK_SIZE)):
        for y in range(max(low.y, key.y * CHUNK_SIZE), min(high.y + 1, (key.y + 1) * CHUNK_SIZE)):
            for z in range(max(low.z, key.z * CHUNK_SIZE), min(high.z + 1, (key.z + 1) * CHUNK_SIZE)):
                block = cells[index_in_chunk(Cell(x, y, z))]
                if block != AIR:
                    _add_block(near, kinds[block], Source(Cell(x, y, z), block, NO_SOLID))


@inline
def _add_block(near: Nearby, kind: BlockKind, source: Source) -> None:
    near.has_effects |= kind.has_effect
    if kind.is_cube:
        _add_box(near, _in_cell(near, UNIT_CUBE, source.cell), source)
    else:
        _add_shape(near, kind, source)


@inline
def _in_cell(near: Nearby, box: Box, cell: Cell) -> Box:
    # Two shifts, so that neighbouring cells round their shared face alike.
    return shifted(shifted(box, corner_of(cell)), -near.origin)


@helper
def _add_shape(near: Nearby, kind: BlockKind, source: Source) -> None:
    for box in kind.boxes:
        placed = _in_cell(near, box, source.cell)
        if not kind.one_way or placed.high.y <= near.platform_level:
            _add_box(near, placed, source)
    for triangle in kind.triangles:
        _add_triangle(near, triangle_shifted(triangle_shifted(triangle, corner_of(source.cell)), -near.origin), source)
    is_liquid = kind.liquid != DRY and not kind.waterlogged
    if len(kind.boxes) + len(kind.triangles) == 0 and (near.picks_liquids if is_liquid else near.picks_passable):
        _add_box(near, _in_cell(near, UNIT_CUBE, source.cell), source)


@inline
def _add_box(near: Nearby, box: Box, source: Source) -> None:
    if touches(box, near.region):
        obstacle = near.obstacles.grow()
        obstacle.bounds, obstacle.source, obstacle.is_triangle, obstacle.slab_count = box, source, False, 0


@inline
def _add_triangle(near: Nearby, triangle: Triangle3, source: Source) -> None:
    bounds = triangle_bounds(triangle)
    if touches(bounds, near.region):
        obstacle = near.obstacles.grow()
        obstacle.bounds, obstacle.source, obstacle.is_triangle, obstacle.slab_count = bounds, source, True, 0
        obstacle.triangle = triangle
        near.triangle_count += 1


@helper
def find_solids(near: Nearby, world_region: Box) -> None:
    """List the solids that touch a region, in ascending order, so that no result depends on the shape of the tree."""
    search, scene, slots = local(Search), near.scene, near.solid_slots
    slots.truncate(0)
    bvh.begin(search, scene.solid_nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, scene.solid_nodes, world_region)
        for item in scene.solid_items.part(leaf.first, leaf.size):
            if touches(item.bounds, world_region):
                slots.append(item.number)
    if len(slots) > 1:
        _sort(slots)


@helper
def _sort(values: List[int]) -> None:
    """Shell's sort: quick for the usual few, and tolerable for thousands."""
    gap = len(values)
    while gap > 1:
        gap = max(gap * 4 // 9, 1)
        for index in range(gap, len(values)):
            value, place = values[index], index
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value


@helper
def gather_solids(near: Nearby) -> None:
    find_solids(near, shifted(near.region, near.origin))
    for slot in near.solid_slots:
        solid = near.scene.solids[slot]
        if solid.id != near.ignored_solid if near.only_solid == NO_SOLID else solid.id == near.only_solid:
            _gather_solid(near, solid)


@helper
def _gather_solid(near: Nearby, solid: SolidRow) -> None:
    source, offset = Source(NO_CELL, AIR, solid.id), solid.position - near.origin
    if len(solid.nodes) == 0:
        _add_box(near, shifted(solid.bounds, offset), source)
    search, region = local(Search), shifted(near.region, -offset)
    bvh.begin(search, solid.nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, solid.nodes, region)
        for triangle in solid.triangles.part(leaf.first, leaf.size):
            _add_triangle(near, triangle_shifted(triangle, offset), source)
