"""The referee for ticks among moving solids. Like `judge`, it shares no code with the library.

Coordinates are relative to the centre of the scene, and time runs from 0 to 1 through a tick.
"""

import heapq
import itertools
from typing import NamedTuple

import numpy as np

from scripts.soak.judge import (
    FINE,
    OVERLAP,
    OVERLAPPED,
    PASSED_THROUGH,
    SPECK,
    STILL,
    TUNNELLED,
    block_shapes,
    box_in_path,
    box_triangles,
    compiled,
    meets,
    own_triangles,
    triangle_in_path,
)

MOST_NODES = 3_000_000  # a search that finds no way among so many has found none
CLOSE_BY, ONLY_JUST, LASTING = 1 / 8, 1 / 32, 1 / 256  # as shares of the body's smallest side; see `is_crushed`
GRAZE, STAGES = 0.03, 8  # a shot is followed in so many straight pieces; see `shots_through`

_ACROSS = [(np.cos(angle), 0, np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 24, endpoint=False)]
_WAYS = [np.add(way, (0, rise, 0)) for way in _ACROSS for rise in (-1, -0.4, 0, 0.4, 1)] + [(0, 1, 0), (0, -1, 0)]
_NUDGES = np.array([way / np.linalg.norm(way) * share for way in _WAYS for share in (1 / 16, 1 / 4, 1)] + [STILL])
_ASIDE = np.vstack([STILL, np.eye(3), -np.eye(3)])


class Shapes(NamedTuple):
    """The solids that can move, each in its own coordinates. A box or a mesh is one part, and a ship has many."""

    bounds: np.ndarray
    parts: np.ndarray  # solid n has the parts from parts[n] to parts[n + 1]
    triangles: np.ndarray
    firsts: np.ndarray  # part n has the triangles from firsts[n] to firsts[n + 1]
    part_bounds: np.ndarray
    is_box: np.ndarray  # and so solid throughout


class Screws(NamedTuple):
    """How each solid moves in one tick: it turns about a line, and slides along it."""

    old: np.ndarray  # poses: the rotation's three columns, then the position
    new: np.ndarray
    axes: np.ndarray
    angles: np.ndarray
    speeds: np.ndarray  # no point of the solid goes farther
    swept: np.ndarray  # bounds that hold it throughout


def _joined(boxes):
    """Fewer boxes that fill the same space."""
    for axis in range(3):
        across, rows = [column for column in range(6) if column % 3 != axis], []
        for box in boxes[np.lexsort([boxes[:, axis], *boxes[:, across].T])]:
            if rows and (rows[-1][across] == box[across]).all() and box[axis] <= rows[-1][axis + 3]:
                rows[-1][axis + 3] = max(rows[-1][axis + 3], box[axis + 3])
            else:
                rows.append(box)
        boxes = np.reshape(rows, (-1, 6))
    return boxes


def _parts_of(solid):
    """The triangles of each, and whether it is a box."""
    if solid.box is not None or solid.mesh is not None:
        return [(own_triangles(solid), solid.box is not None)]
    boxes, triangles = block_shapes(solid.blocks, np.zeros(3, int))
    parts = [(box_triangles(box[:3], box[3:]), True) for box in _joined(boxes)]
    return parts + [(triangles, False)] * bool(len(triangles))


def _bounds_of(surfaces):
    return np.reshape([[each.min(axis=(0, 1)), each.max(axis=(0, 1))] for each in surfaces], (-1, 6))


def shapes_of(solids):
    wholes = [_parts_of(solid) for solid in solids]
    surfaces = [surface for parts in wholes for surface, _ in parts]
    return Shapes(
        bounds=_bounds_of(np.concatenate([surface for surface, _ in parts]) for parts in wholes),
        parts=np.cumsum([0, *map(len, wholes)]),
        triangles=np.concatenate([np.zeros((0, 3, 3)), *surfaces]),
        firsts=np.cumsum([0, *map(len, surfaces)]),
        part_bounds=_bounds_of(surfaces),
        is_box=np.array([is_box for parts in wholes for _, is_box in parts], bool),
    )


def poses_of(solids, center):
    poses = np.empty((len(solids), 3, 4))
    for pose, solid in zip(poses, solids, strict=True):
        pose[:, :3], pose[:, 3] = solid.rotation, solid.position
    poses[:, :, 3] -= center
    return poses


_CORNERS = np.array(list(itertools.product((0, 3), (1, 4), (2, 5))))


