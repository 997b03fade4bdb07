"""The three ways to move a character on: a tick, the ticks of a frame, and a move of its owner's."""

from __future__ import annotations

import math

from voxelcollide.kernels.character.fields import Keys
from voxelcollide.kernels.character.riding import both_turns
from voxelcollide.kernels.character.state import ONE_TICK, RideTime
from voxelcollide.kernels.character.tick import move_character, tick_one
from voxelcollide.kernels.core.vector import ZERO, Vec3
from voxelcollide.kernels.runtime import Table, helper, inline, made, scratch
from voxelcollide.kernels.scene.records import SolidPose
from voxelcollide.world._character.clock import AT_REST, LAG_KEPT, after_frame, ticked, with_taps
from voxelcollide.world._character.lag import find_stand_ins, scene_for
from voxelcollide.world._character.memory import Memory, Ticks, check_movable, store_ticks, with_seen
from voxelcollide.world._character.roster import LONGEST_TRAIL
from voxelcollide.world._queries.results import Move
from voxelcollide.world._storage.storage import scene_of

_TICKS_BETWEEN_SIGNALS = 1024


@inline
def _begin(memory: Memory) -> None:
    storage = memory.storage
    with storage.lock:
        scene = scene_of(storage)
        has_solids, may_have_crates = len(scene.poses) > 0, scene.has_driven_solids
    memory.draft, memory.stand_ins = with_seen(memory, has_solids).walker, b""
    if may_have_crates and not memory.is_attached:
        find_stand_ins(memory)


@inline
def _one_tick(end: Vec3, yaw: float) -> Ticks:
    ends = scratch(Vec3, 1)
    ends[0] = end
    return Ticks(1, ends, yaw)


@helper
def _tick_draft(
    memory: Memory, keys: Keys, position: Vec3, velocity: Vec3, seen: bytes, frame: RideTime
) -> tuple[Vec3, Vec3, bytes]:
    if memory.is_attached:
        return position, velocity, seen
    storage = memory.storage
    with storage.lock:
        return tick_one(
            scene_for(memory),
            Table(SolidPose, seen),
            memory.tuning,
            memory.layers,
            keys,
            memory.draft,
            position,
            velocity,
            frame,
        )


@inline
def tick(memory: Memory, keys: Keys) -> None:
    _begin(memory)
    position, velocity, seen = _tick_draft(memory, keys, memory.position, memory.velocity, memory.seen, ONE_TICK)
    store_ticks(memory, position, velocity, AT_REST, seen, _one_tick(position, keys.yaw))


@inline
def advance(memory: Memory, keys: Keys, seconds: float, max_ticks: int) -> int:
    _begin(memory)
    walker, tuning = memory.draft, memory.tuning
    poses = Table(SolidPose, memory.seen)
    position, velocity, seen = memory.position, memory.velocity, bytes(poses)
    clock, due = after_frame(memory.clock, keys, seconds / tuning.tick_seconds, max_ticks)
    lag_kept = float(math.pow(LAG_KEPT, tuning.tick_length)) if due and tuning.tick_length != 1.0 else LAG_KEPT
    ends, fall, turn = scratch(Vec3, min(due, LONGEST_TRAIL)), 0.0, ZERO
    for number in range(due):
        start, eyes, was_on_ground = position, tuning.poses[walker.pose].eye_height, walker.on_ground
        frame = RideTime(due, memory.clock.ticks) if number == 0 else RideTime(0, 0)
        position, velocity, seen = _tick_draft(memory, with_taps(clock, keys), position, velocity, seen, frame)
        moved, grew = position - start, tuning.poses[walker.pose].eye_height - eyes
        clock = ticked(clock, moved, grew, grew + (moved.y if was_on_ground and walker.on_ground else 0.0), lag_kept)
        ends[max(number + len(ends) - due, 0)] = position
        fall, turn = fall + walker.landed_fall, both_turns(turn, walker.ground_turn)
        if number % _TICKS_BETWEEN_SIGNALS == _TICKS_BETWEEN_SIGNALS - 1:
            _let_ctrl_c_in()
    if due != 1:
        walker.landed_fall, walker.ground_turn = fall, turn
    store_ticks(memory, position, velocity, clock, seen, Ticks(due, ends, keys.yaw))
    return due


def _let_ctrl_c_in() -> None:
    """Python handles signals as it enters a function."""


@inline
def move(memory: Memory, motion: Vec3) -> Move:
    _begin(memory)
    check_movable(memory)
    storage, poses = memory.storage, Table(SolidPose, memory.seen)
    with storage.lock:
        result, contacts, seen = move_character(
            scene_for(memory), poses, memory.tuning, memory.layers, memory.draft, memory.position, motion
        )
        lookup = storage.lookup
    outcome = made(Move, lookup, result, contacts)
    store_ticks(memory, result.position, memory.velocity, AT_REST, seen, _one_tick(result.position, math.inf))
    return outcome
