"""The memory of a `Character` that is one row of an `Entities`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from voxelcollide import Vec3
from voxelcollide.kernels.character.fields import Walker
from voxelcollide.kernels.entities.fields import ARRIVED, DRIVEN, IDLE, OWN_LOOK, PUT, TICKED
from voxelcollide.kernels.entities.past import recalled_poses
from voxelcollide.kernels.runtime import Table
from voxelcollide.kernels.scene.filters import Layers
from voxelcollide.kernels.scene.records import SolidPose
from voxelcollide.world._character.clock import AT_REST
from voxelcollide.world._character.profile import MAX_RATE, tuning_of
from voxelcollide.world._character.state import UNREAD, CharacterData
from voxelcollide.world._entities.columns import words
from voxelcollide.world._entities.configuring import with_profile
from voxelcollide.world._entities.events import ending_trails
from voxelcollide.world._entities.table import EntityTable

# For a view that ticks more often than its entities step.
_MOST_AHEAD = 20
_LONGEST_TRAIL = 256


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

    def read_whole(self) -> CharacterData:
        table = self._table
        with table.lock:
            data = self.read()
            columns = table.columns
            row = columns.walker_row(self._entity)
            if columns.tracks["look"][row] == OWN_LOOK:
                seen = table.memory.own.get(self._entity, b"")
            else:
                seen = recalled_poses(table.memory.shared_past(), columns.crowd(), row, tuning_of(data.profile).size)
            return data._replace(seen=Table(SolidPose, seen))

    def write(self, data: CharacterData, ends: Sequence[Vec3] | None = None) -> None:
        table, entity = self._table, self._entity
        with table.lock:
            table.recover()
            columns = table.columns
            row = columns.walker_row(entity)
            is_new_profile = data.profile is not columns.tunings.values[int(columns.profiles[row])]
            steps = [with_profile(table, row, data.profile)] if is_new_profile else []
            start = Vec3(*columns.positions[row].tolist())
            is_put = ends is None and data.position != start
            steps += ending_trails(table, np.array([row])) if is_put else []
            trail = () if is_put else _extended(table.trails.get(entity, ()), start, ends or ())
            ahead = int(columns.tracks["ticks_ahead"][row])
            ticks_ahead = min(min(ahead, _MOST_AHEAD) + len(ends), MAX_RATE) if ends else ahead
            is_driven = ends is not None or data.clock != AT_REST
            cleared = ARRIVED * (is_put or is_driven) | IDLE * bool(ends)
            marked = PUT * is_put | DRIVEN * is_driven | TICKED * bool(ends)

            def apply() -> None:
                columns.positions[row], columns.velocities[row] = data.position, data.velocity
                words(columns.walkers)[row] = np.frombuffer(data.walker.memory, np.int64)
                columns.flags[row] = columns.flags[row] & ~cleared | marked
                columns.tracks["ticks_ahead"][row] = ticks_ahead
                if data.seen is not UNREAD:
                    table.memory.own[entity] = data.seen.memory
                    columns.tracks["look"][row] = OWN_LOOK
                _keep(table.clocks, entity, data.clock if is_driven else None)
                _keep(table.trails, entity, trail or None)

            table.change(*steps, apply)
            table.tidy()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

    def _copy_of_row(self) -> CharacterData:
        columns = self._table.columns
        row = columns.walker_row(self._entity)
        layer, mask = columns.filters[row].tolist()
        return CharacterData(
            profile=columns.tunings.values[int(columns.profiles[row])],
            position=Vec3(*columns.positions[row].tolist()),
            velocity=Vec3(*columns.velocities[row].tolist()),
            walker=Walker(words(columns.walkers)[row].tobytes()),
            clock=self._table.clocks.get(self._entity, AT_REST),
            seen=UNREAD,
            layers=Layers(layer, mask, int(columns.physics["world_mask"][row])),
        )


def _extended(trail: tuple[Vec3, ...], start: Vec3, ends: Sequence[Vec3]) -> tuple[Vec3, ...]:
    return (*(trail or (start,)), *ends)[-_LONGEST_TRAIL:] if ends else trail


def _keep(values: dict[int, Any], entity: int, value: object) -> None:
    if value is None:
        values.pop(entity, None)
    else:
        values[entity] = value
