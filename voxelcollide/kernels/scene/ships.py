"""Ships: solids that are grids of blocks. Each is searched in its own coordinates, as a world of its own."""

from __future__ import annotations

from voxelcollide.kernels.core.vector import Box, touches
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Search
from voxelcollide.kernels.runtime import helper, local
from voxelcollide.kernels.scene.records import Scene


@helper
def ships_revision(scene: Scene, region: Box) -> int:
    """A number that grows when the blocks of a ship in a region change."""
    total, search = 0, local(Search)
    bvh.begin(search, scene.solid_nodes)
    while search.waiting > 0 and scene.has_ships:
        leaf = bvh.next_in_box(search, scene.solid_nodes, region)
        for item in scene.solid_items.part(leaf.first, leaf.size):
            for blocks in scene.solids[item.number].blocks:
                total += blocks.revision if touches(item.bounds, region) else 0
    return total
