"""The first triangle of a mesh on a ray, or on each ray of a packet.

A search of the wide tree finds it. Where the order or the reach of that search could matter, the binary tree decides.

One search spends most of its time waiting: for memory, and for the result that says where to go next. So it is cut into
steps, and a packet takes each step for all its rays in turn, which lets the processor overlap them.
"""

from __future__ import annotations

import math
from typing import Annotated

from voxelcollide.kernels.core.tolerances import SKIN, TOUCH
from voxelcollide.kernels.core.vector import Triangle3, Vec3, face_normal, is_zero, normalized, triangle_shifted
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
    WideNode,
    prefetch_leaf,
    unpacked,
)
from voxelcollide.kernels.geometry.rays import (
    MISS,
    Ray,
    TriangleHit,
    hit_in_line,
    hit_triangle,
    normalize_all,
    those_in_line,
)
from voxelcollide.kernels.runtime import Float32, Record, Table, helper, inline, local
from voxelcollide.kernels.runtime.lanes import (
    LANES,
    lane_max,
    lane_min,
    lanes_at,
    lanes_not_above,
    least_in_all,
    lowest_bit,
    number_of_first,
    numbered,
    only_above,
    only_up_to,
    store_lanes,
)

PACKET_SIZE = 32
MAX_FORKS = 15
FINISHED = -1  # in place of a child. Its size is not 0
# Sixteen times the relative error of one float32 operation. A slab test makes seven, and `numbered` counts as fourteen.
ROUNDING = 2.0**-20
# The distances of a search are float32 values in this range: finite, and not so small that their last bits are lost.
NEAREST, FARTHEST = 1e-30, 1e38

# The `numbers` of a search: three for each axis, and then its reach. To allow for rounding, the ray starts a little
# higher against low planes, and a little lower against high ones. The rate is -1 / speed, so that the planes can be the
# second operand of a subtraction, which may come straight from memory.
FOR_LOWS, FOR_HIGHS, RATE = range(3)
X, Y, Z, REACH = range(0, 12, 3)


class _Fork(Record):
    """A node with children that the ray touches and has yet to visit."""

    entries: Annotated[Table[Float32], LANES]  # the `numbered` distance at which it enters each; else infinity
    node: int


class TriangleSearch(Record):
    ray: Ray
    max_distance: float
    best: TriangleHit
    is_in_doubt: bool  # the best hit is tied, or there were too many forks
    numbers: Annotated[Table[Float32], REACH + 1]
    child: int  # the one being visited, or FINISHED
    in_line: int  # the set of that leaf's triangles that the ray's line passes through
    depth: int
    forks: Annotated[Table[_Fork], MAX_FORKS + 1]  # the first is always empty; the rest up to `depth` are not


class _WorkLists(Record):
    """The numbers of the searches of a packet, by the step that each takes next."""

    at_node: Annotated[Table[int], PACKET_SIZE]
    at_leaf: Annotated[Table[int], PACKET_SIZE]
    aside: Annotated[Table[int], PACKET_SIZE]  # those that a step has set apart
    normals: Annotated[Table[Vec3], PACKET_SIZE]  # of the first triangle that each of those is in line with


@helper
def nearest_triangle(ray: Ray, tree: MeshTree, max_distance: float) -> TriangleHit:
    """The first hit on a mesh, or MISS. If the ray ends touching, the hit is a little beyond `max_distance`."""
    search = local(TriangleSearch)
    nodes, triangles = tree.wide_nodes, tree.triangles
    begin(search, ray, tree, max_distance)
    while search.child != FINISHED:
        child = unpacked(search.child)
        if child.size == 0:
            children = nodes[child.first].children
            children.prefetch(0)
            touched = _test_children(search, nodes)
            if touched != 0 and touched & touched - 1 == 0:  # a lone ray would only wait while one is sorted
                search.child = children[lowest_bit(touched)]
                search.depth -= 1
                continue
        elif _test_triangles(search, triangles):
            _take_hits(search, triangles, normalized(face_normal(_next_in_line(search, triangles))))
        _go_to_nearest(search, nodes)
    return result_of(search, tree)


