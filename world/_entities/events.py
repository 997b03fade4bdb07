"""The collisions that began and ended between two polls, and the triggers that were crossed on the way."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide._queries.broad_phase import check_pair_count
from voxelcollide._support.checks import Integers
from voxelcollide._support.journal import Step
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.entities.crossings import Bend, Stretch, find_meetings, list_paths
from voxelcollide.kernels.entities.crowd import combine_flags
from voxelcollide.kernels.entities.fields import ALIVE, TRIGGER
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.world._entities.collisions import overlapping_rows
from voxelcollide.world._entities.columns import PLACES
from voxelcollide.world._entities.components import CollisionEvents
from voxelcollide.world._entities.table import NO_BENDS, NO_PAIRS, EntityTable, Polling

_STRETCH = dtype_of(Stretch)


def poll(table: EntityTable) -> CollisionEvents:
    """A pair that met only in passing has both begun and ended."""
    columns, before = table.columns, table.polling.polled
    now = columns.ids_of(overlapping_rows(table))
    crossed, trails = crossings(table), table.trails()
    if _has_triggers(table):
        now = _union(now, _meetings(table, NO_BENDS, with_points=True))
        crossed = _union(crossed, _along_trails(table, trails))
    if len(crossed):
        crossed = crossed[np.isin(crossed, columns.ids[columns.rows_with(ALIVE)]).all(axis=1)]
    events = CollisionEvents(began=_without(_union(now, crossed), before), ended=_without(_union(before, crossed), now))
    table.change_keeping_caches(
        *[partial(setattr, table.drives[entity], "first", table.drives[entity].end - 1) for entity in trails],
        polling=Polling(is_listening=True, polled=now),
        revision=table.revision + (len(events.began) + len(events.ended) > 0),
    )
    return events


def crossings(table: EntityTable) -> Integers:
    """The sorted pairs of ids, one of them a trigger's, that met in the steps since the last poll."""
    polling = table.polling
    if not polling.has_paths:
        return polling.crossed
    return _union(polling.crossed, _meetings(table, polling.bends, is_last_step=True))


def judging_paths(table: EntityTable, ids: Integers) -> list[Step]:
    """The steps that go with a change to the shapes or filters of some entities: paths are judged as they were.

    A game that has never polled should not pay for that, so until then these entities' paths are dropped.
    """
    if not table.polling.has_paths:
        return []
    if not table.polling.is_listening:
        return [lambda: PLACES["is_new"].write(table.columns.arrays, table.columns.rows_of(ids), True)]
    settled = table.polling._replace(crossed=crossings(table), has_paths=False, bends=NO_BENDS)
    return [partial(setattr, table, "polling", settled)]


def ending_trails(table: EntityTable, rows: Integers) -> list[Step]:
    """The steps that go with putting entities somewhere: what their views' ticks have crossed still counts."""
    ended = table.drives.keys() & table.columns.ids[rows].tolist() if table.drives else set()
    steps: list[Step] = [partial(setattr, table.drives[each], "first", table.drives[each].end) for each in ended]
    if ended and _has_triggers(table):
        crossed = _along_trails(table, {entity: trail for entity, trail in table.trails().items() if entity in ended})
        steps.append(
            lambda: setattr(table, "polling", table.polling._replace(crossed=_union(table.polling.crossed, crossed)))
        )
    return steps


def bends_of(trails: dict[int, tuple[Vec3, ...]]) -> NDArray[Any]:
    """Each tick of a trail takes an equal share of the time. The last place gives way to where the walker ends."""
    bends = [
        (entity, number / max(len(trail) - 1, 1), place)
        for entity, trail in sorted(trails.items())
        for number, place in enumerate(trail[:-1] or trail)
    ]
    return np.array(bends, dtype_of(Bend))


def _has_triggers(table: EntityTable) -> bool:
    return bool(combine_flags(table.columns.crowd())[0] & TRIGGER)


def _along_trails(table: EntityTable, trails: dict[int, tuple[Vec3, ...]]) -> Integers:
    return _meetings(table, bends_of(trails)) if any(len(trail) > 1 for trail in trails.values()) else NO_PAIRS


def _meetings(
    table: EntityTable, bends: NDArray[Any], *, is_last_step: bool = False, with_points: bool = False
) -> Integers:
    """Of the paths that `list_paths` gives, the pairs with a trigger and an active one. They may repeat."""
    crowd = table.columns.crowd()
    room = table.scratch.array("stretches", table.alive + len(bends) + 1, _STRETCH)
    count = list_paths(crowd, Table(Bend, bends), is_last_step, with_points, Table(Stretch, room))
    pairs = np.frombuffer(find_meetings(crowd, Table(Stretch, room[:count])), np.int64).reshape(-1, 2)
    check_pair_count(len(pairs))
    return pairs


def _keys(pairs: Integers) -> NDArray[np.complex128]:
    """A complex number orders like a pair, and holds ids up to 2^53."""
    return pairs.astype(np.float64).view(np.complex128).ravel()


def _union(ordered: Integers, others: Integers) -> Integers:
    if not len(others):
        return ordered
    return np.union1d(_keys(ordered), _keys(others)).view(np.float64).reshape(-1, 2).astype(np.int64)


def _without(own: Integers, others: Integers) -> Integers:
    if own.tobytes() == others.tobytes():  # as in most frames
        return NO_PAIRS.copy()
    keys, other_keys = _keys(own), _keys(others)
    is_absent = np.searchsorted(other_keys, keys, "left") == np.searchsorted(other_keys, keys, "right")
    return own.compress(is_absent, axis=0)
