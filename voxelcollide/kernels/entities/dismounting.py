"""Where a child goes when it is detached, and how it moves on."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.tolerances import MAX_BODY_SIZE
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, greatest, is_zero, middle, shifted
from voxelcollide.kernels.entities.crowd import (
    body_of_walker,
    bounds_of,
    entity_layers,
    index_in,
    own_bounds_of,
    row_of,
)
from voxelcollide.kernels.entities.families import parent_of, ride_of
from voxelcollide.kernels.entities.fields import ATTACHED, DYNAMIC, FROZEN, NONE, OWN_LOOK, SOLID, WALKER, Crowd
from voxelcollide.kernels.entities.past import Past, recall, seen_by
from voxelcollide.kernels.movement.depenetration import ESCAPE_BUDGET, FOUND, nearest_free_offset
from voxelcollide.kernels.movement.riding import Rider, find_motions
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, local, quick_kernel
from voxelcollide.kernels.scene.cast import LEAVING, cast
from voxelcollide.kernels.scene.filters import Layers, QueryFilter, meeting, with_poses
from voxelcollide.kernels.scene.land import must_wait
from voxelcollide.kernels.scene.queries import THINNEST, begin_box_query
from voxelcollide.kernels.scene.records import NO_SOLID, Scene

REACH = 16.0  # of the search for a clear place


class Dismount(NamedTuple):
    row: int
    position: Vec3
    velocity: Vec3
    deck: int
    deck_velocity: Vec3
    watcher: int  # the row whose look at the solids it takes over, or NONE


class _Dismounts(Record):
    rows: List[int]
    found: List[Dismount]


@quick_kernel
def find_children(crowd: Crowd, rows: Table[int]) -> bytes:
    """The children of the `doomed` rows, which ascend, except those that are doomed too."""
    children = local(_Dismounts).rows
    for row in rows:
        child = row_of(crowd, crowd.links[row].first_child)
        while child != NONE:
            if index_in(rows, child) == NONE:
                children.append(child)
            child = row_of(crowd, crowd.links[child].following)
    return bytes(children)


@quick_kernel
def plan_dismounts(scene: Scene, crowd: Crowd, past: Past, rows: Table[int], gone: Table[int]) -> bytes:
    """A `Dismount` for each child. `gone` are the ascending ids of the solids that are about to be destroyed."""
    mover, found = local(Rider), local(_Dismounts).found
    mover.scene = scene
    for row in rows:
        velocity = crowd.velocities[row]
        deck, kept = _deck_of(crowd, row)
        if deck == NO_SOLID or index_in(gone, deck) != NONE:
            deck, kept = NO_SOLID, ZERO
        place, root = _clear_place(mover, crowd, past, row, gone), row_of(crowd, crowd.links[row].root)
        watcher = root if _rides_with_root(crowd, row) else NONE
        found.append(Dismount(row, place, kept_to_speed(velocity - kept), deck, kept, watcher))
    return bytes(found)


@inline
def _deck_of(crowd: Crowd, row: int) -> tuple[int, Vec3]:
    """The solid that it leaves as if by a jump, and its velocity: its root, or what its root rides."""
    root = row_of(crowd, crowd.links[row].root)
    if not crowd.flags[row] & (WALKER | DYNAMIC) or crowd.flags[root] & (FROZEN | ATTACHED):
        return NO_SOLID, ZERO
    if crowd.flags[row] & WALKER and not crowd.tunings[crowd.profiles[row]].keeps_ground_velocity:
        return NO_SOLID, ZERO
    status = crowd.walkers[root]
    if crowd.flags[root] & SOLID:
        return crowd.physics[root].solid, crowd.velocities[row]
    return status.support.solid if status.on_ground else status.deck, kept_to_speed(ride_of(status))


@helper
def _clear_place(mover: Rider, crowd: Crowd, past: Past, row: int, gone: Table[int]) -> Vec3:
    """The one nearest to it or, if that is beyond a wall, to its parent. Points and what waits for land stay put."""
    position, layers, box = crowd.positions[row], entity_layers(crowd, row), own_bounds_of(crowd, row)
    if crowd.flags[row] & WALKER:
        box, tuning = body_of_walker(crowd, row), crowd.tunings[crowd.profiles[row]]
        layers = Layers(layers.layer, layers.mask, layers.world_mask & tuning.mask)
    if not 0.0 < greatest(box.high - box.low) <= MAX_BODY_SIZE or must_wait(mover.scene, shifted(box, position)):
        return position
    parent = parent_of(crowd, row)
    query_filter, found, is_found = _as_its_root_sees(mover, crowd, past, row, meeting(layers, gone)), position, False
    for attempt in range(2):
        start = position if attempt == 0 else crowd.positions[parent]
        begin_box_query(mover, shifted(box, start), THINNEST, query_filter)
        status, offset = nearest_free_offset(mover, REACH, math.inf, ESCAPE_BUDGET, False)
        if status == FOUND:
            place, parent_center = kept_in_world(start + offset), middle(bounds_of(crowd, parent))
            begin_box_query(mover, Box(parent_center, parent_center), THINNEST, query_filter)
            if is_zero(offset) or cast(mover, ZERO, place + middle(box) - parent_center, LEAVING).obstacle < 0:
                return place
            found, is_found = found if is_found else place, True
    return found


@inline
def _rides_with_root(crowd: Crowd, row: int) -> bool:
    """Whether it takes over its root's look, so that solids carry it alike. Only a walker can take an OWN_LOOK."""
    root = row_of(crowd, crowd.links[row].root)
    can_share = crowd.flags[row] & WALKER != 0 or crowd.tracks[root].look != OWN_LOOK
    return can_share and crowd.flags[root] & (WALKER | DYNAMIC) != 0 and not crowd.flags[root] & FROZEN


@inline
def _as_its_root_sees(mover: Rider, crowd: Crowd, past: Past, row: int, base: QueryFilter) -> QueryFilter:
    mover.poses.truncate(0)
    if _rides_with_root(crowd, row):
        root, mover.own_filter = row_of(crowd, crowd.links[row].root), base
        recall(mover, past, crowd, root, greatest(bounds_of(crowd, root).high - bounds_of(crowd, root).low))
        find_motions(mover, seen_by(mover))
        for motion in mover.motions:
            mover.poses.append(motion.old)
    return with_poses(base, mover.poses.part(0, len(mover.poses)), NO_SOLID)
