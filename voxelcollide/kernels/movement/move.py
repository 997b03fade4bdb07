"""A whole move: free a shallow start, then take Minecraft's path among boxes or, if triangles matter, slide.

docs/movement.md describes the method.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.limits import is_valid_motion, is_valid_point, kept_in_world
from voxelcollide.kernels.core.tolerances import LEG, OVERLAP, PROGRESS, SHALLOW, SKIN, STRIDE, TOUCH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Vec3,
    absolute,
    along,
    component,
    greatest,
    grown,
    horizontal,
    is_zero,
    least,
    length,
    shifted,
    swept,
    within,
)
from voxelcollide.kernels.movement.box_path import (
    CRUSHED,
    LOOK,
    Route,
    falls_short,
    first_axis,
    record_box_contacts,
    route_among_boxes,
    stands_on_box,
)
from voxelcollide.kernels.movement.cube_path import is_among_cubes, route_among_cubes, stands_on_cube
from voxelcollide.kernels.movement.depenetration import ESCAPE_BUDGET, leave_moved_solids, nearest_free_offset
from voxelcollide.kernels.movement.edge_guard import back_off, has_box_below
from voxelcollide.kernels.movement.mover import MoveOutcome, Mover, StepSettings
from voxelcollide.kernels.movement.slide import sweep_vertically
from voxelcollide.kernels.movement.stride import (
    Stride,
    ground_within,
    in_the_air,
    loses_ground,
    snap_distance,
    stride,
    support_at,
    with_slopes,
)
from voxelcollide.kernels.runtime import Record, Table, helper, inline, kernel, local
from voxelcollide.kernels.scene.cast import TRIANGLES_ONLY, cast
from voxelcollide.kernels.scene.filters import seeing
from voxelcollide.kernels.scene.gathering import has_triangle_in, may_have_triangles
from voxelcollide.kernels.scene.land import must_wait, touches_unloaded
from voxelcollide.kernels.scene.nearby import Nearby, begin_query
from voxelcollide.kernels.scene.records import Scene, is_unloaded
from voxelcollide.kernels.scene.separating_axes import overlap_at
from voxelcollide.kernels.scene.window import prefetch_ground

UNGUARDED = -1.0
# How far, beyond its own size, a body is moved to free it from a solid that has moved into it.
LONGEST_PUSH = 4.0


class MoveRules(NamedTuple):
    history: int  # whether the body stood on something before: see LOOK in box_path.py
    guard_depth: float  # edges are guarded when ground lies this close below the start; infinity for always


class BodyRecord(Record):
    box: Box
    settings: StepSettings
    mask: int


class MoveResult(NamedTuple):
    position: Vec3
    motion: Vec3
    ground_normal: Vec3
    on_ground: bool
    hit_wall: bool
    hit_ceiling: bool
    embedded: bool
    hit_unloaded: bool


class MoveDetails(NamedTuple):
    """The rest of a `MoveResult`. A batch keeps its positions apart, since they often outlive all else."""

    motion: Vec3
    ground_normal: Vec3
    on_ground: bool
    hit_wall: bool
    hit_ceiling: bool
    embedded: bool
    hit_unloaded: bool


@inline
def move(mover: Mover, wish: Vec3, rules: MoveRules) -> tuple[MoveOutcome, Vec3]:
    """Move the body from the mover's origin. Returns the outcome, and the wish as the edge guard left it."""
    mover.hit_unloaded = False
    is_free = rules.history != CRUSHED and (rules.guard_depth < 0.0 or wish.y > 0.0)
    if is_free and within(wish, LEG) and is_among_cubes(mover, wish):
        is_known, offset = route_among_cubes(mover.cubes, mover.body, mover.settings.step_height, wish, rules.history)
        if is_known:
            mover.start, mover.embedded, mover.clear_place = ZERO, False, mover.origin + offset
            if mover.records_contacts:
                record_box_contacts(mover, ZERO, wish, Route(offset.y, offset), among_cubes=True)
            return box_outcome(ZERO, wish, offset, stands_on_cube(mover.cubes, shifted(mover.body, offset))), wish
    if mover.scene.is_streamed and touches_unloaded(mover.scene, _reach_of(mover, wish)):
        return _move_at_edge(mover, wish, rules)
    return _move_in_general(mover, wish, rules)


@inline
def _reach_of(mover: Mover, wish: Vec3) -> Box:
    """Where a move could go in the world, with a slide down a steep face or out of a shallow overlap."""
    return grown(shifted(mover.body, mover.origin), length(horizontal(wish)) + abs(wish.y) + 1.0)


@helper
def _move_at_edge(mover: Mover, wish: Vec3, rules: MoveRules) -> tuple[MoveOutcome, Vec3]:
    """Near unloaded land, the contacts tell whether that has stopped the body. In it, the body stays where it is."""
    if must_wait(mover.scene, shifted(mover.body, mover.origin)):
        mover.start, mover.embedded, mover.hit_unloaded = ZERO, False, True
        return MoveOutcome(ZERO, False, ZERO, False, False, False), wish
    records, first = mover.records_contacts, len(mover.contacts)
    mover.records_contacts = True
    outcome, kept = _move_in_general(mover, wish, rules)
    mover.records_contacts = records
    for contact in mover.contacts.part(first, len(mover.contacts) - first):
        mover.hit_unloaded |= is_unloaded(contact.source)
    mover.contacts.truncate(len(mover.contacts) if records else first)
    return outcome, kept


