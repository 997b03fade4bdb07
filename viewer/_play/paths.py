"""The overlay of navigation: where the player could stand, and its path to the crosshair."""

from __future__ import annotations

import math
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from voxelcollide import Vec3
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._render.arrays import rgba
from voxelcollide.viewer._render.limits import clipped
from voxelcollide.viewer._render.lines import Lines, path_edges
from voxelcollide.world import Navigator

PLACES = rgba("c08cff")
COMPLETE = rgba("ffffff")
PARTIAL = rgba("ff4030")
_PLACES_WITHIN = 12.0  # blocks of walking
_MOST_PLACES = 2000
_SIGHT = 48.0
_DETOUR = 32.0  # how much longer than the straight line a path may be
_SEARCH_SECONDS = 0.2  # between two searches
_CROSS = np.array([[(-0.1, 0.02, 0), (0.1, 0.02, 0)], [(0, 0.02, -0.1), (0, 0.02, 0.1)]])


class PathOverlay:
    """A search can take many frames, so it runs in a thread, and the last result shows meanwhile."""

    def __init__(self, play: Play) -> None:
        self._play = play
        self._profile = play.player.profile
        self._navigator: Navigator | None = None
        self._searcher = ThreadPoolExecutor(1)
        self._search: Future[list[Lines]] | None = None
        self._searched_at = -math.inf
        self._lines: list[Lines] = []

    def lines(self) -> list[Lines]:
        if self._search is not None and self._search.done():
            self._lines, self._search = self._search.result(), None
        if self._search is None and self._play.seconds - self._searched_at >= _SEARCH_SECONDS:
            self._searched_at = self._play.seconds
            self._search = self._start_search()
        return self._lines

    def _start_search(self) -> Future[list[Lines]]:
        play, player = self._play, self._play.player
        if self._navigator is None or self._profile != player.profile:
            self._profile = player.profile
            self._navigator = Navigator(play.world, player.profile)
        is_supported = player.on_ground or player.in_water or player.climbing
        feet = player.position if is_supported else self._ground_below(player.position + (0, 0.1, 0))
        hit = play.world.raycast(clipped(player.eye), play.aim_from(player.eye), _SIGHT)
        goal = self._ground_below(hit.point + hit.normal * player.profile.width / 2) if hit else None
        return self._searcher.submit(_search, self._navigator, feet, goal)

    def _ground_below(self, point: Vec3) -> Vec3:
        point = clipped(point)
        hit = self._play.world.raycast(point, (0, -1, 0), _SIGHT, mask=self._profile.mask)
        return hit.point if hit else point


def _search(navigator: Navigator, feet: Vec3, goal: Vec3 | None) -> list[Lines]:
    places = navigator.flow_field(feet, max_distance=_PLACES_WITHIN).points[:_MOST_PLACES]
    lines = [Lines((places[:, None, None] + _CROSS).reshape(-1, 2, 3), PLACES, 3)]
    if goal is not None:
        reach = math.dist(feet, goal) + _DETOUR
        if path := navigator.find_path(feet, goal, max_distance=reach, partial=True):
            lines.append(Lines(path_edges(path.points), COMPLETE if path.complete else PARTIAL, 4))
    return lines
