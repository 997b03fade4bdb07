"""A world of blocks and solids: building it, and reading it back."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import AABB, ConvexShape, TriangleMesh, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers, VectorLike
from voxelcollide._support.files import checked_path
from voxelcollide.kernels.core.vector import ZERO
from voxelcollide.kernels.scene.records import AIR
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.colors import ColorLike, color_of
from voxelcollide.world._blocks.minecraft import minecraft_block
from voxelcollide.world._formats.vcw.writer import write_vcw
from voxelcollide.world._queries.queries import WorldQueries
from voxelcollide.world._storage.chunks import Cell, CellLike, Cells, check_cell, check_fill_size, ordered, size_between
from voxelcollide.world._storage.solids import Solid

# Each of these results would take 2 to 3 gigabytes.
MAX_READ_CELLS = 1 << 30
MAX_LISTED_CELLS = 1 << 27


class World(WorldQueries):
    """Blocks on a grid, with meshes and free boxes among them. It starts empty.

    Every Minecraft block state is known by name, such as "stone" or "oak_stairs[facing=east]".
    """

    def __init__(self) -> None:
        super().__init__()
        self._spawn: Vec3 | None = None

    @property
    def spawn(self) -> Vec3 | None:
        """Where a player starts. `load` and `generate_terrain` set it, `save` keeps it, and you may assign it."""
        return self._spawn

    @spawn.setter
    def spawn(self, position: VectorLike | None) -> None:
        self._spawn = None if position is None else checks.point(position, "spawn")

    @property
    def revision(self) -> int:
        """A number that grows with every change to blocks or solids."""
        return self._chunks.revision + self._solids.revision

    @property
    def bounds(self) -> AABB | None:
        """The smallest box around all occupied cells and solids, or None for an empty world."""
        with self._gate.lock:
            boxes = [solid.bounds for solid in self.solids if solid.mesh is None or len(solid.mesh)]
            corners: list[Any] = [corner for box in boxes for corner in (box.min, box.max)]
            corners += self._chunks.extent() if self._chunks.cells else []
        return AABB(np.min(corners, axis=0), np.max(corners, axis=0)) if corners else None

    def define_block(self, name: str | BlockType, **properties: Any) -> BlockType:
        """Add a block type of your own, from a name and the keyword arguments of `BlockType`, or from a `BlockType`.

        It may take the name of a Minecraft block. Once a cell or a palette has used a name, it keeps its meaning.
        """
        block = name.replace(**properties) if isinstance(name, BlockType) else BlockType(name, **properties)
        if block.name.startswith("minecraft:") and (known := minecraft_block(block.name)):
            block = block.replace(name=known.name)
        with self._gate:
            self._palette.define(block)
        return block

    def block_type(self, name: str) -> BlockType:
        """The shape, color and behaviour of a block. An unknown name raises, with near misses."""
        return self._palette.find(name)

    def get_block(self, cell: CellLike) -> str:
        """The name of the block in a cell, without "minecraft:" and default properties; "air" when it is empty."""
        return self._palette.types[self._chunks.get(check_cell(cell, "cell"))].name

    def set_block(self, cell: CellLike, block: str | BlockType) -> None:
        """Put a block in a cell; "air" empties it."""
        place = check_cell(cell, "cell")
        with self._gate:
            self._chunks.set(place, self._palette.number_of(block))

    def fill(self, cell_min: CellLike, cell_max: CellLike, block: str | BlockType) -> None:
        """Put a block in every cell between two opposite corners, both included, given in either order."""
        low, high = _corners(cell_min, cell_max)
        with self._gate:
            if self._palette.find(block) is not self._palette.types[AIR]:
                check_fill_size(low, high)
            self._chunks.fill(low, high, self._palette.number_of(block))

    def set_blocks(self, origin: CellLike, ids: ArrayLike, palette: Iterable[str], *, skip_air: bool = False) -> None:
        """Write an integer array indexed [x, y, z], whose values are indices into `palette`, from the cell `origin` on.

        Air empties its cell, unless `skip_air` is set.
        """
        low, array = check_cell(origin, "origin"), checks.numbers(ids, "ids", kinds="iub")
        if isinstance(palette, (str, dict, set)) or not isinstance(palette, Iterable):
            raise TypeError(f"palette must be a list of block names, not a {type(palette).__name__}")
        if array.ndim != 3:
            raise ValueError(f"ids must be indexed [x, y, z], not have shape {array.shape}")
        names, skip_air = list(palette), checks.flag(skip_air, "skip_air")
        if array.size == 0:
            return
        check_fill_size(low, check_cell(np.add(low, array.shape) - 1, "the far corner of ids"))
        if array.min() < 0 or array.max() >= len(names):
            wrong = array.min() if array.min() < 0 else array.max()
            raise ValueError(f"ids holds {wrong}, out of range for a palette of {len(names)} names")
        with self._gate:
            self._chunks.write(low, array, self._palette.numbers_of(names), skip_air)

    def get_blocks(self, cell_min: CellLike, cell_max: CellLike) -> tuple[Cells, list[str]]:
        """The `ids` and `palette` of the cells between two corners, both included. The palette starts with "air"."""
        low, high = _corners(cell_min, cell_max)
        _check_count(math.prod(size_between(low, high)), MAX_READ_CELLS, "the region")
        with self._gate.lock:
            return self._chunks.read(low, high)

    def chunks(self) -> dict[Cell, int]:
        """Each chunk that has a block, with a revision that changes when its blocks do.

        Chunk (i, j, k) holds the 16 x 16 x 16 cells from (16i, 16j, 16k) on.
        """
        return self._chunks.revisions.copy()

    def block_counts(self) -> dict[str, int]:
        """How many cells hold each block other than air, the most common first."""
        with self._gate.lock:
            counts = zip((block.name for block in self._palette.types), self._chunks.counts().tolist(), strict=True)
            return dict(sorted((pair for pair in counts if pair[1]), key=lambda pair: (-pair[1], pair[0])))

    def occupied_cells(self) -> Integers:
        """Every cell that is not air, as (N, 3) integers, chunk by chunk."""
        with self._gate.lock:
            _check_count(int(self._chunks.counts().sum()), MAX_LISTED_CELLS, "the world")
            return self._chunks.occupied(sorted(self._chunks.cells))

    @property
    def solids(self) -> tuple[Solid, ...]:
        """Every mesh and free box, oldest first."""
        return tuple(self._solids.by_id.values())

    def add_mesh(
        self, mesh: TriangleMesh | ArrayLike, position: VectorLike = ZERO, *, color: ColorLike | None = None
    ) -> Solid:
        """Add triangles, solid from both sides, with their origin at `position`. A `TriangleMesh` is not copied."""
        return self._add(mesh if isinstance(mesh, TriangleMesh) else TriangleMesh(mesh), position, color)

    def add_box(self, aabb: AABB, position: VectorLike = ZERO, *, color: ColorLike | None = None) -> Solid:
        """Add a box that is free of the grid. Bodies treat it as they do a block."""
        return self._add(checks.instance(aabb, AABB, "aabb"), position, color)

    def add_shape(
        self, shape: ConvexShape, position: VectorLike = ZERO, *, color: ColorLike | None = None, resolution: int = 16
    ) -> Solid:
        """Add a convex shape. An `AABB` stays a box; any other becomes the mesh of `shape.to_triangles(resolution)`."""
        if isinstance(checks.instance(shape, ConvexShape, "shape"), AABB):
            return self.add_box(shape.bounds, position, color=color)
        return self.add_mesh(shape.to_triangles(resolution), position, color=color)

    def move_solid(self, solid: Solid, offset: VectorLike) -> None:
        """Shift a solid by `offset`. On their next tick it carries characters on it, and pushes those in its way."""
        shift = checks.vector(offset, "offset")
        with self._gate:
            self._solids.move(solid, shift)

    def remove_solid(self, solid: Solid) -> None:
        """Take a solid out of the world."""
        with self._gate:
            self._solids.remove(solid)

    def triangles(self) -> Floats:
        """The triangles of every mesh in world coordinates, as (N, 3, 3). Blocks and boxes are left out."""
        placed = [solid.mesh.triangles + np.array(solid.position) for solid in self.solids if solid.mesh is not None]
        return np.concatenate([np.zeros((0, 3, 3)), *placed])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write blocks, block types, solids and spawn to a .vcw file for `load`. A failure leaves an old file whole."""
        write_vcw(self, checked_path(path))

    def _add(self, shape: TriangleMesh | AABB, position: VectorLike, color: ColorLike | None) -> Solid:
        place, tint = checks.point(position, "position"), None if color is None else color_of(color)
        with self._gate:
            return self._solids.add(Solid(self._solids.last_id + 1, shape, place, tint))

    def __repr__(self) -> str:
        return f"<World of {len(self._chunks.cells):,} chunks and {len(self._solids.by_id):,} solids>"

    def __getstate__(self) -> dict[str, Any]:
        """Kernels see the world through addresses, which mean nothing in another process: keep what they point at."""
        rebuilt = vars(WorldQueries())
        with self._gate.lock:
            return {
                "types": [(block, block.name in self._palette.custom) for block in self._palette.types[1:]],
                "cells": {key: c.copy() if c.flags.writeable else c for key, c in self._chunks.cells.items()},
                "solids": self.solids,
                "last_solid_id": self._solids.last_id,
                "others": {k: v for k, v in vars(self).items() if k not in rebuilt},
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        WorldQueries.__init__(self)
        vars(self).update(state["others"])
        for block, is_custom in state["types"]:
            (self._palette.define if is_custom else self._palette.add)(block)
        for key, cells in state["cells"].items():
            cells.flags.writeable = False  # it may be shared
            self._chunks.put(key, cells)
        for solid in state["solids"]:
            self._solids.add(solid)
        self._solids.last_id = state["last_solid_id"]

    def __copy__(self) -> World:
        return copy.deepcopy(self)


def _corners(cell_min: CellLike, cell_max: CellLike) -> tuple[Cell, Cell]:
    return ordered(check_cell(cell_min, "cell_min"), check_cell(cell_max, "cell_max"))


def _check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(
            f"{what} has {count:,} cells, too many for one array (the limit is {limit:,}); read it in parts"
        )
