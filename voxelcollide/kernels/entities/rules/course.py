"""What the rules of dynamic entities share: Minecraft's units, its move, and ticks of other lengths.

A rule works out a whole tick of 1/20 s. A shorter tick makes a share of that move, and takes the same share of the
change in velocity; only a collision acts in full. So top speeds and the lengths of slides are the same at any rate.
A longer tick is two.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.character.collision import is_dropped, lost_to_walls, stopped_by_walls, support_after
from voxelcollide.kernels.character.footing import BOUNCE_DEPTH, Stance, kind_under, speed_factor_at, treading_factor
from voxelcollide.kernels.character.inside_blocks import TOUCH_INSET
from voxelcollide.kernels.character.liquids import bubbled
from voxelcollide.kernels.character.state import as_support
from voxelcollide.kernels.core.fields import UNSET
from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.rotation import Basis, yaw_along
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    UP,
    ZERO,
    Box,
    Vec3,
    along,
    component,
    grown,
    horizontal,
    is_zero,
    normalized,
    onto_plane,
    shifted,
    with_y,
    within,
)
from voxelcollide.kernels.entities.aboard import board
from voxelcollide.kernels.entities.faller import Faller
from voxelcollide.kernels.entities.fields import Crowd
from voxelcollide.kernels.entities.rules.cobwebs import drag_on_way
from voxelcollide.kernels.entities.rules.wetness import Wetness, wetness_of
from voxelcollide.kernels.entities.status import clear_contacts, report_fall
from voxelcollide.kernels.movement.box_path import AIRBORNE, GROUNDED, Y, Z, first_axis, room_before
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, hits_ceiling, move
from voxelcollide.kernels.runtime import List, Record, float32, helper, inline
from voxelcollide.kernels.scene.blocks import DRY
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.records import NO_SOLID, same_source, surface_velocity_of

# Minecraft's figures.
SLIME_RETURN = float32(0.8)  # of what a block gives back to a walker

# In the game a slide never quite ends. Here it does at this speed, so that the entity can sleep.
STANDSTILL = 1e-5
_ROUNDING = 1e-9


class Course(Record):
    """One entity's step. Its figures are for 1/20 s."""

    feet: Vec3  # in the world
    velocity: Vec3
    earlier: Vec3  # the velocity as this tick began, but for what collisions have done to it since
    share: float  # of 1/20 s, that this tick lasts
    gravity: float
    drag: float
    liquid_drag: float
    friction: float
    has_changed: bool  # in any way that its position and velocity do not show
    basis: Basis  # of the ship whose rail it is on
    blockers: List[Box]  # other carts, from the feet and in that basis
    is_blocked: bool  # by one of those


@inline
def ticks_in_step(crowd: Crowd) -> int:
    return math.ceil(crowd.tick_length - _ROUNDING)


@inline
def kept_in(share: float, kept: float) -> float:
    """What is kept of a velocity in a share of the time that keeps `kept`."""
    return max(1.0 - (1.0 - kept) * share, 0.0)


@helper
def begin_course(faller: Faller, course: Course, feet: Vec3, velocity: Vec3) -> None:
    physics, ticks = faller.physics, faller.crowd.tick_length
    course.feet, course.velocity, course.share = feet, velocity / ticks, ticks / ticks_in_step(faller.crowd)
    course.gravity, course.friction = physics.gravity / (ticks * ticks), min(physics.friction / ticks, 1.0)
    course.drag = kept_in(1.0 / ticks, physics.drag)
    course.liquid_drag = 1.0 if physics.liquid_drag == UNSET else kept_in(1.0 / ticks, physics.liquid_drag)
    course.has_changed = course.is_blocked = False
    faller.status.landed_fall = 0.0
    faller.stays_in_blocks = faller.records_contacts = False


@inline
def box_of(faller: Faller, course: Course) -> Box:
    return shifted(faller.body, course.feet)


@inline
def stance_on(faller: Faller, course: Course) -> Stance:
    return Stance(course.feet, faller.status.support, faller.layers.world_mask)


@inline
def query_from(faller: Faller, feet: Vec3) -> None:
    """It keeps what was gathered, if it is there already."""
    if not is_zero(feet - faller.origin):
        begin_query(faller, feet, faller.body, faller.filter)


