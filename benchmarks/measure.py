"""Timing, and the row that every benchmark reports."""

import importlib
import importlib.util
import statistics
import time
from dataclasses import dataclass


class Timing(float):
    """The seconds of the best round. `typical` is the median round."""

    def __new__(cls, best, typical):
        timing = super().__new__(cls, best)
        timing.typical = typical
        return timing

    def __truediv__(self, count):
        return Timing(float(self) / count, self.typical / count)


@dataclass(frozen=True)
class Row:
    """One measurement in seconds. `target` is the least ratio of the peer's time to ours, in a typical round."""

    name: str
    ours: float
    peer: float | None = None
    peer_name: str = ""
    target: float | None = None
    note: str = ""

    @property
    def ratio(self):
        return None if self.peer is None else float(self.peer) / self.ours

    @property
    def typical_ratio(self):
        if self.peer is None or not isinstance(self.ours, Timing):
            return None
        return getattr(self.peer, "typical", self.peer) / self.ours.typical

    @property
    def misses_target(self):
        return self.target is not None and (self.typical_ratio or self.ratio) < self.target


def cost_row(name, ours, base, base_name, most=None, note=""):
    """A row against other work of our own, which it may cost at `most` so many times."""
    cost = f"{ours.typical / base.typical:.3g} times as costly" + (f", of at most {most:g}" if most else "")
    return Row(name, ours, base, base_name, most and 1 / most, f"{cost}; {note}" if note else cost)


def optional_peer(name):
    """The module of a peer that has no wheel for some Pythons, or None."""
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


def best_times(*functions, calls=1, rounds=7):
    """The `Timing` of one call of each function. They take turns, so that a busy moment hurts all alike."""
    times = [[] for _ in functions]
    for function in functions:
        function()
    for _ in range(rounds):
        for index, function in enumerate(functions):
            start = time.perf_counter()
            for _ in range(calls):
                function()
            times[index].append((time.perf_counter() - start) / calls)
    return [Timing(min(each), statistics.median(each)) for each in times]
