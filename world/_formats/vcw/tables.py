"""The tables of a saved game: named arrays of one length, which the index lists and the content holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support import checks
from voxelcollide.world._formats.vcw import layout


class SavedTable(NamedTuple):
    rows: int
    fields: dict[str, NDArray[Any]]  # each of shape (rows, width), and of one of `layout.FIELD_TYPES`


def listing_of(tables: dict[str, SavedTable]) -> list[dict[str, Any]]:
    """The value of "tables" in the index."""
    type_names = {dtype: name for name, dtype in layout.FIELD_TYPES.items()}
    return [
        {
            "name": name,
            "rows": table.rows,
            "fields": [
                {"name": field, "type": type_names[array.dtype], "width": array.shape[1]}
                for field, array in table.fields.items()
            ],
        }
        for name, table in tables.items()
    ]


def content_of(tables: dict[str, SavedTable]) -> Iterator[bytes]:
    return (array.tobytes() for table in tables.values() for array in table.fields.values())


def listed_bytes(listing: Any) -> int:
    """The size of the content. It checks the numbers in the listing."""
    return sum(_rows(table) * _row_bytes(field) for table in listing for field in table["fields"])


def read_tables(listing: Any, read: Callable[[int], bytearray]) -> dict[str, SavedTable]:
    tables: dict[str, SavedTable] = {}
    for table in listing:
        rows = _rows(table)
        fields: dict[str, NDArray[Any]] = {}
        for field in table["fields"]:
            array = np.frombuffer(read(rows * _row_bytes(field)), layout.FIELD_TYPES[field["type"]])
            fields[_new_name(field, fields)] = array.reshape(rows, field["width"])
        tables[_new_name(table, tables)] = SavedTable(rows, fields)
    return tables


def _rows(table: Any) -> int:
    return checks.integer(table["rows"], "the rows of a table", 0, layout.MAX_TABLE_BYTES)


def _row_bytes(field: Any) -> int:
    if field["type"] not in layout.FIELD_TYPES:
        raise ValueError(f"a field has the unknown type {field['type']!r}")
    width = checks.integer(field["width"], "the width of a field", 1, layout.MAX_TABLE_BYTES)
    return width * layout.FIELD_TYPES[field["type"]].itemsize


def _new_name(entry: Any, taken: dict[str, Any]) -> str:
    name = checks.instance(entry["name"], str, "the name of a table or a field")
    if name in taken:
        raise ValueError(f"{name!r} is listed twice")
    return name
