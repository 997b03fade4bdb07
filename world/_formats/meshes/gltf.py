"""glTF 2 and GLB. The scene is walked and checked here, and trimesh decodes the meshes that it uses."""

from __future__ import annotations

import base64
import io
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from voxelcollide._support.checks import Floats
from voxelcollide.world._formats.problems import (
    MAX_FILE_BYTES,
    MAX_INSTANCES,
    MAX_SCENE_DEPTH,
    MAX_TRIANGLES,
    BadFile,
    check_limit,
    quoted,
)
from voxelcollide.world._formats.text import plain_text

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_UNREADABLE = (
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "EXT_meshopt_compression",
)


def read_gltf(data: bytes, folder: Path) -> Floats:
    text, binary = _split_glb(data) if data.startswith(b"glTF") else (plain_text(data), b"")
    try:
        document = json.loads(text.decode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise BadFile(f"its JSON is truncated or damaged: {error}") from None
    if not isinstance(document, dict) or "asset" not in document:
        raise BadFile("it is JSON, but not glTF")
    try:
        return _triangles(document, binary, folder)
    except (BadFile, ImportError, MemoryError):
        raise
    except Exception as error:  # any part may be missing or of any type, and trimesh has no error type of its own
        raise BadFile(f"its glTF data is damaged ({type(error).__name__}: {quoted(error)})") from error


def _split_glb(data: bytes) -> tuple[bytes, bytes]:
    if len(data) < 20:
        raise BadFile("it is truncated")
    version, size, text_size = struct.unpack_from("<3I", data, 4)
    if version != 2:
        raise BadFile(f"it is glTF version {version}, and only version 2 can be read")
    if size > len(data):
        raise BadFile(f"it is truncated: it should be {size:,} bytes long, not {len(data):,}")
    return data[20 : 20 + text_size].rstrip(b"\0"), data[28 + text_size : size]


def _triangles(document: Any, binary: bytes, folder: Path) -> Floats:
    if not str(document["asset"].get("version", "2")).startswith("2"):
        raise BadFile(f"it is glTF version {quoted(document['asset']['version'])}, and only version 2 can be read")
    for extension in _UNREADABLE:
        if extension in document.get("extensionsRequired", ()):
            raise BadFile(f"it is compressed with {extension}; export it again without compression")
    instances = [
        (transform, primitive)
        for transform, mesh in _instances(document)
        for primitive in _at(document, "meshes", mesh)["primitives"]
        if primitive.get("mode", _TRIANGLES) in (_TRIANGLES, _STRIP, _FAN)
    ]
    check_limit(len(instances), MAX_INSTANCES, "instances")
    if not instances:
        return np.zeros((0, 3, 3))
    primitives = {id(primitive): primitive for _, primitive in instances}
    counts = {key: _triangle_count(document, primitive) for key, primitive in primitives.items()}
    check_limit(sum(counts[id(primitive)] for _, primitive in instances), MAX_TRIANGLES, "triangles")
    local = dict(zip(primitives, _decode(list(primitives.values()), _Data(document, binary, folder)), strict=True))
    placed = [(local[id(primitive)] @ m[:3, :3].T + m[:3, 3], np.linalg.det(m[:3, :3])) for m, primitive in instances]
    return np.concatenate([triangles[:, ::-1] if volume < 0 else triangles for triangles, volume in placed])


def _at(document: Any, kind: str, index: Any) -> Any:
    if type(index) is not int or not 0 <= index < len(document.get(kind, ())):
        raise BadFile(f"it refers to entry {quoted(index)} of its {kind}, which does not exist")
    return document[kind][index]


def _instances(document: Any) -> list[tuple[Floats, int]]:
    """The transform and the mesh of each node of the default scene that has one."""
    if not document.get("scenes"):
        return [(np.eye(4), mesh) for mesh in range(len(document.get("meshes", ())))]
    roots = _at(document, "scenes", document.get("scene", 0)).get("nodes", [])
    pending, seen, found = [(root, np.eye(4), 1) for root in reversed(roots)], set(), []
    while pending:
        index, parent, depth = pending.pop()
        node = _at(document, "nodes", index)
        if index in seen:
            raise BadFile(f"its scene is cyclic, or node {index} has two parents")
        if "EXT_mesh_gpu_instancing" in node.get("extensions", ()):
            raise BadFile("it places meshes with EXT_mesh_gpu_instancing; export it again without GPU instances")
        check_limit(depth, MAX_SCENE_DEPTH, "levels of nesting")
        seen.add(index)
        transform = parent @ _transform(node)
        found += [(transform, node["mesh"])] if "mesh" in node else []
        pending += [(child, transform, depth + 1) for child in reversed(node.get("children", []))]
    return found


def _transform(node: Any) -> Floats:
    from trimesh.transformations import quaternion_matrix

    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    matrix: Floats = quaternion_matrix([w, x, y, z])
    matrix[:3, :3] *= np.array(node.get("scale", (1, 1, 1)), np.float64).reshape(3)
    matrix[:3, 3] = np.array(node.get("translation", (0, 0, 0)), np.float64).reshape(3)
    return matrix


def _triangle_count(document: Any, primitive: Any) -> int:
    corners = int(_at(document, "accessors", primitive.get("indices", primitive["attributes"]["POSITION"]))["count"])
    return max(0, corners // 3 if primitive.get("mode", _TRIANGLES) == _TRIANGLES else corners - 2)


class _Data:
    """The accessors, views and buffers that the geometry uses, checked, and numbered afresh in order of use."""

    def __init__(self, document: Any, binary: bytes, folder: Path) -> None:
        self._document, self._binary, self._folder = document, binary, folder
        self._numbers: dict[tuple[str, int], int] = {}
        self._bytes = 0
        self.tables: dict[str, list[Any]] = {"accessors": [], "bufferViews": [], "buffers": []}
        self.files: dict[str, bytes] = {}

    def accessor(self, index: int) -> int:
        accessor = _at(self._document, "accessors", index)
        if "sparse" in accessor or "bufferView" not in accessor:
            raise BadFile("its geometry is in sparse accessors, which cannot be read; export it again without them")
        view = self._view(accessor["bufferView"])
        if not 0 < accessor["count"] <= self.tables["bufferViews"][view]["byteLength"]:
            raise BadFile(f"accessor {index} reaches outside its buffer view")
        return self._add("accessors", index, accessor | {"bufferView": view}, 12 * accessor["count"])

    def _view(self, index: int) -> int:
        view = _at(self._document, "bufferViews", index)
        buffer = self._buffer(view["buffer"])
        if not 0 <= view.get("byteOffset", 0) <= self.tables["buffers"][buffer]["byteLength"] - view["byteLength"]:
            raise BadFile(f"buffer view {index} reaches outside its buffer, which is truncated or damaged")
        return self._add("bufferViews", index, view | {"buffer": buffer}, max(view["byteLength"], 0))

    def _buffer(self, index: int) -> int:
        buffer, name = _at(self._document, "buffers", index), str(index)
        if name not in self.files:
            self.files[name] = _content(buffer, self._binary, self._folder)
        return self._add("buffers", index, {"uri": name, "byteLength": len(self.files[name])}, len(self.files[name]))

    def _add(self, kind: str, index: int, entry: Any, size: int) -> int:
        if (kind, index) not in self._numbers:
            self._bytes += size  # entries may overlap in the file, but each becomes a copy
            check_limit(self._bytes, 3 * MAX_FILE_BYTES, "bytes of buffers, views and accessors")
            self._numbers[kind, index] = len(self.tables[kind])
            self.tables[kind].append(entry)
        return self._numbers[kind, index]


def _decode(primitives: list[Any], data: _Data) -> list[Floats]:
    """The triangles of each primitive."""
    from trimesh.exchange.gltf import load_gltf

    meshes = []
    for number, primitive in enumerate(primitives):
        # trimesh skips fans, so they go through as strips, and `_corners` joins their vertices anew.
        mode = _TRIANGLES if primitive.get("mode", _TRIANGLES) == _TRIANGLES else _STRIP
        plain = {"mode": mode, "attributes": {"POSITION": data.accessor(primitive["attributes"]["POSITION"])}}
        if "indices" in primitive:
            plain["indices"] = data.accessor(primitive["indices"])
        meshes.append({"name": f"m{number}", "primitives": [plain]})
    bare = json.dumps({"asset": {"version": "2.0"}, "meshes": meshes, **data.tables})
    geometry = load_gltf(io.BytesIO(bare.encode()), resolver=data.files, skip_materials=True)["geometry"]
    return [_corners(geometry[f"m{number}"], primitive) for number, primitive in enumerate(primitives)]


def _corners(mesh: Any, primitive: Any) -> Floats:
    vertices, faces = np.asarray(mesh["vertices"]), np.asarray(mesh["faces"]).reshape(-1, 3)
    if primitive.get("mode") == _FAN:
        ring = np.concatenate([faces[0], np.where(np.arange(1, len(faces)) % 2, faces[1:, 0], faces[1:, 2])])
        faces = np.stack([np.full(len(faces), ring[0]), ring[1:-1], ring[2:]], axis=1)
    if (
        vertices.shape[1:] != (3,)
        or faces.dtype.kind not in "iu"
        or not 0 <= faces.min() <= faces.max() < len(vertices)
    ):
        raise BadFile("a face uses a vertex that does not exist")
    triangles: Floats = vertices[faces].astype(np.float64)
    return triangles


def _content(buffer: Any, binary: bytes, folder: Path) -> bytes:
    uri = buffer.get("uri")
    if uri is None:
        return binary
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    name = Path(unquote(uri).replace("\\", "/"))
    if name.anchor or ".." in name.parts or "://" in uri:
        raise BadFile(f"its buffer {quoted(uri)} is outside its own folder")
    if not (folder / name).is_file():
        raise BadFile(f"its buffer {quoted(uri)} is missing; keep that file beside it")
    check_limit((folder / name).stat().st_size, MAX_FILE_BYTES, "bytes in a buffer")
    return (folder / name).read_bytes()
