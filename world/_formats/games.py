"""`save_game` and `load_game`. What does their work is imported on first use, as the readers of `load` are."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from voxelcollide._support import checks, forks
from voxelcollide._support.files import checked_path, save_path
from voxelcollide.world._entities.entities import Entities
from voxelcollide.world._world import World


@dataclass(frozen=True, kw_only=True, eq=False)
class SavedGame:
    """What `load_game` gives.

    Attributes:
        world: Its blocks, solids and spawn.
        entities: The entities of that world; empty if none were saved.
        data: What was given to `save_game`, with lists in place of tuples; None if nothing was.
    """

    world: World
    entities: Entities
    data: Any


def save_game(
    path: str | os.PathLike[str], world: World, *, entities: Entities | None = None, data: Any = None
) -> None:
    """Write a world, its entities and your own data to one .vcw file. A failure leaves an old file whole.

    Args:
        path: The file to write, or a .vcw file to replace.
        world: Saved as by `World.save`.
        entities: Entities of that world. Once loaded, they go on exactly as these would have.
        data: Anything that JSON holds: None, booleans, finite numbers, strings, lists, and dicts with string keys.

    Raises:
        TypeError: `data` holds something else, or a collider is of your own subclass.
        ValueError: The entities belong to another world, `data` would not come back equal, the game is too large, or
            a file of another format is at `path`.
        OSError: The file cannot be written.
    """
    file = save_path(path)
    checks.instance(world, World, "world")
    if entities is not None and checks.instance(entities, Entities, "entities").world is not world:
        raise ValueError("entities must belong to the world that is saved, as those of Entities(world) do")
    with forks.importing:
        from voxelcollide.world._formats.vcw.game_writer import write_game

    write_game(file, world, entities, data)


def load_game(path: str | os.PathLike[str]) -> SavedGame:
    """Read a .vcw file from `save_game`, or from `World.save`, which has no entities and no data.

    Raises:
        FormatError: The file is damaged, too large, or no .vcw.
        OSError: It cannot be opened.
    """
    file = checked_path(path)
    with forks.importing:
        from voxelcollide.world._formats.reading import read_game

    world, entities, data = read_game(file)
    return SavedGame(world=world, entities=entities, data=data)