@helper
def _move_in_general(mover: Mover, wish: Vec3, rules: MoveRules) -> tuple[MoveOutcome, Vec3]:
    is_near_triangles = may_meet_triangles(mover, wish)
    region = expected_region(mover, wish, is_near_triangles)
    only_triangles = has_triangle_in(mover, region) and mover.triangle_count == len(mover.obstacles)
    at = mover.start = _free_start(mover, rules.history == LOOK)
    guarding = rules.guard_depth >= 0.0 and wish.y <= 0.0
    if rules.history != CRUSHED and not (
        is_near_triangles and (only_triangles or _needs_sliding(mover, at, wish, guarding))
    ):
        is_guarded = guarding and (rules.guard_depth == math.inf or has_box_below(mover, at, rules.guard_depth))
        kept = back_off(mover, in_the_air(at), wish, among_triangles=False) if is_guarded else wish
        route = route_among_boxes(mover, at, kept, rules.history)
        # Minecraft checks for ground only where the motion would end. A wall can stop the body earlier, over the drop.
        if is_guarded and rules.history == LOOK and not has_box_below(mover, at + route.offset, rules.guard_depth):
            kept = UP * wish.y
            route = Route(route.fall, UP * route.fall)
        if not (is_near_triangles and _meets_triangles(mover, at, kept, route)):
            if mover.records_contacts:
                record_box_contacts(mover, at, kept, route, among_cubes=False)
            is_supported = kept.y <= 0.0 and stands_on_box(mover, at + route.offset)
            return box_outcome(at, kept, route.offset, is_supported), kept
    return _slide(mover, at, wish, rules.guard_depth if guarding else UNGUARDED)


@inline
def may_meet_triangles(mover: Mover, wish: Vec3) -> bool:
    """False only if no part of a move could: not its way out of an overlap, a step, a guard or a snap."""
    reach = mover.settings.step_height + mover.settings.snap_down + 4 * SHALLOW
    return may_have_triangles(mover, grown(swept(mover.body, wish), reach))


@inline
def expected_region(mover: Mover, wish: Vec3, is_near_triangles: bool) -> Box:
    """What one gather must hold to serve an ordinary move."""
    region = swept(mover.body, wish if within(wish, LEG) else ZERO)
    return with_slopes(mover.settings, region, wish) if is_near_triangles else region


@inline
def shallow_depth(body: Box) -> float:
    return min(SHALLOW, least(body.high - body.low) / 4) + TOUCH


@inline
def _free_start(mover: Mover, leaves_solids: bool) -> Vec3:
    """Undo a shallow overlap and, with `leaves_solids`, any overlap with a solid that has moved.

    The path among boxes ignores a floor that the body overlaps by more than TOUCH, so this acts from half of that.
    Without it, rounding far from the origin would drag a sliding body a little deeper into its wall with each move.
    """
    overlap = overlap_at(mover, ZERO)
    mover.embedded = overlap > OVERLAP
    if overlap <= TOUCH / 2:
        return ZERO
    depth = shallow_depth(mover.body)
    if leaves_solids and mover.scene.has_moved_solids:
        offset = leave_moved_solids(mover, LONGEST_PUSH + greatest(mover.body.high - mover.body.low)).offset
        if not is_zero(offset):
            return offset
    return nearest_free_offset(mover, 2 * depth, depth, ESCAPE_BUDGET, False).offset


@helper
def _needs_sliding(mover: Mover, at: Vec3, wish: Vec3, guarding: bool) -> bool:
    """Whether triangles lie along a guarded motion, where the edge guard among boxes would not see them."""
    legs = max(math.ceil(greatest(absolute(horizontal(wish))) / LEG), 1) if guarding else 0
    for leg in range(legs):
        step = horizontal(wish) / legs
        path = swept(shifted(mover.body, at + step * leg), step)
        if has_triangle_in(mover, grown(path, mover.settings.step_height + PROGRESS)):
            return True
    return False


@helper
def _meets_triangles(mover: Mover, at: Vec3, wish: Vec3, route: Route) -> bool:
    offset = route.offset
    base, top, end = at + UP * route.fall, at + UP * offset.y, at + offset
    turn = top + along(first_axis(wish), component(offset, first_axis(wish)))
    if _blocked(mover, at, base) or _blocked(mover, base, top) or _blocked(mover, top, turn):
        return True
    if wish.y > 0.0:
        return _blocked(mover, turn, end)
    leaves_ground = not stands_on_box(mover, end) and stands_on_box(mover, base)
    down = UP * -(snap_distance(mover.settings, offset) if leaves_ground else PROGRESS)
    if _blocked(mover, turn, end) or _blocked(mover, top, top - UP * PROGRESS) or _blocked(mover, end, end + down):
        return True
    # A fast body could pass right over a ramp that it should have followed down.
    return leaves_ground and (_blocked(mover, top + down, turn + down) or _blocked(mover, turn + down, end + down))


