"""The broad phase of one query: gathering the obstacles around a body. All movement sees the world through this list.

The list is a cache. `ensure_gathered` refills it whenever a sweep leaves the region that it covers. Coordinates are
relative to `Nearby.origin`, so that they stay exact far from the world's centre.

In a dense mesh the cache would cost more than it saves. There the list holds only what the last sweep or test needed.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import SUPPORT_PROBE
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    ZERO,
    Box,
    Cell,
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
# How far a gather reaches beyond what is needed. The first must include the ground underfoot. Later ones are wider,
# because a body that has left the region once will probably leave it again.
FIRST_MARGIN = 4 * SUPPORT_PROBE
LATER_MARGIN = 1 / 8
# Where meshes put more triangles than this in a region, it is cheaper to search them for each sweep than to list them.
CROWD = 256
NO_LIMIT = 1 << 62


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


class QueryFilter(NamedTuple):
    """What a query sees."""

    platform_level: float  # a one-way box is solid when its top is no higher than this
    ignored_solid: int
    only_solid: int  # if set, nothing else is seen
    picks_passable: bool  # these two make such blocks count as cubes, for rays
    picks_liquids: bool


EVERYTHING = QueryFilter(SUPPORT_PROBE, NO_SOLID, NO_SOLID, False, False)


class Nearby(Record):
    scene: Scene
    origin: Vec3
    body: Box  # relative to its feet
    region: Box  # everything that touches it is in `obstacles`
    obstacles: List[Obstacle]
    slabs: List[Slab]
    solid_slots: List[int]
    triangle_count: int
    triangle_limit: int  # meshes add no more once the count is past it
    is_crowded: bool  # this query has met a crowd of triangles, and now gathers only what each sweep needs
    has_effects: bool  # some cell of the region acts on a body inside it
    filter: QueryFilter


@inline
def begin_query(near: Nearby, origin: Vec3, body: Box, query_filter: QueryFilter) -> None:
    """Start afresh, for a body whose feet are at `origin`."""
    near.origin, near.body = origin, body
    near.filter = query_filter
    near.region = NOWHERE
    near.is_crowded = False


@inline
def change_body(near: Nearby, body: Box) -> None:
    near.body = body
    near.region = NOWHERE  # the slabs were those of the old body


@inline
def with_platform_level(base: QueryFilter, level: float) -> QueryFilter:
    return QueryFilter(level, base.ignored_solid, base.only_solid, base.picks_passable, base.picks_liquids)


@inline
def upright_box(half_width: float, height: float) -> Box:
    return Box(Vec3(-half_width, 0.0, -half_width), Vec3(half_width, height, half_width))


@inline
def ensure_gathered(near: Nearby, needed: Box) -> None:
    """Make sure that every obstacle touching `needed` has been gathered."""
    if not encloses(near.region, needed) and (near.is_crowded or not _gather(near, needed)):
        gather_up_to(near, needed, NO_LIMIT)


@inline
def gather_unless_crowded(near: Nearby, wanted: Box) -> bool:
    """Like `ensure_gathered`, but a crowd of triangles is listed only in part. Returns whether the list is whole."""
    return encloses(near.region, wanted) or _gather(near, wanted)


@helper
def _gather(near: Nearby, needed: Box) -> bool:
    is_first = near.region.low.x > near.region.high.x
    return gather_up_to(near, grown(needed, FIRST_MARGIN if is_first else LATER_MARGIN), CROWD)


@inline
def gather_up_to(near: Nearby, region: Box, triangle_limit: int) -> bool:
    """Gather every box of a region, and its triangles in order up to about a limit. Returns whether that is all."""
    clear_obstacles(near, region)
    near.triangle_limit = triangle_limit
    if near.filter.only_solid == NO_SOLID:
        gather_blocks(near)
    if len(near.scene.solid_nodes) > 0:
        gather_solids(near)
        if near.triangle_count > triangle_limit:
            near.is_crowded = True
            near.region = NOWHERE
            return False
    return True


@inline
def clear_obstacles(near: Nearby, region: Box) -> None:
    near.obstacles.truncate(0)
    near.slabs.truncate(0)
    near.region = region
    near.triangle_count = 0
    near.triangle_limit = NO_LIMIT
    near.has_effects = False


@helper
def gather_blocks(near: Nearby) -> None:
    scene = near.scene
    region = shifted(near.region, near.origin)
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
    cells = chunk.cells
    kinds = near.scene.kinds
    key = chunk.key
    if len(cells) == 0 or (world_region.low.y >= key.y * CHUNK_SIZE + chunk.layers and not chunk.overhangs):
        return
    # Looking at the neighbouring cells doubles the cost, so do it only in chunks where a shape overhangs its cell.
    reach = grown(world_region, 1.0 if chunk.overhangs else 0.0)
    low, high = cell_of(reach.low), cell_of(reach.high)
    for x in range(max(low.x, key.x * CHUNK_SIZE), min(high.x + 1, (key.x + 1) * CHUNK_SIZE)):
        for y in range(max(low.y, key.y * CHUNK_SIZE), min(high.y + 1, key.y * CHUNK_SIZE + chunk.layers)):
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
        if not kind.one_way or placed.high.y <= near.filter.platform_level:
            _add_box(near, placed, source)
    for triangle in kind.triangles:
        _add_triangle(near, triangle_shifted(triangle_shifted(triangle, corner_of(source.cell)), -near.origin), source)
    is_liquid = kind.liquid != DRY and not kind.waterlogged
    if len(kind.boxes) + len(kind.triangles) == 0 and (
        near.filter.picks_liquids if is_liquid else near.filter.picks_passable
    ):
        _add_box(near, _in_cell(near, UNIT_CUBE, source.cell), source)


@inline
def _add_box(near: Nearby, box: Box, source: Source) -> None:
    if touches(box, near.region):
        obstacle = near.obstacles.grow()
        obstacle.bounds = box
        obstacle.source = source
        obstacle.is_triangle = False
        obstacle.slab_count = 0


@inline
def _add_triangle(near: Nearby, triangle: Triangle3, source: Source) -> None:
    bounds = triangle_bounds(triangle)
    if touches(bounds, near.region):
        obstacle = near.obstacles.grow()
        obstacle.bounds = bounds
        obstacle.source = source
        obstacle.is_triangle = True
        obstacle.slab_count = 0
        obstacle.triangle = triangle
        near.triangle_count += 1


@helper
def find_solids(near: Nearby, world_region: Box) -> None:
    """List the solids that touch a region, in ascending order, so that no result depends on the shape of the tree."""
    search = local(Search)
    scene = near.scene
    slots = near.solid_slots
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
            value = values[index]
            place = index
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value


@helper
def gather_solids(near: Nearby) -> None:
    find_solids(near, shifted(near.region, near.origin))
    for slot in near.solid_slots:
        solid = near.scene.solids[slot]
        if (
            solid.id != near.filter.ignored_solid
            if near.filter.only_solid == NO_SOLID
            else solid.id == near.filter.only_solid
        ):
            _gather_solid(near, solid)


@helper
def _gather_solid(near: Nearby, solid: SolidRow) -> None:
    source = Source(NO_CELL, AIR, solid.id)
    offset = solid.position - near.origin
    if len(solid.nodes) == 0:
        _add_box(near, shifted(solid.bounds, offset), source)
    search = local(Search)
    region = shifted(near.region, -offset)
    bvh.begin(search, solid.nodes)
    while search.waiting > 0 and near.triangle_count <= near.triangle_limit:
        leaf = bvh.next_in_box(search, solid.nodes, region)
        for triangle in solid.triangles.part(leaf.first, leaf.size):
            _add_triangle(near, triangle_shifted(triangle, offset), source)
