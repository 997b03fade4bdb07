"""Writing to a terminal, which must never receive a control character from a file."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import TextIO

from tqdm import tqdm

from voxelcollide._support import forks
from voxelcollide._support.text import printable


class ProgressBar(tqdm):  # type: ignore[type-arg]  # only its stubs are generic
    """A bar that is safe to fork beside: it has no thread of its own, and a fork waits while it is drawn."""

    monitor_interval = 0


ProgressBar.set_lock(forks.drawing_progress)


def say(message: str) -> None:
    """One line on standard error, above any progress bar. Arguments of `load` are named as options."""
    message = re.sub(r"`(scale|up|area)`", r"--\1", message)
    ProgressBar.write(_safe(f"voxelcollide: {message}", sys.stderr), file=sys.stderr)


def show(line: str) -> None:
    """One line on standard output."""
    print(_safe(line, sys.stdout))


def show_table(rows: Iterable[tuple[str, str]]) -> None:
    for label, value in rows:
        show(f"{label:<18}{value}")


def wants_progress() -> bool:
    """Bars are for people, and would only clutter a log."""
    return sys.stderr.isatty()


def _safe(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)
