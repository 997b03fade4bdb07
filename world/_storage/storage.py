"""The one owner of a world's memory. There are three ways in:

- `edit` changes it, whole or not at all.
- `view` gives it as it is now, for reading at leisure without the lock. Later edits do not show in a view.
- Compiled code may use `scene_of(storage)` for as long as it holds `lock`.

The blocks of a ship have a storage of their own. It shares its `host`'s lock and journal: see `ships.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from voxelcollide import Cell, Vec3
from voxelcollide._support import checks
from voxelcollide._support.journal import Journal, Step
from voxelcollide.kernels.core.limits import WHOLE_WORLD
from voxelcollide.kernels.core.rotation import Basis, same_basis
from voxelcollide.kernels.core.vector import is_zero, shifted
from voxelcollide.kernels.runtime import Native, Table, helper, inline, native
from voxelcollide.kernels.scene.editing import UNKNOWN_BLOCK, note_edit, note_ship_edit, write_cell
from voxelcollide.kernels.scene.filters import NO_IDS
from voxelcollide.kernels.scene.nearby_blocks import UNIT_CUBE
from voxelcollide.kernels.scene.records import Scene, corner_of
from voxelcollide.world._blocks.block_type import BlockType
from voxelcollide.world._blocks.minecraft import AIR
from voxelcollide.world._storage.cells import CellLike, CellTuple, ChunkMap, check_scatter_size
from voxelcollide.world._storage.chunks import ChunkEdit, Chunks, Pin, box_around
from voxelcollide.world._storage.land import Land
from voxelcollide.world._storage.palette import Palette, PaletteEdit
from voxelcollide.world._storage.ships import checked_hull, plan_report, with_ship_views
from voxelcollide.world._storage.solid import (
    Placement,
    Solid,
    check_placement,
    home_of,
    placement_of,
    pose_of,
    ship_blocks_of,
)
from voxelcollide.world._storage.solids import SolidEdit, SolidIndex, Solids, put, working_tree

Result = TypeVar("Result")

_MOST_LOCAL_CHUNKS = 64  # an edit of more counts as one of the whole world


class Lookup(NamedTuple):
    """What the numbers in a kernel's result stand for."""

    types: list[BlockType]
    solids: dict[int, Solid]


class View(NamedTuple):
    """A world at one moment. It keeps alive all that its scene points at."""

    scene: Scene
    palette: Palette  # which may have grown since
    chunks: ChunkMap
    columns: dict[CellTuple, Table[int]]
    solids: SolidIndex
    last_solid_id: int
    spawn: Vec3 | None
    land: Land | None  # if it is streamed
    lookup: Lookup
    pin: Pin
    ships: dict[int, View]  # by id; its scene points at theirs


class Edit:
    """A change to a world, as it is prepared."""

    def __init__(self, storage: Storage) -> None:
        self.palette = PaletteEdit(storage._palette)
        self.chunks = ChunkEdit(storage._chunks, storage._scene)
        self.solids = SolidEdit(storage._solids)
        self.spawn, self.land = storage._spawn, storage._land
        self.is_rollback = False  # it brings back what was valid once, though perhaps at another place
        self.ships: dict[Storage, Edit] = {}  # changes to their blocks, to be made along with it


