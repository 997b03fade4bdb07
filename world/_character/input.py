"""What a player asks for."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from voxelcollide._support import checks
from voxelcollide._support.fields import Shown, description, document, like_constructor
from voxelcollide.kernels.character.fields import Keys
from voxelcollide.kernels.core.fields import declared_in
from voxelcollide.kernels.runtime import Native, derived, fill, inline, made, native

LIMITS: Any = Keys()  # the declaration of each key


class _Pressed(Native):
    __slots__ = ()

    _keys: Keys


@dataclass(frozen=True, init=False, kw_only=True)
class Input(Shown, _Pressed):
    """The keys that are held for a tick."""

    __slots__ = ("__weakref__",)

    forward: float
    left: float
    yaw: float
    jump: bool
    sprint: bool
    sneak: bool
    pitch: float
    use_item: bool

    @native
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
        keys = Keys(
            forward=checks.number(forward, "forward", LIMITS.forward.low, LIMITS.forward.high),
            left=checks.number(left, "left", LIMITS.left.low, LIMITS.left.high),
            yaw=checks.number(yaw, "yaw"),
            jump=checks.flag(jump, "jump"),
            sprint=checks.flag(sprint, "sprint"),
            sneak=checks.flag(sneak, "sneak"),
            pitch=checks.number(pitch, "pitch", LIMITS.pitch.low, LIMITS.pitch.high),
            use_item=checks.flag(use_item, "use_item"),
        )
        fill(self, keys)

    def __reduce__(self) -> tuple[Any, ...]:
        return made, (type(self), self._keys), None if type(self) is Input else vars(self)

    @like_constructor
    def replace(self, **changes: Any) -> Input:
        """A copy with some fields changed."""
        return Input(**{field.name: getattr(self, field.name) for field in fields(self)} | changes)


document(Input, {name: description(declared) for name, declared in declared_in(Keys).items()})
for _name in Keys._fields:
    setattr(Input, _name, property(derived(Input, _name, f"return self._keys.{_name}")))
NO_INPUT = Input()


@inline
def keys_of(input: object) -> Keys:
    """An argument that must be an Input, as kernels see it."""
    return checks.instance(input, Input, "input")._keys


@inline
def input_of(keys: Keys) -> Input:
    return made(Input, keys)
