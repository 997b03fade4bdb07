"""Say what a file holds: its format, size, blocks, solids and spawn."""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from voxelcollide._cli.arguments import add_world_arguments, open_world
from voxelcollide._support.terminal import show, show_table
from voxelcollide.world import World, file_format
from voxelcollide.world._blocks.states import base_name

_BLOCKS_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_world_arguments(parser, terrain=False)
    parser.add_argument("--json", action="store_true", help="print JSON, with the count of every block state")


def run(arguments: argparse.Namespace) -> int:
    facts = {"file": arguments.file, "format": file_format(arguments.file)} | _facts(open_world(arguments))
    if arguments.json:
        show(json.dumps(facts))
    else:
        show_table(_rows(facts))
    return 0


def _facts(world: World) -> dict[str, Any]:
    counts = world.block_counts()
    bounds = world.bounds
    meshes = [solid.mesh for solid in world.solids if solid.mesh is not None]
    return {
        "bounds": None if bounds is None else {"min": bounds.min, "max": bounds.max},
        "spawn": world.spawn,
        "blocks": sum(counts.values()),
        "chunks": len(world.chunks()),
        "meshes": len(meshes),
        "triangles": sum(map(len, meshes)),
        "boxes": sum(solid.box is not None for solid in world.solids),
        "ships": sum(solid.blocks is not None for solid in world.solids),
        "block_counts": counts,
    } | ({"loaded_columns": len(world.loaded_columns())} if world.streamed else {})


def _rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    rows = [("file", facts["file"]), ("format", facts["format"])]
    bounds = facts["bounds"]
    if bounds:
        rows.append(("size", _numbers(bounds["max"] - bounds["min"], " x ")))
        rows.append(("bounds", f"({_numbers(bounds['min'])}) to ({_numbers(bounds['max'])})"))
    rows.append(("spawn", "none" if facts["spawn"] is None else f"({_numbers(facts['spawn'])})"))
    rows += [
        (name, f"{facts[name]:,}")
        for name in ("blocks", "chunks", "meshes", "triangles", "boxes", "ships")
        if facts[name]
    ]
    if "loaded_columns" in facts:
        rows.append(("streamed", f"{facts['loaded_columns']:,} columns loaded"))
    kinds = Counter[str]()
    for state, count in facts["block_counts"].items():
        kinds[base_name(state)] += count
    for place, (name, count) in enumerate(kinds.most_common(_BLOCKS_SHOWN)):
        rows.append(("" if place else "most common", f"{name} ({count:,})"))
    if len(kinds) > _BLOCKS_SHOWN:
        rows.append(("", f"and {len(kinds) - _BLOCKS_SHOWN:,} more kinds"))
    return rows


def _numbers(values: Iterable[float], separator: str = ", ") -> str:
    return separator.join(f"{round(value, 3) + 0.0:.12g}" for value in values)
