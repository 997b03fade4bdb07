"""Placing a loaded world into another."""

from __future__ import annotations

from functools import partial

import numpy as np

from voxelcollide import Vec3
from voxelcollide.kernels.scene.records import AIR
from voxelcollide.world._queries.body import Body
from voxelcollide.world._spawn import find_spawn
from voxelcollide.world._storage.cells import Cells
from voxelcollide.world._storage.solid import renumbered
from voxelcollide.world._storage.storage import Edit, View
from voxelcollide.world._world import World, storage_of


def place(source: World, target: World, file: str, spawn_hint: Vec3 | None) -> None:
    """Add the blocks and solids of `source` to `target`, in one edit.

    The target keeps its spawn, unless it has none or the file buries it.
    """
    storage = storage_of(target)
    incoming = storage_of(source).view(lasting=True)

    def prepare(edit: Edit) -> None:
        palette = storage.palette()
        for block in incoming.palette.types:
            if block.name in palette.numbers and palette.find(block.name) != block:
                raise ValueError(f"{file} and the world that it is loaded into define block {block.name!r} differently")
        _add(incoming, edit)
        edit.spawn = _spawn_after(source, target, spawn_hint)

    storage.edit(prepare)


def _add(source: View, edit: Edit) -> None:
    custom = source.palette.custom
    numbers = np.array(
        [edit.palette.add(block, custom=block.name in custom) for block in source.palette.types], np.uint16
    )
    converted: dict[int, Cells] = {}  # by array, so that chunks which shared their cells still do
    for key, cells in source.chunks.items():
        if id(cells) not in converted:
            converted[id(cells)] = numbers.take(cells)
        new = converted[id(cells)]
        edit.chunks.put(key, np.where(new == AIR, edit.chunks.copy_of(key), new) if edit.chunks.exists(key) else new)
    taken = edit.solids.last_id
    for solid in source.solids.by_id.values():
        edit.solids.add(renumbered(solid, taken + solid.id))
    edit.solids.last_id = taken + source.last_solid_id


def _spawn_after(source: World, target: World, hint: Vec3 | None) -> Vec3 | None:
    old = target.spawn
    if old is not None and (_is_buried(target, old) or not _is_buried(source, old)):
        return old
    merged = World()  # what the target is about to become
    for part in target, source:
        storage_of(merged).edit(partial(_add, storage_of(part).view(lasting=True)))
    spawn = old or source.spawn
    return find_spawn(merged, near=spawn or hint) if spawn is None or _is_buried(merged, spawn) else spawn


def _is_buried(world: World, spawn: Vec3) -> bool:
    return world.move(Body(), spawn, (0, 0, 0)).embedded
