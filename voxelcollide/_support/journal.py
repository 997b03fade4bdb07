"""Changes that take effect whole or not at all, whatever interrupts them: Ctrl-C, a MemoryError or a fork.

This is write-ahead logging. A change is first prepared aside, where failing harms nothing. One assignment then records
the steps that apply it, and from that moment it has happened: if the steps are cut short, they are run again before
anything reads the data. So running a step twice must do what running it once does.
"""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable
from typing import TypeAlias

Step: TypeAlias = Callable[[], object]

_journals: weakref.WeakSet[Journal] = weakref.WeakSet()


class Journal:
    """The base of whatever owns data that kernels read. To use the data, hold `lock` and call `recover` first.

    Take the lock by `with owner.lock` itself. Ctrl-C can strike between any two lines of a context manager that is
    written in Python, and would leave it held.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.pending: tuple[Step, ...] = ()
        _journals.add(self)

    def commit(self, *steps: Step) -> None:
        try:
            self.pending = steps
            self.recover()
        finally:
            self.recover()

    def recover(self) -> None:
        for step in self.pending:
            step()
        self.pending = ()


def _renew_locks() -> None:
    """A forked child has none of the threads that may have held them."""
    for journal in _journals:
        journal.lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)
