"""A segment is the way from one waypoint to the next."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.state import Player, Tuning
from voxelcollide.kernels.core.vector import Vec3, dot, horizontal, length
from voxelcollide.kernels.runtime import inline

# How a segment is travelled. WALK keeps to a straight line, on the ground, in a liquid or in the air. The rest head for
# its end: FREE falls, slides, climbs or swims there, and the last two jump.
WALK, FREE, JUMP, SPRINT_JUMP = range(4)
ACTION_BITS = 2
# What is around its start: see `Waypoint.setting`.
EXPOSED, SHELTERED, OPEN, ON_LADDER, IN_HAZARD, TIGHT, IN_CURRENT = range(7)
TAKEOFF_STEPS = 32  # in a block
# The ground under a WALK segment is at most this far above or below its line.
HEIGHT_SLACK = 0.65
# A body that is UNDER_LEDGE below a segment's upper end is against the ledge, so at least LEDGE_WIDTH short of it.
UNDER_LEDGE = 0.7
LEDGE_WIDTH = 0.45
LAUNCH_SHARE = 0.97  # bubbles may throw a body high above its segment, so this much of that height is forgiven
BOBBING = 0.3  # how far a swimmer may be above or below its segment
ARRIVAL = 0.2  # within this many columns a body is on a segment
SIDE_SLACK = 0.25  # a trial may slide this much farther aside


class Segment(NamedTuple):
    start: Vec3
    end: Vec3
    maneuver: int
    runout: float  # how far the way goes straight on beyond the end
    setting: int
    is_spatial: bool  # it is flown or swum, and its line may have any slope


class SegmentOffset(NamedTuple):
    distance: float  # from where a body on the segment can be
    share: float  # of the segment that is behind the body


@inline
def maneuver_of(action: int, takeoff: float) -> int:
    """An action and, for a jump, how far along the segment it takes off, in one small number."""
    return math.floor(takeoff * TAKEOFF_STEPS) << ACTION_BITS | action


@inline
def action_of(maneuver: int) -> int:
    return maneuver & (1 << ACTION_BITS) - 1


@inline
def takeoff_of(maneuver: int) -> float:
    return (maneuver >> ACTION_BITS) / TAKEOFF_STEPS


@inline
def needs_lining_up(setting: int, maneuver: int) -> bool:
    """Whether a follower must come to the very start of a segment before it sets out."""
    return setting == TIGHT or (setting == IN_HAZARD and takeoff_of(maneuver) > 0.0)


@inline
def _jump_height(tuning: Tuning) -> float:
    """Without drag, so a little too much."""
    speed = tuning.jump_speed
    return speed + speed * speed / max(2.0 * tuning.gravity, 1e-3)


@inline
def share_of(line: Vec3, offset: Vec3) -> float:
    """How much of a line lies before the point on it that is nearest to an offset from its start."""
    squared = dot(line, line)
    return min(max(dot(offset, line) / squared, 0.0), 1.0) if squared > 1e-12 else 0.0


@inline
def distance_to(segment: Segment, player: Player, position: Vec3, slack: float) -> SegmentOffset:
    """In the middle of any segment but a WALK, the body may slide aside by `slack`."""
    start, end = segment.start, segment.end
    if segment.is_spatial:
        along = share_of(end - start, position - start)
        return SegmentOffset(length(position - start - (end - start) * along), along)
    on_ground = player.walker.on_ground
    across = horizontal(end - start)
    squared = dot(across, across)
    share = share_of(across, position - start)
    low, high = min(start.y, end.y), max(start.y, end.y)
    side_slack = 0.0
    if segment.maneuver == WALK:
        leeway = min(HEIGHT_SLACK, 2.0 * min(share, 1.0 - share) * math.sqrt(squared))
        line = start.y + (end.y - start.y) * share
        lag = min(max(start.y - line, -HEIGHT_SLACK), HEIGHT_SLACK)  # the last step may come at the very end
        lead = min(end.y - line, HEIGHT_SLACK) * on_ground  # and the first at the very start
        low, high = line + min(-leeway, lag), line + max(leeway, lag, lead)
    else:
        side_slack = slack * min(5.0 * share, 5.0 * (1.0 - share), 1.0)
        is_on_runway = abs(position.y - start.y) < HEIGHT_SLACK and (share < 0.5 or takeoff_of(segment.maneuver) > 0.0)
        if on_ground and action_of(segment.maneuver) >= JUMP and is_on_runway:
            side_slack = 0.0  # a jump starts from where it was tried
        is_under_ledge = position.y < high - UNDER_LEDGE and squared > 1e-12 and not player.walker.in_water
        ledge = min(LEDGE_WIDTH / math.sqrt(squared), 0.5) if is_under_ledge else 0.0
        share = min(share, 1.0 - ledge) if end.y > start.y else max(share, ledge)
        if on_ground:  # which need not be level
            high += HEIGHT_SLACK * (0.5 + min(2.5 * share, 0.5))
        else:
            peak = start.y + _jump_height(player.tuning) if action_of(segment.maneuver) >= JUMP else high
            high = max(high + HEIGHT_SLACK, peak)
            is_launched = segment.setting == IN_CURRENT and not player.walker.in_water
            high += max(position.y - high, 0.0) * LAUNCH_SHARE * is_launched
            low -= HEIGHT_SLACK * (1.0 if end.y < start.y or player.walker.in_water else share)
    aside = max(length(horizontal(position - start) - across * share) - side_slack, 0.0)
    above = max(low - position.y, position.y - high, 0.0)
    above = max(above - BOBBING, 0.0) if player.walker.in_water and not on_ground else above
    return SegmentOffset(math.sqrt(aside * aside + above * above), share)
