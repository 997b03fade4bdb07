"""From frames of any length to whole ticks: the time left over, taps not yet seen, and the camera between ticks."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide import Vec3
from voxelcollide.kernels.core.vector import UP, ZERO
from voxelcollide.world._character.input import NO_INPUT, Input

# Frame times do not add up exactly. A tick that is this close to being due runs now, so every frame rate ticks alike.
_ROUNDING = 1e-9
# The share of a step's jolt that the camera still lags behind after each 1/20 s.
_LAG_KEPT = 0.55
_TAPPABLE = ("forward", "left", "jump", "sprint", "sneak", "use_item")


class Clock(NamedTuple):
    share: float = 0.0  # of the next tick that has passed
    held: Input = NO_INPUT  # during the last frame
    tapped: Input = NO_INPUT  # pressed since the last tick
    lag: float = 0.0  # how far the camera is below the eyes at the last tick
    earlier: Vec3 = ZERO  # where it was the tick before, relative to the eyes now

    def after(self, ticks: float, max_ticks: int) -> tuple[Clock, int]:
        """Let time pass, and count the ticks that are due. Time beyond `max_ticks` is dropped."""
        share = self.share + min(ticks, max_ticks + 1)
        due = int(share + _ROUNDING)
        return self._replace(share=share - due), min(due, max_ticks)

    def noting(self, keys: Input) -> Clock:
        """Remember the keys that are newly pressed, in case they are let go before the next tick."""
        new = {name: now for name in _TAPPABLE if (now := getattr(keys, name)) and now != getattr(self.held, name)}
        return self._replace(held=keys, tapped=self.tapped.replace(**new) if new else self.tapped)

    def with_taps(self, keys: Input) -> Input:
        if self.tapped == NO_INPUT:
            return keys
        return keys.replace(**{name: getattr(keys, name) or getattr(self.tapped, name) for name in _TAPPABLE})

    def ticked(self, eye_motion: Vec3, jolt: float, tick_length: float) -> Clock:
        """`jolt` is the part of the eyes' rise that came from a step or a change of pose."""
        return Clock(
            self.share, self.held, NO_INPUT, (self.lag + jolt) * _LAG_KEPT**tick_length, -eye_motion - UP * self.lag
        )

    def camera_offset(self) -> Vec3:
        share = max(self.share, 0.0)
        return self.earlier * (1 - share) - UP * (self.lag * share)


AT_REST = Clock()
