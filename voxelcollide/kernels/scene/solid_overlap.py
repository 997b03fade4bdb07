"""Whether a solid overlaps the rest of the world. Its parts are visited only where the rest has something."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.rotation import half_axes_of, keeps_boxes_aligned, turned_bounds, turned_triangle
from voxelcollide.kernels.core.tolerances import ALL_LAYERS, TOUCH
from voxelcollide.kernels.core.vector import (
    Box,
    Cell,
    Triangle3,
    greatest,
    grown,
    middle,
    shifted,
    triangle_bounds,
    triangle_shifted,
)
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.runtime import List, Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.filters import NO_IDS, seeing, sees_solid, with_one_way_depth
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.land import touches_unloaded
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle, begin_query, clear_obstacles
from voxelcollide.kernels.scene.nearby_ships import gather_ship
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.occupancy import has_blocks_in, has_blocks_near
from voxelcollide.kernels.scene.records import CHUNK_SIZE, ChunkSlot, Scene, corner_of, find_pose
from voxelcollide.kernels.scene.shapes import Corners, overlap_world, overlaps_any, shape_of

# A ship is halved down to parts of this many cells a side.
SMALLEST_PART = 4


class _OverlapSearch(Nearby):
    own: Nearby
    ignored: List[int]  # the ids of solids
    slot: int


@kernel
def solid_overlaps(scene: Scene, mask: int, excluded: Table[int], solid_id: int) -> bool:
    """Dynamic entities count only against each other. Any other solid pushes them aside in their next step."""
    search, slot = local(_OverlapSearch), find_pose(scene.poses, solid_id)
    if slot < 0:
        return False
    search.scene, search.own, search.slot = scene, local(Nearby), slot
    solid, pose, search.own.scene = scene.solids[slot], scene.poses[slot], scene
    search.ignored.append(solid_id)
    for other in excluded:
        search.ignored.append(other)
    find_solids(search, scene, pose.bounds)
    for other in search.solid_slots:
        if scene.solids[other].is_dynamic and not solid.is_dynamic:
            search.ignored.append(scene.poses[other].id)
    search.filter = with_one_way_depth(seeing(mask, search.ignored.part(0, len(search.ignored))), -math.inf)
    if len(solid.nodes) > 0:
        return _mesh_overlaps(search, 0)
    if len(solid.blocks) == 0:
        return _piece_overlaps(search, pose.bounds, half_axes_of(pose.basis, solid.bounds), is_box=True)
    for chunk in solid.blocks[0].chunks:
        corner = Cell(chunk.key.x * CHUNK_SIZE, chunk.key.y * CHUNK_SIZE, chunk.key.z * CHUNK_SIZE)
        if len(chunk.cells) > 0 and _part_overlaps(search, chunk, corner, CHUNK_SIZE):
            return True
    return False


@inline
def _placed(search: _OverlapSearch, own_box: Box) -> Box:
    pose = search.scene.poses[search.slot]
    return shifted(turned_bounds(pose.basis, own_box), pose.position)


@helper
def _may_meet(search: _OverlapSearch, region: Box) -> bool:
    """False only if the rest of the world has nothing in a region."""
    scene = search.scene
    if (
        greatest(region.high - region.low) > 3 * CHUNK_SIZE
        or touches_unloaded(scene, region)
        or has_blocks_near(scene, region)
    ):
        return True
    find_solids(search, scene, region)
    is_met = False
    for slot in search.solid_slots:
        is_met |= sees_solid(search.filter, scene.poses[slot].id, scene.solids[slot])
    return is_met


@helper
def _piece_overlaps(search: _OverlapSearch, bounds: Box, triangle: Triangle3, is_box: bool) -> bool:
    """A box or a triangle, given as an `Obstacle` holds it."""
    piece, shape = local(Obstacle), local(Convex)
    piece.bounds, piece.triangle, piece.is_turned_box = bounds, triangle, is_box
    piece.is_triangle = not (is_box and keeps_boxes_aligned(search.scene.poses[search.slot].basis))
    shape_of(piece, shape, local(Corners).points)
    return overlap_world(search.scene, search.filter.layers.world_mask, search.filter.excluded, shape)


@helper
def _mesh_overlaps(search: _OverlapSearch, index: int) -> bool:
    solid, pose = search.scene.solids[search.slot], search.scene.poses[search.slot]
    node = solid.nodes[index]
    if not _may_meet(search, _placed(search, node.bounds)):
        return False
    for own in solid.triangles.part(node.first, node.size):
        triangle = triangle_shifted(turned_triangle(pose.basis, own), pose.position)
        if _piece_overlaps(search, triangle_bounds(triangle), triangle, is_box=False):
            return True
    return node.size == 0 and (_mesh_overlaps(search, node.first) or _mesh_overlaps(search, node.first + 1))


@helper
def _part_overlaps(search: _OverlapSearch, chunk: ChunkSlot, first: Cell, size: int) -> bool:
    """A cube of a ship's cells, within one of its chunks."""
    cells = Box(corner_of(first), corner_of(Cell(first.x + size, first.y + size, first.z + size)))
    part = grown(cells, float(chunk.overhangs != 0))
    last = Cell(first.x + size - 1, first.y + size - 1, first.z + size - 1)
    if not (has_blocks_in(chunk, first, last) and _may_meet(search, _placed(search, part))):
        return False
    if size == SMALLEST_PART:
        return _blocks_overlap(search, part)
    half = size // 2
    for octant in range(8):
        start = Cell(first.x + half * (octant & 1), first.y + half * (octant >> 1 & 1), first.z + half * (octant >> 2))
        if _part_overlaps(search, chunk, start, half):
            return True
    return False


@helper
def _blocks_overlap(search: _OverlapSearch, part: Box) -> bool:
    own, region = search.own, _placed(search, part)
    origin = middle(region)
    begin_query(search, origin, shifted(region, -origin), search.filter)
    ensure_gathered(search, search.body)
    if len(search.obstacles) == 0:
        return False
    begin_query(own, origin, search.body, with_one_way_depth(seeing(ALL_LAYERS, NO_IDS), -math.inf))
    clear_obstacles(own, own.body)
    gather_ship(own, search.scene.solids[search.slot].blocks[0], search.scene.poses[search.slot], grown(part, -TOUCH))
    shape, corners = local(Convex), local(Corners).points
    for obstacle in own.obstacles:
        shape_of(obstacle, shape, corners)
        if overlaps_any(search, shape):
            return True
    return False
