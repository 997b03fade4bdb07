"""Finding the places of a column: where the body can stand, swim or hold a ladder.

Among whole cubes the middle of a column will do. Among other walls, places are also sought to the sides of whatever
is in the way, which finds the doorways and corridors that are off the grid.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.character.surroundings import is_on_ladder
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE, OVERLAP, WALL_REACH
from voxelcollide.kernels.core.vector import (
    UP,
    ZERO,
    Box,
    Cell,
    Vec3,
    along,
    face_normal,
    gaps,
    greatest,
    grown,
    horizontal,
    is_zero,
    normalized,
    shifted,
    swept,
    with_y,
    within,
)
from voxelcollide.kernels.movement.stride import ground_within
from voxelcollide.kernels.navigation.floors import SAME_FLOOR, find_floors
from voxelcollide.kernels.navigation.scout import (
    CLIMBING,
    NO_PLACE,
    STANDING,
    SWIMMING,
    Scout,
    Spot,
    column_of,
    exit_distance,
    go_to,
    middle_of,
    slope_rise,
    stands_firmly,
    toll_at,
)
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.blocks import DRY
from voxelcollide.kernels.scene.cast import KEEP_SKIN, cast
from voxelcollide.kernels.scene.gathering import ensure_gathered
from voxelcollide.kernels.scene.nearby import felt_kind
from voxelcollide.kernels.scene.nearby_solids import find_solids
from voxelcollide.kernels.scene.records import AIR, CHUNK_SIZE, cell_of, corner_of, material_of, side_of
from voxelcollide.kernels.scene.separating_axes import overlap_at

# A place keeps this far from walls, where there is room. One on a ladder must be near enough to touch it.
ELBOW_ROOM = 0.1
LADDER_ROOM = 0.04
SAME_PLACE = 0.15  # in columns
# Open water has a place at its surface, and one in so many cells below. Those at the surface float a little.
SWIM_SPACING = 4
FLOATING = 0.4


@helper
def survey(scout: Scout, column: Cell) -> None:
    """List the column's places in `scout.spots`."""
    scout.spots.truncate(0)
    bottom = middle_of(scout.rules, column)
    find_floors(scout, bottom)
    has_effects = scout.has_effects
    has_walls_to_climb = scout.scene.has_materials and _has_climbable_solid(scout, bottom)
    for floor in scout.floors:
        if is_zero(horizontal(floor.point)):
            _survey_floor(scout, column, bottom + floor.point)
    for floor in scout.floors:
        if not is_zero(horizontal(floor.point)):
            _survey_floor(scout, column, bottom + floor.point)
    if has_effects or has_walls_to_climb:
        for y in range(CHUNK_SIZE):
            _survey_ladder(scout, column, bottom + UP * y, has_walls_to_climb)
            _survey_liquid(scout, column, bottom + UP * y)


@helper
def _has_climbable_solid(scout: Scout, bottom: Vec3) -> bool:
    """Near enough to be touched from the column."""
    scene, body = scout.scene, scout.rules.body
    region = grown(swept(shifted(body, bottom), UP * CHUNK_SIZE), scout.rules.spacing / 2 + LADDER_ROOM + WALL_REACH)
    find_solids(scout.probe, scene, region)
    for slot in scout.probe.solid_slots:
        if material_of(scene, scene.poses[slot].id).climbable and scene.solids[slot].layer & scout.rules.mask != 0:
            return True
    return False


@inline
def _sideways(index: int) -> Vec3:
    return corner_of(side_of(index))


@inline
def _upper_body(scout: Scout) -> Box:
    """The part that meets walls, and not steps or slopes."""
    body = scout.rules.body
    knee = min(max(scout.settings.step_height, slope_rise(scout.settings, body.high.x)) + 0.01, 0.75 * body.high.y)
    return Box(with_y(body.low, knee), body.high)


@helper
def _survey_floor(scout: Scout, column: Cell, point: Vec3) -> None:
    spacing = scout.rules.spacing
    rest = resting_place(scout, point)
    if _is_plain(scout, point):
        is_middle = within(horizontal(rest - middle_of(scout.rules, column)), 0.0)
        _add(scout, column, rest, STANDING, is_middle)
        return
    if rest.y < math.inf:
        _add_with_room(scout, column, rest)
    if rest.y - point.y > _upper_body(scout).low.y:
        for side in range(4):
            _add_beside(scout, column, point, _sideways(side))
    if rest.y < math.inf:
        # A thin wall can stand between two columns, and leave both their middles free.
        for side in range(4):
            for across in (side ^ 2) & 2, (side ^ 2) | 1:  # the two directions of the other axis
                _add_beside(scout, column, rest + _sideways(side) * (spacing / 2), _sideways(across))


@helper
def _is_plain(scout: Scout, point: Vec3) -> bool:
    body = _upper_body(scout)
    margin = Vec3(scout.rules.spacing, 0.0, scout.rules.spacing) * 0.5
    region = Box(body.low - margin, body.high + margin)
    go_to(scout, point, body)
    ensure_gathered(scout, region)
    for obstacle in scout.obstacles:
        is_cube = obstacle.source.block != AIR and scout.scene.kinds[obstacle.source.block].is_cube
        if not is_cube and greatest(gaps(region, obstacle.bounds)) < 0.0:
            if not obstacle.is_triangle or obstacle.is_turned_box:
                return False
            if abs(normalized(face_normal(obstacle.triangle)).y) < scout.settings.min_ground_y:
                return False
    return True


