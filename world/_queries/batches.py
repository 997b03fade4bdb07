"""The batch queries of a world: checking their arrays, and running their kernels over threads.

A small batch takes its turn as a single call does, since taking a view of the world would cost more than its work.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Flags, Floats
from voxelcollide._support.threads import in_parts
from voxelcollide.kernels.core.tolerances import MAX_MOTION
from voxelcollide.kernels.core.vector import length
from voxelcollide.kernels.movement.move import MoveDetails, move_all
from voxelcollide.kernels.runtime import Table, dtype_of, helper, inline, made
from voxelcollide.kernels.scene.filters import of_query
from voxelcollide.kernels.scene.queries import HitRow, overlap_all, sweep_all
from voxelcollide.kernels.scene.ray_packets import raycast_all
from voxelcollide.world._queries.body import Body, body_record, check_swept_size
from voxelcollide.world._queries.results import Hits, Moves
from voxelcollide.world._storage.solid import Solid
from voxelcollide.world._storage.storage import Storage, scene_of

Excluded: TypeAlias = Solid | Iterable[Solid] | None

# A batch keeps the GIL if it has at most SMALL_BATCH rows, whose moves or rays add up to at most _SMALL_LENGTH.
SMALL_BATCH, _SMALL_LENGTH = 64, 4096.0
_DETAILS, _HIT_ROW = dtype_of(MoveDetails), dtype_of(HitRow)


class _ArraySize(NamedTuple):
    rows: int
    columns: int


@inline
def new_vectors(count: int) -> Floats:
    return np.empty(_ArraySize(count, 3))


@helper
def move_few(
    storage: Storage, excluded: Table[int], body: Body, starts: Table[Vec3], motions: ArrayLike, edge_guard: bool
) -> Moves | None:
    """None, to leave them to `move_many`, if they are long or a value is invalid."""
    record, wishes = body_record(body), checks.row_table(motions, "motions", len(starts))
    total = 0.0
    for wish in wishes:
        total += length(wish)
    if total > _SMALL_LENGTH:
        return None
    ends, details = new_vectors(len(starts)), np.empty(len(starts), _DETAILS)
    with storage.lock:
        places, rows = Table(Vec3, ends), Table(MoveDetails, details)
        if not move_all(scene_of(storage), record, excluded, starts, wishes, edge_guard, places, rows):
            return None
    return made(Moves, ends, details)


@helper
def raycast_few(
    storage: Storage,
    mask: int,
    excluded: Table[int],
    starts: Table[Vec3],
    headings: Table[Vec3],
    reach: Table[float],
    passable: bool,
    liquids: bool,
) -> Hits | None:
    """None, to leave them to `raycast_many`, if they are long or a value is invalid."""
    total = 0.0
    for distance in reach:
        total += distance
    if total > _SMALL_LENGTH:
        return None
    hits = np.empty(len(starts), _HIT_ROW)
    with storage.lock:
        scene, rows = scene_of(storage), Table(HitRow, hits)
        if not raycast_all(scene, of_query(mask), excluded, starts, headings, reach, passable, liquids, rows):
            return None
        lookup = storage.lookup
    return made(Hits, lookup, hits, None)


def move_many(
    storage: Storage,
    exclude: Excluded,
    body: Body,
    positions: ArrayLike,
    motions: ArrayLike,
    edge_guard: bool,
    threads: int,
) -> Moves:
    view, excluded, record = storage.view(), storage.ids_of(exclude), body_record(body)
    guarded = checks.flag(edge_guard, "edge_guard")
    starts = checks.rows(positions, "positions")
    wishes = checks.rows(motions, "motions", len(starts))
    ends, details = np.empty_like(starts), np.empty(len(starts), _DETAILS)

    def work(rows: slice) -> None:
        if not move_all(
            view.scene,
            record,
            excluded,
            _vectors(starts, rows),
            _vectors(wishes, rows),
            guarded,
            _vectors(ends, rows),
            Table(MoveDetails, details[rows]),
        ):
            checks.points(starts, "positions")  # the kernel validates as it goes; these find the row to blame
            checks.motions(wishes, "motions", len(starts))

    in_parts(work, len(starts), threads)
    return made(Moves, ends, details)


def overlaps_many(
    storage: Storage, mask: int, exclude: Excluded, mins: ArrayLike, maxs: ArrayLike, threads: int
) -> Flags:
    view, excluded = storage.view(), storage.ids_of(exclude)
    lows, highs = checks.boxes(mins, maxs)
    flags = np.zeros(len(lows), np.int64)

    def work(rows: slice) -> None:
        overlap_all(view.scene, mask, excluded, _vectors(lows, rows), _vectors(highs, rows), Table(bool, flags[rows]))

    in_parts(work, len(lows), threads)
    return flags.astype(np.bool_)


def sweep_many(
    storage: Storage, mask: int, exclude: Excluded, mins: ArrayLike, maxs: ArrayLike, motions: ArrayLike, threads: int
) -> Hits:
    view, excluded = storage.view(), storage.ids_of(exclude)
    lows, highs = checks.boxes(mins, maxs)
    paths = checks.motions(motions, "motions", len(lows))
    check_swept_size((highs - lows).max(initial=0), "each box")
    hits = np.empty(len(lows), _HIT_ROW)

    def work(rows: slice) -> None:
        sweep_all(
            view.scene,
            mask,
            excluded,
            _vectors(lows, rows),
            _vectors(highs, rows),
            _vectors(paths, rows),
            Table(HitRow, hits[rows]),
        )

    in_parts(work, len(hits), threads)
    return made(Hits, view.lookup, hits, None)


def raycast_many(
    storage: Storage,
    mask: int,
    exclude: Excluded,
    origins: ArrayLike,
    directions: ArrayLike,
    max_distance: ArrayLike,
    passable: bool,
    liquids: bool,
    threads: int,
) -> Hits:
    view, excluded = storage.view(), storage.ids_of(exclude)
    starts, headings, reach = checked_rays(origins, directions, max_distance)
    layers = of_query(checks.layers(mask, "mask"))
    picks = checks.flag(passable, "passable"), checks.flag(liquids, "liquids")
    hits = np.empty(len(starts), _HIT_ROW)

    def work(rows: slice) -> None:
        rays = _vectors(starts, rows), _vectors(headings, rows), Table(float, reach[rows])
        if not raycast_all(view.scene, layers, excluded, *rays, *picks, Table(HitRow, hits[rows])):
            explain_rays(starts, headings)

    in_parts(work, len(hits), threads)
    return made(Hits, view.lookup, hits, None)


def _vectors(array: Floats, rows: slice) -> Table[Vec3]:
    return Table(Vec3, array[rows])


def ray_count(origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike) -> int:
    """One origin or direction stands for all."""
    for given, name in (origins, "origins"), (directions, "directions"):
        shape = (given if type(given) is np.ndarray else checks.numbers(given, name)).shape
        if shape not in ((), (3,)):
            return int(shape[0])
    return np.size(max_distance)


def checked_rays(origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Arrays of one length. The values of the first two are left to `explain_rays`."""
    given = checks.numbers(origins, "origins"), checks.numbers(directions, "directions")
    count = ray_count(*given, max_distance)
    return (
        checks.rows(given[0], "origins", count),
        checks.rows(given[1], "directions", count),
        checked_distances(max_distance, count),
    )


def checked_distances(max_distance: ArrayLike, count: int) -> Floats:
    return np.ascontiguousarray(checks.column(max_distance, "max_distance", count, 0, MAX_MOTION), np.float64)


def explain_rays(origins: Floats, directions: Floats) -> None:
    checks.points(origins, "origins")
    is_zero = ~checks.points(directions, "directions", limit=np.inf).any(axis=1)
    if is_zero.any():
        raise ValueError(f"directions[{is_zero.argmax()}] must not be zero")
