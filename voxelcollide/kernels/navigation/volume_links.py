"""The links of a body that flies, or that stays in water."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.vector import Cell
from voxelcollide.kernels.navigation.agent import COARSE, Agent, Link, in_order, layer_of
from voxelcollide.kernels.navigation.graph import NONE, Graph, column_of_node, first_node, next_node
from voxelcollide.kernels.navigation.proofs import UNTRIED, estimate, may_lead
from voxelcollide.kernels.navigation.volumes import BRICK, anchor_of, voxel_of
from voxelcollide.kernels.runtime import helper, inline


@helper
def list_in_volume(agent: Agent, graph: Graph, index: int, is_forward: bool) -> None:
    """To the nodes of all voxels that touch its own, or its brick."""
    node = graph.nodes[index]
    voxel, is_coarse = voxel_of(column_of_node(node), node.place.position), node.place.traits & COARSE != 0
    agent.neighbours.truncate(0)
    for x in range(-1, 2):
        for y in range(-1, 2):
            for z in range(-1, 2):
                if is_coarse:
                    _find_beside_brick(agent, graph, voxel, Cell(x, y, z))
                else:
                    _find_owner(agent, graph, Cell(voxel.x + x, voxel.y + y, voxel.z + z))
    for other in agent.neighbours:
        start, end = in_order(node.place, graph.nodes[other].place, is_forward)
        if other != index and may_lead(agent, start, end):
            agent.links.append(Link(other, estimate(agent.rules, start, end), UNTRIED))


@helper
def _find_beside_brick(agent: Agent, graph: Graph, anchor: Cell, side: Cell) -> None:
    beyond = _node_in(
        agent, graph, Cell(anchor.x + side.x * BRICK, anchor.y + side.y * BRICK, anchor.z + side.z * BRICK)
    )
    if beyond != NONE and graph.nodes[beyond].place.traits & COARSE:
        agent.neighbours.append(beyond)
        return
    first_x, end_x = _beside(anchor.x, side.x)
    first_y, end_y = _beside(anchor.y, side.y)
    first_z, end_z = _beside(anchor.z, side.z)
    for x in range(first_x, end_x):
        for y in range(first_y, end_y):
            for z in range(first_z, end_z):
                node = _node_in(agent, graph, Cell(x, y, z))
                if node != NONE:
                    agent.neighbours.append(node)


@inline
def _beside(anchor: int, side: int) -> tuple[int, int]:
    """On one axis, the range of the voxels before a brick, along it, or after it."""
    first = anchor - BRICK // 2 + (BRICK if side > 0 else side)
    return first, first + (BRICK if side == 0 else 1)


@inline
def _find_owner(agent: Agent, graph: Graph, voxel: Cell) -> None:
    """Note the node of a voxel, or that of its brick."""
    node = _node_in(agent, graph, voxel)
    if node == NONE:
        node = _node_in(agent, graph, anchor_of(voxel))
        node = node if node != NONE and graph.nodes[node].place.traits & COARSE else NONE
    if node != NONE and graph.nodes[node].place.traits & COARSE:
        for known in agent.neighbours:
            node = NONE if known == node else node
    if node != NONE:
        agent.neighbours.append(node)


@helper
def _node_in(agent: Agent, graph: Graph, voxel: Cell) -> int:
    node = first_node(agent, graph, Cell(voxel.x, layer_of(float(voxel.y)), voxel.z))
    while node != NONE and math.floor(graph.nodes[node].place.position.y) != voxel.y:
        node = next_node(graph, node)
    return node
