"""What a tick reads and writes."""

from __future__ import annotations

from typing import Annotated, NamedTuple

from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.movement.mover import Mover, StepSettings
from voxelcollide.kernels.runtime import Record, Table, helper
from voxelcollide.kernels.scene.nearby import Nearby, begin_query, upright_box
from voxelcollide.kernels.scene.records import Source
from voxelcollide.kernels.scene.separating_axes import overlap_at

STANDING, CROUCHING, CRAWLING = range(3)
SIGHTINGS = 4


class Keys(NamedTuple):
    forward: float
    left: float
    yaw: float
    jump: bool
    sprint: bool
    sneak: bool


class Pose(NamedTuple):
    height: float
    eye_height: float


class Tuning(Record):
    """A `Profile`, rounded to float32 wherever Minecraft holds the figure so."""

    half_width: float
    poses: Annotated[Table[Pose], 3]
    settings: StepSettings
    walk_speed: float
    sprint_speed: float
    sneak_factor: float
    air_acceleration: float
    sprint_air_acceleration: float
    swim_acceleration: float
    jump_speed: float
    sprint_jump_boost: float
    gravity: float
    horizontal_drag: float
    vertical_drag: float
    climb_speed: float
    fly_speed: float


class Sighting(NamedTuple):
    """Where a nearby solid was at the end of the last tick."""

    solid: int
    position: Vec3


class Walker(Record):
    """All that a player remembers between ticks, apart from position and velocity. Zeroed, it is a fresh player."""

    on_ground: bool
    hit_wall: bool
    hit_ceiling: bool
    ran_into_wall: bool  # squarely enough to end a sprint
    sprinting: bool
    was_sneaking: bool
    flying: bool
    in_water: bool
    in_lava: bool
    climbing: bool
    crushed: bool
    entangled: bool
    drag: Vec3
    pose: int
    jump_cooldown: int
    fall_distance: float
    landed_fall: float
    support: Source
    sightings: Annotated[Table[Sighting], SIGHTINGS]


class Player(Mover):
    """One walker during its tick."""

    tuning: Tuning
    walker: Walker
    keys: Keys
    probe: Nearby  # scratch space, for questions about a body other than the present one
    position: Vec3
    velocity: Vec3
    heading: Vec3  # where the keys lead, at most 1 long
    facing: Vec3
    water_depth: float  # negative when dry
    lava_depth: float


@helper
def take_size(player: Player, pose: int) -> None:
    height = player.tuning.poses[pose].height
    if height != player.body.high.y:
        begin_query(player, player.origin, upright_box(player.tuning.half_width, height), player.filter)


@helper
def fits(player: Player, pose: int) -> bool:
    """Whether the player would overlap nothing in this pose."""
    height = player.tuning.poses[pose].height
    at = player.position - player.origin
    if height == player.body.high.y:
        return overlap_at(player, at) <= OVERLAP
    begin_query(player.probe, player.origin, upright_box(player.tuning.half_width, height), player.filter)
    return overlap_at(player.probe, at) <= OVERLAP
