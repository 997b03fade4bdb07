"""A player, moved tick by tick."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Literal, Never, TypeAlias, TypeVar, cast, overload

from voxelcollide import AABB, Cell, Vec3
from voxelcollide._shapes.convex import box_of, unchecked_aabb
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide._support.fields import checked_value, places_in
from voxelcollide.kernels.character.fields import FLYING, GLIDING, ON_FOOT, POSES, SWIMMING, Walker
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.character.touching import is_embedded, touched_blocks
from voxelcollide.kernels.core.fields import MAX_ID
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import UP, ZERO, Box, gaps, greatest, shifted
from voxelcollide.kernels.movement.riding import watched_poses
from voxelcollide.kernels.runtime import Native, Table, check, derived, inline, made, native, quick_kernel
from voxelcollide.kernels.scene.filters import NO_ENTITY, Layers
from voxelcollide.kernels.scene.nearby import upright_box
from voxelcollide.kernels.scene.records import NO_SOLID, NO_SOURCE, Scene, Source
from voxelcollide.world._character import ticking
from voxelcollide.world._character.clock import AT_REST, camera_offset, feet_offset
from voxelcollide.world._character.effects import Effects, effects_from, words_of
from voxelcollide.world._character.input import NO_INPUT, Input, keys_of
from voxelcollide.world._character.knockback import HIT_STRENGTH, MAX_STRENGTH, check_direction, knocked_back
from voxelcollide.world._character.looking import yaw_of
from voxelcollide.world._character.memory import Memory, current, new_memory, store_velocity
from voxelcollide.world._character.profile import MINECRAFT, Profile, tuning_of
from voxelcollide.world._character.state import CharacterData, CharacterState, data_of, state_of
from voxelcollide.world._queries.results import Move, block_name, cell_of_source
from voxelcollide.world._storage.solid import Solid
from voxelcollide.world._storage.storage import Storage, scene_of
from voxelcollide.world._world import World, storage_of

Value = TypeVar("Value")

PoseName: TypeAlias = Literal["standing", "crouching", "crawling"]

_FRESH = Walker()


class _Reported(property, Generic[Value]):
    """A read-only field of the walker record, named like the attribute."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, self._place = name, places_in(Walker)[name]
        super().__init__(derived(owner, name, f"return current(self._memory).walker.{name}"))
        self.__doc__ = self._place.field.meaning

    if TYPE_CHECKING:

        @overload  # type: ignore[no-overload-impl, override]
        def __get__(self, character: None, owner: type) -> _Reported[Value]: ...
        @overload
        def __get__(self, character: Character, owner: type) -> Value: ...

    def __set__(self, character: Character, value: Never) -> None:
        raise AttributeError(f"{self._name} is reported by each tick, and cannot be set")


class _Settable(_Reported[Value]):
    def __set__(self, character: Character, value: Value) -> None:
        character._change(**{self._name: checked_value(self._place.field, self._place.hint, value, self._name)})


