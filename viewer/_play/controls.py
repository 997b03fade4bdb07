"""From key and mouse events to what the player asks for."""

from __future__ import annotations

import math

from voxelcollide.world import Input

HELP = (
    ("W A S D", "walk"),
    ("Mouse, arrows", "look"),
    ("Space", "jump, swim"),
    ("Ctrl, W twice", "sprint"),
    ("Shift", "sneak"),
    ("F, Space twice", "fly"),
    ("Left click", "break"),
    ("Right click", "place"),
    ("Middle click", "pick block"),
    ("1-9, wheel", "choose block"),
    ("Q", "throw"),
    ("R", "respawn"),
    ("Enter", "save"),
    ("F3", "collision debug"),
    ("F5", "third person"),
    ("F1", "hide overlay"),
    ("H", "this help"),
    ("Esc", "release mouse"),
)
DEGREES_PER_PIXEL = 0.15
_DEGREES_PER_SECOND = 120.0
_DOUBLE_TAP_SECONDS = 0.3
_REPEAT_SECONDS = 0.25
_REPEATING = ("mouse_left", "mouse_right", "q")


class Controls:
    """Keys and buttons go by names such as "w", "space", "f3" and "mouse_left". Times are in seconds."""

    def __init__(self, yaw: float = 0.0, pitch: float = 0.0) -> None:
        self.yaw = self.pitch = 0.0
        self.turn(yaw, pitch)
        self.held: set[str] = set()
        self.went_down: set[str] = set()  # since the last frame
        self.captured = False
        self._presses: list[str] = []
        self._last_press: tuple[str, float] = ("", -math.inf)
        self._until_repeat: dict[str, float] = {}
        self._tap_sprint = False
        self._skip_motion = False
        self._wheel = 0.0

    def press(self, key: str, now: float) -> None:
        if key in self.held:
            return
        if key == "escape":
            self.captured = False
            self.held -= {name for name in self.held if name.startswith("mouse_")}
        elif key.startswith("mouse_") and not self.captured:
            # This click only captures the mouse. Capturing warps the pointer, which must not turn the camera.
            self.captured = self._skip_motion = True
            return
        is_double = self._last_press[0] == key and now - self._last_press[1] <= _DOUBLE_TAP_SECONDS
        self._last_press = ("" if is_double else key), now
        self.held.add(key)
        self.went_down.add(key)
        self._presses += [key, "double_space"] if is_double and key == "space" else [key]
        self._until_repeat[key] = _REPEAT_SECONDS
        if key == "w":
            self._tap_sprint = is_double

    def release(self, key: str) -> None:
        self.held.discard(key)

    def lose_focus(self) -> None:
        """Releases go to another window from now on, so no key may stay down."""
        self.held.clear()
        self.captured = False

    def move_mouse(self, right: float, up: float) -> None:
        if self.captured and not self._skip_motion:
            self.turn(right * DEGREES_PER_PIXEL, -up * DEGREES_PER_PIXEL)
        self._skip_motion = False

    def scroll(self, up: float) -> None:
        """A touchpad scrolls by fractions of a notch, which add up."""
        self._wheel, notches = math.modf(self._wheel + up)
        self._presses += ["wheel_up" if notches > 0 else "wheel_down"] * int(abs(notches))

    def turn(self, right: float, down: float) -> None:
        self.yaw = (self.yaw + right + 180) % 360 - 180
        self.pitch = min(max(self.pitch + down, -90.0), 90.0)

    def frame(self, seconds: float) -> tuple[Input, list[str]]:
        """The movement for a frame, and the presses since the last. A key that came and went in between counts.

        The presses include the repeats of a held key, "double_space", "wheel_up" and "wheel_down".
        """
        down = self.held | self.went_down
        presses = self._presses
        self.went_down = set()
        self._presses = []
        for key in _REPEATING:
            if key in self.held and key not in presses:
                self._until_repeat[key] -= seconds
                if self._until_repeat[key] <= 0:
                    self._until_repeat[key] = _REPEAT_SECONDS
                    presses.append(key)

        def axis(more: str, less: str) -> int:
            return (more in down) - (less in down)

        turn = _DEGREES_PER_SECOND * seconds
        self.turn(axis("right", "left") * turn, axis("down", "up") * turn)
        keys = Input(
            forward=axis("w", "s"),
            left=axis("a", "d"),
            yaw=self.yaw,
            jump="space" in down,
            sprint="ctrl" in down or (self._tap_sprint and "w" in down),
            sneak="shift" in down,
        )
        return keys, presses
