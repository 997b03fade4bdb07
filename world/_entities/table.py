"""The one owner of all that an `Entities` holds."""

from __future__ import annotations

import functools
import operator
import os
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from voxelcollide._queries.broad_phase import Scratch
from voxelcollide._support.checks import Integers
from voxelcollide._support.journal import Step
from voxelcollide.kernels.core.vector import Box, Vec3
from voxelcollide.kernels.entities.crossings import Bend
from voxelcollide.kernels.entities.crowd import flags_of
from voxelcollide.kernels.entities.families import carry_all
from voxelcollide.kernels.entities.fields import (
    ALIVE,
    DRIVEN,
    FOLLOWING,
    NONE,
    OWN_LOOK,
    STEPPED,
    TICKED,
    WATCHING,
    Copy,
    Crowd,
)
from voxelcollide.kernels.entities.lag import crates_ahead
from voxelcollide.kernels.entities.past import recalled_poses
from voxelcollide.kernels.navigation.guide import Guide
from voxelcollide.kernels.runtime import Native, Table, dtype_of, inline, quick_kernel, size_of
from voxelcollide.world._character.clock import AT_REST, Clock
from voxelcollide.world._character.profile import TICK_SECONDS
from voxelcollide.world._character.roster import Drive, Roster, crowd_of, extend_trail, note_move, trail_of
from voxelcollide.world._entities.columns import ROW_TYPES, Catalog, Columns, Rows, imported, pack, words
from voxelcollide.world._entities.past import NO_SIGHTS, Sights, SolidMemory, past_of
from voxelcollide.world._navigation.guides import FlowField, Path, guide_of
from voxelcollide.world._navigation.navigator import Navigator
from voxelcollide.world._storage.storage import Storage, cells_of, scene_of

NO_PAIRS = np.zeros((0, 2), np.int64)
NO_BENDS = np.zeros(0, dtype_of(Bend))
STEPPED_FLAGS = functools.reduce(operator.or_, (flags for _, _, flags in STEPPED))
_empty_world = functools.cache(Storage)
_SPARE_GUIDES = 2  # how many may go unused. A flow field is large, and games make many


class Polling(NamedTuple):
    """What the next `poll_events` goes by, apart from the rows."""

    is_listening: bool = False  # it has been called before
    polled: Integers = NO_PAIRS  # the pairs that it last saw
    crossed: Integers = NO_PAIRS  # those that crossed in steps since then, but for the last
    has_paths: bool = False  # the last step is yet to be searched for crossings
    bends: NDArray[Any] = NO_BENDS  # of its paths, by entity and time


class Contents(NamedTuple):
    """A copy of all that a table holds, apart from its caches."""

    rows: Rows
    next_id: int
    has_rate: bool
    until_push: float
    sights: Sights
    polling: Polling
    clocks: dict[int, Clock]
    trails: dict[int, tuple[Vec3, ...]]


class Owner:
    """Its token marks the solids of an `Entities`, which go when it does. Only a shallow copy shares it."""

    def __init__(self) -> None:
        self.token = int.from_bytes(os.urandom(7))

    def __reduce__(self) -> tuple[Any, ...]:
        return Owner, ()


