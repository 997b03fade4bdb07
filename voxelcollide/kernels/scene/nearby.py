"""The list of the obstacles around a body. All movement sees the world through it.

Coordinates are relative to `Nearby.origin`, so that they stay exact far from the world's centre.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.vector import NOWHERE, Box, Cell, Triangle3, Vec3, touches, triangle_bounds
from voxelcollide.kernels.runtime import List, Record, helper, inline
from voxelcollide.kernels.scene.blocks import BlockKind
from voxelcollide.kernels.scene.filters import QueryFilter
from voxelcollide.kernels.scene.land import is_loaded
from voxelcollide.kernels.scene.records import AIR, Scene, Source, chunk_key, kind_in_mask

NO_LIMIT = 1 << 62


class Slab(NamedTuple):
    """One separating axis: the body meets the obstacle on it while `dot(normal, feet)` is between `low` and `high`."""

    normal: Vec3
    low: float
    high: float
    skin: float


class Obstacle(Record):
    bounds: Box
    is_triangle: bool  # or a turned box: the path among boxes cannot handle either
    first_slab: int
    slab_count: int  # of those computed so far
    witness: int  # the slab that last kept the body off longest, and probably will again
    source: Source
    # The rest is set only if `is_triangle`.
    triangle: Triangle3  # of a turned box: the vectors from its centre to three of its faces
    is_turned_box: bool
    one_way: bool


class Cubes(NamedTuple):
    """Two by two columns of cells that hold only whole cubes: see `cubes.py`. North is -Z, and west is -X."""

    origin: Vec3  # that of the query
    first: Cell  # that of bit 0 in the north-west
    seam_x: float  # where the columns meet
    seam_z: float
    bits: int  # 16 for each column: north-west, north-east, south-west and south-east


class Nearby(Record):
    scene: Scene
    origin: Vec3
    body: Box  # relative to its feet
    region: Box  # everything that touches it is in `obstacles`
    obstacles: List[Obstacle]
    slabs: List[Slab]
    solid_slots: List[int]
    last_hit: int  # the obstacle that stopped the last cast, or 0
    triangle_count: int
    triangle_limit: int  # meshes add no more once the count is past it
    is_crowded: bool  # this query has met a crowd of triangles, and now gathers only what each sweep needs
    has_effects: bool  # some cell of the region acts on a body inside it
    filter: QueryFilter
    cubes: Cubes
    cubes_region: Box  # in which they are all that there is
    has_cubes: bool
    shuns_cubes: bool  # this query has found that they will not do
    clear_place: Vec3  # with `has_cubes`: somewhere in the world where the body is among them and overlaps none
    is_postponed: bool  # the first gather is to be of `postponed`, should `cubes` not do
    postponed: Box


@inline
def begin_query(near: Nearby, origin: Vec3, body: Box, query_filter: QueryFilter) -> None:
    """Start afresh, for a body whose feet are at `origin`."""
    near.origin, near.body = origin, body
    near.filter = query_filter
    near.region = NOWHERE
    near.is_crowded = near.has_cubes = near.shuns_cubes = near.is_postponed = False


@inline
def change_body(near: Nearby, body: Box) -> None:
    near.body = body
    near.region = NOWHERE  # the slabs were those of the old body


@inline
def upright_box(half_width: float, height: float) -> Box:
    return Box(Vec3(-half_width, 0.0, -half_width), Vec3(half_width, height, half_width))


@helper
def felt_kind(near: Nearby, cell: Cell) -> BlockKind:
    """The block in a cell; air if it is on a layer that the query does not meet, or is not loaded."""
    if not is_loaded(near.scene, chunk_key(cell)):
        return near.scene.kinds[AIR]
    return kind_in_mask(near.scene, cell, near.filter.layers.world_mask)


@inline
def clear_obstacles(near: Nearby, region: Box) -> None:
    near.obstacles.truncate(0)
    near.slabs.truncate(0)
    near.region = region
    near.triangle_count = near.last_hit = 0
    near.triangle_limit = NO_LIMIT
    near.has_effects = False


@inline
def add_box(near: Nearby, box: Box, source: Source) -> None:
    """A box that is out of reach is added and then dropped, since a branch on that would often be mispredicted."""
    count = len(near.obstacles)
    obstacle = near.obstacles.grow()
    obstacle.bounds = box
    obstacle.source = source
    obstacle.is_triangle = False
    obstacle.slab_count = 0
    near.obstacles.truncate(count + touches(box, near.region))


@inline
def is_underfoot(near: Nearby, box: Box) -> bool:
    """Whether a one-way box is solid for this query."""
    return box.high.y <= near.body.low.y + near.filter.one_way_depth


@inline
def add_triangle(near: Nearby, triangle: Triangle3, source: Source, one_way: bool) -> None:
    add_general(near, triangle_bounds(triangle), triangle, source, False, one_way)


@inline
def add_general(
    near: Nearby, bounds: Box, triangle: Triangle3, source: Source, is_turned_box: bool, one_way: bool
) -> None:
    if touches(bounds, near.region):
        obstacle = near.obstacles.grow()
        obstacle.bounds = bounds
        obstacle.source = source
        obstacle.is_triangle = True
        obstacle.slab_count = 0
        obstacle.triangle = triangle
        obstacle.is_turned_box = is_turned_box
        obstacle.one_way = one_way
        near.triangle_count += 1
