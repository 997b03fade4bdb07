"""The status of entities that are no walkers."""

from __future__ import annotations

import math
from typing import NamedTuple

from voxelcollide.kernels.character.fields import Status
from voxelcollide.kernels.character.liquids import immersion
from voxelcollide.kernels.character.state import as_support
from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.tolerances import MAX_BODY_SIZE, OVERLAP, TOUCH
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, maximum, middle, minimum
from voxelcollide.kernels.entities.crowd import bounds_of, entity_layers
from voxelcollide.kernels.entities.fields import Crowd
from voxelcollide.kernels.runtime import Table, inline, kernel, local
from voxelcollide.kernels.scene.blocks import LAVA, WATER
from voxelcollide.kernels.scene.filters import NO_IDS, meeting
from voxelcollide.kernels.scene.nearby import Nearby, begin_query
from voxelcollide.kernels.scene.records import NO_SOURCE, Scene, Source

# As for a default body.
LEAST_GROUND_Y = math.cos(math.radians(50.0))


class Wetness(NamedTuple):
    in_water: bool
    in_lava: bool


@inline
def clear_contacts(status: Status) -> None:
    status.on_ground = status.hit_wall = status.hit_ceiling = False
    status.support, status.ground_normal = NO_SOURCE, ZERO


@inline
def note_contact(status: Status, normal: Vec3, source: Source) -> None:
    if normal.y >= LEAST_GROUND_Y:
        status.on_ground, status.support, status.ground_normal = True, as_support(source), normal + ZERO
    elif normal.y <= -LEAST_GROUND_Y:
        status.hit_ceiling = True
    else:
        status.hit_wall = True


@kernel
def find_wetness(scene: Scene, crowd: Crowd, rows: Table[int], found: Table[Wetness]) -> None:
    """No step needs it, so it is found only on request. Of a huge collider, only the middle counts."""
    near = local(Nearby)
    near.scene = scene
    for index in range(len(rows)):
        bounds = bounds_of(crowd, rows[index])
        half = minimum((bounds.high - bounds.low) * 0.5, Vec3(1.0, 1.0, 1.0) * (MAX_BODY_SIZE / 2))
        half = maximum(half - Vec3(OVERLAP, OVERLAP, OVERLAP), Vec3(TOUCH, TOUCH, TOUCH))
        box = Box(kept_in_world(middle(bounds) - half), kept_in_world(middle(bounds) + half))
        begin_query(near, ZERO, box, meeting(entity_layers(crowd, rows[index]), NO_IDS))
        found[index] = Wetness(
            immersion(near, box, WATER, False).depth >= 0.0, immersion(near, box, LAVA, False).depth >= 0.0
        )
