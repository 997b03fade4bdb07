"""Finding the places of a column: where the body can stand, swim or hold a ladder.

Among whole cubes the middle of a column will do. Among other walls, places are also sought to the sides of whatever
is in the way, which finds the doorways and corridors that are off the grid.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Cell,
    Vec3,
    gaps,
    greatest,
    grown,
    horizontal,
    is_zero,
    shifted,
    swept,
    touches,
    with_y,
    within,
)
from voxelcollide.kernels.movement.stride import ground_within
from voxelcollide.kernels.navigation.agent import (
    BY_DOOR,
    NOWHERE_TO_STAY,
    ON_CUBES,
    ON_TRIANGLES,
    PLAIN,
    SMOOTH,
    STANDING,
    Agent,
    Floor,
    Place,
    Rules,
    bare_place,
    exit_distance,
    fits_at,
    go_to,
    liquid_at,
    middle_of,
    set_doors,
    slope_rise,
    stands_firmly,
)
from voxelcollide.kernels.navigation.area_costs import widened
from voxelcollide.kernels.navigation.cube_floors import survey_cubes
from voxelcollide.kernels.navigation.doors import DoorList, has_door_in, list_hatches_under
from voxelcollide.kernels.navigation.floors import find_floors
from voxelcollide.kernels.navigation.guide import ON_LAND
from voxelcollide.kernels.navigation.ladders import has_climbable_solid, survey_ladder, survey_ship_ladders
from voxelcollide.kernels.navigation.liquids import survey_liquid
from voxelcollide.kernels.navigation.places import add_place, off_walls, sideways
from voxelcollide.kernels.navigation.smooth import is_gentle, smooth_rest
from voxelcollide.kernels.navigation.volumes import survey_volume
from voxelcollide.kernels.runtime import helper, inline, local
from voxelcollide.kernels.scene.blocks import DRY
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.records import CHUNK_SIZE, NO_SOLID, cell_of, is_unloaded

ELBOW_ROOM = 0.1  # a place keeps this far from walls, where there is room


@helper
def survey(agent: Agent, column: Cell) -> None:
    """List the column's places in `agent.places`. By a door they are those of both its states."""
    agent.places.truncate(0)
    rules = agent.rules
    is_by_door = rules.has_doors and has_door_in(agent.scene, rules.doors, _surroundings(rules, column))
    for are_open in range(1 + is_by_door):
        set_doors(agent, are_open == 1)
        if rules.travel == ON_LAND:
            _survey_land(agent, column)
        else:
            survey_volume(agent, column)
    if is_by_door:
        _mark_by_door(agent)


@helper
def _mark_by_door(agent: Agent) -> None:
    """Drop the places on the upright edge of a leaf, which another follower might swing away."""
    kept = 0
    for index in range(len(agent.places)):
        position, kind, traits, cost, _, _ = agent.places[index]
        if kind != STANDING or not _is_on_leaf(agent, position):
            agent.places[kept] = Place(position, kind, traits & ~(SMOOTH | PLAIN | ON_CUBES) | BY_DOOR, cost, 0.0, 0.0)
            kept += 1
    agent.places.truncate(kept)
    set_doors(agent, False)


@helper
def _is_on_leaf(agent: Agent, position: Vec3) -> bool:
    """Whether opening or shutting a door leaves the body with room there but no footing. A hatch does not count."""
    hatches = local(DoorList)
    set_doors(agent, False)
    list_hatches_under(agent, position, hatches)
    if len(hatches.cells) > 0:
        return False
    for are_open in range(2):
        set_doors(agent, are_open == 1)
        if fits_at(agent, position) and not stands_firmly(agent, position):
            return True
    return False


@inline
def _surroundings(rules: Rules, column: Cell) -> Box:
    return grown(swept(shifted(rules.body, middle_of(rules, column)), UP * CHUNK_SIZE), rules.spacing)


@inline
def _survey_land(agent: Agent, column: Cell) -> None:
    bottom = middle_of(agent.rules, column)
    if survey_cubes(agent, column, bottom):
        return
    find_floors(agent, bottom)
    has_effects = agent.has_effects
    has_walls_to_climb = agent.scene.has_materials and has_climbable_solid(agent, bottom)
    for turn in range(2):  # those that lie under the middle come first
        for floor in agent.floors:
            if is_zero(horizontal(floor.point)) != (turn == 1) and not _add_if_smooth(agent, column, bottom, floor):
                _survey_floor(agent, column, bottom + floor.point)
    if has_effects and agent.scene.has_ships:
        survey_ship_ladders(agent, column, bottom)
    if has_effects or has_walls_to_climb:
        for y in range(CHUNK_SIZE):
            kind = felt_kind(agent, cell_of(bottom + UP * y))
            is_ladder_cell = kind.climbable or kind.hatch_facing != 0
            if is_ladder_cell or has_walls_to_climb:
                survey_ladder(agent, column, bottom + UP * y, is_ladder_cell)
            if kind.liquid != DRY or (agent.rules.phase != 0.0 and liquid_at(agent, bottom + UP * y) != DRY):
                survey_liquid(agent, column, bottom + UP * y)