class EntityTable(Roster, Native):
    """Hold `lock` and `recover` before using it. A change is either one call of compiled code, or goes by `change`."""

    storage: Storage | None
    columns: Columns
    alive: int
    next_id: int
    until_push: float  # the time until walkers next push each other, in 1/20 s
    memory: SolidMemory
    polling: Polling
    component_revision: int  # counts the changes to components and parents
    is_unsettled: bool  # some children have yet to be placed. It is then not ready
    # The rest are caches.
    seen_revision: int  # of the world, at the last step
    seen_edits: int  # its `edit_count` then
    seen_epoch: int  # the world's `solid_epoch` when all its solids last agreed with it
    spare: Columns | None  # what `columns` was a step ago: the memory for the next draft
    spare_flags: int  # the flags that decided which columns `spare` does not share
    catalog_size: int  # that of the larger catalog, while `is_ready`

    def __init__(self, storage: Storage | None, tick_seconds: float | None = None) -> None:
        super().__init__()
        self.storage = storage
        self.owner = Owner()
        self.columns = imported(Rows({}, {}, {}, {}, tick_seconds or TICK_SECONDS))
        self.has_rate = tick_seconds is not None  # if not, the first walker or kind decides it
        self.until_push, self.alive, self.next_id, self.revision = 0.0, 0, 1, 0
        self.memory = SolidMemory(NO_SIGHTS)
        self.polling, self.component_revision = Polling(), 0
        self.drives, self.is_unsettled = {}, False
        self.pairs = self.index = self.spare = None
        self.seen_revision, self.seen_edits, self.seen_epoch, self.spare_flags, self.scanned = -1, 0, 0, 0, 0
        self.scratch = Scratch()  # for finding pairs
        self.index_scratch = Scratch()  # the memory of `index`
        self._widths: dict[str, int] = {}  # by unshared column, the words of a row that a step writes
        self._guide_limit = _SPARE_GUIDES
        self.door_navigators: dict[object, Navigator] = {}

    def prepare(self) -> None:
        self.settle()
        self.prepare_rows()

    def settle(self) -> None:
        """`recover`, and place the children for which that was put off."""
        self.recover()
        if self.is_unsettled:
            carry_all(self.columns.crowd(), self.columns.record, 0)
            self.is_unsettled = False

    def prepare_rows(self) -> None:
        self.recover()
        columns = self.columns
        if self.spare is not None:
            self.spare.crowd()
        self.crowd, self.own_poses = columns.crowd(), self.memory.own
        self.catalog_size = max(len(columns.shapes.values), len(columns.tunings.values))
        self.is_ready = not self.is_unsettled

    def change(self, *steps: Step, **attributes: Any) -> None:
        """Set the attributes and run the steps, as one change. Caches are dropped unless they are given."""
        spare = self.spare if attributes.get("columns", self.columns) is self.columns else None
        values = {
            "pairs": None,
            "index": None,
            "scanned": 0,
            "spare": spare,
            "revision": self.revision + 1,
        } | attributes

        def assign() -> None:
            for name, value in values.items():
                setattr(self, name, value)

        self.commit(assign, *steps)

    def change_components(self, *steps: Step, **attributes: Any) -> None:
        """A `change` that may alter the components or the parent of a living entity."""
        self.change(*steps, component_revision=self.component_revision + 1, **attributes)

    def change_keeping_caches(self, *steps: Step, **attributes: Any) -> None:
        """A `change` that moves no entity, and alters no collider or filter."""
        self.change(*steps, pairs=self.pairs, index=self.index, scanned=self.scanned, **attributes)

    def look(self) -> int:
        """The number of a look at the solids as they are now."""
        return 0 if self.storage is None else self.memory.look(self.storage)

    def recall(self, row: int, size: float) -> bytes:
        return recalled_poses(self.memory.shared_past(), self.crowd, row, size)

    def crates_ahead(self, region: Box) -> bytes:
        return _crates_ahead(self, self.storage or empty_world(), region)

    def drives_with(self, flag: int) -> dict[int, Drive]:
        """Those of the entities that have this flag."""
        crowd = self.columns.crowd()
        return {entity: drive for entity, drive in self.drives.items() if flags_of(crowd, entity) & flag}

    def trails(self) -> dict[int, tuple[Vec3, ...]]:
        """The places that the ticks of views have passed since the last step."""
        return {entity: trail for entity, drive in self.drives_with(TICKED).items() if (trail := trail_of(drive))}

    def make_room(self) -> None:
        self.change_keeping_caches(columns=self.columns.with_room(1), revision=self.revision)

    def guide_index(self, way: Path | FlowField) -> int:
        guide = guide_of(way)
        if len(self.columns.guides.values) > self._guide_limit:
            self._tidy_guides()
        self.is_ready = False
        return self.columns.guides.index_of(guide)

    def contents(self) -> Contents:
        self.settle()
        rows = self.columns.export()
        looks = rows.arrays["tracks"]["look"]
        sights = self.memory.sights(rows.arrays["ids"][looks == OWN_LOOK].tolist())
        if not (rows.arrays["flags"] & WATCHING).any():
            sights, looks[:] = NO_SIGHTS, 0
        return Contents(
            rows,
            self.next_id,
            self.has_rate,
            self.until_push,
            sights,
            self.polling,
            {entity: drive.clock for entity, drive in self.drives_with(DRIVEN).items()},
            self.trails(),
        )

    def draft(self, present: int) -> Columns:
        """Columns in which to prepare a step. They have their own memory for what it writes, and share the rest.

        The step itself copies the rows into them.
        """
        current, draft = self.columns, self.spare
        self.spare = None
        widths = {name: size_of(part) // size_of(int) for name, part, flags in STEPPED if present & flags}
        if draft is None or widths != self._widths:
            draft = current.with_arrays(
                {name: np.zeros(len(current.ids), dtype_of(ROW_TYPES[name])) for name in widths}
            )
            draft.crowd().copies = _copies(current, draft, widths)
            current.crowd().copies = _copies(draft, current, widths)
            self._widths = widths
        self.spare_flags = present & STEPPED_FLAGS
        return draft

    def rebuild(self) -> None:
        """Make the columns and the catalogs anew, no larger than the living need."""
        self.change(columns=imported(self.columns.export()), drives=self.drives_with(ALIVE))

    def drop_drives(self) -> None:
        self.drives = self.drives_with(ALIVE)

    def _tidy_guides(self) -> None:
        columns, guides = self.columns, Catalog[Guide](Guide, bytes)
        followed = columns.followed.copy()
        is_following = columns.flags[: columns.count] & FOLLOWING != 0
        followed[: columns.count] = guides.renumbered(
            np.where(is_following, followed[: columns.count], NONE), columns.guides.values
        )
        tidied = columns.with_arrays({"followed": followed}, columns.catalogs._replace(guides=guides))
        limit = 2 * len(guides.values) + _SPARE_GUIDES
        self.change_keeping_caches(columns=tidied, _guide_limit=limit, revision=self.revision)


@inline
def unsettled_crowd(table: EntityTable) -> Crowd:
    """`crowd_of`, for work that does not depend on where children are."""
    if not table.is_ready:
        table.prepare_rows()
    return table.crowd


def empty_world() -> Storage:
    """For entities that have none."""
    return _empty_world()


@quick_kernel
def tidy(table: EntityTable) -> None:
    """Pack the rows together once half of them, or of the values in a catalog, are dead."""
    crowd, most = unsettled_crowd(table), 2 * table.alive + 64
    if table.catalog_size > most or (crowd.count > most and len(crowd.ids) > 2 * most):
        table.rebuild()
    elif crowd.count > most:
        if len(table.drives) > 0:
            table.drop_drives()
        spare, count = table.spare, crowd.count
        pack(table.columns)
        for row in range(0 if spare is None else count):  # or the next draft would pass over those asleep there
            cast(Columns, spare).record.flags[row] = 0
        note_move(table)


@inline
def look_of(table: EntityTable) -> int:
    """`EntityTable.look`, which compiled code need not call while the world stays as it is."""
    storage, memory = table.storage, table.memory
    if storage is not None:
        with storage.lock:
            if cells_of(storage).revision == memory.revision:
                return len(memory.looks)
    return table.look()


def drives_from(contents: Contents) -> dict[int, Drive]:
    drives = {entity: Drive() for entity in contents.clocks.keys() | contents.trails.keys()}
    for entity, drive in drives.items():
        drive.clock = contents.clocks.get(entity, AT_REST)
        for place in contents.trails.get(entity, ()):
            extend_trail(drive, Table(Vec3, drive.trail), place)
    return drives


def _copies(source: Columns, target: Columns, widths: dict[str, int]) -> Table[Copy]:
    copies = Table(Copy, bytearray(len(widths) * size_of(Copy)))
    for index, (name, width) in enumerate(widths.items()):
        old, new = words(source.arrays[name]), words(target.arrays[name])
        copies[index] = Copy(Table(int, old), Table(int, new), old.shape[1], width)
    return copies


@quick_kernel
def _crates_ahead(table: EntityTable, storage: Storage, region: Box) -> bytes:
    with table.lock:
        crowd, past = crowd_of(table), past_of(table.memory)
        with storage.lock:
            return crates_ahead(scene_of(storage), crowd, past, region)
