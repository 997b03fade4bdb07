"""Blocks, block types and solids: what goes in comes out, and the kernels see the same."""

import copy
import itertools
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.scenes import BODY, FAR, floor_world, strip, walk
from voxelcollide.world import World, generate_terrain

NAMES = ["air", "stone", "oak_slab", "oak_fence[north=true]"]
coordinate = st.sampled_from([-17, -16, -1, 0, 1, 15, 16])
cell = st.tuples(coordinate, coordinate, coordinate)
edit = st.tuples(st.sampled_from(["set", "fill", "array", "overlay"]), cell, cell, st.integers(0, 3))


@given(st.lists(edit, max_size=8), st.sampled_from([0, -FAR // 16 * 16]))
def test_edits_agree_with_a_dense_array(edits, shift):
    world, model, rng = World(), np.zeros((34,) * 3, int), np.random.default_rng(0)
    for verb, a, b, block in edits:
        before, revisions = model.copy(), world.chunks()
        low, high = np.minimum(a, b), np.maximum(a, b)
        part = model[tuple(map(slice, low + 17, high + 18))]
        if verb == "set":
            world.set_block(np.add(a, shift), NAMES[block])
            model[tuple(np.add(a, 17))] = block
        elif verb == "fill":
            world.fill(np.add(a, shift), np.add(b, shift), NAMES[block])
            part[:] = block
        else:
            ids = rng.integers(0, block + 1, part.shape)
            world.set_blocks(low + shift, ids, NAMES, skip_air=verb == "overlay")
            part[:] = np.where(ids == 0, part, ids) if verb == "overlay" else ids
        now = world.chunks()
        assert {key for key in now | revisions if now.get(key) != revisions.get(key)} == chunks_of(
            before != model, shift
        )
    ids, palette = world.get_blocks((shift - 17,) * 3, (shift + 16,) * 3)
    assert np.array_equal(np.array([NAMES.index(name) for name in palette])[ids], model)
    assert set(world.chunks()) == chunks_of(model, shift)
    cells = np.argwhere(model) - 17 + shift
    assert np.array_equal(np.unique(world.occupied_cells(), axis=0), cells)
    assert world.block_counts() == {NAMES[n]: (model == n).sum() for n in np.unique(model) if n}
    assert world.bounds == (vc.AABB(cells.min(axis=0), cells.max(axis=0) + 1) if len(cells) else None)
    probes = np.array(list(itertools.product([-16, -1, 0, 16], repeat=3)))
    solid = (model[tuple((probes + 17).T)] > 0) | (model[tuple((probes + (17, 16, 17)).T)] == 3)
    assert np.array_equal(world.overlaps_many(probes + shift + 0.4, probes + shift + 0.45), solid)


def chunks_of(marks, shift):
    return set(map(tuple, np.unique((np.argwhere(marks) - 17 + shift) // 16, axis=0).tolist()))


def test_chunks_come_and_go_without_end():
    world = World()
    world.set_block((0, 0, 0), "oak_fence")
    for x in range(1, 200):
        world.set_block((16 * x, 0, 0), "stone")
        world.set_block((16 * x, 0, 0), "air")
    assert list(world.chunks()) == [(0, 0, 0)]
    assert world.overlaps(vc.AABB((0, 1.2, 0), (1, 1.3, 1)))


@pytest.mark.slow
def test_a_large_fill_takes_little_memory_and_its_chunks_stay_independent():
    world = floor_world(reach=1)
    tracemalloc.start()
    world.fill((0, -20, 0), (799, 4, 799), "stone")
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert used < 800 * 800 * 25 * 0.25
    world.set_block((5, 4, 5), "air")
    assert [world.get_block((x, 4, 5)) for x in (5, 21)] == ["air", "stone"]
    world.fill((-(2**25),) * 3, (2**25 - 1,) * 3, "air")
    assert world.chunks() == {}


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("minecraft:stone", "stone"),
        (" Stone ", "stone"),
        ("cave_air", "air"),
        ("stone[snowy=true]", "stone"),
        ("oak_stairs[facing=north]", "oak_stairs"),
        ("minecraft:oak_stairs[half=top, facing=east]", "oak_stairs[facing=east,half=top]"),
    ],
)
def test_names_as_people_type_them(typed, name):
    world = World()
    world.set_block((0, 0, 0), typed)
    assert world.get_block((0, 0, 0)) == world.block_type(typed).name == name


def volume_at(name, point):
    return any(all(box[i] < point[i] < box[i + 3] for i in range(3)) for box in World().block_type(name).boxes)


@pytest.mark.parametrize(("facing", "x", "z"), [("east", 0.9, 0.5), ("west", 0.1, 0.5), ("south", 0.5, 0.9)])
@pytest.mark.parametrize(("half", "y"), [("bottom", 0.75), ("top", 0.25)])
def test_stairs_face_the_way_they_say(facing, x, z, half, y):
    name = f"oak_stairs[facing={facing},half={half},waterlogged=true]"
    assert volume_at(name, (x, y, z))
    assert not volume_at(name, (1 - x, y, 1 - z))


def test_known_heights():
    heights = {
        "soul_sand": 0.875,
        "honey_block": 0.9375,
        "oak_fence": 1.5,
        "white_carpet": 0.0625,
        "snow[layers=5]": 0.5,
    }
    assert {name: max(box[4] for box in World().block_type(name).boxes) for name in heights} == heights
    assert not any(World().block_type(name).is_solid for name in ("water", "poppy", "oak_fence_gate[open=true]"))


@pytest.mark.slow
def test_every_state_of_every_block_has_a_name_of_its_own():
    from voxelcollide.world._blocks.minecraft import _table, property_values

    world, names, states = World(), set(), 0
    for block in _table()["blocks"]:
        choices = property_values(block)
        for values in itertools.product(*choices.values()):
            names.add(world.block_type(f"{block}[{','.join(map('='.join, zip(choices, values, strict=True)))}]").name)
            states += 1
    assert states == 29_873
    assert len(names) == states - 2  # cave_air and void_air are air


def test_a_definition_may_shadow_an_unused_name_and_then_keeps_its_meaning():
    world = World()
    thin = world.define_block("minecraft:ice", boxes=[(0, 0, 0, 1, 0.1, 1)], color="#102030")
    world.set_block((0, 0, 0), "minecraft:ice")
    assert world.block_type(world.get_block((0, 0, 0))) == thin == world.define_block(thin)
    world.set_block((1, 0, 0), thin)
    assert world.block_counts() == {"ice": 2}
    assert thin.color == (16, 32, 48, 255)
    assert world.define_block(world.block_type("slime_block").replace(name="jelly")).bounce == 1
    with pytest.raises(ValueError, match="already in use"):
        world.define_block("ice")


def test_solids_are_added_moved_and_removed():
    world, rng = World(), np.random.default_rng(0)
    tile = vc.TriangleMesh(strip((0, 0), (1, 0), half_width=0.5))
    solids = [world.add_mesh(tile, (3 * x, 0, 0)) for x in range(40)]
    for _ in range(60):
        solid = solids[rng.integers(len(solids))]
        if rng.random() < 0.2:
            world.remove_solid(solid)
            solids.remove(solid)
        else:
            world.move_solid(solid, (0, rng.uniform(-5, 5), rng.uniform(-50, 50)))
        hit = world.raycast(solid.position + (0.5, 1, 0.1), (0, -1, 0), 2)
        assert (hit and hit.solid) is (solid if solid in solids else None)
    assert world.solids == tuple(solids)
    assert np.array_equal(world.triangles(), np.concatenate([tile.triangles + s.position for s in solids]))


def test_a_body_walks_up_a_tilted_box():
    world = floor_world()
    world.add_shape(vc.OBB.from_euler((0, 0, 0), (6, 0.5, 2), (0, 0, 30)))
    x, y, _ = walk(world, (-3, 0, 0), (0.2, -0.08, 0), 30)[-1].position
    assert (x, y) == pytest.approx((3, (3.3 + 1) / 3**0.5))


@pytest.mark.parametrize("clone", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy, copy.copy])
def test_a_copy_is_whole_and_independent(clone):
    world = floor_world()
    world.define_block("post", boxes=[(0, 0, 0, 1, 1.5, 1)])
    world.set_block((0, 0, 0), "post")
    world.add_mesh(strip((3, 1), (9, 1)))
    world.spawn = (1, 2, 3)
    twin = clone(world)
    world.set_block((0, 0, 0), "air")
    world.move_solid(world.solids[0], (0, 5, 0))
    twin.set_block((20, -1, 20), "air")
    assert twin.move_many(BODY, [(0.5, 4, 0.5), (5, 4, 0), (4, 0, 36)], (0, -9, 0)).position[:, 1].tolist() == [
        1.5,
        1,
        0,
    ]
    assert (twin.spawn, world.get_block((20, -1, 20)), twin.get_block((4, -1, 4))) == ((1, 2, 3), "stone", "stone")


def test_terrain_follows_its_seed_and_has_a_spawn():
    first, again, other = (generate_terrain(seed, size=32) for seed in (1, 1, 2))
    assert np.array_equal(first.occupied_cells(), again.occupied_cells())
    assert first.block_counts() != other.block_counts()
    move = first.move(BODY, first.spawn, (0, 0, 0))
    assert (move.on_ground, move.embedded) == (True, False)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda w: w.set_block((0, 0, 0), "stnoe"), ValueError, "did you mean 'stone'"),
        (lambda w: w.set_block((0, 0, 0), "oak_stairs[facing=up]"), ValueError, "choose from north"),
        (lambda w: w.set_block((0, 0, 0), "oak_stairs[facnig=east]"), ValueError, "did you mean 'facing'"),
        (lambda w: w.set_block((0, 0, 0), "oak_stairs[facing"), ValueError, "malformed"),
        (lambda w: w.set_block((0, 0, 0), 7), TypeError, "block"),
        (lambda w: w.set_block((0.5, 0, 0), "stone"), ValueError, "whole numbers"),
        (lambda w: w.get_block((0, np.nan, 0)), ValueError, "cell"),
        (lambda w: w.set_block((2**25, 0, 0), "stone"), ValueError, "within"),
        (lambda w: w.fill((0, 0, 0), (10**6,) * 3, "stone"), ValueError, "too large"),
        (lambda w: w.get_blocks((0, 0, 0), (10**6,) * 3), ValueError, "too many"),
        (lambda w: w.set_blocks((0, -1, 0), [[[0, 2]]], ["air", "stone"]), ValueError, "out of range"),
        (lambda w: w.set_blocks((0, -1, 0), [[[0, 1]]], ["air", "nonsense"]), ValueError, "unknown block"),
        (lambda w: w.set_blocks((0, -1, 0), [[[0.5]]], ["air"]), TypeError, "integers"),
        (lambda w: w.set_blocks((0, -1, 0), [[0]], ["air"]), ValueError, "shape"),
        (lambda w: w.define_block("air"), ValueError, "already in use"),
        (lambda w: w.define_block("x", boxes=[(0, 0, 0, 1, 2.5, 1)]), ValueError, "one cell beyond"),
        (lambda w: w.define_block("x", boxes=[(1, 0, 0, 0, 1, 1)]), ValueError, "lowest corner"),
        (lambda w: w.define_block("x", color=(0.5, 0.5, 0.5)), TypeError, "color"),
        (lambda w: w.define_block("x", liquid="milk"), ValueError, "liquid"),
        (lambda w: w.add_mesh(strip((0, 0), (9, 0)), (2**25, 0, 0)), ValueError, "position"),
        (lambda w: w.remove_solid(World().add_box(vc.AABB((0, 0, 0), (1, 1, 1)))), ValueError, "not in this world"),
    ],
)
def test_bad_input_changes_nothing(call, error, message):
    world = floor_world(reach=1)
    before = pickle.dumps(world), world.revision
    with pytest.raises(error, match=message):
        call(world)
    assert (pickle.dumps(world), world.revision) == before


def test_an_empty_mesh_has_no_part_in_the_bounds():
    world = World()
    world.add_mesh([], (500, 500, 500))
    assert world.bounds is None


def test_skip_air_must_be_a_flag():
    with pytest.raises(TypeError, match="skip_air"):
        World().set_blocks((0, 0, 0), [[[0]]], ["stone"], skip_air="no")
