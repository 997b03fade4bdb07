"""Dynamic entities: boxes that fall, bounce, slide, float and come to rest.

A tick is semi-implicit Euler: gravity changes the velocity, and then the box is cast along it, bouncing or sliding at
each hit. It never gains energy, except from a moving solid, a conveyor or a liquid.

Sleep is only a cache. An entity sleeps after a tick that changed nothing, so waking it for no reason changes nothing
either, and no result depends on who is asleep.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.liquids import bubbled, immersion, push_of, unit_flow
from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.tolerances import PARALLEL, PROGRESS, SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    UP,
    ZERO,
    Box,
    Cell,
    Vec3,
    cross,
    dot,
    greatest,
    grown,
    is_zero,
    length,
    middle,
    normalized,
    onto_plane,
    shifted,
    swept,
    with_y,
    within,
)
from voxelcollide.kernels.entities.crowd import (
    ASLEEP,
    DYNAMIC,
    FROZEN,
    SOLID,
    Crowd,
    Physics,
    Watch,
    bounds_of,
    collider_of,
)
from voxelcollide.kernels.movement.depenetration import FOUND, nearest_free_offset
from voxelcollide.kernels.movement.mover import StepSettings
from voxelcollide.kernels.movement.riding import Rider, find_motions, ride
from voxelcollide.kernels.runtime import Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.filters import NO_IDS, seeing
from voxelcollide.kernels.scene.nearby import Nearby, begin_query, ensure_gathered, find_solids
from voxelcollide.kernels.scene.records import (
    AIR,
    LAVA,
    NO_SOLID,
    NO_SOURCE,
    WATER,
    Scene,
    Source,
    cell_of,
    chunk_key,
    find_chunk,
    find_pose,
    material_of,
    surface_velocity_of,
)
from voxelcollide.kernels.scene.separating_axes import overlap_at

# It takes no steps, and rides on what a default body could stand on.
SETTINGS = StepSettings(0.0, math.cos(math.radians(50.0)), math.tan(math.radians(50.0)), 0.0)
MAX_HITS = 8  # in one tick; the rest of the motion is dropped
REST_SPEED = 1e-3
# Friction holds it on a slope whose tangent is up to this many times as much: 50 degrees, for a friction of 0.6.
GRIP = 2.0
ORDINARY_SLIPPERINESS = 0.6000000238418579  # as a float32
LIQUID_DRAG = 0.2  # the share of its speed that it loses in a tick, when wholly under
PUSH_OUT_BUDGET = 200_000


class SlideResult(NamedTuple):
    offset: Vec3
    velocity: Vec3
    ground_normal: Vec3  # of the last surface that held it up, if any
    ground: Source


@kernel
def step_dynamics(scene: Scene, crowd: Crowd, first: int, end: int, present: int, has_changed: bool) -> None:
    """Step those in a range of rows that are no solids. Unless the world `has_changed`, sleepers sleep on."""
    rider = local(Rider)
    rider.scene = scene
    skipped = SOLID | FROZEN | (0 if has_changed else ASLEEP)
    for row in range(first, end):
        if crowd.flags[row] & (DYNAMIC | skipped) == DYNAMIC:
            if follow_solids(rider, crowd, row, NO_IDS)[0]:
                crowd.flags[row] &= ~ASLEEP
            step_dynamic(rider, crowd, row, NO_IDS)
            crowd.watches[row] = Watch(present, crowd.positions[row])


@inline
def _begin(rider: Rider, crowd: Crowd, row: int, excluded: Table[int]) -> None:
    """Begin a query for the entity's bounding box, from the centre of its base."""
    box = collider_of(crowd, row).bounds
    feet = with_y(middle(box), box.low.y)
    rider.settings = SETTINGS
    rider.own_filter = seeing(crowd.physics[row].world_mask, excluded)
    begin_query(rider, crowd.positions[row] + feet, shifted(box, -feet), rider.own_filter)


