"""Sweeping a projectile against the solids that have moved since it last saw them, each in its own frame.

There its path is straight if the solid has only shifted. If the solid has turned, the path is a curve, and is followed
by chords. Those join up, so however few they are, nothing slips between two.
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.rotation import chord_between, inverse, same_basis, to_local, to_world, turned_bounds
from voxelcollide.kernels.core.sorting import sort_in_place
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    Box,
    Interval,
    Vec3,
    grown,
    length,
    middle,
    shifted,
    touches,
    union,
)
from voxelcollide.kernels.entities.past import Past, pose_seen
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Item, Node, Search
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.movement.solid_motion import (
    SolidMotion,
    displacement,
    has_travelled,
    pose_at,
    region_passed,
)
from voxelcollide.kernels.runtime import List, Table, helper, inline, local, scratch
from voxelcollide.kernels.scene.filters import QueryFilter, with_poses
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.queries import NO_HIT, HitRow, hit_in
from voxelcollide.kernels.scene.records import Scene, SolidPose, find_pose
from voxelcollide.kernels.scene.shapes import sweep_shape

SAG = 1e-3  # how far a chord may stray from the curve, unless that would take more than MOST_CHORDS
MOST_CHORDS = 256
MARGIN = 1.0  # around a solid's bounds, within which the path is swept


class MovedSolidTree(NamedTuple):
    """An item is around all that a solid may have passed. Its number is that of the solid's first pose in the past."""

    items: Table[Item]
    nodes: Table[Node]


class Sweeper(Nearby):
    moved: List[int]  # the indices of some poses in the past
    pose: Annotated[Table[SolidPose], 1]


class SolidHit(NamedTuple):
    """The solid has carried both the hit and the projectile on, to the end of its motion."""

    hit: HitRow
    position: Vec3  # of the projectile


@helper
def find_moved_solids(scene: Scene, past: Past) -> MovedSolidTree:
    may_differ = scene.has_moved_solids and (past.stamp != scene.stamp or len(past.looks) > 0)
    items, count, first, passed = scratch(Item, len(past.poses) if may_differ else 0), 0, 0, NOWHERE
    for index in range(len(items)):
        old = past.poses[index]
        slot = index if index < len(scene.poses) and scene.poses[index].id == old.id else find_pose(scene.poses, old.id)
        if slot >= 0 and has_travelled(old, scene.poses[slot]):
            passed = union(passed, region_passed(old, scene.poses[slot]))
        if index + 1 == len(items) or past.poses[index + 1].id != old.id:
            items[count] = Item(passed, first)
            count += passed.low.x <= passed.high.x
            first, passed = index + 1, NOWHERE
    return MovedSolidTree(items.part(0, count), bvh.nodes_over(items.part(0, count)))


@helper
def list_moved(sweeper: Sweeper, tree: MovedSolidTree, past: Past, look: int, region: Box) -> None:
    """List the old poses, by ascending id, of the solids that have passed through a region since a look."""
    search, scene = local(Search), sweeper.scene
    sweeper.moved.truncate(0)
    bvh.begin(search, tree.nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, tree.nodes, region)
        for item in tree.items.part(leaf.first, leaf.size):
            seen = pose_seen(past, item.number, look) if touches(item.bounds, region) else -1
            if seen >= 0:
                old = past.poses[seen]
                new = scene.poses[find_pose(scene.poses, old.id)]
                if has_travelled(old, new) and touches(region_passed(old, new), region):
                    sweeper.moved.append(seen)
    sort_in_place(sweeper.moved)


@helper
def sweep_moving(
    sweeper: Sweeper, solid: SolidMotion, shape: Convex, start: Vec3, motion: Vec3, query_filter: QueryFilter
) -> SolidHit:
    """The shape and the solid both take the whole of a step for their motions."""
    chords, earlier = _chord_count(solid, start, motion), solid.old
    for chord in range(chords):
        pose = pose_at(solid, (chord + 1) / chords)
        place = start + motion * (chord / chords)
        carried = displacement(earlier, pose, place)
        origin, path = place + carried, motion / chords - carried
        enter, leave = _times_near(solid, pose, shifted(shape.bounds, origin), path)
        if enter <= leave:
            sweeper.pose[0] = pose
            only = with_poses(query_filter, sweeper.pose, pose.id)
            hit = sweep_shape(sweeper, shape, origin + path * enter, path * (leave - enter), only)
            if hit.fraction < math.inf:
                share = enter + (leave - enter) * hit.fraction
                stop, time = origin + path * share, (chord + share) / chords
                return SolidHit(
                    _taken_along(sweeper.scene, hit, pose, solid.new, time, length(motion)),
                    stop + displacement(pose, solid.new, stop),
                )
        earlier = pose
    return SolidHit(NO_HIT, start)


@inline
def _chord_count(solid: SolidMotion, start: Vec3, motion: Vec3) -> int:
    """In a turning frame, a straight path is bent by the centrifugal and the Coriolis force."""
    angle = chord_between(solid.old.basis, solid.new.basis)
    if angle == 0.0:
        return 1
    speed = length(displacement(solid.old, solid.new, start)) + length(motion) * (2.0 + angle)
    return max(math.ceil(min(math.sqrt(angle * speed / (8 * SAG)), float(MOST_CHORDS))), 1)


@inline
def _times_near(solid: SolidMotion, pose: SolidPose, box: Box, path: Vec3) -> Interval:
    """The part of a path that may meet the solid. Sweeping it all would be slow if the solid has come from far."""
    own = turned_bounds(inverse(pose.basis), shifted(box, -pose.position))
    moving = bvh.swept_box(middle(own), to_local(pose.basis, path), (own.high - own.low) * 0.5)
    return bvh.times_in(moving, grown(solid.own_bounds, MARGIN), 1.0)


@inline
def _taken_along(scene: Scene, hit: HitRow, then: SolidPose, now: SolidPose, time: float, distance: float) -> HitRow:
    point, normal = hit.point + displacement(then, now, hit.point), hit.normal
    if not same_basis(then.basis, now.basis):
        normal = to_world(now.basis, to_local(then.basis, normal))
    return hit_in(scene, time, time * distance, point, normal, hit.source)
