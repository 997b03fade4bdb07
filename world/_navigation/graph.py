"""The owner of a graph's memory. The graph is only a cache: no result depends on what is in it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

import numpy as np

from voxelcollide._support.journal import Journal
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.navigation.agent import Rules
from voxelcollide.kernels.navigation.changes import forget_changes, forget_ship_edits
from voxelcollide.kernels.navigation.graph import CHUNK_CELLS, NONE, Graph, GraphNode, Tile, Verdict, Visit
from voxelcollide.kernels.runtime import Float32, Int32, Table, UInt16, dtype_of, size_of
from voxelcollide.kernels.scene.records import Scene
from voxelcollide.world._character.profile import tuning_of
from voxelcollide.world._navigation.rules import Rulebook, Settings
from voxelcollide.world._storage.solids import SolidIndex
from voxelcollide.world._storage.storage import Storage, View

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

# The graph starts afresh when its tables outgrow this many bytes, and also four times what its largest search needed.
MEMORY_BUDGET = 64 << 20
_BUCKETS = 1 << 12
# The tables that grow together, by the field that says how many rows they need.
_TABLES: dict[str, dict[str, Any]] = {
    "wanted_tiles": {"tiles": Tile},
    "wanted_cells": {"cells": UInt16},
    "wanted_nodes": {"nodes": GraphNode, "visits": Visit, "costs": float, "settled": Int32},
    "wanted_links": {"link_nodes": Int32, "link_costs": Float32, "link_maneuvers": Int32, "link_verdicts": Int32},
    "wanted_verdicts": {"verdicts": Verdict},
}
_TILE_BYTES, _CELL_BYTES, _NODE_BYTES, _LINK_BYTES, _VERDICT_BYTES = (
    sum(map(size_of, rows.values())) for rows in _TABLES.values()
)
# A page of these costs nothing until it is used.
_FIRST_ROWS = {
    "wanted_tiles": 256,
    "wanted_cells": 128 * CHUNK_CELLS,
    "wanted_nodes": 1 << 13,
    "wanted_links": 1 << 16,
    "wanted_verdicts": 1 << 12,
}


class GraphCache(Journal):
    """It is a journal only for its lock. A call that is cut short leaves `_is_sound` false, and all is rebuilt."""

    def __init__(self, storage: Storage, settings: Settings) -> None:
        super().__init__()
        self.storage = storage
        self.graph = Graph()
        self._settings = settings
        self._tuning = tuning_of(settings.profile)
        self._rulebook = Rulebook(settings)
        self._tables: dict[str, Table[Any]] = {}
        self._solids: SolidIndex | None = None
        self._ship_edits: dict[int, int] = {}  # the `edit_count` of each
        self._revision = NONE
        self._definitions = 0
        self._heights: tuple[float, float] | None = None
        self._is_sound = False
        self._largest_growth = 0  # in bytes, during one call

    @property
    def rules(self) -> Rules:
        return self._rulebook.rules

    def run(
        self, kernel: Callable[[Scene, Scene, Tuning, Rules, Graph, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """Call a kernel on the world as it is now, and on that with its doors open, as often as it pauses."""
        with self.lock:
            view = self.storage.view()
            is_sound, self._is_sound = self._is_sound, False
            self._catch_up(view, is_sound)
            scene = self._rulebook.real_scene(view.scene)
            before, scenes = self.used_bytes(), (scene, self._rulebook.opened_scene(scene))
            result = kernel(*scenes, self._tuning, self.rules, self.graph, *arguments)
            while self.graph.is_paused:
                self._make_room()
                result = kernel(*scenes, self._tuning, self.rules, self.graph, *arguments)
            self._largest_growth = max(self._largest_growth, self.used_bytes() - before)
            self._is_sound = True
            return result

    def clear(self) -> None:
        """Free the memory."""
        with self.lock:
            self._is_sound, self.graph, self._tables = False, Graph(), {}

    def used_bytes(self) -> int:
        graph = self.graph
        tile = _TILE_BYTES + (size_of(Int32) << 2 * self.rules.side_bits)  # with its columns
        tiles_and_cells = graph.tile_count * tile + graph.cell_count * _CELL_BYTES
        links = graph.link_count * _LINK_BYTES + graph.verdict_count * _VERDICT_BYTES
        return tiles_and_cells + graph.node_count * _NODE_BYTES + links

    def _start_afresh(self) -> None:
        self.graph = Graph().assign(buckets=Table(Int32, np.full(_BUCKETS, NONE, np.int32)), **_FIRST_ROWS)
        self._tables = {}
        self._solids = None
        self._largest_growth = 0
        self._make_room()

    def _make_room(self) -> None:
        for wanted, rows in _TABLES.items():
            for name, row in rows.items():
                self._enlarge(name, row, getattr(self.graph, wanted))
        self._enlarge("columns", Int32, len(self._tables["tiles"]) << 2 * self.rules.side_bits, spare=1)
        self.graph.is_paused = False

    def _enlarge(self, name: str, row: Any, count: int, spare: int = 3) -> None:
        old = self._tables.get(name, Table(row, np.zeros(0, dtype_of(row))))
        if count > len(old):
            memory = np.zeros(count * spare, dtype_of(row))
            memory.view(np.uint8)[: old.memory.nbytes] = old.memory.view(np.uint8)
            self._tables[name] = Table(row, memory)
            self.graph.assign(**{name: self._tables[name]})

    def _catch_up(self, view: View, is_sound: bool) -> None:
        scene, definitions = view.scene, len(view.palette.custom) * self._settings.opens_doors
        if not is_sound or definitions != self._definitions:  # a new block may be the open state of an old one
            self._rulebook, is_sound = Rulebook(self._settings), False
        self._rulebook.catch_up(view)
        # A dive looks up and down only as far as there were blocks, and only in a world with water.
        heights = (scene.block_bounds.low.y, scene.block_bounds.high.y) if self.rules.has_water else None
        is_full = self.used_bytes() > max(MEMORY_BUDGET, 4 * self._largest_growth)
        if not is_sound or is_full or heights != self._heights:
            self._start_afresh()
        ship_edits = {id: blocks.scene.edit_count for id, blocks in view.ships.items()}
        if self._solids is not None and scene.revision != self._revision:
            forget_changes(scene, self.rules, self.graph, self._solids.tables.poses, self._solids.rows)
            for id, count in ship_edits.items():
                if self._ship_edits.get(id, count) != count:
                    forget_ship_edits(scene, self.rules, self.graph, id, self._ship_edits[id])
        self._ship_edits = ship_edits
        self._solids, self._revision = view.solids, scene.revision
        self._definitions, self._heights = definitions, heights
