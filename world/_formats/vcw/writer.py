"""Writing .vcw."""

from __future__ import annotations

import hashlib
import itertools
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voxelcollide import TriangleMesh
from voxelcollide._support.files import replacing
from voxelcollide.world._blocks.block_type import BEHAVIOURS
from voxelcollide.world._blocks.states import base_name
from voxelcollide.world._formats.vcw import layout
from voxelcollide.world._formats.vcw.blocks import entry_of
from voxelcollide.world._formats.vcw.replaced import check_holds_no_game
from voxelcollide.world._formats.vcw.tables import SavedTable, content_of, listed_bytes, listing_of
from voxelcollide.world._storage.cells import Cells
from voxelcollide.world._storage.solid import Solid, placement_of
from voxelcollide.world._storage.storage import Storage, View

_GZIP = zlib.MAX_WBITS | 16
_LEVEL = 4  # higher levels are several times slower on cells, and save little
# Saving to one of these is a slip that would replace somebody's original with a file of another format.
_OTHER_FORMATS = (".vox", ".schem", ".schematic", ".litematic", ".nbt", ".mca", ".obj", ".gltf", ".glb", ".stl")


class CapturedWorld(NamedTuple):
    """A world at one moment, with its solids as the index lists them."""

    view: View
    solids: list[dict[str, Any]]
    meshes: list[TriangleMesh]


def write_vcw(storage: Storage, path: Path) -> None:
    check_holds_no_game(path)
    write_captured(capture(storage), path, {}, {})


def capture(storage: Storage) -> CapturedWorld:
    with storage.lock:  # solids can move under a view
        view = storage.view()
        return CapturedWorld(view, *_solids(view))


def write_captured(
    captured: CapturedWorld, path: Path, additions: dict[str, Any], tables: dict[str, SavedTable]
) -> None:
    """A saved game has `additions` to the index, and tables."""
    if path.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(f"path ends in {path.suffix}, but save writes only the .vcw format")
    with replacing(path) as file:
        file.write(layout.HEADER.pack(layout.SIGNATURE, layout.VERSION))
        stream = zlib.compressobj(_LEVEL, wbits=_GZIP)
        for piece in _content(captured, additions, tables):
            file.write(stream.compress(piece))
        file.write(stream.flush())


class _Cells(NamedTuple):
    """The blocks of the world, or of a ship."""

    entry: dict[str, Any]
    chunks: list[Any]
    arrays: list[Cells]
    numbers: Cells  # in the file, of each number in the arrays


def _content(captured: CapturedWorld, additions: dict[str, Any], tables: dict[str, SavedTable]) -> Iterator[bytes]:
    view, solids, meshes = captured
    if view.land is not None:
        tables = tables | {layout.LOADED: SavedTable(view.land.size, {"column": view.land.columns().astype("<i8")})}
    grids = [_cells_of(each) for each in (view, *(view.ships[id] for id in sorted(view.ships)))]
    index = grids[0].entry | {
        "behaviours": list(BEHAVIOURS),
        "meshes": [len(mesh) for mesh in meshes],
        "solids": solids,
        "last_solid_id": view.last_solid_id,
        "tables": listing_of(tables),
    }
    index |= {"ships": [grid.entry for grid in grids[1:]]} if view.ships else {}
    text = json.dumps(index | additions, separators=(",", ":")).encode()
    chunks, arrays = (sum(grid.entry[key] for grid in grids) for key in ("chunks", "arrays"))
    triangles, table_bytes = sum(map(len, meshes)), listed_bytes(index["tables"])
    if problem := layout.excess(len(text), len(view.ships), chunks, arrays, triangles, table_bytes):
        raise ValueError(f"the world is too large to save: it has {problem}")
    yield layout.INDEX_SIZE.pack(len(text)) + text
    for grid in grids:
        yield np.array(grid.chunks, layout.CHUNK).tobytes()
        yield from (grid.numbers.take(cells).tobytes() for cells in grid.arrays)
    yield from (mesh.triangles.astype(layout.COORDINATE, copy=False).tobytes() for mesh in meshes)
    yield from content_of(tables)


def _cells_of(view: View) -> _Cells:
    chunks, arrays = _distinct_chunks(view)
    types = list(view.palette.types)
    custom = view.palette.custom
    # A state that was used before its block was redefined keeps its meaning, so it is listed too.
    kept = np.array([block.name in custom or base_name(block.name) in custom for block in types])
    for cells in arrays:
        kept[cells] = True
    kept[0] = False
    blocks = [entry_of(block) | {"built_in": block.name not in custom} for block in itertools.compress(types, kept)]
    entry = {"blocks": blocks, "chunks": len(chunks), "arrays": len(arrays), "spawn": view.spawn}
    return _Cells(entry, chunks, arrays, kept.cumsum().astype(layout.CELL))


def _distinct_chunks(view: View) -> tuple[list[Any], list[Cells]]:
    """Each chunk's key with the number of its cells, and the arrays of cells, each content once."""
    by_identity: dict[int, int] = {}
    by_content: dict[bytes, int] = {}
    chunks = []
    arrays = list[Cells]()
    for key in sorted(view.chunks):
        cells = view.chunks[key]
        if id(cells) not in by_identity:
            by_identity[id(cells)] = by_content.setdefault(hashlib.sha256(cells.data).digest(), len(arrays))
            if len(by_content) > len(arrays):
                arrays.append(cells)
        chunks.append((key, by_identity[id(cells)]))
    return chunks, arrays


def _solids(view: View) -> tuple[list[dict[str, Any]], list[TriangleMesh]]:
    own = [solid for solid in view.solids.by_id.values() if solid.entity is None]
    meshes = {id(solid.mesh): solid.mesh for solid in own if solid.mesh is not None}
    numbers = {identity: number for number, identity in enumerate(meshes)}
    ships = {id: number for number, id in enumerate(sorted(view.ships))}

    def shape_of(solid: Solid) -> dict[str, Any]:
        if solid.box is not None:
            return {"box": [solid.box.min, solid.box.max]}
        return {"ship": ships[solid.id]} if solid.mesh is None else {"mesh": numbers[id(solid.mesh)]}

    solids = [
        {"id": solid.id, "position": solid.position, "color": solid.color}
        | {"rotation": solid.rotation.tolist(), "has_moved": placement_of(solid).has_moved, "layer": solid.layer}
        | {"material": solid.material and entry_of(solid.material), "teleports": placement_of(solid).teleports}
        | shape_of(solid)
        for solid in own
    ]
    return solids, list(meshes.values())
