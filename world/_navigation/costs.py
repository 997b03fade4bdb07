"""What each block and each solid costs a navigator."""

from __future__ import annotations

import math
from collections.abc import Mapping

from voxelcollide._support import checks
from voxelcollide.kernels.navigation.agent import AreaCost
from voxelcollide.kernels.navigation.area_costs import NO_COST
from voxelcollide.kernels.scene.blocks import PUSHING, SOURCE_LEVEL
from voxelcollide.world._blocks.block_type import BlockType, ways_of_acting
from voxelcollide.world._blocks.states import base_name
from voxelcollide.world._world import World

LEAST_COST, GREATEST_COST = 0.01, 1e6
# For a mob that a current would sweep away:
WADING_COST = 5.0  # the default cost of water
CURRENT_FACTOR = 8.0  # on the cost of water that pushes


class Costs:
    """A plain name stands for all states of a block. A name with properties stands for that state, and comes first."""

    def __init__(self, world: World, costs: Mapping[str, float], *, swims_weakly: bool = False) -> None:
        self._swims_weakly = swims_weakly
        self._of_blocks: dict[str, float] = {}
        self._of_states: dict[str, float] = {}
        if not isinstance(costs, Mapping):
            raise TypeError(f"costs must be a dict from block names to numbers, not {costs!r}")
        for name, cost in costs.items():
            state = world.block_type(checks.instance(name, str, "a key of costs")).name
            if cost != math.inf:
                checks.number(cost, f"costs[{name!r}]", LEAST_COST, GREATEST_COST)
            (self._of_states if "[" in name else self._of_blocks)[state] = float(cost)
        finite = {1.0, *self._of_blocks.values(), *self._of_states.values()} - {math.inf}
        self.least, self.greatest = min(finite), max(finite)
        if swims_weakly:
            self.greatest = max(self.greatest, WADING_COST) * CURRENT_FACTOR

    def cost_of(self, block: BlockType | None, *, is_dry: bool = False) -> AreaCost:
        if block is None or (is_dry and block.liquid and not block.waterlogged):
            return NO_COST
        default = self._of_blocks.get(base_name(block.name), math.inf if block.hurts else 0.0)
        factor = self._of_states.get(block.name, default)
        if self._swims_weakly and block.liquid == "water" and not (is_dry or block.waterlogged):
            factor = (factor or WADING_COST) * (CURRENT_FACTOR if _pushes(block) else 1.0)
        return AreaCost(factor, _pushes(block))


def _pushes(block: BlockType) -> bool:
    flows = block.liquid is not None and (block.liquid_height != SOURCE_LEVEL or block.falling)
    return flows or block.climbable or block.speed_factor == 0 or bool(ways_of_acting(block) & PUSHING)
