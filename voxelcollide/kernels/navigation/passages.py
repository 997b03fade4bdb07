"""Whether the body can go from one point to another in a straight line. Nothing is assumed: the mover walks."""

from __future__ import annotations

import math
from typing import NamedTuple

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
    shifted,
    swept,
    within,
)
from voxelcollide.kernels.movement.box_path import GROUNDED
from voxelcollide.kernels.movement.move import UNGUARDED, MoveRules, move
from voxelcollide.kernels.movement.mover import MoveOutcome, StepSettings
from voxelcollide.kernels.movement.stride import ground_within
from voxelcollide.kernels.navigation.agent import (
    CLIMBING,
    FOOT_SHARE,
    FORBIDDEN,
    NOWHERE_TO_STAY,
    PLAIN,
    STANDING,
    Agent,
    Place,
    go_to,
    has_footing,
    liquid_at,
    slope_rise,
)
from voxelcollide.kernels.navigation.area_costs import HOVERING_MARGIN, cost_at, cost_of_box
from voxelcollide.kernels.navigation.guide import IN_AIR, IN_WATER, ON_LAND
from voxelcollide.kernels.navigation.segments import HEIGHT_SLACK
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.blocks import DRY, WATER
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.gathering import has_triangle_in

ON_LINE = 0.02
SHORT_STRIDE = 0.1  # among small boxes, a longer one could pass over a notch that a slow body drops into
STRIDES_PER_CAST = 4
CAREFUL_FOOT_SHARE = 0.05


class Passage(NamedTuple):
    cost: float  # infinity if there is none
    is_straight: bool  # its height keeps to the line between its ends
    is_sure: bool  # or else it needs a trial, since a current or a conveyor pushes, or the ground is uneven


NO_PASSAGE = Passage(math.inf, False, False)


@inline
def straight_passage(agent: Agent, start: Place, end: Vec3, margin: float) -> Passage:
    """With a margin, costs that near count too, and any ground must lie under the very middle of the body."""
    if start.kind == CLIMBING:
        return NO_PASSAGE
    ceiling = agent.rules.escape_cost if start.traits & FORBIDDEN else math.inf
    if start.kind == STANDING:
        return _walk(agent, start.position, end, margin, ceiling, start.traits & PLAIN != 0)
    return _glide(agent, start.position, end, margin, ceiling)


@helper
def _walk(agent: Agent, start: Vec3, end: Vec3, margin: float, ceiling: float, is_plain: bool) -> Passage:
    """In strides, with footing all the way. No cost counts as more than `ceiling`."""
    across = horizontal(end - start)
    strides = max(math.ceil(length(across) / min(STRIDE, 2.0 * agent.rules.body.high.x)), 1)
    if start.y != end.y and margin == 0.0 and not is_plain and not _is_among_triangles(agent, start, end):
        strides = max(strides, math.ceil(length(across) / SHORT_STRIDE))
    is_level = start.y == end.y and _is_level_and_clear(agent, start, across, strides)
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
            here, is_rough = _stride(agent, here, horizontal(on_line - here))
            if here.y == math.inf or (index < strides and not has_footing(agent, here, foot_share)):
                return NO_PASSAGE
        area = cost_at(agent, here, margin)
        cost += min(area.factor, ceiling) / strides
        is_doubtful |= area.pushes or is_rough
        is_straight &= abs(here.y - on_line.y) <= HEIGHT_SLACK
    has_arrived = within(here - end, 2.0 * ON_LINE) and cost < math.inf
    return (
        Passage(cost * length(end - start), is_straight, is_straight and not is_doubtful) if has_arrived else NO_PASSAGE
    )


@inline
def _is_among_triangles(agent: Agent, start: Vec3, end: Vec3) -> bool:
    go_to(agent, start, agent.rules.body)
    return agent.scene.has_triangles and has_triangle_in(agent, grown(swept(agent.body, end - start), PROGRESS))


