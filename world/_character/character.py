"""A player, moved tick by tick."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, overload

from voxelcollide import AABB, Vec3
from voxelcollide._shapes.convex import unchecked_aabb
from voxelcollide._support import checks
from voxelcollide._support.checks import VectorLike
from voxelcollide.kernels.character.state import Walker
from voxelcollide.kernels.character.tick import tick_one
from voxelcollide.kernels.core.tolerances import OVERLAP
from voxelcollide.kernels.core.vector import UP, ZERO, Box, gaps, greatest, shifted
from voxelcollide.kernels.runtime import Table, size_of
from voxelcollide.kernels.runtime.memory import layout_of
from voxelcollide.kernels.scene.nearby import upright_box
from voxelcollide.kernels.scene.records import AIR, NO_SOURCE
from voxelcollide.world._character.clock import AT_REST, Clock
from voxelcollide.world._character.input import NO_INPUT, Input
from voxelcollide.world._character.profile import MINECRAFT, Profile
from voxelcollide.world._storage.chunks import Cell
from voxelcollide.world._storage.solids import Solid
from voxelcollide.world._world import World

Value = TypeVar("Value")

_POSES = ("standing", "crouching", "crawling")


@dataclass(frozen=True, kw_only=True)
class CharacterState:
    """Everything that decides a character's future, from `Character.state`. It hashes, compares and pickles.

    It is for rollback and search, not for saved games: its hidden part may change between releases.
    """

    position: Vec3
    velocity: Vec3
    _walker: bytes = field(repr=False)
    _frames: Clock = field(repr=False)


class _Reported(Generic[Value]):
    """A read-only field of the walker record, named like the attribute."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, self._field = name, layout_of(Walker).fields[name]

    @overload
    def __get__(self, character: None, owner: type) -> _Reported[Value]: ...
    @overload
    def __get__(self, character: Character, owner: type) -> Value: ...
    def __get__(self, character: Character | None, owner: type) -> Any:
        return self if character is None else self._field.layout.read(character._buffers()[2], self._field.offset)

    def __set__(self, character: Character, value: Value) -> None:
        raise AttributeError(f"{self._name} is reported by each tick, and cannot be set")


class _Switch(_Reported[bool]):
    def __set__(self, character: Character, value: bool) -> None:
        self._field.layout.write(character._buffers()[2], self._field.offset, checks.flag(value, self._name))


