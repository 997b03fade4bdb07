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

from voxelcollide._checks import Floats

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
    local = dict(zip(primitives, _decode(document, list(primitives.values()), binary, folder), strict=True))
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


def _decode(document: Any, primitives: list[Any], binary: bytes, folder: Path) -> list[Floats]:
    """The triangles of each primitive."""
    from trimesh.exchange.gltf import load_gltf

    accessors: dict[int, Any] = {}
    views: dict[int, Any] = {}
    buffers: dict[int, bytes] = {}

    def keep(index: int) -> int:
        accessor = _at(document, "accessors", index)
        if "sparse" in accessor or "bufferView" not in accessor:
            raise BadFile("its geometry is in sparse accessors, which cannot be read; export it again without them")
        view = _at(document, "bufferViews", accessor["bufferView"])
        if view["buffer"] not in buffers:
            buffers[view["buffer"]] = _buffer(_at(document, "buffers", view["buffer"]), binary, folder)
        size = len(buffers[view["buffer"]])
        if not (0 < accessor["count"] <= view["byteLength"] <= size - view.get("byteOffset", 0) <= size):
            raise BadFile(f"accessor {index} reaches outside its buffer: the file is truncated or damaged")
        view = views.setdefault(
            accessor["bufferView"], (len(views), view | {"buffer": [*buffers].index(view["buffer"])})
        )
        return int(accessors.setdefault(index, (len(accessors), accessor | {"bufferView": view[0]}))[0])

    # trimesh skips fans, so they go through as strips, and `_corners` joins their vertices anew.
    meshes = []
    for number, primitive in enumerate(primitives):
        plain: dict[str, Any] = {"attributes": {"POSITION": keep(primitive["attributes"]["POSITION"])}}
        plain |= {"indices": keep(primitive["indices"])} if "indices" in primitive else {}
        mode = _TRIANGLES if primitive.get("mode", _TRIANGLES) == _TRIANGLES else _STRIP
        meshes.append({"name": f"m{number}", "primitives": [plain | {"mode": mode}]})
    bare = {
        "asset": {"version": "2.0"},
        "meshes": meshes,
        "accessors": [accessor for _, accessor in accessors.values()],
        "bufferViews": [view for _, view in views.values()],
        "buffers": [{"uri": str(index), "byteLength": len(data)} for index, data in buffers.items()],
    }
    files = {str(index): data for index, data in buffers.items()}
    geometry = load_gltf(io.BytesIO(json.dumps(bare).encode()), resolver=files, skip_materials=True)["geometry"]
    return [_corners(geometry[f"m{number}"], primitive) for number, primitive in enumerate(primitives)]


def _corners(mesh: Any, primitive: Any) -> Floats:
    vertices, faces = np.asarray(mesh["vertices"], np.float64), np.asarray(mesh["faces"]).reshape(-1, 3)
    if primitive.get("mode") == _FAN:
        ring = np.concatenate([faces[0], np.where(np.arange(1, len(faces)) % 2, faces[1:, 0], faces[1:, 2])])
        faces = np.stack([np.full(len(faces), ring[0]), ring[1:-1], ring[2:]], axis=1)
    if (
        vertices.shape[1:] != (3,)
        or faces.dtype.kind not in "iu"
        or not 0 <= faces.min() <= faces.max() < len(vertices)
    ):
        raise BadFile("a face uses a vertex that does not exist")
    triangles: Floats = vertices[faces]
    return triangles


def _buffer(buffer: Any, binary: bytes, folder: Path) -> bytes:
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
