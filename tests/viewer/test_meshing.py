"""Chunk meshes, the choice of what to mesh, and the camera."""

import itertools
import math

import numpy as np
import pytest

from voxelcollide import Vec3
from voxelcollide.viewer import mesh_chunk
from voxelcollide.viewer._render import font
from voxelcollide.viewer._render.blocks.look_table import STEPS
from voxelcollide.viewer._render.blocks.looks import quads_of
from voxelcollide.viewer._render.blocks.terrain import Terrain
from voxelcollide.viewer._render.blocks.textures import TILES, atlas
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.world import World, look_direction
from voxelcollide.world._blocks.minecraft import _table

CAMERA = Camera(eye=Vec3(8, 8, 8))


def world_of(blocks):
    world = World()
    for cell, block in blocks.items():
        world.set_block(cell, block)
    return world


def meshes_of(world, camera=CAMERA):
    return Terrain(world).update(camera, math.inf)


def faces_of(world):
    """The corners, normals and occlusion of every quad, in world coordinates."""
    meshes = meshes_of(world)
    corners = np.concatenate([m.quads["position"] / STEPS - 1 + np.multiply(key, 16) for key, m in meshes.items()])
    firsts = np.concatenate([mesh.quads[:, 0] for mesh in meshes.values()])
    return corners, firsts["normal"][:, :3] / 127, firsts["occlusion"]


def test_random_cubes_show_exactly_the_faces_that_meet_air():
    filled = np.random.default_rng(1).random((12, 12, 12)) < 0.6
    world = World()
    world.set_blocks((-6, -6, -6), filled, ["air", "stone"])
    cells = set(map(tuple, np.argwhere(filled) - 6))
    steps = [step for step in itertools.product((-1, 0, 1), repeat=3) if np.abs(step).sum() == 1]
    expected = [
        (*np.add(cell, 0.5) + np.divide(step, 2), *step)
        for cell in cells
        for step in steps
        if tuple(np.add(cell, step)) not in cells
    ]
    corners, normals, _ = faces_of(world)
    assert sorted(map(tuple, np.hstack([corners.mean(axis=1), normals]))) == sorted(expected)
    assert np.array_equal(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), normals)


@pytest.mark.parametrize(
    ("first", "second", "opaque", "clear"),
    [
        ("stone", "stone", 10, 0),
        ("stone", "glass", 6, 5),
        ("glass", "glass", 0, 10),
        ("glass", "ice", 0, 12),
        ("stone_slab", "stone_slab", 10, 0),
        ("stone_slab", "stone_slab[type=top]", 12, 0),
        ("stone", "stone_slab", 11, 0),
        ("water", "water", 0, 12),  # each surface is seen from below too
        ("stone", "water", 6, 6),
        ("stone_slab[waterlogged=true]", "water", 6, 12),
    ],
)
def test_neighbors_hide_each_other_across_a_chunk_border(first, second, opaque, clear):
    meshes = meshes_of(world_of({(15, 0, 0): first, (16, 0, 0): second})).values()
    assert sum(mesh.opaque_count for mesh in meshes) == opaque
    assert sum(len(mesh.quads) - mesh.opaque_count for mesh in meshes) == clear
    assert all((mesh.quads["color"][mesh.opaque_count :, :, 3] < 255).all() for mesh in meshes)


def test_deep_water_has_one_surface_and_unbroken_sides():
    world = World()
    world.fill((0, 14, 0), (2, 17, 2), "water")
    corners, normals, _ = faces_of(world)
    assert corners[normals[:, 1] == 1][..., 1] == pytest.approx(17 + 8 / 9, abs=1 / STEPS)
    sides = corners[normals[:, 0] == 1]
    assert np.ptp(sides[..., 1], axis=1).sum() == pytest.approx(3 * (3 + 8 / 9), abs=0.01)


