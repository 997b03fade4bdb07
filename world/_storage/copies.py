"""Filling an empty world from another: with its blocks, for a ship, or with all that it holds, for a pickle."""

from __future__ import annotations

from typing import Any, NamedTuple

from voxelcollide import Vec3
from voxelcollide._support.checks import Integers
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._storage.cells import ChunkMap
from voxelcollide.world._storage.land import NOTHING_LOADED
from voxelcollide.world._storage.solid import Solid
from voxelcollide.world._storage.storage import Edit, Storage, View


class _PickledWorld(NamedTuple):
    types: list[tuple[BlockType, bool]]  # each with whether it is custom
    chunks: ChunkMap
    solids: list[Solid]  # but not those of entities, which their `Entities` brings
    last_solid_id: int
    spawn: Vec3 | None
    loaded_columns: Integers | None  # of a streamed world


def copy_blocks(source: View, target: Storage) -> None:
    """The view must be `lasting`, since the two worlds then share their arrays."""
    target.edit(lambda edit: _put_blocks(edit, _types_of(source), source.chunks, source.spawn))


def pickled(storage: Storage) -> tuple[Any, ...]:
    """A plain tuple, so that a pickle does not depend on the name of a private class."""
    view = storage.view(lasting=True)
    world = _PickledWorld(
        types=_types_of(view),
        chunks=dict(view.chunks),
        solids=[solid for solid in view.solids.by_id.values() if solid.entity is None],
        last_solid_id=view.last_solid_id,
        spawn=view.spawn,
        loaded_columns=None if view.land is None else view.land.columns(),
    )
    return tuple(world)


def unpickle(target: Storage, contents: tuple[Any, ...]) -> None:
    world = _PickledWorld(*contents)

    def fill(edit: Edit) -> None:
        _put_blocks(edit, world.types, world.chunks, world.spawn)
        for solid in world.solids:
            edit.solids.add(solid)
        edit.solids.last_id = world.last_solid_id
        if world.loaded_columns is not None:
            edit.land = NOTHING_LOADED.changed(world.loaded_columns, loaded=True)

    target.edit(fill)


def _types_of(view: View) -> list[tuple[BlockType, bool]]:
    return [(block, block.name in view.palette.custom) for block in view.palette.types]


def _put_blocks(edit: Edit, types: list[tuple[BlockType, bool]], chunks: ChunkMap, spawn: Vec3 | None) -> None:
    for block, is_custom in types:
        edit.palette.add(block, custom=is_custom)
    for key, array in chunks.items():
        edit.chunks.put(key, array)
    edit.spawn = spawn
