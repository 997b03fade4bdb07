"""Following solids and entities from tick to tick, so that frames in between show them gliding."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from voxelcollide import AABB, Sphere, Vec3
from voxelcollide.viewer._render.arrays import Array, Color, rgba
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.viewer._render.models import INSTANCE, Model, creature, shape_model, solid_model
from voxelcollide.world import Entities, Entity, Solid, World

_UNTINTED = rgba("ffffff")
_ENTITY_COLORS = [rgba(code) for code in ("f0a0a4", "ece6da", "58b7c4", "e8b84c", "a88be0", "8fca6a")]
_MARKER = Sphere((0, 0, 0), 0.08)  # for an entity with no shape
_RECHECKED_PER_TICK = 8  # nothing announces a new collider, so the entities are looked at again in turn
_JUMP = 8.0  # an entity that moves further in a tick was put there, and does not glide
_TURN_SHARE = 0.35
_GOLDEN_ANGLE = 2.4
_STRIDE_RADIANS = 4.5  # for each block walked

_ACTOR = np.dtype(
    [
        ("id", np.int64),
        ("position", np.float64, 3),
        ("motion", np.float64, 3),  # in the last tick
        ("yaw", np.float64),
        ("turn", np.float64),  # in the last tick
        ("walked", np.float64),
        ("is_walker", np.bool_),
        ("radius", np.float64),
        ("model", np.intp),
        ("tint", np.uint8, 4),
    ]
)


class Batch(NamedTuple):
    """A model, and an array of INSTANCE for the places where it is drawn."""

    model: Model
    instances: Array


class _Prop:
    """A solid. Its model lies around its own center, since its triangles may be too far out for float32."""

    def __init__(self, solid: Solid) -> None:
        self.solid, self.position, self.motion = solid, solid.position, Vec3(0, 0, 0)
        self.has_moved = False
        self.center, self.half_extents = solid.bounds.center - solid.position, solid.bounds.half_extents
        triangles = solid.mesh.triangles if solid.mesh is not None else (solid.box or solid.bounds).to_triangles()
        self.model = solid_model(triangles - self.center, by_slope=solid.color is None)

    def batch(self, anchor: Array, share: float) -> Batch:
        offset = self.position + self.center - self.motion * (1 - share) - anchor.tolist()
        return Batch(self.model, np.array([(offset, (0, 0, 1), self.solid.color or _UNTINTED)], INSTANCE))


class Cast:
    """Everything in the picture that is not a block.

    Attributes:
        colors: Entities to recolor on the next tick.
        scenery_revision: Changes when the set of solids that have never moved does.
    """

    def __init__(self, world: World, entities: Entities) -> None:
        self.colors: dict[int, Color] = {}
        self.scenery_revision = 0
        self._world, self._entities = world, entities
        self._props: dict[int, _Prop] = {}
        self._prop_boxes = np.zeros((0, 2, 3))
        self._actors = np.zeros(0, _ACTOR)
        self._models: dict[Model, int] = {}
        self._next_recheck = 0
        self._is_still, self._world_revision = False, -1
        self.tick()

    def tick(self) -> None:
        if not self._is_still or self._world_revision != self._world.revision:
            self._follow_solids()
        self._follow_entities()

    def solids(self, camera: Camera, share: float) -> list[Batch]:
        """The solids in the picture."""
        seen = camera.sees(self._prop_boxes[:, 0], self._prop_boxes[:, 1]).tolist()
        return [prop.batch(camera.anchor, share) for prop, s in zip(self._props.values(), seen, strict=True) if s]

    def shadow_casters(self, camera: Camera, share: float, *, moving: bool) -> list[Batch]:
        return [prop.batch(camera.anchor, share) for prop in self._props.values() if prop.has_moved == moving]

    def solids_near(self, box: AABB) -> list[Solid]:
        gaps = np.abs(self._prop_boxes[:, 0] - box.center) - self._prop_boxes[:, 1] - box.half_extents
        return [prop.solid for prop, gap in zip(self._props.values(), gaps.max(axis=1), strict=True) if gap <= 0]

    def actors(self, camera: Camera, share: float) -> list[Batch]:
        """The entities in range. Those behind the camera are kept for their shadows."""
        self._recolor()
        actors = self._actors
        if not len(actors):
            return []
        places = actors["position"] - actors["motion"] * (1 - share)
        speeds = np.hypot(actors["motion"][:, 0], actors["motion"][:, 2])
        instances = np.empty(len(actors), INSTANCE)
        instances["offset"], instances["tint"] = places - camera.anchor, actors["tint"]
        pose = instances["pose"]
        pose[:, 0], pose[:, 2] = actors["yaw"] - actors["turn"] * (1 - share), 1
        pose[:, 1] = np.sin((actors["walked"] + speeds * share) * _STRIDE_RADIANS) * np.minimum(speeds * 15, 1)
        distances = np.linalg.norm(places - camera.eye, axis=1)
        # A ball that has only just left the eye would fill the picture.
        is_shown = (distances < camera.reach + actors["radius"]) & (distances > np.minimum(actors["radius"] * 4, 0.6))
        rows = np.flatnonzero(is_shown)
        rows = rows[np.argsort(actors["model"][rows], kind="stable")]
        numbers, starts = np.unique(actors["model"][rows], return_index=True)
        models = list(self._models)
        return [Batch(models[n], part) for n, part in zip(numbers, np.split(instances[rows], starts)[1:], strict=True)]

    def _follow_solids(self) -> None:
        before = self._props
        scenery = [number for number, prop in before.items() if not prop.has_moved]
        self._props = {solid.id: before.get(solid.id) or _Prop(solid) for solid in self._world.solids}
        self._is_still, self._world_revision = True, self._world.revision
        for prop in self._props.values():
            if prop.has_moved or prop.position != prop.solid.position:
                prop.motion, prop.position = prop.solid.position - prop.position, prop.solid.position
                prop.has_moved, self._is_still = True, False
        boxes = [(prop.position + prop.center, prop.half_extents) for prop in self._props.values()]
        self._prop_boxes = np.array(boxes).reshape(-1, 2, 3)
        self.scenery_revision += scenery != [number for number, prop in self._props.items() if not prop.has_moved]

    def _follow_entities(self) -> None:
        ids = self._entities.ids
        positions = self._entities.get_positions(ids)
        if not np.array_equal(ids, self._actors["id"]):
            self._enroll(ids, positions)
        actors = self._actors
        if not len(actors):
            return
        motion = positions - actors["position"]
        motion[np.abs(motion).max(axis=1) > _JUMP] = 0
        actors["walked"] += np.hypot(actors["motion"][:, 0], actors["motion"][:, 2])
        is_walking = actors["is_walker"] & (np.hypot(motion[:, 0], motion[:, 2]) > 0.01)
        askew = (np.arctan2(-motion[:, 0], motion[:, 2]) - actors["yaw"] + math.pi) % math.tau - math.pi
        actors["turn"] = askew * is_walking * _TURN_SHARE
        actors["yaw"] += actors["turn"]
        actors["position"], actors["motion"] = positions, motion
        for _ in range(min(_RECHECKED_PER_TICK, len(actors))):
            self._next_recheck = (self._next_recheck + 1) % len(actors)
            self._dress(self._next_recheck)
        if len(self._models) > 2 * len(actors):  # colliders that keep changing leave a trail of models
            used, actors["model"] = np.unique(actors["model"], return_inverse=True)
            models = list(self._models)
            self._models = {models[old]: new for new, old in enumerate(used.tolist())}

    def _enroll(self, ids: Array, positions: Array) -> None:
        known, was_known = self._actors, np.isin(ids, self._actors["id"])
        self._actors = np.zeros(len(ids), _ACTOR)
        self._actors["id"], self._actors["position"] = ids, positions
        self._actors["tint"] = np.array(_ENTITY_COLORS)[(ids - 1) % len(_ENTITY_COLORS)]
        self._actors["yaw"] = ids * _GOLDEN_ANGLE  # until a walker moves, so that a herd does not stand in line
        self._actors[was_known] = known[np.isin(known["id"], ids)]
        for row in np.flatnonzero(~was_known).tolist():
            self._dress(row)

    def _dress(self, row: int) -> None:
        actor = self._actors[row]
        entity = self._entities.get(int(actor["id"]))
        model = _model_for(entity)
        actor["model"], actor["radius"] = self._models.setdefault(model, len(self._models)), model.radius
        actor["is_walker"] = entity.profile is not None and entity.collider is None
        actor["yaw"] *= actor["is_walker"]

    def _recolor(self) -> None:
        for entity in list(self.colors):
            row = int(np.searchsorted(self._actors["id"], entity))
            if row < len(self._actors) and self._actors["id"][row] == entity:
                self._actors["tint"][row] = self.colors.pop(entity)
            elif entity not in self._entities:
                del self.colors[entity]


def _model_for(entity: Entity) -> Model:
    if entity.collider is None and entity.profile is not None:
        return creature(entity.profile.width, entity.profile.height)
    return shape_model(entity.collider or _MARKER)
