"""Finding the blocks that have a `drag` along the way of an entity, in the world and on ships."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.inside_blocks import TOUCH_INSET
from voxelcollide.kernels.core.rotation import to_local
from voxelcollide.kernels.core.tolerances import LEG
from voxelcollide.kernels.core.vector import ZERO, Cell, Vec3, grown, length, middle, shifted, swept
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.runtime import helper
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.nearby_blocks import UNIT_CUBE
from voxelcollide.kernels.scene.occupancy import has_blocks_near
from voxelcollide.kernels.scene.records import cell_of, corner_of
from voxelcollide.kernels.scene.ships import NO_SHIP, GridFrame, felt_in, first_ship, next_ship, ship_frame, world_frame


class BlockDrag(NamedTuple):
    is_met: bool
    drag: Vec3


@helper
def drag_on_way(near: Nearby, feet: Vec3, moved: Vec3) -> BlockDrag:
    """Whether the body met one in a straight move that has ended at `feet`, and the drag of the last."""
    scene, mask, found = near.scene, near.filter.layers.world_mask, BlockDrag(False, ZERO)
    legs = max(math.ceil(length(moved) / LEG), 1)
    for leg in range(legs):
        start, motion = feet + moved * (leg / legs - 1.0), moved / legs
        region = swept(shifted(near.body, start), motion)
        if has_blocks_near(scene, region):
            found = _drag_in(near, world_frame(near, start), motion, found)
        slot = first_ship(scene, mask, region)
        while slot != NO_SHIP:
            frame = ship_frame(near, slot, start)
            found = _drag_in(near, frame, to_local(frame.basis, motion), found)
            slot = next_ship(scene, mask, region, slot)
    return found


@helper
def _drag_in(near: Nearby, frame: GridFrame, motion: Vec3, found: BlockDrag) -> BlockDrag:
    body = shifted(frame.body, frame.feet)
    path, region = bvh.swept_box(middle(body), motion, (body.high - body.low) * 0.5), swept(body, motion)
    low, high = cell_of(region.low), cell_of(region.high)
    for x in range(low.x, high.x + 1):
        for y in range(low.y, high.y + 1):
            for z in range(low.z, high.z + 1):
                kind = felt_in(near, frame, Cell(x, y, z))
                space = grown(shifted(UNIT_CUBE, corner_of(Cell(x, y, z))), -TOUCH_INSET)
                if kind.entangles and bvh.entry_time(path, space, 1.0) < math.inf:
                    found = BlockDrag(True, kind.drag)
    return found
