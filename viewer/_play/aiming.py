"""What is under the crosshair, and what is in the camera's way.

A moving ship is drawn up to two ticks behind the place where the world has it. So it is searched apart from the rest,
as it is drawn, or the crosshair would miss its blocks and the camera would shake against its walls.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from voxelcollide import AABB, Cell, Vec3, raycast
from voxelcollide.viewer._render.blocks.rails import rail_outline
from voxelcollide.viewer._render.interpolation import Interpolator
from voxelcollide.viewer._render.limits import clipped
from voxelcollide.world import Hit, Solid, World

Query: TypeAlias = Callable[[World, Vec3, Vec3, list[Solid]], Hit | None]  # world, start, motion, excluded solids
Sight: TypeAlias = Callable[[float, Query, Vec3, Vec3], Hit | None]  # tick fraction, query, start, motion

_PAST_FACE = 1e-6
_MARGIN = 1.0  # for the size of what is swept


def first_seen(
    world: World,
    interpolator: Interpolator,
    tick_fraction: float,
    query: Query,
    start: Vec3,
    motion: Vec3,
    exclude: list[Solid],
) -> Hit | None:
    """The nearest hit in the picture. On a ship, its point is where that part is now, as `place_block` needs."""
    ships = interpolator.ships_near(start, motion.length() + _MARGIN)
    hits = [query(world, start, motion, [*exclude, *(ship.solid for ship in ships)])]
    for ship in ships:
        solid, pose = ship.solid, ship.pose(tick_fraction)
        own_start, own_motion = pose.to_local(start), Vec3(*(motion @ pose.rotation).tolist())
        if solid.layer and solid.blocks and (hit := query(solid.blocks, own_start, own_motion, [])):
            normal = Vec3(*(solid.rotation @ hit.normal).tolist())
            hits.append(replace(hit, solid=solid, point=solid.to_world(hit.point), normal=normal))
    return min(filter(None, hits), key=lambda hit: hit.distance, default=None)


def plain_ray(world: World, eye: Vec3, motion: Vec3, exclude: list[Solid]) -> Hit | None:
    return world.raycast(clipped(eye), motion, motion.length(), exclude=exclude)


def aiming_ray(world: World, eye: Vec3, motion: Vec3, exclude: list[Solid]) -> Hit | None:
    """Plants count, and so do one-way blocks from any side. With its head in a vine, a player aims past all plants.

    A rail counts only as high as its outline, or the ground beyond it could not be clicked.
    """
    eye, look, reach = clipped(eye), motion.normalized(), motion.length()
    hit = world.raycast(eye, look, reach, passable=True, exclude=exclude)
    if hit is None or hit.block is None or hit.solid:
        return hit
    is_rail = world.block_type(hit.block).rail is not None
    if hit.distance > 0 and not is_rail:
        return hit
    # A plain ray passes plants, but also the sides of one-way blocks. Those are sought from cell to cell.
    plain = plain_ray(world, eye, motion, exclude)
    start = 0.0
    while hit and hit.cell and hit.block and not hit.solid and not (block := world.block_type(hit.block)).is_solid:
        cell, box = hit.cell, rail_outline(block.rail) if block.rail else (0, 0, 0, 1, 1, 1)
        if (block.rail or is_rail) and (met := raycast(eye, look, AABB(box[:3], box[3:]).translated(cell), reach)):
            before = Cell(*map(round, met.normal + cell))
            hit = replace(hit, distance=met.distance - start, point=met.point, normal=met.normal, adjacent_cell=before)
            break
        exits = [(low + (step > 0) - at) / step for low, at, step in zip(cell, eye, look, strict=True) if step]
        start = max(start, min(exits)) + _PAST_FACE
        onward = eye + look * start
        if start >= reach or onward != clipped(onward):
            return plain
        hit = world.raycast(onward, look, reach - start, passable=True, exclude=exclude)
    if hit is None or (plain and plain.distance <= start + hit.distance + _PAST_FACE):
        return plain
    return replace(hit, distance=start + hit.distance, fraction=(start + hit.distance) / reach)
