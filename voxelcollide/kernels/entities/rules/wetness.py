"""What liquids do to Minecraft's entities, apart from walkers."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.liquids import LIQUID_INSET, immersion, push_of
from voxelcollide.kernels.core.tolerances import TOUCH
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, dot, grown, least, normalized
from voxelcollide.kernels.runtime import float32, helper
from voxelcollide.kernels.scene.blocks import DRY, LAVA, WATER
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.occupancy import has_blocks_near

# Minecraft's figure.
WEAKEST_FLOW_SQUARED = float32(1e-5)


class Wetness(NamedTuple):
    liquid: int  # water, if it is in both
    depth: float  # of its feet
    current: Vec3  # what that adds to a velocity in 1/20 s


NOT_WET = Wetness(DRY, -math.inf, ZERO)


@helper
def wetness_of(near: Nearby, box: Box) -> Wetness:
    """For a box in the world, which may be a point."""
    size = box.high - box.low
    inset = min(LIQUID_INSET, least(size) / 4) if least(size) > 0.0 else -TOUCH
    inner, found = grown(box, -inset), NOT_WET
    if not has_blocks_near(near.scene, inner):
        return found
    for liquid in range(WATER, LAVA + near.scene.has_lava):
        depth, flow = immersion(near, inner, liquid, with_flow=True)
        if depth >= 0.0:
            push = normalized(flow) * push_of(liquid) if dot(flow, flow) >= WEAKEST_FLOW_SQUARED else ZERO
            first = found if found.liquid != DRY else Wetness(liquid, depth + inset, ZERO)
            found = Wetness(first.liquid, first.depth, first.current + push)
    return found
