"""From frames of any length to whole ticks: the time left over, taps not yet seen, and the camera between ticks."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide import Vec3
from voxelcollide.kernels.character.fields import NO_KEYS, Keys
from voxelcollide.kernels.core.fields import MAX_ID, field, parts
from voxelcollide.kernels.core.vector import UP, ZERO
from voxelcollide.kernels.runtime import helper, inline

# Frame times do not add up exactly. A tick that is this close to being due runs now, so every frame rate ticks alike.
_ROUNDING = 1e-9
# The share of a step's jolt that the camera still lags behind after each 1/20 s.
LAG_KEPT = 0.55


class Clock(NamedTuple):
    """What `advance` keeps between frames."""

    is_running: bool = field("Its character was last moved by `advance`.")
    share: float = field("Of the next tick, how much has passed.", -1, 1)
    held: Keys = parts("held.")  # during the last frame
    tapped: Keys = parts("tapped.")  # pressed since the last tick
    lag: float = field("How far the camera was below the eyes at the last tick.")
    earlier: Vec3 = field("Where it was the tick before, from the eyes now.")
    travel: Vec3 = field("How far the feet moved in the last tick.")
    ticks: int = field("The ticks of the last frame that had any.", 0, MAX_ID)


AT_REST = Clock(False, 0.0, NO_KEYS, NO_KEYS, 0.0, ZERO, ZERO, 0)


@helper
def after_frame(clock: Clock, keys: Keys, ticks: float, max_ticks: int) -> tuple[Clock, int]:
    """Let time pass, and count the ticks that are due. Time beyond `max_ticks` is dropped.

    It remembers the keys that are newly pressed, in case they are let go before the next tick.
    """
    held, old = clock.held, clock.tapped
    tapped = Keys(
        forward=keys.forward if keys.forward and keys.forward != held.forward else old.forward,
        left=keys.left if keys.left and keys.left != held.left else old.left,
        yaw=old.yaw,
        jump=old.jump or (keys.jump and not held.jump),
        sprint=old.sprint or (keys.sprint and not held.sprint),
        sneak=old.sneak or (keys.sneak and not held.sneak),
        pitch=old.pitch,
        use_item=old.use_item or (keys.use_item and not held.use_item),
    )
    share = clock.share + min(ticks, max_ticks + 1.0)
    due = int(share + _ROUNDING)
    ticks_run = min(due, max_ticks)
    return Clock(
        True, share - due, keys, tapped, clock.lag, clock.earlier, clock.travel, ticks_run if due else clock.ticks
    ), ticks_run


@helper
def with_taps(clock: Clock, keys: Keys) -> Keys:
    tapped = clock.tapped
    return Keys(
        forward=keys.forward if keys.forward or not tapped.forward else tapped.forward,
        left=keys.left if keys.left or not tapped.left else tapped.left,
        yaw=keys.yaw,
        jump=keys.jump or tapped.jump,
        sprint=keys.sprint or tapped.sprint,
        sneak=keys.sneak or tapped.sneak,
        pitch=keys.pitch,
        use_item=keys.use_item or tapped.use_item,
    )


@helper
def ticked(clock: Clock, travel: Vec3, growth: float, jolt: float, lag_kept: float) -> Clock:
    """A change of pose raised the eyes by `growth`. `jolt` is that, and the part of `travel` that was a step."""
    earlier = -(travel + UP * growth) - UP * clock.lag
    return Clock(True, clock.share, clock.held, NO_KEYS, (clock.lag + jolt) * lag_kept, earlier, travel, clock.ticks)


@inline
def camera_offset(clock: Clock, carried: Vec3) -> Vec3:
    """The step after its last tick has `carried` the character, and that is drawn as part of the tick."""
    share = max(clock.share, 0.0)
    return (clock.earlier - carried) * (1 - share) - UP * (clock.lag * share) if clock.is_running else ZERO


@inline
def feet_offset(clock: Clock, carried: Vec3) -> Vec3:
    return (clock.travel + carried) * (max(clock.share, 0.0) - 1) if clock.is_running else ZERO
