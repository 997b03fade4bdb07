"""The step of all carts. As in Minecraft they tick by ascending id, and each stops at and pushes those near it.

A cart's tick depends on its neighbours, so one that is awake wakes them, and one that changes keeps them awake.
"""

from __future__ import annotations

from voxelcollide.kernels.character.controls import facing_of, radians
from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.rotation import IDENTITY, rotation_between, same_basis, to_local, to_world, yaw_along
from voxelcollide.kernels.core.sorting import sort_in_place
from voxelcollide.kernels.core.tolerances import TOUCH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Vec3,
    dot,
    gaps,
    is_zero,
    length,
    middle,
    normalized,
    onto_plane,
    shifted,
    touches,
    within,
)
from voxelcollide.kernels.entities.aboard import follow_solids, list_motions
from voxelcollide.kernels.entities.crowd import bounds_of, collider_of, interact, list_rows
from voxelcollide.kernels.entities.faller import (
    ALREADY_CLEAR,
    Faller,
    begin_alone,
    begin_at,
    let_go_of_still_deck,
    set_up_faller,
    stay_crushed,
    take_up,
)
from voxelcollide.kernels.entities.fields import ASLEEP, ATTACHED, DYNAMIC, FROZEN, ON_RAIL, RAILS, SOAKED, Crowd
from voxelcollide.kernels.entities.past import Past
from voxelcollide.kernels.entities.rules.carts import (
    can_reach,
    face_along,
    is_shoved_off,
    is_too_slow_to_turn,
    tick_off_rail,
    tick_on_rail,
)
from voxelcollide.kernels.entities.rules.course import Course, begin_course, ticks_in_step, turn_with_ground
from voxelcollide.kernels.entities.rules.tracks import find_rail, rail_aboard
from voxelcollide.kernels.entities.sleep import fall_asleep, sleeps_until_loaded, wake
from voxelcollide.kernels.entities.status import clear_contacts
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Item, Node, Search
from voxelcollide.kernels.movement.riding import turn_about_y
from voxelcollide.kernels.movement.solid_motion import displacement
from voxelcollide.kernels.runtime import List, Record, Table, float32, helper, inline, kernel, local, scratch
from voxelcollide.kernels.scene.blocks import NO_RAIL
from voxelcollide.kernels.scene.land import must_wait
from voxelcollide.kernels.scene.records import Scene
from voxelcollide.kernels.scene.ships import NO_SHIP

# Minecraft's figures.
BUFFER_REACH, BUFFER_PUSH, OWN_SHARE = float32(0.2), float32(0.05), 0.2
LEAST_ALIGNMENT, LEAST_DISTANCE_SQUARED = float32(0.8), float32(1e-4)

STRAY = 1.0  # more than a cart moves in a tick, apart from falling
MOST_NEIGHBOURS = 64  # so that a heap costs in proportion to its size


class Cart(Record):
    row: int
    is_carried: bool
    has_motions: bool
    has_changed: bool  # or something near it has


class _Yard(Faller):
    """All the carts of one step, in a tree that finds their neighbours."""

    before: Crowd
    carts: Table[Cart]
    items: Table[Item]  # around where each may come in this step
    nodes: Table[Node]
    neighbours: List[int]


@kernel
def step_carts(scene: Scene, before: Crowd, crowd: Crowd, past: Past) -> None:
    rows, yard, course = scratch(int, crowd.count), local(_Yard), local(Course)
    if list_rows(before, 0, crowd.count, DYNAMIC | RAILS, ASLEEP | ATTACHED, rows) == 0:
        return
    count = list_rows(before, 0, crowd.count, DYNAMIC | RAILS, ATTACHED, rows)
    set_up_faller(yard, scene, crowd, past, False)
    yard.before, yard.carts, yard.items = before, scratch(Cart, count), scratch(Item, count)
    for index in range(count):
        _take_in(yard, index, rows[index])
    yard.nodes = bvh.nodes_over(yard.items)
    _wake_neighbours(yard)
    for _ in range(ticks_in_step(crowd)):
        for index in range(count):
            if _is_due(yard, rows[index]):
                _tick_cart(yard, course, index)
    for cart in yard.carts:
        if not cart.has_changed and not crowd.flags[cart.row] & (ASLEEP | FROZEN):
            fall_asleep(scene, crowd, cart.row)


