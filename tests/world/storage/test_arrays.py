"""Blocks by arrays: scattered cells against a dict, long palettes, and the names of earlier versions."""

import pickle
from collections.abc import Sequence

import numpy as np
import pytest

from voxelcollide import AABB
from voxelcollide.world import Navigator, World, place_block
from voxelcollide.world._world import storage_of

NAMES = ["air", "stone", "oak_fence", "water", "glass"]
LIMIT = 2**25


def names_at(world, cells):
    ids, palette = world.get_block_many(cells)
    return [palette[each] for each in ids]


@pytest.mark.parametrize(("reach", "most"), [(1, 4), (2, 9), (20, 300), (LIMIT, 20)])
def test_scattered_writes_agree_with_a_dict(reach, most):
    rng, world, blocks, saved = np.random.default_rng(0), World(), {}, []
    for turn in range(60):
        cells = rng.integers(-reach, reach, (rng.integers(most), 3))
        ids = rng.integers(0, len(NAMES), len(cells)) * (rng.random(len(cells)) < rng.random())
        before, chunks, revision = dict(blocks), world.chunks(), world.revision
        world.set_block_many(cells, ids, NAMES)
        blocks.update((tuple(cell), NAMES[each]) for cell, each in zip(cells.tolist(), ids, strict=True))
        listed = np.reshape(list(blocks), (-1, 3))
        assert names_at(world, listed) == list(blocks.values()) == [world.get_block(cell) for cell in blocks]
        is_solid = [name not in ("air", "water") for name in blocks.values()]
        assert world.overlaps_many(listed + (0.4, 0.6, 0.4), listed + 0.6).tolist() == is_solid
        assert world.chunks().keys() == {tuple(np.floor_divide(c, 16)) for c, name in blocks.items() if name != "air"}
        changed = {tuple(np.floor_divide(c, 16)) for c, name in blocks.items() if name != before.get(c, "air")}
        assert all(world.chunks().get(key) != chunks.get(key) for key in changed)
        assert revision + bool(changed) <= world.revision <= revision + 1
        assert max(world.chunks().values(), default=0) <= world.revision
        if turn % 10 == 0:
            saved.append((world.snapshot(), listed, list(blocks.values())))
    for state, listed, names in saved:
        world.restore(state)
        assert names_at(world, listed) == names


def test_a_batch_that_is_running_sees_no_later_write():
    world = World()
    world.set_block_many([(0, 0, 0), (1, 0, 0)], 1, NAMES)
    view = storage_of(world).view()
    world.set_block_many([(0, 0, 0)], 0, NAMES)
    assert (view.chunks[0, 0, 0][0, 0, 0], world.get_block((0, 0, 0))) == (1, "air")


def test_a_block_keeps_its_id():
    world = World()
    empty = world.snapshot()
    world.set_block_many([(0, 0, 0), (1, 0, 0)], [0, 1], ["stone", "dirt"])
    ids, palette = world.get_block_many([(1, 0, 0), (9, 9, 9)])
    assert ([palette[each] for each in ids], ids[1], ids.dtype) == (["dirt", "air"], 0, np.uint16)
    palette.clear()
    world.restore(empty)
    world.fill((0, 0, 0), (3, 0, 0), "andesite")
    world.set_block((5, 0, 0), "minecraft:dirt")
    for each in world, pickle.loads(pickle.dumps(world)):
        again, palette = each.get_block_many([(5, 0, 0)])
        assert (again[0], palette[ids[0]]) == (ids[0], "dirt")


@pytest.mark.parametrize(
    "convert",
    [np.asfortranarray, np.ndarray.tolist, *(lambda a, t=t: a.astype(t) for t in ("i1", "u2", ">i8", "f4", "f8"))],
)
def test_cells_come_in_any_usual_form(convert):
    world, cells = World(), np.array([(1, 2, 3), (40, 5, 6)])
    world.set_block_many(convert(cells), [True, False], np.array(["stone", "dirt"]))
    assert names_at(world, convert(cells)) == [world.get_block(cell) for cell in convert(cells)] == ["dirt", "stone"]


@pytest.mark.parametrize(
    "cells",
    [
        [(0, 0, 0), (0.5, 0, 0)],
        np.array([(0, 0, 0), (0, np.nan, 0)]),
        np.array([(0, 0, 0), (0, 0, LIMIT)]),
        [(0, 0, 0), (-LIMIT - 1, 0, 0)],
        np.full((2, 3), 2**64 - 1, np.uint64),
        [(0, 0, 0), (2**70, 0, 0)],
        np.zeros((2, 2), int),
        np.zeros(3, int),
        np.zeros(6),
        np.ones((2, 3), bool),
        [(0, 0, 0), (1, 1)],
        None,
    ],
    ids=lambda cells: repr(cells)[-24:],
)
def test_wrong_cells_change_nothing(cells):
    world = World()
    for call in world.get_block_many, lambda cells: world.set_block_many(cells, 1, NAMES):
        with pytest.raises((TypeError, ValueError), match="cells"):
            call(cells)
    assert (world.revision, world.get_block_many([])[1]) == (0, ["air"])


