"""Catching the signals that end a process, so that edits are saved on the way out."""

from __future__ import annotations

import _thread
import ctypes
import functools
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Closing the terminal sends SIGHUP, or on Windows SIGBREAK. Each platform lacks the other.
_ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_CTRL_CLOSE_EVENT = 2
_CONSOLE_GRACE_SECONDS = 5  # after which Windows ends the process anyway


@contextmanager
def ending_on_signals(end: Callable[[BaseException], None]) -> Iterator[None]:
    """Such a signal hands `end` a KeyboardInterrupt or a SystemExit.

    One that is ignored, or has a handler of the user's, is left alone.
    """
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in _ENDINGS if is_main and hasattr(signal, name)]
    taken = {number: handler for number in numbers if _is_default(handler := signal.getsignal(number))}

    def on_signal(number: int, _: object) -> None:
        end(KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number))

    for number in taken:
        signal.signal(number, on_signal)
    if sys.platform == "win32":
        _outlast_the_console()
    try:
        yield
    finally:
        for number, handler in taken.items():
            signal.signal(number, handler)


def _is_default(handler: object) -> bool:
    """pyglet's own handler counts as a default. On macOS it is installed if the program used pyglet before `run`."""
    is_pyglets = getattr(handler, "__module__", None) == "pyglet.app.cocoa"
    return is_pyglets or handler in (signal.SIG_DFL, signal.default_int_handler)


if sys.platform == "win32":

    @functools.cache  # which also keeps the callback alive
    def _outlast_the_console() -> object:
        """Windows ends the process once a console handler returns, and Python's own returns before any Python runs."""

        def on_console_event(event: int) -> bool:
            if event == _CTRL_CLOSE_EVENT and callable(signal.getsignal(signal.SIGBREAK)):
                _thread.interrupt_main(signal.SIGBREAK)
                time.sleep(_CONSOLE_GRACE_SECONDS)
            return False

        callback = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(on_console_event)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(callback, True)
        return callback
