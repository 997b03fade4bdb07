"""The arrays of a glTF file: accessors, which read buffer views, which are parts of buffers."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from voxelcollide.world._formats.meshes.gltf_codecs import DracoMesh, decode_draco, decode_meshopt
from voxelcollide.world._formats.meshes.gltf_json import GltfObject
from voxelcollide.world._formats.problems import MAX_FILE_BYTES, MAX_TRIANGLES, BadFile, check_limit, quoted

MAX_ARRAY_BYTES = 3 * MAX_FILE_BYTES
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MESHOPT = "KHR_meshopt_compression", "EXT_meshopt_compression"
_DRACO = "KHR_draco_mesh_compression"


class GltfArrays:
    """Reads only what is asked for, and each thing once."""

    def __init__(self, document: GltfObject, binary: bytes, folder: Path) -> None:
        self._binary = binary
        self._folder = folder
        self._required = {str(name) for name in document.items("extensionsRequired")}
        self._known: dict[tuple[str, str], Any] = {}
        self._bytes = 0

    def accessor(self, owner: GltfObject, key: str, kind: str) -> NDArray[Any]:
        """The rows of the accessor that a field refers to. `kind` is the type that it must have, such as "VEC3"."""
        accessor = owner.target(key, "accessors")
        if accessor.get("type") != kind:
            accessor.refuse("type", kind)
        rows: NDArray[Any] = self._once(self._read_accessor, accessor)
        return rows

    def has_positions(self, primitive: GltfObject) -> bool:
        attributes = primitive.child("attributes")
        if "POSITION" not in attributes:
            return False
        if self._is_stored(attributes) or self._draco(primitive) is not None:
            return True
        if unknown := self._required.intersection(primitive.child("extensions")):
            raise BadFile(f"it is compressed with {quoted(min(unknown))}; export it again without that")
        return False  # its vertices are all 0

    def attribute(self, primitive: GltfObject, name: str, kind: str) -> NDArray[Any]:
        """One row for each vertex."""
        attributes = primitive.child("attributes")
        draco = self._draco(primitive)
        if draco is None or name not in draco.child("attributes"):
            return self.accessor(attributes, name, kind)
        found = self._draco_mesh(draco).attributes.get(draco.child("attributes").integer(name))
        if found is None or found.decoded.shape[1:] != (_WIDTHS[kind],):
            raise BadFile(f"the Draco data of its {primitive.path} has no {name} of type {kind}")
        accessor = attributes.target(name, "accessors")
        return _dequantized(found.stored(bool(accessor.get("normalized", False))), accessor)

    def draco_faces(self, primitive: GltfObject) -> NDArray[Any] | None:
        draco = self._draco(primitive)
        return None if draco is None else self._draco_mesh(draco).faces

    def _is_stored(self, attributes: GltfObject) -> bool:
        positions = attributes.target("POSITION", "accessors")
        return "bufferView" in positions or "sparse" in positions

    def _draco(self, primitive: GltfObject) -> GltfObject | None:
        """A file that does not require Draco has a plain copy too, which needs no decoder."""
        has_copy = _DRACO not in self._required and self._is_stored(primitive.child("attributes"))
        return None if has_copy else primitive.extension(_DRACO)

    def _draco_mesh(self, draco: GltfObject) -> DracoMesh:
        mesh: DracoMesh = self._once(self._read_draco, draco.target("bufferView", "bufferViews"))
        return mesh

    def _once(self, read: Callable[[GltfObject], Any], entry: GltfObject) -> Any:
        key = read.__name__, entry.path
        if key not in self._known:
            self._known[key] = read(entry)
        return self._known[key]

    def _reserve(self, size: int) -> None:
        """Entries may overlap in the file, or be compressed, so a small file can ask for any amount."""
        self._bytes += size
        check_limit(self._bytes, MAX_ARRAY_BYTES, "bytes of buffers, views and accessors")

    def _read_draco(self, view: GltfObject) -> DracoMesh:
        data = self._once(self._read_view, view)
        self._reserve(len(data))
        mesh = decode_draco(bytes(data), view.path)
        self._reserve(mesh.faces.nbytes + sum(each.decoded.nbytes for each in mesh.attributes.values()))
        return mesh

    def _read_accessor(self, accessor: GltfObject) -> NDArray[Any]:
        shape = accessor.integer("count"), _WIDTHS[accessor.text("type")]
        component = _component(accessor)
        check_limit(shape[0], 3 * MAX_TRIANGLES, f"elements in {accessor.path}")
        self._reserve(shape[0] * shape[1] * (8 if accessor.get("normalized", False) else component.itemsize))
        rows = self._rows(accessor, shape, component) if "bufferView" in accessor else np.zeros(shape, component)
        if "sparse" in accessor:
            sparse = accessor.child("sparse")
            count = sparse.integer("count")
            if count > len(rows):
                sparse.refuse("count", f"at most {len(rows):,}")
            indices = self._rows(sparse.child("indices"), (count, 1), _component(sparse.child("indices")))[:, 0]
            check_indices(indices, len(rows), f"its {sparse.path} replaces an element")
            rows = rows.copy()
            rows[indices] = self._rows(sparse.child("values"), (count, shape[1]), component)
        return _dequantized(rows, accessor)

    def _rows(self, source: GltfObject, shape: tuple[int, int], component: np.dtype[Any]) -> NDArray[Any]:
        if not shape[0]:
            return np.zeros(shape, component)
        view = source.target("bufferView", "bufferViews")
        data = self._once(self._read_view, view)
        start = source.integer("byteOffset", 0)
        size = shape[1] * component.itemsize
        stride = view.integer("byteStride", 0) or size
        if stride < size:
            view.refuse("byteStride", f"at least {size}")
        if start + stride * (shape[0] - 1) + size > len(data):
            raise BadFile(f"its {source.path} reaches outside its buffer view")
        return np.ndarray(shape, component, data, start, (stride, component.itemsize))

    def _read_view(self, view: GltfObject) -> memoryview:
        for name in _MESHOPT:
            packed = view.extension(name)
            if packed is not None and (name in self._required or not self._has_data(view.target("buffer", "buffers"))):
                self._reserve(packed.integer("count") * packed.integer("byteStride"))
                return decode_meshopt(self._part(packed), packed)
        return self._part(view)

    def _has_data(self, buffer: GltfObject) -> bool:
        return "uri" in buffer or (buffer.path == "buffers[0]" and bool(self._binary))

    def _part(self, view: GltfObject) -> memoryview:
        data = self._once(self._read_buffer, view.target("buffer", "buffers"))
        start = view.integer("byteOffset", 0)
        end = start + view.integer("byteLength")
        if end > len(data):
            raise BadFile(f"its {view.path} reaches outside its buffer, which is truncated or damaged")
        return memoryview(data)[start:end]

    def _read_buffer(self, buffer: GltfObject) -> bytes:
        if "uri" not in buffer:
            return self._binary
        uri = buffer.text("uri")
        if uri.startswith("data:"):
            try:
                return base64.b64decode(uri.partition(",")[2])
            except ValueError:
                buffer.refuse("uri", "data in Base64")
        name = Path(unquote(uri).replace("\\", "/"))
        if name.anchor or ".." in name.parts or "://" in uri:
            raise BadFile(f"its buffer {quoted(uri)} is outside its own folder")
        file = self._folder / name
        if not os.path.isfile(file):  # Path.is_file raises for a name that is too long
            raise BadFile(f"its buffer {quoted(uri)} is missing; keep that file beside it")
        check_limit(file.stat().st_size, MAX_FILE_BYTES, "bytes in a buffer")
        self._reserve(file.stat().st_size)
        return file.read_bytes()


def check_indices(indices: NDArray[Any], count: int, what: str) -> None:
    if indices.dtype.kind not in "iu" or (indices.size and not 0 <= indices.min() <= indices.max() < count):
        raise BadFile(f"{what} that does not exist")


def _component(accessor: GltfObject) -> np.dtype[Any]:
    code = _COMPONENTS.get(accessor.integer("componentType"))
    return np.dtype(code or accessor.refuse("componentType", "from 5120 to 5126"))


def _dequantized(rows: NDArray[Any], accessor: GltfObject) -> NDArray[Any]:
    """Normalized integers stand for fractions, from 0 or -1 up to 1."""
    if rows.dtype.kind == "f" or not accessor.get("normalized", False):
        return rows
    fractions: NDArray[Any] = np.maximum(rows / np.iinfo(rows.dtype).max, -1)
    return fractions
