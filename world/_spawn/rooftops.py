"""Telling the top of a solid building from the ground around it, by a height map of the world as seen from above."""

from __future__ import annotations

import heapq
import math

import numpy as np

from voxelcollide import AABB, Vec3
from voxelcollide._support.checks import Flags, Floats
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.world._queries.body import Body
from voxelcollide.world._world import World

_REACH = 128  # blocks to each side of a spot: half of the widest .vox model
_HEIGHT = 384  # blocks above and below it
_MOST_SAMPLES = 64  # along each side of the map
_SURROUNDED = 0.4  # the share of a roof's outline that has ground below it. A house in a corner has a half
_LEAST_GROUND = 0.25  # of the roof's area. Less is a ledge or a plinth


def ground_around(world: World, body: Body, spot: Vec3, bounds: AABB, *, has_sky: bool) -> Floats:
    """If the spot is on or under a roof with no way down, points on the dry ground around it. Otherwise none."""
    low = np.floor(np.maximum(bounds.min, np.subtract(spot, _REACH)))
    high = np.ceil(np.minimum(bounds.max, np.add(spot, _REACH)))
    spacing = max(math.ceil((high - low)[::2].max() / _MOST_SAMPLES), 1)
    # A margin of one sample lies around the map, where there is nothing.
    xs, zs = (np.arange(low[axis] - spacing, high[axis] + spacing, spacing) + 0.5 for axis in (0, 2))
    points = np.stack(np.broadcast_arrays(xs[:, None], -np.inf, zs), axis=-1)
    is_ground = np.zeros(points.shape[:2], np.bool_)
    top = min(bounds.max.y + 1, spot.y + _HEIGHT, MAX_COORDINATE)
    if min(len(xs), len(zs)) < 3 or (has_sky and spot.y - bounds.min.y <= body.height):
        return points[is_ground]
    points[1:-1, 1:-1, 1], is_ground[1:-1, 1:-1] = _seen_from(top, points[1:-1, 1:-1], world, body)
    heights = points[..., 1]
    start = int(abs(xs[1:-1] - spot.x).argmin()) + 1, int(abs(zs[1:-1] - spot.z).argmin()) + 1
    level = spot.y if has_sky else max(spot.y, heights[start])
    roof, lowest = _within_reach(heights, start, level, max(body.height, spacing))
    is_below = np.isfinite(heights) & (heights < lowest - body.height) & ~roof
    is_ground &= is_below
    is_roof = is_below[_outline(roof)].mean() >= _SURROUNDED and is_ground.sum() >= _LEAST_GROUND * roof.sum()
    around: Floats = points[is_ground & is_roof]
    return around


def _seen_from(top: float, points: Floats, world: World, body: Body) -> tuple[Floats, Flags]:
    """The height of the highest surface at each point's X and Z, and whether it is neither liquid nor leaves."""
    origins = np.where((False, True, False), top, points).reshape(-1, 3)
    hits = world.raycast_many(origins, (0, -1, 0), 2 * _HEIGHT, liquids=True, mask=body.mask)
    names = hits.block.tolist()
    is_bad = {name: bool(name and ("_leaves" in name or world.block_type(name).liquid)) for name in set(names)}
    is_ground = ~np.array([is_bad[name] for name in names])
    return (top - hits.distance).reshape(points.shape[:2]), is_ground.reshape(points.shape[:2])


def _within_reach(heights: Floats, start: tuple[int, int], level: float, drop: float) -> tuple[Flags, float]:
    """The samples that can be reached by no drop deeper than `drop`, and the lowest height among them.

    What is higher is passed at the level of the way so far, since it may be a parapet, an arch or the crown of a tree.
    """
    rows = heights.tolist()
    reached = [[False] * len(row) for row in rows]
    reached[start[0]][start[1]] = True
    queue = [(level, *start)]
    lowest = level
    while queue:
        level, x, z = heapq.heappop(queue)
        lowest = min(lowest, level)
        for i, k in (x - 1, z), (x + 1, z), (x, z - 1), (x, z + 1):
            if not reached[i][k] and rows[i][k] >= level - drop:
                reached[i][k] = True
                heapq.heappush(queue, (min(level, rows[i][k]), i, k))
    return np.array(reached), lowest


def _outline(region: Flags) -> Flags:
    """The samples just beyond both ends of each row and column of a region. A pit inside it has none of them."""
    outline = np.zeros_like(region)
    for lines, marks in (region, outline), (region.T, outline.T):
        used = np.flatnonzero(lines.any(axis=1))
        marks[used, lines[used].argmax(axis=1) - 1] = True
        marks[used, lines.shape[1] - lines[used, ::-1].argmax(axis=1)] = True
    return outline