@helper
def _is_level_and_clear(agent: Agent, start: Vec3, across: Vec3, strides: int) -> bool:
    """The usual case, which needs no moves: nothing is in the way, and the tops of boxes are the ground."""
    go_to(agent, start, agent.rules.body)
    half = agent.body.high.x * FOOT_SHARE
    foot = Box(Vec3(-half, -PROGRESS, -half), Vec3(half, 0.0, half))
    for index in range(strides):
        if index % STRIDES_PER_CAST == 0:
            at, motion = across * (index / strides), across * (min(STRIDES_PER_CAST, strides - index) / strides)
            if has_triangle_in(agent, grown(swept(shifted(agent.body, at), motion), PROGRESS)):
                return False
            if cast(agent, at, motion, KEEP_SKIN).obstacle >= 0:
                return False
        place = shifted(foot, across * ((index + 1) / strides))
        has_ground = False
        for obstacle in agent.obstacles:
            has_ground |= (obstacle.bounds.high.y == 0.0) & (greatest(gaps(place, obstacle.bounds)) < 0.0)
        if not has_ground:
            return False
    return True


@inline
def _stride(agent: Agent, start: Vec3, wish: Vec3) -> tuple[Vec3, bool]:
    """Where the body stands after a stride, or NOWHERE_TO_STAY if it met a wall or fell; and whether that was rough.

    A step up among triangles is rough, since it may succeed only because a stride is longer than a tick's motion. So
    is a step that slides off the line.
    """
    here = start
    is_rough = False
    for _ in range(3):  # one move takes one step, and a stride may hold several
        rest = wish - horizontal(here - start)
        # Among triangles the move is first made without stepping, which shows whether it needs a step.
        outcome = move_from(agent, here, rest, may_step=not agent.scene.has_triangles)
        if outcome.hit_wall and agent.scene.has_triangles:
            outcome = move_from(agent, here, rest, may_step=True)
            is_rough |= outcome.on_triangles
        at = outcome.at
        if outcome.hit_wall or not within(horizontal(at) - rest, ON_LINE):
            has_slid = abs(cross(at, rest).y) > PROGRESS
            if at.y <= PROGRESS or (has_slid and outcome.on_triangles):
                break
            here, is_rough = here + at, is_rough or has_slid
            continue
        # Among boxes a body goes along one axis and then the other, which would take it round a corner.
        is_diagonal = not outcome.on_triangles and rest.x * rest.z != 0.0
        if is_diagonal and cast(agent, UP * at.y, rest, KEEP_SKIN).obstacle >= 0:
            break
        if outcome.on_ground:
            return here + at, is_rough
        ground = ground_within(
            agent, at, max(agent.settings.step_height, slope_rise(agent.settings, length(wish))) + PROGRESS
        )
        return here + ground.at if ground.stopped else NOWHERE_TO_STAY, is_rough
    return NOWHERE_TO_STAY, is_rough


@helper
def move_from(agent: Agent, start: Vec3, wish: Vec3, may_step: bool) -> MoveOutcome:
    own = agent.tuning.settings
    agent.settings = own if may_step else StepSettings(0.0, own.min_ground_y, own.max_gradient, own.snap_down)
    go_to(agent, start, agent.rules.body)
    outcome = move(agent, wish, MoveRules(GROUNDED, UNGUARDED))[0]
    agent.settings = own
    return outcome


@helper
def _glide(agent: Agent, start: Vec3, end: Vec3, margin: float, ceiling: float) -> Passage:
    """Swim or fly."""
    travel, tuning = agent.rules.travel, agent.tuning
    go_to(agent, start, agent.rules.body)
    acceleration = tuning.fly_acceleration if travel == IN_AIR else tuning.swim_acceleration
    if acceleration == 0.0 or cast(agent, ZERO, end - start, KEEP_SKIN).obstacle >= 0:
        return NO_PASSAGE
    strokes = max(math.ceil(length(end - start) / STRIDE), 1)
    cost = 0.0
    is_pushed = False
    for index in range(1, strokes + 1):
        here = start + (end - start) * (index / strokes)
        if travel != IN_AIR:
            liquid = liquid_at(agent, here)
            if liquid == DRY or (travel == IN_WATER and liquid != WATER):
                return NO_PASSAGE
        area = cost_of_box(agent, here, grown(agent.rules.body, margin if travel == ON_LAND else HOVERING_MARGIN))
        cost += min(area.factor, ceiling) / strokes
        is_pushed |= area.pushes and travel != IN_AIR
    is_straight = start.y == end.y or travel != ON_LAND
    return (
        Passage(cost * length(end - start), is_straight, is_straight and not is_pushed)
        if cost < math.inf
        else NO_PASSAGE
    )