@inline
def _is_due(yard: _Yard, row: int) -> bool:
    return not yard.crowd.flags[row] & (ASLEEP | FROZEN) and not sleeps_until_loaded(yard.scene, yard.crowd, row)


@inline
def _reach_of(crowd: Crowd, row: int) -> Box:
    fall = abs(crowd.velocities[row].y) + abs(crowd.physics[row].gravity)
    margin = Vec3(STRAY, STRAY + fall, STRAY)
    return Box(bounds_of(crowd, row).low - margin, bounds_of(crowd, row).high + margin)


@helper
def _take_in(yard: _Yard, index: int, row: int) -> None:
    """Let solids move it. All carts ride before any ticks, so that those on one ship see each other in place."""
    cart = yard.carts[index]
    cart.row, cart.is_carried, cart.has_motions, cart.has_changed = row, False, False, False
    if _is_due(yard, row):
        take_up(yard, row)
        cart.has_changed = _ride_on_rail(yard) or _follow_above_slope(yard)
        cart.is_carried, cart.has_motions = yard.is_carried, len(yard.motions) > 0
        yard.status.landed_fall = 0.0
        turn_with_ground(yard)
        _lie_along_rail(yard)
    yard.items[index] = Item(_reach_of(yard.crowd, row), index)


@inline
def _lie_along_rail(faller: Faller) -> None:
    """One that was given no yaw, and has yet to roll. In the game it may stand across the track, and push nothing."""
    crowd, row = faller.crowd, faller.row
    is_rolling = crowd.flags[row] & ON_RAIL != 0 and not is_too_slow_to_turn(crowd.velocities[row] / crowd.tick_length)
    if not (crowd.links[row].has_yaw or is_rolling):
        rail, slot = find_rail(faller.scene, crowd.positions[row] + faller.feet, faller.layers.world_mask)
        if rail.shape != NO_RAIL:
            basis = IDENTITY if slot == NO_SHIP else faller.scene.poses[slot].basis
            track = to_world(basis, rail.first - rail.second)
            ahead = dot(track, crowd.velocities[row])
            if crowd.flags[row] & ON_RAIL or ahead == 0.0:
                face_along(crowd, row, track)
            else:
                crowd.yaws[row] = yaw_along(track * ahead)


@helper
def _ride_on_rail(faller: Faller) -> bool:
    """If it was on the rail of a ship that has moved, carry it exactly along. Returns whether it was."""
    crowd, row, status = faller.crowd, faller.row, faller.status
    list_motions(faller, crowd)
    feet = crowd.positions[row] + faller.feet
    for motion in faller.motions:
        if rail_aboard(faller.scene, motion.old, feet, faller.layers.world_mask).shape != NO_RAIL:
            carried = kept_to_speed(displacement(motion.old, motion.new, feet)) + ZERO
            turn, velocity = rotation_between(motion.old.basis, motion.new.basis), crowd.velocities[row]
            if not status.on_ground and status.fall_distance > 0.0:
                velocity += status.deck_velocity - carried
            is_turned = not same_basis(motion.old.basis, motion.new.basis)
            crowd.positions[row] = kept_in_world(crowd.positions[row] + carried)
            crowd.velocities[row] = kept_to_speed(to_world(turn, velocity) if is_turned else velocity)
            status.deck, status.deck_velocity, status.ground_velocity = motion.old.id, carried, carried
            status.ground_turn = turn_about_y(turn) if is_turned else ZERO
            status.crushed, faller.is_carried = False, True
            return True
    return False


