"""Who moves a walker: its keys, a way that it follows, or its view."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from voxelcollide._support.checks import Integers
from voxelcollide._support.journal import Step
from voxelcollide.kernels.character.fields import Keys
from voxelcollide.kernels.entities.fields import ARRIVED, DRIVEN, FOLLOWING, NONE
from voxelcollide.world._character.input import Input, keys_of
from voxelcollide.world._entities.choices import choices
from voxelcollide.world._entities.columns import PLACES, Columns, words
from voxelcollide.world._entities.table import EntityTable

_KEYS = {name: PLACES[f"input.{name}"] for name in Keys._fields}


def set_inputs(table: EntityTable, rows: Integers, whole: Input | Iterable[Input] | None, some: dict[str, Any]) -> None:
    """`some` holds single keys by name, which come after the `whole` input. None leaves a key as it is."""
    columns = table.columns
    steps: list[Step] = [partial(set_followed, columns, rows, NONE)] if (columns.flags[rows] & FOLLOWING).any() else []
    if whole is not None:
        inputs = choices(whole, Input, "input", len(rows))
        keys = np.zeros(len(inputs.values), columns.keys.dtype)
        keys[:] = [keys_of(each) for each in inputs.values]
        steps.append(partial(words(columns.keys).__setitem__, rows, words(keys)[inputs.numbers]))
    for name, value in some.items():
        if value is not None:
            steps.append(partial(_KEYS[name].write, columns.arrays, rows, _KEYS[name].checked(value, len(rows), name)))
    table.change_keeping_caches(*steps, partial(take_back, table, rows))


def set_followed(columns: Columns, rows: Integers, guide: int) -> None:
    """Have walkers follow a guide, or NONE. One that stops following lets go of its keys, and keeps its yaw."""
    if guide == NONE and len(stopped := rows[columns.flags[rows] & FOLLOWING != 0]):
        keys = np.zeros(len(stopped), columns.keys.dtype)
        keys["yaw"] = columns.keys["yaw"][stopped]
        columns.keys[stopped] = keys
    columns.flags[rows[columns.followed[rows] != guide]] &= ~ARRIVED
    columns.followed[rows] = guide
    PLACES["following"].write(columns.arrays, rows, guide != NONE)


def take_back(table: EntityTable, rows: Integers) -> None:
    """Have `step` tick these walkers again, if their views were driving them."""
    columns = table.columns
    for row in rows[columns.flags[rows] & DRIVEN != 0]:
        table.clocks.pop(int(columns.ids[row]), None)
        columns.walkers["carried"][row] = columns.walkers["carry_ticks"][row] = 0
        columns.flags[row] &= ~DRIVEN