@helper
def _blocked(near: Nearby, start: Vec3, end: Vec3) -> bool:
    return cast(near, start, end - start, TRIANGLES_ONLY).obstacle >= 0


@inline
def box_outcome(at: Vec3, wish: Vec3, offset: Vec3, is_supported: bool) -> MoveOutcome:
    on_ground = (wish.y <= 0.0) & is_supported
    return MoveOutcome(at + offset, on_ground, UP * on_ground, offset.y != wish.y, falls_short(offset, wish), False)


@helper
def _slide(mover: Mover, at: Vec3, wish: Vec3, guard_depth: float) -> tuple[MoveOutcome, Vec3]:
    """The path among triangles: vertically, then across in strides."""
    rising = wish.y > 0.0
    here = sweep_vertically(mover, at, wish.y)
    if not rising and not here.stopped:
        here = support_at(mover, here.at)
    stopped, mover.ground = here.stopped, here.source
    here = in_the_air(here.at) if rising else here
    fallen = here
    depth = min(guard_depth, mover.settings.step_height) + SKIN
    guarding = guard_depth >= 0.0 and (here.stopped or ground_within(mover, here.at, depth).stopped)
    strides = math.ceil(length(horizontal(wish)) / STRIDE)
    hit_wall = False
    held_back = ZERO
    for index in range(strides):
        whole = horizontal(wish) / strides
        part = back_off(mover, here, whole, among_triangles=True) if guarding else whole
        held_back += whole - part
        start = here.at
        taken = stride(mover, here, part, rising)
        # What the guard leaves of a stride points another way, so a wall can turn it against the wish.
        if not is_zero(whole - part) and loses_ground(mover, here, taken.end, whole):
            taken = Stride(here, True)
        here = taken.end
        hit_wall = hit_wall or taken.hit_wall
        if here.stopped:
            mover.ground = here.source
        if is_zero(horizontal(here.at - start)):  # every later stride would end here too
            held_back += (whole - part) * (strides - index - 1)
            break
    # A fall, a step up and a slide off the ledge can add up to nothing, which would hold the body in mid-air for ever.
    if wish.y < 0.0 and not here.stopped and within(here.at - at, PROGRESS):
        here = fallen
    stopped = stopped or here.stopped
    return MoveOutcome(here.at, here.stopped, here.normal, stopped, hit_wall, True), wish - held_back


@inline
def _move_body(
    mover: Mover, body: BodyRecord, excluded: Table[int], position: Vec3, wish: Vec3, edge_guard: bool
) -> MoveResult:
    begin_query(mover, position, body.box, seeing(body.mask, excluded))
    outcome = move(mover, wish, MoveRules(LOOK, body.settings.step_height if edge_guard else UNGUARDED))[0]
    return MoveResult(
        position=kept_in_world(position + outcome.at),
        motion=outcome.at + ZERO,
        ground_normal=outcome.ground_normal,
        on_ground=outcome.on_ground,
        hit_wall=outcome.hit_wall,
        hit_ceiling=hits_ceiling(outcome, wish),
        embedded=mover.embedded,
        hit_unloaded=mover.hit_unloaded,
    )


@inline
def move_one(
    scene: Scene, body: BodyRecord, excluded: Table[int], position: Vec3, motion: Vec3, edge_guard: bool
) -> tuple[MoveResult, bytes]:
    """The result, and the rows of its contacts."""
    mover = local(Mover)
    mover.scene = scene
    mover.settings = body.settings
    mover.records_contacts = True
    prefetch_ground(scene, position)
    return _move_body(mover, body, excluded, position, motion, edge_guard), bytes(mover.contacts)


@kernel
def move_all(
    scene: Scene,
    body: BodyRecord,
    excluded: Table[int],
    positions: Table[Vec3],
    motions: Table[Vec3],
    edge_guard: bool,
    ends: Table[Vec3],
    details: Table[MoveDetails],
) -> bool:
    """Returns whether every position and motion was valid."""
    mover = local(Mover)
    mover.scene = scene
    mover.settings = body.settings
    for index in range(len(positions)):
        if not (is_valid_point(positions[index]) and is_valid_motion(motions[index])):
            return False
        made = _move_body(mover, body, excluded, positions[index], motions[index], edge_guard)
        ends[index] = made.position
        details[index] = MoveDetails(
            made.motion,
            made.ground_normal,
            made.on_ground,
            made.hit_wall,
            made.hit_ceiling,
            made.embedded,
            made.hit_unloaded,
        )
    return True


@inline
def hits_ceiling(outcome: MoveOutcome, wish: Vec3) -> bool:
    # Among boxes, a step up also sets `stopped_vertically`. Only a ceiling makes the rise shorter than wished.
    return wish.y > 0.0 and outcome.stopped_vertically and (outcome.on_triangles or outcome.at.y < wish.y - TOUCH)
