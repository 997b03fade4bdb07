"""What a character is at one moment."""

from __future__ import annotations

import dataclasses
import functools
import reprlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide._support.fields import check_ranges, places_in
from voxelcollide.kernels.character.fields import FLYING, GLIDING, ON_FOOT, SWIMMING, Walker
from voxelcollide.kernels.core.fields import field, parts
from voxelcollide.kernels.core.tolerances import MAX_COORDINATE, MAX_MOTION, SKIN
from voxelcollide.kernels.runtime import Table, dtype_of, size_of
from voxelcollide.kernels.scene.filters import Layers
from voxelcollide.kernels.scene.records import SolidPose
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._character.profile import Profile


class CharacterData(NamedTuple):
    """A character changes by replacing this as a whole, so that no interrupt can leave it half changed."""

    profile: Profile
    position: Vec3
    velocity: Vec3
    walker: Walker  # never written once it is here
    clock: Clock
    seen: bytes | None  # where the solids near it were when it last moved; None if that has not been read
    layers: Layers  # of its entity, if it is one


class _StateHead(NamedTuple):
    """The start of a state's bytes. Its walker and the solids that it has seen follow."""

    position: Vec3 = field("", -MAX_COORDINATE, MAX_COORDINATE)
    velocity: Vec3 = field("", -2 * MAX_MOTION, 2 * MAX_MOTION)  # a push may add to the limit
    clock: Clock = parts()


@dataclass(frozen=True, kw_only=True)
class CharacterState:
    """Everything that decides a character's future, from `Character.state`. It hashes, compares and pickles.

    It shows `position` and `velocity`, and hides the rest. It is for rollback and search, not for saved games: the
    hidden part may change between releases.
    """

    position: Vec3
    velocity: Vec3
    _walker: bytes = dataclasses.field(repr=False)
    _clock: Clock = dataclasses.field(repr=False)
    _solids: bytes = dataclasses.field(repr=False)  # the poses of those near it

    def to_bytes(self) -> bytes:
        """The state for the network, in a few hundred bytes. Only the same release of voxelcollide reads it."""
        head = Table(_StateHead, bytearray(size_of(_StateHead)))
        head[0] = _StateHead(self.position, self.velocity, self._clock)
        content = bytes(head.memory) + self._walker + self._solids
        return _checksum(content) + content

    @classmethod
    def from_bytes(cls, data: bytes) -> CharacterState:
        """The state that `to_bytes` gave. Bytes that are damaged, or from another release, raise `ValueError`."""
        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise TypeError(f"data must be bytes, not {reprlib.repr(data)}")
        checksum, content = bytes(data[:4]), bytes(data[4:])
        solids_start = size_of(_StateHead) + size_of(Walker)
        if (
            checksum != _checksum(content)
            or len(content) < solids_start
            or (len(content) - solids_start) % size_of(SolidPose)
        ):
            raise ValueError("data is damaged, or is no character's state from this release of voxelcollide")
        head, walker, solids = (
            content[: size_of(_StateHead)],
            content[size_of(_StateHead) : solids_start],
            content[solids_start:],
        )
        for memory, record in (head, _StateHead), (walker, Walker), (solids, SolidPose):
            check_ranges({"": np.frombuffer(memory, dtype_of(record))}, places_in(record, "").values(), "data")
        check_walkers(np.frombuffer(walker, dtype_of(Walker)), "data")
        check_poses(np.frombuffer(solids, dtype_of(SolidPose)), "data")
        position, velocity, clock = Table(_StateHead, head)[0]
        return cls(position=position, velocity=velocity, _walker=walker, _clock=clock, _solids=solids)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content, _layout_checksum()).to_bytes(4)


@functools.cache
def _layout_checksum() -> int:
    """So that another release's bytes do not pass."""
    layouts = [
        (place.path, place.mask) for each in (_StateHead, Walker, SolidPose) for place in places_in(each, "").values()
    ]
    return zlib.crc32(repr(layouts).encode())


def check_walkers(walkers: NDArray[Any], name: str) -> None:
    """Refuse fields that are each within range, but that no tick could have written together."""
    if not np.isin(walkers["mode"], (ON_FOOT, FLYING, SWIMMING, GLIDING)).all():
        raise ValueError(f"{name}: a walker does more than one of flying, swimming and gliding")
    if (walkers["pressed_solid"] != 0)[~(np.abs(walkers["pressing"]) > SKIN**2).any(axis=1)].any():
        raise ValueError(f"{name}: a walker presses on a solid with no force")
    if ((walkers["jump_time"] > 0) & (walkers["jump_slipperiness"] < 0.04) & ~walkers["on_ground"]).any():
        raise ValueError(f"{name}: a walker has jumped from no ground")


def check_poses(poses: NDArray[Any], name: str, sizes: Sequence[int] = ()) -> None:
    """Refuse poses that no world could have given. They are one list, or lists of these sizes."""
    lists = np.repeat(np.arange(len(sizes)), sizes) if sizes else np.zeros(len(poses))
    if (np.diff(poses["id"]) <= 0)[np.diff(lists) == 0].any() or not np.allclose(np.linalg.det(poses["basis"]), 1):
        raise ValueError(f"{name}: the solids are out of order, or turned by no rotation")
    if (poses["bounds"][:, 0] > poses["bounds"][:, 1]).any():
        raise ValueError(f"{name}: the bounds of a solid are inside out")
    if (np.abs(poses["basis"] @ poses["basis"].transpose(0, 2, 1) - np.eye(3)) > 1e-9).any():
        raise ValueError(f"{name}: the axes of a solid are not perpendicular and of length 1")


def state_of(data: CharacterData) -> CharacterState:
    return CharacterState(
        _solids=data.seen or b"",
        position=data.position,
        velocity=data.velocity,
        _walker=bytes(data.walker.memory),
        _clock=data.clock,
    )


def data_of(profile: Profile, layers: Layers, state: CharacterState) -> CharacterData:
    if len(checks.instance(state, CharacterState, "state")._walker) != size_of(Walker):
        raise ValueError("state comes from another release of voxelcollide")
    position = checks.point(state.position, "state.position")
    velocity = checks.vector(state.velocity, "state.velocity", 2 * MAX_MOTION)  # a push may add to the limit
    return CharacterData(profile, position, velocity, Walker(state._walker), state._clock, state._solids, layers)
