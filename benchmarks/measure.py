"""Timing, and the two things that a suite reports: rows against peers, and budgets."""

import importlib
import importlib.util
import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """Our seconds and another library's, timed in turns. Only these go to docs/performance.md.

    Rows of one name are one job with several peers, and share `ours`. `target` is the least ratio that we aim for.
    """

    name: str
    ours: float
    peer: float
    peer_name: str
    target: float | None = None
    note: str = ""

    @property
    def ratio(self):
        return self.peer / self.ours

    @property
    def budget(self):
        return self.target and Budget(self.name, self.ours, self.peer, self.peer_name, 1 / self.target)


@dataclass(frozen=True)
class Budget:
    """A cost that is only printed. It may be at `most` so many times its `base`: other work of ours, or a constant."""

    name: str
    ours: float
    base: float | None = None
    base_name: str = ""
    most: float | None = None
    note: str = ""
    unit: str = "s"

    @property
    def is_missed(self):
        return self.most is not None and self.ours > self.most * self.base


def results_of(suite):
    return importlib.import_module(f"benchmarks.{suite}").rows()


def optional_peer(name):
    """The module of a peer that has no wheel for some Pythons, or None."""
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


def median_times(*functions, calls=1, rounds=7):
    """The seconds of a call of each function in its median round. They take turns, so a busy moment hurts all alike."""
    times = [[] for _ in functions]
    for function in functions:
        function()
    for _ in range(rounds):
        for index, function in enumerate(functions):
            start = time.perf_counter()
            for _ in range(calls):
                function()
            times[index].append((time.perf_counter() - start) / calls)
    return [statistics.median(each) for each in times]
