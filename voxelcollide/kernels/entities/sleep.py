"""Waking the dynamic entities that a change has come near.

Sleep is only a cache. An entity sleeps after a step that changed nothing of it, so waking it for no reason changes
nothing either, and no result depends on who is asleep.
"""

from __future__ import annotations

from voxelcollide.kernels.character.state import hold
from voxelcollide.kernels.core.tolerances import SUPPORT_PROBE
from voxelcollide.kernels.core.vector import Box, Cell, greatest, grown, touches
from voxelcollide.kernels.entities.crowd import bounds_of
from voxelcollide.kernels.entities.fields import ASLEEP, DYNAMIC, FROZEN, KINEMATIC, Crowd
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Item, Search
from voxelcollide.kernels.movement.solid_motion import is_same_pose, region_passed
from voxelcollide.kernels.runtime import List, Record, Table, inline, kernel, local, scratch
from voxelcollide.kernels.scene.editing import edited_since
from voxelcollide.kernels.scene.land import is_loaded, must_wait
from voxelcollide.kernels.scene.records import Scene, SolidRow, SolidTree, cell_of, chunk_key, find_chunk
from voxelcollide.kernels.scene.ships import ships_revision

OVERHANG = 1.0  # how far the shape of a block may reach out of its cell


class _Regions(Record):
    boxes: List[Box]


@inline
def push_out_reach(box: Box) -> float:
    return 1.0 + greatest(box.high - box.low)


@inline
def reach_at_rest(box: Box) -> Box:
    """No solid outside it has any effect on a dynamic entity that rests in the box."""
    return grown(box, push_out_reach(box) + SUPPORT_PROBE)


@inline
def sleeper_reach(crowd: Crowd, row: int) -> Box:
    return reach_at_rest(bounds_of(crowd, row))


@inline
def is_sleeper(flags: int) -> bool:
    return flags & (ASLEEP | DYNAMIC | FROZEN) == ASLEEP | DYNAMIC


@inline
def wake(before: Crowd, after: Crowd, row: int) -> None:
    """In the old rows too: they are the next draft, which does not copy a row that is asleep in both."""
    before.flags[row] &= ~ASLEEP
    after.flags[row] &= ~ASLEEP


@inline
def fall_asleep(scene: Scene, crowd: Crowd, row: int) -> None:
    crowd.flags[row] |= ASLEEP
    crowd.tracks[row].signature = _signature(scene, sleeper_reach(crowd, row))


@inline
def sleeps_until_loaded(scene: Scene, crowd: Crowd, row: int) -> bool:
    """Whether a dynamic entity is in unloaded land. If so, this has been its step."""
    if not must_wait(scene, bounds_of(crowd, row)):
        return False
    hold(crowd.walkers[row])
    fall_asleep(scene, crowd, row)
    return True


@inline
def _signature(scene: Scene, reach: Box) -> int:
    """A number that changes when the blocks within a reach do, or are loaded or unloaded."""
    region = grown(reach, OVERHANG)
    first, last = chunk_key(cell_of(region.low)), chunk_key(cell_of(region.high))
    total = ships_revision(scene, region) % (1 << 48)
    for x in range(first.x, last.x + 1):
        for y in range(first.y, last.y + 1):
            for z in range(first.z, last.z + 1):
                revision = 2 * find_chunk(scene.chunks, Cell(x, y, z)).revision + is_loaded(scene, Cell(x, y, z))
                total = (total * 8191 + revision % (1 << 48)) % ((1 << 49) - 81)
    return total


@kernel
def changed_regions(old: SolidTree, old_solids: Table[SolidRow], scene: Scene) -> bytes:
    """Boxes around where solids have come, gone or passed."""
    boxes = local(_Regions).boxes
    slot = 0
    for index in range(len(old.poses)):
        pose = old.poses[index]
        while slot < len(scene.poses) and scene.poses[slot].id < pose.id:
            boxes.append(scene.poses[slot].bounds)
            slot += 1
        if slot == len(scene.poses) or scene.poses[slot].id > pose.id:
            boxes.append(pose.bounds)
            continue
        new = scene.poses[slot]
        if old_solids[index].serial != scene.solids[slot].serial or not is_same_pose(pose, new):
            boxes.append(region_passed(pose, new) if new.teleports == pose.teleports else pose.bounds)
            boxes.append(new.bounds)
        slot += 1
    for new in scene.poses.part(slot, len(scene.poses) - slot):
        boxes.append(new.bounds)
    return bytes(boxes)


@kernel
def wake_near(scene: Scene, before: Crowd, after: Crowd, seen_edits: int, regions: Table[Box]) -> bool:
    """Solids have changed in the regions, and `seen_edits` is an earlier `edit_count`. Returns whether any woke."""
    items = scratch(Item, len(regions))
    for number in range(len(regions)):
        items[number] = Item(regions[number], number)
    search, nodes = local(Search), bvh.nodes_over(items)
    has_woken = False
    edited = grown(edited_since(scene, seen_edits), OVERHANG)
    for row in range(before.count):
        is_disturbed = False
        if is_sleeper(before.flags[row]):
            reach = sleeper_reach(before, row)
            is_disturbed = touches(edited, reach) and _signature(scene, reach) != before.tracks[row].signature
            bvh.begin(search, nodes)
            while search.waiting > 0 and not is_disturbed and touches(nodes[0].bounds, reach):
                leaf = bvh.next_in_box(search, nodes, reach)
                for item in items.part(leaf.first, leaf.size):
                    is_disturbed |= touches(item.bounds, reach)
        elif scene.is_streamed and before.flags[row] & (ASLEEP | KINEMATIC | FROZEN) == ASLEEP | KINEMATIC:
            bounds = bounds_of(before, row)
            is_disturbed = touches(edited, bounds) and must_wait(scene, bounds) != before.walkers[row].hit_unloaded
        if is_disturbed:
            wake(before, after, row)
            has_woken = True
    return has_woken
