"""A shortcut for the commonest surroundings: nothing but whole cubes, in at most two by two columns of cells.

There the chunks' bit masks stand in for the list of obstacles, and a test against all cubes is a few bit operations.
Each face lies where a gather would put it and is compared in the same way, so the answers are the same to the bit.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.rounding import rounded
from voxelcollide.kernels.core.tolerances import SKIN, TOUCH, WALL_REACH
from voxelcollide.kernels.core.vector import Box, Cell, Vec3, dot, encloses, grown, is_zero, shifted
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.runtime.lanes import lowest_bit
from voxelcollide.kernels.scene.gathering import FIRST_MARGIN
from voxelcollide.kernels.scene.land import has_unloaded
from voxelcollide.kernels.scene.nearby import Cubes, Nearby
from voxelcollide.kernels.scene.nearby_solids import touches_solid
from voxelcollide.kernels.scene.occupancy import is_overhung_otherwise
from voxelcollide.kernels.scene.records import CHUNK_SIZE, CUBE_LAYER, NO_SOLID, Scene, bits_below, center_of, corner_of
from voxelcollide.kernels.scene.window import (
    COLUMN,
    COLUMN_BITS,
    EACH_COLUMN,
    EAST,
    MOST_LAYERS,
    NORTH,
    NOT_CUBES,
    SOUTH,
    WEST,
    CellWindow,
    cell_of_bit,
    is_small,
    layers_among,
    read_window,
    stack_of,
    window_of,
)

NO_CUBE, ONE_CUBE, IN_DOUBT = range(3)


class _Wall(NamedTuple):
    """The cubes beyond a seam that are in the way of a box, and how far it is from that seam."""

    bits: int
    ahead: float


@inline
def cubes_cover(near: Nearby, needed: Box) -> bool:
    """Whether `near.cubes` holds all that is in a region and a margin around it."""
    return near.has_cubes and encloses(near.cubes_region, needed)


@inline
def is_known_clear(near: Nearby, position: Vec3) -> bool:
    """Whether the cubes have already shown that the body, with its feet there in the world, is in nothing but air."""
    return near.has_cubes and is_zero(position - near.clear_place)


@inline
def read_cubes(near: Nearby, needed: Box, snap_down: float) -> bool:
    """Try to make the cubes cover a region around the body. False too if the body is in one."""
    scene, query_filter = near.scene, near.filter
    sees_all = (query_filter.layers.world_mask & CUBE_LAYER != 0) & (query_filter.only_solid == NO_SOLID)
    if not (sees_all & (len(query_filter.poses) == 0)) or scene.shuns_shortcuts | near.shuns_cubes:
        return False
    window = window_around(scene, shifted(needed, near.origin))
    if not is_small(window) or is_intruded(scene, window, snap_down):
        return False
    bits = read_window(scene, window, stack_of(scene, window))
    if bits == NOT_CUBES:
        return False
    cubes = cubes_of(window, bits, near.origin)
    near.cubes, near.cubes_region = cubes, grown(shifted(cells_of(scene, window), -near.origin), -FIRST_MARGIN)
    near.has_cubes, near.clear_place = is_clear(cubes, near.body), near.origin
    return near.has_cubes


@inline
def window_around(scene: Scene, world_region: Box) -> CellWindow:
    return window_of(scene, grown(world_region, FIRST_MARGIN))


@inline
def cells_of(scene: Scene, window: CellWindow) -> Box:
    """The space in which a window knows all blocks."""
    last = window.last
    return Box(corner_of(_first_known(scene, window)), corner_of(Cell(last.x + 1, last.y + 1, last.z + 1)))


@inline
def _first_known(scene: Scene, window: CellWindow) -> Cell:
    return Cell(window.first.x, window.first.y + scene.has_overhangs, window.first.z)


@inline
def is_intruded(scene: Scene, window: CellWindow, snap_down: float) -> bool:
    """Whether something that the masks do not show could matter there.

    A solid matters from as far as a character could cling to it, or a slope could draw a body by `snap_down`.
    """
    if has_unloaded(scene, window.first, window.last):
        return True
    if len(scene.solid_nodes) > 0:
        cells, reach = cells_of(scene, window), Vec3(WALL_REACH, max(snap_down, WALL_REACH), WALL_REACH)
        if touches_solid(scene, Box(cells.low - reach, cells.high + reach)):
            return True
    return scene.has_other_overhangs and is_overhung_otherwise(scene, _first_known(scene, window), window.last)


@inline
def cubes_of(window: CellWindow, bits: int, origin: Vec3) -> Cubes:
    return Cubes(origin, window.first, (window.first.x + 1) - origin.x, (window.first.z + 1) - origin.z, bits)


@inline
def top_bit_below(layer: int) -> int:
    """The bit of the layer under this one; none for layer 0."""
    return (bits_below(layer) + 1) >> 1


@inline
def floor_of(cubes: Cubes, layer: int) -> float:
    """The height of a layer's underside. Layers are counted from `cubes.first`."""
    return (cubes.first.y + layer) - cubes.origin.y


