"""Meshing a chunk by hidden-face culling, with ambient occlusion at the corners of each face.

A quad is dropped only if its neighbor hides it; quads are not merged. The occlusion of a corner counts the three cells
that touch it in front of the face, as is usual in voxel renderers. A mesh depends only on its chunk and on the one
layer of cells around it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from voxelcollide._support.checks import MAX_CELL
from voxelcollide.viewer._render.arrays import Array, Cell
from voxelcollide.viewer._render.blocks.look_table import STEPS, VERTEX, LookTable
from voxelcollide.viewer._render.blocks.quads import SIDES, TILE_AXES
from voxelcollide.world import World

CHUNK = 16
PADDED = CHUNK + 2
OCCLUSION_STEP = 0.17  # the share of the light that each level of occlusion takes
TWO_TRIANGLES = np.array([0, 1, 2, 0, 2, 3], np.uint32)  # of a quad's corners
_CHUNK_REACH = np.array([[-1], [CHUNK + 1]])  # shapes may reach one cell beyond their own

# Cells are addressed by their index in the flattened, padded chunk, so a neighbor is a constant step away.
_STRIDES = (PADDED * PADDED, PADDED, 1)
_STEP_TO = np.array([_STRIDES[side // 2] * (-1 if side % 2 else 1) for side in SIDES] + [0])
_FACING = np.array([side ^ 1 for side in SIDES] + [6])
_PLACES = np.indices((PADDED,) * 3).reshape(3, -1).T - 1
_IS_OWN = ((_PLACES >= 0) & (_PLACES < CHUNK)).all(axis=1)
_SHIFTS = (_PLACES * STEPS << np.array([0, 16, 32])).sum(axis=1).astype("<u8")  # to add to a vertex's first word
_AROUND = [(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)]  # corners and edges in turn
# `_BESIDE` has a row for each of the eight columns around a chunk: the offset of a cell in it, its slice of the
# padding, and the chunk's own slice next to that.
_PARTS: dict[int, tuple[int | slice, ...]] = {-1: (0, 1), 0: (slice(1, -1),) * 2, CHUNK: (-1, -2)}
_BESIDE = [
    ((x, z), (_PARTS[x][0], slice(None), _PARTS[z][0]), (_PARTS[x][1], slice(None), _PARTS[z][1]))
    for x in _PARTS
    for z in _PARTS
    if x or z
]


def _rings() -> Array:
    """The steps to the eight cells that can shade a quad, for each `ring` of the look table."""
    beside = np.array([[i * _STRIDES[u] + j * _STRIDES[v] for i, j in _AROUND] for u, v in TILE_AXES]).repeat(2, axis=0)
    return np.concatenate([beside + _STEP_TO[:6, None], beside, np.zeros((1, 8), np.intp)])


def _occlusions() -> Array:
    """For each pattern of eight occluders, the `occlusion` field in its place within a vertex's first word."""
    taken = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.int64)
    corner, after, before = taken[:, 0::2], taken[:, 1::2], np.roll(taken[:, 1::2], 1, axis=1)
    levels = np.where(before & after, 3, before + corner + after)
    packed: Array = (levels << np.array([48, 50, 52, 54])).sum(axis=1).astype("<u8")
    return packed


_RINGS = _rings()
_OCCLUSIONS = _occlusions()


class ChunkMesh(NamedTuple):
    quads: Array  # (N, 4) of VERTEX, the see-through ones last
    opaque_count: int
    edited: Array | None = None  # the corners of a box in the world around all that differs from the previous mesh


def chunk_boxes(keys: list[Cell]) -> Array:
    """The two corners of a box around each chunk's mesh."""
    boxes: Array = np.array(keys).reshape(-1, 1, 3) * CHUNK + _CHUNK_REACH
    return boxes


def quad_indices(count: int) -> Array:
    """The six vertex numbers of each of so many quads."""
    indices: Array = np.arange(0, 4 * count, 4, dtype=np.uint32)[:, None] + TWO_TRIANGLES
    return indices