@helper
def _follow_above_slope(faller: Faller) -> bool:
    """`follow_solids`. On a slope its box is partly in the ground, which must not count as a crush."""
    crowd, row, position = faller.crowd, faller.row, faller.crowd.positions[faller.row]
    lift = UP * (crowd.flags[row] & ON_RAIL != 0 and _is_on_slope(faller))
    crowd.positions[row] = position + lift
    is_disturbed = follow_solids(faller, False)
    crowd.positions[row] = position + (crowd.positions[row] - (position + lift))
    return is_disturbed


@inline
def _is_on_slope(faller: Faller) -> bool:
    feet = faller.crowd.positions[faller.row] + faller.feet
    return len(faller.motions) > 0 and not is_zero(find_rail(faller.scene, feet, faller.layers.world_mask).rail.uphill)


@helper
def _find_neighbours(yard: _Yard, index: int) -> None:
    """By ascending id."""
    crowd, row, search = yard.crowd, yard.carts[index].row, local(Search)
    region = _reach_of(crowd, row)
    yard.neighbours.truncate(0)
    bvh.begin(search, yard.nodes)
    while search.waiting > 0 and len(yard.neighbours) < MOST_NEIGHBOURS:
        leaf = bvh.next_in_box(search, yard.nodes, region)
        for item in yard.items.part(leaf.first, leaf.size):
            other = yard.carts[item.number].row
            is_near = other != row and touches(item.bounds, region) and touches(bounds_of(crowd, other), region)
            if is_near and interact(crowd.filters[row], crowd.filters[other]):
                yard.neighbours.append(item.number)
    sort_in_place(yard.neighbours)


@helper
def _wake_neighbours(yard: _Yard) -> None:
    awake, count = scratch(int, len(yard.carts)), 0
    for index in range(len(yard.carts)):
        awake[count] = index
        count += not yard.before.flags[yard.carts[index].row] & ASLEEP
    for index in awake.part(0, count if count < len(yard.carts) else 0):
        _find_neighbours(yard, index)
        for number in yard.neighbours:
            wake(yard.before, yard.crowd, yard.carts[number].row)


@helper
def _tick_cart(yard: _Yard, course: Course, index: int) -> None:
    cart, crowd = yard.carts[index], yard.crowd
    row, position, velocity = cart.row, crowd.positions[cart.row], crowd.velocities[cart.row]
    take_up(yard, row)
    yard.motions.truncate(0)
    if cart.has_motions:
        list_motions(yard, crowd)
    yard.is_carried, was_on_rail = cart.is_carried, crowd.flags[row] & ON_RAIL
    _find_neighbours(yard, index)
    _move_cart(yard, course)
    moved = crowd.positions[row] - position
    if not within(moved, STRAY / 2):  # as when it drops onto a rail
        _stir_neighbours(yard)
        _find_neighbours(yard, index)
    has_changed = _push_neighbours(yard, course) or course.has_changed or course.is_blocked or not is_zero(moved)
    has_changed |= crowd.flags[row] & ON_RAIL != was_on_rail or yard.status.landed_fall != 0.0
    if has_changed or not (is_zero(velocity) and is_zero(crowd.velocities[row]) and is_zero(yard.status.deck_velocity)):
        cart.has_changed = True
        _stir_neighbours(yard)


@helper
def _stir_neighbours(yard: _Yard) -> None:
    for number in yard.neighbours:
        yard.carts[number].has_changed = True
        wake(yard.before, yard.crowd, yard.carts[number].row)


