"""pyglet's window, made to behave alike under X11, on Windows and on macOS.

pyglet reports what a key types. These windows report where it is, as the symbol that it has on a US keyboard.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pyglet
from pyglet.window import key

from voxelcollide._support import forks

if TYPE_CHECKING:

    class Window:
        """Each platform's class has methods of its own, which a type checker on another cannot see."""

        def __getattr__(self, name: str) -> Any: ...

else:
    from pyglet.window import Window

# The keys that type, in runs of a PC keyboard's scan codes. pyglet's symbol for each is its character's code.
_RUNS = {2: "1234567890-=", 16: "qwertyuiop[]", 30: "asdfghjkl;'`", 43: "\\zxcvbnm,./", 57: " "}
_BY_SCAN_CODE = {code: ord(character) for first, run in _RUNS.items() for code, character in enumerate(run, first)}
_BY_SCAN_CODE[15] = key.TAB  # which X11 gives another symbol under Shift
_RETURN_SCAN_CODE = 28
_X11_OFFSET = 8  # from a scan code to an X11 key code
_WINDOWS_KEY_EVENTS = {0x100: "on_key_press", 0x101: "on_key_release", 0x104: "on_key_press", 0x105: "on_key_release"}
# The same keys by macOS's virtual key codes, from 0. A gap is a key of another kind.
_MAC_KEYS = "asdfhgzxcv bqweryt123465=97-80]ou[ip lj'k;\\,/nm.  `"
_TERMINATE_CANCEL, _TERMINATE_NOW = 0, 1


class _GameWindow(Window):
    _on_timer: Callable[[], None] | None = None

    @property
    def drag_factor(self) -> float:
        """What makes the distance of a drag equal to that of the same motion with no button down."""
        return 1.0

    @contextmanager
    def running(self, on_timer: Callable[[], None]) -> Iterator[None]:
        """For as long as pyglet's event loop runs the game."""
        self._on_timer = on_timer
        try:
            yield
        finally:
            self._on_timer = None

    def draw(self, dt: float) -> None:
        """pyglet's loop calls this. Its own would flip the buffers even when no frame is due."""
        if self._on_timer is not None:
            self._on_timer()


class _X11Window(_GameWindow):
    def _event_text_symbol(self, event: Any) -> tuple[str | None, int]:
        scan_code = event.xkey.keycode - _X11_OFFSET if self._has_pc_key_codes() else 0
        text, symbol = super()._event_text_symbol(event)  # type: ignore[misc]
        return text, _BY_SCAN_CODE.get(scan_code, symbol)

    def _has_pc_key_codes(self) -> bool:
        """Some servers, such as XQuartz, number the keys otherwise. There a key goes by what it types."""
        with forks.importing:
            from pyglet.libs.x11 import xlib

        return bool(xlib.XKeysymToKeycode(self._x_display, key.RETURN) == _RETURN_SCAN_CODE + _X11_OFFSET)


class _WindowsWindow(_GameWindow):
    @property
    def drag_factor(self) -> float:
        return float(1 / self.scale)

    def _get_window_proc(self, event_handlers: Any) -> Callable[[Any, int, int, int], Any]:
        pyglets = super()._get_window_proc(event_handlers)  # type: ignore[misc]

        def handle(window: Any, message: int, virtual_key: int, details: int) -> Any:
            # Nine bits, so that an extended key, such as a media key, is not taken for the letter with its scan code.
            if message in _WINDOWS_KEY_EVENTS and (symbol := _BY_SCAN_CODE.get(details >> 16 & 0x1FF)):
                self.dispatch_event(_WINDOWS_KEY_EVENTS[message], symbol, 0)
                return 0
            return pyglets(window, message, virtual_key, details)

        return handle


class _MacWindow(_GameWindow):
    @property
    def drag_factor(self) -> float:
        return float(self._nswindow.backingScaleFactor())

    @contextmanager
    def running(self, on_timer: Callable[[], None]) -> Iterator[None]:
        with forks.importing:
            from pyglet.libs.darwin.quartzkey import keymap

        _close_windows_on_quit()
        added = {code: ord(typed) for code, typed in enumerate(_MAC_KEYS) if typed != " " and code not in keymap}
        keymap.update(added)  # pyglet looks here first, and only then at what the key types
        try:
            with super().running(on_timer):
                yield
        finally:
            for code in added:
                del keymap[code]


def window_class() -> type[_GameWindow]:
    return {"darwin": _MacWindow, "win32": _WindowsWindow}.get(pyglet.compat_platform, _X11Window)


@functools.cache  # which also keeps the callback alive
def _close_windows_on_quit() -> object:
    """Cmd-Q and the Dock's Quit would end the process inside Cocoa. While a game runs, they close its window."""
    with forks.importing:
        from pyglet.libs.darwin.cocoapy import runtime

    def should_terminate(*_: object) -> int:
        windows: list[Any] = [window for window in pyglet.app.windows if isinstance(window, _GameWindow)]
        for window in windows:
            window.dispatch_event("on_close")
        return _TERMINATE_CANCEL if windows else _TERMINATE_NOW

    cocoa: Any = runtime  # which has no types
    return cocoa.add_method(cocoa.get_class("_AppDelegate"), "applicationShouldTerminate:", should_terminate, b"Q@:@")
