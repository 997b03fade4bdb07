"""The crates' own moves, one after another, so that each sees the others where they are and none moves into another.

A crate waits for the one that bears it and for those in its way. So a sliding row goes front first, and stays whole.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.rotation import IDENTITY
from voxelcollide.kernels.core.sorting import sort_in_place
from voxelcollide.kernels.core.tolerances import LEG, OVERLAP, SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Vec3,
    clamped,
    component,
    dot,
    gaps,
    grown,
    horizontal,
    is_zero,
    length,
    maximum,
    minimum,
    shifted,
    swept,
    touches,
    with_component,
    with_y,
)
from voxelcollide.kernels.entities.aboard import list_motions
from voxelcollide.kernels.entities.cargo import (
    Cargo,
    CargoBody,
    bearer_of,
    box_now,
    depth_between,
    find_bodies,
    is_asleep,
    is_movable,
    note_sleeper,
    put_body,
    show_body,
    slid_by,
    take_up_body,
    wake_bodies_near,
)
from voxelcollide.kernels.entities.dynamics import step_from
from voxelcollide.kernels.entities.faller import begin_at, take_up_box, way_out
from voxelcollide.kernels.entities.fields import ASLEEP, NONE
from voxelcollide.kernels.entities.sleep import push_out_reach
from voxelcollide.kernels.movement.solid_motion import motion_between
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.gathering import ensure_gathered, has_triangle_in
from voxelcollide.kernels.scene.records import NO_SOLID, NO_SOURCE, SolidPose
from voxelcollide.kernels.scene.separating_axes import overlap_at, tightest_gap

_WAITING, _AFTER_BEARER, _AFTER_WAY, _MOVED = range(4)
# How much farther than by its velocity and its gravity a current or a bubble column may take it.
_STRAY = 0.25
# While solids move a jam, a crate leaves it only by this many times its overlap, and so does not leap.
_JAM_REACH = 4.0
_LARGEST_LOAD = 64  # the bodies that are searched for what they bear


class _Trapped(NamedTuple):
    """What a crate is still in, once it has looked for a way out."""

    is_stuck: bool  # in the world, so that it cannot move
    is_jammed: bool  # among other bodies, where it still can


@helper
def move_in_turn(cargo: Cargo) -> None:
    """A depth-first search. `pending` is its stack."""
    stack = cargo.pending
    stack.truncate(0)
    for first in range(len(cargo.bodies)):
        if is_asleep(cargo, cargo.bodies[first]):  # all below it have moved, and none has woken it
            cargo.bodies[first].stage = _MOVED
        else:
            stack.append(first)
        while len(stack) > 0:
            index = stack[len(stack) - 1]
            body = cargo.bodies[index]
            body.stage += 1
            if body.stage == _AFTER_BEARER:
                bearer = bearer_of(cargo, body)
                if bearer != NONE and cargo.bodies[bearer].stage == _WAITING:
                    stack.append(bearer)
                elif (
                    bearer != NONE and cargo.bodies[bearer].stage < _MOVED
                ):  # that is waiting for it, and must go first
                    body.stage = _WAITING
                    stack.truncate(len(stack) - 1)
            elif body.stage == _AFTER_WAY:
                _wait_for_way(cargo, body)
            else:
                stack.truncate(len(stack) - 1)
                if body.stage == _MOVED and not is_asleep(cargo, body):
                    _move_body(cargo, index)


@helper
def _carry_due(cargo: Cargo, body: CargoBody) -> Vec3:
    """How far its bearer has yet to carry it: the bearer's motion since their ride, less its own by pushes."""
    if body.bearer == NONE or body.host != NONE:
        return ZERO
    bearer = cargo.bodies[body.bearer]
    gone = bearer.position - bearer.start - bearer.ridden
    due = clamped(gone - (body.parted - body.ridden), Box(minimum(gone, ZERO), maximum(gone, ZERO)))
    for axis in range(3):
        if component(gone, axis) * component(body.parted - body.ridden, axis) < 0.0:  # it was held back
            due = with_component(due, axis, 0.0)
    return due


@helper
def _wait_for_way(cargo: Cargo, body: CargoBody) -> None:
    motion = _carry_due(cargo, body) + (ZERO if body.is_walker else cargo.crowd.velocities[body.row])
    if is_zero(motion) or body.host != NONE:
        return
    path = swept(box_now(body), motion)
    find_bodies(cargo, body, path)
    for place in range(len(cargo.found) - 1, -1, -1):
        other = cargo.bodies[cargo.found[place]]
        if other.stage == _WAITING and depth_between(path, box_now(other)) > TOUCH:
            cargo.pending.append(cargo.found[place])


