"""Putting entities somewhere, giving them velocities, and copying their states."""

from __future__ import annotations

from functools import partial
from typing import TypeVar

import numpy as np

from voxelcollide._support.checks import Integers
from voxelcollide._support.journal import Step
from voxelcollide.kernels.core.fields import EFFECT, STATE, STATUS
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.entities.crowd import put_rows
from voxelcollide.kernels.entities.families import carry_from
from voxelcollide.kernels.entities.fields import (
    ANY_SORT,
    ASLEEP,
    ATTACHED,
    BY_RULE,
    DRIVEN,
    DYNAMIC,
    FLAGS,
    IN_PLACE,
    OWN_LOOK,
    PARENT,
    PROGRESS_FLAGS,
    PROJECTILE,
    PUT,
    SOLID,
    STEERED,
    TICKED,
    WATCHING,
    Crowd,
)
from voxelcollide.kernels.runtime import Table, inline, quick_kernel
from voxelcollide.world._character.clock import AT_REST, Clock
from voxelcollide.world._character.roster import check_unattached, moved_child, note_move
from voxelcollide.world._entities.columns import NO_BITS, Columns, bits_of, layout_in, read_rows, write_row
from voxelcollide.world._entities.events import ending_trails
from voxelcollide.world._entities.ids import flags_among
from voxelcollide.world._entities.solids import solid_among, syncing
from voxelcollide.world._entities.table import EntityTable, look_of
from voxelcollide.world._entities.validation import SORTS

Value = TypeVar("Value")

_FORGOTTEN, _COPIED = bits_of(STATUS, STATE), bits_of(STATUS, STATE, EFFECT)


@inline
def set_positions(table: EntityTable, crowd: Crowd, rows: Table[int], positions: Table[Vec3]) -> None:
    """A solid entity that is not dynamic travels there, like a lift. Any other is just put there."""
    flags = check_free(crowd, rows, "ids")
    if flags & (SOLID | TICKED):
        _set_positions_by_journal(table, bytes(rows), bytes(positions))
    else:
        look = look_of(table) if flags & PROJECTILE else 0
        put_rows(crowd, rows, positions)
        for row in rows.part(0, len(rows) if flags & PROJECTILE else 0):
            if crowd.flags[row] & PROJECTILE:
                crowd.tracks[row].look = look
        carry_along(table, crowd, rows, flags)
        note_move(table)


def _set_positions_by_journal(table: EntityTable, packed_rows: bytes, positions: bytes) -> None:
    columns, rows = table.columns, np.frombuffer(packed_rows, np.int64)
    solid = solid_among(columns, rows)
    table.change(
        partial(put_rows, columns.crowd(), Table(int, rows), Table(Vec3, positions)),
        *ending_trails(table, rows),
        *_teleporting(columns, solid[columns.flags[solid] & DYNAMIC != 0]),
        *syncing(table, solid),
        partial(look_around, table, rows[columns.flags[rows] & PROJECTILE != 0]),
        *carrying(columns, rows),
    )


@inline
def check_free(crowd: Crowd, rows: Table[int], name: str) -> int:
    """Refuse to move a child. Returns their flags together."""
    flags = flags_among(crowd, rows)
    for row in rows.part(0, len(rows) if flags & ATTACHED else 0):
        check_unattached(crowd, row, name)
    return flags


@inline
def carry_along(table: EntityTable, crowd: Crowd, rows: Table[int], flags: int) -> None:
    """Place the children of some rows that have changed. `flags` are those of all the rows together."""
    if flags & PARENT:
        carry_from(crowd, rows)
        note_move(table)


def carrying(columns: Columns, rows: Integers) -> list[Step]:
    """The last step of a change to some rows, which places them and their descendants."""
    related = rows.compress(columns.flags[rows] & (ATTACHED | PARENT))
    return [lambda: carry_from(columns.crowd(), Table(int, related))] if len(related) else []


@inline
def set_velocity(crowd: Crowd, row: int, velocity: Vec3) -> None:
    crowd.velocities[row] = velocity
    crowd.flags[row] &= ~(ASLEEP | IN_PLACE)


@inline
def teleport(table: EntityTable, crowd: Crowd, rows: Table[int], positions: Table[Vec3], speeds: Table[Vec3]) -> None:
    flags = check_free(crowd, rows, "ids")
    if flags & (SOLID | TICKED | DRIVEN):
        _teleport_by_journal(table, bytes(rows), bytes(positions), bytes(speeds))
    else:
        look = look_of(table) if flags & WATCHING else 0
        _start_afresh(table.columns, rows, positions, speeds)
        _take_look(crowd, rows, look)
        carry_along(table, crowd, rows, flags)
        note_move(table)


def _teleport_by_journal(table: EntityTable, packed_rows: bytes, positions: bytes, velocities: bytes) -> None:
    rows = np.frombuffer(packed_rows, np.int64)
    apply = partial(_start_afresh, table.columns, Table(int, rows), Table(Vec3, positions), Table(Vec3, velocities))
    _arrive(table, rows, [apply], partial(look_around, table, rows), {})


