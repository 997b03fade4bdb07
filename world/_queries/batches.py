"""The batch queries of a world: checking their arrays, and running their kernels over threads."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Flags, Floats
from voxelcollide._support.threads import in_parts
from voxelcollide.kernels.core.tolerances import MAX_MOTION
from voxelcollide.kernels.movement.move import MoveDetails, move_all
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.filters import of_query
from voxelcollide.kernels.scene.queries import HitRow, overlap_all, sweep_all
from voxelcollide.kernels.scene.raycast import raycast_all
from voxelcollide.world._queries.body import Body, body_record, check_swept_size
from voxelcollide.world._queries.results import Hits, Moves, read_hits, read_moves
from voxelcollide.world._storage.storage import View


def move_many(
    view: View,
    excluded: Table[int],
    body: Body,
    positions: ArrayLike,
    motions: ArrayLike,
    edge_guard: bool,
    threads: int,
) -> Moves:
    record = body_record(body)
    guarded = checks.flag(edge_guard, "edge_guard")
    starts = checks.rows(positions, "positions")
    wishes = checks.rows(motions, "motions", len(starts))
    ends, details = np.empty_like(starts), np.empty(len(starts), dtype_of(MoveDetails))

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
    return read_moves(ends, details)


def overlaps_many(view: View, mask: int, excluded: Table[int], mins: ArrayLike, maxs: ArrayLike, threads: int) -> Flags:
    lows, highs = checks.boxes(mins, maxs)
    flags = np.zeros(len(lows), np.int64)

    def work(rows: slice) -> None:
        overlap_all(view.scene, mask, excluded, _vectors(lows, rows), _vectors(highs, rows), Table(bool, flags[rows]))

    in_parts(work, len(lows), threads)
    return flags.astype(np.bool_)


def sweep_many(
    view: View, mask: int, excluded: Table[int], mins: ArrayLike, maxs: ArrayLike, motions: ArrayLike, threads: int
) -> Hits:
    lows, highs = checks.boxes(mins, maxs)
    paths = checks.motions(motions, "motions", len(lows))
    check_swept_size((highs - lows).max(initial=0), "each box")
    hits = np.empty(len(lows), dtype_of(HitRow))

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
    return read_hits(view.lookup, hits)


def raycast_many(
    view: View,
    mask: int,
    excluded: Table[int],
    origins: ArrayLike,
    directions: ArrayLike,
    max_distance: ArrayLike,
    passable: bool,
    liquids: bool,
    threads: int,
) -> Hits:
    starts, headings, reach = checked_rays(origins, directions, max_distance)
    layers = of_query(checks.layers(mask, "mask"))
    picks = checks.flag(passable, "passable"), checks.flag(liquids, "liquids")
    hits = np.empty(len(starts), dtype_of(HitRow))

    def work(rows: slice) -> None:
        rays = _vectors(starts, rows), _vectors(headings, rows), Table(float, reach[rows])
        if not raycast_all(view.scene, layers, excluded, *rays, *picks, Table(HitRow, hits[rows])):
            explain_rays(starts, headings)

    in_parts(work, len(hits), threads)
    return read_hits(view.lookup, hits)


def _vectors(array: Floats, rows: slice) -> Table[Vec3]:
    return Table(Vec3, array[rows])


def checked_rays(origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Arrays of one length. The values of the first two are left to `explain_rays`."""
    given = checks.numbers(origins, "origins"), checks.numbers(directions, "directions")
    count = next((len(array) for array in given if array.ndim and array.shape != (3,)), np.size(max_distance))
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
