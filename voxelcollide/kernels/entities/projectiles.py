"""Projectiles: each is swept along its true path against the world and against the other entities."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.decks import leave_deck
from voxelcollide.kernels.core.fields import MAX_ID
from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.rotation import to_local, to_world
from voxelcollide.kernels.core.tolerances import OVERLAP, SKIN, SUPPORT_PROBE
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, grown, is_zero, length, swept, touches
from voxelcollide.kernels.entities.crowd import (
    are_related,
    bounds_of,
    collider_of,
    entity_layers,
    has_collider,
    interact,
    row_of,
    solid_of_owner,
)
from voxelcollide.kernels.entities.families import carry_some
from voxelcollide.kernels.entities.fields import (
    ATTACHED,
    FROZEN,
    HALTED,
    LANDED,
    NONE,
    PARENT,
    PIERCEABLE,
    PROJECTILE,
    PUT,
    SOLID,
    TICKED,
    TRIGGER,
    Anchor,
    Crowd,
)
from voxelcollide.kernels.entities.flight import fly, motion_left, share_to_edge
from voxelcollide.kernels.entities.moving_solids import (
    Sweeper,
    find_moved_solids,
    list_moved,
    sweep_moving,
)
from voxelcollide.kernels.entities.past import Past, pose_seen
from voxelcollide.kernels.entities.rules.missiles import (
    has_flight_rules,
    sweeps_collider,
    swept_bounds,
    velocity_after_move,
    velocity_of_move,
    way_back,
)
from voxelcollide.kernels.entities.status import clear_contacts, note_contact
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Item, Search
from voxelcollide.kernels.geometry.convex.cast import cast
from voxelcollide.kernels.geometry.convex.shape import Convex, set_box
from voxelcollide.kernels.movement.solid_motion import has_travelled, motion_between
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, kernel, local, scratch
from voxelcollide.kernels.scene.filters import NO_IDS, QueryFilter, meeting, sees_solid
from voxelcollide.kernels.scene.land import must_wait
from voxelcollide.kernels.scene.queries import NO_HIT, HitRow, hit_of, sweep, sweep_one
from voxelcollide.kernels.scene.records import (
    AIR,
    NO_CELL,
    NO_SOLID,
    NO_SOURCE,
    UNLOADED,
    Scene,
    SolidTree,
    blocks_in,
    find_pose,
    is_unloaded,
)
from voxelcollide.kernels.scene.shapes import sweep_shape
from voxelcollide.kernels.scene.ships import mask_aboard


class Shot(Record):
    """One projectile's step."""

    row: int
    entity: int  # that it hit, or 0
    velocity: Vec3
    motion: Vec3
    hit: HitRow
    has_landed: bool
    has_met_moving: bool  # its hit is on a solid that has moved
    stop: Vec3  # if so, where that has taken it by the end of the step


class _Shooter(Sweeper):
    excluded: List[int]  # the ids of solids


@helper
def aim(rows: Table[int], shots: Table[Shot]) -> None:
    for index in range(len(rows)):
        shots[index].row, shots[index].entity = rows[index], 0


@helper
def shoot_at_world(scene: Scene, crowd: Crowd, past: Past, shots: Table[Shot]) -> None:
    near, moved = local(_Shooter), find_moved_solids(scene, past)
    near.scene = scene
    for shot in shots:
        row = shot.row
        shot.velocity = velocity_of_move(near, crowd, row) if has_flight_rules(crowd, row) else crowd.velocities[row]
        shot.motion = motion_left(crowd, row, shot.velocity)
        share = share_to_edge(near, swept_bounds(crowd, row), shot.motion) if scene.is_streamed else math.inf
        shot.hit, shot.has_met_moving = NO_HIT, False
        if share > 0.0 and len(moved.nodes) > 0:
            list_moved(
                near, moved, past, crowd.tracks[row].look, grown(swept(swept_bounds(crowd, row), shot.motion), SKIN)
            )
            _shoot_among_moving(near, crowd, past, shot)
        elif share > 0.0:
            shot.hit = _sweep_projectile(
                near, crowd, row, crowd.positions[row], shot.motion, _filter_of(near, crowd, row)
            )
        if share < shot.hit.fraction:
            shot.hit, shot.has_met_moving = HitRow(0.0, share, ZERO, ZERO, NO_CELL, UNLOADED), False