@quick_kernel
def _start_afresh(columns: Columns, rows: Table[int], positions: Table[Vec3], velocities: Table[Vec3]) -> None:
    crowd, layout = columns.record, layout_in(columns)
    zeros, masks = Table(int, NO_BITS), Table(int, _FORGOTTEN)
    for index in range(len(rows)):
        row = rows[index]
        write_row(layout, row, zeros, masks)
        crowd.positions[row], crowd.velocities[row] = positions[index], velocities[index]
        _mark_put(crowd, row)


@inline
def forget(columns: Columns, row: int) -> None:
    """Start a row afresh, but leave its position and its velocity for the caller to set."""
    write_row(layout_in(columns), row, Table(int, NO_BITS), Table(int, _FORGOTTEN))
    _mark_put(columns.record, row)


@quick_kernel
def _take_states(columns: Columns, rows: Table[int], states: Table[int]) -> None:
    crowd, layout, masks = columns.record, layout_in(columns), Table(int, _COPIED)
    for index in range(len(rows)):
        write_row(layout, rows[index], states.part(index * len(masks), len(masks)), masks)
        _mark_put(crowd, rows[index])


@inline
def _mark_put(crowd: Crowd, row: int) -> None:
    crowd.flags[row] = crowd.flags[row] & ~(ASLEEP | PROGRESS_FLAGS) | PUT


def copy_states(table: EntityTable, sources: Integers, targets: Integers) -> None:
    """All sources are read before any target is written."""
    columns = table.columns
    if len(children := targets[columns.flags[targets] & ATTACHED != 0]):
        raise moved_child(columns.ids[children[0]], columns.links["parent"][children[0]], "targets")
    differs = (columns.flags[sources] ^ columns.flags[targets]) & (ANY_SORT | BY_RULE) != 0
    if differs.any():
        source, target = (_described(columns, row) for row in (sources[differs][0], targets[differs][0]))
        raise ValueError(f"{target}, cannot take the state of {source}: copy within one sort and rule, or use teleport")
    states = Table(int, read_rows(columns, Table(int, np.ascontiguousarray(sources))))
    clocks = {entity: drive.clock for entity, drive in table.drives_with(DRIVEN).items()}
    apply, is_driven = partial(_take_states, columns, Table(int, targets), states), columns.flags[targets] & DRIVEN != 0
    own_clocks = _copied(columns, clocks, sources[is_driven], targets[is_driven])
    is_steered = columns.flags[sources] & columns.flags[targets] & STEERED != 0  # so its yaw is state
    turn = partial(columns.yaws.__setitem__, targets[is_steered], columns.yaws[sources[is_steered]])
    _arrive(table, targets, [apply, turn], sharing_looks(table, sources, targets), own_clocks)


def _described(columns: Columns, row: int) -> str:
    rules = [f" with `{name}`" for name, (mask, _) in FLAGS.fields.items() if columns.flags[row] & mask & BY_RULE]
    return f"entity {columns.ids[row]}, {SORTS[columns.flags[row] & ANY_SORT]}{''.join(rules)}"


def _copied(columns: Columns, values: dict[int, Value], sources: Integers, targets: Integers) -> dict[int, Value]:
    pairs = zip(columns.ids[sources].tolist(), columns.ids[targets].tolist(), strict=True)
    return {target: values[source] for source, target in pairs if source in values}


def sharing_looks(table: EntityTable, sources: Integers, targets: Integers) -> Step:
    """The step after which each target has seen the solids as its source has now."""
    columns = table.columns
    looks, centers = columns.tracks["look"][sources], columns.tracks["center"][sources]
    has_own = looks == OWN_LOOK
    own = dict.fromkeys(columns.ids[targets[has_own]].tolist(), b"")
    own |= _copied(columns, table.memory.own, sources[has_own], targets[has_own])

    def look() -> None:
        columns.tracks["look"][targets], columns.tracks["center"][targets] = looks, centers
        table.memory.own.update(own)

    return look


def look_around(table: EntityTable, rows: Integers) -> None:
    """Let entities see the solids as they are now, so that only later moves carry them."""
    columns = table.columns
    look = table.look() if (columns.flags[rows] & WATCHING).any() else 0
    _take_look(columns.crowd(), Table(int, rows), look)


@quick_kernel
def _take_look(crowd: Crowd, rows: Table[int], look: int) -> None:
    for row in rows:
        crowd.tracks[row].look, crowd.tracks[row].center = look, crowd.positions[row]


def forget_ground(columns: Columns, rows: Integers) -> None:
    columns.walkers["support"][rows] = 0


def _arrive(table: EntityTable, rows: Integers, steps: list[Step], look: Step, clocks: dict[int, Clock]) -> None:
    """Make a change after which entities are somewhere else, and have swept nothing on the way."""
    columns = table.columns
    solid = solid_among(columns, rows)

    def set_clocks() -> None:
        for entity in columns.ids[rows[columns.flags[rows] & DRIVEN != 0]].tolist():
            table.drive_of(entity).clock = clocks.get(entity, AT_REST)

    table.change(
        *steps,
        set_clocks,
        *ending_trails(table, rows),
        *_teleporting(columns, solid),
        *syncing(table, solid),
        look,
        *carrying(columns, rows),
    )


def _teleporting(columns: Columns, solid: Integers) -> list[Step]:
    counts = columns.physics["teleports"]
    return [partial(counts.__setitem__, solid, counts[solid] + 1)] if len(solid) else []
