"""The graph's memory: a tile for each chunk, the nodes of each column, and the links of each node.

Everything is made when it is first asked for. Tables only grow, and what an edit outdates is left behind in them. When
one is full, or a call has worked long enough, the graph pauses: the kernel returns, and Python reruns it.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.core.vector import UP, ZERO, Box, Cell, Vec3
from voxelcollide.kernels.navigation.agent import HOVERING, SMOOTH, Agent, Link, Place, Rules, is_regular, layer_of
from voxelcollide.kernels.navigation.guide import ON_LAND
from voxelcollide.kernels.navigation.survey import survey
from voxelcollide.kernels.navigation.volumes import BRICK
from voxelcollide.kernels.runtime import Float32, Int32, List, Record, Table, UInt16, helper, inline
from voxelcollide.kernels.scene.land import is_loaded
from voxelcollide.kernels.scene.records import AIR, CHUNK_SIZE, Scene, find_chunk, hash_of, same_cell

NONE = -1
UNSURVEYED = UNCOPIED = -2
CHUNK_CELLS = CHUNK_SIZE * CHUNK_SIZE * CHUNK_SIZE
WORK_PER_CALL = 4_000_000  # Ctrl-C cannot stop a kernel
ITSELF = 4  # the direction from a column to itself


class Tile(Record):
    key: Cell  # of its chunk
    following: int  # in its bucket
    revision: int  # of the chunk
    is_loaded: bool
    # A copy of the chunk shows what an edit changed. Air has none, and UNCOPIED means that there was no room for one.
    first_cell: int
    has_neighbours: bool  # there is a tile for every chunk that its places and links depend on


class GraphNode(Record):
    place: Place
    x: Int32  # of its column
    z: Int32
    layer: Int32
    is_last: Int32  # of its column, whose nodes are consecutive


class Visit(Record):
    """A node's links, and what the present search knows of it. It fills one cache line."""

    position: Vec3  # as in its place
    length: float  # of the way from the search's origin
    first_exit: Int32  # rows of the tables of links
    exit_count: Int32  # NONE until they are listed
    first_entry: Int32
    entry_count: Int32
    previous: Int32
    link: Int32  # between `previous` and this node
    order: Int32  # in which it was settled, or NONE
    setting: UInt16  # as a waypoint's. It is known once either list of links is
    weight: UInt16  # what it counts towards the limit of a search


class Verdict(Record):
    """How a link fared in the rehearsal of a field: see field_rehearsal.py."""

    company: int
    has_passed: Int32
    earlier: Int32  # of the same link, or NONE


class Graph(Record):
    is_paused: bool
    buckets: Table[Int32]
    tile_count: int
    tiles: Table[Tile]
    columns: Table[Int32]  # for each tile: the first node of each column, NONE or UNSURVEYED
    cell_count: int
    cells: Table[UInt16]
    node_count: int
    nodes: Table[GraphNode]
    visits: Table[Visit]
    costs: Table[float]  # of the way from the search's origin; infinity between searches
    settled: Table[Int32]
    link_count: int
    link_nodes: Table[Int32]
    link_costs: Table[Float32]  # no more than the true cost, until the link is proved
    link_maneuvers: Table[Int32]  # or how far the proof has got: see proofs.py
    link_verdicts: Table[Int32]  # its latest, or NONE
    verdict_count: int
    verdicts: Table[Verdict]
    # The most rows that have been needed.
    wanted_tiles: int
    wanted_cells: int
    wanted_nodes: int
    wanted_links: int
    wanted_verdicts: int


@inline
def sensed_region(rules: Rules, box: Box) -> Box:
    """The positions from which the agent may have touched a box: as it surveyed a column, or strayed from a link."""
    half = rules.body.high.x + (2.0 if rules.travel == ON_LAND else BRICK + 1.0) * rules.spacing
    margin = Vec3(half, 1.5 + 3.0 * half if rules.travel == ON_LAND else BRICK + 2.0, half)
    return Box(box.low - margin - UP * (rules.body.high.y + rules.jump_height), box.high + margin)


@inline
def column_index(rules: Rules, tile: int, column: Cell) -> int:
    mask = (1 << rules.side_bits) - 1
    return (tile << rules.side_bits | column.x & mask) << rules.side_bits | column.z & mask


@helper
def copy_chunk(scene: Scene, graph: Graph, tile: Tile) -> None:
    """Note the tile's chunk as it is now. Without room for a copy, any edit counts as changing all of it."""
    chunk = find_chunk(scene.chunks, tile.key)
    tile.revision = chunk.revision
    if tile.first_cell < 0 and len(chunk.cells) > 0:
        has_room = graph.cell_count + CHUNK_CELLS <= len(graph.cells)
        tile.first_cell = graph.cell_count if has_room else UNCOPIED
        graph.cell_count += CHUNK_CELLS * has_room
    if tile.first_cell >= 0:
        copy = graph.cells.part(tile.first_cell, CHUNK_CELLS)
        cells = chunk.cells
        for index in range(CHUNK_CELLS if len(cells) > 0 else 0):
            copy[index] = cells[index]
        for index in range(0 if len(cells) > 0 else CHUNK_CELLS):
            copy[index] = AIR


@inline
def tile_of(agent: Agent, graph: Graph, key: Cell) -> int:
    """Its index, or NONE if the graph has paused."""
    tile = graph.buckets[hash_of(key) & (len(graph.buckets) - 1)]
    while tile != NONE and not same_cell(graph.tiles[tile].key, key):
        tile = graph.tiles[tile].following
    return tile if tile != NONE else _add_tile(agent, graph, key)


