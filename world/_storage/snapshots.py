"""A world at one moment, to go back to. It shares every array of cells with the world, and copies none."""

from __future__ import annotations

from dataclasses import dataclass, field

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide.world._storage.cells import ChunkMap
from voxelcollide.world._storage.land import Land
from voxelcollide.world._storage.solid import Placement, Solid, driver_of, placement_of
from voxelcollide.world._storage.storage import Edit, Storage, blocks_of


@dataclass(frozen=True, kw_only=True, eq=False)
class WorldState:
    """All that a world holds, from `World.snapshot`. It is for rollback in that world, not for saving."""

    _identity: object = field(repr=False)
    _chunks: ChunkMap = field(repr=False)
    _solids: dict[Solid, Placement] = field(repr=False)
    _last_solid_id: int = field(repr=False)
    _spawn: Vec3 | None = field(repr=False)
    _land: Land | None = field(repr=False)
    _ships: dict[Solid, WorldState] = field(repr=False)


def snapshot(storage: Storage) -> WorldState:
    with storage.lock:
        view = storage.view(lasting=True)
        return WorldState(
            _identity=storage.identity,
            _chunks=view.chunks,
            _solids={solid: placement_of(solid) for solid in view.solids.by_id.values()},
            _last_solid_id=view.last_solid_id,
            _spawn=view.spawn,
            _land=view.land,
            _ships={ship: snapshot(blocks_of(ship)) for ship in map(view.solids.by_id.__getitem__, view.ships)},
        )


def restore(storage: Storage, state: WorldState) -> None:
    if checks.instance(state, WorldState, "state")._identity is not storage.identity:
        raise ValueError("state is a snapshot of another world")

    def prepare(edit: Edit) -> None:
        _put_back(edit, state)
        for ship, blocks in state._ships.items():
            change = edit.ships[blocks_of(ship)] = Edit(blocks_of(ship))
            change.is_rollback = True
            _put_back(change, blocks)
        present = {solid: placement_of(solid) for solid in storage.solids()}
        wanted = {solid: old for solid, old in state._solids.items() if _can_return(solid, storage)}
        edit.solids.removed = [solid for solid in present if solid not in wanted]
        edit.solids.added = [solid for solid in wanted if solid not in present]
        edit.solids.placements = {solid: old for solid, old in wanted.items() if present.get(solid) != old}
        edit.solids.last_id = state._last_solid_id
        storage.solid_epoch += 1

    storage.edit(prepare)


def _put_back(edit: Edit, state: WorldState) -> None:
    edit.chunks.replace_all(state._chunks)
    edit.spawn, edit.land = state._spawn, state._land


def _can_return(solid: Solid, storage: Storage) -> bool:
    """The solid of an `Entities` that is gone stays away, since nothing could remove it again."""
    driver = driver_of(solid)
    return driver is None or driver.token in storage.drivers
