"""What is saved, and where it goes."""

from __future__ import annotations

import contextlib
import copy
import itertools
import pickle
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from voxelcollide._support.files import check_replaceable, replacing, save_path
from voxelcollide._support.game_data import checked_data
from voxelcollide._support.terminal import say
from voxelcollide.world import Entities, FormatError, SavedGame, World, load_game, save_game


class _Start(NamedTuple):
    """What the viewer began with, to tell whether that came from the file at its path."""

    stamp: tuple[int, ...] | None  # of that file
    outline: object
    places: object
    data: Any


class Saver:
    """Saves to `path` if one was chosen. Otherwise it takes a new file in the current folder, and keeps to it.

    A file that is already at the path loses nothing. Its entities stay if the viewer has had none, and its data if the
    viewer has none. If the viewer would replace anything that it did not start from, the old file is kept beside it.
    """

    def __init__(
        self, world: World, entities: Entities, data: Any, path: Path | None, name: str, *, has_entities: bool
    ) -> None:
        self.has_edits = False  # by the player
        self._world = world
        self._entities = entities
        self._has_entities = has_entities  # it was given them, or has had some since
        self._data = data
        self._path = path
        self._name = "".join(c if c.isalnum() or c in "-_." else "-" for c in name).strip("-.")[:100] or "world"
        self._sound_data = checked_data(data)  # as it was at the start or at the last save
        self._was_whole = True  # the last save
        self._start = path and _Start(_stamp_of(path), _outline_of(world), _places_of(entities), self._sound_data)
        self._saved_state = None if path is None else self._state()

    def is_due(self) -> bool:
        """Whether closing should save: after the player's edits or, if a path was chosen, after any change."""
        return self.has_edits or (self._saved_state is not None and self._saved_state != self._state())

    def save(self) -> Path:
        path = self._path or self._new_path(Path.cwd())
        state = self._saved_state and self._state()  # first, so that an edit by another thread is not taken for saved
        self._write(path)
        self._path = path
        self._saved_state = state
        self.has_edits = False
        return path

    def save_with_fallback(self) -> Path:
        """The save on exit. If the usual place cannot be written, it goes to a temporary folder."""
        try:
            return self.save()
        except (OSError, ValueError):  # the latter if a file of another format has appeared there
            self._path = self._new_path(Path(tempfile.mkdtemp(prefix="voxelcollide-")))
            return self.save()

    def _new_path(self, folder: Path) -> Path:
        return _unused_path(folder, re.sub(r"-edited(-\d+)?$", "", self._name) + "-edited")

    def _state(self) -> tuple[object, ...]:
        """It differs after any change to what is saved."""
        try:
            rest: object = pickle.dumps((self._entities.snapshot() if len(self._entities) else None, self._data))
        except (pickle.PicklingError, AttributeError, TypeError):  # a class of the game's own, so it may have changed
            rest = object()
        return self._world.revision, self._world.spawn, rest

    def _write(self, path: Path) -> None:
        """Entities or data that no file can hold do not keep the rest from being saved.

        The rest may then disagree with them, so the last whole save is kept beside it.
        """
        check_replaceable(path)
        old, is_whole, keeps_old = _game_at(path), True, self._was_whole and _stamp_of(path) is not None
        try:
            data = checked_data(self._data)
        except (TypeError, ValueError) as error:
            say(f"the changes to the game's data are not saved: {error}")
            data, is_whole = self._sound_data, False
        self._has_entities |= len(self._entities) > 0
        try:
            self._replace(path, old, self._entities if self._has_entities else None, data, keeps_old and not is_whole)
        except (TypeError, ValueError) as error:
            self._replace(path, old, None, data, keeps_old)
            say(f"the entities are not saved: {error}")
            is_whole = False
        self._sound_data, self._was_whole = data, is_whole

    def _replace(
        self, path: Path, old: SavedGame | None, entities: Entities | None, data: Any, keeps_old: bool
    ) -> None:
        """Where `entities` or `data` is None, those of the old game stay."""
        is_lossy = keeps_old or old is None or self._would_lose(path, old, entities, data)
        if old is not None:
            entities = old.entities if entities is None and len(old.entities) else entities
            data = old.data if data is None else data
        backup = _copy_of(path) if is_lossy else None
        try:
            world, entities = _together(self._world, entities)
            save_game(path, world, entities=entities, data=data)
        except (OSError, TypeError, ValueError):
            if backup:
                backup.unlink()
            raise
        if backup:
            say(f"{path.name} held other work, which is kept in {backup}")

    def _would_lose(self, path: Path, old: SavedGame, entities: Entities | None, data: Any) -> bool:
        """Whether the file holds work that the viewer did not start from. One written since is the viewer's own."""
        start = self._start
        if not (start and start.stamp and start.stamp == _stamp_of(path)):
            return False
        return (
            _outline_of(old.world) != start.outline
            or (entities is not None and len(old.entities) > 0 and _places_of(old.entities) != start.places)
            or (data is not None and old.data not in (None, start.data))
        )


def _game_at(path: Path) -> SavedGame | None:
    """An empty game if there is no file, and None for a .vcw file that is damaged or from a later release."""
    if not save_path(path).exists() or not path.stat().st_size:
        return SavedGame(world=World(), entities=Entities(), data=None)
    try:
        return load_game(path)
    except FormatError:
        return None


def _stamp_of(path: Path) -> tuple[int, ...] | None:
    """It changes with every save. None if nothing is there to lose."""
    with contextlib.suppress(OSError):
        if (status := path.stat()).st_size:
            return status.st_ino, status.st_mtime_ns, status.st_size
    return None


def _outline_of(world: World) -> object:
    solids = [solid for solid in world.solids if solid.entity is None]
    return world.block_counts(), [(solid.bounds, solid.blocks and solid.blocks.block_counts()) for solid in solids]


def _places_of(entities: Entities) -> object:
    still = Entities(World())  # a copy, since another thread may destroy one between two calls
    still.restore(entities.snapshot())
    return still.ids.tolist(), still.get_positions(still.ids).tolist()


def _together(world: World, entities: Entities | None) -> tuple[World, Entities | None]:
    """Entities of another world, or of none, are saved with a copy of the world, since they may add solids to it."""
    if entities is None or entities.world is world:
        return world, entities
    twin = copy.copy(world)
    moved = Entities(twin)
    moved.restore(entities.snapshot())
    return twin, moved


def _copy_of(path: Path) -> Path:
    backup = _unused_path(path.parent, f"{path.stem}-replaced")
    with path.open("rb") as old, replacing(backup) as new:
        with contextlib.suppress(OSError):  # some file systems have no modes
            shutil.copymode(path, new.name)
        shutil.copyfileobj(old, new)
    return backup


def _unused_path(folder: Path, stem: str) -> Path:
    paths = (folder / f"{stem}{f'-{n}' if n > 1 else ''}.vcw" for n in itertools.count(1))
    return next(path for path in paths if not path.exists())
