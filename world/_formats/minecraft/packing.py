"""The ways in which Minecraft files pack the numbers of cells. Long arrays are decoded in pieces, to save memory."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide.world._formats.problems import BadFile

_PIECE = 1 << 16
_LONGEST_VARINT = 5


def unpack_varints(data: NDArray[np.uint8], count: int) -> NDArray[Any]:
    """Seven bits a byte, lowest first; the high bit says that another byte follows."""
    if len(data) and data[-1] >= 128:
        raise BadFile("its block data ends in the middle of a number")
    found = sum(np.count_nonzero(data[start : start + _PIECE] < 128) for start in range(0, len(data), _PIECE))
    check_cell_count(int(found), count)
    if len(data) == count:
        return data
    out: NDArray[Any] = np.empty(count, np.uint16)
    at = done = 0
    while done < count:
        piece = data[at : at + _PIECE]
        ends = np.flatnonzero(piece < 128)
        lengths = np.diff(ends, prepend=-1)
        if not len(ends) or lengths.max() > _LONGEST_VARINT:
            raise BadFile(f"its block data holds a number of more than {_LONGEST_VARINT} bytes")
        values = piece[ends].astype(np.int64)
        for back in range(1, lengths.max()):
            longer = np.flatnonzero(lengths > back)
            values[longer] = values[longer] << 7 | piece[ends[longer] - back] & 127
        if values.max() > np.iinfo(out.dtype).max:
            out = out.astype(np.int64)
        out[done : done + len(values)] = values
        at = at + ends[-1] + 1
        done += len(values)
    return out


def unpack_stream(longs: NDArray[np.uint64], bits: int, count: int) -> NDArray[Any]:
    """One stream of bits, so that entries straddle longs."""
    _check_long_count(len(longs), -(-count * bits // 64))
    out = np.empty(count, np.min_scalar_type((1 << bits) - 1))
    word, shift = np.divmod(np.arange(min(count, _PIECE)) * bits, 64)
    right = shift.astype(np.uint64)
    left = (63 - shift).astype(np.uint64)
    mask = np.uint64((1 << bits) - 1)
    for start in range(0, count, _PIECE):
        piece = longs[start * bits // 64 :][: _PIECE * bits // 64].astype(np.uint64)
        following = np.append(piece[1:], np.uint64(0)) << np.uint64(1)  # in two shifts, since one by 64 is undefined
        part = slice(count - start)
        out[start : start + _PIECE] = (piece[word[part]] >> right[part] | following[word[part]] << left[part]) & mask
    return out


def unpack_padded(longs: NDArray[np.uint64], bits: int, count: int) -> NDArray[Any]:
    """As many whole entries as fit in each long."""
    _check_long_count(len(longs), -(-count // (64 // bits)))
    shifts = np.arange(0, 64 - bits + 1, bits, dtype=np.uint64)
    return (longs.astype(np.uint64)[:, None] >> shifts & np.uint64((1 << bits) - 1)).ravel()[:count].view(np.int64)


def unpack_nibbles(data: NDArray[np.uint8], *, low_first: bool) -> NDArray[np.uint8]:
    """Two entries in each byte."""
    return np.stack([data & 15, data >> 4][:: 1 if low_first else -1], axis=1).ravel()


def check_cell_count(found: int, count: int) -> None:
    if found != count:
        raise BadFile(f"its block data holds {found:,} cells, but its size calls for {count:,}")


def _check_long_count(found: int, count: int) -> None:
    if found != count:
        raise BadFile(f"its block data holds {found:,} longs, but its size and palette call for {count:,}")