@helper
def _move_body(cargo: Cargo, index: int) -> None:
    body = cargo.bodies[index]
    if body.host != NONE and not _leave_host(cargo, index):
        return
    due = _carry_due(cargo, body)
    if not is_zero(due) and is_movable(cargo, body):
        _meet_others(cargo, body, length(due) * 2.0)
        put_body(cargo, body, body.position + slid_by(cargo, due))
    if not body.is_walker:
        status = cargo.crowd.walkers[body.row]
        if body.bearer != NONE and not is_zero(body.parted - body.ridden + due):
            bearer = cargo.bodies[body.bearer]
            status.ground_velocity = bearer.position - bearer.start + ZERO
        body.is_carried |= not is_zero(due)
        _move_crate(cargo, index)


@helper
def _meet_others(cargo: Cargo, body: CargoBody, reach: float) -> bool:
    """Begin a query in which it meets the bodies within reach, but for walkers that it is in already.

    Returns whether there are walkers among them.
    """
    box = box_now(body)
    region = grown(box, reach + SUPPORT_PROBE)
    take_up_box(cargo, body.row, body.bounds, body.layers)
    find_bodies(cargo, body, region)
    has_walkers = False
    for wants_walkers in (False, True):  # of two hits at once, the first is reported
        for number in cargo.found:
            other = cargo.bodies[number]
            if other.is_walker == wants_walkers and touches(box_now(other), region):
                has_walkers |= other.is_walker
                if not ((body.is_walker or other.is_walker) and depth_between(box, box_now(other)) > OVERLAP):
                    cargo.others.append(_pose_of_body(cargo, other, ZERO))
    begin_at(cargo, body.position)
    return has_walkers


@helper
def _raise_load(cargo: Cargo, index: int, height: float, with_crates: bool) -> None:
    """Hold up what a crate bears, as far as there is room, so that it can rise. `_lower_load` must follow."""
    load = cargo.load
    load.truncate(0)
    load.append(index)
    for place in range(_LARGEST_LOAD):
        if place < len(load):
            _add_to_load(cargo, cargo.bodies[load[place]], with_crates)
    sort_in_place(load)
    for place in range(len(load) - 1, 0, -1):
        body = cargo.bodies[load[place]]
        _meet_others(cargo, body, height)
        body.unraised = body.position
        body.position += UP * (height * cast(cargo, ZERO, UP * height, KEEP_SKIN).fraction)
        show_body(cargo, body)


@helper
def _add_to_load(cargo: Cargo, bearer: CargoBody, with_crates: bool) -> None:
    below = box_now(bearer)
    find_bodies(cargo, bearer, grown(Box(with_y(below.low, below.high.y), below.high), SUPPORT_PROBE))
    for index in cargo.found:
        body = cargo.bodies[index]
        apart = gaps(box_now(body), below)
        is_new = abs(box_now(body).low.y - below.high.y) <= SUPPORT_PROBE and max(apart.x, apart.z) < -TOUCH
        is_new &= index > cargo.load[0] and (is_movable(cargo, body) if body.is_walker else with_crates)
        for known in cargo.load:
            is_new &= known != index
        if is_new:
            cargo.load.append(index)


@helper
def _lower_load(cargo: Cargo) -> None:
    for index in cargo.load.part(1, len(cargo.load) - 1):
        body = cargo.bodies[index]
        height = body.position.y - body.unraised.y
        _meet_others(cargo, body, height)
        risen = UP * (height * (1.0 - cast(cargo, ZERO, UP * -height, KEEP_SKIN).fraction))
        body.position = body.unraised
        if risen.y > TOUCH / 4:
            put_body(cargo, body, body.position + risen)
            body.parted += risen


@inline
def _pose_of_body(cargo: Cargo, body: CargoBody, offset: Vec3) -> SolidPose:
    position = body.position + offset
    return SolidPose(cargo.scene.poses[body.slot].id, position, IDENTITY, True, 0, shifted(body.bounds, position))


@helper
def _leave_host(cargo: Cargo, index: int) -> bool:
    """A host lets out one crate in a step. If that finds no room nearby, it climbs the host, to try from there."""
    body = cargo.bodies[index]
    host = cargo.bodies[body.host]
    has_room = False
    if not host.has_let_out:
        host.has_let_out = True
        _meet_others(cargo, body, push_out_reach(body.bounds))
        has_room, offset = way_out(cargo, push_out_reach(body.bounds))
        if not has_room:
            take_up_body(cargo, body)
            offset = UP * max(box_now(host).high.y - box_now(body).low.y, 0.0)
            offset = offset if cast(cargo, ZERO, offset, KEEP_SKIN).obstacle < 0 else ZERO
        put_body(cargo, body, body.position + offset)
    if has_room:
        show_body(cargo, body)
        wake_bodies_near(cargo, box_now(body))
    cargo.crowd.walkers[body.row].crushed |= not has_room
    return has_room


