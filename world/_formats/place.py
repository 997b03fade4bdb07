"""Placing a loaded world into another."""

from __future__ import annotations

import numpy as np

from voxelcollide.kernels.scene.records import AIR
from voxelcollide.world._storage.chunks import Cell, Cells
from voxelcollide.world._storage.solids import Solid
from voxelcollide.world._world import World


def place(source: World, target: World, file: str) -> None:
    """Move the blocks and solids of `source`, which is used up, into `target`. A refusal changes nothing."""
    with target._gate:
        numbers = _plan_numbers(source, target, file)
        merged = _merge_chunks(source, target, numbers)
        for block, number in zip(source._palette.types, numbers.tolist(), strict=True):
            if number == len(target._palette.types):
                (target._palette.define if block.name in source._palette.custom else target._palette.add)(block)
        for key, cells in merged.items():
            target._chunks.put(key, cells)
        taken = target._solids.last_id
        target._solids.last_id += source._solids.last_id
        for solid in source.solids:
            target._solids.add(Solid(taken + solid.id, solid._shape, solid.position, solid.color))


def _plan_numbers(source: World, target: World, file: str) -> Cells:
    """The number that each block type of the source has, or will get, in the target."""
    palette, numbers, added = target._palette, [], 0
    for block in source._palette.types:
        number = palette._numbers.get(block.name)
        if number is None:
            number, added = len(palette.types) + added, added + 1
        elif palette.types[number] != block:
            raise ValueError(f"{file} and the world that it is loaded into define block {block.name!r} differently")
        numbers.append(number)
    palette._check_room(added)
    return np.array(numbers, np.uint16)


def _merge_chunks(source: World, target: World, numbers: Cells) -> dict[Cell, Cells]:
    renumbered: dict[int, Cells] = {}  # by array, so that chunks which shared their cells still do
    merged = {}
    for key, cells in source._chunks.cells.items():
        if id(cells) not in renumbered:
            renumbered[id(cells)] = numbers.take(cells)
            renumbered[id(cells)].flags.writeable = False
        new, old = renumbered[id(cells)], target._chunks.cells.get(key)
        merged[key] = new if old is None else np.where(new == AIR, old, new)
    return merged