@helper
def finish_all(searches: Table[TriangleSearch], tree: MeshTree) -> None:
    """Run up to PACKET_SIZE searches that have begun, in a tree that is not empty."""
    lists = local(_WorkLists)
    for number in range(len(searches)):
        lists.at_node[number] = number
    nodes, leaves = len(searches), 0
    while nodes + leaves > 0:
        if nodes > 0:
            _test_all_children(searches, lists.at_node.part(0, nodes), tree.wide_nodes)
            going_on = nodes
        else:
            going_on, leaves = _test_all_leaves(searches, lists, leaves, tree.triangles), 0
        nodes = _advance_all(searches, lists, going_on, tree.wide_nodes)
        for number in lists.aside.part(0, going_on - nodes):
            child = searches[number].child
            prefetch_leaf(tree, unpacked(child).first)
            lists.at_leaf[leaves] = number
            leaves += child != FINISHED


@helper
def _test_all_children(searches: Table[TriangleSearch], numbers: Table[int], nodes: Table[WideNode]) -> None:
    for number in numbers:
        _test_children(searches[number], nodes)


@helper
def _advance_all(searches: Table[TriangleSearch], lists: _WorkLists, count: int, nodes: Table[WideNode]) -> int:
    """Move on the first searches of `at_node`. Those that come to a node stay, and are counted; the rest go `aside`."""
    kept = 0
    for place in range(count):
        number = lists.at_node[place]
        child = unpacked(_go_to_nearest(searches[number], nodes))
        lists.at_node[kept] = lists.aside[place - kept] = number
        kept += child.size == 0
        _prefetch_node(nodes[child.first if child.size == 0 else 0])
    return kept


@helper
def _test_all_leaves(
    searches: Table[TriangleSearch], lists: _WorkLists, count: int, triangles: Table[Triangle3]
) -> int:
    """Those that have more to visit are put in `at_node`, and counted."""
    hits = going_on = 0
    for number in lists.at_leaf.part(0, count):
        lists.aside[hits] = number
        hits += _test_triangles(searches[number], triangles)
    for place in range(hits):
        lists.normals[place] = face_normal(_next_in_line(searches[lists.aside[place]], triangles))
    normalize_all(lists.normals.part(0, hits))
    for place in range(hits):
        _take_hits(searches[lists.aside[place]], triangles, lists.normals[place])
    for number in lists.at_leaf.part(0, count):
        lists.at_node[going_on] = number
        going_on += searches[number].depth > 0
    return going_on


@inline
def begin(search: TriangleSearch, ray: Ray, tree: MeshTree, max_distance: float) -> None:
    start = ray.origin - tree.anchor
    search.ray, search.max_distance = ray, max_distance
    search.best, search.is_in_doubt = MISS, False
    _set_axis(search.numbers.part(X, 3), start.x, ray.direction.x)
    _set_axis(search.numbers.part(Y, 3), start.y, ray.direction.y)
    _set_axis(search.numbers.part(Z, 3), start.z, ray.direction.z)
    search.numbers[REACH] = min(max_distance + 2 * NEAREST, FARTHEST)
    search.child = ROOT if len(tree.wide_nodes) > 0 else FINISHED
    search.depth = search.forks[0].node = 0
    for lane in range(LANES):
        search.forks[0].entries[lane] = math.inf


@inline
def result_of(search: TriangleSearch, tree: MeshTree) -> TriangleHit:
    """A hit at either end of the ray may lie off its triangle, in a box that the binary tree would not enter."""
    distance = search.best.distance
    is_plain = (distance == math.inf) | ((distance > 0.0) & (distance <= search.max_distance))
    if is_plain and not search.is_in_doubt:
        return search.best
    return nearest_in_binary_tree(search.ray, tree, search.max_distance)


@inline
def _set_axis(numbers: Table[Float32], start: float, speed: float) -> None:
    margin = abs(start) * ROUNDING + (SKIN + TOUCH)
    numbers[FOR_LOWS], numbers[FOR_HIGHS] = start + margin, start - margin
    # The rate stays finite, because 0 x infinity would be NaN on a face.
    numbers[RATE] = -1.0 / (speed if abs(speed) > 1e-20 else 1e-20)


@inline
def _prefetch_node(node: WideNode) -> None:
    for plane in (LOW_X, LOW_Z, HIGH_Y):
        node.planes.prefetch(plane)
    node.children.prefetch(0)


