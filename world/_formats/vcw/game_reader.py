"""Reading a saved game. Kernels trust what they are given, so everything is checked before any sees it."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide import ConvexShape
from voxelcollide._support import checks
from voxelcollide._support.game_data import checked_data
from voxelcollide.kernels.core.fields import MAX_ID
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.entities.crossings import Bend
from voxelcollide.kernels.entities.families import link_all
from voxelcollide.kernels.entities.fields import (
    ALIVE,
    ANY_SORT,
    FOLLOWING,
    FROZEN,
    GIVEN_FROZEN,
    KINEMATIC,
    NONE,
    POSED,
    WALKER,
    Crowd,
)
from voxelcollide.kernels.navigation.guide import Guide
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.records import SolidPose
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._character.profile import TICK_SECONDS, Profile
from voxelcollide.world._entities.columns import ROW_TYPES, Rows
from voxelcollide.world._entities.entities import Entities, entities_from
from voxelcollide.world._entities.rate import adapted
from voxelcollide.world._entities.table import Contents, Polling
from voxelcollide.world._formats.draft import Draft
from voxelcollide.world._formats.vcw import game_checks, game_entries, game_layout, game_versions
from voxelcollide.world._formats.vcw.fields import saved_places, unpack, unpacked_rows
from voxelcollide.world._formats.vcw.game_guides import guides_from
from voxelcollide.world._formats.vcw.game_layout import SavedPair
from voxelcollide.world._formats.vcw.game_pasts import sights_from
from voxelcollide.world._formats.vcw.layout import check_known
from voxelcollide.world._formats.vcw.reader import as_damage, read_parts
from voxelcollide.world._formats.vcw.tables import SavedTable


def read_vcw_game(data: bytes, draft: Draft) -> tuple[Entities, Any]:
    """Fill the draft's world, and return its entities and the game's data."""
    index, tables, version = read_parts(data, draft)
    with as_damage(draft):
        draft.stream()
        own_data = checked_data(index.get("data"))
        if "entities" not in index:
            return Entities(draft.world), own_data
        entities = entities_from(draft.world, _contents(index["entities"], tables, version))
        # A solid entity whose id is missing or taken has got a new one.
        checks.integer(draft.storage.view().last_solid_id, "the id of an entity's solid", 0, MAX_ID)
        return entities, own_data


def _contents(entry: Any, tables: dict[str, SavedTable], version: int) -> Contents:
    _check_tables(entry, tables, version)
    next_id = checks.integer(entry["next_id"], "next_id", 1, MAX_ID)
    shapes = [game_entries.shape_from(each) for each in entry["colliders"]]
    profiles = [game_entries.profile_from(each, version) for each in entry["profiles"]]
    guides = guides_from(entry["guides"], tables["waypoints"]) if entry.get("guides") else []
    arrays = {name: np.zeros(tables["entities"].rows, dtype_of(row)) for name, row in ROW_TYPES.items()}
    unpack(tables["entities"], game_layout.ENTITY_FIELDS, arrays)
    game_checks.check_rows(arrays, next_id, len(shapes), len(profiles), len(entry["pasts"]), len(guides))
    game_checks.check_solids(arrays, shapes)
    given = entry["tick_seconds"] if version >= 5 else game_versions.tick_seconds_of(profiles)
    has_rate = given is not None or bool(profiles)
    seconds = TICK_SECONDS if given is None else Profile(tick_seconds=given).tick_seconds
    if version < 5:
        game_versions.upgrade_rows(arrays, profiles, seconds)
    until_push = checks.number(entry.get("until_push", 0), "until_push", -2, 2)
    clocks = _clocks(entry["clocks"])
    game_checks.check_clocks(arrays, clocks)
    sights = sights_from(entry["pasts"], unpacked_rows(tables["poses"], SolidPose), arrays)
    rows = _rows(arrays, shapes, [adapted(profile, seconds) for profile in profiles], guides, seconds)
    return Contents(
        rows, next_id, has_rate, until_push, sights, _polling(entry, tables, next_id), clocks, _trails(tables)
    )


def _check_tables(entry: Any, tables: dict[str, SavedTable], version: int) -> None:
    known = {name: saved_places(row, "") for name, row in game_layout.TABLES.items()}
    known["entities"] = game_layout.ENTITY_FIELDS
    check_known(tables, known, "the game", version)
    for name in tables.keys() & known.keys():
        check_known(tables[name].fields, known[name], "the game", version)
    rows = {name: tables[name].rows if name in tables else 0 for name in known}
    pairs, bends = max(rows["polled"], rows["crossed"]), max(rows["bends"], rows["trails"])
    game_checks.check_counts(tables["entities"].rows, len(entry["pasts"]), rows["poses"], pairs, bends)
    game_checks.check_count(rows["waypoints"], game_layout.MAX_WAYPOINTS, "waypoints")


def _rows(
    arrays: dict[str, NDArray[Any]],
    shapes: list[ConvexShape],
    profiles: list[Profile],
    guides: list[Guide],
    seconds: float,
) -> Rows:
    """Add what is derived. A walker with no collider of its own collides as the body of its profile."""
    flags, is_walker = arrays["flags"], arrays["profiles"] != NONE
    is_posed = is_walker & (arrays["colliders"] == NONE)
    flags |= ALIVE | WALKER * is_walker | POSED * is_posed | FOLLOWING * (arrays["followed"] != NONE)
    flags |= KINEMATIC * (flags & ANY_SORT == 0)
    flags |= FROZEN * ((flags & GIVEN_FROZEN != 0) | (arrays["links"]["parent"] != 0))
    arrays["colliders"][is_posed] = len(shapes) + arrays["profiles"][is_posed]
    columns = {name: Table(ROW_TYPES[name], arrays[name]) for name in ("ids", "flags", "links")}
    link_all(Crowd().assign(count=len(flags), **columns))
    colliders: list[ConvexShape | Profile] = [*shapes, *profiles]
    return Rows(arrays, dict(enumerate(colliders)), dict(enumerate(profiles)), dict(enumerate(guides)), seconds)


def _polling(entry: Any, tables: dict[str, SavedTable], next_id: int) -> Polling:
    polled, crossed = (
        unpacked_rows(table, SavedPair).reshape(-1, 2) for table in (tables["polled"], tables.get("crossed"))
    )
    bends = unpacked_rows(tables.get("bends"), Bend)
    game_checks.check_pairs(polled, next_id)
    game_checks.check_pairs(crossed, next_id)
    game_checks.check_bends(bends)
    is_listening, has_paths = (checks.flag(entry.get(name, False), name) for name in ("is_listening", "has_paths"))
    return Polling(is_listening, polled, crossed, has_paths, bends)


def _trails(tables: dict[str, SavedTable]) -> dict[int, tuple[Vec3, ...]]:
    places = unpacked_rows(tables.get("trails"), Bend)
    game_checks.check_bends(places)
    runs = itertools.groupby(Table(Bend, places), lambda place: place.entity)
    return {entity: tuple(place.position for place in run) for entity, run in runs}


def _clocks(entries: Any) -> dict[int, Clock]:
    clocks = {
        checks.integer(entry["entity"], "the entity of a clock", 1, MAX_ID): game_entries.clock_from(entry)
        for entry in entries
    }
    if len(clocks) < len(entries):
        raise ValueError("a walker has two clocks")
    return clocks
