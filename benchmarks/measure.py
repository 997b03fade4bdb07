"""Timing, and the row that every benchmark reports."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One measurement in seconds. `target` is the least ratio of the peer's time to ours that we promise."""

    name: str
    ours: float
    peer: float | None = None
    peer_name: str = ""
    target: float | None = None
    note: str = ""

    @property
    def ratio(self):
        return None if self.peer is None else self.peer / self.ours


def best_times(*functions, calls=1, rounds=7):
    """The best time of one call of each function. They take turns, so that a busy moment hurts all alike."""
    best = [float("inf")] * len(functions)
    for function in functions:
        function()
    for _ in range(rounds):
        for index, function in enumerate(functions):
            start = time.perf_counter()
            for _ in range(calls):
                function()
            best[index] = min(best[index], (time.perf_counter() - start) / calls)
    return best
