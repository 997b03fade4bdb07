"""The arguments that say which world a command works on."""

from __future__ import annotations

import argparse
import contextlib
import math
import os
from collections.abc import Callable
from pathlib import Path

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide._support.files import is_vcw
from voxelcollide._support.terminal import wants_progress
from voxelcollide.world import Body, Entities, SavedGame, World, find_spawn, generate_terrain, load, load_game


def add_world_arguments(parser: argparse.ArgumentParser, *, terrain: bool = True, name: str = "FILE") -> None:
    """Add FILE and the options of `load`. With `terrain`, `--terrain SEED` may stand in for the file."""
    about = "a world, schematic or mesh file, or a Minecraft save as a folder or a zip"
    if terrain:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", nargs="?", metavar=name, help=about)
        source.add_argument("--terrain", type=int, metavar="SEED", help="generate hills instead of reading a file")
    else:
        parser.add_argument("file", metavar=name, help=about)
    parser.add_argument("--up", type=str.lower, choices=["y", "z"], help="a mesh's upward axis (z for STL, else y)")
    parser.add_argument("--scale", type=float, default=1.0, help="blocks for each unit of a mesh (default: 1)")
    parser.add_argument(
        "--area", type=int, nargs=4, metavar=("X0", "Z0", "X1", "Z1"), help="load only the blocks between two corners"
    )


def check_world_arguments(arguments: argparse.Namespace) -> None:
    """Raise for the mistakes that show without loading anything."""
    if arguments.file is not None:
        os.stat(arguments.file)
    elif _has_load_options(arguments):
        raise ValueError("--up, --scale and --area apply to files, not to --terrain")


def open_world(arguments: argparse.Namespace) -> World:
    """The world that the arguments of `add_world_arguments` name."""
    check_world_arguments(arguments)
    if arguments.file is None:
        return generate_terrain(arguments.terrain)
    area = arguments.area and (arguments.area[:2], arguments.area[2:])
    return load(arguments.file, up=arguments.up, scale=arguments.scale, area=area, progress=wants_progress())


def open_game(arguments: argparse.Namespace) -> SavedGame:
    """`open_world`, with the entities and data of a saved game."""
    # No option of `load` applies to a .vcw file, and `load` says so.
    if arguments.file is not None and not _has_load_options(arguments) and is_vcw(Path(arguments.file)):
        return load_game(arguments.file)
    world = open_world(arguments)
    return SavedGame(world=world, entities=Entities(world), data=None)


def _has_load_options(arguments: argparse.Namespace) -> bool:
    return bool(arguments.up or arguments.area or arguments.scale != 1)


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """An argparse type."""

    def parse(text: str) -> int:
        if text.isdecimal():
            with contextlib.suppress(ValueError):
                return checks.integer(int(text), "it", low, high)
        raise argparse.ArgumentTypeError(f"must be a whole number from {low:,} to {high:,}, not {text!r}")

    return parse


def real_number(low: float = -math.inf, high: float = math.inf) -> Callable[[str], float]:
    """An argparse type."""

    def parse(text: str) -> float:
        with contextlib.suppress(ValueError):
            return checks.number(float(text), "it", low, high)
        span = f" from {low:,} to {high:,}" if high < math.inf else ""
        raise argparse.ArgumentTypeError(f"must be a number{span}, not {text!r}")

    return parse


def standing_place(world: World) -> Vec3 | None:
    """Its spawn, unless that is in unloaded land, which no command will load."""
    if world.spawn is not None and not world.overlaps(Body().aabb(world.spawn), mask=0):
        return world.spawn
    return find_spawn(world, near=world.spawn)
