"""Keeps edits and queries apart. Kernels read a world's memory without the GIL, so an edit must never overlap one."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Gate:
    """A short query holds `lock`. A batch enters `shared`, beside other batches. An edit enters the gate itself."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._change = threading.Condition(self.lock)
        self._batches = 0
        self._waiting_edits = 0

    def __enter__(self) -> None:
        self.lock.acquire()
        if self._batches:
            self._waiting_edits += 1
            try:
                self._change.wait_for(lambda: not self._batches)
            except BaseException:
                self._stop_waiting()
                self.lock.release()
                raise
            self._stop_waiting()

    def __exit__(self, *_: object) -> None:
        self.lock.release()

    def _stop_waiting(self) -> None:
        self._waiting_edits -= 1
        self._change.notify_all()

    @contextmanager
    def shared(self, prepare: Callable[[], None]) -> Iterator[None]:
        with self.lock:
            self._change.wait_for(lambda: not self._waiting_edits)  # or a stream of batches would starve an edit
            prepare()
            self._batches += 1
        try:
            yield
        finally:
            with self.lock:
                self._batches -= 1
                self._change.notify_all()