@helper
def _move_cart(yard: _Yard, course: Course) -> None:
    crowd, row, status = yard.crowd, yard.row, yard.status
    was_on_rail = crowd.flags[row] & ON_RAIL != 0
    begin_at(yard, crowd.positions[row])
    feet = yard.origin
    rail, slot = find_rail(yard.scene, feet, yard.layers.world_mask)
    is_on_rail = rail.shape != NO_RAIL and (was_on_rail or can_reach(yard, rail, slot, feet))
    is_on_rail = is_on_rail and not (yard.scene.has_moved_solids and is_shoved_off(yard, rail, slot, feet))
    has_room, start = ALREADY_CLEAR if is_on_rail else begin_alone(yard)
    begin_course(yard, course, feet + start, crowd.velocities[row])
    course.basis = yard.scene.poses[slot].basis if is_on_rail and slot != NO_SHIP else IDENTITY
    _list_blockers(yard, course)
    crowd.flags[row] &= ~(ON_RAIL | SOAKED)
    if is_on_rail:
        tick_on_rail(yard, course, rail, slot)
    elif has_room:
        tick_off_rail(yard, course, status.on_ground and not was_on_rail)
    else:
        clear_contacts(status)
        stay_crushed(status)
        course.velocity = ZERO
    let_go_of_still_deck(yard)
    if not is_too_slow_to_turn((course.feet - feet) / course.share):
        is_rolling = crowd.flags[row] & ON_RAIL != 0 and not is_zero(course.velocity)  # its move may cut a corner
        face_along(crowd, row, course.velocity if is_rolling else course.feet - feet)
    crowd.positions[row] = kept_in_world(crowd.positions[row] + (course.feet - feet))
    crowd.velocities[row] = kept_to_speed(course.velocity * crowd.tick_length) + ZERO


@inline
def _box_from(crowd: Crowd, other: int, course: Course) -> Box:
    """Another cart's box, from the feet of this one. On a ship it counts as turned with that."""
    box = collider_of(crowd, other).bounds
    return shifted(box, to_local(course.basis, crowd.positions[other] - course.feet))


@inline
def _list_blockers(yard: _Yard, course: Course) -> None:
    course.blockers.truncate(0)
    for number in yard.neighbours:
        course.blockers.append(_box_from(yard.crowd, yard.carts[number].row, course))


@helper
def _push_neighbours(yard: _Yard, course: Course) -> bool:
    """Each pair shares its speed, and parts. Returns whether it has met any."""
    crowd, row, ticks, up, has_met = yard.crowd, yard.row, yard.crowd.tick_length, course.basis.y, False
    for number in yard.neighbours:
        other = yard.carts[number].row
        gap = gaps(yard.body, _box_from(crowd, other, course))
        apart = onto_plane(middle(bounds_of(crowd, row)) - middle(bounds_of(crowd, other)), up)
        if max(gap.x, gap.z) < BUFFER_REACH and gap.y < -TOUCH and _is_ahead_of(crowd, other, apart):
            is_fixed = crowd.flags[other] & FROZEN != 0 or must_wait(yard.scene, bounds_of(crowd, other))
            own = onto_plane(crowd.velocities[row], up)
            theirs = ZERO if is_fixed else onto_plane(crowd.velocities[other], up)
            mean, push = (own + theirs) * 0.5, normalized(apart) * (BUFFER_PUSH * ticks / max(length(apart), 1.0))
            _accelerate(crowd, row, (own * (OWN_SHARE - 1.0) + mean + push) * course.share)
            if not is_fixed:
                _accelerate(crowd, other, (theirs * (OWN_SHARE - 1.0) + mean - push) * course.share)
            has_met = True
    return has_met


@inline
def _is_ahead_of(crowd: Crowd, row: int, apart: Vec3) -> bool:
    """Whether it is ahead of that cart or behind it, and not beside it on the next track."""
    heading = facing_of(radians(crowd.yaws[row]))
    return dot(apart, apart) >= LEAST_DISTANCE_SQUARED and abs(dot(heading, apart)) >= LEAST_ALIGNMENT * length(apart)


@inline
def _accelerate(crowd: Crowd, row: int, change: Vec3) -> None:
    crowd.velocities[row] = kept_to_speed(crowd.velocities[row] + change) + ZERO
