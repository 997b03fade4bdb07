"""Splitting a batch over threads. Kernels release the GIL, so plain threads run them side by side."""

from __future__ import annotations

import _thread
from _thread import LockType, allocate_lock
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue

from voxelcollide._support import checks

MAX_THREADS = 256
# The fewest rows that are worth a thread, which costs as much to start as a few hundred moves.
SHARE_OF_MOVES = 256
LIGHT_SHARE = 16_384  # of rows that take a few nanoseconds each
# A large batch is cut finer, so that a thread that starts late or has the harder rows does fewer of them.
_SHARES_PER_PART, _PARTS_PER_THREAD = 24, 8


def in_parts(work: Callable[[slice], object], count: int, threads: int, least_share: int = SHARE_OF_MOVES) -> None:
    """Call `work` on slices that together cover `count` rows. No work outlives the call, so forking stays safe.

    `threading` and `concurrent.futures` will not do: Ctrl-C can leave the locks that they write in Python held.
    """
    threads = min(checks.integer(threads, "threads", 1, MAX_THREADS), count // least_share)
    if threads <= 1:
        work(slice(0, count))
        return
    parts = threads * min(max(count // (threads * least_share * _SHARES_PER_PART), 1), _PARTS_PER_THREAD)
    waiting = iter([slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)])

    def take_parts() -> None:
        for rows in waiting:
            work(rows)

    outcomes: SimpleQueue[BaseException | None] = SimpleQueue()
    locks = [allocate_lock() for _ in range(threads - 1)]  # each thread holds one while it works
    try:
        for lock in locks:
            _thread.start_new_thread(_report, (take_parts, lock, outcomes))
        take_parts()
        errors = [outcomes.get() for _ in locks]
    finally:  # after an error or Ctrl-C, the caller may free what a kernel is still reading
        deque(waiting, maxlen=0)
        for lock in locks:
            with lock:
                pass
    for error in filter(None, errors):
        raise error


def _report(work: Callable[[], object], lock: LockType, outcomes: SimpleQueue[BaseException | None]) -> None:
    try:
        with lock:
            work()
    except BaseException as error:
        outcomes.put(error)
    else:
        outcomes.put(None)
