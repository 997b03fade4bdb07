"""Moving named fields between a saved table and their places in memory."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support.fields import EVERY_ROW, Arrays, FieldPlace, places_in
from voxelcollide.kernels.core.fields import CACHE, DERIVED
from voxelcollide.kernels.runtime import dtype_of
from voxelcollide.world._formats.vcw.layout import FIELD_TYPES
from voxelcollide.world._formats.vcw.tables import SavedTable


def saved_places(record: Any, *path: str) -> dict[str, FieldPlace]:
    """The fields of a record that files hold. A saved name, its type and its default never change."""
    return {name: place for name, place in places_in(record, *path).items() if place.field.role not in (DERIVED, CACHE)}


def type_of(place: FieldPlace) -> str:
    """One of FIELD_TYPES."""
    if place.hint is bool or (place.field.low == 0 and place.field.high < 256 and place.hint is int):
        return "uint8"
    return "int64" if dtype_of(place.hint).base.kind == "i" else "float64"


def packed(arrays: Arrays, places: dict[str, FieldPlace], rows: int) -> SavedTable:
    """A field that has its default in every row is left out."""
    saved = {}
    for name, place in places.items():
        part, default = place.read(arrays), place.field.default
        values = np.ascontiguousarray(part, FIELD_TYPES[type_of(place)]).reshape(rows, math.prod(part.shape[1:]))
        bits = f"u{values.itemsize}"  # so that -0.0 is kept
        if default is None or (values.view(bits) != np.array(default, values.dtype).view(bits)).any():
            place.check_range(values)
            saved[name] = values
    return SavedTable(rows, saved)


def unpack(table: SavedTable, places: dict[str, FieldPlace], arrays: Arrays) -> None:
    """Check the fields, and write them into zeroed arrays."""
    for name, place in places.items():
        if name in table.fields or place.field.default is None:
            values, shape = table.fields[name], place.part_of(arrays).shape
            if values.dtype != FIELD_TYPES[type_of(place)] or values.shape[1] != math.prod(shape[1:]):
                raise ValueError(f"{name} must have the type {type_of(place)} and the width {math.prod(shape[1:])}")
            place.check_range(values)
            place.write(arrays, EVERY_ROW, values.reshape(shape))
        elif place.field.default:
            place.write(arrays, EVERY_ROW, place.field.default)


def packed_rows(rows: NDArray[Any], record: Any) -> SavedTable:
    return packed({"": rows}, saved_places(record, ""), len(rows))


def unpacked_rows(table: SavedTable | None, record: Any) -> NDArray[Any]:
    rows = np.zeros(table.rows if table else 0, dtype_of(record))
    if table:
        unpack(table, saved_places(record, ""), {"": rows})
    return rows