class Storage(Journal, Native):
    lookup: Lookup  # for the results of `scene()`
    solid_epoch: int  # grows when the solids of an `Entities` may have been changed by something else
    host: Storage | None  # of a ship's blocks: the world that it was added to
    ship: Solid | None  # and the ship, which may have been removed since
    _scene: Scene
    _palette: Palette
    _chunks: Chunks
    _solids: Solids

    def __init__(self) -> None:
        super().__init__()
        self.identity = object()
        self.solid_epoch = 0
        self.host = self.ship = None
        self.drivers: set[int] = set()  # the tokens of the living `Entities` that have had solids here
        self._departed: set[int] = set()  # those whose solids are yet to be removed
        self._scene = Scene()
        self._palette = Palette(self._scene)
        self._chunks = Chunks(self._scene)
        self._solids = Solids(self._scene)
        self._spawn: Vec3 | None = None
        self._land: Land | None = None
        self.lookup = Lookup(self._palette.types, {})
        self.edit(lambda edit: edit.palette.add(AIR, custom=False))

    @property
    def own_scene(self) -> Scene:
        """The scene as it is, even in the middle of a change."""
        return self._scene

    def scene(self) -> Scene:
        self.settle()
        if self._solids.is_stale:
            self.commit(self._solids.plan_refresh(), self._publish_solids)
        return self._scene

    def working_scene(self) -> Scene:
        """A copy whose solids may be moved. It is good while the lock is held."""
        scene = self.scene().copy()
        scene.take_over(working_tree(self._solids.index))
        return scene

    def commit(self, *steps: Step) -> None:
        self.is_ready = False
        Journal.commit(self.host or self, *steps)

    def recover(self) -> None:
        Journal.recover(self.host or self)

    def settle(self) -> None:
        """Finish a change that was cut short, and remove the solids that were dismissed."""
        if not self.is_ready:
            self.recover()
            if self._departed:
                tokens = self._departed.copy()
                self._edit(lambda edit: edit.solids.removed.extend(edit.solids.driven_by(*tokens)))
                self._departed -= tokens
            self.is_ready = not self._departed

    def unshare_solids(self) -> None:
        self.commit(self._solids.plan_copy())

    def view(self, *, lasting: bool = False) -> View:
        """The chunks of a `lasting` view stay as they are even after the view itself is gone."""
        with self.lock:
            scene = self.scene()
            chunks, solids = self._chunks, self._solids
            solids.is_shared = True
            ships = {id: blocks_of(ship).view(lasting=lasting) for id, ship in solids.ships.items()}
            return View(
                with_ship_views(scene, solids.index, ships) if ships else scene.copy(),
                self._palette,
                chunks.frozen() if lasting else chunks.arrays,
                chunks.columns,
                solids.index,
                solids.last_id,
                self._spawn,
                self._land,
                self.lookup,
                chunks.pin(),
                ships,
            )

    def edit(self, prepare: Callable[[Edit], Result]) -> Result:
        """Let `prepare` describe a change, and make it. If anything raises before it is made, nothing changes."""
        with self.lock:
            self.settle()
            return self._edit(prepare)

    def dismiss(self, token: int) -> None:
        """Let the solids of an `Entities` go. The garbage collector may call it in mid-edit, so it only takes note."""
        self.drivers.discard(token)
        self._departed.add(token)
        self.is_ready = False

    @native
    def set_block(self, cell: CellLike, block: str | BlockType) -> None:
        place, number = checks.cell(cell, "cell"), UNKNOWN_BLOCK
        with self.lock:
            if isinstance(block, str) and self._chunks.pinned() is None:
                number = dict.get(self._palette.numbers, block, UNKNOWN_BLOCK)
            scene, host, ship = cells_of(self), self.host, self.ship
            revision = scene.revision
            if host is not None:
                cells_of(host)
            if not write_cell(scene, place, number):
                self._set_block_by_edit(place, block)
            elif host is not None and ship is not None and scene.revision != revision and home_of(ship) != 0:
                note_ship_edit(host._scene, pose_of(ship), shifted(UNIT_CUBE, corner_of(place)))

    def _set_block_by_edit(self, cell: Cell, block: str | BlockType) -> None:
        self.edit(lambda edit: edit.chunks.set(cell, edit.palette.number_of(block)))

    def set_cells(self, cells: ArrayLike, numbers_of: Callable[[PaletteEdit], ArrayLike]) -> None:
        """`set_block` for many, as one change with one revision. `numbers_of` gives the block for each."""
        with self.lock:
            self.settle()
            edit = Edit(self)
            edit.chunks.scatter(cells, np.asarray(numbers_of(edit.palette), np.uint16), check_scatter_size)
            if edit.chunks.changed or edit.palette.numbers or self.host:
                self.commit(*self._plan(edit))
            elif edit.chunks.in_place:  # the usual case, which needs no plan
                self.commit(partial(edit.chunks.in_place, self._scene.revision + 1, self._scene.edit_count))

    # These need no index of the solids, so they are cheap between edits.

    def palette(self) -> Palette:
        with self.lock:
            self.recover()
            return self._palette

    def spawn(self) -> Vec3 | None:
        with self.lock:
            self.recover()
            return self._spawn

    def land(self) -> Land | None:
        with self.lock:
            self.recover()
            return self._land

    def solids(self) -> tuple[Solid, ...]:
        with self.lock:
            self.settle()
            return tuple(solid for _, solid in sorted(self._solids.by_id.items()))

    def solid(self, id: int) -> Solid | None:
        with self.lock:
            self.settle()
            return self._solids.by_id.get(id)

    def poses_since(self, revision: int) -> tuple[bytes, int]:
        """`Solids.poses_since`, and the present revision. A negative revision gives every pose."""
        with self.lock:
            self.settle()
            if revision < 0:
                self.scene()
                return self._solids.index.tables.poses.memory.tobytes(), self._scene.revision
            return self._solids.poses_since(revision), self._scene.revision

    def member(self, solid: Solid, name: str) -> Solid:
        """An argument that must be a solid of this world."""
        with self.lock:
            self.recover()
            return self._solids.member(solid, name)

    def ids_of(self, exclude: Solid | Iterable[Solid] | None) -> Table[int]:
        """The ids in an `exclude` argument."""
        if exclude is None:
            return NO_IDS
        listed = exclude if isinstance(exclude, Iterable) and not isinstance(exclude, str) else [exclude]
        with self.lock:
            self.recover()
            return Table(int, np.array([self._solids.member(solid, "exclude").id for solid in listed], np.int64))

    def revision(self) -> int:
        with self.lock:
            self.settle()
            return self._scene.revision

    def chunk_revisions(self) -> dict[CellTuple, int]:
        with self.lock:
            self.recover()
            return self._chunks.revisions()

    def _edit(self, prepare: Callable[[Edit], Result]) -> Result:
        edit = Edit(self)
        result = prepare(edit)
        self.commit(*self._plan(edit))
        return result

    def _plan(self, edit: Edit) -> list[Step]:
        if self.host and edit.solids.added:
            raise ValueError("a ship holds no solids of its own: add this one to the world that the ship is in")
        add_types, kinds = self._palette.plan(edit.palette)
        steps: list[Step] = [add_types, partial(setattr, self, "_spawn", edit.spawn)]
        revision = self._scene.revision + 1
        solids = edit.solids
        changes_solids = solids.added or solids.removed or solids.placements or solids.last_id != self._solids.last_id
        changes_land = edit.land is not self._land
        if edit.chunks.changed:
            steps.append(self._chunks.plan(edit.chunks, kinds, revision))
        if changes_land and edit.land is not None:
            steps.append(partial(self._scene.assign, is_streamed=True, land=edit.land.patches))
            steps.append(partial(setattr, self, "_land", edit.land))
        edit_count = self._scene.edit_count
        if edit.chunks.in_place:
            steps.append(partial(edit.chunks.in_place, revision, edit_count))
            edit_count += 1
        if edit.chunks.changed or changes_land:
            is_local = len(edit.chunks.changed) <= _MOST_LOCAL_CHUNKS and not changes_land
            edited = box_around(edit.chunks.changed) if is_local else WHOLE_WORLD
            steps.append(partial(note_edit, self._scene, edit_count, edited))
        if changes_solids:
            steps += self._solids.plan(solids, revision)
        if edit.chunks.changed or changes_land or changes_solids:
            steps.append(partial(setattr, self._scene, "revision", revision))
        steps += [partial(blocks_of(solid)._board, self, solid) for solid in solids.added if ship_blocks_of(solid)]
        for blocks, change in edit.ships.items():
            blocks.is_ready = False
            steps += blocks._plan(change)
        if self.ship is not None and self.host is not None:
            hull = checked_hull(self.ship, self._chunks.arrays, edit.chunks.changed, is_rollback=edit.is_rollback)
            steps.append(plan_report(self.host._scene, self.host._solids, self.ship, self._scene, hull))
        return steps

    def _board(self, host: Storage, ship: Solid) -> None:
        self.lock, self.host, self.ship = host.lock, host, ship
        self._scene.is_of_ship = True

    def _publish_solids(self) -> None:
        self.lookup = Lookup(self._palette.types, self._solids.index.by_id)


