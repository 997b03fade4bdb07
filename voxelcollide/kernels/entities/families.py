"""Entities that are attached to others. A family is a tree of them, and only its root moves by itself.

A child's place, yaw and velocity follow from its parent's, and are worked out whenever those change. Each parent has a
linked list of its children, so that costs as much as its own descendants, however many other entities there are.
"""

from __future__ import annotations

from voxelcollide.kernels.character.collision import turned
from voxelcollide.kernels.character.fields import STANDING, Status
from voxelcollide.kernels.core.fields import MAX_ID, UNSET
from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.rotation import of_degrees
from voxelcollide.kernels.core.vector import ZERO, Vec3, is_zero, middle, with_y
from voxelcollide.kernels.entities.crowd import family_of, own_bounds_of, row_of, yaw_of
from voxelcollide.kernels.entities.fields import (
    ASLEEP,
    ATTACHED,
    FROZEN,
    NONE,
    ON_RAIL,
    PARENT,
    PUT,
    SOAKED,
    WALKER,
    Crowd,
)
from voxelcollide.kernels.entities.rules.carts import pace_of
from voxelcollide.kernels.runtime import Table, helper, inline, kernel, quick_kernel

LEG_SHARE = 1 / 3  # of a walker's height: what hangs below its seat. It is 0.6 for a player


@inline
def parent_of(crowd: Crowd, row: int) -> int:
    return row_of(crowd, crowd.links[row].parent)


@helper
def link(crowd: Crowd, row: int, parent: int) -> None:
    """Make a row that has no parent the child of another."""
    own, above, entity = crowd.links[row], crowd.links[parent], crowd.ids[row]
    own.parent, own.previous, own.following = crowd.ids[parent], 0, above.first_child
    if above.first_child:
        crowd.links[row_of(crowd, above.first_child)].previous = entity
    above.first_child = entity
    crowd.flags[parent] = crowd.flags[parent] & ~ASLEEP | PARENT
    crowd.flags[row] = crowd.flags[row] & ~ASLEEP | ATTACHED


@helper
def unlink(crowd: Crowd, row: int) -> None:
    """Take a row from its parent, if it has one."""
    own = crowd.links[row]
    if not crowd.flags[row] & ATTACHED:
        return
    parent = parent_of(crowd, row)
    if own.previous:
        crowd.links[row_of(crowd, own.previous)].following = own.following
    else:
        crowd.links[parent].first_child = own.following
    if own.following:
        crowd.links[row_of(crowd, own.following)].previous = own.previous
    if not crowd.links[parent].first_child:
        crowd.flags[parent] &= ~(PARENT | ASLEEP)
    own.parent = own.previous = own.following = own.root = 0
    crowd.flags[row] &= ~(ATTACHED | ASLEEP)


@inline
def _next_under(crowd: Crowd, top: int, row: int) -> int:
    """The next of the descendants of `top`, parents first; NONE after the last. It needs no stack."""
    if crowd.links[row].first_child:
        return row_of(crowd, crowd.links[row].first_child)
    while row != top and not crowd.links[row].following:
        row = parent_of(crowd, row)
    return NONE if row == top else row_of(crowd, crowd.links[row].following)


@helper
def _is_under(crowd: Crowd, row: int, top: int) -> bool:
    """It climbs no more levels than `top` has descendants, so a chain is built in linear time from either end."""
    counted = top
    while row != top and row != NONE and counted != NONE:
        row, counted = parent_of(crowd, row), _next_under(crowd, top, counted)
    return row == top


@quick_kernel
def find_conflict(crowd: Crowd, rows: Table[int], parents: Table[int], old_parents: Table[int]) -> int:
    """The index of the first row that is named twice or would be its own ancestor, or NONE. It changes nothing."""
    for index in range(len(rows)):
        old_parents[index] = parent_of(crowd, rows[index])
        unlink(crowd, rows[index])
    count = 0
    while count < len(rows) and not (
        crowd.flags[rows[count]] & ATTACHED or _is_under(crowd, parents[count], rows[count])
    ):
        link(crowd, rows[count], parents[count])
        count += 1
    for row in rows:
        unlink(crowd, row)
    for index in range(len(rows)):
        if old_parents[index] != NONE:
            link(crowd, rows[index], old_parents[index])
    return NONE if count == len(rows) else count


@kernel
def link_all(crowd: Crowd) -> None:
    """Make the lists for rows that know only their parents."""
    for row in range(crowd.count):
        if crowd.links[row].parent:
            link(crowd, row, parent_of(crowd, row))


@inline
def seat_of(crowd: Crowd, row: int, child: int) -> Vec3:
    """From its position. A collider does not turn, so neither does this."""
    box = own_bounds_of(crowd, row)
    height = crowd.physics[row].seat_height
    if height == UNSET:
        return with_y(middle(box), box.high.y)
    if crowd.flags[child] & WALKER:
        height -= crowd.tunings[crowd.profiles[child]].poses[STANDING].height * LEG_SHARE
    return with_y(middle(box), height)


