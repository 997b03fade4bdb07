"""Typed views of raw memory, in plain Python. The translator's prelude gives the same names their compiled meaning.

Kernels use these in place of numpy arrays: rows have named fields, and nothing is reference counted. Python code uses
them to fill what kernels read, and in plain-Python mode they run the kernels themselves, with every index checked.

Every field takes whole 8-byte words, so no layout has padding. A field is a `float`, an `int`, a `bool`, a NamedTuple
of fields (copied by value), a `Table[Row]` (an address and a length) or `Annotated[Table[Row], n]` (n rows in place).
A record made by `local` may also hold a `List[Row]`, or a reference to another record. A record may extend another,
and then be passed in its place.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Iterator
from functools import cache
from types import SimpleNamespace
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    NamedTuple,
    Self,
    TypeVar,
    cast,
    get_args,
    get_origin,
)

import numpy as np
from numpy.typing import NDArray

from voxelcollide.kernels.runtime.caching import cached_property
from voxelcollide.kernels.runtime.names import field_types

Row = TypeVar("Row")
SomeRecord = TypeVar("SomeRecord", bound="Record")

# Narrow numbers, for the rows of a table, or for fields that together fill a word. They are widened as they are read.
UInt16 = Annotated[int, "H"]
Int32 = Annotated[int, "i"]
Float32 = Annotated[float, "f"]

_NUMBER_CODES = {float: "d", int: "q", bool: "?7x"}
_POINTER = struct.Struct("Qq")
_FLOAT32 = struct.Struct("f")


class _MemoryHolder:
    """What compiled code can take the memory of."""

    __slots__ = ("memory",)

    if TYPE_CHECKING:  # or it would be a field of every record
        memory: Any


MEMORY_SLOT = vars(_MemoryHolder)["memory"]


class Record(_MemoryHolder):
    """A mutable struct, declared by annotations and passed by reference. `Walker()` allocates a zeroed one.

    A record owns the tables that Python assigns to its fields: they live as long as it does.
    """

    if TYPE_CHECKING:
        declared: ClassVar[dict[str, Any]]  # what stands in place of each field's default: see core/fields.py

    def __init__(self, memory: Any = None) -> None:
        self.memory = bytearray(size_of(type(self))) if memory is None else memory

    def __init_subclass__(cls) -> None:
        own = {name: vars(cls)[name] for name in cls.__annotations__ if name in vars(cls)}
        cls.declared = getattr(cls, "declared", {}) | own
        for name in cls.__annotations__:
            setattr(cls, name, _FieldAccess(cls, name))

    def __bytes__(self) -> bytes:
        return bytes(_bytes_of(self.memory))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"memory": self.memory}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The addresses in a pickle or a deep copy are those of the old tables."""
        self.memory = state.pop("memory")
        self.assign(**state)

    def copy(self) -> Self:
        """A record with memory of its own, which also owns the same tables."""
        twin = object.__new__(type(self))
        twin.memory = bytearray(self.memory)
        vars(twin).update(vars(self))
        return twin

    def take_over(self, base: Record) -> None:
        """Copy all fields of a record that this one extends."""
        self.memory[: len(base.memory)] = base.memory
        vars(self).update(vars(base))

    def assign(self, **fields: Any) -> Self:
        for name, value in fields.items():
            getattr(type(self), name).__set__(self, value)
        return self


class _FieldAccess:
    def __init__(self, record: type[Record], name: str) -> None:
        self._record, self._name = record, name

    @cached_property
    def _field(self) -> Field:
        return layout_of(self._record).fields[self._name]

    def __get__(self, record: Record | None, _: type) -> Any:
        if record is None:
            return self
        offset, layout = self._field
        return layout.read(record.memory, offset)

    def __set__(self, record: Record, value: Any) -> None:
        offset, layout = self._field
        layout.write(record.memory, offset, value)
        if layout.kind == "table":
            record.__dict__[self._name] = value


