"""Which entities overlap each other, and what a shape or a ray meets among them."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import ConvexShape, Vec3
from voxelcollide._queries.broad_phase import packed_pairs
from voxelcollide._shapes.convex import record_of
from voxelcollide._support import checks
from voxelcollide._support.checks import Integers
from voxelcollide.kernels.core.tolerances import ALL_LAYERS
from voxelcollide.kernels.core.vector import Box
from voxelcollide.kernels.entities import pairs, probes
from voxelcollide.kernels.entities.crowd import NONE
from voxelcollide.kernels.entities.pairs import RowPair
from voxelcollide.kernels.geometry.convex.contact import Overlap
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.world._entities.components import EntityContacts
from voxelcollide.world._entities.table import Columns, EntityTable, id_array
from voxelcollide.world._queries.results import Hit, entity_hit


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


def overlapping(columns: Columns, shape: ConvexShape, mask: int, exclude: ArrayLike | None) -> Integers:
    found = np.empty(columns.count, np.int64)
    count = probes.find_overlapping(columns.crowd(), record_of(shape), *_filter(mask, exclude), Table(int, found))
    return found[:count].copy()


def first_hit(columns: Columns, shape: ConvexShape, motion: Vec3, mask: int, exclude: ArrayLike | None) -> Hit | None:
    entity, (fraction, normal, point) = probes.find_first(
        columns.crowd(), record_of(shape), motion, *_filter(mask, exclude)
    )
    return None if entity == NONE else entity_hit(entity, fraction * motion.length(), fraction, point, normal)


def _filter(mask: int, exclude: ArrayLike | None) -> tuple[int, Table[int]]:
    return checks.integer(mask, "mask", 0, ALL_LAYERS), Table(
        int, id_array(() if exclude is None else exclude, "exclude")
    )
