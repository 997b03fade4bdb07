"""Links from a ledge into water that lies deeper under it than any other link reaches."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.vector import UP, Box, Cell, grown, swept
from voxelcollide.kernels.navigation.agent import STANDING, WET, Agent, Link, middle_of
from voxelcollide.kernels.navigation.graph import Graph, direction_of, list_nodes, tile_of
from voxelcollide.kernels.navigation.proofs import DOUBTFUL, estimate, may_lead
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.runtime.lanes import lowest_bit
from voxelcollide.kernels.scene.blocks import WATER
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.records import (
    CHUNK_BITS,
    CHUNK_SIZE,
    block_at,
    cell_of,
    column_in,
    find_chunk,
    layers_between,
    may_touch_solid,
    side_of,
)

HIGHEST_DIVE = 256
NO_HEIGHT = 1 << 40


@helper
def list_dives(agent: Agent, graph: Graph, index: int, level: int, is_forward: bool) -> None:
    """`level` has a bit for each direction in which there is no ledge."""
    node = graph.nodes[index]
    if is_forward and node.place.kind == STANDING:
        for side in range(4):
            step = side_of(side)
            if not level >> direction_of(step.x, step.z) & 1:
                _list_landings(agent, graph, index, Cell(node.x + step.x, node.layer, node.z + step.z))
    elif not is_forward and node.place.traits & WET:
        _list_ledges(agent, graph, index)


@inline
def _list_landings(agent: Agent, graph: Graph, index: int, column: Cell) -> None:
    start = graph.nodes[index].place
    cell, top = cell_of(middle_of(agent.rules, column)), math.floor(start.position.y)
    surface = _first_block(agent, graph, cell, top, top - HIGHEST_DIVE)
    if surface == NO_HEIGHT or felt_kind(agent, Cell(cell.x, surface, cell.z)).liquid != WATER:
        return
    high = min(surface + 1.0, start.position.y - agent.rules.height_reach)
    list_nodes(agent, graph, column, 0, float(surface), high, agent.neighbours)
    for other in agent.neighbours:
        _add(agent, graph, index, other, other)


@inline
def _list_ledges(agent: Agent, graph: Graph, index: int) -> None:
    rules, node = agent.rules, graph.nodes[index]
    cell = cell_of(node.place.position)
    ceiling = min(_first_block(agent, graph, cell, cell.y + 1, cell.y + HIGHEST_DIVE), cell.y + HIGHEST_DIVE)
    low = node.place.position.y + rules.height_reach
    for side in range(4 if low < ceiling else 0):
        column = Cell(node.x + side_of(side).x, node.layer, node.z + side_of(side).z)
        beside = middle_of(rules, column)
        shaft = grown(swept(Box(beside, beside), UP * (HIGHEST_DIVE + CHUNK_SIZE)), rules.body.high.x + rules.spacing)
        lowest = _first_block(agent, graph, cell_of(beside), math.floor(low) - 2, ceiling)
        if lowest != NO_HEIGHT or may_touch_solid(agent.scene, shaft):
            list_nodes(agent, graph, column, 0, low, min(float(ceiling), _top_of_world(agent)), agent.neighbours)
            for other in agent.neighbours:
                _add(agent, graph, other, index, other)


@inline
def _top_of_world(agent: Agent) -> float:
    scene = agent.scene
    top = scene.block_bounds.high.y + 1.0
    return max(top, scene.solid_nodes[0].bounds.high.y + 1.0) if len(scene.solid_nodes) > 0 else top


@inline
def _add(agent: Agent, graph: Graph, source: int, target: int, other: int) -> None:
    start, end = graph.nodes[source].place, graph.nodes[target].place
    if start.kind == STANDING and end.traits & WET and may_lead(agent, start, end):
        agent.links.append(Link(other, estimate(agent.rules, start, end), DOUBTFUL))


@helper
def _first_block(agent: Agent, graph: Graph, cell: Cell, start: int, end: int) -> int:
    """The height of the first block over or under a cell that a body would notice, or NO_HEIGHT.

    The graph gets a tile for each chunk that is looked at, and so learns of edits there. It starts afresh when the
    world grows higher or deeper.
    """
    bounds = agent.scene.block_bounds
    if bounds.low.y > bounds.high.y:
        return NO_HEIGHT
    low, high = max(min(start, end), int(bounds.low.y)), min(max(start, end), int(bounds.high.y))
    first, last = low >> CHUNK_BITS, high >> CHUNK_BITS
    for turn in range(last + 1 - first if low <= high else 0):
        key = Cell(cell.x >> CHUNK_BITS, first + turn if end > start else last - turn, cell.z >> CHUNK_BITS)
        tile_of(agent, graph, key)
        chunk = find_chunk(agent.scene.chunks, key)
        column = column_in(chunk, cell.x, cell.z)
        layers = (column.cubes | column.others) & layers_between(chunk, low, high) if len(chunk.cells) > 0 else 0
        while layers:
            layer = lowest_bit(layers) if end > start else layers.bit_length() - 1
            y = key.y * CHUNK_SIZE + layer
            if agent.scene.kinds[block_at(agent.scene, Cell(cell.x, y, cell.z))].layer & agent.rules.mask:
                return y
            layers ^= 1 << layer
    return NO_HEIGHT
