"""Draco and meshopt, whose decoders come with the extra named `gltf`."""

from __future__ import annotations

import contextlib
import io
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support import forks
from voxelcollide.world._formats.meshes.gltf_json import GltfObject
from voxelcollide.world._formats.problems import MAX_TRIANGLES, BadFile, check_limit

_HAS_METADATA = 0x8000
_DRACO_INTEGERS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4"}


class DracoAttribute(NamedTuple):
    decoded: NDArray[Any]
    data_type: int  # Draco's number for the type that is stored

    def stored(self, is_normalized: bool) -> NDArray[Any]:
        """The rows in the type that is stored. `is_normalized` is what the glTF accessor says of them.

        DracoPy widens unsigned integers, and turns signed ones into floats. Those are fractions if the Draco data has a
        `normalized` flag of its own, which only some encoders set and DracoPy does not report. So the values must tell.
        """
        rows, code = self.decoded, _DRACO_INTEGERS.get(self.data_type)
        if code is None:
            return rows
        if rows.dtype.kind == "f" and ((rows % 1).any() or (is_normalized and (abs(rows) <= 1).all())):
            rows = np.rint(rows.astype(np.float64) * np.iinfo(code).max)
        return rows.astype(code)


class DracoMesh(NamedTuple):
    faces: NDArray[Any]
    attributes: dict[int, DracoAttribute]  # by their ids


def decode_draco(data: bytes, path: str) -> DracoMesh:
    with _decoding("Draco", path):
        with forks.importing:
            import DracoPy

        vertices, faces = _draco_counts(io.BytesIO(data))
        check_limit(faces, MAX_TRIANGLES, "triangles")
        check_limit(vertices, 3 * MAX_TRIANGLES, "vertices")
        mesh = DracoPy.decode(data)
        attributes = {
            each["unique_id"]: DracoAttribute(np.asarray(each["data"]), each["data_type"]) for each in mesh.attributes
        }
        return DracoMesh(np.reshape(mesh.faces, (-1, 3)), attributes)


def _draco_counts(stream: io.BytesIO) -> tuple[int, int]:
    """The vertices and faces that the header promises. The decoder sets aside memory for them before it checks."""

    def number() -> int:
        value = 0
        for shift in range(0, 35, 7):
            (byte,) = stream.read(1)
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise ValueError("a number of more than 32 bits")

    def skip_metadata() -> None:
        for _ in range(number()):
            stream.read(stream.read(1)[0])
            stream.read(number())
        for _ in range(number()):
            stream.read(stream.read(1)[0])
            skip_metadata()

    signature, major, minor, is_mesh, is_edgebreaker, flags = struct.unpack("<5s4BH", stream.read(11))
    if signature != b"DRACO" or (major, minor) < (2, 2) or not is_mesh:
        raise ValueError("glTF takes only meshes, in version 2.2 of the bitstream")
    if flags & _HAS_METADATA:
        for _ in range(number()):
            number()
            skip_metadata()
        skip_metadata()
    if is_edgebreaker:
        stream.read(1)
        return number(), number()
    faces = number()
    return number(), faces


def decode_meshopt(data: memoryview, packed: GltfObject) -> memoryview:
    layout = packed.integer("count"), packed.integer("byteStride"), packed.text("mode"), packed.text("filter", "NONE")
    with _decoding("meshopt", packed.path):
        with forks.importing:
            import meshopt

        return memoryview(meshopt.decode_gltf_buffer(data, *layout).reshape(-1).view(np.uint8))


@contextlib.contextmanager
def _decoding(codec: str, path: str) -> Iterator[None]:
    try:
        yield
    except BadFile:
        raise
    except ImportError as error:
        raise BadFile(
            f"it is compressed with {codec}; install voxelcollide with its `gltf` extra, which has the decoder"
        ) from error
    except Exception as error:  # the decoders share no error type
        raise BadFile(f"the {codec} data of its {path} is truncated or damaged") from error
