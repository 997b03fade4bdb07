"""The first triangle of a mesh on a ray, or on each ray of a packet.

A search of the wide tree finds it. Where the order or the reach of that search could matter, the binary tree decides.

One search spends most of its time waiting: for memory, and for the result that says where to go next. So it is cut into
steps, and a packet takes each step for all its rays in turn, which lets the processor overlap them.
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.tolerances import SKIN, TOUCH
from voxelcollide.kernels.core.vector import Vec3, is_zero, triangle_shifted
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.geometry.mesh_tree import (
    HIGH_X,
    HIGH_Y,
    HIGH_Z,
    LOW_X,
    LOW_Y,
    LOW_Z,
    ROOT,
    MeshTree,
    prefetch_leaf,
    unpacked,
)
from voxelcollide.kernels.geometry.rays import MISS, Ray, TriangleHit, hit_in_line, hit_triangle, is_in_line
from voxelcollide.kernels.runtime import Float32, Record, Table, helper, inline, local
from voxelcollide.kernels.runtime.lanes import (
    LANES,
    lane_max,
    lane_min,
    lanes_at,
    lanes_not_above,
    least_lane,
    lowest_bit,
    store_lanes,
)

PACKET_SIZE = 32
MAX_PENDING = 48
FINISHED = -1  # in place of a child. Its size is not 0
# Sixteen times the relative error of one float32 operation. A slab test makes six.
ROUNDING = 2.0**-20


class _RayAxis(Record):
    """What the slab test needs of a ray on one axis."""

    near_planes: int
    far_planes: int
    numbers: Annotated[Table[Float32], 4]


# The `numbers` of an axis. To allow for rounding, a ray starts anywhere from BACK to FRONT, and enters a box early.
FRONT, BACK, ENTRY_RATE, EXIT_RATE = range(4)


class _Pending(NamedTuple):
    child: int
    entry: float  # the distance at which the ray enters it


class TriangleSearch(Record):
    ray: Ray
    max_distance: float
    best: TriangleHit
    is_in_doubt: bool  # the best hit is tied, or too many children were pending
    axes: Annotated[Table[_RayAxis], 3]
    child: int  # the one being visited, or FINISHED
    touched: int  # the set of its own children, or triangles, that the ray touches
    nearest: int  # the lane of the first of those
    entries: Annotated[Table[Float32], LANES]
    waiting: int
    pending: Annotated[Table[_Pending], MAX_PENDING]


class _WorkLists(Record):
    """The numbers of the searches of a packet, by the step that each takes next."""

    at_node: Annotated[Table[int], PACKET_SIZE]
    at_leaf: Annotated[Table[int], PACKET_SIZE]


@helper
def nearest_triangle(ray: Ray, tree: MeshTree, max_distance: float) -> TriangleHit:
    """The first hit on a mesh, or MISS. If the ray ends touching, the hit is a little beyond `max_distance`."""
    search = local(TriangleSearch)
    begin(search, ray, tree, max_distance)
    while search.child != FINISHED:
        if unpacked(search.child).size > 0:
            _test_triangles(search, tree)
            _take_hits(search, tree)
        else:
            _test_children(search, tree)
            _descend(search, tree)
    return result_of(search, tree)


@helper
def finish_all(searches: Table[TriangleSearch], tree: MeshTree) -> None:
    """Run up to PACKET_SIZE searches that have begun, in a tree that is not empty."""
    lists = local(_WorkLists)
    nodes, leaves = len(searches), 0
    for number in range(nodes):
        lists.at_node[number] = number
    while nodes + leaves > 0:
        while nodes > 0:
            going_on, nodes = lists.at_node.part(0, nodes), 0
            for number in going_on:
                _test_children(searches[number], tree)
            for number in going_on:
                _descend(searches[number], tree)
                nodes, leaves = _enqueue(lists, nodes, leaves, number, searches[number].child)
            for number in lists.at_node.part(0, nodes):
                _prefetch_node(searches[number], tree)
        going_on, leaves = lists.at_leaf.part(0, leaves), 0
        for number in going_on:
            prefetch_leaf(tree, unpacked(searches[number].child).first)
        for number in going_on:
            _test_triangles(searches[number], tree)
        for number in going_on:
            _take_hits(searches[number], tree)
            nodes, leaves = _enqueue(lists, nodes, leaves, number, searches[number].child)


@inline
def _enqueue(lists: _WorkLists, nodes: int, leaves: int, number: int, child: int) -> tuple[int, int]:
    """Add a search to the list for its next step, without a branch. Returns the lengths of the lists."""
    lists.at_node[nodes] = lists.at_leaf[leaves] = number
    is_node = unpacked(child).size == 0
    return nodes + is_node, leaves + ((child != FINISHED) & (not is_node))


@inline
def begin(search: TriangleSearch, ray: Ray, tree: MeshTree, max_distance: float) -> None:
    start = ray.origin - tree.anchor
    search.ray, search.max_distance = ray, max_distance
    search.best, search.is_in_doubt = MISS, False
    _set_axis(search.axes[0], start.x, ray.direction.x, LOW_X, HIGH_X)
    _set_axis(search.axes[1], start.y, ray.direction.y, LOW_Y, HIGH_Y)
    _set_axis(search.axes[2], start.z, ray.direction.z, LOW_Z, HIGH_Z)
    search.child = ROOT if len(tree.wide_nodes) > 0 else FINISHED
    search.waiting = 0


@inline
def result_of(search: TriangleSearch, tree: MeshTree) -> TriangleHit:
    """A hit at either end of the ray may lie off its triangle, in a box that the binary tree would not enter."""
    distance = search.best.distance
    is_plain = (distance == math.inf) | ((distance > 0.0) & (distance <= search.max_distance))
    if is_plain and not search.is_in_doubt:
        return search.best
    return nearest_in_binary_tree(search.ray, tree, search.max_distance)


@inline
def _set_axis(axis: _RayAxis, start: float, speed: float, lows: int, highs: int) -> None:
    inverse = 1.0 / speed if abs(speed) > 1e-20 else 1e20  # finite, because 0 x infinity would be NaN on a face
    backward = int(inverse < 0.0)  # in arithmetic, since a branch on it would be mispredicted half the time
    margin = (abs(start) * ROUNDING + (SKIN + TOUCH)) * (1 - 2 * backward)
    axis.near_planes, axis.far_planes = lows + (highs - lows) * backward, highs - (highs - lows) * backward
    axis.numbers[FRONT], axis.numbers[BACK] = start + margin, start - margin
    axis.numbers[ENTRY_RATE], axis.numbers[EXIT_RATE] = inverse * (1.0 - ROUNDING), inverse


@inline
def _pop(search: TriangleSearch) -> int:
    """The next child that could hold a nearer hit, or FINISHED."""
    for place in range(search.waiting - 1, -1, -1):
        if search.pending[place].entry <= search.best.distance:
            search.waiting = place
            return search.pending[place].child
    return FINISHED


@inline
def _prefetch_node(search: TriangleSearch, tree: MeshTree) -> None:
    node = tree.wide_nodes[unpacked(search.child).first]
    for plane in (LOW_X, LOW_Z, HIGH_Y):
        node.planes.prefetch(plane)
    node.children.prefetch(0)


@inline
def _test_children(search: TriangleSearch, tree: MeshTree) -> None:
    planes = tree.wide_nodes[unpacked(search.child).first].planes
    x, y, z = search.axes[0], search.axes[1], search.axes[2]
    enter_x = (lanes_at(planes, x.near_planes) - x.numbers[FRONT]) * x.numbers[ENTRY_RATE]
    enter_y = (lanes_at(planes, y.near_planes) - y.numbers[FRONT]) * y.numbers[ENTRY_RATE]
    enter_z = (lanes_at(planes, z.near_planes) - z.numbers[FRONT]) * z.numbers[ENTRY_RATE]
    leave_x = (lanes_at(planes, x.far_planes) - x.numbers[BACK]) * x.numbers[EXIT_RATE]
    leave_y = (lanes_at(planes, y.far_planes) - y.numbers[BACK]) * y.numbers[EXIT_RATE]
    leave_z = (lanes_at(planes, z.far_planes) - z.numbers[BACK]) * z.numbers[EXIT_RATE]
    enter = lane_max(lane_max(enter_x, enter_y), lane_max(enter_z, 0.0))
    leave = lane_min(lane_min(leave_x, leave_y), lane_min(leave_z, min(search.best.distance, search.max_distance)))
    search.touched = touched = lanes_not_above(enter, leave)
    search.nearest = least_lane(enter, touched)
    store_lanes(search.entries, enter)


@inline
def _descend(search: TriangleSearch, tree: MeshTree) -> None:
    """Go to the nearest child that was touched, and leave the others pending."""
    if search.touched == 0:
        search.child = _pop(search)
        return
    children = tree.wide_nodes[unpacked(search.child).first].children
    search.child = children[search.nearest]
    others = search.touched ^ 1 << search.nearest
    while others != 0:
        if search.waiting == MAX_PENDING:
            search.child, search.is_in_doubt = FINISHED, True
            return
        search.pending[search.waiting] = _Pending(children[lowest_bit(others)], search.entries[lowest_bit(others)])
        search.waiting += 1
        others &= others - 1


@inline
def _test_triangles(search: TriangleSearch, tree: MeshTree) -> None:
    ray = search.ray
    first, size = unpacked(search.child)
    touched = 0
    for index in range(size):
        touched |= is_in_line(ray, triangle_shifted(tree.triangles[first + index], -ray.origin)) << index
    search.touched = touched


@inline
def _take_hits(search: TriangleSearch, tree: MeshTree) -> None:
    ray, touched = search.ray, search.touched
    while touched != 0:
        triangle = tree.triangles[unpacked(search.child).first + lowest_bit(touched)]
        hit = hit_in_line(ray, triangle_shifted(triangle, -ray.origin), search.max_distance)
        touched &= touched - 1
        if hit.distance < search.best.distance:
            search.best, search.is_in_doubt = hit, False
        elif hit.distance < math.inf and hit.distance == search.best.distance:
            search.is_in_doubt |= not is_zero(hit.normal - search.best.normal)
    search.child = _pop(search)


@helper
def nearest_in_binary_tree(ray: Ray, tree: MeshTree, max_distance: float) -> TriangleHit:
    """Of triangles that are equally near, the first that the search meets."""
    search = local(Search)
    best = MISS
    path = bvh.swept_box(ray.origin, ray.direction, Vec3(SKIN, SKIN, SKIN))
    bvh.begin(search, tree.nodes)
    while search.waiting > 0:
        leaf = bvh.next_on_path(search, tree.nodes, path, min(best.distance, max_distance))
        for triangle in tree.triangles.part(leaf.first, leaf.size):
            hit = hit_triangle(ray, triangle_shifted(triangle, -ray.origin), max_distance)
            if hit.distance < best.distance:
                best = hit
    return best
