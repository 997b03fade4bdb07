"""STL, binary and text."""

from __future__ import annotations

import re

import numpy as np

from voxelcollide._support.checks import Floats
from voxelcollide.world._formats.problems import MAX_TRIANGLES, BadFile, check_limit
from voxelcollide.world._formats.text import plain_text

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("color", "<u2")])


def binary_size(head: bytes) -> int:
    """How long a binary STL file that starts like this says it is."""
    return _HEADER_BYTES + _FACET.itemsize * int.from_bytes(head[80:_HEADER_BYTES], "little")


def resembles_uncounted_stl(head: bytes, size: int) -> bool:
    """Whether whole facets follow a count of 0. Their normals, of length 0 or 1, tell them from other data."""
    if not _is_uncounted(head, size):
        return False
    facets = np.frombuffer(head, _FACET, (len(head) - _HEADER_BYTES) // _FACET.itemsize, _HEADER_BYTES)
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(facets["normal"], axis=1)
        return bool(((lengths == 0) | (abs(lengths - 1) < 0.01)).all() and (abs(facets["corners"]) > 1e-9).any())


def _is_uncounted(head: bytes, size: int) -> bool:
    """An exporter that writes to a stream cannot go back to fill in the count."""
    return binary_size(head) == _HEADER_BYTES < size and (size - _HEADER_BYTES) % _FACET.itemsize == 0


def read_binary_stl(data: bytes) -> Floats:
    size = len(data) if _is_uncounted(data, len(data)) and data[_HEADER_BYTES:].strip(b"\0") else binary_size(data)
    if len(data) < size or data[size:].strip(b"\0\r\n"):
        raise BadFile(f"as binary STL it should be {size:,} bytes long, not {len(data):,}: it is truncated or damaged")
    count = (size - _HEADER_BYTES) // _FACET.itemsize
    check_limit(count, MAX_TRIANGLES, "triangles")
    return np.frombuffer(data, _FACET, count, _HEADER_BYTES)["corners"].astype(np.float64)


def read_text_stl(data: bytes) -> Floats:
    text = plain_text(data).lower()
    ends = list(re.finditer(r"\bend ?solid[^\n]*", text))
    if not ends or text[ends[-1].end() :].strip("\0 \t\n"):
        raise BadFile("it does not end with 'endsolid': it is truncated")
    # Names may hold keywords.
    facets = re.sub(r"(?m)^[^\S\n]*(?:end ?)?solid[^\n]*", "", text).replace(",", ".")
    count = len(re.findall(r"\bfacet\s+normal\b", facets))
    check_limit(count, MAX_TRIANGLES, "triangles")
    vertices = re.findall(r"\bvertex\s+(\S+\s+\S+\s+\S+)", facets)
    if len(vertices) != 3 * count:
        raise BadFile(f"it has {len(vertices):,} vertices for {count:,} facets: it is damaged")
    try:
        numbers = np.fromiter((float(word) for vertex in vertices for word in vertex.split()), np.float64)
    except ValueError:
        raise BadFile("one of its vertices is not three numbers") from None
    return numbers.reshape(count, 3, 3)
