"""Rough ground lets a body come to rest, and a dense mesh gives the answers of a sparse one."""

import itertools

import numpy as np
import pytest

from tests.support.scenes import BODY, FAR, floor_world, height_field, mesh_world, strip, walk, wall
from voxelcollide import AABB
from voxelcollide.world import Character, Input

POCKET = [
    [(-2.5, 0.808, -4), (-2, 0.28, -4), (-2, -0.004, -3.5)],
    [(-2, 0.28, -4), (-1.5, 0.599, -4), (-1.5, 0.315, -3.5)],
    [(-2.5, 4.34, -4.5), (-2, 0.28, -4), (-2.5, 0.808, -4)],
]


def shakes(player, keys, ticks):
    """Whether, in the last 100 ticks of holding the keys, the player travels without getting anywhere."""
    path = []
    for _ in range(ticks):
        before = player.position, player.velocity
        player.tick(keys)
        if (player.position, player.velocity) == before:
            return False
        path.append(player.position)
    last = np.array(path[-100:])
    travel = np.linalg.norm(np.diff(last, axis=0), axis=1).sum()
    return travel > max(0.01, 5 * np.ptp(last, axis=0).max())


@pytest.mark.parametrize("yaw", range(122, 136, 2))
def test_a_player_comes_to_rest_in_a_pocket(yaw):
    player = Character(mesh_world(POCKET), (-1.926, 0.528, -3.7))
    assert not shakes(player, Input(forward=1, yaw=yaw), 200)
    assert player.on_ground


def crags(seed, rng):
    """Random heights with some spikes, inside a rim."""
    spacing = (0.25, 0.5, 1.0)[seed % 3]
    count = int(16 / spacing) + 1
    heights = rng.uniform(0, (0.6, 1.2, 2.4)[seed // 3 % 3] * spacing**0.5, (count, count))
    heights[rng.random(heights.shape) < 0.06] += 3
    heights[[0, -1], :] = heights[:, [0, -1]] = 9
    return mesh_world(height_field(heights) * (spacing, 1, spacing) - (8, 0, 8))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(50, 80))
def test_players_on_crags_rest_or_get_on(seed):
    """Among these are players who slide back off a steep face, creep backward, or are turned by the edge guard."""
    rng = np.random.default_rng(seed)
    world = crags(seed, rng)
    for index in range(40):
        player = Character(world, (rng.uniform(-6, 6), 7, rng.uniform(-6, 6)))
        keys = Input(forward=1, yaw=rng.uniform(0, 360), sprint=index % 4 == 1, sneak=index % 4 == 2)
        assert not shakes(player, keys, 1000), index


def scan(spacing, noise):
    """A floor at y = 0 and a wall at z = 1.2, both 2.4 square."""
    count = round(2.4 / spacing) + 1
    floor = height_field(np.random.default_rng(0).normal(0, noise, (count, count)))
    floor = floor * (spacing, 1, spacing) - (1.2, 0, 1.2)
    return np.concatenate([floor, floor[:, :, [0, 2, 1]] + (0, 1.2, 1.2)])


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("shift", [0, FAR])
def test_a_sweep_in_a_dense_mesh_finds_the_first_hit_among_its_parts(noise, shift):
    """The parts are too small to be searched as a crowd. The second sweeps start in contact."""
    triangles = scan(0.04, noise)
    offset = np.array([shift, 0, shift])
    whole = mesh_world(triangles, offset)
    parts = [mesh_world(part, offset) for part in np.array_split(triangles, 72)]
    rng = np.random.default_rng(1)
    lows = rng.uniform((-1, 0.05, 0), (0.4, 0.4, 0.55), (300, 3)) + offset
    for _ in range(2):
        motions = rng.normal(0, 0.5, lows.shape) * (rng.random(lows.shape) < 0.7)
        sweeps = lows, lows + (0.6, 1.8, 0.6), motions
        fractions = whole.sweep_many(*sweeps).fraction
        assert np.array_equal(fractions, np.min([part.sweep_many(*sweeps).fraction for part in parts], axis=0))
        assert 50 < (fractions < 1).sum() < 250
        lows = lows + motions * np.minimum(fractions, 1)[:, None]


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0, 0.002])
def test_a_body_slides_along_a_scanned_wall(noise):
    end = walk(mesh_world(scan(0.01, noise)), (0.803, 0.02, 0.7), (-0.04, -0.08, 0.1), 15)[-1]
    assert end.on_ground
    assert end.hit_wall
    assert end.position.x < (0.7 if noise else 0.204)  # bumps hold a box back
    assert end.position[1:] == pytest.approx((0, 0.9), abs=5 * noise + 1e-9)


@pytest.mark.slow
def test_a_body_steps_through_a_finely_divided_doorway_with_a_sill():
    def divided(*profile):
        points = np.concatenate([np.linspace(*ends, 400) for ends in itertools.pairwise(profile)])
        return strip(*points)

    sill = divided((-2, 0), (1, 0), (1, 0.25), (3, 0.25))
    lintel = divided((1, 4), (1, 2.1), (3, 2.1))
    end = walk(mesh_world(sill + lintel), (0, 0, 0), (0.2, -0.08, 0), 10)[-1]
    assert end.position == pytest.approx((2, 0.25, 0), abs=1e-5)


@pytest.mark.slow
def test_a_dense_mesh_that_is_not_met_changes_nothing_among_blocks():
    plain, beside = floor_world(reach=4), floor_world(reach=4)
    beside.add_mesh(scan(0.02, 0), (0, -0.01, 0))
    for world in (plain, beside):
        world.set_block((-1, 0, 0), "oak_slab")
        world.add_box(AABB((0.5, 0, -1), (1, 2, 1)))
    motions = np.random.default_rng(2).uniform((-0.5, -0.3, -0.5), (0.5, 0, 0.5), (200, 3))
    ends = [world.move_many(BODY, np.tile((0.1, 0, -0.35), (200, 1)), motions).position for world in (plain, beside)]
    assert np.array_equal(*ends)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("side", [1, -1])
def test_a_corner_exactly_on_an_edge_inside_a_wall_slides_on(order, side):
    world = mesh_world((wall((-3, 1), (0, 1)) + wall((0, 1), (3, 1)))[::order] + strip((-5, 0), (5, 0)))
    end = world.move(BODY, (0.3 * side, 0, 0.7), (-0.04 * side, -0.08, 0.1)).position
    assert end == pytest.approx((0.26 * side, 0, 0.7))
