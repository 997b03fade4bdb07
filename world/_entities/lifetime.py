"""Creating one entity like an earlier one, and destroying entities."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide.kernels.core.vector import ZERO
from voxelcollide.kernels.entities.fields import (
    ALIVE,
    ATTACHED,
    NEW,
    PARENT,
    SOLID,
    TICKED,
    WATCHING,
    Crowd,
)
from voxelcollide.kernels.runtime import Table, inline, native, quick_kernel
from voxelcollide.world._character.roster import note_move
from voxelcollide.world._entities import configuring, families
from voxelcollide.world._entities.columns import ALL_BITS, FLAGS_WORD, layout_in, read_rows, write_row
from voxelcollide.world._entities.components import COMPONENTS
from voxelcollide.world._entities.events import ending_trails
from voxelcollide.world._entities.ids import flags_among
from voxelcollide.world._entities.solids import solid_among, syncing
from voxelcollide.world._entities.table import EntityTable, look_of, tidy, unsettled_crowd

_MOST_TEMPLATES = 256
_OWNER = COMPONENTS["owner"].field


def create(table: EntityTable, position: VectorLike, components: Any) -> int:
    """Components are checked and worked out once. The row that they gave is then a template for the next entity."""
    given = components.copy()
    velocity, owner = components.pop("velocity", ZERO), components.pop("owner", None)
    key: Any = type(owner), not isinstance(owner, (int, np.integer)) or not owner, *components.items()
    key += (*map(type, components.values()),)  # since 1, 1.0 and True are equal, but not equally valid
    try:
        hash(key)
    except TypeError:  # a list of one value
        key = None
    if key and (entity := _create_like(table, key, position, velocity, owner)):
        return entity
    with table.lock:
        table.recover()
        (entity,) = configuring.create(table, np.array([checks.point(position, "position")]), given).tolist()
        columns = table.columns
        is_plain = (owner is None or type(owner) in (int, np.int64)) and not any(map(_is_many, components.values()))
        if key and is_plain and not columns.flags[columns.count - 1] & SOLID:
            if len(columns.templates) >= _MOST_TEMPLATES:
                columns.templates.clear()
            columns.templates[key] = read_rows(columns, Table(int, np.array([columns.count - 1], np.int64)))
    return int(entity)


def _is_many(value: object) -> bool:
    """Such a value gets no template: the key lacks the types of its items."""
    return isinstance(value, Iterable) and not isinstance(value, str)


@native
def _create_like(entities: object, key: object, position: VectorLike, velocity: Any, owner: Any) -> int:
    """0 if there is no template."""
    table, place = checks.instance(entities, EntityTable, "table"), checks.point(position, "position")
    speed = checks.motion_table(velocity, "velocity", 1)[0]
    with table.lock:
        unsettled_crowd(table)
        template = dict.get(table.columns.templates, key)
        if template is None:
            return 0
        owner_id = 0 if owner is None else checks.integer(owner, "owner", _OWNER.low, _OWNER.high)
        words, masks = Table(int, template), Table(int, ALL_BITS)
        look = look_of(table) if words[FLAGS_WORD] & WATCHING else 0
        if unsettled_crowd(table).count == len(table.crowd.ids):
            table.make_room()
        crowd = unsettled_crowd(table)
        row, entity, is_new = crowd.count, table.next_id, table.polling.has_paths
        write_row(layout_in(table.columns), row, words, masks)
        track = crowd.tracks[row]
        crowd.ids[row], crowd.flags[row] = entity, crowd.flags[row] & ~NEW | NEW * is_new
        crowd.positions[row] = track.earlier = track.latest = track.center = place
        crowd.velocities[row], crowd.physics[row].owner, track.look = speed, owner_id, look
        crowd.count += 1
        table.next_id, table.alive = entity + 1, table.alive + 1
        note_move(table)
    return entity


@inline
def destroy(table: EntityTable, crowd: Crowd, rows: Table[int]) -> None:
    if flags_among(crowd, rows) & (SOLID | TICKED | ATTACHED | PARENT):
        _destroy_by_journal(table, bytes(rows))
    else:
        _clear(table, crowd, rows)
        note_move(table)
    tidy(table)


@quick_kernel
def _clear(table: EntityTable, crowd: Crowd, rows: Table[int]) -> None:
    for row in rows:
        table.alive -= crowd.flags[row] & ALIVE != 0
        crowd.flags[row] = 0


def _destroy_by_journal(table: EntityTable, packed_rows: bytes) -> None:
    columns, rows = table.columns, np.frombuffer(packed_rows, np.int64)
    flags = np.bitwise_or.reduce(columns.flags[rows])
    if flags & TICKED:
        table.settle()
    change = table.change_components if flags & PARENT else table.change
    change(
        *families.leaving(table, rows) if flags & (ATTACHED | PARENT) else (),
        *ending_trails(table, rows),
        partial(_clear, table, columns.crowd(), Table(int, rows)),
        *syncing(table, solid_among(columns, rows)),
    )
