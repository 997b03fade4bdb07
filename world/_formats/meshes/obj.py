"""Wavefront OBJ.

trimesh is not used here: it counts negative indices from the end of the file rather than from the face, and it fans
concave polygons. Both give wrong triangles without an error.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator

import numpy as np

from voxelcollide._support.checks import Floats
from voxelcollide.world._formats.draft import Draft
from voxelcollide.world._formats.meshes.polygons import triangulate
from voxelcollide.world._formats.problems import MAX_TRIANGLES, BadFile, check_limit, quoted
from voxelcollide.world._formats.text import plain_text

_KEYWORD = re.compile(rb"[a-z_]\w*")


def read_obj(data: bytes, draft: Draft) -> Floats:
    text = plain_text(data).lower().replace(b"\xc2\xa0", b" ").replace(b"\xa0", b" ")  # spaces pasted from a web page
    coordinates, corners, sizes = array("d"), array("q"), array("q")
    for number, words in _statements(text, draft):
        try:
            if words[0] == b"v":
                x, y, z = words[1:4]
                coordinates.extend((_number(x), _number(y), _number(z)))
            elif words[0] == b"f":
                indices = [int(word.partition(b"/")[0]) for word in words[1:]]
                if len(indices) < 3 or 0 in indices:
                    raise ValueError
                corners.extend([index - 1 if index > 0 else index + len(coordinates) // 3 for index in indices])
                sizes.append(len(indices))
            elif not _KEYWORD.fullmatch(words[0]):
                raise ValueError
        except (ValueError, OverflowError):
            needs = {b"v": "a vertex of three numbers", b"f": "a face of three or more indices, which count from 1"}
            raise BadFile(f"line {number}, {quoted(b' '.join(words))}, is not {needs.get(words[0], 'OBJ')}") from None
    vertices, used = np.array(coordinates).reshape(-1, 3), np.array(corners, np.int64)
    if used.size and not 0 <= used.min() <= used.max() < len(vertices):
        wrong = "a vertex before the first" if used.min() < 0 else f"vertex {used.max() + 1:,}"
        raise BadFile(f"a face uses {wrong}, but there are {len(vertices):,} vertices")
    check_limit(len(used) - 2 * len(sizes), MAX_TRIANGLES, "triangles")
    return triangulate(vertices, used, np.array(sizes, np.int64))


def _number(word: bytes) -> float:
    """Exporters that follow the user's locale write decimal commas."""
    return float(word.replace(b",", b"."))


def _statements(text: bytes, draft: Draft) -> Iterator[tuple[int, list[bytes]]]:
    """The number and the words of each line. A backslash joins it to the next."""
    words: list[bytes] = []
    lines = re.finditer(rb"([^\n#]*)[^\n]*\n?", text)
    for number, line in enumerate(draft.track(lines, text.count(b"\n") + 1, "line"), 1):
        words += line[1].split()
        if words and words[-1].endswith(b"\\") and (words[0] in (b"v", b"f") or words[-1] == b"\\"):
            words += words.pop()[:-1].split()
        elif words:
            yield number, words
            words = []
