"""The state of one move, shared by its steps."""

from __future__ import annotations

from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.vector import Vec3, dot
from voxelcollide.kernels.runtime import List, Table, helper
from voxelcollide.kernels.scene.contacts import contact_point
from voxelcollide.kernels.scene.nearby import Nearby, Obstacle
from voxelcollide.kernels.scene.records import Source, same_source

# A slide stops after meeting this many planes without making progress.
MAX_PLANES = 8
SAME_NORMAL = 1 - 1e-9


class StepSettings(NamedTuple):
    """How a body treats steps and slopes."""

    step_height: float
    min_ground_y: float  # the cosine of the steepest walkable slope: a plane is gentle when |normal.y| reaches it
    max_gradient: float  # its tangent
    snap_down: float


class ContactRow(NamedTuple):
    point: Vec3
    normal: Vec3
    source: Source


class HalfSpace(NamedTuple):
    """The half-space where `dot(normal, point) >= offset`."""

    normal: Vec3
    offset: float


class Candidate(NamedTuple):
    """The least offset that lies in three half-spaces. A half-space with a zero normal holds everything."""

    offset: Vec3
    first: HalfSpace
    second: HalfSpace
    third: HalfSpace


class MoveOutcome(NamedTuple):
    at: Vec3  # the feet, relative to the origin
    on_ground: bool
    ground_normal: Vec3
    stopped_vertically: bool  # by the ground, a ceiling or a step
    hit_wall: bool
    on_triangles: bool  # the path among triangles gave this result


class Mover(Nearby):
    settings: StepSettings
    embedded: bool
    hit_unloaded: bool
    stays_in_blocks: bool  # a shallow overlap with the side of a block is left, as Minecraft leaves it
    start: Vec3  # where the move began, once a shallow overlap was undone
    ground: Source  # what the body last stood on, among triangles
    records_contacts: bool
    contacts: List[ContactRow]
    candidates: List[Candidate]
    plane_count: int
    planes: Annotated[Table[Vec3], MAX_PLANES]  # the normals that the current slide has met
    walls: Annotated[Table[Vec3], MAX_PLANES * MAX_PLANES]


@helper
def record_contact(mover: Mover, obstacle: Obstacle, at: Vec3, normal: Vec3) -> None:
    """Record a contact, unless it repeats one of the last few."""
    source = obstacle.source
    for index in range(max(len(mover.contacts) - MAX_PLANES, 0), len(mover.contacts)):
        known = mover.contacts[index]
        if same_source(known.source, source) and dot(known.normal, normal) > SAME_NORMAL:
            return
    mover.contacts.append(ContactRow(contact_point(mover, obstacle, at), normal, source))
