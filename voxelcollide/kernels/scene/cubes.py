"""A shortcut for the commonest surroundings: nothing but whole cubes, in at most two by two columns of cells.

There the chunks' bit masks stand in for the list of obstacles, and a test against all cubes is a few bit operations.
Each face lies where `nearby.py` would put it and is compared in the same way, so the answers are the same to the bit.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.core.tolerances import SKIN, TOUCH
from voxelcollide.kernels.core.vector import Box, Cell, Vec3, encloses, grown, is_zero, shifted, touches
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.runtime.lanes import lowest_bit
from voxelcollide.kernels.scene.blocks import ColumnBits
from voxelcollide.kernels.scene.nearby import FIRST_MARGIN, Cubes, Nearby, find_solids
from voxelcollide.kernels.scene.records import (
    CHUNK_SIZE,
    CUBE_LAYER,
    NO_SOLID,
    ChunkSlot,
    Scene,
    cell_of,
    chunk_key,
    column_in,
    corner_of,
    find_chunk,
    may_overhang,
    same_cell,
)


@inline
def cubes_cover(near: Nearby, needed: Box) -> bool:
    """Whether `near.cubes` holds all that is in a region and a margin around it."""
    return near.has_cubes and encloses(near.cubes.region, needed)


@inline
def is_among_cubes(near: Nearby, needed: Box) -> bool:
    """`cubes_cover` for a region around the body, after reading the cubes if need be. False if the body is in one."""
    return cubes_cover(near, needed) or (
        touches(shifted(needed, near.origin), near.scene.block_bounds) and _read_cubes(near, needed)
    )


@inline
def is_known_clear(near: Nearby, position: Vec3) -> bool:
    """Whether the cubes have already shown that the body, with its feet there in the world, is in nothing but air."""
    return near.has_cubes and is_zero(position - near.clear_place)


@helper
def _read_cubes(near: Nearby, needed: Box) -> bool:
    scene, query_filter = near.scene, near.filter
    region = grown(shifted(needed, near.origin), FIRST_MARGIN)
    low, high = cell_of(region.low), cell_of(region.high)
    is_small = (high.x - low.x < 2) & (high.z - low.z < 2) & (high.y - low.y < CHUNK_SIZE)
    sees_all = (query_filter.layers.world_mask & CUBE_LAYER != 0) & (query_filter.only_solid == NO_SOLID)
    if not (is_small & sees_all & (len(query_filter.poses) == 0)) or scene.shuns_shortcuts:
        return False
    cells = Box(corner_of(low), corner_of(Cell(high.x + 1, high.y + 1, high.z + 1)))
    if (scene.has_overhangs or len(scene.solid_nodes) > 0) and _is_intruded(near, cells):
        return False
    top = Cell(low.x, high.y, low.z)
    if same_cell(chunk_key(top), chunk_key(high)):
        lower, upper = find_chunk(scene.chunks, chunk_key(low)), find_chunk(scene.chunks, chunk_key(top))
        a, b = _stacked(lower, upper, low.x, low.z), _stacked(lower, upper, low.x, high.z)
        c, d = _stacked(lower, upper, high.x, low.z), _stacked(lower, upper, high.x, high.z)
    else:
        a, b = _column(scene, low.x, low.z, low.y, high.y), _column(scene, low.x, high.z, low.y, high.y)
        c, d = _column(scene, high.x, low.z, low.y, high.y), _column(scene, high.x, high.z, low.y, high.y)
    base = low.y & -CHUNK_SIZE
    layers = _below(high.y + 1 - base) - _below(low.y - base)
    if (a.others | b.others | c.others | d.others) & layers:
        return False
    near.cubes = Cubes(
        region=grown(shifted(cells, -near.origin), -FIRST_MARGIN),
        first=Cell(low.x, base, low.z),
        seam_x=(low.x + 1) - near.origin.x,
        seam_z=(low.z + 1) - near.origin.z,
        north_west=a.cubes & layers,
        south_west=b.cubes & layers,
        north_east=c.cubes & layers,
        south_east=d.cubes & layers,
    )
    near.has_cubes, near.clear_place = _is_clear(near, near.body), near.origin
    return near.has_cubes


@helper
def _is_intruded(near: Nearby, cells: Box) -> bool:
    """Whether a solid, or a block that overhangs its own cell, could reach into these cells."""
    scene = near.scene
    if scene.has_overhangs and may_overhang(scene, grown(cells, 0.5)):
        return True
    find_solids(near, scene, cells)
    return len(near.solid_slots) > 0


@helper
def _column(scene: Scene, x: int, z: int, low_y: int, high_y: int) -> ColumnBits:
    lower = find_chunk(scene.chunks, chunk_key(Cell(x, low_y, z)))
    return _stacked(lower, find_chunk(scene.chunks, chunk_key(Cell(x, high_y, z))), x, z)


@inline
def _stacked(lower: ChunkSlot, upper: ChunkSlot, x: int, z: int) -> ColumnBits:
    below, above = column_in(lower, x, z), column_in(upper, x, z)
    return ColumnBits(below.cubes | above.cubes << CHUNK_SIZE, below.others | above.others << CHUNK_SIZE)


@inline
def _below(layer: int) -> int:
    """The bits of all lower layers. No layer is beyond 32; the mask tells the compiler so."""
    return (1 << (layer & 63)) - 1


@inline
def top_bit_below(layer: int) -> int:
    """The bit of the layer under this one; none for layer 0."""
    return (_below(layer) + 1) >> 1


@inline
def floor_of(near: Nearby, layer: int) -> float:
    """The height of a layer's underside. Layers are counted from `cubes.first`."""
    return (near.cubes.first.y + layer) - near.origin.y


