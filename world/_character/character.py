"""A player, moved tick by tick."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, Generic, Literal, Never, TypeAlias, TypeVar, cast, overload

import numpy as np

from voxelcollide import AABB, Cell, Vec3
from voxelcollide._shapes.convex import unchecked_aabb
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide._support.fields import checked_value, places_in
from voxelcollide.kernels.character.fields import FLYING, GLIDING, ON_FOOT, POSES, SWIMMING, Keys, Walker
from voxelcollide.kernels.character.riding import both_turns
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.character.tick import move_character, tick_one
from voxelcollide.kernels.character.touching import TouchedBlock, is_embedded, touched_blocks
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import UP, ZERO, Box, gaps, greatest, shifted
from voxelcollide.kernels.movement.riding import watched_poses
from voxelcollide.kernels.runtime import Table
from voxelcollide.kernels.scene.filters import NO_ENTITY, Layers
from voxelcollide.kernels.scene.records import AIR, NO_SOURCE, Scene, SolidPose
from voxelcollide.world._character.clock import AT_REST
from voxelcollide.world._character.effects import NO_EFFECTS, Effects, effects_from, words_of
from voxelcollide.world._character.input import NO_INPUT, Input, keys_of, look_angles
from voxelcollide.world._character.knockback import HIT_STRENGTH, knocked_back
from voxelcollide.world._character.profile import MINECRAFT, TICK_SECONDS, Profile, body_box, eye_height_of, tuning_of
from voxelcollide.world._character.state import CharacterData, CharacterState, Memory, OwnMemory, data_of, state_of
from voxelcollide.world._queries.results import Move, read_move
from voxelcollide.world._storage.solid import Solid
from voxelcollide.world._world import World, storage_of

Value = TypeVar("Value")

PoseName: TypeAlias = Literal["standing", "crouching", "crawling"]


class _Reported(Generic[Value]):
    """A read-only field of the walker record, named like the attribute."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, self._place = name, places_in(Walker)[name]
        self.__doc__ = self._place.field.meaning

    @overload
    def __get__(self, character: None, owner: type) -> _Reported[Value]: ...
    @overload
    def __get__(self, character: Character, owner: type) -> Value: ...
    def __get__(self, character: Character | None, owner: type) -> Any:
        return self if character is None else getattr(character._memory.read().walker, self._name)

    def __set__(self, character: Character, value: Never) -> None:
        raise AttributeError(f"{self._name} is reported by each tick, and cannot be set")


class _Settable(_Reported[Value]):
    def __set__(self, character: Character, value: Value) -> None:
        character._change(**{self._name: checked_value(self._place.field, self._place.hint, value, self._name)})