@helper
def begin_rule(faller: Faller, course: Course) -> Wetness:
    """The start of a tick. In a liquid, the velocity of its deck becomes its own."""
    query_from(faller, course.feet)
    wetness = wetness_of(faller, box_of(faller, course))
    if wetness.liquid != DRY and not faller.is_carried and not is_zero(faller.status.deck_velocity):
        course.velocity += board(faller, NO_SOLID, ZERO) / faller.crowd.tick_length
    course.earlier = course.velocity
    return wetness


@helper
def settles(faller: Faller, course: Course, start: Vec3, is_wet: bool) -> bool:
    """Report the tick's fall, and stop it if it is all but still."""
    status, earlier, landed = faller.status, course.earlier, faller.status.landed_fall
    report_fall(status, is_wet)
    status.landed_fall = max(status.landed_fall, landed)
    is_slow = within(earlier, STANDSTILL) and within(course.velocity, STANDSTILL)
    is_held = status.on_ground or is_wet or course.gravity == 0.0
    if not (is_slow and is_held and within(course.feet - start, STANDSTILL * course.share)):
        return False
    course.feet, course.velocity = start if is_zero(earlier) else course.feet, ZERO
    return True


@inline
def end_rule(faller: Faller, course: Course, start: Vec3, is_wet: bool) -> None:
    """Take this tick's share of the change in velocity."""
    if not settles(faller, course, start, is_wet) and course.share != 1.0:
        course.velocity = course.earlier + (course.velocity - course.earlier) * course.share


@inline
def take_bubbles(faller: Faller, course: Course) -> None:
    if faller.scene.has_bubbles:
        rise, box = course.velocity.y, grown(box_of(faller, course), -TOUCH_INSET)
        course.velocity = with_y(course.velocity, bubbled(faller, box, NOWHERE, rise < 0.0, rise))


@helper
def turn_with_ground(faller: Faller) -> None:
    if not is_zero(faller.status.ground_turn):
        faller.crowd.yaws[faller.row] += yaw_along(faller.status.ground_turn)


@helper
def move_on(faller: Faller, course: Course, weight: float) -> None:
    """Move by its velocity, of which gravity has just taken `weight`. Walls and blocks act on that."""
    status, start, was_on_ground, support = faller.status, course.feet, faller.status.on_ground, faller.status.support
    whole = course.velocity + _conveyed(faller, course)
    # Short ticks would fall ahead of the game's by half a tick's gain.
    wish = (
        entangled(faller, course, whole) if _is_entangled(faller) else whole + UP * (weight * (1.0 - course.share) / 2)
    )
    wish = kept_to_speed(wish * course.share)
    allowed = clear_of_blockers(faller, course, wish)
    query_from(faller, start)
    outcome = move(faller, allowed, MoveRules(GROUNDED if status.on_ground else AIRBORNE, UNGUARDED))[0]
    moved = outcome.at - faller.start
    is_stopped = outcome.stopped_vertically or allowed.y != wish.y
    stays = is_stopped and is_dropped(wish / course.share, moved / course.share)
    course.feet = kept_in_world(start + (with_y(faller.start, outcome.at.y) if stays else outcome.at))
    status.fall_distance += max(-moved.y, 0.0) if not (status.on_ground and is_stopped) else 0.0
    clear_contacts(status)
    status.hit_ceiling, status.hit_unloaded = hits_ceiling(outcome, allowed), faller.hit_unloaded
    if is_stopped and wish.y < 0.0:
        status.on_ground, status.ground_normal = True, outcome.ground_normal + ZERO if outcome.on_ground else UP
        status.support = as_support(support_after(faller, course.feet, outcome, moved))
        _board_ground(faller, course)
    if outcome.hit_wall or not is_zero(horizontal(allowed - wish)):
        meet_walls(faller, course, horizontal(wish - moved), outcome.on_triangles)
    if is_stopped:
        _rebound(faller, course, moved.y / wish.y if wish.y != 0.0 else 0.0)
    course.has_changed |= status.on_ground != was_on_ground or not same_source(status.support, support)
    note_cobwebs(faller, course, course.feet - start)
    _slow_by_ground(faller, course)


