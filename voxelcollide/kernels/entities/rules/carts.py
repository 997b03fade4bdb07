"""The component `rails`: Minecraft's tick of one minecart. `trains.py` runs those of all carts.

On a ship's rails it is worked out among the ship's blocks, so it is the same however that is turned.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.character.collision import turned
from voxelcollide.kernels.character.controls import facing_of, radians
from voxelcollide.kernels.character.fields import SOME_BLOCK
from voxelcollide.kernels.character.footing import slipperiness_at
from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.rotation import to_local, to_world, yaw_along
from voxelcollide.kernels.core.tolerances import OVERLAP, PROGRESS, TOUCH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Vec3,
    clamped,
    dot,
    gaps,
    greatest,
    grown,
    horizontal,
    is_zero,
    length,
    middle,
    normalized,
    shifted,
    swept,
    with_y,
    within,
)
from voxelcollide.kernels.entities.faller import SPECK, Faller, begin_at, friction_on
from voxelcollide.kernels.entities.fields import ON_RAIL, PARENT, SOAKED, Crowd
from voxelcollide.kernels.entities.rules.axis_move import (
    clear_of_blockers,
    entangled,
    meet_walls,
    move_on,
    note_cobwebs,
)
from voxelcollide.kernels.entities.rules.course import (
    Course,
    begin_rule,
    end_rule,
    kept_in,
    query_from,
    settles,
    stance_on,
    take_bubbles,
    take_deck_velocity,
)
from voxelcollide.kernels.entities.rules.tracks import RAIL_HEIGHT, Rail, along_line, height_on, onto_line, rail_under
from voxelcollide.kernels.entities.status import clear_contacts
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.movement.box_path import AIRBORNE
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, move
from voxelcollide.kernels.runtime import float32, helper, inline, local
from voxelcollide.kernels.scene.blocks import BOOST, BRAKE, DRY, NO_RAIL, WATER
from voxelcollide.kernels.scene.cast import FLUSH, LEAVING, cast
from voxelcollide.kernels.scene.filters import NO_POSES, with_excluded, with_poses
from voxelcollide.kernels.scene.nearby import Nearby, begin_query, felt_kind
from voxelcollide.kernels.scene.nearby_ships import filter_aboard
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.records import NO_SOLID, Scene, Source, cell_of, center_of, corner_of
from voxelcollide.kernels.scene.separating_axes import overlap_at
from voxelcollide.kernels.scene.ships import NO_SHIP, own_point

# Minecraft's figures.
FRICTION = 0.5  # off the track. On it, the loss of speed scales by its own friction over this
CART_DEFAULTS = {"drag": float32(0.95), "friction": FRICTION, "liquid_drag": float32(0.95)}
TOP_SPEED, MOST_MOMENTUM = 0.4, 2.0  # the first limits each axis of a move, and the second the velocity behind it
SLOPE_PULL, SPEED_PER_HEIGHT = 1 / 128, 0.05
WET_SPEED, WET_PULL = 0.5, 0.2  # factors on TOP_SPEED and SLOPE_PULL under water
EMPTY_DRAG, LADEN_DRAG, LADEN_PACE = 0.96, 0.997, 0.75
KEY_PUSH, KEY_SPEED = 0.001, 0.1
BRAKING, BRAKED_SPEED = 0.5, 0.03
BOOSTING, BOOSTED_SPEED, LAUNCH_SPEED = 0.06, 0.01, 0.02
TURNING_SPEED_SQUARED = 0.001
GROUND_RISE = 0.5  # what ground off the track leaves of a vertical speed

# Slopes and curves put the box partly into the blocks beside the line. Its core is small enough to clear them.
CORE_HALF_WIDTH, CORE_BOTTOM, CORE_TOP_SHARE = 0.2, 0.25, 0.8


@helper
def tick_on_rail(faller: Faller, course: Course, rail: Rail, slot: int) -> None:
    """`slot` is that of the rail's ship, or NO_SHIP."""
    scene, status, start = faller.scene, faller.status, course.feet
    ship = NO_SOLID if slot == NO_SHIP else scene.poses[slot].id
    take_deck_velocity(faller, course)
    wetness = begin_rule(faller, course)
    course.velocity += wetness.current * (faller.physics.current * course.share)
    status.fall_distance += 0.0 if status.on_ground else max(start.y - _place_on(scene, rail, slot, start).y, 0.0)
    clear_contacts(status)
    if slot == NO_SHIP:
        rail = _roll(faller, course, rail, wetness.liquid == WATER)
    else:
        rail = _roll_aboard(faller, course, rail, slot, wetness.liquid == WATER)
    if rail.shape != NO_RAIL:
        status.on_ground, status.support, status.ground_normal = True, Source(rail.cell, SOME_BLOCK, ship), UP
    faller.crowd.flags[faller.row] |= (ON_RAIL | SOAKED * (wetness.liquid == WATER)) * (rail.shape != NO_RAIL)
    note_cobwebs(faller, course, course.feet - start)
    settles(faller, course, start, wetness.liquid != DRY)


