"""Entities that drive a solid of the world.

They are stepped one after another, in a copy of the scene's solids that each brings up to date as it moves. So each
sees the others where they really are, and none moves into another. The lowest go first, and carry those on top.
"""

from __future__ import annotations

from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.tolerances import LEG, SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import Box, Vec3, dot, grown, is_zero, length, shifted, touches
from voxelcollide.kernels.entities.crowd import bounds_of, collider_of, is_ticking
from voxelcollide.kernels.entities.dynamics import Faller, follow_solids, set_up_faller, step_dynamic, take_up, way_out
from voxelcollide.kernels.entities.fields import ASLEEP, DYNAMIC, FROZEN, KINEMATIC, PUSHABLE, SOLID, WALKER, Crowd
from voxelcollide.kernels.entities.past import Past
from voxelcollide.kernels.entities.sleep import is_sleeper, push_out_reach, sleeper_reach, sleeps_until_loaded, wake
from voxelcollide.kernels.movement.solid_motion import region_passed
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.land import must_wait
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.placing import move_in_tree
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, SolidPose, find_pose


class SolidTurn(Record):
    """For one of the scene's solids. Zeroed, it is no dynamic entity's."""

    row: int
    is_dynamic: bool
    is_waiting: bool  # it has yet to move


class _Stepper(Faller):
    before: Crowd  # the walkers are not yet in the draft, so they are read from here
    order: List[int]  # the slots of the dynamic ones
    turns: Table[SolidTurn]
    widest_reach: float


@helper
def has_work(crowd: Crowd) -> bool:
    """Whether a solid entity is awake, or a walker presses on one."""
    for row in range(crowd.count):
        flags = crowd.flags[row]
        if flags & (SOLID | FROZEN | ASLEEP) == SOLID or (flags & WALKER and crowd.walkers[row].pressed_solid):
            return True
    return False


@kernel
def step_solids(
    scene: Scene,
    before: Crowd,
    crowd: Crowd,
    past: Past,
    rows: Table[int],
    turns: Table[SolidTurn],
    records_bends: bool,
) -> bytes:
    """`rows` are the solid entities that are not frozen, from the lowest up. Returns the bends of their paths."""
    stepper = local(_Stepper)
    set_up_faller(stepper, scene, crowd, past, records_bends)
    stepper.before, stepper.turns = before, turns
    for row in rows:
        if crowd.flags[row] & DYNAMIC and not sleeps_until_loaded(scene, crowd, row):
            slot = _slot_of(scene, crowd, row)
            turns[slot].row, turns[slot].is_dynamic, turns[slot].is_waiting = row, True, True
            stepper.order.append(slot)
            stepper.widest_reach = max(stepper.widest_reach, push_out_reach(collider_of(crowd, row).bounds))
    for row in rows:
        if crowd.flags[row] & (KINEMATIC | ASLEEP) == KINEMATIC:  # it has drifted already
            _place(stepper, _slot_of(scene, crowd, row), crowd.positions[row])
    _shove(stepper)
    # Those that a solid pushes go first, so that a push passes along a row of them whatever their order.
    is_spreading = True
    while is_spreading:
        is_spreading = False
        for slot in stepper.order:
            is_spreading |= _is_due(stepper, slot) and _step(stepper, slot, only_if_pushed=True)
    for slot in stepper.order:
        if _is_due(stepper, slot):
            _step(stepper, slot, only_if_pushed=False)
        turns[slot].is_waiting = False
    return bytes(stepper.bends)


@inline
def _slot_of(scene: Scene, crowd: Crowd, row: int) -> int:
    return find_pose(scene.poses, crowd.physics[row].solid)


@inline
def _is_due(stepper: _Stepper, slot: int) -> bool:
    return stepper.turns[slot].is_waiting and not stepper.crowd.flags[stepper.turns[slot].row] & ASLEEP


@helper
def _shove(stepper: _Stepper) -> None:
    """A pushable entity takes on the velocity that a walker presses it with. Its own move keeps it out of walls."""
    before, crowd = stepper.before, stepper.crowd
    for row in range(crowd.count):
        if before.flags[row] & (WALKER | FROZEN) == WALKER and before.walkers[row].pressed_solid != NO_SOLID:
            walker = before.walkers[row]
            slot = find_pose(stepper.scene.poses, walker.pressed_solid)
            has_ticked = is_ticking(before, row) and not must_wait(stepper.scene, bounds_of(before, row))
            if (
                has_ticked
                and slot >= 0
                and stepper.turns[slot].is_dynamic
                and crowd.flags[stepper.turns[slot].row] & PUSHABLE
            ):
                target = stepper.turns[slot].row
                heading = walker.pressing / length(walker.pressing)
                lacking = length(walker.pressing) - dot(crowd.velocities[target], heading)
                crowd.velocities[target] += heading * max(lacking, 0.0)
                wake(before, crowd, target)


@helper
def _step(stepper: _Stepper, slot: int, only_if_pushed: bool) -> bool:
    """Returns whether it was stepped."""
    crowd, row = stepper.crowd, stepper.turns[slot].row
    start = crowd.positions[row]
    take_up(stepper, row)
    is_disturbed = follow_solids(stepper)
    has_room, offset = way_out(stepper)
    if crowd.walkers[row].crushed or not (has_room and is_zero(offset)):
        # Perhaps it is held only by others that have yet to move, and that it can push in its turn.
        crowd.positions[row] = start
        _ignore_waiting(stepper, grown(bounds_of(crowd, row), LEG))
        follow_solids(stepper)
        offset = way_out(stepper)[1]
        crowd.positions[row] = kept_in_world(crowd.positions[row] + offset)
        _ignore_waiting(stepper, grown(bounds_of(crowd, row), -TOUCH / 2))
    has_moved = not is_zero(crowd.positions[row] - start)
    if only_if_pushed and not has_moved:
        return False
    step_dynamic(stepper, is_disturbed or has_moved)
    stepper.turns[slot].is_waiting = False
    _place(stepper, slot, crowd.positions[row])
    return True


@helper
def _ignore_waiting(stepper: _Stepper, region: Box) -> None:
    """Also ignore the solids in the region that have yet to move, in place of any such before."""
    take_up(stepper, stepper.row)
    find_solids(stepper, stepper.scene, region)
    for slot in stepper.solid_slots:
        if stepper.turns[slot].is_waiting:
            stepper.ignored.append(stepper.scene.poses[slot].id)


@helper
def _place(stepper: _Stepper, slot: int, position: Vec3) -> None:
    """Move a solid, and wake the solid entities that it comes near."""
    scene, crowd = stepper.scene, stepper.crowd
    old = scene.poses[slot]
    if is_zero(position - old.position):
        return
    bounds = shifted(scene.solids[slot].bounds, position)
    move_in_tree(scene, slot, SolidPose(old.id, position, old.basis, True, old.teleports, bounds))
    scene.has_moved_solids = True
    passed = region_passed(old, scene.poses[slot])
    find_solids(stepper, scene, grown(passed, stepper.widest_reach + 2 * SUPPORT_PROBE))
    for other in stepper.solid_slots:
        turn = stepper.turns[other]
        if turn.is_dynamic and is_sleeper(crowd.flags[turn.row]) and touches(sleeper_reach(crowd, turn.row), passed):
            wake(stepper.before, crowd, turn.row)