@helper
def _add_tile(agent: Agent, graph: Graph, key: Cell) -> int:
    index = graph.tile_count
    graph.wanted_tiles, graph.wanted_cells = index + 1, graph.cell_count + CHUNK_CELLS
    if graph.wanted_tiles > len(graph.tiles) or graph.wanted_cells > len(graph.cells):
        graph.is_paused = True
        return NONE
    bucket = hash_of(key) & (len(graph.buckets) - 1)
    tile = graph.tiles[index]
    tile.key, tile.following = key, graph.buckets[bucket]
    tile.first_cell, tile.has_neighbours, tile.is_loaded = NONE, False, is_loaded(agent.scene, key)
    copy_chunk(agent.scene, graph, tile)
    count = 1 << 2 * agent.rules.side_bits
    for column in range(index * count, (index + 1) * count):
        graph.columns[column] = UNSURVEYED
    graph.buckets[bucket] = index
    graph.tile_count += 1
    return index


@helper
def _add_neighbours(agent: Agent, graph: Graph, tile: int) -> None:
    key = graph.tiles[tile].key
    margin = sensed_region(agent.rules, Box(ZERO, ZERO)).low / -CHUNK_SIZE
    across, up = math.ceil(margin.x), math.ceil(margin.y)
    for x in range(-across, across + 1):
        for y in range(-up, up + 1):
            for z in range(-across, across + 1):
                tile_of(agent, graph, Cell(key.x + x, key.y + y, key.z + z))
    graph.tiles[tile].has_neighbours = not graph.is_paused


@inline
def _first_node(agent: Agent, graph: Graph, tile: int, column: Cell) -> int:
    first = graph.columns[column_index(agent.rules, tile, column)] if tile != NONE else NONE
    return first if first != UNSURVEYED else _add_nodes(agent, graph, tile, column)


@inline
def first_node(agent: Agent, graph: Graph, column: Cell) -> int:
    """The first node of a column; NONE if it has none, or the graph has paused."""
    bits = agent.rules.side_bits
    return _first_node(agent, graph, tile_of(agent, graph, Cell(column.x >> bits, column.y, column.z >> bits)), column)


@inline
def next_node(graph: Graph, node: int) -> int:
    """In the same column, or NONE."""
    return NONE if graph.nodes[node].is_last else node + 1


@inline
def direction_of(x: int, z: int) -> int:
    """A number from 0 to 8 for a step of at most one column along each axis."""
    return ITSELF + 3 * x + z


@inline
def column_of_node(node: GraphNode) -> Cell:
    return Cell(node.x, node.layer, node.z)


@helper
def _add_nodes(agent: Agent, graph: Graph, tile: int, column: Cell) -> int:
    if not graph.tiles[tile].has_neighbours:
        _add_neighbours(agent, graph, tile)
    if should_pause(agent, graph):
        return NONE
    survey(agent, column)
    first, count = graph.node_count, len(agent.places)
    graph.wanted_nodes = first + count
    if graph.wanted_nodes > len(graph.nodes):
        graph.is_paused = True
        return NONE
    for index in range(count):
        node, visit, place = graph.nodes[first + index], graph.visits[first + index], agent.places[index]
        node.place, node.is_last = place, index == count - 1
        node.x, node.layer, node.z = column
        visit.position, visit.weight = place.position, _weight_of(place) * (1 + int(agent.rules.height_reach) // 32)
        visit.exit_count = visit.entry_count = visit.order = NONE
        visit.first_exit = visit.first_entry = visit.setting = 0
        graph.costs[first + index] = math.inf
    graph.node_count += count
    graph.columns[column_index(agent.rules, tile, column)] = first if count > 0 else NONE
    return first if count > 0 else NONE


@inline
def _weight_of(place: Place) -> int:
    """About how long it takes to make a node there, with its links."""
    if place.kind == HOVERING:
        return 4
    if is_regular(place):
        return 1 if place.traits & SMOOTH else 2
    return 4 if place.traits & SMOOTH else 16


@inline
def should_pause(agent: Agent, graph: Graph) -> bool:
    graph.is_paused |= agent.work > WORK_PER_CALL
    return graph.is_paused


@helper
def list_nodes(agent: Agent, graph: Graph, around: Cell, reach: int, low: float, high: float, found: List[int]) -> None:
    """The nodes between two heights, within some columns of one. Their order depends on the world alone."""
    found.truncate(0)
    bits = agent.rules.side_bits
    key, tile = around, NONE
    for y in range(layer_of(low), layer_of(high) + 1):
        for x in range(around.x - reach, around.x + reach + 1):
            for z in range(around.z - reach, around.z + reach + 1):
                if tile == NONE or not same_cell(key, Cell(x >> bits, y, z >> bits)):
                    key = Cell(x >> bits, y, z >> bits)
                    tile = tile_of(agent, graph, key)
                node = _first_node(agent, graph, tile, Cell(x, y, z))
                while node != NONE:
                    if low <= graph.nodes[node].place.position.y <= high:
                        found.append(node)
                    node = next_node(graph, node)


@helper
def store_links(graph: Graph, links: List[Link]) -> tuple[int, int]:
    """Returns their first row and their number. That number is NONE if the graph has paused."""
    first = graph.link_count
    graph.wanted_links = max(graph.wanted_links, first + len(links))
    graph.is_paused |= graph.wanted_links > len(graph.link_nodes)
    if graph.is_paused:
        return 0, NONE
    for index in range(len(links)):
        graph.link_nodes[first + index], graph.link_costs[first + index] = links[index].node, links[index].cost
        graph.link_maneuvers[first + index], graph.link_verdicts[first + index] = links[index].maneuver, NONE
    graph.link_count += len(links)
    return first, len(links)
