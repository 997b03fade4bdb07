"""What a tick reads and writes."""

from __future__ import annotations

from typing import Annotated, NamedTuple

from voxelcollide.kernels.character.fields import SOME_BLOCK, Keys, Status, Walker
from voxelcollide.kernels.character.footing import Stance
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import ZERO, Vec3, shifted
from voxelcollide.kernels.movement.mover import StepSettings
from voxelcollide.kernels.movement.riding import Rider
from voxelcollide.kernels.runtime import Record, Table, helper, inline
from voxelcollide.kernels.scene.cubes import is_known_clear
from voxelcollide.kernels.scene.land import must_wait
from voxelcollide.kernels.scene.nearby import Nearby, begin_query, upright_box
from voxelcollide.kernels.scene.records import AIR, NO_CELL, Scene, Source
from voxelcollide.kernels.scene.separating_axes import overlap_at


class Pose(NamedTuple):
    height: float
    eye_height: float


class RideTime(NamedTuple):
    """A frame's first tick rides for them all. A game moves its solids before that frame, or after the last."""

    ticks: int  # of this frame
    earlier_ticks: int  # of the last frame that had any, or 0


ONE_TICK = RideTime(1, 0)


class Tuning(Record):
    """A `Profile` in Minecraft's units, and rounded to float32 wherever Minecraft holds the figure so."""

    half_width: float
    poses: Annotated[Table[Pose], 3]
    settings: StepSettings
    walk_speed: float
    sprint_speed: float
    sprint_factor: float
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
    fly_acceleration: float
    rest_speed: float
    rest_speed_squared: float
    mask: int
    keeps_ground_velocity: bool
    mob: bool
    charges_jump: bool
    may_tick_plainly: bool  # it has Minecraft's rate, and none of the rules of a mount
    size: float  # the larger of its width and its height
    tick_seconds: float
    tick_length: float  # in ticks of 1/20 s
    jump_length: float  # of a jump on level ground, likewise
    jump_pace: float  # how fast time passes for the height of a jump, so that it lasts as long as at 20 ticks a second
    strafe_factor: float
    back_factor: float


class Player(Rider):
    """One walker during its tick."""

    tuning: Tuning
    walker: Walker
    keys: Keys
    probe: Nearby  # scratch space, for questions about a body other than the present one
    position: Vec3
    velocity: Vec3
    heading: Vec3  # where the keys lead, at most 1 long
    facing: Vec3
    key_strength: float  # of a key that is fully pressed
    thrust: Vec3  # what keys and currents have added to the velocity in this tick
    gravity: float  # in this tick
    ride_ticks: float  # the time that its ride stands for
    earlier_ticks: float  # as in `RideTime`
    is_submerged: bool  # Minecraft judges this by where the eyes were a tick ago
    first_axis: int  # along which its move went once it had risen or fallen: X or Z, or Y if it went straight
    has_felt_bubbles: bool
    is_pinned: bool  # crushed, and still inside the solid
    trusts_support: bool  # no gravity presses it down, so ground right under it makes it `on_ground`
    water_depth: float  # negative when dry
    lava_depth: float


@inline
def set_up(player: Player, probe: Nearby, scene: Scene) -> Player:
    """Every kernel makes its player by `set_up(local(Player), local(Nearby), scene)`, and then begins each tick."""
    player.probe = probe
    player.scene = probe.scene = scene
    return player


@inline
def as_support(source: Source) -> Source:
    """Without the block's number, which differs between equal worlds that were built in another order."""
    return Source(NO_CELL, AIR, source.solid) if source.block == AIR else Source(source.cell, SOME_BLOCK, source.solid)


@inline
def cling_to(walker: Walker, solid: int) -> None:
    """A ladder or a cobweb holds it: that of a solid, which will carry it, or else the world's."""
    if solid != walker.deck:
        walker.deck, walker.deck_velocity = solid, ZERO


@inline
def hold(status: Status) -> None:
    """The tick of anything that waits for land. It reports no fall, ride or crush again."""
    status.hit_unloaded, status.crushed, status.landed_fall = True, False, 0.0
    status.ground_velocity = status.ground_turn = ZERO


@inline
def waits(scene: Scene, tuning: Tuning, walker: Walker, position: Vec3) -> bool:
    """Whether a walker is in unloaded land. If so, this has been its tick."""
    if not must_wait(scene, shifted(upright_box(tuning.half_width, 0.0), position)):
        return False
    walker.was_crushed |= walker.crushed
    hold(walker)
    walker.in_water = walker.in_lava = walker.in_powder_snow = False  # its next tick feels them anew
    walker.carry_ticks, walker.carried = 0, ZERO
    return True


@inline
def stance_of(player: Player) -> Stance:
    return Stance(player.position, player.walker.support, player.filter.layers.world_mask)


@helper
def take_size(player: Player, pose: int) -> None:
    height = player.tuning.poses[pose].height
    if height != player.body.high.y:
        begin_query(player, player.origin, upright_box(player.tuning.half_width, height), player.filter)


@inline
def fits(player: Player, pose: int) -> bool:
    """Whether the player would overlap nothing in this pose."""
    height = player.tuning.poses[pose].height
    return (height <= player.body.high.y and is_known_clear(player, player.position)) or _has_room(player, height)


@helper
def _has_room(player: Player, height: float) -> bool:
    at = player.position - player.origin
    if height == player.body.high.y:
        return overlap_at(player, at) <= OVERLAP
    begin_query(player.probe, player.origin, upright_box(player.tuning.half_width, height), player.filter)
    return overlap_at(player.probe, at) <= OVERLAP
