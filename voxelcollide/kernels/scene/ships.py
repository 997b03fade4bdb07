"""Ships: solids that are grids of blocks. Each is searched in its own coordinates, as a world of its own."""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.rotation import IDENTITY, Basis, inverse, same_basis, to_local, turned_bounds
from voxelcollide.kernels.core.tolerances import ALL_LAYERS, TOUCH
from voxelcollide.kernels.core.vector import UP, Box, Cell, Vec3, touches
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.runtime import Table, helper, inline, local
from voxelcollide.kernels.scene.blocks import BlockKind
from voxelcollide.kernels.scene.nearby import Nearby, felt_kind
from voxelcollide.kernels.scene.records import (
    AIR,
    CUBE_LAYER,
    NO_SOLID,
    NO_SOURCE,
    Scene,
    SolidPose,
    Source,
    block_at,
    cell_of,
    kind_in_mask,
    kind_met,
)

NO_SHIP = -1
_NO_BLOCKS = Table(Scene)


class GridFrame(NamedTuple):
    """A body in the coordinates of a grid: a ship's, or the world's."""

    solid: int
    blocks: Table[Scene]  # as in its row
    basis: Basis
    feet: Vec3
    body: Box  # around the body, from its feet


@inline
def mask_aboard(mask: int) -> int:
    """The mask for the blocks of a ship. A query that meets the ship always meets those on the default layer."""
    return mask | CUBE_LAYER


@inline
def own_point(pose: SolidPose, point: Vec3) -> Vec3:
    offset = point - pose.position
    return offset if same_basis(pose.basis, IDENTITY) else to_local(pose.basis, offset)


@inline
def own_cell(pose: SolidPose, point: Vec3) -> Cell:
    """Rounding must not put feet that stand on a deck into it."""
    return cell_of(own_point(pose, point + UP * (TOUCH / 2)))


@helper
def next_ship(scene: Scene, mask: int, region: Box, previous: int) -> int:
    """The lowest slot after `previous` of a ship that is on these layers and near a region, or NO_SHIP."""
    found, search = NO_SHIP, local(Search)
    bvh.begin(search, scene.solid_nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, scene.solid_nodes, region)
        for item in scene.solid_items.part(leaf.first, leaf.size):
            solid, is_next = scene.solids[item.number], item.number > previous and not NO_SHIP < found < item.number
            if is_next and len(solid.blocks) > 0 and solid.layer & mask and touches(item.bounds, region):
                found = item.number
    return found


@inline
def first_ship(scene: Scene, mask: int, region: Box) -> int:
    return next_ship(scene, mask, region, NO_SHIP) if scene.has_ships else NO_SHIP


@inline
def block_aboard(scene: Scene, point: Vec3, mask: int) -> Source:
    """The block of the oldest ship that has one at a point, or NO_SOURCE."""
    return _block_aboard(scene, point, mask) if scene.has_ships else NO_SOURCE


@helper
def _block_aboard(scene: Scene, point: Vec3, mask: int) -> Source:
    slot = first_ship(scene, mask, Box(point, point))
    while slot != NO_SHIP:
        blocks, cell = scene.solids[slot].blocks[0], own_cell(scene.poses[slot], point)
        block = block_at(blocks, cell)
        if block != AIR and blocks.kinds[block].layer & mask_aboard(mask):
            return Source(cell, block, scene.poses[slot].id)
        slot = next_ship(scene, mask, Box(point, point), slot)
    return NO_SOURCE


@inline
def kind_aboard(scene: Scene, point: Vec3, mask: int) -> BlockKind:
    """Air, if no ship has a block there."""
    return kind_met(scene, block_aboard(scene, point, mask))


@inline
def world_frame(near: Nearby, feet: Vec3) -> GridFrame:
    return GridFrame(NO_SOLID, _NO_BLOCKS, IDENTITY, feet, near.body)


@helper
def ship_frame(near: Nearby, slot: int, feet: Vec3) -> GridFrame:
    pose = near.scene.poses[slot]
    body = turned_bounds(inverse(pose.basis), near.body)
    return GridFrame(pose.id, near.scene.solids[slot].blocks, pose.basis, own_point(pose, feet), body)


@inline
def felt_in(near: Nearby, frame: GridFrame, cell: Cell) -> BlockKind:
    """`felt_kind` for a cell of any grid."""
    if frame.solid == NO_SOLID:
        return felt_kind(near, cell)
    return kind_in_mask(frame.blocks[0], cell, mask_aboard(near.filter.layers.world_mask))


@inline
def feet_cell(frame: GridFrame) -> Cell:
    return cell_of(frame.feet if frame.solid == NO_SOLID else frame.feet + to_local(frame.basis, UP) * (TOUCH / 2))


@helper
def ships_revision(scene: Scene, region: Box) -> int:
    """A number that grows when the blocks of a ship in a region change."""
    total, slot = 0, first_ship(scene, ALL_LAYERS, region)
    while slot != NO_SHIP:
        total += scene.solids[slot].blocks[0].revision
        slot = next_ship(scene, ALL_LAYERS, region, slot)
    return total
