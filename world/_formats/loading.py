"""`load` and `file_format`. The readers are imported on first use, so that a game that loads no file starts sooner."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Iterable
from typing import Literal

from voxelcollide._support import checks, forks
from voxelcollide._support.checks import VectorLike
from voxelcollide._support.files import checked_path
from voxelcollide.world._world import World


def load(
    path: str | os.PathLike[str],
    *,
    up: Literal["y", "z"] | None = None,
    scale: float = 1.0,
    into: World | None = None,
    offset: VectorLike = (0, 0, 0),
    area: Iterable[Iterable[float]] | None = None,
    progress: bool = False,
) -> World:
    """Read a file or a Minecraft save, whose format is recognised by its content, and return the world.

    Of a saved game it gives the world alone, without the solids of its entities. `load_game` gives the rest.

    Args:
        path: A .vcw, .vox, .schem, .schematic, .litematic, .nbt, .mca, OBJ, glTF, GLB or STL file, or a Java save as
            a folder or a zip archive.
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
    with forks.importing:
        from voxelcollide.world._formats.reading import read_world

    return read_world(file, up, scale, into, checks.point(offset, "offset"), area, checks.flag(progress, "progress"))


def file_format(path: str | os.PathLike[str]) -> str:
    """The format that `load` takes a file or folder for, going by its content. It may still turn out to be damaged.

    One of "vcw", "vox", "schem", "schematic", "litematic", "structure", "region", "save", "obj", "gltf" and "stl".
    Later releases may add more. It raises as `load` does.
    """
    with forks.importing:
        from voxelcollide.world._formats.reading import format_of

    return format_of(checked_path(path))
