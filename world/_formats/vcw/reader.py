"""Reading .vcw."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from voxelcollide import AABB, TriangleMesh
from voxelcollide._shapes.rotations import checked_basis
from voxelcollide._support import checks
from voxelcollide._support.checks import Integers
from voxelcollide.kernels.core.fields import MAX_ID
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.kernels.core.vector import ZERO
from voxelcollide.kernels.scene.records import CHUNK_SIZE
from voxelcollide.world._blocks.colors import color_of
from voxelcollide.world._formats.compression import inflated_pieces
from voxelcollide.world._formats.draft import Draft
from voxelcollide.world._formats.problems import BadFile
from voxelcollide.world._formats.vcw import layout
from voxelcollide.world._formats.vcw.blocks import BlockReader
from voxelcollide.world._formats.vcw.tables import SavedTable, listed_bytes, read_tables
from voxelcollide.world._storage.cells import SHAPE, Cells
from voxelcollide.world._storage.land import checked_columns
from voxelcollide.world._storage.solid import Placement, ShipBlocks, Solid, Surface
from voxelcollide.world._storage.solids import SolidEdit
from voxelcollide.world._world import storage_of


class _Stream:
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._rest = memoryview(b"")

    def read(self, size: int) -> bytearray:
        """Memory is taken only as data arrives, whatever size is claimed."""
        data = bytearray()
        while True:
            taken, self._rest = self._rest[: size - len(data)], self._rest[size - len(data) :]
            data += taken
            if len(data) == size:
                return data
            piece = next(self._pieces, None)
            if piece is None:
                raise BadFile("it is damaged: it holds less than its index lists")
            self._rest = memoryview(piece)

    def finish(self) -> None:
        if self._rest or any(self._pieces):
            raise BadFile("it is damaged: it holds more than its index lists")


class _Shapes(NamedTuple):
    meshes: list[TriangleMesh]
    ships: list[ShipBlocks]

    def of(self, solid: Any) -> TriangleMesh | AABB | ShipBlocks:
        if "ship" in solid:
            return self.ships[checks.integer(solid["ship"], "ship", 0, len(self.ships) - 1)]
        if "box" in solid:
            return AABB(*solid["box"])
        return self.meshes[checks.integer(solid["mesh"], "mesh", 0, len(self.meshes) - 1)]


def read_vcw(data: bytes, draft: Draft) -> None:
    read_parts(data, draft)


def read_parts(data: bytes, draft: Draft) -> tuple[dict[str, Any], dict[str, SavedTable], int]:
    """Fill the draft's world. Returns the index and the tables, with the rest of a game, and the version."""
    if len(data) < layout.HEADER.size:
        raise BadFile("it is truncated")
    _, version = layout.HEADER.unpack_from(data)
    if version > layout.VERSION:
        raise BadFile(
            f"it is .vcw version {version}, and this release reads up to {layout.VERSION}; upgrade voxelcollide"
        )
    if version < 1:
        raise BadFile("it is damaged: there is no .vcw version 0")
    with as_damage(draft):
        return *_read_content(_Stream(inflated_pieces(memoryview(data)[layout.HEADER.size :])), version, draft), version


@contextlib.contextmanager
def as_damage(draft: Draft) -> Iterator[None]:
    """What the checks of arguments raise is the file's fault."""
    try:
        yield
    except KeyError as error:
        raise BadFile(f"it is damaged: its index lacks {error}") from None
    except (TypeError, ValueError, RecursionError, OverflowError) as error:
        cause = "it is damaged, or lies out of range at this offset" if any(draft.offset) else "it is damaged"
        raise BadFile(f"{cause}: {str(error)[:200]}") from None


def _read_content(stream: _Stream, version: int, draft: Draft) -> tuple[dict[str, Any], dict[str, SavedTable]]:
    (index_size,) = layout.INDEX_SIZE.unpack(stream.read(layout.INDEX_SIZE.size))
    _check_size(index_size, 0, 0, 0, 0, 0)
    index = json.loads(stream.read(index_size))
    if version == 1:
        index["solids"] = [entry | layout.SOLID_DEFAULTS for entry in index["solids"]]
    grids = [index, *(checks.listed(index.get("ships", []), "ships") if version >= 5 else [])]
    chunk_counts = [checks.integer(grid["chunks"], "chunks", 0) for grid in grids]
    array_counts = [checks.integer(grid["arrays"], "arrays", 0, grid["chunks"]) for grid in grids]
    mesh_sizes = [checks.integer(size, "the size of a mesh", 0) for size in index["meshes"]]
    listing = index.get("tables", [])
    _check_size(
        index_size, len(grids) - 1, sum(chunk_counts), sum(array_counts), sum(mesh_sizes), listed_bytes(listing)
    )
    if len(grids) > 1 and [entry["ship"] for entry in index["solids"] if "ship" in entry] != list(
        range(len(grids) - 1)
    ):
        raise ValueError("the solids do not name each ship once, in order")
    types, drafts = BlockReader(index, version), [draft, *(Draft(ZERO, None, progress=False) for _ in grids[1:])]
    cells = [_read_cells(stream, grid, types, own) for grid, own in zip(grids, drafts, strict=True)]
    surfaces = [np.frombuffer(stream.read(size * layout.TRIANGLE_BYTES), layout.COORDINATE) for size in mesh_sizes]
    tables = read_tables(listing, stream.read)
    stream.finish()
    for grid, own, (chunks, arrays) in zip(grids, drafts, cells, strict=True):
        _place_chunks(chunks, arrays, own)
        if grid["spawn"] is not None:
            own.world.spawn = _shifted(grid["spawn"], "spawn", own)
    if layout.LOADED in tables:
        draft.loaded = _columns(tables.pop(layout.LOADED))
    meshes = [TriangleMesh(surface.reshape(-1, 3, 3)) for surface in surfaces]
    shapes = _Shapes(meshes, [ShipBlocks(own.world, storage_of) for own in drafts[1:]])
    draft.storage.edit(lambda edit: _place_solids(index, types, shapes, edit.solids, draft))
    return index, tables


