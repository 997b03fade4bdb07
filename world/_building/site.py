"""The cells around one action of a player, with the changes that it is about to make."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from voxelcollide import AABB, Triangle
from voxelcollide._support import checks
from voxelcollide.kernels.core.tolerances import MAX_CELL, OVERLAP
from voxelcollide.kernels.core.vector import Box, gaps, greatest
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.joining import STEPS
from voxelcollide.world._building.variants import Variant
from voxelcollide.world._storage.cells import Cell
from voxelcollide.world._world import World, storage_of


class Site:
    """Reading it gives the world with the changes so far. Hold `lock` from the first read until `commit`."""

    def __init__(self, world: World, avoid: Iterable[AABB] = ()) -> None:
        storage = storage_of(world)
        self.lock = storage.lock
        self._world = world
        self._palette = storage.palette()
        self._avoided = [checks.instance(box, AABB, "each of avoid") for box in checks.listed(avoid, "avoid")]
        self._changes: dict[Cell, Variant] = {}

    def __getitem__(self, cell: Cell) -> Variant:
        return self._changes.get(cell) or self.find(self._world.get_block(cell) if _exists(cell) else "air")

    def __setitem__(self, cell: Cell, block: Variant) -> None:
        self._changes[cell] = block

    @property
    def cells(self) -> list[Cell]:
        """Those that have been set."""
        return list(self._changes)

    def find(self, block: str | BlockType) -> Variant:
        return Variant(self._palette, self._palette.find(block))

    def has_room(self, cell: Cell, block: Variant) -> bool:
        """Whether the block would lie within the world's limits, and overlap none of the boxes to avoid."""
        if not _exists(cell):
            return False
        shape = [AABB(box[:3], box[3:]) for box in block.type.boxes]
        shape += [Triangle(*triangle).bounds for triangle in block.type.triangles]
        corner = block.type.offset_at(cell) + cell
        return not any(
            greatest(gaps(Box(part.min + corner, part.max + corner), Box(box.min, box.max))) < -OVERLAP
            for part in shape
            for box in self._avoided
        )

    def commit(self) -> list[Cell]:
        """Make the changes in one edit, and return the cells that now hold something else."""
        world = self._world
        cells = [cell for cell, block in self._changes.items() if block.type.name != world.get_block(cell)]
        if cells:
            low = np.min(cells, axis=0)
            ids, names = world.get_blocks(low, np.max(cells, axis=0))
            ids[tuple((cells - low).T)] = len(names) + np.arange(len(cells))
            world.set_blocks(low, ids, names + [self._changes[cell].type.name for cell in cells])
        return cells


def beside(cell: Cell, side: int) -> Cell:
    x, y, z = STEPS[side]
    return cell[0] + x, cell[1] + y, cell[2] + z


def _exists(cell: Cell) -> bool:
    return all(-MAX_CELL <= index < MAX_CELL for index in cell)
