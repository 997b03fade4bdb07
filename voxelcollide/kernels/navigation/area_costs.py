"""What the blocks and solids around a body cost a way."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.tolerances import PROGRESS, SUPPORT_PROBE
from voxelcollide.kernels.core.vector import ZERO, Box, Cell, Vec3, grown, shifted, with_y
from voxelcollide.kernels.navigation.agent import (
    BY_HAZARD,
    FORBIDDEN,
    HOVERING,
    ON_CUBES,
    PUSHED,
    SMOOTH,
    UNDERFOOT,
    WET,
    Agent,
    AreaCost,
    Place,
    liquid_at,
)
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.blocks import WATER, has_shape
from voxelcollide.kernels.scene.filters import with_passable
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.records import (
    AIR,
    CHUNK_SIZE,
    NO_SOLID,
    cell_of,
    chunk_key,
    find_chunk,
    find_pose,
    index_in_chunk,
    kind_met,
)
from voxelcollide.kernels.scene.separating_axes import widest_gap

NO_COST = AreaCost(0.0, False)
HAZARD_MARGIN = 0.3
# A body that flies or swims cannot hold its place more exactly, so it keeps this far from what is forbidden.
HOVERING_MARGIN = 0.19


@inline
def cost_at(agent: Agent, position: Vec3, margin: float) -> AreaCost:
    """The highest cost of what the body is in or on, with a margin at its sides; 1 if none is set."""
    return cost_of_box(agent, position, widened(agent.rules.body, margin))


@inline
def cost_of_box(agent: Agent, position: Vec3, body: Box) -> AreaCost:
    cost = _cost_around(agent, position, body, UNDERFOOT) if agent.rules.has_costs else NO_COST
    return AreaCost(cost.factor if cost.factor > 0.0 else 1.0, cost.pushes)


@inline
def is_forbidden(agent: Agent, position: Vec3, margin: float) -> bool:
    return cost_at(agent, position, margin).factor == math.inf


@inline
def touches_forbidden(agent: Agent, position: Vec3) -> bool:
    """`is_forbidden` for the character's own body, which is a little narrower than the agent's."""
    body = widened(agent.rules.body, agent.tuning.half_width - agent.rules.body.high.x - PROGRESS)
    return agent.rules.has_costs and _cost_around(agent, position, body, SUPPORT_PROBE).factor == math.inf


@inline
def priced(agent: Agent, place: Place) -> Place:
    """The place, with the cost and traits of the blocks that it is in. It is not SMOOTH where those differ nearby."""
    rules, position = agent.rules, place.position
    traits = place.traits | WET * (rules.has_water and liquid_at(agent, position) == WATER)
    around = cost_at(agent, position, max(rules.spacing / 2, HAZARD_MARGIN))
    factor = 1.0
    if around.factor != 1.0 or around.pushes or rules.least_cost < 1.0:
        factor, pushes = cost_at(agent, position, 0.0)
        traits |= PUSHED * pushes | FORBIDDEN * (factor == math.inf)
        traits |= BY_HAZARD * (around.factor == math.inf and is_forbidden(agent, position, HAZARD_MARGIN))
        if around.pushes or around.factor == math.inf or around.factor != factor:
            traits &= ~(SMOOTH | ON_CUBES)
    if place.kind == HOVERING and cost_of_box(agent, position, grown(rules.body, HOVERING_MARGIN)).factor == math.inf:
        traits, factor = traits | FORBIDDEN, math.inf
    return Place(position, place.kind, traits, min(factor, rules.escape_cost), place.gradient_x, place.gradient_z)


@inline
def widened(body: Box, margin: float) -> Box:
    side = Vec3(margin, 0.0, margin)
    return Box(body.low - side, body.high + side)


@inline
def _both(a: AreaCost, b: AreaCost) -> AreaCost:
    return AreaCost(max(a.factor, b.factor), a.pushes | b.pushes)


@helper
def _cost_around(agent: Agent, position: Vec3, body: Box, depth: float) -> AreaCost:
    """A block with a shape also counts if it is no more than `depth` under the body."""
    rules, box = agent.rules, shifted(body, position)
    low, high = cell_of(with_y(box.low, box.low.y - depth)), cell_of(with_y(box.high, box.high.y - PROGRESS))
    first, last = chunk_key(low), chunk_key(high)
    cost = NO_COST
    for x in range(first.x, last.x + 1):
        for y in range(first.y, last.y + 1):
            for z in range(first.z, last.z + 1):
                cost = _both(cost, _cost_in_chunk(agent, Cell(x, y, z), low, high, box.low.y))
    if len(rules.solid_costs) > 0:
        cost = _both(cost, _cost_of_solids(agent, position, body, depth))
    return cost


@inline
def _cost_of_solids(agent: Agent, position: Vec3, body: Box, depth: float) -> AreaCost:
    """What has no shape on a ship, such as fire, counts as its whole cell."""
    near, base, cost = agent.probe, agent.own_filter, NO_COST
    begin_query(near, position, body, with_passable(base, agent.scene.has_ships))
    ensure_gathered(near, grown(body, depth))
    for obstacle in near.obstacles:
        source = obstacle.source
        if source.solid != NO_SOLID:
            costs = agent.rules.solid_costs[find_pose(agent.scene.poses, source.solid)]
            kind = kind_met(near.scene, source)
            own = costs.blocks[source.block] if len(costs.blocks) > 0 else costs.surface
            is_shapeless = source.block != AIR and not has_shape(kind)
            if widest_gap(near, obstacle, ZERO).size < (-PROGRESS if is_shapeless else depth):
                cost = _both(cost, own)
    return cost


@inline
def _cost_in_chunk(agent: Agent, key: Cell, low: Cell, high: Cell, feet: float) -> AreaCost:
    cells, costs = find_chunk(agent.scene.chunks, key).cells, agent.rules.block_costs
    cost = costs[AIR] if len(cells) == 0 else NO_COST
    for x in range(max(low.x, key.x * CHUNK_SIZE), min(high.x + 1, (key.x + 1) * CHUNK_SIZE) if len(cells) else low.x):
        for y in range(max(low.y, key.y * CHUNK_SIZE), min(high.y + 1, (key.y + 1) * CHUNK_SIZE)):
            for z in range(max(low.z, key.z * CHUNK_SIZE), min(high.z + 1, (key.z + 1) * CHUNK_SIZE)):
                block = cells[index_in_chunk(Cell(x, y, z))]
                if costs[block].factor > 0.0 or costs[block].pushes:
                    kind = agent.scene.kinds[block]
                    is_touched = y + 1 > feet + PROGRESS or has_shape(kind)
                    if is_touched and kind.layer & agent.rules.mask != 0:
                        cost = _both(cost, costs[block])
    return cost
