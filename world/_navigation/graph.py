"""The owner of a graph's memory. The graph is only a cache: no result depends on what is in it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

import numpy as np

from voxelcollide._support.journal import Journal
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.navigation.changes import forget_changes
from voxelcollide.kernels.navigation.graph import CHUNK_CELLS, NONE, Graph, Place, Tile, Visit
from voxelcollide.kernels.navigation.scout import NO_TOLL, Rules, Toll
from voxelcollide.kernels.navigation.survey import SWIM_SPACING
from voxelcollide.kernels.runtime import Float32, Int32, Table, UInt16, dtype_of, size_of
from voxelcollide.kernels.scene.nearby import upright_box
from voxelcollide.kernels.scene.records import CHUNK_BITS, Scene
from voxelcollide.world._character.profile import Profile, body_box, tuning_of
from voxelcollide.world._navigation.costs import Costs
from voxelcollide.world._storage.solids import SolidIndex
from voxelcollide.world._storage.storage import Storage, View

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

# The graph starts afresh when its tables outgrow this many bytes, and also four times what its largest search needed.
MEMORY_BUDGET = 64 << 20
SEARCH_LIMIT = 1 << 30  # bytes that one search may add
_SIDE_CLEARANCE = 0.005
_FINEST_GRID = 2  # a column is at least 2 ** -2 blocks wide
_BUCKETS = 1 << 12
_HIGHEST_JUMP = 64.0
# The tables that grow together, by the field that says how many rows they need.
_TABLES: dict[str, dict[str, Any]] = {
    "wanted_tiles": {"tiles": Tile},
    "wanted_cells": {"cells": UInt16},
    "wanted_places": {"places": Place, "visits": Visit, "costs": float, "settled": Int32},
    "wanted_links": {"link_places": Int32, "link_costs": Float32, "link_maneuvers": Int32},
}
_TILE_BYTES, _CELL_BYTES, _PLACE_BYTES, _LINK_BYTES = (sum(map(size_of, rows.values())) for rows in _TABLES.values())
_FIRST_ROWS = {"wanted_tiles": 64, "wanted_cells": 32 * CHUNK_CELLS, "wanted_places": 1024, "wanted_links": 8192}


class GraphCache(Journal):
    """It is a journal only for its lock. A call that is cut short leaves `_is_sound` false, and all is rebuilt."""

    def __init__(self, storage: Storage, profile: Profile, max_drop: float, max_gap: float, costs: Costs) -> None:
        super().__init__()
        self.storage = storage
        self.rules = _rules_for(profile, max_drop, max_gap).assign(least_cost=costs.least, greatest_cost=costs.greatest)
        self.graph = Graph()
        self._tuning = tuning_of(profile)
        self._costs = costs
        self._tables: dict[str, Table[Any]] = {}
        self._block_tolls: list[Toll] = []
        self._solids: SolidIndex | None = None
        self._revision = NONE
        self._is_sound = False
        self._largest_growth = 0  # in bytes, during one call

    def run(
        self, kernel: Callable[[Scene, Tuning, Rules, Graph, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """Call a kernel on the world as it is now, as often as it pauses."""
        with self.lock:
            view = self.storage.view()
            is_sound, self._is_sound = self._is_sound, False
            is_full = self.used_bytes() > max(MEMORY_BUDGET, 4 * self._largest_growth)
            if not is_sound or is_full:
                self._start_afresh()
            self._catch_up(view)
            before = self.used_bytes()
            result = kernel(view.scene, self._tuning, self.rules, self.graph, *arguments)
            while self.graph.is_paused:
                if self.used_bytes() - before > SEARCH_LIMIT:
                    raise ValueError(f"the search needs over {SEARCH_LIMIT >> 20:,} MB: lower max_distance")
                self._make_room()
                result = kernel(view.scene, self._tuning, self.rules, self.graph, *arguments)
            self._largest_growth = max(self._largest_growth, self.used_bytes() - before)
            self._is_sound = True
            return result

    def used_bytes(self) -> int:
        graph = self.graph
        tile = _TILE_BYTES + (size_of(Int32) << 2 * self.rules.side_bits)  # with its columns
        tiles_and_cells = graph.tile_count * tile + graph.cell_count * _CELL_BYTES
        return tiles_and_cells + graph.place_count * _PLACE_BYTES + graph.link_count * _LINK_BYTES

    def _start_afresh(self) -> None:
        self.graph = Graph().assign(buckets=Table(Int32, np.full(_BUCKETS, NONE, np.int32)), **_FIRST_ROWS)
        self._tables = {}
        self._block_tolls = []
        self._solids = None
        self._revision = NONE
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

    def _catch_up(self, view: View) -> None:
        old = self._solids
        types = view.palette.types[len(self._block_tolls) :]
        if types or old is None or view.solids.by_id is not old.by_id:
            self._block_tolls += map(self._costs.toll_of, types)
            solids = [self._costs.toll_of(view.solids.by_id[id].material) for id in view.solids.row_numbers]
            solids = solids if set(solids) - {NO_TOLL} else []
            self.rules.assign(
                block_tolls=_toll_table(self._block_tolls),
                solid_tolls=_toll_table(solids),
                has_tolls=bool(solids or set(self._block_tolls) - {NO_TOLL}),
            )
        if old is not None and view.scene.revision != self._revision:
            forget_changes(view.scene, self.rules, self.graph, old.tables[0], old.rows)
        self._solids, self._revision = view.solids, view.scene.revision


def _toll_table(tolls: list[Toll]) -> Table[Toll]:
    return Table(Toll, np.array(tolls, dtype_of(Toll)))


def _rules_for(profile: Profile, max_drop: float, max_gap: float) -> Rules:
    tuning = tuning_of(profile)
    box = body_box(profile, 0)
    width = 2 * (box.high.x + _SIDE_CLEARANCE)
    # Columns are at most twice as wide as the body, so that no wall fits between the lines along which they are probed.
    fineness = min(max(math.ceil(-math.log2(2 * width)), 0), _FINEST_GRID)
    spacing = 0.5**fineness
    jump_height, speed = 0.0, tuning.jump_speed
    while speed > 1e-3 and jump_height < _HIGHEST_JUMP:
        jump_height += speed
        speed = (speed - tuning.gravity) * tuning.vertical_drag
    return Rules().assign(
        body=upright_box(width / 2, box.high.y),
        mask=profile.mask,
        spacing=spacing,
        # A body that covers an even number of blocks has the most room when it is centred on their corner.
        phase=0.5 if math.ceil(width) % 2 == 0 else 0.0,
        side_bits=CHUNK_BITS + fineness,
        jump_height=jump_height,
        max_drop=max_drop,
        max_gap=max_gap,
        reach=max(math.ceil(max_gap / spacing) + 1, 2),
        height_reach=max(max_drop, max(jump_height, 1.0) + profile.step_height, SWIM_SPACING + 0.5) + 0.1,
    )
