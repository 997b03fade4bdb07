"""What a search gives: a path or a flow field. Both steer by a guide."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats
from voxelcollide._support.forks import cached_property
from voxelcollide.kernels.navigation.guide import NO_LEG, Guide, Waypoint, index_legs, measure_distances, steer_one
from voxelcollide.kernels.runtime import Int32, Table, dtype_of, native
from voxelcollide.world._character.character import Character, memory_in
from voxelcollide.world._character.input import Input, input_of
from voxelcollide.world._storage.storage import scene_of


def new_guide(waypoints: NDArray[Any], preferred: int, spacing: float, width: float) -> Guide:
    side_bits = max((2 * len(waypoints)).bit_length() // 2, 4)
    guide = Guide().assign(
        waypoints=Table(Waypoint, waypoints), preferred=preferred, spacing=spacing, width=width, side_bits=side_bits
    )
    room, needed = -1, 2 * len(waypoints)
    while needed > room:
        room = needed
        guide.assign(
            buckets=Table(Int32, np.full(1 << 2 * side_bits, NO_LEG, np.int32)),
            next_entries=Table(Int32, np.empty(room, np.int32)),
            entry_legs=Table(Int32, np.empty(room, np.int32)),
        )
        needed = index_legs(guide)
    return guide


def point_rows(values: ArrayLike, name: str) -> Floats:
    """One point or many, as an (N, 3) array."""
    array = checks.numbers(values, name)
    return checks.points(array[None] if array.shape == (3,) else array, name)


def waypoints_of(guide: Guide) -> NDArray[Any]:
    """A view that owns nothing: it is valid while the guide is alive."""
    return np.frombuffer(guide.waypoints.memory, dtype_of(Waypoint))


class _Way:
    _guide: Guide

    def __init__(self, guide: Guide) -> None:
        self._guide = guide

    @native
    def steer(self, character: Character) -> Input:
        """The keys for a character's next tick. They depend on nothing but its present state."""
        memory, guide = memory_in(character, "character"), self._guide
        storage = memory.storage
        with storage.lock:
            memory.draft = memory.walker
            keys = steer_one(
                guide, scene_of(storage), memory.tuning, memory.layers, memory.draft, memory.position, memory.velocity
            )
        return input_of(keys)


class Path(_Way):
    """A way from a start to a goal, from `Navigator.find_path`. It never changes, so many walkers can share it."""

    def __init__(self, guide: Guide, points: Floats, complete: bool, check: Callable[[], bool]) -> None:
        super().__init__(guide)
        self._points, self._complete, self._check = points, complete, check

    @property
    def points(self) -> Floats:
        """Where the feet are at its start, at each turn, jump and landing, and at its end: a read-only (N, 3) array."""
        return self._points

    @cached_property
    def length(self) -> float:
        """Along its points, in blocks."""
        return float(np.linalg.norm(np.diff(self._points, axis=0), axis=1).sum())

    @property
    def complete(self) -> bool:
        """Whether it ends at the goal. Only a search with `partial=True` gives one that does not."""
        return self._complete

    @property
    def is_valid(self) -> bool:
        """Whether all of it can be travelled in the world as it is now."""
        return self._check()

    def __repr__(self) -> str:
        kind = "Path" if self._complete else "partial Path"
        return f"<{kind} of {self.length:.1f} blocks to {tuple(self._points[-1].tolist())}>"


class FlowField(_Way):
    """The way to the nearest goal from everywhere around, from `Navigator.flow_field`. It never changes."""

    @property
    def points(self) -> Floats:
        """An (N, 3) array of the goals, and of every place from which there is a way, the nearest first."""
        return np.array(waypoints_of(self._guide)["position"])

    def distances(self, positions: ArrayLike) -> Floats:
        """For one position or each of (N, 3), the length of the way, times its costs; infinity where there is none."""
        points = point_rows(positions, "positions")
        distances = np.empty(len(points))
        measure_distances(self._guide, Table(Vec3, points), Table(float, distances))
        return distances.reshape(np.shape(positions)[:-1]) if len(points) == 1 else distances


def guide_of(way: Path | FlowField, name: str) -> Guide:
    if not isinstance(way, _Way):
        raise TypeError(f"{name} must be a Path, a FlowField or None, not {way!r}")
    return way._guide
