"""Where a solid is between its old pose and its new one.

It follows the screw motion that joins the two, by dual quaternion blending (Kavan and others). A screw does not depend
on where a solid's origin is, so the parts of a vehicle that were moved together stay together all the way.
"""

from __future__ import annotations

from typing import NamedTuple

from voxelcollide.kernels.core.rotation import (
    Basis,
    Quaternion,
    chord_between,
    quaternion_of,
    rotated,
    rotation_between,
    same_basis,
    squared_norm,
    to_local,
    to_world,
    turned_bounds,
)
from voxelcollide.kernels.core.tolerances import PROGRESS
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, cross, grown, is_zero, length, shifted, union, within
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.scene.records import SolidPose

NO_TURN = Quaternion(1.0, ZERO)


class SolidMotion(NamedTuple):
    old: SolidPose
    new: SolidPose
    turn: Quaternion
    own_bounds: Box  # in the solid's own coordinates


@helper
def motion_between(old: SolidPose, new: SolidPose, own_bounds: Box) -> SolidMotion:
    turn = NO_TURN if same_basis(old.basis, new.basis) else quaternion_of(rotation_between(old.basis, new.basis))
    return SolidMotion(old, new, turn, own_bounds)


@helper
def pose_at(motion: SolidMotion, time: float) -> SolidPose:
    """`time` runs from 0 to 1."""
    old, new, whole, own_bounds = motion
    if time == 1.0:
        return new
    turn = Quaternion(1.0 - time + whole.scalar * time, whole.vector * time)
    rest = Quaternion(whole.scalar * (1.0 - time) + time, whole.vector * (1.0 - time))
    travel = new.position - old.position
    position = old.position + (travel * rest.scalar + cross(travel, rest.vector)) * (time / squared_norm(turn))
    basis = Basis(rotated(turn, old.basis.x), rotated(turn, old.basis.y), rotated(turn, old.basis.z))
    return SolidPose(old.id, position, basis, True, old.teleports, shifted(turned_bounds(basis, own_bounds), position))


@inline
def displacement(old: SolidPose, new: SolidPose, point: Vec3) -> Vec3:
    """How far a point moves that is fixed to the solid."""
    own = to_local(old.basis, point - old.position)
    return new.position - old.position + (to_world(new.basis, own) - to_world(old.basis, own))


@helper
def move_together(a: SolidMotion, b: SolidMotion, point: Vec3) -> bool:
    """Whether two solids move as parts of one vehicle do, near a point."""
    return within(displacement(a.old, a.new, point) - displacement(b.old, b.new, point), PROGRESS)


@inline
def is_same_pose(a: SolidPose, b: SolidPose) -> bool:
    return is_zero(a.position - b.position) and same_basis(a.basis, b.basis)


@helper
def region_passed(old: SolidPose, new: SolidPose) -> Box:
    """A box around all that a solid passes between two poses."""
    both = union(old.bounds, new.bounds)
    return grown(both, chord_between(old.basis, new.basis) * length(both.high - both.low))


@inline
def has_travelled(old: SolidPose, new: SolidPose) -> bool:
    """A solid that has never moved can differ from `old` only if that comes from another world."""
    return new.has_moved and new.teleports == old.teleports and not is_same_pose(old, new)
