"""The balls that the player throws."""

from __future__ import annotations

from collections.abc import Iterable

from voxelcollide import Sphere, Vec3
from voxelcollide.viewer._render.debris import Debris
from voxelcollide.viewer._render.interpolation import Interpolator
from voxelcollide.viewer._render.limits import clipped
from voxelcollide.world import Entities, Impact

_SHAPE = Sphere((0, 0, 0), 0.125)
_COLOR = (245, 250, 255, 255)
# In ticks of 1/20 s.
_SPEED = 1.5
_LIFETIME_TICKS = 200


class Balls:
    """They are projectiles among the game's other entities, so `on_tick` may destroy one first."""

    def __init__(self, entities: Entities, interpolator: Interpolator, debris: Debris) -> None:
        self._entities = entities
        self._interpolator = interpolator
        self._debris = debris
        self._ticks_left: dict[int, int] = {}

    def throw(self, origin: Vec3, direction: Vec3, tick_length: float, thrower: int | None) -> None:
        """`tick_length` is that of the game's ticks, in twentieths of a second."""
        ball = self._entities.create(
            clipped(origin), kind="snowball", collider=_SHAPE, owner=thrower, velocity=direction * _SPEED * tick_length
        )
        self._interpolator.restyle(ball, color=_COLOR)
        self._ticks_left[ball] = round(_LIFETIME_TICKS / tick_length)

    def tick(self, impacts: Iterable[Impact]) -> None:
        """Clear away those that have hit something, or have flown for too long."""
        for impact in impacts:
            if impact.projectile in self._ticks_left:
                self._ticks_left[impact.projectile] = 0
                self._debris.burst(impact.hit.point + impact.hit.normal * 0.3, _COLOR, spread=0.1)
        for ball in list(self._ticks_left):
            self._ticks_left[ball] -= 1
            if self._ticks_left[ball] <= 0:
                self._remove(ball)

    def clear(self) -> None:
        """Before a save, since nothing would clear them away in the loaded game."""
        for ball in list(self._ticks_left):
            self._remove(ball)

    def _remove(self, ball: int) -> None:
        del self._ticks_left[ball]
        if ball in self._entities:
            self._entities.destroy(ball)