@helper
def resting_place(scout: Scout, point: Vec3) -> Vec3:
    """Where the body stands firmly if it is put down there, or a little to one side; otherwise NO_PLACE."""
    body = scout.rules.body
    reach = scout.settings.step_height + slope_rise(scout.settings, body.high.x)
    for attempt in range(5):
        start = point + (_sideways(attempt - 1) * min(ELBOW_ROOM, body.high.x) if attempt > 0 else ZERO)
        go_to(scout, start, body)
        rise = exit_distance(scout, ZERO, UP, reach)
        if rise < math.inf:
            go_to(scout, start + UP * rise, body)
            ground = ground_within(scout, ZERO, reach)
            position = scout.position + ground.at
            if ground.stopped and stands_firmly(scout, position):
                return position
        elif attempt == 0:
            break
    return NO_PLACE


@helper
def _add_beside(scout: Scout, column: Cell, point: Vec3, direction: Vec3) -> None:
    """If a wall is in the way at `point`, add the first place past it. In a doorway, add one at each end too."""
    half = scout.rules.spacing / 2
    go_to(scout, point, _upper_body(scout))
    distance = exit_distance(scout, ZERO, direction, half)
    if not 0.0 < distance < math.inf:
        return
    room = cast(scout, direction * distance, direction * half, KEEP_SKIN).fraction * half
    if room == half:
        _add_with_room(scout, column, point + direction * distance)
        return
    doorway = point + direction * (distance + room / 2)
    _add_with_room(scout, column, doorway)
    for end in (-1, 1):
        for slant in (0, -1, 1):
            onward = (Vec3(direction.z, 0.0, direction.x) * end + direction * slant) * half
            go_to(scout, doorway, _upper_body(scout))
            if cast(scout, ZERO, onward, KEEP_SKIN).obstacle < 0:
                _add_with_room(scout, column, doorway + onward)
                break


@helper
def _add_with_room(scout: Scout, column: Cell, point: Vec3) -> None:
    rest = resting_place(scout, _off_walls(scout, point, _upper_body(scout), ELBOW_ROOM))
    _add(scout, column, rest if rest.y < math.inf else resting_place(scout, point), STANDING, False)


@helper
def _off_walls(scout: Scout, point: Vec3, body: Box, room: float) -> Vec3:
    """Moved away from a wall that is nearer than `room`, or to the middle between two."""
    go_to(scout, point, body)
    at = ZERO
    for axis in (0, 2):
        ahead = cast(scout, at, along(axis, 2.0 * room), KEEP_SKIN).fraction
        behind = cast(scout, at, along(axis, -2.0 * room), KEEP_SKIN).fraction
        at += along(axis, (ahead - behind) * room)
    return point + at


@helper
def _survey_ladder(scout: Scout, column: Cell, point: Vec3, has_walls_to_climb: bool) -> None:
    rules = scout.rules
    kind = felt_kind(scout, cell_of(point))
    is_ladder_cell = kind.climbable or kind.hatch_facing != 0
    if not (is_ladder_cell or has_walls_to_climb):
        return
    if is_ladder_cell and rules.phase != 0.0:  # the middle of the column is a corner of the cell
        point = corner_of(cell_of(point)) + Vec3(0.5, 0.0, 0.5)
    for side in range(4):
        go_to(scout, point, rules.body)
        direction = _sideways(side)
        distance = exit_distance(scout, ZERO, direction, rules.spacing / 2)
        if distance == 0.0 and not is_ladder_cell:  # go up to a wall, which may be climbable
            distance = cast(scout, ZERO, direction * (rules.spacing / 2), KEEP_SKIN).fraction * rules.spacing / 2
        if distance < math.inf:
            hold = _off_walls(scout, point + direction * distance, rules.body, LADDER_ROOM)
            go_to(scout, hold, rules.body)
            if is_on_ladder(scout):
                _add(scout, column, hold, CLIMBING, False)
                return


@inline
def _can_swim(scout: Scout, point: Vec3) -> bool:
    if felt_kind(scout, cell_of(point)).liquid == DRY:
        return False
    go_to(scout, point, scout.rules.body)
    return overlap_at(scout, ZERO) <= OVERLAP


@helper
def _survey_liquid(scout: Scout, column: Cell, point: Vec3) -> None:
    if not _can_swim(scout, point):
        return
    if not _can_swim(scout, point + UP):
        floating = point + UP * FLOATING
        _add(scout, column, floating if _can_swim(scout, floating) else point, SWIMMING, True)
    elif int(point.y) % SWIM_SPACING == 0:
        _add(scout, column, point, SWIMMING, True)


@helper
def _add(scout: Scout, column: Cell, position: Vec3, kind: int, is_plain: bool) -> None:
    if not within(position, MAX_COORDINATE) or column_of(scout.rules, position).y != column.y:
        return
    for known in scout.spots:
        apart = position - known.position
        is_same = within(horizontal(apart), scout.rules.spacing * (SAME_PLACE if kind == STANDING else 0.5))
        if is_same and abs(apart.y) < (SAME_FLOOR if kind == STANDING else 2.0 * FLOATING):
            return
    cost = toll_at(scout, position, 0.0).cost
    if cost < math.inf:
        scout.spots.append(Spot(position, kind, is_plain, cost))
