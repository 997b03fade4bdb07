"""The scout is the body that explores a world for a graph: it probes for room and footing, and tries ways out."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import Walker
from voxelcollide.kernels.character.state import Player, Tuning, set_up
from voxelcollide.kernels.core.rotation import keeps_boxes_aligned
from voxelcollide.kernels.core.tolerances import PROGRESS, SKIN, TOUCH
from voxelcollide.kernels.core.vector import UP, ZERO, Box, Cell, Vec3, dot, grown, shifted, swept, with_y
from voxelcollide.kernels.movement.mover import StepSettings
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline
from voxelcollide.kernels.scene.cast import FLUSH, cast
from voxelcollide.kernels.scene.filters import NO_IDS, seeing, with_one_way_depth
from voxelcollide.kernels.scene.gathering import ensure_gathered, has_triangle_in
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle, begin_query, upright_box
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.records import CHUNK_BITS, CHUNK_SIZE, NO_SOLID, Scene, block_at, cell_of, find_pose
from voxelcollide.kernels.scene.separating_axes import all_slabs, close_gap, widest_gap

STANDING, SWIMMING, CLIMBING = range(3)
# Footing is tested with this share of the body's width, so that no way depends on a sliver of ground.
FOOT_SHARE = 0.5
FIRM_INSET = 0.05
UNDERFOOT = 0.05
# In columns: how near triangles must be for a place to count as among them, and the longest slide down their slopes.
TRIANGLE_MARGIN = 1.5
LONGEST_SLIDE = 4
NO_PLACE = Vec3(0.0, math.inf, 0.0)


class Toll(NamedTuple):
    """The area cost of a kind of block, or of a solid: what it means for a way that leads through it or over it."""

    cost: float  # multiplies the length; 0 if none is set
    pushes: bool  # so only a trial can tell whether the way is possible


NO_TOLL = Toll(0.0, False)


class Rules(Record):
    """A navigator's settings."""

    body: Box  # a little wider than the character, which cannot aim exactly
    mask: int
    spacing: float  # of the columns
    phase: float  # column i spans from `i * spacing - phase`
    side_bits: int  # a chunk has 1 << side_bits columns to a side
    jump_height: float
    max_drop: float
    max_gap: float
    reach: int  # in columns: no link is longer, unless it starts among triangles
    height_reach: float  # no link rises or falls more
    least_cost: float
    greatest_cost: float  # but for infinity
    has_tolls: bool
    block_tolls: Table[Toll]  # by the block's number
    solid_tolls: Table[Toll]  # by the solid's slot; none if no solid has a toll


class Spot(NamedTuple):
    """A place where the body can stay."""

    position: Vec3
    kind: int
    is_plain: bool  # in the middle of its column, with no walls around but whole cubes
    cost: float


class Floor(NamedTuple):
    point: Vec3  # the point of a gentle surface that is nearest to the middle of a column
    level: float  # the height that its plane has in the middle


class Link(NamedTuple):
    place: int  # the one at the other end
    cost: float
    maneuver: int


class Scout(Player):
    rules: Rules
    work: int  # that this call has put into the graph, in units of about one move
    floors: List[Floor]
    spots: List[Spot]
    neighbours: List[int]
    links: List[Link]
    sources: List[int]


@inline
def begin_scout(scout: Scout, probe: Nearby, walker: Walker, scene: Scene, tuning: Tuning, rules: Rules) -> None:
    set_up(scout, probe, scene)
    scout.walker, scout.tuning, scout.rules = walker, tuning, rules
    scout.settings = tuning.settings
    scout.own_filter = seeing(tuning.mask, NO_IDS)


@inline
def go_to(scout: Scout, position: Vec3, body: Box) -> None:
    """Begin a query there. The scout is then at ZERO."""
    scout.work += 1 + len(scout.obstacles) // 8
    scout.position = position
    begin_query(scout, position, body, scout.own_filter)


@inline
def column_of(rules: Rules, position: Vec3) -> Cell:
    """X and Z count columns, and Y counts chunks."""
    place = (position + Vec3(rules.phase, 0.0, rules.phase)) / rules.spacing
    return Cell(math.floor(place.x), math.floor(position.y + UNDERFOOT) >> CHUNK_BITS, math.floor(place.z))


@inline
def middle_of(rules: Rules, column: Cell) -> Vec3:
    """At the bottom of its chunk."""
    x, z = (column.x + 0.5) * rules.spacing, (column.z + 0.5) * rules.spacing
    return Vec3(x - rules.phase, float(column.y * CHUNK_SIZE), z - rules.phase)


@inline
def slope_rise(settings: StepSettings, distance: float) -> float:
    """The most that gentle ground rises within a distance along both X and Z."""
    return distance * min(settings.max_gradient, 4.0) * math.sqrt(2.0)


@inline
def reach_of(rules: Rules, among_triangles: bool) -> int:
    """The longest link from a place, in columns."""
    return max(rules.reach, LONGEST_SLIDE) if among_triangles else rules.reach


@inline
def _surroundings(rules: Rules) -> Box:
    """Around the feet: where a link from them begins its way."""
    half = rules.body.high.x + TRIANGLE_MARGIN * rules.spacing
    return Box(Vec3(-half, -rules.height_reach, -half), Vec3(half, rules.body.high.y + rules.jump_height, half))


