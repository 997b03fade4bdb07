"""Splitting a batch over threads. Kernels release the GIL, so plain threads run them side by side."""

from __future__ import annotations

from collections.abc import Callable

from voxelcollide._support import checks

MAX_THREADS = 256
# Starting a thread costs as much as a few hundred moves.
_SMALLEST_SHARE = 256


def in_parts(work: Callable[[slice], object], count: int, threads: int) -> None:
    """Call `work` on slices that together cover `count` rows. No thread outlives the call, so forking stays safe."""
    parts = min(checks.integer(threads, "threads", 1, MAX_THREADS), count // _SMALLEST_SHARE)
    if parts <= 1:
        work(slice(0, count))
        return
    from concurrent.futures import ThreadPoolExecutor  # it takes a twentieth of the time to start

    first, *others = [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
    with ThreadPoolExecutor(len(others)) as pool:
        pending = [pool.submit(work, rows) for rows in others]
        work(first)
    for future in pending:
        future.result()
