"""The collisions that began and ended between two polls, and the triggers that were crossed on the way."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide._queries.broad_phase import check_pair_count
from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support.checks import Integers
from voxelcollide.kernels.entities.crossings import Bend, Stretch, find_meetings, list_paths, list_standpoints
from voxelcollide.kernels.entities.crowd import combine_flags
from voxelcollide.kernels.entities.fields import ALIVE, TRIGGER
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.world._entities.collisions import overlapping_rows
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.components import CollisionEvents
from voxelcollide.world._entities.table import NO_PAIRS, EntityTable, Polling


def poll(table: EntityTable) -> CollisionEvents:
    """A pair that met only in passing has both begun and ended."""
    columns, before = table.columns, table.polling.polled
    now = columns.ids_of(overlapping_rows(table))
    if combine_flags(columns.crowd())[0] & TRIGGER:
        stretches = _room(table, table.alive)
        now = _union(now, _meetings(columns, stretches[: list_standpoints(columns.crowd(), Table(Stretch, stretches))]))
    crossed = crossings(table)
    if len(crossed):
        crossed = crossed[np.isin(crossed, columns.ids[columns.rows_with(ALIVE)]).all(axis=1)]
    events = CollisionEvents(began=_without(_union(now, crossed), before), ended=_without(_union(before, crossed), now))
    has_news = len(events.began) + len(events.ended) > 0
    table.change_keeping_caches(polling=Polling(is_listening=True, polled=now), revision=table.revision + has_news)
    return events


def crossings(table: EntityTable) -> Integers:
    """The sorted pairs of ids, one of them a trigger's, that met in the steps since the last poll."""
    columns, polling = table.columns, table.polling
    if not polling.has_paths:
        return polling.crossed
    stretches = _room(table, table.alive + len(polling.bends) + 1)
    count = list_paths(columns.crowd(), Table(Bend, polling.bends), Table(Stretch, stretches))
    return _union(polling.crossed, _meetings(columns, stretches[:count]))


def _room(table: EntityTable, count: int) -> NDArray[Any]:
    return table.scratch.array("stretches", count, dtype_of(Stretch))


def _meetings(columns: Columns, stretches: NDArray[Any]) -> Integers:
    """The pairs in which one is a trigger, and one is active. They are in no order, and may repeat."""
    is_trigger, is_active = stretches["is_trigger"], stretches["is_active"]
    groups = (is_active, is_trigger), (is_active & is_trigger, ~is_active & ~is_trigger)
    found = [NO_PAIRS]
    for group in groups:
        few, many = sorted(map(np.flatnonzero, group), key=len)
        if len(few):
            bounds = stretches["bounds"][few]
            items, nodes = build_tree(bounds[:, 0], bounds[:, 1])
            items.memory["number"] = few[items.memory["number"]]
            pairs = find_meetings(columns.crowd(), Table(Stretch, stretches), Table(int, many), items, nodes)
            found.append(np.frombuffer(pairs, np.int64).reshape(-1, 2))
            check_pair_count(len(found[-1]))
    return np.concatenate(found)


def _keys(pairs: Integers) -> NDArray[np.complex128]:
    """A complex number orders like a pair, and holds ids up to 2^53."""
    return pairs.astype(np.float64).view(np.complex128).ravel()


def _union(ordered: Integers, others: Integers) -> Integers:
    if not len(others):
        return ordered
    return np.union1d(_keys(ordered), _keys(others)).view(np.float64).reshape(-1, 2).astype(np.int64)


def _without(own: Integers, others: Integers) -> Integers:
    keys, other_keys = _keys(own), _keys(others)
    is_absent = np.searchsorted(other_keys, keys, "left") == np.searchsorted(other_keys, keys, "right")
    return own.compress(is_absent, axis=0)
