"""One stride among triangles: slide across, step up if that gets farther, then snap down to the ground.

Other engines call the last two auto-step and ground snapping. A stride is at most half a block long.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import PROGRESS, SKIN, SUPPORT_PROBE
from voxelcollide.kernels.core.vector import UP, ZERO, Box, Vec3, dot, horizontal, is_zero, length, with_y, within
from voxelcollide.kernels.movement.box_path import falls_short
from voxelcollide.kernels.movement.mover import Mover, StepSettings
from voxelcollide.kernels.movement.slide import VerticalSweep, sweep_horizontally, sweep_vertically
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.nearby import Nearby, change_body
from voxelcollide.kernels.scene.records import NO_SOURCE

SHORTER_TRIES = 6
# A body that slides back is followed this far below its start, and then for this many strides in search of a way on.
SLIDE_BACK_DEPTH = 1.0
STRIDES_AHEAD = 8


class Stride(NamedTuple):
    end: VerticalSweep  # `stopped` says that the body is supported
    hit_wall: bool


class _StepTried(NamedTuple):
    end: Vec3
    may_stay: bool  # the body may end its move there
    hit_wall: bool


@inline
def in_the_air(at: Vec3) -> VerticalSweep:
    return VerticalSweep(at, False, ZERO, False, NO_SOURCE)


@helper
def ground_within(mover: Mover, at: Vec3, depth: float) -> VerticalSweep:
    """Where the body would come to rest if that is at most `depth` below; otherwise it is in the air at `at`."""
    contacts = len(mover.contacts)
    drop = sweep_vertically(mover, at, -max(depth, SUPPORT_PROBE))
    mover.contacts.truncate(contacts)
    return drop if drop.stopped and at.y - drop.at.y <= depth else in_the_air(at)


@helper
def support_at(mover: Mover, at: Vec3) -> VerticalSweep:
    """What holds the body up where it is."""
    ground = ground_within(mover, at, PROGRESS)
    return VerticalSweep(at, ground.stopped, ground.normal, ground.on_triangle, ground.source)


@helper
def stride(mover: Mover, start: VerticalSweep, wish: Vec3, rising: bool) -> Stride:
    """Take the stride, or a shorter one if it would leave the body behind its start.

    That happens in a pocket of steep faces, where the body would otherwise climb and slide back for ever.
    """
    for attempt in range(SHORTER_TRIES):
        taken = _stride(mover, start, wish / (1 << attempt), rising)
        if not loses_ground(mover, start, taken.end, wish):
            return Stride(taken.end, taken.hit_wall or attempt > 0)
        # With open room straight ahead the body is never held, wherever it slides next.
        is_last = attempt == SHORTER_TRIES - 1
        if is_last and not taken.hit_wall and dot(taken.end.at - start.at, wish) >= -SKIN * length(wish):
            return Stride(taken.end, True)
    return Stride(start, True)


@inline
def loses_ground(mover: Mover, start: VerticalSweep, end: VerticalSweep, wish: Vec3) -> bool:
    """Whether the body is behind its start, or has lost its footing and will slide back there."""
    moved = end.at - start.at
    # Rounding is forgiven only in a body that stays put. One that moves sideways would creep backward.
    if dot(moved, wish) < (-SKIN * length(wish) if within(moved, PROGRESS) else 0.0):
        return True
    return start.stopped and not end.stopped and _slides_back(mover, start.at, end.at, wish)


@helper
def _slides_back(mover: Mover, start: Vec3, end: Vec3, wish: Vec3) -> bool:
    """Whether the body lands behind `start`, at a place from which it cannot get a whole stride past it."""
    here = _landing(mover, start, end)
    if dot(here.at - start, wish) >= -SKIN * length(wish):
        return False
    contacts = len(mover.contacts)
    is_held = True
    for _ in range(STRIDES_AHEAD):
        here = _landing(mover, start, _stride(mover, here, wish, rising=False).end.at)
        is_held = here.stopped and dot(here.at - start, wish) <= dot(wish, wish)
        if not is_held:
            break
    mover.contacts.truncate(contacts)
    return is_held


@inline
def _landing(mover: Mover, start: Vec3, at: Vec3) -> VerticalSweep:
    return ground_within(mover, at, max(at.y - start.y, 0.0) + SLIDE_BACK_DEPTH)


@helper
def _stride(mover: Mover, start: VerticalSweep, wish: Vec3, rising: bool) -> Stride:
    contacts = len(mover.contacts)
    end = sweep_horizontally(mover, start.at, wish)
    hit_wall = falls_short(end - start.at, wish)
    if not start.stopped:
        return Stride(in_the_air(end) if rising else support_at(mover, end), hit_wall)
    if hit_wall and mover.settings.step_height > 0.0:
        end, hit_wall = _step(mover, start.at, wish, end, contacts)
    return Stride(_snap(mover, start, end), hit_wall)


@helper
def _snap(mover: Mover, start: VerticalSweep, end: Vec3) -> VerticalSweep:
    """Follow a slope down. From block to block the body falls, as in Minecraft."""
    rise = max(end.y - start.at.y, 0.0)
    ground = ground_within(mover, end, snap_distance(mover.settings, end - start.at) + rise)
    if start.on_triangle or ground.on_triangle or end.y - ground.at.y <= rise + PROGRESS:
        return ground
    return in_the_air(end)


@inline
def snap_distance(settings: StepSettings, motion: Vec3) -> float:
    return min(length(horizontal(motion)) * settings.max_gradient, settings.snap_down) + PROGRESS


@inline
def with_slopes(settings: StepSettings, region: Box, motion: Vec3) -> Box:
    """The region of a motion, and as far above and below as it could follow a slope."""
    slope = UP * snap_distance(settings, motion)
    return Box(region.low - slope, region.high + slope)


@helper
def _step(mover: Mover, start: Vec3, wish: Vec3, blocked_at: Vec3, first_contact: int) -> tuple[Vec3, bool]:
    """The end of a step if it gets farther than `blocked_at`, and whether the body still hits a wall."""
    full_lift = mover.settings.step_height + 2 * SKIN
    contacts = len(mover.contacts)
    heading = wish / length(wish)
    end = blocked_at
    hit_wall = True
    kept = first_contact
    lift = full_lift
    for attempt in range(2):
        step = _step_by(mover, start, wish, lift)
        if step.may_stay and dot(step.end - end, heading) > SKIN:
            end, hit_wall = step.end, step.hit_wall
            kept = contacts
            contacts = len(mover.contacts)
        mover.contacts.truncate(contacts)
        if attempt > 0 or not hit_wall:
            break
        # The full lift runs into the lintel of a doorway with a sill. Try the lift that fits in the doorway.
        lift *= _headroom(mover, start + wish, full_lift)
        if not SKIN < lift < full_lift:
            break
    for index in range(kept, contacts):  # the contacts of the way not taken are dropped
        mover.contacts[first_contact + index - kept] = mover.contacts[index]
    mover.contacts.truncate(first_contact + contacts - kept)
    return end, hit_wall


@inline
def _headroom(near: Nearby, at: Vec3, lift: float) -> float:
    """The share of a lift that fits over a body at `at`, where it may be deep in a wall."""
    if not near.is_crowded:
        return cast(near, at, UP * lift, KEEP_SKIN).fraction
    # Cast only the top of the body, to spare testing the thousands of triangles inside the rest.
    body = near.body
    change_body(near, Box(with_y(body.low, body.high.y - SUPPORT_PROBE), body.high))
    share = cast(near, at, UP * lift, KEEP_SKIN).fraction
    change_body(near, body)
    return share


@helper
def _step_by(mover: Mover, start: Vec3, wish: Vec3, lift: float) -> _StepTried:
    """Up, across and down."""
    top = start + UP * (lift * cast(mover, start, UP * lift, KEEP_SKIN).fraction)
    width = mover.body.high.x - mover.body.low.x
    contacts = len(mover.contacts)
    for quarters in range(3):
        # A slow body would land on the steep bevel of a kerb and slide off it, so try again with a longer reach.
        if quarters > 0 and quarters * width / 4 <= length(wish):
            continue
        reach = wish * (quarters * width / 4 / length(wish)) if quarters > 0 else wish
        mover.contacts.truncate(contacts)
        across = sweep_horizontally(mover, top, reach)
        drop = sweep_vertically(mover, across, min(start.y - across.y, 0.0))
        on_steep_face = not drop.stopped and not is_zero(drop.normal)
        if not on_steep_face:
            return _StepTried(drop.at, drop.stopped or quarters == 0, falls_short(across - top, reach))
    return _StepTried(start, False, True)
