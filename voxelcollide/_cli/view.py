"""Walk through a world in a window."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import Any

import numpy as np

from voxelcollide import Vec3
from voxelcollide._cli.arguments import (
    add_world_arguments,
    check_world_arguments,
    open_game,
    real_number,
    standing_place,
    whole_number,
)
from voxelcollide._support.files import output_path
from voxelcollide.viewer import _run
from voxelcollide.viewer._gl.display import prepare_display
from voxelcollide.viewer._play.options import MAX_SIZE, MAX_VIEW_DISTANCE, Options
from voxelcollide.world import MINECRAFT, World, look_direction

_EYES = Vec3(0, MINECRAFT.height * MINECRAFT.eye_scale, 0)
_FARTHEST_EYE = 2**25 - MINECRAFT.height  # so that the body is within the limit of coordinates
_OVERVIEW_YAW, _OVERVIEW_PITCH = 55.0, 28.0
_SMALLEST_LEVEL = 2.5  # blocks across; `load` warns of a mesh that is smaller
_GOOD_DISTANCE = 24.0  # blocks; when choosing the first yaw, anything this far away scores best


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_world_arguments(parser)
    add_window_arguments(parser)


def add_window_arguments(parser: argparse.ArgumentParser) -> None:
    """The options that `prepare_window` and `window_options` read."""
    group = parser.add_argument_group("window and camera")
    add = group.add_argument
    place = group.add_mutually_exclusive_group().add_argument
    place(
        "--eye",
        type=real_number(-(2**24), 2**24),
        nargs=3,
        metavar=("X", "Y", "Z"),
        help="start flying, with the camera here",
    )
    place("--overview", action="store_true", help="start flying, with the whole world in the picture")
    add("--yaw", type=real_number(), metavar="DEGREES", help="0 faces +Z, and 90 faces -X")
    add("--pitch", type=real_number(-90, 90), metavar="DEGREES", help="positive looks down")
    add("--fov", type=real_number(10, 140), default=Options.fov, metavar="DEGREES", help="vertical (default: 70)")
    add("--view-distance", type=real_number(16, MAX_VIEW_DISTANCE), metavar="BLOCKS", help="default: 128")
    size = whole_number(64, MAX_SIZE)
    add("--size", type=size, nargs=2, default=Options.size, metavar=("W", "H"), help="in pixels (default: 1280 720)")
    add("--debug", action="store_true", help="show the collision overlay, as F3 does")
    add("--no-hud", action="store_true", help="hide the crosshair, the hotbar and all text, as F1 does")
    add("--no-shadows", action="store_true", help="draw no shadows, which is faster")
    add("--save", metavar="OUT.vcw", help="where edits go (default: a new file in the current folder)")
    add("--screenshot", metavar="OUT.png", help="draw one finished frame into this file, and exit")


def run(arguments: argparse.Namespace) -> int:
    check_world_arguments(arguments)
    source = None if arguments.file is None else Path(arguments.file)
    if source and arguments.save and Path(arguments.save).exists() and source.samefile(arguments.save):
        raise ValueError("--save names the file that is being viewed, which is never overwritten; choose another")
    prepare_window(arguments)
    game = open_game(arguments)
    title = _title_of(source) if source else f"terrain-{arguments.terrain}"
    _run.run(game.world, game.entities, data=game.data, title=title, **window_options(game.world, arguments))
    return 0


def prepare_window(arguments: argparse.Namespace) -> None:
    """Do all that can fail before anything slow, such as loading the world."""
    output_path(arguments.save, "--save", ".vcw")
    output_path(arguments.screenshot, "--screenshot", ".png")
    prepare_display(offscreen=arguments.screenshot is not None)


def window_options(
    world: World, arguments: argparse.Namespace, facing: tuple[float, float] | None = None
) -> dict[str, Any]:
    """The keyword arguments of `run`. `facing` is the yaw and pitch to use if the user gave none."""
    is_overview = arguments.overview or (not arguments.eye and _is_too_small(world))
    if is_overview:
        facing = _OVERVIEW_YAW, _OVERVIEW_PITCH
    eye = arguments.eye and Vec3(*arguments.eye)
    distance = Options.view_distance
    yaw, pitch = facing or (_best_yaw(world, eye), 0.0)
    yaw = yaw if arguments.yaw is None else arguments.yaw
    pitch = pitch if arguments.pitch is None else arguments.pitch
    if is_overview and (bounds := world.bounds):
        radius = bounds.half_extents.length()
        width, height = arguments.size
        narrower_slope = math.tan(math.radians(arguments.fov) / 2) * min(width / height, 1)
        # From where a sphere around the world just fits, with room for the player's body.
        away = radius / math.sin(math.atan(narrower_slope)) + MINECRAFT.width
        eye = bounds.center - look_direction(yaw, pitch) * min(away, MAX_VIEW_DISTANCE / 2)
        eye = Vec3(*np.clip(eye, -_FARTHEST_EYE, _FARTHEST_EYE).tolist())
        distance = min(max(distance, (away + radius) * 1.5), MAX_VIEW_DISTANCE)
    return {
        "position": eye - _EYES if eye else standing_place(world) if world.streamed else None,
        "flying": eye is not None,
        "yaw": yaw,
        "pitch": pitch,
        "fov": arguments.fov,
        "view_distance": arguments.view_distance or distance,
        "size": arguments.size,
        "debug": arguments.debug,
        "hud": not arguments.no_hud,
        "shadows": not arguments.no_shadows,
        "save_path": arguments.save,
        "screenshot": arguments.screenshot,
    }


def _is_too_small(world: World) -> bool:
    """Whether it is a model to look at: a mesh with no room for a walk, or anything with no place to stand."""
    bounds = world.bounds
    if bounds is None:
        return False
    is_narrow = 2 * max(bounds.half_extents.x, bounds.half_extents.z) < _SMALLEST_LEVEL
    has_blocks = world.chunks() or any(solid.blocks is not None for solid in world.solids)
    return (is_narrow and not has_blocks) or standing_place(world) is None


def _title_of(source: Path) -> str:
    return source.resolve().name if source.is_dir() else source.stem


def _best_yaw(world: World, eye: Vec3 | None) -> float:
    """The yaw whose rays hit the most distant geometry. Near hits and misses both score low."""
    if eye is None and (feet := standing_place(world)):
        eye = feet + _EYES
    if eye is None:
        return 0.0
    yaws = range(0, 360, 15)
    hits = world.raycast_many(
        eye, [look_direction(yaw, pitch) for yaw in yaws for pitch in (-10, 0, 10, 20)], 4 * _GOOD_DISTANCE
    )
    scores = (
        np.sqrt(np.where(hits.hit, np.minimum(hits.distance, _GOOD_DISTANCE), 4)).reshape(len(yaws), -1).sum(axis=1)
    )
    return float(yaws[np.sum([np.roll(scores, shift) for shift in range(-2, 3)], axis=0).argmax()])