@helper
def _add_if_smooth(agent: Agent, column: Cell, bottom: Vec3, floor: Floor) -> bool:
    """Add the place on a smooth floor, and return whether the floor is one."""
    if not is_zero(horizontal(floor.point)):
        return False
    gradient = horizontal(floor.plane)
    rest, has_triangles = smooth_rest(agent, bottom + floor.point, gradient)
    if rest.y == math.inf:
        return False
    traits = PLAIN | SMOOTH | ON_TRIANGLES * has_triangles
    add_place(agent, column, Place(rest, STANDING, traits, 1.0, gradient.x, gradient.z))
    return True


@inline
def _upper_body(agent: Agent) -> Box:
    """The part of the body that meets walls, and not steps or slopes."""
    body = agent.rules.body
    knee = min(max(agent.settings.step_height, slope_rise(agent.settings, body.high.x)) + 0.01, 0.75 * body.high.y)
    return Box(with_y(body.low, knee), body.high)


@helper
def _survey_floor(agent: Agent, column: Cell, point: Vec3) -> None:
    spacing = agent.rules.spacing
    rest = resting_place(agent, point)
    traits = _traits_of_walls(agent, point)
    if traits & PLAIN:
        is_middle = within(horizontal(rest - middle_of(agent.rules, column)), 0.0)
        add_place(agent, column, bare_place(rest, STANDING, traits if is_middle else traits & ~PLAIN))
        return
    if rest.y < math.inf:
        _add_with_room(agent, column, rest)
    if rest.y - point.y > _upper_body(agent).low.y:
        for side in range(4):
            _add_beside(agent, column, point, sideways(side))
    if rest.y < math.inf:
        # A thin wall can stand between two columns, and leave both their middles free.
        for side in range(4):
            for across in (side ^ 2) & 2, (side ^ 2) | 1:  # the two directions of the other axis
                _add_beside(agent, column, rest + sideways(side) * (spacing / 2), sideways(across))


@helper
def _traits_of_walls(agent: Agent, point: Vec3) -> int:
    """No traits if any wall nearby is not a whole cube. Otherwise PLAIN, and ON_TRIANGLES if there are any."""
    body = _upper_body(agent)
    region = widened(body, agent.rules.spacing / 2)
    underfoot = Box(with_y(region.low, -body.low.y), region.high)
    go_to(agent, point, body)
    ensure_gathered(agent, underfoot)
    traits = PLAIN
    for obstacle in agent.obstacles:
        source = obstacle.source
        is_cube = (source.solid == NO_SOLID and agent.scene.kinds[source.block].is_cube) or is_unloaded(source)
        if obstacle.is_triangle and touches(underfoot, obstacle.bounds):
            traits |= ON_TRIANGLES
        is_slope = obstacle.is_triangle and not obstacle.is_turned_box and is_gentle(agent, obstacle.triangle)
        if not (is_cube or is_slope) and greatest(gaps(region, obstacle.bounds)) < 0.0:
            return 0
    return traits


@helper
def resting_place(agent: Agent, point: Vec3) -> Vec3:
    """Where the body stands firmly if it is put down there, or a little to one side; otherwise NOWHERE_TO_STAY."""
    body = agent.rules.body
    reach = agent.settings.step_height + slope_rise(agent.settings, body.high.x)
    for attempt in range(5):
        start = point + (sideways(attempt - 1) * min(ELBOW_ROOM, body.high.x) if attempt > 0 else ZERO)
        go_to(agent, start, body)
        rise = exit_distance(agent, ZERO, UP, reach)
        if rise < math.inf:
            go_to(agent, start + UP * rise, body)
            ground = ground_within(agent, ZERO, reach)
            position = agent.position + ground.at
            if ground.stopped and stands_firmly(agent, position):
                return position
        elif attempt == 0:
            break
    return NOWHERE_TO_STAY


@helper
def _add_beside(agent: Agent, column: Cell, point: Vec3, direction: Vec3) -> None:
    """If a wall is in the way at `point`, add the first place past it. In a doorway, add one at each end too."""
    half = agent.rules.spacing / 2
    go_to(agent, point, _upper_body(agent))
    distance = exit_distance(agent, ZERO, direction, half)
    if not 0.0 < distance < math.inf:
        return
    room = cast(agent, direction * distance, direction * half, KEEP_SKIN).fraction * half
    if room == half:
        _add_with_room(agent, column, point + direction * distance)
        return
    doorway = point + direction * (distance + room / 2)
    _add_with_room(agent, column, doorway)
    for end in (-1, 1):
        for slant in (0, -1, 1):
            onward = (Vec3(direction.z, 0.0, direction.x) * end + direction * slant) * half
            go_to(agent, doorway, _upper_body(agent))
            if cast(agent, ZERO, onward, KEEP_SKIN).obstacle < 0:
                _add_with_room(agent, column, doorway + onward)
                break


@helper
def _add_with_room(agent: Agent, column: Cell, point: Vec3) -> None:
    rest = resting_place(agent, off_walls(agent, point, _upper_body(agent), ELBOW_ROOM))
    add_place(agent, column, bare_place(rest if rest.y < math.inf else resting_place(agent, point), STANDING, 0))
