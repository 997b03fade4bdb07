"""What follows from the declaration of a field: its checks, its place in memory, and its documentation."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxelcollide._support import checks
from voxelcollide.kernels.core.fields import FAR, UNSET, Bits, Declaration, Parts, declared_in
from voxelcollide.kernels.core.tolerances import ALL_LAYERS
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.runtime.memory import layout_of

Value = TypeVar("Value")
Arrays: TypeAlias = Mapping[str, NDArray[Any]]
Selection: TypeAlias = NDArray[np.int64] | slice | int

EVERY_ROW = slice(None)


class FieldPlace(NamedTuple):
    """A declared field, and where it lies in some arrays of records."""

    name: str
    path: tuple[Any, ...]  # the name of an array, and then the names or numbers that lead to a part of its rows
    mask: int  # if it has only some bits of that part
    hint: Any
    field: Declaration

    def part_of(self, arrays: Arrays) -> NDArray[Any]:
        part = arrays[self.path[0]]
        for key in self.path[1:]:
            part = part[key] if isinstance(key, str) else part[:, key]
        return part

    def read(self, arrays: Arrays, rows: Selection = EVERY_ROW) -> Any:
        values = self.part_of(arrays)[rows]
        if not self.mask:
            return values
        return values & self.mask != 0 if self.hint is bool else (values & self.mask) // (self.mask & -self.mask)

    def write(self, arrays: Arrays, rows: Selection, values: Any) -> None:
        part = self.part_of(arrays)
        if self.mask:
            values = part[rows] & ~self.mask | np.multiply(values, self.mask & -self.mask, dtype=np.int64)
        part[rows] = values

    def checked(self, values: ArrayLike, count: int, name: str = "") -> NDArray[Any]:
        """`count` numbers or flags for this field. One stands for all."""
        if self.hint is bool:
            return checks.flags(values, name or self.name, count)
        if self.field.is_optional and (values is None or (isinstance(values, (list, tuple)) and None in values)):
            listed = [None] * count if values is None else values
            known = self.checked([self.field.low if each is None else each for each in listed], count, name)
            return np.where([each is None for each in listed], UNSET, known)
        kinds = "iu" if self.hint is int else "fiu"
        return checks.column(values, name or self.name, count, self.field.low, self.field.high, kinds)

    def check_range(self, values: NDArray[Any], prefix: str = "") -> None:
        low, high = (0, 1) if self.hint is bool else (self.field.low, self.field.high)
        values = values[values != UNSET] if self.field.is_optional else values
        checks.column(values.ravel(), prefix + self.name, values.size, low, high, "fiub")


@functools.cache
def places_in(record: Any, *path: str) -> dict[str, FieldPlace]:
    """The fields of a record that lies at `path`, by name. With no path, each of its tables is an array."""
    return {place.name: place for place in _places(record, declared_in(record), path, "")}


def _places(record: Any, declarations: dict[str, Any], path: tuple[Any, ...], prefix: str) -> Iterator[FieldPlace]:
    layout = layout_of(record)
    for name, declared in declarations.items():
        hint = layout.fields[name].layout.hint
        here = *path, name if layout.dtype.names else list(layout.fields).index(name)
        if isinstance(declared, Parts):
            yield from _places(hint, declared.fields or declared_in(hint), here, prefix + declared.prefix)
        elif isinstance(declared, Bits):
            for key, (mask, each) in declared.fields.items():
                own_prefix = prefix if declared.prefix is None else declared.prefix
                yield FieldPlace(own_prefix + key, here, mask, bool if each.high == math.inf else int, each)
        else:
            yield FieldPlace(prefix + (declared.name or name), here, 0, hint, declared)


def check_ranges(arrays: Arrays, places: Iterable[FieldPlace], name: str) -> None:
    """For memory from outside. Kernels trust what they are given."""
    for place in places:
        place.check_range(place.read(arrays), f"{name}: ")


def checked_value(declared: Declaration, hint: Any, value: Any, name: str) -> Any:
    """One value that a user gave, made plain."""
    if declared.choices:
        if value not in declared.choices:
            raise ValueError(f"{name} must be one of {declared.choices}, not {value!r}")
        return value
    if value is None and declared.default is None:
        return None
    if hint is bool:
        return checks.flag(value, name)
    if hint is Vec3:
        return Vec3(*(checks.number(part, name, declared.low, declared.high) for part in checks.vector(value, name)))
    return (checks.integer if hint is int else checks.number)(value, name, declared.low, declared.high)


def description(declared: Declaration) -> str:
    """A setting's meaning, with its range or its choices."""
    if declared.choices:
        *others, last = (f'"{each}"' if each else "None" for each in declared.choices)
        return f"{declared.meaning} One of {', '.join(others)} and {last}."
    has_range = declared.high < FAR and declared.high != ALL_LAYERS
    return declared.meaning + f" From {declared.low:,g} to {declared.high:,g}." * has_range


def document(cls: type, meanings: Mapping[str, str]) -> None:
    """Add attributes to the docstring of a class. If it lists some of its own, those come last in it."""
    doc = inspect.cleandoc(cls.__doc__ or "")
    lines = [f"\n    {name}: {meaning}" for name, meaning in meanings.items()]
    cls.__doc__ = doc + "\n\nAttributes:" * ("Attributes:" not in doc) + "".join(lines)


@dataclass_transform(kw_only_default=True, frozen_default=True)
def settings(cls: type[Value]) -> type[Value]:
    """A frozen dataclass of numbers that are declared by `setting`. Its `__post_init__` calls `check_settings`."""
    own = {name: vars(cls)[name] for name in cls.__annotations__}
    for name, declared in own.items():
        setattr(cls, name, dataclasses.field(default=declared.default, metadata={"declared": declared}))
    document(cls, {name: description(declared) for name, declared in own.items()})
    return dataclasses.dataclass(frozen=True, kw_only=True)(cls)


@functools.cache
def settings_of(cls: Any) -> dict[str, Declaration]:
    """A user's subclass may have other fields too."""
    return {each.name: each.metadata["declared"] for each in dataclasses.fields(cls) if "declared" in each.metadata}


class Shown:
    """The first base of a dataclass whose fields are worked out as they are read. `vars` and pickles have them all."""

    __slots__ = ()

    @property
    def __dict__(self: Any) -> dict[str, Any]:  # type: ignore[override]
        return {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **vars(self)), ()


def kept(result: Shown, name: str, value: Value) -> Value:
    """Store a field that was just worked out, so that the next reading finds it."""
    object.__setattr__(result, name, value)
    return value


def check_settings(value: Any) -> None:
    for name, declared in settings_of(value.__class__).items():
        object.__setattr__(value, name, checked_value(declared, type(declared.default), getattr(value, name), name))


if TYPE_CHECKING:

    class _LikeConstructor:
        def __get__(self, value: Value, cls: object) -> type[Value]: ...


def like_constructor(method: Any) -> _LikeConstructor:
    """Have editors and type checkers give a method the keywords of its class's constructor."""
    unchanged: _LikeConstructor = method
    return unchanged
