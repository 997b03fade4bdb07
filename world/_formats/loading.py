"""`load`: from a path to a world."""

from __future__ import annotations

import contextlib
import os
import reprlib
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from voxelcollide import FormatError, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats, VectorLike
from voxelcollide._support.files import checked_path
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.world._formats.draft import Area, Draft
from voxelcollide.world._formats.identify import identify
from voxelcollide.world._formats.meshes.gltf import read_gltf
from voxelcollide.world._formats.meshes.obj import read_obj
from voxelcollide.world._formats.meshes.stl import read_binary_stl, read_text_stl
from voxelcollide.world._formats.minecraft.region import read_region, read_save
from voxelcollide.world._formats.minecraft.schematics import open_schematic, read_schematic
from voxelcollide.world._formats.minecraft.states import States
from voxelcollide.world._formats.place import place
from voxelcollide.world._formats.problems import (
    MAX_FILE_BYTES,
    BadFile,
    NoFloorWarning,
    UnknownBlockWarning,
    check_limit,
    printable,
)
from voxelcollide.world._formats.vcw.reader import read_vcw
from voxelcollide.world._formats.vox import read_vox
from voxelcollide.world._queries.body import Body
from voxelcollide.world._spawn import find_spawn
from voxelcollide.world._storage.chunks import check_cell, ordered
from voxelcollide.world._world import World

_USUAL_UP = {"obj": "y", "gltf": "y", "binary stl": "z", "text stl": "z"}
_SMALLEST_LEVEL = 2.5  # blocks across; models that are made to fit -1..1 fall below it


def load(
    path: str | os.PathLike[str],
    *,
    up: str | None = None,
    scale: float = 1.0,
    into: World | None = None,
    offset: VectorLike = (0, 0, 0),
    area: Iterable[Iterable[float]] | None = None,
    progress: bool = False,
) -> World:
    """Read a file or a Minecraft save folder, whose format is recognised by its content, and return the world.

    Args:
        path: A .vcw, .vox, .schem, .schematic, .litematic, .nbt, .mca, OBJ, glTF, GLB or STL file, or a save folder.
        up: The axis that points up in a mesh, "y" or "z". The default is "z" for STL and "y" for the others.
        scale: Blocks for each unit of a mesh.
        into: A world to add the file to. The file's air leaves its blocks alone, and an error leaves it unchanged.
        offset: Where the file's origin goes. Whole numbers, if it has blocks.
        area: Two opposite cells, as (x, y, z) or as (x, z) for all heights, in the file's own coordinates. Only the
            blocks between them, both included, are loaded. Not for meshes or .vcw.
        progress: Show a bar on standard error if loading takes long.

    Raises:
        FormatError: The file is damaged, too large, or in no format that can be read.
        OSError: It cannot be opened.
    """
    file = checked_path(path)
    if up not in (None, "y", "z"):
        raise ValueError(f'up must be "y" or "z", not {reprlib.repr(up)}')
    if checks.number(scale, "scale") <= 0:
        raise ValueError(f"scale must be above 0, not {scale}")
    if into is not None:
        checks.instance(into, World, "into")
    draft = Draft(checks.point(offset, "offset"), _checked_area(area), checks.flag(progress, "progress"))
    name, states = printable(str(file)), States(draft, {} if into is None else into._palette.custom)
    with _naming(file):
        kind = identify(file)
        _check_options(name, kind, up, scale, draft)
        if kind in _USUAL_UP:
            with np.errstate(all="ignore"):  # numbers that are not finite are refused
                _add_mesh(draft, _read_triangles(file, kind, draft), up or _USUAL_UP[kind], scale)
        else:
            _read_blocks(file, kind, draft, states)
    if unknown := states.complaint():  # before `into` changes, since a filter may turn the warning into an error
        warnings.warn(f"{name}: {unknown}", UnknownBlockWarning, stacklevel=2)
    if into is not None:
        return _place_keeping_spawn(draft, into, name)
    if kind != "vcw":
        draft.world.spawn = find_spawn(draft.world, near=draft.spawn_hint)
        if complaint := _floor_complaint(draft, is_mesh=kind in _USUAL_UP):
            warnings.warn(f"{name}: {complaint}", NoFloorWarning, stacklevel=2)
    return draft.world


def file_format(path: str | os.PathLike[str]) -> str:
    """The format that `load` takes a file or folder for, going by its content. It may still turn out to be damaged.

    One of "vcw", "vox", "schem", "schematic", "litematic", "structure", "region", "save", "obj", "gltf" and "stl".
    Later releases may add more. It raises as `load` does.
    """
    file = checked_path(path)
    with _naming(file):
        kind = identify(file)
        if kind == "nbt":
            return open_schematic(_content(file))[0]
    return "stl" if kind in ("binary stl", "text stl") else kind


