"""Decompression that stops at a limit."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator

from voxelcollide.world._formats.problems import BadFile

_PIECE = 1 << 20
_MAX_UNMEASURED = 16 << 20  # larger content is measured before it is kept, so that a refusal takes little memory
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_LZ4_HEADER = struct.Struct("<8sBII4x")
_LZ4_STORED, _LZ4_PACKED = 1, 2


def inflate(data: bytes, limit: int) -> bytes:
    """The content of a gzip or zlib stream."""
    pieces = []
    size = 0
    for piece in inflated_pieces(data):
        size += len(piece)
        _check_size(size, limit)
        if size <= _MAX_UNMEASURED:
            pieces.append(piece)
    return b"".join(pieces) if size <= _MAX_UNMEASURED else zlib.decompress(data, _GZIP_OR_ZLIB, size)


def inflated_pieces(data: bytes | memoryview) -> Iterator[bytes]:
    """The same, a megabyte at a time. The checksum is tested after the last."""
    stream = zlib.decompressobj(_GZIP_OR_ZLIB)
    view = memoryview(data)
    start = 0
    while not stream.eof:
        packed: bytes | memoryview = stream.unconsumed_tail
        if not packed:
            packed = view[start : start + _PIECE]
            start += _PIECE
        try:
            piece = stream.decompress(packed, _PIECE)
        except zlib.error as error:
            raise BadFile(f"its compressed data is damaged ({str(error).rpartition(': ')[2]})") from None
        if not (piece or packed or stream.eof):
            raise BadFile("it is truncated: its compressed data ends early")
        yield piece


def unpack_lz4(data: bytes, limit: int) -> bytes:
    """The content of Java's LZ4 block stream. Its checksums are not tested."""
    out = bytearray()
    at = 0
    try:
        while at < len(data):
            magic, token, packed_size, size = _LZ4_HEADER.unpack_from(data, at)
            at = at + _LZ4_HEADER.size + packed_size
            end = len(out) + size
            _check_size(end, limit)
            if magic != b"LZ4Block" or at > len(data) or token >> 4 not in (_LZ4_STORED, _LZ4_PACKED):
                raise ValueError
            if token >> 4 == _LZ4_STORED:
                out += data[at - packed_size : at]
            else:
                out += _unpack_lz4_block(data[at - packed_size : at], size)
            if len(out) != end:
                raise ValueError
    except (struct.error, IndexError, ValueError):
        raise BadFile("its LZ4 data is truncated or damaged") from None
    return bytes(out)


def _unpack_lz4_block(block: bytes, size: int) -> bytearray:
    out = bytearray()
    at = 0
    while True:
        token = block[at]
        length, at = _lz4_length(block, at + 1, token >> 4)
        out += block[at : at + length]
        at += length
        if at == len(block):
            return out
        distance = block[at] | block[at + 1] << 8
        length, at = _lz4_length(block, at + 2, token & 15)
        length += 4
        if not 0 < distance <= len(out) or len(out) + length > size:
            raise ValueError
        start = len(out) - distance
        out += (out[start : start + length] * -(-length // distance))[:length]  # a match may overlap its own output


def _lz4_length(block: bytes, at: int, length: int) -> tuple[int, int]:
    more = length == 15
    while more:
        length += block[at]
        more = block[at] == 255
        at += 1
    return length, at


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise BadFile(f"it decompresses to more than the limit of {limit:,} bytes")
