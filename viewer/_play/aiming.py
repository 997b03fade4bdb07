"""What is under the crosshair."""

from __future__ import annotations

import dataclasses

from voxelcollide import Vec3
from voxelcollide.world import Hit, World

_PAST_FACE = 1e-6


def aim(world: World, eye: Vec3, look: Vec3, reach: float) -> Hit | None:
    """The edge of the loaded land is nothing to aim at."""
    hit = _first_hit(world, eye, look, reach)
    return None if hit is None or hit.hit_unloaded else hit


def _first_hit(world: World, eye: Vec3, look: Vec3, reach: float) -> Hit | None:
    """Plants count, and so do one-way blocks from any side. With its head in a vine, a player aims past all plants."""
    hit = world.raycast(eye, look, reach, passable=True)
    if hit is None or hit.distance > 0:
        return hit
    # A plain ray passes plants, but also the sides of one-way blocks. Those are sought from cell to cell.
    plain = world.raycast(eye, look, reach)
    start = 0.0
    while hit and hit.cell and hit.block and not world.block_type(hit.block).is_solid:
        exits = [(low + (step > 0) - at) / step for low, at, step in zip(hit.cell, eye, look, strict=True) if step]
        start = max(start, min(exits)) + _PAST_FACE
        hit = world.raycast(eye + look * start, look, reach - start, passable=True) if start < reach else None
    if hit is None or (plain and plain.distance <= start + hit.distance + _PAST_FACE):
        return plain
    return dataclasses.replace(hit, distance=start + hit.distance, fraction=(start + hit.distance) / reach)