@inline
def _test_children(search: TriangleSearch, nodes: Table[WideNode]) -> int:
    """The slab test. Returns the set of children that the ray touches. If it has any, the node becomes a fork."""
    node, ray, depth = unpacked(search.child).first, search.numbers, search.depth
    planes = nodes[node].planes
    low_x = (ray[X + FOR_LOWS] - lanes_at(planes, LOW_X)) * ray[X + RATE]
    low_y = (ray[Y + FOR_LOWS] - lanes_at(planes, LOW_Y)) * ray[Y + RATE]
    low_z = (ray[Z + FOR_LOWS] - lanes_at(planes, LOW_Z)) * ray[Z + RATE]
    high_x = (ray[X + FOR_HIGHS] - lanes_at(planes, HIGH_X)) * ray[X + RATE]
    high_y = (ray[Y + FOR_HIGHS] - lanes_at(planes, HIGH_Y)) * ray[Y + RATE]
    high_z = (ray[Z + FOR_HIGHS] - lanes_at(planes, HIGH_Z)) * ray[Z + RATE]
    enter = lane_max(
        lane_max(lane_min(low_x, high_x), lane_min(low_y, high_y)), lane_max(lane_min(low_z, high_z), NEAREST)
    )
    leave = lane_min(lane_max(low_x, high_x), lane_max(low_y, high_y))
    leave = lane_min(leave, lane_min(lane_max(low_z, high_z), ray[REACH]))
    enter = numbered(enter * (1.0 - 2 * ROUNDING))
    if depth == MAX_FORKS:
        search.depth, search.is_in_doubt = 0, True
        return 0
    fork, touched = search.forks[depth + 1], lanes_not_above(enter, leave)
    store_lanes(fork.entries, only_up_to(enter, leave))
    fork.node = node
    search.depth = depth + (touched != 0)
    return touched


@inline
def _go_to_nearest(search: TriangleSearch, nodes: Table[WideNode]) -> int:
    """Take the nearest child out of the last fork. No branch depends on the ray, so none is mispredicted.

    In the empty first fork, that child's bits are all set, which makes it FINISHED.
    """
    depth = search.depth
    fork = search.forks[depth]
    nearest = least_in_all(lanes_at(fork.entries, 0))
    others = only_above(lanes_at(fork.entries, 0), nearest)
    search.child = child = nodes[fork.node].children[number_of_first(nearest)] | -(depth == 0)
    store_lanes(fork.entries, others)
    search.depth = depth - (lanes_not_above(others, FARTHEST) == 0)
    return child


@inline
def _test_triangles(search: TriangleSearch, triangles: Table[Triangle3]) -> bool:
    leaf = unpacked(search.child)
    search.in_line = in_line = those_in_line(search.ray, triangles.part(leaf.first, leaf.size))
    return in_line != 0


@inline
def _next_in_line(search: TriangleSearch, triangles: Table[Triangle3]) -> Triangle3:
    return triangle_shifted(triangles[unpacked(search.child).first + lowest_bit(search.in_line)], -search.ray.origin)


@inline
def _take_hit(search: TriangleSearch, triangle: Triangle3, unit_normal: Vec3) -> None:
    hit = hit_in_line(search.ray, triangle, unit_normal, search.max_distance)
    search.in_line &= search.in_line - 1
    if hit.distance < search.best.distance:
        search.best, search.is_in_doubt = hit, False
    elif hit.distance < math.inf and hit.distance == search.best.distance:
        search.is_in_doubt |= not is_zero(hit.normal - search.best.normal)


@inline
def _take_hits(search: TriangleSearch, triangles: Table[Triangle3], first_normal: Vec3) -> None:
    """There is seldom more than one."""
    _take_hit(search, _next_in_line(search, triangles), first_normal)
    while search.in_line != 0:
        triangle = _next_in_line(search, triangles)
        _take_hit(search, triangle, normalized(face_normal(triangle)))
    _shorten(search, min(search.best.distance + 2 * NEAREST, search.numbers[REACH]))


@inline
def _shorten(search: TriangleSearch, reach: float) -> None:
    """Forget the children that the ray enters beyond `reach`, and the forks that this leaves empty."""
    search.numbers[REACH] = reach
    kept = 0
    for fork in search.forks.part(1, search.depth):
        entries, place = lanes_at(fork.entries, 0), search.forks[kept + 1]
        store_lanes(place.entries, only_up_to(entries, reach))
        place.node = fork.node
        kept += lanes_not_above(entries, reach) != 0
    search.depth = kept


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
