"""Where a character's data is kept: with itself or, for a view, in a row of `Entities`."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from voxelcollide.kernels.character.fields import Walker
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.entities.crowd import entity_layers, yaw_of
from voxelcollide.kernels.entities.families import carry
from voxelcollide.kernels.entities.fields import ATTACHED, DRIVEN, IDLE, OWN_LOOK, PROGRESS_FLAGS, TICKED, Crowd
from voxelcollide.kernels.runtime import Native, Own, Table, helper, inline, made, quick_kernel
from voxelcollide.kernels.scene.filters import Layers
from voxelcollide.kernels.scene.records import NO_SOLID
from voxelcollide.world._character.clock import AT_REST, Clock
from voxelcollide.world._character.profile import MAX_RATE, Profile, tuning_of
from voxelcollide.world._character.roster import (
    Drive,
    Roster,
    check_unattached,
    crowd_of,
    extend_trail,
    note_move,
    shove_crate,
    walker_row,
)
from voxelcollide.world._character.state import CharacterData, CharacterState, data_of, state_of
from voxelcollide.world._storage.storage import Storage
from voxelcollide.world._world import World, storage_of

_MOST_AHEAD = 20  # ticks, for a view that ticks more often than its entities step


class Ticks(NamedTuple):
    """Some ticks in a row."""

    number: int
    ends: Table[Vec3]  # where each left the character, or each of the latest
    yaw: float  # of their input; infinity if they had none


class Memory(Native):
    """A tick works on `draft`, and then stores all its results at once. A view's fields are a copy of its row."""

    __slots__ = ()

    storage: Storage
    profile: Profile
    tuning: Own[Tuning]
    layers: Layers
    position: Vec3
    velocity: Vec3
    clock: Clock
    walker: Own[Walker]
    draft: Own[Walker]
    seen: bytes  # where the solids near it were when it last moved
    stand_ins: bytes  # the poses that its present ticks meet in place of the true ones
    roster: Roster | None
    # The rest is for a view.
    entity: int
    revision: int  # of the roster, when the copy was made
    is_attached: bool  # its ticks then only let the time pass
    has_seen: bool  # `seen` is part of the copy. Finding it takes a search
    drive: Drive | None
    drives: object  # the roster's dict in which `drive` was found

    def read(self) -> CharacterData:
        """Its `seen` may be None."""
        return data_with(self, self.profile, self.seen)

    read_whole = read

    def read_profile(self) -> Profile:
        return self.profile

    def copy(self) -> Memory:
        """The copy is independent, even that of a view."""
        return copy_with(self, self.profile)

    def write(self, data: CharacterData) -> None:
        profile, position, velocity, walker, clock, seen, layers = data
        _assign(self, profile, tuning_of(profile), layers, position, velocity, clock, walker, seen)

    def recipe(self) -> tuple[Callable[..., Memory], tuple[Any, ...]]:
        """For a pickle: a function that makes it again, and what that takes after the world."""
        return _unpickled, (self.profile, self.layers, state_of(self.read()))


@inline
def new_memory(storage: Storage) -> Memory:
    memory = made(Memory)
    memory.storage, memory.roster, memory.has_seen, memory.is_attached = storage, None, True, False
    return memory


def memory_with(storage: Storage, data: CharacterData) -> Memory:
    memory = new_memory(storage)
    memory.write(data)
    return memory


@quick_kernel
def copy_with(memory: Memory, profile: Profile) -> Memory:
    twin = new_memory(with_seen(memory, True).storage)
    twin.profile, twin.tuning, twin.layers, twin.seen = profile, memory.tuning, memory.layers, memory.seen
    twin.position, twin.velocity, twin.clock = memory.position, memory.velocity, memory.clock
    twin.walker = memory.walker
    return twin


def _unpickled(world: World, profile: Profile, layers: Layers, state: CharacterState) -> Memory:
    return memory_with(storage_of(world), data_of(profile, layers, state))


def data_with(memory: Memory, profile: Profile, seen: bytes | None) -> CharacterData:
    position, velocity, walker, clock, layers = _values_of(memory)
    return CharacterData(profile, position, velocity, Walker(walker), clock or AT_REST, seen, layers)


@quick_kernel
def _values_of(memory: Memory) -> tuple[Vec3, Vec3, bytes, Clock | None, Layers]:
    clock = cast(Any, memory.clock) if current(memory).clock.is_running else None
    return memory.position, memory.velocity, bytes(memory.walker), clock, memory.layers


@quick_kernel
def _assign(
    memory: Memory,
    profile: Profile,
    tuning: Tuning,
    layers: Layers,
    position: Vec3,
    velocity: Vec3,
    clock: Clock,
    walker: Walker,
    seen: Any,
) -> None:
    memory.profile, memory.tuning, memory.layers, memory.seen = profile, tuning, layers, seen
    memory.position, memory.velocity, memory.clock, memory.walker = position, velocity, clock, walker


