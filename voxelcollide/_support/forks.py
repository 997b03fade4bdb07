"""Keeping a forked child from waiting for a thread that it does not have.

A lock is either renewed in the child, as a journal's is, or is one of these, which a fork waits for.
"""

from __future__ import annotations

import logging  # noqa: F401 - so that a fork takes its lock after `importing`, as an import that makes a logger does
import os
import threading

from voxelcollide.kernels.runtime.caching import cached_property

__all__ = ["cached_property", "drawing_progress", "extending_looks", "importing"]

# Held around every import inside a function. Python keeps a module locked while it is imported, in a child too.
importing = threading.RLock()
drawing_progress = threading.RLock()
extending_looks = threading.RLock()


def _import_lazy_parts_of_numpy() -> None:
    """numpy imports them on first use, which for `np.unique` could be anywhere."""
    import numpy.ma
    import numpy.random  # noqa: F401


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_import_lazy_parts_of_numpy)
    for _lock in (extending_looks, drawing_progress, importing):  # a fork takes them from the last to the first
        os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