@inline
def nearest_layer(near: Nearby, height: float) -> int:
    """The layer whose underside is nearest."""
    return math.floor(height + (near.origin.y + 0.5)) - near.cubes.first.y


@inline
def first_layer(near: Nearby, bottom: float, depth: float) -> int:
    """The lowest layer that a box with this bottom is in by more than `depth`."""
    layer = nearest_layer(near, bottom)
    return layer - (bottom - floor_of(near, layer) < -depth)


@inline
def _end_layer(near: Nearby, top: float, depth: float) -> int:
    """The layer above the highest that a box with this top is in by more than `depth`."""
    layer = nearest_layer(near, top)
    return layer + (floor_of(near, layer) - top < -depth)


@inline
def layers_of(near: Nearby, box: Box, depth: float) -> int:
    """The bits of the layers that a box is in by more than `depth`."""
    return _below(_end_layer(near, box.high.y, depth)) & ~_below(first_layer(near, box.low.y, depth))


@inline
def _either(first: int, second: int, seam: float, low: float, high: float, depth: float) -> int:
    """The cubes of those of two neighbouring columns that an interval is in by more than `depth`."""
    return first * (low - seam < -depth) | second * (seam - high < -depth)


@inline
def _west_and_east(cubes: Cubes, box: Box, depth: float) -> tuple[int, int]:
    west = _either(cubes.north_west, cubes.south_west, cubes.seam_z, box.low.z, box.high.z, depth)
    return west, _either(cubes.north_east, cubes.south_east, cubes.seam_z, box.low.z, box.high.z, depth)


@inline
def cubes_in_line(cubes: Cubes, box: Box, depth: float) -> int:
    """The bits of the layers that have a cube over, in or under a box."""
    west, east = _west_and_east(cubes, box, depth)
    return _either(west, east, cubes.seam_x, box.low.x, box.high.x, depth)


@inline
def _is_clear(near: Nearby, box: Box) -> bool:
    """Whether the box overlaps none by as much as `overlap_at` would notice."""
    return cubes_in_line(near.cubes, box, TOUCH / 2) & layers_of(near, box, TOUCH / 2) == 0


@inline
def room_below(near: Nearby, box: Box) -> float:
    below = cubes_in_line(near.cubes, box, TOUCH) & _below(first_layer(near, box.low.y, TOUCH))
    return box.low.y - floor_of(near, below.bit_length()) if below else math.inf


@inline
def room_above(near: Nearby, box: Box) -> float:
    above = cubes_in_line(near.cubes, box, TOUCH) & ~_below(_end_layer(near, box.high.y, TOUCH))
    return floor_of(near, lowest_bit(above)) - box.high.y if above else math.inf


@inline
def room_along_x(cubes: Cubes, box: Box, layers: int, forward: bool) -> float:
    west, east = _west_and_east(cubes, box, TOUCH)
    return _room_to_seam(west & layers, east & layers, cubes.seam_x, box.low.x, box.high.x, forward)


@inline
def room_along_z(cubes: Cubes, box: Box, layers: int, forward: bool) -> float:
    north = _either(cubes.north_west, cubes.north_east, cubes.seam_x, box.low.x, box.high.x, TOUCH)
    south = _either(cubes.south_west, cubes.south_east, cubes.seam_x, box.low.x, box.high.x, TOUCH)
    return _room_to_seam(north & layers, south & layers, cubes.seam_z, box.low.z, box.high.z, forward)


@inline
def _room_to_seam(first: int, second: int, seam: float, low: float, high: float, forward: bool) -> float:
    ahead = seam - high if forward else low - seam
    return ahead if ((second if forward else first) != 0) & (ahead >= -TOUCH) else math.inf


@inline
def cube_underfoot(near: Nearby, probe: Box, feet: Vec3) -> tuple[bool, Cell]:
    """Whether the masks can tell which cube in a thin probe under the feet has the nearest centre, and its cell."""
    cubes = near.cubes
    layers = layers_of(near, probe, 0.0) & cubes_in_line(cubes, probe, TOUCH)
    east, south = feet.x - cubes.seam_x, feet.z - cubes.seam_z
    is_tie = min(abs(east), abs(south), abs(abs(east) - abs(south))) < SKIN
    if is_tie or layers == 0 or layers & (layers - 1):
        return False, cubes.first
    # The farther the feet are past the seams towards a column, the nearer is its centre.
    best, found = -math.inf, 0
    for index in range(4):
        is_east, is_south = index >= 2, index & 1 != 0
        column = _pick(cubes, is_east, is_south)
        is_under = (cubes.seam_x - probe.high.x if is_east else probe.low.x - cubes.seam_x) < -TOUCH
        is_under &= (cubes.seam_z - probe.high.z if is_south else probe.low.z - cubes.seam_z) < -TOUCH
        nearness = east * is_east + south * is_south if is_under & (column & layers != 0) else -math.inf
        best, found = max(best, nearness), index if nearness > best else found
    return True, Cell(cubes.first.x + found // 2, cubes.first.y + layers.bit_length() - 1, cubes.first.z + found % 2)


@inline
def _pick(cubes: Cubes, is_east: bool, is_south: bool) -> int:
    if is_east:
        return cubes.south_east if is_south else cubes.north_east
    return cubes.south_west if is_south else cubes.north_west
