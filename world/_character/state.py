"""What a character is at one moment, and where that is kept."""

from __future__ import annotations

import math
import reprlib
import struct
import zlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide.kernels.character.state import CRAWLING, FORWARD_KEY, JUMP_KEY, MODES, SNEAK_KEY, Keys, Walker
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE, MAX_MOTION, SKIN
from voxelcollide.kernels.movement.riding import watched_poses
from voxelcollide.kernels.runtime import Table, dtype_of, size_of
from voxelcollide.kernels.scene.records import SolidPose, SolidTree
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._character.input import Input, keys_of
from voxelcollide.world._character.profile import Profile, tuning_of

_FIXED = struct.Struct("<7d" + "3d3?d?" * 2 + "4d")  # position, velocity and clock


class CharacterData(NamedTuple):
    """A character changes by replacing this as a whole, so that no interrupt can leave it half changed."""

    profile: Profile
    position: Vec3
    velocity: Vec3
    walker: Walker  # never written once it is here
    clock: Clock
    past: SolidTree  # where it last saw the solids
    watched_from: Vec3
    world_mask: int  # of its entity, if it is one


class Memory(Protocol):
    """Where a character's data is kept: with itself, or in a row of `Entities`."""

    def read(self) -> CharacterData: ...

    def write(self, data: CharacterData, is_driven: bool = False) -> None:
        """`is_driven` says that the character's owner has ticked it."""


class OwnMemory:
    __slots__ = ("_data",)

    def __init__(self, data: CharacterData) -> None:
        self._data = data

    def read(self) -> CharacterData:
        return self._data

    def write(self, data: CharacterData, is_driven: bool = False) -> None:
        self._data = data

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._data.profile, self._data.world_mask, state_of(self._data))


@dataclass(frozen=True, kw_only=True)
class CharacterState:
    """Everything that decides a character's future, from `Character.state`. It hashes, compares and pickles.

    It shows `position` and `velocity`, and hides the rest. It is for rollback and search, not for saved games: the
    hidden part may change between releases.
    """

    position: Vec3
    velocity: Vec3
    _walker: bytes = field(repr=False)
    _clock: Clock = field(repr=False)
    _solids: bytes = field(repr=False)  # the poses of those near it

    def to_bytes(self) -> bytes:
        """The state for the network, in a few hundred bytes. Only the same release of voxelcollide reads it."""
        share, held, tapped, lag, earlier = self._clock
        content = _FIXED.pack(*self.position, *self.velocity, share, *keys_of(held), *keys_of(tapped), lag, *earlier)
        content += self._walker + self._solids
        return _checksum(content) + content

    @classmethod
    def from_bytes(cls, data: bytes) -> CharacterState:
        """The state that `to_bytes` gave. Bytes that are damaged, or from another release, raise `ValueError`."""
        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise TypeError(f"data must be bytes, not {reprlib.repr(data)}")
        checksum, content = bytes(data[:4]), bytes(data[4:])
        solids_start = _FIXED.size + size_of(Walker)
        if (
            checksum != _checksum(content)
            or len(content) < solids_start
            or (len(content) - solids_start) % size_of(SolidPose)
        ):
            raise ValueError("data is damaged, or is no character's state from this release of voxelcollide")
        numbers = _FIXED.unpack_from(content)
        held, tapped = (Input(**Keys(*keys)._asdict()) for keys in (numbers[7:15], numbers[15:23]))
        clock = Clock(
            checks.number(numbers[6], "data", -1, 1),
            held,
            tapped,
            checks.number(numbers[23], "data"),
            checks.vector(numbers[24:], "data"),
        )
        walker, solids = content[_FIXED.size : solids_start], content[solids_start:]
        check_walkers(np.frombuffer(walker, dtype_of(Walker)), "data")
        check_poses(np.frombuffer(solids, dtype_of(SolidPose)), "data")
        position, velocity = checks.point(numbers[:3], "data"), checks.motion(numbers[3:6], "data")
        return cls(position=position, velocity=velocity, _walker=walker, _clock=clock, _solids=solids)


