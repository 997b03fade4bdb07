"""The cells around one action of a player, with the changes that it is about to make."""

from __future__ import annotations

from collections.abc import Iterable

from voxelcollide import AABB, Triangle, Vec3
from voxelcollide._support import checks
from voxelcollide.kernels.core.tolerances import MAX_CELL, OVERLAP
from voxelcollide.kernels.core.vector import Box, Cell
from voxelcollide.world._blocks.block_type import BlockType, BoxTuple
from voxelcollide.world._blocks.joining import SIDES, STEPS
from voxelcollide.world._building.aboard import meets_part
from voxelcollide.world._storage.cells import CellTuple
from voxelcollide.world._storage.solid import Solid
from voxelcollide.world._variants.fitting import Sides, fitted
from voxelcollide.world._variants.variant import Variant, remembered, variants_of
from voxelcollide.world._world import World, storage_of

_ALL_SIDES = tuple(range(len(STEPS)))
_STEPS_AND_WAYS_BACK = [(*step, (side ^ (2 if side < len(SIDES) else 1),)) for side, step in enumerate(STEPS)]


class Site(dict[CellTuple, Variant]):
    """The world with the changes so far, each cell read when first asked for. Hold `lock` from `begin` to `commit`."""

    __slots__ = ("_avoided", "_name_at", "_originals", "_palette", "_storage", "_variant", "lock", "ship")

    def __init__(self, world: World, avoid: Iterable[AABB] = (), ship: Solid | None = None) -> None:
        """With a `ship`, the world is its blocks, and the boxes to avoid are in the world around it."""
        self.ship = ship
        self._storage = storage_of(world)
        self.lock = self._storage.lock
        self._name_at = world.get_block
        self._avoided = tuple(avoid) if type(avoid) in (tuple, list) else checks.listed(avoid, "avoid")
        for box in self._avoided:
            checks.instance(box, AABB, "each of avoid")
        self._originals: dict[CellTuple, Variant] = {}  # of the cells that have been changed

    def begin(self) -> None:
        self._palette = self._storage.palette()
        self._variant = variants_of(self._palette)

    def __missing__(self, cell: CellTuple) -> Variant:
        try:
            name = self._name_at(cell)
        except ValueError:  # beyond the limits of the world
            name = "air"
        self[cell] = block = self._variant(name)
        return block

    def put(self, cell: CellTuple, block: Variant) -> None:
        self._originals.setdefault(cell, self[cell])
        self[cell] = block

    def find(self, block: str | BlockType) -> Variant:
        return self._variant(block if type(block) is str else self._palette.find(block).name)

    def has_room(self, cell: CellTuple, block: Variant) -> bool:
        """Whether the block would lie within the world's limits, and overlap none of the boxes to avoid."""
        if not (
            -MAX_CELL <= cell[0] < MAX_CELL and -MAX_CELL <= cell[1] < MAX_CELL and -MAX_CELL <= cell[2] < MAX_CELL
        ):
            return False
        for box in self._avoided:
            x, y, z = block.type.offset_at(cell) + cell if block.type.max_offset else cell
            if self.ship is not None:
                corner = Vec3(x, y, z)
                parts = (Box(corner + each[:3], corner + each[3:]) for each in _boxes_around(block))
                if any(meets_part(box, self.ship, part) for part in parts):
                    return False
                continue
            (left, bottom, back), (right, top, front) = box.min, box.max
            for x0, y0, z0, x1, y1, z1 in _boxes_around(block):
                if (
                    x0 + x - right < -OVERLAP > left - (x1 + x)
                    and z0 + z - front < -OVERLAP > back - (z1 + z)
                    and y0 + y - top < -OVERLAP > bottom - (y1 + y)
                ):
                    return False
        return True

    def fitted(self, cell: CellTuple, block: Variant, sides: Sides = _ALL_SIDES) -> Variant:
        """The block, joined to what is on these sides of the cell."""
        return fitted(block, lambda side: self[beside(cell, side)], sides) if block.follows_neighbors else block

    def fit_neighbors(self) -> None:
        """Join what surrounds the cells that have been set. A block that would grow into someone stays as it is."""
        for x, y, z in list(self._originals):
            for dx, dy, dz, way_back in _STEPS_AND_WAYS_BACK:
                block = self[adjacent := (x + dx, y + dy, z + dz)]
                if block.follows_neighbors:
                    joined = self.fitted(adjacent, block, way_back)
                    if joined.type.name != block.type.name and self.has_room(adjacent, joined):
                        self.put(adjacent, joined)

    def commit(self) -> list[Cell]:
        """Make the changes in one edit, and return the cells that now hold something else."""
        names, cells = {}, []
        for cell, original in self._originals.items():
            if (name := self[cell].type.name) != original.type.name:
                names[cell] = name
                cells.append(Cell(*cell))
        if len(names) == 1:
            self._storage.set_block(*names.popitem())
        elif names:
            self._storage.set_cells(list(names), lambda types: [*map(types.number_of, names.values())])
        return cells


def beside(cell: CellTuple, side: int) -> CellTuple:
    x, y, z = STEPS[side]
    return cell[0] + x, cell[1] + y, cell[2] + z


@remembered
def _boxes_around(block: Variant) -> tuple[BoxTuple, ...]:
    """One for each part of its shape."""
    bounds = (Triangle(*triangle).bounds for triangle in block.type.triangles)
    return (*block.type.boxes, *((*each.min, *each.max) for each in bounds))
