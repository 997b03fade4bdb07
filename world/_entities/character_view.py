"""The memory of a `Character` that is one row of an `Entities`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from voxelcollide import Vec3
from voxelcollide.kernels.character.state import Walker
from voxelcollide.kernels.entities.crowd import DRIVEN
from voxelcollide.world._character.clock import AT_REST
from voxelcollide.world._character.state import CharacterData
from voxelcollide.world._entities import configuring
from voxelcollide.world._entities.table import EntityTable, words


class RowMemory:
    """The table keeps everything, the clock too, so that all views of one walker are alike."""

    def __init__(
        self, table: EntityTable, entity: int, recipe: tuple[Callable[..., RowMemory], tuple[Any, ...]]
    ) -> None:
        """`recipe` makes it again when it is unpickled."""
        self._table, self._entity, self._recipe = table, entity, recipe
        self._last_read: tuple[int, CharacterData] | None = None  # with the table's revision at that time

    def read(self) -> CharacterData:
        table = self._table
        with table.lock:
            table.recover()
            if self._last_read is None or self._last_read[0] != table.revision:
                self._last_read = table.revision, self._copy_of_row()
            return self._last_read[1]

    def write(self, data: CharacterData, is_driven: bool = False) -> None:
        table = self._table
        with table.lock:
            table.recover()
            columns = table.columns
            row = columns.walker_row(self._entity)
            is_new_profile = data.profile is not columns.tunings.values[int(columns.profiles[row])]
            watch = columns.pasts.index_of(data.past), data.watched_from

            def apply() -> None:
                if is_new_profile:
                    configuring.assign(columns, slice(row, row + 1), {"profile": data.profile})
                columns.positions[row], columns.velocities[row] = data.position, data.velocity
                columns.watches[row] = watch
                words(columns.walkers)[row] = np.frombuffer(data.walker.memory, np.int64)
                if is_driven or data.clock != AT_REST:
                    columns.flags[row] |= DRIVEN
                    table.clocks[self._entity] = data.clock
                else:
                    table.clocks.pop(self._entity, None)

            table.change(apply)
            table.tidy()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

    def _copy_of_row(self) -> CharacterData:
        columns = self._table.columns
        row = columns.walker_row(self._entity)
        return CharacterData(
            profile=columns.tunings.values[int(columns.profiles[row])],
            position=Vec3(*columns.positions[row].tolist()),
            velocity=Vec3(*columns.velocities[row].tolist()),
            walker=Walker(words(columns.walkers)[row].tobytes()),
            clock=self._table.clocks.get(self._entity, AT_REST),
            past=columns.pasts.values[int(columns.watches["past"][row])],
            watched_from=Vec3(*columns.watches["center"][row].tolist()),
            world_mask=int(columns.physics["world_mask"][row]),
        )
