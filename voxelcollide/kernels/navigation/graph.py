"""The graph's memory: a tile for each chunk, the places of each column, and the links of each place.

Everything is made when it is first asked for. Tables only grow, and what an edit outdates is left behind in them. When
one is full, or a call has worked long enough, the graph is `paused`: the kernel returns, and Python reruns it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.vector import UP, ZERO, Box, Cell, Vec3
from voxelcollide.kernels.navigation.scout import Link, Rules, Scout, Spot, column_of
from voxelcollide.kernels.navigation.survey import survey
from voxelcollide.kernels.runtime import Float32, Int32, List, Record, Table, UInt16, helper, inline
from voxelcollide.kernels.scene.records import AIR, CHUNK_SIZE, Scene, find_chunk, hash_of, same_cell

NONE = -1
UNSURVEYED = UNCOPIED = -2
CHUNK_CELLS = CHUNK_SIZE * CHUNK_SIZE * CHUNK_SIZE
WORK_PER_CALL = 1_000_000  # Ctrl-C cannot stop a kernel


class Span(NamedTuple):
    """Some rows of the tables of links."""

    first: int
    size: int


UNKNOWN = Span(0, NONE)


class Tile(Record):
    key: Cell  # of its chunk
    following: int  # in its bucket
    revision: int  # of the chunk
    first_cell: (
        int  # of a copy of the chunk, which shows what an edit changed. NONE for air; UNCOPIED if it had no room
    )
    has_neighbours: bool  # there is a tile for every chunk that its places and links depend on


class Place(Record):
    spot: Spot
    column: Cell
    is_last: bool  # of its column, whose places are together


class Visit(Record):
    """A place's links, and what the present search knows of it."""

    position: Vec3  # as in its spot, to spare the search a cache miss
    exits: Span
    entries: Span
    length: float  # of the way from the search's origin
    previous: int
    link: int  # between the two
    order: int  # in which it was settled, or NONE


class Graph(Record):
    is_paused: bool
    buckets: Table[Int32]
    tile_count: int
    tiles: Table[Tile]
    columns: Table[Int32]  # for each tile: the first place of each column, NONE or UNSURVEYED
    cell_count: int
    cells: Table[UInt16]
    place_count: int
    places: Table[Place]
    visits: Table[Visit]
    costs: Table[float]  # of the way from the search's origin; infinity between searches
    settled: Table[Int32]
    link_count: int
    link_places: Table[Int32]
    link_costs: Table[Float32]
    link_maneuvers: Table[Int32]
    # The most rows that have been needed.
    wanted_tiles: int
    wanted_cells: int
    wanted_places: int
    wanted_links: int


@inline
def sensed_region(rules: Rules, box: Box) -> Box:
    """The positions from which the scout may have touched a box: as it surveyed a column, or strayed from a link."""
    half = rules.body.high.x + 2.0 * rules.spacing
    margin = Vec3(half, 1.5 + 3.0 * half, half)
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
        for index in range(CHUNK_CELLS):
            copy[index] = cells[index] if len(cells) > 0 else AIR


@inline
def _tile_of(scout: Scout, graph: Graph, key: Cell) -> int:
    """Its index, or NONE if the graph has paused."""
    tile = graph.buckets[hash_of(key) & (len(graph.buckets) - 1)]
    while tile != NONE and not same_cell(graph.tiles[tile].key, key):
        tile = graph.tiles[tile].following
    return tile if tile != NONE else _add_tile(scout, graph, key)


@helper
def _add_tile(scout: Scout, graph: Graph, key: Cell) -> int:
    index = graph.tile_count
    graph.wanted_tiles, graph.wanted_cells = index + 1, graph.cell_count + CHUNK_CELLS
    if graph.wanted_tiles > len(graph.tiles) or graph.wanted_cells > len(graph.cells):
        graph.is_paused = True
        return NONE
    bucket = hash_of(key) & (len(graph.buckets) - 1)
    tile = graph.tiles[index]
    tile.key, tile.following = key, graph.buckets[bucket]
    tile.first_cell, tile.has_neighbours = NONE, False
    copy_chunk(scout.scene, graph, tile)
    count = 1 << 2 * scout.rules.side_bits
    for column in range(index * count, (index + 1) * count):
        graph.columns[column] = UNSURVEYED
    graph.buckets[bucket] = index
    graph.tile_count += 1
    return index


