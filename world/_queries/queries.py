"""The half of `World` that asks and changes nothing: moves, overlaps, sweeps, rays and free places."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide import AABB, Vec3
from voxelcollide._shapes.convex import box_of
from voxelcollide._support import checks
from voxelcollide._support.checks import Flags, Floats, VectorLike
from voxelcollide._support.threads import in_parts
from voxelcollide.kernels.core.tolerances import MAX_MOTION
from voxelcollide.kernels.core.vector import greatest
from voxelcollide.kernels.movement import depenetration, mover
from voxelcollide.kernels.movement.move import MoveResult, move_all, move_one
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene import queries
from voxelcollide.kernels.scene.nearby import upright_box
from voxelcollide.kernels.scene.records import Scene
from voxelcollide.world._queries.body import Body, body_record, check_swept_size
from voxelcollide.world._queries.results import (
    Hit,
    Hits,
    Legend,
    Move,
    Moves,
    narrowed,
    read_hit,
    read_hits,
    read_moves,
)
from voxelcollide.world._storage.chunks import Chunks
from voxelcollide.world._storage.gate import Gate
from voxelcollide.world._storage.palette import Palette
from voxelcollide.world._storage.solids import Solids

MAX_FREE_DISTANCE = 32.0
_FEW_SOLIDS = 64
_NO_HITS = np.zeros(0, dtype_of(queries.HitRow))


class WorldQueries:
    """The base of `World`. Any number of threads may query at once; an edit waits for them."""

    def __init__(self) -> None:
        self._scene = Scene()
        self._gate = Gate()
        self._palette = Palette(self._scene)
        self._chunks = Chunks(self._scene, self._palette)
        self._solids = Solids(self._scene)
        self._whole_legend: Legend | None = self._palette.types, {}  # while solids are few, results share one

    def move(self, body: Body, position: VectorLike, motion: VectorLike, *, edge_guard: bool = False) -> Move:
        """Move a body as far as the world allows: sliding along walls, stepping up ledges and following slopes.

        With `edge_guard` it will not walk off a drop deeper than its step height, like a sneaking player.
        """
        with self._gate.lock:
            if self._solids.stale:
                self._refresh()
            result, contacts = move_one(self._scene, body_record(body), position, motion, edge_guard)
            return Move(self._whole_legend or self._legend(contacts, mover.ContactRow), result, contacts)

    def move_many(
        self, body: Body, positions: ArrayLike, motions: ArrayLike, *, edge_guard: bool = False, threads: int = 1
    ) -> Moves:
        """`move` for (N, 3) positions, with one motion or N. The bodies do not collide with each other."""
        packed, guarded = body_record(body), checks.flag(edge_guard, "edge_guard")
        starts = checks.rows(positions, "positions")
        wishes, results = checks.rows(motions, "motions", len(starts)), np.empty(len(starts), dtype_of(MoveResult))

        def work(scene: Scene, rows: slice) -> None:
            vectors = Table(Vec3, starts[rows]), Table(Vec3, wishes[rows])
            if not move_all(scene, packed, *vectors, guarded, Table(MoveResult, results[rows])):
                checks.points(starts, "positions")
                checks.motions(wishes, "motions", len(starts))

        self._run_batch(work, len(starts), threads)
        return read_moves(results)

    def overlaps(self, aabb: AABB) -> bool:
        """Whether the box really overlaps a block or a solid. Touching does not count."""
        with self._gate.lock:
            self._refresh()
            return queries.overlap_one(self._scene, box_of(aabb, "aabb"))

    def overlaps_many(self, mins: ArrayLike, maxs: ArrayLike, *, threads: int = 1) -> Flags:
        """`overlaps` for boxes given by (N, 3) corners."""
        lows, highs = checks.boxes(mins, maxs)
        flags = np.zeros(len(lows), np.int64)
        self._run_batch(
            lambda scene, r: queries.overlap_all(
                scene, Table(Vec3, lows[r]), Table(Vec3, highs[r]), Table(bool, flags[r])
            ),
            len(lows),
            threads,
        )
        return flags.astype(np.bool_)

    def sweep(self, aabb: AABB, motion: VectorLike) -> Hit | None:
        """The first thing that a box meets on a straight path. It may move along or away from what it touches."""
        box = box_of(aabb, "aabb")
        check_swept_size(greatest(box.high - box.low), "aabb")
        with self._gate.lock:
            self._refresh()
            return read_hit(
                self._whole_legend or (self._palette.types, self._solids.by_id.copy()),
                queries.sweep_one(self._scene, box, motion),
            )

    def sweep_many(self, mins: ArrayLike, maxs: ArrayLike, motions: ArrayLike, *, threads: int = 1) -> Hits:
        """`sweep` for boxes given by (N, 3) corners, with one motion or N."""
        lows, highs = checks.boxes(mins, maxs)
        paths, hits = checks.motions(motions, "motions", len(lows)), np.empty(len(lows), dtype_of(queries.HitRow))
        check_swept_size((highs - lows).max(initial=0), "each box")
        legend = self._run_batch(
            lambda s, r: queries.sweep_all(
                s, Table(Vec3, lows[r]), Table(Vec3, highs[r]), Table(Vec3, paths[r]), Table(queries.HitRow, hits[r])
            ),
            len(hits),
            threads,
            hits,
        )
        return read_hits(legend, hits)

    def raycast(
        self,
        origin: VectorLike,
        direction: VectorLike,
        max_distance: float,
        *,
        passable: bool = False,
        liquids: bool = False,
    ) -> Hit | None:
        """The first thing that a ray meets within `max_distance` blocks.

        With `passable`, blocks that have no collision shape, such as flowers, count as full cubes. With `liquids`,
        water and lava do.
        """
        with self._gate.lock:
            if self._solids.stale:
                self._refresh()
            hit = queries.raycast_one(self._scene, origin, direction, max_distance, passable, liquids)
            return read_hit(self._whole_legend or (self._palette.types, self._solids.by_id.copy()), hit)

    def raycast_many(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike,
        *,
        passable: bool = False,
        liquids: bool = False,
        threads: int = 1,
    ) -> Hits:
        """`raycast` for (N, 3) origins and directions. One origin, direction or distance may stand for all."""
        (starts, headings), picks = _rays(origins, directions, max_distance), _picks(passable, liquids)
        reach = np.ascontiguousarray(
            checks.column(max_distance, "max_distance", len(starts), 0, MAX_MOTION), np.float64
        )
        hits = np.empty(len(starts), dtype_of(queries.HitRow))

        def work(scene: Scene, rows: slice) -> None:
            rays = Table(Vec3, starts[rows]), Table(Vec3, headings[rows]), Table(float, reach[rows])
            if not queries.raycast_all(scene, *rays, *picks, Table(queries.HitRow, hits[rows])):
                _explain_rays(starts, headings)

        return read_hits(self._run_batch(work, len(hits), threads, hits), hits)

    def free_position(self, body: Body, position: VectorLike, *, max_distance: float = 16.0) -> Vec3 | None:
        """The nearest place where the body overlaps nothing, or None if there is none within `max_distance` (up to 32).

        Of places that are equally near, it takes the highest. The body may not be supported there.
        """
        box = upright_box(checks.instance(body, Body, "body").width / 2, body.height)
        start = checks.point(position, "position")
        reach = checks.number(max_distance, "max_distance", 0, MAX_FREE_DISTANCE)
        status, place = self._run(queries.free_place, start, box, reach)
        if status == depenetration.GAVE_UP:
            raise ValueError(f"the surroundings of {tuple(start)} are too intricate to search; lower max_distance")
        return place if status == depenetration.FOUND else None

    def _legend(self, rows: Any, row_type: Any = queries.HitRow) -> Legend:
        """Take it before letting edits in again, or a solid that was hit may be gone."""
        return self._whole_legend or narrowed((self._palette.types, self._solids.by_id), rows, row_type)

    def _refresh(self) -> None:
        if self._solids.stale:
            self._solids.refresh()
            by_id = self._solids.by_id
            self._whole_legend = (self._palette.types, by_id.copy()) if len(by_id) <= _FEW_SOLIDS else None

    def _run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        with self._gate.lock:
            self._refresh()
            return kernel(self._scene, *arguments)

    def _run_batch(
        self, work: Callable[[Scene, slice], object], count: int, threads: int, hits: NDArray[Any] = _NO_HITS
    ) -> Legend:
        """Returns the legend of the `hits` that `work` writes."""
        with self._gate.shared(self._refresh):
            in_parts(lambda rows: work(self._scene, rows), count, threads)
            return self._legend(hits)


def _picks(passable: bool, liquids: bool) -> tuple[bool, bool]:
    if passable is liquids is False:
        return False, False
    return checks.flag(passable, "passable"), checks.flag(liquids, "liquids")


def _rays(origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike) -> tuple[Floats, Floats]:
    given = checks.numbers(origins, "origins"), checks.numbers(directions, "directions")
    count = next((len(array) for array in given if array.ndim and array.shape != (3,)), np.size(max_distance))
    return checks.rows(given[0], "origins", count), checks.rows(given[1], "directions", count)


def _explain_rays(origins: Floats, directions: Floats) -> None:
    checks.points(origins, "origins")
    is_zero = ~checks.points(directions, "directions", limit=np.inf).any(axis=1)
    raise ValueError(f"directions[{is_zero.argmax()}] must not be zero")
