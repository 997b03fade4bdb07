"""One player in one world: what the keys do, and the clock that ticks everything."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from functools import partial

from voxelcollide import AABB, Vec3
from voxelcollide.viewer._play.aiming import aim
from voxelcollide.viewer._play.balls import Balls
from voxelcollide.viewer._play.building import break_block, place_block
from voxelcollide.viewer._play.controls import Controls
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.saving import Saver
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.viewer._render.debris import Debris
from voxelcollide.viewer._render.interpolation import Interpolator
from voxelcollide.world import TICK_SECONDS, Character, Entities, Hit, Impact, Input, World, find_spawn, look_direction
from voxelcollide.world._blocks.states import base_name

REACH = 6.0
_LONGEST_FRAME = 0.25  # seconds; longer frames are clamped, or catching up would cause the next stall
_VOID_DEPTH = 32  # a player this far below the world respawns
_NOTICE_SECONDS = 3.0
_BOOM_LENGTH = 4.0  # from the head to the camera, in third person
_SPRINT_ZOOM = 1.1


class Play:
    def __init__(self, world: World, entities: Entities, options: Options) -> None:
        self.world = world
        self.entities = entities
        self.options = options
        self.on_tick: Callable[[], object] = lambda: None
        self.controls = Controls(options.yaw, options.pitch)
        self.saver = Saver(world, options.save_path, options.title)
        self.hotbar = [world.block_type(name).name for name in options.hotbar]
        self.slot = 0
        self.shows_hud = options.hud
        self.shows_debug = options.debug
        self.shows_help = options.screenshot is None
        self.is_third_person = self.is_over = self._was_captured = False
        self.notice = ""
        self._notice_seconds = 0.0
        self.ticks = 0
        self.seconds = 0.0
        self.tick_cost = 0.0
        self.keys = Input()
        self.pressed: set[str] = set()  # since the last tick
        self.impacts: list[Impact] = []
        self.target: Hit | None = None
        self._since_tick = 0.0
        self._ground_turn = 0.0
        self._zoom = 1.0
        self._floor = math.inf
        self._start = options.position or world.spawn or find_spawn(world, options.profile.body)
        self._first_spawn = world.spawn
        self.player = Character(world, self._start or (0, 0, 0), profile=options.profile)
        if not (options.flying and options.position):
            self._respawn()
        self.player.flying |= options.flying
        self.interpolator = Interpolator(world, entities)
        self.debris = Debris(world)
        self._balls = Balls(entities, self.interpolator, self.debris)
        self._actions = self._bind_keys()
        self._aim()

    @property
    def tick_seconds(self) -> float:
        """The whole game ticks at the rate of the player's profile."""
        return self.player.profile.tick_seconds

    @property
    def tick_length(self) -> float:
        """The same, in twentieths of a second."""
        return self.tick_seconds / TICK_SECONDS

    @property
    def tick_fraction(self) -> float:
        """How much of the next tick has passed."""
        return self._since_tick / self.tick_seconds

    @property
    def camera_yaw(self) -> float:
        """It takes up the last turn of the ground between ticks, in step with the picture of the ground."""
        return self.controls.yaw - self._ground_turn * (1 - self.tick_fraction)

    @property
    def look(self) -> Vec3:
        return look_direction(self.camera_yaw, self.controls.pitch)

    def update(self, seconds: float) -> None:
        """Let the time of one frame pass."""
        seconds = min(seconds, _LONGEST_FRAME)
        self.pressed |= self.controls.went_down
        self.keys, presses = self.controls.frame(seconds)
        if self._was_captured != self.controls.captured:
            self._was_captured = self.controls.captured
            self.shows_help = not self.controls.captured
            self.notify("H shows the controls" if self._was_captured else "")
        for key in presses:
            if key in self._actions:
                self._aim()
                self._actions[key]()
        self._run_clock(seconds)
        self._aim()
        self.seconds += seconds
        self._zoom += ((_SPRINT_ZOOM if self.player.sprinting else 1) - self._zoom) * (1 - math.exp(-10 * seconds))
        self._notice_seconds -= seconds
        if self._notice_seconds <= 0:
            self.notice = ""

    def camera(self, aspect: float) -> Camera:
        eye = self.player.eye
        yaw = self.camera_yaw
        pitch = self.controls.pitch
        if self.is_third_person:
            boom = self.look * -_BOOM_LENGTH
            hit = self.world.sweep(AABB(eye - Vec3(0.1, 0.1, 0.1), eye + Vec3(0.1, 0.1, 0.1)), boom)
            eye += boom * (hit.fraction if hit else 1)
        fov = self.options.fov * self._zoom
        reach = self.options.view_distance
        return Camera(eye=eye, yaw=yaw, pitch=pitch, fov=fov, aspect=aspect, reach=reach)

    def notify(self, text: str) -> None:
        self.notice = text
        self._notice_seconds = _NOTICE_SECONDS

    def _run_clock(self, seconds: float) -> None:
        """Split the frame at tick boundaries: the player advances to each, and then the rest of the world ticks."""
        while not self.is_over and seconds >= (until_tick := self.tick_seconds - self._since_tick):
            start = time.perf_counter()
            self.player.advance(until_tick, self.keys)
            seconds -= until_tick
            self._since_tick = 0.0
            self._tick()
            self.tick_cost += (time.perf_counter() - start - self.tick_cost) * (0.1 if self.ticks > 1 else 1)
        if not self.is_over:
            self.player.advance(seconds, self.keys)
            self._since_tick += seconds

    def _tick(self) -> None:
        self.ticks += 1
        self._ground_turn = self.player.ground_turn
        if self._ground_turn:
            self.controls.turn(self._ground_turn, 0)
            self.keys = self.keys.replace(yaw=self.controls.yaw)
        self.impacts = self.entities.step()
        self.debris.tick(self.tick_length)
        # Before `on_tick`, because the player and the entities follow a solid that it moves only on their next tick.
        self.interpolator.tick(self.tick_length)
        self.on_tick()
        self.pressed = set()
        self._balls.tick(self.impacts)
        if self.player.position.y < self._floor and not self.player.flying:
            bounds = self.world.bounds
            self._floor = (bounds.min.y if bounds else 0) - _VOID_DEPTH
            if self.player.position.y < self._floor:
                self._respawn()
                self.notify("You fell out of the world")

    def _aim(self) -> None:
        self.target = aim(self.world, self.player.eye, self.look, REACH)

    def _bind_keys(self) -> dict[str, Callable[[], None]]:
        def toggle(owner: object, name: str) -> Callable[[], None]:
            return lambda: setattr(owner, name, not getattr(owner, name))

        return {
            "mouse_left": self._break,
            "mouse_right": self._place,
            "mouse_middle": self._pick,
            "wheel_up": lambda: self._select((self.slot - 1) % len(self.hotbar)),
            "wheel_down": lambda: self._select((self.slot + 1) % len(self.hotbar)),
            **{str(slot + 1): partial(self._select, slot) for slot in range(len(self.hotbar))},
            "q": lambda: self._balls.throw(self.player.eye, self.look, self.tick_length),
            "r": self._respawn,
            "enter": self._save,
            "f": self._toggle_flight,
            "double_space": self._toggle_flight,
            "h": toggle(self, "shows_help"),
            "f1": toggle(self, "shows_hud"),
            "f3": toggle(self, "shows_debug"),
            "f5": toggle(self, "is_third_person"),
        }

    def _break(self) -> None:
        if self.target and self.target.cell and self.target.block:
            break_block(self.player, self.entities, self.target.cell)
            self.debris.burst(Vec3(0.5, 0.5, 0.5) + self.target.cell, self.world.block_type(self.target.block).color)
            self.saver.has_edits = True
        elif self.target:
            self.notify("Only blocks can be broken")

    def _place(self) -> None:
        if self.target:
            placed = place_block(self.player, self.entities, self.hotbar[self.slot], self.target, self.controls.yaw)
            self.saver.has_edits |= placed

    def _pick(self) -> None:
        if self.target and (block := self.target.block):
            if block not in self.hotbar:
                self.hotbar[self.slot] = block
            self._select(self.hotbar.index(block))

    def _select(self, slot: int) -> None:
        self.slot = slot
        self.notify(base_name(self.hotbar[slot]).replace("_", " "))

    def _toggle_flight(self) -> None:
        self.player.flying = not self.player.flying
        self.notify("Flying: Space rises, Shift sinks" if self.player.flying else "Walking")

    def _respawn(self) -> None:
        """Go back to the start, or to the world's spawn if that has been set since. With no ground there, fly."""
        start = (self._start if self.world.spawn == self._first_spawn else self.world.spawn) or Vec3(0, 0, 0)
        body = self.player.profile.body
        try:
            start = self.world.free_position(body, start) or start
        except ValueError:  # the geometry there exceeds the search's limit
            self.notify("There is no free place near the spawn")
        self.player.teleport(start)
        self.player.flying = self.world.sweep(self.player.aabb, (0, -1024, 0), mask=body.mask) is None
        self._ground_turn = 0.0
        self._since_tick = 0.0  # teleporting has reset the player's own clock

    def _save(self) -> None:
        try:
            self.notify(f"Saved {self.saver.save().name}")
        except OSError as error:
            self.notify(f"Not saved: {error.strerror or error}")
        except ValueError as error:  # too large for the format
            self.notify(f"Not saved: {error}")