@helper
def _add_neighbours(scout: Scout, graph: Graph, tile: int) -> None:
    key = graph.tiles[tile].key
    margin = sensed_region(scout.rules, Box(ZERO, ZERO)).low / -CHUNK_SIZE
    across, up = math.ceil(margin.x), math.ceil(margin.y)
    for x in range(-across, across + 1):
        for y in range(-up, up + 1):
            for z in range(-across, across + 1):
                _tile_of(scout, graph, Cell(key.x + x, key.y + y, key.z + z))
    graph.tiles[tile].has_neighbours = not graph.is_paused


@inline
def _first_place(scout: Scout, graph: Graph, tile: int, column: Cell) -> int:
    """Of a column; NONE if it has none, or the graph has paused."""
    first = graph.columns[column_index(scout.rules, tile, column)] if tile != NONE else NONE
    return first if first != UNSURVEYED else _add_places(scout, graph, tile, column)


@helper
def _add_places(scout: Scout, graph: Graph, tile: int, column: Cell) -> int:
    if not graph.tiles[tile].has_neighbours:
        _add_neighbours(scout, graph, tile)
    if should_pause(scout, graph):
        return NONE
    survey(scout, column)
    first, count = graph.place_count, len(scout.spots)
    graph.wanted_places = first + count
    if graph.wanted_places > len(graph.places):
        graph.is_paused = True
        return NONE
    for index in range(count):
        place, visit = graph.places[first + index], graph.visits[first + index]
        place.spot, place.column, place.is_last = scout.spots[index], column, index == count - 1
        visit.position = place.spot.position
        visit.exits = visit.entries = UNKNOWN
        visit.order = NONE
        graph.costs[first + index] = math.inf
    graph.place_count += count
    graph.columns[column_index(scout.rules, tile, column)] = first if count > 0 else NONE
    return first if count > 0 else NONE


@inline
def should_pause(scout: Scout, graph: Graph) -> bool:
    graph.is_paused |= scout.work > WORK_PER_CALL
    return graph.is_paused


@helper
def list_places(
    scout: Scout, graph: Graph, around: Cell, reach: int, low: float, high: float, found: List[int]
) -> None:
    """The places between two heights, within some columns of one. Their order depends on the world alone."""
    found.truncate(0)
    bottom, top = column_of(scout.rules, UP * low).y, column_of(scout.rules, UP * high).y
    bits = scout.rules.side_bits
    key, tile = around, NONE
    for y in range(bottom, top + 1):
        for x in range(around.x - reach, around.x + reach + 1):
            for z in range(around.z - reach, around.z + reach + 1):
                if tile == NONE or not same_cell(key, Cell(x >> bits, y, z >> bits)):
                    key = Cell(x >> bits, y, z >> bits)
                    tile = _tile_of(scout, graph, key)
                place = _first_place(scout, graph, tile, Cell(x, y, z))
                while place != NONE:
                    if low <= graph.places[place].spot.position.y <= high:
                        found.append(place)
                    place = NONE if graph.places[place].is_last else place + 1


@helper
def store_links(graph: Graph, links: List[Link]) -> Span:
    first = graph.link_count
    graph.wanted_links = max(graph.wanted_links, first + len(links))
    graph.is_paused |= graph.wanted_links > len(graph.link_places)
    if graph.is_paused:
        return UNKNOWN
    for link in links:
        graph.link_places[graph.link_count] = link.place
        graph.link_costs[graph.link_count] = link.cost
        graph.link_maneuvers[graph.link_count] = link.maneuver
        graph.link_count += 1
    return Span(first, len(links))
