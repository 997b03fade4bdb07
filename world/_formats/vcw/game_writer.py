"""Writing a saved game: a world, with entities and data."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from voxelcollide._support.checks import Integers
from voxelcollide._support.game_data import checked_data
from voxelcollide.kernels.entities.crowd import NONE, POSED
from voxelcollide.kernels.runtime import dtype_of
from voxelcollide.kernels.scene.records import SolidPose
from voxelcollide.world._character.state import check_poses
from voxelcollide.world._entities.entities import Entities, table_of
from voxelcollide.world._entities.table import Contents
from voxelcollide.world._formats.vcw import game_checks, game_entries, game_layout
from voxelcollide.world._formats.vcw.fields import packed
from voxelcollide.world._formats.vcw.game_guides import saved_guides
from voxelcollide.world._formats.vcw.tables import SavedTable
from voxelcollide.world._formats.vcw.writer import capture, write_captured
from voxelcollide.world._world import World, storage_of


def write_game(path: Path, world: World, entities: Entities | None, data: Any) -> None:
    additions = {} if data is None else {"data": checked_data(data)}
    if entities is None:
        write_captured(capture(storage_of(world)), path, additions, {})
        return
    table = table_of(entities)
    with table.lock:  # so that no step comes between the two
        table.recover()
        contents = table.contents()
        captured = capture(storage_of(world))
    try:
        entry, tables = _saved(contents)
    except ValueError as error:
        raise ValueError(f"the entities cannot be saved: {error}") from None
    write_captured(captured, path, additions | {"entities": entry}, tables)


def _saved(contents: Contents) -> tuple[dict[str, Any], dict[str, SavedTable]]:
    """The entities' entry in the index, and their tables. It changes the arrays of `contents`."""
    rows, next_id, polled, clocks = contents
    arrays = rows.arrays
    arrays["colliders"][arrays["flags"] & POSED != 0] = NONE
    shapes = [game_entries.shape_entry(shape) for shape in _renumber(arrays["colliders"], rows.shapes)]
    profiles = [game_entries.profile_entry(profile) for profile in _renumber(arrays["profiles"], rows.profiles)]
    trees = _renumber(arrays["watches"]["past"], rows.pasts)
    guides = _renumber(arrays["followed"], rows.guides)
    pasts = [{"poses": len(tree.poses), "is_whole": len(tree.solid_nodes) > 0} for tree in trees]
    game_checks.check_counts(len(arrays["ids"]), len(trees), sum(len(tree.poses) for tree in trees), len(polled))
    game_checks.check_rows(arrays, next_id, len(shapes), len(profiles), len(trees), len(guides))
    game_checks.check_solids(arrays, [game_entries.shape_from(entry) for entry in shapes])
    game_checks.check_clocks(arrays, clocks)
    memories = [bytes(tree.poses.memory) for tree in trees if len(tree.poses)]
    for memory in memories:
        check_poses(np.frombuffer(memory, dtype_of(SolidPose)), "a past")
    poses = np.frombuffer(b"".join(memories), dtype_of(SolidPose))
    entry = {
        "next_id": next_id,
        "colliders": shapes,
        "profiles": profiles,
        "pasts": pasts,
        "clocks": [{"entity": entity} | game_entries.clock_entry(clocks[entity]) for entity in sorted(clocks)],
    }
    tables = {
        "entities": packed(arrays, game_layout.ENTITY_FIELDS, len(arrays["ids"])),
        "poses": packed({"poses": poses}, game_layout.POSE_FIELDS, len(poses)),
        "polled": packed({"pairs": polled}, game_layout.PAIR_FIELDS, len(polled)),
    }
    if guides:
        entry["guides"], tables["waypoints"] = saved_guides(guides)
    return entry, tables


def _renumber(column: Integers, values: dict[int, Any]) -> list[Any]:
    """List the values that a column refers to, in the order of their first use, and make it refer to that list."""
    refers = column != NONE
    used, first_rows, inverse = np.unique(column[refers], return_index=True, return_inverse=True)
    order = np.argsort(first_rows)
    column[refers] = np.argsort(order)[inverse]
    return [values[index] for index in used[order].tolist()]
