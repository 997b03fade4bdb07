"""What a body can stand on: the tops of blocks, and the triangles of solids."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support.checks import Floats
from voxelcollide.kernels.scene.records import CHUNK_SIZE
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._queries.body import Body
from voxelcollide.world._storage.solid import Solid, world_triangles
from voxelcollide.world._world import World, storage_of

_TOP = np.array([[(0, 0, 0), (0, 0, 1), (1, 0, 1)], [(0, 0, 0), (1, 0, 1), (1, 0, 0)]])  # wound to face up


def collides_with(body: Body, block: BlockType) -> bool:
    return bool(block.layer & body.mask)


def top_of(block: BlockType) -> float:
    """The height of its shape, or NaN if it has none."""
    return max([box[4] for box in block.boxes] + [v.y for face in block.triangles for v in face], default=math.nan)


def are_walkable(normals: Floats, body: Body, facing: int) -> NDArray[np.bool_]:
    """Whether the body can stand on triangles that are wound to face up, for a `facing` of 1, or down, for -1."""
    least = np.linalg.norm(normals, axis=1) * (math.cos(math.radians(body.max_slope)) - 1e-9)
    is_chosen: NDArray[np.bool_] = facing * normals[:, 1] > least
    return is_chosen


def triangles_of(solid: Solid) -> Floats:
    """Of a mesh or a box, in the world. Of a ship, only the tops of its blocks."""
    if solid.blocks is not None:
        tops: Floats = _tops_of(solid.blocks) @ solid.rotation.T + solid.position
        return tops
    return world_triangles(solid) if solid.box is None else solid.box.to_triangles() @ solid.rotation.T + solid.position


def _tops_of(blocks: World) -> Floats:
    """Those that have no full cube on them."""
    view = storage_of(blocks).view()
    corners: list[Floats] = [np.zeros((0, 3))]
    tops = np.array([top_of(block) for block in view.palette.types])
    is_cube = np.array([block.is_full_cube for block in view.palette.types])
    for (x, y, z), cells in sorted(view.chunks.items()):
        above = np.concatenate([cells[:, 1:], view.chunks.get((x, y + 1, z), np.zeros_like(cells))[:, :1]], axis=1)
        is_exposed = ~np.isnan(tops[cells]) & ~is_cube[above]
        points = np.argwhere(is_exposed).astype(np.float64) + np.multiply((x, y, z), CHUNK_SIZE)
        points[:, 1] += tops[cells[is_exposed]]
        corners.append(points)
    triangles: Floats = (np.concatenate(corners)[:, None, None] + _TOP).reshape(-1, 3, 3)
    return triangles