@pytest.mark.parametrize(
    ("above", "levels"),
    [([], [0, 0, 0, 0]), ([(-1, -1)], [1, 0, 0, 0]), ([(1, 0)], [0, 1, 1, 0]), ([(1, 0), (0, 1)], [0, 1, 3, 1])],
)
def test_corners_darken_beside_blocks(above, levels):
    corners, normals, occlusion = faces_of(world_of({(0, 0, 0): "stone"} | {(x, 1, z): "stone" for x, z in above}))
    (top,) = occlusion[(corners.mean(axis=1) == (0.5, 1, 0.5)).all(axis=1) & (normals[:, 1] == 1)]
    assert [top >> shift & 3 for shift in (0, 2, 4, 6)] == levels


def test_blocks_of_ones_own_keep_their_shape_whatever_their_name():
    world = World()
    world.define_block("tall_fence", boxes=[(0.25, -1, 0.25, 0.75, 2, 0.75)])
    world.define_block("wedge", triangles=[[(0, 0, 0), (1, 1, 0), (0, 0, 1)]])
    for name, low, high in ("tall_fence", (15.25, -1, 0.25), (15.75, 2, 0.75)), ("wedge", (15, 0, 0), (16, 1, 1)):
        world.set_block((15, 0, 0), name)
        corners, _, _ = faces_of(world)
        assert (tuple(corners.min(axis=(0, 1))), tuple(corners.max(axis=(0, 1)))) == (low, high)


@pytest.mark.slow
def test_every_minecraft_block_can_be_seen():
    world = World()
    for block in map(world.block_type, _table()["blocks"]):
        quads = quads_of(block)
        assert bool(quads) == (block.name != "air"), block.name
        assert all(quad.paint.tile in TILES and quad.paint.color[3] for quad in quads), block.name


def test_the_atlas_fits_any_driver_and_its_glyphs_differ():
    assert len(atlas()) <= 256
    assert len({glyph.tobytes() for glyph in font.glyphs()}) == font.LAST - font.FIRST + 1


@pytest.fixture
def slab_of_chunks():
    world = World()
    world.fill((-32, 0, -32), (47, 7, 47), "stone")
    return world


@pytest.mark.parametrize(
    ("cell", "rebuilt"),
    [
        ((8, 7, 8), {(0, 0, 0)}),
        ((15, 7, 8), {(0, 0, 0), (1, 0, 0)}),
        ((0, 7, 0), {(0, 0, 0), (-1, 0, 0), (0, 0, -1), (-1, 0, -1)}),
    ],
)
def test_an_edit_rebuilds_only_the_chunks_that_it_touches_and_all_at_once(slab_of_chunks, cell, rebuilt):
    terrain = Terrain(slab_of_chunks)
    terrain.update(CAMERA, math.inf)
    assert terrain.update(CAMERA, math.inf) == {}
    slab_of_chunks.set_block(cell, "air")
    assert terrain.update(CAMERA, 0).keys() == rebuilt


def test_with_no_budget_chunks_come_one_by_one_nearest_first(slab_of_chunks):
    terrain = Terrain(slab_of_chunks)
    order = [key for _ in range(25) for (key,) in [terrain.update(CAMERA, 0)]]
    assert terrain.backlog == 0
    assert [math.hypot(*key) for key in order] == sorted(math.hypot(*key) for key in slab_of_chunks.chunks())


def test_meshes_follow_any_edits_and_travels():
    chance, world, kept = np.random.default_rng(2), World(), {}
    terrain = Terrain(world)
    for _ in range(60):
        corner = chance.integers(-20, 20, 3)
        block = chance.choice(["air", "air", "stone", "water", "glass", "oak_stairs"])
        world.fill(corner, corner + chance.integers(0, 30 if block == "air" else 5, 3), block)
        camera = Camera(eye=Vec3(chance.choice([0, 0, 60, 130, 400]), 0, 0), reach=32)
        kept |= terrain.update(camera, chance.choice([0, math.inf]))
    kept |= terrain.update(CAMERA, math.inf)
    fresh = {key: mesh.quads.tobytes() for key, mesh in meshes_of(world).items()}
    assert len(fresh) > 8
    assert {key: mesh.quads.tobytes() for key, mesh in kept.items() if mesh} == fresh


