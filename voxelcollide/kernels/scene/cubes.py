"""A shortcut for the commonest surroundings: nothing but whole cubes, in at most two by two columns of cells.

There the chunks' bit masks stand in for the list of obstacles, and a test against all cubes is a few bit operations.
Each face lies where `nearby.py` would put it and is compared in the same way, so the answers are the same to the bit.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import SKIN, TOUCH, WALL_REACH
from voxelcollide.kernels.core.vector import Box, Cell, Vec3, encloses, grown, is_zero, shifted
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.runtime.lanes import lowest_bit
from voxelcollide.kernels.scene.nearby import FIRST_MARGIN, Cubes, Nearby, touches_solid
from voxelcollide.kernels.scene.records import (
    ALL_OF_COLUMN,
    CHUNK_SIZE,
    CUBE_LAYER,
    NO_SOLID,
    ChunkSlot,
    Scene,
    bits_below,
    cell_of,
    chunk_key,
    column_index,
    corner_of,
    find_chunk,
    is_overhung_otherwise,
)

# The four columns share one word, so that one operation tests them all. Its sign bit stays clear.
COLUMN_BITS = 16
MOST_LAYERS = 14
COLUMN = (1 << MOST_LAYERS + 1) - 1
EACH_COLUMN = sum(1 << COLUMN_BITS * index for index in range(4))
NORTH, WEST = COLUMN | COLUMN << COLUMN_BITS, COLUMN | COLUMN << 2 * COLUMN_BITS
SOUTH, EAST = NORTH << 2 * COLUMN_BITS, WEST << COLUMN_BITS

# Adding this and taking it away rounds to a whole number, sooner than a way through an integer does.
ROUNDER = 1.5 * 2.0**52

NO_CUBE, ONE_CUBE, IN_DOUBT = range(3)


class _Heights(NamedTuple):
    """Some layers, which may lie in two chunks."""

    skipped: int  # how many of the lower chunk's are under them
    lower: int  # their bits in each mask of the lower chunk, once those are dropped
    upper: int  # and in each of the upper


@inline
def cubes_cover(near: Nearby, needed: Box) -> bool:
    """Whether `near.cubes` holds all that is in a region and a margin around it."""
    return near.has_cubes and encloses(near.cubes.region, needed)


@inline
def is_known_clear(near: Nearby, position: Vec3) -> bool:
    """Whether the cubes have already shown that the body, with its feet there in the world, is in nothing but air."""
    return near.has_cubes and is_zero(position - near.clear_place)


@inline
def read_cubes(near: Nearby, needed: Box, snap_down: float) -> bool:
    """Try to make the cubes cover a region around the body. False too if the body is in one.

    A solid is in the way from as far as a character could cling to it, or a slope draw the body by `snap_down`.
    """
    scene, query_filter = near.scene, near.filter
    region = grown(shifted(needed, near.origin), FIRST_MARGIN)
    low, high = cell_of(region.low), cell_of(region.high)
    first = Cell(low.x, low.y - scene.has_overhangs, low.z)  # a fence one layer down would reach up into the region
    is_small = (high.x - low.x < 2) & (high.z - low.z < 2) & (high.y - first.y < MOST_LAYERS)
    sees_all = (query_filter.layers.world_mask & CUBE_LAYER != 0) & (query_filter.only_solid == NO_SOLID)
    if not (is_small & sees_all & (len(query_filter.poses) == 0)) or scene.shuns_shortcuts | near.shuns_cubes:
        return False
    cells = Box(corner_of(low), corner_of(Cell(high.x + 1, high.y + 1, high.z + 1)))
    clearance = Vec3(WALL_REACH, max(snap_down, WALL_REACH), WALL_REACH)
    if len(scene.solid_nodes) > 0 and touches_solid(near, Box(cells.low - clearance, cells.high + clearance)):
        return False
    if scene.has_other_overhangs and is_overhung_otherwise(scene, low, high):
        return False
    heights = _heights_of(first.y, high.y)
    if ((low.x ^ high.x) | (low.z ^ high.z)) & -CHUNK_SIZE == 0:
        lower = find_chunk(scene.chunks, chunk_key(first))
        upper = find_chunk(scene.chunks, chunk_key(Cell(low.x, high.y, low.z)))
        west = _stacked(_pair(lower, lower, low.x, low.z, high.z), _pair(upper, upper, low.x, low.z, high.z), heights)
        east = _stacked(_pair(lower, lower, high.x, low.z, high.z), _pair(upper, upper, high.x, low.z, high.z), heights)
    else:
        west, east = _across_chunks(scene, low.x, first, high), _across_chunks(scene, high.x, first, high)
    others = (west | east) >> COLUMN_BITS & WEST
    if others != 0:
        overhangs = (west & west >> COLUMN_BITS | east & east >> COLUMN_BITS) & WEST
        if overhangs or others & ~(EACH_COLUMN * scene.has_overhangs):
            return False
    near.cubes = Cubes(
        region=grown(shifted(cells, -near.origin), -FIRST_MARGIN),
        first=first,
        seam_x=(low.x + 1) - near.origin.x,
        seam_z=(low.z + 1) - near.origin.z,
        bits=west & WEST | (east & WEST) << COLUMN_BITS,
    )
    near.has_cubes, near.clear_place = near.cubes.bits == 0 or _is_clear(near, near.body), near.origin
    return near.has_cubes


@inline
def _heights_of(low: int, high: int) -> _Heights:
    skipped, layers = low & (CHUNK_SIZE - 1), bits_below(high + 1 - low) & COLUMN
    return _Heights(
        skipped, (layers & ALL_OF_COLUMN >> skipped) * EACH_COLUMN, (layers >> CHUNK_SIZE - skipped) * EACH_COLUMN
    )


@inline
def _pair(north: ChunkSlot, south: ChunkSlot, x: int, north_z: int, south_z: int) -> int:
    """Two packed columns in one word. Its four masks are as wide as the columns of `Cubes.bits`."""
    return north.columns[column_index(x, north_z)] & 0xFFFFFFFF | south.columns[column_index(x, south_z)] << 32


@inline
def _stacked(lower: int, upper: int, heights: _Heights) -> int:
    """The wanted layers of a `_pair` and of that in the chunk above."""
    return lower >> heights.skipped & heights.lower | (upper & heights.upper) << CHUNK_SIZE - heights.skipped


@helper
def _across_chunks(scene: Scene, x: int, first: Cell, last: Cell) -> int:
    lower, upper = _pair_at(scene, x, first.y, first.z, last.z), _pair_at(scene, x, last.y, first.z, last.z)
    return _stacked(lower, upper, _heights_of(first.y, last.y))


@inline
def _pair_at(scene: Scene, x: int, y: int, north_z: int, south_z: int) -> int:
    north = find_chunk(scene.chunks, chunk_key(Cell(x, y, north_z)))
    return _pair(north, find_chunk(scene.chunks, chunk_key(Cell(x, y, south_z))), x, north_z, south_z)


@inline
def top_bit_below(layer: int) -> int:
    """The bit of the layer under this one; none for layer 0."""
    return (bits_below(layer) + 1) >> 1


@inline
def floor_of(near: Nearby, layer: int) -> float:
    """The height of a layer's underside. Layers are counted from `cubes.first`."""
    return (near.cubes.first.y + layer) - near.origin.y


