"""A leg is the way from one waypoint to the next."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.state import Player, Tuning
from voxelcollide.kernels.core.vector import Vec3, dot, horizontal, length
from voxelcollide.kernels.runtime import inline

# How a leg is travelled. WALK keeps to a straight line, on the ground or in a liquid. The rest head for the leg's end:
# FREE falls, slides, climbs or swims there, and the last two jump.
WALK, FREE, JUMP, SPRINT_JUMP = range(4)
ACTION_BITS = 2
TAKEOFF_STEPS = 32  # in a block
# The ground under a WALK leg is at most this far above or below its line.
HEIGHT_SLACK = 0.65
# A body that is UNDER_LEDGE below a leg's upper end is against the ledge, so at least LEDGE_WIDTH short of that end.
UNDER_LEDGE = 0.7
LEDGE_WIDTH = 0.45
BOBBING = 0.3  # how far a swimmer may be above or below its leg
# Within this many columns a body is on a leg. In the middle of any but a WALK, it may slide this much farther aside.
ARRIVAL, SIDE_SLACK = 0.2, 0.25


class Leg(NamedTuple):
    start: Vec3
    end: Vec3
    maneuver: int
    runout: float  # how far the way goes straight on beyond the end


@inline
def maneuver_of(action: int, takeoff: float) -> int:
    """An action and, for a jump, how far along the leg it takes off, in one small number."""
    return math.floor(takeoff * TAKEOFF_STEPS) << ACTION_BITS | action


@inline
def action_of(maneuver: int) -> int:
    return maneuver & (1 << ACTION_BITS) - 1


@inline
def takeoff_of(maneuver: int) -> float:
    return (maneuver >> ACTION_BITS) / TAKEOFF_STEPS


@inline
def _jump_height(tuning: Tuning) -> float:
    """Without drag, so a little too much."""
    speed = tuning.jump_speed
    return speed + speed * speed / max(2.0 * tuning.gravity, 1e-3)


@inline
def distance_to(leg: Leg, player: Player, position: Vec3, spacing: float) -> tuple[float, float]:
    """How far a position lies from where a body on the leg can be, and the share of the leg that is behind it."""
    start, end = leg.start, leg.end
    on_ground = player.walker.on_ground
    across = horizontal(end - start)
    squared = dot(across, across)
    share = min(max(dot(position - start, across) / squared, 0.0), 1.0) if squared > 1e-12 else 0.0
    low, high = min(start.y, end.y), max(start.y, end.y)
    side_slack = 0.0
    if leg.maneuver == WALK:
        slack = min(HEIGHT_SLACK, 2.0 * min(share, 1.0 - share) * math.sqrt(squared))
        line = start.y + (end.y - start.y) * share
        lag = min(max(start.y - line, -HEIGHT_SLACK), HEIGHT_SLACK)  # the last step may come at the very end
        low, high = line + min(-slack, lag), line + max(slack, lag)
    else:
        side_slack = SIDE_SLACK * spacing * min(5.0 * share, 5.0 * (1.0 - share), 1.0)
        if on_ground and action_of(leg.maneuver) >= JUMP and abs(position.y - start.y) < HEIGHT_SLACK and share < 0.5:
            side_slack = 0.0  # a jump starts from where it was tried
        ledge = (
            0.0 if position.y >= high - UNDER_LEDGE or squared <= 1e-12 else min(LEDGE_WIDTH / math.sqrt(squared), 0.5)
        )
        share = min(share, 1.0 - ledge) if end.y > start.y else max(share, ledge)
        if not on_ground:
            high = max(
                high + HEIGHT_SLACK, start.y + _jump_height(player.tuning) if action_of(leg.maneuver) >= JUMP else high
            )
            low -= HEIGHT_SLACK
    aside = max(length(horizontal(position - start) - across * share) - side_slack, 0.0)
    above = max(low - position.y, position.y - high, 0.0)
    above = max(above - BOBBING, 0.0) if player.walker.in_water and not on_ground else above
    return math.sqrt(aside * aside + above * above), share
