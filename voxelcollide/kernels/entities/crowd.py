"""Reading the rows of a crowd, and the simple passes over its columns."""

from __future__ import annotations

from voxelcollide.kernels.character.fields import Walker
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, is_zero, shifted
from voxelcollide.kernels.entities.fields import (
    ALIVE,
    ASLEEP,
    ATTACHED,
    DRIVEN,
    DYNAMIC,
    HELD_UP,
    IN_PLACE,
    KINEMATIC,
    NONE,
    POSED,
    PROGRESS_FLAGS,
    PUT,
    SOLID,
    WALKER,
    Crowd,
    Filter,
)
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.runtime import Table, helper, inline, kernel, quick_kernel, size_of
from voxelcollide.kernels.runtime.memory import layout_of
from voxelcollide.kernels.scene.filters import Layers
from voxelcollide.kernels.scene.nearby import upright_box
from voxelcollide.kernels.scene.records import NO_SOLID, NO_SOURCE

WALKER_WORDS = size_of(Walker) // size_of(int)
POSE_WORD = layout_of(Walker).fields["pose"].offset // size_of(int)


@inline
def has_collider(crowd: Crowd, row: int) -> bool:
    return (crowd.flags[row] & ALIVE != 0) & (crowd.colliders[row] != NONE)


@inline
def collider_of(crowd: Crowd, row: int) -> Convex:
    return crowd.shapes[crowd.colliders[row] + (crowd.walkers[row].pose if crowd.flags[row] & POSED else 0)]


@inline
def own_bounds_of(crowd: Crowd, row: int) -> Box:
    """From its position. With no collider, it is a point."""
    return collider_of(crowd, row).bounds if has_collider(crowd, row) else Box(ZERO, ZERO)


@inline
def bounds_of(crowd: Crowd, row: int) -> Box:
    position = crowd.positions[row]
    return shifted(collider_of(crowd, row).bounds, position) if has_collider(crowd, row) else Box(position, position)


@inline
def interact(a: Filter, b: Filter) -> bool:
    return (a.layer & b.mask != 0) & (b.layer & a.mask != 0)


@inline
def family_of(crowd: Crowd, row: int) -> int:
    """The id of its root."""
    return crowd.links[row].root if crowd.flags[row] & ATTACHED else crowd.ids[row]


@inline
def are_related(crowd: Crowd, a: int, b: int) -> bool:
    """Whether two different rows are in one family."""
    return (crowd.flags[a] | crowd.flags[b]) & ATTACHED != 0 and family_of(crowd, a) == family_of(crowd, b)


@inline
def yaw_of(crowd: Crowd, row: int) -> float:
    """A walker's is in its keys, unless its view drives it: that leaves the yaw of its last tick in `yaws`."""
    return crowd.keys[row].yaw if crowd.flags[row] & (WALKER | DRIVEN) == WALKER else crowd.yaws[row]


@inline
def is_ticking(crowd: Crowd, row: int) -> bool:
    """Whether a walker has a tick for this step. A driven one that is left alone neither shoves nor is pushed."""
    return not crowd.flags[row] & DRIVEN or crowd.tracks[row].ticks_ahead > 0


@inline
def time_held_up(crowd: Crowd, row: int) -> float:
    """In ticks of 1/20 s."""
    return (crowd.flags[row] & HELD_UP) // (HELD_UP & -HELD_UP) * crowd.tick_length


@inline
def entity_layers(crowd: Crowd, row: int) -> Layers:
    return Layers(crowd.filters[row].layer, crowd.filters[row].mask, crowd.physics[row].world_mask)


@inline
def solid_of_owner(crowd: Crowd, row: int) -> int:
    """If its owner is a child, that of the root: only a root can be solid."""
    owner = row_of(crowd, crowd.physics[row].owner) if crowd.physics[row].owner else NONE
    if owner != NONE and crowd.flags[owner] & ATTACHED:
        owner = row_of(crowd, crowd.links[owner].root)
    return NO_SOLID if owner == NONE else crowd.physics[owner].solid


@helper
def row_of(crowd: Crowd, entity: int) -> int:
    """The row of a living entity, or NONE."""
    ids = crowd.ids.part(0, crowd.count)
    if len(ids) == 0 or not ids[0] <= entity <= ids[len(ids) - 1]:
        return NONE
    # Ids ascend by at least one, so this leaves as many rows to search as there are gaps.
    first, last = max(len(ids) - 1 - (ids[len(ids) - 1] - entity), 0), min(entity - ids[0], len(ids) - 1)
    found = index_in(ids.part(first, last + 1 - first), entity)
    row = NONE if found == NONE else first + found
    return row if row != NONE and crowd.flags[row] & ALIVE else NONE


@quick_kernel
def flags_of(crowd: Crowd, entity: int) -> int:
    """0 if it is not alive."""
    row = row_of(crowd, entity)
    return 0 if row == NONE else crowd.flags[row]


@helper
def index_in(ascending: Table[int], value: int) -> int:
    """By binary search; NONE if it is not there."""
    low, high = 0, len(ascending)
    while low < high:
        half = (low + high) // 2
        low, high = (half + 1, high) if ascending[half] < value else (low, half)
    return low if low < len(ascending) and ascending[low] == value else NONE


@quick_kernel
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
def list_rows(crowd: Crowd, first: int, end: int, wanted: int, unwanted: int, rows: Table[int]) -> int:
    """List the rows of a range that have all the wanted flags and none of the others. Returns how many there are."""
    count = 0
    flags = crowd.flags
    for row in range(first, end):
        if flags[row] & (wanted | unwanted) == wanted:
            rows[count] = row
            count += 1
    return count


@kernel
def combine_flags(crowd: Crowd) -> tuple[int, bool]:
    """The flags of all entities together, and whether any is awake."""
    present = awake = 0
    for flags in crowd.flags.part(0, crowd.count):
        present |= flags
        awake |= 0 if flags & ASLEEP else flags
    return present, awake != 0


@kernel
def gather(column: Table[int], rows: Table[int], values: Table[int]) -> None:
    """`values[:] = column[rows]`, which numpy does three times slower."""
    for index in range(len(rows)):
        values[index] = column[rows[index]]


@quick_kernel
def put_rows(crowd: Crowd, rows: Table[int], positions: Table[Vec3]) -> None:
    """What is put somewhere else wakes, and lets go of what it stood on or stuck in. A lift travels there."""
    for index in range(len(rows)):
        row = rows[index]
        flags = crowd.flags[row]
        if not is_zero(positions[index] - crowd.positions[row]):
            flags &= ~IN_PLACE
        crowd.positions[row] = positions[index]
        crowd.flags[row] = flags & ~(ASLEEP | PROGRESS_FLAGS) | (0 if flags & (SOLID | DYNAMIC) == SOLID else PUT)
        if not flags & KINEMATIC:
            crowd.walkers[row].support = NO_SOURCE


@kernel
def read_bounds(crowd: Crowd, rows: Table[int], boxes: Table[Box]) -> None:
    for index in range(len(rows)):
        boxes[index] = bounds_of(crowd, rows[index])


@inline
def body_of_walker(crowd: Crowd, row: int) -> Box:
    tuning = crowd.tunings[crowd.profiles[row]]
    return upright_box(tuning.half_width, tuning.poses[crowd.walkers[row].pose].height)
