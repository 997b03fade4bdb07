"""Dynamic entities: boxes that fall, bounce, slide, float and come to rest.

A tick is semi-implicit Euler: gravity changes the velocity, and then the box is cast along it, bouncing or sliding at
each hit. It never gains energy, except from a moving solid, a conveyor or a liquid.

Its own figures are per tick. Those of the world are per 1/20 s, and are scaled so that it goes as far at any rate.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import Status
from voxelcollide.kernels.character.liquids import bubbled, immersion, push_of, unit_flow
from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.tolerances import PARALLEL, PROGRESS, TOUCH
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    UP,
    ZERO,
    Box,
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
    touches,
    with_y,
    within,
)
from voxelcollide.kernels.entities.crossings import Bend
from voxelcollide.kernels.entities.crowd import collider_of, entity_layers, solid_of_owner
from voxelcollide.kernels.entities.fields import ASLEEP, DYNAMIC, FROZEN, SOLID, Crowd, Physics
from voxelcollide.kernels.entities.past import Past, recall_moved, seen_by
from voxelcollide.kernels.entities.sleep import (
    fall_asleep,
    push_out_reach,
    sleeper_reach,
    sleeps_until_loaded,
)
from voxelcollide.kernels.entities.status import LEAST_GROUND_Y, clear_contacts, note_contact
from voxelcollide.kernels.movement.depenetration import FOUND, nearest_free_offset
from voxelcollide.kernels.movement.mover import Mover, StepSettings
from voxelcollide.kernels.movement.riding import Footing, Rider, find_motions, ride
from voxelcollide.kernels.movement.solid_motion import region_passed
from voxelcollide.kernels.runtime import List, helper, inline, kernel, local
from voxelcollide.kernels.scene.blocks import LAVA, WATER
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.filters import meeting
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import Nearby, begin_query
from voxelcollide.kernels.scene.records import (
    NO_SOLID,
    NO_SOURCE,
    Scene,
    Source,
    is_unloaded,
    kind_met,
    surface_velocity_of,
)
from voxelcollide.kernels.scene.separating_axes import overlap_at

# It takes no steps, and rides on what a default body could stand on.
SETTINGS = StepSettings(0.0, LEAST_GROUND_Y, math.tan(math.radians(50.0)), 0.0)
MAX_HITS = 8  # in one tick; the rest of the motion is dropped
REST_SPEED = 1e-3  # in 1/20 s
# Friction holds it on a slope whose tangent is up to this many times as much: 50 degrees, for a friction of 0.6.
GRIP = 2.0
ORDINARY_SLIPPERINESS = 0.6000000238418579  # as a float32
LIQUID_DRAG = 0.2  # the share of its speed that it loses in 1/20 s, when wholly under
PUSH_OUT_BUDGET = 200_000


class Faller(Rider):
    """One dynamic entity during its tick."""

    crowd: Crowd
    past: Past
    row: int
    physics: Physics
    status: Status
    feet: Vec3  # the centre of its box's base, from its position
    ignored: List[int]  # the ids of solids
    records_bends: bool
    bends: List[Bend]


class SlideResult(NamedTuple):
    offset: Vec3
    velocity: Vec3
    ground_normal: Vec3  # of the last surface that held it up, if any
    ground: Source
    has_bounced: bool


@kernel
def step_dynamics(scene: Scene, crowd: Crowd, past: Past, first: int, end: int, records_bends: bool) -> bytes:
    """Step those in a range of rows that are awake and are no solids. Returns the bends of their paths."""
    faller = local(Faller)
    set_up_faller(faller, scene, crowd, past, records_bends)
    for row in range(first, end):
        if crowd.flags[row] & (DYNAMIC | SOLID | FROZEN | ASLEEP) == DYNAMIC and not sleeps_until_loaded(
            scene, crowd, row
        ):
            take_up(faller, row)
            step_dynamic(faller, follow_solids(faller))
    return bytes(faller.bends)


@inline
def set_up_faller(faller: Faller, scene: Scene, crowd: Crowd, past: Past, records_bends: bool) -> None:
    faller.scene, faller.crowd, faller.past = scene, crowd, past
    faller.settings, faller.records_bends = SETTINGS, records_bends


@inline
def take_up(faller: Faller, row: int) -> None:
    """Turn to an entity. It ignores its own solid and its owner's."""
    crowd = faller.crowd
    faller.row, faller.physics, faller.status = row, crowd.physics[row], crowd.walkers[row]
    faller.ignored.truncate(0)
    if faller.scene.has_driven_solids:
        faller.ignored.append(faller.physics.solid)
        faller.ignored.append(solid_of_owner(crowd, row))


@inline
def _begin(faller: Faller) -> None:
    """Begin a query for the entity's bounding box."""
    crowd, row = faller.crowd, faller.row
    box = collider_of(crowd, row).bounds
    faller.feet = with_y(middle(box), box.low.y)
    faller.own_filter = meeting(entity_layers(crowd, row), faller.ignored.part(0, len(faller.ignored)))
    begin_query(faller, crowd.positions[row] + faller.feet, shifted(box, -faller.feet), faller.own_filter)