@inline
def current(memory: Memory) -> Memory:
    """The same memory, brought up to date apart from `seen` and a view's `profile`."""
    roster = memory.roster
    if roster is not None and (memory.revision != roster.revision or not roster.is_ready):
        with roster.lock:
            _copy_row(memory, roster)
    return memory


@helper
def _copy_row(memory: Memory, roster: Roster) -> None:
    crowd = crowd_of(roster)
    row = walker_row(crowd, memory.entity)
    clock = _drive_of(memory, roster).clock if crowd.flags[row] & DRIVEN else AT_REST
    memory.tuning, memory.walker = crowd.tunings[crowd.profiles[row]], crowd.walkers[row]
    memory.position, memory.velocity = crowd.positions[row], crowd.velocities[row]
    memory.layers, memory.clock = entity_layers(crowd, row), clock
    memory.revision, memory.has_seen, memory.is_attached = roster.revision, False, crowd.flags[row] & ATTACHED != 0


@inline
def _drive_of(memory: Memory, roster: Roster) -> Drive:
    if memory.drives is not roster.drives:
        memory.drive, memory.drives = roster.drive_of(memory.entity), roster.drives
    return cast(Drive, memory.drive)


@quick_kernel
def with_seen(memory: Memory, has_solids: bool) -> Memory:
    """`current`, with `seen` too. In a world that has no solids, what it has seen is of no account."""
    roster = current(memory).roster
    if roster is not None and not memory.has_seen:
        with roster.lock:
            _copy_row(memory, roster)
            crowd, memory.seen = crowd_of(roster), b""
            row = walker_row(crowd, memory.entity)
            if has_solids and crowd.tracks[row].look == OWN_LOOK:
                memory.seen = dict.get(roster.own_poses, memory.entity, b"")
            elif has_solids:
                memory.seen = roster.recall(row, memory.tuning.size)
            memory.has_seen = has_solids
    return memory


@helper
def store_ticks(memory: Memory, position: Vec3, velocity: Vec3, clock: Clock, seen: Any, ticks: Ticks) -> None:
    """With the walker that is in `draft`."""
    roster = memory.roster
    if roster is not None:
        with roster.lock:
            crowd = crowd_of(roster)
            row, drive = walker_row(crowd, memory.entity), _drive_of(memory, roster)
            ring = Table(Vec3, drive.trail)
            if len(seen) > 0:
                operator.setitem(roster.own_poses, memory.entity, seen)
            elif len(roster.own_poses) > 0:
                dict.pop(roster.own_poses, memory.entity, None)
            _note_ticks(crowd, row, drive, ring, ticks)
            is_free = not crowd.flags[row] & ATTACHED
            if is_free:
                crowd.positions[row], crowd.velocities[row], crowd.walkers[row] = position, velocity, memory.draft
            carry(crowd, row)
            drive.clock = clock
            note_move(roster)
            memory.revision, memory.has_seen = roster.revision if is_free else -1, True
    memory.position, memory.velocity, memory.clock = position, velocity, clock
    memory.walker, memory.seen = memory.draft, seen
    if (
        roster is None
        and memory.walker.pressed_solid != NO_SOLID
        and ticks.number > 0
        and not memory.walker.hit_unloaded
    ):
        shove_crate(memory.storage, memory.walker.pressed_solid, memory.walker.pressing / memory.tuning.tick_length)


@inline
def _note_ticks(crowd: Crowd, row: int, drive: Drive, ring: Table[Vec3], ticks: Ticks) -> None:
    flags, track = crowd.flags[row], crowd.tracks[row]
    crowd.yaws[row] = ticks.yaw if ticks.yaw < math.inf else yaw_of(crowd, row)
    crowd.flags[row], track.look = flags & ~PROGRESS_FLAGS | DRIVEN, OWN_LOOK
    if ticks.number > 0 and not flags & ATTACHED:
        if not flags & TICKED or drive.first == drive.end:
            drive.first = drive.end = 0
            extend_trail(drive, ring, crowd.positions[row])
        for place in ticks.ends:
            extend_trail(drive, ring, place)
        crowd.flags[row] = crowd.flags[row] & ~IDLE | TICKED
        track.ticks_ahead = min(min(track.ticks_ahead, _MOST_AHEAD) + ticks.number, MAX_RATE)


@helper
def store_velocity(memory: Memory, velocity: Vec3) -> None:
    roster = memory.roster
    if roster is None:
        memory.velocity = velocity
        return
    with roster.lock:
        crowd = crowd_of(roster)
        row = walker_row(crowd, memory.entity)
        check_unattached(crowd, row, "character")
        crowd.velocities[row] = velocity
        carry(crowd, row)
        roster.revision += 1


@inline
def check_movable(memory: Memory) -> None:
    """Refuse to move a child. The memory must be `current`."""
    roster = memory.roster
    if roster is not None and memory.is_attached:
        with roster.lock:
            crowd = crowd_of(roster)
            check_unattached(crowd, walker_row(crowd, memory.entity), "character")
