"""Finding paths and flow fields."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide import Cell, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, VectorLike
from voxelcollide.kernels.character.liquids import WATER_PUSH
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.core.rotation import keeps_boxes_aligned
from voxelcollide.kernels.navigation.agent import Rules
from voxelcollide.kernels.navigation.doors import find_doors
from voxelcollide.kernels.navigation.ends import snap_point
from voxelcollide.kernels.navigation.fields import PAST_LIMIT, find_flow
from voxelcollide.kernels.navigation.graph import Graph
from voxelcollide.kernels.navigation.guide import NO_SEGMENT, ON_LAND, TRAVELS, Guide, Waypoint
from voxelcollide.kernels.navigation.paths import COMPLETE, NO_PATH, TOO_LARGE, PathRequest, find_route
from voxelcollide.kernels.navigation.rehearsal import rehearse
from voxelcollide.kernels.navigation.search import SEARCH_LIMIT, Ban
from voxelcollide.kernels.runtime import Table, dtype_of, size_of
from voxelcollide.kernels.scene.nearby import upright_box
from voxelcollide.kernels.scene.records import NO_SOLID, Scene
from voxelcollide.kernels.scene.ships import mask_aboard
from voxelcollide.world._building.actions import one_cell_each
from voxelcollide.world._character.profile import MINECRAFT, Profile
from voxelcollide.world._navigation.costs import Costs
from voxelcollide.world._navigation.graph import GraphCache
from voxelcollide.world._navigation.guides import FlowField, Path, new_guide, point_rows, waypoints_of
from voxelcollide.world._navigation.rules import Settings
from voxelcollide.world._storage.solid import placement_of
from voxelcollide.world._world import World, storage_of

MAX_DISTANCE = 4096
MAX_DROP = 256
MAX_GAP = 16
MAX_RADIUS = 64
_DEFAULT_DROP = 3.0
_TURNED_WIDTH = 1.75  # in times a body's own: up to √2, and some room to pass
_MOST_ATTEMPTS = 24  # searches for one path, each of which avoids what the rehearsals before it failed at


class Navigator:
    """Finds the ways that a character of one profile can really go. It follows the world's edits and moved solids.

    That of a ship's `blocks` works in the ship's coordinates, and its ways move with the ship.

    Args:
        travel: "walk"; "fly", for a character that is `flying`; or "swim", for one that stays in water.
        doors: Whether a way may lead through what `toggle_block` opens. Its `doors` then says what to open, and when.
        max_drop: The highest fall that a way may take, in blocks, up to 256. A jump's rise counts. A fall into water
            does not.
        max_gap: The widest gap that it may jump, along X or Z, up to 16. It sprints where it must, and takes no jump
            that the profile cannot make.
        costs: For some blocks, a factor on the length that is walked in or on them. `math.inf` forbids a block, and
            is the default for lava and the other blocks that hurt.
    """

    def __init__(
        self,
        world: World,
        profile: Profile = MINECRAFT,
        *,
        travel: Literal["walk", "fly", "swim"] = "walk",
        doors: bool = False,
        max_drop: float = _DEFAULT_DROP,
        max_gap: float = 0,
        costs: Mapping[str, float] | None = None,
    ) -> None:
        self._world = checks.instance(world, World, "world")
        if checks.instance(travel, str, "travel") not in TRAVELS:
            raise ValueError(f"travel must be one of {', '.join(map(repr, TRAVELS))}, not {travel!r}")
        self._profile, ship = checks.instance(profile, Profile, "profile"), storage_of(world).ship
        is_met = ship is not None and ship.layer & profile.mask
        swims_weakly = travel == "walk" and profile.mob and profile.swim_acceleration < WATER_PUSH
        settings = Settings(
            profile=profile.replace(mask=mask_aboard(profile.mask)) if is_met else profile,
            travel=TRAVELS.index(travel),
            max_drop=checks.number(max_drop, "max_drop", 0, MAX_DROP),
            max_gap=checks.number(max_gap, "max_gap", 0, MAX_GAP),
            costs=Costs(world, {} if costs is None else costs, swims_weakly=swims_weakly),
            opens_doors=checks.flag(doors, "doors"),
            is_dry=ship is not None,
        )
        if settings.travel != ON_LAND and (settings.max_gap or settings.max_drop != _DEFAULT_DROP):
            raise ValueError(f"max_drop and max_gap have no effect with travel={travel!r}: leave them out")
        self._searcher = _Searcher(world, settings)

    @property
    def world(self) -> World:
        """The world that it searches."""
        return self._world

    @property
    def profile(self) -> Profile:
        """The profile whose ways it finds."""
        return self._profile

    def snap(self, position: VectorLike) -> Vec3 | None:
        """The nearest place where the body can stay, or None if there is none within about a block, or 3 below."""
        is_found, place = self._searcher.cache.run(snap_point, checks.point(position, "position"))
        return place if is_found else None

    def find_path(
        self,
        start: VectorLike,
        goal: VectorLike,
        *,
        radius: float = 0,
        max_distance: float = 256,
        partial: bool = False,
    ) -> Path | None:
        """The shortest way between two positions of the feet, or None if none is at most `max_distance` long.

        Each snaps to the nearest place. Any place within `radius` of the goal will do. With `partial`, a goal out of
        reach gives the path to the place that is nearest to it.
        """
        request = PathRequest(
            start=checks.point(start, "start"),
            goal=checks.point(goal, "goal"),
            radius=checks.number(radius, "radius", 0, MAX_RADIUS),
            max_length=checks.number(max_distance, "max_distance", 0, MAX_DISTANCE),
            partial=checks.flag(partial, "partial"),
        )
        searcher = self._searcher
        found, guide, revision = searcher.cache.run(searcher.rehearsed_path, request)
        if found == TOO_LARGE:
            raise searcher.refusal()
        return None if guide is None else Path(guide, self._world, searcher, found == COMPLETE, revision)

    def flow_field(self, goals: ArrayLike, *, radius: float = 0, max_distance: float = 64) -> FlowField:
        """The ways to the nearest of one goal or several, from every place whose way is at most `max_distance` long.

        Any place within `radius` of a goal will do.
        """
        table, searcher = Table(Vec3, point_rows(goals, "goals")), self._searcher
        limits = (
            checks.number(radius, "radius", 0, MAX_RADIUS),
            checks.number(max_distance, "max_distance", 0, MAX_DISTANCE),
        )
        waypoints = searcher.cache.run(_flow, table, *limits)
        if waypoints is None:
            raise searcher.refusal()
        return FlowField(searcher.guide(waypoints, 0), self._world, searcher)


class _FoundPath(NamedTuple):
    status: int  # NO_PATH, PARTIAL, COMPLETE or TOO_LARGE
    guide: Guide | None
    revision: int  # of the world that was searched


class _Searcher:
    """What a navigator shares with its ways."""

    def __init__(self, world: World, settings: Settings) -> None:
        self.world, self.settings = world, settings
        self.cache = GraphCache(storage_of(world), settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Searcher, (self.world, self.settings)

    def guide(self, waypoints: NDArray[Any], preferred: int) -> Guide:
        rules, width = self.cache.rules, self.settings.profile.width
        ship = self.cache.storage.ship
        return new_guide(
            waypoints,
            preferred=preferred,
            travel=rules.travel,
            ship=NO_SOLID if ship is None else ship.id,
            spacing=rules.spacing,
            phase=rules.phase,
            width=width,
        )

    def rehearsed_path(
        self, scene: Scene, opened: Scene, tuning: Tuning, rules: Rules, graph: Graph, request: PathRequest
    ) -> _FoundPath:
        """Search until a path passes its rehearsal.

        Links that were each proved from rest may fail one after another, as the body arrives at speed. Where a
        rehearsal fails, the next search comes to that segment carefully, and the one after avoids it.
        """
        bans: list[tuple[list[float], list[float]]] = []
        fallback = _FoundPath(NO_PATH, None, scene.revision)  # the first path that its follower lost and found again
        for _ in range(_MOST_ATTEMPTS):
            found, rows, own = find_route(scene, opened, tuning, rules, graph, request, Table(Ban, np.array(bans)))
            if graph.is_paused or found == TOO_LARGE:
                return _FoundPath(found, None, scene.revision)
            if not rows or found < fallback.status:
                break
            guide = self.guide(np.frombuffer(rows, dtype_of(Waypoint)), own)
            has_arrived, failed = rehearse(scene, opened, tuning, rules, guide)
            if failed == NO_SEGMENT:
                return _FoundPath(found, guide, scene.revision)
            if has_arrived and fallback.guide is None:
                fallback = _FoundPath(found, guide, scene.revision)
            points = waypoints_of(guide)["position"][:own].tolist()
            start, end = points[min(max(failed, 1), own - 1)], points[max(failed - 1, 0)]
            careful = [(point, point) for point in (start, end) if (point, point) not in bans]
            if not careful and (start, end) in bans:
                break
            bans += careful or [(start, end)]
        return fallback

    def is_passable(self, guide: Guide) -> bool:
        result = self.cache.run(lambda scene, opened, tuning, rules, _: rehearse(scene, opened, tuning, rules, guide))
        return result.has_arrived

    def doors_ahead(self, guide: Guide, positions: Floats) -> list[Cell]:
        if not self.settings.opens_doors:
            return []
        ship = self.cache.storage.ship
        table = Table(
            Vec3, positions if ship is None else np.ascontiguousarray((positions - ship.position) @ ship.rotation)
        )
        is_turned = ship is not None and not keeps_boxes_aligned(placement_of(ship).basis)

        def find(scene: Scene, opened: Scene, tuning: Tuning, rules: Rules, _: Graph) -> bytes:
            if is_turned:  # the body is wider there, and needs both leaves of a double door
                rules = rules.copy().assign(body=upright_box(rules.body.high.x * _TURNED_WIDTH, rules.body.high.y))
            return find_doors(scene, opened, tuning, rules, guide, table)

        cells = self.cache.run(find)
        return one_cell_each(self.world, set(Table(Cell, cells))) if cells else []

    def refusal(self) -> ValueError:
        self.cache.clear()
        return ValueError(
            f"the search is past the limit of {SEARCH_LIMIT:,} places, where rough ones count more: lower max_distance"
        )


def _flow(
    scene: Scene,
    opened: Scene,
    tuning: Tuning,
    rules: Rules,
    graph: Graph,
    goals: Table[Vec3],
    radius: float,
    distance: float,
) -> NDArray[Any] | None:
    memory = np.empty((len(goals) + len(graph.nodes)) * size_of(Waypoint), np.uint8)  # most is never touched
    waypoints = Table(Waypoint, memory.view(dtype_of(Waypoint)))
    count = find_flow(scene, opened, tuning, rules, graph, goals, radius, distance, waypoints)
    if count == PAST_LIMIT or graph.is_paused:
        return None
    return np.frombuffer(memory[: count * size_of(Waypoint)].tobytes(), dtype_of(Waypoint))


def doors_ahead(navigator: Navigator, guide: Guide, positions: Floats) -> list[Cell]:
    return navigator._searcher.doors_ahead(guide, positions)


def cache_of(navigator: Navigator) -> GraphCache:
    return navigator._searcher.cache
