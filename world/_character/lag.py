"""The scene in which a character ticks while crates lag behind their deck. `kernels/entities/lag.py` has the method."""

from __future__ import annotations

from typing import Any, cast

from voxelcollide.kernels.core.vector import Box
from voxelcollide.kernels.entities.lag import has_crate_in, stand_in
from voxelcollide.kernels.movement.riding import watched_region
from voxelcollide.kernels.runtime import Table, helper, inline
from voxelcollide.kernels.scene.records import Scene, SolidPose
from voxelcollide.world._character.memory import Memory
from voxelcollide.world._character.roster import DRIVERS, Roster
from voxelcollide.world._storage.storage import Storage, scene_of


@helper
def find_stand_ins(memory: Memory) -> None:
    """Before its ticks. Hold no lock: that of the entities comes before the world's."""
    storage, region = memory.storage, watched_region(memory.position, memory.tuning.size)
    with storage.lock:
        is_near_crates = has_crate_in(scene_of(storage), region)
    if is_near_crates:
        memory.stand_ins = _crates_ahead(storage, memory.roster, region)


def _crates_ahead(storage: Storage, own: Roster | None, region: Box) -> bytes:
    """For a walker, only those that move in the same step as it does."""
    rosters = map(DRIVERS.get, list(storage.drivers)) if own is None else [own]
    return b"".join([roster.crates_ahead(region) for roster in rosters if roster is not None])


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
