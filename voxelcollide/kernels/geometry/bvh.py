"""A bounding volume hierarchy (BVH) over boxes: how it is built, and how it is searched.

It is built top-down by the binned surface area heuristic (Wald, 2007), and searched with an explicit stack, by box
overlap or by the slab test. A search returns every leaf that the query touches, and may return others, so callers test
the items themselves.
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.vector import (
    NOWHERE,
    ZERO,
    Box,
    Interval,
    Vec3,
    component,
    greatest,
    greatest_axis,
    least,
    maximum,
    middle,
    minimum,
    shifted,
    touches,
    union,
)
from voxelcollide.kernels.runtime import Record, Table, UInt16, helper, inline, kernel, local, scratch

LEAF_SIZE = 4
BINS = 12
# Deeper than this, nodes are split in half and not by cost, so that even 2^40 items cannot overflow the stack.
FREE_DEPTH = 48
STACK_SIZE = 96
# A lesser speed counts as this one. Its inverse is finite, because 0 x infinity would be NaN on a face.
SLOWEST = 1e-200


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
    """Fetch the grandchildren while the children are tested: a large tree is limited by memory latency."""
    for child in range(branch.first, branch.first + 2):
        nodes.prefetch(nodes[child].first)
        nodes.prefetch(nodes[child].first + 1)


@inline
def next_in_box(search: Search, nodes: Table[Node], region: Box) -> Node:
    """The next leaf that touches `region`; its size is 0 when there are no more."""
    stack = search.nodes
    waiting = search.waiting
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
    return 1.0 / speed if abs(speed) > SLOWEST else 1.0 / SLOWEST


@helper
def swept_box(center: Vec3, velocity: Vec3, half_size: Vec3) -> SweptBox:
    inverse_velocity = Vec3(_inverse(velocity.x), _inverse(velocity.y), _inverse(velocity.z))
    return SweptBox(Box(center - half_size, center + half_size), inverse_velocity)


@inline
def times_in(path: SweptBox, box: Box, deadline: float) -> Interval:
    """When the path touches `box`, between 0 and `deadline`. The interval is inverted if it never does."""
    low, high = box.low - path.start.high, box.high - path.start.low
    at_low = Vec3(low.x * path.inverse_velocity.x, low.y * path.inverse_velocity.y, low.z * path.inverse_velocity.z)
    at_high = Vec3(high.x * path.inverse_velocity.x, high.y * path.inverse_velocity.y, high.z * path.inverse_velocity.z)
    return Interval(max(greatest(minimum(at_low, at_high)), 0.0), min(least(maximum(at_low, at_high)), deadline))


@inline
def entry_time(path: SweptBox, box: Box, deadline: float) -> float:
    """When the path first touches `box`, or infinity if that is not between 0 and `deadline`."""
    enter, leave = times_in(path, box, deadline)
    return enter if enter <= leave else math.inf


@inline
def next_on_path(search: Search, nodes: Table[Node], path: SweptBox, deadline: float) -> Node:
    """The next leaf that the path touches by `deadline`, nearer ones first; its size is 0 when there are no more."""
    stack = search.nodes
    waiting = search.waiting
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


class _Task(NamedTuple):
    """A node that is yet to be split."""

    node: int
    depth: int


class _Builder(Record):
    tasks: Annotated[Table[_Task], STACK_SIZE]
    bins: Annotated[Table[Bin], BINS]
    filled: Annotated[Table[int], BINS]  # the numbers of the bins that hold something
    below: Annotated[Table[Bin], BINS]  # each of those, merged with all before it


@kernel
def build(items: Table[Item], nodes: Table[Node]) -> int:
    """Reorder at least one item into leaves, and return how many of the 2 x len(items) nodes are used."""
    builder, item_bins = local(_Builder), scratch(UInt16, len(items))
    nodes[0] = Node(_group_of(items).bounds, 0, len(items))
    builder.tasks[0] = _Task(0, 0)
    used = 1
    waiting = int(len(items) > LEAF_SIZE)
    while waiting > 0:
        waiting -= 1
        index, depth = builder.tasks[waiting]
        bounds, first, size = nodes[index]
        left, right = _split(builder, items.part(first, size), item_bins, depth)
        nodes[index] = Node(bounds, used, 0)
        nodes[used] = Node(left.bounds, first, left.size)
        nodes[used + 1] = Node(right.bounds, first + left.size, right.size)
        for child in range(used, used + 2):
            builder.tasks[waiting] = _Task(child, depth + 1)
            waiting += nodes[child].size > LEAF_SIZE
        used += 2
    return used


@helper
def nodes_over(items: Table[Item]) -> Table[Node]:
    """`build`, for a tree that lasts only as long as the kernel."""
    nodes = scratch(Node, 2 * len(items))
    return nodes.part(0, build(items, nodes) if len(items) > 0 else 0)


@helper
def _group_of(items: Table[Item]) -> Bin:
    bounds = NOWHERE
    for item in items:
        bounds = union(bounds, item.bounds)
    return Bin(bounds, len(items))


@inline
def _split(builder: _Builder, items: Table[Item], item_bins: Table[UInt16], depth: int) -> tuple[Bin, Bin]:
    """Reorder the items into two groups along the widest axis, by the surface area heuristic or else in half."""
    doubled = NOWHERE
    for item in items:
        doubled = union(doubled, Box(item.bounds.low + item.bounds.high, item.bounds.low + item.bounds.high))
    centers = Box(doubled.low * 0.5, doubled.high * 0.5)
    extent = greatest(centers.high - centers.low)
    half = len(items) // 2
    if depth >= FREE_DEPTH or extent < 1e-200:
        return _group_of(items.part(0, half)), _group_of(items.part(half, len(items) - half))
    axis = greatest_axis(centers.high - centers.low)
    start, scale = component(centers.low, axis), BINS / extent
    for index in range(len(items)):
        item_bins[index] = int(min((component(middle(items[index].bounds), axis) - start) * scale, BINS - 1.0))
    for index in range(BINS):
        builder.bins[index] = Bin(NOWHERE, 0)
    # Neighbours tend to share a bin and would wait for each other, so the two halves take turns.
    for index in range(half):
        _add_to_bin(builder, item_bins[index], items[index])
        _add_to_bin(builder, item_bins[half + index], items[half + index])
    for index in range(2 * half, len(items)):
        _add_to_bin(builder, item_bins[index], items[index])
    cut, below, above = _cheapest_cut(builder)
    split = 0
    for index in range(len(items)):
        if item_bins[index] < cut:
            # Adding zero keeps the bounds in registers. A plain copy goes by the stack, and stalls when read back.
            items[index], items[split] = items[split], Item(shifted(items[index].bounds, ZERO), items[index].number)
            split += 1
    return below, above


@inline
def _add_to_bin(builder: _Builder, number: int, item: Item) -> None:
    builder.bins[number] = _merged(builder.bins[number], Bin(item.bounds, 1))


@inline
def _merged(a: Bin, b: Bin) -> Bin:
    return Bin(union(a.bounds, b.bounds), a.size + b.size)


@inline
def half_area(box: Box) -> float:
    size = box.high - box.low
    return size.x * size.y + size.y * size.z + size.z * size.x


@inline
def _cost(group: Bin) -> float:
    return half_area(group.bounds) * group.size


@helper
def _cheapest_cut(builder: _Builder) -> tuple[int, Bin, Bin]:
    """The first bin of the second half, and the two halves. The first and the last bin are never empty.

    Most nodes are small and leave most bins empty, so only the filled ones are tried.
    """
    count = 0
    for index in range(BINS):
        builder.filled[count] = index
        count += builder.bins[index].size > 0
    below = above = Bin(NOWHERE, 0)
    for place in range(count - 1):
        below = builder.below[place] = _merged(below, builder.bins[builder.filled[place]])
    best, best_cost = 1, math.inf
    for place in range(count - 1, 0, -1):
        above = builder.bins[builder.filled[place]] = _merged(above, builder.bins[builder.filled[place]])
        cost = _cost(builder.below[place - 1]) + _cost(above)
        if cost < best_cost:
            best, best_cost = place, cost
    cut = builder.filled[best]
    return cut, builder.below[best - 1], builder.bins[cut]