@inline
def nearest_level(near: Nearby, height: float) -> tuple[int, float]:
    """The layer whose underside is nearest, and `floor_of` it."""
    level = (height + near.origin.y + ROUNDER) - ROUNDER
    return int(level) - near.cubes.first.y, level - near.origin.y


@inline
def first_layer(near: Nearby, bottom: float, depth: float) -> int:
    """The lowest layer that a box with this bottom is in by more than `depth`."""
    layer, level = nearest_level(near, bottom)
    return layer - (bottom - level < -depth)


@inline
def _end_layer(near: Nearby, top: float, depth: float) -> int:
    """The layer above the highest that a box with this top is in by more than `depth`."""
    layer, level = nearest_level(near, top)
    return layer + (level - top < -depth)


@inline
def layers_of(near: Nearby, box: Box, depth: float) -> int:
    """The bits of the layers that a box is in by more than `depth`."""
    return bits_below(_end_layer(near, box.high.y, depth)) & ~bits_below(first_layer(near, box.low.y, depth))


@inline
def _rows_of(cubes: Cubes, box: Box, depth: float) -> int:
    """NORTH, SOUTH or both: where a box is by more than `depth`."""
    return NORTH * (box.low.z - cubes.seam_z < -depth) | SOUTH * (cubes.seam_z - box.high.z < -depth)


