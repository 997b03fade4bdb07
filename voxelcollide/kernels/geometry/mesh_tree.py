"""A mesh as kernels see it, and its wide BVH: the binary one, collapsed so that a node has up to eight children.

One pass tests all children of a node, in float32 (Wald, Benthin and Boulos, 2008). The two trees share their leaves.
Rounding is allowed for, so a wide search returns every leaf that a binary search would, but in another order.
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.vector import ZERO, Box, Triangle3, Vec3, clamped, component, shifted, triangle_bounds
from voxelcollide.kernels.geometry.bvh import LEAF_SIZE, STACK_SIZE, Item, Node, half_area
from voxelcollide.kernels.runtime import Float32, Record, Table, helper, inline, kernel, local
from voxelcollide.kernels.runtime.lanes import LANES, lanes_at, lanes_not_above, lowest_bit

# Where the planes of each side start in a node.
LOW_X, LOW_Y, LOW_Z, HIGH_X, HIGH_Y, HIGH_Z = range(0, 6 * LANES, LANES)
SIZE_BITS = LEAF_SIZE.bit_length()


class WideNode(Record):
    planes: Annotated[Table[Float32], 6 * LANES]  # the children's bounds, relative to the tree's anchor
    children: Annotated[Table[int], LANES]  # each is a packed `Child`


class Child(NamedTuple):
    """A leaf holds `size` triangles from `first` on. With size 0, `first` is the number of a wide node."""

    first: int
    size: int


NO_CHILD = Child(0, 0)
ROOT = 0  # wide node 0, packed
# Not an inverted box, in which a slab test that sorts each pair of planes would find all of space.
_UNUSED_LANE = Node(Box(Vec3(math.inf, math.inf, math.inf), Vec3(math.inf, math.inf, math.inf)), 0, 0)


class MeshTree(Record):
    triangles: Table[Triangle3]  # in the order of the leaves
    coordinates: Table[float]  # the same memory, since a triangle is longer than a cache line
    nodes: Table[Node]
    wide_nodes: Table[WideNode]
    anchor: Vec3  # its point nearest to the origin, so that float32 stays precise in a mesh that lies far out


class _Grouping(Record):
    children: Annotated[Table[int], LANES]


class WideSearch(Record):
    """The children that a search has yet to visit."""

    waiting: int
    children: Annotated[Table[int], LANES * STACK_SIZE]


@inline
def _packed(child: Child) -> int:
    return child.first << SIZE_BITS | child.size


@inline
def unpacked(bits: int) -> Child:
    return Child(bits >> SIZE_BITS, bits & (1 << SIZE_BITS) - 1)


@inline
def begin(search: WideSearch, tree: MeshTree) -> None:
    search.children[0] = ROOT
    search.waiting = min(len(tree.wide_nodes), 1)


@inline
def next_in_box(search: WideSearch, tree: MeshTree, region: Box) -> Child:
    """The next leaf that touches `region`; its size is 0 when there are no more.

    Rounding both boxes to float32 never turns `a <= b` false, so this needs no margin.
    """
    low, high = shifted(region, -tree.anchor)
    waiting = search.waiting
    while waiting > 0:
        waiting -= 1
        child = unpacked(search.children[waiting])
        if child.size > 0:
            search.waiting = waiting
            return child
        node = tree.wide_nodes[child.first]
        touched = _spanned(node, LOW_X, HIGH_X, low.x, high.x)
        touched &= _spanned(node, LOW_Y, HIGH_Y, low.y, high.y) & _spanned(node, LOW_Z, HIGH_Z, low.z, high.z)
        while touched != 0:
            search.children[waiting] = node.children[lowest_bit(touched)]
            waiting += 1
            touched &= touched - 1
    search.waiting = 0
    return NO_CHILD


@inline
def prefetch_leaf(tree: MeshTree, first: int) -> None:
    for offset in range(0, 9 * LEAF_SIZE, 8):
        tree.coordinates.prefetch(9 * first + offset)
    tree.coordinates.prefetch(9 * (first + LEAF_SIZE) - 1)


@inline
def _spanned(node: WideNode, lows: int, highs: int, low: float, high: float) -> int:
    return lanes_not_above(lanes_at(node.planes, lows), high) & lanes_not_above(low, lanes_at(node.planes, highs))


@kernel
def bound_triangles(triangles: Table[Triangle3], items: Table[Item]) -> None:
    for number in range(len(triangles)):
        items[number] = Item(triangle_bounds(triangles[number]), number)


@kernel
def plan_widening(nodes: Table[Node], widths: Table[int]) -> int:
    """Choose the branches that become wide nodes, and return how many there are.

    A node's width is the number of its leaves, and is negated if it is chosen. A subtree that fits one wide node is
    never cut, which keeps the many nodes at the bottom full. Above those, a wide node opens its largest branches first.
    """
    children = local(_Grouping).children
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        widths[index] = 1 if node.size > 0 else widths[node.first] + widths[node.first + 1]
    widths[0] = -widths[0]
    count = 0
    for index in range(len(nodes)):  # parents come first
        count += widths[index] < 0
        if widths[index] < -LANES:
            _choose_children(nodes, widths, index, children)
    return count


@helper
def _choose_children(nodes: Table[Node], widths: Table[int], root: int, children: Table[int]) -> None:
    """Open `root`, and then the largest branch that there are lanes for, again and again. Those left are chosen."""
    children[0] = root
    count, free = 1, LANES - 1
    best = 0
    while best >= 0:
        opened = children[best]
        if opened == root or widths[opened] > LANES:
            children[best], children[count] = nodes[opened].first, nodes[opened].first + 1
            count, free = count + 1, free - 1
        else:  # all its leaves become children
            count, free = count - 1, free - (widths[opened] - 1)
            children[best] = children[count]
        best, largest = -1, -1.0
        for lane in range(count):
            width, area = widths[children[lane]], half_area(nodes[children[lane]].bounds)
            lanes_needed = 1 if width > LANES else width - 1
            if 0 < lanes_needed <= free and area > largest:
                best, largest = lane, area
    for child in children.part(0, count):
        if widths[child] > 1:
            widths[child] = -widths[child]


@kernel
def widen(tree: MeshTree, widths: Table[int], roots: Table[int]) -> None:
    """Fill the wide nodes of a tree that has some. `roots` is scratch space: the binary node behind each."""
    tree.anchor = clamped(ZERO, tree.nodes[0].bounds)
    roots[0] = 0
    used = 1
    for number in range(len(roots)):
        wide = tree.wide_nodes[number]
        for lane in range(_list_children(tree.nodes, widths, roots[number], wide.children), LANES):
            wide.children[lane] = -1
        for lane in range(LANES):
            index = wide.children[lane]
            node = tree.nodes[index] if index >= 0 else _UNUSED_LANE
            for axis in range(3):
                wide.planes[LOW_X + axis * LANES + lane] = component(node.bounds.low - tree.anchor, axis)
                wide.planes[HIGH_X + axis * LANES + lane] = component(node.bounds.high - tree.anchor, axis)
            wide.children[lane] = _packed(Child(node.first if node.size > 0 else used, node.size))
            if index >= 0 and node.size == 0:
                roots[used] = index
                used += 1


@helper
def _list_children(nodes: Table[Node], widths: Table[int], root: int, children: Table[int]) -> int:
    """List the binary nodes that become the children of `root`'s wide node, and return how many there are."""
    children[0] = root
    count = 1
    lane = 0
    while lane < count:
        index = children[lane]
        if nodes[index].size == 0 and (index == root or widths[index] > 1):
            children[lane], children[count] = nodes[index].first, nodes[index].first + 1
            count += 1
        else:
            lane += 1
    return count
