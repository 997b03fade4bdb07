"""A chunk's mesh as plain arrays, for other engines."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support import checks, forks
from voxelcollide.viewer._render.arrays import Array
from voxelcollide.viewer._render.blocks.look_table import STEPS, LookTable
from voxelcollide.viewer._render.blocks.mesher import (
    CHUNK,
    OCCLUSION_STEP,
    continue_past_edge,
    mesh_cells,
    quad_indices,
)
from voxelcollide.viewer._render.blocks.textures import tile_colors
from voxelcollide.world import World

_look_tables: weakref.WeakKeyDictionary[World, LookTable] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True, eq=False)
class BlockMesh:
    """The visible faces of one chunk's blocks, as indexed triangles. The arrays are the caller's to keep and change.

    Attributes:
        positions: (N, 3) float64, in world coordinates.
        normals: (N, 3) float32, of length 1.
        colors: (N, 4) uint8: red, green, blue and alpha. Corners are darkened by ambient occlusion.
        indices: (M, 3) uint32. Each row is a triangle that runs counterclockwise, seen from the front.
        opaque_count: `indices[:opaque_count]` are opaque, and the rest are see-through.
    """

    positions: NDArray[np.float64]
    normals: NDArray[np.float32]
    colors: NDArray[np.uint8]
    indices: NDArray[np.uint32]
    opaque_count: int


def mesh_chunk(world: World, chunk: Iterable[int]) -> BlockMesh:
    """Mesh a chunk, a key of `World.chunks`, as the viewer does. It needs neither pyglet nor a display.

    Faces that a neighbour hides are left out, so the mesh also depends on the one layer of cells around the chunk.
    Those towards unloaded land are left out too.
    """
    checks.instance(world, World, "world")
    corner = np.multiply(checks.cell(chunk, "chunk"), CHUNK)
    ids, palette = padded_cells(world, corner)
    continue_past_edge(ids, world, corner)
    with forks.extending_looks:  # what is in a table never changes
        if world not in _look_tables:
            _look_tables[world] = LookTable(weakref.proxy(world))  # or the table would keep its key alive
        look_table = _look_tables[world]
        numbers = look_table.numbers_of(palette)
    quads, opaque_quads, _ = mesh_cells(numbers.take(ids), look_table, corner)
    stored = np.ascontiguousarray(quads["position"])
    # A triangle is stored as a quad that repeats a corner.
    is_distinct = (stored[:, 0::2] != stored[:, 1::2]).any(axis=2)
    normals = quads["normal"][:, 0, :3].astype(np.float32)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1)
    return BlockMesh(
        positions=stored.reshape(-1, 3) / STEPS + (corner - 1),
        normals=normals.repeat(4, axis=0),
        colors=_colors(quads),
        indices=quad_indices(len(quads)).reshape(-1, 3).compress(is_distinct.ravel(), axis=0),
        opaque_count=int(is_distinct[:opaque_quads].sum()),
    )


def padded_cells(world: World, corner: Array) -> tuple[Array, list[str]]:
    """The chunk and one cell all around it, which is air beyond the limits of the world."""
    wanted = np.array([corner - 1, corner + CHUNK])
    low, high = wanted.clip(-checks.MAX_CELL, checks.MAX_CELL - 1)
    missing = np.abs(wanted - (low, high))
    if missing.max() > 1:
        raise ValueError(
            f"chunk must lie within ±{checks.MAX_CELL // CHUNK:,}, not {tuple((corner // CHUNK).tolist())}"
        )
    ids, palette = world.get_blocks(low.tolist(), high.tolist())
    return np.pad(ids, missing.T) if missing.any() else ids, palette


def _colors(quads: Array) -> Array:
    """The occlusion at the corners of a cell's face is interpolated to each vertex, as in the shader."""
    firsts = quads[:, 0]
    a, b, c, d = (firsts["occlusion"][:, None] >> shift & 3 for shift in (0, 2, 4, 6))
    u, v = (quads["uv"][..., axis] / np.float32(0xFFFF) for axis in (0, 1))
    openness = 1 - OCCLUSION_STEP * ((a * (1 - u) + b * u) * (1 - v) + (d * (1 - u) + c * u) * v)
    paints = firsts["color"][:, :3] * tile_colors().take(firsts["style"][:, 0], axis=0)
    colors: Array = quads["color"].copy()
    for channel in range(3):
        colors[..., channel] = np.minimum(paints[:, channel, None] * openness + 0.5, 255)
    return colors.reshape(-1, 4)
