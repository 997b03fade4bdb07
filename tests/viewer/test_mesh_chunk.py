"""`mesh_chunk`: the mesher's output as plain arrays."""

import gc
import itertools
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from voxelcollide.viewer import mesh_chunk
from voxelcollide.world import World, generate_terrain


def corners_of(mesh):
    return mesh.positions[mesh.indices]


def test_the_meshes_of_random_cubes_enclose_their_volume():
    """By the divergence theorem, which needs every face, once, in its place and wound the right way."""
    filled = np.random.default_rng(2).random((20, 20, 20)) < 0.5
    world = World()
    world.set_blocks((-10, 6, 23), filled, ["air", "stone"])
    meshes = [mesh_chunk(world, chunk) for chunk in world.chunks()]
    a, b, c = np.concatenate([corners_of(mesh) for mesh in meshes]).transpose(1, 0, 2)
    assert (a * np.cross(b, c)).sum() == 6 * filled.sum()
    padded = np.pad(filled, 1)
    assert len(a) == 2 * sum(np.diff(padded, axis=axis).sum() for axis in range(3))
    assert np.array_equal(np.cross(b - a, c - a), np.concatenate([m.normals[m.indices[:, 0]] for m in meshes]))


def test_see_through_triangles_come_last():
    world = World()
    world.define_block("wedge", triangles=[[(0, 0, 0), (0, 0, 1), (1, 1, 1)]])
    for x, block in enumerate(["glass", "air", "wedge", "air", "stone"]):
        world.set_block((x, 0, 0), block)
    mesh = mesh_chunk(world, (0, 0, 0))
    assert mesh.opaque_count == 12 + 2  # the wedge is seen from both sides
    assert (mesh.colors[mesh.indices, 3] == 255).all(axis=1).tolist() == [True] * 14 + [False] * 12
    a, b, c = corners_of(mesh).transpose(1, 0, 2)
    crosses = np.cross(b - a, c - a)
    assert crosses / np.linalg.norm(crosses, axis=1)[:, None] == pytest.approx(mesh.normals[mesh.indices[:, 0]])


def test_colors_are_the_blocks_own_but_darker_in_corners():
    world = World()
    world.define_block("paint", color=(200, 100, 50))
    world.fill((0, 0, 0), (2, 0, 2), "paint")
    world.set_block((-1, 1, 0), "paint")  # in the next chunk
    mesh = mesh_chunk(world, (0, 0, 0))
    is_top = mesh.normals[:, 1] == 1
    for (x, _, z), color in zip(mesh.positions[is_top].tolist(), mesh.colors[is_top].tolist(), strict=True):
        assert color == pytest.approx([166, 83, 41.5, 255] if x == 0 and z <= 1 else [200, 100, 50, 255], abs=0.5)


@pytest.mark.parametrize("block", ["bamboo", "pointed_dripstone", "pointed_dripstone[waterlogged=true]", "cube"])
def test_shifted_blocks_are_drawn_where_rays_hit_them_but_their_water_stays(block):
    for x, z in (-16, 15), (-1, -1), (5, 7), (2**24, 3):
        world = World()
        world.define_block("cube", max_offset=0.25)
        world.set_block((x, 3, z), block)
        mesh = mesh_chunk(world, *world.chunks())
        solid, water = (part.reshape(-1, 3) for part in np.split(corners_of(mesh), [mesh.opaque_count]))
        low, middle = solid.min(axis=0), solid.mean(axis=0)
        for axis, direction in (0, (1, 0, 0)), (2, (0, 0, 1)):
            hit = world.raycast(middle - np.multiply(direction, 2), direction, 4)
            assert hit.point[axis] == pytest.approx(low[axis], abs=1 / 4096)
        assert set(water[:, 0]) == ({x, x + 1} if "water" in block else set())


def test_a_pattern_with_colors_of_its_own_gives_their_mean():
    world = World()
    world.set_block((0, 0, 0), "poppy")
    world.set_block((16, 0, 0), "cornflower")
    poppy, cornflower = (mesh_chunk(world, (x, 0, 0)).colors[0, :3] for x in (0, 1))
    assert (poppy.argmax(), cornflower.argmax()) == (0, 2)


