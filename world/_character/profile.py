"""How a character is built and how it moves."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

from voxelcollide._support import checks
from voxelcollide._support.forks import cached_property
from voxelcollide.kernels.character.rates import power
from voxelcollide.kernels.character.state import Pose, Tuning
from voxelcollide.kernels.core.tolerances import ALL_LAYERS
from voxelcollide.kernels.core.vector import Box
from voxelcollide.kernels.runtime import float32
from voxelcollide.kernels.scene.nearby import upright_box
from voxelcollide.world._queries.body import BODY_RANGES, Body, check_fields, step_settings

TICK_SECONDS = 0.05
"""The length of one of Minecraft's ticks, and of the default profile's."""

MIN_RATE, MAX_RATE = 10, 1000
_LEAST_DRAG = 1e-6  # in 1/20 s; kernels divide by it
_LONGEST_JUMP = 200  # ticks of 1/20 s; beyond that, half a tick is of no account

# Minecraft's eyes sit lower in the smaller poses: at 1.27 of 1.5 and at 0.4 of 0.6, against 1.62 of 1.8.
_CROUCH_EYES, _CRAWL_EYES = 1.27 / 1.5 / 0.9, 0.4 / 0.6 / 0.9
# With the default `fly_speed`, flight has Minecraft's acceleration.
_FLY_SPEED, _FLY_ACCELERATION = 0.55, 0.05
_SHARES = ("eye_scale", "crouch_scale", "crawl_scale")
_DRAGS = ("horizontal_drag", "vertical_drag")
_SPEEDS = ("jump_speed", "sprint_jump_boost", "climb_speed", "fly_speed", "rest_speed")
_ACCELERATIONS = ("speed", "air_acceleration", "swim_acceleration", "gravity")
_RANGES = {
    **BODY_RANGES,
    **dict.fromkeys(_SHARES + _DRAGS, (0.01, 1)),
    **dict.fromkeys(_SPEEDS + _ACCELERATIONS, (0, 100)),
    "sprint_factor": (0, 100),
    "sneak_factor": (0, 1),
    "tick_seconds": (1 / MAX_RATE, 1 / MIN_RATE),
}


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The size and the feel of a `Character`. The defaults are Minecraft's; units are blocks and its own ticks.

    Attributes:
        width, height, step_height, max_slope, snap_down, mask: As in `Body`.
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
        fly_speed: The top speed in flight, to within 1%; doubled by sprinting.
        rest_speed: A slower velocity is stopped, as in Minecraft, unless a force that is weaker still is at work.
        tick_seconds: The length of a tick. `at_rate` changes it together with all that depends on it.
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
    fly_speed: float = _FLY_SPEED
    rest_speed: float = 0.003
    tick_seconds: float = TICK_SECONDS
    mask: int = ALL_LAYERS

    def __post_init__(self) -> None:
        check_fields(self, _RANGES)
        if self.crawl_scale > self.crouch_scale:
            raise ValueError(f"crawl_scale {self.crawl_scale:g} must not exceed crouch_scale {self.crouch_scale:g}")

    def replace(self, **changes: Any) -> Profile:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)

    def at_rate(self, ticks_per_second: float) -> Profile:
        """The profile that moves as this one does, at 10 to 1,000 ticks a second."""
        seconds = 1 / checks.number(ticks_per_second, "ticks_per_second", MIN_RATE, MAX_RATE)
        return self.replace(tick_seconds=seconds, **self._scaled(seconds))

    def _scaled(self, tick_seconds: float) -> dict[str, float]:
        """The fields that depend on the length of a tick, for ticks of another."""
        ratio = tick_seconds / self.tick_seconds
        return {
            **{name: getattr(self, name) * ratio for name in _SPEEDS},
            **{name: getattr(self, name) * ratio * ratio for name in _ACCELERATIONS},
            **{name: power(getattr(self, name), ratio) for name in _DRAGS},
        }

    @cached_property
    def body(self) -> Body:
        """The standing body, for `World.free_position` and the like."""
        return Body(**{name: getattr(self, name) for name in BODY_RANGES}, mask=self.mask)

    @cached_property
    def _half_width(self) -> float:
        return _size(self.width) / 2

    @cached_property
    def _poses(self) -> list[Pose]:
        scales = (1.0, 1.0), (self.crouch_scale, _CROUCH_EYES), (self.crawl_scale, _CRAWL_EYES)
        heights = [(self.height * scale, self.eye_scale * (eyes if scale < 1 else 1)) for scale, eyes in scales]
        return [Pose(_size(height), float32(height * eyes)) for height, eyes in heights]

    @cached_property
    def _tuning(self) -> Tuning:
        scaled = self._scaled(TICK_SECONDS)
        scaled |= {name: max(scaled[name], _LEAST_DRAG) for name in _DRAGS}
        speed = float32(scaled.pop("speed"))
        fly_acceleration = float32(scaled.pop("fly_speed") / _FLY_SPEED * _FLY_ACCELERATION)
        sprint_factor = 1 + float32(self.sprint_factor - 1)
        single = ("air_acceleration", "swim_acceleration", "jump_speed", *_DRAGS)
        tuning = Tuning().assign(
            half_width=self._half_width,
            size=max(self.width, self.height),
            settings=step_settings(self.body),
            mask=self.mask,
            walk_speed=speed,
            sprint_speed=float32(speed * sprint_factor),
            sprint_factor=sprint_factor,
            sneak_factor=self.sneak_factor,
            fly_acceleration=fly_acceleration,
            sprint_air_acceleration=float32(float32(scaled["air_acceleration"]) * float32(self.sprint_factor)),
            rest_speed_squared=float(f"{scaled['rest_speed'] * scaled['rest_speed']:.15g}"),  # Minecraft's is 9e-6
            tick_length=self.tick_seconds / TICK_SECONDS,
            **{name: float32(value) if name in single else value for name, value in scaled.items()},
        )
        tuning.jump_length, tuning.jump_pace = _jump_timing(tuning)
        for number, pose in enumerate(self._poses):
            tuning.poses[number] = pose
        return tuning


def tuning_of(profile: Profile) -> Tuning:
    return profile._tuning


def body_box(profile: Profile, pose: int) -> Box:
    """The body in a pose, relative to its feet."""
    return upright_box(profile._half_width, profile._poses[pose].height)


def eye_height_of(profile: Profile, pose: int) -> float:
    return profile._poses[pose].eye_height


def _jump_timing(tuning: Tuning) -> tuple[float, float]:
    """How long a jump on level ground lasts at 20 ticks a second, and the pace that makes it last as long at this rate.

    There it lands partway through a tick, and so lasts until that tick ends: Minecraft's 11.3 ticks count as 12.
    """
    height, speed = 0.0, tuning.jump_speed
    for ticks in range(1, _LONGEST_JUMP):
        if height + speed < 0.0 < height:
            landing = ticks - 1 + height / -speed
            middle_of_last_tick = (round(ticks / tuning.tick_length) - 0.5) * tuning.tick_length
            return ticks, landing / middle_of_last_tick
        height += speed
        speed = (speed - tuning.gravity) * tuning.vertical_drag
    return 0.0, 1.0


def _size(value: float) -> float:
    """Rounded as in Minecraft, unless that would keep a large body out of a gap of its own size."""
    return float32(value) if value < 2 else value


MINECRAFT = Profile()
"""A player of Minecraft Java 1.21.11. It will always mean that version."""
