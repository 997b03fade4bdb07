"""What a search gives: a path or a flow field. Both steer by a guide."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide import Cell, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats
from voxelcollide._support.forks import cached_property
from voxelcollide.kernels.character.effects import has_gear
from voxelcollide.kernels.character.fields import FLYING, MAY_FLY, Walker
from voxelcollide.kernels.navigation.following import steer_one
from voxelcollide.kernels.navigation.guide import (
    IN_AIR,
    Guide,
    Waypoint,
    index_segments,
    measure_distances,
    side_bits_for,
)
from voxelcollide.kernels.navigation.segments import IN_HAZARD
from voxelcollide.kernels.runtime import Int32, Table, dtype_of, inline, native
from voxelcollide.kernels.scene.records import NO_SOLID, SolidPose
from voxelcollide.world._character.character import Character, memory_in
from voxelcollide.world._character.input import Input, input_of
from voxelcollide.world._character.memory import with_seen
from voxelcollide.world._storage.storage import scene_of
from voxelcollide.world._world import World, storage_of


class Inspector(Protocol):
    """What a way asks of the navigator that found it, about the world as it is now."""

    def doors_ahead(self, guide: Guide, positions: Floats) -> list[Cell]: ...
    def is_passable(self, guide: Guide) -> bool: ...


def new_guide(waypoints: NDArray[Any], **fields: float) -> Guide:
    count = len(waypoints)
    side_bits = side_bits_for(count)
    guide = Guide().assign(
        waypoints=Table(Waypoint, waypoints),
        goals=Table(Int32, np.empty(count, np.int32)),
        side_bits=side_bits,
        **fields,
    )
    room, needed = -1, count // 2 + 256
    while needed > room:
        room = needed
        guide.assign(
            buckets=Table(Int32, np.empty(1 << 2 * side_bits, np.int32)),
            next_entries=Table(Int32, np.empty(count + room, np.int32)),
            entry_segments=Table(Int32, np.empty(room, np.int32)),
        )
        needed = index_segments(guide)
    return guide


def point_rows(values: ArrayLike, name: str) -> Floats:
    """One point or many, as an (N, 3) array."""
    array = checks.numbers(values, name)
    return checks.points(array[None] if array.shape == (3,) else array, name)


def waypoints_of(guide: Guide) -> NDArray[Any]:
    """A view that owns nothing: it is valid while the guide is alive."""
    return np.frombuffer(guide.waypoints.memory, dtype_of(Waypoint))


class Way:
    _guide: Guide
    _world: World

    def __init__(self, guide: Guide, world: World, inspector: Inspector) -> None:
        self._guide, self._world, self._inspector = guide, world, inspector

    @native
    def steer(self, character: Character, *, sprint: bool = False) -> Input:
        """The keys for a character's next tick. They depend on nothing but its present state.

        With `sprint`, it sprints wherever the way is straight for long enough.
        """
        memory, sprints = memory_in(character, "character"), checks.flag(sprint, "sprint")
        storage = memory.storage
        guide = own_guide(self, storage)
        seen = Table(SolidPose, with_seen(memory, guide.ship != NO_SOLID).seen)
        with storage.lock:
            memory.draft = memory.walker
            check_travel(guide, memory.draft)
            keys = steer_one(
                guide,
                scene_of(storage),
                seen,
                memory.tuning,
                memory.layers,
                memory.draft,
                memory.position,
                memory.velocity,
                sprints,
            )
        return input_of(keys)

    def doors(self, positions: ArrayLike) -> list[Cell]:
        """The shut doors, gates and trapdoors that followers at one position, or at (N, 3), must open now.

        Each is listed once, by a cell for `toggle_block`. There are none unless the navigator has `doors=True`.
        For a way among a ship's `blocks`, the positions are the world's and the cells the ship's.
        """
        return self._inspector.doors_ahead(self._guide, point_rows(positions, "positions"))


class Path(Way):
    """A way from a start to a goal, from `Navigator.find_path`. It never changes, so many walkers can share it."""

    def __init__(self, guide: Guide, world: World, inspector: Inspector, complete: bool, revision: int) -> None:
        super().__init__(guide, world, inspector)
        self._points: Floats = waypoints_of(guide)["position"][: guide.preferred][::-1].copy()
        self._points.flags.writeable = False
        self._complete = complete
        self._validity: tuple[int | None, bool] = revision, True  # it holds until the world is next edited

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_validity": (None, False)}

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
        """Whether all of it can be travelled in the world as it is now: a character is steered along it to see."""
        revision = storage_of(self._world).revision()
        if revision != self._validity[0]:
            self._validity = revision, self._inspector.is_passable(self._guide)
        return self._validity[1]

    def __repr__(self) -> str:
        kind = "Path" if self._complete else "partial Path"
        return f"<{kind} of {self.length:.1f} blocks to {tuple(self._points[-1].tolist())}>"


class FlowField(Way):
    """The way to the nearest goal from everywhere around, from `Navigator.flow_field`. It never changes."""

    @property
    def points(self) -> Floats:
        """An (N, 3) array of the goals, and of every allowed place from which there is a way, the nearest first."""
        waypoints = waypoints_of(self._guide)
        order = np.argsort(waypoints["remaining"], kind="stable")
        points: Floats = waypoints["position"][order[waypoints["setting"][order] != IN_HAZARD]]
        return points

    def distances(self, positions: ArrayLike) -> Floats:
        """For one position or each of (N, 3), the length of the way, times its costs; infinity where there is none."""
        points = point_rows(positions, "positions")
        distances = np.empty(len(points))
        measure_distances(self._guide, Table(Vec3, points), Table(float, distances))
        return distances.reshape(np.shape(positions)[:-1]) if len(points) == 1 else distances


def guide_of(way: Way) -> Guide:
    return way._guide


@inline
def own_guide(way: Way, storage: object) -> Guide:
    """That of a way which must have been found in this storage's world, or on one of its ships."""
    own = storage_of(way._world, "world")
    if own is not storage and own.host is not storage:
        raise _of_another_world()
    return way._guide


def _of_another_world() -> ValueError:
    return ValueError("the way was found in another world: ask a Navigator of this one")


@inline
def check_travel(guide: Guide, walker: Walker) -> None:
    if guide.travel == IN_AIR and walker.mode != FLYING and not has_gear(walker, MAY_FLY):
        raise _not_flying()


def _not_flying() -> ValueError:
    return ValueError('a way with travel="fly" needs a follower that flies: set flying=True')