@helper
def is_among_triangles(scout: Scout, position: Vec3) -> bool:
    """There the ground can be irregular in ways that blocks are not, so links get more trials."""
    if not scout.scene.has_triangles:
        return False
    begin_query(scout.probe, position, scout.rules.body, with_one_way_depth(scout.own_filter, math.inf))
    return has_triangle_in(scout.probe, _surroundings(scout.rules))


@helper
def may_be_slid_to(scout: Scout, position: Vec3) -> bool:
    """False only if no place that a link could lead from `is_among_triangles`."""
    scene, rules = scout.scene, scout.rules
    if scene.has_triangle_blocks or not scene.has_triangles:
        return scene.has_triangle_blocks
    # A place can lie a column or so outside its own.
    across = (reach_of(rules, True) + 4) * rules.spacing + rules.body.high.x
    margin, around = Vec3(across, rules.height_reach, across), shifted(_surroundings(rules), position)
    find_solids(scout.probe, scene, Box(around.low - margin, around.high + margin))
    for slot in scout.probe.solid_slots:
        if len(scene.solids[slot].nodes) > 0 or not keeps_boxes_aligned(scene.poses[slot].basis):
            return True
    return False


@helper
def exit_distance(near: Nearby, at: Vec3, direction: Vec3, limit: float) -> float:
    """How far the body must go to overlap nothing; infinity if that is beyond the limit."""
    ensure_gathered(near, swept(shifted(near.body, at), direction * limit))
    distance = 0.0
    for _ in range(len(near.obstacles) + 1):  # it leaves each convex obstacle once
        before = distance
        for obstacle in near.obstacles:
            here = at + direction * distance
            if close_gap(near, obstacle, here).size < -TOUCH:
                distance += _exit_time(near, obstacle, here, direction)
                if distance > limit:
                    return math.inf
        if distance == before:
            break
    return distance


@inline
def _exit_time(near: Nearby, obstacle: Obstacle, at: Vec3, direction: Vec3) -> float:
    first, end = all_slabs(near, obstacle)
    time = math.inf
    for index in range(first, end):
        slab = near.slabs[index]
        rate = dot(slab.normal, direction)
        if abs(rate) > SKIN:
            bound = slab.high + slab.skin if rate > 0.0 else slab.low - slab.skin
            time = min(time, (bound - dot(slab.normal, at)) / rate)
    return time


@helper
def _has_ground(player: Player, position: Vec3, half_width: float, depth: float) -> bool:
    begin_query(player.probe, position, upright_box(half_width, 0.0), player.own_filter)
    return cast(player.probe, UP * PROGRESS, UP * -(depth + 2.0 * PROGRESS), FLUSH).obstacle >= 0


@inline
def has_footing(scout: Scout, position: Vec3, share: float) -> bool:
    """Whether there is ground under the middle share of the body's width, no more than a step down."""
    half = scout.rules.body.high.x
    depth = max(scout.settings.step_height, slope_rise(scout.settings, half * (1.0 - share)))
    return _has_ground(scout, position, half * share, depth)


@inline
def stands_firmly(scout: Scout, position: Vec3) -> bool:
    """Whether it has footing, and would not drop off a step if it stood a little to one side."""
    half = scout.rules.body.high.x
    inset = min(FIRM_INSET, half * FOOT_SHARE)
    return _has_ground(scout, position, half - inset, slope_rise(scout.settings, inset) + inset) and has_footing(
        scout, position, FOOT_SHARE
    )


@inline
def toll_at(scout: Scout, position: Vec3, margin: float) -> Toll:
    """The highest cost of what the body is in or on, with a margin at its sides; 1 if none is set."""
    toll = _tolls_around(scout, position, margin) if scout.rules.has_tolls else NO_TOLL
    return Toll(toll.cost if toll.cost > 0.0 else 1.0, toll.pushes)


@inline
def _both(a: Toll, b: Toll) -> Toll:
    return Toll(max(a.cost, b.cost), a.pushes or b.pushes)


@helper
def _tolls_around(scout: Scout, position: Vec3, margin: float) -> Toll:
    rules, scene = scout.rules, scout.scene
    side = Vec3(margin, 0.0, margin)
    box = Box(with_y(rules.body.low - side, -UNDERFOOT), rules.body.high + side - UP * PROGRESS)
    low, high = cell_of(position + box.low), cell_of(position + box.high)
    toll = NO_TOLL
    for x in range(low.x, high.x + 1):
        for y in range(low.y, high.y + 1):
            for z in range(low.z, high.z + 1):
                block = block_at(scene, Cell(x, y, z))
                kind = scene.kinds[block]
                is_touched = y + 1 > position.y + PROGRESS or len(kind.boxes) + len(kind.triangles) > 0
                if is_touched and kind.layer & scout.own_filter.layers.world_mask != 0:
                    toll = _both(toll, rules.block_tolls[block])
    if len(rules.solid_tolls) > 0:
        near = scout.probe
        begin_query(near, position, rules.body, scout.own_filter)
        ensure_gathered(near, grown(rules.body, UNDERFOOT))
        for obstacle in near.obstacles:
            if obstacle.source.solid != NO_SOLID and widest_gap(near, obstacle, ZERO).size < UNDERFOOT:
                toll = _both(toll, rules.solid_tolls[find_pose(scene.poses, obstacle.source.solid)])
    return toll
