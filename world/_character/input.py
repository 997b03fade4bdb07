"""What a player asks for."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from typing import Any

from voxelcollide import Vec3
from voxelcollide._shapes.rotations import sine_and_cosine
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide._support.fields import description, document, like_constructor
from voxelcollide.kernels.character.fields import MAX_PITCH, Keys
from voxelcollide.kernels.core.fields import declared_in


@dataclass(frozen=True, init=False, kw_only=True)
class Input:
    """The keys that are held for a tick."""

    forward: float
    left: float
    yaw: float
    jump: bool
    sprint: bool
    sneak: bool
    pitch: float
    use_item: bool

    def __init__(
        self,
        *,
        forward: float = 0.0,
        left: float = 0.0,
        yaw: float = 0.0,
        jump: bool = False,
        sprint: bool = False,
        sneak: bool = False,
        pitch: float = 0.0,
        use_item: bool = False,
    ) -> None:
        # Games make one of these every tick, so the usual case skips the slower checks.
        if not (type(jump) is type(sprint) is type(sneak) is type(use_item) is bool):
            jump = checks.flag(jump, "jump")
            sprint = checks.flag(sprint, "sprint")
            sneak = checks.flag(sneak, "sneak")
            use_item = checks.flag(use_item, "use_item")
        forward, left = checks.number(forward, "forward", -1, 1), checks.number(left, "left", -1, 1)
        yaw = checks.number(yaw, "yaw")
        if not (type(pitch) is float and abs(pitch) <= MAX_PITCH):
            pitch = checks.number(pitch, "pitch", -MAX_PITCH, MAX_PITCH)
        self._keys: Keys
        vars(self).update(
            forward=forward,
            left=left,
            yaw=yaw,
            jump=jump,
            sprint=sprint,
            sneak=sneak,
            pitch=pitch,
            use_item=use_item,
            _keys=Keys(forward, left, yaw, jump, sprint, sneak, pitch, use_item),
        )

    @like_constructor
    def replace(self, **changes: Any) -> Input:
        """A copy with some fields changed."""
        return Input(**{field.name: getattr(self, field.name) for field in fields(self)} | changes)


document(Input, {name: description(declared) for name, declared in declared_in(Keys).items()})
NO_INPUT = Input()


def keys_of(input: Input) -> Keys:
    """An argument that must be an Input, as kernels see it."""
    return (input if type(input) is Input else checks.instance(input, Input, "input"))._keys


def input_of(keys: Keys) -> Input:
    return Input(**keys._asdict())


def look_direction(yaw: float, pitch: float) -> Vec3:
    """The unit vector for angles in degrees: yaw 0 faces +Z, yaw 90 faces -X, and positive pitch looks down."""
    sin_yaw, cos_yaw = sine_and_cosine(checks.number(yaw, "yaw"))
    sin_pitch, cos_pitch = sine_and_cosine(checks.number(pitch, "pitch"))
    return Vec3(0.0 - sin_yaw * cos_pitch, 0.0 - sin_pitch, 0.0 + cos_yaw * cos_pitch)


def look_angles(direction: VectorLike) -> tuple[float, float]:
    """The yaw, from -180 to 180, and the pitch that look along `direction`. With no horizontal part, the yaw is 0."""
    x, y, z = checks.vector(direction, "direction")
    return math.degrees(math.atan2(0.0 - x, z + 0.0)), math.degrees(math.atan2(0.0 - y, math.hypot(x, z)))
