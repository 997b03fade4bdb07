"""Where the player is seen from: its eyes between two ticks, and the camera behind it in third person."""

from __future__ import annotations

import math

from voxelcollide import Vec3
from voxelcollide.viewer._play.aiming import Sight
from voxelcollide.viewer._render.arrays import Array
from voxelcollide.viewer._render.interpolation import TELEPORT_DISTANCE
from voxelcollide.viewer._render.limits import clipped_box
from voxelcollide.world import MINECRAFT, Character, Hit, Solid, World, look_direction

_LAG_KEPT = 0.55  # the share of a step's jolt that the eyes still lag behind after 1/20 s
_LONGEST_NUDGE = 1.0  # a player that a game has put further away than this is seen there at once
_DEEPEST_JUMP = 4.0  # a player that has fallen further has left its deck
# For a body of Minecraft's size.
_SHOULDER = 0.5  # how far the line of sight passes above the eyes, and to their right
_BOOM_LENGTH = 4.0
_CAMERA_RADIUS = 0.1


class Viewpoint:
    """It only watches the player, so it is as smooth under a game's own controller as under the viewer's."""

    def __init__(self, player: Character, first_seen: Sight) -> None:
        self._player = player
        self._first_seen = first_seen
        self.reset()

    def reset(self) -> None:
        """Jump to where the player is."""
        self._motion = Vec3(0, 0, 0)
        self._lag = self._earlier_lag = 0.0
        self._deck: tuple[Solid, Array] | None = None  # the solid it last stood on, and that solid's last rotation
        self._record_player()

    def catch_up(self) -> None:
        """Record the player's state. A change that the game made between two moves is not interpolated."""
        if (self._player.position - self._feet).length() > _LONGEST_NUDGE:
            self.reset()
        self._record_player()

    def follow_deck(self) -> float:
        """Call it before each move. In a jump, it returns the degrees that its deck has turned since the last."""
        player, before = self._player, self._deck
        is_free = player.flying or player.gliding or player.in_water or player.fall_distance > _DEEPEST_JUMP
        if player.on_ground or is_free or before is None or not player.profile.keeps_ground_velocity:
            deck = player.ground_solid if player.on_ground else None
            self._deck = (deck, deck.rotation) if deck else None
            return 0.0
        self._deck = before[0], before[0].rotation
        turn = self._deck[1] @ before[1].T
        return math.degrees(math.atan2(turn[2, 0] - turn[0, 2], turn[0, 0] + turn[2, 2]))

    def tick(self, tick_length: float) -> None:
        """Record the move since `catch_up`. Steps and changes of pose are smoothed over several ticks."""
        player = self._player
        self._motion, grown = player.position - self._feet, player.eye_height - self._eye_height
        is_walking = self._was_on_ground and player.on_ground
        stepped = self._motion.y - player.ground_velocity.y if is_walking else 0.0
        self._earlier_lag = self._lag + grown
        self._lag = (self._earlier_lag + stepped) * _LAG_KEPT**tick_length
        if self._motion.length() > TELEPORT_DISTANCE + player.velocity.length():
            self.reset()
        self._record_player()

    def feet(self, tick_fraction: float) -> Vec3:
        return self._player.position - self._motion * (1 - tick_fraction)

    def eye(self, tick_fraction: float) -> Vec3:
        lag = self._earlier_lag + (self._lag - self._earlier_lag) * tick_fraction
        return self.feet(tick_fraction) + (0, self._player.eye_height - lag, 0)

    def shoulder(self, eye: Vec3, yaw: float, pitch: float, tick_fraction: float) -> Vec3:
        """Where the line of sight passes the player in third person, so that the crosshair is clear of it."""
        right = look_direction(yaw + 90, 0)
        above = self._moved(eye, right.cross(look_direction(yaw, pitch)) * _SHOULDER, tick_fraction)
        return self._moved(above, right * _SHOULDER, tick_fraction)

    def behind(self, shoulder: Vec3, look: Vec3, tick_fraction: float) -> Vec3:
        return self._moved(shoulder, look * -_BOOM_LENGTH, tick_fraction)

    def _record_player(self) -> None:
        player = self._player
        self._feet, self._eye_height, self._was_on_ground = player.position, player.eye_height, player.on_ground

    def _moved(self, start: Vec3, motion: Vec3, tick_fraction: float) -> Vec3:
        """As far as the camera gets, less a margin so that its next sweep starts clear."""
        profile = self._player.profile
        motion *= max(profile.width / MINECRAFT.width, profile.height / MINECRAFT.height)
        hit = self._first_seen(tick_fraction, _sweep_camera, start, motion)
        return start + motion * (hit.fraction * 0.99 if hit else 1)


def _sweep_camera(world: World, start: Vec3, motion: Vec3, exclude: list[Solid]) -> Hit | None:
    return world.sweep(clipped_box(start, start, _CAMERA_RADIUS), motion, exclude=exclude)
