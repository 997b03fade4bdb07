"""Finding the rail under a cart, and its line. That joins the middles of two sides of its cell."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.character.footing import LEVEL_ENOUGH
from voxelcollide.kernels.core.tolerances import TOUCH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Cell,
    Vec3,
    along,
    dot,
    grown,
    horizontal,
    is_zero,
    length,
    with_y,
)
from voxelcollide.kernels.movement.box_path import X, Z
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.blocks import NO_RAIL, RAIL_SHAPES, UNPOWERED, BlockKind
from voxelcollide.kernels.scene.land import is_loaded
from voxelcollide.kernels.scene.records import (
    NO_CELL,
    Scene,
    SolidPose,
    blocks_in,
    cell_of,
    center_of,
    chunk_key,
    is_ship,
    kind_in_mask,
)
from voxelcollide.kernels.scene.ships import NO_SHIP, first_ship, mask_aboard, next_ship, own_point

RAIL_HEIGHT = 1 / 16  # of its line, over the floor of the cell
_EAST_WEST, _FIRST_SLOPE, _WESTWARD, _FIRST_CURVE, _SOUTH_WEST = map(
    RAIL_SHAPES.index, ("east_west", "ascending_north", "ascending_west", "north_west", "south_west")
)


class Rail(NamedTuple):
    """In the coordinates of its grid."""

    cell: Cell
    shape: int
    power: int
    first: Vec3  # the unit steps to the two neighbours that it joins
    second: Vec3
    uphill: Vec3  # one of those, or zero


class RailFound(NamedTuple):
    rail: Rail
    slot: int  # of its ship, or NO_SHIP


OFF_TRACK = Rail(NO_CELL, NO_RAIL, UNPOWERED, ZERO, ZERO, ZERO)


@helper
def rail_under(grid: Scene, feet: Vec3, mask: int) -> Rail:
    """In the cell below that of the feet, or else in theirs."""
    own = cell_of(feet + UP * (TOUCH / 2))
    for y in range(own.y - 1, own.y + 1):
        kind = kind_in_mask(grid, Cell(own.x, y, own.z), mask)
        if kind.rail != NO_RAIL and is_loaded(grid, chunk_key(own)):
            return _rail_of(Cell(own.x, y, own.z), kind)
    return OFF_TRACK


@inline
def _rail_of(cell: Cell, kind: BlockKind) -> Rail:
    """In `RAIL_SHAPES`, north and west alternate with south and east."""
    shape = kind.rail
    sign = -1.0 if shape % 2 == _FIRST_SLOPE % 2 else 1.0
    if shape >= _FIRST_CURVE:
        first = along(Z, -1.0 if shape < _SOUTH_WEST else 1.0)
        return Rail(cell, shape, kind.rail_power, first, along(X, sign), ZERO)
    onward = along(X if shape == _EAST_WEST or shape >= _WESTWARD else Z, 1.0)
    return Rail(cell, shape, kind.rail_power, -onward, onward, onward * sign if shape >= _FIRST_SLOPE else ZERO)


@helper
def rail_aboard(scene: Scene, pose: SolidPose, feet: Vec3, mask: int) -> Rail:
    """For a solid in a pose. A ship that is tipped far sheds its carts."""
    if not is_ship(scene, pose.id) or pose.basis.y.y <= LEVEL_ENOUGH:
        return OFF_TRACK
    return rail_under(blocks_in(scene, pose.id), own_point(pose, feet), mask_aboard(mask))


@helper
def find_rail(scene: Scene, feet: Vec3, mask: int) -> RailFound:
    """A ship's comes before the world's."""
    region = grown(Box(feet, feet), 2.0)
    slot = first_ship(scene, mask, region)
    while slot != NO_SHIP:
        rail = rail_aboard(scene, scene.poses[slot], feet, mask)
        if rail.shape != NO_RAIL:
            return RailFound(rail, slot)
        slot = next_ship(scene, mask, region, slot)
    return RailFound(rail_under(scene, feet, mask), NO_SHIP)


@inline
def height_on(rail: Rail, point: Vec3) -> float:
    """Of the line, where it passes a point."""
    climbed = 0.0 if is_zero(rail.uphill) else dot(point - center_of(rail.cell), rail.uphill) + 0.5
    return rail.cell.y + RAIL_HEIGHT + climbed


@inline
def travel_height(rail: Rail) -> float:
    """A cart moves level at this height, so that the blocks under a slope do not stop it."""
    return rail.cell.y + (0.0 if is_zero(rail.uphill) else 1.0)


@inline
def onto_line(rail: Rail, point: Vec3) -> Vec3:
    """The nearest point of it, at the `travel_height`."""
    start, line = center_of(rail.cell) + rail.first * 0.5, rail.second - rail.first
    return with_y(start + line * (dot(point - start, line) / dot(line, line)), travel_height(rail))


@inline
def along_line(rail: Rail, velocity: Vec3, fastest: float) -> Vec3:
    """The horizontal velocity, turned along the line in the nearer direction, and limited to `fastest`."""
    line, speed = rail.second - rail.first, min(length(horizontal(velocity)), fastest)
    return line * ((speed if dot(velocity, line) >= 0.0 else -speed) / length(line))
