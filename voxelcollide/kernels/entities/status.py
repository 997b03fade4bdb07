"""The status of entities: what a report holds, and how the sorts other than walkers set theirs."""

from __future__ import annotations

import math
from typing import Annotated

from voxelcollide.kernels.character.fields import Status, Walker
from voxelcollide.kernels.character.liquids import immersion
from voxelcollide.kernels.character.state import as_support
from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.tolerances import MAX_BODY_SIZE, OVERLAP, PROGRESS, TOUCH
from voxelcollide.kernels.core.vector import ZERO, Box, Vec3, maximum, middle, minimum
from voxelcollide.kernels.entities.crowd import bounds_of, entity_layers
from voxelcollide.kernels.entities.fields import IDLE, NONE, Crowd
from voxelcollide.kernels.runtime import Record, Table, helper, inline
from voxelcollide.kernels.scene.blocks import LAVA, WATER
from voxelcollide.kernels.scene.filters import NO_IDS, meeting
from voxelcollide.kernels.scene.nearby import Nearby, begin_query
from voxelcollide.kernels.scene.records import NO_SOURCE, Source, is_unloaded

# As for a default body.
LEAST_GROUND_Y = math.cos(math.radians(50.0))


class StatusRow(Record):
    """A copy of an entity's status."""

    flags: int
    eye_height: float
    walkers: Annotated[Table[Walker], 1]


@inline
def clear_contacts(status: Status) -> None:
    status.on_ground = status.hit_wall = status.hit_ceiling = status.hit_unloaded = False
    status.support, status.ground_normal = NO_SOURCE, ZERO


@inline
def note_contact(status: Status, normal: Vec3, source: Source) -> None:
    if normal.y >= LEAST_GROUND_Y:
        status.on_ground, status.support, status.ground_normal = True, as_support(source), normal + ZERO
    elif normal.y <= -LEAST_GROUND_Y:
        status.hit_ceiling = True
    else:
        status.hit_wall = True
        status.hit_unloaded |= is_unloaded(source)


@inline
def report_fall(status: Status, is_wet: bool) -> None:
    fallen = 0.0 if is_wet else status.fall_distance
    status.landed_fall = fallen if status.on_ground and fallen > PROGRESS else 0.0
    status.fall_distance = 0.0 if status.on_ground else fallen


@inline
def fill_report(report: StatusRow, crowd: Crowd, row: int) -> None:
    report.flags, report.walkers[0] = crowd.flags[row], crowd.walkers[row]
    walker, profile = report.walkers[0], crowd.profiles[row]
    report.eye_height = 0.0 if profile == NONE else crowd.tunings[profile].poses[walker.pose].eye_height
    if report.flags & IDLE:
        walker.landed_fall, walker.ground_turn = 0.0, ZERO


@helper
def find_wetness(near: Nearby, crowd: Crowd, row: int, report: StatusRow) -> None:
    """No step needs it, so it is found only on request. Of a huge collider, only the middle counts."""
    bounds = bounds_of(crowd, row)
    half = minimum((bounds.high - bounds.low) * 0.5, Vec3(1.0, 1.0, 1.0) * (MAX_BODY_SIZE / 2))
    half = maximum(half - Vec3(OVERLAP, OVERLAP, OVERLAP), Vec3(TOUCH, TOUCH, TOUCH))
    box = Box(kept_in_world(middle(bounds) - half), kept_in_world(middle(bounds) + half))
    begin_query(near, ZERO, box, meeting(entity_layers(crowd, row), NO_IDS))
    report.walkers[0].in_water = immersion(near, box, WATER, False).depth >= 0.0
    report.walkers[0].in_lava = immersion(near, box, LAVA, False).depth >= 0.0