def screws_between(shapes, old, new):
    """For turns of under a quarter of a circle."""
    turns = new[:, :, :3] @ old[:, :, :3].transpose(0, 2, 1)
    axes = (turns - turns.transpose(0, 2, 1))[:, (2, 0, 1), (1, 2, 0)] / 2
    sines = np.linalg.norm(axes, axis=1)
    angles = np.where(sines > 1e-12, np.arcsin(sines), 0)
    corners = shapes.bounds[:, _CORNERS]
    before, after = (corners @ pose[:, :, :3].transpose(0, 2, 1) + pose[:, None, :, 3] for pose in (old, new))
    speeds = np.linalg.norm(after - before, axis=2).max(axis=1) * (1 + angles)
    both, bulge = np.hstack([before, after]), (speeds * angles)[:, None] + 1e-6
    swept = np.hstack([both.min(axis=1) - bulge, both.max(axis=1) + bulge])
    return Screws(old, new, axes / np.maximum(sines, 1e-300)[:, None], angles, speeds, swept)


@compiled
def _turned(vector, axis, angle):
    """Rodrigues' formula."""
    (x, y, z), (a, b, c), cosine, sine = vector, axis, np.cos(angle), np.sin(angle)
    along = (a * x + b * y + c * z) * (1 - cosine)
    return (
        x * cosine + (b * z - c * y) * sine + a * along,
        y * cosine + (c * x - a * z) * sine + b * along,
        z * cosine + (a * y - b * x) * sine + c * along,
    )


@compiled
def poses_at(screws, time):
    if time == 1:
        return screws.new.copy()
    poses = screws.old.copy()
    for solid in range(len(poses)):
        old, new, angle = screws.old[solid], screws.new[solid], screws.angles[solid]
        axis = screws.axes[solid, 0], screws.axes[solid, 1], screws.axes[solid, 2]
        x, y, z = new[0, 3] - old[0, 3], new[1, 3] - old[1, 3], new[2, 3] - old[2, 3]
        # Across the axis, the chord of a part of an arc is the whole chord, turned back and shortened.
        along = x * axis[0] + y * axis[1] + z * axis[2] if angle else 0.0
        chord = _turned((x - along * axis[0], y - along * axis[1], z - along * axis[2]), axis, (time - 1) * angle / 2)
        share = np.sin(time * angle / 2) / np.sin(angle / 2) if angle else time
        for row in range(3):
            poses[solid, row, 3] += chord[row] * share + axis[row] * along * time
        for column in range(3):
            turned = _turned((old[0, column], old[1, column], old[2, column]), axis, time * angle)
            for row in range(3):
                poses[solid, row, column] = turned[row]
    return poses


@compiled
def _to_own(poses, solid, point):
    x, y, z = point[0] - poses[solid, 0, 3], point[1] - poses[solid, 1, 3], point[2] - poses[solid, 2, 3]
    return (
        x * poses[solid, 0, 0] + y * poses[solid, 1, 0] + z * poses[solid, 2, 0],
        x * poses[solid, 0, 1] + y * poses[solid, 1, 1] + z * poses[solid, 2, 1],
        x * poses[solid, 0, 2] + y * poses[solid, 1, 2] + z * poses[solid, 2, 2],
    )


@compiled
def _between(start, end):
    return end[0] - start[0], end[1] - start[1], end[2] - start[2]


@compiled
def _moved(point, motion, share):
    return point[0] + motion[0] * share, point[1] + motion[1] * share, point[2] + motion[2] * share


@compiled
def _extent(poses, solid, axis, half):
    """How far a box reaches along one of a solid's own axes."""
    x, y, z = poses[solid, 0, axis], poses[solid, 1, axis], poses[solid, 2, axis]
    return abs(x) * half[0] + abs(y) * half[1] + abs(z) * half[2] + 1e-12


@compiled
def _overlaps(shapes, poses, solid, center, half):
    own = _to_own(poses, solid, center)
    extent = _extent(poses, solid, 0, half), _extent(poses, solid, 1, half), _extent(poses, solid, 2, half)
    for part in range(shapes.parts[solid], shapes.parts[solid + 1]):
        if not box_in_path(shapes.part_bounds[part], own, extent, STILL):
            continue
        if shapes.is_box[part] and box_in_path(shapes.part_bounds[part], own, SPECK, STILL):
            return True
        placed = np.empty((3, 3))
        for item in range(shapes.firsts[part], shapes.firsts[part + 1]):
            for corner in range(3):
                for row in range(3):
                    placed[corner, row] = poses[solid, row, 3]
                    for column in range(3):
                        placed[corner, row] += poses[solid, row, column] * shapes.triangles[item, corner, column]
            if triangle_in_path(placed, center, half, STILL):
                return True
    return False


