"""The cells around one action of a player, with the changes that it is about to make."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from voxelcollide import AABB, Triangle
from voxelcollide._support import checks
from voxelcollide.kernels.core.tolerances import MAX_CELL, OVERLAP
from voxelcollide.kernels.core.vector import Box, gaps, greatest
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.joining import SIDES, STEPS
from voxelcollide.world._storage.cells import CellTuple
from voxelcollide.world._storage.storage import Edit
from voxelcollide.world._variants.fitting import fitted
from voxelcollide.world._variants.variant import Variant
from voxelcollide.world._world import World, storage_of

_ALL_SIDES = range(len(STEPS))


class Site:
    """Reading it gives the world with the changes so far. Hold `lock` from the first read until `commit`."""

    def __init__(self, world: World, avoid: Iterable[AABB] = ()) -> None:
        storage = storage_of(world)
        self.lock = storage.lock
        self._world = world
        self._palette = storage.palette()
        self._avoided = [checks.instance(box, AABB, "each of avoid") for box in checks.listed(avoid, "avoid")]
        self._changes: dict[CellTuple, Variant] = {}

    def __getitem__(self, cell: CellTuple) -> Variant:
        return self._changes.get(cell) or self.find(self._world.get_block(cell) if _exists(cell) else "air")

    def __setitem__(self, cell: CellTuple, block: Variant) -> None:
        self._changes[cell] = block

    def find(self, block: str | BlockType) -> Variant:
        return Variant(self._palette, self._palette.find(block))

    def has_room(self, cell: CellTuple, block: Variant) -> bool:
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

    def fitted(self, cell: CellTuple, block: Variant, sides: Sequence[int] = _ALL_SIDES) -> Variant:
        """The block, joined to what is on these sides of the cell."""
        return fitted(block, lambda side: self[beside(cell, side)], sides)

    def fit_neighbors(self) -> None:
        """Join what surrounds the cells that have been set. A block that would grow into someone stays as it is."""
        for cell in list(self._changes):
            for side in _ALL_SIDES:
                adjacent = beside(cell, side)
                block = self[adjacent]
                joined = self.fitted(adjacent, block, [side ^ (2 if side < len(SIDES) else 1)])
                if joined.type != block.type and self.has_room(adjacent, joined):
                    self[adjacent] = joined

    def commit(self) -> list[CellTuple]:
        """Make the changes in one edit, and return the cells that now hold something else."""
        world = self._world
        cells = [cell for cell, block in self._changes.items() if block.type.name != world.get_block(cell)]

        def write(edit: Edit) -> None:
            for cell in cells:
                edit.chunks.set(cell, edit.palette.number_of(self._changes[cell].type))

        storage_of(world).edit(write)
        return cells


def beside(cell: CellTuple, side: int) -> CellTuple:
    x, y, z = STEPS[side]
    return cell[0] + x, cell[1] + y, cell[2] + z


def _exists(cell: CellTuple) -> bool:
    return all(-MAX_CELL <= index < MAX_CELL for index in cell)
