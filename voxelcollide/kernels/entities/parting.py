"""Passing pushes on among crates, once each has ridden the solids as if it were alone.

Two boxes that have run into each other are parted along the axis on which they met. A sweep visits the bodies in their
order along one axis, so a push passes through a whole row at once, and comes back from a wall in the opposite sweep.
Each push is a slide through the world, so none leads through a wall. What still overlaps after some rounds is a jam.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.rotation import same_basis
from voxelcollide.kernels.core.tolerances import OVERLAP, PARALLEL, TOUCH
from voxelcollide.kernels.core.vector import (
    ZERO,
    Vec3,
    along,
    component,
    dot,
    gaps,
    greatest_axis,
    horizontal,
    is_zero,
    middle,
)
from voxelcollide.kernels.entities.aboard import list_motions
from voxelcollide.kernels.entities.cargo import (
    Cargo,
    CargoBody,
    box_at_start,
    box_now,
    depth_between,
    find_bodies,
    is_asleep,
    is_movable,
    put_body,
    slid_by,
    take_up_body,
    wake_body,
)
from voxelcollide.kernels.entities.faller import begin_at
from voxelcollide.kernels.entities.fields import NONE
from voxelcollide.kernels.movement.riding import is_crate
from voxelcollide.kernels.runtime import Table, helper, inline
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.records import AIR, NO_SOLID

# Pushes along one axis settle in one round. Slopes and turned walls pass them from axis to axis.
ROUNDS = 6
# Who pushes in a sweep: crates that are heading that way; all; walkers that have no room.
_HEADING, _ALL, _PINNED = range(3)


class CargoOrders(NamedTuple):
    """The numbers of the bodies along the level axes. Upward, they are in order already."""

    x: Table[int]
    z: Table[int]


class _Clash(NamedTuple):
    side: int  # of the first body: twice the axis, plus 1 for the positive side; or NONE
    depth: float


_NO_CLASH = _Clash(NONE, 0.0)


@helper
def part_bodies(cargo: Cargo, orders: CargoOrders) -> None:
    for body in cargo.bodies:
        if body.is_shown and not is_asleep(cargo, body):
            _examine(cargo, body)
    has_clashes = cargo.pressed_sides != 0
    for _ in range(ROUNDS):
        for axis in (1, 0, 2):
            if cargo.pressed_sides >> 2 * axis & 3:
                cargo.pressed_sides &= ~(3 << 2 * axis)
                for who in (_HEADING, _ALL):
                    _sweep_side(cargo, orders, 2 * axis + 1, who)
                    _sweep_side(cargo, orders, 2 * axis, who)
    for side in range(6 if has_clashes else 0):
        _sweep_side(cargo, orders, side, _PINNED)


@helper
def _clash(a: CargoBody, b: CargoBody) -> _Clash:
    """Where two bodies have run into each other, if each has come in a straight line."""
    first, second = box_at_start(a), box_at_start(b)
    motion = (a.position - a.start) - (b.position - b.start)
    enter, leave, met_on = -math.inf, 1.0, 0
    for axis in range(3):
        low = component(second.low - first.high, axis) + TOUCH / 2
        high = component(second.high - first.low, axis) - TOUCH / 2
        rate = component(motion, axis)
        if abs(rate) > PARALLEL:
            if min(low / rate, high / rate) > enter:
                enter, met_on = min(low / rate, high / rate), axis
            leave = min(leave, max(low / rate, high / rate))
        elif not low < 0.0 < high:
            return _NO_CLASH
    if max(enter, 0.0) >= leave:
        return _NO_CLASH
    if enter < 0.0:  # they began in each other. A walker finds its own way out
        met_on = greatest_axis(gaps(first, second))
        if leave < 1.0 or ((a.is_walker or b.is_walker) and depth_between(first, second) > OVERLAP):
            return _NO_CLASH
    is_ahead = component(middle(second) - middle(first), met_on) > 0.0
    depth = component(box_now(a).high - box_now(b).low if is_ahead else box_now(b).high - box_now(a).low, met_on)
    is_still_walker = (a.is_walker or b.is_walker) and is_zero(motion)
    return _Clash(2 * met_on + is_ahead, depth) if depth > TOUCH / 2 and not is_still_walker else _NO_CLASH


@inline
def _find_passed(cargo: Cargo, body: CargoBody) -> None:
    find_bodies(cargo, body, cargo.items[body.item].bounds)


@helper
def _examine(cargo: Cargo, body: CargoBody) -> None:
    _find_passed(cargo, body)
    for index in cargo.found:
        other = cargo.bodies[index]
        side = _clash(body, other).side
        if side != NONE:
            wake_body(cargo, other)
            body.pressed_sides |= 1 << side
            other.pressed_sides |= 1 << (side ^ 1)
            cargo.pressed_sides |= 1 << side


@helper
def _sweep_side(cargo: Cargo, orders: CargoOrders, side: int, who: int) -> None:
    count = len(cargo.bodies)
    for turn in range(count):
        place = turn if side & 1 else count - 1 - turn
        body = cargo.bodies[orders.x[place] if side < 2 else place if side < 4 else orders.z[place]]
        if body.is_walker if who == _PINNED else body.pressed_sides >> side & 1 != 0:
            body.pressed_sides &= ~(int(who == _ALL) << side)
            _push_from(cargo, body, side, who)


@helper
def _push_from(cargo: Cargo, body: CargoBody, side: int, who: int) -> None:
    way = along(side // 2, 1.0 if side & 1 else -1.0)
    cargo.pending.truncate(0)
    _find_passed(cargo, body)
    for index in cargo.found:
        other = cargo.bodies[index]
        clash = _clash(body, other)
        if clash.side == side and _gives_way(cargo, body, other, way, who):
            take_up_body(cargo, other)
            offset = _retreat(cargo, other, way, clash.depth) if who == _PINNED else slid_by(cargo, way * clash.depth)
            if put_body(cargo, other, other.position + offset):
                cargo.pending.append(index)
    for index in cargo.pending:
        _examine(cargo, cargo.bodies[index])


@helper
def _retreat(cargo: Cargo, body: CargoBody, way: Vec3, depth: float) -> Vec3:
    """Back off from a pinned walker, at most to its own start. It may enter the piston that has pushed it."""
    offset = way * min(depth, max(dot(body.start - body.position, way), 0.0))
    list_motions(cargo, cargo.crowd)
    for motion in cargo.motions:
        if same_basis(motion.old.basis, motion.new.basis):
            cargo.ignored.append(motion.old.id)
    begin_at(cargo, body.position)
    return offset * cast(cargo, ZERO, offset, KEEP_SKIN).fraction


@inline
def _gives_way(cargo: Cargo, body: CargoBody, other: CargoBody, way: Vec3, who: int) -> bool:
    if other.is_walker:
        return is_movable(cargo, other)
    if who == _PINNED:  # aboard, what is behind it may be the wall of its cabin
        status = cargo.crowd.walkers[other.row]
        ground = status.support
        is_firm = ground.block != AIR or (ground.solid != NO_SOLID and not is_crate(cargo.scene, ground.solid))
        return status.on_ground and is_firm and status.deck == NO_SOLID
    if body.is_walker:  # it only holds back a crate that moves
        return who == _ALL and not is_zero(other.position - other.start)
    heading = body.position - body.start + (other.position - other.start)
    return who == _ALL or way.y > 0.0 or dot(horizontal(heading), way) > 0.0
