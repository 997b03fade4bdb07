"""The components `liquid_drag`, `thrown`, `pointlike` and `back_off` of a projectile."""

from __future__ import annotations

from voxelcollide.kernels.character.rates import power
from voxelcollide.kernels.core.fields import UNSET
from voxelcollide.kernels.core.limits import kept_to_speed
from voxelcollide.kernels.core.vector import UP, Box, Vec3, dot, signs
from voxelcollide.kernels.entities.crowd import bounds_of, entity_layers, has_collider
from voxelcollide.kernels.entities.fields import HALTED, POINTLIKE, SOAKED, THROWN, Crowd
from voxelcollide.kernels.entities.rules.wetness import NOT_WET, Wetness, wetness_of
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.blocks import DRY
from voxelcollide.kernels.scene.filters import NO_IDS, meeting
from voxelcollide.kernels.scene.nearby import Nearby


@inline
def sweeps_collider(crowd: Crowd, row: int) -> bool:
    return has_collider(crowd, row) and not crowd.flags[row] & POINTLIKE


@inline
def swept_bounds(crowd: Crowd, row: int) -> Box:
    return bounds_of(crowd, row) if sweeps_collider(crowd, row) else Box(crowd.positions[row], crowd.positions[row])


@inline
def has_flight_rules(crowd: Crowd, row: int) -> bool:
    """Whether it does more than `coast`."""
    return crowd.flags[row] & THROWN != 0 or crowd.physics[row].liquid_drag != UNSET


@helper
def _wetness(near: Nearby, crowd: Crowd, row: int) -> Wetness:
    if crowd.physics[row].liquid_drag == UNSET:
        return NOT_WET
    near.filter = meeting(entity_layers(crowd, row), NO_IDS)
    return wetness_of(near, bounds_of(crowd, row))


@inline
def _drag_of(crowd: Crowd, row: int) -> float:
    physics = crowd.physics[row]
    return physics.liquid_drag if crowd.flags[row] & SOAKED and physics.liquid_drag != UNSET else physics.drag


@helper
def velocity_of_move(near: Nearby, crowd: Crowd, row: int) -> Vec3:
    """One that has halted at unloaded land is still in the tick that it began."""
    if not crowd.flags[row] & HALTED:
        crowd.flags[row] = crowd.flags[row] & ~SOAKED | SOAKED * (_wetness(near, crowd, row).liquid != DRY)
    if not crowd.flags[row] & THROWN:
        return crowd.velocities[row]
    # At any rate it is slowed by as much as in 1/20 s, and so flies as far.
    ticks, drag = crowd.tick_length, _drag_of(crowd, row)
    pull = crowd.physics[row].gravity * (1.0 + 1.0 / ticks) / 2
    return kept_to_speed((crowd.velocities[row] - UP * pull) * (drag if ticks == 1.0 else power(drag, 1.0 / ticks)))


@helper
def velocity_after_move(near: Nearby, crowd: Crowd, row: int, velocity: Vec3) -> Vec3:
    """`velocity` is what it had before the tick."""
    pull, drag = UP * crowd.physics[row].gravity, _drag_of(crowd, row)
    velocity = (velocity - pull) * drag if crowd.flags[row] & THROWN else velocity * drag - pull
    return kept_to_speed(velocity + _wetness(near, crowd, row).current * (crowd.tick_length * crowd.tick_length))


@inline
def way_back(distance: float, motion: Vec3, normal: Vec3) -> Vec3:
    """Against each axis of its motion, or straight out where that would not leave the surface."""
    back = signs(motion) * -distance
    return back if dot(back, normal) > 0.0 else normal * distance
