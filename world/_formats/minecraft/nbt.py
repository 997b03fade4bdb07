"""NBT, read in place. One pass checks the whole tree and builds nothing; a tag is decoded only if it is asked for.

Most never are: chests, entities, light and unfinished terrain.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide.world._formats.compression import GZIP_SIGNATURE, inflate
from voxelcollide.world._formats.minecraft.block_runs import block_run
from voxelcollide.world._formats.problems import MAX_UNPACKED_BYTES, BadFile, check_limit, quoted

MAX_TAGS = 5_000_000
MAX_LIST_ITEMS = 500_000  # in a list that is decoded: every block state in the game makes under a tenth as many

END, BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, BYTE_ARRAY, STRING, LIST, COMPOUND, INT_ARRAY, LONG_ARRAY = range(13)
_NUMBER_SIZES = {BYTE: 1, SHORT: 2, INT: 4, LONG: 8, FLOAT: 4, DOUBLE: 8}
_ITEM_SIZES = {BYTE_ARRAY: 1, INT_ARRAY: 4, LONG_ARRAY: 8}
_LIST_HEADER = struct.Struct(">bi")


def read_nbt_file(data: bytes) -> Tag:
    return parse_nbt(inflate(data, MAX_UNPACKED_BYTES) if data.startswith(GZIP_SIGNATURE) else data)


def parse_nbt(data: bytes) -> Tag:
    """The root of a tree, all of which has been checked."""
    if not data.startswith(b"\x0a"):
        raise BadFile("its compressed content is not NBT; if it is another format, decompress it first")
    root = Tag(data, "", COMPOUND, 3 + int.from_bytes(data[1:3], "big"), len(data))
    root.names()
    return root


class Tag:
    """A tag of any kind. Asking for a child that is missing, or for a value of another kind, refuses the file."""

    __slots__ = ("_children", "_data", "_end", "_start", "kind", "name")

    def __init__(self, data: bytes, name: str, kind: int, start: int, end: int) -> None:
        self.name = name
        self.kind = kind
        self._data = data
        self._start = start
        self._end = end
        self._children: dict[str, tuple[int, int, int]] | None = None

    def __contains__(self, name: str) -> bool:
        return name in self._places()

    def __getitem__(self, name: str) -> Tag:
        if name not in self:
            raise BadFile(f"it lacks the tag {quoted(name)}")
        return Tag(self._data, name, *self._places()[name])

    def names(self) -> list[str]:
        return list(self._places())

    def first_of(self, *names: str) -> Tag | None:
        """The child with the first of these names that is there."""
        return next((self[name] for name in names if name in self), None)

    def holds(self, name: str, kind: int) -> bool:
        return name in self and self._places()[name][0] == kind

    def payload(self) -> bytes:
        return self._data[self._start : self._end]

    def integer(self) -> int:
        self._expect("an integer", BYTE, SHORT, INT, LONG)
        return int.from_bytes(self.payload(), "big", signed=True)

    def text(self) -> str:
        self._expect("a string", STRING)
        return _as_text(self.payload()[2:])

    def byte_array(self) -> NDArray[np.uint8]:
        self._expect("a byte array", BYTE_ARRAY)
        return self._array("u1")

    def long_array(self) -> NDArray[np.uint64]:
        self._expect("a long array", LONG_ARRAY)
        return self._array(">u8")

    def triple(self) -> tuple[int, int, int]:
        """Three 32-bit integers, from a list, an array or a compound of x, y and z."""
        self._expect("three integers", LIST, COMPOUND, INT_ARRAY)
        if self.kind == INT_ARRAY:
            parts = self._array(">i4")[:4].tolist()
        else:
            parts = [tag.integer() for tag in (self.items() if self.kind == LIST else map(self.__getitem__, "xyz"))]
        if len(parts) != 3 or not all(abs(part) <= 1 << 31 for part in parts):
            raise BadFile(f"its tag {quoted(self.name)} is not three integers")
        return parts[0], parts[1], parts[2]

    def items(self) -> list[Tag]:
        self._expect("a list", LIST)
        kind, count = _LIST_HEADER.unpack_from(self._data, self._start)
        check_limit(count, MAX_LIST_ITEMS, f"items in the list {quoted(self.name)}")
        scanner = _Scanner(self._data)
        items = []
        at = self._start + _LIST_HEADER.size
        for _ in range(count):
            start, at = at, scanner.end_of(kind, at)
            items.append(Tag(self._data, self.name, kind, start, at))
        return items

    def structure_blocks(self) -> Iterator[NDArray[Any]]:
        """The `pos` and `state` of each compound in a list, as (N, 4) integers, a run at a time."""
        self._expect("a list", LIST)
        kind, count = _LIST_HEADER.unpack_from(self._data, self._start)
        scanner = _Scanner(self._data)
        at = self._start + _LIST_HEADER.size
        while count:
            if kind == COMPOUND and len(run := block_run(self._data, at, count)):
                rows = np.column_stack([run["pos"], run["state"]])
                at += run.nbytes
            else:
                start, at = at, scanner.end_of(kind, at)
                block = Tag(self._data, self.name, kind, start, at)
                rows = np.array([(*block["pos"].triple(), block["state"].integer())])
            count -= len(rows)
            yield rows

    def _places(self) -> dict[str, tuple[int, int, int]]:
        if self._children is None:
            self._expect("a compound", COMPOUND)
            places: dict[str, tuple[int, int, int]] = {}
            _Scanner(self._data).end_of(COMPOUND, self._start, places)
            self._children = places
        return self._children

    def _array(self, dtype: str) -> NDArray[Any]:
        return np.frombuffer(memoryview(self._data)[self._start + 4 : self._end], dtype)

    def _expect(self, what: str, *kinds: int) -> None:
        if self.kind not in kinds:
            raise BadFile(f"its tag {quoted(self.name)} is not {what}")


class _Scanner:
    """Steps over tags, checks them and counts them."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._tags = 0

    def end_of(self, kind: int, at: int, places: dict[str, tuple[int, int, int]] | None = None) -> int:
        """Where a tag's payload ends. For a compound, `places` gets the kind, start and end of each child."""
        try:
            return self._skip_compound(at, places) if kind == COMPOUND else self._skip(kind, at)
        except (IndexError, struct.error):
            raise BadFile("it is truncated or damaged: its NBT data ends early") from None
        except RecursionError:
            raise BadFile("its NBT tags are nested too deeply") from None

    def _skip_compound(self, at: int, places: dict[str, tuple[int, int, int]] | None = None) -> int:
        data = self._data
        while (kind := data[at]) != END:
            self._tags += 1
            if self._tags > MAX_TAGS:
                check_limit(self._tags, MAX_TAGS, "NBT tags")
            start = at + 3 + (data[at + 1] << 8 | data[at + 2])
            end = self._skip(kind, start)
            if places is not None:
                places[_as_text(data[at + 3 : start])] = kind, start, end
            at = end
        return at + 1

    def _skip(self, kind: int, at: int) -> int:
        data = self._data
        if kind == STRING:
            return at + 2 + (data[at] << 8 | data[at + 1])
        if kind in _NUMBER_SIZES:
            return at + _NUMBER_SIZES[kind]
        if kind == COMPOUND:
            return self._skip_compound(at)
        if kind == LIST:
            return self._skip_list(at)
        if kind not in _ITEM_SIZES:
            raise BadFile(f"its NBT data is damaged at byte {at:,}")
        return at + 4 + int.from_bytes(data[at : at + 4], "big") * _ITEM_SIZES[kind]

    def _skip_list(self, at: int) -> int:
        kind, count = _LIST_HEADER.unpack_from(self._data, at)
        if not END <= kind <= LONG_ARRAY or count < 0:
            raise BadFile(f"its NBT data is damaged at byte {at:,}")
        self._tags += count
        check_limit(self._tags, MAX_TAGS, "NBT tags")
        may_hold_blocks = kind == COMPOUND and self._data.endswith(b"\0\6blocks", 0, at)
        at += _LIST_HEADER.size
        if kind in _NUMBER_SIZES:
            return at + int(count) * _NUMBER_SIZES[kind]
        while count:
            if may_hold_blocks and len(run := block_run(self._data, at, count)):
                at += run.nbytes
                count -= len(run)
            else:
                at = self._skip(kind, at)
                count -= 1
        return at


def _as_text(data: bytes) -> str:
    """Java writes modified UTF-8 and other tools plain UTF-8. They differ only in NUL and beyond U+FFFF."""
    return data.decode("utf-8", "backslashreplace")
