"""What the rules of dynamic entities share: Minecraft's units, coming to rest, and ticks of other lengths.

A rule works out a whole tick of 1/20 s. A shorter tick makes a share of that move, and takes the same share of the
change in velocity; only a collision acts in full. So top speeds and the lengths of slides are the same at any rate.
A longer tick is split in two.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.character.footing import Stance
from voxelcollide.kernels.character.inside_blocks import TOUCH_INSET
from voxelcollide.kernels.character.liquids import bubbled
from voxelcollide.kernels.core.fields import UNSET
from voxelcollide.kernels.core.rotation import Basis, yaw_along
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    ZERO,
    Box,
    Vec3,
    grown,
    is_zero,
    shifted,
    with_y,
    within,
)
from voxelcollide.kernels.entities.aboard import board
from voxelcollide.kernels.entities.faller import Faller
from voxelcollide.kernels.entities.fields import Crowd
from voxelcollide.kernels.entities.rules.wetness import Wetness, wetness_of
from voxelcollide.kernels.entities.status import report_fall
from voxelcollide.kernels.runtime import List, Record, helper, inline
from voxelcollide.kernels.scene.blocks import DRY
from voxelcollide.kernels.scene.nearby import begin_query
from voxelcollide.kernels.scene.records import NO_SOLID

# In the game a slide never quite ends. Here it does at this speed, so that the entity can sleep.
STANDSTILL = 1e-5
ROUNDING = 1e-9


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
    return math.ceil(crowd.tick_length - ROUNDING)


@inline
def kept_in(share: float, kept: float) -> float:
    """What is kept of a velocity in a `share` of a tick, if a whole tick keeps `kept`. The loss scales linearly."""
    return max(1.0 - (1.0 - kept) * share, 0.0)


@helper
def begin_course(faller: Faller, course: Course, feet: Vec3, velocity: Vec3) -> None:
    physics, ticks = faller.physics, faller.crowd.tick_length
    course.feet, course.velocity, course.share = feet, velocity / ticks, ticks / ticks_in_step(faller.crowd)
    course.gravity, course.friction = physics.gravity / (ticks * ticks), min(physics.friction / ticks, 1.0)
    course.drag = kept_in(1.0 / ticks, physics.drag)
    course.liquid_drag = 1.0 if physics.liquid_drag == UNSET else kept_in(1.0 / ticks, physics.liquid_drag)
    course.has_changed = course.is_blocked = False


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


@inline
def take_deck_velocity(faller: Faller, course: Course) -> None:
    """A liquid or a rail holds it, so what it kept of its deck's velocity in the air becomes its own."""
    if not faller.is_carried and not is_zero(faller.status.deck_velocity):
        course.velocity += board(faller, NO_SOLID, ZERO) / faller.crowd.tick_length


@helper
def begin_rule(faller: Faller, course: Course) -> Wetness:
    """Begin a tick: start its query, feel for liquids, and note the velocity that it begins with."""
    query_from(faller, course.feet)
    wetness = wetness_of(faller, box_of(faller, course))
    if wetness.liquid != DRY:
        take_deck_velocity(faller, course)
    course.earlier = course.velocity
    return wetness


@helper
def settles(faller: Faller, course: Course, start: Vec3, is_wet: bool) -> bool:
    """Report the tick's fall, and stop the entity if it is all but still. Returns whether it has stopped."""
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
