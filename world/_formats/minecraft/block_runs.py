"""A fast path for structures, which have an NBT compound for each block.

Nearly all of these compounds have the same bytes around their numbers, so a run of them is viewed as one array.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class _BlockLayout(NamedTuple):
    """One way to write a compound that holds only `pos` and `state`."""

    pattern: bytes
    dtype: np.dtype[Any]


def _block_layout(*tags: tuple[bytes, str, int]) -> _BlockLayout:
    """From each tag's bytes up to its integers, its name, and how many integers it has."""
    one = b"".join(re.escape(head) + b".{%d}" % (4 * count) for head, _, count in tags)
    fields: list[Any] = []
    for head, name, count in tags:
        fields += [(f"before {name}", f"V{len(head)}"), (name, ">i4", (count,))]
    return _BlockLayout(one + b"\0", np.dtype([*fields, ("end", "V1")]))


_STATE = b"\x03\0\5state", "state", 1
_POSITIONS = (b"\x09\0\3pos\3\0\0\0\3", "pos", 3), (b"\x0b\0\3pos\0\0\0\3", "pos", 3)  # a list, and an array
_BLOCK_LAYOUTS = [_block_layout(*tags) for pos in _POSITIONS for tags in ((pos, _STATE), (_STATE, pos))]
# A group for each layout. The length of a run is bounded, since `re` keeps some memory for each repeat.
_BLOCK_RUN = re.compile(b"|".join(b"((?:%b){1,4096})" % layout.pattern for layout in _BLOCK_LAYOUTS), re.DOTALL)
_NO_BLOCKS = np.zeros(0, _BLOCK_LAYOUTS[0].dtype)


def block_run(data: bytes, at: int, most: int) -> NDArray[Any]:
    """Up to `most` compounds of one layout from `at` on, as records with `pos` and `state`. There may be none."""
    match = _BLOCK_RUN.match(data, at)
    if not (match and match.lastindex):
        return _NO_BLOCKS
    dtype = _BLOCK_LAYOUTS[match.lastindex - 1].dtype
    return np.frombuffer(data, dtype, min(most, (match.end() - at) // dtype.itemsize), at)
