"""How a character is built and how it moves."""

from __future__ import annotations

import dataclasses
from typing import Self

from voxelcollide._support import checks
from voxelcollide._support.fields import settings, settings_of
from voxelcollide._support.forks import cached_property
from voxelcollide.kernels.character.state import Pose, Tuning
from voxelcollide.kernels.core.fields import setting
from voxelcollide.kernels.core.vector import Box
from voxelcollide.kernels.runtime import float32, inline
from voxelcollide.kernels.scene.nearby import upright_box
from voxelcollide.world._queries.body import Body, step_settings

TICK_SECONDS = 0.05
"""The length of one of Minecraft's ticks, and of the default profile's."""

MIN_RATE, MAX_RATE = 10, 1000
_LONGEST_JUMP = 200  # ticks of 1/20 s; beyond that, half a tick is of no account

# Minecraft's eyes sit lower in the smaller poses: at 1.27 of 1.5 and at 0.4 of 0.6, against 1.62 of 1.8.
_CROUCH_EYES, _CRAWL_EYES = 1.27 / 1.5 / 0.9, 0.4 / 0.6 / 0.9
# With the default `fly_speed`, flight has Minecraft's acceleration.
_FLY_SPEED, _FLY_ACCELERATION = 0.55, 0.05
_MOST = 100  # of a speed or an acceleration
_SHARED_WITH_TUNING = (
    "sneak_factor",
    "sprint_jump_boost",
    "gravity",
    "climb_speed",
    "rest_speed",
    "mask",
    "keeps_ground_velocity",
    "mob",
    "charges_jump",
    "strafe_factor",
    "back_factor",
    "tick_seconds",
)
_SINGLE = ("air_acceleration", "swim_acceleration", "jump_speed", "horizontal_drag", "vertical_drag")


@settings
class Profile(Body):
    """The size and the feel of a `Character`: a `Body`, and how it moves. The defaults are Minecraft's.

    At any rate of ticks, its units are blocks and Minecraft's ticks of 1/20 s.
    """

    eye_scale: float = setting("The height of the eyes, as a share of `height`.", 0.01, 1, default=0.9)
    crouch_scale: float = setting(
        "Its height when it crouches, as a share of `height`. With 1, it cannot duck.", 0.01, 1, default=1.5 / 1.8
    )
    crawl_scale: float = setting("Likewise when it crawls, swims or glides.", 0.01, 1, default=0.6 / 1.8)
    speed: float = setting(
        "The acceleration on ordinary ground. With the default drag, 0.1 gives 4.317 blocks a second.",
        0,
        _MOST,
        default=0.1,
    )
    sprint_factor: float = setting("Multiplies `speed` and `air_acceleration` in a sprint.", 0, 100, default=1.3)
    sneak_factor: float = setting("Multiplies them when it sneaks.", 0, 1, default=0.3)
    air_acceleration: float = setting("With 0, a jump cannot be steered.", 0, _MOST, default=0.02)
    swim_acceleration: float = setting("In water and lava.", 0, _MOST, default=0.02)
    jump_speed: float = setting(
        "The upward speed that a jump starts with. With 0, it cannot jump.", 0, _MOST, default=0.42
    )
    sprint_jump_boost: float = setting("The forward speed that a sprinting jump adds.", 0, _MOST, default=0.2)
    gravity: float = setting("The downward acceleration.", 0, _MOST, default=0.08)
    horizontal_drag: float = setting(
        "The share of its horizontal velocity that is kept in the air.", 0.01, 1, default=0.91
    )
    vertical_drag: float = setting(
        "Likewise upward and downward. With 1, a fall never stops gaining speed.", 0.01, 1, default=0.98
    )
    climb_speed: float = setting("The upward speed that a ladder gives, before gravity.", 0, _MOST, default=0.2)
    fly_speed: float = setting(
        "The top speed in flight, to within 1%; doubled by sprinting.", 0, _MOST, default=_FLY_SPEED
    )
    rest_speed: float = setting(
        "A slower velocity is stopped, as in Minecraft, unless a force that is weaker still is at work.",
        0,
        _MOST,
        default=0.003,
    )
    tick_seconds: float = setting("The length of a tick.", 1 / MAX_RATE, 1 / MIN_RATE, default=TICK_SECONDS)
    keeps_ground_velocity: bool = setting(
        "In the air it keeps the velocity of the moving solid that it has left, until it stands, swims or climbs.",
        default=True,
    )
    mob: bool = setting(
        "As Minecraft's mobs, it never sprints, crouches or guards an edge, and each axis comes to rest by itself.",
        default=False,
    )
    strafe_factor: float = setting("Multiplies the sideways keys. A horse has 0.5.", 0.01, 1, default=1.0)
    back_factor: float = setting("Multiplies the backward key. A horse has 0.25.", 0.01, 1, default=1.0)
    charges_jump: bool = setting(
        "As a horse, it jumps when the key is let go, and highest after half a second.", default=False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.crawl_scale > self.crouch_scale:
            raise ValueError(f"crawl_scale {self.crawl_scale:g} must not exceed crouch_scale {self.crouch_scale:g}")

    def at_rate(self, ticks_per_second: float) -> Self:
        """The profile that moves as this one does, at 10 to 1,000 ticks a second. Only `tick_seconds` differs."""
        return dataclasses.replace(self, tick_seconds=seconds_at(ticks_per_second, "ticks_per_second"))

    @cached_property
    def body(self) -> Body:
        """Its standing body alone. A profile serves wherever a `Body` does."""
        return Body(**{name: getattr(self, name) for name in settings_of(Body)})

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
        speed = float32(self.speed)
        sprint_factor = 1 + float32(self.sprint_factor - 1)
        is_mount = self.charges_jump or min(self.strafe_factor, self.back_factor) < 1
        tuning = Tuning().assign(
            half_width=self._half_width,
            size=max(self.width, self.height),
            settings=step_settings(self),
            walk_speed=speed,
            sprint_speed=float32(speed * sprint_factor),
            sprint_factor=sprint_factor,
            fly_acceleration=float32(self.fly_speed / _FLY_SPEED * _FLY_ACCELERATION),
            sprint_air_acceleration=float32(float32(self.air_acceleration) * float32(self.sprint_factor)),
            rest_speed_squared=float(f"{self.rest_speed * self.rest_speed:.15g}"),  # Minecraft's is 9e-6
            tick_length=self.tick_seconds / TICK_SECONDS,
            may_tick_plainly=self.tick_seconds / TICK_SECONDS == 1 and not is_mount,
            **{name: getattr(self, name) for name in _SHARED_WITH_TUNING},
            **{name: float32(getattr(self, name)) for name in _SINGLE},
        )
        tuning.jump_length, tuning.jump_pace = _jump_timing(tuning)
        for number, pose in enumerate(self._poses):
            tuning.poses[number] = pose
        return tuning


def seconds_at(rate: float, name: str) -> float:
    """The length of a tick, for an argument that must be a rate."""
    return 1 / checks.number(rate, name, MIN_RATE, MAX_RATE)


@inline
def tuning_of(profile: Profile) -> Tuning:
    return profile._tuning


def body_box(profile: Profile, pose: int) -> Box:
    """The body in a pose, relative to its feet."""
    return upright_box(profile._half_width, profile._poses[pose].height)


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