@inline
def _place_on(scene: Scene, rail: Rail, slot: int, feet: Vec3) -> Vec3:
    """Right over or under the feet, at the height of the line. Both are in the world."""
    own = feet if slot == NO_SHIP else own_point(scene.poses[slot], feet)
    return feet + (UP if slot == NO_SHIP else scene.poses[slot].basis.y) * (height_on(rail, own) - own.y)


@helper
def can_reach(faller: Faller, rail: Rail, slot: int, feet: Vec3) -> bool:
    """Whether no floor lies between a cart and a rail below it."""
    body, drop = faller.body, _place_on(faller.scene, rail, slot, feet) - feet
    begin_query(faller, feet + UP * RAIL_HEIGHT, SPECK, faller.filter)
    is_clear = drop.y >= 0.0 or cast(faller, ZERO, drop, FLUSH).obstacle < 0
    begin_query(faller, feet, body, faller.filter)
    return is_clear


@helper
def is_shoved_off(faller: Faller, rail: Rail, slot: int, feet: Vec3) -> bool:
    """Whether a solid that moves, such as a piston or a lift, is in a cart or between it and the line."""
    scene, own_filter = faller.scene, faller.filter
    own = feet if slot == NO_SHIP else own_point(scene.poses[slot], feet)
    way = with_y(onto_line(rail, own), height_on(rail, own)) - own
    way = way if slot == NO_SHIP else to_world(scene.poses[slot].basis, way)
    near, is_met = local(Nearby), False
    find_solids(near, scene, swept(shifted(faller.body, feet), way))
    for other in near.solid_slots:
        if other != slot and scene.poses[other].has_moved:
            begin_query(faller, feet, faller.body, with_poses(own_filter, NO_POSES, scene.poses[other].id))
            is_met |= overlap_at(faller, ZERO) > OVERLAP
            is_met |= not within(way, PROGRESS) and cast(faller, ZERO, way, FLUSH).obstacle >= 0
    begin_query(faller, feet, faller.body, own_filter)
    return is_met


@helper
def _roll_aboard(faller: Faller, course: Course, rail: Rail, slot: int, is_wet: bool) -> Rail:
    """Whatever is no part of the ship can still stop it."""
    scene, own_filter, pose, start = faller.scene, faller.filter, faller.scene.poses[slot], course.feet
    faller.scene, own_start = scene.solids[slot].blocks[0], own_point(pose, start)
    begin_query(faller, own_start, faller.body, filter_aboard(own_filter, own_filter.one_way_depth))
    course.feet, course.velocity = own_start, to_local(pose.basis, course.velocity)
    reached = _roll(faller, course, rail, is_wet)
    moved, course.velocity = to_world(pose.basis, course.feet - own_start), to_world(pose.basis, course.velocity)
    faller.scene = scene
    faller.ignored.append(pose.id)
    begin_query(faller, start, faller.body, with_excluded(own_filter, faller.ignored.part(0, len(faller.ignored))))
    hit = cast(faller, ZERO, moved, LEAVING)
    faller.ignored.truncate(len(faller.ignored) - 1)
    begin_at(faller, start - faller.feet)
    course.feet = kept_in_world(start + moved * hit.fraction)
    if hit.obstacle >= 0:
        course.velocity, faller.status.hit_wall = ZERO, True
        return rail
    return reached