@inline
def follow_solids(faller: Faller) -> bool:
    """Let solids carry and push it. Returns whether any has passed within its reach."""
    crowd, row, status = faller.crowd, faller.row, faller.status
    box = collider_of(crowd, row).bounds
    status.ground_velocity = status.ground_turn = ZERO
    status.crushed = False
    recall_moved(faller, faller.past, crowd, row, max(greatest(box.high), greatest(-box.low)))
    if len(faller.seen) == 0:
        return False
    _begin(faller)
    if not (find_motions(faller, seen_by(faller)) and _passes_through(faller, sleeper_reach(crowd, row))):
        return False
    start = faller.origin
    ridden = ride(faller, start, Footing(NO_SOLID, False, NO_SOLID, ZERO))
    crowd.positions[row] = kept_in_world(crowd.positions[row] + (ridden.position - start))
    status.ground_velocity, status.ground_turn = ridden.ground_velocity, ridden.ground_turn
    status.crushed = ridden.crush.start < math.inf
    return True


@helper
def _passes_through(rider: Rider, region: Box) -> bool:
    passes = False
    for motion in rider.motions:
        passes |= touches(region_passed(motion.old, motion.new), region)
    return passes


@helper
def step_dynamic(faller: Faller, is_disturbed: bool) -> None:
    """It falls asleep if nothing has disturbed it, and the tick changes nothing."""
    crowd, row = faller.crowd, faller.row
    before = crowd.velocities[row]
    _begin(faller)
    offset, velocity = _move(faller, before, crowd.tick_length)
    if (
        is_zero(before)
        and is_zero(velocity)
        and is_zero(offset)
        and not is_disturbed
        and faller.status.landed_fall == 0.0
    ):
        fall_asleep(faller.scene, crowd, row)
    crowd.positions[row] = kept_in_world(crowd.positions[row] + offset)
    crowd.velocities[row] = kept_to_speed(velocity) + ZERO


@inline
def _move(faller: Faller, velocity: Vec3, ticks: float) -> tuple[Vec3, Vec3]:
    """Returns how far it moves, and its new velocity. `ticks` is the length of the tick, in 1/20 s."""
    physics, status = faller.physics, faller.status
    gravity = physics.gravity
    clear_contacts(status)
    ensure_gathered(faller, swept(faller.body, velocity - UP * gravity if within(velocity, 2.0) else ZERO))
    has_room, start = _way_out(faller)
    if not has_room:
        status.fall_distance = status.landed_fall = 0.0
        return ZERO, ZERO
    under = 0.0
    if faller.has_effects:
        under, velocity = _in_liquids(faller, start, velocity, abs(gravity) * physics.buoyancy, ticks)
    weight = gravity * (1.0 - physics.buoyancy * under)
    bends = len(faller.bends)
    slid = _collide_and_slide(faller, start, velocity, weight, ticks)
    _report_fall(status, under > 0.0)
    # A bounce ends above the surface, with the speed of a whole tick's fall. Take back what that has added.
    allowed = dot(velocity, velocity) - 2.0 * weight * (slid.offset.y - start.y)
    if allowed < 0.0:  # it is too slow to climb that high
        slid = SlideResult(start, ZERO, slid.ground_normal, slid.ground, False)
        faller.bends.truncate(bends)
        allowed = 0.0
    after = slid.velocity
    if dot(after, after) > allowed:
        after *= math.sqrt(allowed) / length(after)
    is_held = not is_zero(slid.ground_normal)
    wet_loss = LIQUID_DRAG * ticks * under
    if is_held and wet_loss > 0.0 and ticks < 1.0:  # in a tick of 1/20 s, friction leaves the liquid less to take
        wet_loss *= 1.0 - _friction_on(faller.scene, slid.ground, physics.friction / ticks) * (1.0 - ticks)
    after *= physics.drag * (1.0 - wet_loss)
    if is_held:
        carried = surface_velocity_of(faller.scene, slid.ground) * ticks
        status.ground_velocity += carried
        # A bounce takes no time, so it costs the friction of 1/20 s however short the tick.
        friction = physics.friction / ticks if slid.has_bounced else physics.friction
        after -= onto_plane(after - carried, slid.ground_normal) * _friction_on(faller.scene, slid.ground, friction)
    is_afloat = under > 0.0 or (gravity == 0.0 and physics.drag < 1.0)
    is_balanced = is_held or (abs(weight) < REST_SPEED / 16 * ticks * ticks and is_afloat)
    is_slowing = dot(after, after) <= dot(velocity, velocity) or not is_held
    if (
        is_balanced
        and within(after, REST_SPEED * ticks)
        and (is_slowing or within(after, PROGRESS / 16 * ticks * ticks))
    ):
        is_still = is_zero(velocity) and (not is_held or within(slid.offset - start, PROGRESS))
        return start if is_still else slid.offset, ZERO
    return slid.offset, after


