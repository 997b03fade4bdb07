"""A `Character` whose memory is one row of an `Entities`."""

from __future__ import annotations

from typing import Any

from voxelcollide._support import checks
from voxelcollide.kernels.entities.crowd import DRIVEN
from voxelcollide.world._character.character import Character, restored
from voxelcollide.world._character.clock import AT_REST, Clock
from voxelcollide.world._character.input import Input
from voxelcollide.world._character.profile import Profile
from voxelcollide.world._entities.store import EntityStore


class EntityCharacter(Character):
    __slots__ = ("_entity", "_store")

    def __init__(self, store: EntityStore, entity: int) -> None:
        assert store.world is not None  # a walker cannot be made without one
        self._store, self._entity, self._world = store, entity, store.world

    @property
    def profile(self) -> Profile:
        with self._store._lock:
            columns = self._store._columns
            return columns.tunings.values[int(columns.profiles[self._row()])]

    @profile.setter
    def profile(self, profile: Profile) -> None:
        self._store.configure(self._entity, profile=checks.instance(profile, Profile, "profile"))

    @property
    def _frames(self) -> Clock:
        """The store keeps them, so that all views of one walker are alike."""
        return self._store._frames.get(self._entity, AT_REST)

    @_frames.setter
    def _frames(self, frames: Clock) -> None:
        if frames == AT_REST:
            self._store._frames.pop(self._entity, None)
        else:
            self._keep(frames)

    def _keep(self, frames: Clock) -> None:
        with self._store._lock:
            self._store._columns.flags[self._row()] |= DRIVEN
            self._store._frames[self._entity] = frames

    def __copy__(self) -> Character:
        return restored(Character, self.world, self.profile, self.state)

    def __reduce__(self) -> tuple[Any, ...]:
        return EntityCharacter, (self._store, self._entity)

    def _row(self) -> int:
        return int(self._store._walker_rows(self._entity)[0])

    def _buffers(self) -> tuple[Any, Any, Any]:
        with self._store._lock:
            columns, row = self._store._columns, self._row()
            position, velocity, walker = (
                column[row : row + 1].reshape(-1).view("u1").data
                for column in (columns.positions, columns.velocities, columns.walkers)
            )
            return position, velocity, walker

    def _changed(self) -> None:
        self._store._pairs = None

    def _run(self, keys: Input, only_watch: bool) -> None:
        with self._store._lock:
            super()._run(keys, only_watch)
            self._changed()
