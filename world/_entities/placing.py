"""Putting entities somewhere, giving them velocities, and copying their states."""

from __future__ import annotations

import functools
from functools import partial
from typing import TypeVar

import numpy as np

from voxelcollide._support.checks import Flags, Floats, Integers
from voxelcollide._support.journal import Step
from voxelcollide.kernels.core.fields import EFFECT, STATE, STATUS
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.entities.crowd import put_rows
from voxelcollide.kernels.entities.fields import (
    ANY_KIND,
    ARRIVED,
    ASLEEP,
    DRIVEN,
    DYNAMIC,
    LANDED,
    OWN_LOOK,
    PUT,
    WALKER,
)
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.world._character.clock import AT_REST, Clock
from voxelcollide.world._entities.columns import PLACES, ROW_TYPES, Columns, words
from voxelcollide.world._entities.events import ending_trails
from voxelcollide.world._entities.rules import KINDS
from voxelcollide.world._entities.solids import solid_among, syncing
from voxelcollide.world._entities.table import EntityTable

Value = TypeVar("Value")


def set_positions(table: EntityTable, rows: Integers, positions: Floats) -> None:
    """A solid entity that is not dynamic travels there, like a lift. Any other is just put there."""
    columns = table.columns
    solid = solid_among(columns, rows)
    table.change(
        partial(put_rows, columns.crowd(), Table(int, rows), Table(Vec3, positions)),
        *ending_trails(table, rows),
        *_teleporting(columns, solid[columns.flags[solid] & DYNAMIC != 0]),
        *syncing(table, solid),
    )


def set_velocities(table: EntityTable, rows: Integers, velocities: Floats) -> None:
    columns = table.columns

    def apply() -> None:
        columns.velocities[rows] = velocities
        columns.flags[rows] &= ~(ASLEEP | LANDED)

    table.change_keeping_caches(apply)


def teleport(table: EntityTable, rows: Integers, positions: Floats, velocities: Floats) -> None:
    columns = table.columns

    def apply() -> None:
        for name, mask in _bits_of(STATUS, STATE).items():
            words(columns.arrays[name])[rows] &= ~mask
        columns.positions[rows], columns.velocities[rows] = positions, velocities

    _arrive(table, rows, apply, partial(look_around, table, rows), {})


def copy_states(table: EntityTable, sources: Integers, targets: Integers) -> None:
    """All sources are read before any target is written."""
    columns = table.columns
    differs = (columns.flags[sources] ^ columns.flags[targets]) & ANY_KIND != 0
    if differs.any():
        source, target = (
            f"entity {columns.ids[row]}, {KINDS[columns.flags[row] & ANY_KIND]}"
            for row in (sources[differs][0], targets[differs][0])
        )
        raise ValueError(f"{target}, cannot take the state of {source}: copy within one kind, or use teleport")
    masks = _bits_of(STATUS, STATE, EFFECT)
    states = {name: words(columns.arrays[name])[sources] & mask for name, mask in masks.items()}
    looks, centers = columns.tracks["look"][sources], columns.tracks["center"][sources]

    def copied(values: dict[int, Value], wanted: Flags) -> dict[int, Value]:
        pairs = zip(columns.ids[sources[wanted]].tolist(), columns.ids[targets[wanted]].tolist(), strict=True)
        return {target: values[source] for source, target in pairs if source in values}

    own = dict.fromkeys(columns.ids[targets[looks == OWN_LOOK]].tolist(), b"") | copied(
        table.memory.own, looks == OWN_LOOK
    )

    def apply() -> None:
        for name, state in states.items():
            column = words(columns.arrays[name])
            column[targets] = column[targets] & ~masks[name] | state

    def look() -> None:
        columns.tracks["look"][targets], columns.tracks["center"][targets] = looks, centers
        table.memory.own.update(own)

    _arrive(table, targets, apply, look, copied(table.clocks, columns.flags[targets] & DRIVEN != 0))


def look_around(table: EntityTable, rows: Integers) -> None:
    """Let entities see the solids as they are now, so that only later moves carry them."""
    columns = table.columns
    columns.tracks["look"][rows] = table.look() if (columns.flags[rows] & (WALKER | DYNAMIC)).any() else 0
    columns.tracks["center"][rows] = columns.positions[rows]


def forget_ground(columns: Columns, rows: Integers) -> None:
    columns.walkers["support"][rows] = 0


def _arrive(table: EntityTable, rows: Integers, apply: Step, look: Step, clocks: dict[int, Clock]) -> None:
    """Make a change after which entities are somewhere else, and have swept nothing on the way."""
    columns = table.columns
    solid = solid_among(columns, rows)

    def mark() -> None:
        columns.flags[rows] = columns.flags[rows] & ~(ASLEEP | ARRIVED) | PUT
        for entity in columns.ids[rows[columns.flags[rows] & DRIVEN != 0]].tolist():
            table.clocks[entity] = clocks.get(entity, AT_REST)

    table.change(apply, mark, *ending_trails(table, rows), *_teleporting(columns, solid), *syncing(table, solid), look)


def _teleporting(columns: Columns, solid: Integers) -> list[Step]:
    counts = columns.physics["teleports"]
    return [partial(counts.__setitem__, solid, counts[solid] + 1)] if len(solid) else []


@functools.cache
def _bits_of(*roles: str) -> dict[str, Integers]:
    """For each column that has fields of these roles, the words of a row in which only their bits are set."""
    arrays = {name: np.zeros(1, dtype_of(row)) for name, row in ROW_TYPES.items()}
    for place in PLACES.values():
        if place.field.role in roles:
            part = place.part_of(arrays)
            part.view(f"i{part.itemsize}")[...] |= place.mask or -1
    return {name: words(array)[0] for name, array in arrays.items() if words(array).any()}