@inline
def _turned_by_yaw(offset: Vec3, yaw: float) -> Vec3:
    if yaw == 0.0 or (offset.x == 0.0 and offset.z == 0.0):
        return offset
    sine, cosine = of_degrees(yaw)
    return with_y(turned(offset, Vec3(-sine, 0.0, cosine)), offset.y)


@inline
def ride_of(status: Status) -> Vec3:
    """How fast its ground or its deck carries an entity."""
    return status.ground_velocity if status.on_ground else status.deck_velocity


@inline
def _velocity_for_children(crowd: Crowd, row: int) -> Vec3:
    """A root's velocity through the world, without the pull that holds it on its ground."""
    velocity, status = crowd.velocities[row], crowd.walkers[row]
    if crowd.flags[row] & FROZEN:
        return velocity if crowd.flags[row] & ATTACHED else ZERO
    if crowd.flags[row] & ON_RAIL:
        velocity = pace_of(velocity / crowd.tick_length, True, crowd.flags[row] & SOAKED != 0) * crowd.tick_length
    return kept_to_speed((with_y(velocity, max(velocity.y, 0.0)) if status.on_ground else velocity) + ride_of(status))


@helper
def place_child(before: Crowd, crowd: Crowd, row: int) -> None:
    """By its parent, which is in place. In a step `crowd` is the draft of `before`; otherwise they are the same."""
    own, parent = crowd.links[row], parent_of(crowd, row)
    yaw, velocity = yaw_of(crowd, parent), _velocity_for_children(crowd, parent)
    offset = seat_of(crowd, parent, row) if own.is_seated else _turned_by_yaw(own.offset, yaw)
    position = kept_in_world(crowd.positions[parent] + offset)
    own_yaw = crowd.yaws[row] if own.has_yaw or crowd.flags[row] & WALKER else yaw
    is_same = is_zero(position - crowd.positions[row]) and is_zero(velocity - crowd.velocities[row])
    if not is_same or own_yaw != crowd.yaws[row] or crowd.flags[parent] & PUT:
        before.flags[row] &= ~ASLEEP
        crowd.flags[row] = crowd.flags[row] & ~ASLEEP | crowd.flags[parent] & PUT
        crowd.positions[row], crowd.velocities[row], crowd.yaws[row] = position, velocity, own_yaw
    if crowd.flags[row] & (WALKER | PUT) == WALKER | PUT:
        crowd.walkers[row].carried = ZERO
    if not is_zero(crowd.tracks[parent].latest - before.tracks[parent].latest):  # its parent's path begins anew
        crowd.tracks[row].latest = position
    own.root = family_of(crowd, parent)


@helper
def carry_some(before: Crowd, crowd: Crowd, top: int, most: int) -> bool:
    """Place the descendants of a row, unless they are more than `most`. Returns whether all are placed."""
    row = _next_under(crowd, top, top)
    while row != NONE and most > 0:
        place_child(before, crowd, row)
        row, most = _next_under(crowd, top, row), most - 1
    return row == NONE


@inline
def carry(crowd: Crowd, row: int) -> None:
    """After a change to one row."""
    if crowd.flags[row] & PARENT:
        carry_some(crowd, crowd, row, MAX_ID)


@quick_kernel
def carry_from(crowd: Crowd, rows: Table[int]) -> None:
    """After a change to some rows, which may be children too. It never does much more work than `carry_all`."""
    most = max(crowd.count // max(len(rows), 1), 1)
    for row in rows:
        if crowd.flags[row] & ATTACHED:
            place_child(crowd, crowd, row)
        if crowd.flags[row] & PARENT and not carry_some(crowd, crowd, row, most):
            carry_all(crowd, crowd, 0)
            return


@quick_kernel
def carry_all(before: Crowd, crowd: Crowd, root_flags: int) -> bool:
    """Place the families whose roots have these flags. Returns whether there are any."""
    has_any = False
    for row in range(crowd.count):
        if crowd.flags[row] & (PARENT | ATTACHED | root_flags) == PARENT | root_flags:
            has_any = carry_some(before, crowd, row, MAX_ID)
    return has_any


@helper
def note_rides(before: Crowd, crowd: Crowd) -> None:
    """The view of an attached walker is drawn by how far the last step carried it."""
    for row in range(crowd.count):
        flags = crowd.flags[row]
        if flags & (WALKER | ATTACHED) == WALKER | ATTACHED:
            start = before.positions[row] if flags & PUT else crowd.tracks[row].latest
            crowd.walkers[row].carried = crowd.positions[row] - start