@inline
def nearest_level(cubes: Cubes, height: float) -> tuple[int, float]:
    """The layer whose underside is nearest, and `floor_of` it."""
    level = rounded(height + cubes.origin.y)
    return int(level) - cubes.first.y, level - cubes.origin.y


@inline
def first_layer(cubes: Cubes, bottom: float, depth: float) -> int:
    """The lowest layer that a box with this bottom is in by more than `depth`."""
    layer, level = nearest_level(cubes, bottom)
    return layer - (bottom - level < -depth)


@inline
def _end_layer(cubes: Cubes, top: float, depth: float) -> int:
    """The layer above the highest that a box with this top is in by more than `depth`."""
    layer, level = nearest_level(cubes, top)
    return layer + (level - top < -depth)


@inline
def layers_of(cubes: Cubes, box: Box, depth: float) -> int:
    """The bits of the layers that a box is in by more than `depth`."""
    return bits_below(_end_layer(cubes, box.high.y, depth)) & ~bits_below(first_layer(cubes, box.low.y, depth))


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
    return layers_among(_in_line(cubes, box, depth))


@inline
def cubes_in(cubes: Cubes, layers: int) -> int:
    return cubes.bits & (layers & COLUMN) * EACH_COLUMN


@inline
def is_clear(cubes: Cubes, box: Box) -> bool:
    """Whether the box overlaps none by as much as `overlap_at` would notice."""
    return cubes.bits == 0 or _in_line(cubes, box, TOUCH / 2) & cubes_in(cubes, layers_of(cubes, box, TOUCH / 2)) == 0


@inline
def room_along_y(cubes: Cubes, box: Box, forward: bool) -> float:
    """How far a box can rise or fall. With no cube in the way, that is to the end of the columns, which is enough."""
    layers = layers_in_line(cubes, box, TOUCH)
    if forward:
        above = layers & ~bits_below(_end_layer(cubes, box.high.y, TOUCH))
        return floor_of(cubes, lowest_bit(above | 1 << MOST_LAYERS)) - box.high.y
    below = layers & bits_below(first_layer(cubes, box.low.y, TOUCH))
    return box.low.y - floor_of(cubes, (2 * below + 1).bit_length() - 1)


@inline
def room_along_x(cubes: Cubes, box: Box, beside: int, forward: bool) -> float:
    """`beside` are the cubes in the box's layers."""
    return _room_to(_wall_along_x(cubes, box, beside, forward))


@inline
def room_along_z(cubes: Cubes, box: Box, beside: int, forward: bool) -> float:
    return _room_to(_wall_along_z(cubes, box, beside, forward))


@inline
def _wall_along_x(cubes: Cubes, box: Box, beside: int, forward: bool) -> _Wall:
    ahead = cubes.seam_x - box.high.x if forward else box.low.x - cubes.seam_x
    return _Wall(beside & _rows_of(cubes, box, TOUCH) & (EAST if forward else WEST), ahead)


