"""The broad phase of one query: when to gather the obstacles around a body, and in what region.

Their list is a cache. `ensure_gathered` refills it whenever a sweep leaves the region that it covers. In a dense mesh
the cache would cost more than it saves. There the list holds only what the last sweep or test needed.
"""

from __future__ import annotations

from voxelcollide.kernels.core.tolerances import SUPPORT_PROBE
from voxelcollide.kernels.core.vector import NOWHERE, Box, encloses, grown, shifted, touches
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.nearby import NO_LIMIT, Nearby, clear_obstacles
from voxelcollide.kernels.scene.nearby_blocks import gather_blocks
from voxelcollide.kernels.scene.nearby_solids import gather_solids, touches_solid
from voxelcollide.kernels.scene.records import NO_SOLID, may_touch_solid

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
            gather_solids(near)
        if near.triangle_count > triangle_limit:
            near.is_crowded = True
            near.region = NOWHERE
            return False
    return True