def test_it_follows_edits_and_an_empty_chunk_has_empty_arrays():
    world = World()
    world.set_block((0, 0, 0), "stone")
    mesh_chunk(world, (0, 0, 0)).colors[:] = 0
    assert mesh_chunk(world, (0, 0, 0)).colors.all()
    world.set_block((0, 0, 0), "air")
    mesh = mesh_chunk(world, (0, 0, 0))
    assert [(each.shape, each.dtype) for each in (mesh.positions, mesh.normals, mesh.colors, mesh.indices)] == [
        ((0, 3), np.float64),
        ((0, 3), np.float32),
        ((0, 4), np.uint8),
        ((0, 3), np.uint32),
    ]
    assert mesh.opaque_count == 0


@pytest.mark.parametrize("index", [-(2**25), 2**25 - 1])
def test_positions_are_exact_in_the_corners_of_the_world(index):
    world = World()
    world.set_block((index,) * 3, "stone_slab")
    found = set(map(tuple, mesh_chunk(world, *world.chunks()).positions - index))
    assert found == set(itertools.product((0, 1), (0, 0.5), (0, 1)))


@pytest.mark.parametrize("chunk", [(0, 0), (0.5, 0, 0), None, (2**21, 0, 0), (0, -(2**21) - 1, 0)])
def test_a_bad_chunk_is_named(chunk):
    with pytest.raises((TypeError, ValueError), match=r"^chunk must"):
        mesh_chunk(World(), chunk)


def test_threads_give_the_same_meshes_and_no_world_is_kept_alive():
    world, twin = generate_terrain(1, size=32), generate_terrain(1, size=32)
    with ThreadPoolExecutor(4) as pool:
        meshes = list(pool.map(mesh_chunk, itertools.repeat(world), world.chunks()))
    for chunk, mesh in zip(world.chunks(), meshes, strict=True):
        assert np.array_equal(mesh.colors, mesh_chunk(twin, chunk).colors)
    reference = weakref.ref(twin)
    del twin
    gc.collect()
    assert reference() is None


def test_it_works_where_pyglet_is_missing():
    code = """
import sys
sys.modules["pyglet"] = None
from voxelcollide.viewer import mesh_chunk
from voxelcollide.world import World
world = World()
world.set_block((0, 0, 0), "stone")
print(len(mesh_chunk(world, (0, 0, 0)).indices))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "12\n"


def test_a_triangle_without_area_is_left_out():
    world = World()
    world.define_block("sheet", triangles=[[(0, 0, 0), (0.5, 0, 0), (1, 0, 0)], [(0, 0, 0), (1, 0, 0), (1, 0, 1)]])
    world.set_block((0, 0, 0), "sheet")
    mesh = mesh_chunk(world, (0, 0, 0))
    assert len(mesh.indices) == 2
    assert np.allclose(np.linalg.norm(mesh.normals, axis=1), 1)


@pytest.mark.parametrize(
    ("shape", "ends"),
    [
        ("north_south", [(0.5, 0, 0), (0.5, 0, 1)]),
        ("east_west", [(0, 0, 0.5), (1, 0, 0.5)]),
        ("ascending_north", [(0.5, 1, 0), (0.5, 0, 1)]),
        ("ascending_east", [(0, 0, 0.5), (1, 1, 0.5)]),
        ("north_west", [(0.5, 0, 0), (0, 0, 0.5)]),
        ("south_east", [(0.5, 0, 1), (1, 0, 0.5)]),
        ("south_west", [(0.5, 0, 1), (0, 0, 0.5)]),
    ],
)
def test_the_bars_of_a_rail_reach_the_sides_that_it_joins(shape, ends):
    world = World()
    world.set_block((0, 0, 0), world.define_block("tramway", rail=shape, color="#0000ff"))
    mesh = mesh_chunk(world, (0, 0, 0))
    bars = mesh.positions[mesh.colors[:, 0] == 0]
    at_sides = [bars[bars[:, axis] == level] for axis in (0, 2) for level in (0, 1)]
    middles = sorted(tuple((each.min(axis=0) + each.max(axis=0)) / 2) for each in at_sides if len(each))
    assert np.array(middles) == pytest.approx(np.add(sorted(ends), (0, 1 / 16, 0)), abs=1e-3)


def test_a_powered_rail_is_brighter_when_it_is_lit():
    def reddest(block):
        world = World()
        world.set_block((0, 0, 0), block)
        red, green, _, _ = mesh_chunk(world, (0, 0, 0)).colors.astype(int).T
        return (red - green).max()

    assert reddest("powered_rail[powered=true]") > 2 * reddest("powered_rail") > 2 * reddest("rail")
