"""Which columns are loaded: against a set, and through snapshots, pickles and files."""

import copy
import pickle

import numpy as np
import pytest

from tests.support.files.game_files import GameFile
from tests.support.scenes import DATA
from tests.support.streamed import load_all, streamed_floor
from voxelcollide import AABB, FormatError
from voxelcollide.world import World, find_spawn, load, load_game, save_game

LAST = 2**21 - 1


def columns_of(world):
    return [tuple(column) for column in world.loaded_columns().tolist()]


def test_a_world_is_loaded_everywhere_unless_it_is_streamed():
    assert (World().streamed, World().is_loaded((1e7, 0, 0))) == (False, True)
    world = World(streamed=True)
    assert (world.streamed, world.is_loaded((0, 0, 0)), world.loaded_columns().shape) == (True, False, (0, 2))
    for call in (lambda: World().set_loaded((0, 0)), lambda: World().set_loaded([]), World().loaded_columns):
        with pytest.raises(ValueError, match=r"World\(streamed=True\)"):
            call()


@pytest.mark.parametrize("center", [0, -1000, LAST - 12])
def test_loading_and_unloading_agree_with_a_set(center):
    rng, world, loaded = np.random.default_rng(0), World(streamed=True), set()
    for _ in range(60):
        columns, loads = rng.integers(-12, 13, (rng.integers(0, 150), 2)) + center, rng.random() < 0.7
        before, revision = set(loaded), world.revision
        world.set_loaded(columns, loaded=loads)
        (loaded.update if loads else loaded.difference_update)(map(tuple, columns.tolist()))
        assert columns_of(world) == sorted(loaded)
        assert world.revision == revision + (loaded != before)
        for low in rng.uniform(-12, 10, (10, 3)) * 16 + center * 16:
            high = low + rng.uniform(0.1, 40, 3)
            (i0, _, k0), (i1, _, k1) = np.floor_divide([low, high], 16).astype(int)
            assert world.is_loaded(low) == ((i0, k0) in loaded)
            wanted = {(i, k) for i in range(i0, i1 + 1) for k in range(k0, k1 + 1)}
            assert world.overlaps(AABB(low, high)) == (not wanted <= loaded)


@pytest.mark.parametrize("given", [(1, -2), [1.0, -2.0], {(1, -2)}, np.array([[1, -2]], np.int8), {(1, -2): 0}.keys()])
def test_columns_come_in_any_usual_form(given):
    world = World(streamed=True)
    world.set_loaded(given)
    assert columns_of(world) == [(1, -2)]


@pytest.mark.parametrize(
    "wrong",
    [
        (0.5, 1),
        [(1, 1), (np.nan, 0)],
        [(1, 1), (np.inf, 0)],
        (1, 2, 3),
        [(1, 1), (2,)],
        [(1, 1), (LAST + 1, 0)],
        (0, -LAST - 2),
        np.array([2**64 - 1, 0], np.uint64),
        (2**70, 0),
        (True, False),
        "ab",
        None,
        {3, 4},
        3,
        np.broadcast_to(0, (2**22 + 1, 2)),
    ],
    ids=lambda wrong: repr(wrong)[:30],
)
def test_wrong_columns_change_nothing(wrong):
    world = streamed_floor()
    revision = world.revision
    with pytest.raises((TypeError, ValueError), match="columns"):
        world.set_loaded(wrong)
    assert (columns_of(world), world.revision) == ([(0, 0)], revision)


def test_loading_changes_no_block():
    world = streamed_floor()
    before = world.chunks(), world.block_counts()
    world.set_loaded((0, 0), loaded=False)
    assert (world.chunks(), world.block_counts(), world.get_block((3, -1, 3))) == (*before, "stone")


def test_a_snapshot_holds_the_loaded_columns():
    world = streamed_floor((0, 0), (-1, 2))
    saved = world.snapshot()
    world.set_loaded((0, 0), loaded=False)
    world.set_loaded((2, 2))
    revision = world.revision
    world.restore(saved)
    assert (columns_of(world), world.is_loaded((1, 1, 1)), world.revision) == ([(-1, 2), (0, 0)], True, revision + 1)


@pytest.mark.parametrize("columns", [[], [(-LAST - 1, LAST), (0, 0), (5, -9)]])
def test_copies_and_files_are_streamed_too(columns, tmp_path):
    world = World(streamed=True)
    world.set_loaded(columns)
    world.save(tmp_path / "world.vcw")
    save_game(tmp_path / "game.vcw", world, data=1)
    files = [
        read(tmp_path / name)
        for read in (load, lambda path: load_game(path).world)
        for name in ("world.vcw", "game.vcw")
    ]
    for twin in (copy.copy(world), pickle.loads(pickle.dumps(world)), *files):
        assert (twin.streamed, columns_of(twin)) == (True, columns)


def test_a_streamed_file_moves_by_whole_columns_or_into_another_world(tmp_path):
    path = tmp_path / "world.vcw"
    streamed_floor().save(path)
    assert columns_of(load(path, offset=(32, 5, -16))) == [(2, -1)]
    with pytest.raises(ValueError, match="multiples of 16"):
        load(path, offset=(1, 0, 0))
    assert not load(path, into=World(), offset=(1, 0, 0)).streamed
    assert columns_of(load(path, into=streamed_floor((2, 2)))) == [(2, 2)]


@pytest.mark.parametrize("columns", [[[0, 2**40]], [[0.5, 0]], [[0, 0, 0]]])
def test_a_file_with_wrong_columns_is_refused(columns, tmp_path):
    file = GameFile((DATA / "version-5-streamed.vcw").read_bytes())
    file.tables["loaded_columns"] = {"column": np.array(columns)}
    (tmp_path / "game.vcw").write_bytes(file.to_bytes())
    with pytest.raises(FormatError, match="damaged: columns"):
        load(tmp_path / "game.vcw")


def test_a_saved_game_goes_on_waiting():
    """In it, a walker at x = 20 was rising by 0.5, and an arrow was shot from x = 8 at 5 a tick. It halted at 16."""
    game = load_game(DATA / "version-5-streamed.vcw")
    entities, ids = game.entities, [game.data["walker"], game.data["arrow"]]
    assert (columns_of(game.world), entities.get_status(ids).hit_unloaded.all()) == ([(0, 0)], True)
    entities.step()
    assert entities.get_positions(ids) == pytest.approx(np.array([(20, 0, 8), (16, 5, 8)]))
    load_all(game.world)
    entities.step()
    assert entities.get_positions(ids) == pytest.approx(np.array([(20, 0.5, 8), (18, 5, 8)]))


def test_a_spawn_is_found_on_loaded_land():
    world = streamed_floor((2, -3))
    world.fill((36, 0, -44), (42, 5, -38), "stone")
    spawn = find_spawn(world, near=(0, 0, 0))
    assert (world.is_loaded(spawn), spawn.y) == (True, 0)
    world.set_loaded((2, -3), loaded=False)
    assert find_spawn(world) is None
