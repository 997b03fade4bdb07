"""Filling a region. As with the game's command, fences, panes, walls and rails are joined to what is around."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from voxelcollide._support.checks import Flags
from voxelcollide.kernels.scene.records import AIR, CHUNK_SIZE
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.joining import SIDES, STEPS, UP, has_arms
from voxelcollide.world._blocks.states import state_or_name
from voxelcollide.world._storage.cells import SHAPE, Cells, CellTuple, windows
from voxelcollide.world._storage.palette import Palette
from voxelcollide.world._storage.storage import Edit
from voxelcollide.world._variants.fitting import fitted
from voxelcollide.world._variants.track import along, laid
from voxelcollide.world._variants.variant import Variant, variants_of

_SELF_AND_STEPS = ((0, 0, 0), *STEPS[: UP + 1])  # what is below a block never changes its arms or its post
_EMPTY = np.zeros(SHAPE, np.uint16)
_Spans: TypeAlias = tuple[tuple[int, int], ...]


def fill(edit: Edit, palette: Palette, low: CellTuple, high: CellTuple, block: str | BlockType) -> None:
    """A name that gives an arm, or the shape of a rail, is meant exactly."""
    filled, name = palette.find(block), block if isinstance(block, str) else block.name
    if filled.rail and not _gives(name, "shape"):
        _lay_track(edit, palette, low, high, filled)
        return
    edit.chunks.fill(low, high, edit.palette.number_of(block))
    if has_arms(filled.name) and not _gives(name, *SIDES):
        _Joiner(edit, palette, low, high).join()


def _gives(name: str, *keys: str) -> bool:
    return not state_or_name(name.lower()).properties.keys().isdisjoint(keys)


def _lay_track(edit: Edit, palette: Palette, low: CellTuple, high: CellTuple, block: BlockType) -> None:
    """Rails run along the longer side of the region. The ends of a single line join the track that is there."""
    find, chunks = variants_of(palette), edit.chunks

    def block_at(cell: CellTuple) -> Variant:
        key, inside, _ = next(windows(cell, cell))
        cells = chunks.cells_of(key)
        return find(edit.palette.type_of(AIR if cells is None else cells[inside].item()).name)

    width, height, depth = (last - first for first, last in zip(low, high, strict=True))
    rail = find(block.name)
    if width != depth:
        rail = along(rail, SIDES.index("east" if width > depth else "south"))
    chunks.fill(low, high, edit.palette.number_of(rail.type))
    for end in (low, high) if height == min(width, depth) == 0 else ():
        for cell, state in laid(end, block_at(end), block_at).items():
            key, inside, _ = next(windows(cell, cell))
            cells = chunks.copy_of(key)
            cells[inside] = edit.palette.number_of(state.type)
            chunks.put(key, cells)


class _Joiner:
    """It fits each arm that is in a region, or that points into it from a block beside it."""

    def __init__(self, edit: Edit, palette: Palette, low: CellTuple, high: CellTuple) -> None:
        self._edit, self._find, self._low, self._high = edit, variants_of(palette), low, high
        self._numbers: dict[tuple[int, ...], int] = {}

    def join(self) -> None:
        """As in the fill itself, chunks that are alike, and have alike around them, are worked out once."""
        chunks = self._edit.chunks
        (x0, y0, z0), (x1, y1, z1) = self._low, self._high
        made: dict[Any, Cells] = {}
        joined = {}
        for key, _, _ in windows((x0 - 1, y0 - 1, z0 - 1), (x1 + 1, y1, z1 + 1)):
            if chunks.exists(key):
                around = [chunks.cells_of((key[0] + x, key[1] + y, key[2] + z)) for x, y, z in _SELF_AND_STEPS]
                spans = self._spans_in(key)
                recipe = *map(id, around), spans
                if recipe not in made:
                    made[recipe] = self._joined(_with_neighbors(around), spans)
                joined[key] = made[recipe]
        for key, cells in joined.items():
            chunks.put(key, cells)

    def _spans_in(self, key: CellTuple) -> _Spans:
        """Where the region starts and ends along each axis of a chunk, as far as the cells next to it."""
        return tuple(
            (max(low - CHUNK_SIZE * each, -1), min(high + 1 - CHUNK_SIZE * each, CHUNK_SIZE + 1))
            for each, low, high in zip(key, self._low, self._high, strict=True)
        )

    def _joined(self, layers: list[Cells], spans: _Spans) -> Cells:
        is_filled, *faces_filled = (_is_within(spans, step) for step in _SELF_AND_STEPS)
        looks = [is_filled | each for each in faces_filled]
        chosen = (layers[0] != AIR) & np.any(looks, axis=0)
        rows = np.stack([each[chosen] for each in (*layers, *looks)], axis=1)
        cells = layers[0].copy()
        cells[chosen] = [self._fitted(row) for row in map(tuple, rows.tolist())]
        return cells

    def _fitted(self, row: tuple[int, ...]) -> int:
        """From the numbers of a block and of its neighbours, and whether to look at each of those."""
        if row not in self._numbers:
            palette, count = self._edit.palette, len(_SELF_AND_STEPS)
            self._numbers[row] = row[0]
            if has_arms(palette.type_of(row[0]).name):
                block, *around = (self._find(palette.type_of(number).name) for number in row[:count])
                sides = tuple(np.flatnonzero(row[count:]).tolist())
                self._numbers[row] = palette.number_of(fitted(block, around.__getitem__, sides).type)
        return self._numbers[row]


def _is_within(spans: _Spans, step: CellTuple) -> Flags:
    """For each cell of a chunk, whether a step from it ends within the spans."""
    mask = np.zeros(SHAPE, np.bool_)
    cuts = [slice(max(start - each, 0), max(end - each, 0)) for (start, end), each in zip(spans, step, strict=True)]
    mask[tuple(cuts)] = True
    return mask


def _with_neighbors(chunks: list[Cells | None]) -> list[Cells]:
    """From a chunk and those around it: its cells, and for each step the cells that lie one such step from them."""
    own, *others = (_EMPTY if cells is None else cells for cells in chunks)
    layers = [own]
    for step, other in zip(_SELF_AND_STEPS[1:], others, strict=True):
        axis = int(np.argmax(np.abs(step)))
        pair = np.concatenate([own, other][:: step[axis]], axis)
        layers.append(pair.take(np.arange(CHUNK_SIZE) + (1 if step[axis] > 0 else CHUNK_SIZE - 1), axis))
    return layers
