"""A bounding volume hierarchy over boxes: how it is built, and how it is searched."""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.vector import (
    NOWHERE,
    Box,
    Vec3,
    component,
    greatest,
    greatest_axis,
    least,
    maximum,
    middle,
    minimum,
    touches,
    union,
)
from voxelcollide.kernels.runtime import Record, Table, helper, inline, kernel, local

LEAF_SIZE = 4
BINS = 12
# Below this depth every split halves its items, so that no tree of 2^40 items is deeper than the stack.
FREE_DEPTH = 48
STACK_SIZE = 96


class Node(NamedTuple):
    """A leaf holds `size` items from `first` on. A branch has size 0, and its children at `first` and `first + 1`."""

    bounds: Box
    first: int
    size: int


class Search(Record):
    """The nodes that a search has yet to visit."""

    waiting: int
    nodes: Annotated[Table[int], STACK_SIZE]


class SweptBox(NamedTuple):
    """A moving box, or point. `inverse_velocity` is its time per unit on each axis."""

    start: Box
    inverse_velocity: Vec3


NO_LEAF = Node(NOWHERE, 0, 0)


@inline
def begin(search: Search, nodes: Table[Node]) -> None:
    search.nodes[0] = 0
    search.waiting = min(len(nodes), 1)


@inline
def _look_ahead(nodes: Table[Node], branch: Node) -> None:
    """Fetch the grandchildren while the children are tested: a large tree is bound by the wait for memory."""
    for child in range(branch.first, branch.first + 2):
        nodes.prefetch(nodes[child].first)
        nodes.prefetch(nodes[child].first + 1)


@inline
def next_in_box(search: Search, nodes: Table[Node], region: Box) -> Node:
    """The next leaf that touches `region`; its size is 0 when there are no more."""
    stack, waiting = search.nodes, search.waiting
    while waiting > 0:
        waiting -= 1
        node = nodes[stack[waiting]]
        if node.size > 0:
            search.waiting = waiting
            return node
        _look_ahead(nodes, node)
        # Push both children and keep those that touch, without a branch to mispredict.
        stack[waiting] = node.first + 1
        waiting += touches(nodes[node.first + 1].bounds, region)
        stack[waiting] = node.first
        waiting += touches(nodes[node.first].bounds, region)
    search.waiting = 0
    return NO_LEAF


@inline
def _inverse(speed: float) -> float:
    # Finite, because 0 x infinity would be NaN on a face.
    return 1.0 / speed if abs(speed) > 1e-200 else 1e200


@helper
def swept_box(center: Vec3, velocity: Vec3, half_size: Vec3) -> SweptBox:
    inverse_velocity = Vec3(_inverse(velocity.x), _inverse(velocity.y), _inverse(velocity.z))
    return SweptBox(Box(center - half_size, center + half_size), inverse_velocity)


@inline
def entry_time(path: SweptBox, box: Box, deadline: float) -> float:
    """When the path first touches `box`, or infinity if that is not between 0 and `deadline`."""
    low, high = box.low - path.start.high, box.high - path.start.low
    at_low = Vec3(low.x * path.inverse_velocity.x, low.y * path.inverse_velocity.y, low.z * path.inverse_velocity.z)
    at_high = Vec3(high.x * path.inverse_velocity.x, high.y * path.inverse_velocity.y, high.z * path.inverse_velocity.z)
    enter = max(greatest(minimum(at_low, at_high)), 0.0)
    return enter if enter <= min(least(maximum(at_low, at_high)), deadline) else math.inf


@inline
def next_on_path(search: Search, nodes: Table[Node], path: SweptBox, deadline: float) -> Node:
    """The next leaf that the path touches by `deadline`, nearer ones first; its size is 0 when there are no more."""
    stack, waiting = search.nodes, search.waiting
    while waiting > 0:
        waiting -= 1
        node = nodes[stack[waiting]]
        reachable = entry_time(path, node.bounds, deadline) < math.inf
        while reachable and node.size == 0:
            _look_ahead(nodes, node)
            left = entry_time(path, nodes[node.first].bounds, deadline)
            right = entry_time(path, nodes[node.first + 1].bounds, deadline)
            stack[waiting] = node.first + (left <= right)
            waiting += max(left, right) < math.inf
            reachable = min(left, right) < math.inf
            node = nodes[node.first + (left > right)]
        if reachable:
            search.waiting = waiting
            return node
    search.waiting = 0
    return NO_LEAF


