"""Drop walkers into a world, let them wander, and report their speed and any overlap."""

from __future__ import annotations

import argparse
import json
import time
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from voxelcollide import AABB, Vec3
from voxelcollide._cli.arguments import add_world_arguments, open_world, standing_place, whole_number
from voxelcollide._support.checks import Floats
from voxelcollide._support.terminal import show, show_table, wants_progress
from voxelcollide.world import Body, World

_BODY = Body()
_PROBE = Body(width=0.1, height=0.1)
# In blocks and ticks, close to a Minecraft player's.
_SPEED = 0.215
_GRAVITY = 0.08
_JUMP = 0.42
_FASTEST_FALL = 3.9
_TURN_CHANCE = 0.02
_JUMP_CHANCE = 0.3
_SPREAD = 48  # how far from the spawn walkers are dropped
_CLIFF_DEPTH = 6  # walkers avoid drops this deep, and start again when they are this far below the world


@dataclass(frozen=True, kw_only=True)
class Report:
    """The fields of `walk --json`."""

    walkers: int
    ticks: int
    moves: int
    seconds: float
    moves_per_second: float
    distance: float
    fell_off: int
    in_overlap: int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_world_arguments(parser)
    add_walk_arguments(parser)


def add_walk_arguments(parser: argparse.ArgumentParser) -> None:
    """The options that `walk_and_report` reads."""
    parser.add_argument("--walkers", type=whole_number(1, 10**6), default=200, metavar="N", help="default: 200")
    parser.add_argument("--ticks", type=whole_number(1, 10**9), default=400, metavar="N", help="default: 400, or 20 s")
    parser.add_argument("--seed", type=whole_number(0, 2**63), default=0, help="of the walkers' choices (default: 0)")
    parser.add_argument("--threads", type=whole_number(1, 256), default=1, metavar="N", help="default: 1")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def run(arguments: argparse.Namespace) -> int:
    return walk_and_report(open_world(arguments), arguments)


def walk_and_report(world: World, arguments: argparse.Namespace) -> int:
    """Run the walk with the options of `add_walk_arguments`, print its report, and return the exit status."""
    report = walk(world, arguments.walkers, arguments.ticks, arguments.seed, arguments.threads)
    if arguments.json:
        show(json.dumps(asdict(report)))
    else:
        show_table(
            [
                ("walkers", f"{report.walkers:,} for {report.ticks:,} ticks"),
                ("moves per second", f"{report.moves_per_second:,.0f}"),
                ("distance covered", f"{report.distance:,.1f} blocks"),
                ("fell off the edge", f"{report.fell_off:,} times"),
                ("in overlap", f"{report.in_overlap:,}"),
            ]
        )
    return 1 if report.in_overlap else 0


def walk(world: World, walkers: int, ticks: int, seed: int, threads: int) -> Report:
    """Only `move_many` is timed. A walker that ends any tick in overlap is counted."""
    rng = np.random.default_rng(seed)
    bounds = world.bounds
    if bounds is None:
        raise ValueError("this world is empty")
    spawn = standing_place(world)
    if spawn is None:
        raise ValueError("this world has nowhere to stand")
    starts = _drop_points(world, bounds, spawn, walkers, rng)
    positions = starts.copy()
    headings = rng.uniform(0, 2 * np.pi, walkers)
    vertical_speed = np.zeros(walkers)
    overlapped = np.zeros(walkers, np.bool_)
    seconds = 0.0
    distance = 0.0
    falls = 0
    world.move_many(_BODY, positions[:1], (0, 0, 0))  # loads the kernel outside the timing
    for _ in tqdm(range(ticks), "Walking", unit="tick", leave=False, disable=not wants_progress()):
        vertical_speed = np.maximum(vertical_speed - _GRAVITY, -_FASTEST_FALL)
        motions = np.stack([_SPEED * np.cos(headings), vertical_speed, _SPEED * np.sin(headings)], axis=1)
        began = time.perf_counter()
        moves = world.move_many(_BODY, positions, motions, threads=threads)
        seconds += time.perf_counter() - began
        distance += float(np.hypot(moves.motion[:, 0], moves.motion[:, 2]).sum())
        overlapped |= _overlap(world, moves.position)
        fallen = moves.position[:, 1] < bounds.min.y - _CLIFF_DEPTH
        falls += int(fallen.sum())
        positions = np.where(fallen[:, None], starts, moves.position)
        roll = rng.random(walkers)
        blocked = moves.hit_wall & moves.on_ground
        jumps = blocked & (roll < _JUMP_CHANCE)
        vertical_speed[moves.on_ground | moves.hit_ceiling | fallen] = 0
        vertical_speed[jumps] = _JUMP + _GRAVITY
        turns = ~jumps & (blocked | (roll < _TURN_CHANCE))
        turns |= _faces_cliff(world, positions, motions)
        headings[turns] = rng.uniform(0, 2 * np.pi, int(turns.sum()))
    return Report(
        walkers=walkers,
        ticks=ticks,
        moves=walkers * ticks,
        seconds=seconds,
        moves_per_second=walkers * ticks / seconds,
        distance=distance,
        fell_off=falls,
        in_overlap=int(overlapped.sum()),
    )


def _drop_points(world: World, bounds: AABB, spawn: Vec3, count: int, rng: np.random.Generator) -> Floats:
    """Random places on the ground near the spawn, dropped from its height or from above. Misses start at the spawn."""
    low, high = np.maximum(bounds.min, np.subtract(spawn, _SPREAD)), np.minimum(bounds.max, np.add(spawn, _SPREAD))
    points = np.tile(np.array(spawn), (count, 1))
    waiting = np.arange(count)
    for height in [spawn.y + 0.1, high[1] + 1] * 2:
        tried = rng.uniform(np.minimum(low, high), np.maximum(low, high), (len(waiting), 3))
        tried[:, 1] = height
        moves = world.move_many(_BODY, tried, (0, -3 * _SPREAD, 0))
        landed = moves.on_ground & ~moves.embedded
        points[waiting[landed]] = moves.position[landed]
        waiting = waiting[~landed]
    return points


def _faces_cliff(world: World, positions: Floats, motions: Floats) -> NDArray[np.bool_]:
    """Walkers shy away from deep drops, or on a small level they would spend their time falling."""
    probes = world.move_many(_PROBE, positions + motions * (3, 0, 3), (0, -_CLIFF_DEPTH, 0))
    return ~probes.embedded & (probes.motion[:, 1] < 0.01 - _CLIFF_DEPTH)


def _overlap(world: World, positions: Floats) -> NDArray[np.bool_]:
    box = _BODY.aabb((0, 0, 0))
    return world.overlaps_many(positions + np.array(box.min), positions + np.array(box.max))
