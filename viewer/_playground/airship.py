"""The playground's airship. It lies behind the terrace until a visitor boards, and then flies once round the meadow."""

from __future__ import annotations

import math

import numpy as np

from voxelcollide import AABB, Vec3, rotation_matrix
from voxelcollide.viewer._game import Game
from voxelcollide.viewer._playground.grounds import BERTH
from voxelcollide.world import Solid, World, place_block, toggle_block

GATE = 0, 0, -2  # the ship's cell at the gap in the terrace's fence
TOUR_TICKS = 700
_INBOARD = AABB((-3, 0, -0.75), (4, 1, 2)).translated(BERTH)  # a player that reaches it is clear of the gate
_BOARDING_TICKS = 40
_RADIUS, _HEIGHT = 12.0, 10.0
_CLIMB = 0.15  # the share of the tour that it rises for, and that it sinks for


class Airship:
    def __init__(self, world: World) -> None:
        self.solid = world.add_blocks(_build(), BERTH)
        self._waited = 0  # ticks, with the player aboard
        self._flown = 0

    @property
    def is_under_way(self) -> bool:
        return self._flown > 0

    def tick(self, game: Game) -> None:
        if self.is_under_way:
            self._flown = (self._flown + 1) % TOUR_TICKS
            _place(game.world, self.solid, self._flown / TOUR_TICKS)
            if not self.is_under_way:
                self._waited = -3 * _BOARDING_TICKS  # time to get off
                self._set_gate(is_open=True)
        elif game.player.overlaps(_INBOARD):
            self._waited += 1
            if self._waited == _BOARDING_TICKS:
                self._flown = 1
                self._set_gate(is_open=False)
                game.notify("All aboard!")
        else:
            self._waited = 0

    def _set_gate(self, *, is_open: bool) -> None:
        if (blocks := self.solid.blocks) and ("open=true" in blocks.get_block(GATE)) != is_open:
            toggle_block(blocks, GATE)


def _place(world: World, ship: Solid, share: float) -> None:
    """It rises clear of the trees before it sets off."""
    lift = _eased(min(share, 1 - share) / _CLIMB)
    angle = math.tau * _eased((share - 0.6 * _CLIMB) / (1 - 1.2 * _CLIMB))
    offset = Vec3(_RADIUS * math.sin(angle), _HEIGHT * lift, _RADIUS * (math.cos(angle) - 1))
    world.place_solid(ship, position=offset + BERTH, rotation=rotation_matrix((0, 1, 0), math.degrees(angle)))


def _eased(share: float) -> float:
    return (1 - math.cos(math.pi * min(max(share, 0), 1))) / 2


def _build() -> World:
    """Its bow points to +X, and its deck is at y = 0."""
    blocks = World()
    x, y, z = np.indices((15, 5, 5)) - np.reshape((7, 2, 2), (3, 1, 1, 1))
    is_balloon = (x / 7.9) ** 2 + (y / 2.95) ** 2 + (z / 2.95) ** 2 < 1
    blocks.set_blocks((-7, 4, -2), is_balloon * (1 + (x + 1) // 3 % 2), ["air", "red_wool", "white_wool"])
    blocks.fill((-4, -1, -2), (4, -1, 2), "spruce_planks")
    blocks.fill((-3, -2, -1), (4, -2, 1), "spruce_planks")
    blocks.fill((5, -1, -1), (5, -1, 1), "spruce_stairs[facing=west,half=top]")
    blocks.fill((1, -1, -1), (2, -1, 1), "glass")
    blocks.fill((1, -2, -1), (2, -2, 1), "air")
    blocks.fill((-4, 0, -2), (4, 0, 2), "birch_fence")
    blocks.fill((-3, 0, -1), (3, 0, 1), "air")
    for post in -2, 2:
        for side in -2, 2:
            blocks.fill((post, 1, side), (post, 4, side), "birch_fence")
    blocks.set_block(GATE, "air")
    place_block(blocks, GATE, "birch_fence_gate[open=true]", yaw=0)
    return blocks
