"""What `save_game` accepts and refuses. A failure leaves the old file whole."""

import enum
import math
import os
import subprocess
import sys

import numpy as np
import pytest

from tests.support.files import file_builders as build
from tests.support.files.game_files import VERSION_2
from tests.support.scenes import DATA
from voxelcollide import Sphere
from voxelcollide.world import Entities, FormatError, Profile, World, load_game, save_game
from voxelcollide.world._formats.vcw import game_checks


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.vcw"


class Mood(enum.IntEnum):
    CALM = 1


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize("data", [0, False, "", [], {}, -0.0, 1e308, "\ud800 é", Mood.CALM, nested(100)], ids=type)
def test_data_comes_back_equal(path, data):
    save_game(path, World(), data=data)
    assert load_game(path).data == data


def test_tuples_come_back_as_lists(path):
    shared = (1, 2)
    save_game(path, World(), data={"a": shared, "b": [shared]})
    assert load_game(path).data == {"a": [1, 2], "b": [[1, 2]]}


class Ball(Sphere):
    pass


class Hero(Profile):
    pass


def with_one(world, **components):
    entities = Entities(world)
    entities.create((0, 0, 0), **components)
    return entities


CYCLE = {"bag": []}
CYCLE["bag"].append(CYCLE)
BAD_ARGUMENTS = [
    (ValueError, r"data\['a'\]\[1\] is nan", lambda world: {"data": {"a": [0, math.nan]}}),
    (ValueError, "data is -inf", lambda world: {"data": -math.inf}),
    (TypeError, r"data\[0\] has the key 1", lambda world: {"data": [{1: 2}]}),
    (TypeError, "data is of type set", lambda world: {"data": {1}}),
    (TypeError, "data is of type bytes", lambda world: {"data": b""}),
    (TypeError, r"data\[0\] is of type complex128", lambda world: {"data": [np.complex128(1)]}),
    (ValueError, "contains itself", lambda world: {"data": CYCLE}),
    (ValueError, "more than 100 deep", lambda world: {"data": nested(101)}),
    (ValueError, "surrogates", lambda world: {"data": {chr(0xD83D) + chr(0xDE00): 1}}),
    (ValueError, "digits", lambda world: {"data": 10**5000}),
    (ValueError, "must belong to the world", lambda world: {"entities": Entities(World())}),
    (ValueError, "must belong to the world", lambda world: {"entities": Entities()}),
    (TypeError, "entities must be of type Entities", lambda world: {"entities": []}),
    (TypeError, "collider of type Ball", lambda world: {"entities": with_one(world, collider=Ball((0, 0, 0), 1))}),
    (TypeError, "profile of type Hero", lambda world: {"entities": with_one(world, profile=Hero())}),
]


@pytest.mark.parametrize(("error", "message", "options"), BAD_ARGUMENTS)
def test_bad_input_raises_and_leaves_the_old_file(path, error, message, options):
    path.write_bytes(VERSION_2.read_bytes())
    world = World()
    with pytest.raises(error, match=message):
        save_game(path, world, **options(world))
    assert [(file, file.read_bytes()) for file in path.parent.iterdir()] == [(path, VERSION_2.read_bytes())]


def test_bad_paths_and_worlds_are_named(path):
    with pytest.raises(TypeError, match="world must be of type World"):
        save_game(path, Entities())
    with pytest.raises(ValueError, match=r"only the \.vcw format"):
        save_game(path.with_suffix(".schem"), World())
    with pytest.raises(TypeError, match="path"):
        load_game(3)
    with pytest.raises(FileNotFoundError):
        load_game(path)
    path.write_bytes(build.binary_stl(build.FLOOR))
    with pytest.raises(FormatError, match=r"game\.vcw: it is no \.vcw file"):
        load_game(path)


def test_a_game_too_large_to_load_is_not_saved(path, monkeypatch):
    monkeypatch.setattr(game_checks, "MAX_ENTITIES", 0)
    world = World()
    with pytest.raises(ValueError, match="too many entities"):
        save_game(path, world, entities=with_one(world))
    with pytest.raises(FormatError, match="too many entities"):
        load_game(VERSION_2)
    assert not path.exists()


@pytest.mark.parametrize(("limit", "what"), [("layout.MAX_SHIPS", "2 ships"), ("game_guides.MAX_GUIDES", "guides: 5")])
def test_what_is_small_in_a_file_and_large_in_memory_is_counted(path, monkeypatch, limit, what):
    game = load_game(DATA / "version-5-all.vcw")
    monkeypatch.setattr(f"voxelcollide.world._formats.vcw.{limit}", 1)
    with pytest.raises(ValueError, match=what):
        save_game(path, game.world, entities=game.entities)
    with pytest.raises(FormatError, match=what):
        load_game(DATA / "version-5-all.vcw")


def test_a_full_disk_leaves_the_old_file(path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path.write_bytes(VERSION_2.read_bytes())
    monkeypatch.setattr(os, "fsync", fail)
    world = World()
    with pytest.raises(OSError, match="No space"):
        save_game(path, world, entities=with_one(world))
    assert [(file, file.read_bytes()) for file in path.parent.iterdir()] == [(path, VERSION_2.read_bytes())]


@pytest.mark.slow
def test_the_reader_and_the_writer_are_imported_on_first_use():
    code = "import sys, voxelcollide.world; print(*sys.modules)"
    assert ".vcw" not in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
