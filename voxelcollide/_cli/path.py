"""Find a way from one point to another, and walk it to prove that the level can be crossed."""

from __future__ import annotations

import argparse
import json
import math
from dataclasses import asdict, dataclass

from voxelcollide._cli.arguments import add_world_arguments, open_world, real_number
from voxelcollide._support import checks
from voxelcollide._support.terminal import show, show_table
from voxelcollide.world import MINECRAFT, Character, Navigator, Path, Profile, World

_ARRIVAL = 0.3
_SLOWEST = 0.1  # blocks a second: less than in a cobweb
_SPARE_SECONDS = 10


@dataclass(frozen=True, kw_only=True)
class PathReport:
    """The fields of `path --json`."""

    found: bool
    arrived: bool
    length: float | None
    seconds: float | None
    points: list[list[float]]
    nearest: list[float] | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_world_arguments(parser)
    for flag, name in ("--from", "start"), ("--to", "goal"):
        parser.add_argument(
            flag, dest=name, type=real_number(), nargs=3, required=True, metavar=("X", "Y", "Z"), help="of the feet"
        )
    options = {
        "--width": (MINECRAFT.width, "of the body"),
        "--height": (MINECRAFT.height, "of the body"),
        "--max-drop": (3, "the highest fall"),
        "--max-gap": (0, "the widest gap to jump"),
        "--max-distance": (1024, "the longest way"),
    }
    for flag, (default, about) in options.items():
        parser.add_argument(
            flag, type=real_number(), default=default, metavar="N", help=f"{about} (default: {default})"
        )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def run(arguments: argparse.Namespace) -> int:
    start, goal = checks.point(arguments.start, "--from"), checks.point(arguments.goal, "--to")
    profile = MINECRAFT.replace(width=arguments.width, height=arguments.height)
    world = open_world(arguments)
    navigator = Navigator(world, profile, max_drop=arguments.max_drop, max_gap=arguments.max_gap)
    path = navigator.find_path(start, goal, max_distance=arguments.max_distance, partial=True)
    if path is None:
        raise ValueError(f"there is nowhere to stand near --from {' '.join(f'{value:g}' for value in start)}")
    report = _report(world, profile, path)
    if arguments.json:
        show(json.dumps(asdict(report)))
    elif report.nearest is not None:
        nearest = " ".join(f"{value:.2f}" for value in report.nearest)
        show_table(
            [("way", "none"), ("nearest place", f"{nearest}, {math.dist(report.nearest, goal):.1f} blocks short")]
        )
    else:
        walked = f"arrived in {report.seconds:.1f} s" if report.arrived else "did not arrive"
        show_table([("way", f"{path.length:,.1f} blocks, by {len(path.points):,} points"), ("walked", walked)])
    return 0 if report.arrived else 1


def _report(world: World, profile: Profile, path: Path) -> PathReport:
    points = path.points.tolist()
    if not path.complete:
        return PathReport(found=False, arrived=False, length=None, seconds=None, points=[], nearest=points[-1])
    seconds = _walk(Character(world, points[0], profile=profile), path)
    return PathReport(
        found=True, arrived=seconds is not None, length=path.length, seconds=seconds, points=points, nearest=None
    )


def _walk(character: Character, path: Path) -> float | None:
    """The seconds that it takes, or None if it does not arrive."""
    tick_seconds = character.profile.tick_seconds
    end = path.points[-1].tolist()
    for tick in range(math.ceil((path.length / _SLOWEST + _SPARE_SECONDS) / tick_seconds)):
        if math.dist(character.position, end) < _ARRIVAL:
            return round(tick * tick_seconds, 2)
        character.tick(path.steer(character))
    return None