@pytest.mark.parametrize(
    ("ids", "palette", "blamed"),
    [
        ([1], NAMES, "ids"),
        ([1, 1, 1], NAMES, "ids"),
        ([[1], [1]], NAMES, "ids"),
        ([1, -1], NAMES, "ids"),
        ([1, 5], NAMES, "ids"),
        ([1, 0.5], NAMES, "ids"),
        ([0, 1], ["dirt", "stoen"], "stoen"),
        ([0, 1], ["dirt", None], "block"),
        ([0, 0], "stone", "palette"),
    ],
)
def test_wrong_ids_change_nothing(ids, palette, blamed):
    world = World()
    with pytest.raises((TypeError, ValueError), match=blamed):
        world.set_block_many([(0, 0, 0), (1, 0, 0)], ids, palette)
    assert (world.revision, world.get_block_many([])[1]) == (0, ["air"])


@pytest.mark.slow
def test_cells_in_too_many_chunks_are_refused():
    with pytest.raises(ValueError, match="266,240 chunks"):
        World().set_block_many(np.indices((64, 64, 65)).reshape(3, -1).T * 16, 1, NAMES)


def test_only_the_entries_that_are_used_are_read():
    class Table(Sequence):
        def __len__(self):
            return 100_000

        def __getitem__(self, index):
            return {7: "stone", 99_999: "dirt"}[index]

    world = World()
    world.set_blocks((0, 0, 0), [[[7, 99_999]]], Table())
    world.set_block_many([(5, 0, 0)], [7], Table())
    assert world.block_counts() == {"stone": 2, "dirt": 1}
    world.set_blocks((0, 0, 0), [[[1]]], ["no such block", "air", None, "glass"])
    assert world.define_block("glass", bounce=1).bounce == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("chain", "iron_chain"),
        ("minecraft:chain[axis=x]", "iron_chain[axis=x]"),
        ("grass_path", "dirt_path"),
        ("GRASS", "short_grass"),
        ("wall_sign[facing=east]", "oak_wall_sign[facing=east]"),
        ("cobblestone_wall[east=true,north=false]", "cobblestone_wall[east=low]"),
    ],
)
def test_the_names_of_earlier_versions_work_everywhere(old, new):
    world = World()
    world.set_block((0, 0, 0), old)
    world.fill((2, 0, 0), (2, 0, 0), old)
    world.set_blocks((4, 0, 0), [[[0]]], [old])
    world.set_block_many([(6, 0, 0)], 0, [old])
    assert world.block_counts() == {new: 4}
    assert (
        World().block_type(old).name == World().add_box(AABB((0, 0, 0), (1, 1, 1)), material=old).material.name == new
    )
    placed = [World(), World()]
    for each, name in zip(placed, (old, new), strict=True):
        place_block(each, (0, 0, 0), name)
    assert placed[0].get_block((0, 0, 0)) == placed[1].get_block((0, 0, 0)) != "air"


def test_an_old_name_has_a_cost():
    world = World()
    world.fill((0, -1, 0), (9, -1, 0), "dirt_path")
    field = Navigator(world, costs={"grass_path": 3}).flow_field((0.5, 0, 0.5))
    assert field.distances((8.5, -0.0625, 0.5)) == pytest.approx(24, abs=0.1)


def test_a_dict_of_cells_needs_no_lists():
    world, cells = World(), {(0, 0, 0): 1, (5, 0, 0): 4}
    world.set_block_many(cells.keys(), cells.values(), NAMES)
    assert (names_at(world, cells), names_at(world, {(5, 0, 0)})) == (["stone", "glass"], ["glass"])


def test_an_old_name_that_was_used_keeps_its_meaning():
    world = World()
    world.set_block((0, 0, 0), "grass")
    with pytest.raises(ValueError, match="as a name of 'short_grass'"):
        world.define_block("grass")


def test_a_block_of_your_own_comes_before_an_old_name():
    world = World()
    world.define_block("grass", color="#00ff00")
    world.set_block((0, 0, 0), "grass")
    assert (world.get_block((0, 0, 0)), world.block_type("grass").is_full_cube) == ("grass", True)
    with pytest.raises(ValueError, match="unknown block"):
        world.set_block((0, 0, 0), "grass[snowy=true]")
