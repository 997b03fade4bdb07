"""The layout of .vcw, which docs/vcw.md describes. Every later release must read each version."""

from __future__ import annotations

import struct
from collections.abc import Container, Iterable
from typing import Any

import numpy as np

from voxelcollide.world._formats.problems import BadFile, quoted

SIGNATURE = b"\x89VCW\r\n\x1a\n"
VERSION = 5
HEADER = struct.Struct("<8sI")  # the signature and the version; a gzip stream follows
INDEX_SIZE = struct.Struct("<I")

CHUNK = np.dtype([("key", "<i4", 3), ("array", "<u4")])
CELL, COORDINATE = np.dtype("<u2"), np.dtype("<f8")
ARRAY_BYTES, TRIANGLE_BYTES = 4096 * CELL.itemsize, 9 * COORDINATE.itemsize
FIELD_TYPES: dict[str, np.dtype[Any]] = {"uint8": np.dtype("u1"), "int64": np.dtype("<i8"), "float64": COORDINATE}
LOADED = "loaded_columns"  # the table that a streamed world has

MAX_INDEX_BYTES = 1 << 28
MAX_LISTED_CHUNKS = 1 << 23
MAX_SHIPS = 1 << 16  # an empty one takes next to nothing in a file, and some tens of kB in memory
MAX_DATA_BYTES = 1 << 33
MAX_TABLE_BYTES = 1 << 32

# What version 2 added to a solid, with the value that it has in version 1.
SOLID_DEFAULTS = {"rotation": ((1, 0, 0), (0, 1, 0), (0, 0, 1)), "has_moved": False, "material": None, "layer": 1}


def check_known(names: Iterable[str], known: Container[str], what: str, version: int) -> None:
    """From version 5 on, a field is written only if it is in use. So one that is unknown here would be lost."""
    unknown = [name for name in names if name not in known]
    if unknown and version >= 5:
        raise BadFile(f"{what} uses {quoted(unknown[0])}, which is from a later release; upgrade voxelcollide")


def excess(index_bytes: int, ships: int, chunks: int, arrays: int, triangles: int, table_bytes: int) -> str:
    """What is too large about a world, if anything. The writer refuses whatever the reader would."""
    sizes = (
        (index_bytes, MAX_INDEX_BYTES, "bytes of block types, solids, colliders and data"),
        (ships, MAX_SHIPS, "ships"),
        (chunks, MAX_LISTED_CHUNKS, "chunks"),
        (arrays * ARRAY_BYTES + triangles * TRIANGLE_BYTES, MAX_DATA_BYTES, "bytes of cells and triangles"),
        (table_bytes, MAX_TABLE_BYTES, "bytes of entities"),
    )
    return next((f"{size:,} {what}, and the limit is {limit:,}" for size, limit, what in sizes if size > limit), "")
