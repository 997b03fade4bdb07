"""The boxes around a ship's blocks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from voxelcollide.kernels.core.rotation import Basis, keeps_boxes_aligned, turned_bounds
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, grown, union
from voxelcollide.kernels.scene.nearby_blocks import UNIT_CUBE
from voxelcollide.kernels.scene.records import CHUNK_SIZE
from voxelcollide.world._storage.cells import Cells, CellTuple, ChunkMap, extent
from voxelcollide.world._storage.chunks import box_around


def hull_of(chunks: Iterable[CellTuple]) -> Box:
    """The bounds by which a ship is found: around its chunks, and shapes that overhang them.

    An edit seldom changes them, and they follow from the blocks alone, so a loaded ship acts as the saved one did.
    """
    return grown(box_around(keys), 1.0) if (keys := list(chunks)) else Box(ZERO, ZERO)


def hull_after(hull: Box, chunks: ChunkMap, changed: Mapping[CellTuple, Cells | None]) -> Box:
    """`hull_of` after a change. It looks at the unchanged chunks only if one has been emptied."""
    if emptied := {key for key, cells in changed.items() if cells is None}:
        return hull_of((chunks.keys() | changed.keys()) - emptied)
    return union(hull, hull_of(changed)) if chunks and changed else hull_of(changed) if changed else hull


def cell_bounds(chunks: ChunkMap, basis: Basis) -> Box:
    """The smallest box around the occupied cells, once they are turned."""
    if not chunks or keeps_boxes_aligned(basis):
        low, high = extent(chunks) if chunks else (ZERO, ZERO)
        return turned_bounds(basis, Box(Vec3(*map(float, low)), Vec3(*map(float, high))))
    axes, reaches = np.array(basis), {}
    for identity, cells in {id(cells): cells for cells in chunks.values()}.items():
        turned = np.argwhere(cells) @ axes
        reaches[identity] = turned.min(axis=0), turned.max(axis=0)
    corners = np.multiply(list(chunks), CHUNK_SIZE) @ axes
    ends = np.array([reaches[id(cells)] for cells in chunks.values()]) + corners[:, None]
    cube = turned_bounds(basis, UNIT_CUBE)
    return Box(cube.low + ends[:, 0].min(axis=0).tolist(), cube.high + ends[:, 1].max(axis=0).tolist())
