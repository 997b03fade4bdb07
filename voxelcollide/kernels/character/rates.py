"""Ticks of other lengths than Minecraft's.

Minecraft's tick is an affine map of the velocity: add a thrust, move, multiply by a drag, add a pull. Such a map has
fractional powers in closed form, and a shorter tick applies one. So at any rate a player follows the very curve that
passes through its positions at 20 ticks a second. Within a tick, everything is in Minecraft's units.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.vector import Vec3, with_y
from voxelcollide.kernels.runtime import helper

# Nearer to 1 than this, a drag is taken for none, since the closed forms divide by the difference.
NO_DRAG = 1e-4
POWER_BITS = 32


class Dynamics(NamedTuple):
    """A tick of 1/20 s moves by `velocity + thrust`, and leaves that times the drag, plus `pull` upward."""

    thrust: Vec3
    horizontal_drag: float
    vertical_drag: float
    pull: float


class Progress(NamedTuple):
    velocity: Vec3
    motion: Vec3


@helper
def power(base: float, exponent: float) -> float:
    """`base ** exponent` by square roots, which give the same bits on every platform. Neither may be negative."""
    result = 1.0
    for _ in range(int(exponent)):
        result *= base
    bits = int(exponent % 1.0 * (1 << POWER_BITS))
    for place in range(POWER_BITS - 1, -1, -1):
        base = math.sqrt(base)
        result *= base if bits >> place & 1 else 1.0
    return result


@helper
def advance(velocity: Vec3, dynamics: Dynamics, across: float, upward: float) -> Progress:
    """Let `across` ticks of 1/20 s pass for the horizontal motion, and `upward` for the vertical."""
    moving = velocity + dynamics.thrust
    level = _advance(velocity, moving, moving * dynamics.horizontal_drag, dynamics.horizontal_drag, across)
    after = with_y(moving, moving.y * dynamics.vertical_drag + dynamics.pull)
    vertical = _advance(velocity, moving, after, dynamics.vertical_drag, upward)
    # The curve of a fall from rest starts with a hop of a hundredth of a block, between two ticks at the same height.
    rise = min(vertical.motion.y, 0.0) if max(velocity.y, moving.y) <= 0.0 else vertical.motion.y
    return Progress(with_y(level.velocity, vertical.velocity.y), with_y(level.motion, rise))


@helper
def _advance(before: Vec3, moving: Vec3, after: Vec3, drag: float, ticks: float) -> Progress:
    """`moving` and `after` are the motion and the final velocity of one whole tick."""
    change_share = ticks
    lead = ticks * (ticks - 1.0) / 2
    if abs(1.0 - drag) > NO_DRAG:
        change_share = (1.0 - power(drag, ticks)) / (1.0 - drag)
        lead = (ticks - change_share) / (1.0 - drag)
    return Progress(before + (after - before) * change_share, moving * ticks + (after - before) * lead)