def _checksum(content: bytes) -> bytes:
    """It covers the layout of a walker too, so that another release's bytes do not pass."""
    return zlib.crc32(content, zlib.crc32(repr(dtype_of(Walker)).encode())).to_bytes(4)


def check_walkers(walkers: NDArray[Any], name: str) -> None:
    """Refuse numbers from outside that a tick could not have written, and that a kernel could not bear."""
    ranges = {
        "pose": (0, CRAWLING),
        **dict.fromkeys(("jump_cooldown", "sprint_tap", "jump_tap"), (0, 1000)),
        "held": (0, SNEAK_KEY | JUMP_KEY | FORWARD_KEY),
        "drag": (0, 4),
        "jump_slipperiness": (0, 2),
        "pressing": (-3 * MAX_MOTION, 3 * MAX_MOTION),
        "jump_time": (0, math.inf),
        "ground_normal": (-1.001, 1.001),
        **dict.fromkeys(("ground_velocity", "ground_turn"), (-16 * MAX_COORDINATE, 16 * MAX_COORDINATE)),
        **dict.fromkeys(("fall_distance", "landed_fall"), (-math.inf, math.inf)),
    }
    for key, (low, high) in ranges.items():
        checks.column(walkers[key].ravel(), f"{name}: {key}", walkers[key].size, low, high)
    if not np.isin(walkers["mode"], MODES).all():
        raise ValueError(f"{name}: a walker does more than one of flying, swimming and gliding")
    checks.points(walkers["support"]["cell"], f"{name}: support", limit=MAX_COORDINATE + 64)
    if (walkers["pressed_solid"] != 0)[~(np.abs(walkers["pressing"]) > SKIN**2).any(axis=1)].any():
        raise ValueError(f"{name}: a walker presses on a solid with no force")
    if ((walkers["jump_time"] > 0) & (walkers["jump_slipperiness"] < 0.04) & ~walkers["on_ground"]).any():
        raise ValueError(f"{name}: a walker has jumped from no ground")


def check_poses(poses: NDArray[Any], name: str) -> None:
    checks.points(poses["position"], f"{name}: the position of a solid")
    checks.points(poses["bounds"].reshape(-1, 3), f"{name}: the bounds of a solid", limit=4 * MAX_COORDINATE)
    checks.points(poses["basis"].reshape(-1, 3), f"{name}: the rotation of a solid", limit=1.001)
    if (np.diff(poses["id"]) <= 0).any() or not np.allclose(np.linalg.det(poses["basis"]), 1):
        raise ValueError(f"{name}: the solids are out of order, or turned by no rotation")
    if (poses["bounds"][:, 0] > poses["bounds"][:, 1]).any():
        raise ValueError(f"{name}: the bounds of a solid are inside out")
    if (np.abs(poses["basis"] @ poses["basis"].transpose(0, 2, 1) - np.eye(3)) > 1e-9).any():
        raise ValueError(f"{name}: the axes of a solid are not perpendicular and of length 1")


def state_of(data: CharacterData) -> CharacterState:
    solids = watched_poses(data.past, data.watched_from, tuning_of(data.profile).size)
    return CharacterState(
        _solids=solids, position=data.position, velocity=data.velocity, _walker=bytes(data.walker), _clock=data.clock
    )


def data_of(profile: Profile, world_mask: int, state: CharacterState) -> CharacterData:
    if len(checks.instance(state, CharacterState, "state")._walker) != size_of(Walker):
        raise ValueError("state comes from another release of voxelcollide")
    position = checks.point(state.position, "state.position")
    velocity = checks.vector(state.velocity, "state.velocity", 2 * MAX_MOTION)  # a push may add to the limit
    past = SolidTree().assign(poses=Table(SolidPose, state._solids))
    return CharacterData(profile, position, velocity, Walker(state._walker), state._clock, past, position, world_mask)


def _unpickled(profile: Profile, world_mask: int, state: CharacterState) -> OwnMemory:
    return OwnMemory(data_of(profile, world_mask, state))
