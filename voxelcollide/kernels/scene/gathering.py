"""The broad phase of one query: when to gather the obstacles around a body, and in what region.

Their list is a cache. `ensure_gathered` refills it whenever a sweep leaves the region that it covers. In a dense mesh
the cache would cost more than it saves. There the list holds only what the last sweep or test needed.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import SUPPORT_PROBE
from voxelcollide.kernels.core.vector import NOWHERE, Box, encloses, grown, shifted, touches
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.filters import sees_solid
from voxelcollide.kernels.scene.nearby import NO_LIMIT, Nearby, clear_obstacles
from voxelcollide.kernels.scene.nearby_blocks import gather_blocks, gather_chunk
from voxelcollide.kernels.scene.nearby_ships import gather_ship
from voxelcollide.kernels.scene.nearby_solids import gather_solids, touches_solid
from voxelcollide.kernels.scene.records import NO_SOLID, chunk_bounds, may_touch_solid
from voxelcollide.kernels.scene.ships import NO_SHIP, next_ship

# How far a gather reaches beyond what is needed. The first must include the ground underfoot. Later ones are wider,
# because a body that has left the region once will probably leave it again.
FIRST_MARGIN = 4 * SUPPORT_PROBE
LATER_MARGIN = 1 / 8
# Where meshes put more triangles than this in a region, it is cheaper to search them for each sweep than to list them.
CROWD = 256


@inline
def ensure_gathered(near: Nearby, needed: Box) -> None:
    """Make sure that every obstacle touching `needed` has been gathered."""
    if not encloses(near.region, needed) and (near.is_crowded or not _gather(near, needed)):
        gather_up_to(near, needed, NO_LIMIT)


@inline
def gather_unless_crowded(near: Nearby, wanted: Box) -> bool:
    """Like `ensure_gathered`, but a crowd of triangles is listed only in part. Returns whether the list is whole."""
    return encloses(near.region, wanted) or _gather(near, wanted)


@inline
def may_have_triangles(near: Nearby, region: Box) -> bool:
    """False only if a region has none. It gathers nothing, and spares a body the cost of distant meshes."""
    scene = near.scene
    return scene.has_triangles and (
        scene.has_triangle_blocks or len(near.filter.poses) > 0 or touches_solid(scene, shifted(region, near.origin))
    )


@helper
def has_triangle_in(near: Nearby, region: Box) -> bool:
    """Whether the bounds of a triangle or a turned box touch a region. The list may hold others, which do not count."""
    if not gather_unless_crowded(near, region):
        return True
    for index in range(len(near.obstacles) if near.triangle_count > 0 else 0):
        if near.obstacles[index].is_triangle and touches(near.obstacles[index].bounds, region):
            return True
    return False


@helper
def has_box_in(near: Nearby, region: Box) -> bool:
    """The same for boxes. Even a list that a crowd has cut short holds all of them."""
    gather_unless_crowded(near, region)
    for index in range(len(near.obstacles) if near.triangle_count < len(near.obstacles) else 0):
        if not near.obstacles[index].is_triangle and touches(near.obstacles[index].bounds, region):
            return True
    return False


@inline
def postpone_gather(near: Nearby, wanted: Box) -> None:
    """Like `gather_unless_crowded` at the start of a query, but nothing is listed until something asks for the list."""
    near.is_postponed, near.postponed = True, wanted


@helper
def _gather(near: Nearby, needed: Box) -> bool:
    if near.is_postponed:
        near.is_postponed = False
        if gather_up_to(near, grown(near.postponed, FIRST_MARGIN), CROWD) and encloses(near.region, needed):
            return True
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
        if may_touch_solid(near.scene, shifted(region, near.origin)) or len(near.filter.poses) > 0:
            gather_solids(near, with_ships=True)
        if near.triangle_count > triangle_limit:
            near.is_crowded = True
            near.region = NOWHERE
            return False
    return True


class Piece(NamedTuple):
    """A very large body is gathered piece by piece: each chunk of the world and of its ships, then the other solids."""

    ship: int  # its slot, or NO_SHIP for the world
    chunk: int  # a slot of that one's hash table


FIRST_PIECE, OTHER_SOLIDS, NO_PIECE = Piece(NO_SHIP, 0), Piece(NO_SHIP, -1), Piece(NO_SHIP, -2)


@helper
def gather_piece(near: Nearby, piece: Piece) -> Piece:
    """List only what one piece has in the body, and return the next. The body may span billions of empty chunks."""
    scene, region = near.scene, shifted(near.body, near.origin)
    clear_obstacles(near, near.body)
    if piece.chunk == OTHER_SOLIDS.chunk:
        gather_solids(near, with_ships=False)
        return NO_PIECE
    grid = scene if piece.ship == NO_SHIP else scene.solids[piece.ship].blocks[0]
    chunk = grid.chunks[piece.chunk]
    if piece.ship == NO_SHIP:
        gather_chunk(near, chunk, region)
    elif len(chunk.cells) > 0 and sees_solid(near.filter, scene.poses[piece.ship].id, scene.solids[piece.ship]):
        gather_ship(near, grid, scene.poses[piece.ship], grown(chunk_bounds(chunk.key), float(chunk.overhangs != 0)))
    if piece.chunk + 1 < len(grid.chunks):
        return Piece(piece.ship, piece.chunk + 1)
    ship = next_ship(scene, near.filter.layers.world_mask, region, piece.ship)
    return OTHER_SOLIDS if ship == NO_SHIP else Piece(ship, 0)
