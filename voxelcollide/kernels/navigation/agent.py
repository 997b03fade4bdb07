"""The agent is the body that a graph is made for. It probes the world for room and footing, and tries links out."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import Walker
from voxelcollide.kernels.character.state import Player, Tuning, set_up
from voxelcollide.kernels.core.tolerances import OVERLAP, PROGRESS, SKIN, TOUCH
from voxelcollide.kernels.core.vector import UP, ZERO, Box, Cell, Vec3, dot, shifted, swept
from voxelcollide.kernels.movement.mover import StepSettings
from voxelcollide.kernels.navigation.segments import (
    EXPOSED,
    IN_CURRENT,
    IN_HAZARD,
    ON_LADDER,
    OPEN,
    TIGHT,
    WALK,
    takeoff_of,
)
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline
from voxelcollide.kernels.scene.cast import FLUSH, cast
from voxelcollide.kernels.scene.filters import NO_IDS, seeing
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle, begin_query, felt_kind, upright_box
from voxelcollide.kernels.scene.records import CHUNK_BITS, CHUNK_SIZE, NO_SOLID, Scene, Source, cell_of
from voxelcollide.kernels.scene.separating_axes import all_slabs, close_gap, overlap_at

# What holds a body at a place. All places of a flyer, and of what stays in water, are HOVERING.
STANDING, FLOATING, CLIMBING, HOVERING = range(4)
# The traits of a place.
PLAIN = 1  # in the middle of its column, with no walls around but whole cubes
SMOOTH = 2  # and with one unbroken floor around, and no wall at all: see smooth.py
ON_TRIANGLES = 4
WET = 8
PUSHED = 16  # by a current or a conveyor
BY_DOOR = 32
FORBIDDEN = 64  # ways only lead out of it
BY_HAZARD = 128
ON_CUBES = 256  # and among nothing else: see cube_floors.py
COARSE = 512  # it stands for a whole brick of open space: see volumes.py

# Footing is tested with this share of the body's width, so that no way depends on a sliver of ground.
FOOT_SHARE = 0.5
FIRM_INSET = 0.05
UNDERFOOT = 0.05
LEVEL = 0.3  # heights that differ by less count as the same
SOLE = 1e-3  # a probe with no thickness would be through a nearly level floor as soon as it touched it
NOWHERE_TO_STAY = Vec3(0.0, math.inf, 0.0)


class AreaCost(NamedTuple):
    """What a kind of block, or a solid, means for a way that leads through it or over it."""

    factor: float  # multiplies the length; 0 if none is set
    pushes: bool  # so only a trial can tell whether the way is possible


class SolidCosts(Record):
    surface: AreaCost
    blocks: Table[AreaCost]  # of a ship, by its own numbers; empty if no block has a cost


class Rules(Record):
    """A navigator's settings."""

    travel: int
    body: Box  # a little wider than the character, which cannot aim exactly
    mask: int
    spacing: float  # of the columns
    phase: float  # column i spans from `i * spacing - phase`
    side_bits: int  # a chunk has 1 << side_bits columns to a side
    jump_height: float
    max_drop: float
    max_gap: float
    leap_reach: int  # in columns
    height_reach: float  # no link but a dive rises or falls more
    least_cost: float
    escape_cost: float  # the factor in a forbidden block, for one who starts there
    has_costs: bool
    has_water: bool
    has_doors: bool
    block_costs: Table[AreaCost]  # by the block's number
    solid_costs: Table[SolidCosts]  # by the solid's slot; empty if no solid has a cost
    block_classes: Table[int]  # by the block's number. An edit between two blocks of one class changes no way
    doors: Table[bool]  # by the block's number: whether it is shut, and may be opened


class Place(NamedTuple):
    """Where the body can stay."""

    position: Vec3
    kind: int
    traits: int
    cost: float
    gradient_x: float  # of a smooth floor
    gradient_z: float


class Floor(NamedTuple):
    point: Vec3  # the point of a gentle surface that is nearest to the middle of a column
    plane: Vec3  # its gradient along X, its height in the middle, and its gradient along Z


class Link(NamedTuple):
    node: int  # the one at the other end
    cost: float
    maneuver: int


class Agent(Player):
    rules: Rules
    real_scene: Scene
    opened_scene: Scene  # the same, with every door open that it may open
    are_doors_open: bool
    work: int  # that this call has put into the graph, in units of about one move
    floors: List[Floor]
    places: List[Place]
    links: List[Link]
    neighbours: List[int]
    candidates_of_end: List[int]


@inline
def begin_agent(
    agent: Agent, probe: Nearby, walker: Walker, scene: Scene, opened: Scene, tuning: Tuning, rules: Rules
) -> None:
    set_up(agent, probe, scene)
    agent.real_scene, agent.opened_scene = scene, opened
    agent.walker, agent.tuning, agent.rules = walker, tuning, rules
    agent.settings = tuning.settings
    agent.own_filter = seeing(tuning.mask, NO_IDS)


