"""From key and mouse events to what the player asks for."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Set

from voxelcollide.viewer._play.bindings import WHEEL, Bindings
from voxelcollide.world import Input

DEGREES_PER_PIXEL = 0.15
_DEGREES_PER_SECOND = 120.0
_REPEAT_SECONDS = 0.25
_REPEATING = ("break", "place", "throw")
_TAPPED = frozenset(["forward", "jump"])  # a double tap means something, so two presses must never merge into one


class Controls:
    """Keys and buttons go by names such as "w", "space", "f3" and "mouse_left". Times are in seconds.

    Attributes:
        held, pressed: The keys that are down, and those that went down since the last tick.
        pressed_in_frame: Those that went down since the last frame.
        is_paused: Nothing turns the view, and no press is kept for a later tick.
    """

    def __init__(self, bindings: Bindings, yaw: float = 0.0, pitch: float = 0.0) -> None:
        self.yaw = self.pitch = 0.0
        self.turn(yaw, pitch)
        self.held: set[str] = set()
        self.pressed: set[str] = set()
        self.pressed_in_frame: set[str] = set()
        self.captured = self.is_paused = False
        self._bindings = bindings
        self._since_frame: list[str] = []  # actions
        self._keys_since_frame: set[str] = set()
        self._unreported: Counter[str] = Counter()  # the presses of each action that no tick has had yet
        self._reported: set[str] = set()  # the actions of the last tick
        self._until_repeat: dict[str, float] = {}
        self._skip_motion = False
        self._wheel = 0.0

    def press(self, key: str) -> None:
        if key in self.held:
            return
        if key.startswith("mouse_") and not self.captured:
            # This click only captures the mouse. Capturing warps the pointer, which must not turn the camera.
            self.captured = self._skip_motion = True
            return
        self.pressed.add(key)
        self._keys_since_frame.add(key)
        self._start(key)
        if self.captured or not key.startswith("mouse_"):  # a button may be bound to releasing the mouse
            self.held.add(key)

    def release(self, key: str) -> None:
        self.held.discard(key)

    def lose_focus(self) -> None:
        """Releases go to another window from now on, so no key may stay down."""
        self.held.clear()
        self.captured = False

    def move_mouse(self, right: float, up: float) -> None:
        if self.captured and self._bindings["look"] and not (self._skip_motion or self.is_paused):
            self.turn(right * DEGREES_PER_PIXEL, -up * DEGREES_PER_PIXEL)
        self._skip_motion = False

    def scroll(self, up: float) -> None:
        """A touchpad scrolls by fractions of a notch, which add up."""
        self._wheel, notches = math.modf(self._wheel + up)
        for _ in range(int(abs(notches))):
            self._start(WHEEL[notches < 0])

    def turn(self, right: float, down: float) -> None:
        self.yaw = (self.yaw + right + 180) % 360 - 180
        self.pitch = min(max(self.pitch + down, -90.0), 90.0)

    def frame(self, seconds: float) -> list[str]:
        """Turn by the keys for a frame, and return the actions that were started or repeated since the last."""
        actions, self._since_frame = self._since_frame, []
        self.pressed_in_frame, self._keys_since_frame = self._keys_since_frame, set()
        if self.is_paused:
            self.pressed.clear()
            self._unreported.clear()
            return actions
        held = self._held_actions()
        for action in _REPEATING:
            if action in held and action not in actions:
                self._until_repeat[action] -= seconds
                if self._until_repeat[action] <= 0:
                    self._until_repeat[action] = _REPEAT_SECONDS
                    actions.append(action)
        active = held.union(actions)
        turn = _DEGREES_PER_SECOND * seconds
        self.turn(_axis(active, "look_right", "look_left") * turn, _axis(active, "look_down", "look_up") * turn)
        return actions

    def movement(self) -> Input:
        """The input for one tick. A tap between two ticks counts as a press, and a quick release as a release."""
        pressed = set(self._unreported)
        released = pressed & self._reported & _TAPPED
        active = self._reported = (self._held_actions() | pressed) - released
        self._unreported -= Counter(pressed - released)
        return Input(
            forward=_axis(active, "forward", "back"),
            left=_axis(active, "left", "right"),
            yaw=self.yaw,
            pitch=self.pitch,
            jump="jump" in active,
            sprint="sprint" in active,
            sneak="sneak" in active,
        )

    def end_tick(self) -> None:
        self.pressed.clear()
        if self.is_paused:  # or `on_draw` would take the key that paused the game for one that resumes it
            self.pressed_in_frame.clear()

    def _start(self, key: str) -> None:
        actions = self._actions_of({key})
        self._since_frame += actions
        for action in set(actions) - self._held_actions():
            self._unreported[action] = min(self._unreported[action] + 1, 2 if action in _TAPPED else 1)
        self._until_repeat |= dict.fromkeys(actions, _REPEAT_SECONDS)
        if "release_mouse" in actions:
            self.captured = False
            self.held -= {name for name in self.held if name.startswith("mouse_")}

    def _held_actions(self) -> set[str]:
        return set(self._actions_of(self.held))

    def _actions_of(self, keys: Set[str]) -> list[str]:
        return [action for action, bound in self._bindings.items() if not keys.isdisjoint(bound)]


def _axis(active: Set[str], more: str, less: str) -> int:
    return (more in active) - (less in active)
