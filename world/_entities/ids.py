"""An argument that is one id or many."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, Integers
from voxelcollide.kernels.entities.crowd import find_rows
from voxelcollide.kernels.entities.fields import DYNAMIC, NONE, STEERED, Crowd
from voxelcollide.kernels.runtime import Table, check, helper, inline, scratch
from voxelcollide.world._character.roster import check_walker, no_entity
from voxelcollide.world._queries.batches import new_vectors

Id: TypeAlias = int | np.integer[Any]
Ids: TypeAlias = Id | Iterable[Id]


def id_array(ids: Any, name: str) -> Integers:
    """One id or many, as a contiguous array."""
    array = checks.numbers(checks.as_sequence(ids), name, kinds="iu")
    if array.ndim > 1:
        raise ValueError(f"{name} must be one id or a flat list of ids, not an array of shape {array.shape}")
    return np.ascontiguousarray(array, np.int64)


@check()
def _id_table(ids: Any, name: str, count: int) -> Table[int]:
    return Table(int, id_array(ids, name))


@inline
def _is_number(ids: object) -> bool:
    return isinstance(ids, int) or isinstance(ids, np.integer)  # noqa: SIM101 - compiled code takes one class


@inline
def id_table(ids: object, name: str) -> Table[int]:
    return _id_table(ids, name, 1 if _is_number(ids) else checks.ANY_COUNT)


@check()
def one_id(entity: Id, name: str) -> int:
    return checks.integer(entity, name, -(2**63), 2**63 - 1)


@inline
def is_one(ids: object, count: int) -> bool:
    return count == 1 and (_is_number(ids) or _has_no_axes(ids))


def _has_no_axes(ids: object) -> bool:
    return bool(getattr(ids, "ndim", 1) == 0)


@inline
def vectors_for(ids: object, count: int) -> Floats:
    """An array to fill: (N, 3), or (3,) for one id."""
    return np.empty(3) if is_one(ids, count) else new_vectors(count)


@helper
def rows_of(crowd: Crowd, wanted: Table[int], name: str) -> Table[int]:
    rows = scratch(int, len(wanted))
    missing = find_rows(crowd, wanted, rows)
    if missing != NONE:
        raise no_entity(wanted[missing], name)
    return rows


@inline
def walker_rows(crowd: Crowd, wanted: Table[int], cure: str) -> Table[int]:
    rows = rows_of(crowd, wanted, "ids")
    for row in rows:
        check_walker(crowd, row, cure)
    return rows


@inline
def steered_rows(crowd: Crowd, wanted: Table[int]) -> Table[int]:
    rows = rows_of(crowd, wanted, "ids")
    for row in rows:
        if not (crowd.flags[row] & DYNAMIC and crowd.flags[row] & STEERED):
            check_walker(crowd, row, "give it a profile, or make it dynamic, with paddles or rails")
    return rows


@inline
def flags_among(crowd: Crowd, rows: Table[int]) -> int:
    flags = 0
    for row in rows:
        flags |= crowd.flags[row]
    return flags