@inline
def _filter_of(near: _Shooter, crowd: Crowd, row: int) -> QueryFilter:
    near.excluded.truncate(0)
    if near.scene.has_driven_solids:
        near.excluded.append(solid_of_owner(crowd, row))
    return meeting(entity_layers(crowd, row), near.excluded.part(0, len(near.excluded)))


@helper
def _sweep_projectile(near: _Shooter, crowd: Crowd, row: int, start: Vec3, motion: Vec3, met: QueryFilter) -> HitRow:
    if not sweeps_collider(crowd, row):
        return sweep(near, Box(start, start), motion, met)
    return sweep_shape(near, collider_of(crowd, row), start, motion, met)


@helper
def _shoot_among_moving(near: _Shooter, crowd: Crowd, past: Past, shot: Shot) -> None:
    """At each of the listed solids in its own frame, and then at all else."""
    scene, row, point = near.scene, shot.row, local(Convex)
    set_box(point, Box(ZERO, ZERO))
    shape = collider_of(crowd, row) if sweeps_collider(crowd, row) else point
    query_filter = _filter_of(near, crowd, row)
    for seen in near.moved:
        old = past.poses[seen]
        slot = find_pose(scene.poses, old.id)
        if sees_solid(query_filter, old.id, scene.solids[slot]):
            solid = motion_between(old, scene.poses[slot], scene.solids[slot].bounds)
            met = sweep_moving(near, solid, shape, crowd.positions[row], shot.motion, query_filter)
            if met.hit.fraction < shot.hit.fraction:
                shot.hit, shot.stop, shot.has_met_moving = met.hit, met.position, True
    for seen in near.moved:
        near.excluded.append(past.poses[seen].id)
    others = meeting(query_filter.layers, near.excluded.part(0, len(near.excluded)))
    hit = _sweep_projectile(near, crowd, row, crowd.positions[row], shot.motion, others)
    if hit.fraction <= shot.hit.fraction:
        shot.hit, shot.has_met_moving = hit, False


@helper
def carry_along_shots(before: Crowd, crowd: Crowd, shots: Table[Shot]) -> None:
    """Place their children as if no entity were in the way, so that those are moving targets for the other shots."""
    for shot in shots:
        if crowd.flags[shot.row] & PARENT:
            start = crowd.positions[shot.row]
            crowd.positions[shot.row] = start + shot.motion * min(shot.hit.fraction, 1.0)
            carry_some(before, crowd, shot.row, MAX_ID)
            crowd.positions[shot.row] = start


@helper
def shoot_at_entities(scene: Scene, crowd: Crowd, past: Past, earlier: Table[Vec3], shots: Table[Shot]) -> None:
    """The targets have already moved in this step. `earlier` has where they were before."""
    items, count = scratch(Item, len(shots)), 0
    for number in range(len(shots)):
        items[count] = Item(swept(swept_bounds(crowd, shots[number].row), shots[number].motion), number)
        count += shots[number].hit.fraction > 0.0  # or it gets nowhere, as when it waits for land
    if count == 0:
        return
    items = items.part(0, count)
    search, point, nodes = local(Search), local(Convex), bvh.nodes_over(items)
    set_box(point, Box(ZERO, ZERO))
    for row in range(crowd.count):
        if has_collider(crowd, row) and not crowd.flags[row] & (PROJECTILE | TRIGGER) and not _is_pierced(crowd, row):
            path = swept(bounds_of(crowd, row), _start_of(crowd, earlier, row) - crowd.positions[row])
            bvh.begin(search, nodes)
            while search.waiting > 0:
                leaf = bvh.next_in_box(search, nodes, path)
                for item in items.part(leaf.first, leaf.size):
                    if touches(item.bounds, path) and not _was_swept(scene, crowd, past, shots[item.number].row, row):
                        _shoot_at(crowd, shots[item.number], point, row, _start_of(crowd, earlier, row))


@inline
def _is_pierced(crowd: Crowd, row: int) -> bool:
    return crowd.flags[row] & (PIERCEABLE | SOLID) == PIERCEABLE


@inline
def _start_of(crowd: Crowd, earlier: Table[Vec3], row: int) -> Vec3:
    """Where a target was as this tick began. A view moves its walker, and that one's children, ahead of the step."""
    is_ahead = crowd.flags[row] & (TICKED | ATTACHED) != 0 and not crowd.flags[row] & PUT
    return crowd.tracks[row].latest if is_ahead else earlier[row]


