"""Projectiles: each is swept along its true path against the world and against the other entities."""

from __future__ import annotations

import math
from typing import Annotated

from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.rotation import to_local, to_world
from voxelcollide.kernels.core.tolerances import OVERLAP, SUPPORT_PROBE
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, is_zero, length, swept, touches
from voxelcollide.kernels.entities.crowd import (
    bounds_of,
    collider_of,
    entity_layers,
    has_collider,
    interact,
    row_of,
    solid_of_owner,
)
from voxelcollide.kernels.entities.fields import FROZEN, HALTED, LANDED, NONE, PROJECTILE, PUT, TRIGGER, Anchor, Crowd
from voxelcollide.kernels.entities.flight import fly, motion_left, share_to_edge
from voxelcollide.kernels.entities.status import clear_contacts, note_contact
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Item, Search
from voxelcollide.kernels.geometry.convex.cast import cast
from voxelcollide.kernels.geometry.convex.shape import Convex, set_box
from voxelcollide.kernels.runtime import Record, Table, helper, inline, kernel, local, scratch
from voxelcollide.kernels.scene.filters import meeting
from voxelcollide.kernels.scene.land import must_wait
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.queries import NO_HIT, HitRow, hit_of, sweep
from voxelcollide.kernels.scene.records import (
    NO_CELL,
    NO_SOLID,
    NO_SOURCE,
    UNLOADED,
    Scene,
    SolidTree,
    find_pose,
    is_unloaded,
)
from voxelcollide.kernels.scene.shapes import sweep_shape


class Shot(Record):
    """One projectile's step."""

    row: int
    entity: int  # that it hit, or 0
    velocity: Vec3
    motion: Vec3
    hit: HitRow
    has_landed: bool


class _Shooter(Nearby):
    owner: Annotated[Table[int], 1]  # the id of its solid


@helper
def aim(crowd: Crowd, rows: Table[int], shots: Table[Shot]) -> None:
    for index in range(len(rows)):
        shot = shots[index]
        shot.row, shot.entity, shot.velocity = rows[index], 0, crowd.velocities[rows[index]]
        shot.motion = motion_left(crowd, shot.row)


@helper
def shoot_at_world(scene: Scene, crowd: Crowd, shots: Table[Shot]) -> None:
    near = local(_Shooter)
    near.scene = scene
    for shot in shots:
        share = share_to_edge(near, bounds_of(crowd, shot.row), shot.motion) if scene.is_streamed else math.inf
        shot.hit = NO_HIT if share == 0.0 else _sweep_projectile(near, crowd, shot.row, shot.motion)
        if share < shot.hit.fraction:
            shot.hit = HitRow(0.0, share, ZERO, ZERO, NO_CELL, UNLOADED)


@helper
def _sweep_projectile(near: _Shooter, crowd: Crowd, row: int, motion: Vec3) -> HitRow:
    near.owner[0] = solid_of_owner(crowd, row) if near.scene.has_driven_solids else NO_SOLID
    query_filter = meeting(entity_layers(crowd, row), near.owner)
    if not has_collider(crowd, row):
        return sweep(near, bounds_of(crowd, row), motion, query_filter)
    return sweep_shape(near, collider_of(crowd, row), crowd.positions[row], motion, query_filter)


@helper
def shoot_at_entities(crowd: Crowd, earlier: Table[Vec3], shots: Table[Shot]) -> None:
    """Targets have already moved, from `earlier`."""
    items, count = scratch(Item, len(shots)), 0
    for number in range(len(shots)):
        items[count] = Item(swept(bounds_of(crowd, shots[number].row), shots[number].motion), number)
        count += shots[number].hit.fraction > 0.0  # or it gets nowhere, as when it waits for land
    if count == 0:
        return
    items = items.part(0, count)
    search, point, nodes = local(Search), local(Convex), bvh.nodes_over(items)
    set_box(point, Box(ZERO, ZERO))
    for row in range(crowd.count):
        if has_collider(crowd, row) and not crowd.flags[row] & (PROJECTILE | TRIGGER):
            path = swept(bounds_of(crowd, row), earlier[row] - crowd.positions[row])
            bvh.begin(search, nodes)
            while search.waiting > 0:
                leaf = bvh.next_in_box(search, nodes, path)
                for item in items.part(leaf.first, leaf.size):
                    if touches(item.bounds, path):
                        _shoot_at(crowd, shots[item.number], point, row, earlier[row])


