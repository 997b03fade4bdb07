"""Moving named fields between a saved table and their places in memory."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support import checks
from voxelcollide.world._formats.vcw.layout import FIELD_TYPES
from voxelcollide.world._formats.vcw.tables import SavedTable


class SavedField(NamedTuple):
    """Where a saved name belongs, and what it may hold."""

    place: tuple[Any, ...]  # the name of an array, and then the names or numbers that lead to a part of its rows
    type: str  # one of FIELD_TYPES
    low: float
    high: float
    default: float | None = 0  # None: the field must be there
    bit: int = 0  # a mask, if it is only one bit of that place or a run of them
    codes: tuple[int, ...] = ()  # what 0, 1 and so on stand for in that place, if not for themselves


def part_of(arrays: Mapping[str, NDArray[Any]], field: SavedField) -> NDArray[Any]:
    """A view of the field's place."""
    name, *keys = field.place
    part = arrays[name]
    for key in keys:
        part = part[key] if isinstance(key, str) else part[:, key]
    return part


def packed(arrays: Mapping[str, NDArray[Any]], fields: dict[str, SavedField], rows: int) -> SavedTable:
    """A field that has its default in every row is left out."""
    saved = {}
    for name, field in fields.items():
        part = part_of(arrays, field)
        if field.bit:
            part = (part & field.bit) // (field.bit & -field.bit)
        if field.codes:
            part = (part[:, None] == field.codes).argmax(axis=1)
        values = np.ascontiguousarray(part, FIELD_TYPES[field.type]).reshape(rows, math.prod(part.shape[1:]))
        bits = f"u{values.itemsize}"  # so that -0.0 is kept
        if field.default is None or (values.view(bits) != np.array(field.default, values.dtype).view(bits)).any():
            _check_range(values, name, field)
            saved[name] = values
    return SavedTable(rows, saved)


def unpack(table: SavedTable, fields: dict[str, SavedField], arrays: Mapping[str, NDArray[Any]]) -> None:
    """Check the fields, and write them into zeroed arrays. Names that are not among `fields` are ignored."""
    for name, field in fields.items():
        part = part_of(arrays, field)
        if name in table.fields or field.default is None:
            values = table.fields[name]
            width = math.prod(part.shape[1:])
            if values.dtype != FIELD_TYPES[field.type] or values.shape[1] != width:
                raise ValueError(f"{name} must have the type {field.type} and the width {width}")
            _check_range(values, name, field)
            values = values.reshape(part.shape)
        elif field.default or field.codes:
            values = np.array(field.default)
        else:
            continue
        if field.bit:
            part |= values.astype(np.int64) * (field.bit & -field.bit)
        else:
            part[...] = np.take(field.codes, values) if field.codes else values


def _check_range(values: NDArray[Any], name: str, field: SavedField) -> None:
    checks.column(values.ravel(), name, values.size, field.low, field.high)
