"""Minecraft's move for a dynamic entity, and what walls, floors and cobwebs then do to its velocity."""

from __future__ import annotations

from voxelcollide.kernels.character.collision import is_dropped, lost_to_walls, stopped_by_walls, support_after
from voxelcollide.kernels.character.footing import BOUNCE_DEPTH, kind_under, speed_factor_at, treading_factor
from voxelcollide.kernels.character.state import as_support
from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.tolerances import TOUCH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Vec3,
    along,
    component,
    horizontal,
    is_zero,
    normalized,
    onto_plane,
    shifted,
    with_y,
)
from voxelcollide.kernels.entities.aboard import board
from voxelcollide.kernels.entities.faller import SETTINGS, Faller
from voxelcollide.kernels.entities.fields import GRIPS_ICE, LOOSE
from voxelcollide.kernels.entities.rules.cobwebs import drag_on_way
from voxelcollide.kernels.entities.rules.course import ROUNDING, Course, query_from, stance_on
from voxelcollide.kernels.entities.status import clear_contacts
from voxelcollide.kernels.movement.box_path import AIRBORNE, GROUNDED, Y, Z, first_axis, room_before
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, hits_ceiling, move
from voxelcollide.kernels.runtime import float32, helper, inline
from voxelcollide.kernels.scene.records import same_source, surface_velocity_of
from voxelcollide.kernels.scene.separating_axes import overlap_at

SLIME_RETURN = float32(0.8)  # Minecraft's share of what a block gives back to a walker
# It snaps down to triangles, as a character does, or it would hop downhill and miss their friction.
HUGGING = SETTINGS._replace(snap_down=0.6)


@helper
def move_on(faller: Faller, course: Course, weight: float) -> None:
    """Move by its velocity, and let walls and blocks change that. Gravity has just taken `weight` from it."""
    status, start, was_on_ground, support = faller.status, course.feet, faller.status.on_ground, faller.status.support
    whole = course.velocity + _conveyed(faller, course)
    # Short ticks would fall ahead of the game's by half a tick's gain.
    wish = (
        entangled(faller, course, whole) if _is_entangled(faller) else whole + UP * (weight * (1.0 - course.share) / 2)
    )
    wish = kept_to_speed(wish * course.share)
    allowed = clear_of_blockers(faller, course, ZERO, wish)
    query_from(faller, start)
    faller.settings = HUGGING
    outcome = move(faller, allowed, MoveRules(GROUNDED if status.on_ground else AIRBORNE, UNGUARDED))[0]
    faller.settings = SETTINGS
    moved = outcome.at - faller.start
    is_stopped = outcome.stopped_vertically or allowed.y != wish.y
    stays = is_stopped and is_dropped(wish / course.share, moved / course.share)
    in_place = with_y(faller.start, outcome.at.y)
    stays = stays and not (outcome.on_triangles and overlap_at(faller, in_place) > TOUCH)  # as it would on a slope
    course.feet = kept_in_world(start + (in_place if stays else outcome.at))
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
def clear_of_blockers(faller: Faller, course: Course, at: Vec3, wish: Vec3) -> Vec3:
    """The part of a motion that other carts leave it. It is clipped axis by axis, as among blocks."""
    if len(course.blockers) == 0:
        return wish
    made = ZERO
    for axis in (Y, first_axis(wish), Z - first_axis(wish)):
        wanted = component(wish, axis)
        room = abs(wanted)
        for other in course.blockers:
            room = min(room, max(room_before(shifted(faller.body, at + made), other, axis, wanted > 0.0), 0.0))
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
    """From a floor or a ceiling, after the share `made` of its move. A bounce too weak to lift it is dropped."""
    bounce, speed = faller.physics.bounce, -course.velocity.y
    is_inert = faller.crowd.flags[faller.row] & (LOOSE | GRIPS_ICE) == LOOSE | GRIPS_ICE
    if faller.scene.has_bounces and faller.status.on_ground and not is_inert:
        bounce = max(bounce, kind_under(faller.scene, stance_on(faller, course), BOUNCE_DEPTH).bounce * SLIME_RETURN)
    made *= course.share
    rise = (speed + made * course.gravity) * (1.0 - made * (1.0 - course.drag)) * bounce
    rise = rise if abs(rise) > abs(course.gravity) * (1.0 + ROUNDING) else 0.0
    course.velocity, course.earlier = with_y(course.velocity, rise), with_y(course.earlier, rise)


@inline
def _slow_by_ground(faller: Faller, course: Course) -> None:
    """Soul sand, honey and slime."""
    scene, stance, rise = faller.scene, stance_on(faller, course), course.velocity.y
    factor = speed_factor_at(scene, stance)
    if scene.has_springs and faller.status.on_ground:
        factor *= treading_factor(scene, stance, rise)
    course.velocity = with_y(course.velocity * factor, rise)