@inline
def _report_fall(status: Status, is_wet: bool) -> None:
    fallen = 0.0 if is_wet else status.fall_distance
    status.landed_fall = fallen if status.on_ground and fallen > PROGRESS else 0.0
    status.fall_distance = 0.0 if status.on_ground else fallen


@helper
def way_out(faller: Faller) -> tuple[bool, Vec3]:
    """Returns whether there is room for it nearby, and the offset to there: zero if it overlaps nothing."""
    _begin(faller)
    return _way_out(faller)


@inline
def _way_out(mover: Mover) -> tuple[bool, Vec3]:
    if overlap_at(mover, ZERO) <= TOUCH / 2:
        return True, ZERO
    status, offset = nearest_free_offset(mover, push_out_reach(mover.body), math.inf, PUSH_OUT_BUDGET, True)
    return status == FOUND, offset if status == FOUND else ZERO


@helper
def _in_liquids(near: Nearby, at: Vec3, velocity: Vec3, lift: float, ticks: float) -> tuple[float, Vec3]:
    """How much of it is in liquid, and its velocity once currents and bubble columns have pushed it.

    A very flat box counts as taller, or it would bob ever higher.
    """
    box = grown(shifted(near.body, near.origin + at), -TOUCH)
    depth = 0.0
    for liquid in (WATER, LAVA):
        found = immersion(near, box, liquid, with_flow=True)
        depth = max(depth, found.depth)
        velocity += unit_flow(found.flow) * (push_of(liquid) * ticks * ticks)
    if near.scene.has_bubbles:
        rise = velocity.y / ticks
        lifted = bubbled(near, box, NOWHERE, rise < 0.0, rise)
        velocity = with_y(velocity, lifted if ticks == 1.0 else velocity.y + (lifted - rise) * ticks * ticks)
    return min(depth / max(box.high.y - box.low.y, min(lift / (ticks * ticks), 0.5)), 1.0), velocity


@inline
def _collide_and_slide(faller: Faller, at: Vec3, velocity: Vec3, weight: float, ticks: float) -> SlideResult:
    """Collide and slide, with bounces. The velocity and this tick's gravity are kept apart, for static friction."""
    physics, status = faller.physics, faller.status
    pull = UP * -weight
    remaining = 1.0
    plane = crease = ground_normal = ZERO
    ground = NO_SOURCE
    has_bounced = False
    for _ in range(MAX_HITS):
        motion = (velocity + pull) * remaining
        hit = cast(faller, at, motion, KEEP_SKIN)
        at += motion * hit.fraction
        status.fall_distance += 0.0 if status.on_ground else max(-motion.y * hit.fraction, 0.0)
        if hit.obstacle < 0:
            break
        remaining *= 1.0 - hit.fraction
        source = faller.obstacles[hit.obstacle].source
        note_contact(status, hit.normal, source)
        if length(motion) * hit.fraction > PROGRESS:
            plane = crease = ZERO
            if faller.records_bends:
                place = kept_in_world(faller.origin - faller.feet + at)
                faller.bends.append(Bend(faller.crowd.ids[faller.row], 1.0 - remaining, place))
        if hit.normal.y * weight > 0.0:
            ground_normal, ground = hit.normal, source
        into = 0.0 if is_unloaded(source) else -dot(velocity + pull, hit.normal)  # nothing bounces off the edge
        if into * physics.bounce > 2.0 * abs(weight) / ticks + REST_SPEED * ticks:  # a lower one would not last 1/20 s
            velocity += pull + hit.normal * (into * (1.0 + physics.bounce))
            pull = plane = crease = ZERO
            has_bounced |= hit.normal.y * weight > 0.0
            continue
        if dot(onto_plane(velocity + pull, hit.normal), plane) >= -PARALLEL * length(velocity + pull):
            velocity, pull = onto_plane(velocity, hit.normal), onto_plane(pull, hit.normal)
        else:  # between two planes it follows their crease, and among three it stops
            crease = normalized(cross(plane, hit.normal)) if is_zero(crease) else ZERO
            velocity, pull = crease * dot(velocity, crease), crease * dot(pull, crease)
        plane = hit.normal
        grip = (
            GRIP * _friction_on(faller.scene, ground, physics.friction / ticks) if not is_zero(ground_normal) else 0.0
        )
        if 0.0 < dot(pull, pull) <= grip * grip * (weight * weight - dot(pull, pull)):
            # The slope holds it, so gravity only slows a slide uphill.
            velocity += pull * min(max(-dot(velocity, pull) / dot(pull, pull), 0.0), 1.0)
            pull = ZERO
    return SlideResult(at, velocity + pull, ground_normal, ground, has_bounced)


@helper
def _friction_on(scene: Scene, ground: Source, friction: float) -> float:
    slipperiness = kind_met(scene, ground).slipperiness
    return min(max(friction * ((1.0 - slipperiness) / (1.0 - ORDINARY_SLIPPERINESS)), 0.0), 1.0)
