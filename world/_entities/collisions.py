"""Which entities overlap each other."""

from __future__ import annotations

from typing import cast

import numpy as np

from voxelcollide._queries.broad_phase import Method, Scratch, entries_of, pairs_among
from voxelcollide._support.checks import Floats, Integers
from voxelcollide.kernels.core.vector import Box, Vec3
from voxelcollide.kernels.entities import pairs
from voxelcollide.kernels.entities.few import pairs_among_few
from voxelcollide.kernels.entities.fields import ALIVE, TRIGGER, WALKER
from voxelcollide.kernels.geometry.broad_phase import Grid, IndexPair
from voxelcollide.kernels.geometry.convex.contact import Overlap
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.components import EntityContacts
from voxelcollide.world._entities.table import EntityTable

FEW = 128  # rows


class Colliders:
    """The `BoxSet` of the entities that can collide and have some flags. Its pairs are of rows, and really overlap."""

    def __init__(self, columns: Columns, flags: int, unwanted: int, scratch: Scratch) -> None:
        self._crowd, self._shapes = columns.crowd(), columns.shapes.rows
        rows = scratch.array("rows", columns.count)
        count, self._are_alike = pairs.list_colliders(self._crowd, flags, unwanted, Table(int, rows))
        self._rows = rows[:count]

    def __len__(self) -> int:
        return len(self._rows)

    def boxes(self, stride: int = 1) -> Floats:
        rows = np.ascontiguousarray(self._rows[::stride])
        boxes = np.empty((len(rows), 2, 3))
        pairs.read_loose_bounds(self._crowd, Table(int, rows), Table(Box, boxes))
        return boxes

    def size_samples(self) -> Floats:
        return np.ascontiguousarray(np.frombuffer(self._shapes.memory, dtype_of(Convex))["bounds"])

    def write_entries(self, grid: Grid, part: slice) -> None:
        pairs.hash_colliders(grid, self._crowd, Table(int, self._rows[part]), self._are_alike, entries_of(grid, part))

    def narrow_phase(self, candidates: Integers) -> tuple[Integers, int]:
        kept, touching = pairs.narrow(self._crowd, Table(int, self._rows), self._are_alike, Table(int, candidates))
        return candidates[:kept], touching


def overlapping_rows(table: EntityTable) -> Integers:
    """`find_pairs` by the grid, remembered until something changes."""
    if table.pairs is None:
        table.pairs = find_pairs(table, "grid")
    return cast(Integers, table.pairs)


def find_pairs(table: EntityTable, method: Method, flags: int = ALIVE, unwanted: int = 0, threads: int = 1) -> Integers:
    """The sorted (K, 2) rows of the entities that have the flags, lack the unwanted ones, and overlap."""
    if method == "grid" and table.columns.count <= FEW:
        return np.frombuffer(pairs_among_few(table.columns.crowd(), flags, unwanted), np.int64).reshape(-1, 2)
    scratch, table.scratch = table.scratch, Scratch()  # after Ctrl-C twice, a thread may still be writing to it
    rows = pairs_among(Colliders(table.columns, flags, unwanted, scratch), method, scratch, threads)
    table.scratch = scratch
    return rows


def pushes_of(table: EntityTable, threads: int) -> Floats:
    """How the walkers push each other: a push for each row, or none at all."""
    columns = table.columns
    rows = find_pairs(table, "grid", WALKER, TRIGGER, threads) if table.pairs is None else overlapping_rows(table)
    if not len(rows):
        return np.zeros(0)
    pushes = table.scratch.zeros("pushes", 3 * columns.count, np.float64)
    pairs.sum_pushes(columns.crowd(), Table(IndexPair, rows), Table(Vec3, pushes))
    return pushes


def contacts(table: EntityTable) -> EntityContacts:
    rows = overlapping_rows(table)
    columns = table.columns
    found = np.empty(len(rows), dtype_of(Overlap))
    pairs.find_contacts(columns.crowd(), Table(IndexPair, rows), Table(Overlap, found))
    return EntityContacts(
        pairs=columns.ids_of(rows), depth=found["depth"], normal=found["normal"], point=found["point"]
    )