class Table(_MemoryHolder, Generic[Row]):
    """A fixed number of rows in a contiguous buffer, such as a numpy array."""

    def __init__(self, row: type[Row], memory: Any = b"") -> None:
        self.row, self.memory = row, memory

    @cached_property
    def _view(self) -> tuple[Layout, memoryview, int]:
        layout = layout_of(self.row)
        memory = _bytes_of(self.memory)
        return layout, memory, len(memory) // layout.size

    def __len__(self) -> int:
        return self._view[2]

    def __getitem__(self, index: int) -> Row:
        layout, memory, count = self._view
        row: Row = layout.read(memory, _checked(index, count) * layout.size)
        return row

    def __setitem__(self, index: int, row: Row) -> None:
        layout, memory, count = self._view
        layout.write(memory, _checked(index, count) * layout.size, row)

    def __iter__(self) -> Iterator[Row]:
        return (self[index] for index in range(len(self)))

    def __bytes__(self) -> bytes:
        return bytes(self._view[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.row, self.memory)

    def copy(self) -> Table[Row]:
        """Of a table over a numpy array. numpy's own copy goes field by field, many times slower."""
        return Table(self.row, _bytes_array(self.memory).copy().view(self.memory.dtype))

    def prefetch(self, index: int) -> None:
        """Hint that a row will soon be read. Any index is harmless."""

    def part(self, start: int, count: int) -> Table[Row]:
        """The `count` rows from `start` on, sharing this table's memory."""
        layout, memory, length = self._view
        _check_part(start, count, length)
        return Table(self.row, memory[start * layout.size : (start + count) * layout.size])


class List(Generic[Row]):
    """Rows that grow, as a field of a `local` record. Their memory is freed when the kernel returns."""

    def __init__(self, row: Any) -> None:
        self._row_type = row
        self._rows: list[Row] = []
        self._dropped: list[Row] = []  # records, whose memory `grow` uses again

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> Row:
        return self._rows[_checked(index, len(self._rows))]

    def __setitem__(self, index: int, row: Row) -> None:
        self._rows[_checked(index, len(self._rows))] = row

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)

    def __bytes__(self) -> bytes:
        """The rows, packed, for a kernel to return. Python reads them through a `Table`."""
        table = Table(self._row_type, bytearray(len(self) * size_of(self._row_type)))
        for index, row in enumerate(self):
            table[index] = row
        return bytes(table.memory)

    def append(self, row: Row) -> None:
        self._rows.append(row)

    def grow(self) -> Row:
        """Add a record whose fields are unset. It, like any other row, is valid until the list next grows."""
        row = self._dropped.pop() if self._dropped else cast(Row, SimpleNamespace())
        fields = layout_of(self._row_type).fields.items()
        vars(row).update({name: _blank(layout) for name, (_, layout) in fields if layout.kind == "rows"})
        self._rows.append(row)
        return row

    def part(self, start: int, count: int) -> Table[Row]:
        """Some of its rows, which are valid until the list next grows."""
        return _Part(self, range(len(self))).part(start, count)

    def truncate(self, count: int) -> None:
        _checked(count, len(self._rows) + 1)
        if _is_record(self._row_type):
            for row in reversed(self._rows[count:]):
                vars(row).clear()
                self._dropped.append(row)
        del self._rows[count:]


class _Part(Table[Row]):
    """A table over some rows of a list."""

    def __init__(self, rows: List[Row], indices: range) -> None:
        self._list, self._indices = rows, indices

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: int) -> Row:
        return self._list[self._indices[_checked(index, len(self))]]

    def __setitem__(self, index: int, row: Row) -> None:
        self._list[self._indices[_checked(index, len(self))]] = row

    def part(self, start: int, count: int) -> Table[Row]:
        _check_part(start, count, len(self))
        return _Part(self._list, self._indices[start : start + count])


def local(record: type[SomeRecord]) -> SomeRecord:
    """A record on the stack, valid until the caller returns. It is zeroed, but rows held in place are unset."""
    fields = layout_of(record).fields
    return cast(SomeRecord, SimpleNamespace(**{name: _blank(field.layout) for name, field in fields.items()}))


def scratch(row: type[Row], count: int) -> Table[Row]:
    """Rows that are unset, and valid until the kernel returns."""
    return Table(row, bytearray(count * size_of(row)))


def float32(value: float) -> float:
    """The nearest float32, widened again."""
    return cast(float, _FLOAT32.unpack(_FLOAT32.pack(value))[0])


class Field(NamedTuple):
    offset: int
    layout: Layout


class Layout(NamedTuple):
    """How one annotation is stored."""

    kind: str  # number, value, record, table, rows, list or reference
    hint: Any  # the type itself; for a table, rows or a list, the type of a row
    size: int
    dtype: np.dtype[Any]
    read: Callable[[Any, int], Any]
    write: Callable[[Any, int, Any], None]
    fields: dict[str, Field]


def size_of(hint: Any) -> int:
    return layout_of(hint).size


def dtype_of(hint: Any) -> np.dtype[Any]:
    """The numpy dtype of one row. A NamedTuple whose fields are alike, such as a vector, becomes a subarray."""
    return layout_of(hint).dtype


def check_buffer(table: Table[Any], name: str) -> None:
    """Refuse a table over an array of other elements than its rows have, or over a part of a row."""
    layout = layout_of(table.row)
    memory = table.memory
    element = np.dtype(np.int64) if layout.hint is bool else layout.dtype.base
    if isinstance(memory, np.ndarray) and memory.dtype != element:
        raise TypeError(f"{name} holds {memory.dtype}, but its rows are {table.row}")
    if len(_bytes_of(memory)) % layout.size:
        raise TypeError(f"{name} does not hold a whole number of {table.row}")


@cache
def is_stored(hint: Any) -> bool:
    """Whether it has a layout. All else is an object."""
    if isinstance(hint, type) and issubclass(hint, tuple):
        return hasattr(hint, "_fields") and all(map(is_stored, field_types(hint).values()))
    return hint in _NUMBER_CODES or get_origin(hint) in (Annotated, Table, List) or _is_record(hint)


def layout_of(hint: Any) -> Layout:
    return _layout_of(hint)


