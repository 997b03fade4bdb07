"""The one owner of all that an `Entities` holds."""

from __future__ import annotations

import os
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxelcollide._queries.broad_phase import Scratch
from voxelcollide._support.checks import Integers
from voxelcollide._support.journal import Journal, Step
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.entities.crossings import Bend
from voxelcollide.kernels.entities.fields import DYNAMIC, FOLLOWING, LANDED, NONE, OWN_LOOK, STEPPED, WALKER, Copy
from voxelcollide.kernels.entities.probes import CrowdIndex
from voxelcollide.kernels.geometry.broad_phase import Grid
from voxelcollide.kernels.navigation.guide import Guide
from voxelcollide.kernels.runtime import Table, dtype_of, size_of
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._character.profile import TICK_SECONDS
from voxelcollide.world._entities.columns import ROW_TYPES, Catalog, Columns, Rows, imported, words
from voxelcollide.world._entities.past import NO_SIGHTS, Sights, SolidMemory
from voxelcollide.world._storage.storage import Storage

NO_PAIRS = np.zeros((0, 2), np.int64)
NO_BENDS = np.zeros(0, dtype_of(Bend))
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


class EntityTable(Journal):
    """Hold `lock` and `recover` before using it, and make every change through `change`."""

    def __init__(self, storage: Storage | None, tick_seconds: float | None = None) -> None:
        super().__init__()
        self.storage = storage
        self.owner = Owner()
        self.columns = imported(Rows({}, {}, {}, {}, tick_seconds or TICK_SECONDS))
        self.has_rate = tick_seconds is not None  # until then, the first walker decides it
        self.until_push = 0.0  # the time until walkers next push each other, in 1/20 s
        self.alive = 0
        self.next_id = 1
        self.revision = 0  # counts the changes
        self.memory = SolidMemory(NO_SIGHTS)
        self.polling = Polling()
        # Of driven walkers: what `advance` keeps, and the places that their ticks have passed since the last step.
        self.clocks: dict[int, Clock] = {}
        self.trails: dict[int, tuple[Vec3, ...]] = {}
        # The rest are caches.
        self.pairs: Integers | None = None  # the overlapping rows
        self.index: tuple[CrowdIndex, Grid] | None = None  # for queries
        self.seen_revision = -1  # of the world, at the last step
        self.seen_edits = 0  # its `edit_count` then
        self.seen_epoch = 0  # the world's `solid_epoch` when all its solids last agreed with it
        self.spare: Columns | None = None  # what `columns` was a step ago: the memory for the next draft
        self.scratch = Scratch()  # for finding pairs
        self.index_scratch = Scratch()  # the memory of `index`
        self._widths: dict[str, int] = {}  # of what `spare` has for itself
        self._guide_limit = _SPARE_GUIDES

    def change(self, *steps: Step, **attributes: Any) -> None:
        """Set the attributes and run the steps, as one change. Caches are dropped unless they are given."""
        spare = self.spare if attributes.get("columns", self.columns) is self.columns else None
        defaults = {"pairs": None, "index": None, "spare": spare, "revision": self.revision + 1}
        self.commit(partial(vars(self).update, defaults | attributes), *steps)

    def change_keeping_caches(self, *steps: Step, **attributes: Any) -> None:
        """A `change` that moves no entity, and alters no collider or filter."""
        self.change(*steps, pairs=self.pairs, index=self.index, **attributes)

    def look(self) -> int:
        """The number of a look at the solids as they are now."""
        return 0 if self.storage is None else self.memory.look(self.storage)

    def contents(self) -> Contents:
        rows = self.columns.export()
        looks = rows.arrays["tracks"]["look"]
        sights = self.memory.sights(rows.arrays["ids"][looks == OWN_LOOK].tolist())
        if not (rows.arrays["flags"] & (WALKER | DYNAMIC | LANDED)).any():  # nothing else rides
            sights, looks[:] = NO_SIGHTS, 0
        return Contents(
            rows,
            self.next_id,
            self.has_rate,
            self.until_push,
            sights,
            self.polling,
            dict(self.clocks),
            dict(self.trails),
        )

    def draft(self, kinds: int) -> Columns:
        """Columns in which to prepare a step. They have their own memory for what it writes, and share the rest.

        The step itself copies the rows into them.
        """
        current, draft = self.columns, self.spare
        self.spare = None
        widths = {name: size_of(part) // size_of(int) for name, part, flags in STEPPED if kinds & flags}
        if draft is None or widths != self._widths:
            draft = current.with_arrays(
                {name: np.zeros(len(current.ids), dtype_of(ROW_TYPES[name])) for name in widths}
            )
            draft.crowd().copies = _copies(current, draft, widths)
            current.crowd().copies = _copies(draft, current, widths)
            self._widths = widths
        draft.count = current.count
        return draft

    def tidy(self) -> None:
        """Pack the rows together once half of them, or of the values in a catalog, are dead."""
        columns = self.columns
        if max(columns.count, len(columns.shapes.values), len(columns.tunings.values)) > 2 * self.alive + 64:
            self.change(columns=imported(columns.export()))
        elif len(columns.guides.values) > self._guide_limit:
            guides = Catalog[Guide](Guide, bytes)
            followed = columns.followed.copy()
            is_following = columns.flags[: columns.count] & FOLLOWING != 0
            followed[: columns.count] = guides.renumbered(
                np.where(is_following, followed[: columns.count], NONE), columns.guides.values
            )
            tidied = columns.with_arrays({"followed": followed}, columns.catalogs._replace(guides=guides))
            self.change_keeping_caches(columns=tidied, _guide_limit=2 * len(guides.values) + _SPARE_GUIDES)


def _copies(source: Columns, target: Columns, widths: dict[str, int]) -> Table[Copy]:
    copies = Table(Copy, bytearray(len(widths) * size_of(Copy)))
    for index, (name, width) in enumerate(widths.items()):
        old, new = words(source.arrays[name]), words(target.arrays[name])
        copies[index] = Copy(Table(int, old), Table(int, new), old.shape[1], width)
    return copies
