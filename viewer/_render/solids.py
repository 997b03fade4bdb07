"""Following a solid from tick to tick, and finding its pose in between."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from voxelcollide import AABB, Vec3, rotation_matrix
from voxelcollide.viewer._render.arrays import Array
from voxelcollide.viewer._render.models import INSTANCE, UNTINTED, Batch, solid_model
from voxelcollide.world import TICK_SECONDS, Solid

_STILL = Vec3(0, 0, 0)
_LEAST_SINE = 1e-7  # with a smaller one, a turn is taken for none or for half a circle


class _Turn(NamedTuple):
    axis: Vec3
    degrees: float


class TrackedSolid:
    """A solid. Its model lies around its own center, since its triangles may be too far out for float32.

    Attributes:
        box: The center and the half extents of a box that holds it throughout the last tick.
    """

    def __init__(self, solid: Solid) -> None:
        self.solid = solid
        self.has_moved = False
        bounds = (solid.box if solid.mesh is None else solid.mesh.bounds) or AABB(_STILL, _STILL)
        triangles = bounds.to_triangles() if solid.mesh is None else solid.mesh.triangles
        color = solid.color or (solid.material and solid.material.color)
        flow = solid.material.surface_velocity if solid.material else _STILL
        self._model = solid_model(triangles - bounds.center, by_slope=color is None, flow=flow / TICK_SECONDS)
        self._tint = color or UNTINTED
        self._own_bounds = bounds
        self._position = solid.position
        self._rotation = solid.rotation
        self._center = self._position + _turned(self._rotation, bounds.center)
        self._motion = _STILL  # of its center, in the last tick
        self._turn: _Turn | None = None
        self.box = self._swept_box()

    def follow(self) -> None:
        """Take in one tick's change."""
        position = self.solid.position
        rotation = self.solid.rotation
        has_turned = rotation.tobytes() != self._rotation.tobytes()
        if self.has_moved or has_turned or position != self._position:
            center = position + _turned(rotation, self._own_bounds.center)
            self._motion = center - self._center
            self._turn = _turn_of(rotation @ self._rotation.T) if has_turned else None
            self._position = position
            self._rotation = rotation
            self._center = center
            self.has_moved = True
            self.box = self._swept_box()

    def batch(self, anchor: Array, tick_fraction: float) -> Batch:
        """Between ticks it follows a screw motion, as it does for its riders: so a hinge stays where it is."""
        early = 1 - tick_fraction
        rotation = self._rotation
        back = self._motion * early
        if self._turn is not None:
            axis, degrees = self._turn
            rotation = rotation_matrix(axis, -degrees * early) @ rotation
            along = axis * axis.dot(self._motion)
            chord_share = math.sin(math.radians(degrees * early / 2)) / math.sin(math.radians(degrees / 2))
            chord = _turned(rotation_matrix(axis, degrees * tick_fraction / 2), self._motion - along) * chord_share
            back = along * early + chord
        offset = self._center - back - anchor.tolist()
        return Batch(self._model, np.array([(offset, (0, 0, 1), self._tint)], INSTANCE), rotation)

    def _swept_box(self) -> tuple[Vec3, Array]:
        own = self._own_bounds.half_extents
        half_extents = np.abs(self._rotation) @ own
        travel = np.abs(self._motion)
        if self._turn is not None:
            half_extents = np.minimum(half_extents + math.radians(self._turn.degrees) * own.length(), own.length())
            travel = np.full(3, self._motion.length())
        return self._center - self._motion / 2, half_extents + travel / 2


def _turned(rotation: Array, vector: Vec3) -> Vec3:
    return Vec3(*(rotation @ vector).tolist())


def _turn_of(rotation: Array) -> _Turn | None:
    """The shorter way round."""
    skew = (rotation - rotation.T) / 2
    axis = Vec3(*skew[(2, 0, 1), (1, 2, 0)].tolist())  # as long as the angle's sine
    cosine = (rotation.trace() - 1) / 2
    if axis.length() > _LEAST_SINE:
        return _Turn(axis.normalized(), math.degrees(math.atan2(axis.length(), cosine)))
    if cosine > 0:
        return None
    along_axis = rotation + np.eye(3)  # for half a circle, each of these rows lies along the axis
    return _Turn(Vec3(*along_axis[along_axis.diagonal().argmax()].tolist()).normalized(), 180.0)