@cache
def _layout_of(hint: Any) -> Layout:
    origin = get_origin(hint)
    arguments = get_args(hint)
    if hint in _NUMBER_CODES:
        return _number(hint, _NUMBER_CODES[hint])
    if origin is Annotated and isinstance(arguments[1], str):
        return _number(*arguments)
    if origin is Annotated:
        return _rows_in_place(get_args(arguments[0])[0], arguments[1])
    if origin is Table:
        return _table(arguments[0])
    if origin is List:
        return _local_only("list", arguments[0], words=3)
    if _is_record(hint):
        return _record(hint)
    if isinstance(hint, type) and issubclass(hint, tuple):
        return _value(hint)
    raise TypeError(f"a kernel cannot store {hint!r}")


def _is_record(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Record)


def _number(hint: type, code: str) -> Layout:
    packer = struct.Struct(code)
    return Layout(
        "number", hint, packer.size, np.dtype(code[0]), lambda m, at: packer.unpack_from(m, at)[0], packer.pack_into, {}
    )


def _value(hint: Any) -> Layout:
    fields, size, dtype = _fields(hint)
    parts = list(fields.values())
    first = parts[0].layout
    if all(part.layout is first for part in parts) and first.dtype.itemsize == first.size:
        dtype = np.dtype((first.dtype.base, (len(parts), *first.dtype.shape)))

    def read(memory: Any, at: int) -> Any:
        return tuple.__new__(hint, [part.layout.read(memory, at + part.offset) for part in parts])

    def write(memory: Any, at: int, value: Any) -> None:
        for part, item in zip(parts, value, strict=True):
            part.layout.write(memory, at + part.offset, item)

    if all(part.layout.kind == "number" for part in parts):  # one call for the whole of a vector
        flat = struct.Struct("".join(_NUMBER_CODES[part.layout.hint] for part in parts))
        return Layout(
            "value",
            hint,
            size,
            dtype,
            lambda memory, at: tuple.__new__(hint, flat.unpack_from(memory, at)),
            lambda memory, at, value: flat.pack_into(memory, at, *value),
            fields,
        )
    return Layout("value", hint, size, dtype, read, write, fields)


def _record(hint: Any) -> Layout:
    fields, size, dtype = _fields(hint)

    def write(memory: Any, at: int, record: Record) -> None:
        _bytes_of(memory)[at : at + size] = bytes(record)[:size]

    return Layout("record", hint, size, dtype, lambda m, at: hint(_bytes_of(m)[at : at + size]), write, fields)


def _fields(hint: Any) -> tuple[dict[str, Field], int, np.dtype[Any]]:
    fields = {}
    size = 0
    for name, annotation in field_types(hint).items():
        layout = _local_only("reference", annotation, words=1) if _is_record(annotation) else layout_of(annotation)
        fields[name] = Field(size, layout)
        size += layout.size
    formats = [f.layout.dtype for f in fields.values()]
    offsets = [f.offset for f in fields.values()]
    return fields, size, np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})


def _table(row: Any) -> Layout:
    def read(memory: Any, at: int) -> Table[Any]:
        address, count = _POINTER.unpack_from(memory, at)
        return Table(row, (ctypes.c_ubyte * (count * size_of(row))).from_address(address) if count else b"")

    def write(memory: Any, at: int, table: Table[Any]) -> None:
        array = table.memory if isinstance(table.memory, np.ndarray) else np.frombuffer(table.memory, np.uint8)
        if not array.flags.c_contiguous:
            raise ValueError("ndarray is not C-contiguous")
        _POINTER.pack_into(memory, at, array.ctypes.data, array.nbytes // size_of(row))

    return Layout("table", row, _POINTER.size, np.dtype((np.int64, 2)), read, write, {})


def _rows_in_place(row: Any, count: int) -> Layout:
    size = count * size_of(row)
    return Layout(
        "rows",
        row,
        size,
        np.dtype((np.void, size)),
        lambda m, at: Table(row, _bytes_of(m)[at : at + size]),
        _refuse,
        {},
    )


def _local_only(kind: str, hint: Any, words: int) -> Layout:
    return Layout(kind, hint, 8 * words, np.dtype((np.void, 8 * words)), _refuse, _refuse, {})


def _refuse(*_: Any) -> Any:
    raise TypeError("this field cannot be copied to or from memory")


def _blank(layout: Layout) -> Any:
    if layout.kind == "reference":
        return None
    return List(layout.hint) if layout.kind == "list" else layout.read(bytearray(layout.size), 0)


def _bytes_array(array: NDArray[Any]) -> NDArray[np.uint8]:
    if not array.flags.c_contiguous:
        raise ValueError("ndarray is not C-contiguous")
    return array.reshape(-1).view(np.uint8)


def _bytes_of(buffer: Any) -> memoryview:
    return _bytes_array(buffer).data if isinstance(buffer, np.ndarray) else memoryview(buffer).cast("B")


def _check_part(start: int, count: int, length: int) -> None:
    _checked(start, length - _checked(count, length + 1) + 1)


def _checked(index: int, count: int) -> int:
    if not 0 <= index < count:
        raise IndexError("kernel index out of range")
    return index
