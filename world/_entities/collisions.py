"""Which entities overlap each other."""

from __future__ import annotations

import numpy as np

from voxelcollide._queries.broad_phase import packed_pairs
from voxelcollide._support.checks import Integers
from voxelcollide.kernels.core.vector import Box
from voxelcollide.kernels.entities import pairs
from voxelcollide.kernels.entities.pairs import RowPair
from voxelcollide.kernels.geometry.convex.contact import Overlap
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.world._entities.components import EntityContacts
from voxelcollide.world._entities.table import Columns, EntityTable


def overlapping_rows(table: EntityTable) -> Integers:
    """`find_pairs` by the grid, remembered until something changes."""
    if table.pairs is None:
        table.pairs = find_pairs(table.columns, "grid")
    return table.pairs


def find_pairs(columns: Columns, method: str) -> Integers:
    crowd = columns.crowd()
    rows = Table(int, np.empty(columns.count, np.int64))
    boxes = np.empty((columns.count, 2, 3))
    candidates = packed_pairs(boxes[: pairs.list_colliders(crowd, rows, Table(Box, boxes))], method)
    kept = np.empty((len(candidates), 2), np.int64)
    return kept[: pairs.narrow(crowd, rows, Table(int, candidates), Table(RowPair, kept))]


def contacts(table: EntityTable) -> EntityContacts:
    rows = overlapping_rows(table)
    columns = table.columns
    found = np.empty(len(rows), dtype_of(Overlap))
    pairs.find_contacts(columns.crowd(), Table(RowPair, rows), Table(Overlap, found))
    return EntityContacts(
        pairs=columns.ids.take(rows), depth=found["depth"], normal=found["normal"], point=found["point"]
    )


def without(pairs: Integers, others: Integers) -> Integers:
    """The sorted pairs that are not among `others`. A complex number orders like a pair, and holds ids up to 2^53."""
    keys, other_keys = (array.astype(np.float64).view(np.complex128).ravel() for array in (pairs, others))
    is_absent = np.searchsorted(other_keys, keys, "left") == np.searchsorted(other_keys, keys, "right")
    return pairs.compress(is_absent, axis=0)
