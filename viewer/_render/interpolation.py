"""Render interpolation for a fixed time step: each frame draws solids and entities between their last two ticks.

`tick_fraction` runs from 0, the state before the last tick, to 1, the state after it. Nothing is extrapolated.
"""

from __future__ import annotations

import math
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from voxelcollide import AABB, Sphere, Vec3
from voxelcollide.viewer._render.arrays import Array, Color, rgba
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.viewer._render.models import INSTANCE, UNTINTED, Batch, Model, creature, model_of_kind, shape_model
from voxelcollide.viewer._render.pose import LAND, DrawnPose
from voxelcollide.viewer._render.solids import TrackedSolid
from voxelcollide.world import Entities, Entity, Solid, World

TELEPORT_DISTANCE = 8.0  # a move in one tick that exceeds the velocity by more is not interpolated

_ENTITY_COLORS = [rgba(code) for code in ("f0a0a4", "ece6da", "58b7c4", "e8b84c", "a88be0", "8fca6a")]
_KIND_COLORS = {"minecart": "8d9199", "boat": "b08d55", "horse": "8a5632", "arrow": "f0e0b0", "tnt": "d23a28"}
_KIND_COLORS |= {"zombie": "2f7f78", "skeleton": "c8c8c0", "creeper": "58b04a"}
_KIND_COLORS |= {"pig": "f2a3a8", "sheep": "f0ece2", "cow": "5a4030", "wolf": "b9793c", "chicken": "f6f2e8"}
_KIND_COLORS |= {"snowball": "f4f8ff", "ender_pearl": "1f6b5c", "falling_block": "dbcf9c", "spider": "3a302c"}
_KIND_COLORS |= {"enderman": "1c1822", "husk": "a08c62", "drowned": "3f9488", "villager": "7a5540"}
_TRIGGER_COLOR = rgba("ffe14d40")
_MARKER = Sphere((0, 0, 0), 0.08)  # for an entity with no shape
# The components that decide how an entity is drawn.
_DRAWN_FROM = attrgetter("collider", "profile", "kind", "parent", "trigger", "seat_height", "rails")
_TURN_SHARE = 0.35  # in 1/20 s
_STRIDE_RADIANS = 4.5  # for each block walked

_ENTITY_ROW = np.dtype(
    [
        ("id", np.int64),
        ("position", np.float64, 3),
        ("motion", np.float64, 3),  # in the last tick
        ("ridden", np.float64, 3),  # the part of the motion that came from moving ground
        ("pace", np.float64),  # the horizontal length of the rest of the motion
        ("yaw", np.float64),
        ("turn", np.float64),  # in the last tick
        ("heading", np.float64),  # the yaw that it turns to
        ("own_yaw", np.float64),  # the entity's `yaw`, as last read
        ("walked", np.float64),
        ("turns", np.bool_),  # it has a model, and the game has not set the yaw of that
        ("faces_ahead", np.bool_),  # it turns to where it walks or flies
        ("is_eased", np.bool_),  # it takes some ticks over a turn
        ("is_aloft", np.bool_),  # in the air, where it drifts as its last ground moved
        ("is_attached", np.bool_),  # its legs rest
        ("is_bare_trigger", np.bool_),  # it has neither a color nor a model, so only the collision overlay shows it
        ("is_new", np.bool_),  # it has not been drawn
        ("radius", np.float64),
        ("model", np.intp),
        ("tint", np.uint8, 4),
    ]
)


class Style(NamedTuple):
    """What a game has chosen for an entity. None leaves the choice to the viewer."""

    color: Color | None = None
    model: Model | None = None
    yaw: float | None = None  # in radians

    def tint(self, default: Color) -> Color:
        return self.color or (UNTINTED if self.model and self.model.is_painted else default)


