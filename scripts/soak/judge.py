"""A compiled referee for moves. It clips triangles and searches a lattice, and shares no code with the library."""

import heapq
import itertools

import numba
import numpy as np

CELL = 2.0
OVERLAP = 2.5e-7  # the library promises no more than 2e-7; the rest allows for rounding at 3e7
FROZEN = 1e-6
TOUCHING = 1e-5  # the library keeps 1e-6 from oblique surfaces
FINE, OVERLAPPED, TUNNELLED, STALLED, FELL, PASSED_THROUGH, FALSELY_CRUSHED = range(7)
FAULTS = "overlaps", "tunnellings", "stalls", "falls off a guarded edge", "passes of a moving surface", "false crushes"
STILL = (0.0, 0.0, 0.0)
SPECK = (1e-9, 1e-9, 1e-9)
# Corner 4x + 2y + z of a box is high on the axes whose digit is 1.
_BOX_FACES = (0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)

compiled = numba.njit(cache=True)


def box_triangles(low, high):
    corners = np.array(list(itertools.product(*zip(low, high, strict=True))), float)
    return corners[[half for a, b, c, d in _BOX_FACES for half in ((a, b, c), (a, c, d))]]


def own_triangles(solid):
    """The surface of a solid, in its own coordinates."""
    return box_triangles(solid.box.min, solid.box.max) if solid.mesh is None else np.array(solid.mesh.triangles)


def _is_plain_box(solid):
    return solid.box is not None and np.array_equal(solid.rotation, np.eye(3))


def are_in_boxes(world, center, points):
    """Which points lie in a box solid. The index holds only the surface of a turned one."""
    inside = np.zeros(len(points), bool)
    for solid in world.solids:
        if solid.box is not None:
            own = (points - np.array(solid.position - center)) @ solid.rotation
            inside |= ((own > np.array(solid.box.min)) & (own < np.array(solid.box.max))).all(axis=1)
    return inside


def block_shapes(world, center):
    """The boxes and the triangles of the world's blocks, relative to `center`. One-way blocks are left out."""
    boxes, triangles = [np.zeros((0, 6))], [np.zeros((0, 3, 3))]
    for chunk in world.chunks():
        corner = np.multiply(chunk, 16)
        ids, palette = world.get_blocks(corner, corner + 15)
        for number, block in enumerate(map(world.block_type, palette)):
            cells = np.argwhere(ids == number) + corner - center
            if block.one_way:
                continue
            boxes += [np.tile(cells, 2) + box for box in block.boxes]
            triangles += [cells[:, None] + np.array(triangle) for triangle in block.triangles]
    return np.concatenate(boxes), np.concatenate(triangles)


