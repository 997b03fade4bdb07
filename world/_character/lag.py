"""The scene in which a character ticks while crates lag behind their deck. `kernels/entities/lag.py` has the method."""

from __future__ import annotations

from typing import Any, cast

from voxelcollide.kernels.core.vector import Box
from voxelcollide.kernels.entities.fields import FROZEN
from voxelcollide.kernels.entities.lag import has_crate_in, held_back, stand_in
from voxelcollide.kernels.movement.riding import watched_region
from voxelcollide.kernels.runtime import Table, helper, inline
from voxelcollide.kernels.scene.records import Scene, SolidPose
from voxelcollide.world._character.memory import MOST_AHEAD, Memory
from voxelcollide.world._character.roster import DRIVERS, crowd_of, walker_row
from voxelcollide.world._storage.storage import Storage, scene_of


@helper
def find_stand_ins(memory: Memory) -> None:
    """Before its ticks, with `seen` up to date. Hold no lock: that of the entities comes before the world's."""
    storage, region = memory.storage, watched_region(memory.position, memory.tuning.size)
    with storage.lock:
        is_near_crates = has_crate_in(scene_of(storage), region)
    if is_near_crates and _is_left_to_step(memory):
        with storage.lock:
            memory.stand_ins = held_back(scene_of(storage), Table(SolidPose, memory.seen))
        memory.is_held_back = len(memory.stand_ins) > 0
    elif is_near_crates:
        memory.stand_ins = _crates_ahead(storage, region)


@inline
def _is_left_to_step(memory: Memory) -> bool:
    """Whether it is a walker that the next step will carry, and steps do come."""
    roster, is_left = memory.roster, False
    if roster is not None:
        with roster.lock:
            crowd = crowd_of(roster)
            row = walker_row(crowd, memory.entity)
            is_left = not crowd.flags[row] & FROZEN and crowd.tracks[row].ticks_ahead < MOST_AHEAD
    return is_left


def _crates_ahead(storage: Storage, region: Box) -> bytes:
    rosters = [roster for token in list(storage.drivers) if (roster := DRIVERS.get(token)) is not None]
    return b"".join([roster.crates_ahead(region) for roster in rosters])


@inline
def scene_for(memory: Memory) -> Scene:
    """Hold the world's lock."""
    if len(memory.stand_ins) == 0:
        return scene_of(memory.storage)
    return cast(Scene, _scene_with(memory.storage, memory.stand_ins))


def _scene_with(storage: Storage, poses: bytes) -> Any:
    scene = storage.working_scene()
    stand_in(scene, Table(SolidPose, poses))
    return scene
