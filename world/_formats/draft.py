"""The world that a reader fills."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from voxelcollide import Vec3
from voxelcollide._support import forks
from voxelcollide._support.checks import Integers
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.scene.records import CHUNK_BITS, CHUNK_SIZE
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._formats.problems import MAX_CHUNKS, USE_AREA, BadFile, check_limit
from voxelcollide.world._storage.cells import Cells, CellTuple, read_region
from voxelcollide.world._storage.indexed import numbers_by_entry, used_entries
from voxelcollide.world._storage.land import NOTHING_LOADED, checked_columns
from voxelcollide.world._storage.palette import MAX_BLOCK_TYPES
from voxelcollide.world._storage.storage import Edit
from voxelcollide.world._world import World, storage_of

Area: TypeAlias = tuple[CellTuple, CellTuple]
NumberOf: TypeAlias = Callable[[int], int]  # from an index in a file to the number of its block in the draft
Item = TypeVar("Item")


class Draft:
    """Takes cells in the file's coordinates, crops them to `area` and shifts them by `offset`.

    Air never replaces a block. Only block types that some cell uses are added.
    """

    def __init__(self, offset: Vec3, area: Area | None, progress: bool) -> None:
        self.world = World()
        self.storage = storage_of(self.world)
        self.offset, self.area = offset, area
        self.spawn_hint: Vec3 | None = None
        self.loaded: Integers | None = None  # the columns of a streamed world, in the file's coordinates
        self.omissions = ""  # the parts of the file that could not be read, for a warning
        self._shift = np.array(offset).astype(np.int64)
        self._progress = progress

    def track(self, items: Iterable[Item], total: int, unit: str) -> Iterator[Item]:
        """Go through the items, with a progress bar if that takes long."""
        if not self._progress:
            yield from items
            return
        with forks.importing:  # making a bar imports more
            from voxelcollide._support.terminal import ProgressBar

            bar = ProgressBar(items, "Loading", total, unit=unit, leave=False, delay=0.5)
        yield from bar

    def number_of(self, block: BlockType, *, custom: bool) -> int:
        palette = self.storage.palette()
        if block.name not in palette.numbers:
            check_limit(len(palette.types) + 1, MAX_BLOCK_TYPES, "block types")
            self.storage.edit(lambda edit: edit.palette.add(block, custom=custom))
        return palette.numbers[block.name]

    def put_chunks(self, chunks: Iterable[tuple[CellTuple, Cells]]) -> None:
        """Replace whole chunks, whose keys have been shifted already. Several may share an array."""

        def put(edit: Edit) -> None:
            for key, cells in chunks:
                edit.chunks.put(key, cells)

        self.storage.edit(put)

    def write(self, origin: Sequence[int], ids: NDArray[Any], count: int, number_of: NumberOf) -> None:
        """Write an array indexed [x, y, z] of indices into a palette of `count` entries."""
        low = np.array(origin)
        end = np.add(origin, ids.shape)
        if self.area:
            low = np.maximum(low, self.area[0])
            end = np.minimum(end, np.add(self.area[1], 1))
        if (end > low).all():
            ids = ids[tuple(map(slice, low - origin, end - origin))]
            low, high = self._placed(low, end - 1)
            check_limit(math.prod(((high >> CHUNK_BITS) - (low >> CHUNK_BITS) + 1).tolist()), MAX_CHUNKS, "chunks")
            numbers = _numbers(ids, count, number_of)
            self.storage.edit(lambda edit: edit.chunks.write(tuple(low.tolist()), ids, numbers, skip_air=True))
            self._check_size(0)

    def write_layers(self, origin: Sequence[int], ids: NDArray[Any], count: int, number_of: NumberOf) -> None:
        """`write` for a large array indexed [y, z, x], as Minecraft's are, one layer of chunks at a time."""
        x, y, z = origin
        if self.area is None:
            check_limit(math.prod(-(-side // CHUNK_SIZE) for side in ids.shape), MAX_CHUNKS, "chunks")
        starts = range(-((y + int(self._shift[1])) % CHUNK_SIZE), len(ids), CHUNK_SIZE)
        for start in self.track(starts, len(starts), "layer"):
            first = max(start, 0)
            self.write((x, y + first, z), ids[first : start + CHUNK_SIZE].transpose(2, 0, 1), count, number_of)

    def scatter(self, cells: Integers, ids: NDArray[Any], count: int, number_of: NumberOf) -> None:
        """Write (N, 3) cells, each with an index into a palette of `count` entries."""
        if self.area:
            inside = ((cells >= self.area[0]) & (cells <= self.area[1])).all(axis=1)
            cells = cells[inside]
            ids = ids[inside]
        numbers = _numbers(ids, count, number_of)[ids]
        cells = cells[numbers != 0]
        numbers = numbers[numbers != 0]
        if not len(cells):
            return
        self._placed(cells.min(axis=0), cells.max(axis=0))
        self.storage.edit(lambda edit: edit.chunks.scatter(cells + self._shift, numbers, self._check_size))

    def stream(self) -> None:
        """If the file's world was streamed, make this one so."""
        if self.loaded is None:
            return
        if (self._shift[::2] % CHUNK_SIZE).any():
            raise ValueError(
                f"offset must be multiples of 16 along X and Z for a streamed world, not {tuple(self.offset)}"
            )
        land = NOTHING_LOADED.changed(checked_columns(self.loaded + self._shift[::2] // CHUNK_SIZE), loaded=True)
        self.storage.edit(lambda edit: setattr(edit, "land", land))

    def read(self, origin: Integers, side: int) -> tuple[Cells, list[str]]:
        """A cube of the cells written so far, as `World.get_blocks` gives them."""
        low = origin + self._shift
        view = self.storage.view()
        return read_region(view.chunks, view.palette.types, tuple(low.tolist()), tuple((low + side - 1).tolist()))

    def chunk_origins(self) -> list[CellTuple]:
        """The lowest cell of each chunk written so far, in the file's coordinates."""
        return [tuple((np.multiply(key, CHUNK_SIZE) - self._shift).tolist()) for key in self.world.chunks()]

    def _placed(self, low: Integers, high: Integers) -> tuple[Integers, Integers]:
        low, high = low + self._shift, high + self._shift
        if low.min() < -MAX_COORDINATE or high.max() >= MAX_COORDINATE:
            raise BadFile(f"its blocks would lie from {low.tolist()} to {high.tolist()}, beyond ±{MAX_COORDINATE:,.0f}")
        return low, high

    def _check_size(self, more: int) -> None:
        check_limit(len(self.storage.view().chunks) + more, MAX_CHUNKS, "chunks", USE_AREA)


def used_indices(ids: NDArray[Any], count: int) -> list[int]:
    """The distinct indices into a palette of `count` entries. One beyond it refuses the file."""
    return used_entries(ids, count, _out_of_range)


def _out_of_range(index: int, count: int) -> BadFile:
    return BadFile(f"palette index {index} is out of range for a palette of {count:,} entries")


def _numbers(ids: NDArray[Any], count: int, number_of: NumberOf) -> Cells:
    return numbers_by_entry(used_indices(ids, count), count, number_of)