@helper
def _roll(faller: Faller, course: Course, rail: Rail, is_wet: bool) -> Rail:
    """In the coordinates of the rail. Returns the one that it ends on."""
    start, share = course.feet, course.share
    is_laden = faller.crowd.flags[faller.row] & PARENT != 0
    wish = pace_of(_drive(faller, course, rail, is_wet), is_laden, is_wet)
    _move_level(faller, course, onto_line(rail, start), entangled(faller, course, wish) * share)
    crossed = horizontal(corner_of(cell_of(course.feet)) - corner_of(rail.cell))
    if not is_zero(rail.uphill) and is_zero(crossed + rail.uphill):
        course.feet -= UP
    kept = kept_in(course.friction / FRICTION, LADEN_DRAG if is_laden else EMPTY_DRAG)
    kept *= course.liquid_drag if is_wet else 1.0
    velocity = horizontal(course.velocity) * kept_in(share, kept)
    reached = rail_under(faller.scene, course.feet, faller.filter.layers.world_mask)
    if reached.shape != NO_RAIL:
        course.feet = with_y(course.feet, height_on(reached, course.feet))
        velocity += normalized(velocity) * ((height_on(rail, start) - course.feet.y) * SPEED_PER_HEIGHT)
    if _meets_core(faller, course, start):
        course.feet, course.velocity, faller.status.hit_wall = start, ZERO, True
        return rail
    course.velocity = velocity if is_zero(crossed) else crossed * length(velocity)
    if rail.power == BOOST:
        _boost(faller, course, rail)
    return reached


@inline
def pace_of(velocity: Vec3, is_laden: bool, is_wet: bool) -> Vec3:
    """How fast it really moves on a rail."""
    return _limited(velocity * (LADEN_PACE if is_laden else 1.0), is_wet)


@inline
def _limited(velocity: Vec3, is_wet: bool) -> Vec3:
    top = TOP_SPEED * (WET_SPEED if is_wet else 1.0)
    return clamped(velocity, Box(Vec3(-top, -math.inf, -top), Vec3(top, math.inf, top)))


@helper
def _drive(faller: Faller, course: Course, rail: Rail, is_wet: bool) -> Vec3:
    """Let the slope, the keys and the brake act. Returns the velocity that it is to move by."""
    keys, coasting = faller.crowd.keys[faller.row], along_line(rail, course.velocity, MOST_MOMENTUM)
    pull = rail.uphill * (SLOPE_PULL * (WET_PULL if is_wet else 1.0))
    driven = along_line(rail, course.velocity - pull, MOST_MOMENTUM)
    if (keys.forward != 0.0 or keys.left != 0.0) and length(driven) < KEY_SPEED:
        push = turned(Vec3(keys.left, 0.0, keys.forward), facing_of(radians(keys.yaw)))
        driven += to_local(course.basis, push) * (KEY_PUSH / max(length(push), 1.0))
    elif rail.power == BRAKE and length(driven) < BRAKED_SPEED:
        driven = coasting = ZERO
    elif rail.power == BRAKE:
        driven *= BRAKING
    course.velocity = coasting + (driven - coasting) * course.share
    return driven


