"""The walk through the grid and the packets of a batch give the bits of the general path."""

import itertools

import numpy as np
import pytest

from tests.support.compiled.kernel_mode import INTERPRETED
from tests.support.scenes import height_field
from voxelcollide.world import World
from voxelcollide.world._world import storage_of

RAYS = 40 if INTERPRETED else 20_000
PLACES = [(0, 0, 0), (29_000_000, 1000, -7_000_001)]
SHAPES = ["ramp", "ghost", "plank", "water", "poppy", "oak_slab", "oak_stairs", "powder_snow"]
OPTIONS = [{"mask": 3}, {"mask": 3, "passable": True}, {"mask": 1, "liquids": True}]


def awkward_rays(rng, count):
    """Half are random. The others start on or just off faces, and run along faces or through edges."""
    origins, directions = rng.uniform(-22, 22, (count, 3)), rng.normal(size=(count, 3))
    is_awkward = rng.random((count, 1)) < 0.5
    slips = rng.choice([0, 0, 0, 0, 5e-8, -5e-8, -3e-7, 1e-6, -5e-6], (count, 3))
    origins = np.where(is_awkward & (rng.random((count, 3)) < 0.7), np.round(origins * 2) / 2 + slips, origins)
    tilts = rng.choice([0, 0, 0, 0, 1e-17, -1e-9, -1e-250], (count, 3))
    directions = np.where(is_awkward, np.round(directions) + tilts, directions)
    directions[~directions.any(axis=1)] = 0, -1, 0
    return origins, directions, rng.choice([0, 1, 3.3, 8, 60], count)


def bits_of(hits):
    columns = hits.distance, hits.point, hits.normal, hits.cell, hits.adjacent_cell
    return np.column_stack([column.view(np.int64) for column in columns])


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("shapes", "density"), [([], 0.003), ([], 0.2), (SHAPES, 0.05)])
def test_walking_the_grid_equals_gathering_every_leg(place, shapes, density):
    rng = np.random.default_rng(0)
    names = ["air", "stone", *shapes]
    cells = rng.integers(1, len(names), (40, 24, 40)) * (rng.random((40, 24, 40)) < density)
    cells[:, :3] = 1
    posts = np.array(list(itertools.product((-17, -9, 9, 17), repeat=3)))
    walked, gathered = World(), World()
    for world in walked, gathered:
        world.define_block("ramp", triangles=[[(0, 0, 0), (1, 0, 0), (1, 1, 1)], [(0, 1, 0), (1, 1, 0), (1, 1, 1)]])
        world.define_block("ghost", layer=2)
        world.define_block("plank", one_way=True)
        world.define_block("beam", boxes=[(-1, -1, -1, 2, 2, 2)])
        world.define_block("post", boxes=[(0, 0, 0, 1, 1.5, 1)], layer=4)
        world.set_blocks(np.add(place, (-20, -18, -20)), cells, names)
        world.set_block(np.add(place, (-17, -1, 16)), "beam" if shapes else "air")
    for post in posts + place:  # no ray walks near an overhang, even one that it cannot see
        gathered.set_block(post, "post")
        walked.set_block(post, "air")
    origins, directions, reach = awkward_rays(rng, RAYS)
    for options in OPTIONS:
        expected = gathered.raycast_many(origins + place, directions, reach, **options)
        assert expected.hit.any()
        assert (bits_of(walked.raycast_many(origins + place, directions, reach, **options)) == bits_of(expected)).all()
    ends = np.where(expected.hit, expected.distance, 5)
    touching = [bits_of(world.raycast_many(origins + place, directions, ends, mask=3)) for world in (walked, gathered)]
    assert (touching[0] == touching[1]).all()


@pytest.mark.parametrize("rotation", [None, [[0.6, 0, 0.8], [0, 1, 0], [-0.8, 0, 0.6]]])
def test_a_batch_on_meshes_equals_single_rays(rotation):
    rng, world = np.random.default_rng(1), World()
    ground = height_field(rng.integers(-2, 2, (11, 11))) * (4, 1, 4) - (20, 3, 20)
    largest = world.add_mesh(ground, (1, 0, 2), rotation=rotation)
    world.add_mesh(rng.uniform(-20, 20, (10, 3, 3)))
    world.fill((-3, 2, -3), (3, 4, 3), "stone")
    rays = awkward_rays(rng, min(RAYS, 1001))
    for exclude in None, largest:
        singles = [world.raycast(*ray, exclude=exclude) for ray in zip(*rays, strict=True)]
        assert list(world.raycast_many(*rays, exclude=exclude)) == singles
        assert any(hit and hit.solid == largest for hit in singles) == (exclude is None)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("rotation", [None, [[0.6, 0.8, 0], [-0.8, 0.6, 0], [0, 0, 1]]])
@pytest.mark.parametrize("one_way", [False, True])
def test_a_world_of_one_mesh_is_hit_as_on_the_general_path(place, rotation, one_way):
    rng, world = np.random.default_rng(2), World()
    ground = height_field(rng.integers(-2, 2, (11, 11))) * (4, 1, 4) - (20, 3, 20)
    material = world.define_block("deck", one_way=one_way)
    world.add_mesh(
        np.concatenate([ground, rng.integers(-9, 9, (9, 3, 3))]), place, rotation=rotation, material=material
    )
    origins, directions, reach = awkward_rays(rng, min(RAYS, 1001))
    origins += place
    first = world.raycast_many(origins, directions, 60)
    assert first.hit.any()
    ending = origins, directions, np.where(first.hit, first.distance, 5)
    starting = np.where(first.hit[:, None], first.point, origins), directions[::-1], reach
    for rays in (origins, directions, reach), ending, starting:
        batch, singles = world.raycast_many(*rays), [world.raycast(*ray) for ray in zip(*rays, strict=True)]
        storage_of(world).scene().shuns_shortcuts = True
        expected = world.raycast_many(*rays)
        storage_of(world).scene().shuns_shortcuts = False
        assert (bits_of(batch) == bits_of(expected)).all()
        assert singles == list(batch) == list(expected)