@inline
def _conveyed(faller: Faller, course: Course) -> Vec3:
    status = faller.status
    if not (status.on_ground and faller.scene.has_materials):
        return ZERO
    belt = surface_velocity_of(faller.scene, status.support)
    status.ground_velocity += belt * course.share
    return belt


@inline
def _is_entangled(faller: Faller) -> bool:
    return faller.crowd.walkers[faller.row].entangled


@helper
def entangled(faller: Faller, course: Course, wish: Vec3) -> Vec3:
    """What a cobweb leaves of a move, if it was in one."""
    walker = faller.crowd.walkers[faller.row]
    if not walker.entangled:
        return wish
    course.velocity = course.earlier = ZERO
    return Vec3(wish.x * walker.drag.x, wish.y * walker.drag.y, wish.z * walker.drag.z)


@helper
def note_cobwebs(faller: Faller, course: Course, moved: Vec3) -> None:
    walker = faller.crowd.walkers[faller.row]
    was_entangled = walker.entangled
    walker.entangled, walker.drag = drag_on_way(faller, course.feet, moved)
    course.has_changed |= walker.entangled != was_entangled
    if walker.entangled:
        walker.fall_distance = 0.0


@helper
def clear_of_blockers(faller: Faller, course: Course, wish: Vec3) -> Vec3:
    """Axis by axis, as among blocks."""
    if len(course.blockers) == 0:
        return wish
    made = ZERO
    for axis in (Y, first_axis(wish), Z - first_axis(wish)):
        wanted = component(wish, axis)
        room = abs(wanted)
        for other in course.blockers:
            room = min(room, max(room_before(shifted(faller.body, made), other, axis, wanted > 0.0), 0.0))
        course.is_blocked |= room < abs(wanted)
        made += along(axis, room if wanted > 0.0 else -room)
    return made


@inline
def _board_ground(faller: Faller, course: Course) -> None:
    if len(faller.motions) > 0 or not is_zero(faller.status.deck_velocity):
        change = board(faller, faller.status.support.solid, course.feet - faller.origin) / faller.crowd.tick_length
        course.velocity, course.earlier = course.velocity + change, course.earlier + change


@helper
def meet_walls(faller: Faller, course: Course, lost: Vec3, is_oblique: bool) -> None:
    """`lost` is what they have taken from its move."""
    lost = lost_to_walls(lost / course.share, ZERO)
    faller.status.hit_wall = not is_zero(lost)
    if faller.status.hit_wall:
        bounce = faller.physics.bounce
        course.velocity = _off_walls(course.velocity, lost, is_oblique, bounce)
        course.earlier = _off_walls(course.earlier, lost, is_oblique, bounce)


@inline
def _off_walls(velocity: Vec3, lost: Vec3, is_oblique: bool, bounce: float) -> Vec3:
    left = onto_plane(velocity, normalized(lost)) if is_oblique else stopped_by_walls(velocity, lost)
    return left - (velocity - left) * bounce


@inline
def _rebound(faller: Faller, course: Course, made: float) -> None:
    """From a floor or a ceiling, after the share `made` of its move. A bounce that would not lift it off is none."""
    bounce, speed = faller.physics.bounce, -course.velocity.y
    if faller.scene.has_bounces and faller.status.on_ground:
        bounce = max(bounce, kind_under(faller.scene, stance_on(faller, course), BOUNCE_DEPTH).bounce * SLIME_RETURN)
    made *= course.share
    rise = (speed + made * course.gravity) * (1.0 - made * (1.0 - course.drag)) * bounce
    rise = rise if abs(rise) > abs(course.gravity) * (1.0 + _ROUNDING) else 0.0
    course.velocity, course.earlier = with_y(course.velocity, rise), with_y(course.earlier, rise)


@inline
def _slow_by_ground(faller: Faller, course: Course) -> None:
    """Soul sand, honey and slime."""
    scene, stance, rise = faller.scene, stance_on(faller, course), course.velocity.y
    factor = speed_factor_at(scene, stance)
    if scene.has_springs and faller.status.on_ground:
        factor *= treading_factor(scene, stance, rise)
    course.velocity = with_y(course.velocity * factor, rise)