def _read_cells(stream: _Stream, grid: Any, types: BlockReader, draft: Draft) -> tuple[Any, list[Cells]]:
    """Define the blocks of the world or of a ship, and read its chunks and their arrays."""
    for number, entry in enumerate(grid["blocks"], 1):
        block, custom = types.block(entry)
        if draft.number_of(block, custom=custom) != number:
            raise ValueError(f"block {block.name!r} is defined twice")
    chunks = np.frombuffer(stream.read(grid["chunks"] * layout.CHUNK.itemsize), layout.CHUNK)
    return chunks, [
        _array(stream, len(grid["blocks"])) for _ in draft.track(range(grid["arrays"]), grid["arrays"], "chunk")
    ]


def _check_size(index_bytes: int, ships: int, chunks: int, arrays: int, triangles: int, table_bytes: int) -> None:
    if problem := layout.excess(index_bytes, ships, chunks, arrays, triangles, table_bytes):
        raise BadFile(f"it is too large: it has {problem}")


def _array(stream: _Stream, highest: int) -> Cells:
    cells = np.frombuffer(stream.read(layout.ARRAY_BYTES), layout.CELL).astype(np.uint16).reshape(SHAPE)
    if cells.max() > highest:
        raise BadFile(f"palette index {cells.max()} is out of range for its {highest} block types")
    return cells


def _columns(table: SavedTable) -> Integers:
    layout.check_known(table.fields, ["column"], "the loaded land", layout.VERSION)
    return checked_columns(table.fields["column"])


def _place_chunks(chunks: Any, arrays: list[Cells], draft: Draft) -> None:
    if not len(chunks):
        return
    corners = chunks["key"].astype(np.int64) * CHUNK_SIZE
    if chunks["array"].max() >= len(arrays) or len(np.unique(corners, axis=0)) < len(corners):
        raise ValueError("a chunk is listed twice, or refers to cells that do not exist")
    moved = corners + np.array(draft.offset, np.int64)
    count = len(draft.storage.palette().types)
    if moved.min() < -MAX_COORDINATE or moved.max() >= MAX_COORDINATE:
        raise ValueError(f"a chunk lies beyond ±{MAX_COORDINATE:,.0f}")
    aligned = not (moved[0] % CHUNK_SIZE).any()
    rows = zip((moved // CHUNK_SIZE if aligned else corners).tolist(), chunks["array"].tolist(), strict=True)
    if aligned:
        draft.put_chunks((tuple(key), arrays[number]) for key, number in draft.track(rows, len(chunks), "chunk"))
    else:
        for corner, number in draft.track(rows, len(chunks), "chunk"):
            draft.write(corner, arrays[number], count, int)


def _place_solids(index: Any, types: BlockReader, shapes: _Shapes, solids: SolidEdit, draft: Draft) -> None:
    last_id = checks.integer(index["last_solid_id"], "last_solid_id", 0, MAX_ID)
    for entry in index["solids"]:
        solid_id = checks.integer(entry["id"], "the id of a solid", solids.last_id + 1, last_id)
        shape = shapes.of(entry)
        color = None if entry["color"] is None else color_of(entry["color"])
        material = None if entry["material"] is None else types.material(entry["material"])
        position = _shifted(entry["position"], "position", draft)
        history = (
            checks.flag(entry["has_moved"], "has_moved"),
            checks.integer(entry.get("teleports", 0), "teleports", 0, MAX_ID),
        )
        placement = Placement(position, checked_basis(entry["rotation"]), *history)
        solids.add(Solid(solid_id, shape, placement, Surface(color, material, checks.layers(entry["layer"], "layer"))))
    solids.last_id = last_id


def _shifted(point: Any, name: str, draft: Draft) -> Any:
    saved = checks.point(point, name)
    return saved + draft.offset if any(draft.offset) else saved  # adding zero would lose the sign of -0.0