@compiled
def _is_clear(index, shapes, poses, solids, center, half):
    for solid in solids:
        if _overlaps(shapes, poses, solid, center, half):
            return False
    return not meets(index, center, half, STILL)


@compiled
def are_clear(index, shapes, poses, width, height, feet):
    half, solids = (width / 2, height / 2, width / 2), np.arange(len(poses))
    return np.array([_is_clear(index, shapes, poses, solids, (x, y + half[1], z), half) for x, y, z in feet])


@compiled
def _crosses(index, shapes, solids, before, after, start, end):
    """Whether a point meets a surface on a straight line, while the solids go from one pose to another close by."""
    for solid in solids:
        own = _to_own(before, solid, start)
        motion = _between(own, _to_own(after, solid, end))
        for part in range(shapes.parts[solid], shapes.parts[solid + 1]):
            if box_in_path(shapes.part_bounds[part], own, SPECK, motion):
                if shapes.is_box[part]:
                    return True
                for item in range(shapes.firsts[part], shapes.firsts[part + 1]):
                    if triangle_in_path(shapes.triangles[item], own, SPECK, motion):
                        return True
    return meets(index, start, SPECK, _between(start, end))


@compiled
def _has_way(index, shapes, screws, solids, start, end, spacing, reach):
    """Whether a point can get from start to end through space and time, keeping within `reach` of the box they span."""
    moved, fastest = _between(start, end), 0.0
    for solid in solids:
        fastest = max(fastest, screws.speeds[solid])
    ticks = int(2 * fastest / spacing) + 1
    poses = [screws.old] + [poses_at(screws, (tick + 1) / ticks) for tick in range(ticks)]
    frontier, seen = [(0.0, 0, 0, 0, 0)], {(0, 0, 0, 0)}
    while frontier and len(seen) < MOST_NODES:
        _, tick, i, j, k = heapq.heappop(frontier)
        here, now = _moved(start, (float(i), float(j), float(k)), spacing), poses[tick]
        rest = _between(here, end)
        is_near = abs(rest[0]) + abs(rest[1]) + abs(rest[2]) <= 3 * spacing
        if tick == ticks and is_near and not _crosses(index, shapes, solids, now, now, here, end):
            return True
        for way in range(7):  # six ways to go, or wait
            step = 1 if way % 2 else -1
            node = tick + (way == 6), i + step * (way // 2 == 0), j + step * (way // 2 == 1), k + step * (way // 2 == 2)
            offset = node[1] * spacing, node[2] * spacing, node[3] * spacing
            is_within, left = node[0] <= ticks, 0.0
            for axis in range(3):
                is_within &= abs(offset[axis] - moved[axis] / 2) <= abs(moved[axis]) / 2 + reach[axis]
                left += abs(offset[axis] - moved[axis] * node[0] / ticks)
            if not is_within or node in seen:
                continue
            if not _crosses(index, shapes, solids, now, poses[node[0]], here, _moved(start, offset, 1.0)):
                seen.add(node)
                heapq.heappush(frontier, (left - node[0] * spacing / 4, *node))
    return False


@compiled
def verdicts(index, shapes, screws, size, starts, start_heights, ends, end_heights, own_speeds, crushed):
    """For each tick of a body: FINE, OVERLAPPED, TUNNELLED or PASSED_THROUGH; and whether it began clear.

    `size` is its width, its least height and its step height. `own_speeds` bounds how far it goes by itself. A solid
    that it began in cannot be passed. If it is crushed, only those count that stand still and that it did not begin in.
    """
    width, least_height, step_height = size
    result, began_clear = np.zeros(len(starts), np.int64), np.ones(len(starts), np.bool_)
    solids, spacing = np.empty(len(screws.old), np.int64), min(width, least_height) / 3
    quarters = [screws.old] + [poses_at(screws, (quarter + 1) / 4) for quarter in range(4)]
    for row in range(len(starts)):
        feet, last_feet = (starts[row, 0], starts[row, 1], starts[row, 2]), (ends[row, 0], ends[row, 1], ends[row, 2])
        first, last = (
            _moved(feet, (0.0, 0.5, 0.0), start_heights[row]),
            _moved(last_feet, (0.0, 0.5, 0.0), end_heights[row]),
        )
        first_core = width / 2 - OVERLAP, start_heights[row] / 2 - OVERLAP, width / 2 - OVERLAP
        last_core = width / 2 - OVERLAP, end_heights[row] / 2 - OVERLAP, width / 2 - OVERLAP
        start, moved = _moved(feet, (0.0, 0.5, 0.0), least_height), _between(feet, last_feet)
        across = own_speeds[row] + width
        reach, count = (across, across + step_height, across), 0
        around = max(across + step_height, end_heights[row], start_heights[row]) + 1e-3
        for solid in range(len(solids)):
            region = abs(moved[0]) / 2 + around, abs(moved[1]) / 2 + around, abs(moved[2]) / 2 + around
            if not box_in_path(screws.swept[solid], _moved(start, moved, 0.5), region, STILL):
                continue
            began_in = _overlaps(shapes, screws.old, solid, first, first_core)
            began_clear[row] &= not began_in
            is_excused = crushed[row] and (began_in or screws.speeds[solid] > 0)
            if not is_excused and _overlaps(shapes, screws.new, solid, last, last_core):
                result[row] = OVERLAPPED
            if not (is_excused or began_in):
                solids[count] = solid
                count += 1
        if meets(index, last, last_core, STILL):
            result[row] = OVERLAPPED
        if result[row] != FINE:
            continue
        near, end, is_straight = solids[:count], _moved(start, moved, 1.0), True
        for part in range(4):
            here, there = _moved(start, moved, part / 4), _moved(start, moved, (part + 1) / 4)
            is_straight = is_straight and not _crosses(
                index, shapes, near, quarters[part], quarters[part + 1], here, there
            )
        if not (is_straight or _has_way(index, shapes, screws, near, start, end, spacing, reach)):
            is_walled_off = not _has_way(index, shapes, screws, solids[:0], start, end, spacing, reach)
            result[row] = TUNNELLED if is_walled_off else PASSED_THROUGH
    return result, began_clear


@compiled
def shots_through(index, shapes, screws, starts, motions, shares):
    """Which points pass a surface, as they fly straight for their share of the tick.

    A point that only grazes one does not, so the six paths that lie GRAZE from its own must meet something too.
    """
    result, solids = np.zeros(len(starts), np.bool_), np.empty(len(screws.old), np.int64)
    stages = [screws.old] + [poses_at(screws, (stage + 1) / STAGES) for stage in range(STAGES)]
    for row in range(len(starts)):
        start = starts[row, 0], starts[row, 1], starts[row, 2]
        motion, count = (motions[row, 0], motions[row, 1], motions[row, 2]), 0
        for solid in range(len(solids)):
            if box_in_path(screws.swept[solid], start, (GRAZE, GRAZE, GRAZE), motion):
                solids[count] = solid
                count += 1
        for x, y, z in _ASIDE:
            origin, result[row] = _moved(start, (x, y, z), GRAZE), False
            for stage in range(int(shares[row] * STAGES)):
                here, there = _moved(origin, motion, stage / STAGES), _moved(origin, motion, (stage + 1) / STAGES)
                result[row] |= _crosses(index, shapes, solids[:count], stages[stage], stages[stage + 1], here, there)
            if not result[row]:
                break
    return result


@compiled
def is_crushed(index, shapes, screws, time, feet, width, height):
    """Whether solids have only just come into a body at `time`, and no place close by is clear.

    Close by is too near to lie beyond a surface. A place must stay clear for a moment, while the fastest solid moves
    by LASTING, because the library's solids keep not quite an even pace along their screws.
    """
    side, center = min(width, height), (feet[0], feet[1] + height / 2, feet[2])
    half, solids = (width / 2 - 1e-8, height / 2 - 1e-8, width / 2 - 1e-8), np.arange(len(screws.old))
    fastest = 1e-9
    for solid in solids:
        if box_in_path(screws.swept[solid], center, _moved(half, (1.0, 1.0, 1.0), side * CLOSE_BY), STILL):
            fastest = max(fastest, screws.speeds[solid])
    now, soon = poses_at(screws, time), poses_at(screws, min(time + side * LASTING / fastest, 1.0))
    if not _is_clear(index, shapes, now, solids, center, _moved(half, (1.0, 1.0, 1.0), -side * ONLY_JUST)):
        return False
    for x, y, z in _NUDGES:
        place = _moved(center, (x, y, z), side * CLOSE_BY)
        if _is_clear(index, shapes, now, solids, place, half) and _is_clear(index, shapes, soon, solids, place, half):
            return False
    return True
