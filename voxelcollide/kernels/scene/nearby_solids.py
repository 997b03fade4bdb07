"""Finding the solids in a region, and adding their boxes and triangles to the obstacles around a body."""

from __future__ import annotations

from typing import Annotated

from voxelcollide.kernels.core.rotation import (
    IDENTITY,
    Basis,
    half_axes_of,
    inverse,
    keeps_boxes_aligned,
    same_basis,
    turned_bounds,
    turned_triangle,
)
from voxelcollide.kernels.core.sorting import sort_in_place
from voxelcollide.kernels.core.tolerances import TOUCH
from voxelcollide.kernels.core.vector import Box, Vec3, grown, shifted, touches, triangle_shifted
from voxelcollide.kernels.geometry import bvh, mesh_tree
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.geometry.mesh_tree import Child
from voxelcollide.kernels.runtime import Table, helper, inline, local
from voxelcollide.kernels.scene.filters import sees_solid
from voxelcollide.kernels.scene.nearby import Nearby, add_box, add_general, add_triangle, is_underfoot
from voxelcollide.kernels.scene.nearby_ships import gather_ship
from voxelcollide.kernels.scene.records import (
    AIR,
    NO_CELL,
    SolidPose,
    SolidRow,
    SolidTree,
    Source,
    find_pose,
    is_one_way,
    may_touch_solid,
)

LEAVES_AT_ONCE = 16


class _MeshSearch(Search):
    leaves: Annotated[Table[Child], LEAVES_AT_ONCE]


@inline
def touches_solid(tree: SolidTree, world_region: Box) -> bool:
    """Whether the bounds of any solid touch a region."""
    return may_touch_solid(tree, world_region) and (len(tree.poses) == 1 or _touches_some_solid(tree, world_region))


@helper
def _touches_some_solid(tree: SolidTree, world_region: Box) -> bool:
    search = local(Search)
    bvh.begin(search, tree.solid_nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, tree.solid_nodes, world_region)
        for item in tree.solid_items.part(leaf.first, leaf.size):
            if touches(item.bounds, world_region):
                return True
    return False


@helper
def find_solids(near: Nearby, tree: SolidTree, world_region: Box) -> None:
    """List the solids that touch a region, in ascending order, so that no result depends on the shape of the tree."""
    search = local(Search)
    slots = near.solid_slots
    slots.truncate(0)
    bvh.begin(search, tree.solid_nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, tree.solid_nodes, world_region)
        for item in tree.solid_items.part(leaf.first, leaf.size):
            if touches(item.bounds, world_region):
                slots.append(item.number)
    if len(slots) > 1:
        sort_in_place(slots)


@helper
def gather_solids(near: Nearby, with_ships: bool) -> None:
    scene = near.scene
    region = shifted(near.region, near.origin)
    elsewhere = near.filter.poses
    find_solids(near, scene, region)
    for slot in near.solid_slots:
        if len(elsewhere) == 0 or find_pose(elsewhere, scene.poses[slot].id) < 0:
            _gather_solid(near, scene.solids[slot], scene.poses[slot], with_ships)
    for pose in elsewhere:
        if touches(pose.bounds, region):
            _gather_solid(near, scene.solids[find_pose(scene.poses, pose.id)], pose, with_ships)


@helper
def _gather_solid(near: Nearby, solid: SolidRow, pose: SolidPose, with_ships: bool) -> None:
    one_way = is_one_way(solid)
    if not sees_solid(near.filter, pose.id, solid) or (one_way and near.filter.one_way_depth < 0.0):
        return
    near.has_effects |= len(solid.material) > 0 and solid.material[0].has_effect
    source = Source(NO_CELL, AIR, pose.id)
    offset = pose.position - near.origin
    if len(solid.blocks) > 0:
        if with_ships:
            gather_ship(near, solid.blocks[0], pose, solid.bounds)
    elif len(solid.nodes) == 0:
        _add_free_box(near, solid.bounds, pose.basis, offset, source, one_way)
    elif same_basis(pose.basis, IDENTITY):
        _add_mesh(near, solid, IDENTITY, False, offset, source)
    else:
        _add_mesh(near, solid, pose.basis, True, offset, source)


@inline
def _add_free_box(near: Nearby, box: Box, basis: Basis, offset: Vec3, source: Source, one_way: bool) -> None:
    bounds = shifted(turned_bounds(basis, box), offset)
    if not keeps_boxes_aligned(basis):
        add_general(near, bounds, half_axes_of(basis, box), source, True, one_way)
    elif not one_way or is_underfoot(near, bounds):
        add_box(near, bounds, source)


@inline
def _add_mesh(near: Nearby, solid: SolidRow, basis: Basis, is_turned: bool, offset: Vec3, source: Source) -> None:
    """The region goes into the mesh's own coordinates, so turning a mesh costs nothing until a body is near it."""
    search = local(_MeshSearch)
    one_way = is_one_way(solid)
    region = shifted(near.region, -offset)
    if is_turned:
        region = grown(turned_bounds(inverse(basis), region), TOUCH)
    bvh.begin(search, solid.nodes)
    tries_wide = not is_turned  # there, a leaf too many would add triangles that only their turned bounds bring near
    while search.waiting > 0 and near.triangle_count <= near.triangle_limit:
        count = _all_leaves(search, solid, region) if tries_wide else _next_leaves(search, solid, region)
        tries_wide = False
        for leaf in search.leaves.part(0, count):
            if near.triangle_count > near.triangle_limit:
                return
            for own in solid.triangles.part(leaf.first, leaf.size):
                triangle = turned_triangle(basis, own) if is_turned else own
                add_triangle(near, triangle_shifted(triangle, offset), source, one_way)


@helper
def _next_leaves(search: _MeshSearch, solid: SolidRow, region: Box) -> int:
    """List several leaves and return how many. The triangles of one are fetched while the next is sought."""
    count = 0
    while search.waiting > 0 and count < LEAVES_AT_ONCE:
        leaf = bvh.next_in_box(search, solid.nodes, region)
        mesh_tree.prefetch_leaf(solid, leaf.first)
        search.leaves[count] = Child(leaf.first, leaf.size)
        count += 1
    return count


@helper
def _all_leaves(search: _MeshSearch, solid: SolidRow, region: Box) -> int:
    """`_next_leaves` for the whole search, by the wide tree but in the same order. If they are many, it lists none."""
    wide = local(mesh_tree.WideSearch)
    mesh_tree.begin(wide, solid)
    for count in range(LEAVES_AT_ONCE):
        leaf = mesh_tree.next_in_box(wide, solid, region)
        if leaf.size == 0:
            search.waiting = 0
            return count
        mesh_tree.prefetch_leaf(solid, leaf.first)
        place = count
        while place > 0 and search.leaves[place - 1].first > leaf.first:
            search.leaves[place] = search.leaves[place - 1]
            place -= 1
        search.leaves[place] = leaf
    return 0
