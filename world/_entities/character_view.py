"""The memory of a `Character` that is one row of an `Entities`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from voxelcollide.kernels.entities.fields import ATTACHED, DRIVEN, OWN_LOOK, PROGRESS_FLAGS, PUT
from voxelcollide.kernels.runtime import made, quick_kernel
from voxelcollide.world._character.clock import AT_REST
from voxelcollide.world._character.memory import Memory, copy_with, data_with, with_seen
from voxelcollide.world._character.profile import Profile
from voxelcollide.world._character.roster import crowd_of, moved_child, walker_row
from voxelcollide.world._character.state import CharacterData
from voxelcollide.world._entities.columns import words
from voxelcollide.world._entities.configuring import with_profile
from voxelcollide.world._entities.events import ending_trails
from voxelcollide.world._entities.placing import carrying
from voxelcollide.world._entities.table import EntityTable, tidy
from voxelcollide.world._storage.storage import Storage


class RowMemory(Memory):
    """The table keeps everything, the clock too, so that all views of one walker are alike."""

    _table: EntityTable
    _make: Callable[..., Memory]
    _entities: object

    def read(self) -> CharacterData:
        with self._table.lock:
            return data_with(self, self.read_profile(), None)

    def read_profile(self) -> Profile:
        with self._table.lock:
            return self._profile(_row_of(self._table, self.entity))

    def copy(self) -> Memory:
        with self._table.lock:
            return copy_with(self, self.read_profile())

    def read_whole(self) -> CharacterData:
        with self._table.lock:
            seen = with_seen(self, True).seen
            return self.read()._replace(seen=seen)

    def write(self, data: CharacterData) -> None:
        table, entity = self._table, self.entity
        with table.lock:
            row, columns = _row_of(table, entity), table.columns
            has_new_profile = data.profile is not self._profile(row)
            steps = [with_profile(table, row, data.profile)] if has_new_profile else []
            is_put, is_driven = data.position != tuple(columns.positions[row].tolist()), data.clock != AT_REST
            if columns.flags[row] & ATTACHED and (is_put or data.velocity != tuple(columns.velocities[row].tolist())):
                raise moved_child(entity, columns.links["parent"][row], "character")
            steps += ending_trails(table, np.array([row])) if is_put else []

            def apply() -> None:
                columns.positions[row], columns.velocities[row] = data.position, data.velocity
                words(columns.walkers)[row] = np.frombuffer(data.walker.memory, np.int64)
                flags = (
                    columns.flags[row] & ~(PROGRESS_FLAGS * (is_put or is_driven)) | PUT * is_put | DRIVEN * is_driven
                )
                if is_driven and not columns.flags[row] & DRIVEN:
                    columns.yaws[row] = data.clock.held.yaw
                columns.flags[row] = flags
                if flags & DRIVEN:
                    table.drive_of(entity).clock = data.clock
                if data.seen is not None:
                    table.memory.own[entity] = data.seen
                    columns.tracks["look"][row] = OWN_LOOK

            change = table.change_components if has_new_profile else table.change
            change(*steps, apply, *carrying(columns, np.array([row])))
            tidy(table)

    def recipe(self) -> tuple[Callable[..., Memory], tuple[Any, ...]]:
        return self._make, (self._entities, self.entity)

    def _profile(self, row: int) -> Profile:
        columns = self._table.columns
        return columns.tunings.values[int(columns.profiles[row])]


def row_memory(table: EntityTable, entity: int, make: Callable[..., Memory], entities: object) -> RowMemory:
    """A pickle makes it again by `make(world, entities, entity)`."""
    memory = _blank_memory(table, entity)
    memory._table, memory._make, memory._entities = table, make, entities
    return memory


@quick_kernel
def _blank_memory(table: EntityTable, entity: int) -> RowMemory:
    memory = made(RowMemory)
    memory.storage, memory.roster, memory.entity = cast(Storage, table.storage), table, entity
    memory.revision, memory.drives = -1, None
    return memory


@quick_kernel
def _row_of(table: EntityTable, entity: int) -> int:
    return walker_row(crowd_of(table), entity)
