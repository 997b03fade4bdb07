"""Until the next step, crates lag behind a deck that has moved. A character that ticks must not meet them there.

So it ticks among stand-ins for some poses. For a walker that the step will carry, the solids stay where it last saw
them. For any other character, the crates go ahead to where their decks will take them.
"""

from __future__ import annotations

from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, is_zero, middle, shifted, touches, with_y
from voxelcollide.kernels.entities.fields import DYNAMIC, FROZEN, NONE, SOLID, Crowd
from voxelcollide.kernels.entities.past import Past, pose_seen
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.movement.solid_motion import displacement, has_travelled
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, local, quick_kernel, scratch
from voxelcollide.kernels.scene.land import must_wait
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.placing import refit_all
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, SolidPose, SolidTree, find_pose


class _StandIns(Record):
    poses: List[SolidPose]


@helper
def has_crate_in(scene: Scene, region: Box) -> bool:
    search = local(Search)
    bvh.begin(search, scene.solid_nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, scene.solid_nodes, region)
        for item in scene.solid_items.part(leaf.first, leaf.size):
            if scene.solids[item.number].is_dynamic and touches(item.bounds, region):
                return True
    return False


@helper
def held_back(scene: Scene, seen: Table[SolidPose]) -> bytes:
    """The poses in which it saw the solids that have travelled since."""
    found = local(_StandIns).poses
    for old in seen:
        slot = find_pose(scene.poses, old.id)
        if slot >= 0 and has_travelled(old, scene.poses[slot]):
            found.append(SolidPose(old.id, old.position, old.basis, True, old.teleports, old.bounds))
    return bytes(found)


@helper
def crates_ahead(scene: Scene, crowd: Crowd, past: Past, region: Box) -> bytes:
    """The poses that the next step will carry crates to; none unless a deck in the region has moved."""
    found = local(_StandIns).poses
    if _has_deck_moved_in(scene, past, region):
        rows = scratch(int, len(scene.poses))
        for slot in range(len(rows)):
            rows[slot] = NONE
        for row in range(crowd.count):
            slot = find_pose(scene.poses, crowd.physics[row].solid) if _is_loose_crate(crowd, row) else NONE
            if slot >= 0 and not must_wait(scene, scene.poses[slot].bounds):
                rows[slot] = row
        bases = _bases_of_stacks(scene, crowd, rows)
        for slot in range(len(rows)):
            pose = scene.poses[slot]
            lag = ZERO if rows[slot] == NONE else _lag_of(scene, crowd, past, rows[bases[slot]], bases[slot])
            if not is_zero(lag):
                position = kept_in_world(pose.position + lag)
                bounds = shifted(scene.solids[slot].bounds, position)
                found.append(SolidPose(pose.id, position, pose.basis, True, pose.teleports, bounds))
    return bytes(found)


@inline
def _is_loose_crate(crowd: Crowd, row: int) -> bool:
    return crowd.flags[row] & (SOLID | DYNAMIC | FROZEN) == SOLID | DYNAMIC


@helper
def _has_deck_moved_in(scene: Scene, past: Past, region: Box) -> bool:
    near = local(Nearby)
    find_solids(near, scene, region)
    for slot in near.solid_slots:
        first = NONE if scene.solids[slot].is_dynamic else find_pose(past.poses, scene.poses[slot].id)
        if first >= 0 and has_travelled(past.poses[first], scene.poses[slot]):
            return True
    return False


@inline
def _carrier_of(scene: Scene, crowd: Crowd, row: int) -> int:
    """The slot of the solid that it stands on or has left, or a negative number."""
    status = crowd.walkers[row]
    carrier = status.support.solid if status.on_ground else status.deck
    return NONE if carrier == NO_SOLID else find_pose(scene.poses, carrier)


@helper
def _bases_of_stacks(scene: Scene, crowd: Crowd, rows: Table[int]) -> Table[int]:
    """For the slot of each crate, that of the lowest crate under it. Each is visited once."""
    bases, stack = scratch(int, len(rows)), scratch(int, len(rows))
    for slot in range(len(rows)):
        bases[slot] = NONE
    for top in range(len(rows)):
        slot, height = top, 0
        while slot >= 0 and rows[slot] != NONE and bases[slot] == NONE:
            bases[slot], stack[height] = slot, slot
            slot, height = _carrier_of(scene, crowd, rows[slot]), height + 1
        for each in stack.part(0, height):
            bases[each] = bases[slot] if slot >= 0 and rows[slot] != NONE else stack[height - 1]
    return bases


@helper
def _lag_of(scene: Scene, crowd: Crowd, past: Past, row: int, slot: int) -> Vec3:
    deck, box = _carrier_of(scene, crowd, row), scene.poses[slot].bounds
    first = NONE if deck < 0 else find_pose(past.poses, scene.poses[deck].id)
    seen = NONE if first < 0 else pose_seen(past, first, crowd.tracks[row].look)
    if seen == NONE or not has_travelled(past.poses[seen], scene.poses[deck]):
        return ZERO
    return displacement(past.poses[seen], scene.poses[deck], with_y(middle(box), box.low.y))


@quick_kernel
def stand_in(tree: SolidTree, poses: Table[SolidPose]) -> None:
    """A solid that has been removed meanwhile is left out."""
    for pose in poses:
        slot = find_pose(tree.poses, pose.id)
        if slot >= 0:
            tree.poses[slot] = pose
    refit_all(tree)
