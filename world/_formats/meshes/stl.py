"""STL, binary and text. trimesh reads it, once it is known to be whole."""

from __future__ import annotations

import io
import re

import numpy as np

from voxelcollide._support.checks import Floats
from voxelcollide.world._formats.problems import MAX_TRIANGLES, BadFile, check_limit
from voxelcollide.world._formats.text import plain_text


def binary_size(head: bytes) -> int:
    """How long a binary STL file that starts like this is."""
    return 84 + 50 * int.from_bytes(head[80:84], "little")


def read_binary_stl(data: bytes) -> Floats:
    size = binary_size(data)
    if len(data) < size or data[size:].strip(b"\0\r\n"):
        raise BadFile(f"as binary STL it should be {size:,} bytes long, not {len(data):,}: it is truncated or damaged")
    return _parse(data[:size], (size - 84) // 50)


def read_text_stl(data: bytes) -> Floats:
    text = plain_text(data).lower()
    ends = list(re.finditer(rb"\bend ?solid[^\n]*", text))
    if not ends or text[ends[-1].end() :].strip(b"\0 \t\n"):
        raise BadFile("it does not end with 'endsolid': it is truncated")
    # Names may be in any encoding, and may hold keywords.
    facets = re.sub(rb"(?m)^[ \t]*(?:end ?)?solid[^\n]*", b"", text).replace(b",", b".")
    vertices = re.findall(rb"\bvertex\s+(\S+\s+\S+\s+\S+)", facets)
    count = len(re.findall(rb"\bfacet\s+normal\b", facets))
    if len(vertices) != 3 * count:
        raise BadFile(f"it has {len(vertices):,} vertices for {count:,} facets: it is damaged")
    lines = b"".join(b"vertex %b\n" % b" ".join(vertex.split()) for vertex in vertices)
    return _parse(b"solid\n%bendsolid\n" % lines, count)


def _parse(data: bytes, count: int) -> Floats:
    check_limit(count, MAX_TRIANGLES, "triangles")
    if not count:
        return np.zeros((0, 3, 3))
    from trimesh.exchange.stl import load_stl

    try:
        triangles: Floats = np.asarray(load_stl(io.BytesIO(data))["vertices"], np.float64).reshape(count, 3, 3)
    except Exception as error:  # trimesh has no error type of its own
        raise BadFile("one of its vertices is not three numbers") from error
    return triangles
