"""Sorting a list of integers."""

from __future__ import annotations

from voxelcollide.kernels.runtime import List, helper


@helper
def sort_in_place(values: List[int]) -> None:
    """Shell's sort: quick for the usual few, and tolerable for thousands."""
    gap = len(values)
    while gap > 1:
        gap = max(gap * 4 // 9, 1)
        for index in range(gap, len(values)):
            value = values[index]
            place = index
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
