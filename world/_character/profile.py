"""How a character is built and how it moves."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property

from voxelcollide.kernels.character.state import Pose, Tuning
from voxelcollide.kernels.runtime import float32
from voxelcollide.world._queries.body import BODY_RANGES, Body, check_fields, step_settings

# Minecraft's eyes sit lower in the smaller poses: at 1.27 of 1.5 and at 0.4 of 0.6, against 1.62 of 1.8.
_CROUCH_EYES, _CRAWL_EYES = 1.27 / 1.5 / 0.9, 0.4 / 0.6 / 0.9
_SHARES = ("eye_scale", "crouch_scale", "crawl_scale", "horizontal_drag", "vertical_drag")
_SPEEDS = (
    "speed",
    "air_acceleration",
    "swim_acceleration",
    "jump_speed",
    "sprint_jump_boost",
    "climb_speed",
    "fly_speed",
)
_RANGES = {
    **BODY_RANGES,
    **dict.fromkeys(_SHARES, (0.01, 1)),
    **dict.fromkeys(_SPEEDS, (0, 100)),
    "sprint_factor": (0, 100),
    "sneak_factor": (0, 1),
    "gravity": (0, 100),
}


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The size and the feel of a `Character`. The defaults are Minecraft's; units are blocks and ticks of 1/20 s.

    Attributes:
        width, height, step_height, max_slope, snap_down: As in `Body`.
        eye_scale: The height of the eyes, as a share of `height`.
        crouch_scale, crawl_scale: The height in those poses, as a share of `height`. With 1, it cannot duck.
        speed: The acceleration on ordinary ground. With the default drag, 0.1 gives 4.317 blocks a second.
        sprint_factor, sneak_factor: Multiply `speed` and `air_acceleration`.
        air_acceleration: With 0, a jump cannot be steered.
        swim_acceleration: In water and lava.
        jump_speed: The upward speed that a jump starts with. With 0, it cannot jump.
        sprint_jump_boost: The forward speed that a sprinting jump adds.
        gravity: The downward acceleration.
        horizontal_drag, vertical_drag: The share of velocity that is kept each tick in the air. With 1, a fall never
            stops gaining speed.
        climb_speed: The upward speed that a ladder gives, before gravity.
        fly_speed: In flight; doubled by sprinting.
    """

    width: float = 0.6
    height: float = 1.8
    step_height: float = 0.6
    max_slope: float = 50.0
    snap_down: float = 0.6
    eye_scale: float = 0.9
    crouch_scale: float = 1.5 / 1.8
    crawl_scale: float = 0.6 / 1.8
    speed: float = 0.1
    sprint_factor: float = 1.3
    sneak_factor: float = 0.3
    air_acceleration: float = 0.02
    swim_acceleration: float = 0.02
    jump_speed: float = 0.42
    sprint_jump_boost: float = 0.2
    gravity: float = 0.08
    horizontal_drag: float = 0.91
    vertical_drag: float = 0.98
    climb_speed: float = 0.2
    fly_speed: float = 0.55

    def __post_init__(self) -> None:
        check_fields(self, _RANGES)
        if self.crawl_scale > self.crouch_scale:
            raise ValueError(f"crawl_scale {self.crawl_scale:g} must not exceed crouch_scale {self.crouch_scale:g}")

    def replace(self, **changes: float) -> Profile:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)

    @cached_property
    def body(self) -> Body:
        """The standing body, for `World.free_position` and the like."""
        return Body(**{name: getattr(self, name) for name in BODY_RANGES})

    @cached_property
    def _half_width(self) -> float:
        return _size(self.width) / 2

    @cached_property
    def _poses(self) -> list[Pose]:
        scales = (1.0, 1.0), (self.crouch_scale, _CROUCH_EYES), (self.crawl_scale, _CRAWL_EYES)
        heights = [(self.height * scale, self.eye_scale * (eyes if scale < 1 else 1)) for scale, eyes in scales]
        return [Pose(_size(height), float32(height * eyes)) for height, eyes in heights]

    @cached_property
    def _packed(self) -> Tuning:
        single = (
            "sneak_factor",
            "air_acceleration",
            "swim_acceleration",
            "jump_speed",
            "horizontal_drag",
            "vertical_drag",
        )
        tuning = Tuning().assign(
            half_width=self._half_width,
            settings=step_settings(self.body),
            walk_speed=float32(self.speed),
            sprint_speed=float32(float32(self.speed) * (1 + float32(self.sprint_factor - 1))),
            sprint_air_acceleration=float32(float32(self.air_acceleration) * float32(self.sprint_factor)),
            **{name: float32(getattr(self, name)) for name in single},
            **{name: getattr(self, name) for name in ("sprint_jump_boost", "gravity", "climb_speed", "fly_speed")},
        )
        for number, pose in enumerate(self._poses):
            tuning.poses[number] = pose
        return tuning


def _size(value: float) -> float:
    """Rounded as in Minecraft, unless that would keep a large body out of a gap of its own size."""
    return float32(value) if value < 2 else value


MINECRAFT = Profile()
"""A player of Minecraft Java 1.21.11. It will always mean that version."""
