"""The columns as kernels see them, and the simple passes over them."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.character.state import Keys, Tuning, Walker
from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.vector import Box, Vec3, shifted, with_y
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.navigation.guide import Guide
from voxelcollide.kernels.runtime import Record, Table, helper, inline, kernel, size_of
from voxelcollide.kernels.runtime.memory import layout_of
from voxelcollide.kernels.scene.records import SolidTree

NONE = -1
# The bits of `Crowd.flags`.
ALIVE, WALKER, POSED, TRIGGER, PROJECTILE, LANDED, DRIVEN = (1 << bit for bit in range(7))
DYNAMIC, SOLID, PUSHABLE, FROZEN, ASLEEP, FOLLOWING = (1 << bit for bit in range(7, 13))
WALKER_WORDS = size_of(Walker) // size_of(int)
POSE_WORD = layout_of(Walker).fields["pose"].offset // size_of(int)


class Filter(NamedTuple):
    layer: int
    mask: int


class Flight(NamedTuple):
    gravity: float
    drag: float
    owner: int


class Physics(NamedTuple):
    bounce: float
    friction: float
    buoyancy: float
    world_mask: int
    solid: int  # the id of the solid that it drives, if any


class Anchor(NamedTuple):
    """What a projectile has landed in: a solid, an entity or, if it has a normal, a block."""

    solid: int
    entity: int
    offset: Vec3  # in the solid's own coordinates, or from the entity
    normal: Vec3


class Watch(NamedTuple):
    """How an entity last saw the solids."""

    past: int  # an index into `Crowd.pasts`
    center: Vec3


class Crowd(Record):
    """One row for each entity, by ascending id. Rows of destroyed entities stay for a while, with no flags."""

    count: int
    ids: Table[int]
    flags: Table[int]
    positions: Table[Vec3]
    velocities: Table[Vec3]
    colliders: Table[int]  # an index into `shapes`, or NONE. If POSED, the first of three: one for each pose
    filters: Table[Filter]
    flights: Table[Flight]
    walkers: Table[Walker]
    walker_words: Table[int]  # the same memory, to copy and to prefetch
    keys: Table[Keys]
    profiles: Table[int]  # an index into `tunings`, or NONE
    physics: Table[Physics]
    anchors: Table[Anchor]
    signatures: Table[int]  # of the surroundings in which it fell asleep
    watches: Table[Watch]
    followed: Table[int]  # an index into `guides`, or NONE
    guides: Table[Guide]
    pasts: Table[SolidTree]
    shapes: Table[Convex]
    tunings: Table[Tuning]


@inline
def has_collider(crowd: Crowd, row: int) -> bool:
    return (crowd.flags[row] & ALIVE != 0) & (crowd.colliders[row] != NONE)


@inline
def collider_of(crowd: Crowd, row: int) -> Convex:
    return crowd.shapes[crowd.colliders[row] + (crowd.walkers[row].pose if crowd.flags[row] & POSED else 0)]


@inline
def bounds_of(crowd: Crowd, row: int) -> Box:
    position = crowd.positions[row]
    return shifted(collider_of(crowd, row).bounds, position) if has_collider(crowd, row) else Box(position, position)


@inline
def interact(a: Filter, b: Filter) -> bool:
    return (a.layer & b.mask != 0) & (b.layer & a.mask != 0)


@helper
def row_of(crowd: Crowd, entity: int) -> int:
    """The row of a living entity, or NONE."""
    row = index_in(crowd.ids.part(0, crowd.count), entity)
    return row if row != NONE and crowd.flags[row] & ALIVE else NONE


@helper
def index_in(ascending: Table[int], value: int) -> int:
    """By binary search; NONE if it is not there."""
    low, high = 0, len(ascending)
    while low < high:
        half = (low + high) // 2
        low, high = (half + 1, high) if ascending[half] < value else (low, half)
    return low if low < len(ascending) and ascending[low] == value else NONE


@kernel
def find_rows(crowd: Crowd, wanted: Table[int], rows: Table[int]) -> int:
    """Look up the row of each id. Returns the index of the first id that is not alive, or NONE."""
    row = -1
    for index in range(len(wanted)):
        row += 1  # ids usually come in order, so try the next row before searching
        if row >= crowd.count or crowd.ids[row] != wanted[index] or crowd.flags[row] & ALIVE == 0:
            row = row_of(crowd, wanted[index])
        if row == NONE:
            return index
        rows[index] = row
    return NONE


@kernel
def list_rows(crowd: Crowd, wanted: int, unwanted: int, rows: Table[int]) -> int:
    """List the rows that have all the wanted flags and none of the others. Returns how many there are."""
    count = 0
    flags = crowd.flags
    for row in range(crowd.count):
        if flags[row] & (wanted | unwanted) == wanted:
            rows[count] = row
            count += 1
    return count


@kernel
def combine_flags(crowd: Crowd) -> tuple[int, bool]:
    """The flags of all entities together, and whether any is neither asleep nor frozen."""
    kinds = awake = 0
    for flags in crowd.flags.part(0, crowd.count):
        kinds |= flags
        awake |= 0 if flags & (ASLEEP | FROZEN) else flags
    return kinds, awake != 0


@kernel
def gather(column: Table[int], rows: Table[int], values: Table[int]) -> None:
    """`values[:] = column[rows]`, which numpy does three times slower."""
    for index in range(len(rows)):
        values[index] = column[rows[index]]


@kernel
def scatter(column: Table[Vec3], rows: Table[int], values: Table[Vec3]) -> None:
    """`column[rows] = values`, which numpy does ten times slower."""
    for index in range(len(rows)):
        column[rows[index]] = values[index]


@kernel
def read_bounds(crowd: Crowd, rows: Table[int], boxes: Table[Box]) -> None:
    for index in range(len(rows)):
        boxes[index] = bounds_of(crowd, rows[index])


@inline
def coast(crowd: Crowd, row: int) -> None:
    """Move by the velocity, then let drag and gravity change it."""
    flight = crowd.flights[row]
    velocity = crowd.velocities[row]
    crowd.positions[row] = kept_in_world(crowd.positions[row] + velocity)
    slowed = velocity * flight.drag
    crowd.velocities[row] = kept_to_speed(with_y(slowed, slowed.y - flight.gravity))