@helper
def _shoot_at(crowd: Crowd, shot: Shot, point: Convex, target: int, target_start: Vec3) -> None:
    row = shot.row
    if crowd.physics[row].owner == crowd.ids[target] or not interact(crowd.filters[row], crowd.filters[target]):
        return
    shape = collider_of(crowd, row) if has_collider(crowd, row) else point
    # As the target sees it, so that two that cross within the tick still meet.
    motion = shot.motion
    dodge = crowd.positions[target] - target_start
    met = cast(shape, crowd.positions[row], motion - dodge, collider_of(crowd, target), target_start, OVERLAP)
    if met.fraction < shot.hit.fraction:
        place = met.point + dodge * met.fraction
        shot.hit = hit_of(met.fraction, met.fraction * length(motion), place, met.normal, NO_SOURCE)
        shot.entity = crowd.ids[target]


@helper
def land(scene: Scene, crowd: Crowd, earlier: Table[Vec3], shots: Table[Shot]) -> bool:
    """Move each as far as it gets. Returns whether any has hit something."""
    near, has_landed = local(_Shooter), False
    near.scene = scene
    for shot in shots:
        row = shot.row
        clear_contacts(crowd.walkers[row])
        shot.has_landed = shot.hit.fraction < math.inf and not is_unloaded(shot.hit.source)
        if not shot.has_landed:
            fly(crowd, row, shot.motion, shot.hit.fraction)
        else:
            crowd.positions[row] = kept_in_world(crowd.positions[row] + shot.motion * shot.hit.fraction)
            crowd.velocities[row] = ZERO
            crowd.flags[row] = crowd.flags[row] & ~HALTED | LANDED
            has_landed = True
            crowd.anchors[row] = _anchor_of(near, crowd, earlier, shot)
            if not shot.entity:
                note_contact(crowd.walkers[row], shot.hit.normal, shot.hit.source)
    return has_landed


@helper
def _anchor_of(near: _Shooter, crowd: Crowd, earlier: Table[Vec3], shot: Shot) -> Anchor:
    position = crowd.positions[shot.row]
    if shot.entity:
        target = row_of(crowd, shot.entity)
        target_then = earlier[target] + (crowd.positions[target] - earlier[target]) * shot.hit.fraction
        return Anchor(NO_SOLID, shot.entity, position - target_then, ZERO, 0.0)
    if shot.hit.source.solid != NO_SOLID:
        pose = near.scene.poses[find_pose(near.scene.poses, shot.hit.source.solid)]
        return Anchor(pose.id, 0, to_local(pose.basis, position - pose.position), ZERO, 0.0)
    is_stuck = _is_stuck(near, crowd, shot.row, shot.hit.normal)
    return Anchor(NO_SOLID, 0, ZERO, shot.hit.normal if is_stuck else ZERO, 0.0)


@inline
def _is_stuck(near: _Shooter, crowd: Crowd, row: int, normal: Vec3) -> bool:
    return _sweep_projectile(near, crowd, row, normal * -SUPPORT_PROBE).fraction < math.inf


@kernel
def follow_anchors(scene: Scene, before: Crowd, crowd: Crowd, past: SolidTree, has_changed: bool) -> None:
    """Move each landed projectile with what it hit, and let it fly again if that is gone.

    If what it hit was put somewhere else, its own path begins there too.
    """
    near = local(_Shooter)
    near.scene = scene
    for row in range(crowd.count):
        if crowd.flags[row] & (LANDED | FROZEN) == LANDED:
            anchor = crowd.anchors[row]
            holds = True
            if anchor.entity:
                target = row_of(crowd, anchor.entity)
                holds = target != NONE and has_collider(crowd, target)
                if holds:
                    crowd.positions[row] = kept_in_world(crowd.positions[target] + anchor.offset)
                    if crowd.flags[target] & PUT:
                        crowd.tracks[row].latest = kept_in_world(before.positions[target] + anchor.offset)
            elif anchor.solid != NO_SOLID:
                slot = find_pose(scene.poses, anchor.solid)
                holds = slot >= 0
                if holds:
                    crowd.positions[row] = kept_in_world(
                        scene.poses[slot].position + to_world(scene.poses[slot].basis, anchor.offset)
                    )
                    seen = find_pose(past.poses, anchor.solid)
                    if seen >= 0 and past.poses[seen].teleports != scene.poses[slot].teleports:
                        crowd.tracks[row].latest = crowd.positions[row]
            elif has_changed and not is_zero(anchor.normal):
                holds = _is_stuck(near, crowd, row, anchor.normal)
            crowd.walkers[row].hit_unloaded = must_wait(scene, bounds_of(crowd, row))
            if not holds:
                crowd.flags[row] &= ~LANDED
