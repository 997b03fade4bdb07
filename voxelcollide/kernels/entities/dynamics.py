"""Dynamic entities: boxes that fall, bounce, slide, float and come to rest.

A tick is semi-implicit Euler: gravity changes the velocity, and then the box is cast along it, bouncing or sliding at
each hit. It never gains energy, except from a moving solid, a conveyor or a liquid.

Its own figures are per tick. Those of the world are per 1/20 s, and are scaled so that it goes as far at any rate.
One that has a rule of Minecraft's is moved by that instead: see `rules/`.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.liquids import bubbled, immersion, push_of, unit_flow
from voxelcollide.kernels.core.fields import UNSET
from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.tolerances import LEG, PARALLEL, PROGRESS, SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    UP,
    ZERO,
    Vec3,
    cross,
    dot,
    grown,
    is_zero,
    length,
    normalized,
    onto_plane,
    shifted,
    swept,
    with_y,
    within,
)
from voxelcollide.kernels.entities.aboard import board, follow_solids
from voxelcollide.kernels.entities.crossings import Bend
from voxelcollide.kernels.entities.faller import (
    Faller,
    begin_alone,
    friction_on,
    let_go_of_still_deck,
    order_crates,
    set_up_faller,
    stay_crushed,
    take_up,
)
from voxelcollide.kernels.entities.fields import ASLEEP, BY_RULE, DYNAMIC, FROZEN, PADDLES, RAILS, SOLID, Crowd
from voxelcollide.kernels.entities.holes import far_side_of_hole
from voxelcollide.kernels.entities.past import Past
from voxelcollide.kernels.entities.rules.boats import tick_boat
from voxelcollide.kernels.entities.rules.course import Course, begin_course, ticks_in_step, turn_with_ground
from voxelcollide.kernels.entities.rules.loose import tick_loose
from voxelcollide.kernels.entities.sleep import fall_asleep, sleeps_until_loaded
from voxelcollide.kernels.entities.status import clear_contacts, note_contact, report_fall
from voxelcollide.kernels.movement.riding import is_crate
from voxelcollide.kernels.runtime import helper, inline, kernel, local
from voxelcollide.kernels.scene.blocks import LAVA, WATER
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.records import (
    NO_SOLID,
    NO_SOURCE,
    Scene,
    Source,
    is_unloaded,
    kind_met,
    surface_velocity_of,
)

MAX_HITS = 8  # in one tick; the rest of the motion is dropped
REST_SPEED = 1e-3  # blocks in 1/20 s
# It rests on a slope whose tangent is up to this many times its friction: 50 degrees, for a friction of 0.6.
GRIP = 2.0
LIQUID_DRAG = 0.2  # the share of its speed that it loses in 1/20 s, when wholly under


class SlideResult(NamedTuple):
    offset: Vec3
    velocity: Vec3
    ground_normal: Vec3  # of the last surface that held it up, if any
    ground: Source
    has_bounced: bool
    boarded: Vec3  # what a change of decks has added to the velocity


@kernel
def step_dynamics(scene: Scene, crowd: Crowd, past: Past, first: int, end: int, records_bends: bool) -> bytes:
    """Step those in a range of rows that are awake, but no solids or carts. Returns the bends of their paths."""
    faller = local(Faller)
    set_up_faller(faller, scene, crowd, past, records_bends)
    for row in range(first, end):
        if crowd.flags[row] & (DYNAMIC | SOLID | RAILS | FROZEN | ASLEEP) == DYNAMIC and not sleeps_until_loaded(
            scene, crowd, row
        ):
            take_up(faller, row)
            _step_alone(faller, follow_solids(faller, False))
    return bytes(faller.bends)


@helper
def _step_alone(faller: Faller, is_disturbed: bool) -> None:
    has_room, start = begin_alone(faller)
    step_from(faller, has_room, start, is_disturbed)


@inline
def step_from(faller: Faller, has_room: bool, start: Vec3, is_disturbed: bool) -> None:
    """Its own move, from a place in the query. It falls asleep if it is undisturbed, and the tick changes nothing."""
    crowd, row, status = faller.crowd, faller.row, faller.status
    before, was_on_ground = crowd.velocities[row], status.on_ground
    offset = velocity = ZERO
    if not has_room:
        clear_contacts(status)
        stay_crushed(status)
    elif crowd.flags[row] & BY_RULE:
        offset, velocity, has_changed = _move_by_rule(faller, start, before)
        is_disturbed |= has_changed
    else:
        clear_contacts(status)
        offset, velocity = _move(faller, start, before, was_on_ground, crowd.tick_length)
        let_go_of_still_deck(faller)
    if (
        is_zero(before)
        and is_zero(velocity)
        and is_zero(offset)
        and not is_disturbed
        and is_zero(status.deck_velocity)
        and status.landed_fall == 0.0
    ):
        fall_asleep(faller.scene, crowd, row)
    crowd.positions[row] = kept_in_world(crowd.positions[row] + offset)
    crowd.velocities[row] = kept_to_speed(velocity) + ZERO


@helper
def _move_by_rule(faller: Faller, start: Vec3, velocity: Vec3) -> tuple[Vec3, Vec3, bool]:
    """Returns how far it moves, its new velocity, and whether anything else of it has changed."""
    course, origin = local(Course), faller.origin
    begin_course(faller, course, origin + start, velocity)
    faller.status.landed_fall = 0.0
    if faller.crowd.flags[faller.row] & PADDLES:
        turn_with_ground(faller)
    for _ in range(ticks_in_step(faller.crowd)):
        if faller.crowd.flags[faller.row] & PADDLES:
            tick_boat(faller, course)
        else:
            tick_loose(faller, course)
    let_go_of_still_deck(faller)
    return course.feet - origin, course.velocity * faller.crowd.tick_length, course.has_changed


@inline
def _move(faller: Faller, start: Vec3, velocity: Vec3, was_on_ground: bool, ticks: float) -> tuple[Vec3, Vec3]:
    """Returns how far it moves, and its new velocity. `ticks` is the length of the tick, in 1/20 s."""
    physics, status = faller.physics, faller.status
    gravity = physics.gravity
    under = 0.0
    if faller.has_effects:
        under, velocity = _in_liquids(faller, start, velocity, abs(gravity) * physics.buoyancy, ticks)
        if under > 0.0 and not faller.is_carried and not is_zero(status.deck_velocity):
            velocity += board(faller, NO_SOLID, start)
    weight = gravity * (1.0 - physics.buoyancy * under)
    bends, fallen = len(faller.bends), status.fall_distance
    slid = _collide_and_slide(faller, start, velocity, weight, was_on_ground, ticks)
    # A bounce ends above the surface, with the speed of a whole tick's fall. Take back what that has added.
    climb = slid.offset.y - start.y
    if not is_zero(slid.boarded):  # as its new deck sees it
        velocity += slid.boarded
        climb += faller.pushed.y + slid.boarded.y
    allowed = dot(velocity, velocity) - 2.0 * weight * climb
    if allowed < 0.0:  # it is too slow to climb that high
        slid = SlideResult(start, ZERO, slid.ground_normal, slid.ground, False, ZERO)
        faller.bends.truncate(bends)
        allowed = 0.0
        if status.on_ground and cast(faller, start, UP * -SUPPORT_PROBE, KEEP_SKIN).obstacle < 0:  # it has yet to land
            clear_contacts(status)
            status.fall_distance = fallen
    report_fall(status, under > 0.0)
    after = slid.velocity
    if dot(after, after) > allowed:
        after *= math.sqrt(allowed) / length(after)
    is_held = not is_zero(slid.ground_normal)
    wet_loss = (LIQUID_DRAG * ticks if physics.liquid_drag == UNSET else 1.0 - physics.liquid_drag) * under
    if is_held and wet_loss > 0.0 and ticks < 1.0:  # in a tick of 1/20 s, friction leaves the liquid less to take
        wet_loss *= 1.0 - _friction_on(faller, slid.ground, physics.friction / ticks) * (1.0 - ticks)
    after *= physics.drag * (1.0 - wet_loss)
    if is_held:
        carried = surface_velocity_of(faller.scene, slid.ground) * ticks
        status.ground_velocity += carried
        # A bounce takes no time, so it costs the friction of 1/20 s however short the tick.
        friction = physics.friction / ticks if slid.has_bounced else physics.friction
        after -= onto_plane(after - carried, slid.ground_normal) * _friction_on(faller, slid.ground, friction)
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


@helper
def _in_liquids(near: Faller, at: Vec3, velocity: Vec3, lift: float, ticks: float) -> tuple[float, Vec3]:
    """How much of it is in liquid, and its velocity once currents and bubble columns have pushed it.

    A very flat box counts as taller, or it would bob ever higher.
    """
    box = grown(shifted(near.body, near.origin + at), -TOUCH)
    depth = 0.0
    for liquid in (WATER, LAVA):
        found = immersion(near, box, liquid, with_flow=True)
        depth = max(depth, found.depth)
        velocity += unit_flow(found.flow) * (push_of(liquid) * near.physics.current * ticks * ticks)
    if near.scene.has_bubbles:
        rise = velocity.y / ticks
        lifted = bubbled(near, box, NOWHERE, rise < 0.0, rise)
        velocity = with_y(velocity, lifted if ticks == 1.0 else velocity.y + (lifted - rise) * ticks * ticks)
    return min(depth / max(box.high.y - box.low.y, min(lift / (ticks * ticks), 0.5)), 1.0), velocity


@inline
def _collide_and_slide(
    faller: Faller, at: Vec3, velocity: Vec3, weight: float, was_on_ground: bool, ticks: float
) -> SlideResult:
    """Collide and slide, with bounces. The velocity and this tick's gravity are kept apart, for static friction."""
    physics, status = faller.physics, faller.status
    pull = UP * -weight
    remaining, top_speed = 1.0, length(velocity) + abs(weight)
    if physics.solid != NO_SOLID and was_on_ground and velocity.y == 0.0 and weight > 0.0:
        at, remaining = _into_hole(faller, at, velocity, weight)
    plane = crease = ground_normal = boarded = lag = ZERO
    ground = NO_SOURCE
    has_bounced = False
    for _ in range(MAX_HITS):
        motion = (velocity + pull - lag) * remaining
        # What a change of decks has added to its speed counts only from the next tick.
        if not is_zero(boarded) and length(motion) > top_speed * remaining:
            motion *= top_speed * remaining / length(motion)
        if faller.scene.has_driven_solids and len(faller.others) == 0 and length(motion) <= LEG:
            order_crates(faller, swept(shifted(faller.body, at), motion))
        hit = cast(faller, at, motion, KEEP_SKIN)
        at += motion * hit.fraction
        status.fall_distance += 0.0 if status.on_ground else max(-motion.y * hit.fraction, 0.0)
        if hit.obstacle < 0:
            break
        remaining *= 1.0 - hit.fraction
        source = faller.obstacles[hit.obstacle].source
        if (
            hit.normal.y == 0.0
            and length(motion) * (1.0 - hit.fraction) < TOUCH
            and is_crate(faller.scene, source.solid)
        ):
            break  # it follows one that has gone as far, but for rounding
        note_contact(status, hit.normal, source)
        if length(motion) * hit.fraction > PROGRESS:
            plane = crease = ZERO
            if faller.records_bends:
                place = kept_in_world(faller.origin - faller.feet + at)
                faller.bends.append(Bend(faller.crowd.ids[faller.row], 1.0 - remaining, place))
        if hit.normal.y * weight > 0.0:
            ground_normal, ground = hit.normal, source
        lag = ZERO
        is_boarding = hit.normal.y * weight > 0.0 or not (was_on_ground or status.on_ground or faller.is_carried)
        if is_boarding and (len(faller.motions) > 0 or not is_zero(status.deck_velocity)):
            change = board(faller, source.solid, at)
            # The new deck has made this tick's motion already.
            velocity, boarded, lag = velocity + change, boarded + change, onto_plane(change, hit.normal)
        into = 0.0 if is_unloaded(source) else -dot(velocity + pull, hit.normal)  # nothing bounces off the edge
        if into * physics.bounce > 2.0 * abs(weight) / ticks + REST_SPEED * ticks:  # or the bounce lasts under 1/20 s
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
        grip = GRIP * _friction_on(faller, ground, physics.friction / ticks) if not is_zero(ground_normal) else 0.0
        if 0.0 < dot(pull, pull) <= grip * grip * (weight * weight - dot(pull, pull)):
            # The slope holds it, so gravity only slows a slide uphill.
            velocity += pull * min(max(-dot(velocity, pull) / dot(pull, pull), 0.0), 1.0)
            pull = ZERO
    return SlideResult(at, velocity + pull, ground_normal, ground, has_bounced, boarded)


@helper
def _into_hole(faller: Faller, at: Vec3, velocity: Vec3, weight: float) -> tuple[Vec3, float]:
    """If it would skip a hole, drop it just below the far rim. Returns its place, and the share of the tick left."""
    share = far_side_of_hole(faller, at, velocity) if 0.0 < length(velocity) <= LEG else math.inf
    if share == math.inf or cast(faller, at, velocity * share, KEEP_SKIN).obstacle >= 0:
        return at, 1.0
    drop = UP * -min(weight, SUPPORT_PROBE)
    if cast(faller, at + velocity * share, drop, KEEP_SKIN).obstacle >= 0:
        return at, 1.0
    return at + velocity * share + drop, 1.0 - share


@helper
def _friction_on(faller: Faller, ground: Source, friction: float) -> float:
    return friction_on(faller, kind_met(faller.scene, ground).slipperiness, friction)
