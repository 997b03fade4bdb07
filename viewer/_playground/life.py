"""What moves in the playground. It uses `on_tick` as any prototype would."""

from __future__ import annotations

import math

import numpy as np

from voxelcollide import AABB, Cylinder, Vec3, rotation_matrix
from voxelcollide.viewer._game import Game
from voxelcollide.viewer._playground.airship import Airship
from voxelcollide.viewer._playground.grounds import DECK, STATION, TURNTABLE, build_world
from voxelcollide.viewer._render.arrays import Array
from voxelcollide.world import Effects, Entities, Navigator, profile_of

FACING = 0.0, 8.0  # the yaw and the pitch at the start

_MOBS: dict[str, list[tuple[float, float, float]]] = {
    "pig": [(14.5, 0, -9), (17.5, 0, -8), (16.5, 0, -11), (-2.5, 0, 0), (1, 0, -7)],
    "sheep": [(9, 0, -1), (-9, 0, -0.5), (-8, 0, 9)],
    "player": [(6, DECK, 14), (0.5, 0, 3)],
}
_STROLL = 0.6  # of a mob's full speed
_MOORING, _PADDOCK = (-5.2, -0.4, -7.5), (-3, 0, -13.8)
_KENNEL = (-0.5, 0, -9)
_HEEL = 2.5  # the dog stops this near to the player
_HURRY = 10.0  # and sprints when it is farther than this
_SEARCH_TICKS = 5
_DOG_SIGHT, _DETOUR = 40.0, 20.0
_ROAM_RADIUS = 9.0  # a mob that is further from where it began heads back
_TURN_CHANCE = 0.025  # the chance in each tick that a mob picks a new heading
_PLATFORM = AABB((-1.5, -0.4, -1.5), (1.5, 0, 1.5))
_DOCKS = Vec3(-4.5, DECK, 14), Vec3(-11.5, DECK, 14)
_ROUND_TRIP_TICKS = 180
_DISC = Cylinder((0, 0, 0), (0, 0.3, 0), 3)
_BENCH = AABB((1.4, 0.3, -1), (2.2, 1, 1))
_TURN = 2.0  # degrees in a tick


class Playground:
    def __init__(self) -> None:
        self.world = build_world()
        self.entities = Entities(self.world)
        self.platform = self.world.add_box(_PLATFORM, _platform_position(0), color="#f08a3c")
        self.turntable = (
            self.world.add_shape(_DISC, TURNTABLE, color="#4fb8b0", resolution=48),
            self.world.add_box(_BENCH, TURNTABLE, color="#e2604e"),
        )
        self.airship = Airship(self.world)
        self._mobs = np.concatenate([self.entities.create_many(homes, kind=kind) for kind, homes in _MOBS.items()])
        self.dog = self.entities.create(_KENNEL, kind="wolf")
        self.cart = self.entities.create(Vec3(0.5, 0.1, 0.5) + STATION, kind="minecart")
        self.boat = self.entities.create(_MOORING, kind="boat", yaw=120)
        self.horse = self.entities.create(_PADDOCK, kind="horse", yaw=70)
        self._navigator = Navigator(self.world, profile_of("wolf"))
        self._homes = self.entities.get_positions(self._mobs)
        self._rng = np.random.default_rng(3)
        self._choose_headings(np.ones(len(self._mobs), np.bool_))

    def add_player(self) -> int:
        """A walker at the spawn, for the keys to move."""
        assert self.world.spawn is not None
        effects = Effects(double_tap_sprint=True, may_fly=True, elytra=True)
        return self.entities.create(self.world.spawn, kind="player", effects=effects)

    def tick(self, game: Game) -> None:
        self.world.move_solid(self.platform, _platform_position(game.ticks) - self.platform.position)
        for part in self.turntable:
            self.world.place_solid(part, rotation=rotation_matrix((0, 1, 0), _TURN * game.ticks))
        self.airship.tick(game)
        status = self.entities.get_status(self._mobs)
        self._choose_headings(
            self._rng.random(len(self._mobs)) < np.where(status.hit_wall, 4 * _TURN_CHANCE, _TURN_CHANCE)
        )
        self.entities.set_inputs(self._mobs, jump=status.in_water | status.hit_wall)
        self._lead_dog(game)
        for impact in game.impacts:
            if impact.hit.entity and impact.hit.entity in (*self._mobs, self.dog):
                away = impact.hit.normal * -0.5
                self.entities.set_velocities(impact.hit.entity, (away.x, 0.36, away.z))

    def _lead_dog(self, game: Game) -> None:
        dog, player = self.entities.character(self.dog), game.player
        distance = math.dist(dog.position, player.position)
        if self.airship.is_under_way and self.airship.solid in (dog.ground_solid, player.ground_solid):
            self.entities.follow(self.dog, None)  # it waits, aboard or below
        elif game.ticks % _SEARCH_TICKS == 0 and player.on_ground and distance < _DOG_SIGHT:
            reach = distance + _DETOUR
            path = self._navigator.find_path(dog.position, player.position, radius=_HEEL, max_distance=reach)
            if path is not None:
                self.entities.follow(self.dog, path, sprint=distance > _HURRY)

    def _choose_headings(self, is_turning: Array) -> None:
        if is_turning.any():
            mobs = self._mobs[is_turning]
            x, _, z = (self._homes[is_turning] - self.entities.get_positions(mobs)).T
            yaw = np.where(
                np.hypot(x, z) > _ROAM_RADIUS, np.degrees(np.arctan2(-x, z)), self._rng.uniform(0, 360, len(x))
            )
            self.entities.set_inputs(mobs, yaw=yaw, forward=(self._rng.random(len(x)) < 0.65) * _STROLL)


def _platform_position(ticks: int) -> Vec3:
    """It eases into each dock and waits there a moment. It starts halfway."""
    share = min(max(0.5 + 0.56 * math.sin(ticks / _ROUND_TRIP_TICKS * math.tau), 0), 1)
    return _DOCKS[0] + (_DOCKS[1] - _DOCKS[0]) * share
