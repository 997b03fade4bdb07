"""A hatch is a door that lies flat. A way must not both open one and stand on it."""

from __future__ import annotations

from voxelcollide.kernels.navigation.agent import BY_DOOR, Agent
from voxelcollide.kernels.navigation.doors import DoorList, has_cell, list_doors_of_link, list_hatches_under
from voxelcollide.kernels.navigation.graph import NONE, Graph
from voxelcollide.kernels.runtime import Int32, List, Table, helper, inline, local


@helper
def opens_any(agent: Agent, graph: Graph, source: int, target: int, doors: DoorList) -> bool:
    opened = local(DoorList)
    _list_opened(agent, graph, source, target, opened)
    return _share_any(opened, doors)


@helper
def list_lost_floors(agent: Agent, graph: Graph, settled: Table[Int32], found: List[int]) -> None:
    """The nodes on hatches that a backward search leads both over and through. One may be listed many times."""
    opened, under, work = local(DoorList), local(DoorList), agent.work
    for node in settled:
        if graph.visits[node].previous != NONE:
            _list_opened(agent, graph, node, graph.visits[node].previous, opened)
    if len(opened.cells) == 0:
        return
    for node in settled:
        target = graph.visits[node].previous
        if target != NONE and graph.nodes[target].place.traits & BY_DOOR:
            under.cells.truncate(0)
            list_hatches_under(agent, graph.visits[target].position, under)
            if _share_any(under, opened):
                found.append(target)
    agent.work = work


@inline
def _list_opened(agent: Agent, graph: Graph, source: int, target: int, found: DoorList) -> None:
    start, end, work = graph.nodes[source].place, graph.nodes[target].place, agent.work
    if (start.traits | end.traits) & BY_DOOR:
        list_doors_of_link(agent, start, end, found)
    agent.work = work  # it would be done again after a pause, so it must not cause one


@inline
def _share_any(few: DoorList, many: DoorList) -> bool:
    is_found = False
    for cell in few.cells:
        is_found |= has_cell(many, cell)
    return is_found
