"""What the file that a save would replace holds."""

from __future__ import annotations

import gzip
import json
import struct
import zlib
from pathlib import Path

from voxelcollide.world._formats.vcw import layout


def check_holds_no_game(path: Path) -> None:
    """Raise if a world alone, written to `path`, would erase entities or data. Only the file's index is read."""
    if path.is_file() and (content := _more_than_a_world(path)):
        raise ValueError(
            f"{str(path)!r} {content}, which a world alone would erase; "
            "write it with `save_game`, delete it or use another name"
        )


def _more_than_a_world(path: Path) -> str:
    try:
        with path.open("rb") as file:
            _, version = layout.HEADER.unpack(file.read(layout.HEADER.size))
            if version > layout.VERSION:
                return "is from a later release and may hold a saved game"
            with gzip.GzipFile(fileobj=file) as content:
                (size,) = layout.INDEX_SIZE.unpack(content.read(layout.INDEX_SIZE.size))
                index = json.loads(content.read(min(size, layout.MAX_INDEX_BYTES)))
        has_entities = any(table["name"] == "entities" and table["rows"] for table in index.get("tables", []))
        return "is a saved game with entities or data" if has_entities or index.get("data") is not None else ""
    except (struct.error, zlib.error, gzip.BadGzipFile, EOFError, ValueError, RecursionError):
        return ""  # it is empty, or so damaged that nothing can read a game from it
    except (AttributeError, KeyError, TypeError):
        return ""  # its JSON is no index
