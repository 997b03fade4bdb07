"""What a character is at one moment, and where that is kept."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from voxelcollide import Vec3
from voxelcollide._support import checks
from voxelcollide.kernels.character.state import Walker
from voxelcollide.kernels.movement.riding import watched_poses
from voxelcollide.kernels.runtime import Table, size_of
from voxelcollide.kernels.scene.records import SolidPose, SolidTree
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._character.profile import Profile, tuning_of


class CharacterData(NamedTuple):
    """A character changes by replacing this as a whole, so that no interrupt can leave it half changed."""

    profile: Profile
    position: Vec3
    velocity: Vec3
    walker: Walker  # never written once it is here
    clock: Clock
    past: SolidTree  # where it last saw the solids
    watched_from: Vec3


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
        return _unpickled, (self._data.profile, state_of(self._data))


@dataclass(frozen=True, kw_only=True)
class CharacterState:
    """Everything that decides a character's future, from `Character.state`. It hashes, compares and pickles.

    It is for rollback and search, not for saved games: its hidden part may change between releases.
    """

    position: Vec3
    velocity: Vec3
    _walker: bytes = field(repr=False)
    _clock: Clock = field(repr=False)
    _solids: bytes = field(repr=False)  # the poses of those near it


def state_of(data: CharacterData) -> CharacterState:
    solids = watched_poses(data.past, data.watched_from, tuning_of(data.profile).size)
    return CharacterState(
        _solids=solids, position=data.position, velocity=data.velocity, _walker=bytes(data.walker), _clock=data.clock
    )


def data_of(profile: Profile, state: CharacterState) -> CharacterData:
    if len(checks.instance(state, CharacterState, "state")._walker) != size_of(Walker):
        raise ValueError("state comes from another release of voxelcollide")
    position = checks.point(state.position, "state.position")
    velocity = checks.vector(state.velocity, "state.velocity")
    past = SolidTree().assign(poses=Table(SolidPose, state._solids))
    return CharacterData(profile, position, velocity, Walker(state._walker), state._clock, past, position)


def _unpickled(profile: Profile, state: CharacterState) -> OwnMemory:
    return OwnMemory(data_of(profile, state))
