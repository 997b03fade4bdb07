"""Splitting a batch over threads. Kernels release the GIL, so plain threads run them side by side."""

from __future__ import annotations

import _thread
from collections.abc import Callable
from queue import SimpleQueue

from voxelcollide._support import checks

MAX_THREADS = 256
# Starting a thread costs as much as a few hundred moves.
_SMALLEST_SHARE = 256


def in_parts(work: Callable[[slice], object], count: int, threads: int) -> None:
    """Call `work` on slices that together cover `count` rows. No work outlives the call, so forking stays safe.

    `threading` and `concurrent.futures` will not do: Ctrl-C can leave the locks that they write in Python held.
    """
    parts = min(checks.integer(threads, "threads", 1, MAX_THREADS), count // _SMALLEST_SHARE)
    if parts <= 1:
        work(slice(0, count))
        return
    first, *others = [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
    outcomes: SimpleQueue[BaseException | None] = SimpleQueue()
    started = 0
    try:
        for rows in others:
            _thread.start_new_thread(_report, (work, rows, outcomes))
            started += 1
        work(first)
    finally:
        errors = [outcomes.get() for _ in range(started)]
    for error in filter(None, errors):
        raise error


def _report(work: Callable[[slice], object], rows: slice, outcomes: SimpleQueue[BaseException | None]) -> None:
    try:
        work(rows)
    except BaseException as error:
        outcomes.put(error)
    else:
        outcomes.put(None)
