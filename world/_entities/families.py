"""Attaching entities to others and detaching them. `kernels/entities/families.py` has the method.

The descendants of what is attached or detached move with it. If they are many, that is put off until something reads
the entities, so that a long chain is built or taken apart in linear time.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from voxelcollide._support.checks import Floats, Integers
from voxelcollide._support.journal import Step
from voxelcollide.kernels.character.fields import FLYING
from voxelcollide.kernels.core.fields import MAX_ID
from voxelcollide.kernels.core.vector import ZERO, Vec3
from voxelcollide.kernels.entities.crowd import row_of
from voxelcollide.kernels.entities.dismounting import Dismount, find_children, plan_dismounts
from voxelcollide.kernels.entities.families import carry_some, find_conflict, link, place_child, unlink
from voxelcollide.kernels.entities.fields import (
    ALIVE,
    ATTACHED,
    DRIVEN,
    FOLLOWING,
    FROZEN,
    GIVEN_FROZEN,
    NONE,
    PUT,
    TICKED,
    WALKER,
)
from voxelcollide.kernels.entities.walkers import LONGEST_FRAME
from voxelcollide.kernels.runtime import Table, dtype_of, inline, quick_kernel
from voxelcollide.kernels.scene.records import NO_SOLID
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.events import ending_trails, judging_paths
from voxelcollide.world._entities.placing import forget, look_around, sharing_looks
from voxelcollide.world._entities.solids import solid_among
from voxelcollide.world._entities.steering import set_followed
from voxelcollide.world._entities.table import EntityTable, empty_world
from voxelcollide.world._entities.validation import SOLID_CHILD

_MOST_AT_ONCE = 64  # descendants
_NO_OFFSETS, _NO_ROWS = Table(Vec3), np.zeros(0, np.int64)


def attach(table: EntityTable, rows: Integers, parents: Integers, offsets: Floats | None) -> None:
    columns = table.columns
    if len(solid := solid_among(columns, rows)):
        raise ValueError(f"child: entity {columns.ids[solid[0]]} is solid, and {SOLID_CHILD}")
    children, above = Table(int, rows), Table(int, parents)
    conflict = find_conflict(columns.crowd(), children, above, Table(int, np.empty_like(rows)))
    if conflict != NONE:
        child, parent = columns.ids[rows[conflict]], columns.ids[parents[conflict]]
        if rows[conflict] in rows[:conflict]:
            raise ValueError(f"child names entity {child} twice, but it can have only one parent")
        raise ValueError(
            f"attaching entity {child} to entity {parent} would make a cycle: it would be its own ancestor"
        )
    given = _NO_OFFSETS if offsets is None else Table(Vec3, offsets + 0.0)
    table.change_components(*_breaking_off(table, rows), partial(_attach, table, children, above, given))


@quick_kernel
def _attach(table: EntityTable, rows: Table[int], parents: Table[int], offsets: Table[Vec3]) -> None:
    crowd = table.columns.record
    for row in rows:
        if not crowd.flags[row] & ATTACHED:
            _start_anew(table.columns, row)
        unlink(crowd, row)
    for index in range(len(rows)):
        row = rows[index]
        link(crowd, row, parents[index])
        own = crowd.links[row]
        own.is_seated, own.offset = len(offsets) == 0, offsets[index] if len(offsets) > 0 else ZERO
        crowd.flags[row] |= FROZEN | PUT
        if crowd.flags[row] & FOLLOWING:
            set_followed(crowd, row, NONE, False)
    for row in rows:
        place_child(crowd, crowd, row)
        _carry_or_put_off(table, row, _MOST_AT_ONCE)


@inline
def _start_anew(columns: Columns, row: int) -> None:
    """As after a teleport, but what flies goes on flying."""
    walker = columns.record.walkers[row]
    mode = walker.mode & FLYING if columns.record.flags[row] & WALKER else 0
    forget(columns, row)
    walker.mode = mode


@inline
def _carry_or_put_off(table: EntityTable, row: int, most: int) -> None:
    crowd = table.columns.record
    if not (table.is_unsettled or carry_some(crowd, crowd, row, most)):
        table.is_unsettled = True


def detach(table: EntityTable, rows: Integers) -> None:
    columns = table.columns
    if len(free := rows[columns.flags[rows] & ATTACHED == 0]):
        raise ValueError(f"child: entity {columns.ids[free[0]]} has no parent, so there is nothing to detach")
    table.change_components(*_releasing(table, rows, _NO_ROWS))


def children_of(columns: Columns, rows: Integers) -> Integers:
    """The rows of the children of some ascending rows, unless they are among those."""
    return np.frombuffer(find_children(columns.crowd(), Table(int, rows)), np.int64)


def leaving(table: EntityTable, rows: Integers) -> list[Step]:
    """The steps that take entities out of their families, before they are destroyed."""
    columns, doomed = table.columns, np.unique(rows)
    orphans = children_of(columns, doomed)
    gone = np.sort(columns.physics["solid"][solid_among(columns, doomed)])
    steps = _releasing(table, orphans, gone) if len(orphans) else []
    return [*steps, partial(_unlink_all, columns, Table(int, doomed))]


@quick_kernel
def _unlink_all(columns: Columns, rows: Table[int]) -> None:
    for row in rows:
        if columns.record.flags[row] & ALIVE:
            unlink(columns.record, row)


def _releasing(table: EntityTable, rows: Integers, gone: Integers) -> list[Step]:
    columns, storage = table.columns, table.storage or empty_world()
    is_deep = not _place_below_roots(columns, Table(int, rows))
    if is_deep:
        table.prepare()
    with storage.lock:
        scene, past = storage.scene(), table.memory.past()
        plans = Table(Dismount, plan_dismounts(scene, columns.crowd(), past, Table(int, rows), Table(int, gone)))
    # What is put off here would have to be caught up on, for all entities, by the next such call.
    release = partial(_release, table, plans, MAX_ID if is_deep and len(rows) == 1 else _MOST_AT_ONCE)
    watchers = np.frombuffer(plans.memory, dtype_of(Dismount))["watcher"]
    looks = partial(look_around, table, rows), sharing_looks(table, watchers[watchers != NONE], rows[watchers != NONE])
    return [*_breaking_off(table, rows), release, *looks]


@quick_kernel
def _place_below_roots(columns: Columns, rows: Table[int]) -> bool:
    """Place these children, in case that was put off. Returns False if some parent is no root, so that it cannot."""
    crowd = columns.record
    for row in rows:
        if crowd.flags[row_of(crowd, crowd.links[row].parent)] & ATTACHED:
            return False
        place_child(crowd, crowd, row)
    return True


@quick_kernel
def _release(table: EntityTable, plans: Table[Dismount], most: int) -> None:
    crowd = table.columns.record
    for row, position, velocity, deck, deck_velocity, _ in plans:
        unlink(crowd, row)
        _start_anew(table.columns, row)
        crowd.links[row].offset, crowd.links[row].is_seated = ZERO, False
        crowd.positions[row], crowd.velocities[row] = position, velocity
        crowd.walkers[row].deck, crowd.walkers[row].deck_velocity = deck, deck_velocity
        if deck != NO_SOLID and crowd.flags[row] & DRIVEN:  # steps have carried it, so its tick must not drift it too
            crowd.walkers[row].carry_ticks = int(LONGEST_FRAME / crowd.tick_length)
        if not crowd.flags[row] & GIVEN_FROZEN:
            crowd.flags[row] &= ~FROZEN
    for plan in plans:
        _carry_or_put_off(table, plan.row, most)


def _breaking_off(table: EntityTable, rows: Integers) -> list[Step]:
    """What they have crossed so far is judged by the families that they were in. Views are drawn anew."""
    steps = judging_paths(table, table.columns.ids[rows]) if table.polling.has_paths else []
    if table.drives and (table.columns.flags[rows] & TICKED).any():
        table.prepare()
        steps += ending_trails(table, rows)
    for entity in table.drives.keys() & table.columns.ids[rows].tolist() if table.drives else ():
        drive = table.drives[entity]
        steps.append(partial(setattr, drive, "clock", drive.clock._replace(lag=0.0, earlier=ZERO, travel=ZERO)))
    return steps
