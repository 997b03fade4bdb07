"""The window: its events go to the controls, and its loop runs the game."""

from __future__ import annotations

import time
from typing import Any

from pyglet.event import EVENT_HANDLED
from pyglet.window import key, mouse

from voxelcollide.viewer._gl.display import open_window
from voxelcollide.viewer._gl.renderer import Renderer
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.viewer._play.play import Play

_FIRST_MESHING_SECONDS = 0.6  # before the window shows, so that it opens on a landscape
_SHORTEST_FRAME = 1 / 250  # where vertical sync does not hold the loop back
_SHORTEST_IDLE_FRAME = 1 / 30
_BUTTONS = {mouse.LEFT: "mouse_left", mouse.MIDDLE: "mouse_middle", mouse.RIGHT: "mouse_right"}
_ALIASES = {"lshift": "shift", "rshift": "shift", "lctrl": "ctrl", "rctrl": "ctrl", "lalt": "alt", "ralt": "alt"}
_ALIASES |= {"return": "enter", "num_enter": "enter"}
# X11 reports what a key would type, so a sneaking player's digits arrive as these.
_SHIFTED_DIGITS = {ord(sign): ord(digit) for sign, digit in zip("!@#$%^&*()", "1234567890", strict=True)}


def play_in_window(play: Play, *, multisample: bool) -> None:
    window = open_window(play.options.size, f"{play.options.title} - voxelcollide", multisample=multisample)
    try:
        composer = FrameComposer(play)
        events = _EventHandler(window, play)
        renderer = Renderer(composer)
        window.push_handlers(events)
        renderer.draw(composer.compose(play.options.size, 0.0, budget=_FIRST_MESHING_SECONDS))
        window.set_visible(True)
        _loop(window, events, composer, renderer)
    finally:
        window.close()


def _loop(window: Any, events: _EventHandler, composer: FrameComposer, renderer: Renderer) -> None:
    play = composer.play
    started = time.perf_counter()
    while not play.is_over:
        time.sleep(
            max(0, started + (_SHORTEST_FRAME if events.is_active else _SHORTEST_IDLE_FRAME) - time.perf_counter())
        )
        seconds = time.perf_counter() - started
        started += seconds
        window.dispatch_events()
        events.follow_capture()
        play.update(seconds)
        window.switch_to()
        width, height = window.get_framebuffer_size()
        if width > 0 and height > 0:  # a minimized window may have no pixels
            renderer.draw(composer.compose((width, height), seconds))
            window.flip()


class _EventHandler:
    """pyglet calls the `on_` methods. Some return EVENT_HANDLED, or it would close the window itself."""

    def __init__(self, window: Any, play: Play) -> None:
        self.is_active = True
        self._window = window
        self._play = play
        self._controls = play.controls
        self._has_mouse = False

    def follow_capture(self) -> None:
        if self._has_mouse != self._controls.captured:
            self._has_mouse = self._controls.captured
            self._window.set_exclusive_mouse(self._has_mouse)

    def on_key_press(self, symbol: int, modifiers: int) -> Any:
        self._controls.press(_name_of(symbol), time.perf_counter())
        return EVENT_HANDLED

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._controls.release(name := _name_of(symbol))
        self._keys_down().difference_update([other for other in self._keys_down() if _name_of(other) == name])

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        if button in _BUTTONS:
            self._controls.press(_BUTTONS[button], time.perf_counter())

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._controls.release(_BUTTONS.get(button, ""))

    def on_mouse_motion(self, x: int, y: int, dx: float, dy: float) -> None:
        if self._has_mouse:
            self._controls.move_mouse(dx, dy)

    def on_mouse_drag(self, x: int, y: int, dx: float, dy: float, buttons: int, modifiers: int) -> None:
        self.on_mouse_motion(x, y, dx, dy)

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        self._controls.scroll(scroll_y)

    def on_activate(self) -> None:
        self.is_active = True

    def on_deactivate(self) -> None:
        self.is_active = False
        self._controls.lose_focus()
        self._keys_down().clear()

    def on_close(self) -> Any:
        self._play.is_over = True
        return EVENT_HANDLED

    def _keys_down(self) -> set[int]:
        """On X11, pyglet drops the press of any key whose release it missed, taking it for a repeat."""
        return getattr(self._window, "pressed_keys", set())


def _name_of(symbol: int) -> str:
    name = str(key.symbol_string(_SHIFTED_DIGITS.get(symbol, symbol))).lower().lstrip("_")
    return _ALIASES.get(name, name)
