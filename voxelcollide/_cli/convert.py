"""Save a file as .vcw, or write its collision surface as OBJ or GLB."""

from __future__ import annotations

import argparse
import errno
from pathlib import Path

import numpy as np

from voxelcollide._cli.arguments import add_world_arguments, open_game
from voxelcollide._cli.collision_surface import collision_surface
from voxelcollide._cli.mesh_writers import welded, write_glb, write_obj
from voxelcollide._support.files import check_replaceable, replacing, save_path
from voxelcollide._support.terminal import say, show
from voxelcollide.world import World, save_game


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
    check_replaceable(output)  # before the world is loaded, which may take long
    if arguments.file and output.exists() and output.samefile(arguments.file):
        raise ValueError(f"{output}: OUT is the same file as IN, which would be lost")
    if suffix == ".vcw":
        save_path(output)
    game = open_game(arguments)
    is_game = len(game.entities) > 0 or game.data is not None
    if suffix != ".vcw":
        _export(game.world, output, suffix)
        if is_game:
            say(f"warning: {output} has only the collision surface; a game's entities and data need a .vcw file")
    elif is_game:
        save_game(output, game.world, entities=game.entities, data=game.data)
    else:
        game.world.save(output)  # which refuses to replace a game
    show(f"wrote {output} ({output.stat().st_size:,} bytes)")
    return 0


def _export(world: World, output: Path, suffix: str) -> None:
    corners = np.concatenate([np.zeros((0, 3, 3)), *collision_surface(world)]).reshape(-1, 3)
    if not len(corners):
        raise ValueError("this world has nothing to collide with, so there is no surface to write")
    write = write_obj if suffix == ".obj" else write_glb
    with replacing(output) as file:
        write(file, *welded(corners))