@helper
def _move_crate(cargo: Cargo, index: int) -> None:
    body, crowd = cargo.bodies[index], cargo.crowd
    status, velocity = crowd.walkers[body.row], crowd.velocities[body.row]
    reach = length(velocity) + abs(crowd.physics[body.row].gravity) + _STRAY
    _meet_others(cargo, body, reach)
    is_stuck = is_jammed = False
    gap, obstacle = tightest_gap(cargo, ZERO)
    if gap.size < -TOUCH / 2 and not _is_walker(cargo, cargo.obstacles[obstacle].source.solid):
        is_stuck, is_jammed = _get_out(cargo, index, -gap.size)
    # What slides up a slope takes crates along. What jumps or floats up lifts only walkers.
    is_sliding = status.on_ground and dot(velocity, status.ground_normal) <= TOUCH and not is_zero(horizontal(velocity))
    _raise_load(cargo, index, reach, is_sliding and _has_slope_near(cargo, body, reach))
    has_walkers = _meet_others(cargo, body, reach)
    status.crushed |= is_jammed
    _list_decks(cargo, body)
    ensure_gathered(cargo, cargo.body)
    is_disturbed = body.is_disturbed or is_jammed or not is_zero(body.position - body.start)
    is_disturbed |= not is_zero(status.ground_velocity)
    for number in cargo.found:
        other = cargo.bodies[number]
        is_disturbed |= not (other.is_walker or is_zero(other.position - other.start))
    step_from(cargo, not is_stuck, ZERO, is_disturbed)
    is_on_head = _is_walker(cargo, status.support.solid)
    if has_walkers and (is_on_head or status.hit_wall or not status.on_ground):  # their moves wake nothing
        crowd.flags[body.row] &= ~ASLEEP
    if is_on_head:
        status.support = NO_SOURCE
    if _is_walker(cargo, status.deck):
        status.deck = NO_SOLID
    put_body(cargo, body, crowd.positions[body.row])
    if is_asleep(cargo, body):
        note_sleeper(cargo, body)
    _lower_load(cargo)


@helper
def _has_slope_near(cargo: Cargo, body: CargoBody, reach: float) -> bool:
    take_up_body(cargo, body)
    return cargo.scene.has_triangles and has_triangle_in(cargo, grown(cargo.body, min(reach, LEG)))


@inline
def _is_walker(cargo: Cargo, solid: int) -> bool:
    return solid >= cargo.first_walker_id


@helper
def _get_out(cargo: Cargo, index: int, depth: float) -> _Trapped:
    """Push a crate out of what it overlaps by `depth`."""
    body = cargo.bodies[index]
    take_up_body(cargo, body)
    is_in_world = overlap_at(cargo, ZERO) > TOUCH / 2
    reach = push_out_reach(body.bounds)
    if not is_in_world and not is_zero(body.position - body.start):
        reach = min(reach, _JAM_REACH * depth)
    _meet_others(cargo, body, reach)
    has_others = len(cargo.others) > 0
    has_room, offset = way_out(cargo, reach)
    if is_in_world and has_others and not has_room:  # it had better be in a crate than in a wall
        walkers = 0
        for pose in cargo.others:
            cargo.others[walkers] = pose
            walkers += _is_walker(cargo, pose.id)
        cargo.others.truncate(walkers)
        begin_at(cargo, body.position)
        is_free, offset = way_out(cargo, min(reach, _JAM_REACH * depth))
        is_in_world = not is_free
    put_body(cargo, body, body.position + offset)
    return _Trapped(is_stuck=is_in_world and not has_room, is_jammed=has_others and not has_room and depth > OVERLAP)


@helper
def _list_decks(cargo: Cargo, body: CargoBody) -> None:
    """List the motions of what it may hit. Another body counts as moving with its own deck."""
    cargo.is_carried, cargo.pushed = body.is_carried, body.pushed
    cargo.motions.truncate(0)
    if body.has_motions and not body.is_carried:
        list_motions(cargo, cargo.crowd)
        begin_at(cargo, body.position)
    for index in cargo.found:
        other = cargo.bodies[index]
        velocity = other.ridden if other.is_walker else cargo.crowd.walkers[other.row].deck_velocity
        if not body.is_carried and not is_zero(velocity):
            old, new = _pose_of_body(cargo, other, -velocity), _pose_of_body(cargo, other, ZERO)
            cargo.motions.append(motion_between(old, new, other.bounds))