def mesh_cells(cells: Array, look_table: LookTable, corner: Array) -> ChunkMesh:
    """`cells` holds the look table's numbers for a chunk and one cell all around it. `corner` is its first cell."""
    looks = look_table.looks
    quads = look_table.quads
    numbers = cells.reshape(-1).astype(np.intp)
    cull_group = looks["cull_group"].take(numbers)
    if cull_group.any():
        submerged = np.flatnonzero((cull_group[:-PADDED] == cull_group[PADDED:]) & (cull_group[PADDED:] > 0))
        numbers[submerged] = looks["submerged"].take(numbers.take(submerged))

    exposed = np.flatnonzero(_IS_OWN & (numbers > 0) & ~_fully_hidden(numbers, cull_group, look_table))
    exposed_numbers = numbers.take(exposed)
    counts = looks["count"].take(exposed_numbers)
    cell = exposed.repeat(counts)
    quad = np.arange(len(cell)) + (looks["first"].take(exposed_numbers) - counts.cumsum() + counts).repeat(counts)

    side = quads["side"].take(quad)
    neighbor = cell + _STEP_TO.take(side)
    facing = numbers.take(neighbor) * len(_FACING) + _FACING.take(side)
    is_same_group = cull_group.take(neighbor) == quads["cull_group"].take(quad)
    covered = looks["opaque_mask"].take(facing) | looks["group_mask"].take(facing) * is_same_group
    is_seen = quads["footprint"].take(quad) & ~covered != 0
    is_translucent = quads["is_translucent"].take(quad)
    opaque = np.flatnonzero(is_seen & ~is_translucent)
    kept = np.concatenate([opaque, np.flatnonzero(is_seen & is_translucent)])
    cell, quad = cell.take(kept), quad.take(kept)

    occluders = looks["occludes"].take(numbers).take(_RINGS.take(quads["ring"].take(quad), axis=0) + cell[:, None])
    words = look_table.vertices.take(quad, axis=0)
    words[:, :, 0] += (_SHIFTS.take(cell) + _OCCLUSIONS.take(np.packbits(occluders)))[:, None]
    vertices = words.view(VERTEX).reshape(-1, 4)
    if len(shifted := np.flatnonzero(quads["is_shifted"].take(quad))):
        own, rows = np.unique(cell[shifted], return_inverse=True)
        places = zip(numbers[own].tolist(), (_PLACES[own] + corner).tolist(), strict=True)
        offsets = np.array([look_table.blocks[number].offset_at(place) for number, place in places])
        vertices["position"][shifted] = vertices["position"][shifted] + np.rint(offsets * STEPS)[rows, None]
    return ChunkMesh(vertices, len(opaque))


def continue_past_edge(cells: Array, world: World, corner: Array) -> None:
    """Let a padded chunk's outermost blocks go on into unloaded land, so that the edge shows no inner faces."""
    for (x, z), padding, border in _BESIDE if world.streamed else ():
        if not world.is_loaded(np.clip(corner + (x, 0, z), -MAX_CELL, MAX_CELL)):
            cells[padding] = cells[border]


def _fully_hidden(numbers: Array, cull_group: Array, look_table: LookTable) -> Array:
    """Cells deep in rock or water. Most cells are, and leaving them out early is what makes meshing quick."""
    is_opaque, is_hidden = (look_table.looks[name].take(numbers) for name in ("is_opaque_cube", "is_all_border"))
    filled_with = look_table.looks["filled_with"].take(numbers)
    middle = slice(_STRIDES[0], len(numbers) - _STRIDES[0])
    for step in _STEP_TO[:6].tolist():
        beside = slice(middle.start + step, middle.stop + step)
        is_hidden[middle] &= is_opaque[beside] | (filled_with[beside] == cull_group[middle])
    return is_hidden
