"""A navigator's settings as kernels see them, and what they make of each block and solid of a world."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from voxelcollide.kernels.navigation.agent import AreaCost, Rules, SolidCosts
from voxelcollide.kernels.navigation.area_costs import NO_COST
from voxelcollide.kernels.navigation.liquids import SWIM_SPACING
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.kernels.scene.blocks import BlockKind
from voxelcollide.kernels.scene.nearby import upright_box
from voxelcollide.kernels.scene.records import CHUNK_BITS, Scene
from voxelcollide.world._blocks.block_type import BlockType, behaviours_of
from voxelcollide.world._building.actions import opened
from voxelcollide.world._character.profile import Profile, body_box, tuning_of
from voxelcollide.world._navigation.costs import Costs
from voxelcollide.world._storage.palette import features_of, kind_of
from voxelcollide.world._storage.storage import View
from voxelcollide.world._variants.variant import variants_of

_SIDE_CLEARANCE = 0.005
_FINEST_GRID = 2  # a column is at least 2 ** -2 blocks wide
_HIGHEST_JUMP = 64.0
_ESCAPE_FACTOR = 20  # a forbidden block costs this many times the dearest other, to one who starts in it


class Settings(NamedTuple):
    profile: Profile
    travel: int
    max_drop: float
    max_gap: float
    costs: Costs
    opens_doors: bool
    is_dry: bool  # liquids have no effect, as on a ship


class Rulebook:
    """It keeps `rules` up with a world's palette and solids."""

    def __init__(self, settings: Settings) -> None:
        self.rules = _rules_for(settings)
        self._settings = settings
        self._costs: list[AreaCost] = []  # these two by the block's number
        self._classes: list[int] = []
        self._class_numbers: dict[Hashable, int] = {}
        self._open_doors: dict[int, BlockKind] = {}
        self._solids: object = None
        self._ship_types: list[int] = []  # how many block types each ship has
        self._solid_costs: list[SolidCosts] = []  # they own what the rows of the rules point at
        self._wet: object = None  # the world's kinds, when the dry ones were made
        self._dry, self._dry_count = Table(BlockKind), 0
        self._kinds: object = None  # the world's, when the opened ones were made
        self._opened: dict[str, Any] = {}  # what differs in a scene whose doors are open

    def catch_up(self, view: View) -> None:
        added = view.palette.types[len(self._costs) :]
        for block in added:
            self._add(block, view)
        ship_types = [len(blocks.palette.types) for blocks in view.ships.values()]
        if added or view.solids.by_id is not self._solids or ship_types != self._ship_types:
            solids = [self._costs_of(view, id) for id in view.solids.row_numbers]
            solids = solids if any(each.surface != NO_COST or len(each.blocks) for each in solids) else []
            self.rules.assign(
                block_costs=_table(AreaCost, self._costs),
                block_classes=_table(int, self._classes),
                doors=Table(bool, np.isin(np.arange(len(self._costs)), list(self._open_doors)).astype(np.int64)),
                solid_costs=Table(SolidCosts, b"".join(map(bytes, solids))),
                has_costs=bool(solids or set(self._costs) - {NO_COST}),
                has_doors=bool(self._open_doors),
            )
            self._solids, self._ship_types, self._solid_costs = view.solids.by_id, ship_types, solids

    def _costs_of(self, view: View, id: int) -> SolidCosts:
        cost_of = self._settings.costs.cost_of
        types = view.ships[id].palette.types if id in view.ships else []
        blocks = [cost_of(block, is_dry=True) for block in types]
        return SolidCosts().assign(
            surface=cost_of(view.solids.by_id[id].material),
            blocks=_table(AreaCost, blocks if set(blocks) - {NO_COST} else []),
        )

    def real_scene(self, scene: Scene) -> Scene:
        """The scene as the navigator's followers feel it."""
        if not self._settings.is_dry:
            return scene
        if (kinds := vars(scene)["kinds"]) is not self._wet or self._dry_count != len(self._costs):
            self._wet, self._dry, self._dry_count = kinds, kinds.copy(), len(self._costs)
            self._dry.memory["liquid"] = self._dry.memory["bubbles"] = 0
        return scene.copy().assign(kinds=self._dry)

    def opened_scene(self, scene: Scene) -> Scene:
        """The scene with every door open that the navigator may open."""
        if not self._open_doors:
            return scene
        if (kinds := vars(scene)["kinds"]) is not self._kinds:
            self._kinds, self._opened["kinds"] = kinds, kinds.copy()
            for number, kind in self._open_doors.items():
                if number < len(kinds):
                    self._opened["kinds"][number] = kind
        return scene.copy().assign(**self._opened)

    def _add(self, block: BlockType, view: View) -> None:
        cost, door = self._settings.costs.cost_of(block, is_dry=self._settings.is_dry), None
        if self._settings.opens_doors and (variant := opened(variants_of(view.palette)(block.name))):
            door = variant.type
            self._open_doors[len(self._costs)] = kind = kind_of(door)
            kind.liquid *= not self._settings.is_dry
            self._opened |= dict.fromkeys(features_of(door, kind), True)
            if block.is_full_cube:  # the chunks' bit masks still show it
                self._opened["shuns_shortcuts"] = True
        alike = block.boxes, block.triangles, *behaviours_of(block).items(), cost, door
        self._classes.append(self._class_numbers.setdefault(alike, len(self._class_numbers)))
        self._costs.append(cost)
        self.rules.has_water |= block.liquid == "water" and not self._settings.is_dry


def _table(row: Any, values: list[Any]) -> Table[Any]:
    return Table(row, np.array(values, dtype_of(row)))


def _rules_for(settings: Settings) -> Rules:
    profile, costs = settings.profile, settings.costs
    tuning, box = tuning_of(profile), body_box(profile, 0)
    width = 2 * (box.high.x + _SIDE_CLEARANCE)
    # Columns are at most twice as wide as the body, so that no wall fits between the lines along which they are probed.
    # In space each cell has a place, and a finer grid would have too many.
    fineness = 0 if settings.travel else min(max(math.ceil(-math.log2(2 * width)), 0), _FINEST_GRID)
    spacing = 0.5**fineness
    jump_height, speed = 0.0, 0.0 if profile.charges_jump else tuning.jump_speed
    while speed > 1e-3 and jump_height < _HIGHEST_JUMP:
        jump_height += speed
        speed = (speed - tuning.gravity) * tuning.vertical_drag
    return Rules().assign(
        travel=settings.travel,
        body=upright_box(width / 2, box.high.y),
        mask=profile.mask,
        spacing=spacing,
        # A body that covers an even number of blocks has the most room when it is centred on their corner.
        phase=0.5 if math.ceil(width) % 2 == 0 else 0.0,
        side_bits=CHUNK_BITS + fineness,
        jump_height=jump_height,
        max_drop=settings.max_drop,
        max_gap=settings.max_gap,
        leap_reach=math.ceil(settings.max_gap / spacing) + 1,
        height_reach=max(settings.max_drop, max(jump_height, 1.0) + profile.step_height, SWIM_SPACING + 0.5) + 0.1,
        least_cost=costs.least,
        escape_cost=_ESCAPE_FACTOR * costs.greatest,
    )
