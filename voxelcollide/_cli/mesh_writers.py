"""Writing triangles as OBJ or GLB."""

from __future__ import annotations

import json
import struct
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support.checks import Floats

_LINES_AT_ONCE = 1 << 16
_UINT32, _FLOAT32 = 5125, 5126  # glTF's component types


def welded(corners: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """Each distinct vertex once, and the faces."""
    order = np.lexsort(corners.T)
    ordered = corners[order]
    faces = np.empty(len(corners), np.int64)
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    faces[order] = is_new.cumsum() - 1
    return ordered[is_new], faces.reshape(-1, 3)


def write_obj(file: BinaryIO, vertices: Floats, faces: NDArray[np.int64]) -> None:
    """With every digit, so that the surface reads back exactly."""
    for line, rows in ("v %r %r %r\n", vertices), ("f %d %d %d\n", faces + 1):
        for start in range(0, len(rows), _LINES_AT_ONCE):
            part = rows[start : start + _LINES_AT_ONCE]
            file.write((line * len(part) % tuple(part.ravel().tolist())).encode())


def write_glb(file: BinaryIO, vertices: Floats, faces: NDArray[np.int64]) -> None:
    """Vertices are float32, so they are stored relative to their middle, which becomes the node's translation."""
    middle = np.round((vertices.min(axis=0) + vertices.max(axis=0)) / 2)
    points, indices = (vertices - middle).astype("<f4"), faces.astype("<u4")
    bounds = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
    size = points.nbytes + indices.nbytes
    document = {
        "asset": {"version": "2.0", "generator": "voxelcollide"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "collision", "mesh": 0, "translation": middle.tolist()}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": _FLOAT32, "type": "VEC3", "count": len(points), **bounds},
            {"bufferView": 1, "componentType": _UINT32, "type": "SCALAR", "count": indices.size},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": points.nbytes},
            {"buffer": 0, "byteOffset": points.nbytes, "byteLength": indices.nbytes},
        ],
        "buffers": [{"byteLength": size}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    file.write(struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + size, len(text), b"JSON") + text)
    file.writelines([struct.pack("<I4s", size, b"BIN\0"), points.tobytes(), indices.tobytes()])
