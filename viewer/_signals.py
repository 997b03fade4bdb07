"""Turning the signals that end a process into an exception, so that edits are saved on the way out."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# SIGHUP comes when the terminal is closed. Windows has none.
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """The first such signal raises SystemExit. One that is ignored, or has a handler of the user's, is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _ENDINGS if is_main and signal.getsignal(number) == signal.SIG_DFL]

    def leave(number: int, _: object) -> None:
        for other in taken:  # a closing terminal may send a second one, which would cut the save short
            signal.signal(other, signal.SIG_IGN)
        raise SystemExit(128 + number)

    for number in taken:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
