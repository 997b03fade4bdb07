"""The window: its events go to the controls, and its loop runs the game."""

from __future__ import annotations

import time
from typing import Any

import pyglet.app
from pyglet.event import EVENT_HANDLED
from pyglet.window import key, mouse

from voxelcollide.viewer._gl.display import open_window
from voxelcollide.viewer._gl.own_drawing import call_on_draw
from voxelcollide.viewer._gl.platforms import window_class
from voxelcollide.viewer._gl.renderer import Renderer
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.viewer._play.play import Play

_FIRST_MESHING_SECONDS = 0.6  # before the window shows, so that it opens on a landscape
_SHORTEST_FRAME = 1 / 250  # where vertical sync does not hold the loop back
_SHORTEST_IDLE_FRAME = 1 / 30
_EVENT_SECONDS = 0.001  # left free after each frame: Cocoa's loop handles only one event before it asks for the next
_BUTTONS = {mouse.LEFT: "mouse_left", mouse.MIDDLE: "mouse_middle", mouse.RIGHT: "mouse_right"}
_ALIASES = {side + name: name for name in ("shift", "ctrl", "alt") for side in "lr"}
_ALIASES |= {side + name: "alt" for name in ("option", "meta") for side in "lr"}  # on a Mac; with Shift under X11
_ALIASES |= {"return": "enter", "num_enter": "enter"}


class FrameLoop:
    """Runs the game in pyglet's own event loop, which on some Macs is the only one that gets every event.

    Cocoa and Windows call Python back through ctypes, which swallows exceptions. So none leaves a frame: it is kept in
    `error`, and the loop ends in the usual way.
    """

    def __init__(self, play: Play) -> None:
        self.error: BaseException | None = None
        self._play = play
        self._is_in_frame = False
        self._started = self._due = 0.0

    def run(self, *, multisample: bool) -> None:
        play = self._play
        play.awaits_start = True
        caption = f"{play.options.title} - voxelcollide"
        self._window = open_window(play.options.size, caption, multisample=multisample, kind=window_class())
        try:
            self._events = EventHandler(self._window, play)
            self._window.push_handlers(self._events)
            self._composer = FrameComposer(play)
            self._renderer = Renderer(self._composer, shadows=play.options.shadows)
            self._renderer.draw(self._composer.compose(play.options.size, 0.0, budget=_FIRST_MESHING_SECONDS))
            self._window.set_visible(True)
            self._window.activate()
            self._started = time.perf_counter()
            with self._window.running(self._on_timer):
                pyglet.app.run(_SHORTEST_FRAME / 2)
        finally:
            self._window.close()

    def interrupt(self, error: BaseException) -> None:
        """End with an error, from a signal handler. It breaks into a frame, whose callback may be stuck."""
        self.error = self.error or error
        if self._is_in_frame:
            self._is_in_frame = False
            raise error

    def _on_timer(self) -> None:
        try:
            self._is_in_frame = True
            if not (self.error or self._play.is_over) and time.perf_counter() >= self._due:
                self._frame()
            self._is_in_frame = False
        except BaseException as error:
            self._is_in_frame = False
            self.error = self.error or error
        if self.error or self._play.is_over:
            pyglet.app.exit()

    def _frame(self) -> None:
        play, window = self._play, self._window
        seconds = time.perf_counter() - self._started
        self._started += seconds
        self._events.follow_capture()
        play.update(seconds)
        window.switch_to()
        width, height = window.get_framebuffer_size()
        if width > 0 and height > 0 and not play.is_over:  # a minimized window may have no pixels
            self._renderer.draw(self._composer.compose((width, height), seconds))
            call_on_draw(play, window, window.get_size())
            window.flip()
        shortest = _SHORTEST_FRAME if self._events.is_active else _SHORTEST_IDLE_FRAME
        self._due = max(self._started + shortest, time.perf_counter() + _EVENT_SECONDS)


class EventHandler:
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

    def on_key_press(self, symbol: int | None, modifiers: int) -> Any:
        self._controls.press(_name_of(symbol))
        return EVENT_HANDLED

    def on_key_release(self, symbol: int | None, modifiers: int) -> None:
        self._controls.release(name := _name_of(symbol))
        self._keys_down().difference_update([other for other in self._keys_down() if _name_of(other) == name])

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        if button in _BUTTONS:
            self._controls.press(_BUTTONS[button])

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._controls.release(_BUTTONS.get(button, ""))

    def on_mouse_motion(self, x: int, y: int, dx: float, dy: float) -> None:
        if self._has_mouse:
            self._controls.move_mouse(dx, dy)

    def on_mouse_drag(self, x: int, y: int, dx: float, dy: float, buttons: int, modifiers: int) -> None:
        self.on_mouse_motion(x, y, dx * self._window.drag_factor, dy * self._window.drag_factor)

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


def _name_of(symbol: int | None) -> str:
    """A Mac has no symbol for some keys."""
    name = "unknown" if symbol is None else str(key.symbol_string(symbol)).lower().lstrip("_")
    return _ALIASES.get(name, name)
