"""From frames of any length to whole ticks: the time left over, taps not yet seen, and the camera between ticks."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide import Vec3
from voxelcollide.kernels.character.fields import NO_KEYS, Keys
from voxelcollide.kernels.core.fields import field, parts
from voxelcollide.kernels.core.vector import UP, ZERO

# Frame times do not add up exactly. A tick that is this close to being due runs now, so every frame rate ticks alike.
_ROUNDING = 1e-9
# The share of a step's jolt that the camera still lags behind after each 1/20 s.
_LAG_KEPT = 0.55
_TAPPABLE = ("forward", "left", "jump", "sprint", "sneak", "use_item")


class Clock(NamedTuple):
    """What `advance` keeps between frames."""

    is_running: bool = field("Its character was last moved by `advance`.")
    share: float = field("Of the next tick, how much has passed.", -1, 1)
    held: Keys = parts("held.")  # during the last frame
    tapped: Keys = parts("tapped.")  # pressed since the last tick
    lag: float = field("How far the camera was below the eyes at the last tick.")
    earlier: Vec3 = field("Where it was the tick before, from the eyes now.")
    travel: Vec3 = field("How far the feet moved in the last tick.")

    def after(self, ticks: float, max_ticks: int) -> tuple[Clock, int]:
        """Let time pass, and count the ticks that are due. Time beyond `max_ticks` is dropped."""
        share = self.share + min(ticks, max_ticks + 1)
        due = int(share + _ROUNDING)
        return self._replace(share=share - due), min(due, max_ticks)

    def noting(self, keys: Keys) -> Clock:
        """Remember the keys that are newly pressed, in case they are let go before the next tick."""
        new = {name: now for name in _TAPPABLE if (now := getattr(keys, name)) and now != getattr(self.held, name)}
        return self._replace(is_running=True, held=keys, tapped=self.tapped._replace(**new) if new else self.tapped)

    def with_taps(self, keys: Keys) -> Keys:
        if self.tapped == NO_KEYS:
            return keys
        return keys._replace(**{name: getattr(keys, name) or getattr(self.tapped, name) for name in _TAPPABLE})

    def ticked(self, travel: Vec3, growth: float, jolt: float, tick_length: float) -> Clock:
        """A change of pose raised the eyes by `growth`. `jolt` is that, and the part of `travel` that was a step."""
        lag = (self.lag + jolt) * _LAG_KEPT**tick_length
        return Clock(True, self.share, self.held, NO_KEYS, lag, -(travel + UP * growth) - UP * self.lag, travel)

    def camera_offset(self, carried: Vec3) -> Vec3:
        """The step after its last tick has `carried` the character, and that is drawn as part of the tick."""
        if not self.is_running:
            return ZERO
        share = max(self.share, 0.0)
        return (self.earlier - carried) * (1 - share) - UP * (self.lag * share)

    def feet_offset(self, carried: Vec3) -> Vec3:
        return (self.travel + carried) * (max(self.share, 0.0) - 1) if self.is_running else ZERO


AT_REST = Clock(False, 0.0, NO_KEYS, NO_KEYS, 0.0, ZERO, ZERO)
