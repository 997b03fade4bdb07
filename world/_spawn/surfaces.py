"""What a body can stand on: the tops of blocks, and the triangles of solids."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support.checks import Floats
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._queries.body import Body
from voxelcollide.world._storage.solid import Solid, world_triangles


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
    """Of a mesh or a box, in the world."""
    return world_triangles(solid) if solid.box is None else solid.box.to_triangles() @ solid.rotation.T + solid.position
