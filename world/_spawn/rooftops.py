"""Telling the top of a solid building from the ground around it, by a height map of the world as seen from above."""

from __future__ import annotations

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import AABB, Vec3
from voxelcollide._support.checks import Flags, Floats
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.world._queries.body import Body
from voxelcollide.world._world import World

_REACH = 128  # blocks to each side of a spot: half of the widest .vox model
_HEIGHT = 384  # blocks above and below it
_FEW_SAMPLES, _MANY_SAMPLES = 12, 64  # along each side of a first, quick map, and of the one that decides
_SURROUNDED = 0.4  # the share of a roof's outline that has ground below it. A house in a corner has a half
_LEAST_GROUND = 0.25  # of the roof's area. Less is a ledge or a plinth
_NO_POINTS = np.zeros((0, 3))


class _HeightMap(NamedTuple):
    """The highest surface on a grid in X and Z. Where there is none, as in a margin all round, its height is -inf."""

    points: Floats  # indexed [x, z]
    is_ground: Flags  # rather than liquid or leaves
    spacing: int


def ground_around(world: World, body: Body, spot: Vec3, bounds: AABB, *, has_sky: bool) -> Floats:
    """If the spot is on or under a roof with no way down, points on the dry ground around it. Otherwise none."""
    level = spot.y if has_sky else max(spot.y, _highest(world, body, [spot], _ceiling(spot, bounds))[0][0])
    if level - bounds.min.y <= body.height:
        return _NO_POINTS
    sketch = _height_map(world, body, spot, bounds, _FEW_SAMPLES)
    is_high = sketch.points[..., 1] >= level - body.height
    if (sketch.is_ground & ~is_high).sum() <= _LEAST_GROUND / 3 * is_high.sum():  # clearly too little
        return _NO_POINTS
    points, is_ground, spacing = _height_map(world, body, spot, bounds, _MANY_SAMPLES)
    heights = points[..., 1]
    x, z = (int(abs(line[1:-1]).argmin()) + 1 for line in (points[:, 0, 0] - spot.x, points[0, :, 2] - spot.z))
    roof, lowest = _within_reach(heights, (x, z), level, max(body.height, spacing))
    is_below = np.isfinite(heights) & (heights < lowest - body.height) & ~roof
    around: Floats = points[is_ground & is_below]
    is_roof = is_below[_outline(roof)].mean() >= _SURROUNDED and len(around) >= _LEAST_GROUND * roof.sum()
    return around if is_roof else _NO_POINTS


def _height_map(world: World, body: Body, spot: Vec3, bounds: AABB, samples: int) -> _HeightMap:
    """With at most that many samples along each side."""
    low = np.floor(np.maximum(bounds.min, np.subtract(spot, _REACH)))
    high = np.maximum(np.ceil(np.minimum(bounds.max, np.add(spot, _REACH))), low + 1)
    spacing = math.ceil((high - low)[::2].max() / samples)
    xs, zs = (np.arange(low[axis] - spacing, high[axis] + spacing, spacing) + 0.5 for axis in (0, 2))
    points = np.stack(np.broadcast_arrays(xs[:, None], -np.inf, zs), axis=-1)
    is_ground = np.zeros(points.shape[:2], np.bool_)
    inner = points[1:-1, 1:-1]
    seen = _highest(world, body, inner.reshape(-1, 3), _ceiling(spot, bounds))
    inner[..., 1], is_ground[1:-1, 1:-1] = (np.reshape(values, inner.shape[:2]) for values in seen)
    return _HeightMap(points, is_ground, spacing)


def _ceiling(spot: Vec3, bounds: AABB) -> float:
    """The height from which the world is seen."""
    return min(bounds.max.y + 1, spot.y + _HEIGHT, MAX_COORDINATE)


def _highest(world: World, body: Body, points: ArrayLike, ceiling: float) -> tuple[Floats, Flags]:
    """The height of the highest surface at each point's X and Z, and whether it is ground."""
    origins = np.clip(np.where((False, True, False), ceiling, points), -MAX_COORDINATE, MAX_COORDINATE)
    hits = world.raycast_many(origins, (0, -1, 0), 2 * _HEIGHT, liquids=True, mask=body.mask)
    names = hits.block.tolist()
    is_unfit = {name: bool(name and ("_leaves" in name or world.block_type(name).liquid)) for name in set(names)}
    heights = np.where(hits.hit_unloaded, -np.inf, ceiling - hits.distance)
    return heights, np.isfinite(heights) & ~np.array([is_unfit[name] for name in names])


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
