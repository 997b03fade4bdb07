"""Wavefront OBJ."""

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

_KEYWORD = re.compile(r"[a-z_]\w*")


def read_obj(data: bytes, draft: Draft) -> Floats:
    text = plain_text(data).lower()
    coordinates = array("d")
    corners = array("q")
    sizes = array("q")
    for number, words in _statements(text, draft):
        try:
            if words[0] == "v":
                x, y, z = words[1:4]
                coordinates.extend((_number(x), _number(y), _number(z)))
            elif words[0] == "f":
                indices = [int(word.partition("/")[0]) for word in words[1:]]
                if len(indices) in (1, 2):  # a point or an edge
                    continue
                if not indices or 0 in indices:
                    raise ValueError
                corners.extend([index - 1 if index > 0 else index + len(coordinates) // 3 for index in indices])
                sizes.append(len(indices))
            elif not _KEYWORD.fullmatch(words[0]):
                raise ValueError
        except (ValueError, OverflowError):
            needs = {"v": "a vertex of three numbers", "f": "a face of indices, which count from 1"}
            raise BadFile(f"line {number}, {quoted(' '.join(words))}, is not {needs.get(words[0], 'OBJ')}") from None
    vertices = np.array(coordinates).reshape(-1, 3)
    used = np.array(corners, np.int64)
    if used.size and not 0 <= used.min() <= used.max() < len(vertices):
        wrong = "a vertex before the first" if used.min() < 0 else f"vertex {used.max() + 1:,}"
        raise BadFile(f"a face uses {wrong}, but there are {len(vertices):,} vertices")
    check_limit(len(used) - 2 * len(sizes), MAX_TRIANGLES, "triangles")
    return triangulate(vertices, used, np.array(sizes, np.int64))


def _number(word: str) -> float:
    """Exporters that follow the user's locale write decimal commas."""
    return float(word.replace(",", "."))


def _statements(text: str, draft: Draft) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line. A backslash joins it to the next."""
    words: list[str] = []
    lines = re.finditer(r"([^\n#]*)[^\n]*\n?", text)
    for number, line in enumerate(draft.track(lines, text.count("\n") + 1, "line"), 1):
        words += line[1].split()
        if words and words[-1].endswith("\\") and (words[0] in ("v", "f") or words[-1] == "\\"):
            words += words.pop()[:-1].split()
        elif words:
            yield number, words
            words = []