@helper
def _move_level(faller: Faller, course: Course, start: Vec3, wish: Vec3) -> None:
    """As in the game, it passes through what the line itself has put it into. `_meets_core` limits that."""
    wish = horizontal(wish)
    query_from(faller, start)
    faller.stays_in_blocks = True
    allowed = clear_of_blockers(faller, course, start - course.feet, wish)
    outcome = move(faller, allowed, MoveRules(AIRBORNE, UNGUARDED))[0]
    faller.stays_in_blocks, faller.status.hit_unloaded = False, faller.hit_unloaded
    moved = horizontal(outcome.at - faller.start)
    course.feet = kept_in_world(start + moved)
    meet_walls(faller, course, wish - moved, outcome.on_triangles)


@helper
def _meets_core(faller: Faller, course: Course, start: Vec3) -> bool:
    """Whether anything is in the way of its core, over the whole of a tick's motion."""
    body, moved = faller.body, course.feet - start
    bottom = min(CORE_BOTTOM, body.high.y / 2)
    half = min(CORE_HALF_WIDTH, body.high.x, body.high.z, bottom)
    core = Box(Vec3(-half, bottom, -half), Vec3(half, body.high.y * CORE_TOP_SHARE, half))
    path, is_met = bvh.swept_box(middle(core), moved, (core.high - core.low) * 0.5), False
    for other in course.blockers:
        is_met |= greatest(gaps(core, other)) > -TOUCH and bvh.entry_time(path, grown(other, -TOUCH), 1.0) < math.inf
    course.is_blocked |= is_met
    begin_query(faller, start, core, faller.filter)
    is_met = is_met or cast(faller, ZERO, moved, LEAVING).obstacle >= 0
    begin_query(faller, course.feet, body, faller.filter)
    return is_met


@inline
def _boost(faller: Faller, course: Course, rail: Rail) -> None:
    """A powered rail speeds a cart up. A level one also launches a standing cart away from a block at its end."""
    if length(course.velocity) > BOOSTED_SPEED:
        course.velocity += normalized(course.velocity) * (BOOSTING * course.share)
    elif is_zero(rail.uphill):
        for is_first in (False, True):
            end = rail.first if is_first else rail.second
            beside = felt_kind(faller, cell_of(center_of(rail.cell) + end))
            if beside.is_cube and beside.suffocates:
                course.velocity = end * -LAUNCH_SPEED


@helper
def tick_off_rail(faller: Faller, course: Course, was_on_ground: bool) -> None:
    start, wetness = course.feet, begin_rule(faller, course)
    under = min(max(wetness.depth / faller.body.high.y, 0.0), 1.0)
    weight, is_wet = course.gravity * (1.0 - faller.physics.buoyancy * under), wetness.liquid == WATER
    course.earlier = _limited(course.velocity, is_wet)
    course.velocity = course.earlier - UP * weight
    if was_on_ground:
        kept = 1.0 - friction_on(faller, slipperiness_at(faller.scene, stance_on(faller, course)), course.friction)
        rise = course.velocity.y * GROUND_RISE
        course.velocity, weight = with_y(course.velocity * kept, rise), 0.0
        course.earlier = with_y(course.earlier, course.earlier.y * GROUND_RISE)  # it is there for just this tick
    move_on(faller, course, weight)
    take_bubbles(faller, course)
    course.velocity *= 1.0 if faller.status.on_ground else course.drag
    course.velocity += wetness.current * faller.physics.current
    end_rule(faller, course, start, wetness.liquid != DRY)


@inline
def is_too_slow_to_turn(velocity: Vec3) -> bool:
    return dot(horizontal(velocity), velocity) <= TURNING_SPEED_SQUARED


@helper
def face_along(crowd: Crowd, row: int, way: Vec3) -> None:
    """It turns the shorter way, so it may run backward."""
    turn = (yaw_along(way) - crowd.yaws[row] % 360.0 + 180.0) % 360.0 - 180.0
    crowd.yaws[row] = yaw_along(way if abs(turn) <= 90.0 else -way)
