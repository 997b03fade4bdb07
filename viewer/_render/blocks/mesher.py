"""From a chunk's cells to the quads that can be seen, shaded where they meet their neighbors."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from voxelcollide.viewer._render.arrays import Array
from voxelcollide.viewer._render.blocks.catalog import STEPS, VERTEX, Catalog
from voxelcollide.viewer._render.blocks.quads import SIDES, TILE_AXES

CHUNK = 16
PADDED = CHUNK + 2

# Cells are addressed by their index in the flattened, padded chunk, so a neighbor is a constant step away.
_STRIDES = (PADDED * PADDED, PADDED, 1)
_STEP_TO = np.array([_STRIDES[side // 2] * (-1 if side % 2 else 1) for side in SIDES] + [0])
_FACING = np.array([side ^ 1 for side in SIDES] + [6])
_PLACES = np.indices((PADDED,) * 3).reshape(3, -1).T - 1
_IS_OWN = ((_PLACES >= 0) & (_PLACES < CHUNK)).all(axis=1)
_SHIFTS = (_PLACES * STEPS << np.array([0, 16, 32])).sum(axis=1).astype("<u8")  # to add to a vertex's first word
_AROUND = [(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)]  # corners and edges in turn


def _rings() -> Array:
    """The steps to the eight cells that can shade a quad, for each `ring` of the catalog."""
    beside = np.array([[i * _STRIDES[u] + j * _STRIDES[v] for i, j in _AROUND] for u, v in TILE_AXES]).repeat(2, axis=0)
    return np.concatenate([beside + _STEP_TO[:6, None], beside, np.zeros((1, 8), np.intp)])


def _occlusions() -> Array:
    """For each pattern of eight occluders, the `occlusion` field in its place within a vertex's first word."""
    taken = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.int64)
    corner, after, before = taken[:, 0::2], taken[:, 1::2], np.roll(taken[:, 1::2], 1, axis=1)
    levels = np.where(before & after, 3, before + corner + after)
    packed: Array = (levels << np.array([48, 50, 52, 54])).sum(axis=1).astype("<u8")
    return packed


_RINGS, _OCCLUSIONS = _rings(), _occlusions()


class ChunkMesh(NamedTuple):
    quads: Array  # (N, 4) of VERTEX, the see-through ones last
    opaque_count: int


def mesh_chunk(cells: Array, catalog: Catalog) -> ChunkMesh:
    """`cells` holds the catalog's numbers for a chunk and one cell all around it."""
    looks, quads = catalog.looks, catalog.quads
    numbers = cells.reshape(-1).astype(np.intp)
    kin = looks["kin"].take(numbers)
    if kin.any():
        sunk = np.flatnonzero((kin[:-PADDED] == kin[PADDED:]) & (kin[PADDED:] > 0))
        numbers[sunk] = looks["submerged"].take(numbers.take(sunk))

    exposed = np.flatnonzero(_IS_OWN & (numbers > 0) & ~_buried(numbers, kin, catalog))
    exposed_numbers = numbers.take(exposed)
    counts = looks["count"].take(exposed_numbers)
    cell = exposed.repeat(counts)
    quad = np.arange(len(cell)) + (looks["first"].take(exposed_numbers) - counts.cumsum() + counts).repeat(counts)

    side = quads["side"].take(quad)
    neighbor = cell + _STEP_TO.take(side)
    facing = numbers.take(neighbor) * len(_FACING) + _FACING.take(side)
    is_kin = kin.take(neighbor) == quads["kin"].take(quad)
    covered = looks["cover"].take(facing) | looks["kin_cover"].take(facing) * is_kin
    is_seen, is_clear = quads["needs"].take(quad) & ~covered != 0, quads["is_clear"].take(quad)
    opaque = np.flatnonzero(is_seen & ~is_clear)
    kept = np.concatenate([opaque, np.flatnonzero(is_seen & is_clear)])
    cell, quad = cell.take(kept), quad.take(kept)

    occluders = looks["occludes"].take(numbers).take(_RINGS.take(quads["ring"].take(quad), axis=0) + cell[:, None])
    words = catalog.vertices.take(quad, axis=0)
    words[:, :, 0] += (_SHIFTS.take(cell) + _OCCLUSIONS.take(np.packbits(occluders)))[:, None]
    return ChunkMesh(words.view(VERTEX).reshape(-1, 4), len(opaque))


def _buried(numbers: Array, kin: Array, catalog: Catalog) -> Array:
    """Cells deep in rock or water. Most cells are, and leaving them out early is what makes meshing quick."""
    is_opaque, is_buried = (catalog.looks[name].take(numbers) for name in ("is_opaque_cube", "is_all_border"))
    filled_with = catalog.looks["filled_with"].take(numbers)
    middle = slice(_STRIDES[0], len(numbers) - _STRIDES[0])
    for step in _STEP_TO[:6].tolist():
        beside = slice(middle.start + step, middle.stop + step)
        is_buried[middle] &= is_opaque[beside] | (filled_with[beside] == kin[middle])
    return is_buried