@inline
def _was_swept(scene: Scene, crowd: Crowd, past: Past, row: int, target: int) -> bool:
    """Whether the projectile has met the target already, as a moving solid of the world."""
    first = find_pose(past.poses, crowd.physics[target].solid) if crowd.flags[target] & SOLID else -1
    seen = -1 if first < 0 else pose_seen(past, first, crowd.tracks[row].look)
    return seen >= 0 and has_travelled(past.poses[seen], scene.poses[find_pose(scene.poses, past.poses[seen].id)])


@helper
def _shoot_at(crowd: Crowd, shot: Shot, point: Convex, target: int, target_start: Vec3) -> None:
    row = shot.row
    if crowd.physics[row].owner == crowd.ids[target] or not interact(crowd.filters[row], crowd.filters[target]):
        return
    if crowd.flags[target] & (ATTACHED | PARENT):
        owner = row_of(crowd, crowd.physics[row].owner)
        if are_related(crowd, row, target) or (owner != NONE and are_related(crowd, owner, target)):
            return
    shape = collider_of(crowd, row) if sweeps_collider(crowd, row) else point
    # As the target sees it, so that two that cross within the tick still meet.
    motion = shot.motion
    dodge = crowd.positions[target] - target_start
    met = cast(shape, crowd.positions[row], motion - dodge, collider_of(crowd, target), target_start, OVERLAP)
    if met.fraction < shot.hit.fraction:
        place = met.point + dodge * met.fraction
        shot.hit = hit_of(met.fraction, met.fraction * length(motion), place, met.normal, NO_SOURCE)
        shot.entity, shot.has_met_moving = crowd.ids[target], False


@helper
def land(scene: Scene, crowd: Crowd, earlier: Table[Vec3], shots: Table[Shot]) -> bool:
    """Move each as far as it gets. Returns whether any has hit something."""
    near, has_landed = local(_Shooter), False
    near.scene = scene
    for shot in shots:
        row = shot.row
        clear_contacts(crowd.walkers[row])
        leave_deck(crowd.walkers[row])
        shot.has_landed = shot.hit.fraction < math.inf and not is_unloaded(shot.hit.source)
        if not shot.has_landed:
            velocity = crowd.velocities[row]
            fly(crowd, row, shot.motion, shot.hit.fraction)
            if shot.hit.fraction >= 1.0 and has_flight_rules(crowd, row):
                crowd.velocities[row] = velocity_after_move(near, crowd, row, velocity)
        else:
            stop = shot.stop if shot.has_met_moving else crowd.positions[row] + shot.motion * shot.hit.fraction
            crowd.positions[row] = kept_in_world(stop)
            crowd.velocities[row] = ZERO
            crowd.flags[row] = crowd.flags[row] & ~HALTED | LANDED
            has_landed = True
            crowd.anchors[row] = _anchor_of(near, crowd, earlier, shot)
            if not shot.entity:
                note_contact(crowd.walkers[row], shot.hit.normal, shot.hit.source)
            if not shot.entity and crowd.physics[row].back_off > 0.0:
                _back_off(near, crowd, shot)
    return has_landed


@helper
def _back_off(near: _Shooter, crowd: Crowd, shot: Shot) -> None:
    """As far as there is room. It stays anchored where it struck."""
    row, distance = shot.row, crowd.physics[shot.row].back_off
    start = crowd.positions[row]
    back = way_back(distance, ZERO if shot.has_met_moving else shot.motion, shot.hit.normal)
    back *= min(_sweep_projectile(near, crowd, row, start, back, _filter_of(near, crowd, row)).fraction, 1.0)
    crowd.positions[row] = kept_in_world(start + back)
    anchor = crowd.anchors[row]
    solid, offset, contact = anchor.solid, anchor.offset, anchor.contact
    if solid == NO_SOLID:
        contact = start - crowd.positions[row]
    else:
        offset += to_local(near.scene.poses[find_pose(near.scene.poses, solid)].basis, back)
    crowd.anchors[row] = Anchor(solid, 0, offset, anchor.normal, contact, 0.0)