class Character:
    """A player that walks, sprints, jumps, sneaks, climbs and swims as in Minecraft, on blocks and meshes alike.

    Call `tick` at its profile's rate, or `advance` once a frame. Velocities are in blocks per tick.
    """

    __slots__ = ("__weakref__", "_memory", "_world")

    on_ground = _Settable[bool]()
    sprinting = _Settable[bool]()
    fall_distance = _Settable[float]()
    hit_wall = _Reported[bool]()
    hit_ceiling = _Reported[bool]()
    in_water = _Reported[bool]()
    in_lava = _Reported[bool]()
    in_powder_snow = _Reported[bool]()
    climbing = _Reported[bool]()
    crushed = _Reported[bool]()
    ground_normal = _Reported[Vec3]()
    ground_velocity = _Reported[Vec3]()
    landed_fall = _Reported[float]()

    def __init__(
        self, world: World, position: VectorLike, *, profile: Profile = MINECRAFT, velocity: VectorLike = ZERO
    ) -> None:
        self._world = checks.instance(world, World, "world")
        self._memory: Memory = OwnMemory(
            self._afresh(checks.instance(profile, Profile, "profile"), NO_ENTITY, NO_EFFECTS, position, velocity)
        )

    def tick(self, input: Input = NO_INPUT) -> None:
        """Move on by one tick of its profile: 1/20 s, unless that was made by `at_rate`."""
        memory = self._memory
        data = self._ticked(memory.read_whole(), keys_of(input))
        memory.write(data, (data.position,))

    def move(self, motion: VectorLike) -> Move:
        """Take the place of `tick`, for a controller of your own: move by `motion`, with no keys, gravity or drag.

        Solids carry and push it first, as in a tick, and it reports what a tick does. `velocity` is left alone. The
        result's `motion` is its own part, without the ride.
        """
        data = self._memory.read_whole()
        walker = data.walker.copy()
        storage = storage_of(self._world)
        with storage.lock:
            result, contacts, seen = move_character(
                storage.scene(), data.seen, tuning_of(data.profile), data.layers, walker, data.position, motion
            )
            move = read_move(storage.lookup, result, contacts)
        moved = CharacterData(
            data.profile, move.position, data.velocity, walker, AT_REST, Table(SolidPose, seen), data.layers
        )
        self._memory.write(moved, (moved.position,))
        return move

    def advance(self, seconds: float, input: Input = NO_INPUT, *, max_ticks: int = 20) -> int:
        """Run the whole ticks that are due after a frame of `seconds`, and return how many there were.

        A key that is pressed only between two ticks counts in the next. After a long pause at most `max_ticks` run.
        Afterwards `landed_fall` and `ground_turn` are the totals of these ticks, and 0 if there was none.
        """
        elapsed = checks.number(seconds, "seconds", 0)
        most = checks.integer(max_ticks, "max_ticks", 1)
        keys = keys_of(input)
        data = self._memory.read_whole()
        clock, due = data.clock.noting(keys).after(elapsed / data.profile.tick_seconds, most)
        ends, fall, turn = [], 0.0, ZERO
        for _ in range(due):
            before = data
            data = self._ticked(data, clock.with_taps(keys))
            moved, grew = data.position - before.position, _eye_height(data) - _eye_height(before)
            stepped = moved.y if before.walker.on_ground and data.walker.on_ground else 0.0
            clock = clock.ticked(moved, grew, grew + stepped, data.profile.tick_seconds / TICK_SECONDS)
            ends.append(data.position)
            fall, turn = fall + data.walker.landed_fall, both_turns(turn, data.walker.ground_turn)
        walker = data.walker if due == 1 else data.walker.copy().assign(landed_fall=fall, ground_turn=turn)
        self._memory.write(data._replace(clock=clock, walker=walker), ends)
        return due

    def teleport(self, position: VectorLike, *, velocity: VectorLike = ZERO) -> None:
        """Start afresh somewhere else: standing, with no fall, sprint or flight under way. It keeps its effects."""
        data = self._memory.read()
        self._memory.write(self._afresh(data.profile, data.layers, self.effects, position, velocity))

    def knock_back(self, direction: VectorLike, strength: float = HIT_STRENGTH) -> None:
        """Throw it along the horizontal part of `direction`, and off the ground, as a hit in Minecraft does.

        `strength` is in blocks per 1/20 s, at any rate of ticks.
        """
        data = self._memory.read()
        (velocity,) = knocked_back(
            np.array([data.velocity]),
            np.array([data.walker.on_ground]),
            tuning_of(data.profile).tick_length,
            np.array([0]),
            np.array([checks.vector(direction, "direction")]),
            checks.number(strength, "strength"),
        )
        self._memory.write(data._replace(velocity=Vec3(*velocity.tolist())))

    def overlaps(self, aabb: AABB) -> bool:
        """Whether it really overlaps a box, such as the cell where a block is about to be placed."""
        box = checks.instance(aabb, AABB, "aabb")
        return greatest(gaps(self._box(), Box(box.min, box.max))) < -OVERLAP

    def copy(self) -> Character:
        """An independent character in the same state and the same world. A subclass keeps its own attributes."""
        return copy.copy(self)

    @property
    def world(self) -> World:
        """The world that it moves in."""
        return self._world

    @property
    def profile(self) -> Profile:
        """Its size and feel. Settable."""
        return self._memory.read().profile

    @profile.setter
    def profile(self, profile: Profile) -> None:
        self._memory.write(self._memory.read()._replace(profile=checks.instance(profile, Profile, "profile")))

    @property
    def effects(self) -> Effects:
        """Its potion effects, enchantments and abilities. Settable; no tick changes them."""
        walker = self._memory.read().walker
        return effects_from(walker.potions, walker.gear)

    @effects.setter
    def effects(self, effects: Effects) -> None:
        self._change(**words_of(checks.instance(effects, Effects, "effects")))

    @property
    def flying(self) -> bool:
        """Creative flight: jump rises and sneak sinks. Settable. Landing ends it only with `Effects.may_fly`."""
        return self._memory.read().walker.mode == FLYING

    @flying.setter
    def flying(self, flying: bool) -> None:
        self._switch_mode(FLYING, checks.flag(flying, "flying"))

    @property
    def gliding(self) -> bool:
        """Whether its elytra are open. Settable."""
        return self._memory.read().walker.mode == GLIDING

    @gliding.setter
    def gliding(self, gliding: bool) -> None:
        if checks.flag(gliding, "gliding") and not self.effects.elytra:
            raise ValueError("gliding needs elytra: first set effects to Effects(elytra=True)")
        self._switch_mode(GLIDING, bool(gliding))

    @property
    def swimming(self) -> bool:
        """Whether it lies flat in a sprinting swim, which the pitch steers."""
        return self._memory.read().walker.mode == SWIMMING

    @property
    def position(self) -> Vec3:
        """The centre of its feet. Setting it changes nothing else; see `teleport`."""
        return self._memory.read().position

    @position.setter
    def position(self, position: VectorLike) -> None:
        data = self._memory.read()
        walker = data.walker.copy().assign(support=NO_SOURCE)
        self._memory.write(data._replace(position=checks.point(position, "position"), walker=walker))

    @property
    def velocity(self) -> Vec3:
        """In blocks per tick. Settable, for knockback and launch pads."""
        return self._memory.read().velocity

    @velocity.setter
    def velocity(self, velocity: VectorLike) -> None:
        self._memory.write(self._memory.read()._replace(velocity=checks.motion(velocity, "velocity")))

    @property
    def ground_cell(self) -> Cell | None:
        """The cell of the block that it stands on, or None. At an edge, that need not be the one under its centre."""
        support = self._memory.read().walker.support
        return None if support.block == AIR else support.cell

    @property
    def ground_solid(self) -> Solid | None:
        """The solid that it stands on, or None."""
        return storage_of(self._world).solid(self._memory.read().walker.support.solid)

    @property
    def ground_turn(self) -> float:
        """How far its ground turned in the last tick, in degrees to add to a camera's yaw."""
        return look_angles(self._memory.read().walker.ground_turn)[0]

    @property
    def pose(self) -> PoseName:
        """One of "standing", "crouching" and "crawling". The last is also the pose of swimming and gliding."""
        return cast(PoseName, POSES[self._memory.read().walker.pose])

    @property
    def aabb(self) -> AABB:
        """The space that it takes up in its present pose."""
        return unchecked_aabb(self._box())

    @property
    def eye_height(self) -> float:
        """How far its eyes are above its feet in its present pose."""
        return _eye_height(self._memory.read())

    @property
    def eye(self) -> Vec3:
        """Where to put the camera. After `advance` it is interpolated between ticks, and eased over steps."""
        data = self._memory.read()
        return data.position + UP * _eye_height(data) + data.clock.camera_offset(data.walker.carried)

    @property
    def tick_share(self) -> float:
        """After `advance`, how much of the next tick has passed, from 0 to 1: the `share` at which to draw."""
        return max(self._memory.read().clock.share, 0.0)

    @property
    def smooth_position(self) -> Vec3:
        """Where to draw its feet. After `advance` they are interpolated between its last two ticks."""
        data = self._memory.read()
        return data.position + data.clock.feet_offset(data.walker.carried)

    @property
    def touched_blocks(self) -> dict[Cell, str]:
        """The blocks that it is in, stands on or presses against: their names, by cell."""
        touched = sorted(Table(TouchedBlock, self._ask(touched_blocks)))
        types = storage_of(self._world).lookup.types
        return {cell: types[block].name for cell, block in touched}

    @property
    def embedded(self) -> bool:
        """Whether it overlaps a block or a solid."""
        return self._ask(is_embedded)

    @property
    def state(self) -> CharacterState:
        """A snapshot of everything but its world and profile. Assign one to go back to it exactly."""
        return state_of(self._memory.read_whole())

    @state.setter
    def state(self, state: CharacterState) -> None:
        data = self._memory.read()
        self._memory.write(data_of(data.profile, data.layers, state))

    def __repr__(self) -> str:
        return f"<Character at {tuple(self.position)}, {self.pose}{', on the ground' if self.on_ground else ''}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return character_over, (type(self), self._world, self._memory), getattr(self, "__dict__", None)

    def __copy__(self) -> Character:
        twin = character_over(type(self), self._world, OwnMemory(self._memory.read_whole()))
        getattr(twin, "__dict__", {}).update(getattr(self, "__dict__", {}))
        return twin

    def _box(self) -> Box:
        data = self._memory.read()
        return shifted(body_box(data.profile, data.walker.pose), data.position)

    def _change(self, **fields: float) -> None:
        data = self._memory.read()
        self._memory.write(data._replace(walker=data.walker.copy().assign(**fields)))

    def _switch_mode(self, mode: int, is_on: bool) -> None:
        if is_on != (self._memory.read().walker.mode == mode):
            self._change(mode=mode if is_on else ON_FOOT)

    def _afresh(
        self, profile: Profile, layers: Layers, effects: Effects, position: VectorLike, velocity: VectorLike
    ) -> CharacterData:
        place = checks.point(position, "position")
        speed = checks.motion(velocity, "velocity")
        walker = Walker().assign(**words_of(effects))
        storage = storage_of(self._world)
        with storage.lock:
            seen = watched_poses(storage.scene(), place, tuning_of(profile).size)
        return CharacterData(profile, place, speed, walker, AT_REST, Table(SolidPose, seen), layers)

    def _ticked(self, data: CharacterData, keys: Keys) -> CharacterData:
        profile, position, velocity, old_walker, _, seen, layers = data
        walker = Walker(bytearray(old_walker.memory))
        storage = storage_of(self._world)
        with storage.lock:
            position, velocity, poses = tick_one(
                storage.scene(), seen, tuning_of(profile), layers, keys, walker, position, velocity
            )
        seen = seen if poses == seen.memory else Table(SolidPose, poses)
        return tuple.__new__(CharacterData, (profile, position, velocity, walker, AT_REST, seen, layers))

    def _ask(self, question: Callable[[Scene, Tuning, Layers, Walker, Vec3], Value]) -> Value:
        data = self._memory.read()
        storage = storage_of(self._world)
        with storage.lock:
            return question(storage.scene(), tuning_of(data.profile), data.layers, data.walker, data.position)


def character_over(kind: type[Character], world: World, memory: Memory) -> Character:
    """A character whose data is in `memory`. It is made as a copy or a pickle is."""
    character = object.__new__(kind)
    character._world, character._memory = world, memory
    return character


def data_in(character: Character, name: str) -> CharacterData:
    """The present data of an argument that must be a Character."""
    return checks.instance(character, Character, name)._memory.read()


def _eye_height(data: CharacterData) -> float:
    return eye_height_of(data.profile, data.walker.pose)
