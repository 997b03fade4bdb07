"""The search for a spawn: let the body settle on one candidate after another, and keep the best place."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from voxelcollide import AABB, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.world._queries.body import Body
from voxelcollide.world._spawn.candidates import SurfacePoint, candidates, nearest_first
from voxelcollide.world._spawn.rooftops import ground_around
from voxelcollide.world._spawn.storeys import Storeys
from voxelcollide.world._spawn.surfaces import collides_with
from voxelcollide.world._world import World, storage_of

_ENOUGH_TRIES = 600  # after this many, the best place so far will do
_TEST_WALK = 2.0  # a good place lets the body walk this far each way
_SKY = 64
_STANDING = 0.01  # feet this near the ground are meant to be on it
_DEFAULT_BODY = Body()


class _Score(NamedTuple):
    """How good a place is. Scores compare field by field, so the most important comes first."""

    is_dry: bool
    is_floor: bool  # no roof, upper storey or inside of a closed mesh
    open_directions: int  # of four directions, those in which the body can walk without a steep climb or drop
    is_outside: bool  # no triangle overhead is seen from behind, as from within a crate that has no bottom
    has_sky: bool

    def capped(self) -> _Score:
        """Cap the room to walk, so that a roomy attic does not beat a corridor on the ground floor."""
        return self._replace(open_directions=min(self.open_directions, 2))


class _Choice(NamedTuple):
    spot: Vec3 | None
    score: _Score


_PERFECT, _GOOD_ENOUGH = _Score(True, True, 4, True, True), _Score(True, True, 3, False, False)
_NOWHERE = _Choice(None, _Score(False, False, -1, False, False))


def find_spawn(world: World, body: Body = _DEFAULT_BODY, *, near: VectorLike | None = None) -> Vec3 | None:
    """A place where the body fits and stands, or None if none is found. The world is not changed.

    If the body stands at `near`, that is the place. Otherwise it prefers dry ground, with room to walk, under open
    sky, close to `near` or else to the middle of the world. A floor beats the roofs and storeys over it, unless they
    are nearer to the height of `near`.
    """
    checks.instance(body, Body, "body")
    hint = None if near is None else checks.point(near, "near")
    with storage_of(world).lock:
        bounds = world.bounds
        if bounds is None:
            return None
        search = _SpawnSearch(world, body, bounds)
        if hint is None:
            return search.around(bounds.center, keep_height=False)
        return search.at(hint) or search.around(hint, keep_height=True)


class _SpawnSearch:
    def __init__(self, world: World, body: Body, bounds: AABB) -> None:
        self._world = world
        self._body = body
        self._bounds = bounds
        self._storeys = Storeys(world, body)

    def at(self, hint: Vec3) -> Vec3 | None:
        """The place that the hint means, if any. A saved spawn is a cell, which may hold a carpet or lack a floor."""
        spot = self._settle(hint) or self._settle(hint + (0, self._body.step_height, 0))
        if spot is None and self._is_in_range(hint) and not self._has_sky(hint):
            spot = self._settle(hint, fall=_SKY)
        return spot if spot and (abs(spot.y - hint.y) < _STANDING or self._is_dry(spot)) else None

    def around(self, middle: Vec3, *, keep_height: bool) -> Vec3 | None:
        def points(outdoors: bool) -> Iterator[SurfacePoint]:
            return candidates(self._world, self._body, middle, outdoors=outdoors, keep_height=keep_height)

        # Search outdoors first. If the best place there is poor, also search rooms, caves and downward triangles.
        best = self._best_of(points(outdoors=True), outdoors=True)
        if not keep_height:
            best = self._off_the_roof(best, middle)
        if best.score < _GOOD_ENOUGH or not best.score.has_sky:
            best = best._replace(score=best.score.capped())
            best = max(self._best_of(points(outdoors=False)), best, key=lambda choice: choice.score)
        if best.spot is None:
            best = self._best_of(map(self._nudged, itertools.islice(points(outdoors=False), _ENOUGH_TRIES)))
        return best.spot

    def _off_the_roof(self, best: _Choice, middle: Vec3) -> _Choice:
        """Go from on or under a roof to open ground around it, if only a lane, which may be a lower roof."""
        while best.spot:
            points = ground_around(self._world, self._body, best.spot, self._bounds, has_sky=best.score.has_sky)
            if not len(points):
                break
            lower = self._best_of(nearest_first(points, middle, None), outdoors=True)
            if lower.score < _GOOD_ENOUGH.capped() or not lower.score.has_sky:
                break
            best = lower
        return best

    def _best_of(self, points: Iterator[SurfacePoint], *, outdoors: bool = False) -> _Choice:
        best = _NOWHERE
        for tries, (point, ground) in enumerate(points):
            if spot := self._settle(point):
                # Once rooms are searched the sky earns nothing, or a ledge would beat the floor that it overlooks.
                has_sky = not outdoors or self._has_sky(spot)
                score = _Score(self._is_dry(spot), True, self._open_directions(spot), True, has_sky)
                if not outdoors and ground is not None and abs(spot.y - ground) >= self._body.height:
                    score = score.capped()
                # The other tests are slow and can only lower the score, so they run only for a place that leads.
                if score > best.score:
                    is_inside, is_behind = self._storeys.enclosure(spot)
                    score = score._replace(is_floor=not is_inside, is_outside=not is_behind)
                if score > best.score and self._storeys.is_upstairs(spot, ground):
                    score = score._replace(is_floor=False)
                if score > best.score:
                    best = _Choice(spot, score)
            if best.spot is not None and (best.score == _PERFECT or tries >= _ENOUGH_TRIES):
                break
        return best

    def _nudged(self, candidate: SurfacePoint) -> SurfacePoint:
        """Moved to the nearest place where the body fits, if there is one close by."""
        point, ground = candidate
        with contextlib.suppress(ValueError):  # too intricate to search
            point = self._world.free_position(self._body, point, max_distance=min(self._body.width + 0.5, 32)) or point
        return SurfacePoint(point, ground)

    def _is_in_range(self, point: Vec3) -> bool:
        return max(map(abs, point)) <= MAX_COORDINATE - 4 * (self._body.width + _TEST_WALK)

    def _settle(self, point: Vec3, fall: float = 1) -> Vec3 | None:
        """Where the body comes to rest from a point on or over a surface."""
        if not self._is_in_range(point):
            return None
        landing = self._world.move(self._body, point, (0, -fall - self._body.width, 0))
        if landing.embedded or not landing.on_ground:
            return None
        rest = self._world.move(self._body, landing.position, (0, -0.1, 0))
        return landing.position if rest.on_ground and math.hypot(*rest.motion) < 1e-6 else None

    def _is_dry(self, spot: Vec3) -> bool:
        block = self._world.block_type(self._world.get_block(map(math.floor, spot)))
        return not (collides_with(self._body, block) and (block.liquid or block.drag))

    def _has_sky(self, spot: Vec3) -> bool:
        return not self._world.move(self._body, spot, (0, _SKY, 0)).hit_ceiling

    def _open_directions(self, spot: Vec3) -> int:
        walks = [(_TEST_WALK, -0.1, 0), (-_TEST_WALK, -0.1, 0), (0, -0.1, _TEST_WALK), (0, -0.1, -_TEST_WALK)]
        moves = [self._world.move(self._body, spot, walk) for walk in walks]
        return sum(move.on_ground and not move.hit_wall and abs(move.motion.y) < _TEST_WALK / 4 for move in moves)
