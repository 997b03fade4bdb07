"""Writing a saved game: a world, with entities and data."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from voxelcollide._support.checks import Integers
from voxelcollide._support.game_data import checked_data
from voxelcollide.kernels.entities.crossings import Bend
from voxelcollide.kernels.entities.fields import NONE, POSED
from voxelcollide.kernels.runtime import dtype_of
from voxelcollide.kernels.scene.records import SolidPose
from voxelcollide.world._character.state import check_poses
from voxelcollide.world._entities.entities import Entities, table_of
from voxelcollide.world._entities.table import Contents
from voxelcollide.world._formats.vcw import game_checks, game_entries, game_layout
from voxelcollide.world._formats.vcw.fields import packed, packed_rows
from voxelcollide.world._formats.vcw.game_guides import saved_guides
from voxelcollide.world._formats.vcw.game_layout import SavedPair
from voxelcollide.world._formats.vcw.game_pasts import saved_pasts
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
    rows, next_id, has_rate, until_push, sights, polling, clocks, trails = contents
    arrays = rows.arrays
    arrays["colliders"][arrays["flags"] & POSED != 0] = NONE
    shapes = [game_entries.shape_entry(shape) for shape in _renumber(arrays["colliders"], rows.shapes)]
    profiles = [game_entries.profile_entry(profile) for profile in _renumber(arrays["profiles"], rows.profiles)]
    guides = _renumber(arrays["followed"], rows.guides)
    pasts, poses = saved_pasts(sights, arrays)
    places = np.array([(each, 0, place) for each in sorted(trails) for place in trails[each]], dtype_of(Bend))
    pairs, bends = max(len(polling.polled), len(polling.crossed)), max(len(polling.bends), len(places))
    game_checks.check_counts(len(arrays["ids"]), len(pasts), len(poses), pairs, bends)
    game_checks.check_rows(arrays, next_id, len(shapes), len(profiles), len(pasts), len(guides))
    game_checks.check_solids(arrays, [game_entries.shape_from(entry) for entry in shapes])
    game_checks.check_clocks(arrays, clocks)
    check_poses(poses, "a past", [past["poses"] for past in pasts])
    entry = {
        "next_id": next_id,
        "tick_seconds": rows.tick_seconds if has_rate else None,
        "until_push": until_push,
        "colliders": shapes,
        "profiles": profiles,
        "pasts": pasts,
        "clocks": [{"entity": entity} | game_entries.clock_entry(clocks[entity]) for entity in sorted(clocks)],
        "is_listening": polling.is_listening,
        "has_paths": polling.has_paths,
    }
    tables = {
        "entities": packed(arrays, game_layout.ENTITY_FIELDS, len(arrays["ids"])),
        "poses": packed_rows(poses, SolidPose),
        "polled": packed_rows(polling.polled[:, None], SavedPair),
    }
    for name, others in {"crossed": polling.crossed[:, None], "bends": polling.bends, "trails": places}.items():
        if len(others):
            tables[name] = packed_rows(others, game_layout.TABLES[name])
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
