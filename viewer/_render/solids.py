"""Following a solid from tick to tick, and finding its pose in between."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from voxelcollide import AABB, Vec3, rotation_matrix
from voxelcollide.viewer._render.arrays import Array
from voxelcollide.viewer._render.blocks.mesher import chunk_boxes
from voxelcollide.viewer._render.limits import clipped_box
from voxelcollide.viewer._render.models import INSTANCE, UNTINTED, Batch, Model, solid_model
from voxelcollide.viewer._render.pose import DrawnPose
from voxelcollide.world import TICK_SECONDS, Solid, World

_STILL = Vec3(0, 0, 0)
_POINT = AABB(_STILL, _STILL)
_LEAST_SINE = 1e-7  # with a smaller one, a turn is taken for none or for half a circle


class _Turn(NamedTuple):
    axis: Vec3
    degrees: float


class TrackedSolid:
    """A solid. Its model lies around its own center, since its triangles may be too far out for float32.

    Attributes:
        box: The center and the half extents of a box that holds it throughout the last tick.
        model: None for a ship, whose blocks are meshed as terrain is.
    """

    def __init__(self, solid: Solid) -> None:
        self.solid = solid
        self.has_moved = False
        self.model: Model | None = None
        bounds = (solid.box if solid.mesh is None else solid.mesh.bounds) or _POINT
        color = solid.color or (solid.material and solid.material.color)
        if solid.blocks is None:
            triangles = bounds.to_triangles() if solid.mesh is None else solid.mesh.triangles
            flow = solid.material.surface_velocity if solid.material else _STILL
            self.model = solid_model(triangles - bounds.center, by_slope=color is None, flow=flow / TICK_SECONDS)
        self._tint = color or UNTINTED
        self._own_bounds = bounds
        self._blocks_revision = -1
        self._position = solid.position
        self._rotation = solid.rotation
        self._center = self._position + _turned(self._rotation, bounds.center)
        self._motion = _STILL  # of its center, in the last tick
        self._turn: _Turn | None = None
        self.box = self._swept_box()

    def follow(self) -> None:
        """Take in one tick's change."""
        if self.model is None and (blocks := self.solid.blocks) and blocks.revision != self._blocks_revision:
            self._fit_to(blocks)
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
        assert self.model is not None
        center, rotation = self._between_ticks(tick_fraction)
        return Batch(self.model, np.array([(center - anchor.tolist(), (0, 0, 1), self._tint)], INSTANCE), rotation)

    def pose(self, tick_fraction: float) -> DrawnPose:
        center, rotation = self._between_ticks(tick_fraction)
        return DrawnPose(center - _turned(rotation, self._own_bounds.center), rotation)

    def next_ride(self, point: Vec3) -> Vec3:
        """How far it has moved a point since the last tick. Its riders follow only in their next."""
        return self.solid.to_world(DrawnPose(self._position, self._rotation).to_local(point)) - point

    def _between_ticks(self, tick_fraction: float) -> tuple[Vec3, Array]:
        """Its center and rotation. It follows a screw motion, as it does for its riders: so a hinge stays in place."""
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
        return self._center - back, rotation

    def _fit_to(self, blocks: World) -> None:
        self._blocks_revision = blocks.revision
        corners = chunk_boxes(list(blocks.chunks())).reshape(-1, 3)
        self._own_bounds = clipped_box(corners.min(axis=0), corners.max(axis=0)) if len(corners) else _POINT
        self._center = self._position + _turned(self._rotation, self._own_bounds.center)
        self.box = self._swept_box()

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
