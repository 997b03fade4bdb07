"""Minecraft's movement among boxes: the motion is clipped one axis at a time, and a blocked body tries to step up.

The body ends flush against faces, exactly where the game would put it. Triangles are ignored here.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.core.tolerances import LEG, OVERLAP, SKIN, TOUCH
from voxelcollide.kernels.core.vector import (
    ZERO,
    Box,
    Cell,
    Vec3,
    absolute,
    along,
    component,
    dot,
    gaps,
    greatest,
    grown,
    horizontal,
    intersection,
    is_zero,
    least,
    shifted,
    swept,
    with_component,
    with_y,
    within,
)
from voxelcollide.kernels.movement.mover import ContactRow, Mover, record_contact
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.contacts import point_on_box
from voxelcollide.kernels.scene.cubes import corner_cells, cubes_against
from voxelcollide.kernels.scene.gathering import ensure_gathered, has_box_in, may_have_triangles
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle, clear_obstacles
from voxelcollide.kernels.scene.nearby_blocks import UNIT_CUBE, gather_blocks, in_cell
from voxelcollide.kernels.scene.records import NO_SOLID, Source, chunk_key, find_chunk, index_in_chunk, same_cell
from voxelcollide.kernels.scene.window import COLUMN_BITS, cell_of_bit, first_gathered

X, Y, Z = range(3)
# Whether the body stood on something before this move: a Character knows, and a bare move has to look.
# A crushed one is inside something, which this path would ignore, so it slides instead.
LOOK, GROUNDED, AIRBORNE, CRUSHED = range(4)
# Minecraft looks this far below the feet for the heights that a step could take.
STEP_SEARCH_DEPTH = 1e-5


class Route(NamedTuple):
    """Vertically by `fall`, then to the height of `offset`, which differs in a step, then along X and Z."""

    fall: float
    offset: Vec3


@inline
def room_before(box: Box, other: Box, axis: int, forward: bool) -> float:
    """How far the box can go before it meets the other; infinity if that is not in its way."""
    apart = gaps(box, other)
    ahead = component(other.low - box.high if forward else box.low - other.high, axis)
    beside = max(component(apart, (axis + 1) % 3), component(apart, (axis + 2) % 3))
    return ahead if (beside < -TOUCH) & (ahead >= -TOUCH) else math.inf


@inline
def _room(box: Box, obstacle: Obstacle, axis: int, forward: bool) -> float:
    room = room_before(box, obstacle.bounds, axis, forward)
    return math.inf if obstacle.is_triangle else room


@inline
def clip(near: Nearby, at: Vec3, axis: int, distance: float) -> float:
    """The part of `distance` that the body can go along one axis."""
    box = shifted(near.body, at)
    wanted = abs(distance)
    done = 0.0
    sign = 1.0 if distance > 0.0 else -1.0
    while done < wanted:
        reach = min(done + LEG, wanted)
        ensure_gathered(near, swept(shifted(box, along(axis, sign * done)), along(axis, sign * (reach - done))))
        done = reach
        for obstacle in near.obstacles:
            done = min(done, _room(box, obstacle, axis, distance > 0.0))
        if done < min(reach, TOUCH):
            return 0.0
        if done < reach:
            break
    return sign * done + 0.0


@inline
def first_axis(wish: Vec3) -> int:
    return Z if abs(wish.x) < abs(wish.z) else X


@inline
def unless_tiny(distance: float) -> float:
    return distance if abs(distance) >= TOUCH else 0.0


@inline
def has_tiny_part(wish: Vec3) -> bool:
    """Minecraft drops such a part of a motion, but only if the motion brings the body up against some box."""
    return least(absolute(wish)) < TOUCH and not is_zero(wish - without_tiny_parts(wish))


@inline
def without_tiny_parts(wish: Vec3) -> Vec3:
    return Vec3(unless_tiny(wish.x), unless_tiny(wish.y), unless_tiny(wish.z))


@inline
def _reach_of(body: Box, wish: Vec3) -> Box:
    return grown(swept(body, wish if within(wish, LEG) else ZERO), SKIN)


@helper
def collide(near: Nearby, at: Vec3, wish: Vec3) -> Vec3:
    """Y first, then the longer horizontal axis, then the other."""
    if has_tiny_part(wish) and has_box_in(near, _reach_of(shifted(near.body, at), wish)):
        wish = without_tiny_parts(wish)
    y = clip(near, at, Y, wish.y)
    z = clip(near, at + Vec3(0.0, y, 0.0), Z, wish.z) if first_axis(wish) == Z else 0.0
    x = clip(near, at + Vec3(0.0, y, z), X, wish.x)
    if first_axis(wish) == X:
        z = clip(near, at + Vec3(x, y, 0.0), Z, wish.z)
    return Vec3(x, y, z)


@helper
def stands_on_box(near: Nearby, at: Vec3) -> bool:
    return clip(near, at, Y, -2 * SKIN) >= -SKIN


@inline
def falls_short(offset: Vec3, wish: Vec3) -> bool:
    return greatest(absolute(horizontal(wish - offset))) >= TOUCH


@inline
def route_among_boxes(mover: Mover, at: Vec3, wish: Vec3, history: int) -> Route:
    plain = collide(mover, at, wish)
    if mover.settings.step_height > 0.0 and falls_short(plain, wish):
        return _step_up(mover, at, wish, plain, history)
    return Route(plain.y, plain)


@helper
def _step_up(mover: Mover, at: Vec3, wish: Vec3, plain: Vec3, history: int) -> Route:
    """Try the heights of nearby boxes, lowest first, and take the first that gets farther."""
    landing = wish.y < 0.0 and plain.y != wish.y
    if not (landing or history == GROUNDED or (history == LOOK and stands_on_box(mover, at))):
        return Route(plain.y, plain)
    fall = plain.y if landing else 0.0
    base = at + Vec3(0.0, fall, 0.0)
    body = shifted(mover.body, base)
    search = swept(body, with_y(wish, mover.settings.step_height + TOUCH))
    search = swept(search, Vec3(0.0, 0.0 if landing else -STEP_SEARCH_DEPTH, 0.0))
    if not may_have_triangles(mover, search):  # among them, what has been gathered decides a later move's path
        search = Box(search.low, with_y(search.high, min(search.high.y, base.y + mover.settings.step_height + SKIN)))
    # Of a long motion's bounding box, only the two places where an axis stopped can hold the step.
    end = intersection(search, grown(shifted(body, horizontal(plain)), LEG + mover.settings.step_height))
    turn = along(first_axis(wish), component(plain, first_axis(wish)))
    corner = intersection(search, grown(shifted(body, turn), LEG + mover.settings.step_height))
    height = -TOUCH
    while True:
        previous = height
        height = _next_height(mover, end, base.y, height)
        if greatest(absolute(horizontal(plain))) > LEG / 2:
            height = min(height, _next_height(mover, corner, base.y, previous))
        if height > mover.settings.step_height + TOUCH:
            return Route(plain.y, plain)
        if abs(height - plain.y) > TOUCH:
            stepped = collide(mover, base, with_y(wish, max(height, 0.0)))
            # A gain within the tolerance would lift the body beside the step, from where it falls back.
            gain = greatest(horizontal(absolute(stepped) - absolute(plain)))
            if gain > OVERLAP and dot(horizontal(stepped), stepped) > dot(horizontal(plain), plain):
                return Route(fall, with_y(stepped, fall + stepped.y))


@helper
def _next_height(near: Nearby, region: Box, base: float, previous: float) -> float:
    """The lowest top or bottom of a box in the region that is higher over `base` than `previous`."""
    ensure_gathered(near, region)
    lowest = math.inf
    for obstacle in near.obstacles:
        if not obstacle.is_triangle and greatest(gaps(region, obstacle.bounds)) < 0.0:
            bottom, top = obstacle.bounds.low.y - base, obstacle.bounds.high.y - base
            lowest = min(lowest, bottom if bottom > previous else top if top > previous else math.inf)
    return lowest


@inline
def record_box_contacts(mover: Mover, at: Vec3, wish: Vec3, route: Route, among_cubes: bool) -> None:
    """Record every box that stopped the route."""
    offset = route.offset
    first = first_axis(wish)
    top = at + Vec3(0.0, offset.y, 0.0)
    if route.fall != wish.y and wish.y < 0.0:
        _record_faces(mover, at + Vec3(0.0, route.fall, 0.0), Y, wish.y, among_cubes)
    if wish.y > 0.0 and offset.y < wish.y:
        _record_faces(mover, top, Y, wish.y, among_cubes)
    if offset.y > route.fall:
        _record_faces(mover, at + offset, Y, -1.0, among_cubes)
    if not falls_short(offset, wish):
        return
    if abs(component(wish - offset, first)) >= TOUCH:
        _record_faces(mover, top + along(first, component(offset, first)), first, component(wish, first), among_cubes)
    if abs(component(wish - offset, 2 - first)) >= TOUCH:
        _record_faces(mover, at + offset, 2 - first, component(wish, 2 - first), among_cubes)


@inline
def _record_faces(mover: Mover, at: Vec3, axis: int, heading: float, among_cubes: bool) -> None:
    if not (among_cubes and _record_cubes(mover, shifted(mover.body, at), axis, heading > 0.0)):
        _record_listed_faces(mover, at, axis, heading, among_cubes)


@inline
def _record_cubes(mover: Mover, box: Box, axis: int, forward: bool) -> bool:
    """Straight from the masks, in the order of a gather. Returns False instead if they may lie in several chunks."""
    cubes = mover.cubes
    touched = cubes_against(cubes, box, axis, forward)
    if touched == 0:
        return True
    first, last = corner_cells(cubes, touched)
    if not same_cell(chunk_key(first), chunk_key(last)):
        return False
    _record_in_chunk(mover, box, touched, along(axis, -1.0 if forward else 1.0) + ZERO, first)
    return True


@helper
def _record_in_chunk(mover: Mover, box: Box, touched: int, normal: Vec3, first: Cell) -> None:
    cells = find_chunk(mover.scene.chunks, chunk_key(first)).cells
    while touched:
        bit = first_gathered(touched)
        touched ^= 1 << bit
        cell = cell_of_bit(mover.cubes.first, bit // COLUMN_BITS, bit % COLUMN_BITS)
        point = point_on_box(mover, in_cell(mover, UNIT_CUBE, cell), box)
        mover.contacts.append(ContactRow(point, normal, Source(cell, cells[index_in_chunk(cell)], NO_SOLID)))


@helper
def _record_listed_faces(mover: Mover, at: Vec3, axis: int, heading: float, among_cubes: bool) -> None:
    box = shifted(mover.body, at)
    if among_cubes:  # nothing has been listed, and only one layer of cells need be
        ahead = component(box.high, axis) + 0.5 if heading > 0.0 else component(box.low, axis) - 0.5
        clear_obstacles(mover, Box(with_component(box.low, axis, ahead), with_component(box.high, axis, ahead)))
        gather_blocks(mover)
    else:
        ensure_gathered(mover, grown(box, TOUCH))
    for obstacle in mover.obstacles:
        if _room(box, obstacle, axis, heading > 0.0) <= TOUCH:
            record_contact(mover, obstacle, at, along(axis, -1.0 if heading > 0.0 else 1.0) + ZERO)