class Interpolator:
    """Tracks every solid and entity from tick to tick, and turns them into batches to draw.

    Attributes:
        static_revision: Changes when the set of solids that have never moved does.
    """

    def __init__(self, world: World, entities: Entities) -> None:
        self.static_revision = 0
        self._world = world
        self._entities = entities
        self._styles: dict[int, Style] = {}
        self._restyled: set[int] = set()
        self._solids: dict[Solid, TrackedSolid] = {}  # not by id, which `World.restore` frees for another
        self._solid_boxes = np.zeros((0, 2, 3))
        self._has_ships = False
        self._rows = np.zeros(0, _ENTITY_ROW)
        self._models: dict[Model, int] = {}
        self._drawn_from: dict[int, tuple[object, ...]] = {}
        self._component_revision = entities.component_revision
        self._tick_length = 1.0
        self._is_static = False
        self._world_revision = -1
        self.tick()

    def tick(self, tick_length: float = 1.0) -> None:
        """`tick_length` is in twentieths of a second."""
        self._tick_length = tick_length
        if not self._is_static or self._world_revision != self._world.revision:
            self._follow_solids()
        self._follow_entities()

    def match_entities(self) -> None:
        """Catch up with new, changed and destroyed entities. Call it before a step, or a new one skips its first."""
        ids = self._entities.ids
        if not np.array_equal(ids, self._rows["id"]):
            self._match_rows(ids)
        if self._component_revision != self._entities.component_revision:
            self._component_revision = self._entities.component_revision
            for row, entity in enumerate(ids.tolist()):
                if _DRAWN_FROM(self._entities.get(entity)) != self._drawn_from[entity]:
                    self._update_looks(row)

    def style_of(self, entity: int | None) -> Style:
        return self._styles.get(entity or 0, Style())

    def restyle(self, entity: int, **changes: Any) -> None:
        """Change fields of an entity's `Style`."""
        if (style := self.style_of(entity)._replace(**changes)) != self.style_of(entity):
            self._styles[entity] = style
            self._restyled.add(entity)

    def solid_batches(self, camera: Camera, tick_fraction: float) -> list[Batch]:
        """The solids in the picture."""
        seen = camera.sees(self._solid_boxes[:, 0], self._solid_boxes[:, 1]).tolist()
        return [
            tracked.batch(camera.anchor, tick_fraction)
            for tracked, s in zip(self._solids.values(), seen, strict=True)
            if s and tracked.model
        ]

    def shadow_casters(self, camera: Camera, tick_fraction: float, *, moving: bool) -> list[Batch]:
        return [
            tracked.batch(camera.anchor, tick_fraction)
            for tracked in self._solids.values()
            if tracked.model and tracked.has_moved == moving
        ]

    def solids_near(self, box: AABB) -> list[Solid]:
        gaps = np.abs(self._solid_boxes[:, 0] - box.center) - self._solid_boxes[:, 1] - box.half_extents
        return [tracked.solid for tracked, gap in zip(self._solids.values(), gaps.max(axis=1), strict=True) if gap <= 0]

    def ships_near(self, point: Vec3, reach: float) -> list[TrackedSolid]:
        """Nearest first. One that has been removed since the last tick is left out."""
        if not self._has_ships:
            return []
        gaps = (np.abs(self._solid_boxes[:, 0] - point) - self._solid_boxes[:, 1]).max(axis=1)
        tracked, present = list(self._solids.values()), set(self._world.solids)
        near = (tracked[row] for row in np.argsort(gaps)[: np.count_nonzero(gaps <= reach)].tolist())
        return [each for each in near if each.model is None and each.solid in present]

    def tracked(self, solid: Solid) -> TrackedSolid:
        """A solid that was added since the last tick counts as still."""
        return self._solids.get(solid) or TrackedSolid(solid)

    def pose_of(self, solid: Solid | None, tick_fraction: float) -> DrawnPose:
        """Where the blocks of a ship are drawn, or else those of the land."""
        return LAND if solid is None else self.tracked(solid).pose(tick_fraction)

    def entity_batches(
        self, camera: Camera, tick_fraction: float, hidden: int | None = None, *, bare_triggers: bool = False
    ) -> list[Batch]:
        """The entities in range, but for the `hidden` one. Those behind the camera are kept for their shadows."""
        self._apply_styles()
        table = self._rows
        table["is_new"] = False
        if not len(table):
            return []
        places = table["position"] - table["motion"] * (1 - tick_fraction)
        speeds = table["pace"]
        instances = np.empty(len(table), INSTANCE)
        instances["offset"] = places - camera.anchor
        instances["tint"] = table["tint"]
        pose = instances["pose"]
        pose[:, 0] = table["yaw"] - table["turn"] * (1 - tick_fraction)
        pose[:, 2] = 1
        swing = np.minimum(speeds / self._tick_length * 15, 1) * ~table["is_attached"]
        pose[:, 1] = np.sin((table["walked"] + speeds * tick_fraction) * _STRIDE_RADIANS) * swing
        distances = np.linalg.norm(places - camera.eye, axis=1)
        # A ball that has only just left the eye would fill the picture.
        is_shown = (distances < camera.reach + table["radius"]) & (distances > np.minimum(table["radius"] * 4, 0.6))
        rows = np.flatnonzero(is_shown & (table["id"] != hidden) & (bare_triggers | ~table["is_bare_trigger"]))
        rows = rows[np.argsort(table["model"][rows], kind="stable")]
        numbers, starts = np.unique(table["model"][rows], return_index=True)
        models = list(self._models)
        return [Batch(models[n], part) for n, part in zip(numbers, np.split(instances[rows], starts)[1:], strict=True)]

    def _follow_solids(self) -> None:
        before = self._solids
        static = [solid for solid, tracked in before.items() if not tracked.has_moved]
        own = [solid for solid in self._world.solids if solid.entity is None]  # the rest are drawn as entities
        self._solids = {solid: self.tracked(solid) for solid in own}
        self._world_revision = self._world.revision
        for tracked in self._solids.values():
            tracked.follow()
        self._is_static = not any(tracked.has_moved for tracked in self._solids.values())
        self._has_ships = any(tracked.model is None for tracked in self._solids.values())
        self._solid_boxes = np.array([tracked.box for tracked in self._solids.values()]).reshape(-1, 2, 3)
        self.static_revision += static != [solid for solid, tracked in self._solids.items() if not tracked.has_moved]

    def _follow_entities(self) -> None:
        self.match_entities()
        table = self._rows
        if not len(table):
            return
        positions = self._entities.get_positions(table["id"])
        motion = positions - table["position"]
        if len(far := np.flatnonzero(np.abs(motion).max(axis=1) > TELEPORT_DISTANCE)):
            unexplained = motion[far] - self._entities.get_velocities(table["id"][far])
            motion[far[np.abs(unexplained).max(axis=1) > TELEPORT_DISTANCE]] = 0
        ground_turn = self._follow_ground()
        x, _, z = (motion - table["ridden"]).T
        table["walked"] += table["pace"]
        table["pace"] = np.hypot(x, z)
        self._follow_yaws(np.arctan2(-x, z), ground_turn)
        table["position"] = positions
        table["motion"] = motion
        if len(self._models) > 2 * len(table):  # drop the models that changed colliders no longer use
            used, table["model"] = np.unique(table["model"], return_inverse=True)
            models = list(self._models)
            self._models = {models[old]: new for new, old in enumerate(used.tolist())}

    def _follow_yaws(self, course: Array, ground_turn: Array | float) -> None:
        """Turn each model to its course or its entity's yaw. At rest, it turns with the ground."""
        table = self._rows
        yaws = np.where(table["turns"], np.radians(self._entities.get_yaws(table["id"])), table["own_yaw"])
        is_moving = table["pace"] > 0.01 * self._tick_length
        heading = np.where(is_moving | (yaws != table["own_yaw"]), yaws, table["heading"] + ground_turn)
        takes_course = is_moving & table["faces_ahead"]
        share = np.where(table["is_eased"], 1 - (1 - _TURN_SHARE) ** self._tick_length, 1)
        own_turn = _shorter_way(np.where(takes_course, course, heading) - table["yaw"] - ground_turn) * share
        table["turn"] = (own_turn + ground_turn) * table["turns"]
        table["yaw"] += table["turn"]
        table["heading"], table["own_yaw"] = np.where(takes_course, table["yaw"], heading), yaws

    def _follow_ground(self) -> Array | float:
        """Note how far the ground has carried each entity, and return the radians that it has turned each."""
        table = self._rows
        if self._is_static:
            table["ridden"] = 0
            return 0.0
        status = self._entities.get_status(table["id"])
        is_held = status.on_ground | status.in_water | status.flying | status.ground_velocity.any(axis=1)
        lands = status.on_ground & table["is_aloft"]  # so it still drifted in this tick
        table["ridden"][is_held & ~lands] = status.ground_velocity[is_held & ~lands]
        table["is_aloft"] = ~is_held
        turns: Array = np.radians(status.ground_turn)
        return turns

    def _match_rows(self, ids: Array) -> None:
        known = self._rows
        was_known = np.isin(ids, self._rows["id"])
        self._rows = np.zeros(len(ids), _ENTITY_ROW)
        self._rows["id"] = ids
        self._rows["position"] = self._entities.get_positions(ids)
        self._rows["is_new"] = True
        is_kept = np.isin(known["id"], ids)
        self._rows[was_known] = known[is_kept]
        for entity in known["id"][~is_kept].tolist():
            del self._drawn_from[entity]
        styled = np.fromiter(self._styles, np.int64)
        for entity in styled[~np.isin(styled, ids)].tolist():
            del self._styles[entity]
        for row in np.flatnonzero(~was_known).tolist():
            entry = self._rows[row]
            entry["yaw"] = entry["heading"] = entry["own_yaw"] = _first_yaw(self._entities.get(int(entry["id"])))
            self._update_looks(row)

    def _update_looks(self, row: int) -> None:
        entry = self._rows[row]
        entity = self._entities.get(int(entry["id"]))
        self._drawn_from[entity.id] = _DRAWN_FROM(entity)
        style = self.style_of(entity.id)
        figure = style.model or _figure_for(entity)
        model = figure or shape_model(entity.collider or _MARKER)
        entry["model"] = self._models.setdefault(model, len(self._models))
        entry["radius"] = model.radius
        entry["is_bare_trigger"] = entity.trigger and not (figure or style.color or entity.kind in _KIND_COLORS)
        entry["tint"] = _TRIGGER_COLOR if entry["is_bare_trigger"] else style.tint(_color_for(entity))
        entry["is_attached"] = entity.parent is not None
        is_free_walker = entity.profile is not None and entity.parent is None and entity.seat_height is None
        entry["turns"] = figure is not None and style.yaw is None
        entry["faces_ahead"] = is_free_walker or entity.kind == "arrow"
        entry["is_eased"] = is_free_walker or entity.rails
        if not entry["turns"]:
            turn = _shorter_way((style.yaw or 0.0) - entry["yaw"])
            entry["yaw"] += turn
            entry["turn"] = 0 if entry["is_new"] else _shorter_way(entry["turn"] + turn)

    def _apply_styles(self) -> None:
        """An entity that has no row yet gets its style with its row."""
        while self._restyled:
            entity = self._restyled.pop()
            row = int(np.searchsorted(self._rows["id"], entity))
            if row < len(self._rows) and self._rows["id"][row] == entity and entity in self._entities:
                self._update_looks(row)


def _shorter_way(radians: Any) -> Any:
    return (radians + math.pi) % math.tau - math.pi


def _first_yaw(entity: Entity) -> float:
    x, _, z = entity.velocity
    return math.atan2(-x, z) if entity.kind == "arrow" and (x or z) else math.radians(entity.yaw)


def _figure_for(entity: Entity) -> Model | None:
    """None for one that is drawn as its collider, which never turns."""
    if entity.collider is None and entity.profile is not None:
        return creature(entity.profile.width, entity.profile.height, is_horse=entity.kind == "horse")
    return model_of_kind(entity.kind)


def _color_for(entity: Entity) -> Color:
    code = _KIND_COLORS.get(entity.kind or "")
    return rgba(code) if code else _ENTITY_COLORS[(entity.id - 1) % len(_ENTITY_COLORS)]