@inline
def follow_solids(rider: Rider, crowd: Crowd, row: int, excluded: Table[int]) -> tuple[bool, bool]:
    """Let solids carry and push it. Returns whether any has moved nearby, and whether it was crushed."""
    if not rider.scene.has_moved_solids:
        return False, False
    _begin(rider, crowd, row, excluded)
    watch = crowd.watches[row]
    box = collider_of(crowd, row).bounds
    if not find_motions(rider, crowd.pasts[watch.past], watch.center, max(greatest(box.high), greatest(-box.low))):
        return False, False
    start = rider.origin
    ridden = ride(rider, start, NO_SOLID, False)
    crowd.positions[row] = kept_in_world(crowd.positions[row] + (ridden.position - start))
    return True, ridden.crushed_at < math.inf


@helper
def signature(near: Nearby, box: Box) -> int:
    """A number that changes when blocks around the box do, or when a solid comes or goes there."""
    region = grown(box, _push_out_reach(box) + SUPPORT_PROBE)
    first, last = chunk_key(cell_of(region.low)), chunk_key(cell_of(region.high))
    total = 0
    for x in range(first.x, last.x + 1):
        for y in range(first.y, last.y + 1):
            for z in range(first.z, last.z + 1):
                total = _mixed(total, find_chunk(near.scene.chunks, Cell(x, y, z)).revision)
    find_solids(near, near.scene, region)
    for slot in near.solid_slots:
        total = _mixed(total, near.scene.solids[slot].serial)
    return total


@inline
def _push_out_reach(box: Box) -> float:
    return 1.0 + greatest(box.high - box.low)


@inline
def _mixed(total: int, value: int) -> int:
    return (total * 8191 + value % (1 << 48)) % ((1 << 49) - 81)


@helper
def step_dynamic(rider: Rider, crowd: Crowd, row: int, excluded: Table[int]) -> None:
    if crowd.flags[row] & ASLEEP and crowd.signatures[row] == signature(rider, bounds_of(crowd, row)):
        return
    before = crowd.velocities[row]
    _begin(rider, crowd, row, excluded)
    offset, velocity = _move(rider, before, crowd.flights[row].gravity, crowd.flights[row].drag, crowd.physics[row])
    crowd.flags[row] &= ~ASLEEP
    if is_zero(before) and is_zero(velocity) and is_zero(offset):
        crowd.flags[row] |= ASLEEP
        crowd.signatures[row] = signature(rider, bounds_of(crowd, row))
    crowd.positions[row] = kept_in_world(crowd.positions[row] + offset)
    crowd.velocities[row] = kept_to_speed(velocity) + ZERO


@inline
def _move(rider: Rider, velocity: Vec3, gravity: float, drag: float, physics: Physics) -> tuple[Vec3, Vec3]:
    """Returns how far it moves, and its new velocity."""
    ensure_gathered(rider, swept(rider.body, velocity - UP * gravity if within(velocity, 2.0) else ZERO))
    has_room, start = _way_out(rider)
    if not has_room:
        return ZERO, ZERO
    under = 0.0
    if rider.has_effects:
        under, velocity = _in_liquids(rider, start, velocity, abs(gravity) * physics.buoyancy)
    weight = gravity * (1.0 - physics.buoyancy * under)
    slid = _collide_and_slide(rider, start, velocity, weight, physics)
    # A bounce ends above the surface, with the speed of a whole tick's fall. Take back what that has added.
    allowed = dot(velocity, velocity) - 2.0 * weight * (slid.offset.y - start.y)
    if allowed < 0.0:  # it is too slow to climb that high
        slid = SlideResult(start, ZERO, slid.ground_normal, slid.ground)
        allowed = 0.0
    after = slid.velocity
    if dot(after, after) > allowed:
        after *= math.sqrt(allowed) / length(after)
    after *= drag * (1.0 - LIQUID_DRAG * under)
    is_held = not is_zero(slid.ground_normal)
    if is_held:
        slip = onto_plane(after - _surface_velocity(rider.scene, slid.ground), slid.ground_normal)
        after -= slip * _friction_on(rider.scene, slid.ground, physics.friction)
    is_balanced = is_held or (abs(weight) < REST_SPEED / 16 and (under > 0.0 or (gravity == 0.0 and drag < 1.0)))
    is_slowing = dot(after, after) <= dot(velocity, velocity) or not is_held
    if is_balanced and within(after, REST_SPEED) and (is_slowing or within(after, PROGRESS / 16)):
        is_still = is_zero(velocity) and (not is_held or within(slid.offset - start, PROGRESS))
        return start if is_still else slid.offset, ZERO
    return slid.offset, after


