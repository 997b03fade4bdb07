"""Decompression that stops at a limit."""

from __future__ import annotations

import io
import struct
import zlib
from collections.abc import Generator, Iterator

from voxelcollide._support import forks
from voxelcollide.world._formats.problems import BadFile

GZIP_SIGNATURE = b"\x1f\x8b"

_PIECE = 1 << 20
_INPUT_PIECE = 1 << 16  # zlib copies what is left of it at the end of each gzip member
_MAX_UNMEASURED = 16 << 20  # larger content is measured before it is kept, so that a refusal takes little memory
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_LZ4_HEADER = struct.Struct("<8sBIII")
_LZ4_STORED, _LZ4_PACKED = 1, 2
_LZ4_SEED, _LZ4_CHECKSUM_MASK = 0x9747B28C, 0x0FFFFFFF  # lz4-java keeps 28 bits of an xxHash
_LZ4_DAMAGED = "its LZ4 data is truncated or damaged"


def inflate(data: bytes, limit: int) -> bytes:
    """The content of a zlib stream, or of a gzip stream with any number of members."""
    content = io.BytesIO()
    size = 0
    for piece in inflated_pieces(data):
        size += len(piece)
        _check_size(size, limit)
        if size <= _MAX_UNMEASURED:
            content.write(piece)
    if size > _MAX_UNMEASURED:
        content.seek(0)
        content.writelines(inflated_pieces(data))
    return content.getvalue()


def inflated_pieces(data: bytes | memoryview) -> Iterator[bytes]:
    """The same, at most a megabyte at a time. The checksum is tested after the last. Padding at the end is ignored."""
    rest = yield from _inflated_member(memoryview(data))
    while rest[:2] == GZIP_SIGNATURE:
        rest = yield from _inflated_member(rest)


def _inflated_member(data: memoryview) -> Generator[bytes, None, memoryview]:
    """Returns the data that follows it."""
    stream = zlib.decompressobj(_GZIP_OR_ZLIB)
    taken = 0
    while not stream.eof:
        packed: bytes | memoryview = stream.unconsumed_tail
        if not packed:
            packed = data[taken : taken + _INPUT_PIECE]
            taken += len(packed)
        try:
            piece = stream.decompress(packed, _PIECE)
        except zlib.error as error:
            raise BadFile(f"its compressed data is damaged ({str(error).rpartition(': ')[2]})") from None
        if not (piece or packed or stream.eof):
            raise BadFile("it is truncated: its compressed data ends early")
        yield piece
    return data[taken - len(stream.unused_data) :]


def unpack_lz4(data: bytes, limit: int) -> bytes:
    """The content of lz4-java's stream: LZ4 blocks, each with a header, up to an empty one."""
    with forks.importing:
        import cramjam
        import xxhash

    content = io.BytesIO()
    at = 0
    try:
        while at < len(data):
            magic, token, packed_size, size, checksum = _LZ4_HEADER.unpack_from(data, at)
            if magic != b"LZ4Block" or token >> 4 not in (_LZ4_STORED, _LZ4_PACKED):
                raise BadFile(_LZ4_DAMAGED)
            if not size:
                break
            _check_size(content.tell() + size, limit)
            at += _LZ4_HEADER.size + packed_size
            block = data[at - packed_size : at]
            if token >> 4 == _LZ4_PACKED:
                block = bytes(cramjam.lz4.decompress_block(block, output_len=size))
            if len(block) != size or xxhash.xxh32_intdigest(block, _LZ4_SEED) & _LZ4_CHECKSUM_MASK != checksum:
                raise BadFile(_LZ4_DAMAGED)
            content.write(block)
    except (struct.error, cramjam.DecompressionError):
        raise BadFile(_LZ4_DAMAGED) from None
    return content.getvalue()


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise BadFile(f"it decompresses to more than the limit of {limit:,} bytes")