class Character:
    """A player that walks, sprints, jumps, sneaks, climbs and swims as in Minecraft, on blocks and meshes alike.

    Call `tick` twenty times a second, or `advance` once a frame. Velocities are in blocks per tick.
    """

    __slots__ = ("__weakref__", "_frames", "_own", "_profile", "_world")

    on_ground = _Switch("Minecraft's flag: the last fall was stopped. It lasts one tick past a ledge. Settable.")
    flying = _Switch("Creative flight, with a tuning of our own: jump rises and sneak sinks. Settable.")
    sprinting = _Switch("A sprint outlasts its key, so set this to False to end one at will.")
    hit_wall = _Reported[bool]("Whether a wall shortened the last move.")
    hit_ceiling = _Reported[bool]("Whether a ceiling stopped the last rise.")
    in_water = _Reported[bool]("Whether any part of it is in water.")
    in_lava = _Reported[bool]("Whether any part of it was in lava when the last tick began.")
    climbing = _Reported[bool]("Whether its feet are in a ladder, a vine or the like.")
    crushed = _Reported[bool]("Whether a moving solid has left it no room, even to crawl.")
    fall_distance = _Reported[float]("How far it has fallen since it last stood, swam, climbed or stuck.")
    landed_fall = _Reported[float]("The height of the fall that ended in the last tick, for fall damage; otherwise 0.")

    def __init__(
        self, world: World, position: VectorLike, *, profile: Profile = MINECRAFT, velocity: VectorLike = ZERO
    ) -> None:
        self._world, self._profile = (
            checks.instance(world, World, "world"),
            checks.instance(profile, Profile, "profile"),
        )
        self._own = _blank_buffers()
        self.teleport(position, velocity=velocity)

    def tick(self, input: Input = NO_INPUT) -> None:
        """Move on by 1/20 s."""
        self._run(checks.instance(input, Input, "input"), False)
        self._keep(AT_REST)

    def advance(self, seconds: float, input: Input = NO_INPUT, *, max_ticks: int = 20) -> int:
        """Run the whole ticks that are due after a frame of `seconds`, and return how many there were.

        A key that is pressed only between two ticks counts in the next. After a long pause at most `max_ticks` run.
        """
        elapsed, most = checks.number(seconds, "seconds", 0), checks.integer(max_ticks, "max_ticks", 1)
        frames, due = self._frames.noting(checks.instance(input, Input, "input")).after(elapsed, most)
        for _ in range(due):
            feet, eye_height, grounded = self.position, self.eye_height, self.on_ground
            self._run(frames.with_taps(input), False)
            moved, grew = self.position - feet, self.eye_height - eye_height
            frames = frames.ticked(moved + UP * grew, grew + (moved.y if grounded and self.on_ground else 0.0))
        self._keep(frames)
        return due

    def teleport(self, position: VectorLike, *, velocity: VectorLike = ZERO) -> None:
        """Start afresh somewhere else: standing, with no fall, sprint or flight under way."""
        place, speed = checks.point(position, "position"), checks.motion(velocity, "velocity")
        self.state = CharacterState(position=place, velocity=speed, _walker=bytes(size_of(Walker)), _frames=AT_REST)
        self._watch_solids()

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
        return self._profile

    @profile.setter
    def profile(self, profile: Profile) -> None:
        self._profile = checks.instance(profile, Profile, "profile")

    @property
    def position(self) -> Vec3:
        """The centre of its feet. Setting it changes nothing else; see `teleport`."""
        return Table(Vec3, self._buffers()[0])[0]

    @position.setter
    def position(self, position: VectorLike) -> None:
        Table(Vec3, self._buffers()[0])[0] = checks.point(position, "position")
        Walker(self._buffers()[2]).support = NO_SOURCE
        self._changed()
        self._watch_solids()

    @property
    def velocity(self) -> Vec3:
        """In blocks per tick. Settable, for knockback and launch pads."""
        return Table(Vec3, self._buffers()[1])[0]

    @velocity.setter
    def velocity(self, velocity: VectorLike) -> None:
        Table(Vec3, self._buffers()[1])[0] = checks.motion(velocity, "velocity")

    @property
    def ground_cell(self) -> Cell | None:
        """The cell of the block that it stands on, or None. At an edge, that need not be the one under its centre."""
        support = Walker(self._buffers()[2]).support
        return None if support.block == AIR else (support.cell.x, support.cell.y, support.cell.z)

    @property
    def ground_solid(self) -> Solid | None:
        """The solid that it stands on, or None."""
        return self._world._solids.by_id.get(Walker(self._buffers()[2]).support.solid)

    @property
    def pose(self) -> str:
        """One of "standing", "crouching" and "crawling"."""
        return _POSES[self._pose_number()]

    @property
    def aabb(self) -> AABB:
        """The space that it takes up in its present pose."""
        return unchecked_aabb(self._box())

    @property
    def eye_height(self) -> float:
        """How far its eyes are above its feet in its present pose."""
        return self.profile._poses[self._pose_number()].eye_height

    @property
    def eye(self) -> Vec3:
        """Where to put the camera. After `advance` it is interpolated between ticks, and eased over steps."""
        return self.position + UP * self.eye_height + self._frames.camera_offset()

    @property
    def state(self) -> CharacterState:
        """A snapshot of everything but its world and profile. Assign one to go back to it exactly."""
        position, velocity, walker = self._buffers()
        return CharacterState(
            position=Table(Vec3, position)[0],
            velocity=Table(Vec3, velocity)[0],
            _walker=bytes(walker),
            _frames=self._frames,
        )

    @state.setter
    def state(self, state: CharacterState) -> None:
        if len(checks.instance(state, CharacterState, "state")._walker) != size_of(Walker):
            raise ValueError("state comes from another release of voxelcollide")
        place, speed = checks.point(state.position, "state.position"), checks.vector(state.velocity, "state.velocity")
        position, velocity, walker = self._buffers()
        Table(Vec3, position)[0], Table(Vec3, velocity)[0], walker[:] = place, speed, state._walker
        self._frames = state._frames
        self._changed()

    def __repr__(self) -> str:
        return f"<Character at {tuple(self.position)}, {self.pose}{', on the ground' if self.on_ground else ''}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return restored, (type(self), self.world, self.profile, self.state), getattr(self, "__dict__", None)

    def _buffers(self) -> tuple[Any, Any, Any]:
        """The memory of its position, its velocity and its walker record."""
        return self._own

    def _keep(self, frames: Clock) -> None:
        """Called at the end of `tick` and of `advance`."""
        self._frames = frames

    def _changed(self) -> None:
        """Called after its position or pose was assigned."""

    def _pose_number(self) -> int:
        return Walker(self._buffers()[2]).pose

    def _box(self) -> Box:
        half_width, height = self.profile._half_width, self.profile._poses[self._pose_number()].height
        return shifted(upright_box(half_width, height), self.position)

    def _watch_solids(self) -> None:
        if self._world._solids.by_id:
            self._run(NO_INPUT, True)

    def _run(self, keys: Input, only_watch: bool) -> None:
        position, velocity, walker = self._buffers()
        positions, velocities = Table(Vec3, position), Table(Vec3, velocity)
        positions[0], velocities[0] = self._world._run(
            tick_one, self.profile._packed, keys._packed, Walker(walker), positions[0], velocities[0], only_watch
        )


def _blank_buffers() -> tuple[bytearray, bytearray, bytearray]:
    return bytearray(size_of(Vec3)), bytearray(size_of(Vec3)), bytearray(size_of(Walker))


def restored(kind: type[Character], world: World, profile: Profile, state: CharacterState) -> Character:
    character = object.__new__(kind)
    character._world, character._profile = world, profile
    character._own = _blank_buffers()
    character.state = state
    return character