@inline
def _files_of(cubes: Cubes, box: Box, depth: float) -> int:
    """Likewise WEST, EAST or both."""
    return WEST * (box.low.x - cubes.seam_x < -depth) | EAST * (cubes.seam_x - box.high.x < -depth)


@inline
def _in_line(cubes: Cubes, box: Box, depth: float) -> int:
    """The cubes over, in or under a box."""
    return cubes.bits & _rows_of(cubes, box, depth) & _files_of(cubes, box, depth)


@inline
def layers_in_line(cubes: Cubes, box: Box, depth: float) -> int:
    """The bits of the layers that have a cube over, in or under a box."""
    found = _in_line(cubes, box, depth)
    found |= found >> 2 * COLUMN_BITS
    return (found | found >> COLUMN_BITS) & COLUMN


@inline
def cubes_in(cubes: Cubes, layers: int) -> int:
    return cubes.bits & (layers & COLUMN) * EACH_COLUMN


@inline
def _is_clear(near: Nearby, box: Box) -> bool:
    """Whether the box overlaps none by as much as `overlap_at` would notice."""
    return _in_line(near.cubes, box, TOUCH / 2) & cubes_in(near.cubes, layers_of(near, box, TOUCH / 2)) == 0


@inline
def room_along_y(near: Nearby, box: Box, forward: bool) -> float:
    """With no cube in the way it is the room to the end of the columns, which is more than a move in them needs."""
    layers = layers_in_line(near.cubes, box, TOUCH)
    if forward:
        above = layers & ~bits_below(_end_layer(near, box.high.y, TOUCH))
        return floor_of(near, lowest_bit(above | 1 << MOST_LAYERS)) - box.high.y
    below = layers & bits_below(first_layer(near, box.low.y, TOUCH))
    return box.low.y - floor_of(near, (2 * below + 1).bit_length() - 1)


@inline
def room_along_x(cubes: Cubes, box: Box, beside: int, forward: bool) -> float:
    """`beside` are the cubes in the box's layers."""
    ahead = cubes.seam_x - box.high.x if forward else box.low.x - cubes.seam_x
    return _room_to(beside & _rows_of(cubes, box, TOUCH) & (EAST if forward else WEST), ahead)


@inline
def room_along_z(cubes: Cubes, box: Box, beside: int, forward: bool) -> float:
    ahead = cubes.seam_z - box.high.z if forward else box.low.z - cubes.seam_z
    return _room_to(beside & _files_of(cubes, box, TOUCH) & (SOUTH if forward else NORTH), ahead)


@inline
def _room_to(wall: int, ahead: float) -> float:
    return ahead if (wall != 0) & (ahead >= -TOUCH) else math.inf


@inline
def cube_underfoot(near: Nearby, probe: Box, feet: Vec3) -> tuple[int, Cell]:
    """Of the cubes in a thin probe under the feet, the one with the nearest centre: ONE_CUBE and its cell, if any."""
    cubes = near.cubes
    under = _in_line(cubes, probe, TOUCH) & cubes_in(cubes, layers_of(near, probe, 0.0))
    if under == 0:
        return NO_CUBE, cubes.first
    layer = lowest_bit(under) % COLUMN_BITS
    east, south = feet.x - cubes.seam_x, feet.z - cubes.seam_z
    is_tie = (min(abs(east), abs(south), abs(abs(east) - abs(south))) < SKIN) & (under & (under - 1) != 0)
    if is_tie or under & ~(EACH_COLUMN << layer):
        return IN_DOUBT, cubes.first
    # The column of the feet is nearest, then that across the nearer seam, then that across the other.
    own, across = 2 * (south > 0.0) + (east > 0.0), 1 + (abs(south) < abs(east))
    found = own ^ 3
    for column in (own ^ across ^ 3, own ^ across, own):
        found = column if under >> (column * COLUMN_BITS & 63) & COLUMN else found
    return ONE_CUBE, Cell(cubes.first.x + (found & 1), cubes.first.y + layer, cubes.first.z + (found >> 1))
