"""Save a file as .vcw, or write its collision surface as OBJ or GLB."""

from __future__ import annotations

import argparse
import contextlib
import errno
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from voxelcollide._cli.arguments import add_world_arguments, open_world
from voxelcollide._cli.collision_surface import collision_surface
from voxelcollide._support.terminal import show
from voxelcollide.viewer._render.arrays import Floats
from voxelcollide.world import World

_LINES_AT_ONCE = 1 << 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_world_arguments(parser, name="IN")
    parser.add_argument("output", metavar="OUT", type=Path, help="a name that ends in .vcw, .obj or .glb")


def run(arguments: argparse.Namespace) -> int:
    output: Path = arguments.output
    suffix = output.suffix.lower()
    if suffix not in (".vcw", ".obj", ".glb"):
        raise ValueError(f"{output}: OUT must end in .vcw, .obj or .glb")
    if not output.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(output.parent))
    if output.exists() and not output.is_file():
        raise ValueError(f"{output}: OUT is not a regular file")
    if output.exists() and not os.access(output, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(output))
    if arguments.file and output.exists() and output.samefile(arguments.file):
        raise ValueError(f"{output}: OUT is the same file as IN, which would be lost")
    world = open_world(arguments)
    if suffix == ".vcw":
        world.save(output)
    else:
        _export(world, output, suffix)
    show(f"wrote {output} ({output.stat().st_size:,} bytes)")
    return 0


def _export(world: World, output: Path, suffix: str) -> None:
    corners = np.concatenate([np.zeros((0, 3, 3)), *collision_surface(world)]).reshape(-1, 3)
    if not len(corners):
        raise ValueError("this world has nothing to collide with, so there is no surface to write")
    target = output.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".voxelcollide-", dir=target.parent) as folder:
            whole = Path(folder, "surface")
            (_write_obj if suffix == ".obj" else _write_glb)(whole, *_welded(corners))
            with whole.open("r+b") as file:
                os.fsync(file.fileno())
            if target.exists():
                with contextlib.suppress(OSError):  # some file systems have no modes
                    shutil.copymode(target, whole)
            os.replace(whole, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(output)) from None


def _welded(corners: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """Each distinct vertex once, and the faces."""
    order = np.lexsort(corners.T)
    ordered, faces = corners[order], np.empty(len(corners), np.int64)
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    faces[order] = is_new.cumsum() - 1
    return ordered[is_new], faces.reshape(-1, 3)


def _write_obj(path: Path, vertices: Floats, faces: NDArray[np.int64]) -> None:
    """With every digit, so that the surface reads back exactly."""
    with path.open("w", newline="\n") as file:
        for line, rows in ("v %r %r %r\n", vertices), ("f %d %d %d\n", faces + 1):
            for start in range(0, len(rows), _LINES_AT_ONCE):
                part = rows[start : start + _LINES_AT_ONCE]
                file.write(line * len(part) % tuple(part.ravel().tolist()))


def _write_glb(path: Path, vertices: Floats, faces: NDArray[np.int64]) -> None:
    """Its vertices are float32, so they are stored from their own middle, and the node says where that is."""
    import trimesh

    transform = np.eye(4)
    transform[:3, 3] = middle = np.round((vertices.min(axis=0) + vertices.max(axis=0)) / 2)
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.Trimesh(vertices - middle, faces, process=False), "collision", transform=transform)
    path.write_bytes(scene.export(file_type="glb"))
