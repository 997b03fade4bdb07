"""Writing to a terminal, which must never receive a control character from a file."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import TextIO

from tqdm import tqdm


def say(message: str) -> None:
    """One line on standard error, above any progress bar. Arguments of `load` are named as options."""
    message = re.sub(r"`(scale|up|area)`", r"--\1", message)
    tqdm.write(_safe(f"voxelcollide: {message}", sys.stderr), file=sys.stderr)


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
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
