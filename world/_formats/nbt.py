"""NBT, parsed by PyNBT through a source that supplies the checks it lacks, and read with checked types."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray
from voxelcollide.world._formats.compression import inflate
from voxelcollide.world._formats.problems import MAX_UNPACKED_BYTES, BadFile, check_limit, quoted

MAX_TAGS = 5_000_000  # a structure file takes six for each block

_END, _BYTE, _LAST_KIND = 0, 1, 12
_STRUCTS = {code: struct.Struct(f">{code}").unpack_from for code in ("b", "h", "i", "q", "f", "d", "bi")}
_ARRAY_ITEMS = {"i": ">i4", "q": ">u8"}
_TRUNCATED = "it is truncated or damaged: its NBT data ends early"


def read_nbt_file(data: bytes) -> Compound:
    return parse_nbt(inflate(data, MAX_UNPACKED_BYTES) if data.startswith(b"\x1f\x8b") else data)


def parse_nbt(data: bytes) -> Compound:
    from pynbt import TAG_Compound

    if not data.startswith(b"\x0a"):
        raise BadFile("its compressed content is not NBT; if it is another format, decompress it first")
    try:
        return Compound(TAG_Compound.read(_Source(data)))
    except struct.error:
        raise BadFile(_TRUNCATED) from None
    except RecursionError:
        raise BadFile("its NBT tags are nested too deeply") from None


class _Source:
    """What PyNBT reads from: `source(format, size)` for numbers, and `source.src.read(size)` for bytes.

    On its own, PyNBT takes negative lengths and tag ids, accepts arrays that are cut short, builds lists of any length,
    and makes a Python integer of each long.
    """

    __slots__ = ("_at", "_bytes_ahead", "_data", "_last_code", "_tags")

    def __init__(self, data: bytes) -> None:
        self._data, self._at, self._tags, self._last_code = data, 1, 0, ""
        self._bytes_ahead = 0  # how many of the next single bytes are values rather than tag ids

    @property
    def src(self) -> _Source:
        return self

    def __call__(self, code: str, size: int) -> Any:
        self._last_code = code
        if code not in _STRUCTS:
            return np.frombuffer(self._data, _ARRAY_ITEMS[code[-1]], int(code[:-1]), self._skip(size))
        values = _STRUCTS[code](self._data, self._at)
        self._at += size
        if code == "b":
            if self._bytes_ahead:
                self._bytes_ahead -= 1
            elif values[0] != _END:
                self._expect(values[0], 1)
        elif code == "bi":
            self._expect(*values)
        return values

    def read(self, size: int) -> bytes | memoryview:
        if self._last_code != "h":
            return memoryview(self._data)[self._skip(size) : self._at]
        text = self._data[self._skip(size & 0xFFFF) : self._at]  # the length of a string is unsigned
        if text.isascii() and 0 not in text:
            return text
        # Only ASCII names matter here, and tools disagree on how to encode the rest: a sign must not fail a file.
        return text.decode(errors="backslashreplace").encode("ascii", "backslashreplace").replace(b"\0", b"\\x00")

    def _expect(self, kind: int, count: int) -> None:
        if not 0 <= kind <= _LAST_KIND or count < 0 or (kind == _END and count):
            raise BadFile(f"its NBT data is damaged at byte {self._at:,}")
        self._bytes_ahead = count if kind == _BYTE else 0
        self._tags += count
        if self._tags > MAX_TAGS:
            check_limit(self._tags, MAX_TAGS, "NBT tags")

    def _skip(self, size: int) -> int:
        if not 0 <= size <= len(self._data) - self._at:
            raise BadFile(_TRUNCATED)
        self._at += size
        return self._at - size


class Compound:
    """A compound tag. Asking for a child that is missing, or of another type, refuses the file."""

    __slots__ = ("_tags",)

    def __init__(self, tags: dict[str, Any]) -> None:
        self._tags = tags

    def __contains__(self, name: str) -> bool:
        return name in self._tags

    def names(self) -> list[str]:
        return list(self._tags)

    def holds(self, name: str, kind: type) -> bool:
        return name in self._tags and isinstance(self._tags[name].value, kind)

    def integer(self, name: str) -> int:
        return int(self._child(name, int, "an integer"))

    def text(self, name: str) -> str:
        return str(self._child(name, str, "a string"))

    def compound(self, name: str) -> Compound:
        return Compound(self._child(name, dict, "a compound"))

    def items(self, name: str) -> list[Any]:
        """The values in a list tag, unchecked."""
        return [tag.value for tag in self._child(name, list, "a list")]

    def compounds(self, name: str) -> list[Compound]:
        items = self.items(name)
        if items and not isinstance(items[0], dict):
            raise BadFile(f"its tag {quoted(name)} is not a list of compounds")
        return [Compound(item) for item in items]

    def byte_array(self, name: str) -> NDArray[np.uint8]:
        return np.frombuffer(self._child(name, bytearray, "a byte array"), np.uint8)

    def long_array(self, name: str) -> NDArray[np.uint64]:
        longs: NDArray[Any] = self._child(name, np.ndarray, "a long array")
        if longs.itemsize != 8:
            raise BadFile(f"its tag {quoted(name)} is not a long array")
        return longs

    def triple(self, name: str) -> tuple[int, int, int]:
        """Three 32-bit integers, from a list, an array or a compound of x, y and z."""
        value = self._child(name, (list, dict, np.ndarray), "three integers")
        if isinstance(value, dict):
            parts = [Compound(value).integer(axis) for axis in "xyz"]
        else:
            parts = [tag.value for tag in value] if isinstance(value, list) else value[:4].tolist()
        if len(parts) != 3 or not all(type(part) is int and abs(part) <= 1 << 31 for part in parts):
            raise BadFile(f"its tag {quoted(name)} is not three integers")
        return parts[0], parts[1], parts[2]

    def _child(self, name: str, kind: type | tuple[type, ...], what: str) -> Any:
        if name not in self._tags:
            raise BadFile(f"it lacks the tag {quoted(name)}")
        value = self._tags[name].value
        if not isinstance(value, kind):
            raise BadFile(f"its tag {quoted(name)} is not {what}")
        return value