def blocks_of(ship: Solid) -> Storage:
    """The storage of a ship's blocks."""
    grid = ship_blocks_of(ship)
    assert grid is not None
    return grid.storage


@inline
def scene_of(storage: Storage) -> Scene:
    """`Storage.scene`, for compiled code."""
    if not storage.is_ready or storage._solids.is_stale:
        storage.scene()
    return storage._scene


@inline
def scene_object(storage: Storage) -> Any:
    """`scene_of` as a Python object, which a native field can hold."""
    scene_of(storage)
    return storage._scene


@inline
def cells_of(storage: Storage) -> Scene:
    """`scene_of` for a caller that asks nothing about solids, whose index may then be stale."""
    if not storage.is_ready:
        storage.settle()
    return storage._scene


@inline
def names_in(storage: Storage) -> list[str]:
    """A copy of the name of each block, by its number."""
    return list.copy(storage._palette.names)


@inline
def excluded_ids(storage: Storage, exclude: Solid | Iterable[Solid] | None) -> Table[int]:
    return NO_IDS if exclude is None else storage.ids_of(exclude)


@inline
def own_placement(storage: Storage, solid: object) -> Placement:
    """The placement of an argument that must be a solid that users may move. Hold the lock."""
    cells_of(storage)
    own = checks.instance(solid, Solid, "solid")
    if home_of(own) != storage._solids.token:
        storage._solids.own(own)
    return placement_of(own)


@helper
def move_solid_to(storage: Storage, solid: Solid, position: Vec3, basis: Basis, teleports: bool, name: str) -> None:
    """Call `own_placement` first. `name` is the argument to blame if the solid would lie out of range."""
    solids, old = storage._solids, placement_of(solid)
    new = Placement(position, basis, True, old.teleports + teleports)
    check_placement(solid, new, name)
    if solids.is_shared and not solids.is_stale:
        storage.unshare_solids()
    is_same = not teleports and is_zero(position - old.position) and same_basis(basis, old.basis)
    scene = storage._scene
    put(solids, scene, solid, old if is_same else new, scene.revision + 1)
    scene.revision += 1
