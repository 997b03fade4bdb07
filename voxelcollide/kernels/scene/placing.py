"""Moving solids in a tree of solids."""

from __future__ import annotations

from voxelcollide.kernels.core.vector import NOWHERE, Box, encloses, union
from voxelcollide.kernels.geometry.bvh import Item, Node
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.records import SolidPose, SolidTree


@inline
def move_in_tree(tree: SolidTree, slot: int, pose: SolidPose) -> None:
    _refit(tree, 0, tree.poses[slot].bounds, Item(pose.bounds, slot))
    tree.poses[slot] = pose


@helper
def _refit(tree: SolidTree, index: int, old: Box, moved: Item) -> bool:
    """Seek an item under a node by its old bounds, and refit the nodes above it. Returns whether it was there."""
    nodes, items = tree.solid_nodes, tree.solid_items
    first, size = nodes[index].first, nodes[index].size
    bounds, is_found = NOWHERE, False
    for place in range(first, first + size):
        if items[place].number == moved.number:
            items[place], is_found = moved, True
        bounds = union(bounds, items[place].bounds)
    for child in range(first, first + (2 if size == 0 else 0)):
        is_found = is_found or (encloses(nodes[child].bounds, old) and _refit(tree, child, old, moved))
        bounds = union(bounds, nodes[child].bounds)
    if is_found:
        nodes[index] = Node(bounds, first, size)
    return is_found


@inline
def refit_all(tree: SolidTree) -> None:
    """After any number of its poses have changed."""
    for place in range(len(tree.solid_items)):
        slot = tree.solid_items[place].number
        tree.solid_items[place] = Item(tree.poses[slot].bounds, slot)
    refit_nodes(tree)


@helper
def refit_nodes(tree: SolidTree) -> None:
    """In the table, a node comes before its children."""
    nodes = tree.solid_nodes
    for index in range(len(nodes) - 1, -1, -1):
        first, size = nodes[index].first, nodes[index].size
        bounds = union(nodes[first].bounds, nodes[first + 1].bounds) if size == 0 else NOWHERE
        for place in range(first, first + size):
            bounds = union(bounds, tree.solid_items[place].bounds)
        nodes[index] = Node(bounds, first, size)
