"""The loaded columns of a streamed world."""

from __future__ import annotations

from collections.abc import Set
from typing import Any, NamedTuple

import numpy as np

from voxelcollide._support import checks
from voxelcollide._support.checks import MAX_CELL, Integers
from voxelcollide.kernels.runtime import Table
from voxelcollide.kernels.scene.land import FREE, ColumnKey, changed_land, list_columns
from voxelcollide.kernels.scene.records import CHUNK_SIZE, Patch

MAX_COLUMN = MAX_CELL // CHUNK_SIZE
MAX_LOADED_COLUMNS = 1 << 22


class Land(NamedTuple):
    """A set of loaded columns. It never changes."""

    patches: Table[Patch]
    size: int  # how many columns are loaded

    def changed(self, columns: Integers, *, loaded: bool) -> Land:
        """The land with these columns loaded or unloaded: the same object, if that changes nothing."""
        patches, count = changed_land(self.patches, Table(ColumnKey, columns), loaded)
        size = self.size + (count if loaded else -count)
        _check_count(size)
        return Land(Table(Patch, patches), size) if count else self

    def columns(self) -> Integers:
        """The loaded columns, sorted."""
        found = np.empty((self.size, 2), np.int64)
        list_columns(self.patches, Table(ColumnKey, found))
        return found[np.lexsort(found.T[::-1])]


NOTHING_LOADED = Land(Table(Patch, np.array([FREE], np.int64)), 0)


def streamed(land: Land | None, what: str) -> Land:
    if land is None:
        raise ValueError(f"{what} needs a streamed world, and this one is loaded everywhere: use World(streamed=True)")
    return land


def checked_columns(values: Any) -> Integers:
    """One column or many, as an (N, 2) array."""
    array = checks.numbers(checks.as_sequence(values), "columns")
    _check_count(array.size // 2)
    is_one = array.shape == (2,) and not isinstance(values, Set)  # which has no order
    return checks.whole_rows(array[None] if is_one else array, "columns", 2, MAX_COLUMN)


def _check_count(count: int) -> None:
    if count > MAX_LOADED_COLUMNS:
        raise ValueError(f"{count:,} columns are too many: at most {MAX_LOADED_COLUMNS:,} can be loaded")
