"""Finding the places of a column: where the body can stand, swim or hold a ladder.

Among whole cubes the middle of a column will do. Among other walls, places are also sought to the sides of whatever
is in the way, which finds the doorways and corridors that are off the grid.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.character.surroundings import is_on_ladder
from voxelcollide.kernels.core.rotation import inverse, to_world, turned_bounds
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE, WALL_REACH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Cell,
    Vec3,
    along,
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
    CLIMBING,
    FLOATING,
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
    column_of,
    exit_distance,
    fits_at,
    go_to,
    layer_of,
    level_of,
    liquid_at,
    middle_of,
    set_doors,
    slope_rise,
    stands_firmly,
    wettest_cell,
)
from voxelcollide.kernels.navigation.area_costs import priced, widened
from voxelcollide.kernels.navigation.cube_floors import survey_cubes
from voxelcollide.kernels.navigation.doors import DoorList, has_door_in, list_hatches_under
from voxelcollide.kernels.navigation.floors import SAME_FLOOR, find_floors
from voxelcollide.kernels.navigation.guide import ON_LAND
from voxelcollide.kernels.navigation.smooth import is_gentle, smooth_rest
from voxelcollide.kernels.navigation.volumes import survey_volume
from voxelcollide.kernels.runtime import helper, inline, local
from voxelcollide.kernels.scene.blocks import DRY, NO_BUBBLES
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.records import (
    CHUNK_SIZE,
    NO_SOLID,
    cell_of,
    center_of,
    corner_of,
    is_unloaded,
    kind_in_mask,
    material_of,
    may_touch_solid,
    side_of,
)
from voxelcollide.kernels.scene.ships import NO_SHIP, first_ship, kind_aboard, mask_aboard, next_ship

# A place keeps this far from walls, where there is room. One on a ladder must be near enough to touch it.
ELBOW_ROOM = 0.1
LADDER_ROOM = 0.04
HANGING = 0.3  # how far the lowest place on a ladder that hangs free is above its end
SAME_PLACE = 0.15  # in columns
# Open water has a place at its surface, and one in so many cells below. Those at the surface float a little.
SWIM_SPACING = 4
FLOAT_HEIGHT = 0.4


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
    """Whether it has room but no footing there in either state of the doors, and not because a hatch is open."""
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
    has_walls_to_climb = agent.scene.has_materials and _has_climbable_solid(agent, bottom)
    for turn in range(2):  # those that lie under the middle come first
        for floor in agent.floors:
            if is_zero(horizontal(floor.point)) != (turn == 1) and not _add_if_smooth(agent, column, bottom, floor):
                _survey_floor(agent, column, bottom + floor.point)
    if has_effects and agent.scene.has_ships:
        _survey_ships(agent, column, bottom)
    if has_effects or has_walls_to_climb:
        for y in range(CHUNK_SIZE):
            kind = felt_kind(agent, cell_of(bottom + UP * y))
            is_ladder_cell = kind.climbable or kind.hatch_facing != 0
            if is_ladder_cell or has_walls_to_climb:
                _survey_ladder(agent, column, bottom + UP * y, is_ladder_cell)
            if kind.liquid != DRY or (agent.rules.phase != 0.0 and liquid_at(agent, bottom + UP * y) != DRY):
                _survey_liquid(agent, column, bottom + UP * y)


@helper
def _add_if_smooth(agent: Agent, column: Cell, bottom: Vec3, floor: Floor) -> bool:
    """Returns whether the floor needs no more looking at."""
    if not is_zero(horizontal(floor.point)):
        return False
    gradient = horizontal(floor.plane)
    rest, has_triangles = smooth_rest(agent, bottom + floor.point, gradient)
    if rest.y == math.inf:
        return False
    traits = PLAIN | SMOOTH | ON_TRIANGLES * has_triangles
    _add(agent, column, Place(rest, STANDING, traits, 1.0, gradient.x, gradient.z))
    return True


@helper
def _has_climbable_solid(agent: Agent, bottom: Vec3) -> bool:
    """Near enough to be touched from the column."""
    scene, body = agent.scene, agent.rules.body
    region = grown(swept(shifted(body, bottom), UP * CHUNK_SIZE), agent.rules.spacing / 2 + LADDER_ROOM + WALL_REACH)
    find_solids(agent.probe, scene, region)
    for slot in agent.probe.solid_slots:
        if material_of(scene, scene.poses[slot].id).climbable and scene.solids[slot].layer & agent.rules.mask != 0:
            return True
    return False


@inline
def _sideways(index: int) -> Vec3:
    return corner_of(side_of(index))


@inline
def _upper_body(agent: Agent) -> Box:
    """The part that meets walls, and not steps or slopes."""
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
        _add(agent, column, bare_place(rest, STANDING, traits if is_middle else traits & ~PLAIN))
        return
    if rest.y < math.inf:
        _add_with_room(agent, column, rest)
    if rest.y - point.y > _upper_body(agent).low.y:
        for side in range(4):
            _add_beside(agent, column, point, _sideways(side))
    if rest.y < math.inf:
        # A thin wall can stand between two columns, and leave both their middles free.
        for side in range(4):
            for across in (side ^ 2) & 2, (side ^ 2) | 1:  # the two directions of the other axis
                _add_beside(agent, column, rest + _sideways(side) * (spacing / 2), _sideways(across))


@helper
def _traits_of_walls(agent: Agent, point: Vec3) -> int:
    """PLAIN, with or without ON_TRIANGLES; or none."""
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
        start = point + (_sideways(attempt - 1) * min(ELBOW_ROOM, body.high.x) if attempt > 0 else ZERO)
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
    rest = resting_place(agent, _off_walls(agent, point, _upper_body(agent), ELBOW_ROOM))
    _add(agent, column, bare_place(rest if rest.y < math.inf else resting_place(agent, point), STANDING, 0))


@helper
def _off_walls(agent: Agent, point: Vec3, body: Box, room: float) -> Vec3:
    """Moved away from a wall that is nearer than `room`, or to the middle between two."""
    go_to(agent, point, body)
    at = ZERO
    for axis in (0, 2):
        ahead = cast(agent, at, along(axis, 2.0 * room), KEEP_SKIN).fraction
        behind = cast(agent, at, along(axis, -2.0 * room), KEEP_SKIN).fraction
        at += along(axis, (ahead - behind) * room)
    return point + at


@helper
def _survey_ladder(agent: Agent, column: Cell, point: Vec3, is_ladder_cell: bool) -> None:
    rules = agent.rules
    if is_ladder_cell and rules.phase != 0.0:  # the middle of the column is a corner of the cell
        point = corner_of(cell_of(point)) + Vec3(0.5, 0.0, 0.5)
    if is_ladder_cell and not felt_kind(agent, cell_of(point - UP)).climbable and not stands_firmly(agent, point):
        if felt_kind(agent, cell_of(point)).one_way:  # nothing holds on in scaffolding
            return
        point += UP * HANGING
    _add_hold(agent, column, point, is_ladder_cell)


@helper
def _add_hold(agent: Agent, column: Cell, point: Vec3, is_ladder_cell: bool) -> None:
    rules = agent.rules
    for side in range(4):
        go_to(agent, point, rules.body)
        direction = _sideways(side)
        distance = exit_distance(agent, ZERO, direction, rules.spacing / 2)
        if distance == 0.0 and not is_ladder_cell:  # go up to a wall, which may be climbable
            distance = cast(agent, ZERO, direction * (rules.spacing / 2), KEEP_SKIN).fraction * rules.spacing / 2
        if distance < math.inf:
            hold = _off_walls(agent, point + direction * distance, rules.body, LADDER_ROOM)
            go_to(agent, hold, rules.body)
            if is_on_ladder(agent):
                _add(agent, column, bare_place(hold, CLIMBING, 0))
                return


@helper
def _survey_ships(agent: Agent, column: Cell, bottom: Vec3) -> None:
    """Their ladders lie off the grid. Each belongs to the column that holds the middle of its cell."""
    half = Vec3(agent.rules.spacing / 2, 0.0, agent.rules.spacing / 2)
    shaft, mask = Box(bottom - half - UP, bottom + half + UP * CHUNK_SIZE), agent.rules.mask
    slot = first_ship(agent.scene, mask, shaft)
    while slot != NO_SHIP:
        pose, blocks = agent.scene.poses[slot], agent.scene.solids[slot].blocks[0]
        own = turned_bounds(inverse(pose.basis), shifted(shaft, -pose.position))
        low, high = cell_of(own.low), cell_of(own.high)
        for x in range(low.x, high.x + 1):
            for z in range(low.z, high.z + 1):
                for y in range(low.y, high.y + 1):
                    kind = kind_in_mask(blocks, Cell(x, y, z), mask_aboard(mask))
                    if kind.climbable or kind.hatch_facing != 0:
                        point = pose.position + to_world(pose.basis, center_of(Cell(x, y, z))) - UP * 0.5
                        holder = column_of(agent.rules, point)
                        if holder.x == column.x and holder.z == column.z:
                            _survey_ship_ladder(agent, column, point)
        slot = next_ship(agent.scene, mask, shaft, slot)


@inline
def _survey_ship_ladder(agent: Agent, column: Cell, point: Vec3) -> None:
    scene, mask = agent.scene, agent.rules.mask
    if not (kind_aboard(scene, point - UP, mask).climbable or stands_firmly(agent, point)):
        if kind_aboard(scene, point, mask).one_way:
            return
        point += UP * HANGING
    _add_hold(agent, column, point, is_ladder_cell=True)


@inline
def _can_swim(agent: Agent, point: Vec3) -> bool:
    return liquid_at(agent, point) != DRY and fits_at(agent, point)


@helper
def _survey_liquid(agent: Agent, column: Cell, point: Vec3) -> None:
    is_spaced = int(point.y) % SWIM_SPACING == 0 or _is_shaft(agent, cell_of(point))
    if not is_spaced and _is_open_liquid(agent, point + UP * math.ceil(agent.rules.body.high.y), point + UP):
        return
    if not fits_at(agent, point):
        return
    if not _can_swim(agent, point + UP):
        kind, floating = felt_kind(agent, wettest_cell(agent, point)), point + UP * FLOAT_HEIGHT
        is_shallow = (
            kind.liquid != DRY and kind.liquid_height < 1.5 * FLOAT_HEIGHT and liquid_at(agent, point + UP) == DRY
        )
        if not is_shallow or liquid_at(agent, point - UP) != DRY:
            position = floating if not is_shallow and _can_swim(agent, floating) else point
            _add(agent, column, bare_place(position, FLOATING, PLAIN))
    elif is_spaced:
        _add(agent, column, bare_place(point, FLOATING, PLAIN))


@inline
def _is_shaft(agent: Agent, cell: Cell) -> bool:
    """Among bubbles, or with air beside it, a liquid has a place in each cell, since a body may go in or out at any."""
    is_shaft = felt_kind(agent, cell).bubbles != NO_BUBBLES
    for side in range(4):
        kind = felt_kind(agent, Cell(cell.x + side_of(side).x, cell.y, cell.z + side_of(side).z))
        is_shaft = is_shaft or (kind.liquid == DRY and len(kind.boxes) == 0)
    return is_shaft


@inline
def _is_open_liquid(agent: Agent, head: Vec3, feet: Vec3) -> bool:
    """A quick test that a body which fits in a cell can also swim one higher."""
    is_narrow = agent.rules.body.high.x <= 0.5 and agent.rules.spacing == 1.0 and agent.rules.phase == 0.0
    if not is_narrow or felt_kind(agent, cell_of(feet)).liquid == DRY or agent.scene.has_other_overhangs:
        return False
    kind = felt_kind(agent, cell_of(head))
    under = felt_kind(agent, cell_of(head - UP))
    is_empty = len(kind.boxes) + len(kind.triangles) + len(under.boxes) + len(under.triangles) == 0
    return is_empty and not may_touch_solid(agent.scene, grown(Box(feet, head), 1.0))


@helper
def _add(agent: Agent, column: Cell, place: Place) -> None:
    position, is_standing = place.position, place.kind == STANDING
    if not within(position, MAX_COORDINATE) or layer_of(position.y) != column.y:
        return
    for known in agent.places:
        apart = position - known.position
        is_same = within(horizontal(apart), agent.rules.spacing * (SAME_PLACE if is_standing else 0.5))
        is_same &= level_of(position.y) == level_of(known.position.y)  # a chunk may end between any two
        is_same &= not (place.kind == CLIMBING and known.kind == STANDING and agent.are_doors_open)  # a shut hatch
        if is_same and abs(apart.y) < (SAME_FLOOR if is_standing else 2.0 * FLOAT_HEIGHT):
            return
    agent.places.append(priced(agent, place))