class Character(Native):
    """A player that walks, sprints, jumps, sneaks, climbs and swims as in Minecraft, on blocks and meshes alike.

    Call `tick` at its profile's rate, or `advance` once a frame. Velocities are in blocks per tick.
    """

    __slots__ = ("__weakref__",)

    _world: World
    _memory: Memory

    on_ground = _Settable[bool]()
    sprinting = _Settable[bool]()
    fall_distance = _Settable[float]()
    hit_wall = _Reported[bool]()
    hit_ceiling = _Reported[bool]()
    hit_unloaded = _Reported[bool]()
    in_water = _Reported[bool]()
    in_lava = _Reported[bool]()
    in_powder_snow = _Reported[bool]()
    climbing = _Reported[bool]()
    crushed = _Reported[bool]()
    ground_normal = _Reported[Vec3]()
    ground_velocity = _Reported[Vec3]()
    landed_fall = _Reported[float]()

    @native
    def __init__(
        self, world: World, position: VectorLike, *, profile: Profile = MINECRAFT, velocity: VectorLike = ZERO
    ) -> None:
        memory, own = new_memory(storage_of(world, "world")), checks.instance(profile, Profile, "profile")
        memory.position, memory.velocity = checks.point(position, "position"), checks.motion(velocity, "velocity")
        memory.profile, memory.tuning, memory.layers, memory.clock = own, tuning_of(own), NO_ENTITY, AT_REST
        memory.walker, memory.seen = _FRESH, _watched(memory.storage, memory.position, memory.tuning.size)
        self._world, self._memory = world, memory

    @native
    def tick(self, input: Input = NO_INPUT) -> None:
        """Move on by one tick of its profile: 1/20 s, unless that was made by `at_rate`."""
        ticking.tick(self._memory, keys_of(input))

    @native
    def move(self, motion: VectorLike) -> Move:
        """Take the place of `tick`, for a controller of your own: move by `motion`, with no keys, gravity or drag.

        Solids carry and push it first, as in a tick, and it reports what a tick does. `velocity` is left alone. The
        result's `motion` is its own part, without the ride.
        """
        return ticking.move(self._memory, checks.motion(motion))

    @native
    def advance(self, seconds: float, input: Input = NO_INPUT, *, max_ticks: int = 20) -> int:
        """Run the whole ticks that are due after a frame of `seconds`, and return how many there were.

        A key that is pressed only between two ticks counts in the next. After a long pause at most `max_ticks` run.
        Afterwards `landed_fall` and `ground_turn` are the totals of these ticks, and 0 if there was none.
        """
        elapsed, most = checks.number(seconds, "seconds", 0), _tick_limit(max_ticks, "max_ticks")
        return ticking.advance(self._memory, keys_of(input), elapsed, most)

    def teleport(self, position: VectorLike, *, velocity: VectorLike = ZERO) -> None:
        """Start afresh somewhere else: standing, with no fall, sprint or flight under way. It keeps its effects."""
        place, speed = checks.point(position, "position"), checks.motion(velocity, "velocity")
        data = self._memory.read()
        walker = Walker().assign(potions=data.walker.potions, gear=data.walker.gear)
        seen = _watched(self._memory.storage, place, tuning_of(data.profile).size)
        self._memory.write(CharacterData(data.profile, place, speed, walker, AT_REST, seen, data.layers))

    @native
    def knock_back(self, direction: VectorLike, strength: float = HIT_STRENGTH) -> None:
        """Throw it along the horizontal part of `direction`, and off the ground, as a hit in Minecraft does.

        `strength` is in blocks per 1/20 s, at any rate of ticks.
        """
        heading, push = checks.vector(direction, "direction"), checks.number(strength, "strength", 0, MAX_STRENGTH)
        check_direction(heading)
        memory = current(self._memory)
        on_ground, tick_length = memory.walker.on_ground, memory.tuning.tick_length
        store_velocity(memory, knocked_back(memory.velocity, on_ground, tick_length, heading, push))

    @native
    def overlaps(self, aabb: AABB) -> bool:
        """Whether it really overlaps a box, such as the cell where a block is about to be placed."""
        return greatest(gaps(box_of(aabb, "aabb"), _box(self._memory))) < -OVERLAP

    def copy(self) -> Character:
        """An independent character in the same state and the same world. A subclass keeps its own attributes."""
        return copy.copy(self)

    @property
    def world(self) -> World:
        """The world that it moves in."""
        return self._world

    @property
    def profile(self) -> Profile:
        """Its size and feel."""
        return self._memory.read_profile()

    @profile.setter
    def profile(self, profile: Profile) -> None:
        self._memory.write(self._memory.read()._replace(profile=checks.instance(profile, Profile, "profile")))

    @property
    @native
    def effects(self) -> Effects:
        """Its potion effects, enchantments and abilities. No tick changes them."""
        walker = current(self._memory).walker
        return effects_from(walker.potions, walker.gear)

    @effects.setter
    def effects(self, effects: Effects) -> None:
        self._change(**words_of(checks.instance(effects, Effects, "effects")))

    @property
    @native
    def flying(self) -> bool:
        """Creative flight: jump rises and sneak sinks. Landing ends it only with `Effects.may_fly`."""
        return current(self._memory).walker.mode == FLYING

    @flying.setter
    def flying(self, flying: bool) -> None:
        self._switch_mode(FLYING, checks.flag(flying, "flying"))

    @property
    @native
    def gliding(self) -> bool:
        """Whether its elytra are open."""
        return current(self._memory).walker.mode == GLIDING

    @gliding.setter
    def gliding(self, gliding: bool) -> None:
        if checks.flag(gliding, "gliding") and not self.effects.elytra:
            raise ValueError("gliding needs elytra: first set effects to Effects(elytra=True)")
        self._switch_mode(GLIDING, bool(gliding))

    @property
    @native
    def swimming(self) -> bool:
        """Whether it lies flat in a sprinting swim, which the pitch steers."""
        return current(self._memory).walker.mode == SWIMMING

    @property
    @native
    def position(self) -> Vec3:
        """The centre of its feet. Setting it changes nothing else; see `teleport`."""
        return current(self._memory).position

    @position.setter
    def position(self, position: VectorLike) -> None:
        data = self._memory.read()
        walker = data.walker.copy().assign(support=NO_SOURCE)
        self._memory.write(data._replace(position=checks.point(position, "position"), walker=walker))

    @property
    @native
    def velocity(self) -> Vec3:
        """In blocks per tick. Set it for launch pads and the like."""
        return current(self._memory).velocity

    @velocity.setter
    @native
    def velocity(self, velocity: VectorLike) -> None:
        store_velocity(self._memory, checks.motion(velocity, "velocity"))

    @property
    @native
    def ground_cell(self) -> Cell | None:
        """The cell of the block that it stands on, or None. At an edge, that need not be the one under its centre.

        If it has a `ground_solid` too, the cell is one of that ship's `blocks`.
        """
        return cell_of_source(current(self._memory).walker.support)

    @property
    @native
    def ground_solid(self) -> Solid | None:
        """The solid that it stands on, or None."""
        return self._memory.storage.solid(current(self._memory).walker.support.solid)

    @property
    @native
    def ground_turn(self) -> float:
        """How far its ground turned in the last tick, in degrees to add to a camera's yaw."""
        return yaw_of(current(self._memory).walker.ground_turn)

    @property
    @native
    def pose(self) -> PoseName:
        """One of "standing", "crouching" and "crawling". The last is also the pose of swimming and gliding."""
        return cast(PoseName, operator.getitem(POSES, current(self._memory).walker.pose))

    @property
    @native
    def aabb(self) -> AABB:
        """The space that it takes up in its present pose."""
        return unchecked_aabb(_box(self._memory))

    @property
    @native
    def eye_height(self) -> float:
        """How far its eyes are above its feet in its present pose."""
        return _eye_height(current(self._memory))

    @property
    @native
    def eye(self) -> Vec3:
        """Where to put the camera. After `advance` it is interpolated between ticks, and eased over steps."""
        memory = current(self._memory)
        return memory.position + UP * _eye_height(memory) + camera_offset(memory.clock, memory.walker.carried)

    @property
    @native
    def tick_share(self) -> float:
        """After `advance`, how much of the next tick has passed, from 0 to 1: the `share` at which to draw."""
        return max(current(self._memory).clock.share, 0.0)

    @property
    @native
    def smooth_position(self) -> Vec3:
        """Where to draw its feet. After `advance` they are interpolated between its last two ticks."""
        memory = current(self._memory)
        return memory.position + feet_offset(memory.clock, memory.walker.carried)

    @property
    def touched_blocks(self) -> dict[Cell, str]:
        """The blocks that it is in, stands on or presses against: their names, by cell. A ship's cells are its own."""
        storage = storage_of(self._world)
        with storage.lock:
            touched, lookup = Table(Source, self._ask(touched_blocks)), storage.lookup
        oldest_last = sorted(touched, key=lambda source: (source.cell, source.solid == NO_SOLID, -source.solid))
        return {source.cell: block_name(lookup, source) or "air" for source in oldest_last}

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
        return _unpickled, (type(self), self._world, *self._memory.recipe()), getattr(self, "__dict__", None)

    def __copy__(self) -> Character:
        twin = _twin_of(self, object.__new__(type(self)))
        getattr(twin, "__dict__", {}).update(getattr(self, "__dict__", {}))
        return twin

    def _change(self, **fields: float) -> None:
        data = self._memory.read()
        self._memory.write(data._replace(walker=data.walker.copy().assign(**fields)))

    def _switch_mode(self, mode: int, is_on: bool) -> None:
        if is_on != (self._memory.read().walker.mode == mode):
            self._change(mode=mode if is_on else ON_FOOT)

    def _ask(self, question: Callable[[Scene, Tuning, Layers, Walker, Vec3], Value]) -> Value:
        data = self._memory.read()
        storage = storage_of(self._world)
        with storage.lock:
            return question(storage.scene(), tuning_of(data.profile), data.layers, data.walker, data.position)


def _unpickled(kind: type[Character], world: World, make: Callable[..., Memory], parts: tuple[Any, ...]) -> Character:
    return made(kind, world, make(world, *parts))


@quick_kernel
def _twin_of(character: Character, blank: Character) -> Character:
    blank._world, blank._memory = character._world, character._memory.copy()
    return blank


@inline
def memory_in(character: object, name: str) -> Memory:
    """That of an argument that must be a Character, up to date."""
    return current(checks.instance(character, Character, name)._memory)


@quick_kernel
def _watched(storage: Storage, position: Vec3, size: float) -> bytes:
    with storage.lock:
        return watched_poses(scene_of(storage), position, size)


@inline
def _is_tick_limit(ticks: int) -> bool:
    return 1 <= ticks <= MAX_ID


@check(_is_tick_limit)
def _tick_limit(value: int, name: str) -> int:
    return min(checks.integer(value, name, 1), MAX_ID)


@inline
def _box(memory: Memory) -> Box:
    tuning = current(memory).tuning
    return shifted(upright_box(tuning.half_width, tuning.poses[memory.walker.pose].height), memory.position)


@inline
def _eye_height(memory: Memory) -> float:
    return memory.tuning.poses[memory.walker.pose].eye_height