@inline
def _wall_along_z(cubes: Cubes, box: Box, beside: int, forward: bool) -> _Wall:
    ahead = cubes.seam_z - box.high.z if forward else box.low.z - cubes.seam_z
    return _Wall(beside & _files_of(cubes, box, TOUCH) & (SOUTH if forward else NORTH), ahead)


@inline
def _room_to(wall: _Wall) -> float:
    return wall.ahead if (wall.bits != 0) & (wall.ahead >= -TOUCH) else math.inf


@inline
def _cubes_in_box(cubes: Cubes, box: Box, depth: float) -> int:
    """Those that a box is in by more than TOUCH sideways, and by more than `depth` in height."""
    return _in_line(cubes, box, TOUCH) & cubes_in(cubes, layers_of(cubes, box, depth))


@inline
def _column_in_turn(cubes: Cubes, turn: int) -> int:
    """The four columns in the order in which a gather lists the cells of one layer: by chunk, then by X, then by Z."""
    last = CHUNK_SIZE - 1
    is_by_rows = (cubes.first.z & last == last) & (cubes.first.x & last != last)
    return turn if is_by_rows else turn >> 1 | (turn & 1) << 1


@inline
def corner_cells(cubes: Cubes, bits: int) -> tuple[Cell, Cell]:
    """The lowest and the highest corner of a box around some cubes."""
    first, layers = cubes.first, layers_among(bits)
    low = Cell(first.x + (bits & WEST == 0), first.y + lowest_bit(layers), first.z + (bits & NORTH == 0))
    return low, Cell(first.x + (bits & EAST != 0), first.y + layers.bit_length() - 1, first.z + (bits & SOUTH != 0))


@inline
def cubes_against(cubes: Cubes, box: Box, axis: int, forward: bool) -> int:
    """Those that touch one face of a box."""
    if axis == 1:
        layer = _end_layer(cubes, box.high.y, TOUCH) if forward else first_layer(cubes, box.low.y, TOUCH)
        room = floor_of(cubes, layer) - box.high.y if forward else box.low.y - floor_of(cubes, layer)
        ahead = cubes_in(cubes, top_bit_below(layer + forward)) & _in_line(cubes, box, TOUCH)
        return ahead if room <= TOUCH else 0
    beside = cubes_in(cubes, layers_of(cubes, box, TOUCH))
    wall = _wall_along_x(cubes, box, beside, forward) if axis == 0 else _wall_along_z(cubes, box, beside, forward)
    return wall.bits if abs(wall.ahead) <= TOUCH else 0


@inline
def cube_underfoot(cubes: Cubes, probe: Box, feet: Vec3) -> tuple[int, Cell]:
    """Of the cubes in a thin probe under the feet, the one with the nearest centre: ONE_CUBE and its cell, if any."""
    under = _cubes_in_box(cubes, probe, 0.0)
    if under == 0:
        return NO_CUBE, cubes.first
    layer = lowest_bit(under) % COLUMN_BITS
    if under & ~(EACH_COLUMN << layer):
        return IN_DOUBT, cubes.first
    east, south = feet.x - cubes.seam_x, feet.z - cubes.seam_z
    column = 2 * (south > 0.0) + (east > 0.0)
    if not (_has_column(under, column) & (min(abs(east), abs(south)) >= SKIN)):  # or else that of the feet is nearest
        column = lowest_bit(under) // COLUMN_BITS if under & (under - 1) == 0 else _nearest(cubes, under, layer, feet)
    return ONE_CUBE, cell_of_bit(cubes.first, column, layer)


@inline
def _has_column(bits: int, column: int) -> bool:
    return bits >> (column * COLUMN_BITS & 63) & COLUMN != 0


@helper
def _nearest(cubes: Cubes, under: int, layer: int, feet: Vec3) -> int:
    """A tie goes to the last that would be gathered."""
    nearest, found = math.inf, 0
    for turn in range(4):
        column = _column_in_turn(cubes, turn)
        away = feet - (center_of(cell_of_bit(cubes.first, column, layer)) - cubes.origin)
        if _has_column(under, column) & (dot(away, away) <= nearest):
            nearest, found = dot(away, away), column
    return found
