"""Whether the body can get from one place to another. Nothing is assumed: the mover walks, and the tick jumps."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import NO_KEYS, Walker
from voxelcollide.kernels.character.tick import begin_tick, run_tick
from voxelcollide.kernels.core.tolerances import PROGRESS, STRIDE
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Vec3,
    cross,
    gaps,
    greatest,
    grown,
    horizontal,
    length,
    normalized,
    shifted,
    swept,
    within,
)
from voxelcollide.kernels.movement.box_path import GROUNDED
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, move
from voxelcollide.kernels.movement.mover import MoveOutcome, StepSettings
from voxelcollide.kernels.movement.stride import ground_within
from voxelcollide.kernels.navigation.legs import (
    ARRIVAL,
    HEIGHT_SLACK,
    JUMP,
    WALK,
    Leg,
    action_of,
    distance_to,
    maneuver_of,
    takeoff_of,
)
from voxelcollide.kernels.navigation.scout import (
    CLIMBING,
    FOOT_SHARE,
    NO_PLACE,
    STANDING,
    SWIMMING,
    Scout,
    Spot,
    go_to,
    has_footing,
    is_among_triangles,
    slope_rise,
    toll_at,
)
from voxelcollide.kernels.navigation.steering import AHEAD, keys_along
from voxelcollide.kernels.runtime import helper, inline, local
from voxelcollide.kernels.scene.blocks import DRY
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.filters import NO_ENTITY, NO_POSES
from voxelcollide.kernels.scene.gathering import has_triangle_in
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.records import cell_of

ON_LINE = 0.02
STRIDES_PER_CAST = 4
CAREFUL_FOOT_SHARE = 0.05
# A trial fails when the body leaves its leg, where a follower might take another, or gets no nearer for a second.
PATIENCE, TIME_LIMIT = 20.0, 600.0  # in ticks of 1/20 s
LEAST_PROGRESS = 0.02
AT_REST = 0.05
# A follower takes off up to a tick's run later than the leg says. A jump must succeed with that much less, too.
TAKEOFF_ERROR = 0.25
START_ERROR = 0.18  # columns


class Passage(NamedTuple):
    cost: float  # infinity if there is none
    is_straight: bool  # its height keeps to the line between its ends
    is_sure: bool  # or else it needs a trial, since a current or a conveyor pushes, or the ground is uneven


NO_PASSAGE = Passage(math.inf, False, False)


@helper
def walk(scout: Scout, start: Vec3, end: Vec3, margin: float) -> Passage:
    """Walk in a straight line, in strides, with footing all the way.

    With a margin, tolls that near count too, and the ground must lie under the very middle of the body.
    """
    across = horizontal(end - start)
    strides = max(math.ceil(length(across) / min(STRIDE, 2.0 * scout.rules.body.high.x)), 1)
    is_level = start.y == end.y and _is_level_and_clear(scout, start, across, strides)
    foot_share = FOOT_SHARE if margin == 0.0 else CAREFUL_FOOT_SHARE
    here = start
    cost = 0.0
    is_doubtful, is_straight = False, True
    for index in range(1, strides + 1):
        on_line = start + (end - start) * (index / strides)
        is_rough = False
        if is_level:
            here = on_line
        else:
            here, is_rough = _stride(scout, here, horizontal(on_line - here))
            if here.y == math.inf or (index < strides and not has_footing(scout, here, foot_share)):
                return NO_PASSAGE
        toll = toll_at(scout, here, margin)
        cost += toll.cost / strides
        is_doubtful |= toll.pushes or is_rough
        is_straight &= abs(here.y - on_line.y) <= HEIGHT_SLACK
    has_arrived = within(here - end, 2.0 * ON_LINE) and cost < math.inf
    return (
        Passage(cost * length(end - start), is_straight, is_straight and not is_doubtful) if has_arrived else NO_PASSAGE
    )


@helper
def _is_level_and_clear(scout: Scout, start: Vec3, across: Vec3, strides: int) -> bool:
    """The usual case, which needs no moves: nothing is in the way, and the tops of boxes are the ground."""
    go_to(scout, start, scout.rules.body)
    half = scout.body.high.x * FOOT_SHARE
    foot = Box(Vec3(-half, -PROGRESS, -half), Vec3(half, 0.0, half))
    for index in range(strides):
        if index % STRIDES_PER_CAST == 0:
            at, motion = across * (index / strides), across * (min(STRIDES_PER_CAST, strides - index) / strides)
            if has_triangle_in(scout, grown(swept(shifted(scout.body, at), motion), PROGRESS)):
                return False
            if cast(scout, at, motion, KEEP_SKIN).obstacle >= 0:
                return False
        place = shifted(foot, across * ((index + 1) / strides))
        has_ground = False
        for obstacle in scout.obstacles:
            has_ground |= (obstacle.bounds.high.y == 0.0) & (greatest(gaps(place, obstacle.bounds)) < 0.0)
        if not has_ground:
            return False
    return True


@inline
def _stride(scout: Scout, start: Vec3, wish: Vec3) -> tuple[Vec3, bool]:
    """Where the body stands after it, or NO_PLACE if it met a wall or fell; and whether it stepped up among triangles.

    Such a step may succeed only because a stride is longer than a tick's motion.
    """
    here = start
    is_rough = False
    for _ in range(3):  # one move takes one step, and a stride may hold several
        rest = wish - horizontal(here - start)
        # Only a body that meets a wall tries to step, so the first move is the second but for that.
        outcome = _move(scout, here, rest, may_step=not scout.scene.has_triangles)
        if outcome.hit_wall and scout.scene.has_triangles:
            outcome = _move(scout, here, rest, may_step=True)
            is_rough |= outcome.on_triangles
        at = outcome.at
        if outcome.hit_wall or not within(horizontal(at) - rest, ON_LINE):
            has_slid = outcome.on_triangles and abs(cross(at, rest).y) > PROGRESS
            if at.y <= PROGRESS or has_slid:
                break
            here += at
            continue
        # Among boxes a body goes along one axis and then the other, which would take it round a corner.
        is_diagonal = not outcome.on_triangles and rest.x * rest.z != 0.0
        if is_diagonal and cast(scout, UP * at.y, rest, KEEP_SKIN).obstacle >= 0:
            break
        if outcome.on_ground:
            return here + at, is_rough
        ground = ground_within(
            scout, at, max(scout.settings.step_height, slope_rise(scout.settings, length(wish))) + PROGRESS
        )
        return here + ground.at if ground.stopped else NO_PLACE, is_rough
    return NO_PLACE, is_rough


@helper
def _move(scout: Scout, start: Vec3, wish: Vec3, may_step: bool) -> MoveOutcome:
    own = scout.tuning.settings
    scout.settings = own if may_step else StepSettings(0.0, own.min_ground_y, own.max_gradient, own.snap_down)
    go_to(scout, start, scout.rules.body)
    outcome = move(scout, wish, MoveRules(GROUNDED, UNGUARDED))[0]
    scout.settings = own
    return outcome


@helper
def swim(scout: Scout, start: Vec3, end: Vec3, margin: float) -> Passage:
    """Swim in a straight line."""
    go_to(scout, start, scout.rules.body)
    if cast(scout, ZERO, end - start, KEEP_SKIN).obstacle >= 0 or scout.tuning.swim_acceleration == 0.0:
        return NO_PASSAGE
    strokes = max(math.ceil(length(end - start) / STRIDE), 1)
    cost = 0.0
    is_pushed = False
    for index in range(1, strokes + 1):
        here = start + (end - start) * (index / strokes)
        if felt_kind(scout, cell_of(here)).liquid == DRY:
            return NO_PASSAGE
        toll = toll_at(scout, here, margin)
        cost += toll.cost / strokes
        is_pushed |= toll.pushes
    return Passage(cost * length(end - start), start.y == end.y, not is_pushed) if cost < math.inf else NO_PASSAGE


@helper
def can_travel(scout: Scout, leg: Leg, start: Spot, end: Spot) -> bool:
    """Whether a character that starts at rest and is steered along the leg gets to its end, with room for error."""
    if not _arrives(scout, leg, leg.start, start.kind, end.kind):
        return False
    takeoff = takeoff_of(leg.maneuver)
    early = Leg(leg.start, leg.end, maneuver_of(action_of(leg.maneuver), max(takeoff - TAKEOFF_ERROR, 0.0)), 0.0)
    if takeoff > 0.0 and not _arrives(scout, early, leg.start, start.kind, end.kind):
        return False
    if start.kind != STANDING or (_is_regular(scout, start) and _is_regular(scout, end)):
        return True
    # A follower takes up a leg as soon as it is near its start. Among irregular walls, that can decide the outcome.
    spacing = scout.rules.spacing
    error = normalized(horizontal(leg.end - leg.start)) * (START_ERROR * spacing)
    for _ in range(4):
        error = Vec3(error.z, 0.0, -error.x)
        outcome = _move(scout, leg.start, error, may_step=True)
        position = leg.start + outcome.at
        is_near = outcome.on_ground and length(outcome.at) < ARRIVAL * spacing
        if is_near and not _arrives(scout, leg, position, start.kind, end.kind):
            return False
    return True


@inline
def _is_regular(scout: Scout, spot: Spot) -> bool:
    return spot.is_plain and not is_among_triangles(scout, spot.position)


@helper
def can_walk(scout: Scout, start: Vec3, end: Vec3) -> bool:
    """Straight from one point on the ground to another."""
    passage = walk(scout, start, end, 0.0)
    leg = Leg(start, end, WALK, 0.0)
    return passage.is_sure or (passage.is_straight and _arrives(scout, leg, start, STANDING, STANDING))


@helper
def _arrives(scout: Scout, leg: Leg, position: Vec3, start_kind: int, end_kind: int) -> bool:
    own_walker, own_filter = scout.walker, scout.own_filter
    walker = local(Walker)
    walker.on_ground = start_kind == STANDING
    walker.climbing = start_kind == CLIMBING
    walker.in_water = felt_kind(scout, cell_of(leg.start)).liquid != DRY
    has_arrived = _simulate(scout, walker, leg, position, end_kind)
    scout.walker, scout.own_filter, scout.stays_in_blocks = own_walker, own_filter, False
    return has_arrived


@inline
def _simulate(scout: Scout, walker: Walker, leg: Leg, position: Vec3, end_kind: int) -> bool:
    tuning = scout.tuning
    arrival = ARRIVAL * scout.rules.spacing
    must_stop = action_of(leg.maneuver) >= JUMP and takeoff_of(leg.maneuver) > 0.0
    velocity = UP * (-tuning.gravity * tuning.tick_length if walker.on_ground else 0.0)
    nearest = math.inf
    time, deadline = 0.0, PATIENCE
    while time < min(deadline, TIME_LIMIT):
        scout.work += 2 + len(scout.obstacles) // 4
        begin_tick(scout, tuning, NO_ENTITY, NO_KEYS, walker, position, velocity)
        scout.keys = keys_along(scout, leg, AHEAD)
        position, velocity = run_tick(scout, NO_POSES)
        has_strayed = distance_to(leg, scout, position, scout.rules.spacing)[0] > arrival
        if has_strayed or toll_at(scout, position, 0.0).cost == math.inf:
            return False
        distance = length(leg.end - position)
        is_settled = not must_stop or within(horizontal(velocity), AT_REST * tuning.tick_length)
        is_held = walker.on_ground or walker.in_water or walker.in_lava or (walker.climbing and end_kind != STANDING)
        is_passing = end_kind == SWIMMING and distance <= arrival + abs(velocity.y)  # bubbles shoot it past
        if is_passing or (distance <= arrival and is_settled and is_held):
            return True
        time += tuning.tick_length
        if distance < nearest - LEAST_PROGRESS:
            nearest = distance
            deadline = time + PATIENCE * max(scout.rules.jump_height, 1.0)
    return False
