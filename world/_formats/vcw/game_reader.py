"""Reading a saved game. Kernels trust what they are given, so everything is checked before any sees it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxelcollide import ConvexShape
from voxelcollide._shapes.mesh import build_tree
from voxelcollide._support import checks
from voxelcollide._support.game_data import checked_data
from voxelcollide.kernels.entities.crowd import ALIVE, FOLLOWING, NONE, POSED, WALKER
from voxelcollide.kernels.navigation.guide import Guide
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.records import SolidPose, SolidTree
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._character.profile import Profile
from voxelcollide.world._character.state import check_poses
from voxelcollide.world._entities.entities import Entities, entities_from
from voxelcollide.world._entities.table import ROW_TYPES, Contents, Rows
from voxelcollide.world._formats.draft import Draft
from voxelcollide.world._formats.vcw import game_checks, game_entries, game_layout
from voxelcollide.world._formats.vcw.fields import unpack
from voxelcollide.world._formats.vcw.game_guides import guides_from
from voxelcollide.world._formats.vcw.reader import as_damage, read_parts
from voxelcollide.world._formats.vcw.tables import SavedTable
from voxelcollide.world._storage.solids import new_tree


def read_vcw_game(data: bytes, draft: Draft) -> tuple[Entities, Any]:
    """Fill the draft's world, and return its entities and the game's data."""
    index, tables = read_parts(data, draft)
    with as_damage(draft):
        own_data = checked_data(index.get("data"))
        if "entities" not in index:
            return Entities(draft.world), own_data
        return entities_from(draft.world, _contents(index["entities"], tables)), own_data


def _contents(entry: Any, tables: dict[str, SavedTable]) -> Contents:
    count = tables["entities"].rows
    game_checks.check_counts(count, len(entry["pasts"]), tables["poses"].rows, tables["polled"].rows)
    next_id = checks.integer(entry["next_id"], "next_id", 1, game_layout.MAX_ID)
    shapes = [game_entries.shape_from(each) for each in entry["colliders"]]
    profiles = [game_entries.profile_from(each) for each in entry["profiles"]]
    pasts = _pasts(entry["pasts"], tables["poses"])
    guides = guides_from(entry["guides"], tables["waypoints"]) if entry.get("guides") else []
    arrays = {name: np.zeros(count, dtype_of(row)) for name, row in ROW_TYPES.items()}
    unpack(tables["entities"], game_layout.ENTITY_FIELDS, arrays)
    game_checks.check_rows(arrays, next_id, len(shapes), len(profiles), len(pasts), len(guides))
    game_checks.check_solids(arrays, shapes)
    clocks = _clocks(entry["clocks"])
    game_checks.check_clocks(arrays, clocks)
    polled = np.zeros((tables["polled"].rows, 2), np.int64)
    unpack(tables["polled"], game_layout.PAIR_FIELDS, {"pairs": polled})
    game_checks.check_pairs(polled, next_id)
    return Contents(_rows(arrays, shapes, profiles, pasts, guides), next_id, polled, clocks)


def _rows(
    arrays: dict[str, NDArray[Any]],
    shapes: list[ConvexShape],
    profiles: list[Profile],
    pasts: list[SolidTree],
    guides: list[Guide],
) -> Rows:
    """Add what is implied. A walker with no collider of its own collides as the body of its profile."""
    is_walker = arrays["profiles"] != NONE
    is_posed = is_walker & (arrays["colliders"] == NONE)
    arrays["flags"] |= ALIVE | WALKER * is_walker | POSED * is_posed | FOLLOWING * (arrays["followed"] != NONE)
    arrays["colliders"][is_posed] = len(shapes) + arrays["profiles"][is_posed]
    colliders: list[ConvexShape | Profile] = [*shapes, *profiles]
    return Rows(
        arrays, dict(enumerate(colliders)), dict(enumerate(profiles)), dict(enumerate(pasts)), dict(enumerate(guides))
    )


def _pasts(entries: Any, table: SavedTable) -> list[SolidTree]:
    sizes = [checks.integer(entry["poses"], "the poses of a past", 0, table.rows) for entry in entries]
    if sum(sizes) != table.rows:
        raise ValueError(f"the pasts have {sum(sizes):,} poses, but their table has {table.rows:,}")
    poses = np.zeros(table.rows, dtype_of(SolidPose))
    unpack(table, game_layout.POSE_FIELDS, {"poses": poses})
    return [
        _past(poses[end - size : end], checks.flag(entry["is_whole"], "is_whole"))
        for entry, size, end in zip(entries, sizes, np.cumsum(sizes).tolist(), strict=True)
    ]


def _past(poses: NDArray[Any], is_whole: bool) -> SolidTree:
    """A past that came from a `CharacterState` holds only the solids that its walker watches, and has no tree."""
    past = new_tree()
    if len(poses):
        check_poses(poses, "a past")
        past.poses = Table(SolidPose, poses.tobytes())
        if is_whole:
            past.solid_items, past.solid_nodes = build_tree(poses["bounds"][:, 0], poses["bounds"][:, 1])
    return past


def _clocks(entries: Any) -> dict[int, Clock]:
    clocks = {
        checks.integer(entry["entity"], "the entity of a clock", 1, game_layout.MAX_ID): game_entries.clock_from(entry)
        for entry in entries
    }
    if len(clocks) < len(entries):
        raise ValueError("a walker has two clocks")
    return clocks
