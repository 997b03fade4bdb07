"""One player in one world: what the keys do, and the clock that ticks everything."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from functools import partial

from voxelcollide import AABB, Vec3
from voxelcollide._support.terminal import say
from voxelcollide.viewer._play.aiming import Query, aiming_ray, first_seen, plain_ray
from voxelcollide.viewer._play.balls import Balls
from voxelcollide.viewer._play.bindings import KEYS, SLOTS, help_lines, label
from voxelcollide.viewer._play.building import blocks_of, bodies_near, place_block
from voxelcollide.viewer._play.controls import Controls
from voxelcollide.viewer._play.draw_list import DrawList
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.riding import Riding
from voxelcollide.viewer._play.saving import Saver
from voxelcollide.viewer._play.viewpoint import Viewpoint
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.viewer._render.debris import Debris
from voxelcollide.viewer._render.interpolation import Interpolator
from voxelcollide.viewer._render.limits import clipped, clipped_box
from voxelcollide.world import (
    TICK_SECONDS,
    Character,
    Effects,
    Entities,
    Hit,
    Impact,
    Input,
    World,
    break_block,
    find_spawn,
    look_direction,
)
from voxelcollide.world._blocks.states import base_name

REACH = 6.0
_LONGEST_FRAME = 0.25  # seconds; longer frames are clamped, or catching up would cause the next stall
_VOID_DEPTH = 32  # a player this far below the world respawns
_NOTICE_SECONDS = 3.0
_SPRINT_ZOOM = 1.1
_STARTING_KEYS = KEYS - {"alt", "ctrl", "shift", "tab", "escape"}  # those may be meant for the desktop
_WHILE_PAUSED = ("save", "help", "hud", "debug", "paths", "third_person")  # the actions that still work


class Play:
    def __init__(self, world: World, entities: Entities | None, options: Options) -> None:
        has_entities = entities is not None
        entities = Entities(world) if entities is None else entities
        self.world = world
        self.entities = entities
        self.options = options
        self.on_tick: Callable[[], object] = lambda: None
        self.on_draw: Callable[[], object] | None = None
        self.controller: Callable[[Input], object] | None = None
        own_yaw = 0.0 if options.player is None else entities.get_yaws(options.player)
        self.controls = Controls(options.bindings, own_yaw if options.yaw is None else options.yaw, options.pitch)
        self.saver = Saver(world, entities, options.data, options.save_path, options.title, has_entities=has_entities)
        self.hotbar = [world.block_type(name).name for name in options.hotbar]
        self.slot = 0
        self.shows_hud = options.hud
        self.shows_debug = options.debug
        self.shows_paths = False  # as part of the collision overlay
        self.shows_help = options.screenshot is None
        self.is_third_person = self.is_over = self._was_captured = False
        self.awaits_start = False  # a window's first tick sets the scene, and the next waits for a click or a key
        self.is_drawing = False  # in `on_draw`
        self.notice = ""
        self._notice_seconds = 0.0
        self.ticks = 0
        self.seconds = 0.0
        self.tick_cost = 0.0
        self.keys = Input()
        self.size = options.size
        self.draw_list = self.tick_draws = DrawList()  # where the game draws now, and what it drew in the last tick
        self.frame_draws = DrawList()  # what it drew in the last `on_draw`
        self.impacts: list[Impact] = []
        self.target: Hit | None = None
        self._since_tick = 0.0
        self._ground_turn = 0.0
        self._zoom = 1.0
        self._floor = math.inf
        self._first_spawn = world.spawn
        if options.player is None:
            self._start = options.position or world.spawn or find_spawn(world, options.profile.body)
            self.player = Character(world, self._start or (0, 0, 0), profile=options.profile)
            bindings = options.bindings
            self.player.effects = Effects(double_tap_sprint=bool(bindings["sprint"]), may_fly=bool(bindings["fly"]))
        else:
            self.player = entities.character(options.player)
            self._start = options.position or self.player.position
        self.tick_seconds = TICK_SECONDS
        rates = {entities.rate, round(1 / self.player.profile.tick_seconds, 9)} - {1 / TICK_SECONDS}
        if len(rates) > 1:
            raise ValueError(f"profile has another rate than the entities' {entities.rate:g}: leave out at_rate")
        self._agree_on_rate()
        self.viewpoint = Viewpoint(self.player, self._first_seen)
        self.riding = Riding(self.player, entities, options.player)
        if options.position and options.flying:
            self.riding.leave()
            self.player.teleport(options.position)
        elif options.position or options.player is None:
            self._respawn()
        self.player.flying |= options.flying
        self.viewpoint.reset()
        self.interpolator = Interpolator(world, entities)
        self.debris = Debris(world)
        self._balls = Balls(entities, self.interpolator, self.debris)
        self._actions = self._list_actions()
        self._aim()

    @property
    def is_halted(self) -> bool:
        """Whether the clock stands still."""
        return self.is_over or self.controls.is_paused or (self.awaits_start and self.ticks > 0)

    @property
    def tick_length(self) -> float:
        """`tick_seconds`, in twentieths of a second."""
        return self.tick_seconds / TICK_SECONDS

    @property
    def tick_fraction(self) -> float:
        """How much of the next tick has passed."""
        return self._since_tick / self.tick_seconds

    @property
    def camera_yaw(self) -> float:
        """The yaw, with the turn of the ground under the player interpolated as the ground itself is."""
        return self.controls.yaw - self._ground_turn * (1 - self.tick_fraction)

    @property
    def look(self) -> Vec3:
        return look_direction(self.camera_yaw, self.controls.pitch)

    @property
    def eye(self) -> Vec3:
        """The player's eyes as they are drawn, between two ticks."""
        return self.viewpoint.eye(self.tick_fraction)

    def aim_from(self, start: Vec3, tick_fraction: float = 1.0) -> Vec3:
        """The direction from a point at the player's head, at that moment, to whatever is under the crosshair."""
        look = look_direction(self.controls.yaw, self.controls.pitch)
        if not self.is_third_person:
            return look
        origin = self.viewpoint.shoulder(start, self.controls.yaw, self.controls.pitch, tick_fraction)
        reach = self.options.view_distance
        hits = (
            self._first_seen(tick_fraction, plain_ray, origin, look * reach),
            self.entities.raycast(clipped(origin), look, reach, exclude=self.riding.own),
        )
        distance = min((hit.distance for hit in hits if hit and hit.distance > 0), default=reach)
        return (origin + look * distance - start).normalized()

    def update(self, seconds: float) -> None:
        """Let the time of one frame pass."""
        seconds = min(seconds, _LONGEST_FRAME)
        actions = self.controls.frame(seconds)
        if self.controls.captured or self.controls.pressed_in_frame & _STARTING_KEYS:
            self.awaits_start = False
        if self._was_captured != self.controls.captured:
            self._was_captured = self.controls.captured
            self.shows_help = not self.controls.captured
            keys = label(self.options.bindings, "help")
            self.notify(f"{keys} shows the controls" if keys and self._was_captured else "")
        for action in actions:
            if action in self._actions and (action in _WHILE_PAUSED or not self.controls.is_paused):
                self._aim()
                self._actions[action]()
        self._run_clock(seconds)
        if self.is_over:
            return
        self._aim()
        if self.is_halted:
            self.interpolator.match_entities()
        else:
            self.seconds += seconds
            self._zoom += ((_SPRINT_ZOOM if self.player.sprinting else 1) - self._zoom) * (1 - math.exp(-10 * seconds))
        self._notice_seconds -= seconds
        if self._notice_seconds <= 0:
            self.notice = ""

    def draw(self) -> None:
        """Call `on_draw`. The lines and widgets that it adds are shown in the next frame only."""
        if self.on_draw is not None:
            self.draw_list = self.frame_draws = DrawList()
            self.is_drawing = True
            self.on_draw()
            self.is_drawing = False
            self._check_player()

    def camera(self, aspect: float) -> Camera:
        eye = self._sight_origin()
        yaw = self.camera_yaw
        pitch = self.controls.pitch
        if self.is_third_person:
            eye = self.viewpoint.behind(eye, self.look, self.tick_fraction)
        fov = self.options.fov * self._zoom
        reach = self.options.view_distance
        return Camera(eye=eye, yaw=yaw, pitch=pitch, fov=fov, aspect=aspect, reach=reach)

    def help_lines(self) -> list[tuple[str, str]]:
        """The keys and what they do, without those of slots that the hotbar lacks."""
        missing_slots = dict.fromkeys(SLOTS[len(self.hotbar) :], ())
        return help_lines({**self.options.bindings, **missing_slots}, self.player.effects)

    def notify(self, text: str) -> None:
        self.notice = text
        self._notice_seconds = _NOTICE_SECONDS

    def choose(self, block: str) -> None:
        """Select the slot that has a block. If none has, the block goes into the selected one."""
        if block not in self.hotbar:
            self.hotbar[self.slot] = block
        self.slot = self.hotbar.index(block)

    def save_on_closing(self) -> None:
        self._balls.clear()
        with self.riding.set_aside():
            if self.saver.is_due():
                say(f"your edits are saved in {self.saver.save_with_fallback()}")

    def _run_clock(self, seconds: float) -> None:
        while not self.is_halted and seconds >= (until_tick := self.tick_seconds - self._since_tick):
            start = time.perf_counter()
            seconds -= until_tick
            self._since_tick = 0.0
            self._tick()
            self.tick_cost += (time.perf_counter() - start - self.tick_cost) * (0.1 if self.ticks > 1 else 1)
        if not self.is_halted:
            self._since_tick += seconds

    def _tick(self) -> None:
        self.ticks += 1
        self.draw_list = self.tick_draws = DrawList()
        self.viewpoint.catch_up()
        self._move_player()
        if not self._check_player():
            return
        self.interpolator.match_entities()
        self.impacts = self.entities.step()
        self.riding.follow()
        self._ground_turn += (turn := self.riding.turn())
        self.controls.turn(turn, 0)
        tick_length = self.tick_length
        self.viewpoint.tick(tick_length)
        self.debris.tick(tick_length)
        # Before `on_tick`, because the player and the entities follow a solid that it moves only on their next tick.
        self.interpolator.tick(tick_length)
        self.on_tick()
        self.controls.end_tick()
        self._balls.tick(self.impacts)
        if not self._check_player():
            return
        self.riding.follow()
        self.viewpoint.catch_up()
        self._agree_on_rate()
        if self.player.position.y < self._floor and not (self.player.flying or self._awaits_land(self.player.aabb)):
            bounds = self.world.bounds
            self._floor = (bounds.min.y if bounds else 0) - _VOID_DEPTH
            if self.player.position.y < self._floor:
                self._respawn()
                self.notify("You fell out of the world")

    def _agree_on_rate(self) -> None:
        """The game ticks at one rate: the entities', unless the viewer's own player has been given another."""
        profile = self.player.profile
        if self.options.player is None and profile.tick_seconds not in (TICK_SECONDS, self.tick_seconds):
            self.entities.rate = 1 / profile.tick_seconds
        elif not math.isclose(profile.tick_seconds * self.entities.rate, 1):
            self.player.profile = profile.at_rate(self.entities.rate)
        self.tick_seconds = self.player.profile.tick_seconds

    def _move_player(self) -> None:
        player = self.player
        self.keys = self.controls.movement()
        if self.riding.steer(self.keys):
            self._ground_turn = 0.0
            return
        if player.flying and player.on_ground and player.effects.may_fly:
            # Flight was just switched on. A standing player's fall into the ground would count as a landing.
            player.velocity -= (0, min(player.velocity.y, 0), 0)
        turn_in_jump = self.viewpoint.follow_deck()
        if self.controller is None:
            player.tick(self.keys)
            self._ground_turn = player.ground_turn
        else:
            before = player.position
            player.advance(0)  # so that `Entities.step` does not move a walker that the controller leaves alone
            self.controller(self.keys)
            # A player that the controller did not move still reports the turn of its last move.
            self._ground_turn = player.ground_turn if self._check_player() and player.position != before else 0.0
        self._ground_turn = self._ground_turn or turn_in_jump
        self.controls.turn(self._ground_turn, 0)

    def _check_player(self) -> bool:
        """Whether there still is a player. Only a game that is closing may have destroyed it."""
        exists = self.options.player is None or self.options.player in self.entities
        if not exists and not self.is_over:
            raise ValueError("the player's entity was destroyed; teleport it instead, or close the game")
        return exists

    def _sight_origin(self) -> Vec3:
        """Where the line through the crosshair passes the player."""
        if self.is_third_person:
            return self.viewpoint.shoulder(self.eye, self.camera_yaw, self.controls.pitch, self.tick_fraction)
        return self.eye

    def _aim(self) -> None:
        """The edge of the loaded land is nothing to aim at."""
        hit = self._first_seen(self.tick_fraction, aiming_ray, self._sight_origin(), self.look * REACH)
        self.target = None if hit is None or hit.hit_unloaded else hit

    def _first_seen(self, tick_fraction: float, query: Query, start: Vec3, motion: Vec3) -> Hit | None:
        vehicle = self.riding.vehicle
        own = [solid for solid in self.world.solids if solid.entity == vehicle.id] if vehicle and vehicle.solid else []
        return first_seen(self.world, self.interpolator, tick_fraction, query, start, motion, own)

    def _bodies_near(self, hit: Hit) -> list[AABB]:
        return bodies_near(self.player, self.entities, self.interpolator, hit)

    def _list_actions(self) -> dict[str, Callable[[], None]]:
        """The actions that a key press triggers. `Controls` handles those that last while a key is held."""

        def toggle(name: str) -> Callable[[], None]:
            return lambda: setattr(self, name, not getattr(self, name))

        return {
            "break": self._break,
            "place": self._place,
            "pick": self._pick,
            "previous_slot": lambda: self._select((self.slot - 1) % len(self.hotbar)),
            "next_slot": lambda: self._select((self.slot + 1) % len(self.hotbar)),
            **{SLOTS[slot]: partial(self._select, slot) for slot in range(len(self.hotbar))},
            "throw": self._throw,
            "respawn": self._respawn,
            "save": self._save,
            "fly": self._toggle_flight,
            "help": toggle("shows_help"),
            "hud": toggle("shows_hud"),
            "debug": toggle("shows_debug"),
            "paths": self._toggle_paths,
            "third_person": toggle("is_third_person"),
        }

    def _break(self) -> None:
        if (hit := self.target) and hit.cell and hit.block:
            blocks, center = blocks_of(self.world, hit), Vec3(0.5, 0.5, 0.5) + hit.cell
            if not self._edit(partial(break_block, blocks, hit.cell, avoid=self._bodies_near(hit))):
                return
            before, now = (self.interpolator.pose_of(hit.solid, fraction).to_world(center) for fraction in (0, 1))
            self.debris.burst(Vec3(*now), blocks.block_type(hit.block).color, drift=(now - before) / self.tick_length)
        elif self.target:
            self.notify("Only blocks can be broken")

    def _throw(self) -> None:
        self._balls.throw(self.eye, self.aim_from(self.eye, self.tick_fraction), self.tick_length, self.riding.rider)

    def _place(self) -> None:
        if not self.keys.sneak and (vehicle := self.riding.vehicle_on_ray(self._sight_origin(), self.look, REACH)):
            self.riding.mount(vehicle.id)
            self.viewpoint.reset()
            keys = label(self.options.bindings, "sneak")
            self.notify(f"{keys} gets off" if keys else "")
        elif hit := self.target:
            block, bodies = self.hotbar[self.slot], self._bodies_near(hit)
            self._edit(partial(place_block, self.player, block, hit, self.controls.yaw, bodies))

    def _edit(self, change: Callable[[], object]) -> bool:
        """Make a change to the blocks, and return whether it changed any."""
        try:
            has_changed = bool(change())
        except ValueError as error:  # the block, or its ship, would reach beyond the coordinate limit
            self.notify(f"Not changed: {error}")
            return False
        self.saver.has_edits |= has_changed
        return has_changed

    def _pick(self) -> None:
        if self.target and (block := self.target.block):
            try:
                self.world.block_type(block)
            except ValueError:  # only the ship has defined it
                self.world.define_block(blocks_of(self.world, self.target).block_type(block))
            self.choose(block)
            self._select(self.slot)

    def _select(self, slot: int) -> None:
        self.slot = slot
        self.notify(base_name(self.hotbar[slot]).replace("_", " "))

    def _toggle_paths(self) -> None:
        self.shows_paths = not (self.shows_paths and self.shows_debug)
        self.shows_debug = True

    def _toggle_flight(self) -> None:
        self.riding.leave()
        self.player.flying = not self.player.flying
        keys = {verb: label(self.options.bindings, action) for action, verb in (("jump", "rises"), ("sneak", "sinks"))}
        hints = ", ".join(f"{key} {verb}" for verb, key in keys.items() if key)
        self.notify(f"Flying: {hints}".removesuffix(": ") if self.player.flying else "Walking")

    def _respawn(self) -> None:
        """Go back to the start, or to the world's spawn if that has been set since.

        With no ground there the player flies, if it has a key to stop flying.
        """
        start = (self._start if self.world.spawn == self._first_spawn else self.world.spawn) or Vec3(0, 0, 0)
        body = self.player.profile.body
        try:
            if not self._awaits_land(body.aabb(start)):
                start = self.world.free_position(body, start) or start
        except ValueError:  # the geometry there exceeds the search's limit
            self.notify("There is no free place near the spawn")
        self.riding.leave()
        self.player.teleport(clipped(start))
        if self.options.bindings["fly"]:
            box = clipped_box(self.player.aabb.min, self.player.aabb.max)
            self.player.flying = self.world.sweep(box, (0, -1024, 0), mask=body.mask) is None
        self._ground_turn = 0.0
        self.viewpoint.reset()

    def _awaits_land(self, box: AABB) -> bool:
        """Whether a box reaches into unloaded land, which is all that a mask of 0 meets."""
        return self.world.overlaps(clipped_box(box.min, box.max), mask=0)

    def _save(self) -> None:
        self._balls.clear()
        try:
            with self.riding.set_aside():
                self.notify(f"Saved {self.saver.save().name}")
        except OSError as error:
            self.notify(f"Not saved: {error.strerror or error}")
        except ValueError as error:  # too large for the format
            self.notify(f"Not saved: {error}")
