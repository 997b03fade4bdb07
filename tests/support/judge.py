"""A compiled referee for moves. It clips triangles and searches a lattice, and shares no code with the library."""

import heapq

import numba
import numpy as np

CELL = 2.0
OVERLAP = 2.5e-7  # the library promises no more than 2e-7; the rest allows for rounding at 3e7
FROZEN = 1e-6
FINE, OVERLAPPED, TUNNELLED, STALLED = range(4)


def index_world(world, center):
    """The world's boxes and triangles relative to `center`, filed in a grid."""
    boxes = [
        np.ravel([solid.bounds.min - center, solid.bounds.max - center])[None] for solid in world.solids if solid.box
    ]
    triangles = [solid.mesh.triangles + np.array(solid.position - center) for solid in world.solids if solid.mesh]
    for chunk in world.chunks():
        corner = np.multiply(chunk, 16)
        ids, palette = world.get_blocks(corner, corner + 15)
        for number, block in enumerate(map(world.block_type, palette)):
            cells = np.argwhere(ids == number) + corner - center
            if block.one_way:
                continue
            boxes += [np.tile(cells, 2) + box for box in block.boxes]
            triangles += [cells[:, None] + np.array(triangle) for triangle in block.triangles]
    boxes, triangles = np.concatenate([np.zeros((0, 6)), *boxes]), np.concatenate([np.zeros((0, 3, 3)), *triangles])
    bounds = np.concatenate([boxes, np.hstack([triangles.min(axis=1), triangles.max(axis=1)])])
    origin = bounds[:, :3].min(axis=0)
    first, last = ((bounds[:, :3] - origin) // CELL).astype(int), ((bounds[:, 3:] - origin) // CELL).astype(int)
    shape = last.max(axis=0) + 1
    return bounds, triangles, origin, shape, *_file(first, last, shape)


@numba.njit
def _file(first, last, shape):
    starts = np.zeros(shape.prod() + 1, np.int64)
    members = np.zeros(0, np.int64)
    for filling in (False, True):
        for item in range(len(first)):
            for x in range(first[item, 0], last[item, 0] + 1):
                for y in range(first[item, 1], last[item, 1] + 1):
                    for z in range(first[item, 2], last[item, 2] + 1):
                        cell = (x * shape[1] + y) * shape[2] + z
                        starts[cell] += -1 if filling else 1
                        if filling:
                            members[starts[cell]] = item
        if not filling:
            starts = np.cumsum(starts)
            members = np.zeros(starts[-1], np.int64)
    return starts, members


@numba.njit
def _triangle_in_path(triangle, center, half, motion):
    """Clip the triangle by the twelve planes around a moving box, and see whether anything is left."""
    polygon, spare, count = np.empty((20, 3)), np.empty((20, 3)), 3
    for corner in range(3):
        for axis in range(3):
            polygon[corner, axis] = triangle[corner, axis] - center[axis]
    x, y, z = motion
    for normal in ((0.0, 1.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, z, -y), (-z, 0.0, x), (y, -x, 0.0)):
        for side in (1.0, -1.0):
            nx, ny, nz = normal[0] * side, normal[1] * side, normal[2] * side
            limit = abs(nx) * half[0] + abs(ny) * half[1] + abs(nz) * half[2] + max(nx * x + ny * y + nz * z, 0.0)
            kept = 0
            for a in range(count):
                b = (a + 1) % count
                over_a = nx * polygon[a, 0] + ny * polygon[a, 1] + nz * polygon[a, 2] - limit
                over_b = nx * polygon[b, 0] + ny * polygon[b, 1] + nz * polygon[b, 2] - limit
                for share in (
                    0.0 if over_a <= 0 else -1.0,
                    over_a / (over_a - over_b) if over_a * over_b < 0 else -1.0,
                ):
                    if share >= 0:
                        for axis in range(3):
                            spare[kept, axis] = polygon[a, axis] + (polygon[b, axis] - polygon[a, axis]) * share
                        kept += 1
            polygon, spare, count = spare, polygon, kept
    return count > 0


@numba.njit
def _box_in_path(box, center, half, motion):
    enter, leave = 0.0, 1.0
    for axis in range(3):
        low, high = box[axis] - half[axis] - center[axis], box[axis + 3] + half[axis] - center[axis]
        if motion[axis] != 0:
            enter = max(enter, min(low / motion[axis], high / motion[axis]))
            leave = min(leave, max(low / motion[axis], high / motion[axis]))
        elif not low <= 0 <= high:
            return False
    return enter <= leave


@numba.njit
def _is_ramp(triangle, center, half, motion):
    """Under 45 degrees, with the moved box clear of its plane. On its free edge a box may slide, however flat it is."""
    normal = np.cross(triangle[1] - triangle[0], triangle[2] - triangle[0])
    height = (normal * (np.array(center) + np.array(motion) - triangle[0])).sum() * np.sign(normal[1])
    return np.hypot(normal[0], normal[2]) < abs(normal[1]) and height > (np.abs(normal) * np.array(half)).sum()


@numba.njit
def meets(index, center, half, motion, past_ramps=False):
    """Whether a moving box meets anything; with `past_ramps`, any triangle that is no ramp under it."""
    bounds, triangles, origin, shape, starts, members = index
    box_count = len(bounds) - len(triangles)

    def span(axis):
        low, high = center[axis] - half[axis] + min(motion[axis], 0), center[axis] + half[axis] + max(motion[axis], 0)
        return range(
            max(int((low - origin[axis]) // CELL), 0), min(int((high - origin[axis]) // CELL) + 1, shape[axis])
        )

    for x in span(0):
        for y in span(1):
            for z in span(2):
                cell = (x * shape[1] + y) * shape[2] + z
                for item in members[starts[cell] : starts[cell + 1]]:
                    if not _box_in_path(bounds[item], center, half, motion):
                        continue
                    if item < box_count:
                        if not past_ramps:
                            return True
                        continue
                    triangle = triangles[item - box_count]
                    is_passed = past_ramps and _is_ramp(triangle, center, half, motion)
                    if not is_passed and _triangle_in_path(triangle, center, half, motion):
                        return True
    return False


@numba.njit
def _is_reachable(index, start, end, spacing, reach):
    """Whether a point can get from start to end on a lattice, without straying farther than `reach`."""
    speck = (1e-9, 1e-9, 1e-9)
    frontier, seen = [(0.0, 0, 0, 0)], {(0, 0, 0)}
    while frontier:
        _, i, j, k = heapq.heappop(frontier)
        here = start[0] + i * spacing, start[1] + j * spacing, start[2] + k * spacing
        rest = end[0] - here[0], end[1] - here[1], end[2] - here[2]
        distance = abs(rest[0]) + abs(rest[1]) + abs(rest[2])
        if distance <= 3 * spacing and not meets(index, here, speck, rest):
            return True
        for di, dj, dk in ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)):
            node, step = (i + di, j + dj, k + dk), (di * spacing, dj * spacing, dk * spacing)
            within = max(abs(node[0]), abs(node[2])) * spacing <= reach[0] and abs(node[1]) * spacing <= reach[1]
            if within and node not in seen and not meets(index, here, speck, step):
                seen.add(node)
                left = (rest[0] - step[0]) ** 2 + (rest[1] - step[1]) ** 2 + (rest[2] - step[2]) ** 2
                heapq.heappush(frontier, (left, *node))
    return False


@numba.njit
def _has_room(index, center, half, wish, can_step):
    """Whether a body that did not move had room: to fall, to go on level, or to go up gentle ground."""
    across, slim = np.hypot(wish[0], wish[2]), (half[0] - 5e-8, half[1] - 5e-8, half[2] - 5e-8)
    if wish[1] != 0 and not meets(index, center, slim, (0.0, np.sign(wish[1]) * 0.02, 0.0)):
        return True
    if across < 10 * FROZEN:
        return False
    ahead = wish[0] / across * min(across, 0.02), 0.0, wish[2] / across * min(across, 0.02)
    if not meets(index, center, slim, ahead):
        return True
    lifted, beyond = (center[0], center[1] + 0.03, center[2]), (center[0] + ahead[0], center[1], center[2] + ahead[2])
    is_open = not (meets(index, center, slim, (0.0, 0.03, 0.0)) or meets(index, lifted, slim, ahead))
    return (
        can_step
        and is_open
        and not meets(index, beyond, (half[0] + 1e-5, half[1], half[2] + 1e-5), (0.0, 0.03, 0.0), True)
    )


@numba.njit
def verdicts(index, width, height, step_height, starts, wishes, ends, grounded):
    """For each move of feet from a clear start: FINE, OVERLAPPED, TUNNELLED or STALLED."""
    half, result = (width / 2, height / 2, width / 2), np.zeros(len(starts), np.int64)
    core = (half[0] - OVERLAP, half[1] - OVERLAP, half[2] - OVERLAP)
    for row in range(len(starts)):
        start = starts[row, 0], starts[row, 1] + half[1], starts[row, 2]
        end, wish = (
            (ends[row, 0], ends[row, 1] + half[1], ends[row, 2]),
            (wishes[row, 0], wishes[row, 1], wishes[row, 2]),
        )
        moved = end[0] - start[0], end[1] - start[1], end[2] - start[2]
        travel = np.hypot(wish[0], wish[2]) + abs(wish[1]) + width
        if meets(index, end, core, (0.0, 0.0, 0.0)):
            result[row] = OVERLAPPED
        elif max(abs(moved[0]), abs(moved[1]), abs(moved[2])) < FROZEN:
            if _has_room(index, end, half, wish, grounded[row] and step_height > 0.05):
                result[row] = STALLED
        elif meets(index, start, (1e-9, 1e-9, 1e-9), moved):
            # The straight line crosses a surface, so the body must have gone around.
            reach = travel, max(travel, abs(moved[1])) + step_height + height
            if not _is_reachable(index, start, end, min(width, height) / 2.5, reach):
                result[row] = TUNNELLED
    return result


@numba.njit
def are_clear(index, width, height, feet):
    half = (width / 2, height / 2, width / 2)
    return np.array([not meets(index, (x, y + half[1], z), half, (0.0, 0.0, 0.0)) for x, y, z in feet])