def index_world(world, center):
    """The world's boxes and triangles relative to `center`, filed in a grid."""
    boxes, triangles = ([each] for each in block_shapes(world, center))
    for solid in world.solids:
        position = np.array(solid.position - center)
        if _is_plain_box(solid):
            boxes.append(np.ravel([position + solid.box.min, position + solid.box.max])[None])
        else:
            triangles.append(own_triangles(solid) @ solid.rotation.T + position)
    boxes, triangles = np.concatenate(boxes), np.concatenate(triangles)
    bounds = np.concatenate([boxes, np.hstack([triangles.min(axis=1), triangles.max(axis=1)])])
    origin = bounds[:, :3].min(axis=0)
    first, last = ((bounds[:, :3] - origin) // CELL).astype(int), ((bounds[:, 3:] - origin) // CELL).astype(int)
    shape = last.max(axis=0) + 1
    return bounds, triangles, origin, shape, *_file(first, last, shape)


@compiled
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


@compiled
def _plane_of(triangle, center):
    """The triangle's normal, of any length and not downward, and how far along it `center` lies from the triangle."""
    x, y, z = triangle[0, 0], triangle[0, 1], triangle[0, 2]
    ax, ay, az = triangle[1, 0] - x, triangle[1, 1] - y, triangle[1, 2] - z
    bx, by, bz = triangle[2, 0] - x, triangle[2, 1] - y, triangle[2, 2] - z
    side = 1.0 if az * bx >= ax * bz else -1.0
    nx, ny, nz = (ay * bz - az * by) * side, (az * bx - ax * bz) * side, (ax * by - ay * bx) * side
    return nx, ny, nz, nx * (center[0] - x) + ny * (center[1] - y) + nz * (center[2] - z)


@compiled
def triangle_in_path(triangle, center, half, motion):
    """Clip the triangle by the twelve planes around a moving box, and see whether anything is left."""
    nx, ny, nz, before = _plane_of(triangle, center)
    after = before + nx * motion[0] + ny * motion[1] + nz * motion[2]
    radius = abs(nx) * half[0] + abs(ny) * half[1] + abs(nz) * half[2] + 1e-12
    if min(before, after) > radius or max(before, after) < -radius:  # only to save time
        return False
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
            if kept == 0:
                return False
            polygon, spare, count = spare, polygon, kept
    return True


@compiled
def box_in_path(box, center, half, motion):
    enter, leave = 0.0, 1.0
    for axis in range(3):
        low, high = box[axis] - half[axis] - center[axis], box[axis + 3] + half[axis] - center[axis]
        if motion[axis] != 0:
            enter = max(enter, min(low / motion[axis], high / motion[axis]))
            leave = min(leave, max(low / motion[axis], high / motion[axis]))
        elif not low <= 0 <= high:
            return False
    return enter <= leave


@compiled
def _is_ramp(triangle, center, half, motion):
    """Under 45 degrees, with the moved box clear of its plane. On its free edge a box may slide, however flat it is."""
    nx, ny, nz, height = _plane_of(triangle, center)
    height += nx * motion[0] + ny * motion[1] + nz * motion[2]
    return np.hypot(nx, nz) < ny and height > abs(nx) * half[0] + ny * half[1] + abs(nz) * half[2]


@compiled
def meets(index, center, half, motion):
    """Whether a moving box meets anything."""
    return _meets(index, center, half, motion, np.bool_(False))


@compiled
def _meets(index, center, half, motion, past_ramps):
    """With `past_ramps`, only triangles count, and none that is a ramp under the box."""
    bounds, triangles, origin, shape, starts, members = index
    box_count = len(bounds) - len(triangles)

    def span(axis):
        low, high = center[axis] - half[axis] + min(motion[axis], 0), center[axis] + half[axis] + max(motion[axis], 0)
        return range(max(int((low - origin[axis]) / CELL), 0), min(int((high - origin[axis]) / CELL) + 1, shape[axis]))

    for x in span(0):
        for y in span(1):
            for z in span(2):
                cell = (x * shape[1] + y) * shape[2] + z
                for item in members[starts[cell] : starts[cell + 1]]:
                    if not box_in_path(bounds[item], center, half, motion):
                        continue
                    if item < box_count:
                        if not past_ramps:
                            return True
                        continue
                    triangle = triangles[item - box_count]
                    is_passed = past_ramps and _is_ramp(triangle, center, half, motion)
                    if not is_passed and triangle_in_path(triangle, center, half, motion):
                        return True
    return False


@compiled
def _is_reachable(index, start, end, spacing, reach):
    """Whether a point can get from start to end on a lattice, without straying farther than `reach`."""
    frontier, seen = [(0.0, 0, 0, 0)], {(0, 0, 0)}
    while frontier:
        _, i, j, k = heapq.heappop(frontier)
        here = start[0] + i * spacing, start[1] + j * spacing, start[2] + k * spacing
        rest = end[0] - here[0], end[1] - here[1], end[2] - here[2]
        distance = abs(rest[0]) + abs(rest[1]) + abs(rest[2])
        if distance <= 3 * spacing and not meets(index, here, SPECK, rest):
            return True
        for di, dj, dk in ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)):
            node, step = (i + di, j + dj, k + dk), (di * spacing, dj * spacing, dk * spacing)
            within = max(abs(node[0]), abs(node[2])) * spacing <= reach[0] and abs(node[1]) * spacing <= reach[1]
            if within and node not in seen and not meets(index, here, SPECK, step):
                seen.add(node)
                left = (rest[0] - step[0]) ** 2 + (rest[1] - step[1]) ** 2 + (rest[2] - step[2]) ** 2
                heapq.heappush(frontier, (left, *node))
    return False


@compiled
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
        and not _meets(index, beyond, (half[0] + 1e-5, half[1], half[2] + 1e-5), (0.0, 0.03, 0.0), np.bool_(True))
    )


@compiled
def verdicts(index, width, height, step_height, starts, wishes, ends, stood, grounded, guards):
    """For each move of feet from a clear start: FINE, OVERLAPPED, TUNNELLED, STALLED or FELL.

    `stood` and `grounded` say whether each began and ended on the ground, and `guards` whether the edge guard was on.
    """
    half, result = (width / 2, height / 2, width / 2), np.zeros(len(starts), np.int64)
    core = (half[0] - OVERLAP, half[1] - OVERLAP, half[2] - OVERLAP)
    wide = (half[0] + TOUCHING, half[1] + TOUCHING, half[2] + TOUCHING)
    for row in range(len(starts)):
        start = starts[row, 0], starts[row, 1] + half[1], starts[row, 2]
        end, wish = (
            (ends[row, 0], ends[row, 1] + half[1], ends[row, 2]),
            (wishes[row, 0], wishes[row, 1], wishes[row, 2]),
        )
        moved = end[0] - start[0], end[1] - start[1], end[2] - start[2]
        travel = np.hypot(wish[0], wish[2]) + abs(wish[1]) + width
        if meets(index, end, core, STILL):
            result[row] = OVERLAPPED
        elif guards and stood[row] and wish[1] <= 0 and not meets(index, end, wide, (0.0, -step_height, 0.0)):
            result[row] = FELL
        elif max(abs(moved[0]), abs(moved[1]), abs(moved[2])) < FROZEN:
            # The guard may hold a body at an edge, so then only room to fall counts.
            tried = (0.0, wish[1], 0.0) if guards and grounded[row] else wish
            if _has_room(index, end, half, tried, grounded[row] and step_height > 0.05):
                result[row] = STALLED
        elif meets(index, start, SPECK, moved):
            # The straight line crosses a surface, so the body must have gone around.
            reach = travel, max(travel, abs(moved[1])) + step_height + height
            if not _is_reachable(index, start, end, min(width, height) / 2.5, reach):
                result[row] = TUNNELLED
    return result


@compiled
def are_clear(index, width, height, feet):
    half = (width / 2, height / 2, width / 2)
    return np.array([not meets(index, (x, y + half[1], z), half, STILL) for x, y, z in feet])