@helper
def way_out(rider: Rider, crowd: Crowd, row: int, excluded: Table[int]) -> tuple[bool, Vec3]:
    """Returns whether there is room for it nearby, and the offset to there: zero if it overlaps nothing."""
    _begin(rider, crowd, row, excluded)
    return _way_out(rider)


@inline
def _way_out(rider: Rider) -> tuple[bool, Vec3]:
    if overlap_at(rider, ZERO) <= TOUCH / 2:
        return True, ZERO
    status, offset = nearest_free_offset(rider, _push_out_reach(rider.body), math.inf, PUSH_OUT_BUDGET, True)
    return status == FOUND, offset if status == FOUND else ZERO


@helper
def _in_liquids(rider: Rider, at: Vec3, velocity: Vec3, lift: float) -> tuple[float, Vec3]:
    """How much of it is in liquid, and its velocity once currents and bubble columns have pushed it.

    A very flat box counts as taller, or it would bob ever higher.
    """
    box = grown(shifted(rider.body, rider.origin + at), -TOUCH)
    depth = 0.0
    for liquid in (WATER, LAVA):
        found = immersion(rider, box, liquid, with_flow=True)
        depth = max(depth, found.depth)
        velocity += unit_flow(found.flow) * push_of(liquid)
    if rider.scene.has_bubbles:
        velocity = with_y(velocity, bubbled(rider, box, NOWHERE, velocity.y < 0.0, velocity.y))
    return min(depth / max(box.high.y - box.low.y, min(lift, 0.5)), 1.0), velocity


@inline
def _collide_and_slide(rider: Rider, at: Vec3, velocity: Vec3, weight: float, physics: Physics) -> SlideResult:
    """Collide and slide, with bounces. The velocity and this tick's gravity are kept apart, for static friction."""
    pull = UP * -weight
    remaining = 1.0
    plane = crease = ground_normal = ZERO
    ground = NO_SOURCE
    for _ in range(MAX_HITS):
        motion = (velocity + pull) * remaining
        hit = cast(rider, at, motion, KEEP_SKIN)
        at += motion * hit.fraction
        if hit.obstacle < 0:
            break
        remaining *= 1.0 - hit.fraction
        if length(motion) * hit.fraction > PROGRESS:
            plane = crease = ZERO
        if hit.normal.y * weight > 0.0:
            ground_normal = hit.normal
            ground = rider.obstacles[hit.obstacle].source
        into = -dot(velocity + pull, hit.normal)
        if into * physics.bounce > 2.0 * abs(weight) + REST_SPEED:  # a lower bounce would not last a tick
            velocity += pull + hit.normal * (into * (1.0 + physics.bounce))
            pull = plane = crease = ZERO
            continue
        if dot(onto_plane(velocity + pull, hit.normal), plane) >= -PARALLEL * length(velocity + pull):
            velocity, pull = onto_plane(velocity, hit.normal), onto_plane(pull, hit.normal)
        else:  # between two planes it follows their crease, and among three it stops
            crease = normalized(cross(plane, hit.normal)) if is_zero(crease) else ZERO
            velocity, pull = crease * dot(velocity, crease), crease * dot(pull, crease)
        plane = hit.normal
        grip = GRIP * _friction_on(rider.scene, ground, physics.friction) if not is_zero(ground_normal) else 0.0
        if 0.0 < dot(pull, pull) <= grip * grip * (weight * weight - dot(pull, pull)):
            # The slope holds it, so gravity only slows a slide uphill.
            velocity += pull * min(max(-dot(velocity, pull) / dot(pull, pull), 0.0), 1.0)
            pull = ZERO
    return SlideResult(at, velocity + pull, ground_normal, ground)


@helper
def _friction_on(scene: Scene, ground: Source, friction: float) -> float:
    kind = scene.kinds[ground.block] if ground.block != AIR else material_of(scene, ground.solid)
    return min(max(friction * ((1.0 - kind.slipperiness) / (1.0 - ORDINARY_SLIPPERINESS)), 0.0), 1.0)


@helper
def _surface_velocity(scene: Scene, ground: Source) -> Vec3:
    if ground.block != AIR or not scene.has_materials:
        return scene.kinds[ground.block].surface_velocity
    return surface_velocity_of(scene, find_pose(scene.poses, ground.solid))
