"""From a file to a world: recognise it, read it into a draft, and find a spawn."""

from __future__ import annotations

import contextlib
import reprlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from voxelcollide import FormatError, Vec3
from voxelcollide._support import checks
from voxelcollide._support.checks import Floats
from voxelcollide._support.text import printable
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE
from voxelcollide.world._entities.entities import Entities
from voxelcollide.world._formats.draft import Area, Draft
from voxelcollide.world._formats.identify import identify
from voxelcollide.world._formats.minecraft.states import States
from voxelcollide.world._formats.place import place
from voxelcollide.world._formats.problems import (
    BadFile,
    LoadWarning,
    NoFloorWarning,
    UnknownBlockWarning,
)
from voxelcollide.world._formats.registry import FileFormat, MeshFormat
from voxelcollide.world._formats.vcw.game_reader import read_vcw_game
from voxelcollide.world._queries.body import Body
from voxelcollide.world._spawn import find_spawn
from voxelcollide.world._storage.cells import ordered
from voxelcollide.world._world import World, storage_of

_SMALLEST_LEVEL = 2.5  # blocks across; models that are made to fit -1..1 fall below it


def read_world(
    file: Path, up: str | None, scale: float, into: World | None, offset: Vec3, area: Any, progress: bool
) -> World:
    draft = Draft(offset, _checked_area(area), progress)
    name, states = printable(str(file)), States(draft, {} if into is None else storage_of(into).palette().custom)
    with _as_format_error(file):
        kind = identify(file)
        _check_options(name, kind, up, scale, draft)
        if isinstance(kind, MeshFormat):
            with np.errstate(all="ignore"):  # numbers that are not finite are refused
                _add_mesh(draft, kind.read(file, draft), up or kind.default_up, scale)
        else:
            kind.read(file, draft, states)
    # These come before `into` changes, since a filter may turn a warning into an error.
    if draft.omissions:
        warnings.warn(printable(f"{name}: {draft.omissions}"), LoadWarning, stacklevel=3)
    if unknown := states.warning_text():
        warnings.warn(f"{name}: {unknown}", UnknownBlockWarning, stacklevel=3)
    if into is not None:
        place(draft.world, into, name, draft.spawn_hint)
        return into
    draft.stream()
    if not kind.stores_spawn:
        draft.world.spawn = find_spawn(draft.world, near=draft.spawn_hint)
        if warning := _floor_warning(draft, is_mesh=isinstance(kind, MeshFormat)):
            warnings.warn(f"{name}: {warning}", NoFloorWarning, stacklevel=3)
    return draft.world


def read_game(file: Path) -> tuple[World, Entities, Any]:
    draft = Draft(Vec3(0.0, 0.0, 0.0), None, progress=False)
    with _as_format_error(file):
        if identify(file).name != "vcw":
            raise BadFile("it is no .vcw file, so it holds no saved game; `load` reads the other formats")
        return draft.world, *read_vcw_game(file.read_bytes(), draft)


def format_of(file: Path) -> str:
    with _as_format_error(file):
        kind = identify(file)
        return kind.variant(file) if kind.variant else kind.name


@contextlib.contextmanager
def _as_format_error(file: Path) -> Iterator[None]:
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
    return ordered(checks.cell(first, "each corner of area"), checks.cell(second, "each corner of area"))


def _check_options(name: str, kind: FileFormat, up: str | None, scale: float, draft: Draft) -> None:
    if draft.area and not kind.takes_area:
        raise ValueError(f"area applies to Minecraft and MagicaVoxel files, and {name} is neither")
    if not isinstance(kind, MeshFormat):
        if up is not None or scale != 1:
            raise ValueError(f"up and scale apply to meshes, and {name} is not one")
        if any(part % 1 for part in draft.offset):
            raise ValueError(f"offset must be whole numbers for {name}, which is no mesh, not {tuple(draft.offset)}")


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


def _floor_warning(draft: Draft, is_mesh: bool) -> str:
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
