"""Changes that take effect whole or not at all, whatever interrupts them: Ctrl-C, a MemoryError or a fork.

This is write-ahead logging. A change is first prepared aside, where failing harms nothing. One assignment then records
the steps that apply it, and from that moment it has happened: if the steps are cut short, they are run again before
anything reads the data. So running a step twice must do what running it once does.

A change that is a single call of compiled code needs none of this, as long as it calls no Python and allocates nothing
after its first write.
"""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable
from typing import TypeAlias

from voxelcollide.kernels.runtime import Lock, Native, new_lock

Step: TypeAlias = Callable[[], object]

_journals: weakref.WeakSet[Journal] = weakref.WeakSet()


class Journal(Native):
    """The base of whatever owns data that kernels read. To use the data, hold `lock` and call `recover` first.

    Take the lock by `with owner.lock` itself. Ctrl-C can strike between any two lines of a context manager that is
    written in Python, and would leave it held.
    """

    __slots__ = ()

    lock: Lock
    is_ready: bool  # compiled code may use the data as it is. Every commit clears it, and the owner sets it
    pending: tuple[Step, ...]

    def __init__(self) -> None:
        self.lock = new_lock()
        self.is_ready, self.pending = False, ()
        _journals.add(self)

    def commit(self, *steps: Step) -> None:
        try:
            self.is_ready, self.pending = False, steps
            self.recover()
        finally:
            self.recover()

    def recover(self) -> None:
        if steps := self.pending:
            for step in steps:
                step()
            self.is_ready, self.pending = False, ()  # a signal handler may have set it meanwhile


def _renew_locks() -> None:
    """A forked child has none of the threads that may have held them."""
    renewed: dict[Lock, Lock] = {}  # some share one
    for journal in _journals:
        journal.lock = renewed.setdefault(journal.lock, new_lock())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)
