"""Blocks that come as indices into a palette of someone else's: a user's, or a file's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide._support import checks
from voxelcollide.world._storage.cells import Cells


def checked_ids(ids: ArrayLike) -> NDArray[Any]:
    array = checks.numbers(checks.as_sequence(ids), "ids", kinds="iub")
    return array if array.dtype.kind in "iu" else array.astype(np.uint8)  # flags would index as a mask


def checked_names(palette: Any) -> Sequence[str]:
    """A user's palette. One that can be indexed is not copied, since it may be long and hardly used."""
    if isinstance(palette, (str, Mapping, set, frozenset)) or not isinstance(palette, Iterable):
        raise TypeError(f"palette must be a list of block names, not a {type(palette).__name__}")
    return cast(Sequence[str], palette) if isinstance(palette, (Sequence, np.ndarray)) else list(palette)


def used_entries(ids: NDArray[Any], count: int, refusal: Callable[[int, int], Exception]) -> list[int]:
    """The distinct indices into a palette of `count` entries. `refusal` gets one that is out of range, and `count`."""
    if ids.size and not 0 <= ids.min() <= ids.max() < count:
        raise refusal(ids.min() if ids.min() < 0 else ids.max(), count)
    used = np.zeros(count, np.bool_)
    used[ids.ravel(order="K")] = True
    return list(np.flatnonzero(used).tolist())


def numbers_by_entry(used: list[int], count: int, number_of: Callable[[int], int]) -> Cells:
    """The world's number for each entry that is used. The others are not looked at."""
    numbers = np.zeros(count, np.uint16)
    numbers[used] = [number_of(index) for index in used]
    return numbers
