"""Everything in a world that a body collides with, as triangles."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from tqdm import tqdm

from voxelcollide._support.checks import Floats
from voxelcollide._support.terminal import wants_progress
from voxelcollide.viewer._render.blocks.export import padded_cells
from voxelcollide.viewer._render.blocks.mesher import CHUNK
from voxelcollide.world import BlockType, Solid, World

_SIDES = [(axis, end) for axis in range(3) for end in (0, 1)]
_ALWAYS = len(_SIDES)  # in place of a side, for triangles that no neighbour can hide


def collision_surface(world: World) -> Iterator[Floats]:
    """Batches of (N, 3, 3) triangles, wound outward. Faces that lie against a full cube are left out."""
    shapes = cache(lambda name: _shape(world.block_type(name)))
    cubes = cache(lambda name: world.block_type(name).is_full_cube)
    for key in tqdm(sorted(world.chunks()), "Meshing", unit="chunk", leave=False, disable=not wants_progress()):
        corner = np.multiply(key, CHUNK)
        ids, palette = padded_cells(world, corner)
        own = ids[1:-1, 1:-1, 1:-1]
        is_cube = np.array([cubes(name) for name in palette])[ids]
        for side in range(_ALWAYS + 1):
            shown = own != 0
            if side != _ALWAYS:
                axis, end = _SIDES[side]
                shown &= ~np.roll(is_cube, 1 - 2 * end, axis)[1:-1, 1:-1, 1:-1]
            cells = np.argwhere(shown) + corner
            indices = own[shown]
            for index in np.unique(indices):
                if len(triangles := shapes(palette[index])[side]):
                    places, block = cells[indices == index], world.block_type(palette[index])
                    if block.max_offset:
                        places = places + np.array([block.offset_at(cell) for cell in places])
                    yield (places[:, None, None] + triangles).reshape(-1, 3, 3)
    for solid in world.solids:
        for batch in [_own_triangles(solid)] if solid.blocks is None else collision_surface(solid.blocks):
            yield batch @ solid.rotation.T + np.array(solid.position)


def _own_triangles(solid: Solid) -> Floats:
    if solid.box is not None:
        return solid.box.to_triangles()
    assert solid.mesh is not None
    return solid.mesh.triangles


def _shape(block: BlockType) -> list[Floats]:
    """Its triangles, by the side of the cell on which they lie."""
    groups: list[list[Any]] = [[] for _ in _SIDES] + [list(block.triangles)]
    for box in block.boxes:
        is_inside = min(box) >= 0 and max(box) <= 1 and not block.max_offset
        for side, (axis, end) in enumerate(_SIDES):
            groups[side if is_inside and box[axis + 3 * end] == end else _ALWAYS].extend(_face(box, axis, end))
    return [np.array(group, np.float64).reshape(-1, 3, 3) for group in groups]


def _face(box: tuple[float, ...], axis: int, end: int) -> Floats:
    picks = np.roll([(end, 0, 0), (end, 1, 0), (end, 1, 1), (end, 0, 1)], axis, axis=1)
    corners = np.where(picks, box[3:], box[:3])
    return corners[[(0, 1, 2), (0, 2, 3)] if end else [(0, 2, 1), (0, 3, 2)], :]
