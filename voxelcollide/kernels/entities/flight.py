"""Kinematic entities and projectiles fly by their velocity, and halt where they reach unloaded land.

One that has halted makes the rest of that tick's motion when the land arrives. So it takes the course that it would
have taken through a whole world.
"""

from __future__ import annotations

import math

from voxelcollide.kernels.core.limits import kept_in_world, kept_to_speed
from voxelcollide.kernels.core.tolerances import SKIN, TOUCH
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, grown, horizontal, length, swept, with_y
from voxelcollide.kernels.entities.crowd import bounds_of
from voxelcollide.kernels.entities.fields import HALTED, Anchor, Crowd
from voxelcollide.kernels.runtime import helper, inline, local
from voxelcollide.kernels.scene.cast import FLUSH, cast
from voxelcollide.kernels.scene.filters import NO_IDS, seeing
from voxelcollide.kernels.scene.land import must_wait, touches_unloaded
from voxelcollide.kernels.scene.nearby import Nearby
from voxelcollide.kernels.scene.queries import THINNEST, begin_box_query
from voxelcollide.kernels.scene.records import NO_SOLID, Scene


@inline
def coast(crowd: Crowd, row: int, motion: Vec3) -> None:
    """Move, and then let drag and gravity change the velocity."""
    physics = crowd.physics[row]
    crowd.positions[row] = kept_in_world(crowd.positions[row] + motion)
    slowed = crowd.velocities[row] * physics.drag
    crowd.velocities[row] = kept_to_speed(with_y(slowed, slowed.y - physics.gravity))


@inline
def motion_left(crowd: Crowd, row: int, velocity: Vec3) -> Vec3:
    return velocity * (1.0 - crowd.anchors[row].flown) if crowd.flags[row] & HALTED else velocity


@helper
def share_to_edge(near: Nearby, box: Box, motion: Vec3) -> float:
    """The share of a motion after which a box reaches unloaded land; infinity if it makes all of it."""
    if not touches_unloaded(near.scene, grown(swept(box, motion), SKIN)):
        return math.inf
    if must_wait(near.scene, box):
        return 0.0
    begin_box_query(near, Box(horizontal(box.low), horizontal(box.high)), THINNEST, seeing(0, NO_IDS))
    share = cast(near, ZERO, horizontal(motion), FLUSH).fraction
    return share if share < 1.0 else math.inf


@helper
def fly(crowd: Crowd, row: int, motion: Vec3, share: float) -> None:
    """Make the motion, or halt after a share of it."""
    crowd.walkers[row].hit_unloaded = share < 1.0
    if share >= 1.0:
        crowd.flags[row] &= ~HALTED
        coast(crowd, row, motion)
    elif length(horizontal(motion)) * share > TOUCH:  # rounding must not let it creep
        flown = crowd.anchors[row].flown if crowd.flags[row] & HALTED else 0.0
        crowd.positions[row] = kept_in_world(crowd.positions[row] + motion * share)
        crowd.anchors[row] = Anchor(NO_SOLID, 0, ZERO, ZERO, ZERO, flown + (1.0 - flown) * share)
        crowd.flags[row] |= HALTED


@helper
def drift_to_edge(scene: Scene, crowd: Crowd, row: int) -> None:
    """The step of a kinematic entity that may have to halt, or has."""
    near, motion = local(Nearby), motion_left(crowd, row, crowd.velocities[row])
    near.scene = scene
    fly(crowd, row, motion, share_to_edge(near, bounds_of(crowd, row), motion))