@contextlib.contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except BadFile as error:
        raise FormatError(printable(f"{file}: {error}")) from error.__cause__


def _checked_area(area: Any) -> Area | None:
    if area is None:
        return None
    try:
        first, second = (list(corner) for corner in area)
    except (TypeError, ValueError):
        first = second = []
    if (len(first), len(second)) not in ((2, 2), (3, 3)):
        raise ValueError(f"area must be two corners, each (x, z) or each (x, y, z), not {reprlib.repr(area)}")
    if len(first) == 2:
        first.insert(1, -MAX_COORDINATE)
        second.insert(1, MAX_COORDINATE - 1)
    return ordered(check_cell(first, "each corner of area"), check_cell(second, "each corner of area"))


def _check_options(name: str, kind: str, up: str | None, scale: float, draft: Draft) -> None:
    if draft.area and (kind in _USUAL_UP or kind == "vcw"):
        raise ValueError(f"area applies to Minecraft and MagicaVoxel files, and {name} is neither")
    if kind not in _USUAL_UP:
        if up is not None or scale != 1:
            raise ValueError(f"up and scale apply to meshes, and {name} is not one")
        if any(part % 1 for part in draft.offset):
            raise ValueError(f"offset must be whole numbers for {name}, which is no mesh, not {tuple(draft.offset)}")


def _read_blocks(file: Path, kind: str, draft: Draft, states: States) -> None:
    if kind == "vcw":
        read_vcw(file.read_bytes(), draft)
    elif kind == "vox":
        read_vox(_content(file), draft)
    elif kind == "nbt":
        read_schematic(_content(file), draft, states)
    elif kind == "region":
        read_region(file, draft, states)
    else:
        read_save(file, draft, states)


def _read_triangles(file: Path, kind: str, draft: Draft) -> Floats:
    data = _content(file)
    if kind == "obj":
        return read_obj(data, draft)
    if kind == "gltf":
        return read_gltf(data, file.parent)
    return read_binary_stl(data) if kind == "binary stl" else read_text_stl(data)


def _content(file: Path) -> bytes:
    check_limit(file.stat().st_size, MAX_FILE_BYTES, "bytes")
    return file.read_bytes()


def _add_mesh(draft: Draft, triangles: Floats, up: str, scale: float) -> None:
    if not len(triangles):
        raise BadFile("it has no triangles: it is truncated, or holds only points, lines or curves")
    if not np.isfinite(triangles).all():
        raise BadFile("one of its vertices is not finite")
    triangles = triangles * scale if up == "y" else triangles[..., [0, 2, 1]] * (scale, scale, -scale)
    reach = max(np.abs(triangles).max(), np.abs(triangles + np.array(draft.offset)).max())
    if not reach < MAX_COORDINATE:
        raise BadFile(f"it would reach {reach:.3g} from the origin, beyond ±{MAX_COORDINATE:,.0f}; try a lower `scale`")
    draft.world.add_mesh(triangles, draft.offset)


def _place_keeping_spawn(draft: Draft, into: World, name: str) -> World:
    """The world keeps its spawn, unless it has none or the file buries it."""

    def is_free(spawn: Vec3) -> bool:
        return not into.move(Body(), spawn, (0, 0, 0)).embedded

    old = into.spawn
    was_free = old is not None and is_free(old)
    place(draft.world, into, name)
    spawn = old or draft.world.spawn
    if spawn is None or ((was_free or old is None) and not is_free(spawn)):
        spawn = find_spawn(into, near=spawn or draft.spawn_hint)
    into.spawn = spawn
    return into


def _floor_complaint(draft: Draft, is_mesh: bool) -> str:
    bounds = draft.world.bounds
    if bounds is None:
        return "it has no blocks" + (" in that area" if draft.area else "")
    size = bounds.max - bounds.min
    measures = f"it measures {size.x:.3g} x {size.y:.3g} x {size.z:.3g} blocks"
    if is_mesh and max(size.x, size.z) < _SMALLEST_LEVEL:
        return f"{measures}, too small for a body {Body().height} tall to walk on; try a larger `scale`"
    if draft.world.spawn is None:
        advice = f"; {measures}, so try another `scale` or `up`" if is_mesh else ""
        return f"it has no floor on which a body can stand{advice}"
    return ""