@inline
def set_doors(agent: Agent, are_open: bool) -> None:
    agent.are_doors_open = are_open
    agent.scene = agent.probe.scene = agent.opened_scene if are_open else agent.real_scene


@inline
def go_to(agent: Agent, position: Vec3, body: Box) -> None:
    """Begin a query there. The agent is then at ZERO."""
    agent.work += 1
    agent.position = position
    begin_query(agent, position, body, agent.own_filter)


@helper
def fits_at(agent: Agent, position: Vec3) -> bool:
    go_to(agent, position, agent.rules.body)
    return overlap_at(agent, ZERO) <= OVERLAP


@inline
def wettest_cell(agent: Agent, position: Vec3) -> Cell:
    """The cell of the feet. A wide body stands where four cells meet, so it is the one with the most liquid."""
    cell = cell_of(position)
    for side in range(4 if agent.rules.phase != 0.0 else 0):
        aside = Vec3(UNDERFOOT if side & 1 else -UNDERFOOT, 0.0, UNDERFOOT if side & 2 else -UNDERFOOT)
        best, kind = felt_kind(agent, cell), felt_kind(agent, cell_of(position + aside))
        if kind.liquid > best.liquid or (kind.liquid == best.liquid and kind.liquid_height > best.liquid_height):
            cell = cell_of(position + aside)
    return cell


@inline
def liquid_at(agent: Agent, position: Vec3) -> int:
    return felt_kind(agent, wettest_cell(agent, position)).liquid


@inline
def is_shut_door(rules: Rules, source: Source) -> bool:
    """Whether an obstacle is a door that the agent may open. It opens none on a ship."""
    return source.solid == NO_SOLID and rules.doors[source.block]


@inline
def bare_place(position: Vec3, kind: int, traits: int) -> Place:
    return Place(position, kind, traits, 1.0, 0.0, 0.0)


@inline
def in_order(a: Place, b: Place, is_forward: bool) -> tuple[Place, Place]:
    return a if is_forward else b, b if is_forward else a


@inline
def setting_of(place: Place, maneuver: int) -> int:
    """The `Waypoint.setting` of a segment that starts at a place, as far as the place alone can tell."""
    if place.traits & FORBIDDEN:
        return IN_HAZARD
    if place.kind == CLIMBING:
        return ON_LADDER
    if place.traits & (WET | PUSHED) == WET | PUSHED:
        return IN_CURRENT
    is_tight = place.traits & (PLAIN | BY_HAZARD) != PLAIN or takeoff_of(maneuver) > 0.0
    is_tight |= maneuver != WALK and place.traits & ON_TRIANGLES != 0
    return TIGHT if is_tight and place.kind == STANDING else OPEN if place.traits & COARSE else EXPOSED


@inline
def is_regular(place: Place) -> bool:
    """Whether it is among whole cubes, where nothing depends on just how a body arrives."""
    return place.traits & (PLAIN | ON_TRIANGLES) == PLAIN


@inline
def column_of(rules: Rules, position: Vec3) -> Cell:
    """X and Z count columns, and Y counts chunks."""
    place = (position + Vec3(rules.phase, 0.0, rules.phase)) / rules.spacing
    return Cell(math.floor(place.x), layer_of(position.y), math.floor(place.z))


@inline
def level_of(height: float) -> int:
    """The Y of the cell that a place belongs to."""
    return math.floor(height + UNDERFOOT)


@inline
def layer_of(height: float) -> int:
    return level_of(height) >> CHUNK_BITS


@inline
def middle_of(rules: Rules, column: Cell) -> Vec3:
    """The middle of a column, at the bottom of its chunk."""
    x, z = (column.x + 0.5) * rules.spacing, (column.z + 0.5) * rules.spacing
    return Vec3(x - rules.phase, float(column.y * CHUNK_SIZE), z - rules.phase)


@inline
def slope_rise(settings: StepSettings, distance: float) -> float:
    """The most that gentle ground rises within a distance along both X and Z."""
    return distance * min(settings.max_gradient, 4.0) * math.sqrt(2.0)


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
    begin_query(player.probe, position, upright_box(half_width, SOLE), player.own_filter)
    return cast(player.probe, UP * PROGRESS, UP * -(depth + 2.0 * PROGRESS), FLUSH).obstacle >= 0


@inline
def has_footing(agent: Agent, position: Vec3, share: float) -> bool:
    """Whether there is ground under the middle share of the body's width, no more than a step down."""
    half = agent.rules.body.high.x
    depth = max(agent.settings.step_height, slope_rise(agent.settings, half * (1.0 - share)))
    return _has_ground(agent, position, half * share, depth)


@inline
def stands_firmly(agent: Agent, position: Vec3) -> bool:
    """Whether it has footing, and would not drop off a step if it stood a little to one side."""
    half = agent.rules.body.high.x
    inset = min(FIRM_INSET, half * FOOT_SHARE)
    depth = slope_rise(agent.settings, inset) + inset
    return _has_ground(agent, position, half - inset, depth) and has_footing(agent, position, FOOT_SHARE)