@helper
def _anchor_of(near: _Shooter, crowd: Crowd, earlier: Table[Vec3], shot: Shot) -> Anchor:
    position, hit = crowd.positions[shot.row], shot.hit
    if shot.entity:
        target = row_of(crowd, shot.entity)
        start = _start_of(crowd, earlier, target)
        target_then = start + (crowd.positions[target] - start) * hit.fraction
        return Anchor(NO_SOLID, shot.entity, position - target_then, ZERO, ZERO, 0.0)
    anchor = Anchor(NO_SOLID, 0, ZERO, hit.normal, ZERO, 0.0)
    if hit.source.solid != NO_SOLID:
        pose = near.scene.poses[find_pose(near.scene.poses, hit.source.solid)]
        offset = to_local(pose.basis, position - pose.position)
        contact = to_local(pose.basis, hit.point - pose.position)
        anchor = Anchor(pose.id, 0, offset, to_local(pose.basis, hit.normal), contact, 0.0)
    if hit.source.block != AIR and _is_stuck(near, crowd, shot.row, anchor):
        return anchor
    return Anchor(anchor.solid, 0, anchor.offset, ZERO, ZERO, 0.0)


@helper
def _is_stuck(near: _Shooter, crowd: Crowd, row: int, anchor: Anchor) -> bool:
    """In a ship it feels for the block around the point of contact, since its own shape does not turn with that."""
    probe = anchor.normal * -SUPPORT_PROBE
    if anchor.solid == NO_SOLID:
        start = crowd.positions[row] + anchor.contact
        return _sweep_projectile(near, crowd, row, start, probe, _filter_of(near, crowd, row)).fraction < math.inf
    tip = grown(Box(anchor.contact - probe, anchor.contact - probe), SUPPORT_PROBE / 2)
    blocks = blocks_in(near.scene, anchor.solid)
    return sweep_one(blocks, mask_aboard(crowd.physics[row].world_mask), NO_IDS, tip, probe).fraction < math.inf


@kernel
def follow_anchors(scene: Scene, before: Crowd, crowd: Crowd, past: SolidTree, has_changed: bool) -> None:
    """Move each projectile that had landed with what it hit, and let it fly again if that is gone.

    If what it hit was put somewhere else, its own path begins there too.
    """
    near = local(_Shooter)
    near.scene = scene
    for row in range(crowd.count):
        if before.flags[row] & LANDED and crowd.flags[row] & (LANDED | FROZEN) == LANDED:
            anchor = crowd.anchors[row]
            holds = True
            if anchor.entity:
                target = row_of(crowd, anchor.entity)
                holds = target != NONE and has_collider(crowd, target) and not are_related(crowd, row, target)
                if holds:
                    crowd.positions[row] = kept_in_world(crowd.positions[target] + anchor.offset)
                    if crowd.flags[target] & PUT:
                        crowd.tracks[row].latest = kept_in_world(before.positions[target] + anchor.offset)
            elif anchor.solid != NO_SOLID:
                holds = _follow_solid(near, crowd, past, row, has_changed)
            elif has_changed and not is_zero(anchor.normal):
                holds = _is_stuck(near, crowd, row, anchor)
            crowd.walkers[row].hit_unloaded = must_wait(scene, swept_bounds(crowd, row))
            if not holds:
                crowd.flags[row] &= ~LANDED


@inline
def _follow_solid(near: _Shooter, crowd: Crowd, past: SolidTree, row: int, has_changed: bool) -> bool:
    """Returns whether it still holds. What falls from a moving ship makes this step's part of the ride by itself."""
    anchor, slot = crowd.anchors[row], find_pose(near.scene.poses, crowd.anchors[row].solid)
    if slot < 0:
        crowd.velocities[row] = crowd.walkers[row].deck_velocity
        leave_deck(crowd.walkers[row])
        return False
    pose, seen = near.scene.poses[slot], find_pose(past.poses, anchor.solid)
    place = kept_in_world(pose.position + to_world(pose.basis, anchor.offset))
    holds = not has_changed or is_zero(anchor.normal) or _is_stuck(near, crowd, row, anchor)
    leave_deck(crowd.walkers[row])
    if seen >= 0 and past.poses[seen].teleports != pose.teleports:
        crowd.positions[row] = crowd.tracks[row].latest = place
    elif holds:
        crowd.walkers[row].deck_velocity = kept_to_speed(place - crowd.positions[row]) + ZERO
        crowd.positions[row] = place
    else:
        crowd.velocities[row] = kept_to_speed(place - crowd.positions[row])
    return holds
