"""NBT: checked in one quick pass, decoded by PyNBT only where it is needed, and read with checked types."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide.world._formats.compression import inflate
from voxelcollide.world._formats.problems import MAX_UNPACKED_BYTES, BadFile, check_limit, quoted

MAX_TAGS = 5_000_000  # a structure file takes six for each block
MAX_DECODED_TAGS = 500_000  # at once: a palette of every block state in the game has under half as many

_END, _STRING, _LIST, _COMPOUND = 0, 8, 9, 10
# By tag id: the bytes in a number, the bytes in each item of an array, and the name of PyNBT's class.
_NUMBER_SIZES = {1: 1, 2: 2, 3: 4, 4: 8, 5: 4, 6: 8}
_ITEM_SIZES = {7: 1, 11: 4, 12: 8}
_CLASSES = "End Byte Short Int Long Float Double Byte_Array String List Compound Int_Array Long_Array".split()  # noqa: SIM905
_STRUCTS = {code: struct.Struct(f">{code}").unpack_from for code in ("b", "h", "i", "q", "f", "d", "bi")}
_ARRAY_ITEMS = {"i": ">i4", "q": ">u8"}
_TRUNCATED = "it is truncated or damaged: its NBT data ends early"
_TOO_DEEP = "its NBT tags are nested too deeply"


def read_nbt_file(data: bytes) -> Compound:
    return parse_nbt(inflate(data, MAX_UNPACKED_BYTES) if data.startswith(b"\x1f\x8b") else data)


def parse_nbt(data: bytes) -> Compound:
    """The root of a tree, all of which has been checked."""
    if not data.startswith(b"\x0a"):
        raise BadFile("its compressed content is not NBT; if it is another format, decompress it first")
    return Compound(_Tag(data, _COMPOUND, 3 + int.from_bytes(data[1:3], "big")).value)


class _Tag:
    """A tag that is decoded only if it is asked for. Most never are: chests, entities, light and unfinished terrain."""

    def __init__(self, data: bytes, kind: int, at: int) -> None:
        self._data = data
        self._kind = kind
        self._at = at

    @cached_property
    def value(self) -> Any:
        if self._kind != _COMPOUND:
            return _decoded(_PynbtInput(self._data, self._at), self._kind)
        places: dict[bytes, tuple[int, int]] = {}
        try:
            _TagScanner(self._data).skip_compound(self._at, places)
        except (IndexError, struct.error):
            raise BadFile(_TRUNCATED) from None
        except RecursionError:
            raise BadFile(_TOO_DEEP) from None
        return {_as_ascii(name).decode(): _Tag(self._data, *place) for name, place in places.items()}

    def compounds(self) -> Iterator[dict[str, Any]] | None:
        """The items of a list, decoded in turn so that a bad one ends the work. None if they are no compounds."""
        if self._kind != _LIST:
            return None
        kind, count = _STRUCTS["bi"](self._data, self._at)
        source = _PynbtInput(self._data, self._at + 5)
        return (_decoded(source, kind) for _ in range(count)) if kind == _COMPOUND or not count else None


class _TagScanner:
    """Steps over tags, checks them and counts them, and builds nothing. Data that ends early raises IndexError.

    On its own, PyNBT takes negative lengths and tag ids, arrays that are cut short, and lists of any length.
    """

    def __init__(self, data: bytes, limit: int = MAX_TAGS, what: str = "NBT tags") -> None:
        self._data = data
        self._tags = 0
        self._limit = limit
        self._what = what

    def skip_compound(self, at: int, places: dict[bytes, tuple[int, int]] | None = None) -> int:
        """Where it ends. `places` gets the id and the start of each child."""
        data = self._data
        while (kind := data[at]) != _END:
            start = at + 3 + (data[at + 1] << 8 | data[at + 2])
            if places is not None:
                places[data[at + 3 : start]] = kind, start
            self._tags += 1
            if self._tags > self._limit:
                check_limit(self._tags, self._limit, self._what)
            at = start + _NUMBER_SIZES[kind] if kind in _NUMBER_SIZES else self.skip(kind, start)
        return at + 1

    def skip(self, kind: int, at: int) -> int:
        """The end of a tag that is not a number."""
        data = self._data
        if kind == _STRING:
            return at + 2 + (data[at] << 8 | data[at + 1])
        if kind == _COMPOUND:
            return self.skip_compound(at)
        if kind == _LIST:
            return self._skip_list(at)
        if kind not in _ITEM_SIZES:
            raise BadFile(f"its NBT data is damaged at byte {at:,}")
        return at + 4 + int.from_bytes(data[at : at + 4], "big") * _ITEM_SIZES[kind]

    def _skip_list(self, at: int) -> int:
        kind, count = _STRUCTS["bi"](self._data, at)
        if not 0 <= kind < len(_CLASSES) or count < 0:
            raise BadFile(f"its NBT data is damaged at byte {at:,}")
        self._tags += count
        check_limit(self._tags, self._limit, self._what)
        at += 5
        if kind in _NUMBER_SIZES:
            return at + int(count) * _NUMBER_SIZES[kind]
        for _ in range(count):
            at = self.skip_compound(at) if kind == _COMPOUND else self.skip(kind, at)
        return at


def _decoded(source: _PynbtInput, kind: int) -> Any:
    import pynbt

    try:
        if kind in (_LIST, _COMPOUND):
            _TagScanner(source.data, MAX_DECODED_TAGS, "NBT tags in one palette or list item").skip(kind, source.at)
        return getattr(pynbt, f"TAG_{_CLASSES[kind]}").read(source, has_name=False).value
    except RecursionError:
        raise BadFile(_TOO_DEEP) from None


class _PynbtInput:
    """What PyNBT reads from: `source(format, size)` for numbers, and `source.src.read(size)` for bytes.

    It hands over arrays whole, where PyNBT's own would make a Python integer of each long.
    """

    __slots__ = ("_last_code", "at", "data")

    def __init__(self, data: bytes, at: int) -> None:
        self.data = data
        self.at = at
        self._last_code = ""

    @property
    def src(self) -> _PynbtInput:
        return self

    def __call__(self, code: str, size: int) -> Any:
        start = self.at
        self.at += size
        self._last_code = code
        if code in _STRUCTS:
            return _STRUCTS[code](self.data, start)
        return np.frombuffer(self.data, _ARRAY_ITEMS[code[-1]], int(code[:-1]), start)

    def read(self, size: int) -> bytes | memoryview:
        start = self.at
        is_text = self._last_code == "h"
        self.at += size & 0xFFFF if is_text else size  # the length of a string is unsigned
        return _as_ascii(self.data[start : self.at]) if is_text else memoryview(self.data)[start : self.at]


def _as_ascii(text: bytes) -> bytes:
    """Only ASCII names matter here, and tools disagree on how to encode the rest: a sign must not stop a load."""
    if text.isascii() and 0 not in text:
        return text
    return text.decode(errors="backslashreplace").encode("ascii", "backslashreplace").replace(b"\0", b"\\x00")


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

    def compounds(self, name: str) -> Iterator[Compound]:
        """The items of a list that is not itself inside a list."""
        items = self._tag(name).compounds()
        if items is None:
            raise BadFile(f"its tag {quoted(name)} is not a list of compounds")
        return map(Compound, items)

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
        value = self._tag(name).value
        if not isinstance(value, kind):
            raise BadFile(f"its tag {quoted(name)} is not {what}")
        return value

    def _tag(self, name: str) -> Any:
        if name not in self._tags:
            raise BadFile(f"it lacks the tag {quoted(name)}")
        return self._tags[name]