def test_only_chunks_ahead_and_in_range_are_drawn_and_far_ones_are_dropped():
    world = world_of({(8, 8, z): "stone" for z in (-60, 8, 40, 400)})
    terrain = Terrain(world)
    assert terrain.update(CAMERA, math.inf).keys() == {(0, 0, -4), (0, 0, 0), (0, 0, 2)}
    assert terrain.visible(CAMERA) == [(0, 0, 0), (0, 0, 2)]
    changes = terrain.update(Camera(eye=Vec3(8, 8, 400)), math.inf)
    assert {key for key, mesh in changes.items() if mesh is None} == {(0, 0, -4), (0, 0, 0), (0, 0, 2)}


@pytest.mark.parametrize(("yaw", "pitch"), [(0, 0), (90, 30), (-140, -75), (10, 90)])
@pytest.mark.parametrize("x", [0.3, 3e7 + 0.3])
def test_the_camera_projects_and_culls_alike(yaw, pitch, x):
    camera = Camera(eye=Vec3(x, 5.1, -2.7), yaw=yaw, pitch=pitch, reach=50)

    def project(points):
        relative = np.column_stack([points - camera.anchor, np.ones(len(points))]).astype(np.float32)
        clip = relative @ camera.matrix().astype(np.float32).T
        return clip[:, :3] / np.abs(clip[:, 3:]), clip[:, 3] > 0

    ahead = camera.eye + look_direction(yaw, pitch) * 10
    (center, right), _ = project(np.array([ahead, ahead + look_direction(yaw + 90, 0)]))
    assert center[:2] == pytest.approx([0, 0], abs=1e-5)
    assert right[:2] == pytest.approx([0.1 / math.tan(math.radians(35)) / camera.aspect, 0], abs=1e-5)
    points = np.random.default_rng(0).uniform(-25, 25, (500, 3)) + camera.eye
    places, is_ahead = project(points)
    assert np.array_equal(camera.sees(points, np.zeros(3)), is_ahead & (np.abs(places) <= 1).all(axis=1))


@pytest.mark.parametrize("block", ["stone", "water", "glass", "stone_slab"])
def test_the_edge_of_the_loaded_land_shows_no_cliff(block):
    world = World(streamed=True)
    world.fill((-16, 3, -16), (31, 3, 15), block)
    world.set_loaded([(0, 0), (1, 0)])
    corners, normals, _ = faces_of(world)
    assert (normals[:, 1] != 0).all()
    assert (corners[..., 0].min(), corners[..., 2].min()) == (0, 0)
    assert (mesh_chunk(world, (1, 0, 0)).normals[:, 1] != 0).all()
    world.set_loaded((2, 0))  # it is empty, so there the land really ends
    assert (faces_of(world)[1][:, 0] == 1).any()


def test_meshes_follow_land_that_comes_and_goes():
    chance, world, kept = np.random.default_rng(3), World(streamed=True), {}
    terrain = Terrain(world)
    for turn in range(60):
        corner = chance.integers(-30, 20, 3)
        if turn % 3 == 0:
            world.fill(corner, corner + chance.integers(0, 20, 3), chance.choice(["air", "stone", "water"]))
        world.set_loaded(chance.integers(-2, 2, (2, 2)), chance.random() < 0.6)
        kept |= terrain.update(CAMERA, math.inf)
        fresh = {key: mesh.quads.tobytes() for key, mesh in meshes_of(world).items()}
        assert {key: mesh.quads.tobytes() for key, mesh in kept.items() if mesh} == fresh
    assert len(fresh) > 8