class Item(NamedTuple):
    bounds: Box
    number: int


class Bin(NamedTuple):
    bounds: Box
    size: int


class _Builder(Record):
    bins: Annotated[Table[Bin], BINS]
    cost_below: Annotated[Table[float], BINS]
    depths: Annotated[Table[int], STACK_SIZE]


@kernel
def build(items: Table[Item], nodes: Table[Node]) -> int:
    """Reorder at least one item into leaves, and return how many of the 2 x len(items) nodes are used."""
    search, builder = local(Search), local(_Builder)
    nodes[0] = _leaf(items, 0, len(items))
    used = 1
    begin(search, nodes)
    builder.depths[0] = 0
    while search.waiting > 0:
        search.waiting -= 1
        index, depth = search.nodes[search.waiting], builder.depths[search.waiting]
        node = nodes[index]
        if node.size <= LEAF_SIZE:
            continue
        split = _partition(builder, items.part(node.first, node.size)) if depth < FREE_DEPTH else 0
        if split == 0:
            split = node.size // 2
        nodes[index] = Node(node.bounds, used, 0)
        nodes[used] = _leaf(items, node.first, split)
        nodes[used + 1] = _leaf(items, node.first + split, node.size - split)
        for child in range(used, used + 2):
            search.nodes[search.waiting] = child
            builder.depths[search.waiting] = depth + 1
            search.waiting += 1
        used += 2
    return used


@helper
def _leaf(items: Table[Item], first: int, size: int) -> Node:
    bounds = NOWHERE
    for item in items.part(first, size):
        bounds = union(bounds, item.bounds)
    return Node(bounds, first, size)


@helper
def _partition(builder: _Builder, items: Table[Item]) -> int:
    """Split along the widest axis by the surface area heuristic. Returns the first half's size, or 0 for no split."""
    centers = NOWHERE
    for item in items:
        centers = union(centers, Box(middle(item.bounds), middle(item.bounds)))
    axis = greatest_axis(centers.high - centers.low)
    start, extent = component(centers.low, axis), greatest(centers.high - centers.low)
    if extent < 1e-200:
        return 0
    scale = BINS / extent
    for index in range(BINS):
        builder.bins[index] = Bin(NOWHERE, 0)
    for item in items:
        index = _bin_of(item, axis, start, scale)
        builder.bins[index] = _merged(builder.bins[index], Bin(item.bounds, 1))
    cut, split = _cheapest_cut(builder), 0
    for index in range(len(items)):
        if _bin_of(items[index], axis, start, scale) < cut:
            items[index], items[split] = items[split], items[index]
            split += 1
    return split


@inline
def _bin_of(item: Item, axis: int, start: float, scale: float) -> int:
    return min(int((component(middle(item.bounds), axis) - start) * scale), BINS - 1)


@inline
def _merged(a: Bin, b: Bin) -> Bin:
    return Bin(union(a.bounds, b.bounds), a.size + b.size)


@inline
def _cost(group: Bin) -> float:
    size = group.bounds.high - group.bounds.low
    return (size.x * size.y + size.y * size.z + size.z * size.x) * group.size


@helper
def _cheapest_cut(builder: _Builder) -> int:
    """The first bin of the second half. The first and the last bin are never empty, so neither half is."""
    below = above = Bin(NOWHERE, 0)
    for cut in range(1, BINS):
        below = _merged(below, builder.bins[cut - 1])
        builder.cost_below[cut] = _cost(below)
    best, best_cost = 1, math.inf
    for cut in range(BINS - 1, 0, -1):
        above = _merged(above, builder.bins[cut])
        cost = builder.cost_below[cut] + _cost(above)
        if cost < best_cost:
            best, best_cost = cut, cost
    return best


@kernel
def refit(items: Table[Item], nodes: Table[Node]) -> None:
    """Bring the bounds of every node up to date after items moved. Children always follow their parent."""
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.size > 0:
            nodes[index] = _leaf(items, node.first, node.size)
        else:
            nodes[index] = Node(union(nodes[node.first].bounds, nodes[node.first + 1].bounds), node.first, 0)
