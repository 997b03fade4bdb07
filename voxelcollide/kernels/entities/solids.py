"""Entities that drive a solid of the world.

They are stepped one after another, in a copy of the scene's solids that each brings up to date as it moves. So each
sees the others where they really are, and none moves into another. The lowest go first, and carry those on top.
"""

from __future__ import annotations

from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.tolerances import LEG, TOUCH
from voxelcollide.kernels.core.vector import Box, Vec3, dot, encloses, grown, is_zero, length, shifted, union
from voxelcollide.kernels.entities.crowd import ASLEEP, DYNAMIC, FROZEN, PUSHABLE, WALKER, Crowd, Watch, bounds_of
from voxelcollide.kernels.entities.dynamics import follow_solids, step_dynamic, way_out
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Item, Node, Search
from voxelcollide.kernels.movement.riding import Rider
from voxelcollide.kernels.runtime import List, Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.nearby import find_solids
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, SolidPose, find_pose


class _Stepper(Rider):
    ignored: List[int]  # the ids of solids: first the entity's own
    waiting: Table[int]  # for each of the scene's solids, 1 + the row of a dynamic entity that has yet to move; or 0


@kernel
def step_solids(scene: Scene, before: Crowd, crowd: Crowd, rows: Table[int], waiting: Table[int], present: int) -> None:
    """`rows` are the solid entities that are not frozen, from the lowest up. `waiting` starts zeroed.

    The walkers are not yet in the draft, so they are read from `before`.
    """
    stepper = local(_Stepper)
    stepper.scene = scene
    stepper.waiting = waiting
    for row in rows:
        if crowd.flags[row] & DYNAMIC:
            waiting[_slot_of(scene, crowd, row)] = row + 1
        else:  # it has drifted already
            _place(scene, _slot_of(scene, crowd, row), crowd.positions[row])
    _shove(scene, before, crowd, waiting)
    # Those that a solid pushes go first, so that a push passes along a row of them whatever their order.
    is_spreading = True
    while is_spreading:
        is_spreading = False
        for row in rows:
            is_spreading |= waiting[_slot_of(scene, crowd, row)] != 0 and _step(
                stepper, crowd, row, present, only_if_pushed=True
            )
    for row in rows:
        if waiting[_slot_of(scene, crowd, row)]:
            _step(stepper, crowd, row, present, only_if_pushed=False)


@inline
def _slot_of(scene: Scene, crowd: Crowd, row: int) -> int:
    return find_pose(scene.poses, crowd.physics[row].solid)


@helper
def _shove(scene: Scene, before: Crowd, crowd: Crowd, waiting: Table[int]) -> None:
    """A pushable entity takes on the motion that it denied a walker. Its own move keeps it out of walls."""
    for row in range(crowd.count):
        if before.flags[row] & (WALKER | FROZEN) == WALKER and before.walkers[row].pressed_solid != NO_SOLID:
            walker = before.walkers[row]
            slot = find_pose(scene.poses, walker.pressed_solid)
            target = waiting[slot] - 1 if slot >= 0 else -1
            if target >= 0 and crowd.flags[target] & PUSHABLE:
                heading = walker.pressing / length(walker.pressing)
                lacking = length(walker.pressing) - dot(crowd.velocities[target], heading)
                crowd.velocities[target] += heading * max(lacking, 0.0)
                crowd.flags[target] &= ~ASLEEP


@helper
def _step(stepper: _Stepper, crowd: Crowd, row: int, present: int, only_if_pushed: bool) -> bool:
    """Returns whether it was stepped."""
    scene = stepper.scene
    ignored = stepper.ignored
    start = crowd.positions[row]
    ignored.truncate(0)
    ignored.append(crowd.physics[row].solid)
    is_disturbed, is_crushed = follow_solids(stepper, crowd, row, ignored.part(0, 1))
    has_room, offset = way_out(stepper, crowd, row, ignored.part(0, 1))
    if is_crushed or not (has_room and is_zero(offset)):
        # Perhaps it is held only by others that have yet to move, and that it can push in its turn.
        crowd.positions[row] = start
        _ignore_waiting(stepper, grown(bounds_of(crowd, row), LEG))
        follow_solids(stepper, crowd, row, ignored.part(0, len(ignored)))
        offset = way_out(stepper, crowd, row, ignored.part(0, len(ignored)))[1]
        crowd.positions[row] = kept_in_world(crowd.positions[row] + offset)
        _ignore_waiting(stepper, grown(bounds_of(crowd, row), -TOUCH / 2))
        is_disturbed = True
    if only_if_pushed and is_zero(crowd.positions[row] - start):
        return False
    if is_disturbed:
        crowd.flags[row] &= ~ASLEEP
    step_dynamic(stepper, crowd, row, ignored.part(0, len(ignored)))
    crowd.watches[row] = Watch(present, crowd.positions[row])
    stepper.waiting[_slot_of(scene, crowd, row)] = 0
    _place(scene, _slot_of(scene, crowd, row), crowd.positions[row])
    return True


@helper
def _ignore_waiting(stepper: _Stepper, region: Box) -> None:
    """Ignore the entity's own solid, and those in the region that have yet to move."""
    stepper.ignored.truncate(1)
    find_solids(stepper, stepper.scene, region)
    for slot in stepper.solid_slots:
        if stepper.waiting[slot]:
            stepper.ignored.append(stepper.scene.poses[slot].id)


@helper
def _place(scene: Scene, slot: int, position: Vec3) -> None:
    """Move a solid, and stretch every node that enclosed it. Those include its ancestors."""
    old = scene.poses[slot]
    if is_zero(position - old.position):
        return
    bounds = shifted(scene.solids[slot].bounds, position)
    scene.poses[slot] = SolidPose(old.id, position, old.basis, True, bounds)
    scene.has_moved_solids = True
    search = local(Search)
    nodes, items = scene.solid_nodes, scene.solid_items
    bvh.begin(search, nodes)
    while search.waiting > 0:
        search.waiting -= 1
        index = search.nodes[search.waiting]
        node = nodes[index]
        if encloses(node.bounds, old.bounds):
            nodes[index] = Node(union(node.bounds, bounds), node.first, node.size)
            for item in range(node.first, node.first + node.size):
                if items[item].number == slot:
                    items[item] = Item(bounds, slot)
            for child in range(node.first, node.first + (2 if node.size == 0 else 0)):
                search.nodes[search.waiting] = child
                search.waiting += 1
