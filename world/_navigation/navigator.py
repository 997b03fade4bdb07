"""Finding paths and flow fields."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.navigation.graph import Graph
from voxelcollide.kernels.navigation.guide import Guide, Waypoint
from voxelcollide.kernels.navigation.routes import find_flow, find_route, is_passable
from voxelcollide.kernels.navigation.scout import Rules, Spot
from voxelcollide.kernels.runtime import Table, dtype_of, size_of
from voxelcollide.kernels.scene.records import Scene
from voxelcollide.world._character.profile import MINECRAFT, Profile
from voxelcollide.world._navigation.costs import Costs
from voxelcollide.world._navigation.graph import GraphCache
from voxelcollide.world._navigation.guides import FlowField, Path, new_guide, point_rows
from voxelcollide.world._world import World, storage_of

MAX_DISTANCE = 4096
MAX_DROP = 256
MAX_GAP = 16


class Navigator:
    """Finds the ways that a character of one profile can really go. It follows the world's edits and moved solids.

    Args:
        max_drop: The highest fall that a way may take, in blocks, up to 256.
        max_gap: The widest gap that it may jump, along X or Z, up to 16. The profile must be able to, as well.
        costs: For some blocks, a factor on the length that is walked in or on them. `math.inf` forbids a block, and
            is the default for lava and the other blocks that hurt.
    """

    def __init__(
        self,
        world: World,
        profile: Profile = MINECRAFT,
        *,
        max_drop: float = 3.0,
        max_gap: float = 0,
        costs: Mapping[str, float] | None = None,
    ) -> None:
        self._world = checks.instance(world, World, "world")
        self._profile = checks.instance(profile, Profile, "profile")
        self._settings = (
            checks.number(max_drop, "max_drop", 0, MAX_DROP),
            checks.number(max_gap, "max_gap", 0, MAX_GAP),
            Costs(world, {} if costs is None else costs),
        )
        self._cache = GraphCache(storage_of(world), profile, *self._settings)

    @property
    def world(self) -> World:
        """The world that it searches."""
        return self._world

    @property
    def profile(self) -> Profile:
        """The profile whose ways it finds."""
        return self._profile

    def find_path(
        self, start: VectorLike, goal: VectorLike, *, max_distance: float = 256, partial: bool = False
    ) -> Path | None:
        """The shortest way between two positions of the feet, or None if none is within `max_distance` of walking.

        Each snaps to the nearest place to stand. With `partial`, a goal out of reach gives the path to the place that
        is nearest to it.
        """
        ends = checks.point(start, "start"), checks.point(goal, "goal")
        options = checks.number(max_distance, "max_distance", 0, MAX_DISTANCE), checks.flag(partial, "partial")
        revision = self._cache.storage.revision()
        rows, spot_rows, is_complete = self._cache.run(find_route, *ends, *options)
        if not rows:
            return None
        waypoints, spots = np.frombuffer(rows, dtype_of(Waypoint)), np.frombuffer(spot_rows, dtype_of(Spot))
        points = waypoints["position"][: len(spots)][::-1].copy()
        points.flags.writeable = False
        return Path(
            self._guide(waypoints, len(spots)), points, is_complete, _Validity(self, waypoints, spots, revision)
        )

    def flow_field(self, goals: ArrayLike, *, max_distance: float = 64) -> FlowField:
        """The ways to the nearest of one goal or several, from every place within `max_distance` of walking."""
        table = Table(Vec3, point_rows(goals, "goals"))
        distance = checks.number(max_distance, "max_distance", 0, MAX_DISTANCE)
        return FlowField(self._guide(self._cache.run(_flow, table, distance), 0))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cache": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _cache=GraphCache(storage_of(state["_world"]), state["_profile"], *state["_settings"]))

    def _guide(self, waypoints: NDArray[Any], preferred: int) -> Guide:
        return new_guide(waypoints, preferred, self._cache.rules.spacing, self._profile.width)


def _flow(
    scene: Scene, tuning: Tuning, rules: Rules, graph: Graph, goals: Table[Vec3], distance: float
) -> NDArray[Any]:
    memory = np.empty((len(goals) + len(graph.places)) * size_of(Waypoint), np.uint8)  # most is never touched
    count = find_flow(scene, tuning, rules, graph, goals, distance, Table(Waypoint, memory.view(dtype_of(Waypoint))))
    return np.frombuffer(memory[: count * size_of(Waypoint)].tobytes(), dtype_of(Waypoint))


def cache_of(navigator: Navigator) -> GraphCache:
    return navigator._cache


class _Validity:
    """Whether a path can be travelled. The answer holds until the world is next edited."""

    def __init__(
        self, navigator: Navigator, waypoints: NDArray[Any], spots: NDArray[Any], revision: int | None
    ) -> None:
        self._navigator, self._waypoints, self._spots = navigator, waypoints, spots
        self._answer = revision, True

    def __call__(self) -> bool:
        cache = cache_of(self._navigator)
        revision = cache.storage.revision()
        if revision != self._answer[0]:
            path = Table(Waypoint, self._waypoints), Table(Spot, self._spots)
            self._answer = revision, cache.run(lambda scene, tuning, rules, _: is_passable(scene, tuning, rules, *path))
        return self._answer[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Validity, (self._navigator, self._waypoints, self._spots, None)
